"""Kernels made at random from ordinary Python, as source text. Each takes `loop`: `core.loop` or `range`."""

import random
import textwrap

PRELUDE = """
import collections, dataclasses, enum, functools, itertools, math, random, types
import numpy as np

TOTAL = 0
BOX = [0]
def bump():
    global TOTAL
    TOTAL += 1
    return TOTAL
def bump_box():
    BOX[0] += 1
    return BOX[0]
def make_counter():
    count = 0
    def tick():
        nonlocal count
        count += 1
        return count
    return tick
def with_default(seen=[]):
    seen.append(0)
    return len(seen)
def with_attribute():
    with_attribute.calls += 1
    return with_attribute.calls
with_attribute.calls = 0
class Counter:
    shared = 0
    def __init__(self):
        self.own = 0
    def tick(self):
        self.own += 1
        return self.own
    @classmethod
    def tick_class(cls):
        cls.shared += 1
        return cls.shared
    @property
    def ticked(self):
        return self.tick()
    def __getitem__(self, key):
        return self.tick()
class Slotted:
    __slots__ = ("n",)
@dataclasses.dataclass
class Data:
    n: int = 0
    def tick(self):
        self.n += 1
        return self.n
class Tally(dict):
    def __missing__(self, key):
        return 0
class Mode(enum.Enum):
    ONLY = 1
    def tick(self):
        return bump_box()
Pair = collections.namedtuple("Pair", "first second")
MODULE = types.ModuleType("settings")
MODULE.n = 0
def counting():
    yield from itertools.count()
def ceil(a, b):
    return -(-a // b)
"""

# Set-up, statements in the body, and an expression that moves on from trip to trip.
STATES = {
    "global": ("", "", "bump()"),
    "global list": ("", "", "bump_box()"),
    "closure": ("tick = make_counter()", "", "tick()"),
    "default": ("", "", "with_default()"),
    "function attribute": ("", "", "with_attribute()"),
    "bound method": ("tick = Counter().tick", "", "tick()"),
    "class attribute": ("", "Counter.shared += 1", "Counter.shared"),
    "class method": ("", "", "Counter.tick_class()"),
    "property": ("c = Counter()", "", "c.ticked"),
    "subscript": ("c = Counter()", "", "c[0]"),
    "getattr": ("c = Counter()", "", "getattr(c, 'ti' + 'ck')()"),
    "slots": ("s = Slotted(); s.n = 0", "s.n += 1", "s.n"),
    "dataclass": ("d = Data()", "", "d.tick()"),
    "dict subclass": ("t = Tally()", "t[0] += 1", "t[0]"),
    "enum method": ("", "", "Mode.ONLY.tick()"),
    "named tuple": ("p = Pair([0], 0)", "p.first[0] += 1", "p.first[0]"),
    "module": ("", "MODULE.n += 1", "MODULE.n"),
    "random": ("rng = random.Random(1)", "", "rng.randrange(1000)"),
    "random module": ("random.seed(1)", "", "random.randrange(1000)"),
    "numpy random": ("rng = np.random.default_rng(1)", "", "int(rng.integers(1000))"),
    "iterator": ("it = itertools.count()", "", "next(it)"),
    "generator": ("tick = counting().__next__", "", "tick()"),
    "partial": ("tick = functools.partial(Counter.tick, Counter())", "", "tick()"),
    "cache": ("tick = functools.lru_cache(0)(make_counter())", "", "tick()"),
    "append": ("seen = []; add = seen.append", "add(0)", "len(seen)"),
    "deep": ("deep = [[[[[[0] * 100]]]]]", "deep[0][0][0][0][0][99] += 1", "deep[0][0][0][0][0][99]"),
    "array": ("a = np.zeros(3, int)[1:]", "a += 1", "int(a[1])"),
    "on the core": ("core.n = 0", "core.n += 1", "core.n"),
    "local": ("n = 0", "n += 1", "n"),
    "late local": ("n = 0", "n += 1 if i >= K else 0", "n"),
    "toggle": ("n = 0", "n = 1 - n", "n"),
    "rotation": ("ring = collections.deque([0, 5, 11])", "ring.rotate()", "ring[0]"),
    "running sum": ("n = 0", "n += i", "n"),
    "first index": ("first = None", "first = i if first is None else first", "i - first"),
    "marked index": ("mark = 0", "mark = i if i == K else mark", "i - mark"),
    "last index": ("last = older = 0", "older, last = last, i", "i + older"),
    "handler": ("n = 0", "try:\n    [][0]\nexcept IndexError:\n    n = bump_box()", "0"),
    "comprehension": ("", "", "sum([bump_box() for _ in range(2)])"),
    "lambda": ("", "", "(lambda: bump())()"),
    "none": ("", "", "i"),
}
EXPRESSIONS = [
    *(
        "i * 64 + j",
        "(i + K) % 3 * 1000",
        "i // K + j",
        "min(i * K, 50)",
        "ceil(i, K)",
        "abs(K - i)",
        "i * j",
    ),
    *(
        "np.minimum(i, 30)",
        "np.maximum(K, i) * 2",
        "np.int64(K) * i",
        "np.clip(i, 3, 20)",
        "np.array([i, 2]).sum()",
    ),
    *("np.uint8(9) * (i % 200)", "np.int32(2**26) * i // 2**26 + 64", "np.prod([i, 2])", "np.add(i, j) % 5"),
    *(
        "~i + 500",
        "+i",
        "i.bit_length()",
        "i << 2",
        "i >> 3",
        "i & 3",
        "i | 1",
        "i ** 2 % 97",
        "divmod(i, K)[1]",
        "(i + j) % 41 * 2",
        "50 - (i * 7 + j * 16) % 32",
        "(i * 2**26 & 0xFFFFFFFF) // 2**26",
        "np.uint8(9) * np.uint8(j) + (i * K) % 100",
        "np.int16(999) * (i + j) // 999 + 40",
    ),
    *(
        "round(i / 3)",
        "math.ceil(i / 4)",
        "int(math.sqrt(i))",
        "len(str(i))",
        "len(f'{i:x}')",
        "int(i < 20.5)",
    ),
    *(
        "int(isinstance(i, int))",
        "int(type(i) is int)",
        "{0: 5}.get(i, 9)",
        "[3, 1, 4][i % 3]",
        "len([0] * (i % 3))",
    ),
    *(
        "int(i in (3, 40))",
        "int(i in range(10, 30))",
        "sum(range(i % 4))",
        "max(j, i, 17)",
        "int(i != j + 25)",
    ),
]
NEWLINE = "\n"
ON_MOVING_UB = [
    "core.adds(wide[i * 16 :], wide[i * 16 :], i, 16)",
    "core.duplicate(wide[640:], 0, 32)",
    "core.data_copy(wide.view('uint8')[i * 32 :], x, 32)",
    "core.data_copy(y, wide.view('uint8')[(300 - i) * 32 :], 64)",
    "if i > 60: core.get_value(wide[0])",
]


