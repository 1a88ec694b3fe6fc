"""The kinds of time that make up a launch. The model knows each of them to a different degree."""

from npusim.analysis.diagnosis import at_peak_ps
from npusim.platforms import Hardware
from npusim.program.program import Program
from npusim.program.units import Pipe
from npusim.timing.costs import Costs
from npusim.timing.outcome import Timing
from npusim.timing.start import prologue

KINDS = ("launch", "streams", "requests", "vector", "scalar")
"""Starting and ending; L2 or HBM at their rate; copies that do not saturate those; and a core's own work."""

_SATURATED = 0.9  # of memory's peak rate
_SHARPNESS = 4  # resources overlap, so one that is half as busy as another gets a sixteenth of its share


def time_mix(program: Program, hardware: Hardware, timing: Timing, launch: str) -> dict[str, float]:
    """Shares that add up to 1. What starting and ending leave goes to the last core's busiest resources."""
    if not timing.cores:
        return dict.fromkeys(KINDS, 0.0) | {"launch": 1.0}
    core, last = max(zip(program.cores, timing.cores, strict=True), key=lambda pair: pair[1].end_ps)
    set_up_ps = Costs(hardware).prologue(prologue(core, launch)).fixed_ps
    span_ps = max(last.end_ps - last.start_ps - set_up_ps, 1)
    busy = {row.pipe: last.busy_ps[row.pipe] for row in core.kind.pipes}
    times_ps = {
        "streams": max(at_peak_ps(hardware, timing).values()) / _SATURATED,
        "requests": max(busy.pop(pipe, 0) for pipe in (Pipe.MTE2, Pipe.MTE3)),
        "scalar": max(busy.pop(Pipe.S) - set_up_ps, 1),
        "vector": max(busy.values()),
    }
    loads = {kind: min(time_ps / span_ps, 1) ** _SHARPNESS for kind, time_ps in times_ps.items()}
    loads["requests"] *= 1 - loads["streams"]  # a copy that waits for saturated memory is busy too
    working = span_ps / max(timing.duration_ps, 1)
    return {"launch": 1 - working} | {k: working * load / sum(loads.values()) for k, load in loads.items()}
