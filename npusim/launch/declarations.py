"""Checks on what an operator's author declared, so that a slip gives a message and not a traceback."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral

from npusim.dtypes import parse_dtype
from npusim.errors import InputError, unknown
from npusim.frontends.operator import Kernel, Operator
from npusim.frontends.plan import GlobalTensor, Plan
from npusim.launch.shapes import parse_shapes

_ROLES = ("input", "output", "inout", "workspace")


def checked_operator(operator: Operator) -> Operator:
    kernels = operator.kernels
    if not (
        isinstance(kernels, Mapping) and kernels and all(isinstance(k, Kernel) for k in kernels.values())
    ):
        raise InputError(f'the kernels of {operator.name} must be a dict like {{"name": Kernel(function)}}')
    for name, kernel in kernels.items():
        if not callable(kernel.function) or inspect.isgeneratorfunction(kernel.function):
            raise InputError(
                f"the kernel {name} of {operator.name} must be a plain function, without `yield`"
            )
    return operator


def checked_plan(operator: Operator, plan: object) -> Plan:
    """The plan, with each tensor's shape and dtype in their usual form."""
    place = f"the plan of {operator.name}"
    if not isinstance(plan, Plan):
        raise InputError(f"{place} must return a Plan, not {type(plan).__name__}")
    if not isinstance(plan.cores, Integral):
        raise InputError(f"{place} must give a whole number of cores, not {plan.cores!r}")
    if plan.schedule_mode not in (0, 1):
        raise InputError(
            f"the schedule_mode in {place} is 0 (normal) or 1 (batch), not {plan.schedule_mode!r}"
        )
    if plan.kernel is not None and plan.kernel not in operator.kernels:
        raise unknown(f"kernel in {place},", plan.kernel, operator.kernels)
    if not isinstance(plan.tensors, Mapping) or not all(
        isinstance(t, GlobalTensor) for t in plan.tensors.values()
    ):
        raise InputError(f'the tensors in {place} must be a dict like {{"x": GlobalTensor(shape, dtype)}}')
    tensors = {}
    for name, tensor in plan.tensors.items():
        if tensor.role not in _ROLES:
            raise unknown(f"role of {name} in {place},", tensor.role, _ROLES)
        tensors[name] = replace(tensor, shape=parse_shapes(tensor.shape)[0], dtype=parse_dtype(tensor.dtype))
    warnings = [plan.warnings] if isinstance(plan.warnings, str) else plan.warnings
    return replace(plan, cores=int(plan.cores), tensors=tensors, warnings=warnings)


def check_signature(name: str, kernel: Kernel, plan: Plan) -> None:
    try:
        inspect.signature(kernel.function).bind(None, None, **plan.tensors)
    except TypeError as error:
        expected = ", ".join(["core", "tiling", *plan.tensors])
        raise InputError(f"the kernel {name} must take ({expected}), as its plan has it: {error}") from None
