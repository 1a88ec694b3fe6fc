"""The rules for flags and mutexes, which hold in program order."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable

from npusim.hazards.report.findings import Findings, Site
from npusim.program import instructions as isa
from npusim.program.program import Program, executions
from npusim.program.sync import counter_name
from npusim.program.units import Pipe

RESERVED_EVENT_IDS = (6, 7)
MAX_CROSS_CORE_COUNT = 15


class SyncMisuse:
    def __init__(self, core: int, findings: Findings) -> None:
        self._core, self._findings = core, findings
        self._unmatched: defaultdict[Hashable, deque[isa.Flag]] = defaultdict(deque)  # all sets, or all waits
        self._locked: dict[int, isa.Mutex] = {}
        self._arrivals: Counter[tuple[int, int]] = Counter()
        self._last_arrival: dict[tuple[int, int], isa.CrossCore] = {}

    def see(self, sync: isa.Instruction) -> None:
        if isinstance(sync, isa.Flag):
            self._flag(sync)
        elif isinstance(sync, isa.Mutex):
            self._mutex(sync)
        elif isinstance(sync, isa.CrossCore) and (sync.peers is None or self._core in sync.peers):
            self._cross_core(sync)

    def _flag(self, flag: isa.Flag) -> None:
        unmatched, is_set = self._unmatched[flag.src, flag.dst, flag.id], type(flag) is isa.SetFlag
        if flag.issuer == "kernel" and flag.id in RESERVED_EVENT_IDS and is_set:
            message = f"{counter_name(flag)} is reserved for the vendor's library"
            self._findings.add("warning", "reserved_flag", message, "use an id from 0 to 5", self._site(flag))
        if not unmatched:
            unmatched.append(flag)
            return
        earlier = unmatched[0]
        if (flag.issuer == "kernel") != (earlier.issuer == "kernel") and type(earlier) is isa.SetFlag:
            name = counter_name(flag)
            own, taken = (flag, earlier) if flag.issuer == "kernel" else (earlier, flag)
            message = f"the kernel picks {name}, which the {taken.issuer} holds from {taken.line}"
            fix = "pick an id that no queue between these pipes can take: they take the lowest free ones"
            self._findings.add("error", "flag_collision", message, fix, self._site(own), self._site(taken))
        elif is_set and type(earlier) is isa.SetFlag:
            message = (
                f"{counter_name(flag)} is set again with no wait since the set at {earlier.line}; a flag is "
                "one bit, so this is undefined and can hang"
            )
            fix = "wait for it in between, or use another id"
            self._findings.add("error", "flag_set_twice", message, fix, self._site(flag), self._site(earlier))
        if type(earlier) is type(flag):
            unmatched.append(flag)
        else:
            unmatched.popleft()

    def _mutex(self, call: isa.Mutex) -> None:
        holder = self._locked.pop(call.id, None)
        if isinstance(call, isa.Lock):
            self._locked[call.id] = call
            problem = holder and f"is locked again while {holder.pipe.name} holds it from {holder.line}"
        elif holder is None:
            problem = "is unlocked, but not locked"
        elif holder.pipe is not call.pipe:
            problem = f"is unlocked by {call.pipe.name}, but {holder.pipe.name} locked it at {holder.line}"
        elif holder.blocking != call.blocking:
            problem = f"is unlocked in another mode than it was locked in at {holder.line}"
        else:
            problem = None
        if problem:
            fix = "pair each lock with one unlock of the same pipe, id and mode, before the id's next lock"
            site = Site(self._core, call.pipe, call.line)
            self._findings.add("error", "lock_misuse", f"mutex {call.id} {problem}", fix, site)

    def _cross_core(self, call: isa.CrossCore) -> None:
        key = call.id, call.group
        self._arrivals[key] += 1 if isinstance(call, isa.Arrive) else -1
        if isinstance(call, isa.Arrive):
            self._last_arrival[key] = call
            if self._arrivals[key] > MAX_CROSS_CORE_COUNT:
                message = (
                    f"cross-core flag {call.id} counts past {MAX_CROSS_CORE_COUNT} arrivals with no wait"
                )
                site = Site(self._core, call.pipe, call.line)
                self._findings.add("error", "flag_overflow", message, "wait for it more often", site)

    def finish(self) -> None:
        """What is still set or locked when the kernel ends."""
        for flag in (unmatched[-1] for unmatched in self._unmatched.values() if unmatched):
            message = f"{counter_name(flag)} is still set at exit, and carries over into the next kernel"
            fix = "deque the buffer" if flag.issuer == "queue" else "wait for it before the kernel ends"
            self._findings.add("error", "flag_leak", message, fix, self._site(flag))
        for lock in self._locked.values():
            site = Site(self._core, lock.pipe, lock.line)
            self._findings.add(
                "error", "lock_leak", f"mutex {lock.id} is still locked at exit", "unlock it", site
            )
        for key, call in self._last_arrival.items():
            if self._arrivals[key] > 0:
                message = (
                    f"cross-core flag {call.id} has more arrivals than waits, so its counter is left above 0"
                )
                site = Site(self._core, call.pipe, call.line)
                self._findings.add("warning", "flag_leak", message, "wait once for each arrival", site)

    def state(self) -> object:
        flags = {key: tuple(unmatched) for key, unmatched in self._unmatched.items() if unmatched}
        return flags, dict(self._locked)

    def _site(self, flag: isa.Flag) -> Site:
        pipe: Pipe = flag.src if isinstance(flag, isa.SetFlag) else flag.dst
        return Site(self._core, pipe, flag.line)


def report_unanswered(program: Program, findings: Findings) -> None:
    """Arrivals at a core of the other kind, for which it does not wait."""
    if len({core.kind for core in program.cores}) < 2:
        return
    times: Counter[tuple[object, ...]] = Counter()  # from a core, to a core
    last: dict[tuple[int, int, int, int], isa.CrossCore] = {}
    for core, each in enumerate(program.cores):
        for node, count in executions(each.body):
            if isinstance(node, isa.CrossCore) and node.peers is not None and core not in node.peers:
                for peer in node.peers:
                    key = (
                        node.id,
                        node.group,
                        *((core, peer) if isinstance(node, isa.Arrive) else (peer, core)),
                    )
                    times[type(node), *key] += count
                    last |= {key: node} if isinstance(node, isa.Arrive) else {}
    for key, node in last.items():
        if (left := times[isa.Arrive, *key] - times[isa.Await, *key]) > 0:
            message = f"cross-core flag {node.id} has {left:,} more arrivals than core {key[3]} has waits"
            site, fix = Site(key[2], node.pipe, node.line), "wait once for each arrival"
            if left > MAX_CROSS_CORE_COUNT:
                findings.add("error", "flag_overflow", f"{message}, and counts only to 15", fix, site)
            else:
                findings.add("warning", "flag_leak", f"{message}, so its counter is left above 0", fix, site)
