"""The files of a program with its own `main`, and the launch stubs that the vendor's build would generate."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from npusim.frontends.ascendc.building.includes import MAX_FILE_BYTES, Includes, read_source
from npusim.frontends.ascendc.building.source import entries, has_main, without_comments

_SUFFIXES = (".cpp", ".cc", ".cxx", ".asc", ".cce")
_STATEMENT = re.compile(r"([^;{}]*)([;{}]|\Z)")
_FUNCTION = re.compile(r"\s*(?!(?:return|else|new|throw)\b)(\w[\w\s:<>,*&\[\]]*?[\s*&:])(\w+)\s*\(")
_NOISE = re.compile(r'^[ \t]*#(?:.*\\\r?\n)*.*|"C"|__(?:attribute|mix)__\s*\((?:[^()]|\([^()]*\))*\)', re.M)
_STUB = re.compile(r"aclrtlaunch_(\w+)\.h", re.ASCII)


def _functions(text: str, end: str) -> dict[str, str]:
    """Those that are declared, if `end` is `;`, or else defined, each with the words before its name."""
    statements = _STATEMENT.findall(_NOISE.sub(" ", without_comments(text)))
    heads = (_FUNCTION.match(head.strip()) for head, its_end in statements if its_end == end)
    return {head[2]: head[1] for head in heads if head}


def _launched(missing: Iterable[str]) -> dict[str, str]:
    return {name: stub[1] for name in missing if (stub := _STUB.fullmatch(name))}


def program_files(main: Path, folders: Sequence[Path]) -> list[Path]:
    """With the files beside it, or in `folders`, that define a function which it only declares."""
    files = [main]
    while True:
        includes = Includes(files, folders)
        wanted = {*_functions(includes.text, ";"), *_launched(includes.missing).values()}
        wanted -= set(_functions(includes.text, "{"))
        others = {
            path
            for folder in (main.parent, *folders)
            for path in folder.glob("*")
            if wanted and path.suffix in _SUFFIXES and path.is_file() and os.access(path, os.R_OK)
        }
        more = [path for path in sorted(others - set(includes.files)) if _offers(path, wanted)]
        if not more:
            return files
        files += more


def _offers(path: Path, names: set[str]) -> bool:
    text = read_source(path).decode(errors="replace") if path.stat().st_size <= MAX_FILE_BYTES else ""
    return not has_main(text) and any(
        name in names and not re.search(r"\b(?:inline|static)\b", words)
        for name, words in _functions(text, "{").items()
    )


def host_headers(missing: Iterable[str]) -> dict[str, str]:
    """The text of each of these headers that a `main` needs."""
    acl = '#pragma once\n#include "acl/acl.h"\n'
    stubs = {name: f"{acl}NPUSIM_LAUNCH_STUB({kernel})\n" for name, kernel in _launched(missing).items()}
    return {name: acl for name in missing if name.startswith("acl/acl_")} | stubs


def with_launchers(text: str, missing: Iterable[str]) -> str:
    """Preprocessed text, with the function that a stub calls after each kernel that has one."""
    for entry in reversed(list(entries(text))):
        if entry.name in _launched(missing).values() and not entry.template:
            launcher = (
                f' extern "C" void npusim_stub_{entry.name}(::npusim::StubCall call) {{'
                f' call.launch("{entry.name}", (void (*)({entry.declared}))&{entry.name}); }} '
            )
            text = text[: entry.end] + launcher + text[entry.end :]
    return text
