"""The choice between NDDMA and UB broadcast, as `npusim validate` tests it."""

from collections.abc import Iterator, Mapping
from typing import Any

from npusim.kernels._broadcast.graph import Graph
from npusim.kernels._broadcast.shapes import Shape
from npusim.kernels._broadcast.tiling import LONG_ROW_BYTES, BroadcastTiling, has_block_rows, repeats_rows
from npusim.lang import Call, Clause, Plan, Study


def _last_axis(call: Call, plan: Plan) -> int:
    tiling = plan.tiling
    return tiling.output_dims[-1] if isinstance(tiling, BroadcastTiling) else 1


def _has_other_rows(call: Call, plan: Plan) -> bool:
    return not has_block_rows((_last_axis(call, plan),), call.dtype.itemsize)


def _repeats_rows(call: Call, plan: Plan) -> bool:
    return isinstance(plan.tiling, BroadcastTiling) and repeats_rows(plan.tiling.input_brc_strides)


def rule(graph: Graph) -> Study:
    """Along the axis, x2 is one row and the other inputs are full. Off it, x2 is one column."""

    def shapes(step: int, elements: int, column: bool = False) -> list[Shape]:
        rows = max(elements // step, 2)
        second = (rows, 1) if column else (1, step)
        return [second if name == "x2" else (rows, step) for name in graph.inputs]

    def others(step: int, elements: int) -> Iterator[tuple[list[Shape], Mapping[str, Any]]]:
        yield shapes(step, elements, column=True), {}

    return Study(
        below="nddma",
        above="ub_broadcast",
        axis="last axis",
        threshold=lambda dtype: LONG_ROW_BYTES // dtype.itemsize,
        step=_last_axis,
        shapes=shapes,
        clauses=(
            Clause(
                "the last axis is not a multiple of 16 two-byte elements", _has_other_rows, "ub_broadcast"
            ),
            Clause("an input is broadcast along an outer axis but not the last", _repeats_rows, "nddma"),
        ),
        steps_bytes=(128, 16_384),
        size_bytes=4_000_000,
        dtypes=("float32", "float16"),
        platforms=("950",),
        others=others,
    )
