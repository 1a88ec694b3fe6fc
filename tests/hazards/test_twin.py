"""Random programs, checked against the twin."""

import itertools
import random

import numpy as np
import pytest
from hazards.twin import addresses, racing_lines

from npusim.hazards import spans
from npusim.hazards import walk as order
from npusim.hazards.check import find_hazards
from npusim.hazards.global_memory import unordered_pairs as pairs
from npusim.platforms import load_platform
from npusim.program import instructions as isa
from npusim.program.instructions import Line
from npusim.program.memory import TENSORS_START, Affine, Buffer, MovingSpan, Span
from npusim.program.program import CoreProgram, Loop, Program
from npusim.program.units import Pipe

GM, UB = Buffer("GM", "x", TENSORS_START, 8192), Buffer("UB", "tile", 0, 1024)
INT32 = np.dtype("int32")
RACES = ("pipe_race", "core_race", "same_value_overlap", "stale_read", "shared_cache_line")


class Maker:
    """A program's cores share `rng`'s choices, and so meet equally often; `own` moves their addresses."""

    def __init__(self, seed, core):
        self.rng, self.own = random.Random(seed), random.Random(seed * 7 + core)
        self.numbers = itertools.count(100 * core)
        self.in_cache = self.rng.random() < 0.5

    def line(self):
        return Line("random.py", next(self.numbers))

    def gm(self, length, rows, depth):
        start = GM.address + 2048 + 4 * self.own.randrange(100)
        dims = ((rows, self.rng.choice([64, 96, 100])),) if rows > 1 else ()
        slopes = tuple(self.rng.choice([0, 32, 64, -32]) for _ in range(depth))
        return MovingSpan(GM, Affine(start, slopes), length, dims) if depth else Span(GM, start, length, dims)

    def ub(self, length, rows=1):
        return Span(UB, 32 * self.rng.randrange(8), length, ((rows, 64),) if rows > 1 else ())

    def work(self, pipe, depth):
        rng, rows = self.rng, self.rng.choice([1, 1, 2])
        if pipe is Pipe.MTE2:
            return isa.Copy(self.line(), pipe, self.ub(32, rows), self.gm(32, rows, depth))
        if pipe is Pipe.MTE3:
            atomic = rng.choice([None, None, ("add", INT32)])
            return isa.Copy(self.line(), pipe, self.gm(32, rows, depth), self.ub(32, rows), atomic=atomic)
        if pipe is Pipe.V:
            dst, src = (isa.Operand(self.ub(32, rows), INT32) for _ in range(2))
            return isa.Vector(self.line(), "copy", ("simple",), 1, (dst,), (src,), lambda x: [x])
        region = self.gm(4, rows, depth) if rng.random() < 0.7 else self.ub(4, rows)
        return rng.choice([isa.Load, isa.Store])(
            self.line(), region, INT32, self.in_cache and rng.random() < 0.8
        )

    def block(self, size, depth):
        rng, nodes = self.rng, []
        for _ in range(size):
            a, b = rng.sample(list(Pipe), 2)
            kind, line = rng.random(), self.line()
            if kind < 0.35:
                nodes.append(self.work(a, depth))
            elif kind < 0.55:
                nodes += [isa.SetFlag(line, a, b, 0), self.work(a, depth), isa.WaitFlag(line, a, b, 0)]
            elif kind < 0.6 and b is not Pipe.S:
                nodes += [isa.WaitFlag(line, a, b, 1), self.work(b, depth), isa.SetFlag(line, a, b, 1)]
            elif kind < 0.72:
                nodes.append(isa.Barrier(line, a or None))
            elif kind < 0.8:
                blocking = rng.random() < 0.8
                nodes += [
                    isa.Lock(line, a, 0, blocking),
                    self.work(a, depth),
                    isa.Unlock(line, a, 0, blocking),
                ]
            elif kind < 0.9 and self.in_cache:
                lines = rng.choice([None, self.gm(4, 2, depth)])
                nodes.append(
                    isa.Preload(line, lines) if lines and rng.random() < 0.3 else isa.Clean(line, lines)
                )
                nodes += [isa.DataBarrier(line)] * (rng.random() < 0.8)
            elif kind < 0.95 and (not depth or rng.random() < 0.2):
                group = rng.choice([0, 2])
                nodes += [isa.Arrive(line, a, group, group), isa.Await(line, b, group, group)]
        return nodes

    def loop(self, depth):
        """A flag that the next trip, or the one after it, waits for makes the trips overlap."""
        a, b = self.rng.sample(list(Pipe), 2)
        turns, line = self.rng.choice([1, 1, 2]), self.line()
        ids = range(2 + 2 * depth, 2 + 2 * depth + turns)
        inner = self.loop(1) if not depth and turns == 1 and self.rng.random() < 0.1 else []
        bodies = tuple(
            (
                isa.WaitFlag(line, a, b, n),
                *self.block(4 // turns // (depth + 1), depth + 1),
                *inner,
                isa.SetFlag(line, a, b, n),
            )
            for n in ids
        )
        loop = Loop(range(7 * turns), bodies)
        return [*(isa.SetFlag(line, a, b, n) for n in ids), loop, *(isa.WaitFlag(line, a, b, n) for n in ids)]

    def core(self):
        return CoreProgram((*self.block(4, 0), *self.loop(0), *self.block(5, 0)), (UB,))


def random_program(seed):
    return Program(tuple(Maker(seed, core).core() for core in range(1 + seed % 3)), (GM,))


@pytest.mark.parametrize("seed", range(60))
def test_races_equal_the_twins(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(pairs, "BATCH", 64)
    hardware = load_platform("a2", {"features.vector_registers": seed % 4 == 0}).hardware
    program = random_program(seed)
    findings = find_hazards(program, hardware)
    found = {frozenset((f.line, f.other_line)) for f in findings if f.kind in RACES}
    assert "deadlock" not in [finding.kind for finding in findings]
    assert found == racing_lines(program, hardware)


def test_skipping_periods_changes_no_finding(monkeypatch):
    hardware, programs = load_platform("950").hardware, [random_program(3 * seed) for seed in range(100, 130)]
    shifts = []
    shift = order.CoreWalk._shift
    monkeypatch.setattr(order.CoreWalk, "_shift", lambda *args: (shifts.append(args[2]), shift(*args)))

    def places():
        found = [find_hazards(program, hardware) for program in programs]
        return [{(f.kind, f.severity, frozenset((f.line, f.other_line))) for f in each} for each in found]

    skipped = places()
    assert sum(distance > 0 for distance in shifts) > 15
    monkeypatch.setattr(order, "MIN_PERIODS", 10**9)
    assert places() == skipped


def test_span_geometry_equals_sets_of_bytes():
    rng = random.Random(0)

    def span():
        dims = tuple((rng.randint(1, 6), rng.randint(-20, 90)) for _ in range(rng.choice([0, 1, 1, 2])))
        return Span(GM, rng.randint(300, 500), rng.randint(1, 40), dims)

    for _ in range(600):
        a, b, unit = span(), span(), rng.choice([1, 16, 64])
        units = [{address // unit for address in addresses(s)} for s in (a, b)]
        assert spans.shared(a, b, unit).tolist() == sorted(units[0] & units[1])
        assert spans.extent(a) == (min(addresses(a)), max(addresses(a)) + 1)
        probe = np.arange(1500)
        offsets = spans.offset_of(a, probe)
        assert spans.address_at(a, offsets[offsets >= 0]).tolist() == sorted(addresses(a))
