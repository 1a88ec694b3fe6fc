"""The time of the cube unit's work."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from npusim.platforms import Hardware
from npusim.program.cube import cube_core
from npusim.program.instructions import Copy, Cube
from npusim.program.memory import Buffer, Dims, Span
from npusim.program.operations.fixpipe import Fixpipe
from npusim.program.operations.fractals import FRACTAL_BYTES, FRACTAL_ROWS, ImageToColumns
from npusim.program.operations.mmad import Mmad
from npusim.program.program import CoreProgram, Program, executions
from npusim.program.units import GM, CoreKind, Pipe
from npusim.timing.costs import Costs, ns
from npusim.timing.in_step import readers_in_step, reads_gm
from npusim.timing.lines import lines_moved
from npusim.timing.transfer import Footprint, Transfer

_PATHS = {
    "l1_l0a": "l0a",
    "l1_l0b": "l0b",
    "l1_l0b_squares": "l0b_squares",
    "l1_scales": "side",
    "l1_bt": "side",
    "l1_fb": "side",
    "l1_ub": "ub",
}
"""The key under `cube.mte1.bytes_per_cycle` for each kind of load."""
_UNTIMED = ("fill_l1", "l1_bt", "l1_fb", "l1_ub", "l0c_l1", "l0c_ub")
_FAST_STRIDES = (1, 2, 4, 8)
_L0C_ROW_BYTES, _L0C_FRACTAL = 64, 1024


def gm_copy(work: Cube) -> Copy | None:
    """The copy that L2 and HBM see, if the work reaches them. Only its GM side has a meaning."""
    if not (work.dst and work.src):
        return None
    dst, src = work.dst[0].region, work.src[0].region
    if GM not in (dst.buffer.space, src.buffer.space):
        return None
    return Copy(work.line, work.pipe, dst, src, work.allocate, atomic=work.atomic)


def untimed(work: Cube) -> str:
    """A name for work of a kind that no published run has."""
    formula = work.formula
    if isinstance(formula, Mmad):
        is_timed = formula.is_scaled or work.work == "mmad_16"
        return "" if is_timed else f"{work.name} on {formula.a_dtype}"
    if isinstance(formula, ImageToColumns):
        axes = formula.window.height, formula.window.width
        return "a 3-D load with a window" * any(axis.taps * axis.stride > 1 for axis in axes)
    if isinstance(formula, Fixpipe) and formula.scaling:
        return "quantisation"
    return work.name * (work.work in _UNTIMED)


class CubeCosts(Costs):
    """The chip as a cube core sees it: its copies take the vector cores' way to memory, at its own rates."""

    def __init__(
        self, hardware: Hardware, contention: float = 0.0, readers: Mapping[Buffer, int] | None = None
    ) -> None:
        """See `_l1_contention`. `readers` says how many cores read a tensor in step with this one."""
        cube, l2 = hardware.cube, hardware.l2
        rate = cube.mte2.bytes_per_cycle / (1 + cube.l1_write_conflict * contention)
        seen = replace(
            hardware,
            cube=replace(cube, mte2=replace(cube.mte2, bytes_per_cycle=rate)),
            mte=replace(hardware.mte, burst_cycles=cube.row_cycles),
            l2=replace(l2, read_bandwidth_gb_s=l2.read_bandwidth_gb_s * cube.l2_read_ratio),
        )
        super().__init__(seen, cube_core(hardware.arch).pipes)
        self.contention, self.readers = contention, readers or {}

    def way(self, copy: Copy) -> object:
        return self.contention, self.least_ps(copy)

    def least_ps(self, copy: Copy) -> int:
        """What a copy needs beside its bytes: a fixpipe's elements, or a read's turns among other cores."""
        cube = self.hardware.cube
        if copy.is_outbound:
            return self.cycles(self._converting_cycles(copy.src.at(())))
        return ns(cube.turn_ns * max(self.readers.get(copy.src.buffer, 1) - cube.free_readers, 0))

    def _converting_cycles(self, source: Span) -> float:
        """Of a fixpipe. Rows of L0C that are not adjacent, as NZ2DN may read, go at a quarter of the rate."""
        skips_rows = (
            source.length == _L0C_ROW_BYTES and bool(source.dims) and source.dims[-1][1] < _L0C_FRACTAL
        )
        return source.bytes / 4 / self.hardware.cube.fix.elements_per_cycle * (4 if skips_rows else 1)

    def hold_ps(self, work: Cube) -> int:
        """How long work keeps its pipe from the next, leaving out any wait for memory."""
        return max(self.cycles(self._cycles(work)), 1)

    def latency_ps(self, work: Cube) -> int:
        """From then until the result can be used. Work that follows at once hides it."""
        cube = self.hardware.cube
        return self.cycles((cube.mac if work.pipe is Pipe.M else cube.mte1).latency_cycles)

    def lead_ps(self, producer: Cube, mmad: Cube) -> int:
        """How long before its producer ends the unit flag may start a consumer, which ends no sooner."""
        if producer is mmad:
            assert isinstance(mmad.formula, Mmad)
            elements = mmad.formula.m * mmad.formula.n
            return self.cycles(elements / self.hardware.cube.fix.elements_per_cycle)
        return self.hold_ps(mmad)

    def _cycles(self, work: Cube) -> float:
        cube, formula = self.hardware.cube, work.formula
        if isinstance(formula, Mmad):
            rate: float = getattr(cube.mac.k_per_cycle, work.work.replace("mmad_", "of_"))
            return work.amount / rate + cube.mac.issue_cycles
        if isinstance(formula, Fixpipe):
            halves = len(set(work.owners)) or 1
            if work.work == "l0c_gm":
                moving = max(work.amount / cube.fix.bytes_per_cycle, cube.fix.issue_cycles)
            else:
                moving = work.amount / halves / cube.fix.local_bytes_per_cycle
            return max(moving, self._converting_cycles(work.src[0].region.at(())) / halves)
        if work.pipe is Pipe.MTE2:
            return max(work.amount / cube.mte2.bytes_per_cycle, cube.mte2.issue_cycles)
        is_image = work.work == "l1_image"
        path = work.dst[0].region.buffer.space.lower() if is_image else _PATHS[work.work]
        cycles: float = work.amount / getattr(cube.mte1.bytes_per_cycle, path)
        if isinstance(formula, ImageToColumns):
            cycles += work.amount / FRACTAL_BYTES * _gathering_cycles(formula)
        return cycles * (1 + cube.l1_read_conflict * bool(self.contention)) + cube.mte1.issue_cycles


