"""The vendor's rule for the tiling key, stated for `npusim validate`."""

from collections.abc import Iterator

from npusim.kernels.fill_diagonal_v2.tiling import ARCH_950, DENSE_ABOVE_END, DENSE_BELOW_STEP
from npusim.lang import Clause, Study

Shapes = list[tuple[int, ...]]


def matrix(step: int, elements: int) -> Shapes:
    return [(elements // (step - 1), step - 1)]


def others(step: int, elements: int) -> Iterator[tuple[Shapes, dict[str, bool]]]:
    """The same matrix without wrap, and the largest cube whose step is no greater."""
    yield matrix(step, elements), {"wrap": False}
    extent = int(step**0.5 - 0.5)
    yield [(extent,) * 3], {"wrap": False}


STUDY = Study(
    below="dense",
    above="sparse",
    threshold=lambda dtype: DENSE_BELOW_STEP[dtype.itemsize],
    step=lambda call, plan: plan.tiling.step,
    shapes=matrix,
    attrs={"wrap": True},
    clauses=(
        Clause(
            "the chip is not a 950",
            lambda call, plan: call.hardware.arch != ARCH_950,
            "sparse",
            correctness=True,
            code=f"arch != {ARCH_950}",
            note="On the 950 the dense kernel lost 0.03% to 0.35% of its writes in 45 of 272 tests.",
        ),
        Clause(
            "wrap is on",
            lambda call, plan: call.attrs["wrap"],
            "sparse",
            note="Do not just drop it: without wrap, dense still copies the whole tensor, while sparse stops "
            "at the last column.",
            code="wrap",
        ),
        Clause(
            f"end > {DENSE_ABOVE_END:,}",
            lambda call, plan: plan.tiling.end > DENSE_ABOVE_END,
            "sparse",
            code=f"end > {DENSE_ABOVE_END}",
        ),
    ),
    steps_bytes=(48, 65_536),
    grid_bytes=(500_000, 5_000_000, 200_000_000),
    dtypes=("float32", "int8", "float16", "int64"),
    others=others,
    facts={"end": lambda call, plan: plan.tiling.end, "wrap": lambda call, plan: call.attrs["wrap"]},
    workload_bytes=(64_000, 2**31),
    workload_steps_bytes=(16, 24_576),
    mix=((0.75, {"wrap": True}), (0.25, {"wrap": False})),
)
