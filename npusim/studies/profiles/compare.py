"""Reading a profile, and simulating each distinct launch in it once."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from math import nan
from pathlib import Path

import numpy as np

from npusim.dtypes import dtype_name, parse_dtype
from npusim.errors import InputError, unknown
from npusim.formats import msprof_op
from npusim.formats.profile import CORE_FIGURES, Measured, Profile, read_profile
from npusim.formats.table import Table
from npusim.formats.tensors import Inputs, Skip, launch_inputs, operator_key
from npusim.frontends.operator import Operator
from npusim.launch.operators import OperatorLike, load_operator, operator_names, resolve_attributes
from npusim.launch.shapes import ShapeLike, parse_shapes
from npusim.launch.state import launch_state
from npusim.platforms import Platform, PlatformLike, load_platform
from npusim.progress import Progress
from npusim.records.comparison import Compared, Group, Origin, known, mean_of, stand_ins
from npusim.studies.pool import check_jobs, map_in_processes
from npusim.studies.profiles.files import companion, open_table, profile_files
from npusim.studies.profiles.prediction import Predictor

_CLOCK_TOLERANCE = 0.02


def compare_profile(
    path: Path,
    *,
    platform: PlatformLike,
    operator: OperatorLike | None,
    shape: ShapeLike | None,
    dtype: object,
    kernel: str,
    l2: str | None,
    mode: str | None,
    attrs: Mapping[str, object],
    overrides: Mapping[str, object] | None,
    encoding: str | None,
    exact: bool,
    jobs: int,
    progress: Progress | None,
) -> Compared:
    check_jobs(jobs)
    chip, kernel = load_platform(platform, overrides), str(kernel).strip().lower()
    warm, mode = launch_state(l2, mode)
    specs: list[OperatorLike] = [*operator_names()] if operator is None else [operator]
    operators = [load_operator(spec) for spec in specs]
    _check_options(operators, kernel, attrs)
    keys = {operator_key(found.name): found.name for found in operators}
    sources = {found.name: spec for found, spec in zip(operators, specs, strict=True)}

    first, *slices = profile_files(path)
    table, cores, stated = open_table(first, encoding), list[dict[str, float]](), list[str]()
    one_launch = msprof_op.is_basic_info(table.names) or msprof_op.is_pipe_utilization(table.names)
    if one_launch:
        if shape is None or dtype is None:
            raise InputError(f"{first} comes from msprof op, which records no shape or dtype; give both")
        info, cores = _read_msprof_op(table, encoding)
        name = operators[0].name if operator is not None else _guess_operator(info, keys, first)
        if operator is None and info:
            stated.append(f"the kernel {info.name} is the operator {name}")
        try:
            inputs = launch_inputs(operator_key(name), parse_shapes(shape), [dtype_name(parse_dtype(dtype))])
        except Skip as skip:
            raise InputError(f"npusim has no launch for {skip}") from None
        if info and not info.clock_mhz:
            rated = f" (its Rated Freq is {info.rated_mhz:g} MHz)" if info.rated_mhz else ""
            stated.append(
                f"the clock is {chip.hardware.clock_mhz:g} MHz, as the profile has no Current Freq{rated}"
            )
        profile = _one_launch(first, info, cores, name, inputs)
    elif shape is not None or dtype is not None:
        raise InputError(f"{first} gives each row's shape and dtype; those options are for msprof op's files")
    else:
        info, profile = None, read_profile(chain([table], (open_table(f, encoding) for f in slices)), keys)

    predictions = map_in_processes(
        Predictor(sources, chip, kernel, attrs, warm, mode, exact), list(profile.launches), jobs, progress
    )
    groups = []
    for launched, prediction in zip(profile.launches.values(), predictions, strict=True):
        if not isinstance(prediction, str):
            groups.append(Group(launched, prediction, cores, has_duration=not one_launch or info is not None))
        elif one_launch:
            raise InputError(prediction)
        else:
            profile.skipped[prediction] += len(launched)

    clock_is_set = any(key.strip().lower() == "clock_mhz" for key in overrides or {})
    clock = chip.hardware.clock_mhz if clock_is_set else info.clock_mhz if info else None
    origin = Origin(path, platform, chip, clock, sources, "warm" if warm else "cold", mode)
    assumed = [*_assumptions(origin, groups, attrs), *stated]
    return Compared(origin, profile, groups, assumed, list(_warnings(chip, groups, one_launch)))


def _check_options(operators: Sequence[Operator], kernel: str, attrs: Mapping[str, object]) -> None:
    kernels = dict.fromkeys(["auto", *(name.lower() for each in operators for name in each.kernels)])
    if kernel not in kernels:
        raise unknown("kernel", kernel, kernels)
    declared = dict.fromkeys(name for each in operators for name in each.attributes)
    for name in attrs:
        if name not in declared:
            raise unknown("attribute", name, declared)
    for each in operators:
        resolve_attributes(each, {name: value for name, value in attrs.items() if name in each.attributes})


def _read_msprof_op(
    table: Table, encoding: str | None
) -> tuple[msprof_op.BasicInfo | None, list[dict[str, float]]]:
    """One of the two files, and the other if it lies beside it."""
    stems, is_info = (msprof_op.BASIC_INFO, msprof_op.PIPE_UTILIZATION), msprof_op.is_basic_info(table.names)
    path = companion(table.path, *(stems if is_info else reversed(stems)))
    other = open_table(path, encoding) if path else None
    info, pipes = (table, other) if is_info else (other, table)
    return msprof_op.read_basic_info(info) if info else None, msprof_op.read_pipe_utilization(
        pipes
    ) if pipes else []


def _guess_operator(info: msprof_op.BasicInfo | None, keys: Mapping[str, str], path: Path) -> str:
    """A kernel is named like `FillDiagonalV2_9a1f_1` or `add_custom`: its first words count."""
    words = re.split(r"[_\W]+", info.name)[:16] if info else []
    for count in range(len(words), 0, -1):
        if name := keys.get(operator_key("".join(words[:count]))):
            return name
    raise InputError(f"{path} names no known operator; give one of {', '.join(keys.values())} or a .py file")


def _one_launch(
    path: Path, info: msprof_op.BasicInfo | None, cores: list[dict[str, float]], operator: str, inputs: Inputs
) -> Profile:
    info = info or msprof_op.BasicInfo(
        path.name, max(core.get("core", 0) for core in cores), None, None, None
    )
    launch = Measured(operator, inputs, info.name)
    launch.values.extend(
        [
            info.duration_us,
            info.blocks or sum("mac" in core for core in cores) or len(cores) or nan,
            info.clock_mhz or nan,
        ]
    )
    launch.values.extend(nan if (mean := mean_of(cores, key)) is None else mean for key in CORE_FIGURES)
    return Profile({(operator, inputs): launch}, names=[info.name], kinds=[(operator, launch)])


def _assumptions(origin: Origin, groups: Sequence[Group], attrs: Mapping[str, object]) -> Iterator[str]:
    """What a profile does not record."""
    hardware = origin.chip.hardware
    yield f"the chip is {origin.chip.soc}, with {hardware.cores} vector cores at {hardware.clock_mhz:g} MHz"
    yield f"every launch is timed as {origin.launch}, starts with a {origin.l2} L2 and has contiguous tensors"
    for name, values in {group.operator: group.prediction.attrs for group in groups}.items():
        if values:
            listed = (f"{key}={value}{'' if key in attrs else ' (default)'}" for key, value in values.items())
            yield f"{name} runs with {', '.join(listed)}"


def _warnings(chip: Platform, groups: Sequence[Group], one_launch: bool) -> Iterator[str]:
    for theirs, ours in stand_ins(groups):
        yield (
            f"the vendor's built-in {theirs} is a different kernel from npusim's {ours}, "
            "with a tiling of its own, "
            "so its rows test the model only roughly, and are at best extrapolated"
        )
    for name, prediction in {group.operator: group.prediction for group in groups if group.is_forced}.items():
        yield (
            f"{name} is simulated with {prediction.kernel} where its tiling rule picks "
            f"{prediction.selected}, so such rows are at best extrapolated"
        )
    if retiled := [group for group in groups if group.other_blocks and not group.is_stand_in]:
        first = retiled[0]
        yield (
            f"{first.operator} on {first.figures['shape']} has a block count of {first.other_blocks} in the "
            f"profile and {first.prediction.blocks} in npusim, so the tiling or the chip differs; "
            "such rows are at best extrapolated"
        )
    if not all(group.has_duration for group in groups):
        yield "without OpBasicInfo.csv there is no Task Duration, so both times are those of the slowest core"
    if one_launch and not groups[0].cores:
        yield "without PipeUtilization.csv beside OpBasicInfo.csv, no pipe is compared"
    hardware, clocks, widths = chip.hardware, [np.empty(0)], []
    for group in groups:
        clock, blocks, used = (
            group.measured["clock_mhz"],
            group.measured["blocks"],
            group.prediction.blocks,
        )
        most = hardware.cube_cores if group.prediction.cube_cores else hardware.cores
        clocks.append(known(clock[~(blocks > most)]))
        if (one_launch or used == most) and (timed := known(blocks[~np.isnan(clock)])).size:
            widths.append((int(timed.max()), used))
    if (sample := np.concatenate(clocks)).size:
        usual = round(float(np.median(sample)), -1)
        if abs(usual / hardware.clock_mhz - 1) > _CLOCK_TOLERANCE:
            yield (
                f"the profile points to a clock of {usual:g} MHz, not {hardware.clock_mhz:g}; "
                "`npusim platforms` lists the other SoCs"
            )
    measured, simulated = max(widths, default=(0, 0))
    if measured != simulated and not (one_launch and retiled):
        yield f"the profile's widest launch has {measured} blocks, but npusim uses {simulated} cores"
    yield from dict.fromkeys(warning for group in groups for warning in group.prediction.warnings)
