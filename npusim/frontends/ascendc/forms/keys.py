"""The kernels of a source operator: one for each tiling key."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from npusim.errors import unknown
from npusim.frontends.ascendc.building.source import without_comments
from npusim.frontends.ascendc.launching.job import replay_job
from npusim.frontends.operator import Kernel
from npusim.frontends.plan import Call

_NUMBER = r"\(?\s*(0[xX][0-9a-fA-F]+|\d+)[uUlL]*\s*\)?"
_MAX_LISTED = 16


class KeyKernels(Mapping[str, Kernel]):
    """Any key is in it, as the host may pick any. Iterating gives those that the kernel's text names."""

    def __init__(self, text: str, auto_sync: bool, serves: Callable[[str, Call], bool] | None = None) -> None:
        text, self._auto_sync, self._serves = without_comments(text), auto_sync, serves
        tested = [_value(word.strip(), text) for word in re.findall(r"\bTILING_KEY_IS\s*\(([^()]*)", text)]
        self._keys = sorted({key for key in tested if key is not None}) or _declared(text)
        self._are_all = None not in tested and not re.search("ASCENDC_TPL_|TILING_KEY_(VAR|LIST)", text)

    def require(self, name: str) -> int:
        """A key that the user forces."""
        if self._are_all and int(name) not in self._keys:
            raise unknown("tiling key", name, ["auto", *self])
        return int(name)

    def __getitem__(self, name: str) -> Kernel:
        if not re.fullmatch(r"0|[1-9][0-9]{0,19}", str(name)) or int(name) >= 2**64:
            raise KeyError(name)
        serves = partial(self._serves, name) if self._serves else None
        return Kernel(replay_job, key=int(name), auto_sync=self._auto_sync, record_once=True, serves=serves)

    def __iter__(self) -> Iterator[str]:
        return map(str, self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _declared(text: str) -> list[int]:
    """The keys of a template whose parameters are flags and short lists. Else just 0."""
    keys, shift = [0], 0
    for kind, given in re.findall(r"ASCENDC_TPL_(?!ARGS)(\w+)_DECL\s*\(([^()]*)", text):
        parts = re.findall(r"\w+", given)
        if kind == "BOOL":
            bits, count = 1, 2
        elif (
            kind == "UINT"
            and parts[2:3] == ["ASCENDC_TPL_UI_LIST"]
            and (width := re.search(r"\d+", parts[1]))
        ):
            bits, count = int(width[0]), len(parts) - 3
        else:
            return [0]
        keys, shift = [key | index << shift for index in range(count) for key in keys], shift + bits
        if not 0 < len(keys) <= _MAX_LISTED:
            return [0]
    return keys


def _value(word: str, text: str) -> int | None:
    """Of a number, or of a macro or a constant that is one."""
    name = re.escape(word)
    match = re.fullmatch(_NUMBER, word) or re.search(
        rf"(?:#\s*define\s+{name}\s+|\b{name}\s*=\s*){_NUMBER}\s*(?:;|$)", text, re.M
    )
    return int(match[1], 16 if "x" in match[1].lower() else 10) if match else None
