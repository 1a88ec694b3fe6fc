"""However a sweep runs, stops and resumes, its table is the same."""

import functools
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from pandas.testing import assert_frame_equal
from sweeps.operators import write_operator

import npusim
from npusim.launch.operators import load_operator
from npusim.studies import pool

GRID = {"platform": "kirin", "shape": "1:40", "dtype": "int8"}


@pytest.fixture
def mine(tmp_path):
    return write_operator(tmp_path)


def interrupted(mine, out, after, **options):
    def stop(done, total):
        if done == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        npusim.sweep(mine, out=out, progress=stop, **GRID | options)
    return out.with_name(f"{out.name}.partial")


def test_processes_give_the_same_table(mine):
    alone = npusim.sweep(mine, **GRID)
    assert_frame_equal(npusim.sweep(mine, jobs=3, **GRID), alone, check_exact=True)
    in_memory = npusim.sweep(load_operator(mine), jobs=2, **GRID)
    assert in_memory["duration_us"].equals(alone["duration_us"])


def test_processes_that_are_spawned_as_on_macos_and_windows(mine, monkeypatch):
    monkeypatch.setattr(pool, "START_METHOD", "spawn")
    assert_frame_equal(npusim.sweep(mine, jobs=2, **GRID), npusim.sweep(mine, **GRID))
    with pytest.raises(npusim.InputError, match=r"\.py file"):
        npusim.sweep(load_operator(mine), jobs=2, **GRID)


def test_a_lost_worker_is_replaced(mine, tmp_path):
    options = GRID | {"die": 7, "marker": str(tmp_path / "died")}
    table = npusim.sweep(mine, jobs=2, **options)
    assert (tmp_path / "died").exists()
    assert_frame_equal(table, npusim.sweep(mine, **options))


def test_a_point_that_kills_every_worker_becomes_a_row_which_resuming_tries_again(mine, tmp_path):
    marker = tmp_path / "go"
    marker.mkdir()  # not a file, so the point keeps killing
    options = GRID | {"die": 7, "marker": str(marker)}
    table = npusim.sweep(mine, jobs=2, out=tmp_path / "s.csv", **options)
    assert list(table[table["error"].str.contains("worker died", na=False)]["shape"]) == ["7"]
    assert table["winner"].sum() == 39
    marker.rmdir()
    marker.touch()
    calls = []
    table = npusim.sweep(
        mine, out=tmp_path / "s.csv", resume=True, progress=lambda done, _: calls.append(done), **options
    )
    assert calls == [39, 40]
    assert_frame_equal(table, npusim.sweep(mine, **options), check_exact=True)


def test_resuming_simulates_only_what_is_missing(mine, tmp_path):
    out = tmp_path / "s.parquet"
    journal = interrupted(mine, out, 10)
    journal.write_bytes(journal.read_bytes()[:-30])
    assert list(npusim.load_sweep(journal)["point"].unique()) == list(range(9))
    interrupted(mine, out, 20, resume=True)
    calls = []
    table = npusim.sweep(mine, out=out, resume=True, progress=lambda done, _: calls.append(done), **GRID)
    assert calls == list(range(20, 41)) and not journal.exists()
    assert_frame_equal(table, npusim.sweep(mine, **GRID), check_exact=True)
    assert_frame_equal(npusim.sweep(mine, out=out, resume=True, progress=pytest.fail, **GRID), table)


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"platform": "kirin9030"}, "platform"),
        ({"overrides": {"clock_mhz": 999}}, "platform"),
        ({"shape": "1:41"}, "grid"),
        ({"dtype": "int16"}, "grid"),
        ({"l2": "warm", "launch": "profiled"}, "L2 state"),
        ({"launch": "first"}, "kind of launch"),
        ({"hold": 99}, "attributes"),
        ({"kernel": "every"}, "kernels"),
        ({}, "operator"),
    ],
)
def test_resuming_refuses_another_sweep(mine, tmp_path, change, part):
    out, grid = tmp_path / "s.csv", GRID | {"shape": "1:4"}
    npusim.sweep(mine, out=tmp_path / "whole.csv", **grid)
    journal = interrupted(mine, out, 3, **grid)
    kept = journal.read_bytes()
    if not change:
        mine.write_text(mine.read_text().replace("set_value(x, 1)", "set_value(x[::2], 1)"))
    with pytest.raises(npusim.InputError, match=f"differs in its {part};"):
        npusim.sweep(mine, out=out, resume=True, **grid | change)
    assert journal.read_bytes() == kept
    with pytest.raises(npusim.InputError, match="another platform, grid"):
        npusim.sweep(mine, out=tmp_path / "whole.csv", resume=True, **grid | change)


def test_an_unfinished_sweep_is_not_overwritten_by_mistake(mine, tmp_path):
    interrupted(mine, tmp_path / "s.csv", 3)
    with pytest.raises(npusim.InputError, match="3 points of an unfinished sweep"):
        npusim.sweep(mine, out=tmp_path / "s.csv", **GRID)


@pytest.mark.skipif(sys.platform == "win32", reason="uses process groups")
@pytest.mark.parametrize("how", ["kill", "Ctrl-C"])
def test_a_command_stopped_midway_resumes_to_the_same_file(cli, mine, tmp_path, how):
    out, journal, marker = tmp_path / "s.csv", tmp_path / "s.csv.partial", tmp_path / "go"
    words = "sweep --platform kirin --shape 1:40 --dtype int8 --attr hold=21 --jobs 2"
    more = [str(mine), "--attr", f"marker={marker}", "--out"]
    process = subprocess.Popen(
        [sys.executable, "-m", "npusim", *words.split(), *more, out],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        deadline = time.monotonic() + 120
        while not journal.exists() or journal.read_bytes().count(b"\n") < 21:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        cli(words, *more, out, "--resume").refused("another sweep is writing")
        if how == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]  # ends only once the workers have closed the pipe too
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    if how == "Ctrl-C":
        assert process.returncode == 130 and "--resume" in errors and "Traceback" not in errors
    assert not out.exists()
    marker.touch()
    assert cli(words, *more, out, "--resume").status == cli(words, *more, tmp_path / "whole.csv").status == 0
    assert out.read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_the_pool_keeps_the_order_and_passes_errors_on():
    def halve(number):
        if number < 0:
            raise npusim.InputError("negative")
        return number / 2

    assert pool.map_in_processes(halve, range(50), 3) == [number / 2 for number in range(50)]
    with pytest.raises(npusim.InputError, match="negative"):
        pool.map_in_processes(halve, [1, -1, 2], 2)


def test_what_a_worker_prints_goes_to_standard_error(capfd):
    pool.map_in_processes(functools.partial(print, flush=True), ["hello"], jobs=2)
    assert tuple(capfd.readouterr()) == ("", "hello\n")
