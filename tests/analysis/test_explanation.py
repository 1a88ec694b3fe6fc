"""Each pipe's time by cause, the bound, the balance, and how they are put in words."""

import json
import subprocess
import sys

import numpy as np
import pytest
from analysis.launches import CASES, launch, traced_rows
from building import run

import npusim
from npusim.analysis import timed
from npusim.analysis.bandwidth import rates, scalar_piece_ps
from npusim.analysis.explanation import IDLE, MEMORY, WORK, time_by_cause
from npusim.analysis.intervals import busy_shares, covered, memory_shares
from npusim.analysis.links import match_waits
from npusim.timing.costs import Costs, ns
from npusim.timing.ops import ARRIVE, COPY, GM, QUEUE_FULL, WAIT
from npusim.timing.ops import WORK as WORK_OP
from npusim.views.summary import run_summary

DENSE = "run fill_diagonal_v2 --platform a2 --shape 100000x100 --dtype float32 --wrap"


def slow_union(spans):
    total = reach = 0
    for start, end in sorted(spans):
        total, reach = total + max(end - max(start, reach), 0), max(reach, end)
    return total


def test_the_length_of_a_union_agrees_with_counting():
    rng = np.random.default_rng(0)
    for count in range(40):
        start = np.sort(rng.integers(0, 200, count))
        end = start + rng.integers(0, 30, count)
        assert covered(start, end) == len(
            {tick for pair in zip(start, end, strict=True) for tick in range(*pair)}
        )


@pytest.mark.parametrize("case", CASES)
def test_stalls_and_busy_time_account_for_each_pipe(case):
    result = launch(case)
    traced = traced_rows(result)
    for core, timing in list(enumerate(result.timed.timing.cores))[-4:]:
        for pipe in range(4):
            causes = time_by_cause(result.timed.activity, core, pipe)
            assert min(causes.values()) >= 0
            assert causes[WORK] + causes[MEMORY] == timing.busy_ps[pipe]
            rows = [row for row in traced if (row.core, row.pipe) == (core, pipe)]
            work = [(row.start_ps, row.end_ps) for row in rows if row.kind in (COPY, WORK_OP, GM)]
            waits = [(row.start_ps, row.end_ps) for row in rows if row.kind in (WAIT, QUEUE_FULL)]
            stalled = sum(time for cause, time in causes.items() if cause not in (WORK, MEMORY, IDLE))
            assert stalled == slow_union(work + waits) - slow_union(work)
            assert pipe or causes[IDLE] == 0
    for name, causes in result.explanation.pipes.items():
        assert causes.get(WORK, 0) + causes.get(MEMORY, 0) == pytest.approx(result.pipes[name])


@pytest.mark.parametrize("case", CASES)
def test_each_wait_ends_when_the_signal_matched_to_it_arrives(case):
    result = launch(case)
    pairs, hardware = list(match_waits(traced_rows(result))), result.timed.hardware
    assert len(pairs) == sum(row.kind == WAIT for row in traced_rows(result))
    for sender, wait in pairs:
        latency = ns(hardware.sync.cross_core_ns) if sender.kind == ARRIVE else Costs(hardware).flag_ps
        assert wait.end_ps == max(wait.start_ps, sender.end_ps + latency)


@pytest.mark.parametrize("case", ["dense", "sparse", "single", "double", 1, 7])
def test_shares_and_rates_add_up_to_the_totals(case):
    result = launch(case)
    recorded, traffic = result.timed.activity, result.timed.timing.traffic
    edges = np.linspace(-1, 2, 301) * result.timed.timing.duration_ps
    width = edges[1] - edges[0]
    for pipe, busy_ps in enumerate(result.timed.timing.cores[0].busy_ps):
        assert busy_shares(recorded, 0, pipe, edges).sum() * width == pytest.approx(busy_ps)
        waiting_ps = time_by_cause(recorded, 0, pipe)[MEMORY]
        assert memory_shares(recorded, 0, pipe, edges).sum() * width == pytest.approx(waiting_ps, abs=1)
    read, written, busy = rates(recorded, "hbm", edges, 7 * width)
    assert read.sum() * width / 1000 == pytest.approx(traffic.hbm_read_bytes)
    assert written.sum() * width / 1000 == pytest.approx(traffic.hbm_written_bytes)
    assert busy.sum() * width == pytest.approx(traffic.hbm_busy_ps)
    assert read.max() <= result.timed.hardware.hbm.bandwidth_gb_s


