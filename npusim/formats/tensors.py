"""From the operator names and tensors of other tools' files to those of an npusim launch."""

from collections.abc import Sequence
from typing import NamedTuple

from npusim.dtypes import dtype_name, parse_dtype
from npusim.errors import InputError
from npusim.formats.table import fold
from npusim.frontends.plan import Shape

_SYNONYMS = {"addv2": "add", "adds": "addscalar", "filldiagonal": "filldiagonalv2"}
MATMUL_KEYS = ("matmul", "matmulv2", "matmulv3")
_DATA_INPUTS = {"filldiagonalv2": 1}  # its second input is the fill value, an attribute in npusim


class Inputs(NamedTuple):
    shapes: tuple[Shape, ...]
    dtype: str
    attrs: tuple[tuple[str, object], ...] = ()  # that the shapes give away


class Skip(Exception):
    """A sound row that npusim has no launch for. The message is the reason."""


def operator_key(name: str) -> str:
    """What `FillDiagonalV2`, `fill_diagonal_v2` and `aclnnInplaceFillDiagonal` have in common."""
    key = fold(name.strip(". ").rpartition(".")[2])
    if key.startswith("aclnn"):
        key = key.removeprefix("aclnn").removeprefix("inplace")
    return _SYNONYMS.get(key, key)


def launch_inputs(key: str, shapes: Sequence[Shape], dtypes: Sequence[str]) -> Inputs:
    """The shapes and the one dtype to launch with, given those of every input tensor."""
    count = _DATA_INPUTS.get(key, len(shapes))
    shapes, dtypes = shapes[:count], dtypes[:count]
    if not shapes:
        raise Skip("no input tensors")
    try:
        names = {dtype_name(parse_dtype(dtype)) for dtype in dtypes}
    except InputError:
        raise Skip("a dtype that npusim does not know") from None
    if len(names) > 1:
        raise Skip("inputs of different dtypes")
    if any(extent < 0 for shape in shapes for extent in shape):
        raise Skip("a dynamic shape")
    return _product(shapes, names.pop()) if key in MATMUL_KEYS else Inputs(tuple(shapes), names.pop())


def _product(shapes: Sequence[Shape], dtype: str) -> Inputs:
    """A profile has the shapes as they are stored."""
    if [len(shape) for shape in shapes] != [2, 2]:
        raise Skip("a matmul with a bias, a batch or a fractal format")
    a, b = shapes
    if a[1] not in b:
        raise Skip("a matmul whose A is transposed")
    return Inputs((a, b), dtype) if a[1] == b[0] else Inputs((a, b[::-1]), dtype, (("trans_b", True),))
