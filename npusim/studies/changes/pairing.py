"""Which launch after a change stands for which one before it, and what became of each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import isfinite
from numbers import Real

from npusim.analysis.source_lines import LineTime
from npusim.analysis.uncertainty import ratio_interval
from npusim.errors import InputError
from npusim.formats.sweep_table import ATTRIBUTE, setting_name
from npusim.records.change import Change, Changes, LineChange, Pair
from npusim.studies.changes.launches import Estimated, Stored

Side = Sequence[Stored]
_SELF_EVIDENT = ("operator", "platform", "dtype", "shape", "case", "kernel")


def find_changes(before: Side, after: Side, max_slowdown_percent: float | None) -> Changes:
    """Launches pair up by what varies within a side. What is constant in each may differ between them."""
    limit = max_slowdown_percent
    if limit is not None and not (isinstance(limit, Real) and isfinite(limit) and limit >= 0):
        raise InputError(f"the limit on slowdown is a percentage from 0 up, such as 5, not {limit!r}")
    first, second = _values(before), _values(after)
    names = list(dict.fromkeys([*first, *second]))
    varying = [name for name in names if len(first[name]) > 1 or len(second[name]) > 1]
    keys = [name for name in varying if first[name] and second[name] and name != "kernel"]
    pairs = [
        pair
        for point in _points(before, after, keys)
        for pair in _pairs(*point, by_kernel="kernel" in varying)
    ]
    if not pairs:
        raise InputError(
            f"the two have no launch in common; they differ in {', '.join(map(setting_name, varying))}"
        )

    paired = {id(launch) for pair in pairs for launch in pair}
    only_before, only_after = (
        tuple(_name(each, each, varying) for each in side if id(each) not in paired)
        for side in (before, after)
    )
    settings = {
        setting_name(name): (next(iter(first[name]), None), next(iter(second[name]), None))
        for name in names
        if name not in varying
        and first[name] != second[name]
        and (name != "launch" or (first[name] and second[name]))
    }
    old, new = pairs[0]
    settings |= {
        name: (value, new.origin[name])
        for name, value in old.origin.items()
        if new.origin.get(name, value) != value
    }
    return Changes(
        changes=tuple(_change(_name(old, new, varying), old, new) for old, new in pairs),
        settings=settings,
        only_before=only_before,
        only_after=only_after,
        max_slowdown_percent=limit,
    )


def _values(side: Side) -> defaultdict[str, set[object]]:
    found = defaultdict[str, set[object]](set)
    for launch in side:
        for name, value in launch.facts.items():
            if value is not None:
                found[name].add(value)
    return found


def _points(before: Side, after: Side, keys: list[str]) -> Iterator[tuple[Side, Side]]:
    """An input with one set of attributes on each side pairs up even if they differ, as by a new default."""
    attributes = [name for name in keys if name.startswith(ATTRIBUTE)]
    for sides in _grouped(before, after, [name for name in keys if name not in attributes]):
        is_one = all(len(_grouped(side, (), attributes)) == 1 for side in sides)
        yield from [sides] if is_one else _grouped(*sides, attributes)


def _grouped(before: Side, after: Side, keys: list[str]) -> list[tuple[Side, Side]]:
    groups: defaultdict[tuple[object, ...], tuple[list[Stored], list[Stored]]] = defaultdict(lambda: ([], []))
    for side, launches in enumerate((before, after)):
        for launch in launches:
            groups[tuple(launch.facts.get(name) for name in keys)][side].append(launch)
    return list(groups.values())


def _pairs(before: Side, after: Side, *, by_kernel: bool) -> Iterator[tuple[Stored, Stored]]:
    """Those of one point: each kernel with itself, and the tiling rule's old choice with its new one."""
    distinct = ({repr(launch.facts): launch for launch in side}.values() for side in (before, after))
    for old, new in product(*distinct):
        kernels = {old.facts["kernel"], new.facts["kernel"]}  # None where the operator refused the point
        if not by_kernel or len(kernels) == 1 or None in kernels or (old.vendor_choice and new.vendor_choice):
            yield old, new


def _name(old: Stored, new: Stored, varying: list[str]) -> str:
    parts = []
    for name in varying or ["operator"]:
        values = dict.fromkeys(
            str(value) for each in (old, new) if (value := each.facts.get(name)) is not None
        )
        if values:
            parts.append(("" if name in _SELF_EVIDENT else f"{setting_name(name)}=") + " to ".join(values))
    return ", ".join(parts)


def _change(name: str, old: Stored, new: Stored) -> Change:
    first, second = Estimated.of(old), Estimated.of(new)
    same_kernel = all(old.facts[fact] == new.facts[fact] for fact in ("operator", "platform", "kernel"))
    before, after = old.pipes or {}, new.pipes or {}
    pipes = {pipe: Pair(before.get(pipe, 0), after.get(pipe, 0)) for pipe in before | after}
    lines = [each.explanation.lines if each.explanation else () for each in (old, new)]
    return Change(
        name=name,
        before_us=old.duration_us,
        after_us=new.duration_us,
        ratio=second.duration_us / first.duration_us if first and second else None,
        ratio_interval=ratio_interval(first, second, same_kernel) if first and second else None,
        bottlenecks=(old.bottleneck, new.bottleneck),
        pipes=pipes if before and after else {},
        lines=_line_changes(*lines) if all(lines) else (),
        error=new.error or old.error,
    )


def _line_changes(before: Sequence[LineTime], after: Sequence[LineTime]) -> tuple[LineChange, ...]:
    """A line is known by its text, as an edit moves the lines below it. One that was edited, by its place."""
    old, new = (
        sorted(side, key=lambda each: (len(each.line or ""), each.line or "")) for side in (before, after)
    )
    pairs = []
    for field in ("code", "line"):
        for first in list(old):
            mark = getattr(first, field)
            if second := next((each for each in new if mark and getattr(each, field) == mark), None):
                old.remove(first)
                new.remove(second)
                pairs.append((first, second))
    nothing = LineTime(None, "", 0, 0)
    pairs += [*((first, nothing) for first in old), *((nothing, second) for second in new)]
    changes = (
        LineChange(b.code or a.code, a.line, b.line, Pair(a.path_us, b.path_us), Pair(a.busy_us, b.busy_us))
        for a, b in pairs
    )
    return tuple(sorted(changes, key=lambda each: -abs(each.path.after_us - each.path.before_us)))
