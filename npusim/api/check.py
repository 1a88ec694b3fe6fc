"""`check` and what it returns."""

from collections.abc import Mapping

from npusim.launch.check import Checked, check_launch
from npusim.launch.launch import prepare
from npusim.launch.operators import OperatorLike
from npusim.launch.shapes import ShapeLike
from npusim.platforms import PlatformLike
from npusim.views.findings import check_summary


class CheckReport(Checked):
    __doc__ = Checked.__doc__

    def __repr__(self) -> str:
        return check_summary(self)


def check(
    operator: OperatorLike,
    *,
    platform: PlatformLike,
    shape: ShapeLike,
    dtype: object,
    kernel: str = "auto",
    overrides: Mapping[str, object] | None = None,
    seed: int = 0,
    **attrs: object,
) -> CheckReport:
    """Check one launch for hazards, run it on seeded data, and compare it with the operator's reference.

    The arguments are those of `simulate`.
    """
    launch = prepare(operator, platform, shape, dtype, kernel, attrs, overrides)
    return CheckReport(**vars(check_launch(launch, seed=seed)))
