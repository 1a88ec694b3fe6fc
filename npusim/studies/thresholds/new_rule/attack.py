"""The calls on which a rule is likeliest to do harm: both sides of its boundaries, at every size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import ceil, log2

from npusim.records.rule import Line
from npusim.records.thresholds import Point
from npusim.studies.thresholds.bench import Bench, identity
from npusim.studies.thresholds.new_rule.domain import even_places
from npusim.studies.thresholds.space import Family, Where, between

_SCANNED = 12
_HALVINGS = 13
_ALIGNED_TRIES = 12
_FRACTIONS = (2, 3, 8, 5, 4, 16, 7)
_BESIDE = (0, 1, 2, 4, 8)
_TRAIL = (0.25, 0.5, 0.8, 1.2, 1.6, 2, 2.5, 3, 4, 5)
_CORNER_AXES, _INSIDE = 4, 0.01
_CLOSE_CALLS, _NEIGHBOURS, _REACH = 5, 5, 0.03


def _toward(start: Where, goal: Where, share: float) -> Where:
    return tuple(a + share * (b - a) for a, b in zip(start, goal, strict=True))


@dataclass(frozen=True)
class Attack:
    """`departs` gives the line, if any, that takes a call from the vendor. The narrowest dtype is first."""

    bench: Bench
    dtypes: Sequence[str]
    departs: Callable[[Point], Line | None]
    _places: dict[object, tuple[Family, str, Where]] = field(default_factory=dict)

    def calls(self, families: Sequence[Family], thorough: bool) -> list[Point]:
        """The corners of each line. If `thorough`, also its edges at each doubling of the size."""
        found: list[Point | None] = []
        for family in families:
            if thorough or family.share or not any(each.share for each in families):
                for dtype in (
                    self.dtypes
                    if thorough and family.share
                    else dict.fromkeys((self.dtypes[0], self.dtypes[-1]))
                ):
                    found += self._corners(family, dtype)
            if thorough:
                found += self._ladder(family)
                found += self._aligned(family)
        return list({identity(point): point for point in found if point}.values())

    def around(self, close_calls: Sequence[Point]) -> list[Point]:
        """Neighbours of the first few of some calls, as ragged tails make a time jump from shape to shape."""
        found = []
        places = [self._places[identity(point)] for point in close_calls if identity(point) in self._places]
        for turn, (family, dtype, where) in enumerate(places[:_CLOSE_CALLS]):
            near = []
            for offsets in even_places(len(where), 4 * _NEIGHBOURS, 100 * turn):
                moved = tuple(
                    min(max(at + _REACH * (2 * by - 1), 0), 1) for at, by in zip(where, offsets, strict=True)
                )
                near += [point] if (point := self._at(family, dtype, moved)) and self.departs(point) else []
            found += near[:_NEIGHBOURS]
        return found

    def trails(self, harmed: Point) -> Iterator[Iterator[Point]]:
        """The ways that lead from a call on through the rule's own: along each axis, and to each other dtype.

        Following harm to its end spares a fit from dodging it one call at a time.
        """
        if identity(harmed) not in self._places:
            return
        family, dtype, where = self._places[identity(harmed)]

        def along(axis: int, sign: int) -> Iterator[Point | None]:
            low, high = family.ends[axis]
            for doublings in _TRAIL:
                if 0 <= (share := where[axis] + sign * doublings / log2(high / low)) <= 1:
                    yield self._at(family, dtype, (*where[:axis], share, *where[axis + 1 :]))

        moving = [axis for axis, (low, high) in enumerate(family.ends) if low < high]
        ways: list[Iterable[Point | None]] = [along(axis, sign) for axis in moving for sign in (-1, 1)]
        ways += [[self._at(family, other, where)] for other in self.dtypes if other != dtype]
        for way in ways:
            yield (point for point in way if point and self.departs(point))

    def _at(self, family: Family, dtype: str, where: Where, aligned: bool = False) -> Point | None:
        if point := family.at(self.bench, dtype, where, aligned):
            self._places[identity(point)] = family, dtype, where
        return point

    def _rungs(self, family: Family) -> list[Where]:
        """Places at each doubling along the first axis. The other axes are spread."""
        if not family.ends:
            return [()]
        count = max(ceil(log2(family.ends[0][1] / family.ends[0][0])), 1)
        places = even_places(len(family.ends), count + 1, 0)
        return [(rung / count, *where[1:]) for rung, where in enumerate(places)]

    def _ladder(self, family: Family) -> Iterator[Point | None]:
        for turn, rung in enumerate(self._rungs(family)):
            dtype = self.dtypes[turn % len(self.dtypes)]
            for axis in range(1, len(rung)) or range(len(rung)):
                edges = list(self._edges(family, dtype, rung, axis))
                for inside, outside in edges:
                    yield self._at(family, dtype, inside)
                    yield self._at(family, dtype, outside) if turn % 3 == 0 else None
                for inside, _ in edges[-1:]:
                    yield self._resonant(family, dtype, inside, _FRACTIONS[turn % len(_FRACTIONS)])

    def _resonant(self, family: Family, dtype: str, where: Where, parts: int) -> Point | None:
        """The rule's nearest call further down the last axis, at a simple fraction of a power of two.

        Such strides fall on few sets of a cache, or few banks, and can change a time by a factor. If the
        rule excepts one, its neighbour may do much the same.
        """
        low, high = family.ends[-1]
        value = between(low, high, where[-1])
        unit = 2 ** ceil(log2(value)) / parts
        for count, off in product(range(int(value / unit), 0, -1), _BESIDE):
            if low < (stride := count * unit + off) < high:
                place = (*where[:-1], log2(stride / low) / log2(high / low))
                if (point := self._at(family, dtype, place)) and self.departs(point):
                    return point
        return None

    def _corners(self, family: Family, dtype: str) -> Iterator[Point | None]:
        """From some of each line's calls, walk to its edges along one axis after another.

        The vendor's own choice may cut a line's box, so that its middle does not lead to its largest calls.
        """
        axes, members = len(family.ends), dict[Line, list[Where]]()
        for where in sorted(even_places(axes, 96 * axes or 1, 0)):
            if line := self._line(family, dtype, where):
                members.setdefault(line, []).append(where)
        for line, places in members.items():
            for start in (places[len(places) // 2], places[-1]):
                corners = [start]
                for axis in range(min(axes, _CORNER_AXES)):
                    edges = [p for each in corners for p in self._edges(family, dtype, each, axis, line)]
                    if axis == 0 and start is places[-1]:
                        edges = edges[-1:]
                    # A step further in, lest rounding to whole shapes lose the line on the next axis.
                    margin = _INSIDE * (axis < axes - 1)
                    corners = [_toward(inside, start, margin) for inside, _ in edges] or corners
                    if axis == 0 and dtype == self.dtypes[0]:
                        yield from (self._at(family, dtype, where) for pair in edges for where in pair)
                yield from (self._at(family, dtype, corner) for corner in corners)
            for through in (places[len(places) * 3 // 4], corners[-1]) if axes else ():
                for inside, _ in list(self._edges(family, dtype, through, axes - 1, line))[-1:]:
                    yield from (self._resonant(family, dtype, inside, parts) for parts in _FRACTIONS)

    def _aligned(self, family: Family) -> Iterator[Point | None]:
        """Extents that are powers of two are common, and meet banks and lines as no others do."""
        for turn, where in enumerate(even_places(len(family.ends), _ALIGNED_TRIES, 500)):
            point = self._at(family, self.dtypes[turn % len(self.dtypes)], where, aligned=True)
            yield point if point and self.departs(point) else None

    def _line(self, family: Family, dtype: str, where: Where) -> Line | None:
        point = self._at(family, dtype, where)
        return self.departs(point) if point else None

    def _edges(
        self, family: Family, dtype: str, through: Where, axis: int, only: Line | None = None
    ) -> Iterator[tuple[Where, Where]]:
        """Along one axis, the places just inside and just outside each end of each line's stretch."""

        def place(share: float) -> Where:
            return (*through[:axis], share, *through[axis + 1 :])

        shares = sorted({through[axis], *(n / _SCANNED for n in range(_SCANNED + 1))})
        lines = [self._line(family, dtype, place(share)) for share in shares]
        for index, line in enumerate(lines):
            for neighbour in (index - 1, index + 1) if line and only in (None, line) else ():
                inside = shares[index]
                if not 0 <= neighbour < len(shares):
                    yield place(inside), place(inside)
                elif lines[neighbour] != line:
                    outside = shares[neighbour]
                    for _ in range(_HALVINGS):
                        middle = (inside + outside) / 2
                        is_inside = self._line(family, dtype, place(middle)) == line
                        inside, outside = (middle, outside) if is_inside else (inside, middle)
                    yield place(inside), place(outside)
