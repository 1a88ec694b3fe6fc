"""`diff` and what it returns."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from npusim.api.result import Result
from npusim.errors import InputError
from npusim.formats.sweep_table import from_frame
from npusim.records.change import Change, Changes
from npusim.studies.changes.launches import Stored, from_result, from_sweep, read_launches
from npusim.studies.changes.pairing import find_changes
from npusim.views.change import changes_html, changes_text

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1

Comparable: TypeAlias = "Result | DataFrame | Mapping[str, Any] | str | PathLike[str]"


class Difference(Changes):
    __doc__ = Changes.__doc__

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim diff --json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            "ok": self.ok,
            "max_slowdown_percent": self.max_slowdown_percent,
            "over_limit": [change.name for change in self.over_limit],
            "settings": {name: {"before": old, "after": new} for name, (old, new) in self.settings.items()},
            "changes": [_change(change) for change in self.changes],
            "only_before": list(self.only_before),
            "only_after": list(self.only_after),
        }

    def __repr__(self) -> str:
        return changes_text(self)

    def _repr_html_(self) -> str:
        return changes_html(self)


def _change(change: Change) -> dict[str, Any]:
    return asdict(change) | {
        "exceeds_doubt": change.exceeds_doubt,
        "pipes": {pipe: pair._asdict() for pipe, pair in change.pipes.items()},
        "lines": [
            vars(line) | {"path": line.path._asdict(), "busy": line.busy._asdict()} for line in change.lines
        ],
    }


def diff(
    before: Comparable,
    after: Comparable,
    *,
    max_slowdown_percent: float | None = None,
    encoding: str | None = None,
) -> Difference:
    """Say what changed in time, in each pipe and at each source line, and whether the model is sure of it.

    `before` and `after` are each a `Result`, a sweep's table, or a file of either, in `encoding`. With
    `max_slowdown_percent`, `ok` is false if any launch is slower by more than that, or no longer runs.

    >>> from npusim import simulate
    >>> options = dict(platform="a2", shape=(1024, 1024), dtype="fp16")
    >>> slow, fast = simulate("add", tile=256, **options), simulate("add", **options)
    >>> diff(slow, fast).changes[0].exceeds_doubt, diff(fast, slow, max_slowdown_percent=5).ok
    (True, False)
    """
    sides = _launches(before, Path("before"), encoding), _launches(after, Path("after"), encoding)
    return Difference(**vars(find_changes(*sides, max_slowdown_percent)))


def _launches(source: Any, place: Path, encoding: str | None) -> list[Stored]:
    if isinstance(source, str | PathLike):
        return read_launches(Path(source), encoding)
    if isinstance(source, Result):
        with suppress(InputError):  # too long a launch to explain is compared without its lines
            return [from_result(source.to_dict(explain=True), place)]
        source = source.to_dict()
    if isinstance(source, Mapping):
        return [from_result(source, place)]
    if hasattr(source, "columns"):
        return list(from_sweep(from_frame(source, place), place))
    raise InputError(f"{place} is a result, a sweep's table or a file, not a {type(source).__name__}")
