"""Saying why a core stopped."""

from npusim.errors import DeadlockError
from npusim.program.instructions import Await, Flag, Lock, Pipe, SetFlag, WaitFlag
from npusim.program.program import Block, executions
from npusim.timing.core import CoreModel
from npusim.timing.ops import WAIT


def deadlock_error(core: CoreModel, body: Block) -> DeadlockError:
    """Name each pipe that waits. A flag with fewer sets than waits is the likely cause, and comes first."""
    waits = []
    for pipe, op in enumerate(core.blocked):
        if op is None or op[0] != WAIT or op[1] != pipe:
            continue
        instruction, name = op[5], f"PIPE_{Pipe(pipe).name}"
        if isinstance(instruction, WaitFlag):
            sets, needs = (_count(body, kind, instruction) for kind in (SetFlag, WaitFlag))
            flag = f"{instruction.src.name}_{instruction.dst.name} id {instruction.id}"
            waits.append(
                (sets >= needs, f"{name} waits for flag {flag} ({sets} sets, {needs} waits)", op[5].line)
            )
        elif isinstance(instruction, Await):
            waits.append(
                (True, f"{name} waits for other cores at cross-core flag {instruction.id}", op[5].line)
            )
        elif isinstance(instruction, Lock):
            waits.append((True, f"{name} waits for mutex {instruction.id}", op[5].line))
    waits.sort(key=lambda wait: wait[0])
    text = "; ".join(f"{message} at {line}" for _, message, line in waits)
    error = DeadlockError(f"deadlock on core {core.index}: {text}")
    error.line = waits[0][2] if waits else None
    return error


def _count(body: Block, kind: type[Flag], like: Flag) -> int:
    return sum(
        times
        for flag, times in executions(body)
        if isinstance(flag, kind) and (flag.src, flag.dst, flag.id) == (like.src, like.dst, like.id)
    )
