"""The kernel API: Ascend C in snake case. docs/kernels.md is its guide."""

from npusim.errors import InputError
from npusim.frontends.operator import Kernel, Operator
from npusim.frontends.plan import Call, GlobalTensor, Plan
from npusim.frontends.python.core import Core
from npusim.frontends.python.portable.queue import Queue
from npusim.frontends.python.portable.register import Register
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value
from npusim.frontends.study import Clause, Study
from npusim.program.units import Pipe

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
