"""A real scheduler and real workers, each a process that listens only on 127.0.0.1."""

import json
import socket
import subprocess
import sys
import time

import pytest
from pandas.testing import assert_frame_equal
from sweeps.operators import write_operator

import npusim
from npusim.studies.sweeps import cluster as module

distributed = pytest.importorskip("distributed")

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path_factory):
    """The scheduler's address, and it and its two workers, which run in a folder of their own."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *LOCAL, "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", ".")
        deadline, file = time.monotonic() + 120, folder / "scheduler.json"
        while not (file.exists() and file.read_text().rstrip().endswith("\n}")):
            assert processes[0].poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        assert address.startswith("tcp://127.0.0.1:")
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_table_even_if_it_loses_a_worker(cluster, cli, tmp_path, monkeypatch):
    address, (_, *workers) = cluster
    monkeypatch.chdir(tmp_path)  # the workers cannot find these files
    write_operator(tmp_path)
    (tmp_path / "chip.yaml").write_text("extends: kirin\nclock_mhz: 777\n")

    words = "sweep fill_diagonal_v2 --platform kirin,chip.yaml --shape 900x20:25 --dtype half,bf16 --wrap"
    assert (
        cli(f"{words} --out far.csv --scheduler {address}").status
        == cli(f"{words} --out near.csv").status
        == 0
    )
    assert (tmp_path / "far.csv").read_bytes() == (tmp_path / "near.csv").read_bytes()

    options = {
        "platform": "chip.yaml",
        "shape": "1:100",
        "dtype": "int8",
        "die": 50,
        "marker": str(tmp_path / "died"),
    }
    far = npusim.sweep("mine.py", scheduler=address, **options)
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert_frame_equal(far, npusim.sweep("mine.py", **options), check_exact=True)

    monkeypatch.setattr(module, "__version__", "0.0.0")
    cli(f"{words} --out old.csv --scheduler {address}").refused("a worker has npusim")


def test_a_scheduler_that_dies_gives_one_line_and_the_sweep_resumes(cluster, cli, tmp_path):
    address, (scheduler, *_) = cluster
    mine, out, marker = write_operator(tmp_path), tmp_path / "s.csv", tmp_path / "go"
    (tmp_path / "beside.py").write_text("")  # travels to the workers too
    mine.write_text(f"import beside\n{mine.read_text()}")
    words = "sweep --platform kirin --shape 1:40 --dtype int8 --attr hold=21"
    more, journal = [str(mine), "--attr", f"marker={marker}", "--out", out], tmp_path / "s.csv.partial"
    hurried = f"import npusim.cli, {module.__name__} as m; m.CONNECT_SECONDS = 2; npusim.cli.main()"
    command = [sys.executable, "-c", hurried, *words.split(), *more, "--scheduler", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 120
            while not journal.exists() or journal.read_bytes().count(b"\n") < 3:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            scheduler.kill()
            errors = process.communicate(timeout=90)[1]
        finally:
            process.kill()
    assert (process.returncode, len(errors.splitlines())) == (2, 1), errors
    assert "the scheduler is lost" in errors
    marker.touch()
    assert cli(words, *more, "--resume").status == 0
    assert npusim.load_sweep(out)["winner"].sum() == 40


def test_a_scheduler_that_does_not_answer(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        words = f"sweep add --platform kirin --shape 8 --dtype half --scheduler {address} --out"
        cli(words, tmp_path / "s.csv").refused("cannot reach", address)
    assert not list(tmp_path.iterdir())
