"""Which cores would, each on its own, take exactly the same time."""

from msgspec import Struct, structs

from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import Buffer, MovingSpan, Span
from npusim.program.program import CoreProgram, Program, recorded
from npusim.timing.dcache import geometry
from npusim.timing.steady.choice import period_bytes


def first_alike(program: Program, hardware: Hardware, most_kinds: int) -> list[int]:
    """For each core, the first that is like it. Empty if there are more kinds than so many."""
    firsts, kinds, cores = [], list[int](), program.cores
    for index, core in enumerate(cores):
        alike = (
            first
            for first in kinds
            if _same_code(cores[first], core) and _same_places(cores[first], core, hardware)
        )
        firsts.append(next(alike, index))
        kinds += [index] * (firsts[-1] == index)
        if len(kinds) > most_kinds:
            return []
    return firsts


def _same_code(one: object, other: object) -> bool:
    """Whether two parts of Programs are equal but for where in GM their accesses begin."""
    if one == other:
        return True
    if isinstance(one, Span | MovingSpan) and isinstance(other, Span | MovingSpan):
        shapes = {(r.buffer, r.length, r.dims, getattr(r.start, "slopes", ())) for r in (one, other)}
        return len(shapes) == 1 and not one.buffer.is_local
    if isinstance(one, Struct) and isinstance(other, Struct) and type(one) is type(other):
        one, other = structs.astuple(one), structs.astuple(other)
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_same_code, one, other))
    return False


def _same_places(one: CoreProgram, other: CoreProgram, hardware: Hardware) -> bool:
    """Whether one's accesses are the other's, moved so that no cache can tell.

    Each tensor moves as a whole and by whole lines, and all that the DCache sees by the same number of sets.
    """
    period, way_bytes = period_bytes(hardware), geometry(hardware.dcache)[0] * hardware.dcache.line_bytes
    moves, turns = dict[Buffer, int](), set()
    for (node, _), (twin, _) in zip(recorded(one.body), recorded(other.body), strict=True):
        for region, moved in zip(isa.gm_regions(node), isa.gm_regions(twin), strict=True):
            move = moved.at(()).start - region.at(()).start
            if not isinstance(node, isa.Copy):
                turns.add(move % way_bytes)
            if move % period or moves.setdefault(region.buffer, move) != move or len(turns) > 1:
                return False
    return True
