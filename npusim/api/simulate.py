"""The library's front door."""

from collections.abc import Mapping
from dataclasses import replace

from npusim.api.result import Result
from npusim.launch.launch import prepare
from npusim.launch.operators import OperatorLike, load_operator
from npusim.launch.shapes import ShapeLike
from npusim.launch.state import launch_state, take_launch, take_option
from npusim.platforms import PlatformLike


def simulate(
    operator: OperatorLike,
    *,
    platform: PlatformLike,
    shape: ShapeLike,
    dtype: object,
    kernel: str = "auto",
    l2: str | None = None,
    overrides: Mapping[str, object] | None = None,
    exact: bool = False,
    **attrs: object,
) -> Result:
    """Simulate one launch of an `operator` on a `platform`, for inputs of a `shape` and a `dtype`.

    `kernel` forces one of the operator's kernels. `overrides` maps dotted platform keys to values. `exact`
    turns the engine's shortcuts off. `l2` is `cold` or `warm`. `launch` says how you would time it:
    `repeated` (one of many), `profiled` (under `msprof op`) or `first` (of a process). Each follows the
    other, and by default they are `cold` and `profiled`. Other keywords (`attrs`) are the operator's
    attributes; if one of those is called `launch`, the option is `launch_mode`.

    >>> result = simulate("add", platform="a2", shape=(1024, 1024), dtype="float16", launch="repeated")
    >>> result.interval_us[0] < result.duration_us < result.interval_us[1]
    True
    """
    found = load_operator(operator)
    warm, mode = launch_state(l2, take_launch(found, attrs))
    auto_sync = take_option(found, attrs, "auto_sync")
    launch = prepare(found, platform, shape, dtype, kernel, attrs, overrides).with_auto_sync(auto_sync)
    launch = replace(launch, source=operator)
    return Result(launch, launch.sound_program(), warm, exact, mode)
