"""The engine's slow twin: a SimPy process and a Store for each pipe, one instruction at a time.

It shares the cost of each operation and the memory model with the engine, but none of its scheduling,
lowering or loop handling.
"""

from collections import defaultdict

import simpy

from npusim.program import instructions as isa
from npusim.program.program import unroll
from npusim.program.units import Pipe
from npusim.timing.costs import Costs, ns
from npusim.timing.engine import empty_l2
from npusim.timing.lowering import tiling_copy
from npusim.timing.memory import SharedMemory
from npusim.timing.scalar_path import ScalarPath
from npusim.timing.scalar_unit import Work
from npusim.timing.start import prologue, start_times
from npusim.timing.transfer import Transfer

OTHERS = (Pipe.V, Pipe.MTE2, Pipe.MTE3)


class Turn(simpy.Event):
    """Fires after everything else of its instant, in order of core and pipe."""

    def __init__(self, env, delay, rank):
        super().__init__(env)
        self._ok, self._value = True, None
        env.schedule(self, 2 + rank, delay)


class OracleCore:
    def __init__(self, env, index, costs, memory, meetings):
        self.env, self.index, self.costs, self.memory, self.meetings = env, index, costs, memory, meetings
        hardware = costs.hardware
        depths = (hardware.vector.queue_depth, hardware.mte2.queue_depth, hardware.mte3.queue_depth)
        self.places = {
            pipe: simpy.Container(env, init=depth) for pipe, depth in zip(OTHERS, depths, strict=True)
        }
        self.queues = {pipe: simpy.Store(env) for pipe in OTHERS}
        self.flags = defaultdict(lambda: simpy.Store(env))
        self.unit = costs.scalar_unit()
        self.path = ScalarPath(costs, memory, True, self.unit, index)
        self.in_flight = defaultdict(list)
        self.unlocks = {}
        for pipe in OTHERS:
            env.process(self.pipe(pipe))

    def scalar(self, core, start):
        env, costs = self.env, self.costs
        yield env.timeout(start + costs.prologue(prologue(core, "profiled")).fixed_ps)
        previous = None
        for each, trips in unroll(core.body):
            if isinstance(each, isa.Flag):
                sets = isinstance(each, isa.SetFlag)
                action = "set" if sets else "wait"
                yield from self.send(
                    each.src if sets else each.dst,
                    action,
                    (each.src, each.dst, each.id),
                    costs.dispatch(each),
                )
                continue
            yield from self.issue(each, trips, previous)
            previous = each
        yield from self.drain()
        return max(env.now, self.path.idle_ps)

    def issue(self, each, trips, previous):
        env, costs = self.env, self.costs
        if isinstance(each, isa.Copy):
            yield from self.send(each.pipe, "copy", (each, trips))
        elif isinstance(each, isa.Vector):
            yield from self.send(Pipe.V, "work", costs.vector(each, trips), costs.dispatch(each))
        elif isinstance(each, isa.Barrier):
            yield from self.drain() if each.pipe is None else self.send(each.pipe, "drain", None)
        elif isinstance(each, isa.FetchTiling):
            yield from self.send(Pipe.MTE2, "copy", (tiling_copy(each), ()))
            yield from self.drain()
            yield env.timeout(self.unit.run(Work(ns(costs.hardware.launch.tiling_ns))))
        elif isinstance(each, isa.Lock):
            earlier = self.unlocks.pop(each.id, None)
            if earlier:
                yield from self.send(each.pipe, "wait", earlier)
            else:
                yield env.timeout(self.unit.run(Work(costs.dispatch_ps)))
        elif isinstance(each, isa.Unlock):
            self.unlocks[each.id] = object()
            yield from self.send(each.pipe, "set", self.unlocks[each.id])
        elif isinstance(each, isa.CrossCore):
            yield from self.send(each.pipe, "arrive" if isinstance(each, isa.Arrive) else "await", None)
        elif isinstance(each, isa.Arithmetic):
            yield env.timeout(self.unit.run(costs.arithmetic(each)))
        elif isinstance(each, isa.ScalarAccess) and each.region.buffer.space == "UB":
            count = each.region.at(trips).bytes // each.dtype.itemsize
            if isinstance(each, isa.Load):
                assert each.grouped == (isinstance(previous, isa.Load) and previous.region.buffer.is_local)
            yield env.timeout(self.unit.run(costs.access(each, count)))
        else:
            region = getattr(each, "region", None)
            for time_ps in self.path.run(each, region and region.at(trips), env.now):
                yield Turn(env, time_ps - env.now, self.index * 4)
            yield env.timeout(self.path.end_ps - env.now)

    def drain(self):
        for pipe in OTHERS:
            yield from self.send(pipe, "set", pipe)
        for pipe in OTHERS:
            yield self.flags[pipe].get()

    def send(self, pipe, action, operand, cost=None):
        if pipe is not Pipe.S:
            if action not in ("set", "wait", "await"):
                self.unit.end_stretch()
            yield self.places[pipe].get(1)
        yield self.env.timeout(self.costs.dispatch_ps if cost is None else cost)
        if pipe is Pipe.S:
            yield from self.perform(pipe, action, operand)
        else:
            self.queues[pipe].put((action, operand))

    def pipe(self, pipe):
        while True:
            action, operand = yield self.queues[pipe].get()
            holds_its_place = action in ("wait", "await", "drain")
            if not holds_its_place:
                self.places[pipe].put(1)
            yield from self.perform(pipe, action, operand)
            if holds_its_place:
                self.places[pipe].put(1)

    def perform(self, pipe, action, operand):
        env = self.env
        earlier = self.in_flight[pipe] = [event for event in self.in_flight[pipe] if not event.processed]
        if action == "set":
            env.process(self.fire(env.all_of(earlier), self.flags[operand]))
            if earlier and self.costs.set_hold_ps:
                yield env.all_of(earlier) | env.timeout(self.costs.set_hold_ps)
        elif action == "wait":
            yield self.flags[operand].get()
        elif action == "drain":
            yield env.all_of(earlier)
        elif action == "work":
            yield env.timeout(operand)
        elif action == "arrive":
            self.meetings.arrivals[self.index].put(None)
        elif action == "await":
            yield self.meetings.releases[self.index].get()
        else:
            copy, trips = operand
            span = (copy.src if pipe is Pipe.MTE2 else copy.dst).at(trips)
            yield Turn(env, 0, self.index * 4 + pipe)
            released, end, _ = self.memory.copy(
                env.now, Transfer(self.costs, copy, span.length, span.dims), span.start, self.index
            )
            earlier.append(env.timeout(end - env.now))
            yield env.timeout(released - env.now)

    def fire(self, complete, flag):
        yield complete
        yield self.env.timeout(self.costs.flag_ps)
        flag.put(None)


class Meetings:
    def __init__(self, env, cores, latency):
        self.arrivals = [simpy.Store(env) for _ in range(cores)]
        self.releases = [simpy.Store(env) for _ in range(cores)]
        env.process(self.run(env, latency))

    def run(self, env, latency):
        while True:
            yield env.all_of([store.get() for store in self.arrivals])
            yield env.timeout(latency)
            for store in self.releases:
                store.put(None)


def oracle_end_times(program, hardware):
    """When each core ends, from a cold L2 that is too large to evict anything."""
    env, costs, count = simpy.Environment(), Costs(hardware), len(program.cores)
    memory = SharedMemory(hardware, empty_l2(hardware, []))
    meetings = Meetings(env, count, ns(hardware.sync.cross_core_ns))
    processes = [
        env.process(OracleCore(env, index, costs, memory, meetings).scalar(core, start))
        for index, (core, start) in enumerate(zip(program.cores, start_times(hardware, count), strict=True))
    ]
    env.run()
    return [process.value for process in processes]
