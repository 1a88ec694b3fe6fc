"""What `npusim compare` costs as a profile gains rows but no launch. Run `python benchmarks/profiles.py`.

Reading must grow with the rows, so time is in bare passes of `csv.reader` over the same file. Memory is the
peak beyond that of a profile with each launch once.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS, LAUNCHES = 1_000_000, 20
TARGET_PASSES, TARGET_BYTES_A_ROW = 4, 30

COUNTERS = ["aiv_time(us)", *(f"aiv_{pipe}_time(us)" for pipe in ("vec", "scalar", "mte2", "mte3"))]
HEADER = ["Name", "Type", "Duration(us)", "Block Dim", "Input Shapes", "Input Data Types", *COUNTERS]
UNREAD = 36  # kernel_details has 47 columns


def write_profile(path: Path, rows: int) -> None:
    """A fifth of the rows have an operator."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*HEADER, *(f"other_{number}" for number in range(UNREAD))])
        for row in range(rows):
            kind, size = "Mul" if row % 5 else "Add", 1024 * (1 + row // 5 % LAUNCHES)
            launch = [f"aclnn{kind}", kind, 5 + row % 997 / 1000, 1, f'"{size};{size}"', "FLOAT;FLOAT"]
            writer.writerow([*launch, 4.5, 0.5, 1.25, 2.5, 0.75, *[0.1234] * UNREAD])


def cost(path: Path, *options: str) -> tuple[float, float]:
    """The command's CPU seconds and peak bytes."""
    command = [sys.executable, "-m", "npusim", "compare", str(path), "--platform", "a2", *options]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("compare failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def one_pass(path: Path) -> float:
    start = time.process_time()
    with path.open(newline="") as file:
        for _ in csv.reader(file):
            pass
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.csv"), Path(folder, "long.csv")
        write_profile(short, 5 * LAUNCHES)
        write_profile(long, ROWS)
        unit, (_, least) = one_pass(long), cost(short)
        print(f"{ROWS:,} rows, {long.stat().st_size / 1e6:.0f} MB; a pass of csv.reader takes {unit:.1f} s")
        for options in ([], ["--json"]):
            seconds, peak = cost(long, *options)
            passes, each = seconds / unit, (peak - least) / ROWS
            missed = "  missed" if passes > TARGET_PASSES or each > TARGET_BYTES_A_ROW else ""
            print(
                f"{' '.join(['compare', *options]):<15}{passes:.1f} passes (target {TARGET_PASSES}), "
                f"{peak / 1e6:.0f} MB at the peak, {each:.0f} B a row (target {TARGET_BYTES_A_ROW}){missed}"
            )


if __name__ == "__main__":
    main()
