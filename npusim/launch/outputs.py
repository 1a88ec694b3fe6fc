"""Running a launch on data for its results."""

from pathlib import Path

import numpy as np

from npusim.errors import InputError, OpaqueValueError
from npusim.files.atomic import replacing
from npusim.frontends.plan import CompiledTiling
from npusim.launch.launch import Launch
from npusim.launch.on_data import SeededInputs, execute, record_on_data, require_room


def save_outputs(launch: Launch, folder: Path, seed: int = 0) -> None:
    """Write each output and in-place tensor as NAME.npy."""
    plan, hardware = launch.plan, launch.platform.hardware
    if seed < 0:
        raise InputError(f"the seed must be a whole number from 0 up, not {seed}")
    require_room(plan, hardware, "--save needs a run on data")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    inputs = SeededInputs(plan, seed)
    try:
        program = None if isinstance(plan.tiling, CompiledTiling) else launch.program
    except OpaqueValueError:
        program = None
    run = (
        execute(program, plan, hardware, inputs)
        if program
        else record_on_data(launch.kernel, plan, hardware, inputs)
    )
    for name, tensor in plan.tensors.items():
        if tensor.role in ("output", "inout"):
            with replacing(folder / f"{name}.npy") as scratch:
                np.save(scratch, run[name])
