"""From a name and its arguments to the row of the table that takes them."""

from functools import partial
from typing import Any

from npusim.frontends.python.c_api.cube.unit_flag import settle_at_exit
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.leaks import report_at_exit
from npusim.frontends.python.c_api.rows import ARCH_NAMES
from npusim.frontends.python.c_api.state import State, ctrl_at_start
from npusim.frontends.python.c_api.table import ENUMS, LIBRARY, OVERLOADS, Overload


def look_up(core: Any, name: str) -> Any:
    """The call or the enum of that name, or None."""
    if name in OVERLOADS:
        arch = core.hardware.arch
        return partial(_invoke, core, [each for each in OVERLOADS[name] if arch in each.row.archs], name)
    return ENUMS.get(name)


def invoke_library(core: Any, name: str, *args: Any) -> None:
    """A call of the C++ library that a row describes."""
    row = LIBRARY[name].row
    if core.hardware.arch not in row.archs:
        raise core._recorder.error(f"{name} exists only on {ARCH_NAMES[row.archs[0]]}")
    _invoke(core, [LIBRARY[name]], name, *args)


def _invoke(core: Any, overloads: list[Overload], name: str, /, *args: Any, **keywords: Any) -> Any:
    recorder = core._recorder
    if not overloads:
        raise recorder.error(_absence(name, recorder.hardware.arch))
    if overloads[0].row.only_core == ("vector" if recorder.seat.is_cube else "cube"):
        raise recorder.error(core._wrong_core(name))
    state = core._c_state
    if state is None:
        state = core._c_state = State(ctrl=ctrl_at_start(recorder.hardware.arch))
        recorder.at_exit.append(partial(report_at_exit, recorder, state))
        recorder.at_exit.append(partial(settle_at_exit, recorder, state.cube))
        recorder.stateful.append(state.snapshot)
    if overloads[0].row.in_function and state.function is None:
        raise recorder.error(
            f"on the 950, {name} has no form on UB: it works on registers, inside asc_vf_call"
        )
    for overload in overloads:
        bound = overload.bind(args, keywords)
        if bound is not None and (overload.row.when is None or overload.row.when(bound)):
            break
    else:
        raise recorder.error(_mismatch(name, overloads, recorder.hardware.arch, len(args), keywords))
    call = Invocation(core, state, overload.row, name, bound)
    if overload.row.replacement:
        call.warn(f"deprecated since CANN 9.1.0; use {overload.row.replacement}")
    if overload.row.invented:
        real = overload.row.invented
        if name != overload.row.name:
            real += "_sync" if f"{real}_sync" in OVERLOADS else ", and then asc_sync"
        call.warn_invented(real)
    result = overload.row.issue(call)
    if name != overload.row.name:
        core.pipe_barrier()
    return result


def _absence(name: str, arch: int) -> str:
    if arch not in ARCH_NAMES and OVERLOADS[name][0].row.core:
        return f"{name} needs the cube unit, which is modelled only on A2/A3 and the 950"
    if arch not in ARCH_NAMES:
        return f"{name}: the C API exists only on A2/A3 and the 950; use calls such as data_copy and add"
    row = OVERLOADS[name][0].row
    hint = ", where arithmetic goes through asc_vf_call" if arch == 3510 and row.cost else ""
    return f"{name} exists only on {ARCH_NAMES[row.archs[0]]}, not on {ARCH_NAMES[arch]}{hint}"


def _mismatch(name: str, overloads: list[Overload], arch: int, count: int, keywords: dict[str, Any]) -> str:
    usual = [each for each in overloads if not (each.row.when or each.row.invented)] or overloads
    forms = " or ".join(f"({', '.join(overload.parameters)})" for overload in usual)
    given = f"{count} arguments" + (f" and {', '.join(keywords)}" if keywords else "")
    return f"on {ARCH_NAMES[arch]}, {name} takes {forms}, not {given}"
