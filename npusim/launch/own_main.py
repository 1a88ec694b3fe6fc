"""The launches that a file's own `main` makes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from npusim.execution.memory import Memory
from npusim.frontends.ascendc.building.kernel import KernelSource
from npusim.frontends.ascendc.forms.keys import KeyKernels
from npusim.frontends.ascendc.forms.own_main import run_main
from npusim.frontends.ascendc.launching.conversation import SharedMemory
from npusim.frontends.operator import Operator
from npusim.frontends.plan import Call, Plan
from npusim.launch.compiled import machines_on
from npusim.launch.launch import Launch
from npusim.platforms import Platform


class MainLaunches(NamedTuple):
    """With the exit status of `main`, and what it printed."""

    launches: list[Launch]
    status: int
    printed: str


def launches_of_main(
    source: KernelSource, argv: Sequence[str], platform: Platform, auto_sync: bool
) -> MainLaunches:
    """Device memory has no type here, so a launch's shapes are the bytes of its allocations."""
    hardware = platform.hardware
    memory = SharedMemory(hardware, hardware.hbm.bytes)
    machines = machines_on(memory, hardware, Memory(0, memory.gm))
    run = run_main(replace(source, runs_main=True), argv, hardware, memory, machines)

    def launch(name: str, plan: Plan) -> Launch:
        operator = Operator(name, lambda call: plan, KeyKernels("", auto_sync))
        shapes = tuple(tensor.shape for tensor in plan.tensors.values()) or ((),)
        return Launch(operator, platform, Call(shapes, np.dtype(np.uint8), {}, hardware), plan, operator)

    return MainLaunches([launch(*each) for each in run.launches], run.status, run.printed)
