"""The 950's vector functions. The register calls that one makes become a single instruction on PIPE_V."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from npusim.errors import KernelError
from npusim.frontends.python.c_api.barriers import Unordered, unordered_pairs
from npusim.frontends.python.c_api.footprints import Slip, accesses_of, operands_of, place
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.passes import Passes, split_passes
from npusim.frontends.python.c_api.state import Scope
from npusim.frontends.python.recording.index import Frame, index_of
from npusim.frontends.python.recording.recorder import MAX_RECORDED
from npusim.program.instructions import Arithmetic, Operand, Vector
from npusim.program.memory import Affine, Region
from npusim.program.operations.register_steps import Compute, Fence, Move
from npusim.program.operations.vector_function import VectorFunction
from npusim.program.program import Block, count_instructions, recorded, unroll


def call_function(call: Invocation) -> None:
    recorder, state, function = call.recorder, call.state, call.args["function"]
    if not callable(function):
        raise call.error(f"the first argument is the function to run, not {type(function).__name__}")
    if state.function is not None:
        raise call.error("a vector function cannot launch another; call it as a plain function")
    outer, line, scope = recorder.block, recorder.line(), Scope()
    recorder.block, state.function = [], scope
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

    if scope.branches:
        call.warn("a loop that makes an iter_reg may hold no `if`, yet its trips differ; split the loop")
    dst, src, passes, slips, unordered = _analyse(body, recorder.depth, tuple(scope.variables))
    if _meet_on_this_trip(dst, src, recorder.frames):
        trips = tuple(
            int(index_of(Affine(0, (0,) * frame.depth + (1,)), recorder.frames)) for frame in recorder.frames
        )
        steps = list(unroll(body, trips))
        accesses = accesses_of(steps, 0)
        slips, unordered = place(accesses), unordered_pairs(steps, accesses, scope.variables)
    for slip in slips:
        if slip.is_fault:
            call.fault("unaligned_store", slip.message)
        else:
            call.warn(slip.message)
    for severity, place_of_pair, message in unordered:
        if severity == "fault":
            call.fault("missing_barrier", message)
        else:
            recorder.note(severity, "missing_barrier", message, place_of_pair)
    assumed = any(isinstance(node, Compute | Move) and node.assumed for node, _ in recorded(body))
    name, formula = getattr(function, "__name__", "asc_vf_call"), VectorFunction(body, dst, src)
    call.issue(passes.priced(Vector(line, name, (), 0, dst, src, formula, assumed)))


def _meet_on_this_trip(dst: Sequence[Operand], src: Sequence[Operand], frames: Sequence[Frame]) -> bool:
    """Whether operands that the loops around the function move differently overlap now.

    The analysis holds for every trip, so it compares only those that move together. The comparisons here keep
    the loops from skipping a trip on which others meet.
    """

    def slopes(region: Region) -> tuple[int, ...]:
        return region.start.slopes if isinstance(region.start, Affine) else ()

    for written, other in product((each.region for each in dst), (each.region for each in (*dst, *src))):
        if slopes(written) != slopes(other):
            first, second = (each.at((0,) * len(frames)) for each in (written, other))
            shift = index_of(written.start, frames) - index_of(other.start, frames)
            if first.start - first.stop < shift < second.stop - second.start:
                return True
    return False


class _Analysis(NamedTuple):
    dst: tuple[Operand, ...]
    src: tuple[Operand, ...]
    passes: Passes
    slips: list[Slip]
    unordered: list[Unordered]


@lru_cache(maxsize=16)
def _analyse(body: Block, depth: int, variables: tuple[Hashable, ...]) -> _Analysis:
    """This walks every pass, and tile after tile and core after core launch the same few functions."""
    steps = list(unroll(body, (0,) * depth))
    accesses = accesses_of(steps, depth)
    slips = place(accesses)
    unordered = unordered_pairs(steps, accesses, variables)
    return _Analysis(*operands_of(accesses), split_passes(steps, variables), slips, unordered)
