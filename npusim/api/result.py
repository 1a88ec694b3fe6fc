"""What `simulate` returns."""

import pickle
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from npusim.analysis.diagnosis import Diagnosis, diagnose
from npusim.analysis.simulation import Simulation
from npusim.analysis.source_lines import Sources
from npusim.errors import InputError
from npusim.launch.launch import Launch, prepare
from npusim.launch.operators import OperatorLike
from npusim.program.program import Program, recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from npusim.api.explanation import Explanation
    from npusim.views.explorer.page import Page

FORMAT_VERSION = 1


class Result(Simulation):
    """One simulated launch. Every figure is a prediction; `confidence` says how far to trust it."""

    def __init__(
        self, launch: Launch, program: Program, warm: bool, exact: bool, mode: str | None = None
    ) -> None:
        super().__init__(launch, program, warm, exact, mode)
        self._source: OperatorLike | None = launch.source
        self._shapes = launch.call.shapes
        first = (node for core in program.cores[:1] for node, _ in recorded(core.body))
        self._sources = Sources(node.line for node in first)  # the user may edit the kernel, and then compare

    def __getstate__(self) -> dict[str, Any]:
        """An operator is code, so only its name or its path is pickled, and its own objects as text."""
        source = self._source if isinstance(self._source, str | PathLike) else None
        tiling = {name: value if _pickles(value) else str(value) for name, value in self.tiling.items()}
        return vars(self) | {"_source": source, "tiling": tiling}

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The kind of limit that the launch meets, the evidence, and what to change."""
        return diagnose(self.timed.program, self.timed.hardware, self.timed.timing, self.launch)

    @cached_property
    def explanation(self) -> "Explanation":
        """The critical path, the time by line and by pipe, the lower bound and the balance of the cores."""
        from npusim.api.explanation import Explanation

        causes = self.timed.causes
        lines = (
            replace(each, code=(each.line and self._sources.code(each.line)) or each.code)
            for each in causes.lines
        )
        return Explanation(**vars(replace(causes, lines=tuple(lines))))

    def plot(
        self,
        path: str | PathLike[str] | BinaryIO | None = None,
        *,
        view: str = "timeline",
        core: int | None = None,
        window_us: tuple[float, float] | None = None,
        beside: "str | Result | Iterable[str | Result]" = (),
    ) -> "Figure":
        """Draw the launch, and save it as PNG, SVG or PDF if given a `path`. An open file gets a PNG.

        `view` is `timeline` (one `core`, by default the last to end), `cores` or `bandwidth`. `window_us`
        zooms in on a start and an end. `beside` adds other results, or kernels by name, on one time axis.
        A path that ends in `.html` gets the page of `explore`.

        >>> result.plot("timeline.png", window_us=(2, 6))  # doctest: +SKIP
        """
        from npusim.views.explorer.page import is_page, require_page, timeline_page
        from npusim.views.timeline import plot_timelines

        results = self._with(beside)
        if isinstance(path, str | PathLike) and is_page(path):
            require_page(Path(path))
            timeline_page(results, view, core, window_us).save(path)
            path = None
        return plot_timelines(results, path, view=view, core=core, window_us=window_us)

    def explore(
        self,
        *,
        core: int | None = None,
        window_us: tuple[float, float] | None = None,
        beside: "str | Result | Iterable[str | Result]" = (),
    ) -> "Page":
        """A timeline to zoom, pan and hover in, which a notebook shows inline. It needs the extra `html`.

        It opens on `core` and `window_us`, and `beside` adds other results, all as in `plot`.

        >>> result.explore().save("timeline.html")  # doctest: +SKIP
        """
        from npusim.views.explorer.page import timeline_page

        return timeline_page(self._with(beside), "timeline", core, window_us)

    def save_trace(
        self,
        path: str | PathLike[str],
        *,
        cores: Iterable[int] | None = None,
        window_us: tuple[float, float] | None = None,
    ) -> list[int]:
        """Write a Chrome trace for Perfetto or MindStudio Insight, and return the cores in it.

        By default it holds as many as a viewer can open. With `window_us`, it holds just that time, in full.
        """
        from npusim.views.trace import write_trace

        return write_trace(self, path, cores=cores, window_us=window_us)

    def save_pipe_utilization(self, path: str | PathLike[str]) -> None:
        """Write each core's pipe times as the profiler's PipeUtilization.csv."""
        from npusim.formats.msprof_op import write_pipe_utilization

        write_pipe_utilization(self, path)

    def _repr_html_(self) -> str:
        from npusim.views.notebook import result_html

        return result_html(self)

    def to_dict(self, *, explain: bool = False) -> dict[str, Any]:
        """The object that `npusim run --json` prints. `explain` adds the explanation."""
        names = (
            *("operator", "platform", "soc", "shape", "dtype", "attrs", "overrides", "l2", "launch"),
            *("kernel", "selected_kernel"),
            *("duration_us", "confidence", "borrowed", "bottleneck", "warnings", "tiling"),
            *("pipes", "traffic", "l2_hit_rate", "stand_ins"),
        )
        fields = {"format_version": FORMAT_VERSION} | {name: getattr(self, name) for name in names}
        fields["interval_us"] = list(self.interval_us)
        fields["skipped_us"] = [list(span) for span in self.skipped_us]
        fields["diagnosis"] = asdict(self.diagnosis)
        return fields | ({"explanation": self.explanation.to_dict()} if explain else {})

    def _with(self, beside: "str | Result | Iterable[str | Result]") -> "list[Result]":
        others = beside if isinstance(beside, Iterable) and not isinstance(beside, str) else [beside]
        return [self, *(self._with_kernel(other) if isinstance(other, str) else other for other in others)]

    def _with_kernel(self, kernel: str) -> "Result":
        if self._source is None:
            raise InputError(
                "this result was pickled without its operator; give `beside` a result, not a name"
            )
        launch = prepare(self._source, self.timed.platform, self._shapes, self.dtype, kernel, self.attrs)
        return Result(launch, launch.sound_program(), self.timed.warm, self.timed.exact, self.launch)


def _pickles(value: object) -> bool:
    try:
        pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True
