"""The files that a source includes, and stand-ins for the vendor's headers among them."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from uuid import uuid4

from npusim.errors import InputError

MAX_FILE_BYTES = 2**24
_INCLUDE = re.compile(
    rb'(?:^|\xef\xbb\xbf|\r|\*/)[ \t]*#[ \t]*include\b[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|[\w\\/])', re.MULTILINE
)
_PROBE = re.compile(rb'\b__has_include\s*\(\s*(?:"([^"\n]+)"|<([^>\n]+)>)')
_VENDORS = ("kernel_", "securec", "infershape_", "aclrtlaunch_")
_DEPTH = "a/b/c/d/e/f"  # so that a stand-in whose name starts with ../ stays in its folder


def read_source(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
            raise InputError(f"cannot read {path}: it must be a file of at most {MAX_FILE_BYTES:,} B")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def located(path: Path) -> Path:
    """An absolute path. A link to a file stays, as the compiler looks for its headers beside the link."""
    return path.parent.resolve() / path.name if path.is_file() else path.resolve()


class Includes:
    """Every file that the sources may include, whichever way their `#if`s go."""

    def __init__(self, sources: Sequence[Path], folders: Sequence[Path]) -> None:
        self.sources, self.folders = sources, folders
        self.files: dict[Path, bytes] = {}
        self.missing: dict[str, Path | None] = {}  # with the file that the vendor's build would put there
        self._own: list[str] = []  # missing names that do not look like the vendor's
        self._salt = ""
        waiting, probed = list(sources), set[str]()
        while waiting:
            if (path := waiting.pop()) not in self.files:
                self.files[path] = read_source(path)
                for match in (*_INCLUDE.finditer(self.files[path]), *_PROBE.finditer(self.files[path])):
                    quoted, angled = (os.fsdecode(name or b"") for name in match.groups())
                    waiting += self._find(path, quoted, angled)
                    probed |= {quoted} if match.re is _PROBE else set()
        for name in probed.intersection(self._own):  # which the source can do without
            del self.missing[name]
        self._own = [name for name in self._own if name in self.missing]

    def _find(self, origin: Path, quoted: str, angled: str) -> list[Path]:
        if not (name := quoted or angled):
            self._salt = uuid4().hex  # a macro names the file, so no build can be used again
            return []
        for folder in (*[origin.parent] * bool(quoted), *self.folders):
            if os.path.isfile(folder / name):  # noqa: PTH113 - which takes any name
                return [located(folder / name)]
        other = re.fullmatch(r"(?:\.\./)+(\w+)/(.+)", name)
        siblings = [up / other[1] / "op_kernel" / other[2] for up in origin.parents[2:4]] if other else []
        found = self.missing[name] = next((path for path in siblings if path.is_file()), None)
        if quoted and "/" not in name and not name.startswith(_VENDORS):
            self._own.append(name)
        return [found] if found else []

    @property
    def identity(self) -> list[object]:
        return [self.folders, self._salt, *(part for item in self.files.items() for part in item)]

    @property
    def text(self) -> str:
        return b"\n".join(self.files.values()).decode(errors="replace")

    @property
    def notes(self) -> str:
        return (
            f"; {self._own[0]} was not found and taken as empty, so add -I if it is yours"
            if self._own
            else ""
        )

    def flags(self, scratch: Path, contents: Mapping[str, str] | None = None) -> list[str | Path]:
        """Write each missing file, empty unless it is in `contents`, and return the search path."""
        last = scratch / _DEPTH
        last.mkdir(parents=True, exist_ok=True)
        for name, found in self.missing.items():
            path = Path(os.path.normpath(last / name))
            if path.is_relative_to(scratch) and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                if found:
                    path.write_bytes(b'#include "%s"\n' % bytes(found))
                else:
                    path.write_text((contents or {}).get(name, ""))
        return [*(flag for folder in self.folders for flag in ("-I", folder)), "-idirafter", last]
