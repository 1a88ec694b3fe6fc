"""The time of work that stays inside a core."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import gcd
from typing import Any

from npusim.platforms import Hardware
from npusim.program.instructions import (
    Arithmetic,
    Copy,
    Flag,
    Instruction,
    Load,
    Pass,
    Prologue,
    ScalarAccess,
    Vector,
)
from npusim.program.memory import BLOCK_BYTES, Buffer
from npusim.program.units import VECTOR_CORE, Pipe, PipeRow
from npusim.timing.scalar_unit import ScalarUnit, Work

PS_PER_NS = 1000
PS_PER_US = 1_000_000
SCALAR_COSTS = {
    "plain": "op_cycles",
    "integer": "op_cycles",
    "multiply": "multiply_cycles",
    "divide": "divide_cycles",
    "float": "float_cycles",
    "branch": "branch_cycles",
    "stack": "stack_cycles",
    "queue": "queue_call_cycles",
}
"""The key under `scalar` for each class of work."""
_HIDING = ("plain", "integer", "multiply")
_BLOCKS_PER_REPEAT = 8

_Layout = tuple[int, int, int, int]
"""An operand's first bank group, its bank, and its block and repeat strides."""


def ns(nanoseconds: float) -> int:
    return round(nanoseconds * PS_PER_NS)


def ps_per_byte(bandwidth_gb_s: float) -> float:
    return PS_PER_NS / bandwidth_gb_s


class Costs:
    """Cycle counts of one chip, in picoseconds. `pipes` has each pipe's section of the platform."""

    def __init__(self, hardware: Hardware, pipes: Iterable[PipeRow] = VECTOR_CORE.pipes) -> None:
        self.hardware = hardware
        self.pipes: dict[Pipe, Any] = {row.pipe: row.spec(hardware) for row in pipes}
        self.cycle_ps = PS_PER_US / hardware.clock_mhz
        self.flag_ps = self.cycles(hardware.sync.flag_cycles)
        self.set_hold_ps = ns(hardware.mte.set_hold_ns)
        self.dispatch_ps = max(self.cycles(hardware.scalar.dispatch_cycles), 1)
        self.queue_call_ps = self.dispatch_ps + self.cycles(hardware.scalar.queue_call_cycles)
        self._accesses: dict[tuple[Buffer, bool | None, int], Work] = {}

    def way(self, copy: Copy) -> object:
        """What, beyond its pipe and its shape, sets the time of a copy on this chip."""
        return None

    def cycles(self, cycles: float) -> int:
        return round(cycles * self.cycle_ps)

    def dispatch(self, instruction: Instruction) -> int:
        """The scalar unit's time to issue an instruction for a pipe."""
        if isinstance(instruction, Vector) and instruction.counted:
            return self.dispatch_ps + self.cycles(self.hardware.scalar.count_cycles)
        if isinstance(instruction, Flag) and instruction.issuer == "unit":  # no instruction at all
            return 0
        from_queue = isinstance(instruction, Flag) and instruction.issuer == "queue"
        return self.queue_call_ps if from_queue else self.dispatch_ps

    def scalar_unit(self) -> ScalarUnit:
        scalar, each = self.hardware.scalar, self.cycle_ps
        return ScalarUnit(scalar.op_cycles * each, scalar.float_cycles * each, scalar.in_place_cycles * each)

    def arithmetic(self, instruction: Arithmetic) -> Work:
        kind, count = "divide" if instruction.divide else instruction.kind, instruction.count
        time_ps = self.cycles(count * getattr(self.hardware.scalar, SCALAR_COSTS[kind]))
        return Work(0, time_ps, count * (kind == "plain")) if kind in _HIDING else Work(time_ps)

    def prologue(self, prologue: Prologue) -> Work:
        spec = self.hardware.launch
        parts = (
            spec.queues_ns * prologue.queues,
            spec.cold_ns * prologue.cold,
            spec.block_ns * prologue.later,
        )
        return Work(ns(sum(parts)))

    def access(self, access: ScalarAccess, count: int) -> Work:
        """A scalar loop over `count` elements, apart from any wait for GM."""
        key = access.region.buffer, access.grouped if type(access) is Load else None, count
        return self._accesses.get(key) or self._accesses.setdefault(key, self._access(access, count))

    def _access(self, access: ScalarAccess, count: int) -> Work:
        scalar, buffer, loads = self.hardware.scalar, access.region.buffer, count * isinstance(access, Load)
        if not buffer.is_local:
            time_ps = self.cycles(count * scalar.gm_access_cycles)
            return Work(time_ps, -time_ps, 0, loads, count - loads)
        time_ps = round(count * self.ub_element_ps(access))
        shared_ps = scalar.ub_load_wait_cycles * self.cycle_ps * (isinstance(access, Load) and access.grouped)
        return Work(time_ps, -time_ps, 0, loads, count - loads, buffer.address, shared_ps)

    def ub_element_ps(self, access: ScalarAccess) -> float:
        """One element of a scalar loop on UB. A load that follows another shares its wait."""
        scalar = self.hardware.scalar
        if not isinstance(access, Load):
            return scalar.ub_store_cycles * self.cycle_ps
        return (scalar.ub_load_cycles + (0 if access.grouped else scalar.ub_load_wait_cycles)) * self.cycle_ps

    def local_copy(self, copy: Copy) -> int:
        """A copy between two memories of one core."""
        spec = self.pipes[copy.pipe]
        cycles = max(copy.src.at(()).bytes / spec.bytes_per_cycle, spec.issue_cycles)
        return self.cycles(cycles) + ns(spec.latency_ns)

    def vector(self, vector: Vector, trips: Sequence[int]) -> int:
        """Start-up, then each repeat at the pace of the slowest of the units, UB's ports and its banks."""
        spec, ub = self.pipes[vector.pipe], self.hardware.ub
        if vector.passes:
            return self.cycles(spec.startup_cycles + sum(map(self._loop_cycles, vector.passes)))
        work: list[float] = [getattr(spec.repeat_cycles, name) for name in vector.work]
        operands = (*vector.dst, *vector.src)
        accesses = len(operands) if vector.ub_accesses is None else vector.ub_accesses
        each = max(sum(work) / spec.issue_width, *work, accesses * spec.ub_access_cycles)
        if ub.register_groups:
            strides = [(operand.block_stride, n < len(vector.dst)) for n, operand in enumerate(operands)]
            each = max(each, self._stride_cycles(strides))
        if ub.bank_groups and vector.repeats:
            starts = [operand.region.at(trips).start for operand in operands]
            layouts = tuple(
                (
                    start // BLOCK_BYTES % ub.bank_groups,
                    start // ub.bank_span_bytes,
                    o.block_stride,
                    o.repeat_stride,
                )
                for start, o in zip(starts, operands, strict=True)
            )
            writes, period = len(vector.dst), min(vector.repeats, ub.bank_groups)
            shared = _shared_sources(starts[writes:], layouts[writes:])
            conflicts = _bank_cycles(
                layouts[:writes], shared, period, ub.bank_groups, ub.read_write_conflict_cycles
            )
            paced = [max(each, cycles) for cycles in conflicts]
            whole, rest = divmod(vector.repeats, period)
            return self.cycles(spec.startup_cycles + whole * sum(paced) + sum(paced[:rest]))
        return self.cycles(spec.startup_cycles + vector.repeats * each)

    def _loop_cycles(self, trips: Pass) -> float:
        """Trips overlap as far as the window of operations reaches, and never along a carried chain.

        A loop with a chain has to fill and drain. For a lone operation, the function's start-up covers that.
        """
        spec = self.hardware.vector
        work: list[float] = [getattr(spec.repeat_cycles, name) for name in trips.work]
        chain = max(trips.carried, trips.depth * min(len(work) / spec.window_ops, 1))
        each = max(
            sum(work) / spec.issue_width,
            *work,
            trips.ub_accesses * spec.ub_access_cycles,
            chain * spec.dependent_cycles,
            self._stride_cycles(trips.strides),
        )
        return trips.count * each + spec.loop_cycles * (trips.count > 1 and trips.depth + trips.carried > 1)

    def _stride_cycles(self, strides: Iterable[tuple[int, bool]]) -> float:
        """A group of banks serves one write or two reads a cycle, and a register has eight blocks."""
        groups = self.hardware.ub.register_groups
        crowds = [(gcd(stride, groups), write) for stride, write in strides if stride and groups]
        return sum(crowd / (1 if write else 2) for crowd, write in crowds if crowd > 1)


