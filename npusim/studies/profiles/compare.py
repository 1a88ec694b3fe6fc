"""Reading a profile, and simulating each distinct launch in it once."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean, median

from npusim.dtypes import parse_dtype
from npusim.errors import InputError, unknown
from npusim.formats import msprof_op
from npusim.formats.profile import PIPE_COLUMNS, Counters, Profile, Task, read_profile
from npusim.formats.table import Table
from npusim.formats.tensors import Inputs, launch_inputs, operator_key
from npusim.frontends.operator import Operator
from npusim.launch.launch import is_warm
from npusim.launch.operators import OperatorLike, load_operator, operator_names, resolve_attributes
from npusim.launch.shapes import ShapeLike, parse_shapes
from npusim.platforms import Platform, PlatformLike, load_platform
from npusim.progress import Progress
from npusim.records.comparison import Compared, Group, Origin
from npusim.studies.pool import check_jobs, map_in_processes
from npusim.studies.profiles.files import companion, open_table, profile_files
from npusim.studies.profiles.prediction import Predictor

_CLOCK_TOLERANCE = 0.02


def compare_profile(
    path: Path,
    platform: PlatformLike,
    operator: OperatorLike | None,
    shape: ShapeLike | None,
    dtype: object,
    kernel: str,
    l2: str,
    attrs: Mapping[str, object],
    overrides: Mapping[str, object] | None,
    exact: bool,
    jobs: int,
    progress: Progress | None,
) -> Compared:
    check_jobs(jobs)
    chip, warm, kernel = load_platform(platform, overrides), is_warm(l2), str(kernel).strip().lower()
    specs: list[OperatorLike] = [*operator_names()] if operator is None else [operator]
    operators = [load_operator(spec) for spec in specs]
    _check_options(operators, kernel, attrs)
    keys = {operator_key(found.name): found.name for found in operators}
    sources = {found.name: spec for found, spec in zip(operators, specs, strict=True)}

    first, *slices = profile_files(path)
    table, cores, stated = open_table(first), list[dict[str, float]](), list[str]()
    one_launch = msprof_op.is_basic_info(table.names) or msprof_op.is_pipe_utilization(table.names)
    if one_launch:
        if shape is None or dtype is None:
            raise InputError(f"{first} comes from msprof op, which records no shape or dtype; give both")
        info, cores = _read_msprof_op(table)
        name = operators[0].name if operator is not None else _guess_operator(info, keys, first)
        if operator is None and info:
            stated.append(f"the kernel {info.name} is the operator {name}")
        inputs = launch_inputs(operator_key(name), parse_shapes(shape), [parse_dtype(dtype).name])
        profile = Profile([_one_task(first, info, cores, name, inputs)])
    elif shape is not None or dtype is not None:
        raise InputError(f"{first} gives each row's shape and dtype; those options are for msprof op's files")
    else:
        info, profile = None, read_profile(table, keys)
        del table  # a slice's text takes hundreds of megabytes
        for file in slices:
            read_profile(open_table(file), keys, profile)

    tasks: dict[tuple[str, Inputs], list[Task]] = {}
    for task in profile.tasks:
        tasks.setdefault((task.operator, task.inputs), []).append(task)
    predictions = map_in_processes(
        Predictor(sources, chip, kernel, attrs, warm, exact), list(tasks), jobs, progress
    )
    groups = []
    for launched, prediction in zip(tasks.values(), predictions, strict=True):
        if not isinstance(prediction, str):
            groups.append(Group(launched, prediction, cores, has_duration=not one_launch or info is not None))
        elif one_launch:
            raise InputError(prediction)
        else:
            profile.skipped[prediction] += len(launched)

    clock_is_set = any(key.strip().lower() == "clock_mhz" for key in overrides or {})
    clock = chip.hardware.clock_mhz if clock_is_set else info.clock_mhz if info else None
    origin = Origin(path, platform, chip, clock, sources, "warm" if warm else "cold")
    assumed = [*_assumptions(origin, groups, attrs), *stated]
    return Compared(origin, profile, groups, assumed, list(_warnings(chip, groups, one_launch)))


def _check_options(operators: Sequence[Operator], kernel: str, attrs: Mapping[str, object]) -> None:
    kernels = dict.fromkeys(["auto", *(name.lower() for each in operators for name in each.kernels)])
    if kernel not in kernels:
        raise unknown("kernel", kernel, kernels)
    known = dict.fromkeys(name for each in operators for name in each.attributes)
    for name in attrs:
        if name not in known:
            raise unknown("attribute", name, known)
    for each in operators:
        resolve_attributes(each, {name: value for name, value in attrs.items() if name in each.attributes})


def _read_msprof_op(table: Table) -> tuple[msprof_op.BasicInfo | None, list[dict[str, float]]]:
    """One of the two files, and the other if it lies beside it."""
    stems = msprof_op.BASIC_INFO, msprof_op.PIPE_UTILIZATION
    if msprof_op.is_basic_info(table.names):
        other = companion(table.path, *stems)
        return msprof_op.read_basic_info(table), msprof_op.read_pipe_utilization(
            open_table(other)
        ) if other else []
    other = companion(table.path, *reversed(stems))
    return msprof_op.read_basic_info(open_table(other)) if other else None, msprof_op.read_pipe_utilization(
        table
    )


def _guess_operator(info: msprof_op.BasicInfo | None, keys: Mapping[str, str], path: Path) -> str:
    """A kernel is named like `FillDiagonalV2_9a1f_1` or `add_custom`: its first words count."""
    words = re.split(r"[_\W]+", info.name)[:16] if info else []
    for count in range(len(words), 0, -1):
        if name := keys.get(operator_key("".join(words[:count]))):
            return name
    raise InputError(f"{path} names no known operator; give one of {', '.join(keys.values())} or a .py file")


def _one_task(
    path: Path, info: msprof_op.BasicInfo | None, cores: list[dict[str, float]], operator: str, inputs: Inputs
) -> Task:
    counters = None
    if cores:
        pipes = ([core[key] for core in cores if key in core] for key in PIPE_COLUMNS)
        means = (fmean(times) if len(times) == len(cores) else None for times in pipes)
        counters = Counters(fmean(core["core"] for core in cores), *means)
    if info is None:
        slowest = max(core["core"] for core in cores)
        return Task(path.name, operator, operator, inputs, slowest, len(cores), counters, None)
    blocks = info.blocks or len(cores) or None
    return Task(info.name, operator, operator, inputs, info.duration_us, blocks, counters, info.clock_mhz)


def _assumptions(origin: Origin, groups: Sequence[Group], attrs: Mapping[str, object]) -> Iterator[str]:
    """What a profile does not record."""
    hardware = origin.chip.hardware
    yield f"the chip is {origin.chip.soc}, with {hardware.cores} vector cores at {hardware.clock_mhz:g} MHz"
    yield f"every launch starts with a {origin.l2} L2, and its tensors are contiguous"
    for name, values in {group.operator: group.prediction.attrs for group in groups}.items():
        if values:
            listed = (f"{key}={value}{'' if key in attrs else ' (default)'}" for key, value in values.items())
            yield f"{name} runs with {', '.join(listed)}"


def _warnings(chip: Platform, groups: Sequence[Group], one_launch: bool) -> Iterator[str]:
    if any(group.is_stand_in for group in groups):
        yield (
            "the vendor's built-in Add is a different kernel from npusim's add, with a tiling of its own, "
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
            f"profile and {len(first.prediction.cores)} in npusim, so the tiling or the chip differs; "
            "such rows are at best extrapolated"
        )
    if not all(group.has_duration for group in groups):
        yield "without OpBasicInfo.csv there is no Task Duration, so both times are those of the slowest core"
    if one_launch and not groups[0].cores:
        yield "without PipeUtilization.csv beside OpBasicInfo.csv, no pipe is compared"
    hardware = chip.hardware
    timed = [(group, task) for group in groups for task in group.tasks if task.clock_mhz]
    if clocks := [task.clock_mhz or 0 for _, task in timed if (task.blocks or 0) <= hardware.cores]:
        clock = round(median(clocks), -1)
        if abs(clock / hardware.clock_mhz - 1) > _CLOCK_TOLERANCE:
            yield (
                f"the profile points to a clock of {clock:g} MHz, not {hardware.clock_mhz:g}; "
                "`npusim platforms` lists the other SoCs"
            )
    full = [(g, task) for g, task in timed if one_launch or len(g.prediction.cores) == hardware.cores]
    if blocks := [(task.blocks, len(group.prediction.cores)) for group, task in full if task.blocks]:
        measured, simulated = max(blocks)
        if measured != simulated and not (one_launch and retiled):
            yield f"the profile's widest launch has {measured} blocks, but npusim uses {simulated} cores"
    yield from dict.fromkeys(warning for group in groups for warning in group.prediction.warnings)
