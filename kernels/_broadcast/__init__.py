"""The 950's scheduler for element-wise operators whose inputs broadcast.

Modelled on github.com/hicann/opbase at aa3cd74b7 (atvoss/broadcast) and on the operators that use it in
github.com/hicann/ops-math at c41933244.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.kernels._broadcast.graph import WIDENED, Graph
from npusim.kernels._broadcast.schedule import multi_dimensional, one_dimensional
from npusim.kernels._broadcast.shapes import infer_shape
from npusim.kernels._broadcast.study import rule
from npusim.kernels._broadcast.tiling import choose_schedule, lay_out, tile
from npusim.lang import Call, GlobalTensor, InputError, Kernel, Operator, Plan

ARCH_950 = 3510


def plan(graph: Graph, call: Call) -> Plan:
    if call.hardware.arch != ARCH_950:
        raise InputError(f"{graph.name} has kernels only for the Ascend 950; choose the platform 950")
    count = len(graph.inputs)
    if len(call.shapes) not in (1, count):
        raise InputError(
            f"{graph.name} takes {count} shapes joined by ';', or one for all, not {len(call.shapes)}"
        )
    shapes = call.shapes * (count // len(call.shapes))
    y = infer_shape(graph, shapes)
    layout = lay_out(graph, shapes, y, [call.dtype.name] * (count + 1))
    chosen = choose_schedule(layout)
    tiling = tile(graph, layout, call.kernel or chosen, call.hardware.cores, call.hardware.ub.bytes)
    tensors = {
        name: GlobalTensor(shape, call.dtype) for name, shape in zip(graph.inputs, shapes, strict=True)
    }
    return Plan(
        tiling.block_num,
        tensors | {graph.output: GlobalTensor(y, call.dtype, "output")},
        tiling,
        kernel=chosen,
    )


def kernels_of(graph: Graph) -> dict[str, Kernel]:
    """A schedule has several tiling keys, so the key of a launch is in its tiling data."""
    return {
        name: Kernel(partial(function, graph), key=first_key, auto_sync=False, record_once=True)
        for name, function, first_key in (
            ("nddma", multi_dimensional, 0),
            ("ub_broadcast", multi_dimensional, 2),
            ("one_dim", one_dimensional, 7),
        )
    }


def broadcast_operator(graph: Graph, reference: Callable[..., Mapping[str, NDArray[Any]]]) -> Operator:
    return Operator(
        graph.name, partial(plan, graph), kernels_of(graph), reference=reference, study=rule(graph)
    )


def widened(*inputs: NDArray[Any]) -> list[NDArray[Any]]:
    """A reference's inputs in the type that the kernels compute in."""
    return [x.astype(np.float32) if x.dtype.name in WIDENED else x for x in inputs]
