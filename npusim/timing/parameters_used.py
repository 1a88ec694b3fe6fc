"""Which hardware numbers a Program's time depends on."""

from collections.abc import Mapping

from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.program import Program, distinct
from npusim.program.units import Pipe, PipeRow
from npusim.timing.costs import SCALAR_COSTS
from npusim.timing.cube import gm_copy, untimed
from npusim.timing.start import on_cores, prologue, usual_launch

_MEMORY = ("l2.", "hbm.")
_COPY = (
    "mte.align_bytes",
    "mte.misaligned_rate",
    "mte.run_ahead_ns",
    "mte.burst",
    "mte.bytes_in_flight",
    "mte.set_hold_ns",
    *_MEMORY,
)
_DCACHE = (
    "dcache.bytes",
    "dcache.line_bytes",
    "dcache.ways",
    "dcache.miss_ns",
    "scalar.gm_access_cycles",
    *_MEMORY,
)
_FUNCTION = ("vector.loop_cycles", "vector.dependent_cycles", "vector.window_ops")
_ALWAYS = ("cores", "clock_mhz", "ub.bytes", "launch.start_ns", "launch.per_core_ns", "launch.finish_ns")


def _uses(instruction: isa.Instruction, pipes: Mapping[Pipe, PipeRow]) -> tuple[str, ...]:
    match instruction:
        case isa.Flag(issuer="queue"):
            return ("scalar.queue_call_cycles",)
        case isa.Copy():
            pipe = f"{pipes[instruction.pipe].section}."
            return (pipe, *_COPY, *(["mte.expand_cycles"] if instruction.expands else []))
        case isa.Cube():
            shared_way = [key for key in _COPY if key != "mte.burst"] + ["mte.burst_cycles"]
            return ("cube.", *(shared_way if gm_copy(instruction) else ()))
        case isa.Vector():
            shared = (
                "vector.queue_depth",
                "vector.startup_cycles",
                "vector.issue_width",
                "vector.ub_access_cycles",
            )
            costs = [f"vector.repeat_cycles.{name}" for name in instruction.work]
            costs += ["scalar.count_cycles"] * instruction.counted
            costs += _FUNCTION * bool(instruction.passes)
            return (*shared, "ub.bank_", "ub.read_write_conflict_cycles", "ub.register_groups", *costs)
        case isa.Load() if instruction.region.buffer.is_local:
            return ("scalar.ub_load_", "scalar.float_cycles")
        case isa.Store() if instruction.region.buffer.is_local:
            return ("scalar.ub_store_cycles", "scalar.in_place_cycles")
        case isa.Store():
            return ("dcache.fills_in_flight", *_DCACHE)
        case isa.Load(grouped=True):
            return ("dcache.loads_in_flight", "scalar.float_cycles", *_DCACHE)
        case isa.ScalarAccess():
            return ("scalar.float_cycles", *_DCACHE)
        case isa.Preload():
            return ("dcache.preloads_in_flight", *_DCACHE)
        case isa.Clean():
            return ("dcache.clean_all_",) if instruction.region is None else ("dcache.clean_line_ns",)
        case isa.Arithmetic():
            return (f"scalar.{SCALAR_COSTS['divide' if instruction.divide else instruction.kind]}",)
        case isa.Prologue():
            parts = {
                "queues_ns": instruction.queues,
                "cold_ns": instruction.cold,
                "block_ns": instruction.later,
            }
            return tuple(f"launch.{name}" for name, applies in parts.items() if applies)
        case isa.FetchTiling():
            return ("launch.tiling_ns", "mte2.latency_ns", "hbm.latency_ns")
        case isa.CrossCore():
            return ("sync.cross_core_ns",)
    return ()


def _scatters(instruction: isa.Instruction, hardware: Hardware) -> bool:
    """Whether a copy writes bursts shorter than a line. A tile's tail, which is one burst, does not count."""
    if not isinstance(instruction, isa.Copy) or not instruction.is_outbound:
        return False
    span = instruction.dst.at(())
    return bool(span.dims) and span.length < hardware.l2.line_bytes


def parameters_used(
    program: Program, hardware: Hardware, keys: list[str], warm: bool = False, launch: str | None = None
) -> list[str]:
    """Those of `keys` that can change the Program's time."""
    prefixes = {*_ALWAYS, "scalar.dispatch_cycles", "sync.flag_cycles"}
    unused, pipes = {"hbm.bytes", "l2.partial_write_fills", "l2.atomic_turn_ns"}, program.pipes
    launch = launch or usual_launch(warm)
    prefixes.update(["launch.fetch_ns"] * (not warm or launch != "repeated"))
    prefixes.update(["launch.first_ns"] * (launch == "first"))
    cores = on_cores(program, hardware).cores
    for instruction in distinct((prologue(core, launch), *core.body) for core in cores):
        if isa.is_atomic(instruction):
            unused.discard("l2.atomic_turn_ns")
        prefixes.update(_uses(instruction, pipes))
        if _scatters(instruction, hardware):
            unused.discard("l2.partial_write_fills")
    if not hardware.l2.bytes:
        unused |= {
            "l2.usable_fraction",
            "l2.read_bandwidth_gb_s",
            "l2.write_bandwidth_gb_s",
            "l2.write_queue_share",
        }
    return [key for key in keys if key.startswith(tuple(prefixes)) and key not in unused]


def assumed_costs(program: Program) -> list[str]:
    """The calls and patterns whose cost is only an analogy or, on the cube, one that no run times."""
    names = {"a mixed kernel"} if 0 < program.cube_cores < len(program.cores) else set()
    for instruction in distinct(core.body for core in program.cores):
        if isinstance(instruction, isa.Vector) and instruction.assumed:
            names.add(instruction.name)
        elif isa.is_atomic(instruction):
            names.add("atomics")
        elif isinstance(instruction, isa.ScalarAccess) and not instruction.cached:
            names.add("uncached scalar accesses")
        elif isinstance(instruction, isa.Cube) and (name := untimed(instruction)):
            names.add(name)
    return sorted(names)
