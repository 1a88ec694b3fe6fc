"""The kernel API: Ascend C in snake case. docs/kernels.md is its guide."""

from npusim.errors import InputError
from npusim.lang.core import Core
from npusim.lang.operator import Call, GlobalTensor, Kernel, Operator, Plan
from npusim.lang.queue import Queue
from npusim.lang.study import Clause, Study
from npusim.lang.tensor import Tensor
from npusim.lang.value import Value
from npusim.lang.vector import Register
from npusim.program.instructions import Pipe

__all__ = [
    "Call",
    "Clause",
    "Core",
    "GlobalTensor",
    "InputError",
    "Kernel",
    "Operator",
    "Pipe",
    "Plan",
    "Queue",
    "Register",
    "Study",
    "Tensor",
    "Value",
]
