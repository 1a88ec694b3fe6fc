"""System variables and bit operations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from npusim.frontends.python.c_api.caches import write_ctrl
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, A950, BOTH, Row, Section
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value, calculate, known
from npusim.program.memory import REPEAT_BYTES

_UINT64 = np.dtype(np.uint64)


def _reads(variable: Callable[[Invocation], int]) -> Callable[[Invocation], int]:
    def read(call: Invocation) -> int:
        call.scalar_ops()
        return variable(call)

    return read


def unmodelled(call: Invocation) -> Value:
    """A register whose content the model does not know: opaque, and 0 in a run on data."""
    if call.recorder.machine:
        call.scalar_ops()
        return Value(call.recorder, 1, _UINT64, np.zeros(1, _UINT64))
    return calculate(call.recorder, "move", _UINT64, np.zeros(1, _UINT64))


def _sub_blocks(call: Invocation) -> int:
    seat = call.recorder.seat
    return 1 if seat.is_cube else len(seat.vector_cores)


def _system_cycle(call: Invocation) -> Value:
    call.core.mark(str(call.recorder.line()))
    return unmodelled(call)


def _buffer_address(call: Invocation) -> Tensor:
    if call.state.whole_ub is None:
        ub = call.recorder.hardware.ub
        size = ub.physical_bytes - ub.scratch_bytes
        call.state.whole_ub = call.core.local_tensor("uint8", size, name="ub", address=0)
    return call.state.whole_ub[call.args["offset"] :]


def _set_ffts_base(call: Invocation) -> None:
    call.state.ffts_base = call.field("address", 64)
    call.scalar_ops()


def _initialise(call: Invocation) -> None:
    call.state.atomic = None
    call.state.reset_mask(call.recorder.line())
    call.scalar_ops(3)


def _set_ctrl(call: Invocation) -> None:
    state, value = call.state, call.field("value", 64)
    if state.function:
        call.warn("the chip takes it only outside a vector function; call it before asc_vf_call")
    if value != state.ctrl:
        state.ctrl_written, state.ctrl_line = state.ctrl_written | value ^ state.ctrl, call.recorder.line()
    write_ctrl(call, value)


def _change_bit(call: Invocation, sets: bool) -> Any:
    operands = (call.args["bits"], call.args["index"])
    loaded = any(isinstance(operand, Value) for operand in operands)
    if any(known(operand) is None for operand in operands):
        return calculate(call.recorder, "set_bit" if sets else "clear_bit", _UINT64, *operands)
    call.scalar_ops()
    bits, bit = call.whole("bits", operands[0]) % 2**64, 1 << call.number("index", 63)
    result = bits | bit if sets else bits & ~bit
    return Value(call.recorder, 1, _UINT64, np.array([result], _UINT64)) if loaded else result


_row = partial(Row, pipe="S")
_UNMODELLED = ("status", "program_counter", "phy_stack_base", "sys_virtual_base", "smmu_tag_version")

SECTION = Section(
    "System variables and bits",
    """
Each read or write costs one scalar operation. A value that is *unknown* is opaque without data, and 0 with
data.
""",
    [
        *(
            _row(f"asc_get_{name}", ("",), _reads(variable), meaning, archs=archs)
            for name, variable, archs, meaning in (
                ("block_idx", lambda call: call.core.block_idx, BOTH, "This core's place in the launch."),
                ("block_num", lambda call: call.core.block_num, BOTH, "The cores launched."),
                ("core_id", lambda call: call.core.block_idx, BOTH, "Block n runs on core n."),
                (
                    "sub_block_id",
                    lambda call: call.recorder.seat.sub_block,
                    BOTH,
                    "Which vector core of its block.",
                ),
                ("sub_block_num", _sub_blocks, BOTH, "2 on the vector cores of a `mix_1_2` kernel, else 1."),
                (
                    "arch_ver",
                    lambda call: int(str(call.recorder.hardware.arch), 16),
                    BOTH,
                    "0x2201 or 0x3510, returned where C has an output parameter.",
                ),
                ("ctrl", lambda call: call.state.ctrl, BOTH, "The control register."),
                ("ffts_base_addr", lambda call: call.state.ffts_base, A2, "What was last set."),
            )
        ),
        _row(
            "asc_get_vf_len", ("",), lambda call: REPEAT_BYTES, "256, a register's bytes. Free.", archs=A950
        ),
        _row(
            "asc_get_system_cycle",
            ("",),
            _system_cycle,
            'Unknown, since timing comes later. It leaves a mark: `result.between("op.py:12", "op.py:20")`.',
        ),
        *(_row(f"asc_get_{name}", ("",), unmodelled, "Unknown.", family="unknown") for name in _UNMODELLED),
        _row(
            "asc_get_phy_buf_addr",
            ("offset",),
            _buffer_address,
            "A uint8 view of UB from a byte offset. Free. Do not mix it with `local_tensor` or queues.",
        ),
        _row(
            "asc_set_ctrl",
            ("value",),
            _set_ctrl,
            "Sets the control register, outside any vector function.",
        ),
        _row("asc_set_ffts_base_addr", ("address",), _set_ffts_base, "Has no other effect.", archs=A2),
        _row("asc_init", ("",), _initialise, "Turns atomic copies off and sets a full mask in normal mode."),
        *(
            _row(
                f"asc_{verb}_nthbit",
                ("bits, index",),
                partial(_change_bit, sets=verb == "set"),
                meaning,
                ours=True,
            )
            for verb, meaning in (
                ("set", "Returns the uint64 `bits` with one bit set."),
                ("clear", "Returns it with one bit cleared."),
            )
        ),
    ],
)
