"""Predicted against measured."""

from npusim.errors import NpusimError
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
    return RunComparison(
        *about, predicted, predicted / measured - 1, chip.family, result.confidence, None, pipes
    )
