"""Addresses in the cube's memories, and the instruction that each of its calls issues."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npusim.dtypes import dtype_name
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, BOTH, Row
from npusim.frontends.python.c_api.state import LoadMode, allocates
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.index import Index
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value, known
from npusim.program.cube import ALIGN_BYTES, memory_bytes
from npusim.program.instructions import Cube
from npusim.program.memory import Buffer, Span
from npusim.program.operations.fractals import CubeFormula
from npusim.program.operations.lanes import Path
from npusim.program.operations.narrow_types import bits_of
from npusim.program.units import Pipe

_BYTE = np.dtype(np.uint8)


def is_a2(call: Invocation) -> bool:
    return call.recorder.hardware.arch in A2


def pointer(call: Invocation, parameter: str, space: str, alignment: int = 0) -> Tensor:
    return call.pointer(parameter, call.args[parameter], space, alignment or ALIGN_BYTES.get(space, 1))


def element_bits(call: Invocation, *tensors: Tensor) -> int:
    return bits_of(dtype_name(call.dtype(*tensors)))


def at_address(call: Invocation, space: str, address: Any) -> Tensor:
    """A place in a side buffer, which the calls name by a number."""
    buffer = Buffer(space, space, 0, memory_bytes(call.recorder.hardware, space))
    if buffer not in call.recorder.buffers:
        call.recorder.buffers.append(buffer)
    address = address if isinstance(address, Index) else call.whole("dst", address)
    tensor = Tensor(buffer, _BYTE, address, 0)
    call.core._check_aligned(call.name, tensor, ALIGN_BYTES[space])
    return tensor


def walk(tensor: Tensor, length: int, *dims: tuple[int, int], offset: Any = 0) -> Walk:
    """Bursts of bytes. Levels that add nothing are left out, so that the checker compares few bursts."""
    levels = [dim for dim in dims if dim[0] != 1]
    while levels and levels[-1][1] == length:
        length *= levels.pop()[0]
    return Walk(Tensor(tensor._buffer, _BYTE, tensor._start + offset, 0), Path(length, tuple(levels)))


def setting(call: Invocation, setter: str, default: Any) -> Any:
    """What a setter last stored. If it has not run, that is a fault, and `default` lets the check go on."""
    if setter not in call.state.cube.settings:
        call.fault(
            "uninitialised_read", f"it uses a register that this launch has not set; call {setter} first"
        )
    return call.state.cube.settings.get(setter, default)


def fields(config: int, *widths: int) -> list[int]:
    """The bit fields of a number, from the lowest."""
    found = []
    for width in widths:
        config, field = divmod(config, 1 << width)
        found.append(field)
    return found


def raw_bits(call: Invocation, parameter: str) -> bytes:
    """The bytes of a typed number, or the four of an integer."""
    value = call.args[parameter]
    if isinstance(value, Value) and value.data is not None:
        return value.data.tobytes()
    if isinstance(value, np.generic):
        return value.tobytes()
    if isinstance(value, float) and (value or np.signbit(value)):
        raise call.error(f"a floating-point {parameter} needs its type, as in numpy.float16(1.5)")
    return (call.whole(parameter, 0 if known(value) == 0 else value) % 2**32).to_bytes(4, "little")


def _overlaps_itself(each: Walk) -> bool:
    starts = np.sort(Span(each.tensor._buffer, 0, each.path.length, each.path.dims).burst_starts())
    return bool((np.diff(starts) < each.path.length).any())


def issue(
    call: Invocation, work: str, dst: Sequence[Walk], src: Sequence[Walk], formula: CubeFormula, **more: Any
) -> None:
    """Its `amount` of work is the bytes that it writes, unless `more` says otherwise."""
    if any(each.empty for each in dst):
        src = [each._replace(path=Path(0)) for each in src]
    sizes = [0 if each.empty else each.region.at((0,) * call.recorder.depth).bytes for each in dst]
    for each, size in zip(dst, sizes, strict=True):
        space = each.tensor._buffer.space
        if space != "GM" and size > 2**20:
            call.fault(
                "out_of_bounds", f"it writes {size:,} B to {space}, which is far smaller; check the sizes"
            )
            return
        if size and each.path.dims and _overlaps_itself(each):
            call.fault(
                "operand_overlap", "its writes overlap each other; make each stride span what it steps over"
            )
    if "l2_cache_ctl" in call.args:
        more["allocate"] = allocates(call.mode("l2_cache_ctl", LoadMode))
    to, source = (tuple(each.operand for each in side) for side in (dst, src))
    more = {"amount": sum(sizes), **more}
    call.state.has_work = True
    call.recorder.emit(
        Cube(call.recorder.line(), call.row.name, Pipe[call.row.pipe], work, to, source, formula, **more)
    )


def cube_row(
    name: str,
    signatures: str | Sequence[str],
    action: Callable[[Any], Any],
    meaning: str,
    pipe: str,
    **more: Any,
) -> Row:
    forms = (signatures,) if isinstance(signatures, str) else signatures
    return Row(
        name,
        forms,
        action,
        meaning,
        pipe=pipe,
        **{"archs": BOTH, "core": "cube", "sync": pipe != "S", **more},
    )
