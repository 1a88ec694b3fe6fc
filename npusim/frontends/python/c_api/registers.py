"""The 950's vector functions: their launch, registers, masks and barriers."""

import sys
from collections.abc import Iterator
from functools import partial
from types import CodeType, FrameType

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.register_operands import (
    IterRegister,
    UnalignRegister,
    VectorRegister,
    add_step,
    first_lanes,
    register_row,
    scope_of,
)
from npusim.frontends.python.c_api.rows import Section
from npusim.frontends.python.c_api.vector_function import call_function
from npusim.frontends.python.recording.index import Index
from npusim.program.memory import REPEAT_BYTES
from npusim.program.operations.register_steps import FENCES, Fence, KnownMask, every

_LENGTHS = {f"PAT_VL{lanes}": lanes for lanes in (1, 2, 3, 4, 8, 16, 32, 64, 128)}
_FRACTIONS = {"PAT_ALL": 1, "PAT_ALLF": 0, "PAT_H": 0.5, "PAT_Q": 0.25}
_MULTIPLES = {"PAT_M3": 3, "PAT_M4": 4}
MASK_PATTERNS = (*_FRACTIONS, *_LENGTHS, *_MULTIPLES)
_ITER_REGISTERS = 8


def _callers() -> Iterator[tuple[CodeType, int]]:
    """The calls that lead here from the vector function, which tell two uses of a helper apart."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code is not call_function.__code__:
        yield frame.f_code, frame.f_lasti
        frame = frame.f_back


def _declare(call: Invocation) -> VectorRegister | UnalignRegister:
    scope, kind = scope_of(call), call.args["dtype"]
    number, place = len(scope.variables), (call.recorder.line(), *_callers())
    scope.variables.append((place, scope.just_declared.count(place)))
    scope.just_declared.append(place)
    if isinstance(kind, str) and kind == "store_unalign":
        return UnalignRegister(scope.token, number)
    dtype = call.core._dtype(kind)
    if dtype.itemsize > 8:
        raise call.error(f"a register's elements have at most 64 bits, so {dtype} does not fit")
    return VectorRegister(scope.token, number, dtype)


def _create_mask(call: Invocation, size: int) -> KnownMask:
    pattern, width = call.choice("pattern", MASK_PATTERNS) if call.args else "PAT_ALL", REPEAT_BYTES // size
    if pattern in _MULTIPLES:
        return KnownMask(every(_MULTIPLES[pattern] * size))
    return first_lanes(_LENGTHS.get(pattern) or int(width * _FRACTIONS[pattern]), size)


def _update_mask(call: Invocation, size: int) -> KnownMask:
    left = call.args["value"]
    left = left if isinstance(left, Index) else call.whole("value", left)
    return first_lanes(int(max(min(REPEAT_BYTES // size, left), 0)), size)


def _create_iter_register(call: Invocation, size: int) -> IterRegister:
    scope = scope_of(call)
    steps = [call.field(f"offset{level}") for level in range(len(call.args))]
    if len(steps) > len(scope.loops):
        raise call.error(
            f"it has {len(steps)} steps, but only {len(scope.loops)} of this function's loops lie around it; "
            "write each as `for ... in core.loop(...)`"
        )
    made, place = scope.loops[-1].iter_registers, (size, *steps, *_callers())
    if place in made:
        call.warn("it follows only core.loop, yet is made twice in one trip; is a loop written with range?")
    made.append(place)
    if len(set(made)) > _ITER_REGISTERS:
        call.fault("field_overflow", f"over {_ITER_REGISTERS} address registers are live; share or drop some")
    trips = [loop.trip() for loop in scope.loops[-len(steps) :]]
    offset = sum(trip * step * size for trip, step in zip(trips, steps, strict=True))
    return IterRegister(scope.token, offset, len(scope.loops))


def _barrier(call: Invocation) -> None:
    add_step(call, Fence(call.recorder.line(), "VV_ALL" if call.row.invented else call.args["kind"]))


_SIZES = (1, 2, 4)
_STEPS = [", ".join(f"offset{level}" for level in range(levels)) for levels in range(1, 5)]

SECTION = Section(
    "Vector functions (950)",
    """
On the 950, arithmetic works on 256 B registers inside a function that `asc_vf_call` runs:

```python
def add_value(core, dst, src, value, count):
    register = core.asc_register("float32")
    for offset in core.loop(0, count, 64):
        mask = core.asc_update_mask_b32(count - offset)
        core.asc_loadalign(register, src, offset)
        core.asc_add_scalar(register, register, value, mask)
        core.asc_storealign(dst, register, offset, mask)


core.asc_vf_call(add_value, core, dst, src, 1.5, 1000)
```

A mask has no type: it has a bit for each byte of a register, and a lane is active if the bit of its first
byte is set. So a `_b32` mask makes every other float16 lane active. [The model](model.md) says what a
function costs. One function may make 1,000,000 register calls.

A function's loads and stores may pass each other. Two that touch the same bytes, at least one a store, are
ordered only if they use one register, if the later one's value is computed from the earlier, or by
`asc_mem_bar`:

| Earlier | Later | Kind, beside `"VV_ALL"` |
|---|---|---|
| store | load | `"VST_VLD"` |
| load | store | `"VLD_VST"` |
| store | store | `"VST_VST"` |

`--check` reports any other pair as `missing_barrier`, as a warning where data decides whether they meet. A
load after a store with no barrier at all is a fault. The kinds for scalar accesses order neither.
""",
    [
        register_row(
            "asc_vf_call",
            "function, *args",
            call_function,
            "Runs `function(*args)` as one instruction.",
            in_function=False,
        ),
        register_row(
            "asc_register",
            "dtype",
            _declare,
            'Declares a register, as `vector_float a;` does. `"bool"` is a mask, and `"store_unalign"` '
            "serves "
            "unaligned stores.",
            ours=True,
        ),
        *(
            register_row(
                f"asc_{name}_b{8 * size}",
                signatures,
                partial(issue, size=size),
                meaning,
                family=meaning,
                **more,
            )
            for name, signatures, issue, meaning, more in (
                (
                    *("create_mask", "pattern", _create_mask),
                    'Returns a mask for lanes of that many bits: `"PAT_ALL"`; `"PAT_ALLF"`, none; `"PAT_H"` '
                    'and `"PAT_Q"`, the first half and quarter; `"PAT_M3"` and `"PAT_M4"`, multiples; '
                    '`"PAT_VLn"`, '
                    "the first n, for 1 to 4 and powers of two up to 128.",
                    {},
                ),
                ("create_mask", "", _create_mask, "A full mask.", {"invented": 'the pattern "PAT_ALL"'}),
                (
                    *("update_mask", "value", _update_mask),
                    "Returns a mask of the first `value` lanes. C also reduces `value`; here you do.",
                    {},
                ),
                (
                    *("create_iter_reg", _STEPS, _create_iter_register),
                    "Returns an offset for loads and stores: the trip number of each of the innermost "
                    "`core.loop`s, outermost first, times its step in elements of that many bits. Make it "
                    "in the innermost loop, which holds no `if`; 8 may be live.",
                    {},
                ),
            )
            for size in _SIZES
        ),
        register_row("asc_mem_bar", "kind", _barrier, "Orders accesses to UB, as above."),
        register_row(
            "asc_mem_bar",
            "kind=0",
            _barrier,
            "Orders all.",
            when=lambda args: not isinstance(args["kind"], str) or args["kind"] not in FENCES,
            invented='a kind that the vendor has, by name, such as "VST_VLD" or "VV_ALL"',
        ),
    ],
    "assumed: nothing beside the function's own",
)
