"""The 950's vector functions. The register calls that one makes become a single instruction on PIPE_V."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from npusim.dtypes import DType
from npusim.errors import KernelError
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.passes import Passes, split_passes
from npusim.frontends.python.c_api.state import Scope
from npusim.frontends.python.recording.recorder import MAX_RECORDED
from npusim.program.instructions import Arithmetic, Instruction, Line, Operand, Vector
from npusim.program.memory import REPEAT_BYTES, Affine, Buffer, Dims, MovingSpan, Span
from npusim.program.operations.vector_function import Compute, Fence, Mask, Move, Prefix, VectorFunction
from npusim.program.program import Block, count_instructions, recorded, unroll


class VectorRegister(NamedTuple):
    """A 256 B register, or with dtype bool a mask register."""

    scope: Scope
    number: int
    dtype: DType


@dataclass(slots=True)
class _Access:
    move: Move
    start: int
    length: int
    slopes: tuple[int, ...]  # of the loops around the function


def call_function(call: Invocation) -> None:
    recorder, state, function = call.recorder, call.state, call.args["function"]
    if not callable(function):
        raise call.error(f"the first argument is the function to run, not {type(function).__name__}")
    if state.function is not None:
        raise call.error("a vector function cannot launch another; call it as a plain function")
    outer, line = recorder.block, recorder.line()
    recorder.block, state.function = [], Scope()
    try:
        function(*call.args["*args"])
        body = tuple(recorder.block)
    finally:
        recorder.block, state.function = outer, None
    for node, _ in recorded(body):
        if not isinstance(node, Compute | Move | Fence | Arithmetic):
            raise KernelError(
                "a vector function holds only register calls; move this call out of it", node.line
            )

    if (count := count_instructions(body)) > MAX_RECORDED:
        raise call.error(f"the function makes {count:,} register calls, over the limit of {MAX_RECORDED:,}")

    dst, src, unfenced, passes = _analyse(body, recorder.depth)
    for load in unfenced:
        call.fault(
            "missing_barrier", f"the load at {load} reads an earlier store; put asc_mem_bar in between"
        )
    assumed = any(isinstance(node, Compute) and node.assumed for node, _ in recorded(body))
    name, formula = getattr(function, "__name__", "asc_vf_call"), VectorFunction(body, dst, src)
    call.issue(passes.priced(Vector(line, name, (), 0, dst, src, formula, assumed), recorder.hardware))


@lru_cache(maxsize=16)
def _analyse(body: Block, depth: int) -> tuple[tuple[Operand, ...], tuple[Operand, ...], list[Line], Passes]:
    """What a function writes and reads, its loads that lack a fence, and its passes.

    This walks every pass, and tile after tile and core after core launch the same few functions.
    """
    steps = list(unroll(body, (0,) * depth))
    accesses, unfenced = _outside_accesses(_accesses(steps, depth))
    dst, src = (_operands([a for a in accesses if a.move.writes is writes]) for writes in (True, False))
    return dst, src, unfenced, split_passes(steps)


def _accesses(steps: list[tuple[Instruction, tuple[int, ...]]], depth: int) -> list[_Access | None]:
    """Each load and store in order, and None for a fence. A load covers only the lanes that get used."""
    accesses: list[_Access | None] = []
    loaded: dict[int, _Access] = {}

    def use(register: object, mask: Mask | None) -> None:
        if isinstance(register, int) and (load := loaded.get(register)):
            lanes = mask.lanes if isinstance(mask, Prefix) else REPEAT_BYTES
            load.length = max(load.length, min(lanes * load.move.dtype.itemsize, load.move.region.length))

    for step, trips in steps:
        if isinstance(step, Compute):
            for arg in step.args:
                use(arg, step.mask if step.masks_sources else None)
            loaded.pop(step.dst, None)
        elif isinstance(step, Move):
            start = step.region.start
            slopes = start.slopes[:depth] if isinstance(start, Affine) else ()
            access = _Access(
                step, step.region.at(trips).start, step.region.length, slopes if any(slopes) else ()
            )
            accesses.append(access)
            use(step.index, step.mask)
            if step.writes:
                use(step.register, step.mask)
            elif step.layout == "dense":
                access.length, loaded[step.register] = 0, access
            else:
                loaded.pop(step.register, None)
        elif isinstance(step, Fence):
            accesses.append(None)
    return accesses


def _outside_accesses(accesses: list[_Access | None]) -> tuple[list[_Access], list[Line]]:
    """Leave out the loads of what the function itself has stored, and name those that lack a fence."""
    stored: dict[tuple[Buffer, tuple[int, ...]], bytearray] = {}  # 2 for a byte since the last fence, else 1
    unfenced: list[Line] = []
    kept = []
    for access in accesses:
        if access is None:
            stored = {key: marks.replace(b"\2", b"\1") for key, marks in stored.items()}
        elif access.length:
            buffer = access.move.region.buffer
            first = max(access.start - buffer.address, 0)
            stop = max(min(first + access.length, buffer.bytes), first)
            marks = stored.get((buffer, access.slopes))
            if access.move.writes:
                marks = stored[buffer, access.slopes] = marks or bytearray(buffer.bytes)
                marks[first:stop] = b"\2" * (stop - first)
            elif marks and stop > first:
                if marks.find(2, first, stop) >= 0:
                    unfenced.append(access.move.line)
                if marks.find(0, first, stop) < 0:
                    continue
            kept.append(access)
    return kept, list(dict.fromkeys(unfenced))


def _operands(accesses: list[_Access]) -> tuple[Operand, ...]:
    """One operand for each line: evenly spaced bursts if its accesses are such, else all that they span."""
    sites: dict[tuple[Line, Buffer, DType, tuple[int, ...]], set[tuple[int, int]]] = {}
    for access in accesses:
        key = (access.move.line, access.move.region.buffer, access.move.dtype, access.slopes)
        sites.setdefault(key, set()).add((access.start, access.start + access.length))
    operands = []
    for (_, buffer, dtype, slopes), ranges in sites.items():
        runs: list[tuple[int, int]] = []
        for first, stop in sorted(ranges):
            if runs and first <= runs[-1][1]:
                runs[-1] = (runs[-1][0], max(runs[-1][1], stop))
            else:
                runs.append((first, stop))
        start, length = runs[0][0], runs[-1][1] - runs[0][0]
        pitches = {later[0] - earlier[0] for earlier, later in pairwise(runs)}
        dims: Dims = ()
        if len(pitches) == 1 == len({stop - first for first, stop in runs}):
            length, dims = runs[0][1] - start, ((len(runs), pitches.pop()),)
        if slopes:
            operands.append(Operand(MovingSpan(buffer, Affine(start, slopes), length, dims), dtype))
        else:
            operands.append(Operand(Span(buffer, start, length, dims), dtype))
    return tuple(operands)
