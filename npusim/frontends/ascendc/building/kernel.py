"""Building a kernel: preprocess, rewrite, optimise, instrument and link."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec import Struct

from npusim.errors import InputError
from npusim.frontends.ascendc.building import c_header, chips, cube, project
from npusim.frontends.ascendc.building.includes import Includes, located
from npusim.frontends.ascendc.building.instrument import instrument
from npusim.frontends.ascendc.building.source import (
    Entry,
    Parameter,
    find_entry,
    has_main,
    standard_cpp,
    with_main_task,
    with_task,
)
from npusim.frontends.ascendc.building.toolchain import CPP, cached, compile_cpp, link
from npusim.platforms import Hardware
from npusim.program.cube import KernelKind
from npusim.program.instructions import Line

_OPTIMISE = (
    *("-O2", "-S", "-emit-llvm", "-gline-tables-only", "-fno-builtin", "-fno-math-errno"),
    *("-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops", "-fno-jump-tables"),
    "-fno-delete-null-pointer-checks",
)
_WHERE_NAMED = {
    "<algorithm>": r"\bstd::(?:min|max|clamp)\b",
    "<limits>": r"\bnumeric_limits\b",
    "<tuple>": r"\bstd::(?:\w*tuple|tie)",
    '"calls/intrinsics.h"': r"\b__ubuf__\b",
}
"""Headers that a kernel may use without including them, but that would slow every build."""


class Library(Struct, frozen=True):
    """A built kernel, and the line of each of its sites."""

    path: Path
    sites: list[Line]


@dataclass(frozen=True)
class KernelSource:
    """A file and how to build it. `prelude` is text that goes before it.

    `entry` may have template arguments. If it has none, a template takes them from the tiling key.
    `members` are the fields of struct parameters that get values, such as `tiling.length`.
    """

    path: Path
    folders: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    entry: str | None = None
    hint: str = ""
    prelude: str = ""
    members: tuple[str, ...] = ()
    parameters_wanted: int | None = None
    runs_main: bool = False

    def parameters(self, hardware: Hardware) -> tuple[Parameter, ...]:
        """Of the entry."""

        def build(folder: Path, scratch: Path, includes: Includes) -> None:
            entry = self._entry(self._preprocess(scratch, includes, hardware))
            (folder / "parameters").write_bytes(msgspec.json.encode(entry.parameters))

        found = self._cached("entry", hardware, build) / "parameters"
        return msgspec.json.decode(found.read_bytes(), type=tuple[Parameter, ...])

    def library(self, hardware: Hardware) -> Library:
        def build(folder: Path, scratch: Path, includes: Includes) -> None:
            sites, files = {Line(str(self.path), 1): 0}, includes.sources
            objects = [
                replace(self, path=path)._compile(scratch / str(number), includes, hardware, sites)
                for number, path in enumerate(files)
            ]
            notes = f"; the files were {', '.join(path.name for path in files)}"
            link(objects, folder / "kernel.so", uses_cpp_library=self.runs_main, notes=notes)
            places = [(os.fsencode(line.file), line.number) for line in sites]
            (folder / "sites").write_bytes(msgspec.msgpack.encode(places))

        folder = self._cached("kernel", hardware, build)
        places = msgspec.msgpack.decode((folder / "sites").read_bytes())
        return Library(folder / "kernel.so", [Line(os.fsdecode(file), number) for file, number in places])

    def kind(self, entry: str = "") -> KernelKind:
        return cube.kernel_kind(self.includes().text, entry or self.entry or "")

    def includes(self) -> Includes:
        files = project.program_files(self.path, self.folders) if self.runs_main else [self.path]
        return Includes(files, self.folders)

    def _compile(self, scratch: Path, includes: Includes, hardware: Hardware, sites: dict[Line, int]) -> Path:
        scratch.mkdir()
        text = self._preprocess(scratch, includes, hardware)
        text = project.with_launchers(text, includes.missing) if self.runs_main else self._with_task(text)
        is_main = self.runs_main and self.path == includes.sources[0]
        _write(scratch / "kernel.ii", with_main_task(text) if is_main else text)
        ir = compile_cpp(scratch / "kernel.ii", scratch / "kernel.ll", *_OPTIMISE, notes=includes.notes)
        _write(ir, instrument(_read(ir), sites))
        return compile_cpp(ir, scratch / "kernel.o", "-c", "-O0")

    def _macros(self, hardware: Hardware, includes: Includes) -> list[str]:
        with_cores = self.runs_main or "asc_get_core_id" in includes.text
        text = includes.files[self.path].decode(errors="replace")
        is_host = has_main(text) or (self.runs_main and "__aicore__" not in text)
        main = ["NPUSIM_WITH_MAIN"] * self.runs_main + ["NPUSIM_HAS_MAIN"] * is_host
        return [
            *chips.macros(hardware, with_cores=with_cores),
            *main,
            *cube.macros(includes.text),
            *self.defines,
        ]

    def _cached(self, kind: str, hardware: Hardware, build: Callable[[Path, Path, Includes], None]) -> Path:
        includes = self.includes()

        def in_scratch(folder: Path) -> None:
            with TemporaryDirectory() as scratch:
                build(folder, Path(scratch), includes)

        return cached(kind, [self, self._macros(hardware, includes), *includes.identity], in_scratch)

    def _preprocess(self, scratch: Path, includes: Includes, hardware: Hardware) -> str:
        text = includes.text
        headers = [
            '"kernel_operator.h"',
            *(name for name, use in _WHERE_NAMED.items() if re.search(use, text)),
        ]
        own = "".join(f"#include {header}\n" for header in headers)
        _write(prelude := scratch / "prelude.h", _shielded(own, self.defines) + self.prelude)
        generated = {c_header.NAME: c_header.c_header()} if c_header.NAME in includes.missing else {}
        flags = [
            *("-x", "c++", "-E", "-I", CPP / "kernel", "-include", prelude),
            *includes.flags(scratch, generated | project.host_headers(includes.missing)),
            *(f"-D{macro}" for macro in self._macros(hardware, includes)),
        ]
        text = _read(compile_cpp(self.path, scratch / "plain.ii", *flags))
        return standard_cpp(cube.with_plain_branches(text), launches=self.runs_main)

    def _entry(self, text: str) -> Entry:
        return find_entry(
            text, self.path.name, self.entry and self.entry.partition("<")[0].strip(), self.hint
        )

    def _with_task(self, text: str) -> str:
        entry = self._entry(text)
        if self.parameters_wanted not in (None, len(entry.parameters)):
            raise InputError(
                f"{entry.name} has {len(entry.parameters)} parameters, but its definition makes "
                f"{self.parameters_wanted}: each input and output, the workspace and the tiling"
            )
        template = "".join((self.entry or "").partition("<")[1:])
        check = ""
        if entry.template and not template:
            if "KeyField npusim_key_fields" not in text:
                raise InputError(
                    f"{entry.name} is a template; give its arguments, as in --entry '{entry.name}<half>'"
                )
            values = (
                f"::npusim::unpack_key(npusim_key_fields, {at}, npusim_key)"
                for at in range(len(entry.template))
            )
            parts = [
                f"::npusim::TypeOf<{value}>::Type" if is_type else f"::npusim::KeyValue<{value}>{{}}"
                for value, is_type in zip(values, entry.template, strict=True)
            ]
            template = f"<{', '.join(parts)}>"
            key = dict(each.partition("=")[::2] for each in self.defines)["TILING_KEY_VAR"].rstrip("ul")
            check = (
                "static_assert(::npusim::is_declared(npusim_key_fields, npusim_key), "
                f'"npusim: the tiling key {key} is none that ASCENDC_TPL_ARGS_DECL allows");'
            )
        names = [parameter.name for parameter in entry.parameters]
        members = [
            (names.index(name), rest) for name, _, rest in (each.partition(".") for each in self.members)
        ]
        return with_task(text, entry, template, members, check)


def kernel_source(
    path: str | os.PathLike[str],
    entry: str | None,
    defines: Mapping[str, object] | Iterable[str],
    include: Iterable[str | os.PathLike[str]],
) -> KernelSource:
    """From a user's options. They end up in C++ text and in the compiler's command, so they are checked."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"the source is the path of a file or a folder, not {repr(path)[:60]}")
    if isinstance(defines, Mapping):
        defines = [name if value is None else f"{name}={value}" for name, value in defines.items()]
    macros = tuple(str(each).strip() for each in ([defines] if isinstance(defines, str) else defines))
    for macro in macros:
        if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?(=.*)?", macro, re.ASCII):
            raise InputError(f"-D takes NAME or NAME=VALUE, not {macro[:60]!r}")
    if entry is not None and not re.fullmatch(r"\w+\s*(<[\w\s,:<>-]+>)?", entry := entry.strip(), re.ASCII):
        raise InputError(f"--entry takes a kernel's name, such as add or 'add<half>', not {entry[:60]!r}")
    folders = tuple(
        Path(each).resolve() for each in ([include] if isinstance(include, str | os.PathLike) else include)
    )
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"-I takes a folder, and {folder} is none")
    return KernelSource(located(Path(path)), folders, macros, entry)


def _shielded(text: str, defines: Iterable[str]) -> str:
    """The stand-in has names such as T and N, which a user's -D must not replace."""
    for name in (re.split(r"\W", define)[0] for define in defines):
        if name != "TILING_KEY_VAR" and not name.startswith("_"):
            text = f'#pragma push_macro("{name}")\n#undef {name}\n{text}#pragma pop_macro("{name}")\n'
    return text


def _read(path: Path) -> str:
    """Bytes that are not UTF-8, as in a GBK string, come through unchanged."""
    return path.read_text("utf-8", "surrogateescape")


def _write(path: Path, text: str) -> None:
    path.write_text(text, "utf-8", "surrogateescape")
