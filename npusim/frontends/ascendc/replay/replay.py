"""Walking a log: its loops, its scalar work and its scalar accesses."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from npusim.errors import KernelError
from npusim.frontends.ascendc.building.instrument import CLASSES
from npusim.frontends.ascendc.replay.calls import LibraryCalls
from npusim.frontends.ascendc.running.log import Call, Group, Node, Repeat
from npusim.frontends.python.core import Core
from npusim.frontends.python.loops.skipping import folded_trips
from npusim.frontends.python.recording.recorder import Machine, Recorder, Session
from npusim.frontends.python.recording.tensor import Tensor
from npusim.platforms import Hardware
from npusim.program.cube import KernelKind, Seat
from npusim.program.memory import Buffer

_ACCESSES = ("load", "store")
_ONLY_ORDER = frozenset(
    {"alloc_tensor", "enque", "deque", "free_tensor", "free_events", "reset", "fetch_tiling", "signal"}
    | {
        "set_flag",
        "wait_flag",
        "pipe_barrier",
        "library_barrier",
        "sync_all",
        "cross_core",
        "clean",
        "preload",
    }
)


class LaunchLog(NamedTuple):
    """`tensors` has the name for each tag."""

    groups: Sequence[Group]
    tensors: Sequence[str]
    kind: KernelKind = "vector"

    @property
    def is_idle(self) -> bool:
        return all(
            isinstance(node, Call) and node.name in ("end", "fetch_tiling", "buffers")
            for group in self.groups
            for node in group.body
        )


def replay(core: Core, log: LaunchLog) -> None:
    """Issue one block's instructions."""
    recorder = core._recorder
    group = log.groups[bisect_right(log.groups, recorder.index, key=lambda each: each.blocks.start) - 1]
    seat = recorder.index if recorder.seat.is_mixed else core.block_idx
    in_group = seat < group.blocks.stop  # which tells the recorder how many cores are alike
    assert in_group
    buffers = [recorder.session.tensors.get(name) for name in log.tensors]
    _Walk(LibraryCalls(core, buffers)).block(group.body, (seat - group.blocks.start,))


class _Walk:
    def __init__(self, calls: LibraryCalls) -> None:
        self._calls, self._core, self._recorder = calls, calls.core, calls.recorder

    def block(self, nodes: Sequence[Node], trips: tuple[Any, ...]) -> None:
        charged = 0
        for at, node in enumerate(nodes):
            self._recorder.place = node.line
            if at >= charged:  # adjacent loads share their wait, so their addresses are worked out first
                charged = at + 1
                while _is_local_load(node) and charged < len(nodes) and _only_adds_a_load(nodes[charged]):
                    charged += 1
                self._charge(nodes[at:charged], 1, CLASSES)
            if isinstance(node, Call):
                self.call(node, trips)
            elif _is_scalar_loop(node):
                self._scalar_loop(node, trips)
            else:
                for trip in folded_trips(self._recorder, 0, 1, node.trips):
                    self.block(node.body, (*trips, trip))

    def call(self, call: Call, trips: tuple[Any, ...]) -> None:
        if call.name in _ACCESSES:
            self._access(call, trips, 1)
            return
        arguments = [self._calls.memory.operand(argument, trips) for argument in call.arguments]
        try:
            self._calls.make(call.name, arguments)
        except KernelError as error:
            if error.line is not None:
                raise
            raise KernelError(str(error), call.line) from None

    def _scalar_loop(self, loop: Repeat, trips: tuple[Any, ...]) -> None:
        """The loop's integer work comes last, where the timing model hides it behind the accesses."""
        for access in loop.body:
            assert isinstance(access, Call)
            self._recorder.place = access.line
            self._charge([access], loop.trips, CLASSES[2:])
            self._access(access, (*trips, 0), loop.trips)
        self._charge(loop.body, loop.trips, CLASSES[:2])

    def _charge(self, nodes: Sequence[Node], times: int, kinds: Sequence[str]) -> None:
        for place, kind in enumerate(CLASSES):
            if kind in kinds and (count := sum(node.work[place] for node in nodes)):
                self._core.scalar_ops(count * times, kind=kind)

    def _access(self, call: Call, trips: tuple[Any, ...], count: int) -> None:
        """One access, or that of every trip of the innermost loop."""
        pointer, size, value = call.arguments
        step = pointer.steps[-1] if count > 1 else size
        first = self._calls.memory.operand(pointer, trips)
        width = size if size in (1, 2, 4, 8) else 1
        start = first._start + min(step, 0) * (count - 1)
        shape = (count * size // width, ()) if abs(step) == size else (size // width, ((count, abs(step)),))
        view = Tensor(first._buffer, np.dtype(f"u{width}"), start, *shape)
        if call.name == "load":
            self._core.get_value(view)
        else:
            self._core.set_value(
                view, self._calls.memory.operand(value._replace(type_letter=view.dtype.char), trips)
            )


def _is_local_load(node: Node) -> bool:
    return isinstance(node, Call) and node.name == "load" and not node.arguments[0].is_global


def _only_adds_a_load(node: Node) -> bool:
    return _is_local_load(node) and not any(node.work[1:])


def _is_scalar_loop(loop: Repeat) -> bool:
    """Whether each access may be one instruction for all trips: none reads what an earlier trip stored."""
    calls = [node for node in loop.body if isinstance(node, Call) and node.name in _ACCESSES]
    if len(calls) < len(loop.body) or not all(call.arguments[0].tag for call in calls):
        return False
    loads, stores = ([call.arguments[0] for call in calls if call.name == name] for name in _ACCESSES)
    return all(
        load.tag != store.tag or (load == store and load.steps[-1]) for load in loads for store in stores
    )


class CallRunner:
    """Runs a block's calls on data as the child sends them, in program order, and keeps nothing."""

    def __init__(self, hardware: Hardware, tensors: Sequence[Buffer], seat: Seat, machine: Machine) -> None:
        named = {buffer.name: buffer for buffer in tensors}
        session = Session(hardware, seat.blocks, False, named, {}, budget=2**62, kind=seat.kernel)
        self._recorder = Recorder(session, seat.index, machine)
        self._walk = _Walk(LibraryCalls(Core(self._recorder), tensors))

    def run(self, calls: Sequence[Node]) -> int:
        """Returns their weight against the limit on data, in which a sync counts little."""
        working = [call for call in calls if isinstance(call, Call) and call.name not in _ONLY_ORDER]
        for call in working:
            self._recorder.place = call.line
            self._walk.call(call, ())
        self._recorder.block.clear()
        return max(len(working), len(calls) // 8)
