"""Building an operator's host code, with the service that answers questions about it."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from npusim.errors import KernelError
from npusim.frontends.ascendc.building.includes import Includes, read_source
from npusim.frontends.ascendc.building.source import without_comments
from npusim.frontends.ascendc.building.toolchain import CPP, cached, compile_cpp, link, system_library
from npusim.program.instructions import Line

_HEADER = CPP / "host" / "host.h"
_FLAGS = ("-c", "-O0", "-g0", "-Xclang", "-fno-pch-timestamp")
_ZEROED = re.compile(rb"(\w+)\s*((?:\[[^;=]+\])+)\s*=?\s*\{\s*0?\s*\}([^;]*;)")


def _common_flags(common: Path) -> tuple[str | Path, ...]:
    """The headers are parsed once, as they take longer than most host files. zig's own driver cannot."""
    return (*_FLAGS, *(("-include-pch", common / "host.pch") if system_library() else ("-include", _HEADER)))


def _build_common(folder: Path) -> None:
    if system_library():
        compile_cpp(_HEADER, folder / "host.pch", *_FLAGS, "-x", "c++-header", "-fpch-instantiate-templates")
    compile_cpp(_HEADER.with_name("service.cpp"), folder / "service.o", *_common_flags(folder))


def _logging_macros(text: str) -> list[str]:
    """The vendor has many macros that refuse a call, each named after its reason."""
    call = '::npusim::log_facts(__FILE__, __LINE__, "{}", __VA_ARGS__)'
    return [
        f"-D{name}(...)={call.format(words.lower().replace('_', ' '))}"
        for name, words in sorted(set(re.findall(r"\b(OP_LOGE_(?!IF\b)(?:FOR_|WITH_)?(\w+))", text)))
    ]


def _compile(source: Path, output: Path, flags: Sequence[str | Path], notes: str) -> Path:
    """Host code is written for g++, which lets an array of variable length start as zeros."""
    text, copy = read_source(source).removeprefix(BOM_UTF8).splitlines(), source
    while True:
        try:
            return compile_cpp(copy, output, *flags, "-iquote", source.parent, notes=notes)
        except KernelError as error:
            line = error.line
            if not ("variable-sized" in str(error) and isinstance(line, Line) and line.file == str(source)):
                raise
            text[line.number - 1], found = _ZEROED.subn(
                rb"\1\2\3 memset(\1, 0, sizeof \1);", text[line.number - 1]
            )
            if not found:
                raise
        place = b'#line 1 "%s"' % b"".join(b"\\%03o" % byte for byte in bytes(source))
        (copy := output.with_suffix(".cpp")).write_bytes(b"\n".join([place, *text]))


def _is_dispensable(source: Path) -> bool:
    """Whether a file only serves callers or infers shapes, which the user can give."""
    text = without_comments(read_source(source).decode(errors="replace"))
    serves_callers = re.search(r"InferShape|INFERFUNC|REG_OP|opdev/|aclnn", text)
    return "infer" in source.stem or bool(serves_callers and not re.search(r"TilingContext|OP_ADD", text))


def build_host(sources: Sequence[Path], folders: Sequence[Path], defines: Sequence[str]) -> Path:
    """A dispensable file is left out if it does not compile."""
    shared = (
        path.with_suffix(".cpp") for path in Includes(sources, folders).files if "op_host" in path.parts
    )
    sources = list(
        dict.fromkeys([*sources, *filter(Path.is_file, shared)])
    )  # another operator's, by its header
    includes = Includes(sources, folders)

    def build(folder: Path) -> None:
        common = cached("host-common", [], _build_common)
        objects = [common / "service.o"]
        with TemporaryDirectory() as scratch:
            flags = [
                *(*_common_flags(common), *includes.flags(Path(scratch))),
                *(*_logging_macros(includes.text), *(f"-D{define}" for define in defines)),
            ]
            for number, source in enumerate(sources):
                try:
                    objects.append(_compile(source, Path(scratch, f"{number}.o"), flags, includes.notes))
                except KernelError:
                    if not _is_dispensable(source):
                        raise
            link(objects, folder / "host.so", uses_cpp_library=True)

    return cached("host", [sources, defines, *includes.identity], build) / "host.so"
