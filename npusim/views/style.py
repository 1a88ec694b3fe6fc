"""What every picture shares: colours, a figure outside pyplot, safe labels, and saving."""

import io
import warnings
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from npusim.errors import InputError
from npusim.files.atomic import replacing, require_writable
from npusim.views.text import shorten

PathLikeOrNone: TypeAlias = str | PathLike[str] | BinaryIO | None
"""Where a picture goes. An open binary file gets a PNG."""

# Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PURPLE = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, RED, YELLOW = "#56B4E9", "#D55E00", "#F0E442"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, YELLOW)
INK, MUTED, FAINT = "#222222", "#6B6B6B", "#E4E4E4"

FORMATS = ("png", "svg", "pdf")
_FILE_DPI, _NOTEBOOK_DPI = 150, 96
_UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Picture(Figure):
    """A figure that a notebook shows when it is a cell's value. pyplot never learns of it."""

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=_NOTEBOOK_DPI)


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this many inches, with constrained layout."""
    return Picture(figsize=(width, height), layout="constrained", facecolor="white")


def tidy(axes: Axes, *, grid: str = "") -> Axes:
    """Two quiet spines and small labels, with a grid along `x`, `y` or `both`."""
    axes.set_facecolor("white")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=9)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        axis.label.set(fontsize=9, color=INK)
        axis.grid(False)
        if grid in (name, "both"):
            axis.grid(True, color=FAINT, linewidth=0.6)
    axes.set_axisbelow(True)
    return axes


def literal(text: object, limit: int = 160) -> str:
    """A user's text as one line of a label: never read as mathematics, and cut to `limit` characters."""
    return shorten(text, limit).replace("$", r"\$")


def require_destination(path: object) -> None:
    """Refuse what a picture cannot be written to, before any work."""
    if isinstance(path, str | PathLike):
        require_picture_path(path)
    elif isinstance(path, io.TextIOBase) or not (path is None or hasattr(path, "write")):
        raise InputError(f"a picture goes to a path or an open binary file, not to {type(path).__name__}")


def require_picture_path(path: str | PathLike[str]) -> Path:
    """Refuse a destination with an unknown suffix, or one that cannot be written, before any work."""
    target = Path(path)
    if target.suffix[1:].lower() not in FORMATS:
        suffixes = ", ".join(f".{name}" for name in FORMATS)
        raise InputError(f"cannot draw {target}: the name of a picture must end in one of {suffixes}")
    require_writable(target)
    return target


def _add_fonts(figure: Figure) -> str:
    """Give each text the installed fonts that its letters need. Returns the letters that none has."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    missing = {letter for text in texts for letter in text.get_text() if ord(letter) not in usual} - {"\n"}
    families, texts = [], [text for text in texts if missing & set(text.get_text())]
    for path in sorted(font_manager.findSystemFonts()) if missing else ():
        with suppress(OSError, RuntimeError):  # a font that FreeType cannot read or scale
            font = font_manager.get_font(path)
            found = {letter for letter in missing if font.get_char_index(ord(letter))}
            if found and "lastresort" not in font.family_name.lower().replace(" ", ""):
                font_manager.fontManager.addfont(path)  # matplotlib's own list may be older than the font
                families.append(font.family_name)
                missing -= found
        if not missing:
            break
    for text in texts if families else ():
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
        text.set_fontweight("normal")  # such fonts seldom have a bold, and matplotlib would log that
    return "".join(sorted(missing))


def render(figure: Figure, kind: str, *, dpi: int = _FILE_DPI) -> bytes:
    """The figure as `png`, `svg` or `pdf`. Equal figures give equal bytes."""
    buffer = io.BytesIO()
    if (missing := _add_fonts(figure)) and kind != "svg":  # an SVG holds text, for its viewer to draw
        warnings.warn(
            f"no installed font has {missing[:20]!r}, so the picture shows boxes; "
            "install one, such as Noto Sans CJK, or write an SVG",
            stacklevel=2,
        )
    with rc_context({"svg.hashsalt": "npusim", "svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=kind, dpi=dpi, facecolor="white", metadata=_UNDATED[kind])
    return buffer.getvalue()


def save(figure: Figure, path: PathLikeOrNone) -> Figure:
    """Write the figure atomically in the format of the path's suffix, unless the path is None."""
    require_destination(path)
    if isinstance(path, str | PathLike):
        data = render(figure, Path(path).suffix[1:].lower())
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(data)
    elif path is not None:
        path.write(render(figure, "png"))
    return figure
