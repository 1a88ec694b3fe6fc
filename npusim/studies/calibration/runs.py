"""The run file format: measurements of known kernels on real chips."""

import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from npusim.errors import InputError, NpusimError, unknown
from npusim.files.atomic import as_path
from npusim.files.yaml import check_format_version, read_yaml
from npusim.formats.msprof_op import BASIC_INFO, is_basic_info, read_basic_info
from npusim.formats.table import Table
from npusim.kernels.microbenchmarks import STRUCTURES, everyday
from npusim.launch.operators import OperatorLike, load_operator, operator_names
from npusim.timing.start import LAUNCHES

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("runs.yaml")
MATMUL_RUNS = BUNDLED.with_name("matmul_runs.yaml")

HEADLINES = ("task_duration", "timed_loop", "issue_plus_flush", "kernel_time", "slowest_core")
"""A run's headline figure is the first of these that it has."""

FIGURES = (*HEADLINES, "aiv_time", "issue_phase", "scalar", "vec", "mte2", "mte3", "mte1", "mac", "fix")
"""The names in `measured_us` that the model predicts."""
_PARAMS = ("kernel", "shape", "dtype", "l2", "cores", "wrap", "value", "attrs")
_REMARKS = ("source", "notes", "id")

Microseconds = Annotated[float, Meta(ge=0, le=1e12)]


class Run(Struct, frozen=True):
    """Fields other than these are remarks, and are ignored. `warnings` names those that look like slips."""

    id: str | int
    soc: str | int
    structure: str
    params: dict[str, Any]
    measured_us: dict[str, Microseconds | None]
    use: Literal["calibrate", "holdout", "stress", "sanity", "unmarked"] = "unmarked"
    clock_mhz: float | None = None
    source: Any = None
    notes: Any = None
    launch: str | None = None
    family: Any = None
    profile: Any = None
    warnings: tuple[str, ...] = ()

    @property
    def kernel(self) -> str:
        """What its runs share their errors with, and are left out of a fit with."""
        return ":".join(map(str, filter(None, (self.structure, self.params.get("kernel")))))

    @property
    def headline(self) -> str | None:
        return next((name for name in HEADLINES if self.measured_us.get(name)), None)


def read_runs(path: str | PathLike[str] | None = None) -> list[Run]:
    """The runs of a file, or the bundled ones."""
    file = BUNDLED if path is None else as_path(path)
    document = _lower_keys(read_yaml(file, text_keys=("family", "profile")))
    if not isinstance(document, dict) or not isinstance(document.get("runs"), list) or not document["runs"]:
        raise InputError(
            f"{file} has no list of `runs`, each with id, soc, structure, params and measured_us"
        )
    check_format_version(document, FORMAT_VERSION, file)
    runs: dict[str, Run] = {}
    typed = _lower_keys(read_yaml(file, text_keys=("params",)) if path else document)["runs"]
    attributes = cache(lambda structure: _attributes(_beside(structure, file)) if path else {})
    for number, entry in enumerate(map(_lower_keys, document["runs"]), 1):
        known = attributes(str(entry.get("structure"))) if isinstance(entry, dict) else {}
        run = _parse_run(entry, number, file, known)
        texts = _lower_keys(_lower_keys(typed[number - 1])["params"] or {})
        run.params.update({key: texts[key] for key in texts if isinstance(known.get(key), str)})
        if number == 1:
            stray = [
                key for key in document if key in (*Run.__struct_fields__, *_PARAMS) and key not in _REMARKS
            ]
            slips = [f"{file.name}: `{key}` is ignored at the top; give it in each run" for key in stray]
            run = msgspec.structs.replace(run, warnings=(*slips, *run.warnings))
        if runs.setdefault(str(run.id), run) is not run:
            raise InputError(f"{file}: two runs have the id {run.id}")
    return list(runs.values())


def _lower_keys(entry: object) -> Any:
    if not isinstance(entry, dict):
        return entry
    return {str(key).strip().lower(): value for key, value in entry.items()}


