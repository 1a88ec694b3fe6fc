"""The object that a kernel receives: one vector core."""

import sys
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from npusim.dtypes import parse_dtype
from npusim.frontends.python.loops.skipping import record_loop
from npusim.frontends.python.portable.core import PortableCalls
from npusim.frontends.python.recording.value import Value
from npusim.program.instructions import Copy
from npusim.program.units import Pipe

if TYPE_CHECKING:
    from npusim.frontends.python.c_api.state import State


class Core(PortableCalls):
    """Each call issues instructions, in program order. docs/kernels.md and docs/c_api.md list the calls."""

    _c_state: "State | None" = None

    def loop(self, start: int, stop: int | None = None, step: int = 1) -> Iterator[int]:
        """Like `range`, but trips that repeat are recorded once.

        It folds only as the iterable of a `for` statement. The body may branch on the index and take `min`,
        `//` and `%` of it. Anything else that changes from trip to trip must be a local variable of the
        function that holds the loop.
        """
        if stop is None:
            start, stop = 0, start
        start, stop, step = (int(n) if isinstance(n, Value) else n for n in (start, stop, step))
        return record_loop(self._recorder, start, step, len(range(0, stop - start, step)), sys._getframe(1))

    def _transfer(self, copy: Copy) -> None:
        """The C API's atomic mode is a setting of the core, so it applies to every copy to GM."""
        mode = self._c_state and self._c_state.atomic
        if mode and copy.pipe is Pipe.MTE3 and not copy.atomic:
            copy = replace(copy, atomic=(mode[0], parse_dtype(mode[1])))
        super()._transfer(copy)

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
