"""JSON as Python programs write it, with NaN and Infinity. A duplicate key is an error."""

import json
from pathlib import Path
from typing import Any

from npusim.errors import InputError
from npusim.files.text import read_text


def read_json(path: Path, max_bytes: int, encoding: str | None = None) -> Any:
    text = read_text(path, max_bytes, encoding)
    try:
        return json.loads(text, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: {str(error)[:100]}") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"duplicate key {key!r}")
            seen.add(key)
    return found
