"""A cycle-approximate performance simulator for the vector cores of Ascend NPUs.

The public interface is what this module, `npusim.lang` and `npusim.aclnn` list in `__all__`.
"""

import importlib
from typing import TYPE_CHECKING

from npusim.errors import DeadlockError, InputError, KernelError, NpusimError
from npusim.version import __version__

if TYPE_CHECKING:
    from npusim import aclnn, lang
    from npusim.hazards.findings import Finding
    from npusim.launch.check import CheckReport, check
    from npusim.launch.result import Result
    from npusim.launch.simulate import simulate
    from npusim.silicon.calibration import calibrate
    from npusim.silicon.correlation import correlate
    from npusim.studies.profiles.compare import compare
    from npusim.studies.sweeps.sweep import load_sweep, plot_sweep, sweep
    from npusim.studies.validation import Validation, validate

__all__ = [
    "CheckReport",
    "DeadlockError",
    "Finding",
    "InputError",
    "KernelError",
    "NpusimError",
    "Result",
    "Validation",
    "__version__",
    "aclnn",
    "calibrate",
    "check",
    "compare",
    "correlate",
    "lang",
    "load_sweep",
    "plot_sweep",
    "simulate",
    "sweep",
    "validate",
]

# Each name is imported when it is first used, so that a command pays only for what it needs.
_HOMES = {
    "CheckReport": "launch.check",
    "Finding": "hazards.findings",
    "Result": "launch.result",
    "Validation": "studies.validation",
    "calibrate": "silicon.calibration",
    "check": "launch.check",
    "compare": "studies.profiles.compare",
    "correlate": "silicon.correlation",
    "load_sweep": "studies.sweeps.sweep",
    "plot_sweep": "studies.sweeps.sweep",
    "simulate": "launch.simulate",
    "sweep": "studies.sweeps.sweep",
    "validate": "studies.validation",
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