def source(seed, state=None):
    rng = random.Random(seed)
    setup, step, moved = STATES[state or rng.choice([*STATES, *["none"] * 20])]
    address, stored, gate = (rng.choice(EXPRESSIONS[:1] * 20 + EXPRESSIONS) for _ in range(3))
    due = rng.choice(["n_ % 37 == 0", "n_ == 45", "n_ > 50", "n_ % 2"])
    trips = rng.choice(["100", "3, 90", "0, 300, 3", "99, 20, -1"])
    header = rng.choice(
        [
            *[f"for i in loop({trips}):\n    for j in (0,):"] * 4,
            f"for i in loop({trips}):\n    for j in loop({rng.choice(['5', 'i % 6', '2, 9'])}):",
            f"for j in loop(5):\n    for i in loop({trips}):",
            f"for j, i in enumerate(loop({trips})):\n    if True:",
            f"for j, i in zip(loop(70), loop({trips})):\n    if True:",
        ]
    )
    body = f"""
{step}
core.data_copy(tile, x[({address}) * 32 :], 64)
if {due.replace("n_", f"({moved})")}:
    core.set_value(tile[0], core.get_value(y[i]) + j)
if ({gate}) > {rng.randrange(60)}:
    core.set_value(y[j], {stored})
{rng.choice(["", "", "", "if i == 77: break", "if i % 5 == 0: continue"])}
{NEWLINE.join(rng.sample(ON_MOVING_UB, rng.choice([0, 0, 2, 3, 4])))}
core.scalar_ops(1)
"""
    kernel = f"""
tile, wide = core.local_tensor("uint8", 256), core.local_tensor("float16", 8192)
{setup}
{header}
{textwrap.indent(body, " " * 8)}
core.get_value(x[i + j + BOX[0]])
core.get_value(x[{moved}])
core.set_value(wide[0], 0)
"""
    return (
        f"{PRELUDE}\nK = {rng.randint(2, 9)}\ndef kernel(core, loop, x, y):{textwrap.indent(kernel, '    ')}"
    )


def kernel_of(text):
    """With state of its own."""
    namespace = {"__name__": "generated"}
    exec(compile(text, "generated.py", "exec"), namespace)
    return namespace["kernel"]
