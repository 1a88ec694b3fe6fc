"""The one meaning of flags, barriers, mutexes and cross-core flags.

Each pipe runs its instructions in order. A sync works on a counter: it may first *wait* until the counter has
had enough signals, and it may then *signal* it, once all earlier work of its pipe is complete. A barrier uses
no counter: it waits for the work of its own pipe or, with no pipe, holds the scalar unit until all are idle.
"""

from collections import Counter
from collections.abc import Hashable
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from npusim.program import instructions as isa
from npusim.program.instructions import Instruction
from npusim.program.program import Block, Loop, Program, executions
from npusim.program.units import Pipe


class Wait(Enum):
    """Which signals a sync needs."""

    NEXT = auto()  # the n-th wait needs the n-th signal
    EARLIER = auto()  # every signal that comes before it in program order
    MEMBERS = auto()  # the n-th wait needs the n-th signal of each core of the group


class Sync(NamedTuple):
    """`pipe` runs it. `rule` belongs to the counter, so a sync that only signals has one too."""

    pipe: Pipe
    counter: Hashable
    rule: Wait
    waits: bool
    signals: bool


def sync_of(node: Instruction) -> Sync | None:
    if isinstance(node, isa.Flag):
        sets = type(node) is isa.SetFlag
        return Sync(node.src if sets else node.dst, (node.src, node.dst, node.id), Wait.NEXT, not sets, sets)
    if isinstance(node, isa.Mutex):
        unlocks = type(node) is isa.Unlock
        return Sync(node.pipe, node.id, Wait.EARLIER, unlocks or node.blocking, unlocks)
    if isinstance(node, isa.CrossCore):
        arrives = type(node) is isa.Arrive
        return Sync(node.pipe, (node.id, node.group), Wait.MEMBERS, not arrives, arrives)
    return None


def pipe_of(node: Instruction) -> Pipe | None:
    """The pipe that runs an instruction; None if it drains them all."""
    if isinstance(node, isa.Flag):
        return node.src if type(node) is isa.SetFlag else node.dst
    return None if isinstance(node, isa.FetchTiling) else getattr(node, "pipe", Pipe.S)


def members(flag: isa.CrossCore, core: int, cores: int) -> range:
    """The cores that a core meets at a cross-core flag: itself too, unless it waits for another kind."""
    if flag.peers is not None:
        return flag.peers
    size = flag.group or cores
    return range(core - core % size, min(core - core % size + size, cores))


class Counters:
    """The counters of one core, for a reader that runs instructions but keeps no time.

    `signals` is shared by the cores of a launch.
    """

    def __init__(self, core: int, cores: int, signals: Counter[Hashable]) -> None:
        self._core, self._cores, self._signals = core, cores, signals
        self._issued: Counter[Hashable] = Counter()

    def ticket(self, sync: Sync) -> int:
        """How many signals a sync needs. Ask once for each, in program order."""
        before = self._issued[sync.counter]
        if sync.rule is Wait.EARLIER:
            self._issued[sync.counter] += sync.signals
            return before * sync.waits
        self._issued[sync.counter] += sync.waits
        return (before + 1) * sync.waits

    def absent(self, node: Instruction, sync: Sync, ticket: int) -> list[int]:
        """The cores whose signals a sync still lacks."""
        cores = members(node, self._core, self._cores) if isinstance(node, isa.CrossCore) else (self._core,)
        return [core for core in cores if self._signals[sync.counter, core] < ticket]

    def signal(self, sync: Sync) -> int:
        """Returns the signal's number, from 1."""
        self._signals[sync.counter, self._core] += 1
        return self._signals[sync.counter, self._core]


def counter_name(node: isa.Flag | isa.Mutex | isa.CrossCore) -> str:
    if isinstance(node, isa.Flag):
        return f"{node.src.name}_{node.dst.name} id {node.id}"
    return f"mutex {node.id}" if isinstance(node, isa.Mutex) else f"cross-core flag {node.id}"


def sets_and_waits(body: Block, flag: isa.Flag) -> tuple[int, int]:
    """How often a core sets a flag, and how often it waits for it."""
    times: Counter[type] = Counter()
    for node, count in executions(body):
        if isinstance(node, isa.Flag) and counter_name(node) == counter_name(flag):
            times[type(node)] += count
    return times[isa.SetFlag], times[isa.WaitFlag]


def without_compiler_syncs(program: Program, keep_barriers: bool = False) -> Program:
    """The Program as it is built with automatic sync off."""
    added = isa.Flag if keep_barriers else isa.Flag | isa.Barrier

    def stripped(block: Block) -> Block:
        return tuple(
            Loop(node.trips, tuple(map(stripped, node.bodies))) if isinstance(node, Loop) else node
            for node in block
            if not (isinstance(node, added) and getattr(node, "issuer", None) == "compiler")
        )

    return replace(program, cores=tuple(replace(core, body=stripped(core.body)) for core in program.cores))
