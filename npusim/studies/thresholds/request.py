"""A user's options, checked before any work starts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from npusim.dtypes import parse_dtype
from npusim.errors import InputError
from npusim.frontends.study import Study
from npusim.launch.launch import is_warm
from npusim.launch.operators import OperatorLike
from npusim.platforms import Platform, load_platform
from npusim.studies.thresholds.tasks import Subject


@dataclass(frozen=True)
class Request:
    """`skipped` has a line for each default platform or dtype that does not go with what was asked for."""

    subjects: list[Subject]
    states: list[str]
    skipped: list[str]


def read_request(
    source: OperatorLike,
    study: Study,
    platform: object,
    dtype: object,
    l2: object,
    elements: object,
    overrides: Mapping[str, object] | None,
    attrs: Mapping[str, object],
) -> Request:
    platforms: dict[str, Platform] = {}
    for each in _several("platform", platform, study.platforms):
        chip = load_platform(each, overrides)
        if platforms.setdefault(chip.name, chip) != chip:
            raise InputError(f"two different platforms are named {chip.name}; give one another `name`")
    by_width = sorted(study.dtypes, key=lambda name: parse_dtype(name).itemsize)
    dtypes = dict.fromkeys(parse_dtype(each).name for each in _several("dtype", dtype, by_width))
    states = dict.fromkeys(
        "warm" if is_warm(s) else "cold" for s in _several("L2 state", l2, ("cold", "warm"))
    )
    size = _elements(elements)

    subjects, refusals = [], []
    for chip in platforms.values():
        for name in dtypes:
            subject = Subject(source, chip, name, size, attrs)
            try:
                subject.axis()
                subjects.append(subject)
            except InputError as error:
                refusals.append(f"{name} on {chip.name}: {error}")
    if refusals and (not subjects or (platform is not None and dtype is not None)):
        raise InputError(refusals[0])
    return Request(subjects, list(states), refusals)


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
