"""The 950's vector functions. The register calls that one makes become a single instruction on PIPE_V."""

from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from npusim.errors import KernelError
from npusim.frontends.python.c_api.barriers import Unordered, unordered_pairs
from npusim.frontends.python.c_api.footprints import Slip, accesses_of, operands_of, place
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.passes import Passes, split_passes
from npusim.frontends.python.c_api.state import Scope
from npusim.frontends.python.recording.recorder import MAX_RECORDED
from npusim.program.instructions import Arithmetic, Operand, Vector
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

    dst, src, passes, slips, unordered = _analyse(body, recorder.depth, tuple(scope.variables))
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
    return _Analysis(*operands_of(accesses), split_passes(steps), slips, unordered)
