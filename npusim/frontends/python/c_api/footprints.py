"""The bytes of UB that a vector function loads and stores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from npusim.dtypes import DType
from npusim.program.instructions import Instruction, Line, Operand
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES, Affine, Buffer, Dims, MovingSpan, Span
from npusim.program.operations.register_steps import FULL, Across, Compute, KnownMask, Move, moved

_PAGE_BYTES = 1024
_MAX_VIEW_BYTES = 2**20  # several times any UB

Steps: TypeAlias = Sequence[tuple[Instruction, tuple[int, ...]]]
Page: TypeAlias = tuple[tuple[int, ...], int]
"""The slopes of the loops around the function, and a page's number."""


@dataclass(slots=True)
class Access:
    """One load or store. A load's `reach` is how many bytes of its register get used."""

    move: Move
    start: int
    slopes: tuple[int, ...]  # of the loops around the function
    reach: int = REPEAT_BYTES
    pages: dict[Page, int] = field(default_factory=dict)  # a bit for each byte that it reaches in UB

    @property
    def is_exact(self) -> bool:
        """Whether its bytes are known without data."""
        return self.move.index is None and isinstance(self.move.mask, KnownMask)

    def pieces(self) -> Sequence[tuple[int, int]]:
        """Each burst's address, with a bit for each byte from there."""
        move = self.move
        if move.index is not None or move.of_mask or move.layout == "flush":
            return [(self.start, (1 << min(move.region.length, _MAX_VIEW_BYTES)) - 1)]
        mask = move.mask if isinstance(move.mask, KnownMask) else FULL
        bits = _bytes_moved(move.layout, move.dtype.itemsize, move.lane_bytes, move.writes, mask, self.reach)
        if not move.region.dims:
            return [(self.start, bits)]
        ((count, pitch),) = move.region.dims
        return [(self.start + k * pitch, bits >> k * BLOCK_BYTES & 2**BLOCK_BYTES - 1) for k in range(count)]

    def mark(self, start: int, bits: int) -> None:
        page, within = divmod(start, _PAGE_BYTES)
        bits <<= within
        while bits:
            if part := bits & _WHOLE_PAGE:
                self.pages[self.slopes, page] = self.pages.get((self.slopes, page), 0) | part
            page, bits = page + 1, bits >> _PAGE_BYTES


_WHOLE_PAGE = (1 << _PAGE_BYTES) - 1


@lru_cache(maxsize=1024)
def _bytes_moved(layout: str, size: int, lane_bytes: int, writes: bool, mask: KnownMask, reach: int) -> int:
    chosen, offsets = moved(layout, size, writes, mask.lanes(lane_bytes))
    marks = np.zeros(2 * REPEAT_BYTES, bool)
    marks[offsets[chosen % REPEAT_BYTES < reach]] = True
    return int.from_bytes(np.packbits(marks, bitorder="little").tobytes(), "little")


def accesses_of(steps: Steps, depth: int) -> list[Access]:
    """Each load and store in order. A load covers only the lanes that get used."""
    accesses: list[Access] = []
    loaded: dict[int, Access] = {}

    def use(register: object, reach: int) -> None:
        if isinstance(register, int) and (load := loaded.get(register)):
            load.reach = max(load.reach, reach)

    for step, trips in steps:
        if not isinstance(step, Compute | Move):
            continue
        reach = step.mask.reach(step.lane_bytes) if isinstance(step.mask, KnownMask) else REPEAT_BYTES
        if isinstance(step, Compute):
            for arg in step.args:
                use(arg, reach if step.masks_sources else REPEAT_BYTES)
            if step.op == Across("merge") and reach < REPEAT_BYTES:
                use(step.dst, REPEAT_BYTES)
            loaded.pop(step.dst, None)
            continue
        start = step.region.start
        slopes = start.slopes[:depth] if isinstance(start, Affine) else ()
        access = Access(step, step.region.at(trips).start, slopes if any(slopes) else ())
        accesses.append(access)
        use(step.index, BLOCK_BYTES if step.layout == "indexed_blocks" else reach)
        for register in step.registers:
            if step.writes:
                use(register, reach)
            else:
                access.reach, loaded[register] = 0, access
    return accesses


