"""The figures of docs/operators.md."""

from pathlib import Path

import npusim
from npusim.views.table import Table

EXAMPLES = Path(__file__).parents[2] / "kernels" / "examples"
LAUNCHES = (
    ("tiling_table.py", 262144, "float16", "NOTALLOC_KEEP"),
    ("shared_counter.py", 1024, "int32", "NOTALLOC_CLEAN"),
)


def cache_policies() -> str:
    rows = []
    for file, shape, dtype, policy in LAUNCHES:
        for mode in ("NORMAL_FIRST_VICTIM", policy):
            result = npusim.simulate(EXAMPLES / file, platform="950", shape=shape, dtype=dtype, mode=mode)
            rows.append((f"`{file}`", f"`{mode}`", f"{result.duration_us:.1f}", f"{result.l2_hit_rate:.1%}"))
    return Table(("Example", "`mode`", "Duration (us)", "L2 hit rate"), rows, "llrr").markdown()


TABLES = {"cache_policies": cache_policies}
QUICK = ("cache_policies",)
