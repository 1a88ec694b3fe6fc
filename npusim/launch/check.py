"""Whether the kernel that is timed is right: its hazards, and its result on data against the reference."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from npusim.dtypes import Array, parse_dtype, plain
from npusim.errors import EventPoolError, InputError, KernelError, OpaqueValueError, QueueError, unknown
from npusim.execution.lineage import lineage
from npusim.frontends.overflow import OVERFLOW_FIX
from npusim.frontends.plan import CompiledTiling
from npusim.frontends.python.record import blaming_user_code, lay_out
from npusim.hazards.check import find_hazards, find_reliance_on_compiler
from npusim.hazards.report.findings import Finding
from npusim.launch.differences import Difference, Tolerance, differences
from npusim.launch.launch import Launch
from npusim.launch.on_data import Execution, SeededInputs, execute, loaded_device, record_on_data, shaped
from npusim.program.instructions import Line
from npusim.program.program import Program

FORMAT_VERSION = 1
MAX_DATA_BYTES = 2**30
MAX_DATA_INSTRUCTIONS = 1_000_000
"""A launch over either limit is checked for hazards, but not run on data."""


@dataclass(frozen=True, kw_only=True)
class Checked:
    """`matches_reference` is None if nothing was compared, and `not_compared` then says why.

    `program` is what can be timed, or None if a fault or a deadlock prevents that.
    """

    matches_reference: bool | None
    not_compared: str | None
    findings: tuple[Finding, ...]
    program: Program | None = field(repr=False)
    rtol: float = 0.0
    atol: float = 0.0

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def ok(self) -> bool:
        """No errors. A mismatch with the reference is one."""
        return not self.errors

    def to_dict(self) -> dict[str, Any]:
        """The fields that `--check` adds to the JSON of `npusim run`."""
        return {
            "format_version": FORMAT_VERSION,
            "ok": self.ok,
            "matches_reference": self.matches_reference,
            "not_compared": self.not_compared,
            "rtol": self.rtol,
            "atol": self.atol,
            "findings": [finding.to_dict() for finding in self.findings],
        }


def check_launch(
    launch: Launch,
    *,
    seed: int = 0,
    inputs: Mapping[str, Array] | None = None,
    rtol: object = None,
    atol: object = None,
) -> Checked:
    """`inputs` gives some tensors their values by name, in place of seeded ones."""
    number = plain(seed)
    if type(number) is not int or number < 0:
        raise InputError(f"the seed must be a whole number from 0 up, not {repr(seed)[:60]}")
    tolerance = Tolerance(_tolerance(launch, "rtol", rtol), _tolerance(launch, "atol", atol))
    hardware, run = launch.platform.hardware, None
    reason = _too_much_data(launch)
    first = SeededInputs(launch.plan, number, inputs)
    try:
        # A compiled kernel's own Program follows the default data, where its path depends on data.
        if not reason and isinstance(launch.plan.tiling, CompiledTiling) and (number or inputs):
            run = record_on_data(launch.kernel, launch.plan, hardware, first)
        try:
            program = run.program if run else launch.program
        except OpaqueValueError:
            if reason:
                raise
            run = record_on_data(launch.kernel, launch.plan, hardware, first)
            program = run.program
    except EventPoolError as error:
        return _stopped("event_pool_empty", error, "for want of an event id")
    except QueueError as error:
        return _stopped(
            "queue_misuse", error, "at a queue call", "give a buffer only to the queue that it came from"
        )
    except KernelError as error:
        if "OverflowError: Python integer" not in str(error):  # as from np.int32(2**31)
            raise
        return _stopped("integer_overflow", error, "at a number that does not fit its type", OVERFLOW_FIX)

    unwritten = [
        buffer
        for buffer, (name, tensor) in zip(program.tensors, launch.plan.tensors.items(), strict=True)
        if tensor.role in ("output", "workspace") and tensor.values is None and name not in (inputs or ())
    ]
    outputs = [buffer for buffer in program.tensors if launch.plan.tensors[buffer.name].role == "output"]
    findings = [
        *(_host_overflow(line, message) for line, message in launch.overflows.items()),
        *find_hazards(program, hardware, unwritten, outputs, is_batch=launch.plan.schedule_mode == 1),
    ]
    if isinstance(launch.plan.tiling, CompiledTiling):
        findings = [_left_to_the_build(each) if each.kind == "dirty_at_exit" else each for each in findings]
    if launch.kernel.auto_sync != "always":
        findings += find_reliance_on_compiler(program, hardware, findings)
    hangs = any(finding.kind == "deadlock" for finding in findings)
    if hangs:
        reason = "the kernel deadlocks"
    elif launch.operator.reference is None:
        reason = "the operator has no reference"
    elif not (run or reason):
        reason = _too_many_instructions(program)
    loaded = None if run or reason else _loaded_early(launch, program, first)
    expected = (
        {} if reason else _expected(launch, lambda name: loaded[name].copy() if loaded else first[name])
    )
    if not (run or reason):
        try:
            run = execute(program, launch.plan, hardware, first, loaded.device if loaded else None)
        except KernelError as error:
            if all(finding.severity != "error" for finding in findings):
                raise
            reason = str(error)
    if run and run.device.gm.has_skipped:
        reason = reason or "an access is too far out of bounds to run on data"
    wrong = []
    if run and not reason:
        wrong = [_mismatch(run, found) for found in differences(run, expected, first, hardware, tolerance)]
    return Checked(
        matches_reference=None if reason else not wrong,
        not_compared=reason,
        findings=tuple(sorted([*findings, *wrong], key=lambda finding: finding.severity != "error")),
        program=None if hangs or program.faults else program,
        rtol=tolerance.rtol,
        atol=tolerance.atol,
    )


def _tolerance(launch: Launch, name: str, given: object) -> float:
    value = getattr(launch.operator, name) if given is None else given
    if isinstance(value, Mapping):
        value = {parse_dtype(dtype): each for dtype, each in value.items()}.get(launch.call.dtype, 0.0)
    if not isinstance(value := plain(value), int | float) or not 0 <= value < math.inf:
        raise InputError(f"{name} must be a number from 0 up, not {repr(value)[:60]}")
    return float(value)


def _host_overflow(line: Line, text: str) -> Finding:
    message, _, fix = text.rpartition("; ")
    return Finding(kind="integer_overflow", severity="warning", message=message, fix=fix, line=line)


def _left_to_the_build(finding: Finding) -> Finding:
    """The vendor's compiler ends a kernel with a clean, unless an option says not to."""
    message = f"{finding.message}. Only the clean that the vendor's build adds by default does"
    return replace(finding, severity="warning", message=message)


