"""Writing a file so that a failure leaves the old one in place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from npusim.errors import InputError


def as_path(given: object) -> Path:
    """A user's argument as a path."""
    if not isinstance(given, str | PathLike):
        raise InputError(f"give the path of a file, not {repr(given)[:60]}")
    return Path(given)


def require_writable(path: Path) -> None:
    """Refuse a destination that cannot be written, before the work that would fill it."""
    try:
        path.stat()
    except FileNotFoundError:
        pass
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    require_writable(path)
    target = path.resolve()
    scratch = target.with_name(f".{target.stem[:100]}.{os.getpid()}{path.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
