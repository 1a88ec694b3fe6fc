"""The scalar unit's caches, and its L2 policy."""

from functools import partial

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, A950, BOTH, Row, Section
from npusim.frontends.python.c_api.state import LoadMode, StoreMode, allocates
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value
from npusim.program.instructions import Clean, DataBarrier, ScalarAccess
from npusim.program.program import recorded

_SHIFTS = {LoadMode: 16, StoreMode: 20}
_MODE_BITS = 0xF


def _mode_in(ctrl: int, enum: type[LoadMode] | type[StoreMode]) -> LoadMode | StoreMode:
    return enum(ctrl >> _SHIFTS[enum] & _MODE_BITS)


def write_ctrl(call: Invocation, ctrl: int) -> None:
    """Set the control register, which holds the scalar path's two L2 modes."""
    if call.recorder.hardware.arch in A950:
        try:
            load, store = _mode_in(ctrl, LoadMode), _mode_in(ctrl, StoreMode)
        except ValueError:
            raise call.error(f"bits 16 to 23 of {ctrl:#x} are not a load and a store mode of L2") from None
        call.core._scalar_load_allocates, call.core._scalar_store_allocates = (
            allocates(load),
            allocates(store),
        )
    call.state.ctrl = ctrl
    call.scalar_ops()


def _set_mode(call: Invocation) -> None:
    mode = call.args["l2_cache_mode"]
    if not isinstance(mode, LoadMode | StoreMode):
        raise call.error(
            "the mode's enum says which policy is set; pass a member of core.asc_load_l2_cache_mode or "
            "core.asc_store_l2_cache_mode"
        )
    shift = _SHIFTS[type(mode)]
    write_ctrl(call, call.state.ctrl & ~(_MODE_BITS << shift) | mode << shift)


def _get_mode(call: Invocation, enum: type[LoadMode] | type[StoreMode]) -> LoadMode | StoreMode:
    call.scalar_ops()
    return _mode_in(call.state.ctrl, enum)


def _byte(call: Invocation) -> Tensor:
    return call.gm("address").view("uint8")[call.args.get("offset", 0)]


def _clean_line(call: Invocation) -> None:
    call.core.data_cache_clean_and_invalid(_byte(call))


def _clean_all(call: Invocation) -> None:
    call.recorder.emit(Clean(call.recorder.line(), None))


def _invalidate(call: Invocation) -> None:
    earlier = (node for last in reversed(call.recorder.block) for node, _ in reversed([*recorded((last,))]))
    latest = next((node for node in earlier if isinstance(node, DataBarrier | ScalarAccess | Clean)), None)
    if latest is not None and not isinstance(latest, DataBarrier):
        call.warn(
            f'the access at {latest.line} may be in flight; call asc_sync_data_barrier("DSB_ALL") first'
        )
    call.recorder.emit(Clean(call.recorder.line(), None, True))


def _preload(call: Invocation) -> None:
    call.core.data_cache_preload(_byte(call))


def _load(call: Invocation) -> Value:
    return call.core.get_value(call.gm("address", 0)[0], cached=False)


def _store(call: Invocation) -> None:
    call.core.set_value(call.gm("address", 0)[0], call.args["value"], cached=False)


def _nothing_cached(call: Invocation) -> None:
    call.scalar_ops()


def _idle(call: Invocation) -> int:
    call.scalar_ops()
    return 0


_NO_UB = "The model never caches UB, so this only costs a scalar operation."

SECTION = Section(
    "Cache control",
    """
`asc_set_scalar_cache_mode` takes a member of `core.asc_load_l2_cache_mode` or of
`core.asc_store_l2_cache_mode`, and leaves the other policy and the modes of copies alone. The vendor's page
lists only `asc_load_dev`, `asc_store_dev`, preloads and atomics as governed, yet its example uses ordinary
loads. **We take it to govern every scalar access to GM:**

| Policy | Governs |
|---|---|
| load | DCache misses of `get_value`, `asc_load_dev` and `asc_datacache_preload` |
| store | DCache misses of `set_value` and their write-backs, `asc_store_dev` and the scalar atomics |

The `NORMAL_*` modes allocate in L2 and the `NOTALLOC_*` modes do not; a line that is already there still
hits. Victim order, pinning and the dropping of a resident line are not modelled.
`kernels/examples/tiling_table.py` and `kernels/examples/shared_counter.py` show the effect.
""",
    [
        Row(name, (signature,), issue, meaning, archs=archs, pipe="S")
        for name, signature, issue, archs, meaning in (
            ("asc_set_scalar_cache_mode", "l2_cache_mode", _set_mode, A950, "Lasts until it is set again."),
            (
                "asc_get_scalar_load_cache_mode",
                "",
                partial(_get_mode, enum=LoadMode),
                A950,
                "The load policy.",
            ),
            (
                "asc_get_scalar_store_cache_mode",
                "",
                partial(_get_mode, enum=StoreMode),
                A950,
                "The store policy.",
            ),
            ("asc_load_dev", "address", _load, A950, "A load that skips the DCache."),
            ("asc_store_dev", "address, value", _store, A950, "A store that skips the DCache."),
            ("asc_dcci_single", "address", _clean_line, BOTH, "Writes back and invalidates one line."),
            ("asc_dcci_entire_all", "", _clean_all, BOTH, "The same for every line."),
            ("asc_dcci_entire_out", "", _clean_all, BOTH, "The same for every line of GM."),
            (
                "asc_dcci_entire_atomic",
                *("", _nothing_cached, BOTH),
                "Atomics leave no lines in the model, so this only costs a scalar operation.",
            ),
            ("asc_ub_dcci_single", "address", _nothing_cached, BOTH, _NO_UB),
            ("asc_dcci_entire_ub", "", _nothing_cached, A2, _NO_UB),
            (
                "asc_dci",
                *("", _invalidate, A950),
                "Invalidates every line and **loses dirty data**. Warns unless a data barrier comes first.",
            ),
            (
                "asc_datacache_preload",
                "address, offset",
                _preload,
                BOTH,
                "Starts to fill the line at a byte offset.",
            ),
            (
                "asc_icache_preload",
                *("address, prefetch_len", _nothing_cached, BOTH),
                "The model's ICache never misses, so this only costs a scalar operation.",
            ),
            ("asc_get_icache_preload_status", "", _idle, BOTH, "0, for idle."),
        )
    ],
)
