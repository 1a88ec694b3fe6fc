"""Line counts and both caches against twins that go byte by byte and line by line."""

import random
from collections import OrderedDict, deque

import msgspec
import pytest
from building import run

from npusim.platforms import load_platform
from npusim.program.memory import Buffer, Span
from npusim.timing.dcache import DataCache
from npusim.timing.l2 import L2Cache
from npusim.timing.lines import distinct_lines, first_lines, last_lines, line_mask, lines_moved

GM = Buffer("GM", "x", 0, 2**30)


def random_span(rng, most_dims=1):
    length = rng.choice([1, 2, 4, 14, 64, 200])
    dims = [
        (rng.choice([0, 1, 5, 40, 300]), rng.choice([0, 4, 60, 64, 101, 404, 4096])) for _ in range(most_dims)
    ]
    dims = [(min(count, 40 if level else 300), pitch) for level, (count, pitch) in enumerate(dims)]
    return Span(GM, rng.randrange(3000), length, tuple(dims[: rng.randint(0, most_dims)]))


def lines_by_burst(span, line):
    return [
        range(start // line, (start + span.length - 1) // line + 1) for start in span.burst_starts().tolist()
    ]


def lines_in_order(span, line):
    return list(dict.fromkeys(number for burst in lines_by_burst(span, line) for number in burst))


@pytest.mark.parametrize("line", [64, 128, 512])
def test_line_counts(line):
    rng = random.Random(line)
    for _ in range(400):
        span = random_span(rng, 2)
        lines = lines_in_order(span, line)
        assert lines_moved(span, line) == sum(map(len, lines_by_burst(span, line)))
        assert distinct_lines(span, line) == len(lines)
        assert line_mask(span, line) == sum(1 << number - span.start // line for number in lines)
        if len(span.dims) < 2:
            assert first_lines(span, line, 7) == lines[:7]
            assert not lines or last_lines(span, line, 7).tolist() == lines[-7:]


@pytest.mark.parametrize("seed", range(10))
def test_l2_is_first_in_first_out(seed):
    rng, capacity, page = random.Random(seed), 150, 64
    cache, fills, held = L2Cache(capacity, page), deque(), {}
    for _ in range(300):
        first, mask = rng.randrange(400), rng.getrandbits(rng.choice([1, 10, 100]))
        write, allocate = rng.random() < 0.4, rng.random() < 0.8
        units = [first + bit for bit in range(100) if mask >> bit & 1]
        missed, written = [unit for unit in units if unit not in held], 0
        if allocate:
            for number in sorted({unit // page for unit in missed}):
                fills.append([unit for unit in missed if unit // page == number])
            held |= {unit: write or held.get(unit, False) for unit in units}
            while len(held) > capacity:
                written += sum(held.pop(unit) for unit in fills.popleft())
        assert cache.access(first, mask, write, allocate) == (len(missed), written)


@pytest.mark.parametrize("seed", range(10))
def test_each_set_of_the_dcache_is_least_recently_used(seed):
    rng, (count, ways) = random.Random(seed), [(1, 16), (8, 2), (128, 4), (6, 3), (64, 4)][seed % 5]
    spec = load_platform("a2").hardware.dcache
    cache = DataCache(msgspec.structs.replace(spec, bytes=64 * count * ways, ways=ways))
    sets = [OrderedDict() for _ in range(count)]
    for _ in range(120):
        span, write, action = random_span(rng), rng.random() < 0.5, rng.random()
        if rng.random() < 0.1:
            span = Span(GM, 4 * rng.randrange(10**6), 4, ((3000, rng.choice([4100, 8192, 8196, 512, 196])),))
        if action < 0.15:
            dirty = sum(sets[line % count].pop(line, False) for line in lines_in_order(span, 64))
            assert cache.clean(span) == dirty
        elif action < 0.3:
            assert cache.clean(None) == sum(sum(held.values()) for held in sets)
            sets = [OrderedDict() for _ in range(count)]
        else:
            misses = evicted = 0
            for line in lines_in_order(span, 64):
                held = sets[line % count]
                misses += line not in held
                held[line] = held.pop(line, False) or write
                if len(held) > ways:
                    evicted += held.popitem(last=False)[1]
            assert cache.access(span, write) == (misses, evicted)


@pytest.mark.parametrize("pitch", [4, 64, 200, 512, 5000])
@pytest.mark.parametrize("access", ["load", "store"])
def test_a_strided_loop_takes_as_long_as_its_single_accesses(pitch, access):
    def kernel(views):
        def body(core, x, y):
            for view in views(y):
                core.get_value(view) if access == "load" else core.set_value(view, 1)
            core.data_cache_clean_and_invalid()

        return body

    whole = run(kernel(lambda y: [y[: 1500 * pitch : pitch]]))
    single = run(kernel(lambda y: [y[i * pitch] for i in range(1500)]), exact=True)
    assert whole.duration_us == pytest.approx(single.duration_us, rel=0.03)
    assert whole.traffic["hbm_read_bytes"] == pytest.approx(single.traffic["hbm_read_bytes"], rel=0.02)


@pytest.mark.parametrize("slots", [1, 2, 5])
def test_posted_stores_keep_their_slots_busy(slots):
    def kernel(core, x, y):
        core.mark("start")
        core.set_value(y[: 1000 * 512 : 512], 1)
        core.data_sync_barrier()
        core.mark("stop")

    hardware = load_platform("a2").hardware
    issue, fill = (
        hardware.scalar.gm_access_cycles / hardware.clock_mhz,
        (hardware.dcache.miss_ns + hardware.hbm.latency_ns) / 1000,
    )
    now, free = 0, [0] * slots
    for _ in range(1000):
        now = max(now + issue, min(free))
        free[free.index(min(free))] = now + fill
    simulated = run(kernel, overrides={"dcache.fills_in_flight": slots}).between("start", "stop")
    assert simulated == pytest.approx(max(free), rel=0.005)
