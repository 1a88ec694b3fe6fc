"""Loads and stores of one vector function that touch the same bytes, with nothing to order them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from npusim.frontends.python.c_api.footprints import Access, Page, Steps
from npusim.program.instructions import Line
from npusim.program.operations.register_steps import FENCES, Compute, Fence, Move

_KINDS = {(True, False): "VST_VLD", (False, True): "VLD_VST", (True, True): "VST_VST"}


class Unordered(NamedTuple):
    severity: Literal["fault", "error", "warning"]
    line: Line
    message: str


def unordered_pairs(
    steps: Steps, accesses: Sequence[Access], variables: Sequence[Hashable]
) -> list[Unordered]:
    """`variables` names each register's declaration, so that one made anew in every trip counts as one."""

    def names(move: Move) -> frozenset[Hashable]:
        return frozenset(variables[number] if number >= 0 else object() for number in move.registers)

    held = [names(access.move) for access in accesses]
    conflicts = _conflicts(accesses, held)
    if all(held[a] & held[b] for b, earlier in conflicts.items() for a in earlier):
        return []
    found: dict[tuple[Line, Line], Unordered] = {}
    for first, second, fence in _unordered(steps, held, conflicts):
        earlier, later = accesses[first], accesses[second]
        if (key := (earlier.move.line, later.move.line)) not in found and (
            pair := _judge(earlier, later, fence)
        ):
            found[key] = pair
    return list(found.values())


def _conflicts(accesses: Sequence[Access], held: Sequence[frozenset[Hashable]]) -> dict[int, set[int]]:
    """For each access, the earlier ones that it must follow. A store stands for all that it overwrites."""
    live: defaultdict[tuple[Page, bool], dict[Hashable, tuple[int, int]]] = defaultdict(dict)
    conflicts: defaultdict[int, set[int]] = defaultdict(set)
    for number, access in enumerate(accesses):
        writes = access.move.writes
        for page, bits in access.pages.items():
            for entries in (live[page, True], live[page, False])[: 1 + writes]:
                for key, (earlier, others) in [item for item in entries.items() if item[1][1] & bits]:
                    conflicts[number].add(earlier)
                    if writes and access.is_exact:
                        entries[key] = earlier, others & ~bits
                        if not others & ~bits:
                            del entries[key]
            live[page, writes][held[number], bits] = number, bits
    return dict(conflicts)


def _unordered(
    steps: Steps, held: Sequence[frozenset[Hashable]], conflicts: dict[int, set[int]]
) -> Iterator[tuple[int, int, Fence | None]]:
    """Each conflict that nothing orders, with the last barrier between the two.

    A set of accesses is an integer with a bit for each one that some later access conflicts with.
    """
    bit_of = {number: bit for bit, number in enumerate(sorted(set().union(*conflicts.values())))}
    behind_value: defaultdict[object, int] = defaultdict(int)  # what a register's value comes after
    behind_stores: defaultdict[Hashable, int] = defaultdict(int)  # and the stores from it
    issued, fenced = {False: 0, True: 0}, {False: 0, True: 0}  # by whether they are stores
    number, fence, accesses_at_fence = -1, None, 0
    for step, _ in steps:
        if isinstance(step, Compute):
            behind = behind_value[step.mask] if isinstance(step.mask, int) else 0
            for arg in step.args:
                behind |= behind_value[arg] if isinstance(arg, int) else 0
            behind_value[step.dst] = behind
        elif isinstance(step, Fence):
            fence, accesses_at_fence = step, number + 1
            before, after = FENCES[step.kind]
            for writes in after:
                for were_stores in before:
                    fenced[writes] |= issued[were_stores]
        elif isinstance(step, Move):
            number += 1
            behind = fenced[step.writes]
            for source in (step.index, step.mask, step.pending, *(step.registers if step.writes else ())):
                behind |= behind_value[source] if isinstance(source, int) else 0
            for earlier in sorted(conflicts.get(number, ())):
                if shared := held[earlier] & held[number]:
                    behind |= behind_stores[next(iter(shared))]
                elif not behind >> bit_of[earlier] & 1:
                    yield earlier, number, fence if earlier < accesses_at_fence else None
                behind |= 1 << bit_of[earlier]
            behind |= 1 << bit_of[number] if number in bit_of else 0
            issued[step.writes] |= behind
            if not step.writes:
                behind_value.update(dict.fromkeys(step.registers, behind))
                continue
            for name in held[number]:
                behind_stores[name] |= behind
            if step.pending is not None:
                behind_value[step.pending] = behind


def _judge(earlier: Access, later: Access, fence: Fence | None) -> Unordered | None:
    """Two stores whose bytes both depend on data are taken to be apart, as under opposite masks."""
    pair = (earlier.move.writes, later.move.writes)
    exact, other = (earlier, later) if earlier.is_exact else (later, earlier)
    severity: Literal["fault", "error", "warning"] = "error"
    if pair == (True, False):
        severity = "error" if fence else "fault"
    elif not exact.is_exact:
        return None
    elif not other.is_exact and any(bits & ~exact.pages.get(page, 0) for page, bits in other.pages.items()):
        severity = "warning"
    first, second = ("store" if writes else "load" for writes in pair)
    verb = "may overwrite" if severity == "warning" else "overwrites" if later.move.writes else "reads"
    message = f"the {second} at {later.move.line} {verb} bytes of the {first} at {earlier.move.line}"
    message += ", and can run before it"
    if fence:
        message += (
            f", since the {fence.kind} barrier at {fence.line} does not order a {first} before a {second}"
        )
    return Unordered(severity, later.move.line, f'{message}; put asc_mem_bar("{_KINDS[pair]}") in between')
