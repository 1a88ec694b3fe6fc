"""The kernels of a source operator: one for each tiling key."""

import re
from collections.abc import Iterator, Mapping

from npusim.errors import unknown
from npusim.frontends.ascendc.building.source import without_comments
from npusim.frontends.ascendc.launching.job import replay_job
from npusim.frontends.operator import Kernel

_NUMBER = r"\(?\s*(0[xX][0-9a-fA-F]+|\d+)[uUlL]*\s*\)?"


class KeyKernels(Mapping[str, Kernel]):
    """Any key is in it, as the host may pick any. Iterating gives those that the kernel's text tests for."""

    def __init__(self, text: str, auto_sync: bool) -> None:
        text, self._auto_sync = without_comments(text), auto_sync
        tested = [_value(word.strip(), text) for word in re.findall(r"\bTILING_KEY_IS\s*\(([^()]*)", text)]
        self._keys = sorted({key for key in tested if key is not None}) or [0]
        self._are_all = None not in tested and not re.search("ASCENDC_TPL_|TILING_KEY_(VAR|LIST)", text)

    def require(self, name: str) -> int:
        """A key that the user forces."""
        if self._are_all and int(name) not in self._keys:
            raise unknown("tiling key", name, ["auto", *self])
        return int(name)

    def __getitem__(self, name: str) -> Kernel:
        if not re.fullmatch(r"0|[1-9][0-9]{0,19}", str(name)) or int(name) >= 2**64:
            raise KeyError(name)
        return Kernel(replay_job, key=int(name), auto_sync=self._auto_sync, record_once=True)

    def __iter__(self) -> Iterator[str]:
        return map(str, self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _value(word: str, text: str) -> int | None:
    """Of a number, or of a macro or a constant that is one."""
    name = re.escape(word)
    match = re.fullmatch(_NUMBER, word) or re.search(
        rf"(?:#\s*define\s+{name}\s+|\b{name}\s*=\s*){_NUMBER}\s*(?:;|$)", text, re.M
    )
    return int(match[1], 16 if "x" in match[1].lower() else 10) if match else None
