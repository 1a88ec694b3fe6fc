"""The errors of the bundled platforms on kernels that their fit left out, as the last refit stored them."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from npusim.files.yaml import read_yaml

FILE = Path(__file__).with_name("left_out.yaml")
CUBE_FILE = FILE.with_name("left_out_cube.yaml")


class LeftOut(Struct, frozen=True):
    """Spreads are as in analysis/uncertainty.py."""

    spreads: dict[str, float]  # by kind of time
    same_kernel: float  # for the ratio of two settings of one kernel
    shifts: dict[str, dict[str, float]]  # by run and figure: the left-out prediction over the fitted one
    run_spreads: dict[str, float]  # by run: the spread that the other kernels' errors give it


@cache
def read_left_out(file: Path = FILE) -> LeftOut:
    return msgspec.convert(read_yaml(file), LeftOut)
