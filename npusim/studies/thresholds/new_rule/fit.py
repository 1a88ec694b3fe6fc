"""The few lines of comparisons that gain most on known calls, and harm none of them.

A line is a box in the space of facts. Its conditions are found by a beam search, and then polished in pairs.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, product
from math import inf
from typing import NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.records.rule import Comparison, Condition, Fact, Line

MAX_LINES, MAX_CONDITIONS = 4, 4
LEAST_SHARE = 0.02
"""A line must take this much of the gain that is to be had."""
_CONDITION_COST, _PREFERRED_FACTS = 0.004, 4
"""A condition must earn this share of the gain, or three times it if its fact is not among the first."""
_HARM_COSTS = (0.001, 0.004, 0.015, 0.06)
_BEAM, _POLISHED = 8, 6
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
    """

    def __init__(
        self, known: Sequence[Known], facts: Sequence[Fact], marks: Mapping[str, Collection[int]]
    ) -> None:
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
                self._sides += [range(len(self._conditions), len(self._conditions) + len(values))] * bool(
                    values
                )
                self._conditions += [Condition(fact.name, op, value) for value in values]
        masks = [each.holds(self._facts) for each in self._conditions]
        self._masks = np.array(masks, float).reshape(-1, len(known))
        self._side_of = {index: side for side in self._sides for index in side}
        preferred = [fact.name for fact in facts if not fact.is_flag][:_PREFERRED_FACTS]
        self._cost = {
            name: _CONDITION_COST * (1 if name in (*preferred, *flags) else 3) for name in self._order
        }
        self._costs = np.array([self._cost[each.fact] for each in self._conditions])
        self._available = sum(max(0, *each.gains.values()) for each in known)

    def fit(self, kernels: Sequence[str]) -> list[Line]:
        lines: list[Line] = []
        best: dict[tuple[str, tuple[Condition, ...]], tuple[float, Box]] = {}
        while len(lines) < MAX_LINES and self._available:
            for kernel, split in product(kernels, self._splits):
                if (kernel, split) not in best:
                    gains, harms = (each * self._where(split) for each in self._stakes(kernel, lines))
                    is_worth = gains[gains > 0].sum() >= LEAST_SHARE
                    best[kernel, split] = self._best_box(gains, harms) if is_worth else (0, ())
            (kernel, split), (score, box) = max(best.items(), key=lambda item: item[1][0])
            if score < LEAST_SHARE:
                break
            lines.append(Line(kernel, self._ordered([*split, *(self._conditions[index] for index in box)])))
            best = {key: found for key, found in best.items() if key[1] != split}
        return lines

    def share(self, lines: Sequence[Line]) -> float:
        """The share of the gain that harmless lines take."""
        stakes = (self._stakes(line.kernel, lines[:number])[0] for number, line in enumerate(lines))
        return sum(
            float(gains @ self._where(line.conditions)) for gains, line in zip(stakes, lines, strict=True)
        )

    def _where(self, conditions: Sequence[Condition]) -> Array:
        inside = np.ones(len(self._known), bool)
        for each in conditions:
            inside &= each.holds(self._facts)
        return inside

    def tighten(self, lines: Sequence[Line]) -> list[Line]:
        """Each line, cut back until it does no harm. It gains no call that it did not have."""
        kept: list[Line] = []
        for line in lines:
            gains, harms = self._stakes(line.kernel, kept)
            inside = self._where(line.conditions)
            if not harms @ inside:
                kept.append(line)
                continue
            options = []
            for side in self._sides:
                own = self._conditions[side[0]]
                others = [c for c in line.conditions if (c.fact, c.op) != (own.fact, own.op)]
                scores = self._scores(side, gains * inside, harms * inside) - sum(
                    self._cost[c.fact] for c in (own, *others)
                )
                if len(others) < MAX_CONDITIONS + len(self._splits[0]):
                    options.append((scores.max(), (*others, self._conditions[side[scores.argmax()]])))
            score, conditions = max(options, key=lambda option: option[0], default=(0, ()))
            kept += [Line(line.kernel, self._ordered(conditions))] if score >= LEAST_SHARE else []
        return kept

    def _stakes(self, kernel: str, earlier: Sequence[Line]) -> tuple[Array, Array]:
        """The share of the gain at each call, and the calls that are harmed, of those that no line took."""
        gains = np.array([each.gains[kernel] for each in self._known], float)
        for line in earlier:
            gains[self._where(line.conditions)] = 0
        return np.where(gains == -inf, 0, gains) / (self._available or 1), (gains == -inf).astype(float)

    def _inside(self, box: Sequence[int]) -> Array:
        inside: Array = self._masks[list(box)].prod(axis=0)
        return inside

    def _scores(self, side: range, gains: Array, harms: Array) -> Array:
        masks = self._masks[side.start : side.stop]
        return np.where(masks @ harms > 0, -inf, masks @ gains)

    def _score(self, box: Box, gains: Array, harms: Array) -> float:
        inside = self._inside(box)
        return -inf if inside @ harms else float(inside @ gains - self._costs[list(box)].sum())

    def _best_box(self, gains: Array, harms: Array) -> tuple[float, Box]:
        """The beam holds boxes that still do some harm, at several prices of it."""
        beam: list[Box] = [()]
        harmless: dict[Box, float] = {(): self._score((), gains, harms)}
        for _ in range(MAX_CONDITIONS if self._sides else 0):
            inside = np.array([self._inside(box) for box in beam])
            gained, harmed = (inside * gains) @ self._masks.T, (inside * harms) @ self._masks.T
            gained -= self._costs + np.array([[self._costs[list(box)].sum()] for box in beam])
            grown = [self._grow(beam, gained - cost * harmed) for cost in (*_HARM_COSTS, 1e6)]
            harmless |= {box: self._score(box, gains, harms) for box in grown[-1]}
            beam = list(dict.fromkeys(box for boxes in grown for box in boxes))
            if not beam:
                break
        best = sorted(harmless, key=lambda box: -harmless[box])[:_POLISHED]
        polished = [self._polish(box, gains, harms) for box in best if harmless[box] > -inf]
        scored = ((self._score(box, gains, harms), box) for box in polished)
        return max(scored, key=lambda pair: round(pair[0], 9), default=(-inf, ()))

    def _grow(self, beam: Sequence[Box], scores: Array) -> list[Box]:
        """The best boxes with one more condition. One for each set of comparisons keeps the beam varied."""
        options = []
        for side in self._sides:
            cuts = side.start + scores[:, side.start : side.stop].argmax(axis=1)
            for box, row, cut in zip(beam, scores, cuts.tolist(), strict=True):
                if not any(index in side for index in box):
                    options.append((-round(row[cut], 9), tuple(sorted((*box, cut)))))
        forms: dict[tuple[range, ...], Box] = {}
        for _, box in sorted(options):
            if len(forms) < _BEAM:
                forms.setdefault(tuple(self._side_of[index] for index in box), box)
        return list(forms.values())

    def _polish(self, start: Box, gains: Array, harms: Array) -> Box:
        """Trade each pair of cuts against each other. Then put each in the middle of its equals."""
        box = list(start)
        for a, b in combinations(range(len(box)), 2):
            rest = self._inside([index for n, index in enumerate(box) if n not in (a, b)])
            first, second = self._side_of[box[a]], self._side_of[box[b]]
            rows, columns = (
                self._masks[first.start : first.stop] * rest,
                self._masks[second.start : second.stop].T,
            )
            scores = np.where((rows * harms) @ columns > 0, -inf, (rows * gains) @ columns)
            row, column = divmod(int(scores.argmax()), len(second))
            box[a], box[b] = first[row], second[column]
        for n, index in enumerate(box):
            rest, side = self._inside(box[:n] + box[n + 1 :]), self._side_of[index]
            scores = self._scores(side, gains * rest, harms * rest)
            equals = np.flatnonzero(scores >= scores.max() - 1e-12)
            box[n] = side[equals[(len(equals) - 1) // 2]]
        return tuple(box)

    def _ordered(self, conditions: Sequence[Condition]) -> tuple[Condition, ...]:
        return tuple(
            sorted(
                conditions, key=lambda each: (self._order.index(each.fact), "%" in each.op, each.op == "<")
            )
        )


def _cuts(values: Array, marks: Collection[int]) -> list[int]:
    """Numbers that are easy to review, and that split the values."""
    distinct = np.unique(values).tolist()
    if len(distinct) <= _FEW_VALUES:
        return list(distinct[1:])
    round_numbers = (digits * 10**power // 10 for power in range(len(str(distinct[-1]))) for digits in _ROUND)
    return sorted({cut for cut in (*round_numbers, *marks) if distinct[0] < cut <= distinct[-1]})
