"""docs/c_api.md, from the table."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from npusim.frontends.python.c_api.rows import ARCH_NAMES, PATTERNS, Row, Section
from npusim.frontends.python.c_api.table import OVERLOADS, SECTIONS
from npusim.program.operations.table import UP_TO_32_BITS

_HEAD = """# The C API

<!-- Written by `make docs`. -->

The vector core's calls of the Ascend C API 9.1.0 are methods of `core`, {count} names in all. They mix freely
with the rest of [the kernel API](kernels.md). They exist on A2/A3 and the 950; the 310P and Kirin have no C
API. Signatures and constraints follow the vendor's reference in
[asc-devkit](https://github.com/cannmirror/asc-devkit).

```python
core.asc_copy_gm2ub(tile, x[offset:], 256)
core.asc_sync_mte2(0)
core.asc_add_scalar_sync(tile, tile, 1.5, 64)
```

| In C | Here |
|---|---|
| a pointer, `x + offset` | a view, `x[offset:]`; only its start and its dtype count |
| an overload | chosen by the chip and the number of arguments; keywords work too |
| `asc_load_l2_cache_mode::NOTALLOC_KEEP` | `core.asc_load_l2_cache_mode.NOTALLOC_KEEP` |

A block is 32 B and a repeat is 8 blocks. A view of UB starts on a block unless the call says otherwise.

A call on the wrong chip or dtype is an error. A call that the chip would accept and get wrong (a misaligned
operand, a parameter too large for its field, a forbidden overlap, a bad mask) is a fault: `npusim run` stops
at the first, and `--check` reports them as findings.

## How to read the tables

- **+sync**: the name with `_sync` takes the first signature and ends with a barrier on all pipes.
- **ours**: we designed the signature in the vendor's style. Check it against your headers.
- **Cost** names the entry of `vector.repeat_cycles` that each repeat takes, after `vector.startup_cycles`;
  bank conflicts add to it. `arithmetic` is `simple` or `integer`, `slow` is `slow16` or `slow32`, and
  `block_reduce` is `reduce` for 16 bits and `simple` for 32. **assumed** means that no cost is published and
  this one is an analogy: a result that uses the call is `extrapolated` at best, and names it in `borrowed`.
{patterns}
"""


def _names(rows: Sequence[Row]) -> str:
    first, *others = (row.name for row in rows)
    if others and all(name.startswith(first) for name in others):
        return f"`{first}`, with " + ", ".join(f"`{name.removeprefix(first)}`" for name in others)
    return ", ".join(f"`{name}`" for name in (first, *others))


def _dtypes(rows: Sequence[Row]) -> str:
    common = rows[0].dtypes
    text = "8, 16 or 32 bits" if common == UP_TO_32_BITS else ", ".join(common)
    for row in rows:
        if extra := [name for name in row.dtypes if name not in common]:
            text += f"; `{row.name}` also {', '.join(extra)}"
    return text


def _cells(rows: Sequence[Row]) -> dict[str, str]:
    row = rows[0]
    marks = [mark for mark, applies in (("+sync", row.sync), ("ours", row.ours)) if applies]
    assumed = "" if row.assumed == row.archs else " on " + ", ".join(ARCH_NAMES[arch] for arch in row.assumed)
    deprecated = f"**Deprecated** for `{row.replacement}`. " if row.replacement else ""
    return {
        "Call": _names(rows) + "".join(f" **{mark}**" for mark in marks),
        "Parameters": "<br>".join(f"`({signature})`" for signature in row.signatures),
        "Chips": ", ".join(ARCH_NAMES[arch] for arch in row.archs),
        "Pipe": row.pipe,
        "Types": _dtypes(rows),
        "Cost": (f"`{row.cost}`" if row.cost else "") + (f", **assumed**{assumed}" if row.assumed else ""),
        "Meaning": deprecated + row.meaning,
    }


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _section(section: Section) -> str:
    lines = [_cells(list(rows)) for _, rows in groupby(section.rows, lambda row: row.family or id(row))]
    columns = [name for name in lines[0] if any(cells[name] for cells in lines)]
    table = [_line(columns), "|" + "---|" * len(columns)]
    table += [_line(cells[name] for name in columns) for cells in lines]
    return f"\n## {section.title}\n{section.introduction}\n" + "\n".join(table) + "\n"


def reference_page() -> str:
    patterns = "\n".join(
        f"- **{letter}** stands for `{parameters}`." for letter, parameters in PATTERNS.items()
    )
    return _HEAD.format(count=len(OVERLOADS), patterns=patterns) + "".join(map(_section, SECTIONS))