class CubeTransfer(Transfer):
    """A read asks for one fill of L2 at a time, with so many requests in flight, or few short copies."""

    free_rounds = 1

    def __init__(self, costs: CubeCosts, copy: Copy, length: int, dims: Dims) -> None:
        super().__init__(costs, copy, length, dims)
        cube = costs.hardware.cube
        requests = lines_moved(self.span(0), costs.hardware.l2.unit_bytes)
        self.follows_fills = self.allocate and not self.write
        shortest = min(costs.cycles(cube.mte2.issue_cycles) / max(self.latency_ps, 1), 1)
        self.rounds = 0 if self.write else max(requests / cube.requests_in_flight, shortest)
        self._least_ps = costs.least_ps(copy)

    def measure(self, phase: int) -> Footprint:
        alone, least_ps = super().measure(phase), self._least_ps
        footprint = self.footprints[phase] = alone._replace(
            stream_ps=max(alone.stream_ps, least_ps - self.latency_ps * (not self.write)),
            hold_ps=max(alone.hold_ps, least_ps),
        )
        return footprint


def transfer_of(costs: Costs, copy: Copy, length: int, dims: Dims, copies: int = 1) -> Transfer:
    if isinstance(costs, CubeCosts):
        return CubeTransfer(costs, copy, length, dims)
    return Transfer(costs, copy, length, dims, copies)


def costs_by_core(program: Program, hardware: Hardware) -> dict[int, CubeCosts]:
    """Of the cube cores."""
    cubes = {index: core for index, core in enumerate(program.cores) if core.kind.name == "cube"}
    readers = readers_in_step(cubes, hardware.cube.free_readers) if cubes else {}
    return {
        index: CubeCosts(hardware, _l1_contention(core, hardware), readers[index])
        for index, core in cubes.items()
    }


def _l1_contention(core: CoreProgram, hardware: Hardware) -> float:
    """The share of MTE2's writes to L1 that meet a read of MTE1, as a bank serves only one at a time.

    They meet only on a core that reads ahead, into a second place for one tensor in the same half of L1.
    """
    costs, places, busy_ps = CubeCosts(hardware), defaultdict[object, set[int]](set), Counter[Pipe]()
    for work, times in executions(core.body):
        if isinstance(work, Cube) and work.pipe in (Pipe.MTE1, Pipe.MTE2):
            busy_ps[work.pipe] += times * costs.hold_ps(work)
            if reads_gm(work):
                start = work.dst[0].region.at(()).start
                places[work.src[0].region.buffer, 2 * start // hardware.cube.l1_bytes].add(start)
    if all(len(each) < 2 for each in places.values()):
        return 0.0
    return round(min(busy_ps[Pipe.MTE1] / busy_ps[Pipe.MTE2], 1), 2)


def as_cube_costs(costs: Costs) -> CubeCosts:
    """A vector core has cube work too: its copy to L1."""
    return costs if isinstance(costs, CubeCosts) else CubeCosts(costs.hardware)


def costs_of(kind: CoreKind, hardware: Hardware) -> Costs:
    return CubeCosts(hardware) if kind.name == "cube" else Costs(hardware, kind.pipes)


def _gathering_cycles(image: ImageToColumns) -> int:
    """What each fractal of a 3-D load adds when its rows are not adjacent in the image."""
    width = image.window.width
    if width.stride not in _FAST_STRIDES:
        return FRACTAL_ROWS - 2
    lines = -(-min(FRACTAL_ROWS, image.window.rows) // width.outputs)
    return min(2 * width.stride + lines * (lines > 1), FRACTAL_ROWS) - 2
