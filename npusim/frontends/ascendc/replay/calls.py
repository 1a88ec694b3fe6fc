"""The logged copies and vector calls. Each public method is named in cpp/kernel/calls.

A count form is a portable call. A masked form is the instruction that the C API of A2 spells, on any chip.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from npusim.dtypes import dtype_name
from npusim.frontends.ascendc.replay.cube import is_for_the_other_kind
from npusim.frontends.ascendc.replay.pipes import PipeCalls
from npusim.frontends.python.c_api.cube.unit_flag import settle_at_exit
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import check_overlap
from npusim.frontends.python.c_api.leaks import checked_lanes, report_at_exit
from npusim.frontends.python.c_api.rows import A2
from npusim.frontends.python.c_api.state import FULL_MASK, LoadMode, State, StoreMode, ctrl_at_start
from npusim.frontends.python.c_api.table import OVERLOADS, Overload
from npusim.frontends.python.core import Core
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value, constant
from npusim.program.cube import MODE_NAMES
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES, Buffer
from npusim.program.operations.elementwise import Select
from npusim.program.operations.lanes import Path
from npusim.program.operations.rearranging import FIXED_PATTERNS, Compact, Expansion
from npusim.program.operations.table import OPERATIONS

_SUFFIXES = {
    "none": "",
    "rint": "_rn",
    "round": "_rna",
    "floor": "_rd",
    "ceil": "_ru",
    "trunc": "_rz",
    "odd": "_ro",
}
_C_NAMES = {"float16": "half", "float32": "float"}


def _bits(tensor: Tensor, most: int = 4) -> Tensor:
    """The same elements as unsigned integers, for a call that only moves them."""
    return tensor.view(f"uint{8 * min(tensor.dtype.itemsize, most)}")


class LibraryCalls(PipeCalls):
    def __init__(self, core: Core, tensors: Sequence[Buffer | None]) -> None:
        super().__init__(core, tensors)
        self._state = core._c_state = State(ctrl=ctrl_at_start(self.recorder.hardware.arch))
        core._resets_mask = False
        self.recorder.at_exit.append(partial(report_at_exit, self.recorder, self._state, in_library=True))
        self.recorder.at_exit.append(partial(settle_at_exit, self.recorder, self._state.cube))
        self._scale: Any = None
        self._items: list[Tensor] = []
        self.recorder.stateful += [self._state.snapshot, lambda: repr(self._scale)]

    def make(self, name: str, arguments: Sequence[Any]) -> None:
        if name.startswith("asc_"):
            items, self._items = self._items, []
            if is_for_the_other_kind(self.recorder, name):
                return
            getattr(self.core, name)(
                *(items if isinstance(each, str) and each == "list" else each for each in arguments)
            )
        else:
            getattr(self, name)(*arguments)

    def fractals_to_l1(self, name: str, dst: Tensor, src: Tensor, *shape: int) -> None:
        if not is_for_the_other_kind(self.recorder, name):
            keywords = dict(zip(("base_idx", "repeat", "src_stride", "dst_gap"), shape, strict=True))
            getattr(self.core, name)(dst, src, **keywords)

    def list_item(self, item: Tensor) -> None:
        self._items.append(item)

    def accesses(self, buffer: Tensor, size: int, count: int, writes: int) -> None:
        self.recorder.warn(
            "so many scalar accesses to UB follow no loop that they were counted without their addresses; "
            "use a smaller shape for --check"
        )
        view = Tensor(buffer._buffer, np.dtype(f"u{min(size & -size, 8)}"), buffer._start, 1, ((count, 0),))
        if writes:
            self.core.set_value(view, Value(self.recorder, 1, view.dtype, None))
        else:
            self.core.get_value(view)

    def as_on_a2(self, name: str, *arguments: Any, **more: Any) -> None:
        call = self._invocation(name, arguments, more)
        call.row.issue(call)

    def _invocation(self, name: str, arguments: Sequence[Any], more: dict[str, Any]) -> Invocation:
        self.core._has_library_vectors = True  # so that the compiler's syncs stay
        forms: list[Overload] = [each for each in OVERLOADS.get(name, ()) if A2[0] in each.row.archs]
        for form in forms:
            bound = form.bind(arguments, {})
            if bound is not None and (form.row.when is None or form.row.when(bound)):
                return Invocation(self.core, self._state, form.row, name, bound | more)
        raise self.recorder.error(f"npusim lacks this form of the call, whose instruction would be {name}")

    def cross_core(self, mode: int, side: str, pipe: str, flag: int) -> None:
        name = f"asc_sync_{MODE_NAMES[mode]}_{side}"
        if self.recorder.seat.kernel == "vector" and not mode:
            self.as_on_a2(name, pipe, flag)
        else:
            getattr(self.core, name)(pipe, flag)

    # Modes

    def set_atomic(self, op: Any, example: Any) -> None:
        self._state.atomic = (op, dtype_name(example.dtype)) if op else None
        self._state.atomic_line = self.recorder.line()

    def set_mask_mode(self, counts: int) -> None:
        self._state.mask_counts, self._state.mode_line = bool(counts), self.recorder.line()

    def set_mask(self, kind: str, high: int, low: int) -> None:
        if kind == "leading" and not self._state.mask_counts:
            self._state.mask = (1 << min(low % 2**64, 128)) - 1
        else:
            self._state.mask = high % 2**64 << 64 | low % 2**64

    def set_deq_scale(self, scale: Any) -> None:
        self._scale = scale

    # Copies

    def copy(self, dst: Tensor, src: Tensor, allocates: int, size_bytes: int) -> None:
        dst, src = dst.view("uint8"), src.view("uint8")
        if dst._buffer.space == src._buffer.space:
            self.as_on_a2("asc_copy_ub2ub", dst, src, size_bytes - size_bytes % BLOCK_BYTES)
        else:
            self.core.data_copy(dst, src, size_bytes, l2=bool(allocates))

    def copy_blocks(self, dst: Tensor, src: Tensor, allocates: int, *shape: int) -> None:
        self._copy("", _bits(dst), _bits(src), allocates, shape)

    def copy_bytes(self, dst: Tensor, src: Tensor, allocates: int, *shape: Any) -> None:
        if not self.recorder.hardware.features.byte_copy:
            raise self.recorder.error("this chip has no DataCopyPad; copy whole blocks with DataCopy")
        count, length, src_gap, dst_gap = shape[:4]
        padding: Sequence[Any] = shape[4:] or (False, 0, 0, None)
        pads, left, right, value = padding
        parts = -(-dst.dtype.itemsize // 4)  # a wider type goes as 32-bit words
        if pads and parts > 1 and (isinstance(value, Value) or value):
            self.recorder.warn("DataCopyPad pads a 64-bit type with its value's low 32 bits, twice; use 0")
        kept, self._state.pad = self._state.pad, value
        sizes = (count, length, left * parts, right * parts, src_gap, dst_gap)
        self._copy("_align", _bits(dst), _bits(src), allocates, sizes, enable_constant_pad=bool(pads))
        self._state.pad = kept

    def _copy(
        self, suffix: str, dst: Tensor, src: Tensor, allocates: int, shape: Sequence[int], **more: Any
    ) -> None:
        if not allocates:
            more["l2_cache_mode"] = (LoadMode if dst._buffer.is_local else StoreMode).NOTALLOC_CLEAN
        name = f"asc_copy_{src._buffer.space}2{dst._buffer.space}{suffix}".lower()
        self.as_on_a2(name, dst, src, *shape, **more)

    # Count forms

    def counted(self, call: str, is_constant: int, count: int, op: str, *operands: Any) -> None:
        self.core._constant_counts = bool(is_constant)
        getattr(self, f"_{call}")(op, count, *operands)
        self.core._constant_counts = False
        self._state.mask, self._state.mask_counts = FULL_MASK, False

    def _operate(self, op: str, count: int, *operands: Any) -> None:
        getattr(self.core, OPERATIONS[op].portable)(*operands, count)

    def _duplicate(self, _: str, count: int, dst: Tensor, value: Any) -> None:
        self.core.duplicate(dst, value, count)

    def _move(self, _: str, count: int, dst: Tensor, src: Tensor) -> None:
        self.as_on_a2("asc_copy", _bits(dst), _bits(src), count * -(-dst.dtype.itemsize // 4))

    def _cast(self, mode: str, count: int, dst: Tensor, src: Tensor) -> None:
        self.core.cast(dst, src, count, mode=mode)
        if src.dtype == np.int32 and dst.dtype == np.float16 and self._scale is not None:
            self._rescale(dst, count)

    def _rescale(self, dst: Tensor, count: int) -> None:
        if isinstance(self._scale, Value) or self._scale != 1:
            self.assume("a Cast with a scale other than 1")
            self.library_barrier()
            self.core.muls(dst, dst, self._scale, count)

    def _compare(self, mode: str, count: int, bits: Tensor, a: Tensor, b: Any) -> None:
        rest = 0 if self.core._has_registers else count % (REPEAT_BYTES // a.dtype.itemsize)
        if rest:
            self.recorder.warn(
                "Compare rounds its count down to whole repeats of 256 B, and leaves the other bits"
            )
        self._compare_all(mode, count - rest, bits, a, b)

    def _compare_all(self, mode: str, count: int, bits: Tensor, a: Tensor, b: Any) -> None:
        self.core.compare(bits.view("uint8"), a, b, mode, count)

    def _select(self, mode: str, count: int, dst: Tensor, bits: Tensor, a: Tensor, b: Any) -> None:
        if mode == "register":
            self._load_bits(bits)
            self.as_on_a2("asc_select", *self._as_floats(dst, a, b), count)
        else:
            self.core.select(dst, bits.view("uint8"), a, b, count)

    def _reduce(self, op: str, count: int, dst: Tensor, src: Tensor, work: Tensor, index: int) -> None:
        more = {} if op == "sum" else {"index": bool(index)}
        getattr(self.core, f"reduce_{op}")(dst, src, work, count, **more)

    def _gather(self, _: str, count: int, dst: Tensor, src: Tensor, offsets: Tensor) -> None:
        self.core.gather(dst, self._table(dst, src), offsets, count)

    def broadcast(self, dst: Tensor, src: Tensor, *extents: int) -> None:
        self.core.broadcast(dst, src, extents[:2], extents[2:])

    # Masked forms

    def strided(self, op: str, *arguments: Any) -> None:
        if op == "copy":
            arguments = (_bits(arguments[0]), _bits(arguments[1]), *arguments[2:])
        if op == "copy" and self._state.mask_counts:
            self._copy_rows(*arguments)
        else:
            self.as_on_a2(f"asc_{op}", *arguments)

    def _copy_rows(self, dst: Tensor, src: Tensor, repeats: int, *strides: int) -> None:
        """In counter mode, each repeat of Copy moves the mask's count of elements."""
        if strides[:2] != (1, 1):
            raise self.recorder.error("npusim lacks a Copy in counter mode with block strides")
        length = (self._state.mask or 0) % 2**32 * dst.dtype.itemsize
        call = self._invocation("asc_copy", (dst, src, 0), {})
        written, read = (
            Walk(call.ub(name), Path(length, ((repeats, stride * BLOCK_BYTES),)), 1, stride).operand
            for name, stride in zip(("dst", "src"), strides[2:], strict=True)
        )
        call.vector(dst.dtype, repeats * -(-length // REPEAT_BYTES), [written], [read], Expansion())

    def strided_compare(self, mode: str, *arguments: Any) -> None:
        self.as_on_a2(f"asc_{mode}_scalar", *arguments)

    def strided_cast(self, mode: str, dst: Tensor, src: Tensor, *strides: int) -> None:
        source, target = (_C_NAMES.get(name, name) for name in (dtype_name(src.dtype), dtype_name(dst.dtype)))
        name = f"asc_{source}2{target}"
        if name == "asc_int322half" and strides[3] == 4:
            repeats, *blocks, _, stride = strides
            if (count := self._dense_count(src, repeats, blocks, [stride])) is not None:
                self._cast(mode, count, dst, src)
                return
        candidates = [name + _SUFFIXES[mode], name, f"{name}_rn"]
        self.as_on_a2(next((each for each in candidates if each in OVERLOADS), name), dst, src, *strides)

    def strided_select(
        self, mode: str, dst: Tensor, bits: Tensor, a: Tensor, b: Any, repeats: int, *strides: int
    ) -> None:
        if mode == "register":
            self._load_bits(bits)
            self.as_on_a2("asc_select", *self._as_floats(dst, a, b), repeats, *strides)
            return
        sources = [a, b] if isinstance(b, Tensor) else [a]
        used = 1 + len(sources)
        count = self._dense_count(dst, repeats, strides[:used], strides[3 : 3 + used])
        if count is not None:
            self._select(mode, count, dst, bits, a, b)
            return
        call = self._invocation("asc_select", (dst, a, sources[-1], repeats, *strides), {})
        names = ("dst", "src0", "src1")[:used]
        lanes, walks = checked_lanes(call, {name: call.ub(name) for name in names})
        written = walks.pop("dst")
        for name, walk in walks.items():
            check_overlap(call, written, walk, name)
        flags = Walk(bits.view("uint8"), Path(-(-lanes.count // 8)), 0, 0)
        formula = Select(None if isinstance(b, Tensor) else constant(b, dst.dtype), lanes)
        self.core._prepare_select(formula)
        read = [walk.operand for walk in (flags, *walks.values())]
        call.vector(dst.dtype, lanes.repeats, [written.operand], read, formula)

    def strided_reduce(
        self, op: str, dst: Tensor, src: Tensor, work: Tensor, index: int, repeats: int, stride: int
    ) -> None:
        count = self._dense_count(src, repeats, [1], [stride])
        if count is None and index:
            raise self.recorder.error(
                "npusim lacks the index of a reduction with strides or gaps in its mask"
            )
        if count is None or (op == "sum" and repeats > 1):
            name = f"asc_repeat_reduce_{op}" + ("" if op == "sum" else "_only_value")
            self.as_on_a2(name, work, src, repeats, 1, 1, stride)
            self.library_barrier()
            src, count = work, repeats
            work = work if op == "sum" else work[-(-repeats // 16) * 16 :]
        self._reduce(op, count, dst, src, work, index)

    def strided_gather(self, dst: Tensor, src: Tensor, *rest: Any) -> None:
        self.as_on_a2("asc_gather", dst, self._table(dst, src), *rest)

    def gather_mask(
        self, dst: Tensor, src: Tensor, pattern: Any, width: int, repeats: int, *strides: int
    ) -> None:
        """Each repeat covers `width` elements. The result has room for all that the pattern may pick."""
        block_stride, repeat_stride, bits_stride = strides
        size, is_fixed = src.dtype.itemsize, not isinstance(pattern, Tensor)
        if is_fixed and pattern not in FIXED_PATTERNS:
            raise self.recorder.error(f"the pattern of GatherMask is 1 to 7, not {pattern}")
        first, step = FIXED_PATTERNS[pattern] if is_fixed else (0, 8)
        if (repeats > 1 and width % step) or (block_stride != 1 and width * size % BLOCK_BYTES):
            raise self.recorder.error(
                "npusim lacks a GatherMask whose repeats end inside a period of its pattern"
            )
        rows = (repeats, repeat_stride * BLOCK_BYTES)
        blocks = (width * size // BLOCK_BYTES, block_stride * BLOCK_BYTES)
        path = Path(width * size, (rows,)) if block_stride == 1 else Path(BLOCK_BYTES, (rows, blocks))
        sources = [Walk(src, path, block_stride, repeat_stride).operand]
        if is_fixed:
            room = len(range(first, repeats * width, step))
        else:
            room = min(repeats * width, self._rest(dst).size)
            bits = Path(-(-width // 8), ((repeats, bits_stride * BLOCK_BYTES),))
            sources.append(Walk(pattern.view("uint8"), bits, 0, 0).operand)
        call = self._invocation("asc_reduce", (dst, src, pattern, 0), {})
        call.ub("dst"), call.ub("src0")
        picked, passes = Walk(dst, Path(room * size), 0, 0), repeats * -(-width * size // REPEAT_BYTES)
        call.vector(dst.dtype, passes, [picked.operand], sources, Compact(pattern if is_fixed else 0, room))

    def to_5hd(
        self, repeats: int, dst_stride: int, src_stride: int, dst_high: int, src_high: int, *rows: Tensor
    ) -> None:
        for register in range(4):
            self.as_on_a2("asc_set_va_reg", register, [_bits(row) for row in rows[8 * register :][:8]])
        bits = 8 * rows[0].dtype.itemsize
        halves = (dst_high, src_high) if bits == 8 else ()
        self.as_on_a2(f"asc_transto5hd_b{bits}", 0, 2, repeats, dst_stride, src_stride, *halves)

    def merge(self, dst: Tensor, *arguments: Any) -> None:
        self.as_on_a2("asc_mrgsort4", dst, list(arguments[:4]), *arguments[4:])

    def _load_bits(self, bits: Tensor) -> None:
        self.as_on_a2("asc_set_cmp_mask", bits)
        self.library_barrier()

    def _as_floats(self, *tensors: Tensor) -> list[Tensor]:
        return [tensor.view(f"float{8 * tensor.dtype.itemsize}") for tensor in tensors]

    def _rest(self, tensor: Tensor) -> Tensor:
        """From a view's start to the end of its buffer."""
        buffer, start = tensor._buffer, int(tensor._start)
        length = max(buffer.address + buffer.bytes - start, 0) // tensor.dtype.itemsize
        return Tensor(buffer, tensor.dtype, start, length)

    def _table(self, dst: Tensor, src: Tensor) -> Tensor:
        """What a gather may read: the rest of its buffer, short of a result that lies in there."""
        table = self._rest(src)
        before = (int(dst._start) - table._start) // src.dtype.itemsize if dst._buffer is src._buffer else 0
        return table[:before] if before > 0 else table

    def _dense_count(
        self, tensor: Tensor, repeats: int, blocks: Sequence[int], strides: Sequence[int]
    ) -> int | None:
        """The count of a masked form that a count form can stand for."""
        width, mask = REPEAT_BYTES // tensor.dtype.itemsize, self._state.mask or 0
        used = mask & (1 << width) - 1
        if self._state.mask_counts:
            count = mask
        elif used & used + 1 or (repeats > 1 and used.bit_length() < width):
            return None
        else:
            count = repeats * used.bit_length()
        return count if set(blocks) == {1} and (count <= width or set(strides) == {8}) else None
