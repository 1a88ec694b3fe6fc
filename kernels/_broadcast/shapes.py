"""Shape inference, the checks of tiling in their order, and dimension collapsing."""

from collections.abc import Sequence
from itertools import zip_longest
from math import prod

from npusim.kernels._broadcast.graph import Graph
from npusim.lang import InputError

Shape = tuple[int, ...]

MAX_RANK = 8
UNKNOWN = -1
UNKNOWN_RANK = (-2,)


def _text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape)) or "a scalar"


def infer_shape(graph: Graph, shapes: Sequence[Shape]) -> Shape:
    """The shape of y. Neither ranks nor dtypes are checked yet."""
    if not graph.infers_broadcast:
        for name, shape in zip(graph.inputs, shapes, strict=True):
            if shape == UNKNOWN_RANK or UNKNOWN in shape:
                raise InputError(f"{graph.name} needs static shapes, but {name} is {list(shape)}")
        return shapes[0]
    if UNKNOWN_RANK in shapes:
        return UNKNOWN_RANK
    y = shapes[0]
    for name, shape in zip(graph.inputs[1:], shapes[1:], strict=True):
        extents = []
        for pair in zip_longest(reversed(y), reversed(shape), fillvalue=1):
            sizes = set(pair) - {1, UNKNOWN}
            if len(sizes) > 1:
                raise InputError(f"{graph.name} cannot broadcast {name} ({_text(shape)}) with {_text(y)}")
            extents.append(sizes.pop() if sizes else min(pair))
        y = tuple(reversed(extents))
    return y


def check_ranks(graph: Graph, shapes: Sequence[Shape]) -> None:
    for name, shape in zip(graph.inputs, shapes, strict=True):
        if len(shape) > MAX_RANK:
            raise InputError(f"{graph.name}: {name} has rank {len(shape)}, but the limit is {MAX_RANK}")


def check_dtypes(graph: Graph, dtypes: Sequence[str]) -> None:
    """`dtypes` are those of the inputs and then of y."""
    if len(set(dtypes)) > 1:
        listed = ", ".join(
            f"{name} is {dtype}" for name, dtype in zip((*graph.inputs, graph.output), dtypes, strict=True)
        )
        raise InputError(f"{graph.name}: every tensor must have the dtype of x1, but {listed}")
    if dtypes[0] not in graph.dtypes:
        raise InputError(f"{graph.name} does not take {dtypes[0]}; choose from {', '.join(graph.dtypes)}")


def align(graph: Graph, shapes: Sequence[Shape], y: Shape) -> list[Shape]:
    """The inputs' shapes at the rank of y, once they are known to expand to it."""
    hint = "" if graph.infers_broadcast else "; y takes the shape of x1, so x1 must be the full shape"
    for name, shape in zip(graph.inputs, shapes, strict=True):
        if len(shape) > len(y):
            raise InputError(
                f"{graph.name}: {name} has rank {len(shape)}, but {graph.output} has rank {len(y)}{hint}"
            )
    padded = [(1,) * (len(y) - len(shape)) + shape for shape in shapes]
    for axis, extent in enumerate(y):
        for name, shape in zip(graph.inputs, padded, strict=True):
            if shape[axis] not in (1, extent):
                raise InputError(
                    f"{graph.name}: {name} ({_text(shape)}) does not expand to "
                    f"{graph.output} ({_text(y)}){hint}"
                )
            if shape[axis] <= 0:
                raise InputError(f"{graph.name} takes no empty tensor, but {name} is {_text(shape)}")
    return padded


def collapse(shapes: Sequence[Shape], y: Shape) -> tuple[Shape, tuple[Shape, ...]]:
    """The merged extents of y, and each input's strides along them, which are 0 where it is broadcast."""
    dims: list[int] = []
    patterns: list[tuple[bool, ...]] = []
    for axis in [axis for axis, extent in enumerate(y) if extent != 1] or [0]:
        pattern = tuple(shape[axis] == 1 for shape in shapes)
        if patterns and patterns[-1] == pattern:
            dims[-1] *= y[axis]
        else:
            dims.append(y[axis])
            patterns.append(pattern)
    return tuple(dims), tuple(strides_of(dims, broadcast) for broadcast in zip(*patterns, strict=True))


def strides_of(dims: Sequence[int], broadcast: Sequence[bool] = ()) -> Shape:
    flags = broadcast or [False] * len(dims)
    own = [1 if flag else extent for extent, flag in zip(dims, flags, strict=True)]
    return tuple(0 if flag else prod(own[axis + 1 :]) for axis, flag in enumerate(flags))
