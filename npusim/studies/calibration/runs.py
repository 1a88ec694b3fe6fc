"""The run file format: measurements of known kernels on real chips."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from npusim.errors import InputError
from npusim.files.yaml import check_format_version, read_yaml

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("runs.yaml")

HEADLINES = ("task_duration", "timed_loop", "issue_plus_flush", "kernel_time")
"""A run's headline figure is the first of these that it has."""

Microseconds = Annotated[float, Meta(ge=0, le=1e12)]


class Run(Struct, frozen=True):
    """Fields other than these are remarks, and are ignored."""

    id: str | int
    soc: str | int
    structure: str
    params: dict[str, Any]
    measured_us: dict[str, Microseconds | None]
    use: Literal["calibrate", "holdout", "stress", "sanity", "unmarked"] = "unmarked"
    clock_mhz: float | None = None
    source: Any = None
    notes: Any = None

    @property
    def headline(self) -> str | None:
        return next((name for name in HEADLINES if self.measured_us.get(name)), None)


def read_runs(path: str | PathLike[str] | None = None) -> list[Run]:
    """The runs of a file, or the bundled ones."""
    file = BUNDLED if path is None else Path(path)
    document = _lower_keys(read_yaml(file))
    if not isinstance(document, dict) or not isinstance(document.get("runs"), list) or not document["runs"]:
        raise InputError(
            f"{file} has no list of `runs`, each with id, soc, structure, params and measured_us"
        )
    check_format_version(document, FORMAT_VERSION, file)
    runs: dict[str, Run] = {}
    for number, entry in enumerate(document["runs"], 1):
        run = _parse_run(_lower_keys(entry), number, file)
        if runs.setdefault(str(run.id), run) is not run:
            raise InputError(f"{file}: two runs have the id {run.id}")
    return list(runs.values())


def _lower_keys(entry: object) -> Any:
    if not isinstance(entry, dict):
        return entry
    return {str(key).strip().lower(): value for key, value in entry.items()}


def _parse_run(entry: Any, number: int, file: Path) -> Run:
    name = f"number {number}"
    if isinstance(entry, dict):
        name = str(entry.get("id", name))
        entry |= {key: _lower_keys(entry[key] or {}) for key in ("params", "measured_us") if key in entry}
        entry |= {key: str(entry[key]).strip().lower() for key in ("use",) if key in entry}
    try:
        run = msgspec.convert(entry, Run, strict=False)
    except msgspec.ValidationError as error:
        hint = "; choose from calibrate, holdout, stress, sanity" if "$.use" in str(error) else ""
        raise InputError(f"{file}, run {name}: {error}{hint}".replace("`", "").replace("$.", "")) from None
    return msgspec.structs.replace(
        run, id=str(run.id), soc=_beside(run.soc, file), structure=_beside(run.structure, file)
    )


def _beside(name: object, file: Path) -> str:
    """A platform or operator file is found from the run file's folder."""
    text = str(name).strip()
    return str(file.parent / text) if text.lower().endswith((".yaml", ".yml", ".py")) else text
