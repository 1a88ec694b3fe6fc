"""`check` and what it returns."""

from collections.abc import Mapping

from npusim.launch.check import Checked, check_launch
from npusim.launch.launch import prepare
from npusim.launch.operators import OperatorLike, load_operator
from npusim.launch.shapes import ShapeLike
from npusim.launch.state import take_option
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

    `operator`, `platform`, `shape`, `dtype`, `kernel` and `overrides` are as for `simulate`, and `seed` picks
    the data. `rtol` and `atol` are the tolerance for floats, in place of the operator's own. `auto_sync`
    turns the compiler's syncs on or off. Other keywords, `attrs`, are the operator's attributes; if one has
    the name of an option, that option is `check_rtol`, `check_atol` or `compiler_sync`.

    >>> report = check("add", platform="a2", shape=(333, 301), dtype="float16", tile=1024)
    >>> report.ok, report.matches_reference
    (True, True)
    """
    found = load_operator(operator)
    auto_sync, rtol, atol = (take_option(found, attrs, name) for name in ("auto_sync", "rtol", "atol"))
    launch = prepare(found, platform, shape, dtype, kernel, attrs, overrides).with_auto_sync(auto_sync)
    return CheckReport(**vars(check_launch(launch, seed=seed, rtol=rtol, atol=atol)))
