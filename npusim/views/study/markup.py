"""Blocks of a document, as Markdown that reads well in a terminal, or as HTML.

Text is plain, apart from `code` between backticks.
"""

import base64
import html
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

_WIDTH = 110


class Heading(NamedTuple):
    level: int
    text: str


class Bullets(NamedTuple):
    items: Sequence[str]


class Table(NamedTuple):
    """`align` has an `l` or an `r` for each column."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str


class Code(NamedTuple):
    text: str


class Image(NamedTuple):
    """Left out of Markdown."""

    data: bytes
    kind: str
    caption: str


Block: TypeAlias = str | Heading | Bullets | Table | Code | Image


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(text for block in blocks if (text := _markdown(block)))


def _markdown(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_inert(text)}"
        case Bullets(items):
            return "\n".join(_wrap(item, "- ") for item in items)
        case Table(header, rows, align):
            cells = [[_inert(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
            widths = [max(3, *(len(row[column]) for row in cells)) for column in range(len(header))]
            cells.insert(
                1, ["-" * (w - 1) + ("-", ":")[side == "r"] for w, side in zip(widths, align, strict=True)]
            )
            formats = [
                f"{'>' if side == 'r' else '<'}{width}" for width, side in zip(widths, align, strict=True)
            ]
            return "\n".join(f"| {' | '.join(map(format, row, formats))} |" for row in cells)
        case Code(text):
            return textwrap.indent(text.rstrip(), "    ")
        case Image():
            return ""
    return _wrap(block, "")


def _wrap(text: str, marker: str) -> str:
    # A line that began with one of these would start a quote or a list.
    glued = re.sub(r" (?=[-+>#] |\d+\. )", "\0", _inert(text))
    lines = textwrap.fill(
        glued,
        _WIDTH,
        initial_indent=marker,
        subsequent_indent=" " * len(marker),
        break_on_hyphens=False,
        break_long_words=False,
    )
    return lines.replace("\0", " ")


def _inert(text: str) -> str:
    """One line, in which nothing opens an HTML tag."""
    return re.sub(r"<(?=[A-Za-z/!?])", r"\\<", " ".join(text.split()))


def to_html(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_html, blocks))


def _html(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"<h{level}>{_inline(text)}</h{level}>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_inline(item)}</li>' for item in items)}</ul>"
        case Table(header, rows, align):
            body = "".join(_row("td", row, align) for row in rows)
            table = f"<table><thead>{_row('th', header, align)}</thead><tbody>{body}</tbody></table>"
            return f'<div class="scroll">{table}</div>'
        case Code(text):
            return f"<pre>{html.escape(text)}</pre>"
        case Image(data, kind, caption):
            source = (
                f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{base64.b64encode(data).decode()}"
            )
            image = f'<img src="{source}" alt="{html.escape(caption)}">'
            return f"<figure>{image}<figcaption>{_inline(caption)}</figcaption></figure>"
    return f"<p>{_inline(block)}</p>"


def _row(tag: str, cells: Sequence[str], align: str) -> str:
    parts = (
        f'<{tag} class="{side}">{_inline(cell)}</{tag}>' for cell, side in zip(cells, align, strict=True)
    )
    return f"<tr>{''.join(parts)}</tr>"


def _inline(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))