class Slip(NamedTuple):
    """A misuse of the unaligned stores. One that is no fault is a warning."""

    is_fault: bool
    message: str


class _Run(NamedTuple):
    """What an unalign register holds, from `start` to `stop`, after the store `last`."""

    last: Access
    start: int
    stop: int

    @property
    def has_tail(self) -> bool:
        return self.start < self.stop or any(slope % BLOCK_BYTES for slope in self.last.slopes)


def place(accesses: Sequence[Access]) -> list[Slip]:
    """Fill in each access's `pages`. An unaligned store reaches UB only up to its last block boundary."""
    runs: dict[int, _Run] = {}
    slips = []
    for access in accesses:
        move = access.move
        if move.pending is None:
            for piece in access.pieces():
                access.mark(*piece)
            continue
        run, start = runs.pop(move.pending, None), access.start
        follows = run is not None and (run.stop, run.last.slopes) == (start, access.slopes)
        if move.layout == "flush":
            if run:
                access.slopes = run.last.slopes
                access.mark(run.start, (1 << run.stop - run.start) - 1)
            if run and not follows:
                slips.append(Slip(False, f"the flush at {move.line} is not at the end of the last store"))
            continue
        if run and follows:
            start = run.start
        elif run:
            message = (
                f"the unaligned store at {move.line} does not start where the one at {run.last.move.line}"
            )
            slips.append(Slip(True, f"{message} ended; flush in between, or use another register"))
        stop = access.start + move.region.length
        boundary = max(stop - stop % BLOCK_BYTES, start)
        access.mark(start, (1 << boundary - start) - 1)
        runs[move.pending] = _Run(access, boundary, stop)
    for run in runs.values():
        if run.has_tail:
            message = f"the last bytes of the unaligned store at {run.last.move.line} never reach UB"
            slips.append(Slip(True, f"{message}; end with asc_storeunalign_post"))
    return list(dict.fromkeys(slips))


def operands_of(accesses: Sequence[Access]) -> tuple[tuple[Operand, ...], tuple[Operand, ...]]:
    """What the function writes and reads, but for the loads of what it has surely stored itself."""
    stored: dict[Page, int] = {}
    stores, loads = [], []
    for access in accesses:
        if not access.move.writes:
            if any(bits & ~stored.get(page, 0) for page, bits in access.pages.items()):
                loads.append(access)
            continue
        stores.append(access)
        if access.is_exact:
            stored.update({page: stored.get(page, 0) | bits for page, bits in access.pages.items()})
    return _operands(stores), _operands(loads)


def _operands(accesses: list[Access]) -> tuple[Operand, ...]:
    """One operand for each line: evenly spaced bursts if its accesses are such, else all that they span."""
    sites: dict[tuple[Line, Buffer, DType, tuple[int, ...]], set[tuple[int, int]]] = {}
    for access in accesses:
        key = (access.move.line, access.move.region.buffer, access.move.dtype, access.slopes)
        for start, bits in access.pieces():
            if bits:
                length = bits.bit_length() if access.move.index is None else access.move.region.length
                sites.setdefault(key, set()).add((start, start + length))
    operands = []
    for (_, buffer, dtype, slopes), ranges in sites.items():
        runs: list[tuple[int, int]] = []
        for first, stop in sorted(ranges):
            if runs and first <= runs[-1][1]:
                runs[-1] = (runs[-1][0], max(runs[-1][1], stop))
            else:
                runs.append((first, stop))
        start, length = runs[0][0], runs[-1][1] - runs[0][0]
        pitches = {later[0] - earlier[0] for earlier, later in pairwise(runs)}
        dims: Dims = ()
        if len(pitches) == 1 == len({stop - first for first, stop in runs}):
            length, dims = runs[0][1] - start, ((len(runs), pitches.pop()),)
        if slopes:
            operands.append(Operand(MovingSpan(buffer, Affine(start, slopes), length, dims), dtype))
        else:
            operands.append(Operand(Span(buffer, start, length, dims), dtype))
    return tuple(operands)
