"""A sync of all cores needs them all running at once."""

from npusim.hazards.report.findings import Findings, Site
from npusim.platforms import Hardware
from npusim.program.instructions import Await
from npusim.program.program import Program, recorded


def report_schedule(program: Program, hardware: Hardware, is_batch: bool, findings: Findings) -> None:
    cubes = program.cube_cores
    blocks, room = (cubes, hardware.cube_cores) if cubes else (len(program.cores), hardware.cores)
    nodes = ((index, node) for index, each in enumerate(program.cores) for node, _ in recorded(each.body))
    for core, wait in nodes:
        if not isinstance(wait, Await) or wait.group:
            continue
        site = Site(core, wait.pipe, wait.line)
        if blocks > room:
            message = f"deadlock: this waits for all {blocks:,} blocks, but only {room} can run at once"
            findings.add("error", "deadlock", message, f"launch at most {room} blocks", site)
        elif blocks > 1 and not is_batch:
            message = (
                "this waits for all cores in the normal schedule mode, so two such launches on different "
                "streams can each hold cores that the other needs, and hang"
            )
            fix = "start the cores together: schedule_mode=1 in the plan, or SetScheduleMode(1) in the tiling"
            findings.add("warning", "sync_without_batch_mode", message, fix, site)
