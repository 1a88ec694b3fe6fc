"""The time of the cube unit's work."""

from msgspec.structs import replace

from npusim.platforms import Hardware
from npusim.program.cube import cube_core
from npusim.program.instructions import Copy, Cube
from npusim.program.operations.fixpipe import Fixpipe
from npusim.program.operations.fractals import FRACTAL_BYTES, FRACTAL_ROWS, ImageToColumns
from npusim.program.operations.mmad import Mmad
from npusim.program.units import GM, CoreKind, Pipe
from npusim.timing.costs import Costs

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
_FAST_STRIDES = (1, 2, 4, 8)


def gm_copy(work: Cube) -> Copy | None:
    """The copy that L2 and HBM see, if the work reaches them. Only its GM side has a meaning."""
    if not (work.dst and work.src):
        return None
    dst, src = work.dst[0].region, work.src[0].region
    if GM not in (dst.buffer.space, src.buffer.space):
        return None
    return Copy(work.line, work.pipe, dst, src, work.allocate, atomic=work.atomic)


class CubeCosts(Costs):
    """The chip as a cube core sees it: its copies take the vector cores' way to memory, at its own rates."""

    def __init__(self, hardware: Hardware) -> None:
        cube, l2 = hardware.cube, hardware.l2
        mte = replace(hardware.mte, bursts_in_flight=cube.bursts_in_flight)
        l2 = replace(l2, read_bandwidth_gb_s=l2.read_bandwidth_gb_s * cube.l2_read_ratio)
        super().__init__(replace(hardware, mte=mte, l2=l2), cube_core(hardware.arch).pipes)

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
            elements = formula.count * formula.m * formula.n
            if work.work == "l0c_gm":
                moving = max(work.amount / cube.fix.bytes_per_cycle, cube.fix.issue_cycles)
            else:
                moving = work.amount / (len(set(work.owners)) or 1) / cube.fix.local_bytes_per_cycle
            return max(moving, elements / cube.fix.elements_per_cycle / (len(set(work.owners)) or 1))
        if work.pipe is Pipe.MTE2:
            return max(work.amount / cube.mte2.bytes_per_cycle, cube.mte2.issue_cycles)
        is_image = work.work == "l1_image"
        path = work.dst[0].region.buffer.space.lower() if is_image else _PATHS[work.work]
        cycles: float = work.amount / getattr(cube.mte1.bytes_per_cycle, path)
        if isinstance(formula, ImageToColumns):
            cycles += work.amount / FRACTAL_BYTES * _gathering_cycles(formula)
        return cycles + cube.mte1.issue_cycles


def costs_of(kind: CoreKind, hardware: Hardware) -> Costs:
    return CubeCosts(hardware) if kind.name == "cube" else Costs(hardware, kind.pipes)


def _gathering_cycles(image: ImageToColumns) -> int:
    """What each fractal of a 3-D load adds when its rows are not adjacent in the image."""
    width = image.window.width
    if width.stride not in _FAST_STRIDES:
        return FRACTAL_ROWS - 2
    lines = -(-min(FRACTAL_ROWS, image.window.rows) // width.outputs)
    return min(2 * width.stride + lines * (lines > 1), FRACTAL_ROWS) - 2
