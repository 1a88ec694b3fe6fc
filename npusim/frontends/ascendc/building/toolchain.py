"""The compiler and linker of the `ziglang` package, and the cache of what they make."""

import hashlib
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from npusim.errors import InputError
from npusim.frontends.ascendc.building.diagnostics import compile_error
from npusim.version import __version__

CPP = Path(__file__).parents[1] / "cpp"
MAX_COMPILE_SECONDS = 300
_FLAGS = (
    *("-std=c++17", "-fPIC", "-w", "-fno-color-diagnostics", "-fno-caret-diagnostics", "-ferror-limit=1"),
    *("-fno-strict-aliasing", "-fwrapv", "-fno-finite-loops", "-fno-stack-protector", "-ffp-contract=off"),
    *("-Wno-c++11-narrowing", "-Wno-missing-template-arg-list-after-template-kw", "-Wno-register"),
    *("-Wno-reserved-user-defined-literal", "-Wno-non-pod-varargs", "-ftemplate-backtrace-limit=0"),
    "-fno-strict-return",
)


def _zig() -> Path:
    if sys.platform != "linux":
        raise InputError("Ascend C source runs only on Linux, which may be WSL or a container")
    package = find_spec("ziglang")
    if not (package and package.origin):
        raise InputError(
            "Ascend C source needs a C++ compiler; install it with: pip install 'npusim[source]'"
        )
    return Path(package.origin).with_name("zig")


@cache
def system_library() -> Path | None:
    """The machine's C++ library, if its headers are there too. Else zig builds its own, which is slow."""
    found = sorted(Path("/usr/lib/gcc").glob(f"{platform.machine()}*/*/libstdc++.so"))
    return next((path for path in found if Path("/usr/include/c++", path.parent.name).is_dir()), None)


def _driver(needs_headers: bool = True) -> list[str | Path]:
    zig, target = _zig(), f"{platform.machine()}-linux-gnu"
    if not needs_headers:
        return [zig, "clang", f"--target={target}"]
    if not (library := system_library()):
        return [zig, "c++", "-target", target, "-mcpu=baseline", "-fno-sanitize=all"]
    builtins = zig.parent / "lib" / "include"
    return [zig, "clang", f"--target={target}", f"--gcc-install-dir={library.parent}", "-isystem", builtins]


def _run(command: Sequence[str | Path], notes: str = "") -> None:
    caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(_cache_folder() / "zig"))
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=MAX_COMPILE_SECONDS,
            env=os.environ | caches,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"the compiler ran past its limit of {MAX_COMPILE_SECONDS} s") from None
    if done.returncode:
        raise compile_error(done.stderr.decode(errors="replace"), CPP, notes)


def compile_cpp(source: Path, output: Path, *flags: str | Path, notes: str = "") -> Path:
    """`notes` end the message of a compile error."""
    _run([*_driver(source.suffix not in (".ii", ".ll")), *_FLAGS, *flags, source, "-o", output], notes)
    return output


def link(objects: Sequence[Path], output: Path, *, uses_cpp_library: bool, notes: str = "") -> None:
    """Make a library that running/child.py can start."""
    objects = [*objects, *sorted(cached("runtime", [], _build_runtime).glob("*.o"))]
    library = system_library()
    if uses_cpp_library and not library:
        _run([*_driver(), "-shared", "-Wl,-Bsymbolic", *objects, "-o", output], notes)
    else:
        libraries = [library] if library else []
        linker = (_zig(), "ld.lld", "-shared", "-Bsymbolic", "--eh-frame-hdr")
        _run([*linker, *objects, *libraries, "-o", output], notes)


def _build_runtime(folder: Path) -> None:
    for source in (CPP / "runtime").glob("*.cpp"):
        compile_cpp(source, folder / f"{source.stem}.o", "-c", "-O1", "-g0", "-fno-exceptions")


def _cache_folder() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("NPUSIM_CACHE") or shared / "npusim").absolute()


@cache
def _own_digest() -> str:
    """Of all that decides a build, beside the user's files."""
    files = sorted([*CPP.rglob("*.*"), *Path(__file__).parent.glob("*.py")])
    return _digest(
        [__version__, CPP, _driver(), _zig().stat().st_size, *(file.read_bytes() for file in files)]
    )


def _digest(parts: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part if isinstance(part, bytes) else ascii(part).encode()).digest())
    return hashed.hexdigest()[:32]


def cached(kind: str, inputs: Iterable[object], build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills for these inputs. Of several processes, only one builds it."""
    folder = _cache_folder() / f"{kind}-{_digest([_own_digest(), *inputs])}"
    if folder.is_dir():
        return folder
    import fcntl  # which Windows lacks

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock, TemporaryDirectory(dir=folder.parent) as scratch:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                (made := Path(scratch, "made")).mkdir()
                build(made)
                made.rename(folder)
    except OSError as error:
        raise InputError(
            f"cannot build in {folder.parent}: {error.strerror}; set NPUSIM_CACHE to another folder"
        ) from None
    return folder
