"""`tune` and what it returns."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from npusim.formats.cases import CasesLike
from npusim.formats.sweep_table import ATTRIBUTE, OVERRIDE, TILING
from npusim.launch.operators import OperatorLike, load_operator
from npusim.launch.state import launch_state, take_launch
from npusim.platforms import PlatformLike
from npusim.progress import Progress
from npusim.records.tuning import Found, Tuned
from npusim.studies.sweeps.grid import Names, Shapes
from npusim.studies.sweeps.sweep import take_encoding
from npusim.studies.tuning.tune import Request, run_tuning
from npusim.views.tuning import tuning_html, tuning_text

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1


class Tuning(Tuned):
    __doc__ = Tuned.__doc__

    @property
    def table(self) -> "DataFrame":
        """A row for each case, with its own best setting and tiling."""
        import pandas as pd

        rows = []
        for case in self.cases:
            row: dict[str, Any] = {
                "case": case.name,
                "shape": case.shape,
                "dtype": case.dtype,
                "weight": case.weight,
            }
            if best := case.best:
                row |= {ATTRIBUTE + name: value for name, value in best.attrs.items()}
                row |= {OVERRIDE + key: value for key, value in best.overrides.items()}
                row |= {"kernel": best.kernel, "duration_us": best.duration_us, "gain": case.gain}
                row |= {TILING + name: value for name, value in best.tiling.items()}
            rows.append(row)
        return pd.DataFrame(rows)

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim tune --json` prints."""
        about = ("operator", "platform", "l2", "launch", "space")
        counts = ("points", "simulated", "infeasible", "pruned", "reasons")
        labels = ("name", "shape", "dtype", "weight")
        checks = [{"launch": name, **report.to_dict()} for name, report in self.checks.items()]
        return {
            "format_version": FORMAT_VERSION,
            **{name: getattr(self, name) for name in about},
            **_found(self),
            **{name: getattr(self, name) for name in counts},
            "cases": [{name: getattr(case, name) for name in labels} | _found(case) for case in self.cases],
            "notes": list(self.notes),
            **({"ok": self.ok, "checks": checks} if checks else {}),
        }

    def __repr__(self) -> str:
        return tuning_text(self)

    def _repr_html_(self) -> str:
        return tuning_html(self)


def _found(found: Found) -> dict[str, Any]:
    return {
        "best": found.best and asdict(found.best),
        "default": found.default and asdict(found.default),
        **{name: getattr(found, name) for name in ("gain", "bound_us", "bound_by")},
        "ties": [asdict(tie) for tie in found.ties],
    }


def tune(
    operator: OperatorLike,
    *,
    platform: PlatformLike,
    shape: Shapes | None = None,
    dtype: object = None,
    cases: CasesLike | None = None,
    kernel: Names = None,
    l2: str | None = None,
    overrides: Mapping[str, object] | None = None,
    exact: bool = False,
    budget: int | None = None,
    check: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
    **attrs: object,
) -> Tuning:
    """Find the fastest attributes, kernel and core count of an `operator` on a `platform`.

    `shape`, `dtype`, `cases` and `encoding` are as in `sweep`, and a case may have a `weight`. Other keywords
    (`attrs`) are attributes, and `overrides` holds platform keys such as `cores`. A list or a range is
    searched, and one value is fixed. Without a list, it searches the operator's `ranges` and core counts.
    `kernel` limits it to some kernels. `l2`, `launch` and `exact` are as in `simulate`.

    `budget` is the most launches to simulate, by default a quarter of the points. `check` checks the winners.
    `jobs` uses local processes, and `progress` is called with the steps done and their total.

    >>> found = tune("add", platform="a2", shape=100_000, dtype="fp16", tile=[256, 8192], buffers=[1, 2])
    >>> found.best.attrs["tile"]
    8192
    """
    found = load_operator(operator)
    request = Request(
        state=launch_state(l2, take_launch(found, attrs)),
        encoding=take_encoding(found, attrs),
        operator=operator,
        platform=platform,
        shape=shape,
        dtype=dtype,
        cases=cases,
        kernel=kernel,
        attrs=attrs,
        overrides=overrides,
        exact=exact,
        budget=budget,
        check=check,
        jobs=jobs,
    )
    return Tuning(**vars(run_tuning(request, progress)))
