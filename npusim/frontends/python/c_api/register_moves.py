"""Loads and stores between UB and the 950's registers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.register_operands import (
    IterRegister,
    UnalignRegister,
    add_step,
    first_lanes,
    is_mask,
    mask_of,
    register,
    register_row,
    scope_of,
)
from npusim.frontends.python.c_api.rows import A950, Row, Section
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.index import Index
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES
from npusim.program.operations.lanes import Path
from npusim.program.operations.register_steps import FULL, KnownMask, Mask, Move, extent
from npusim.program.operations.table import BITS_8, BITS_16, BITS_32, BITS_64, UP_TO_32_BITS

_BYTE = np.dtype(np.uint8)
_BLOCKS = REPEAT_BYTES // BLOCK_BYTES
_PACKINGS = {"every_second": 2, "every_fourth": 4}


def _pointer(call: Invocation, writes: bool) -> Tensor:
    return call.ub("dst" if writes else "src", 1)


def _shifted(tensor: Tensor, by_bytes: int) -> Tensor:
    length = tensor._length - by_bytes // tensor.dtype.itemsize
    return Tensor(tensor._buffer, tensor.dtype, tensor._start + by_bytes, length)


def _offset_bytes(call: Invocation, unit_bytes: int) -> Any:
    offset = call.args.get("offset", 0)
    if isinstance(offset, IterRegister):
        if call.row.advances or offset.function is not scope_of(call).token:
            raise call.error("offset is a whole number, or without post-update an iter_reg of this function")
        if offset.depth != len(scope_of(call).loops) and "u" not in call.args:
            call.warn("its iter_reg must be made in the body of the innermost loop around this call")
        return offset.offset_bytes
    return (offset if isinstance(offset, Index) else call.whole("offset", offset)) * unit_bytes


def _addressed(call: Invocation, tensor: Tensor, offset_bytes: int) -> tuple[Tensor, Tensor | None]:
    """The address that is used, and the pointer that a post-update call returns."""
    moved = tensor if type(offset_bytes) is int and not offset_bytes else _shifted(tensor, offset_bytes)
    return (tensor, moved) if call.row.advances else (moved, None)


def _add(call: Invocation, at: Tensor, path: Path, alignment: int, **fields: Any) -> None:
    call.core._check_aligned(call.name, at, alignment)
    size = call.recorder.hardware.ub.physical_bytes
    if not (path.length and fields.get("writes")) and not 0 <= at._start < size:  # a load may go unused
        call.note(
            "error",
            "out_of_bounds",
            f"its address {int(at._start):,} lies outside the {size:,} B of UB, which can fault the core "
            "even if no lane is used; check the offset, or skip the call",
        )
    add_step(call, Move(call.recorder.line(), region=Walk(at, path).region, assumed=call.assumed, **fields))


def _reach(mask: Mask, lane_bytes: int) -> int:
    return mask.reach(lane_bytes) if isinstance(mask, KnownMask) else REPEAT_BYTES


def _move(call: Invocation, writes: bool, layout: str, aligned_elements: int = 0) -> Tensor | None:
    """With no `aligned_elements`, the address is aligned to a block."""
    side = "src" if writes else "dst"
    first, *others = (register(call, name) for name in (side, f"{side}0", f"{side}1") if name in call.args)
    tensor = _pointer(call, writes)
    dtype = call.dtype(first, *others, tensor)
    size = lane_bytes = dtype.itemsize
    if writes and layout in _PACKINGS:
        lane_bytes = max(size, 2)
        _warn_of_old_packing(call, dtype.name)
        dtype = np.dtype(f"u{lane_bytes // _PACKINGS[layout]}")
    mask = first_lanes(1, size) if layout == "first" else mask_of(call, lane_bytes)
    if "count" in call.args:
        mask = first_lanes(_count(call, size), size)
    at, advanced = _addressed(call, tensor, _offset_bytes(call, size))
    path = Path(extent(layout, dtype.itemsize, _reach(mask, lane_bytes) * (1 + len(others))))
    fields = {"register": first.number, "second": others[0].number if others else None, "mask": mask}
    if "u" in call.args:
        fields["pending"] = _pending(call)
        advanced = _shifted(tensor, path.length) if call.row.advances else None
    alignment = aligned_elements * size or BLOCK_BYTES
    _add(
        call, at, path, alignment, writes=writes, dtype=dtype, layout=layout, lane_bytes=lane_bytes, **fields
    )
    return advanced


def _warn_of_old_packing(call: Invocation, dtype: str) -> None:
    mask = call.args["mask"]
    is_wider = isinstance(mask, KnownMask) and mask.bits > 1 and not mask.lanes(2)[1::2].any()
    if dtype in BITS_16 and ("float" in dtype or is_wider):
        call.warn(
            f"this keeps the low byte of each {dtype}; after a cast from 32 bits, view the register and dst "
            "as uint32"
        )


def _unsettled(call: Invocation, form: str) -> NoReturn:
    raise call.error(f"its form {form} is not modelled, as the vendor's sources disagree; pass a count")


def _count(call: Invocation, size: int) -> int:
    if isinstance(call.args["count"], IterRegister) and call.row.advances:
        _unsettled(call, "with an iter_reg")
    count, lanes = call.whole("count", call.args["count"]), REPEAT_BYTES // size
    if not 1 <= count <= lanes:
        call.fault("field_overflow", f"count is {count}; store 1 to {lanes} elements")
    return max(min(count, lanes), 0)


def _pending(call: Invocation) -> int:
    found = call.args["u"]
    if not isinstance(found, UnalignRegister) or found.function is not scope_of(call).token:
        raise call.error('u must come from asc_register("store_unalign") in this function')
    return found.number


def _flush(call: Invocation) -> Tensor | None:
    tensor, number = _pointer(call, True), _pending(call)
    dtype = call.dtype(tensor)
    end = _shifted(tensor, _offset_bytes(call, dtype.itemsize))
    region, line = Walk(end, Path(0)).region, call.recorder.line()
    add_step(call, Move(line, True, number, region, dtype, "flush", FULL, 1, pending=number, assumed=True))
    return end if call.row.advances else None


def _move_blocks(call: Invocation, writes: bool) -> Tensor | None:
    held, tensor = register(call, "src" if writes else "dst"), _pointer(call, writes)
    dtype = call.dtype(held, tensor)
    pitch, offset = (call.field(name, 16) * BLOCK_BYTES for name in ("block_stride", "repeat_stride"))
    at, advanced = _addressed(call, tensor, offset)
    mask = mask_of(call, dtype.itemsize)
    path = Path(BLOCK_BYTES, ((-(-_reach(mask, dtype.itemsize) // BLOCK_BYTES), pitch),))
    fields = {"register": held.number, "dtype": dtype, "mask": mask, "lane_bytes": dtype.itemsize}
    _add(
        call, at, path if path.dims[0][0] else Path(0), BLOCK_BYTES, writes=writes, layout="blocks", **fields
    )
    return tensor if writes and advanced else advanced


def _move_mask(call: Invocation, writes: bool, layout: str = "") -> Tensor | None:
    """With no layout, it appends a bit for each lane of the view's type."""
    if "u" in call.args and not is_mask(call.args["mask"]):
        _unsettled(call, "for the lanes that asc_squeeze_v2 kept")
    tensor = _pointer(call, writes)
    size = call.dtype(tensor).itemsize
    layout = layout or ("every_second" if size == 2 else "every_fourth")
    length = -(-extent(layout, 1) // 8)
    at, advanced = _addressed(call, tensor, length if "u" in call.args else _offset_bytes(call, 1))
    held = (
        mask_of(call, size, "mask" if "u" in call.args else "src") if writes else register(call, "dst").number
    )
    fields: dict[str, Any] = (
        {"register": -1, "known": held} if isinstance(held, KnownMask) else {"register": held}
    )
    fields |= {"dtype": _BYTE, "mask": FULL, "lane_bytes": 1, "of_mask": True}
    fields["pending"] = _pending(call) if "u" in call.args else None
    _add(call, at, Path(length), min(length, BLOCK_BYTES), writes=writes, layout=layout, **fields)
    return advanced


def _move_indexed(call: Invocation, writes: bool, layout: str = "indexed") -> None:
    if writes and isinstance(call.args["src"], Tensor):
        call.warn("the register-first form is deprecated since CANN 9.1.0; use asc_scatter(dst, src, ...)")
        call.args["dst"], call.args["src"] = call.args["src"], call.args["dst"]
    held, index = register(call, "src" if writes else "dst"), register(call, "index")
    tensor = _pointer(call, writes)
    dtype = call.dtype(tensor)
    if layout == "indexed_blocks":
        widths, lane_bytes = [4], dtype.itemsize
    else:
        widths = [2, 4] if dtype.itemsize == 2 and not writes else [max(dtype.itemsize, 2)]
        lane_bytes = index.dtype.itemsize
    if layout == "indexed" and dtype.itemsize == 1 and not writes:
        call.require("dst", held, dtype.name.replace("8", "16"))
    else:
        call.dtype(held, tensor)
    call.require("index", index, *(f"{kind}{8 * width}" for width in widths for kind in ("uint", "int")))
    fields = {"register": held.number, "index": index.number, "mask": mask_of(call, lane_bytes)}
    path = Path(max(int(tensor.size), 0) * dtype.itemsize)
    _add(
        call,
        tensor,
        path,
        BLOCK_BYTES,
        writes=writes,
        dtype=dtype,
        layout=layout,
        lane_bytes=lane_bytes,
        **fields,
    )


class _Form(NamedTuple):
    """A load or a store. `name` has a place for `_postupdate`, if that twin exists."""

    name: str
    layout: str
    dtypes: tuple[str, ...]
    meaning: str
    operands: str = "dst, src"
    aligned_elements: int = 0
    is_one_access: bool = True


def _twins(form: _Form, issue: Callable[..., Any], pointer: str, **more: Any) -> Iterator[Row]:
    offset = (
        form.operands.replace(", mask", ", offset, mask")
        if "mask" in form.operands
        else f"{form.operands}, offset"
    )
    more |= {"dtypes": form.dtypes, "cost": "access", "assumed": () if form.is_one_access else A950}
    more["family"] = form.meaning
    yield register_row(form.name.format(""), (form.operands, offset), issue, form.meaning, **more)
    if "{}" in form.name:
        yield register_row(
            form.name.format("_postupdate"), offset, issue, form.meaning, advances=pointer, **more
        )


def _data_rows(writes: bool, *forms: _Form) -> Iterator[Row]:
    for form in forms:
        issue = partial(_move, writes=writes, layout=form.layout, aligned_elements=form.aligned_elements)
        packs_bytes = writes and form.layout == "every_second"
        invented = {"invented_dtypes": dict.fromkeys(BITS_8, "a uint16 view of both")} if packs_bytes else {}
        yield from _twins(form, issue, "dst" if writes else "src", **invented)


def _mask_rows(writes: bool, *forms: _Form) -> Iterator[Row]:
    held, pointer = ("src", "dst") if writes else ("dst", "src")
    for form in forms:
        issue = partial(_move_mask, writes=writes, layout=form.layout)
        yield from _twins(form, issue, pointer, when=lambda args: is_mask(args[held]))


def _block_rows(writes: bool, name: str, dtypes: tuple[str, ...], meaning: str) -> Iterator[Row]:
    for suffix, advances in (("", ""), ("_postupdate", "dst" if writes else "src")):
        yield _assumed_row(
            name + suffix,
            "dst, src, block_stride, repeat_stride, mask",
            partial(_move_blocks, writes=writes),
            meaning,
            dtypes=dtypes,
            advances=advances,
            family=meaning,
        )


_assumed_row = partial(register_row, cost="access", assumed=A950)
_unaligned_row = partial(_assumed_row, dtypes=(*UP_TO_32_BITS, "int64"))
_UP_TO_16, _WORDS = (*BITS_8, *BITS_16), (*BITS_16, *BITS_32)
_ALL, _UNSIGNED = (*UP_TO_32_BITS, *BITS_64), ("uint8", "uint16", "uint32")
_MASKED = "dst, src, mask"
_store_elements = partial(_move, writes=True, layout="dense", aligned_elements=1)

LOADS = Section(
    "Loads into registers (950)",
    """
`m` is UB from the address that is used, which starts a block unless the row says otherwise. An `offset`
counts elements, or is an iter_reg. A `_postupdate` call needs its `offset`, uses the address **without** it,
and returns the advanced view: `src = core.asc_loadalign_postupdate(a, src, 64)`. A load's footprint is the
lanes that a later mask lets through. An `access` takes `vector.ub_access_cycles`, and 512 B take two.
""",
    [
        *_data_rows(
            False,
            _Form("asc_loadalign{}", "dense", _ALL, "`dst[i] = m[i]`"),
            _Form(
                *("asc_loadalign_brc{}", "broadcast", UP_TO_32_BITS),
                "`dst[i] = m[0]`, aligned to an element.",
                aligned_elements=1,
            ),
            _Form("asc_loadalign_brc{}_v2", "broadcast_block", UP_TO_32_BITS, "One block, eight times."),
            _Form(
                *("asc_loadalign_brc{}_v3", "element_to_block", _WORDS),
                "`m[k]` fills block k. Aligned to eight elements.",
                aligned_elements=_BLOCKS,
            ),
            _Form("asc_loadalign_upsample{}", "upsample", _UP_TO_16, "`dst[i] = m[i // 2]`"),
            _Form(
                "asc_loadalign_downsample{}", "downsample", _UP_TO_16, "`dst[i] = m[2i]`", is_one_access=False
            ),
            _Form(
                "asc_loadalign_unpack{}", "every_second", UP_TO_32_BITS, "`dst[2i] = m[i]`; the rest are 0."
            ),
            _Form("asc_loadalign_unpack{}_v2", "every_fourth", BITS_8, "`dst[4i] = m[i]`; the rest are 0."),
            _Form(
                *("asc_loadalign_deintlv{}", "interleaved", UP_TO_32_BITS),
                *("`dst0[i] = m[2i]`, `dst1[i] = m[2i + 1]`", "dst0, dst1, src"),
                is_one_access=False,
            ),
        ),
        *_block_rows(
            *(False, "asc_loadalign", _ALL),
            "The offset is `repeat_stride` blocks, and blocks lie `block_stride` apart. One with no active "
            "lane is zeroed and not read.",
        ),
        *_mask_rows(
            False,
            *(
                _Form(
                    f"asc_loadalign{name}{{}}",
                    layout,
                    ("uint32",),
                    f"Into a mask: {bits}. `offset` is in bytes.",
                )
                for name, layout, bits in (
                    ("", "dense", "32 B of bits"),
                    ("_upsample", "upsample", "each bit of 16 B twice, aligned to 16 B"),
                    ("_downsample", "downsample", "the even bits of 64 B"),
                )
            ),
        ),
        register_row(
            "asc_gather",
            "dst, src, index, mask",
            partial(_move_indexed, writes=False),
            "`dst[i] = src[index[i]]`, within the view. Bytes are zero-extended to a 16-bit `dst`, by a "
            "uint16 index. 16-bit data by a uint32 index goes to the even lanes (inferred).",
            dtypes=UP_TO_32_BITS,
            cost="gather",
        ),
        register_row(
            "asc_gather_datablock",
            ("dst, src, index", "dst, src, index, mask"),
            partial(_move_indexed, writes=False, layout="indexed_blocks"),
            "Block k comes from the byte offset `index[k]`, a multiple of 32. Inactive lanes are 0.",
            dtypes=_ALL,
            cost="gather",
            assumed=A950,
        ),
    ],
)

STORES = Section(
    "Stores from registers (950)",
    """
Offsets work as for loads. An inactive lane leaves its place in UB as it is.

The unaligned stores need only an element's alignment. `u` keeps the bytes after the last block boundary until
the next store or the flush. A gap between its stores, or bytes left in it, is the fault `unaligned_store`.
The forms of `asc_storeunalign_postupdate` that follow `asc_squeeze_v2` or take an iter_reg are not modelled,
since the vendor's sources disagree on them.
""",
    [
        *_data_rows(
            True,
            _Form("asc_storealign{}", "dense", UP_TO_32_BITS, "`m[i] = src[i]`", _MASKED),
            _Form(
                *("asc_storealign_1st{}", "first", UP_TO_32_BITS),
                "`m[0] = src[0]`, aligned to an element.",
                aligned_elements=1,
            ),
            _Form(
                *("asc_storealign_pack{}", "every_second", (*_WORDS, *BITS_64)),
                *("The low half of each lane, 128 B in all.", _MASKED),
            ),
            _Form("asc_storealign_pack{}_v2", "every_fourth", BITS_32, "The low byte of each lane.", _MASKED),
            _Form(
                *("asc_storealign_intlv", "interleaved", (*_UP_TO_16, "int32", "uint32")),
                *("`m[2i] = src0[i]`, `m[2i + 1] = src1[i]`", "dst, src0, src1"),
                is_one_access=False,
            ),
        ),
        *_block_rows(
            *(True, "asc_storealign", UP_TO_32_BITS),
            "To the addresses of the strided load. As in 9.1.0, the post-update form returns `dst` unmoved.",
        ),
        *_mask_rows(
            True,
            _Form("asc_storealign{}", "dense", _UNSIGNED, "From a mask: its 32 B. `offset` is in bytes."),
            _Form(
                *("asc_storealign_pack{}", "every_second", _UNSIGNED),
                "From a mask: its even bits, aligned to 16 B. `offset` is in bytes.",
            ),
        ),
        register_row(
            "asc_scatter",
            "dst, src, index, mask",
            partial(_move_indexed, writes=True),
            "`dst[index[i]] = src[i]`, within the view. Bytes come from the even lanes, by a uint16 index.",
            dtypes=UP_TO_32_BITS,
            cost="gather",
        ),
        _unaligned_row(
            "asc_store", ("dst, src", "dst, src, count"), _store_elements, "Exactly `count` lanes, or all."
        ),
        *(
            _unaligned_row(name + suffix, signature, issue, meaning, advances=advances, family=meaning)
            for name, signature, issue, meaning in (
                (
                    *("asc_storeunalign", "dst, u, src, count", _store_elements),
                    "Appends `count` lanes at `dst`. Post-update advances by as many.",
                ),
                (
                    *("asc_storeunalign_post", "dst, u, offset", _flush),
                    "The flush. It warns unless `dst + offset` is the end of the last store.",
                ),
            )
            for suffix, advances in (("", ""), ("_postupdate", "dst"))
        ),
        _assumed_row(
            "asc_storeunalign_postupdate",
            "dst, u, mask",
            partial(_move_mask, writes=True),
            "Appends the even bits (16 B) to a uint16 view, or else every fourth bit (8 B), aligned to that "
            "size.",
            dtypes=_UNSIGNED,
            advances="dst",
        ),
    ],
)