def test_the_pieces_of_a_scalar_loop_do_not_show_as_bursts():
    result = launch("sparse")
    edges = np.linspace(0.2, 0.4, 60) * result.timed.timing.duration_ps
    read = rates(result.timed.activity, "hbm", edges, scalar_piece_ps(result.timed.activity)).read_gb_s
    assert 0 < read.max() < 1.25 * read.min()


def test_less_bandwidth_shows_as_waiting_for_memory():
    def waiting_share(bandwidth):
        options = {
            "shape": (100_000, 100),
            "dtype": "float32",
            "overrides": {"hbm.bandwidth_gb_s": bandwidth},
        }
        why = npusim.simulate("fill_diagonal_v2", platform="a2", wrap=True, **options).explanation
        return sum(part.time_us for part in why.critical_path if part.name == MEMORY) / why.duration_us, why

    (plenty, _), (scarce, why) = waiting_share(5000), waiting_share(100)
    assert scarce > 0.85 > plenty
    assert why.bound_by == "hbm"
    assert why.bound_us <= why.duration_us < 1.25 * why.bound_us
    assert why.sentence.startswith("The time goes to copy-in queueing for memory")
    assert "lower bound that HBM sets" in why.sentence


def test_imbalance_is_the_slowest_core_over_the_mean():
    result = run(
        lambda core, x, y: core.scalar_ops(500_000 if core.block_idx == 1 else 100_000), cores=4, l2="warm"
    )
    assert result.explanation.imbalance == pytest.approx(2.5, rel=0.001)
    assert result.explanation.last_core == 1
    assert "2.50 times the mean" in result.explanation.sentence


def test_an_empty_tensor_has_an_empty_explanation():
    result = npusim.simulate("fill_diagonal_v2", platform="a2", shape=(0, 5), dtype="float32")
    assert result.explanation.critical_path == ()
    assert "nothing is launched" in str(result.explanation)
    assert "nothing is launched" in run_summary(result, explain=True)
    assert result.timeline.empty
    assert list(result.timeline) == list(launch("single").timeline)
    json.dumps(result.to_dict(explain=True), allow_nan=False)


def test_run_always_gives_a_sentence_and_the_tables_when_asked(cli):
    plain, explained = cli(DENSE).out, cli(DENSE, "--explain").out
    assert "times the lower bound" in plain
    assert "The time goes to" in cli(DENSE.replace("100000x100", "64x64")).out
    assert "Critical path" not in plain
    for words in ("The time goes to", "Critical path", "wait for mte2", "Lower bound", "Imbalance"):
        assert words in explained
    assert "explanation" not in cli(DENSE, "--json").json
    assert cli(DENSE, "--json", "--explain").json["explanation"] == launch("dense").explanation.to_dict()


def test_the_summary_of_a_long_run_does_not_simulate_it_again():
    result = npusim.simulate("add", platform="kirin", shape=2**21, dtype="float16", tile=256)
    assert "times the lower bound" in run_summary(result)
    assert "times the lower bound" in result._repr_html_()
    assert not {"activity", "causes"} & set(vars(result.timed))


def test_explaining_imports_neither_pandas_nor_matplotlib():
    code = f"""
import sys
from npusim.cli import main
try:
    main({[*DENSE.split(), "--explain"]})
finally:
    print({{"pandas", "matplotlib"}} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")


def test_a_launch_too_long_to_record_is_refused(monkeypatch):
    with pytest.raises(npusim.InputError, match="over 100 days"):
        _ = run(lambda core, x, y: core.scalar_ops(10**18)).timeline
    monkeypatch.setattr(timed, "_MOST_RECORDED", 100)
    result = npusim.simulate("add", platform="a2", shape=2**16, dtype="float16")
    with pytest.raises(npusim.InputError, match="holds at most 100"):
        _ = result.explanation
