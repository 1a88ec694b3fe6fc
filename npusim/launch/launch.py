"""A request that the operator has accepted, with its plan and its Program."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, is_dataclass
from functools import cached_property
from typing import Any

from npusim.dtypes import parse_dtype
from npusim.errors import InputError, KernelError, unknown
from npusim.lang import Call, Kernel, Operator, Plan
from npusim.lang.record import blaming_user_code, lay_out, record
from npusim.launch.operators import OperatorLike, load_operator, resolve_attributes
from npusim.launch.shapes import ShapeLike, parse_shapes
from npusim.platforms import Platform, PlatformLike, load_platform
from npusim.program.program import Program


@dataclass(frozen=True)
class Launch:
    operator: Operator
    platform: Platform
    call: Call
    plan: Plan

    @property
    def selected(self) -> str:
        """The kernel that the operator's tiling rule picks."""
        return self.plan.kernel or next(iter(self.operator.kernels))

    @property
    def kernel_name(self) -> str:
        return self.call.kernel or self.selected

    @property
    def kernel(self) -> Kernel:
        return self.operator.kernels[self.kernel_name]

    @property
    def tiling(self) -> dict[str, Any]:
        """The key of the kernel that runs, the cores launched, and the operator's own fields."""
        data = self.plan.tiling
        fields = asdict(data) if is_dataclass(data) and not isinstance(data, type) else data
        return {
            "key": self.kernel.key,
            "cores": self.plan.cores,
            **(fields if isinstance(fields, Mapping) else {}),
        }

    @cached_property
    def program(self) -> Program:
        """The recording, with any faults in it."""
        return record(self.kernel, self.plan, self.platform.hardware)

    def sound_program(self) -> Program:
        """The recording, or an error for its first fault."""
        for fault in self.program.faults[:1]:
            raise KernelError(fault.message, fault.line)
        return self.program


def prepare(
    operator: OperatorLike,
    platform: PlatformLike,
    shape: ShapeLike,
    dtype: object,
    kernel: str = "auto",
    attrs: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
) -> Launch:
    """Check a request and run the operator's tiling. Nothing is recorded yet."""
    found, chip = load_operator(operator), load_platform(platform, overrides)
    names = {name.lower(): name for name in found.kernels}
    wanted = str(kernel).strip().lower()
    if wanted != "auto" and wanted not in names:
        raise unknown("kernel", kernel, ["auto", *found.kernels])
    values = resolve_attributes(found, attrs or {})
    call = Call(parse_shapes(shape), parse_dtype(dtype), values, chip.hardware, names.get(wanted))
    with blaming_user_code():
        plan = found.plan(call)
    if not isinstance(plan, Plan):
        raise InputError(f"the plan of {found.name} must return a Plan, not {type(plan).__name__}")
    if plan.kernel is not None and plan.kernel not in found.kernels:
        raise unknown(f"kernel in the plan of {found.name},", plan.kernel, found.kernels)
    lay_out(plan, chip.hardware)
    return Launch(found, chip, call, plan)


def is_warm(l2: str) -> bool:
    """Whether a name of an L2 state means warm."""
    state = str(l2).strip().lower()
    if state not in ("cold", "warm"):
        raise unknown("L2 state", l2, ["cold", "warm"])
    return state == "warm"
