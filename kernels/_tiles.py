"""What `add` and `add_scalar` share: each core walks its share of a flat tensor, a tile at a time."""

from dataclasses import dataclass
from math import prod

from npusim.lang import Call, Core, InputError

BLOCK_BYTES = 32
SHARE_BYTES = 512
MAX_BUFFERS = 4

ATTRIBUTES = {"tile": 4096, "buffers": 2}
RANGES = {
    "tile": (512, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768),
    "buffers": range(1, MAX_BUFFERS + 1),
}


@dataclass(frozen=True)
class Tiling:
    total_length: int
    block_length: int
    tile_length: int
    buffers: int

    @property
    def cores(self) -> int:
        return -(-self.total_length // self.block_length)

    def share_of(self, core: Core) -> tuple[int, int]:
        """Where a core starts and stops."""
        start = core.block_idx * self.block_length
        return start, min(start + self.block_length, self.total_length)


def split(call: Call, least: int = 1) -> Tiling:
    """Check `tile` and `buffers`, and give each core a multiple of 512 B with `least` elements or more."""
    tile, buffers = call.attrs["tile"], call.attrs["buffers"]
    block, unit = BLOCK_BYTES // call.dtype.itemsize, SHARE_BYTES // call.dtype.itemsize
    if tile < block or tile % block:
        raise InputError(
            f"tile must be a positive multiple of {block} elements ({BLOCK_BYTES} B), not {tile}"
        )
    if not 1 <= buffers <= MAX_BUFFERS:
        raise InputError(f"buffers must be 1 to {MAX_BUFFERS}, not {buffers}")
    total = prod(call.shapes[0])
    share = max(-(-total // call.hardware.cores), least)
    return Tiling(total, share + -share % unit, tile, buffers)
