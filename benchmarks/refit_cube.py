"""Refit the cube's numbers to the matmul runs, in place, and store the errors on left-out samples.

python benchmarks/refit_cube.py

Each run is simulated whole once. How it answers to each number, from limit to limit, comes from a smaller
product, and the answers are taken to add up in logarithms.
"""

import re
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import yaml

from npusim import configs
from npusim.analysis.uncertainty import COVER, cube_kind
from npusim.dtypes import Array
from npusim.files.atomic import write_text
from npusim.platforms import Platform, load_platform
from npusim.platforms.left_out import CUBE_FILE, LeftOut, read_left_out
from npusim.studies.calibration.fitting import RUNS_PER_KERNEL
from npusim.studies.calibration.replay import Replay
from npusim.studies.calibration.runs import MATMUL_RUNS, Run, read_runs

MOST_INSTRUCTIONS = 250_000
PRIOR = 0.02  # what it costs, as an error of one run, to move a number from the middle to a limit
NOISE = 0.02  # smaller errors count about alike
GRID = 81
LIKE_VECTOR_KIND = {"long": "streams", "short": "launch"}
"""A few samples understate a spread. The cube shares memory and the launch, so theirs is the least."""


class Response(NamedTuple):
    """Logarithms: the error, and its change along each number's grid."""

    run: Run
    kind: str
    error: float
    changes: Array


