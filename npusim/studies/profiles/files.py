"""Finding the tables of a profile, given one of them or the profiler's folder."""

import os
import re
from itertools import islice
from pathlib import Path

from npusim.errors import InputError
from npusim.formats.msprof_op import BASIC_INFO, PIPE_UTILIZATION, is_basic_info, is_pipe_utilization
from npusim.formats.profile import is_profile
from npusim.formats.table import Table

_MAX_FOLDERS = 10_000


def open_table(path: Path, encoding: str | None) -> Table:
    return Table(
        path,
        lambda names: is_basic_info(names) or is_pipe_utilization(names) or is_profile(names),
        "the columns of op_summary (OP Type, Task Duration(us)), kernel_details (Type, Duration(us)), "
        f"{BASIC_INFO} or {PIPE_UTILIZATION}",
        encoding,
    )


def profile_files(path: Path) -> list[Path]:
    """The file itself, or the one profile under a folder. A long op_summary comes in several slices."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return [path]
    files = sorted(
        Path(folder, name) for folder, _, names in islice(os.walk(path), _MAX_FOLDERS) for name in names
    )
    for stem in ("kernel_details", "op_summary", BASIC_INFO, PIPE_UTILIZATION):
        found = [file for file in files if _is_named(file, stem)]
        slices = {int(m[1]): file for file in found if (m := re.search(r"_slice_(\d+)", file.name))}
        if found and len(slices) == len(found) and len({file.parent for file in found}) == 1:
            return [slices[number] for number in sorted(slices)]
        if len(found) > 1:
            raise InputError(
                f"{path} holds {len(found)} profiles, such as {found[0]} and {found[1]}; name one"
            )
        if found:
            return found
    raise InputError(f"{path} holds no kernel_details, op_summary, {BASIC_INFO} or {PIPE_UTILIZATION} file")


def companion(path: Path, own: str, other: str) -> Path | None:
    """The other file of the same `msprof op` launch: its name differs only in the stem."""
    if not _is_named(path, own):
        return None
    wanted = (other + path.name[len(own) :]).lower()
    return next((file for file in sorted(path.parent.iterdir()) if file.name.lower() == wanted), None)


def _is_named(path: Path, stem: str) -> bool:
    return path.name.lower().startswith(stem.lower()) and path.suffix.lower() == ".csv"
