"""The finished points of a running sweep, on disk beside its table.

The first line says which sweep it is. Each other line holds the rows of one point, and is written whole
as that point finishes; a line that a kill cut short is dropped, and its point is simulated again.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from npusim.errors import InputError
from npusim.files.yaml import check_format_version
from npusim.formats.sweep_table import FORMAT_VERSION, Row

SUFFIX = ".partial"


class _Header(msgspec.Struct):
    format_version: int
    sweep: dict[str, str]


class _Entry(msgspec.Struct):
    point: int
    rows: list[Row]


def journal_path(out: Path) -> Path:
    return out.with_name(out.name + SUFFIX)


def encode(point: int, rows: list[Row]) -> bytes:
    return msgspec.json.encode(_Entry(point, rows)) + b"\n"


def decode(lines: Mapping[int, bytes]) -> Iterator[Row]:
    """The rows of the finished points, in the order of the grid."""
    for point in sorted(lines):
        yield from msgspec.json.decode(lines[point], type=_Entry).rows


def read_journal(path: Path) -> Iterator[Row]:
    try:
        with path.open("rb") as file:
            return decode(_read(file, path)[1])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def open_journal(
    path: Path, identity: dict[str, str], resume: bool
) -> Iterator[tuple[BinaryIO, dict[int, bytes]]]:
    """The file to append to, and the lines that it has. It is removed once the block succeeds."""
    try:
        with path.open("a+b") as file:
            _lock(file, path)
            stored, lines = _read(file, path)
            if lines and not resume:
                raise InputError(
                    f"{path} holds {len(lines):,} points of an unfinished sweep; "
                    "complete it with --resume, or delete that file to start again"
                )
            if lines and stored != identity:
                changed = " and ".join(part for part in identity if stored.get(part) != identity[part])
                raise InputError(
                    f"cannot resume: {path} holds a sweep that differs in its {changed}; "
                    "repeat that sweep's command, or delete the file to start again"
                )
            if lines:
                file.write(b"\n")  # ends a line that was cut short
            else:
                file.truncate(0)
                file.write(msgspec.json.encode(_Header(FORMAT_VERSION, identity)) + b"\n")
            file.flush()
            try:
                yield file, lines
            except BaseException:
                if not lines:
                    path.unlink(missing_ok=True)
                raise
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _lock(file: BinaryIO, path: Path) -> None:
    if sys.platform != "win32":
        try:
            os.lockf(file.fileno(), os.F_TLOCK, 0)
        except (BlockingIOError, PermissionError):
            raise InputError(f"another sweep is writing {path}") from None
        except OSError:  # some network file systems have no locks
            return


def _read(file: BinaryIO, path: Path) -> tuple[dict[str, str], dict[int, bytes]]:
    file.seek(0)
    first = file.readline(2**16)
    if not first:
        return {}, {}
    try:
        header = msgspec.json.decode(first, type=_Header)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise InputError(f"{path} is not the journal of a sweep; move or delete it") from None
    check_format_version({"format_version": header.format_version}, FORMAT_VERSION, path)
    lines = {}
    for line in file:
        try:
            lines[msgspec.json.decode(line, type=_Entry).point] = line
        except (msgspec.DecodeError, UnicodeDecodeError):
            continue
    return header.sweep, lines
