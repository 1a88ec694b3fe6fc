from pathlib import Path

import npusim
from npusim.views.table import Table

SCALE = Path(npusim.__file__).parent / "kernels" / "examples" / "scale.py"
SPACES = [
    ("add", "a2", "611x1009", "fp16", {"tile": "512:16384:512", "buffers": "1:3"}, "12:48:12"),
    ("add", "950", "200003", "bf16", {"tile": "1024:16384:1024", "buffers": "1:4"}, "4,8,16,32,56"),
    ("add", "310p", "97x3001", "fp32", {"tile": "256:12288:256", "buffers": "1,2"}, "2:8:2"),
    ("add", "kirin", "70001", "fp16", {"tile": "128:12800:128", "buffers": "1:4"}, "1"),
    (
        "add_scalar",
        "a2",
        "333x1021",
        "fp32",
        {"tile": "1024:12288:1024", "buffers": "1,2", "kernel": "count,strided,sync"},
        "6,12,24,48",
    ),
    (SCALE, "a2", "499979", "fp16", {"tile": "512:16384:512"}, "4:48:4"),
]


def example() -> str:
    options = {"tile": "1024:32768:x2", "buffers": [1, 2], "overrides": {"cores": "8:48:8"}}
    return f"```\n{npusim.tune('add', platform='a2', shape=300_007, dtype='fp16', **options)}\n```"


def quality() -> str:
    rows = []
    for operator, platform, shape, dtype, attrs, cores in SPACES:
        options = {"platform": platform, "shape": shape, "dtype": dtype, "overrides": {"cores": cores}}
        found, times = (
            npusim.tune(operator, **options, **attrs),
            npusim.sweep(operator, **options, **attrs)["duration_us"],
        )
        counts = (found.points, found.infeasible, int((times <= 1.02 * times.min()).sum()), found.simulated)
        above = f"{found.best.duration_us / times.min() - 1:.2%}"
        rows.append((found.operator, platform, f"{dtype} {shape}", *counts, above))
    header = (
        "Operator",
        "Platform",
        "Inputs",
        "Points",
        "Cannot run",
        "Within 2%",
        "Simulated",
        "Above the best",
    )
    return Table(header, rows, "lllrrrrr").markdown()


def before_and_after() -> str:
    options = {"platform": "a2", "shape": (1024, 1024), "dtype": "fp16"}
    before, after = npusim.simulate("add", tile=1024, buffers=1, **options), npusim.simulate("add", **options)
    return f"```\n{npusim.diff(before, after)}\n```"


TABLES = {"example": example, "quality": quality, "diff": before_and_after}
QUICK = ()
