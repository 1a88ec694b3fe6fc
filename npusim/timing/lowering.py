"""From a Program to a stream of engine operations for each core.

A loop body is lowered once. What changes from trip to trip comes from an iterator inside the operation, so
that running a loop is C-level iteration in constant memory.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, cycle, repeat
from math import prod
from typing import TypeVar, cast

from npusim.program import instructions as isa
from npusim.program.instructions import Instruction
from npusim.program.memory import (
    Affine,
    Buffer,
    Dims,
    MovingSpan,
    PhasedSpan,
    Region,
    Span,
)
from npusim.program.program import Block, CoreProgram, Loop, Program, count_instructions, recorded
from npusim.program.sync import members, sync_of
from npusim.program.units import Pipe
from npusim.timing.costs import Costs, ns
from npusim.timing.cube import as_cube_costs, costs_by_core, gm_copy, transfer_of
from npusim.timing.ops import (
    ARRIVE,
    COPY,
    DRAIN,
    EARLY_SET,
    GM,
    MARK,
    MUTEX,
    PIPED,
    SET,
    WAIT,
    WORK,
    Channel,
    Meeting,
    Op,
)
from npusim.timing.scalar_path import MAX_PIECES
from npusim.timing.scalar_unit import Work
from npusim.timing.start import own_side, prologue
from npusim.timing.steady.choice import Choice
from npusim.timing.steady.skipper import Skipper
from npusim.timing.steady.watch import Tally
from npusim.timing.transfer import Transfer
from npusim.timing.trips import Loops, Repeated, each_address, each_trip, each_ub_work

TRAIN_BYTES = 2048
TRAIN_MIN_INSTRUCTIONS = 4096
"""A core that only streams this many small copies of whole lines sends them in trains, as a shortcut."""

_LISTS, _LISTED_TRIPS = 2048, 512
"""The times of so many vector instructions are listed for all cores, if each has no more trips than this."""

_TILING = Buffer("GM", "tiling", 0, 4096)
_NOWHERE = Span(Buffer("UB", "tiling", 0, 0), 0, 0)
_EXIT = isa.Barrier(isa.Line("<exit>", 0), None, "compiler")
_Value = TypeVar("_Value")


class Lowering:
    """What the cores of one launch share: costs, transfers and meetings.

    If it is lowered to run `again`, its iterators start over at their end, and keep what they have given.
    """

    def __init__(
        self,
        costs: Costs,
        program: Program,
        exact: bool,
        transfers: dict[object, Transfer],
        steady: tuple[Choice, Skipper] | None = None,
        again: bool = False,
    ) -> None:
        self.costs, self.program, self.exact, self.steady = costs, program, exact, steady
        self.again = again
        self.extents: list[tuple[int, int]] = []  # the bytes that each GM access spans, and how often it runs
        self.has_copies = False
        # By id, so cores that share a recording share these.
        self.flags: dict[int, tuple[int, int, int, int]] = {}
        self.fixed: dict[int, Op] = {}
        self._channel_numbers: dict[Hashable, int] = {}
        self._vector_ps: defaultdict[object, dict[tuple[int, ...], int]] = defaultdict(dict)  # by addresses
        self._listed_ps: dict[object, list[int]] = {}  # by trip
        self._transfers = transfers
        self.meetings: dict[object, Meeting] = {}
        self.cube_costs = costs_by_core(program, costs.hardware)

    def transfer(self, costs: Costs, copy: isa.Copy, length: int, dims: Dims, copies: int = 1) -> Transfer:
        key = (
            costs.way(copy),
            copy.pipe,
            copy.is_outbound,
            length,
            dims,
            copies,
            copy.allocate,
            copy.atomic is None,
            copy.expands and copy.dst.at(()).bytes,  # padding takes time too
        )
        if key not in self._transfers:
            self._transfers[key] = transfer_of(costs, copy, length, dims, copies)
        return self._transfers[key]

    def flag(self, flag: isa.Flag) -> tuple[int, int, int, int]:
        """Its kind, pipe and dispatch time, and the number of its channel. Those below 0 drain the pipes."""
        sync, numbers = sync_of(flag), self._channel_numbers
        assert sync
        kind, number = SET if sync.signals else WAIT, numbers.setdefault(sync.counter, len(numbers))
        kind = EARLY_SET if sync.signals and flag.issuer == "unit" else kind
        lowered = self.flags[id(flag)] = kind, int(sync.pipe), self.costs.dispatch(flag), number
        return lowered

    def vector_durations(self, vector: isa.Vector, loops: Loops) -> Iterator[int] | None:
        """For each trip, unless all take the same. Instructions of one shape share their times."""
        operands = (*vector.dst, *vector.src)
        starts = [operand.region.start for operand in operands]
        if not any(isinstance(start, Affine) for start in starts):
            return None
        strides = [(operand.block_stride, operand.repeat_stride) for operand in operands]
        shape = vector.pipe, vector.work, vector.passes, vector.repeats, vector.ub_accesses, len(vector.dst)
        if listed := self._listed_ps.get(key := (*shape, *strides, *starts, loops)):
            return iter(listed)
        known, cost = self._vector_ps[*shape, *strides], self.costs.vector
        places = zip(*(each_address(start, loops) for start in starts), strict=False)
        durations = (
            known.get(place) or known.setdefault(place, cost(vector, trips))
            for place, trips in zip(places, each_trip(loops), strict=False)
        )
        if prod(map(len, loops)) > _LISTED_TRIPS or len(self._listed_ps) > _LISTS:
            return durations
        return iter(self._listed_ps.setdefault(key, list(durations)))

    def meeting(self, counter: Hashable, senders: range, cores: range) -> Meeting:
        if (key := (counter, senders, cores)) not in self.meetings:
            self.meetings[key] = Meeting(cores, max(ns(self.costs.hardware.sync.cross_core_ns), 1), senders)
        return self.meetings[key]


class LoweredCore:
    def __init__(self, launch: Lowering, core: int, program: CoreProgram) -> None:
        self._launch, self._core, self._program = launch, core, program
        self._costs = launch.cube_costs.get(core, launch.costs)
        self._last: dict[int, isa.Cube] = {}  # by pipe
        self._pipes = [int(row.pipe) for row in program.kind.pipes[1:]]
        self._channels: defaultdict[object, Channel] = defaultdict(Channel)
        self._has_mutexes = False
        self._trains = not launch.exact and _only_streams(program.body)
        self._parts = [*self._block(program.body, (), once=True), self._drain(_EXIT)]

    def stream(self, launch: str) -> Iterator[Op]:
        """Its operations in program order, ending with a wait for all of its pipes."""
        for channel in self._channels.values():
            channel.times.clear()
        first = prologue(self._program, launch)
        ops = chain(self._instruction(first, ()) if first.queues or first.cold else (), *self._parts)
        return _chain_mutexes(ops) if self._has_mutexes else ops

    def _block(self, block: Block, loops: Loops, once: bool = False) -> list[Iterable[Op]]:
        """Only in a block that is lowered for running `once` can a loop skip trips."""
        ops: list[Op] = []
        parts: list[Iterable[Op]] = [ops]
        flags, fixed, channels = self._launch.flags, self._launch.fixed, self._channels
        for node in block:
            if flag := flags.get(id(node)) or (isinstance(node, isa.Flag) and self._launch.flag(node)):
                kind, pipe, cost, name = flag
                lead = self._lead_ps(pipe) if kind == EARLY_SET else None
                ops.append((kind, pipe, cost, channels[name], lead, cast(Instruction, node)))
            elif op := fixed.get(id(node)):
                ops.append(op)
            elif isinstance(node, Loop):
                ops = []
                parts += [*(self._entered if once else self._loop)(node, loops), ops]
            else:
                ops += self._instruction(node, loops)
        return [part for part in parts if part]

    def _entered(self, loop: Loop, loops: Loops) -> list[Iterable[Op]]:
        parts = self._loop(loop, loops)  # also tells the launch what the loop holds, before it starts
        if not self._launch.steady:
            return parts
        choice, skipper = self._launch.steady
        if id(loop) in choice.watched:
            assert isinstance(parts[0], Repeated)
            tally = skipper.tallies.setdefault(id(loop), Tally(choice.watched[id(loop)]))
            return [skipper.watched(self._core, parts[0], count_instructions((loop,)), tally), *parts[1:]]
        if id(loop) not in choice.leads:
            return parts
        trips = zip(loop.trips, cycle(loop.bodies))
        blocks = (self._block(body, (*loops, range(trip, trip + 1)), once=True) for trip, body in trips)
        return [chain.from_iterable(chain.from_iterable(blocks))]

    def _loop(self, loop: Loop, loops: Loops) -> list[Iterable[Op]]:
        if self._trains and (trains := self._as_trains(loop, loops)):
            return trains
        parts = [part for body, trips in loop.turns() for part in self._block(body, (*loops, trips))]
        times = len(loop.trips) // len(loop.bodies)
        return parts if times == 1 else [Repeated(parts, times)]

    def _as_trains(self, loop: Loop, loops: Loops) -> list[Iterable[Op]]:
        copy = loop.bodies[0][0] if len(loop.bodies) == len(loop.bodies[0]) == 1 else None
        gm = copy.gm if isinstance(copy, isa.Copy) else None
        if not isinstance(copy, isa.Copy) or not isinstance(gm, MovingSpan) or gm.dims or copy.expands:
            return []
        pitch = gm.start.slopes[len(loops)] if len(gm.start.slopes) > len(loops) else 0
        hardware = self._costs.hardware
        size = TRAIN_BYTES // max(gm.length, min(pitch, hardware.l2.fill_bytes), 1)
        spec = self._costs.pipes[copy.pipe]
        issue_bound = gm.length <= spec.issue_cycles * spec.bytes_per_cycle * hardware.mte.misaligned_rate
        whole_lines = not any(
            n % hardware.l2.line_bytes for n in (gm.start.base, gm.length, *gm.start.slopes)
        )
        if pitch < gm.length or size < 2 or not (issue_bound and whole_lines):
            return []
        whole = len(loop.trips) // size * size
        parts: list[Iterable[Op]] = []
        for trips, copies in ((loop.trips[:whole:size], size), (loop.trips[whole:], 1)):
            op = self._copy(copy, gm, ((copies, pitch),), (*loops, trips), copies)
            parts.append(Repeated([[op]], len(trips)))
        return parts

    def _copy(self, copy: isa.Copy, gm: Span | MovingSpan, dims: Dims, loops: Loops, copies: int = 1) -> Op:
        launch = self._launch
        transfer = launch.transfer(self._costs, copy, gm.length, dims, copies)
        launch.extents.append((transfer.extent_bytes, prod(map(len, loops))))
        addresses = self._feed(each_address(gm.start, loops))
        return COPY, int(copy.pipe), copies * self._costs.dispatch_ps, transfer, addresses, copy

    def _feed(self, values: Iterator[_Value]) -> Iterator[_Value]:
        return cycle(values) if self._launch.again else values

    def _fixed(self, kind: int, pipe: int, cost: int, operand: object, node: Instruction) -> list[Op]:
        """An operation that is the same on every trip and every core."""
        op = self._launch.fixed[id(node)] = kind, int(pipe), cost, operand, None, node
        return [op]

    def _instruction(self, node: Instruction, loops: Loops) -> Sequence[Op]:
        costs, dispatch = self._costs, self._costs.dispatch_ps
        if isinstance(node, isa.Copy):
            if (gm := node.gm) is None:
                return [(WORK, int(node.pipe), dispatch, repeat(costs.local_copy(node)), None, node)]
            assert not isinstance(gm, PhasedSpan)
            self._launch.has_copies = True
            return [self._copy(node, gm, gm.dims, loops)]
        if isinstance(node, isa.ScalarAccess):
            if not node.region.buffer.is_local:
                return [(GM, 0, 0, self._spans(node.region, loops), None, node)]
            return [(WORK, 0, 0, self._feed(each_ub_work(node, costs, loops)), None, node)]
        if isinstance(node, isa.Arithmetic):
            return self._fixed(WORK, 0, 0, repeat(costs.arithmetic(node)), node)
        if isinstance(node, isa.Prologue):
            return [(WORK, 0, 0, repeat(costs.prologue(node)), None, node)]
        if isinstance(node, isa.Cube):
            return [self._cube(node, loops)]
        if isinstance(node, isa.Vector):
            if durations := self._launch.vector_durations(node, loops):
                return [(WORK, int(node.pipe), costs.dispatch(node), self._feed(durations), None, node)]
            return self._fixed(WORK, node.pipe, costs.dispatch(node), repeat(costs.vector(node, ())), node)
        if isinstance(node, isa.Barrier):
            return (
                self._drain(node)
                if node.pipe is None
                else self._fixed(DRAIN, node.pipe, dispatch, None, node)
            )
        if isinstance(node, isa.Preload | isa.Clean):
            return [(GM, 0, 0, self._spans(node.region, loops), None, node)]
        if isinstance(node, isa.DataBarrier):
            return [(GM, 0, 0, repeat(None), None, node)]
        if isinstance(node, isa.FetchTiling):
            fetch = self._copy(tiling_copy(node), _tiling_span(node), (), loops)
            unpack = (WORK, 0, 0, repeat(Work(ns(costs.hardware.launch.tiling_ns))), None, node)
            return [(*fetch[:-1], node), *self._drain(node), unpack]
        if (sync := sync_of(node)) and isinstance(node, isa.CrossCore):
            program = self._launch.program
            sides = own_side(node, self._core, program), members(node, self._core, len(program.cores))
            meeting = self._launch.meeting(sync.counter, *(sides if sync.signals else sides[::-1]))
            if sync.signals:
                return [(ARRIVE, int(sync.pipe), dispatch, meeting, None, node)]
            return [(WAIT, int(sync.pipe), dispatch, meeting.channels[self._core], meeting, node)]
        if sync:
            self._has_mutexes = True
            return [(MUTEX, int(sync.pipe), dispatch, sync, None, node)]
        assert isinstance(node, isa.Mark), node
        return [(MARK, 0, 0, node.label, None, node)]

    def _cube(self, work: isa.Cube, loops: Loops) -> Op:
        self._last[work.pipe] = work
        costs = as_cube_costs(self._costs)
        if copy := gm_copy(work):
            gm = copy.gm
            assert isinstance(gm, Span | MovingSpan)
            self._launch.has_copies = True
            return (*self._copy(copy, gm, gm.dims, loops)[:-1], work)
        return PIPED, int(work.pipe), costs.dispatch_ps, costs.hold_ps(work), costs.latency_ps(work), work

    def _lead_ps(self, pipe: int) -> int:
        producer, mmad = self._last.get(pipe), self._last.get(Pipe.M)
        return self._launch.cube_costs[self._core].lead_ps(producer, mmad) if producer and mmad else 0

    def _spans(self, region: Region | None, loops: Loops) -> Iterator[Span | None]:
        if region is None:
            return repeat(None)
        first = region.at([trips[0] for trips in loops])
        self._launch.extents.append(((first.stop - first.start) // MAX_PIECES, prod(map(len, loops))))
        if isinstance(region, PhasedSpan):
            return self._feed(map(region.at, each_trip(loops)))
        starts = self._feed(each_address(region.start, loops))
        return map(Span, repeat(region.buffer), starts, repeat(region.length), repeat(region.dims))

    def _drain(self, instruction: Instruction) -> list[Op]:
        """The scalar unit waits for each other pipe."""
        sets: list[Op] = []
        waits: list[Op] = []
        for pipe in self._pipes:
            channel = self._channels[-pipe]
            sets.append((SET, pipe, self._costs.dispatch_ps, channel, None, instruction))
            waits.append((WAIT, 0, 0, channel, None, instruction))
        return sets + waits


def _tiling_span(fetch: isa.FetchTiling) -> Span:
    return Span(_TILING, 0, fetch.bytes)


def tiling_copy(fetch: isa.FetchTiling) -> isa.Copy:
    """The copy that brings the tiling data in. Only its GM side has a meaning."""
    return isa.Copy(fetch.line, Pipe.MTE2, _NOWHERE, _tiling_span(fetch))


def _only_streams(body: Block) -> bool:
    """Whether a core does nothing but many copies on one pipe, so that their dispatch times do not matter."""
    pipes = set()
    for instruction, _ in recorded(body):
        if isinstance(instruction, isa.Copy):
            pipes.add(instruction.pipe)
        elif not isinstance(instruction, isa.FetchTiling | isa.Barrier):
            return False
    return len(pipes) == 1 and count_instructions(body) >= TRAIN_MIN_INSTRUCTIONS


def _chain_mutexes(ops: Iterator[Op]) -> Iterator[Op]:
    """Holders follow program order, so each unlock is a flag for whoever needs the mutex next."""
    released: dict[Hashable, Channel] = {}
    for op in ops:
        kind, pipe, cost, sync, _, instruction = op
        if kind != MUTEX:
            yield op
            continue
        earlier = released.pop(sync.counter, None) if sync.waits else None
        if earlier:
            yield WAIT, pipe, cost, earlier, None, instruction
        elif not sync.signals:
            yield WORK, 0, 0, repeat(Work(cost)), None, instruction
        if sync.signals:
            released[sync.counter] = Channel()
            yield SET, pipe, 0 if earlier else cost, released[sync.counter], None, instruction
