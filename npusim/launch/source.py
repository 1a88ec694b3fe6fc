"""Ascend C source as an operator."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.frontends.operator import Operator

SUFFIXES = (".cpp", ".cc", ".cxx", ".asc", ".cce", ".h", ".hpp")


def is_source(name: str) -> bool:
    """Whether a name is that of a C++ file or of a folder."""
    return name.lower().endswith(SUFFIXES) or (bool(name) and Path(name).is_dir())


def load_source(
    path: str | PathLike[str],
    *,
    args: Mapping[str, object] | None = None,
    blocks: int | None = None,
    entry: str | None = None,
    defines: Mapping[str, object] | Iterable[str] = (),
    include: Iterable[str | PathLike[str]] = (),
    auto_sync: bool | None = None,
    reference: Callable[..., Mapping[str, Array]] | None = None,
) -> Operator:
    """The Ascend C kernel file at `path`, or a folder with op_host and op_kernel, as an operator.

    It serves `simulate`, `check`, `sweep`, `tune` and `validate`, and its kernels are named by their tiling
    keys. The source is compiled and runs with your rights. Load it again after an edit.

    `args` gives parameters of the entry, or inputs and outputs of the folder, as `--arg` does: a number, an
    array, `"x.npy"` or `"out:float16:100x1000"`. `"in"`, `"out"` and `"inout"` take the shape and dtype of
    the call, and `"size"` is its number of elements. A file's numbers and its `blocks` become attributes.
    `entry` names one of several kernels. `defines` and `include` are the compiler's -D and -I. `auto_sync`
    overrules the build files. `reference(call, **inputs)` returns the outputs that `check` expects.

    >>> import npusim, npusim.kernels
    >>> folder = Path(npusim.kernels.__path__[0], "examples", "ascend_c", "scale")
    >>> scale = load_source(folder)
    >>> npusim.simulate(scale, platform="a2", shape=(512, 512), dtype="float16", factor=3).kernel
    '0'
    """
    from npusim.frontends.ascendc.building.kernel import kernel_source
    from npusim.frontends.ascendc.forms.folder import Folder
    from npusim.frontends.ascendc.forms.kernel_file import KernelFile

    source, arguments = kernel_source(path, entry, defines, include), dict(args or {})
    if not source.path.is_dir():
        operator = KernelFile(source, blocks, arguments, auto_sync is not False).operator()
    elif blocks is not None:
        raise InputError("a folder's tiling function picks the number of blocks; leave that option out")
    else:
        operator = Folder(source, arguments, auto_sync).operator()
    return replace(operator, reference=reference)
