"""The device measurement that would narrow a band most, and its run file for `npusim calibrate`."""

from collections.abc import Sequence

import yaml

from npusim.records.thresholds import (
    Driver,
    Measurement,
    Place,
)
from npusim.studies.calibration.runs import FORMAT_VERSION
from npusim.studies.thresholds.axis import Axis


def propose(axis: Axis, l2: str, driver: Driver) -> Measurement | None:
    """The kernel that feels the driver most, beside the threshold, on the side where the tiling picks it."""
    bench, kernel = axis.bench, driver.kernel
    if not (point := axis.at(axis.vendor_step - axis.steps.step * (kernel == axis.below))):
        return None
    low, high = (bench.time_us(point, kernel, l2, ((driver.key, end),)) for end in driver.range)
    return Measurement(
        bench.platform.soc,
        driver.key,
        kernel,
        kernel != point.vendor_kernel,
        Place(point.shape, point.dtype, dict(point.attrs), l2, point.step),
        bench.time_us(point, kernel, l2),
        (low, high),
    )


def run_file(structure: str, measurements: Sequence[Measurement]) -> str:
    """The runs, each with an empty time to fill in."""
    runs = [
        {
            "id": f"{each.soc}_{each.kernel}_{each.at.dtype}_{each.at.l2}".lower(),
            "soc": each.soc,
            "use": "calibrate",
            "structure": structure,
            "params": {
                "shape": each.at.shape,
                "dtype": each.at.dtype,
                "kernel": each.kernel,
                "l2": each.at.l2,
            }
            | each.at.attrs,
            "measured_us": {"task_duration": None},
            "notes": f"Settles {each.parameter}. Simulated: {each.predicted_us:.1f} us, and "
            f"{min(each.range_us):.1f} to {max(each.range_us):.1f} us over its range.",
        }
        for each in measurements
    ]
    document = {"format_version": FORMAT_VERSION, "runs": runs}
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=200)
    return f"# Replace each null with the profiler's Task Duration in microseconds.\n{text}"
