"""Saying why a core can go no further."""

from npusim.hazards.ordering.clocks import Meetings
from npusim.hazards.report.findings import Findings, Site
from npusim.hazards.walk import CoreWalk, Op
from npusim.program import instructions as isa
from npusim.program.sync import counter_name, members, sets_and_waits

_NO_SET, _CYCLE, _OTHER_CORES, _KNOCK_ON = range(4)


def report_deadlocks(stuck: list[CoreWalk], meetings: Meetings, findings: Findings) -> None:
    """Each core's likeliest cause. Cores that only wait for a core with a cause of its own are left out."""
    causes = [min(_cause(walk, held[0], meetings) for held in walk.held if held) for walk in stuck]
    has_own = any(rank < _OTHER_CORES for rank, *_ in causes)
    for rank, _, site, text, fix in causes:
        if rank < _OTHER_CORES or not has_own:
            findings.add("error", "deadlock", f"deadlock on core {site.core}: {text}", fix, site)


def _cause(walk: CoreWalk, op: Op, meetings: Meetings) -> tuple[int, int, Site, str, str]:
    wait, core = op.instruction, walk.rules.core
    site, waits = Site(core, op.pipe, wait.line), f"PIPE_{op.pipe.name} waits at {wait.line} for"
    reorder = "the pipes wait for each other; issue each set or unlock before the wait that needs it"
    if isinstance(wait, isa.WaitFlag):
        sets, needs = sets_and_waits(walk.body, wait)
        text = f"{waits} {counter_name(wait)}, which has {sets} sets and {needs} waits"
        if sets < needs:
            return _NO_SET, op.position, site, text, "set the flag once for each wait, on every path"
        behind_others = any(held and isinstance(held[0].instruction, isa.Await) for held in walk.held)
        return _KNOCK_ON if behind_others else _CYCLE, op.position, site, text, reorder
    if isinstance(wait, isa.Await) and op.sync:
        absent = walk.counters.absent(wait, op.sync, op.ticket)
        text = (
            f"{waits} cross-core flag {wait.id}, at which {len(absent)} of "
            f"{len(members(wait, core, meetings.cores))} cores never arrive, the first being core {absent[0]}"
        )
        fix = "let every core of the group arrive equally often, also one that has no work"
        return _OTHER_CORES, op.position, site, text, fix
    assert isinstance(wait, isa.Mutex)
    return _KNOCK_ON, op.position, site, f"{waits} mutex {wait.id}", reorder
