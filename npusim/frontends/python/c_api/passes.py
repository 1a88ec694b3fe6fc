"""What a vector function costs: its passes, each as slow as its own operations and UB accesses."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from npusim.platforms import Hardware
from npusim.program.instructions import Instruction, Vector
from npusim.program.operations.vector_function import Compute, Move


class Use(NamedTuple):
    """One register call. `work` is its entry of `vector.repeat_cycles`, and a load or store has a `site`."""

    work: str | None
    site: Hashable = None


class Pass(NamedTuple):
    work: tuple[str, ...]
    ub_accesses: float

    def cycles(self, hardware: Hardware) -> float:
        spec = hardware.vector
        work: list[float] = [getattr(spec.repeat_cycles, name) for name in self.work]
        return max(sum(work) / spec.issue_width, *work, self.ub_accesses * spec.ub_access_cycles)


class Passes(NamedTuple):
    """`repeats` is how often the busiest load or store runs."""

    repeats: int
    counts: Sequence[tuple[Pass, int]]

    def priced(self, vector: Vector, hardware: Hardware) -> Vector:
        """The function's instruction, with its cost filled in."""
        work, ub_accesses = self.mean(hardware)
        return replace(vector, work=work, repeats=self.repeats, ub_accesses=ub_accesses)

    def mean(self, hardware: Hardware) -> Pass:
        """The one pass that, `repeats` times over, takes as long as they all do.

        Loops that follow each other cannot fill each other's idle issue slots. Those slots count as simple
        operations, as do the operations that run less often than `repeats`.
        """
        spec, repeats = hardware.vector, max(self.repeats, 1)
        totals: Counter[str] = Counter()
        for each, count in self.counts:
            for name in each.work:
                totals[name] += count
        work = tuple(name for name, total in totals.items() for _ in range(total // repeats))
        fused = Pass(work, sum(each.ub_accesses * count for each, count in self.counts) / repeats)
        cycles = sum(each.cycles(hardware) * count for each, count in self.counts) / repeats
        slot_cycles = spec.repeat_cycles.simple / spec.issue_width
        if not slot_cycles or cycles - fused.cycles(hardware) < slot_cycles / 2:
            return fused
        busy = sum(getattr(spec.repeat_cycles, name) for name in work) / spec.issue_width
        return fused._replace(work=work + ("simple",) * round((cycles - busy) / slot_cycles))


def split_passes(steps: Iterable[tuple[Instruction, tuple[int, ...]]]) -> Passes:
    """A pass ends where one of its loads or stores comes round again."""
    counts: Counter[Pass] = Counter()
    runs: Counter[Hashable] = Counter()
    work: list[str] = []
    sites: set[Hashable] = set()
    for name, site in (_use(step) for step, _ in steps):
        if site in sites:
            counts[Pass(tuple(work), len(sites))] += 1
            work, sites = [], set()
        if site is not None:
            sites.add(site)
            runs[site] += 1
        if name:
            work.append(name)
    if work or sites:
        counts[Pass(tuple(work), len(sites))] += 1
    return Passes(max(runs.values(), default=len(counts)), tuple(counts.items()))


def _use(step: Instruction) -> Use:
    if isinstance(step, Move):
        return Use("gather" if step.layout == "indexed" else None, (step.line, step.register, step.writes))
    return Use(step.work if isinstance(step, Compute) else None)
