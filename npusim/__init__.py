"""A cycle-approximate performance simulator for the vector cores of Ascend NPUs.

The public interface is what this module, `npusim.lang` and `npusim.aclnn` list in `__all__`.
"""

from npusim.errors import DeadlockError, InputError, KernelError, NpusimError
from npusim.launch.result import Result
from npusim.launch.simulate import simulate
from npusim.version import __version__

__all__ = [
    "DeadlockError",
    "InputError",
    "KernelError",
    "NpusimError",
    "Result",
    "__version__",
    "simulate",
]