def _shared_sources(starts: Sequence[int], layouts: Sequence[_Layout]) -> tuple[_Layout, ...]:
    """Sources that are the same bytes are read once."""
    return tuple(layout for _, layout in dict.fromkeys(zip(starts, layouts, strict=True)))


@lru_cache(maxsize=4096)
def _bank_cycles(
    writes: tuple[_Layout, ...],
    reads: tuple[_Layout, ...],
    repeats: int,
    groups: int,
    read_write_cycles: float,
) -> tuple[float, ...]:
    """The least cycles for each repeat: a group serves one read and one write a cycle.

    Reading and writing one bank costs extra, unless the two operands lie in exactly the same banks.
    """

    def banks(layout: _Layout, repeat: int) -> list[tuple[int, int]]:
        group, bank, block_stride, repeat_stride = layout
        blocks = range(_BLOCKS_PER_REPEAT if block_stride else 1)
        return [((group + repeat * repeat_stride + block * block_stride) % groups, bank) for block in blocks]

    cycles = []
    for repeat in range(repeats):
        written, read = ([banks(layout, repeat) for layout in side] for side in (writes, reads))
        loads = [Counter(group for operand in side for group, _ in operand) for side in (written, read)]
        clash = any(dst != src and set(dst) & set(src) for dst in written for src in read)
        cycles.append(max(1 + read_write_cycles * clash, *loads[0].values(), *loads[1].values(), 1))
    return tuple(cycles)
