"""A long launch in miniature, for questions of the kind: by what share would this number change its time?"""

from math import ceil

from msgspec.structs import replace

from npusim.platforms import Hardware
from npusim.program.instructions import Mark
from npusim.program.program import Block, Loop, Program, count_instructions

_FEWER_CORES = (8, 2)
_FEWEST_TRIPS = 3
_WRITTEN_OUT = 200  # a body with more nodes than this is taken for a loop that did not fold
_PAID_ONCE = ("start_ns", "finish_ns", "tiling_ns", "fetch_ns", "cold_ns", "first_ns", "queues_ns")


class ScaleModel:
    """The Program with its outer loops cut to about so many instructions and, if need be, on fewer cores."""

    def __init__(self, program: Program, instructions: int) -> None:
        self.program, whole, count = program, program.instructions, len(program.cores)
        self.share = self._length = self._width = 1.0
        if whole <= instructions:
            return
        may_thin = not program.cube_cores  # cube cores share their reads, and meet their vector cores
        for cores in (count, *(fewer for fewer in _FEWER_CORES if fewer < count and may_thin)):
            share = min(instructions / whole * count / cores, 1)
            kept = tuple(replace(core, body=_cut_body(core.body, share)) for core in program.cores[:cores])
            self.program = replace(program, cores=kept)
            if self.program.instructions <= 2 * instructions:
                break
        self.share, self._width = self.program.instructions / whole, cores / count
        self._length = self.share / self._width

    def hardware(self, hardware: Hardware) -> Hardware:
        """The chip for the miniature, on which memory and the costs of a launch keep their share."""
        if self.share == 1:
            return hardware
        launch, length = hardware.launch, self._length
        once = {name: getattr(launch, name) * length for name in _PAID_ONCE}
        launch = replace(launch, per_core_ns=launch.per_core_ns * length / self._width, **once)
        return with_share_of_memory(replace(hardware, launch=launch), self.share, self._width)


def with_share_of_memory(hardware: Hardware, size: float, rate: float) -> Hardware:
    """The chip with one share of L2's size, and another of L2's and HBM's bandwidths."""
    l2, hbm = hardware.l2, hardware.hbm
    return replace(
        hardware,
        l2=replace(
            l2,
            bytes=ceil(l2.bytes * size),
            read_bandwidth_gb_s=l2.read_bandwidth_gb_s * rate,
            write_bandwidth_gb_s=l2.write_bandwidth_gb_s * rate,
        ),
        hbm=replace(hbm, bandwidth_gb_s=hbm.bandwidth_gb_s * rate),
    )


def with_short_loops(program: Program, share: float) -> Program:
    """With about a share of the trips, and all that lies outside loops."""
    return replace(program, cores=tuple(replace(core, body=_cut(core.body, share)) for core in program.cores))


def _cut_body(body: Block, share: float) -> Block:
    """A loop that did not fold is cut off like one that did."""
    longest = max((count_instructions((node,)) for node in body if isinstance(node, Loop)), default=0)
    if len(body) <= _WRITTEN_OUT or 4 * longest > count_instructions(body):
        return _cut(body, share)
    kept = max(ceil(len(body) * share), _WRITTEN_OUT // 2)
    return (*body[:kept], *(node for node in body[kept:] if isinstance(node, Mark)))


def _cut(block: Block, share: float) -> Block:
    """Inner loops stay whole, so that a trip keeps its mix of work, unless the outer one has few trips."""
    return tuple(_cut_loop(node, share) if isinstance(node, Loop) else node for node in block)


def _cut_loop(loop: Loop, share: float) -> Loop:
    rounds = len(loop.trips) // len(loop.bodies)
    if rounds <= 2 * _FEWEST_TRIPS and rounds * share < 1:
        bodies = tuple(_cut(body, share * rounds) for body in loop.bodies)
        return Loop(loop.trips[: len(bodies)], bodies)
    return Loop(loop.trips[: max(round(rounds * share), _FEWEST_TRIPS) * len(loop.bodies)], loop.bodies)
