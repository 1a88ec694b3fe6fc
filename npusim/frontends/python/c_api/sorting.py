"""Sorting and merging records of a score and an index."""

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import check_apart
from npusim.frontends.python.c_api.rows import A950, Row, Section
from npusim.frontends.python.portable.walks import Walk
from npusim.program.operations.lanes import Path
from npusim.program.operations.sorting import RECORD_BYTES, SORTED_TOGETHER, Merge, Sort
from npusim.program.operations.table import FLOATS

_LISTS = {3: 2, 7: 3, 15: 4}


def _bitsort(call: Invocation) -> None:
    dst, scores, indices = call.ub("dst"), call.ub("src0"), call.ub("src1")
    dtype, repeat = call.dtype(dst, scores), call.field("repeat", 8)
    call.require("src1", indices, "uint32")
    count = repeat * SORTED_TOGETHER
    records = Walk(dst, Path(count * RECORD_BYTES))
    sources = {"src0": Walk(scores, Path(count * dtype.itemsize)), "src1": Walk(indices, Path(count * 4))}
    for name, source in sources.items():
        check_apart(call, records, source, name)
    call.vector(dtype, repeat, [records.operand], [walk.operand for walk in sources.values()], Sort())


def _mrgsort(call: Invocation) -> None:
    valid, views = call.whole("valid_bit", call.args["valid_bit"]), call.args["src"]
    if valid not in _LISTS:
        raise call.error(f"valid_bit is 3, 7 or 15, for 2, 3 or 4 lists, not {valid}")
    if not isinstance(views, list | tuple) or not _LISTS[valid] <= len(views) <= 4:
        raise call.error("src is a list of 4 views of UB")
    lists = [call.pointer("each of src", view, "UB", RECORD_BYTES) for view in views[: _LISTS[valid]]]
    dst, repeat = call.ub("dst"), call.field("repeat", 8)
    dtype, suspends = call.dtype(dst, *lists), bool(call.args["if_exhausted_suspension"])
    sizes = [call.field(f"element_length_{number}", 16) * RECORD_BYTES for number in range(len(lists))]
    if repeat > 1:
        starts = [view._start - lists[0]._start for view in lists]
        if suspends or sizes != [sizes[0]] * 4 or starts != [sizes[0] * number for number in range(4)]:
            raise call.error("a repeat above 1 needs four equal, contiguous lists and no suspension")
    merged = Walk(dst, Path(repeat * sum(sizes)))
    sources = [
        Walk(view, Path(size, ((repeat, sum(sizes)),)), 0) for view, size in zip(lists, sizes, strict=True)
    ]
    for source in sources:
        check_apart(call, merged, source, "src")
    repeats = -(-merged.path.length // (SORTED_TOGETHER * RECORD_BYTES))
    operands = [source.operand for source in sources]
    call.vector(dtype, repeats, [merged.operand], operands, Merge(dtype, repeat, suspends))


SECTION = Section(
    "Sorting",
    """
A record is 8 B: the score, in the low half of 4 B if it is float16, and then a uint32 index. Records go from
the largest score to the smallest, and equal scores keep their order. The operands must not overlap.
""",
    [
        Row(name, (signature,), issue, meaning, dtypes=FLOATS, cost="sort", assumed=A950, sync=True)
        for name, signature, issue, meaning in (
            (
                "asc_bitsort",
                "dst, src0, src1, repeat",
                _bitsort,
                "Each repeat sorts 32 scores of `src0`, with their indices in `src1`, into 32 records.",
            ),
            (
                "asc_mrgsort4",
                "dst, src, repeat, element_length_0, element_length_1, element_length_2, element_length_3, "
                "if_exhausted_suspension, valid_bit",
                _mrgsort,
                "Merges the sorted lists in `src`, a list of views. Lengths are in records. A merge that "
                "suspends stops when a list runs out, and is charged in full.",
            ),
        )
    ],
)
