"""Flags, barriers, locks and the counters between cores."""

from functools import partial

from npusim.frontends.python.c_api.cube.side_copies import partner
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, A950, BOTH, Row, Section
from npusim.program.cube import BLOCK_GROUP, INTRA_GROUP
from npusim.program.instructions import Arrive, Await
from npusim.program.units import Pipe

_PIPES = {f"PIPE_{name}": pipe for name, pipe in Pipe.__members__.items()}
_RESERVED_EVENTS = (6, 7)
_LOCK_MODES = ("ASC_LOCK_BLOCK", "ASC_LOCK_NON_BLOCK")


def _pipe(call: Invocation, parameter: str = "pipe") -> Pipe:
    value = call.args[parameter]
    return value if isinstance(value, Pipe) else _PIPES[call.choice(parameter, tuple(_PIPES))]


def _event(call: Invocation) -> int:
    event = call.number("id", 7)
    if event in _RESERVED_EVENTS:
        call.warn(f"event id {event} is reserved for the vendor's library; use 0 to 5")
    return event


def _flag(call: Invocation, waits: bool) -> None:
    issue = call.core.wait_flag if waits else call.core.set_flag
    issue(_pipe(call, "src_pipe"), _pipe(call, "dst_pipe"), _event(call))


def _barrier(call: Invocation) -> None:
    call.core.pipe_barrier(None if call.args.get("pipe", "PIPE_ALL") == "PIPE_ALL" else _pipe(call))


def _after(call: Invocation, pipe: Pipe) -> None:
    event = _event(call)
    for other in (Pipe.V, Pipe.MTE3 if pipe is Pipe.MTE2 else Pipe.MTE2):
        call.core.set_flag(pipe, other, event)
        call.core.wait_flag(pipe, other, event)
    call.core.pipe_barrier(pipe)


def _data_barrier(call: Invocation) -> None:
    if call.choice("kind", ("DSB_ALL", "DSB_DDR", "DSB_UB")) == "DSB_UB":
        call.scalar_ops()  # the model's scalar accesses to UB are complete when they return
    else:
        call.core.data_sync_barrier()


def _mutex(call: Invocation, locks: bool) -> None:
    named = isinstance(call.args["mode"], str)
    if named and (real := f"ASC_LOCK_{call.args['mode']}") in _LOCK_MODES:
        call.warn_invented(real, "mode")
        call.args["mode"] = real
    mode = _LOCK_MODES.index(call.choice("mode", _LOCK_MODES)) if named else call.number("mode", 1)
    issue = call.core.lock if locks else call.core.unlock
    issue(_pipe(call), call.number("mutex_id", 31), blocking=not mode)


