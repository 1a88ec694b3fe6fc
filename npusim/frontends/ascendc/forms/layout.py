"""Where an operator folder keeps its files, and what its build files say."""

import re
from collections.abc import Collection
from pathlib import Path

from npusim.errors import InputError
from npusim.frontends.ascendc.building.includes import read_source
from npusim.frontends.ascendc.building.source import without_comments

_SUFFIXES = (".cpp", ".cc", ".asc")
_OTHER_CHIPS = {"arch20": 2002, "arch22": 2201, "arch32": 2201, "arch35": 3510, "apt": 3510}


def sources(folder: Path, arch: int) -> list[Path]:
    """Of op_host or op_kernel. A chip's own are in a folder such as `arch35`, or end in such a word."""
    found = []
    for path in sorted(folder.rglob("*")):
        parts = [*path.relative_to(folder).parts[:-1], path.stem.rpartition("_")[2]]
        is_other = any(
            _OTHER_CHIPS.get(part, arch) != arch or part in ("op_api", "tests", "build") for part in parts
        )
        if path.suffix in _SUFFIXES and not is_other and not path.name.startswith("aclnn_"):
            found.append(path)
    return found


def all_sources(folder: Path) -> list[Path]:
    """Of an operator, for any chip."""
    return [path for path in folder.glob("op_[hk]*/**/*") if path.suffix in _SUFFIXES]


def plain(name: str) -> str:
    """What an operator's name and the names of its files have in common."""
    return name.replace("_", "").lower()


def registered(path: Path, macro: str = "OP_ADD") -> list[str]:
    """The operators that a host file names in a macro."""
    text = without_comments(read_source(path).decode(errors="replace"))
    return re.findall(rf"\b(?:{macro})\s*\(\s*(\w+)", text)


def host_files(folder: Path, arch: int, others: Collection[str]) -> tuple[Path, ...]:
    """Without those of other operators, whose tiling classes often have the same name."""
    named = {path: set(registered(path, r"OP_ADD|IMPL_OP\w*")) for path in sources(folder / "op_host", arch)}
    return tuple(path for path, names in named.items() if not names or names.difference(others))


def kernel_file(folder: Path, arch: int, names: list[str]) -> Path:
    """The file with the entry: the first of `names` that there is, or else the only one."""
    files = [path for path in sources(folder / "op_kernel", arch) if b"__global__" in read_source(path)]
    files = files or sources(folder / "op_kernel", arch)
    for name in names:
        for path in files:
            if plain(path.stem) == plain(name):
                return path
    if len(files) != 1:
        raise InputError(
            f"{folder / 'op_kernel'} has {len(files) or 'no'} kernel files for this chip, and needs one"
        )
    return files[0]


def include_folders(folder: Path) -> list[Path]:
    """The operator's own and, in one of the vendor's repositories, the shared ones."""
    roots = [up for up in folder.parents if (up / "common" / "inc").is_dir()][:1]
    return [
        folder / "op_kernel",
        folder / "op_host",
        *(path for up in roots for path in (up / "common" / "inc", up)),
    ]


def auto_sync_of(folder: Path, operator: str, others: Collection[str] = ()) -> bool:
    """On unless the operator's CMake files, or its repository's table of operators, turn it off for A2."""
    for path in (folder / part / "CMakeLists.txt" for part in ("", "op_kernel", "op_host")):
        text = re.sub(rb"#.*", b"", read_source(path)) if path.is_file() else b""
        for command in re.findall(rb"\([^()]*\)", text):
            setting = re.search(rb"cce-auto-sync=(\w+)|AUTO_SYNC\s+(\w+)", command)
            named = set(re.findall(r"\w+", command.decode(errors="replace"))) & {operator, *others}
            if (
                setting
                and (not named or operator in named)
                and (b"COMPUTE_UNIT" not in command or b"910" in command)
            ):
                return (setting[1] or setting[2]).lower() not in (b"off", b"false")
    for table in (up / "scripts/kernel/binary_config/ascendc_config.json" for up in folder.parents):
        row = rb'"name"\s*:\s*"%s"[^{}]*?"ascend910[^{}]*?"auto_sync"\s*:\s*(\w+)' % re.escape(
            operator.encode()
        )
        if table.is_file() and (setting := re.search(row, read_source(table))):
            return setting[1] != b"false"
    return True
