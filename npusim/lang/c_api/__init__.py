"""The Ascend C API, under its `asc_*` names. docs/c_api.md is generated from its table."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from npusim.lang.calls import Calls

if TYPE_CHECKING:
    from npusim.lang.c_api.state import State


class CApiCalls(Calls):
    """Looks `asc_*` names up in the table, which is loaded when a kernel first uses one."""

    _c_state: "State | None" = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("asc_"):
            from npusim.lang.c_api.dispatch import look_up

            if (found := look_up(self, name)) is not None:
                setattr(self, name, found)  # so that the next use does not come here
                return found
        near = [] if name.startswith("_") else get_close_matches(name, dir(self), n=1)
        raise AttributeError(f"a core has no call {name}" + (f"; did you mean {near[0]}?" if near else ""))

    def __dir__(self) -> Iterable[str]:
        from npusim.lang.c_api.table import ENUMS, OVERLOADS

        return {*super().__dir__(), *OVERLOADS, *ENUMS}
