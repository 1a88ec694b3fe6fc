"""The library's front door."""

from collections.abc import Mapping

from npusim.api.result import Result
from npusim.launch.launch import is_warm, prepare
from npusim.launch.operators import OperatorLike
from npusim.launch.shapes import ShapeLike
from npusim.platforms import PlatformLike


def simulate(
    operator: OperatorLike,
    *,
    platform: PlatformLike,
    shape: ShapeLike,
    dtype: object,
    kernel: str = "auto",
    l2: str = "cold",
    overrides: Mapping[str, object] | None = None,
    exact: bool = False,
    **attrs: object,
) -> Result:
    """Simulate one launch of an operator.

    `kernel` forces one of the operator's kernels. `l2` is `cold` or `warm`. `overrides` maps dotted platform
    keys to values. `exact` turns the engine's shortcuts off. Other keywords are the operator's attributes.
    """
    warm = is_warm(l2)
    launch = prepare(operator, platform, shape, dtype, kernel, attrs, overrides)
    return Result(launch, launch.sound_program(), warm, exact)
