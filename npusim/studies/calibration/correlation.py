"""Predicted against measured."""

from dataclasses import replace
from math import log1p

from npusim.errors import NpusimError
from npusim.platforms.left_out import CUBE_FILE, FILE, read_left_out
from npusim.records.correlation import PipeComparison, RunComparison
from npusim.studies.calibration.replay import PIPE_FIGURES, Replay, platform_for
from npusim.studies.calibration.runs import Run

MAJOR_PIPE_SHARE = 0.2


def compare_run(run: Run, platform: str | None = None, exact: bool = False) -> RunComparison:
    measured = run.measured_us[run.headline] if run.headline else None
    about = (str(run.id), str(run.soc), run.structure, run.use, measured)
    try:
        chip = platform_for(run, platform)
        replay = Replay(run, chip, exact)
        result = replay.result()
        figures = replay.figures(result.timed.timing)
    except NpusimError as error:
        return RunComparison(*about, reason=str(error))
    assert run.headline and measured
    pipes = {
        pipe: PipeComparison(
            busy, figures[name], figures[name] / busy - 1, busy > MAJOR_PIPE_SHARE * measured
        )
        for name, pipe in PIPE_FIGURES.items()
        if (busy := run.measured_us.get(name))
    }
    predicted = figures[run.headline]
    return replace(
        RunComparison(
            *about, predicted, predicted / measured - 1, chip.family, result.confidence, None, pipes
        ),
        interval_us=result.interval_us,
        launch=result.launch,
        family=str(run.family) if run.family else None,
    )


def with_left_out(compared: RunComparison, run: Run) -> RunComparison:
    """A bundled run on its bundled platform, with what the last refit found without its kernel."""
    stored = read_left_out(CUBE_FILE if run.structure == "matmul" else FILE)
    shifts = stored.shifts.get(compared.id)
    if not (shifts and run.headline) or compared.error is None:
        return compared
    error, names = (1 + compared.error) * shifts[run.headline] - 1, {v: k for k, v in PIPE_FIGURES.items()}
    pipes = {
        name: replace(pipe, left_out_error=(1 + pipe.error) * shifts.get(names[name], 1) - 1)
        for name, pipe in compared.pipes.items()
    }
    covered = abs(log1p(error)) <= stored.run_spreads[compared.id]
    return replace(compared, pipes=pipes, left_out_error=error, left_out_covered=covered)
