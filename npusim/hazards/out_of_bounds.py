"""The rules that one access can break on its own."""

from collections.abc import Mapping, Sequence

import numpy as np

from npusim.hazards.data_flow.written_values import WrittenValues
from npusim.hazards.report.findings import Findings, Severity, Site
from npusim.hazards.spans import extent, units_of
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import BLOCK_BYTES, Buffer, Span

EMPTY_COPY_IS_DEFINED = (2201, 3510)
"""The architectures whose documents say that a copy of nothing does nothing."""


class Bounds:
    def __init__(
        self,
        hardware: Hardware,
        sizes: Mapping[str, int],
        buffers: Sequence[Buffer],
        values: WrittenValues,
        findings: Findings,
    ) -> None:
        self._hardware, self._buffers, self._values, self._findings = hardware, buffers, values, findings
        self._sizes = sizes  # of the local memories
        self._users: dict[str, Site] = {}

    def access(self, instruction: isa.Instruction, site: Site, write: bool, position: int) -> bool:
        """Returns whether the access touches anything in its buffer."""
        span = site.span
        assert span
        if isinstance(instruction, isa.Copy) and not span.buffer.is_local:
            self._copy(site, span, write)
        if not span.bytes:
            if isinstance(instruction, isa.Copy | isa.Vector | isa.Cube):
                self._empty(site, span)
            return False
        if isinstance(instruction, isa.ScalarAccess):
            self._scalar(site, span, instruction.dtype.itemsize)
        buffer, (low, high) = span.buffer, extent(span)
        end = buffer.address + buffer.bytes
        if buffer.is_local:
            self._users.setdefault(buffer.name, site)
        if low < buffer.address:
            self._outside(site, write, low, min(high, buffer.address))
        elif high > end:
            in_blocks = isinstance(instruction, isa.Copy) and span.length % BLOCK_BYTES == 0
            is_tail = in_blocks and not buffer.is_local and high - end < BLOCK_BYTES
            if not (is_tail and self._tail(site, write, position, end, high)):
                self._outside(site, write, max(low, end), high)
        return low < end and high > buffer.address

    def reserved_area(self, fallback: Site) -> None:
        """The highest buffer. It does not know where it was made, so the finding names its first use."""
        ub = self._hardware.ub
        start = ub.physical_bytes - ub.scratch_bytes
        ends = {b.address + b.bytes: b for b in self._buffers if b.space == "UB" and b.bytes}
        end = max(ends, default=0)
        if ends and start < end <= ub.physical_bytes:
            buffer = ends[end]
            message = (
                f"{buffer} reaches {end - start:,} B into the top {ub.scratch_bytes:,} B of UB, which "
                "the vendor's library keeps as scratch; that is harmless while no library call uses it"
            )
            fix = f"keep the buffers within {start:,} B"
            site = self._users.get(buffer.name, fallback)._replace(span=Span(buffer, buffer.address, 0))
            addresses = max(start, buffer.address), end
            self._findings.add("warning", "reserved_ub", message, fix, site, addresses=addresses)

    def _copy(self, site: Site, gm: Span, write: bool) -> None:
        if not gm.bytes:
            is_defined = self._hardware.arch in EMPTY_COPY_IS_DEFINED
            effect = "does nothing on this chip" if is_defined else "is not defined on this chip"
            message = f"{site} has a length of zero, which {effect}"
            fix = f"skip the call; or, if under {BLOCK_BYTES} B were rounded down, round up or pad"
            severity: Severity = "warning" if is_defined else "error"
            self._findings.add(severity, "zero_length_copy", message, fix, site)
            return
        for count, pitch in gm.dims:
            if count > 1 and write and pitch < gm.length:
                gap = pitch - gm.length
                message = (
                    f"{site} writes rows of {gm.length:,} B that are {pitch:,} B apart; the gap of {gap:,} B "
                    f"does not fit its unsigned field, which in 32 bits holds it as {gap % 2**32:,}"
                )
                self._findings.add("error", "field_overflow", message, "copy such rows one by one", site)
            elif count > 1 and pitch % BLOCK_BYTES and not self._hardware.features.byte_copy:
                message = (
                    f"{site} has rows {pitch:,} B apart in GM, but this chip counts gaps in whole blocks"
                )
                self._findings.add("error", "misaligned", message, "copy such rows one by one", site)

    def _empty(self, site: Site, span: Span) -> None:
        """Moving nothing excuses no address. A pointer just past a GM tensor is ordinary."""
        buffer = span.buffer
        if buffer.is_local:
            low, high, where = (
                0,
                self._sizes[buffer.space] - 1,
                f"the {self._sizes[buffer.space]:,} B of {buffer.space}",
            )
        else:
            low, high, where = buffer.address, buffer.address + buffer.bytes, f"{buffer} ({buffer.bytes:,} B)"
        if not low <= span.start <= high:
            message = (
                f"{site} moves nothing, but its operand at offset {span.start - low:,} lies outside "
                f"{where}, which can fault the core"
            )
            self._findings.add("error", "out_of_bounds", message, "skip the call when its count is 0", site)

    def _scalar(self, site: Site, span: Span, width: int) -> None:
        if span.start % width:
            message = f"{site} accesses {width} B elements at an address that is not a multiple of {width}"
            self._findings.add("error", "misaligned", message, "start the view on an element boundary", site)

    def _tail(self, site: Site, write: bool, position: int, end: int, high: int) -> bool:
        """Report a copy whose last block straddles the tensor's end, unless it does harm."""
        assert site.span
        effect = "the bytes are read only"
        if write:
            changed = self._values.changes(position, units_of(site.span, end, high))
            if np.any(changed >= end + -end % BLOCK_BYTES):
                return False
            effect = "it writes back the same values that it read there"
            if changed.size:
                effect = "it overwrites the padding of the tensor's final block"
        message = (
            f"{site} {'writes' if write else 'reads'} {high - end} B past the end of {site.span.buffer}, "
            f"inside its last {BLOCK_BYTES} B block; {effect}"
        )
        fix = "copy the tail with data_copy_pad"
        if not self._hardware.features.byte_copy:
            fix = f"this chip copies only whole blocks, so allocate {BLOCK_BYTES} B more for the tensor"
        self._findings.add("warning", "block_overrun", message, fix, site, addresses=(end, high))
        return True

    def _outside(self, site: Site, write: bool, low: int, high: int) -> None:
        assert site.span
        buffer = site.span.buffer
        hit = [
            str(other)
            for other in self._buffers
            if other.space == buffer.space and other.address < high and low < other.address + other.bytes
        ]
        side = "before the start" if low < buffer.address else "past the end"
        message = (
            f"{site} {'writes' if write else 'reads'} {high - low:,} B {side} of {buffer} "
            f"({buffer.bytes:,} B), from offset {low - buffer.address:,}"
        )
        if hit:
            message += f", and hits {', '.join(hit[:6])}"
        fix = "check the offset and the count: a tail tile is shorter, and counts are elements, not bytes"
        if low < buffer.address or low - buffer.address >= 2**31:
            fix = "check how the offset is computed; in a 32-bit integer it wraps at 2^31 or 2^32"
        self._findings.add("error", "out_of_bounds", message, fix, site, addresses=(low, high))
