"""The experiments behind docs/accuracy.md that are too slow for the tests. Run `make model-checks`."""

import msgspec

import npusim
from npusim.platforms import load_platform
from npusim.studies.calibration.replay import Replay
from npusim.studies.calibration.runs import Run, read_runs


def error(run: Run, overrides: dict[str, object], **params: object) -> float:
    changed = msgspec.structs.replace(run, params=run.params | params)
    replay = Replay(changed, load_platform(run.soc, overrides))
    assert run.headline
    return replay.time(replay.launch.platform.hardware)[run.headline] / run.measured_us[run.headline] - 1


def alternatives() -> None:
    """The error of each multi-core run that writes, under other explanations than the shipped one."""
    free_writes = {"hbm.write_cost": 1}
    print(f"{'Run':<26}{'Use':<11}{'Shipped':>8}{'Neither':>9}{'Dirty L2':>10}{'No banks':>10}")
    for run in read_runs():
        streams = run.structure in ("add_tiled", "gelu", "fused_mul_add_n", "zero_fill")
        if streams and run.params["cores"] > 1 and run.params["shape"][0] > 1024:
            errors = (
                error(run, {}),
                error(run, free_writes),
                error(run, free_writes, l2="warm"),
                error(run, {"hbm.bank_cycle_ns": 0}),
            )
            print(f"{run.id:<26}{run.use:<11}" + "".join(f"{each:>+9.1%}" for each in errors))


def shortcuts() -> None:
    fast, exact = (npusim.correlate(exact=exact).runs for exact in (False, True))
    gaps = {
        a.id: abs(a.predicted_us / b.predicted_us - 1)
        for a, b in zip(fast, exact, strict=True)
        if a.predicted_us and b.predicted_us
    }
    worst = max(gaps, key=gaps.__getitem__)
    print(f"Shortcuts against --exact on {len(gaps)} runs: at most {gaps[worst]:.3%}, on {worst}")


if __name__ == "__main__":
    alternatives()
    shortcuts()
