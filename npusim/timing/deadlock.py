"""Saying why a core stopped."""

from npusim.errors import DeadlockError
from npusim.program.instructions import CrossCore, Flag, Mutex
from npusim.program.program import CoreProgram
from npusim.program.sync import counter_name, sets_and_waits
from npusim.timing.core import CoreModel
from npusim.timing.ops import WAIT


def deadlock_error(core: CoreModel, program: CoreProgram) -> DeadlockError:
    """Name each pipe that waits. A flag with fewer sets than waits is the likely cause, and comes first."""
    waits = []
    for pipe in (row.pipe for row in program.kind.pipes):
        op = core.blocked[pipe]
        if op is None or op[:2] != (WAIT, pipe) or not isinstance(wait := op[5], Flag | Mutex | CrossCore):
            continue
        awaited, is_fed = "other cores at " * isinstance(wait, CrossCore) + counter_name(wait), True
        if isinstance(wait, Flag):
            sets, needs = sets_and_waits(program.body, wait)
            awaited, is_fed = f"flag {awaited} ({sets} sets, {needs} waits)", sets >= needs
        waits.append((is_fed, f"PIPE_{pipe.name} waits for {awaited} at {wait.line}", wait.line))
    waits.sort(key=lambda wait: wait[0])
    error = DeadlockError(f"deadlock on core {core.index}: {'; '.join(text for _, text, _ in waits)}")
    error.line = waits[0][2] if waits else None
    return error
