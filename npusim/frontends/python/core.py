"""The object that a kernel receives: one vector core."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from npusim.frontends.python.loops.trips import record_loop
from npusim.frontends.python.portable.core import PortableCalls
from npusim.frontends.python.recording.index import untyped
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.instructions import Copy, Vector

if TYPE_CHECKING:
    from npusim.frontends.python.c_api.state import State


class Core(PortableCalls):
    """Each call issues instructions, in program order. docs/kernels.md and docs/c_api.md list the calls."""

    _c_state: "State | None" = None
    _has_library_copies = _has_library_vectors = False

    def loop(self, start: int, stop: int | None = None, step: int = 1) -> Iterator[int]:
        """Gives the same instructions as `range`, but trips that are proved to repeat are not run again."""
        if stop is None:
            start, stop = 0, start
        indices = record_loop(self._recorder, start, stop, step, sys._getframe(1))
        function = self._c_state and self._c_state.function
        return function.follow(indices, untyped(start), int(step)) if function else indices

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
        from npusim.frontends.python.c_api.retired import CUBE_CALLS
        from npusim.frontends.python.c_api.table import ENUMS, OVERLOADS

        return {*super().__dir__(), *OVERLOADS, *ENUMS, *CUBE_CALLS}
