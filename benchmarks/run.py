"""npusim's speed in yardsticks, and its peak memory. Run `make bench`; docs/performance.md has the method.

Each workload runs in a process of its own, so that its peak memory is its own. Names select workloads.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import simpy

import npusim

GIB2 = 2**29  # float32 elements


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    """The least CPU time of some repeats, children included."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def yardstick() -> None:
    """65,536 timeouts over 48 processes in bare SimPy."""
    env = simpy.Environment()

    def process(count: int) -> object:
        for _ in range(count):
            yield env.timeout(1)

    for index in range(48):
        env.process(process(65536 // 48 + (index < 65536 % 48)))
    env.run()


def add(rows: int) -> None:
    npusim.simulate("add", platform="a2", shape=(rows, 8192), dtype="float16", tile=4096, buffers=1)


def fill(kernel: str, elements: int, columns: int) -> Callable[[], object]:
    shape = (elements // columns, columns)
    return lambda: npusim.simulate(
        "fill_diagonal_v2", platform="a2", shape=shape, dtype="float32", wrap=True, kernel=kernel
    )


def read_s1() -> None:
    from npusim.studies.calibration.correlation import compare_run
    from npusim.studies.calibration.runs import read_runs

    (run,) = (run for run in read_runs() if run.id == "a2_read_s1")
    assert compare_run(run).predicted_us


def matmul() -> None:
    npusim.simulate("matmul", platform="a2", shape="8192x8192;8192x8192", dtype="float16")


def check(rows: int) -> None:
    assert npusim.check("add", platform="a2", shape=(rows, 8192), dtype="float16").ok


def command(words: str, *more: str) -> None:
    subprocess.run([sys.executable, "-m", "npusim", *words.split(), *more], check=True, capture_output=True)


SPARSE_SHAPES = [(n, columns) for n in (10**6, 10**7, GIB2) for columns in (1, 100, 128, 1000, 23170)]

# Name: the work, of which the slowest counts; how often each is repeated; the target in yardsticks.
WORKLOADS: dict[str, tuple[list[Callable[[], object]], int, float | None]] = {
    "add": ([lambda: add(8192)], 7, 2),
    "add-x10": ([lambda: add(81920)], 7, 3),
    "add-x100": ([lambda: add(819200)], 7, 3),
    "dense": ([fill("dense", 10**7, 100)], 15, 0.5),
    "dense-2GiB": ([fill("dense", GIB2, 100)], 7, 1.5),
    "sparse": ([fill("sparse", *shape) for shape in SPARSE_SHAPES], 3, 1),
    "a2_read_s1": ([read_s1], 2, 30),
    "matmul": ([matmul], 1, 10),
    "validate": ([lambda: npusim.validate("fill_diagonal_v2", platform="a2")], 1, 60),
    "correlate": ([lambda: npusim.correlate()], 1, 400),
    "check": ([lambda: check(8192)], 1, None),
    "check-x10": ([lambda: check(81920)], 1, None),
    "cli-run": ([lambda: command("run fill_diagonal_v2 --platform a2 --shape 64x64 --dtype float32")], 7, 6),
}
MOST_MB = 150
"""For each workload with a target. A check also holds its tensors."""


def measure(name: str) -> dict[str, float]:
    works, repeats, _ = WORKLOADS[name]
    unit = cpu_seconds(yardstick, 7)
    seconds = max(cpu_seconds(work, repeats) for work in works)
    unit = min(unit, cpu_seconds(yardstick, 7))  # a slow moment must not flatter the ratio
    who = resource.RUSAGE_CHILDREN if name == "cli-run" else resource.RUSAGE_SELF
    peak_mb = resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"yardsticks": seconds / unit, "unit_s": unit, "peak_mb": peak_mb}


def sweep_speedup() -> float:
    """Wall time of a sweep with one job over that with two."""
    words = "sweep fill_diagonal_v2 --platform a2 --shape 100000x16:1024:4 --dtype float32 --wrap --jobs"
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for jobs in "12":
            start = time.perf_counter()
            command(words, jobs, "--out", str(Path(folder, f"{jobs}.csv")))
            seconds.append(time.perf_counter() - start)
    return seconds[0] / seconds[1]


def main(names: list[str]) -> None:
    if names[:1] == ["--child"]:
        print(json.dumps(measure(names[1])))
        return
    choices = [*WORKLOADS, "jobs"]
    if set(names) - set(choices):
        sys.exit(f"choose from {', '.join(choices)}")
    print(f"{'Workload':<12}{'Yardsticks':>11}{'Target':>8}{'Peak MB':>9}{'Yardstick s':>13}")
    for name in names or choices:
        if name == "jobs":
            print(f"A sweep with --jobs 2 is {sweep_speedup():.2f} times faster than with 1 (target 1.7)")
            continue
        child = subprocess.run(
            [sys.executable, __file__, "--child", name], check=True, stdout=subprocess.PIPE
        )
        figures = json.loads(child.stdout)
        ratio, peak_mb, target = figures["yardsticks"], figures["peak_mb"], WORKLOADS[name][2]
        missed = "  missed" if target and (ratio > target or peak_mb > MOST_MB) else ""
        print(f"{name:<12}{ratio:>11.2f}{target or '':>8}{peak_mb:>9.0f}{figures['unit_s']:>13.3f}{missed}")


if __name__ == "__main__":
    main(sys.argv[1:])
