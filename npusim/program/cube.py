"""The cube core of each architecture, and where each core of a launch sits."""

from typing import Literal, TypeAlias

from msgspec import Struct

from npusim.program.units import VECTOR_CORE, CoreKind, MemoryRow, Pipe, PipeRow

_PIPES = (
    VECTOR_CORE.pipes[0],
    PipeRow(Pipe.MTE2, "mte2", "cube.mte2"),
    PipeRow(Pipe.MTE1, "mte1", "cube.mte1"),
    PipeRow(Pipe.M, "mac", "cube.mac"),
    PipeRow(Pipe.FIX, "fix", "cube.fix"),
)
PIPE_LABELS = tuple(dict.fromkeys(row.label for row in (*VECTOR_CORE.pipes, *_PIPES)))
"""Of both kinds of core, in the order of `Pipe`."""
_SIZES = {
    "L1": "l1",
    "L0A": "l0",
    "L0B": "l0",
    "L0C": "l0c",
    "BT": "bias",
    "FB": "quant",
    "FB_SLOPES": "slope",
}
_SCALE_SIZES = {"L0A_MX": "scale", "L0B_MX": "scale"}
_MEMORIES = {space: MemoryRow(space, f"cube.{key}_bytes") for space, key in (_SIZES | _SCALE_SIZES).items()}
_CUBE_CORES = {
    2201: CoreKind(
        "cube", (*_PIPES, VECTOR_CORE.pipes[Pipe.MTE3]), tuple(map(_MEMORIES.__getitem__, _SIZES))
    ),
    3510: CoreKind("cube", _PIPES, tuple(_MEMORIES.values())),
}

CUBE_ARCHS = tuple(_CUBE_CORES)
ALIGN_BYTES = {
    **{"UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 1024},
    **{"BT": 64, "FB": 128, "FB_SLOPES": 64, "L0A_MX": 32, "L0B_MX": 32},
}
NO_EVENT = {
    **dict.fromkeys(((Pipe.M, Pipe.MTE3), (Pipe.MTE3, Pipe.M)), "FIX or MTE1"),
    **{(Pipe.S, pipe): "MTE2" for pipe in (Pipe.MTE1, Pipe.M, Pipe.FIX)},
    (Pipe.MTE1, Pipe.S): "M, FIX or MTE2",
}
"""The pipes of a cube core that no flag joins, and the way round."""
MIXED_L1_LOSS_BYTES = {2201: 256}


def memory_bytes(hardware: object, space: str) -> int:
    return _MEMORIES[space].size_bytes(hardware)


def cube_core(arch: int) -> CoreKind:
    return _CUBE_CORES[arch]


BLOCK_GROUP, INTRA_GROUP = -2, -4
"""The `group` of a flag between a cube core and all its vector cores, or one: the vendor's modes 2 and 4."""
MODE_NAMES = {0: "inter", 1: "subblock", 2: "block", 4: "intra"}
"""Of flags between cores, in the names of the C API."""

KernelKind: TypeAlias = Literal["vector", "cube", "mix_1_1", "mix_1_2"]
CORES_OF_A_BLOCK = {"vector": (1, 0), "cube": (0, 1), "mix_1_1": (1, 1), "mix_1_2": (2, 1)}
"""How many vector cores and cube cores run each block."""


class Seat(Struct, frozen=True):
    """Core `index` of a launch, whose vector cores come first, block by block, and then its cube cores."""

    kernel: KernelKind
    blocks: int
    index: int

    @property
    def _vectors(self) -> int:
        return CORES_OF_A_BLOCK[self.kernel][0]

    @property
    def is_mixed(self) -> bool:
        return all(CORES_OF_A_BLOCK[self.kernel])

    @property
    def is_cube(self) -> bool:
        return self.kernel != "vector" and self.index >= self.blocks * self._vectors

    @property
    def block(self) -> int:
        return self.index - self.blocks * self._vectors if self.is_cube else self.index // self._vectors

    @property
    def sub_block(self) -> int:
        return 0 if self.is_cube else self.index % self._vectors

    @property
    def vector_cores(self) -> range:
        """Those of its block."""
        return range(self.block * self._vectors, (self.block + 1) * self._vectors)

    @property
    def cube_core(self) -> int:
        return self.blocks * self._vectors + self.block

    @property
    def alike(self) -> range:
        """The launch's cores of its kind."""
        vectors = self.blocks * self._vectors
        return range(vectors, vectors + self.blocks) if self.is_cube else range(vectors)

    def kind(self, arch: int) -> CoreKind:
        return cube_core(arch) if self.is_cube else VECTOR_CORE
