"""One HTML file with Plotly, the data and the script in it, so that it works offline."""

from collections.abc import Sequence
from html import escape
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from string import Template

import msgspec

from npusim.analysis.activity import Activity
from npusim.analysis.simulation import Simulation
from npusim.analysis.timed import WHOLE
from npusim.errors import InputError
from npusim.files.atomic import as_path, require_writable, write_text
from npusim.views import style
from npusim.views.explorer.data import MAX_ROWS, launch_data
from npusim.views.lanes import TILE_COLOURS
from npusim.views.panels import WORK_COLOUR, Window
from npusim.views.timeline import check_request, chosen_window, run_titles, simulated_time

SUFFIXES = (".html", ".htm")
_FRAME_PIXELS, _PIXELS_A_RUN = 260, 200


class Page:
    """A timeline to explore. A notebook shows it when it is a cell's value, and `html` is the whole file."""

    def __init__(self, html: str, runs: int) -> None:
        self.html, self._height = html, _FRAME_PIXELS + _PIXELS_A_RUN * min(runs, 3)

    def save(self, path: str | PathLike[str]) -> None:
        write_text(as_path(path), self.html)

    def _repr_html_(self) -> str:
        size = f"width:100%;height:{self._height}px;border:0;resize:vertical"
        rights = "allow-scripts allow-downloads"
        return f'<iframe sandbox="{rights}" style="{size}" srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return "<a timeline to explore, in a notebook or after .save('timeline.html')>"


def is_page(path: object) -> bool:
    return isinstance(path, str | PathLike) and Path(path).suffix.lower() in SUFFIXES


def require_page(path: Path | None) -> None:
    """Refuse a page that cannot be made, before any work."""
    if find_spec("plotly") is None:
        raise InputError("a timeline in HTML needs an extra: pip install 'npusim[html]'")
    if path:
        require_writable(path)


def _detailed(run: Simulation, window: Window) -> Activity:
    return run.timed.detailed(WHOLE if run.timed.affordable(WHOLE) else window)


def timeline_page(
    runs: Sequence[Simulation], view: str, core: int | None, window_us: tuple[float, float] | None
) -> Page:
    """The page opens on `core`, or on all for the view `cores`, and on the window."""
    require_page(None)
    check_request(runs, view, core)
    if view == "bandwidth":
        raise InputError("the bandwidth view is a picture; write it as PNG, SVG or PDF")
    heading, titles = run_titles(runs)
    window, first = chosen_window(runs, window_us), None if core is None else int(core)
    data = {
        "heading": heading,
        "window": window.limits_us,
        "whole": chosen_window(runs, None).limits_us,
        "allCores": view == "cores",
        "colours": {"tiles": TILE_COLOURS, "work": WORK_COLOUR, "path": style.RED, "ink": style.INK},
        "runs": [
            {"title": f"{title}: {simulated_time(run)}", "duration": run.duration_us}
            | launch_data(_detailed(run, window), first, window, MAX_ROWS // len(runs))
            for run, title in zip(runs, titles, strict=True)
        ],
    }
    template, script = ((files(__package__) / name).read_text("utf-8") for name in ("page.html", "page.js"))
    html = Template(template).substitute(
        title=escape(heading),
        plotly=import_module("plotly.offline").get_plotlyjs(),
        data=msgspec.json.encode(data).decode().replace("<", r"\u003c"),  # so that no text can end the script
        script=script,
    )
    return Page(html, len(runs))
