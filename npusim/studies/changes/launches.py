"""A stored result and a sweep's rows in one form."""

from collections.abc import Iterator, Mapping
from math import exp
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from npusim.analysis.source_lines import LineTime
from npusim.analysis.uncertainty import left_out_spread
from npusim.errors import InputError
from npusim.files.yaml import check_format_version
from npusim.formats.json import read_json
from npusim.formats.sweep_table import (
    ATTRIBUTE,
    INTERVAL,
    OVERRIDE,
    STATES,
    TILING,
    SweepTable,
    cell,
    is_setting,
    read_table,
)
from npusim.formats.table import MAX_BYTES

RESULT_VERSION = 1
_FACTS = ("operator", "platform", "dtype", "shape", *STATES, "case", "kernel")
_Time = Annotated[float, Meta(ge=0, le=1e30)]


class _Explanation(Struct):
    lines: tuple[LineTime, ...] = ()


class Stored(Struct, kw_only=True):
    """`facts` say which launch it is, by the names of a sweep's columns, and `origin` what simulated it."""

    duration_us: _Time | None
    interval_us: tuple[_Time, _Time] | None = None
    bottleneck: str | None = None
    pipes: dict[str, _Time] | None = None
    explanation: _Explanation | None = None
    error: str | None = None
    vendor_choice: bool = False
    facts: dict[str, Any] = {}
    origin: dict[str, Any] = {}


class Estimated(Struct):
    """A launch that ran. The first release stored no interval, so it gets the model's usual one."""

    duration_us: float
    interval_us: tuple[float, float]
    bottleneck: str

    @classmethod
    def of(cls, stored: Stored) -> "Estimated | None":
        time, bottleneck = stored.duration_us, stored.bottleneck or "none"
        if not time:
            return None
        spread = exp(left_out_spread(bottleneck))
        if stored.interval_us and stored.interval_us[1] >= time:
            return cls(time, stored.interval_us, bottleneck)
        return cls(time, (time / spread, time * spread), bottleneck)


def read_launches(path: Path, encoding: str | None) -> list[Stored]:
    """From what `npusim run --json` printed, or from a sweep's file."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        document = read_json(path, MAX_BYTES, encoding)
        if not (isinstance(document, dict) and "rows" in document):
            return [from_result(document, path)]
    return list(from_sweep(read_table(path, encoding), path))


def from_result(document: object, place: Path) -> Stored:
    if not (isinstance(document, Mapping) and {"duration_us", "operator"} <= document.keys()):
        raise InputError(f"{place} is neither a sweep nor the result that `npusim run --json` prints")
    check_format_version(dict(document), RESULT_VERSION, place)
    facts = {name: document.get(name) for name in _FACTS}
    for field, prefix in (("attrs", ATTRIBUTE), ("overrides", OVERRIDE)):
        if isinstance(values := document.get(field), Mapping):
            facts |= {f"{prefix}{name}": value for name, value in values.items()}
    return _converted({**document, "facts": {name: cell(value) for name, value in facts.items()}}, place)


def from_sweep(table: SweepTable, place: Path) -> Iterator[Stored]:
    facts = [name for name in table.columns if name in _FACTS or is_setting(name)]
    times = [name for name in table.columns if name.endswith("_us") and table.types[name] is float]
    pipes = [
        name
        for name in times
        if name not in ("duration_us", *INTERVAL, *facts) and not name.startswith(TILING)
    ]
    for row in table:
        interval = [row[name] for name in INTERVAL]
        more = {
            "interval_us": None if None in interval else interval,
            "pipes": {name.removesuffix("_us"): row[name] for name in pipes if row[name] is not None},
            "vendor_choice": bool(row["vendor_choice"]),
            "facts": {name: row[name] for name in facts},
            "origin": {name: row[name] for name in ("npusim_version", "platform_digest")},
        }
        yield _converted(row | more, place)


def _converted(fields: Mapping[str, object], place: Path) -> Stored:
    try:
        return msgspec.convert(fields, Stored)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {str(error).replace('`', '')}") from None
