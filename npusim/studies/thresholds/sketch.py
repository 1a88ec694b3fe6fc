"""A launch on three of its cores, which get their share of L2 and HBM. Its time is near that of the whole."""

from msgspec.structs import replace

from npusim.platforms import Hardware
from npusim.program.program import Program
from npusim.timing.scale_model import with_share_of_memory
from npusim.timing.start import on_cores

CORES = 3
MAX_ERROR = 0.08
"""Sketches stand in for whole launches only where those that were compared came this close."""


def can_sketch(program: Program, hardware: Hardware) -> bool:
    """Not with few cores, nor with two kinds of core."""
    kinds = {core.kind for core in program.cores}
    return min(len(program.cores), hardware.cores) >= 2 * CORES and len(kinds) == 1


def sketched(program: Program, hardware: Hardware) -> tuple[Program, Hardware]:
    """The first, middle and last core, which start when they would."""
    cores = on_cores(program, hardware).cores
    launch, share = hardware.launch, CORES / len(cores)
    kept = tuple(cores[n * (len(cores) - 1) // (CORES - 1)] for n in range(CORES))
    launch = replace(launch, per_core_ns=launch.per_core_ns * (len(cores) - 1) / (CORES - 1))
    return replace(program, cores=kept), with_share_of_memory(replace(hardware, launch=launch), share, share)
