"""The cube core of each architecture, and where each core of a launch sits."""

from functools import cache
from typing import Literal, TypeAlias

from msgspec import Struct

from npusim.program.units import VECTOR_CORE, CoreKind, MemoryRow, Pipe, PipeRow

_KIB = 1024
_MEMORIES = {
    2201: {"L1": 512, "L0A": 64, "L0B": 64, "L0C": 128, "BT": 1, "FB": 2, "FB_SLOPES": 1},
    3510: {
        "L1": 512,
        "L0A": 64,
        "L0B": 64,
        "L0C": 256,
        "BT": 4,
        "FB": 4,
        "FB_SLOPES": 2,
        "L0A_MX": 4,
        "L0B_MX": 4,
    },
}
_QUEUE_DEPTHS = {
    2201: {Pipe.MTE2: 32, Pipe.MTE1: 32, Pipe.M: 16, Pipe.FIX: 32, Pipe.MTE3: 32},
    3510: {Pipe.MTE2: 16, Pipe.MTE1: 32, Pipe.M: 16, Pipe.FIX: 32},
}
"""Both from the architecture pages of the vendor's asc-devkit."""

CUBE_ARCHS = tuple(_MEMORIES)
ALIGN_BYTES = {
    **{"UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 1024},
    **{"BT": 64, "FB": 128, "FB_SLOPES": 64, "L0A_MX": 32, "L0B_MX": 32},
}
NO_EVENT = frozenset({Pipe.M, Pipe.MTE3})
"""The one pair of a cube core's queued pipes that no flag joins."""


def memory_bytes(arch: int, space: str) -> int:
    return _MEMORIES[arch][space] * _KIB


@cache
def cube_core(arch: int) -> CoreKind:
    labels = {pipe: "mac" if pipe is Pipe.M else pipe.name.lower() for pipe in _QUEUE_DEPTHS[arch]}
    pipes = (PipeRow(pipe, label, label, _QUEUE_DEPTHS[arch][pipe]) for pipe, label in labels.items())
    memories = (MemoryRow(space, space.lower(), memory_bytes(arch, space)) for space in _MEMORIES[arch])
    return CoreKind("cube", (VECTOR_CORE.pipes[0], *pipes), tuple(memories))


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
