"""Settings that leak: from an earlier kernel, into a later call, or out of this kernel.

The atomic mode, the mask, its mode and the control register belong to the core. A launch resets none.
"""

from collections.abc import Mapping

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import select_lanes
from npusim.frontends.python.c_api.state import FULL_MASK, State, ctrl_at_start
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.recorder import Recorder
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.instructions import Line
from npusim.program.operations.lanes import Lanes


def checked_lanes(
    call: Invocation, tensors: Mapping[str, Tensor], *, masked: bool = True, repeats: int | None = None
) -> tuple[Lanes, dict[str, Walk]]:
    """`select_lanes`, with a finding if the mask or its mode is not what the call seems to expect."""
    lanes, walks = select_lanes(call, tensors, masked=masked, repeats=repeats)
    state = call.state
    if "count" in call.args:
        state.mask_line = state.mode_line = call.recorder.last_line
    elif masked:
        unset = [
            name for name, line in (("mask", state.mask_line), ("mask mode", state.mode_line)) if not line
        ]
        if unset and not _library_has_set_the_mask(call):
            call.note(
                "warning",
                "inherited_mask",
                f"it uses the {' and the '.join(unset)} that the last kernel on this core left, which the "
                "model takes to be full and normal; call asc_init() first",
            )
        repeat = call.args.get("repeat", 1)
        if state.mask_counts and repeat > 1 and repeat != lanes.repeats:
            call.note(
                "warning",
                "count_mode",
                f"its repeat of {repeat} is ignored, and it works on {lanes.count:,} elements, since the "
                f"call at {state.mode_line} set count mode; call asc_set_mask_norm() and set the mask first",
            )
    return lanes, walks


def _library_has_set_the_mask(call: Invocation) -> bool:
    """A queue needs a TPipe, which sets it, and so does each of the library's vector calls."""
    has_queue = any(buffer.slot is not None for buffer in call.recorder.buffers)
    return has_queue or getattr(call.core, "_has_library_vectors", False)


def report_at_exit(recorder: Recorder, state: State, _: Line, *, in_library: bool = False) -> None:
    """Each masked form of the C++ library leaves its mask set, so there a partial mask is no finding."""

    def report(setting: str, line: Line | None, fix: str, is_error: bool = False) -> None:
        message = f"the core exits with {setting} by the call at {line}, and the next kernel inherits that"
        recorder.note(
            "error" if is_error else "warning", "state_left_set", f"{message}; {fix} before the end", line
        )

    if state.atomic:
        fix = "call SetAtomicNone()" if in_library else "call asc_set_atomic_none()"
        report(f"atomic {state.atomic[0]} turned on", state.atomic_line, fix, True)
    if state.mask_counts:
        fix = f"call {'SetMaskNorm' if in_library else 'asc_set_mask_norm'}() and set a full mask"
        report("count mode turned on", state.mode_line, fix)
    elif state.mask not in (None, FULL_MASK) and not in_library:
        report("a partial mask set", state.mask_line, "call asc_set_vector_mask(2**64 - 1, 2**64 - 1)")
    if changed := (state.ctrl ^ ctrl_at_start(recorder.hardware.arch)) & state.ctrl_written:
        bits = [str(bit) for bit in range(64) if changed >> bit & 1]
        setting = f"bit{'s' * (len(bits) > 1)} {', '.join(bits)} of the control register changed"
        report(setting, state.ctrl_line, "save asc_get_ctrl() first and put it back")
