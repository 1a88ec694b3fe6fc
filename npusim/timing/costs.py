"""The time of work that stays inside a core."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from npusim.platforms import Hardware
from npusim.program.instructions import Arithmetic, Copy, Flag, Instruction, Load, ScalarAccess, Vector
from npusim.program.memory import BLOCK_BYTES
from npusim.program.units import VECTOR_CORE, Pipe, PipeRow

PS_PER_NS = 1000
PS_PER_US = 1_000_000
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
        self.pipes: dict[Pipe, Any] = {row.pipe: getattr(hardware, row.section) for row in pipes}
        self.cycle_ps = PS_PER_US / hardware.clock_mhz
        self.flag_ps = self.cycles(hardware.sync.flag_cycles)
        self.dispatch_ps = max(self.cycles(hardware.scalar.dispatch_cycles), 1)
        self.queue_call_ps = self.dispatch_ps + self.cycles(hardware.scalar.queue_call_cycles)

    def cycles(self, cycles: float) -> int:
        return round(cycles * self.cycle_ps)

    def dispatch(self, instruction: Instruction) -> int:
        """The scalar unit's time to issue an instruction for a pipe."""
        from_queue = isinstance(instruction, Flag) and instruction.issuer == "queue"
        return self.queue_call_ps if from_queue else self.dispatch_ps

    def arithmetic(self, instruction: Arithmetic) -> int:
        scalar = self.hardware.scalar
        return self.cycles(
            instruction.count * (scalar.divide_cycles if instruction.divide else scalar.op_cycles)
        )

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
        work: list[float] = [getattr(spec.repeat_cycles, name) for name in vector.work]
        operands = (*vector.dst, *vector.src)
        accesses = len(operands) if vector.ub_accesses is None else vector.ub_accesses
        each = max(sum(work) / spec.issue_width, *work, accesses * spec.ub_access_cycles)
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
