"""A request that the operator has accepted, with its plan and its Program."""

import dataclasses
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, is_dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from npusim import kernels
from npusim.dtypes import parse_dtype
from npusim.errors import InputError, KernelError, unknown
from npusim.frontends.operator import Kernel, Operator
from npusim.frontends.overflow import watching_overflow
from npusim.frontends.plan import Call, CompiledTiling, Plan
from npusim.frontends.python.record import blaming_user_code, lay_out, record
from npusim.launch.declarations import check_signature, checked_plan
from npusim.launch.operators import OperatorLike, load_operator, resolve_attributes
from npusim.launch.shapes import ShapeLike, parse_shapes
from npusim.platforms import Platform, PlatformLike, load_platform
from npusim.program.instructions import Line
from npusim.program.program import Program, out_of_bounds


@dataclass(frozen=True)
class Launch:
    operator: Operator
    platform: Platform
    call: Call
    plan: Plan
    source: OperatorLike  # the operator as the user named it
    overflows: Mapping[Line, str] = dataclasses.field(default_factory=dict)  # in the tiling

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
        """The kernel's key, the cores launched and the tiling's fields, which may give a finer `key`."""
        data = self.plan.tiling
        fields = asdict(data) if is_dataclass(data) and not isinstance(data, type) else data
        own = fields if isinstance(fields, Mapping) else {}
        return {"key": self.kernel.key, "cores": 0, **own} | {"cores": self.plan.cores}

    def with_kernel(self, name: str) -> "Launch":
        """The same request with a kernel forced, even one that is named `auto`."""
        call = dataclasses.replace(self.call, kernel=_kernel_named(self.operator, name))
        return _planned(self.operator, self.platform, call, self.source)

    def with_auto_sync(self, auto_sync: object) -> "Launch":
        """The same launch, built with the compiler's syncs on or off. None leaves that to the kernel."""
        if auto_sync is None:
            return self
        if auto_sync not in (True, False):
            raise InputError(f"auto_sync is true or false, not {repr(auto_sync)[:60]}")
        built = dataclasses.replace(self.kernel, auto_sync="always" if auto_sync else False)
        operator = dataclasses.replace(
            self.operator, kernels={**self.operator.kernels, self.kernel_name: built}
        )
        return dataclasses.replace(self, operator=operator)

    @cached_property
    def program(self) -> Program:
        """The recording, with any faults in it."""
        if isinstance(self.plan.tiling, CompiledTiling):
            from npusim.launch.on_data import record_compiled

            return record_compiled(self.kernel, self.plan, self.platform.hardware)
        return record(self.kernel, self.plan, self.platform.hardware)

    def sound_program(self) -> Program:
        """The recording with a warning for each access out of bounds, or an error for its first fault."""
        for fault in self.program.faults[:1]:
            raise KernelError(fault.message, fault.line)
        function = getattr(self.kernel.function, "func", self.kernel.function)  # through a partial
        if getattr(function, "__module__", "").startswith(f"{kernels.__name__}."):
            return self.program  # the tests check the bundled kernels
        strays = [
            f"{line}: an access lies outside {buffer}; `--check` says where"
            for line, buffer in out_of_bounds(self.program)
        ]
        return replace(self.program, warnings=(*self.program.warnings, *strays))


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
    wanted = str(kernel).strip()
    forced = None if wanted.lower() == "auto" else _kernel_named(found, wanted)
    values = resolve_attributes(found, attrs or {})
    call = Call(parse_shapes(shape), parse_dtype(dtype), values, chip.hardware, forced)
    return _planned(found, chip, call, operator)


def _kernel_named(operator: Operator, wanted: str) -> str:
    if wanted in operator.kernels:
        return wanted
    names = {name.lower(): name for name in operator.kernels}
    if wanted.lower() not in names:
        raise unknown("kernel", wanted, dict.fromkeys(["auto", *operator.kernels]))
    return names[wanted.lower()]


def _planned(operator: Operator, chip: Platform, call: Call, source: OperatorLike) -> Launch:
    overflows: dict[Line, str] = {}

    def note(message: str) -> None:
        frame = sys._getframe(2)
        overflows.setdefault(Line(frame.f_code.co_filename, frame.f_lineno), message)

    with blaming_user_code(), watching_overflow(note):
        plan = operator.plan(call)
    plan = checked_plan(operator, plan)
    if overflows:
        plan = dataclasses.replace(
            plan, warnings=[*plan.warnings, *(f"{line}: {text}" for line, text in overflows.items())]
        )
    launch = Launch(operator, chip, call, plan, source, overflows)
    check_signature(launch.kernel_name, launch.kernel, launch.plan)
    lay_out(launch.plan, chip.hardware)
    return launch


def is_warm(l2: str) -> bool:
    """Whether a name of an L2 state means warm."""
    state = str(l2).strip().lower()
    if state not in ("cold", "warm"):
        raise unknown("L2 state", l2, ["cold", "warm"])
    return state == "warm"
