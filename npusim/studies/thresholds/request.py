"""A user's options, checked before any work starts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from npusim.dtypes import parse_dtype
from npusim.errors import InputError
from npusim.formats.cases.case import Case, CaseList
from npusim.frontends.operator import Operator
from npusim.launch.launch import is_warm
from npusim.launch.operators import OperatorLike, load_operator
from npusim.launch.shapes import ShapeLike
from npusim.platforms import Platform, load_platform
from npusim.studies.thresholds.axis import Axis, stated_axis
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.boundaries import find_axes
from npusim.studies.thresholds.space import ShapeFamily, around_cases, from_ranges
from npusim.studies.thresholds.statement import Vocabulary, competing, study_of

DEFAULT_DTYPES = ("float32", "float16")
DEFAULT_PLATFORMS = ("950", "a2", "a3", "310p", "kirin")
FOLDER_SHAPES = "1000:200000x16:2048"
MAX_FORMS = 8
"""Of the forms of call in a file of cases, the commonest are studied."""


@dataclass(frozen=True)
class Subject:
    """One platform, with the dtypes that it takes and the thresholds to judge."""

    bench: Bench
    dtypes: list[str]
    axes: list[Axis]


@dataclass(frozen=True)
class Request:
    """`families` come from ranges of shapes, or without a study, from the cases."""

    subjects: dict[str, Subject]
    states: list[str]
    elements: int | None
    families: list[ShapeFamily]
    cases: list[Case]
    featured_dtype: str
    notes: list[str]


def read_request(
    source: OperatorLike,
    *,
    platform: object,
    dtype: object,
    l2: object,
    elements: object,
    shapes: Sequence[ShapeLike],
    cases: CaseList,
    overrides: Mapping[str, object] | None,
    attrs: Mapping[str, object],
) -> Request:
    operator = load_operator(source)
    study, size = study_of(operator), _elements(elements)
    families = [from_ranges(shape, {**study.attrs, **attrs} if study else {}) for shape in shapes]
    assumed = (
        not (study or shapes or cases.cases) and isinstance(source, str | Path) and Path(source).is_dir()
    )
    if assumed:
        families = [from_ranges(FOLDER_SHAPES, {})]
    if not study:
        families = families or around_cases(cases.cases)[:MAX_FORMS]
        _check_default_study(operator, families, size)
    inputs = zip_longest(*(family.inputs for family in families), fillvalue=())
    vocabulary = Vocabulary(tuple(max(map(len, forms)) for forms in inputs))

    platforms: dict[str, Platform] = {}
    for each in _several("platform", platform, study.platforms if study else DEFAULT_PLATFORMS):
        chip = load_platform(each, overrides)
        if platforms.setdefault(chip.name, chip) != chip:
            raise InputError(f"two different platforms are named {chip.name}; give one another `name`")
    usual = study.dtypes if study else [case.dtype for case in cases.cases if case.dtype] or DEFAULT_DTYPES
    by_width = sorted(dict.fromkeys(usual), key=lambda name: parse_dtype(name).itemsize)
    dtypes = dict.fromkeys(parse_dtype(each).name for each in _several("dtype", dtype, by_width))
    states = dict.fromkeys(
        "warm" if is_warm(s) else "cold" for s in _several("L2 state", l2, ("cold", "warm"))
    )

    subjects, refusals = {}, []
    for chip in platforms.values():
        subject = Subject(Bench(source, chip, attrs, vocabulary), [], [])
        for name in dtypes:
            try:
                found = (
                    [stated_axis(subject.bench, name, size)]
                    if study
                    else find_axes(subject.bench, name, families)
                )
            except InputError as error:
                refusals.append(f"{name} on {chip.name}: {error}")
                continue
            subject.dtypes.append(name)
            subject.axes.extend(found)
            subjects[chip.name] = subject
    if refusals and (not subjects or (platform is not None and dtype is not None)):
        raise InputError(refusals[0])
    typed = [replace(c, dtype=name) for c in cases.cases for name in ([c.dtype] if c.dtype else dtypes)]
    notes = [*(f"Skipped {line}" for line in refusals), *cases.notes]
    if assumed:
        notes.insert(0, f"The shapes are {FOLDER_SHAPES}; `--shape` and `--attr` choose other calls")
    return Request(subjects, list(states), size, families, typed, parse_dtype(usual[0]).name, notes)


def _check_default_study(operator: Operator, families: Sequence[ShapeFamily], elements: int | None) -> None:
    if len(competing(operator)) < 2:
        raise InputError(
            f"{operator.name} states no rule to validate: it has one kernel; `tune` picks its attributes"
        )
    if not families:
        raise InputError(
            f"{operator.name} states no rule, so say which calls to study: ranges, such as "
            "--shape 16:4096x16:65536, or --cases FILE"
        )
    if elements:
        raise InputError(
            f"elements needs an operator with a Study; for {operator.name}, the shapes give the size"
        )


def _several(what: str, given: object, default: Iterable[str]) -> list[Any]:
    """One value, a list, or a text with commas."""
    if given is None:
        return list(default)
    if isinstance(given, str):
        items: list[Any] = [item.strip() for item in given.split(",") if item.strip()]
    else:
        items = list(given) if isinstance(given, Iterable) else [given]
    if not items:
        raise InputError(f"name at least one {what}")
    return items


def _elements(given: Any) -> int | None:
    if given is None:
        return None
    try:
        number = float(given.replace(",", "") if isinstance(given, str) else given)
    except (TypeError, ValueError, OverflowError):
        number = 0
    if not (number >= 1 and number.is_integer()):
        raise InputError(
            f"elements must be a positive whole number, such as 10000000, not {repr(given)[:60]}"
        )
    return int(number)
