"""A table, as plain text, Markdown or HTML."""

import re
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import NamedTuple


class Table(NamedTuple):
    """`align` has an `l` or an `r` for each column; those beyond it go to the left."""

    header: Sequence[str]
    rows: Iterable[Sequence[object]]
    align: str = ""

    def text(self) -> str:
        """An empty header is left out, here and in HTML."""
        return "\n".join(filter(None, ("  ".join(row).rstrip() for row in self._padded(str, 0))))

    def markdown(self) -> str:
        header, *rows = self._padded(lambda cell: inert(cell).replace("|", r"\|"), 3)
        ends = [":" if side == "right" else "-" for side in self._sides()]
        rule = [end.rjust(len(cell), "-") for cell, end in zip(header, ends, strict=True)]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def html(self, markup: Callable[[str], str] = escape) -> str:
        """`markup` turns a cell's text into HTML."""

        def row(tag: str, cells: Sequence[object]) -> str:
            pairs = zip(self._sides(), map(str, cells), strict=True)
            parts = (f'<{tag} style="text-align:{side}">{markup(cell)}</{tag}>' for side, cell in pairs)
            return f"<tr>{''.join(parts)}</tr>"

        head = f"<thead>{row('th', self.header)}</thead>" if any(self.header) else ""
        return f"<table>{head}<tbody>{''.join(row('td', cells) for cells in self.rows)}</tbody></table>"

    def _sides(self) -> list[str]:
        return ["right" if side == "r" else "left" for side in self.align.ljust(len(self.header))]

    def _padded(self, clean: Callable[[str], str], least: int) -> list[list[str]]:
        cells = [[clean(str(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(least, *map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.rjust if side == "right" else str.ljust for side in self._sides()]
        return [
            [pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)] for row in cells
        ]


def inert(text: str) -> str:
    """One line of Markdown, in which nothing opens an HTML tag."""
    return re.sub(r"<(?=[A-Za-z/!?])", r"\\<", " ".join(text.split()))
