"""Formulas on records of a score and an index."""

import heapq
from collections.abc import Sequence

import numpy as np

from npusim.dtypes import Array, DType
from npusim.program.scalars import Formula, Registers

RECORD_BYTES = 8
SORTED_TOGETHER = 32


class Sort(Formula, frozen=True):
    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        scores, indices = sources
        order = np.argsort(-scores.reshape(-1, SORTED_TOGETHER), axis=1, kind="stable")
        order = (order + SORTED_TOGETHER * np.arange(len(order))[:, None]).ravel()
        words = np.stack(
            [scores.view(f"u{scores.itemsize}").astype(np.uint32)[order], indices[order]], axis=1
        )
        return [words.ravel().view(scores.dtype)]


class Merge(Formula, frozen=True):
    dtype: DType
    repeat: int
    suspends: bool

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        lists = [np.ascontiguousarray(source).view(np.uint64) for source in sources]
        merged = np.ma.masked_array(np.zeros(sum(map(len, lists)), np.uint64), True)
        for repeat in range(self.repeat):
            records = self._merge([np.split(records, self.repeat)[repeat] for records in lists])
            first = repeat * merged.size // self.repeat
            merged[first : first + len(records)] = np.array(records, np.uint64)
        unused = np.repeat(np.ma.getmaskarray(merged), RECORD_BYTES // self.dtype.itemsize)
        return [np.ma.masked_array(merged.filled(0).view(self.dtype), unused)]

    def _merge(self, lists: list[Array]) -> list[int]:
        step = RECORD_BYTES // self.dtype.itemsize
        queues = [
            zip(
                (-records.view(self.dtype)[::step]).tolist(),
                records.tolist(),
                range(len(records), 0, -1),
                strict=True,
            )
            for records in lists
        ]
        merged = []
        for _, record, left in heapq.merge(*queues, key=lambda item: item[0]):
            merged.append(record)
            if self.suspends and left == 1:
                break
        return merged
