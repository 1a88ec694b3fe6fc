"""What the microbenchmarks share: their host side, and hand-written double buffering."""

from collections.abc import Callable, Mapping
from math import prod
from types import SimpleNamespace
from typing import Any

from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Pipe, Plan, Tensor

Params = SimpleNamespace
"""A run's `params`, with `shape`, `dtype`, `rows` and `columns` added."""

_MAY_BE_ZERO = (
    "cores",
    "gm_pitch_bytes",
    "per_core_elems",
    "preload_lines",
    "stride_bytes",
    "lines_per_core",
)


def structure(
    kernel: Callable[..., None],
    tensors: Callable[[Params], Mapping[str, GlobalTensor]],
    *,
    auto_sync: bool = True,
    spare_cores: bool = False,
    **attributes: Any,
) -> Operator:
    """An operator whose tiling is its attributes. With `spare_cores`, `cores` may exceed the chip's."""

    def plan(call: Call) -> Plan:
        for name, value in call.attrs.items():
            if type(value) is int and value < (0 if name in _MAY_BE_ZERO else 1):
                raise InputError(f"{name} must be positive, not {value}")
            if name.startswith("l2_mode") and value not in ("normal", "disable"):
                raise InputError(f"{name} is normal or disable, not {value!r}")
        shape = call.shapes[0]
        rows, columns = prod(shape[:-1]), prod(shape[-1:])
        params = Params(**call.attrs, shape=shape, dtype=call.dtype, rows=rows, columns=columns)
        params.cores = params.cores or call.hardware.cores
        if spare_cores:
            params.cores = min(params.cores, call.hardware.cores)
        return Plan(params.cores, tensors(params), params)

    name = kernel.__name__
    return Operator(
        name, plan, {name: Kernel(kernel, auto_sync=auto_sync)}, attributes={"cores": 0, **attributes}
    )


def same_shape(*inputs: str, output: str) -> Callable[[Params], dict[str, GlobalTensor]]:
    """Inputs and one output, all of the run's shape."""

    def tensors(p: Params) -> dict[str, GlobalTensor]:
        return {name: GlobalTensor(p.shape, p.dtype) for name in inputs} | {
            output: GlobalTensor(p.shape, p.dtype, "output")
        }

    return tensors


def share(count: int, parts: int, index: int) -> tuple[int, int]:
    """The start and stop of one of `parts` bands. The first bands take what is left over."""
    each, extra = divmod(count, parts)
    return index * each + min(index, extra), (index + 1) * each + min(index + 1, extra)


def copy(core: Core, dst: Tensor, src: Tensor, count: int | None = None, l2_mode: str = "normal") -> None:
    """A copy of any length where the chip has one, else of whole blocks."""
    move = core.data_copy_pad if core.hardware.features.byte_copy else core.data_copy
    move(dst, src, count, l2=l2_mode == "normal")


def slots(core: Core, p: Params, name: str) -> list[Tensor]:
    """One buffer for each slot, at the addresses of `ub_addr` if the run gives them."""
    addresses = (p.ub_addr or {}).get(name, [None] * p.buffers)
    if len(addresses) < p.buffers:
        raise InputError(f"ub_addr.{name} needs an address for each of the {p.buffers} buffers")
    return [
        core.local_tensor(p.dtype, p.tile_elems, name=f"{name}[{slot}]", address=address)
        for slot, address in enumerate(addresses[: p.buffers])
    ]


def signal(core: Core, src: Pipe, dst: Pipe, event_id: int = 0) -> None:
    core.set_flag(src, dst, event_id)
    core.wait_flag(src, dst, event_id)


def begin_compute(core: Core, slot: int, reused: bool) -> None:
    """V waits for the slot's inputs to arrive, and for its last output to leave."""
    signal(core, Pipe.MTE2, Pipe.V, slot)
    if reused:
        core.wait_flag(Pipe.MTE3, Pipe.V, slot)


def end_compute(core: Core, slot: int) -> None:
    """V releases the slot's inputs, and MTE3 waits for its output."""
    core.set_flag(Pipe.V, Pipe.MTE2, slot)
    signal(core, Pipe.V, Pipe.MTE3, slot)


def finish(core: Core, used_slots: int) -> None:
    for slot in range(used_slots):
        core.wait_flag(Pipe.V, Pipe.MTE2, slot)
        core.wait_flag(Pipe.MTE3, Pipe.V, slot)
    core.pipe_barrier()