def smaller(run: Run, instructions: int) -> tuple[Run, int]:
    """A long cubic product with less to read, and the root of the number by which L2 shrinks with it.

    Several cores keep M and N, and with them what they share and what they are the first to read.
    """
    params, scale = dict(run.params), 1
    sides = {side for shape in params["shape"].split(";") for side in shape.split("x")}
    while len(sides) == 1 and instructions > MOST_INSTRUCTIONS * scale**3:
        scale *= 2
    if scale > 1 and params["cores"] > 1:
        scale, side = 2, int(sides.pop())
        params["shape"] = f"{side}x{side // 4};{side // 4}x{side}"
    elif scale > 1:
        side = int(sides.pop()) // scale
        params |= {name: params[name] // scale for name in ("core_m", "core_n")}
        params["shape"] = f"{side}x{side};{side}x{side}"
    return msgspec.structs.replace(run, params=params), scale


def grid(chip: Platform, key: str) -> Array:
    return np.linspace(*np.log(chip.parameters[key].limits or ()), GRID)


def respond(run: Run, keys: list[str], known: dict[str, tuple[float, Array]]) -> Response:
    """Several runs time the same launch."""
    if (launch := f"{run.soc} {sorted(run.params.items())}") not in known:
        known[launch] = simulate(run, keys)
    time_us, changes = known[launch]
    error = float(np.log(time_us / (run.measured_us["task_duration"] or 0)))
    print(f"{run.id}: {np.expm1(error):+.1%} before the fit", flush=True)
    return Response(run, cube_kind(time_us), error, changes)


def simulate(run: Run, keys: list[str]) -> tuple[float, Array]:
    chip = load_platform(run.soc)
    whole = Replay(run, chip)
    time_us = whole.time(chip.hardware)["task_duration"]
    part, scale = smaller(run, whole.program.instructions)
    replay, room = Replay(part, chip), {"l2.bytes": chip.hardware.l2.bytes // scale**2}

    def log_time(changes: dict[str, float]) -> float:
        return float(np.log(replay.time(chip.override(room | changes).hardware)["task_duration"]))

    usual, changes = log_time({}), []
    for key in keys:
        places, now = grid(chip, key), np.log(chip.parameters[key].value)
        found = {now: 0.0} | {end: log_time({key: np.exp(end)}) - usual for end in places[[0, -1]]}
        for end in places[[0, -1]]:
            if abs(found[end]) > 0.02:
                near = (2 * now + end) / 3
                found[near] = log_time({key: np.exp(near)}) - usual
        changes.append(np.interp(places, sorted(found), [found[place] for place in sorted(found)]))
    return time_us, np.array(changes)


def error_at(response: Response, places: list[int]) -> float:
    return response.error + float(response.changes[range(len(places)), places].sum())


def solve(responses: list[Response], count: int) -> list[int]:
    """Each number's place on its grid, one at a time from the middle. A sample counts for only a few runs.

    Errors count by their size, not their square, so that no number makes up for a missing mechanism.
    """
    families, places = [each.run.family for each in responses], [GRID // 2] * count
    for number in list(range(count)) * 20:
        cost = PRIOR * np.linspace(-1, 1, GRID) ** 2
        for each in responses:
            errors = error_at(each, places) - each.changes[number, places[number]] + each.changes[number]
            cost += min(RUNS_PER_KERNEL / families.count(each.run.family), 1) * np.hypot(errors, NOISE)
        places[number] = int(cost.argmin())
    return places


def spread(errors: list[float]) -> float:
    return round(float(np.quantile(np.abs(errors), COVER, method="higher")), 3)


def main() -> None:
    runs = [run for run in read_runs(MATMUL_RUNS) if run.use == "calibrate"]
    unseen: list[tuple[Response, float, float]] = []  # with the error left out, and its shift from the fit
    fits: list[tuple[Path, str, float, tuple[float, float]]] = []
    known: dict[str, tuple[float, Array]] = {}
    for name in ("a2", "950"):
        chip, path = load_platform(name), Path(configs.__file__).with_name(f"{name}.yaml")
        keys = [key for key, each in chip.parameters.items() if key.startswith("cube.") and each.limits]
        responses = [
            respond(run, keys, known)
            for run in runs
            if load_platform(run.soc).hardware.arch == chip.hardware.arch
        ]
        best = solve(responses, len(keys))
        without = {
            family: solve([each for each in responses if each.run.family != family], len(keys))
            for family in {each.run.family for each in responses}
        }
        for each in responses:
            error = error_at(each, without[each.run.family])
            unseen.append((each, error, error - error_at(each, best)))
        for number, key in enumerate(keys):
            values = [
                float(f"{np.exp(grid(chip, key)[fit[number]]):.3g}") for fit in (best, *without.values())
            ]
            span = min(*values, round(values[0] / 1.1, 2)), max(*values, round(values[0] * 1.1, 2))
            fits.append((path, key, values[0], span))
    for path, key, value, span in fits:
        write_text(path, with_cube_fit(path.read_text(), key, value, span))

    def of_kind(kind: str, but: object = None) -> float:
        own = spread([error for each, error, _ in unseen if each.kind == kind and each.run.family != but])
        return max(own, read_left_out().spreads[LIKE_VECTOR_KIND[kind]])

    stored = LeftOut(
        {kind: of_kind(kind) for kind in sorted({each.kind for each, _, _ in unseen})},
        0.0,
        {str(each.run.id): {"task_duration": round(float(np.exp(shift)), 4)} for each, _, shift in unseen},
        {str(each.run.id): of_kind(each.kind, each.run.family) for each, _, _ in unseen},
    )
    text = yaml.safe_dump(msgspec.to_builtins(stored), sort_keys=False, default_flow_style=None)
    write_text(CUBE_FILE, f"# Written by benchmarks/refit_cube.py.\n{text}")
    errors = abs(np.expm1([error for _, error, _ in unseen]))
    print(f"Left out: {errors.mean():.1%} mean error, {errors.max():.1%} worst")


def with_cube_fit(text: str, key: str, value: float, span: tuple[float, float]) -> str:
    entry = rf"(^cube:\n(?:  .*\n)*?  {key.removeprefix('cube.')}: )\{{.*limits: \[(.*?), (.*?)\].*\}}"

    def renewed(old: re.Match[str]) -> str:
        low, high = max(span[0], float(old[2])), min(span[1], float(old[3]))
        numbers = f"range: [{low:g}, {high:g}], limits: [{old[2]}, {old[3]}]"
        return f'{old[1]}{{value: {value:g}, basis: fitted, {numbers}, source: "[matmul]"}}'

    return re.sub(entry, renewed, text, count=1, flags=re.MULTILINE)


if __name__ == "__main__":
    main()
