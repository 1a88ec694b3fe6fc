"""The object that a kernel receives: one vector core or cube core."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from npusim.frontends.python.loops.trips import Trips, record_loop
from npusim.frontends.python.portable.core import PortableCalls
from npusim.frontends.python.recording.index import untyped
from npusim.frontends.python.recording.tensor import Tensor, whole
from npusim.program.cube import ALIGN_BYTES, MIXED_L1_LOSS_BYTES, NO_EVENT, memory_bytes
from npusim.program.instructions import Copy, Vector
from npusim.program.memory import Buffer
from npusim.program.units import GM, Pipe

if TYPE_CHECKING:
    from npusim.frontends.python.c_api.state import State

_MEMORIES = ("UB", "L1", "L0A", "L0B", "L0C")


class Core(PortableCalls):
    """Each call issues instructions, in program order. docs/kernels.md and docs/c_api.md list the calls."""

    _c_state: "State | None" = None
    _has_library_copies = _has_library_vectors = False
    _resets_mask = True  # off for a front end that also builds masked forms from the portable calls

    def loop(self, start: int, stop: int | None = None, step: int = 1) -> Iterator[int]:
        """Gives the same instructions as `range`, but trips that are proved to repeat are not run again."""
        if stop is None:
            start, stop = 0, start
        trips = record_loop(self._recorder, start, stop, step, sys._getframe(1))
        if not (function := self._c_state and self._c_state.function):
            return trips
        start, step = untyped(start), int(step)
        return Trips(start, step, len(trips), lambda: function.follow(iter(trips), start, step))

    @property
    def is_cube(self) -> bool:
        """Whether this is a cube core. Every core of a mixed kernel runs the same function."""
        return self._recorder.seat.is_cube

    def local_tensor(
        self, dtype: object, size: int, *, name: str = "", address: int | None = None, memory: str = "UB"
    ) -> Tensor:
        """A buffer of `size` elements, after the others or at a byte address, in UB, L1, L0A, L0B or L0C.

        In a mixed kernel each core may name the other kind's memories, for the copies between them.
        """
        recorder = self._recorder
        if memory not in _MEMORIES:
            raise recorder.error(f"unknown memory {memory!r}; choose from {', '.join(_MEMORIES)}")
        if not recorder.seat.is_mixed and (memory == "UB") == self.is_cube:
            raise recorder.error(self._wrong_core(memory))
        if memory == "UB":
            return super().local_tensor(dtype, size, name=name, address=address)
        element, unit = self._dtype(dtype), ALIGN_BYTES[memory]
        top = max((each.address + each.bytes for each in recorder.buffers if each.space == memory), default=0)
        start, size_bytes = (
            top + -top % unit if address is None else int(address),
            int(size) * element.itemsize,
        )
        if start < 0 or size_bytes < 0:
            raise recorder.error(f"a buffer in {memory} has a negative size or address")
        buffer = Buffer(
            memory, name or f"buffer{len(recorder.buffers)}", start, size_bytes + -size_bytes % unit
        )
        capacity = memory_bytes(self.hardware, memory)
        if memory == "L1" and recorder.seat.is_mixed:
            capacity -= MIXED_L1_LOSS_BYTES.get(self.hardware.arch, 0)
        if (stop := start + buffer.bytes) > capacity:
            recorder.fault(
                "out_of_bounds",
                f"{memory} overflow: with {buffer} ({buffer.bytes:,} B) the kernel asks for {stop:,} B of "
                f"the {capacity:,} B available; use smaller tiles or fewer buffers",
            )
        recorder.buffers.append(buffer)
        return whole(buffer, element, int(size))

    def _wrong_core(self, what: str) -> str:
        if self._recorder.seat.is_mixed:
            return (
                f"{what} belongs to the {'vector' if self.is_cube else 'cube'} core; branch on core.is_cube"
            )
        if self.is_cube:
            return f'{what} belongs to the vector core; give the kernel some with Kernel(..., kind="mix_1_2")'
        return f'{what} needs the cube unit; give the kernel a cube core with Kernel(..., kind="cube")'

    def _require_tensors(self, call: str, *operands: object) -> None:
        """Every portable call on memory comes by here. Of those, a cube core has only scalar work on GM."""
        super()._require_tensors(call, *operands)
        if self._recorder.seat.kernel == "vector":
            return
        for space in {operand._buffer.space for operand in operands if isinstance(operand, Tensor)} - {GM}:
            if space != "UB":
                raise self._recorder.error(f"{call} cannot reach {space}; use the cube's asc_* calls")
            if self.is_cube:
                raise self._recorder.error(self._wrong_core(f"{call} on UB"))

    def _pipe(self, pipe: object) -> Pipe:
        found, seat = super()._pipe(pipe), self._recorder.seat
        if seat.kernel != "vector" or found > Pipe.MTE3:
            kind = seat.kind(self.hardware.arch)
            if found not in (pipes := [row.pipe for row in kind.pipes]):
                names = ", ".join(each.name for each in pipes)
                raise self._recorder.error(f"a {kind.name} core has no PIPE_{found.name}, only {names}")
        return found

    def _flag(self, src: Pipe, dst: Pipe, event_id: int) -> tuple[Pipe, Pipe, int]:
        flag = super()._flag(src, dst, event_id)
        if way := NO_EVENT.get((src, dst)):
            raise self._recorder.error(f"no event joins {src.name} and {dst.name}; go through {way}")
        return flag

    def data_copy_nd(
        self,
        dst: Tensor,
        src: Tensor,
        sizes: Sequence[int],
        src_strides: Sequence[int],
        dst_strides: Sequence[int],
    ) -> None:
        """The 950's DataCopy from GM over up to five levels, outermost first, counted in elements.

        A source stride of 0 repeats data.
        """
        from npusim.frontends.python.c_api.dispatch import invoke_library

        self._has_library_copies = True
        invoke_library(self, "data_copy_nd", dst, src, sizes, src_strides, dst_strides)

    @property
    def _is_on_c_api(self) -> bool:
        """Whether it has copies or vector work, all by `asc_*` calls. The compiler then adds no sync."""
        has_library_work = self._has_library_copies or self._has_library_vectors
        return bool(self._c_state and self._c_state.has_work) and not has_library_work

    def _issue(self, vector: Vector) -> None:
        self._has_library_vectors = True
        if self._c_state and self._resets_mask:  # as the library's count forms end
            self._c_state.reset_mask(vector.line)
        if self._c_state and self._c_state.ctrl_written:
            from npusim.frontends.python.c_api.control import governed_library

            vector = governed_library(self._c_state.ctrl, self.hardware.arch, vector)
        super()._issue(vector)

    def _transfer(self, copy: Copy) -> None:
        self._has_library_copies = True
        super()._transfer(self._c_state.in_atomic_mode(copy) if self._c_state else copy)

    def __getattr__(self, name: str) -> Any:
        """Looks `asc_*` names up in their table, which is loaded when a kernel first uses one."""
        if name.startswith("asc_"):
            from npusim.frontends.python.c_api.dispatch import look_up

            if (found := look_up(self, name)) is not None:
                setattr(self, name, found)  # so that the next use does not come here
                return found
        near = [] if name.startswith("_") else get_close_matches(name, dir(self), n=1)
        raise AttributeError(f"a core has no call {name}" + (f"; did you mean {near[0]}?" if near else ""))

    def __dir__(self) -> Iterable[str]:
        from npusim.frontends.python.c_api.table import ENUMS, OVERLOADS

        return {*super().__dir__(), *OVERLOADS, *ENUMS}
