"""From Ascend C source to a result, with an empty and a full cache, beside a bundled operator's run."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "kernels" / "examples" / "ascend_c"
TENSOR = "float16:8x8192"
ARGUMENTS = (f"x={TENSOR}", f"y={TENSOR}", f"z=out:{TENSOR}", "length=65536", "tile=2048")
CALL = ["--shape", "8x8192", "--dtype", "float16"]
RUNS = {
    "kernel file": [EXAMPLES / "add.cpp", "--blocks", "8", *(f"--arg={each}" for each in ARGUMENTS)],
    "own main": [EXAMPLES / "relu_main.asc"],
    "folder": [EXAMPLES / "scale", *CALL],
}


def cpu_seconds(words: list[str | Path], cache: str) -> float:
    def clock() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, command = clock(), [sys.executable, "-m", "npusim", "run", "--platform", "a2", *words]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"NPUSIM_CACHE": cache})
    return clock() - start


def main() -> None:
    unit = min(cpu_seconds(["add", *CALL], "") for _ in range(3))
    print(f"CPU time. The bundled add takes {unit:.2f} s. Targets for a kernel file: 3 s, then 1 s.")
    for name, words in RUNS.items():
        with tempfile.TemporaryDirectory() as cache:
            first, later = cpu_seconds(words, cache), min(cpu_seconds(words, cache) for _ in range(2))
        times = (f"{seconds:.2f} s ({seconds / unit:.1f}x)" for seconds in (first, later))
        print(f"{name:<12}", ", then ".join(times))


if __name__ == "__main__":
    main()