def _parse_run(entry: Any, number: int, file: Path, attributes: Mapping[str, object]) -> Run:
    name = f"number {number}"
    if isinstance(entry, dict):
        name = str(entry.get("id", name))
        entry |= {key: _lower_keys(entry[key] or {}) for key in ("params", "measured_us") if key in entry}
        entry |= {key: str(entry[key]).strip().lower() for key in ("use", "launch") if entry.get(key)}
        entry["warnings"] = [f"{file.name}, run {name}: {slip}" for slip in _slips(entry, attributes)]
        if entry.get("launch") not in (None, *LAUNCHES):
            raise InputError(f"{file}, run {name}: {unknown('launch', entry['launch'], LAUNCHES)}")
    try:
        run = msgspec.convert(entry, Run, strict=False)
    except msgspec.ValidationError as error:
        hint = "; choose from calibrate, holdout, stress, sanity" if "$.use" in str(error) else ""
        hint += "".join(f"; {slip}" for slip in _slips(entry, attributes)) if isinstance(entry, dict) else ""
        raise InputError(f"{file}, run {name}: {error}{hint}".replace("`", "").replace("$.", "")) from None
    if isinstance(run.profile, str) and not run.headline:
        run = _from_profile(run, file.parent / run.profile)
    return msgspec.structs.replace(
        run, id=str(run.id), soc=_beside(run.soc, file), structure=_beside(run.structure, file)
    )


def _from_profile(run: Run, folder: Path) -> Run:
    """A run that states no time takes it, and the clock, from what `msprof op` wrote, if that is there."""
    found = sorted(folder.rglob(f"{Path(BASIC_INFO).stem}*.csv"))
    if len(found) > 1:
        raise InputError(f"run {run.id}: {folder} holds {len(found)} profiles; keep one")
    if not found:
        return run
    info = read_basic_info(Table(found[0], is_basic_info, f"the columns of {BASIC_INFO}", None))
    measured = run.measured_us | {"task_duration": info.duration_us}
    return msgspec.structs.replace(run, measured_us=measured, clock_mhz=run.clock_mhz or info.clock_mhz)


def _slips(entry: dict[str, Any], attributes: Mapping[str, object]) -> Iterator[str]:
    """Keys that are ignored, but were probably meant to count."""
    for key in [key for key in entry if key not in Run.__struct_fields__]:
        if key in (*_PARAMS, *attributes, *FIGURES):
            yield f"`{key}` is ignored here; move it into `{'measured_us' if key in FIGURES else 'params'}`"
        elif key in ("overrides", "set", "platform"):
            yield f"`{key}` is ignored; put the keys in a platform file, and name that as `soc`"
        elif near := get_close_matches(key, Run.__struct_fields__, n=1, cutoff=0.75):
            yield f"`{key}` is ignored; did you mean `{near[0]}`?"
    for key in entry["measured_us"] if isinstance(entry.get("measured_us"), dict) else ():
        if key in Run.__struct_fields__:
            yield f"`measured_us.{key}` is ignored; move it beside `measured_us`"
        elif key not in FIGURES and (near := get_close_matches(key, FIGURES, n=1, cutoff=0.8)):
            yield f"`measured_us.{key}` is ignored; did you mean `{near[0]}`?"


def operator_of(name: str) -> OperatorLike:
    """What a run's `structure` names."""
    if name in STRUCTURES:
        return STRUCTURES[name]
    ports = [f"everyday.{module.name}" for module in pkgutil.iter_modules(everyday.__path__)]
    if name in ports:
        port: OperatorLike = import_module(f"{everyday.__package__}.{name.partition('.')[2]}").OPERATOR
        return port
    known = {bundled.replace("_", "") for bundled in operator_names()}
    if not name.endswith(".py") and name.lower().replace("_", "") not in known:
        raise unknown("structure", name, [*STRUCTURES, *operator_names(), "a .py file", *ports])
    return name


def _attributes(structure: str) -> Mapping[str, object]:
    """An operator that cannot be loaded has none here. Its runs give the reason when they are simulated."""
    with suppress(NpusimError):
        return load_operator(operator_of(structure)).attributes
    return {}


def _beside(name: object, file: Path) -> str:
    """A platform or operator file is found from the run file's folder."""
    text = str(name).strip()
    return str(file.parent / text) if text.lower().endswith((".yaml", ".yml", ".py")) else text
