"""The few lines of comparisons that gain most on known calls, and harm none of them.

A line is a box in the space of facts. A beam search finds boxes to start from, and each is then improved by
trading two of its conditions at a time.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, product
from math import inf
from typing import NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.records.rule import Comparison, Condition, Fact, Line

MAX_LINES, MAX_CONDITIONS = 4, 4
LEAST_SHARE = 0.01
"""A line must take this much of the gain that is to be had."""
_CONDITION_COST, _PREFERRED_FACTS = 0.002, 5
"""A condition must earn this share of the gain, or five times it if its fact is not among the first."""
_FORGONE_COST = 0.25
"""A line pays this part of what a later line, with a better kernel, could have gained on its calls."""
_HARM_COSTS = (0.0003, 0.001, 0.004, 0.02)
_BEAM, _STARTS, _WEIGHTY = 5, 2, 160
_FEW_VALUES, _SPLITTING_FLAGS = 4, 2
_ALIGNMENTS = (32, 64, 128, 256, 512, 1024, 2048)
_ROUND = (*range(10, 16), *range(16, 40, 2), *range(40, 100, 4))

Box = tuple[int, ...]


class Known(NamedTuple):
    """A call's facts, and each kernel's weighted gain over the vendor's; minus infinity if it does harm."""

    facts: Mapping[str, int]
    gains: Mapping[str, float]


class Fitter:
    """`facts` are those that a line may compare, the preferred first. `marks` are cuts beside round numbers.

    A line keeps to one value of each of the first flags, since calls that differ there have little in common.
    If the calls are only a sample of the workload, a line must earn its place without the best two of them.
    """

    def __init__(
        self,
        known: Sequence[Known],
        facts: Sequence[Fact],
        marks: Mapping[str, Collection[int]],
        is_sample: bool = False,
    ) -> None:
        self._lucky = 2 * is_sample
        self._known, self._order = known, [fact.name for fact in facts]
        self._facts = {name: np.array([each.facts[name] for each in known], np.int64) for name in self._order}
        flags = [f.name for f in facts if f.is_flag and np.ptp(self._facts[f.name])][:_SPLITTING_FLAGS]
        self._splits = list(product(*((Condition(f, ">=", 1), Condition(f, "<", 1)) for f in flags)))
        self._conditions: list[Condition] = []
        self._sides: list[range] = []  # the conditions of one fact and one comparison, the tightest first
        for fact in facts:
            cuts = [] if fact.name in flags else _cuts(self._facts[fact.name], marks.get(fact.name, ()))
            units = _ALIGNMENTS if fact.is_aligned else ()
            sides: dict[Comparison, Sequence[int]] = {
                "<": cuts,
                ">=": cuts[::-1],
                "!%": units[2:],
                "%": units[::-1],
            }
            for op, values in sides.items():
                if values:
                    self._sides.append(range(len(self._conditions), len(self._conditions) + len(values)))
                    self._conditions += [Condition(fact.name, op, value) for value in values]
        masks = [each.holds(self._facts) for each in self._conditions]
        self._masks = np.array(masks, bool).reshape(-1, len(known))
        preferred = [fact.name for fact in facts if not fact.is_flag][:_PREFERRED_FACTS]
        self._costs = np.array(
            [_CONDITION_COST * (1 if each.fact in preferred else 5) for each in self._conditions]
        )
        self._best = np.array([max(0, *each.gains.values()) for each in known], float)
        self._available = float(self._best.sum())

    def fit(self, kernels: Sequence[str], hints: Sequence[Line] = ()) -> list[Line]:
        """`hints` are further lines to start from."""
        lines: list[Line] = []
        best: dict[tuple[str, tuple[Condition, ...]], tuple[float, Box]] = {}
        while len(lines) < MAX_LINES and self._available:
            for kernel, split in product(kernels, self._splits):
                if (kernel, split) not in best:
                    own = [self._box(n) for n in hints if n.kernel == kernel and {*split} <= {*n.conditions}]
                    best[kernel, split] = self._boxes(kernel, lines, split).best(own, self._lucky)
            (kernel, split), (score, box) = max(best.items(), key=lambda item: item[1][0])
            if score < LEAST_SHARE:
                break
            lines.append(self._line(kernel, split, box))
            best = {key: found for key, found in best.items() if key[1] != split}
        return lines

    def share(self, lines: Sequence[Line]) -> float:
        """The share of the gain that harmless lines take."""
        stakes = (self._stakes(line.kernel, lines[:number])[0] for number, line in enumerate(lines))
        return sum(
            float(gains @ self._where(line.conditions)) for gains, line in zip(stakes, lines, strict=True)
        )

    def tighten(self, lines: Sequence[Line]) -> list[Line]:
        """Each line, cut back until it does no harm. It gains no call that it did not have."""
        kept: list[Line] = []
        for line in lines:
            if not self._stakes(line.kernel, kept)[1] @ self._where(line.conditions):
                kept.append(line)
                continue
            boxes, options = self._boxes(line.kernel, kept, line.conditions), []
            for side in self._sides:
                own = self._conditions[side[0]]
                others = [c for c in line.conditions if (c.fact, c.op) != (own.fact, own.op)]
                if len(others) < MAX_CONDITIONS + len(self._splits[0]):
                    cut = boxes.centred((side[0],))
                    is_added = len(others) == len(line.conditions)
                    score = boxes.score(cut) + self._costs[side[0]] * (not is_added)
                    options.append((score, self._line(line.kernel, others, cut)))
            score, line = max(options, key=lambda option: option[0], default=(0, line))
            kept += [line] if score >= LEAST_SHARE else []
        return kept

    def _where(self, conditions: Sequence[Condition]) -> Array:
        inside = np.ones(len(self._known), bool)
        for each in conditions:
            inside &= each.holds(self._facts)
        return inside

    def _stakes(self, kernel: str, earlier: Sequence[Line]) -> tuple[Array, Array]:
        """The share of the gain at each call, and the calls that are harmed, of those that no line took."""
        gains = np.array([each.gains[kernel] for each in self._known], float)
        for line in earlier:
            gains[self._where(line.conditions)] = 0
        return np.where(gains == -inf, 0, gains) / (self._available or 1), gains == -inf

    def _boxes(self, kernel: str, earlier: Sequence[Line], within: Sequence[Condition]) -> "_Boxes":
        gains, harms = self._stakes(kernel, earlier)
        forgone = self._best / (self._available or 1) - np.maximum(gains, 0)
        for line in earlier:
            forgone[self._where(line.conditions)] = 0
        gains -= _FORGONE_COST * forgone
        calls = self._where(within) & (harms | (gains != 0))
        return _Boxes(self._masks[:, calls], self._sides, self._costs, gains[calls], harms[calls])

    def _box(self, line: Line) -> Box:
        return tuple(n for n, each in enumerate(self._conditions) if each in line.conditions)[:MAX_CONDITIONS]

    def _line(self, kernel: str, given: Sequence[Condition], box: Box) -> Line:
        conditions = [*given, *(self._conditions[index] for index in box)]
        conditions.sort(key=lambda each: (self._order.index(each.fact), "%" in each.op, each.op == "<"))
        return Line(kernel, tuple(conditions))


