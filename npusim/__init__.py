"""A cycle-approximate performance simulator for the vector and cube cores of Ascend NPUs.

The public interface is what this module, `npusim.lang` and `npusim.aclnn` list in `__all__`.
"""

import importlib
from typing import TYPE_CHECKING

from npusim.errors import DeadlockError, InputError, KernelError, NpusimError
from npusim.version import __version__

if TYPE_CHECKING:
    from npusim import aclnn, lang
    from npusim.api.check import CheckReport, check
    from npusim.api.compare import compare
    from npusim.api.correlate import correlate
    from npusim.api.diff import Difference, diff
    from npusim.api.result import Result
    from npusim.api.simulate import simulate
    from npusim.api.sweep import plot_sweep
    from npusim.api.tune import Tuning, tune
    from npusim.api.validate import Validation, validate
    from npusim.hazards.report.findings import Finding
    from npusim.launch.source import load_source
    from npusim.studies.calibration.calibration import calibrate
    from npusim.studies.sweeps.choices import Each
    from npusim.studies.sweeps.sweep import load_sweep, sweep

__all__ = [
    "CheckReport",
    "DeadlockError",
    "Difference",
    "Each",
    "Finding",
    "InputError",
    "KernelError",
    "NpusimError",
    "Result",
    "Tuning",
    "Validation",
    "__version__",
    "aclnn",
    "calibrate",
    "check",
    "compare",
    "correlate",
    "diff",
    "lang",
    "load_source",
    "load_sweep",
    "plot_sweep",
    "simulate",
    "sweep",
    "tune",
    "validate",
]

# Each name is imported when it is first used, so that a command pays only for what it needs.
_HOMES = {
    "diff": "api.diff",
    "Difference": "api.diff",
    "load_source": "launch.source",
    "tune": "api.tune",
    "Tuning": "api.tune",
    "Each": "studies.sweeps.choices",
    "CheckReport": "api.check",
    "Finding": "hazards.report.findings",
    "Result": "api.result",
    "Validation": "api.validate",
    "calibrate": "studies.calibration.calibration",
    "check": "api.check",
    "compare": "api.compare",
    "correlate": "api.correlate",
    "load_sweep": "studies.sweeps.sweep",
    "plot_sweep": "api.sweep",
    "simulate": "api.simulate",
    "sweep": "studies.sweeps.sweep",
    "validate": "api.validate",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        if name in __all__:
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
