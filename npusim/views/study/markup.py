"""Blocks of a document, as Markdown that reads well in a terminal, or as HTML.

Text is plain, apart from `code` between backticks.
"""

import base64
import html
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from npusim.views.table import Table, inert

_WIDTH = 110


class Heading(NamedTuple):
    level: int
    text: str


class Bullets(NamedTuple):
    items: Sequence[str]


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
            return f"{'#' * level} {inert(text)}"
        case Bullets(items):
            return "\n".join(_wrap(item, "- ") for item in items)
        case Table():
            return block.markdown()
        case Code(text):
            return textwrap.indent(text.rstrip(), "    ")
        case Image():
            return ""
    return _wrap(block, "")


def _wrap(text: str, marker: str) -> str:
    # A line that began with one of these would start a quote or a list.
    glued = re.sub(r" (?=[-+>#] |\d+\. )", "\0", inert(text))
    lines = textwrap.fill(
        glued,
        _WIDTH,
        initial_indent=marker,
        subsequent_indent=" " * len(marker),
        break_on_hyphens=False,
        break_long_words=False,
    )
    return lines.replace("\0", " ")


def to_html(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_html, blocks))


def _html(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"<h{level}>{_inline(text)}</h{level}>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_inline(item)}</li>' for item in items)}</ul>"
        case Table():
            return f'<div class="scroll">{block.html(_inline)}</div>'
        case Code(text):
            return f"<pre>{html.escape(text)}</pre>"
        case Image(data, kind, caption):
            source = (
                f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{base64.b64encode(data).decode()}"
            )
            image = f'<img src="{source}" alt="{html.escape(caption)}">'
            return f"<figure>{image}<figcaption>{_inline(caption)}</figcaption></figure>"
    return f"<p>{_inline(block)}</p>"


def _inline(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))