class _Boxes:
    """The search for one line. `masks` says of each condition which calls meet it; a box lists conditions."""

    def __init__(self, masks: Array, sides: list[range], costs: Array, gains: Array, harms: Array) -> None:
        self._masks, self._sides, self._costs, self._gains, self._harms = masks, sides, costs, gains, harms
        self._side_of = {index: side for side in sides for index in side}

    def best(self, hints: Sequence[Box], lucky: int) -> tuple[float, Box]:
        if self._gains[self._gains > 0].sum() < LEAST_SHARE:
            return 0, ()
        boxes = [self.centred(self._improved(box)) for box in dict.fromkeys((*hints, *self._starts()))]
        box = max(boxes, key=lambda box: round(self.score(box), 9))
        return self.score(box) - np.sort(self._gains[self._inside(box)])[::-1][:lucky].sum(), box

    def score(self, box: Box) -> float:
        inside = self._inside(box)
        return -inf if inside @ self._harms else float(inside @ self._gains - self._costs[list(box)].sum())

    def centred(self, start: Box) -> Box:
        """Each cut in turn at its best, in the middle of its equals."""
        box = list(start)
        for n, index in enumerate(box):
            side, rest = self._side_of[index], self._inside(box[:n] + box[n + 1 :])
            masks = self._masks[side.start : side.stop] & rest
            scores = np.where(masks @ self._harms, -inf, masks @ self._gains)
            equals = np.flatnonzero(scores >= scores.max() - 1e-12)
            box[n] = side[equals[(len(equals) - 1) // 2]]
        return tuple(box)

    def _inside(self, box: Sequence[int]) -> Array:
        return np.asarray(self._masks[list(box)].all(axis=0))

    def _starts(self) -> list[Box]:
        """The beam holds boxes that still do some harm, at several prices of it."""
        beam: list[Box] = [()]
        found, masks = list(beam), self._masks.T.astype(np.float32)
        for _ in range(min(MAX_CONDITIONS, len(self._sides))):
            inside = np.array([self._inside(box) for box in beam])
            gained, harmed = (
                (inside * each).astype(np.float32) @ masks for each in (self._gains, self._harms)
            )
            gained = gained - self._costs - np.array([[self._costs[list(box)].sum()] for box in beam])
            grown = [self._grow(beam, gained - cost * harmed) for cost in (*_HARM_COSTS, 1e3)]
            beam = list(dict.fromkeys(box for boxes in grown for box in boxes))
            found += beam
        return [*sorted(found, key=lambda box: -self.score(box))[:_STARTS], beam[0]]

    def _grow(self, beam: Sequence[Box], scores: Array) -> list[Box]:
        """The best boxes with one more condition. One for each set of comparisons keeps the beam varied."""
        options = []
        for side in self._sides:
            cuts = side.start + scores[:, side.start : side.stop].argmax(axis=1)
            for box, row, cut in zip(beam, scores, cuts.tolist(), strict=True):
                if not any(index in side for index in box):
                    options.append((-round(float(row[cut]), 6), tuple(sorted((*box, cut)))))
        forms: dict[tuple[range, ...], Box] = {}
        for _, box in sorted(options):
            if len(forms) < _BEAM:
                forms.setdefault(tuple(self._side_of[index] for index in box), box)
        return list(forms.values())

    def _improved(self, box: Box) -> Box:
        """Replace two conditions, or drop one, until that gains nothing."""
        while True:
            options = [*map(self._completed, combinations(box, min(len(box), MAX_CONDITIONS - 2)))]
            options += [box[:n] + box[n + 1 :] for n in range(len(box))]
            if self.score(best := max(options, key=self.score)) <= self.score(box) + 1e-6:
                return box
            box = best

    def _completed(self, rest: Box) -> Box:
        """The best harmless box with two more conditions: for each first, the loosest second of each side."""
        inside = self._inside(rest)
        harmed, safe = self._masks[:, inside & self._harms], np.flatnonzero(inside & ~self._harms)
        weighty = safe[np.argsort(-np.abs(self._gains[safe]), kind="stable")[:_WEIGHTY]]
        masks, gains, counts = self._masks[:, weighty], self._gains[weighty], harmed.sum(axis=1)
        free = [side for side in self._sides if not any(index in side for index in rest)]
        loosest = [[n for n in side if n == side[-1] or counts[n + 1] > counts[n]] for side in free]
        best, most = rest, -inf
        for number, side in enumerate(free[:-1]):
            firsts = np.array([index for later in loosest[number + 1 :] for index in later])
            # A call meets the conditions of a side from some one on.
            entries = (len(side) - harmed[side.start : side.stop].sum(axis=0)).astype(np.int16)
            allowed = np.where(harmed[firsts], entries, len(side)).min(axis=1, initial=len(side))
            firsts, seconds = firsts[allowed > 0], side.start + allowed[allowed > 0] - 1
            scores = (masks[firsts] & masks[seconds]) @ gains - self._costs[firsts] - self._costs[seconds]
            if scores.size and scores.max() > most:
                best, most = (
                    (*rest, int(firsts[scores.argmax()]), int(seconds[scores.argmax()])),
                    scores.max(),
                )
        return best


def _cuts(values: Array, marks: Collection[int]) -> list[int]:
    """Numbers that are easy to review, and that split the values."""
    distinct = np.unique(values).tolist()
    if len(distinct) <= _FEW_VALUES:
        return list(distinct[1:])
    round_numbers = (digits * 10**power // 10 for power in range(len(str(distinct[-1]))) for digits in _ROUND)
    return sorted({cut for cut in (*round_numbers, *marks) if distinct[0] < cut <= distinct[-1]})
