"""Which loop of each nest to watch for a steady state: the one that leaves the least to step."""

from collections import Counter
from collections.abc import Iterable
from math import gcd, lcm

from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import Affine, PhasedSpan, Region
from npusim.program.program import Block, Loop, count_instructions, recorded

_LEAST_LAP, _LONGEST_LAP, _LEAST_LOOP, _WINDOW = 12, 200_000, 500, 6600
"""In instructions. A lap is held in memory, and a window spans all cores."""

_WINDOWS = 3
"""A loop with fewer windows than this is over before a skip could pay."""

_LOWERING = 6
"""Each trip that leads to a watched loop is lowered anew, and that costs so many steps an instruction."""


def period_bytes(hardware: Hardware) -> int:
    """Addresses that differ by a multiple of this cost the same."""
    return lcm(hardware.l2.unit_bytes, hardware.mte.align_bytes, hardware.dcache.line_bytes)


def lap_rounds(slopes: Iterable[int], period_bytes: int, instructions: int) -> tuple[int, int]:
    """The rounds of so many instructions in a lap, and the laps in a cycle of the addresses' alignments."""
    period = lcm(*(period_bytes // gcd(slope, period_bytes) for slope in slopes))
    cycle = next(
        n for n in (4, 2, 1) if n == 1 or (not period % n and period // n * instructions >= _LEAST_LAP)
    )
    return period // cycle * -(-_LEAST_LAP // (period * instructions)), cycle


def window_laps(instructions: int) -> int:
    """The fewest laps that can show a steady state, if a lap of all cores has so many instructions."""
    return min(max(_WINDOW // instructions, 4), 128)


class Choice:
    """Loops go by their ids. One that `leads` to a watched loop has it somewhere inside."""

    def __init__(self, period_bytes: int, cores: int) -> None:
        self._period_bytes, self._cores = period_bytes, cores
        self.watched: Counter[int] = Counter()  # the instructions that each executes, on all its entries
        self.leads: set[int] = set()

    def least_stepped(self, blocks: Iterable[Block]) -> tuple[int, int]:
        """Choose in all blocks. Returns the instructions outside watched loops, and one window of each."""
        likely, sure = map(sum, zip((0, 0), *map(self.choose, blocks), strict=True))
        return sure, (likely - sure) // _WINDOWS

    def choose(self, block: Block, depth: int = 0, entries: int = 1) -> tuple[int, int]:
        """Returns how many instructions of a block are likely to be stepped, and how many are sure to be."""
        loops = [self._choose_in(node, depth, entries) for node in block if isinstance(node, Loop)]
        plain = len(block) - len(loops)
        return plain + sum(likely for likely, _ in loops), plain + sum(sure for _, sure in loops)

    def _choose_in(self, loop: Loop, depth: int, entries: int) -> tuple[int, int]:
        rounds, size = len(loop.trips) // len(loop.bodies), sum(map(count_instructions, loop.bodies))
        if not size or rounds * size < _LEAST_LOOP:
            return rounds * size, rounds * size
        inner = [self.choose(body, depth + 1, entries * rounds) for body in loop.bodies]
        likely, sure = (rounds * sum(counts) for counts in zip(*inner, strict=True))
        if rounds > 4 * _WINDOWS and (slopes := self._slopes(loop, depth)) is not None:
            lap = lap_rounds(slopes, self._period_bytes, size)[0] * size
            stepped = _WINDOWS * window_laps(self._cores * lap) * lap
            if stepped <= likely and lap <= _LONGEST_LAP:
                self.watched[id(loop)] += entries * rounds * size
                return stepped, 0
        if sure < rounds * size:
            lowered = rounds * sum(1 for body in loop.bodies for _ in recorded(body))
            if likely + _LOWERING * lowered < rounds * size:
                self.leads.add(id(loop))
                return likely, sure
        return rounds * size, rounds * size

    def _slopes(self, loop: Loop, depth: int) -> list[int] | None:
        """How far each GM access moves in a round. None if rounds differ in more than that."""

        def slope(region: Region) -> int:
            slopes = region.start.slopes if isinstance(region.start, Affine) else ()
            return slopes[depth] * loop.trips.step * len(loop.bodies) if depth < len(slopes) else 0

        slopes: list[int] = []
        for body in loop.bodies:
            for node, _ in recorded(body):
                if isinstance(node, isa.Vector) and any(slope(each) for _, each, _ in isa.accesses(node)):
                    return None  # its bank conflicts change
                regions = isa.gm_regions(node)
                if any(isinstance(region, PhasedSpan) for region in regions):
                    return None
                slopes += map(slope, regions)
        return slopes
