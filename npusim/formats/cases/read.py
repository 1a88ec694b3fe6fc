"""Telling the kinds of case list apart."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from npusim.errors import InputError
from npusim.files.yaml import read_yaml
from npusim.formats.cases.case import Case, CaseList, Collector
from npusim.formats.cases.plain import is_plain, read_plain_document, read_plain_table
from npusim.formats.cases.vendor import is_atk, is_ttk, read_atk, read_ttk
from npusim.formats.json import read_json
from npusim.formats.profile import is_profile, read_profile
from npusim.formats.table import Table
from npusim.frontends.operator import Operator

MAX_JSON_BYTES = 2**27

CasesLike: TypeAlias = str | PathLike[str] | Sequence[object]
"""A file, or the list that a YAML file would hold."""


def read_cases(source: CasesLike, operator: Operator, encoding: str | None = None) -> CaseList:
    """The cases of one operator. The suffix tells YAML and JSON from a table, and the content the rest."""
    if not isinstance(source, str | PathLike | list | tuple):
        raise InputError(f"cases is a file or a list of dicts, not a {type(source).__name__}")
    file, found = Path(source if isinstance(source, str | PathLike) else "cases"), Collector(operator)
    suffix = file.suffix.lower()
    if isinstance(source, list | tuple):
        read_plain_document(list(source), file, found)
    elif suffix in (".yaml", ".yml", ".json"):
        names = [name for name, default in operator.attributes.items() if isinstance(default, str)]
        texts = [*names, *(f"attr_{name}" for name in names)]
        if suffix == ".json":
            document = read_json(file, MAX_JSON_BYTES, encoding)
        else:
            document = read_yaml(file, encoding, text_keys=["case", "shape", "shapes", *texts])
        if is_atk(document):
            read_atk(document, file, found)
        else:
            read_plain_document(document, file, found)
    else:
        _read_table(file, found, encoding)

    skipped = ", ".join(f"{count:,} for {reason}" for reason, count in found.skipped.most_common())
    if not found.cases:
        raise InputError(
            f"{file} has no case of {operator.name}" + (f"; skipped {skipped}" if skipped else "")
        )
    notes = [f"{file.name}: skipped {skipped}"] if skipped else []
    if found.ignored:
        ignored = ", ".join(name[:40] for name in list(found.ignored)[:12])
        notes.append(f"{file.name}: ignored what is not an attribute of {operator.name}: {ignored}")
    return CaseList(found.cases, notes)


def _read_table(path: Path, found: Collector, encoding: str | None) -> None:
    table = Table(
        path,
        lambda names: is_plain(names) or is_ttk(names) or is_profile(names),
        "a column `shape`, TTK's input_shapes and input_dtypes, or a profile's Type and Duration(us)",
        encoding,
    )
    if is_ttk(table.names):
        read_ttk(table, found)
    elif is_plain(table.names):
        read_plain_table(table, found)
    else:
        profile = read_profile([table], {found.key: found.operator.name})
        found.skipped += profile.skipped
        for launch in profile.launches.values():
            shapes, dtype, attrs = launch.inputs
            found.add(Case(shapes, dtype, dict(attrs), launch.name, len(launch)))
