"""A user's operator file that misbehaves on request."""

SOURCE = """
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from npusim.lang import GlobalTensor, Kernel, Operator, Plan


@dataclass
class Tiling:
    count: int


def plan(call):
    (count,), attrs = call.shapes[0], call.attrs
    marker = Path(attrs["marker"])
    if count == attrs["die"] and not marker.is_file():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    while count >= attrs["hold"] and not marker.is_file():
        time.sleep(0.01)
    return Plan(1, {"x": GlobalTensor((count,), call.dtype, "output")}, Tiling(count), kernel="every")


def every(core, tiling, x):
    core.set_value(x, 1)


def first(core, tiling, x):
    core.set_value(x[1 // (tiling.count - 13) * 0], 1)


OPERATOR = Operator(
    "mine",
    plan,
    {"every": Kernel(every), "first": Kernel(first, key=1), "idea": Kernel(every, key=2, candidate=True)},
    attributes={"die": -1, "hold": 10**9, "marker": ""},
)
"""


def write_operator(folder):
    (folder / "mine.py").write_text(SOURCE)
    return folder / "mine.py"
