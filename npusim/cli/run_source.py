"""The options of `npusim run` for Ascend C source, and the launches that they ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from npusim.cli import common
from npusim.errors import InputError
from npusim.frontends.operator import Operator
from npusim.launch.source import load_source
from npusim.platforms import Platform

if TYPE_CHECKING:
    from npusim.launch.own_main import MainLaunches

_OPTIONS = (
    click.option(
        "--arg",
        "arguments",
        multiple=True,
        metavar="NAME=VALUE",
        help="Ascend C: a number, x.npy, float16:100x1000 or out:float16:100x1000.",
    ),
    click.option("--blocks", type=int, metavar="N", help="Ascend C: the blocks to launch of a kernel file."),
    click.option("--entry", metavar="NAME", help="Ascend C: one of several kernels, such as 'add<half>'."),
    click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Ascend C: define a macro."),
    click.option("-I", "include", multiple=True, metavar="DIR", help="Ascend C: look for headers here too."),
    click.argument("argv", nargs=-1, metavar="[-- ARGUMENTS]"),
)


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class SourceOptions:
    arguments: tuple[str, ...]
    blocks: int | None
    entry: str | None
    defines: tuple[str, ...]
    include: tuple[str, ...]
    argv: tuple[str, ...]

    def refuse(self, operator: str) -> None:
        """For an operator that is not source."""
        if any(vars(self).values()):
            self._refuse_argv()
            raise InputError(
                f"--arg, --blocks, --entry, -D and -I are for Ascend C source, which {operator} is not"
            )

    def runs_main(self, path: str) -> bool:
        """A file with a `main` runs as a kernel file if it is given that form's options."""
        from npusim.frontends.ascendc.building.includes import read_source
        from npusim.frontends.ascendc.building.source import has_main

        is_kernel = self.arguments or self.blocks is not None or self.entry or Path(path).is_dir()
        return not is_kernel and has_main(read_source(Path(path)).decode(errors="replace"))

    def launches_of_main(self, path: str, platform: Platform, auto_sync: bool | None) -> "MainLaunches":
        from npusim.frontends.ascendc.building.kernel import kernel_source
        from npusim.launch.own_main import launches_of_main

        source = kernel_source(path, None, self.defines, self.include)
        return launches_of_main(source, self.argv, platform, auto_sync is not False)

    def operator(self, path: str, auto_sync: bool | None) -> Operator:
        self._refuse_argv()
        return load_source(
            path,
            args=common.pairs("--arg", self.arguments),
            blocks=self.blocks,
            entry=self.entry,
            defines=self.defines,
            include=self.include,
            auto_sync=auto_sync,
        )

    def shape_and_dtype(self, path: str, shape: str | None, dtype: str | None) -> tuple[Any, Any]:
        """Where they are left out, those of the first tensor among the arguments."""
        from npusim.frontends.ascendc.forms.arguments import first_tensor

        if shape is not None and dtype is not None:
            return shape, dtype
        first = first_tensor(common.pairs("--arg", self.arguments))
        if first:
            return first.shape if shape is None else shape, dtype or first.dtype
        return (shape, dtype) if Path(path).is_dir() else (shape or (), dtype or "uint8")

    def _refuse_argv(self) -> None:
        if self.argv:
            raise InputError(
                f"got the extra argument {self.argv[0]!r}; only a file's own main takes arguments"
            )