def _stopped(kind: str, error: KernelError, where: str, usual_fix: str = "") -> Checked:
    """A call that would hang or go wrong on the chip, and after which the recording cannot go on."""
    message, _, fix = str(error).removeprefix(f"{error.line}: ").partition("; ")
    finding = Finding(
        kind=kind,
        severity="error",
        message=message,
        fix=fix or usual_fix,
        line=error.line if isinstance(error.line, Line) else None,
        cores=() if error.core is None else (error.core,),
    )
    stops = f"the kernel stops {where}"
    return Checked(matches_reference=None, not_compared=stops, findings=(finding,), program=None)


def _too_much_data(launch: Launch) -> str | None:
    total = sum(buffer.bytes for buffer in lay_out(launch.plan, launch.platform.hardware).values())
    if total <= MAX_DATA_BYTES:
        return None
    return f"the tensors hold {total:,} B, over the limit of {MAX_DATA_BYTES:,} B for a run on data"


def _too_many_instructions(program: Program) -> str | None:
    total = program.instructions
    if total <= MAX_DATA_INSTRUCTIONS:
        return None
    return f"{total:,} instructions are over the limit of {MAX_DATA_INSTRUCTIONS:,} for a run on data"


def _loaded_early(launch: Launch, program: Program, first: SeededInputs) -> Execution | None:
    """A device on which nothing has run yet, if the kernel works in place.

    The reference then gets copies of its tensors, as seeded values are slow to make twice. Any other
    reference runs before the device takes its memory.
    """
    plan = launch.plan
    if isinstance(plan.tiling, CompiledTiling) or all(each.role != "inout" for each in plan.tensors.values()):
        return None
    return Execution(plan, program, loaded_device(launch.platform.hardware, program.tensors, first))


def _expected(launch: Launch, first: Callable[[str], Array]) -> Mapping[str, Array]:
    """The reference's results. It may change the arrays that `first` gives."""
    tensors, name = launch.plan.tensors, launch.operator.name
    arrays = {key: first(key) for key, tensor in tensors.items() if tensor.role in ("input", "inout")}
    assert launch.operator.reference is not None
    with blaming_user_code(), np.errstate(all="ignore"):
        results = launch.operator.reference(launch.call, **arrays)
    if not isinstance(results, Mapping):
        raise InputError(
            f"the reference of {name} must return a dict of arrays, not {type(results).__name__}"
        )
    expected = {}
    for key, values in results.items():
        if key not in tensors:
            raise unknown(f"tensor in the reference of {name},", key, tensors)
        expected[key] = shaped(values, tensors[key], f"the reference's values of {key}")
    for key, tensor in tensors.items():
        if key not in expected and tensor.role in ("output", "inout"):
            raise InputError(f"the reference of {name} returns nothing for {key}")
    return expected


def _mismatch(run: Execution, difference: Difference) -> Finding:
    buffer, start, stop, text = difference
    source = lineage(run.program, start) if stop else None
    origin = (
        f". Of the first: {source.text}" if source else ". No instruction wrote the first" if stop else ""
    )
    return Finding(
        kind="mismatch",
        severity="error",
        message=text + origin,
        fix="mend any other errors first; then check the offsets, counts and operands of these instructions"
        if source
        else "check the ranges that the tiling gives to the cores, and the last tile of each",
        line=source.line if source else None,
        cores=(source.core,) if source else (),
        pipes=(source.pipe,) if source else (),
        buffer=buffer if stop else None,
        start=start - buffer.address if stop else None,
        stop=stop - buffer.address if stop else None,
    )
