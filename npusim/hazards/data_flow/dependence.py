"""Evaluating a vector instruction on made-up bytes, to learn what its results depend on."""

from collections.abc import Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.program.instructions import Vector
from npusim.program.scalars import Registers

MAX_OPERAND_BYTES = 2**19
"""Twice the largest UB. A longer operand is not followed."""

_ORDINARY = 0x3C
_JUNK = (0x00, 0x47, 0xC6, 0xFF)  # as a float of any width: zero, large, negative, NaN


def can_try(vector: Vector, trips: tuple[int, ...]) -> bool:
    return all(operand.region.at(trips).bytes <= MAX_OPERAND_BYTES for operand in (*vector.src, *vector.dst))


def try_compute(
    vector: Vector, trips: tuple[int, ...], inputs: Sequence[Array]
) -> list[tuple[Array, Array]] | None:
    """The bytes of each result, and which of them are written; None if made-up bytes will not do."""
    try:
        with np.errstate(all="ignore"):
            sources = [raw.view(src.dtype) for raw, src in zip(inputs, vector.src, strict=True)]
            results = vector.formula.apply(Registers(trips, {}, {}), sources)
            return [
                (
                    np.ascontiguousarray(np.ma.filled(result, 0), dst.dtype).reshape(-1).view(np.uint8),
                    ~np.ma.getmaskarray(result).repeat(dst.dtype.itemsize),
                )
                for result, dst in zip(results, vector.dst, strict=True)
            ]
    except Exception:  # a scalar operand that only a run on data knows, or a made-up index
        return None


def dependent(
    vector: Vector, trips: tuple[int, ...], sizes: list[int], marks: list[Array | None]
) -> list[Array | None]:
    """Which result bytes change with the marked source bytes, found by trying; None where that is unknown.

    The operands are equal, so that a byte of select bits does not taint all its eight elements. They differ
    where a whole operand is marked.
    """
    differ = any(found is not None and found.size > 1 and found.all() for found in marks)
    trials = []
    for junk in (_ORDINARY, *_JUNK):
        inputs = [np.full(size, _ORDINARY + differ * number, np.uint8) for number, size in enumerate(sizes)]
        for values, found in zip(inputs, marks, strict=True):
            if found is not None:
                values[found] = junk
        if (results := try_compute(vector, trips, inputs)) is None:
            return _element_by_element(vector, marks)
        trials.append([values for values, _ in results])
    changes = [np.any(np.array(values[1:]) != values[0], axis=0) for values in zip(*trials, strict=True)]
    widths = [operand.dtype.itemsize for operand in vector.dst]
    return [c.reshape(-1, w).any(axis=1).repeat(w) for c, w in zip(changes, widths, strict=True)]


def _element_by_element(vector: Vector, marks: list[Array | None]) -> list[Array | None]:
    sources = [
        found.reshape(-1, operand.dtype.itemsize).any(axis=1)
        for operand, found in zip(vector.src, marks, strict=True)
        if found is not None
    ]
    if len({source.size for source in sources}) > 1:
        return [None] * len(vector.dst)
    return [np.any(sources, axis=0).repeat(operand.dtype.itemsize) for operand in vector.dst]
