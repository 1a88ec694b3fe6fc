"""What a function's code, or the body of one of its loops, can name."""

import dis
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from types import CodeType
from typing import NamedTuple, TypeAlias

Chain: TypeAlias = tuple[str, ...]
"""A variable, and the attributes that are at once taken from it, as in `np.minimum`."""

KNOWS_BYTECODE = sys.implementation.name == "cpython" and (3, 11) <= sys.version_info[:2] <= (3, 14)
"""Bytecode changes with each release. Run tests/lang on a new one before it is listed here."""

_PADDING = ("EXTENDED_ARG", "NOP", "NOT_TAKEN")
_NO_NEXT = ("JUMP_FORWARD", "JUMP_BACKWARD", "RETURN_", "RAISE_", "RERAISE")
_JUMPS = frozenset(getattr(dis, "hasjump", None) or (*dis.hasjrel, *dis.hasjabs))
_COLLECTING = ("LIST_APPEND", "SET_ADD", "MAP_ADD")
_REFUSED = {
    **dict.fromkeys(("STORE_GLOBAL", "DELETE_GLOBAL"), "assigns a global"),
    **dict.fromkeys(("LOAD_NAME", "STORE_NAME", "LOAD_BUILD_CLASS"), "defines a class"),
    "IMPORT_NAME": "imports a module",
}


class Names(NamedTuple):
    """`obstacle` says what the code does that these names do not account for."""

    variables: tuple[Chain, ...]
    globals: tuple[Chain, ...]
    obstacle: str


class PlainLoop(NamedTuple):
    """`entry` has the offsets of the two instructions that take its iterator and each item."""

    names: Names
    entry: tuple[int, int]


@lru_cache(maxsize=4096)
def function_names(code: CodeType) -> Names:
    """Its variables are those of enclosing functions: its own are gone when it returns."""
    instructions = [each for each in dis.get_instructions(code) if each.opname not in _PADDING]
    names = _names(instructions, code.co_name == "__init__")
    return names._replace(variables=tuple(chain for chain in names.variables if chain[0] in code.co_freevars))


@lru_cache(maxsize=1024)
def plain_loop(code: CodeType, call_offset: int) -> PlainLoop | None:
    """The statement `for ... in x`, where `x` is the call at an offset; else None.

    Through `zip`, `list`, a generator or a comprehension, the indices reach other code than the body.
    """
    bytecode = dis.Bytecode(code)
    instructions = list(bytecode)
    following = [each for each in instructions if each.offset > call_offset and each.opname not in _PADDING]
    is_for = [each.opname for each in following[:2]] == ["GET_ITER", "FOR_ITER"]
    if not is_for or code.co_flags & inspect.CO_GENERATOR or _collects(following[2:]):
        return None
    edges = [(a.offset, b.offset) for a, b in pairwise(instructions) if not a.opname.startswith(_NO_NEXT)]
    edges += [(each.offset, each.argval) for each in instructions if each.opcode in _JUMPS]
    for entry in bytecode.exception_entries:  # type: ignore[attr-defined]
        edges += [(offset, entry.target) for offset in range(entry.start, entry.end, 2)]
    entry, head = following[0].offset, following[1].offset
    edges = [edge for edge in edges if entry not in edge]
    # A trip that is skipped comes back to the loop's head, so the ways out of the loop do not count.
    body = _reached(head, edges) & _reached(head, (edge[::-1] for edge in edges))
    names = _names([each for each in instructions if each.offset in body and each.opname not in _PADDING])
    return PlainLoop(names, (entry, head))


def _collects(body: Sequence[dis.Instruction]) -> bool:
    """Whether a loop adds to a comprehension's result, which has no name and lies below it on the stack."""
    height, at_targets = 1, dict[int, int]()  # above the iterator
    for each in body:
        height = at_targets.get(each.offset, height)
        if each.opcode in _JUMPS:
            at_targets[each.argval] = height + dis.stack_effect(each.opcode, each.arg, jump=True)
        height += dis.stack_effect(each.opcode, each.arg, jump=False)
        if each.opname in _COLLECTING and each.argval > height >= 0:
            return True
        if height < 0:
            break
    return False


def _reached(start: int, edges: Iterable[Sequence[int]]) -> set[int]:
    after: Mapping[int, list[int]] = defaultdict(list)
    for source, target in edges:
        after[source].append(target)
    found, pending = {start}, [start]
    while pending:
        new = set(after[pending.pop()]) - found
        found |= new
        pending += new
    return found


def _names(instructions: list[dis.Instruction], in_init: bool = False) -> Names:
    variables: list[Chain] = []
    globals_: list[Chain] = []
    obstacle = ""
    for place, (opname, value) in enumerate((each.opname, each.argval) for each in instructions):
        obstacle = obstacle or _REFUSED.get(opname, "")
        if isinstance(value, CodeType):
            inner = function_names(value)
            globals_ += inner.globals
            obstacle = obstacle or inner.obstacle
        elif (
            opname.endswith(("_ATTR", "_METHOD"))
            and value.startswith("__")
            and not (value == "__init__" and in_init)
        ):
            obstacle = f"uses {value}"
        elif opname == "LOAD_GLOBAL" or any(kind in opname for kind in ("_FAST", "_DEREF", "_CLOSURE")):
            *firsts, last = [value] if isinstance(value, str) else value
            taken = takewhile(
                lambda each: each.opname in ("LOAD_ATTR", "LOAD_METHOD"), instructions[place + 1 :]
            )
            chains = [*((name,) for name in firsts), (last, *(each.argval for each in taken))]
            (globals_ if opname == "LOAD_GLOBAL" else variables).extend(chains)
    return Names(tuple(dict.fromkeys(variables)), tuple(dict.fromkeys(globals_)), obstacle)
