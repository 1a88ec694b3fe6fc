"""The DCache and the memories against twins that go byte by byte."""

import random

import numpy as np
from msgspec.structs import replace

from npusim.execution.cache import Cache
from npusim.execution.memory import UNMAPPED, Memory
from npusim.platforms import load_platform
from npusim.program.memory import Buffer, Span

SIZE, LINE, LINES = 2048, 16, 4
GM = Buffer("GM", "x", 0, SIZE)


def addresses(span):
    return [int(start) + offset for start in span.burst_starts() for offset in range(span.length)]


class SlowCache:
    def __init__(self, gm):
        self.gm, self.lines = gm, {}

    def line(self, address):
        start = address - address % LINE
        if start not in self.lines and len(self.lines) == LINES:
            self.drop(next(iter(self.lines)))
        self.lines[start] = self.lines.pop(start, None) or {
            "data": self.gm[start : start + LINE],
            "dirty": False,
        }
        return self.lines[start]

    def drop(self, start, discard=False):
        line = self.lines.pop(start)
        if line["dirty"] and not discard:
            self.gm[start : start + LINE] = line["data"]


def test_the_cache_equals_its_twin():
    rng = random.Random(1)
    spec = replace(load_platform("a2").hardware.dcache, bytes=LINE * LINES, line_bytes=LINE)
    gm = Memory(0, np.zeros(SIZE, np.uint8))
    cache, slow = Cache(spec, gm), SlowCache([0] * SIZE)
    for _ in range(1500):
        length = rng.choice([1, 2, 4, 8])
        dims = ((rng.choice([1, 2, 5, 60]), length * rng.randint(0, 3)),)
        span, action = Span(GM, rng.randrange(100), length, dims), rng.random()
        data = np.frombuffer(rng.randbytes(rng.choice([span.bytes, length])), np.uint8)
        values = zip(addresses(span), np.resize(data, span.bytes).tolist(), strict=True)
        if action < 0.3:
            assert cache.load(span).tolist() == [slow.line(a)["data"][a % LINE] for a in addresses(span)]
        elif action < 0.65:
            cache.store(span, data)
            for address, value in values:
                line = slow.line(address)
                line["data"][address % LINE], line["dirty"] = value, True
        elif action < 0.85:
            gm.write(span, data)
            for address, value in values:
                slow.gm[address] = value
        else:
            everything, discard = rng.random() < 0.3, rng.random() < 0.3
            cache.clean(None if everything else span, discard)
            for start in list(slow.lines):
                if everything or any(start <= address < start + LINE for address in addresses(span)):
                    slow.drop(start, discard)
        assert gm.bytes.tolist() == slow.gm


def test_strided_views_equal_single_bytes():
    rng = random.Random(2)
    memory, slow, strays = Memory(100, np.zeros(200, np.uint8)), dict.fromkeys(range(100, 300), 0), 0
    for _ in range(500):
        dims = tuple((rng.randint(0, 4), rng.randint(-10, 40)) for _ in range(rng.randrange(4)))
        span = Span(GM, rng.randint(90, 250), rng.randint(1, 12), dims)
        assert memory.read(span).tolist() == [slow.get(address, UNMAPPED) for address in addresses(span)]
        data = np.frombuffer(rng.randbytes(span.bytes), np.uint8)
        keep = rng.choice([None, data % 3 == 0])
        memory.write(span, data, keep)
        for index, address in enumerate(addresses(span)):
            if keep is None or not keep[index]:
                strays += address not in slow
                slow.update({address: data[index]} if address in slow else {})
    assert (memory.bytes.tolist(), memory.stray_bytes) == (list(slow.values()), strays)
