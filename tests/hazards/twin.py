"""The hazard checker's slow, obvious twin: a graph of every event, sets of bytes, and all pairs."""

from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import combinations
from typing import NamedTuple

from npusim.program import instructions as isa
from npusim.program.program import unroll
from npusim.program.units import Pipe

WORK = (isa.Copy, isa.Vector, isa.ScalarAccess, isa.Clean, isa.Preload, isa.DataBarrier)


class Access(NamedTuple):
    """`begin` and `done` are instructions, as (core, index); `done` is None for a store that stays dirty."""

    instruction: isa.Instruction
    pipe: Pipe
    space: object
    addresses: frozenset
    write: bool
    at: tuple
    begin: tuple
    done: tuple | None
    cached: bool = False


def addresses(span):
    return frozenset(int(start) + offset for start in span.burst_starts() for offset in range(span.length))


def pipe_of(instruction):
    if isinstance(instruction, isa.Flag):
        return instruction.src if isinstance(instruction, isa.SetFlag) else instruction.dst
    if isinstance(instruction, isa.Vector):
        return Pipe.V
    return getattr(instruction, "pipe", None) or Pipe.S


def edges(cores):
    """For each event, those that come before it. A pipe passes an instruction at `go`; its work is over at
    `done`, and a signal is given at `fire`."""
    before, arrivals, awaits = defaultdict(list), defaultdict(list), []
    for core, steps in enumerate(cores):
        latest, sets, waits, counts = {}, defaultdict(list), defaultdict(list), defaultdict(int)
        for index, (node, _) in enumerate(steps):
            pipe, earlier = pipe_of(node), [(core, i, n) for i, (n, _) in enumerate(steps[:index])]
            go, fire = ("go", core, index), ("fire", core, index)
            work = [("done", c, i) for c, i, n in earlier if isinstance(n, WORK) and pipe_of(n) is pipe]
            before[go] += [latest[p] for p in (pipe, Pipe.S) if p in latest]
            before["done", core, index].append(go)
            before[fire] += [go, *work]
            latest[pipe] = go
            if isinstance(node, isa.Flag):
                (sets if isinstance(node, isa.SetFlag) else waits)[node.src, node.dst, node.id].append(index)
            elif isinstance(node, isa.Barrier):
                before[go] += work if node.pipe else [("done", c, i) for c, i, _ in earlier]
            elif isinstance(node, isa.Lock) and node.blocking:
                unlocks = [(c, i, n) for c, i, n in earlier if isinstance(n, isa.Unlock) and n.id == node.id]
                before[go] += [("fire", c, i) for c, i, n in unlocks if n.pipe is not pipe]
            elif isinstance(node, isa.CrossCore):
                key = (node.id, core // (node.group or len(cores)), counts[type(node), node.id])
                counts[type(node), node.id] += 1
                if isinstance(node, isa.Await):
                    awaits.append((go, key))
                    continue
                arrivals[key].append(fire)
                last = max((i for _, i, n in earlier if isinstance(n, isa.DataBarrier)), default=-1)
                before[fire] += [("done", c, i) for c, i, n in earlier if i <= last and pipe_of(n) is Pipe.S]
        for flag, indices in waits.items():
            for wait, setter in zip(indices, sets[flag], strict=True):
                before["go", core, wait].append(("fire", core, setter))
    for go, key in awaits:
        before[go] += arrivals[key]
    return before


def ancestors(before):
    """For each event, a bit for each event that comes before it."""
    bits, found = {}, {}
    for number, event in enumerate(TopologicalSorter(before).static_order()):
        bits[event], found[event] = 1 << number, 0
        for other in before.get(event, ()):
            found[event] |= found[other] | bits[other]
    return bits, found


def accesses_of(core, steps, line_bytes):
    def lines(index):
        node, trips = steps[index]
        return {address // line_bytes for address in addresses(node.region.at(trips))}

    def cleans(index, line):
        node = steps[index][0]
        return isinstance(node, isa.Clean) and (node.region is None or line in lines(index))

    def uses_cache(node):
        is_scalar = (
            isinstance(node, isa.Load | isa.Store) and node.cached and node.region.buffer.space == "GM"
        )
        return is_scalar or isinstance(node, isa.Preload)

    for index, (node, trips) in enumerate(steps):
        at = core, index
        for pipe, region, write in isa.accesses(node):
            touched, space = addresses(region.at(trips)), "GM" if region.buffer.space == "GM" else core
            if not uses_cache(node):
                yield Access(node, pipe, space, touched, write, at, at, at)
                continue
            for line in lines(index):
                since = max((i for i in range(index) if cleans(i, line)), default=-1) + 1
                fill = min(i for i in range(since, index + 1) if uses_cache(steps[i][0]) and line in lines(i))
                clean = next((i for i in range(index, len(steps)) if cleans(i, line)), len(steps))
                waits = [
                    (core, i) for i in range(clean, len(steps)) if isinstance(steps[i][0], isa.DataBarrier)
                ]
                part = frozenset(address for address in touched if address // line_bytes == line)
                done = next(iter(waits), None) if write else at
                yield Access(node, pipe, space, part, write, at, (core, fill), done, cached=True)


def racing_lines(program, hardware):
    """The pairs of source lines whose accesses meet with no order."""
    cores, line_bytes = [list(unroll(core.body)) for core in program.cores], hardware.dcache.line_bytes
    bits, earlier = ancestors(edges(cores))
    in_order = {Pipe.S, Pipe.V} if hardware.features.vector_registers else {Pipe.S}

    def precedes(a, b):
        begin = b.at if b.write and not a.write else b.begin
        if a.done and a.at[0] == b.at[0] and a.pipe is b.pipe and a.pipe in in_order:
            return a.done < begin
        return a.done is not None and bool(earlier["go", *begin] & bits["done", *a.done])

    def is_atomic(access):
        node = access.instruction
        return access.space == "GM" and (isinstance(node, isa.Atomic) or bool(getattr(node, "atomic", None)))

    found = set()
    every = [access for core, steps in enumerate(cores) for access in accesses_of(core, steps, line_bytes)]
    for a, b in combinations(every, 2):
        if a.space != b.space or a.at == b.at or not (a.write or b.write) or (is_atomic(a) and is_atomic(b)):
            continue
        if a.cached and b.cached and a.at[0] == b.at[0]:
            continue
        meets = not a.addresses.isdisjoint(b.addresses)
        if a.write and b.write and (a.cached or b.cached):
            meets = bool({x // line_bytes for x in a.addresses} & {x // line_bytes for x in b.addresses})
        if meets and not precedes(a, b) and not precedes(b, a):
            found.add(frozenset((a.instruction.line, b.instruction.line)))
    return found