def _meet(call: Invocation, waits: bool, group: int) -> None:
    seat, pipe = call.recorder.seat, call.core._pipe(_pipe(call))
    flag = call.number("flag_id", 31 if group == INTRA_GROUP and seat.is_cube else 15)
    peers = seat.alike if seat.is_mixed and not group else None
    if group < 0 and not seat.is_mixed:
        raise call.error(
            'it joins a cube core and its vector cores, so it needs Kernel(..., kind="mix_1_2"); between '
            "cores "
            "of one kind use asc_sync_inter_* or asc_sync_subblock_*"
        )
    if group == 2 and seat.kernel not in ("vector", "mix_1_2"):
        raise call.error("it joins the two vector cores of an AI Core, and this kind of kernel lacks them")
    if group < 0:
        peers = seat.vector_cores if seat.is_cube else range(seat.cube_core, seat.cube_core + 1)
    if group == INTRA_GROUP and seat.is_cube:
        peers = range(core := partner(call, number=flag // 16), core + 1)
    elif group == INTRA_GROUP:
        flag += 16 * seat.sub_block
    if (group == BLOCK_GROUP or (seat.is_cube and not group)) and pipe is Pipe.S and not waits:
        raise call.error("it arrives on any pipe but PIPE_S; name the one that produces the data")
    if waits and group != 2 and call.recorder.hardware.arch in A2:
        pipe = Pipe.S
    call.recorder.emit((Await if waits else Arrive)(call.recorder.line(), pipe, flag, group, peers))


_FLAG, _MUTEX, _COUNTER = "src_pipe, dst_pipe, id", "pipe, mutex_id, mode=0", "pipe, flag_id"

SECTION = Section(
    "Synchronisation",
    """
A pipe is `Pipe.V` or `"PIPE_V"`, and so on. Event ids are 0 to 7, of which 6 and 7 are reserved and warn. The
scalar unit issues each of these calls, and the pipe column says where it acts. No cost is published for any:
they take `scalar.dispatch_cycles` and `sync.flag_cycles`, and between cores the assumed `sync.cross_core_ns`.
""",
    [
        Row(name, (signature,), issue, meaning, pipe=pipe, archs=archs, core="vector" * ("subblock" in name))
        for name, signature, issue, pipe, archs, meaning in (
            (
                "asc_sync_notify",
                *(_FLAG, partial(_flag, waits=False), "source", BOTH),
                "Sets a flag once the source's earlier work is complete.",
            ),
            (
                "asc_sync_wait",
                _FLAG,
                partial(_flag, waits=True),
                "target",
                BOTH,
                "Waits for it and clears it.",
            ),
            (
                "asc_sync_pipe",
                "pipe",
                _barrier,
                "that",
                BOTH,
                'A barrier. `"PIPE_ALL"` is allowed, PIPE_S not.',
            ),
            ("asc_sync", "", _barrier, "all", BOTH, "A barrier on all pipes."),
            ("asc_sync_vec", "", _barrier, "all", BOTH, "The same, despite its name."),
            (
                "asc_sync_mte2",
                *("id", partial(_after, pipe=Pipe.MTE2), "V, MTE2, MTE3", BOTH),
                "All three wait for MTE2. The scalar unit does not.",
            ),
            (
                "asc_sync_mte3",
                *("id", partial(_after, pipe=Pipe.MTE3), "V, MTE2, MTE3", BOTH),
                "All three wait for MTE3. The scalar unit does not.",
            ),
            (
                "asc_sync_data_barrier",
                *("kind", _data_barrier, "S", BOTH),
                'Waits for the scalar unit\'s accesses: `"DSB_ALL"`, `"DSB_DDR"` (GM) or `"DSB_UB"`.',
            ),
            (
                "asc_lock",
                *(_MUTEX, partial(_mutex, locks=True), "that", A950),
                'Waits for the earlier unlocks of the id, unless `mode` is `"ASC_LOCK_NON_BLOCK"` (1).',
            ),
            (
                "asc_unlock",
                *(_MUTEX, partial(_mutex, locks=False), "that", A950),
                "Runs once the pipe's earlier work is complete.",
            ),
            (
                "asc_sync_inter_arrive",
                *(_COUNTER, partial(_meet, waits=False, group=0), "that", BOTH),
                "Arrives at a counter, 0 to 15, of all the launch's cores of its kind.",
            ),
            (
                "asc_sync_inter_wait",
                *(_COUNTER, partial(_meet, waits=True, group=0), "that", BOTH),
                "Waits until all have arrived. A2/A3 ignores `pipe` and holds the scalar unit.",
            ),
            (
                "asc_sync_subblock_arrive",
                *(_COUNTER, partial(_meet, waits=False, group=2), "that", BOTH),
                "The same for the two vector cores of an AI Core: cores 2k and 2k + 1.",
            ),
            (
                "asc_sync_subblock_wait",
                *(_COUNTER, partial(_meet, waits=True, group=2), "that", BOTH),
                "Waits until both have arrived.",
            ),
            (
                "asc_sync_block_arrive",
                *(_COUNTER, partial(_meet, waits=False, group=BLOCK_GROUP), "that", BOTH),
                "A cube core signals its vector cores, or one of those signals it.",
            ),
            (
                "asc_sync_block_wait",
                *(_COUNTER, partial(_meet, waits=True, group=BLOCK_GROUP), "that", BOTH),
                "A vector core waits for its cube core, and that for both. A2/A3 holds the scalar unit.",
            ),
            (
                "asc_sync_intra_arrive",
                *(_COUNTER, partial(_meet, waits=False, group=INTRA_GROUP), "that", A950),
                "The same with one partner. The cube core adds 16 to the id for its second vector core.",
            ),
            (
                "asc_sync_intra_wait",
                *(_COUNTER, partial(_meet, waits=True, group=INTRA_GROUP), "that", A950),
                "Waits for that partner.",
            ),
        )
    ],
)
