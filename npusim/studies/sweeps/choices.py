"""The values that a sweep or a search tries for each attribute and platform key."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count, islice, product, takewhile
from typing import Any

from npusim.errors import InputError
from npusim.frontends.operator import Operator
from npusim.launch.operators import attribute_name, resolve_attributes
from npusim.platforms import Platform
from npusim.platforms.parameters import convert

MAX_VALUES = 100_000
_NUMBER = re.compile(r"[+-]?(\d[\d_]{0,30}\.?\d{0,30}|\.\d{1,30})([eE][+-]?\d{1,2})?")

Choices = dict[str, list[Any]]
"""The values of each name, none of them twice."""


class Each:
    """Several values to sweep or tune, for an attribute to which a plain list would be one value.

    >>> Each([0, 1], [1, 0]).values
    ([0, 1], [1, 0])
    """

    def __init__(self, *values: object) -> None:
        self.values = values

    def __repr__(self) -> str:
        return f"Each({', '.join(map(repr, self.values))})"


def attribute_choices(operator: Operator, given: Mapping[str, object]) -> Choices:
    """Commas and colons divide only numbers and booleans. Texts come in a list, the rest in an `Each`."""
    choices = {}
    for written, spec in given.items():
        name = attribute_name(operator, written)
        kind = type(operator.attributes.get(name))
        if kind in (bool, int, float, str):
            values = _values(name, spec, divide=kind is not str)
        else:
            values = _limited(name, spec.values if isinstance(spec, Each) else [spec])
        choices[name] = _distinct(resolve_attributes(operator, {name: value})[name] for value in values)
    return choices


def override_choices(platform: Platform, given: Mapping[str, object] | None) -> Choices:
    """A number that a key cannot take stays, to be a point that fails, unless the key has no other."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"overrides maps platform keys to values, like {{'cores': [8, 16]}}, not {given!r}")
    choices = {}
    for name, spec in (given or {}).items():
        key, values, errors = str(name).strip().lower(), [], []
        for value in _values(key, spec, divide=True):
            try:
                platform.override({key: value})
                values.append(convert(key, value, "override"))
            except InputError as error:
                if not _NUMBER.fullmatch(str(value)):
                    raise
                errors.append(error)
                values.append(_plain(Fraction(str(value))))
        if len(errors) == len(values):
            raise errors[0]
        choices[key] = _distinct(values)
    return choices


def combinations(choices: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Every way to take one value of each name. The last name changes fastest."""
    return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


def _values(name: str, spec: object, *, divide: bool) -> list[Any]:
    is_list = isinstance(spec, Iterable) and not isinstance(spec, str | bytes | Mapping)
    items: Any = [spec]
    if isinstance(spec, Each):
        items = spec.values
    elif is_list and getattr(spec, "ndim", None) != 0:
        items = sorted(spec, key=repr) if isinstance(spec, set | frozenset) else spec
    parts = (_from_text(name, item) if divide and isinstance(item, str) else [item] for item in items)
    return _limited(name, (value for part in parts for value in part))


def _limited(name: str, values: Iterable[Any]) -> list[Any]:
    found = list(islice(values, MAX_VALUES + 1))
    if not found:
        raise InputError(f"{name} is given no value")
    if len(found) > MAX_VALUES:
        raise InputError(f"{name} has more than the limit of {MAX_VALUES:,} values; use a larger step")
    return found


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _from_text(name: str, text: str) -> Iterator[object]:
    if re.search(r"\d,0\d", text):
        raise InputError(
            f"the commas in {name}={text[:60]} may separate values or thousands; write numbers like 1024,2048"
        )
    for item in [part.strip() for part in text.split(",") if part.strip()] or [text]:
        yield from _range(name, item) if ":" in item else [item]


def _range(name: str, text: str) -> Iterator[int | float]:
    """`first:last:step` includes its end, and a step like `x2` multiplies. Fractions keep 0.1 exact."""
    first, last, *rest = (field.strip() for field in text.split(":"))
    factor = ":".join(rest).lstrip("xX*") if rest else "1"
    numbers = None
    if all(map(_NUMBER.fullmatch, (first, last, factor))):
        with suppress(ValueError):
            numbers = Fraction(first), Fraction(last), Fraction(factor)
    if numbers is None:
        raise InputError(
            f"cannot read the range {name}={text[:60]}; write it like 256:4096:256 or 256:4096:x2"
        )
    start, stop, step = numbers
    multiplies = bool(rest) and factor != rest[0]
    if stop < start or step <= 0 or (multiplies and (step < Fraction(101, 100) or start <= 0)):
        raise InputError(
            f"the range {name}={text[:60]} does not rise to its end; "
            "write first:last:step with a positive step, or a factor from x1.01 up"
        )
    values = (start * step**n if multiplies else start + n * step for n in count())
    return map(_plain, takewhile(lambda value: value <= stop, values))


def _plain(number: Fraction) -> int | float:
    return int(number) if number.denominator == 1 else float(number)
