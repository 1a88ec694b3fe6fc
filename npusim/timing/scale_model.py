"""A long launch in miniature, for questions of the kind: by what share would this number change its time?"""

from math import ceil

import msgspec

from npusim.platforms import Hardware
from npusim.program.program import Block, Loop, Program, recorded


class ScaleModel:
    """The Program with its longest loops cut short, and an L2 that is smaller in proportion."""

    def __init__(self, program: Program, instructions: int) -> None:
        self.program, whole = program, program.instructions
        most = _longest_loop(program) if whole > instructions else 0
        while most > 2 and self.program.instructions > instructions:
            most = max(min(most * instructions // self.program.instructions, most * 2 // 3), 2)
            cores = [msgspec.structs.replace(core, body=_cut(core.body, most)) for core in program.cores]
            self.program = msgspec.structs.replace(program, cores=tuple(cores))
        self.share = self.program.instructions / whole if whole else 1.0

    def hardware(self, hardware: Hardware) -> Hardware:
        """The chip for the miniature. Costs that a launch pays once shrink with it, to keep their share."""
        if self.share == 1:
            return hardware
        once = {name: getattr(hardware.launch, name) * self.share for name in _PAID_ONCE}
        return msgspec.structs.replace(
            hardware,
            l2=msgspec.structs.replace(hardware.l2, bytes=ceil(hardware.l2.bytes * self.share)),
            launch=msgspec.structs.replace(hardware.launch, **once),
        )


_PAID_ONCE = (
    *("start_ns", "per_core_ns", "finish_ns", "tiling_ns"),
    *("fetch_ns", "cold_ns", "first_ns", "queues_ns"),
)


def _longest_loop(program: Program) -> int:
    return max(
        (len(trips) for core in program.cores for _, loops in recorded(core.body) for trips in loops),
        default=0,
    )


def _cut(block: Block, most: int) -> Block:
    """Each loop takes its bodies in turn at most `most` times."""
    return tuple(
        Loop(node.trips[: most * len(node.bodies)], tuple(_cut(body, most) for body in node.bodies))
        if isinstance(node, Loop)
        else node
        for node in block
    )
