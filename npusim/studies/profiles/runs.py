"""A comparison's launches as a run file, for `calibrate` and `correlate`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from npusim.errors import InputError
from npusim.files.atomic import write_text
from npusim.formats.sweep_table import cell
from npusim.frontends.operator import Operator
from npusim.platforms import Platform, load_platform
from npusim.records.comparison import Group, Origin
from npusim.studies.calibration.runs import FORMAT_VERSION

_FIGURES = {
    "core": "aiv_time",
    "vector": "vec",
    "scalar": "scalar",
    "mte2": "mte2",
    "mte3": "mte3",
    "mte1": "mte1",
    "mac": "mac",
    "fix": "fix",
}
_BUILT_IN = (
    "If this row is the vendor's built-in Add or MatMul, it is another kernel than the one simulated, "
    "and a fit takes up the difference. Set `use: sanity` to keep it out of a fit."
)


def write_runs(origin: Origin, groups: Sequence[Group], path: Path) -> None:
    if not groups:
        raise InputError(f"no row of {origin.path} was compared, so there is no run to write")
    if not all(group.has_duration for group in groups):
        raise InputError("a run needs the Task Duration of OpBasicInfo.csv; put that file beside this one")
    runs = [_run(origin, group, number, path) for number, group in enumerate(groups, start=1)]
    document = {"format_version": FORMAT_VERSION, "runs": runs}
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True, width=200)
    write_text(path, f"# Written by npusim compare. Each time is the median of the launch's rows.\n{text}")


def _run(origin: Origin, group: Group, number: int, path: Path) -> dict[str, Any]:
    figures, source = group.figures, origin.sources[group.operator]
    if isinstance(source, Operator):
        raise InputError("a run names its operator, so give compare a name or a .py file, not an Operator")
    params = {name: figures[name] for name in ("shape", "dtype", "kernel")} | {"l2": origin.l2}
    params["shape"] = params["shape"] or "()"
    measured = {"task_duration": figures["measured_us"]}
    measured |= {name: figures[f"measured_{key}_us"] for key, name in _FIGURES.items()}
    run: dict[str, Any] = {
        "id": f"{origin.path.resolve().stem}_{number}",
        "soc": _soc(origin, path),
        "use": "calibrate",
        "launch": origin.launch,
        "structure": _relative(source, path) if str(source).lower().endswith(".py") else group.operator,
        "params": params | {name: cell(value) for name, value in group.prediction.attrs.items()},
        "measured_us": {name: round(value, 6) for name, value in measured.items() if value is not None},
        "source": f"{origin.path.resolve().name}, {figures['count']} of its rows",
    }
    if origin.clock_mhz:
        run["clock_mhz"] = origin.clock_mhz
    return run | ({"notes": _BUILT_IN} if group.is_stand_in else {})


def _soc(origin: Origin, path: Path) -> str:
    """A name under which a run finds the same chip again, apart from its clock."""
    is_file = not isinstance(origin.platform, Platform) and Path(str(origin.platform)).is_file()
    named = load_platform(origin.platform if is_file else origin.chip.soc)
    if named.override({"clock_mhz": origin.chip.hardware.clock_mhz}).digest != origin.chip.digest:
        raise InputError(
            "a run holds no override but clock_mhz; put the others in a platform file, and name it"
        )
    return _relative(origin.platform, path) if is_file else origin.chip.soc


def _relative(file: object, path: Path) -> str:
    """A run file's paths start from its own folder."""
    return os.path.relpath(Path(str(file)).resolve(), path.resolve().parent)
