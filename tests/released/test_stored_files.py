"""Files of release 2d0326d, in version 1 of each format, open whole."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

import npusim
from npusim.platforms import load_platform

FILES = Path(__file__).parent / "2d0326d"


def stated(tree, prefix=""):
    for key, entry in tree.items():
        if isinstance(entry, dict) and "value" not in entry:
            yield from stated(entry, f"{prefix}{key}.")
        else:
            yield prefix + key, entry["value"] if isinstance(entry, dict) else entry


@pytest.mark.parametrize("name", ["a2.yaml", "950.yaml", "platform.yaml"])
def test_a_platform_keeps_every_number_and_runs(name):
    tree = yaml.safe_load((FILES / name).read_text())
    about = (
        "format_version",
        "extends",
        "borrows",
        "soc",
        "description",
        "confidence",
        "sources",
        "variants",
    )
    numbers = dict(stated({key: entry for key, entry in tree.items() if key not in about}))
    parameters = load_platform(str(FILES / name)).parameters
    assert numbers
    assert {key: parameters[key].value for key in numbers} == numbers
    assert npusim.simulate("add", platform=str(FILES / name), shape=4096, dtype="float16").duration_us > 0


@pytest.mark.parametrize("name", ["a2.yaml", "platform.yaml"])
def test_a_fitted_start_is_not_charged_for_cold_code_again(name):
    launch = load_platform(str(FILES / name)).hardware.launch
    assert (launch.fetch_ns, launch.cold_ns, launch.queues_ns) == (0, 0, 0)


def test_every_run_is_predicted():
    runs = npusim.correlate(FILES / "runs.yaml").runs
    assert [run.measured_us for run in runs] == [13.42, 2.5, 1234.567]
    assert all(run.predicted_us for run in runs)


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_a_sweep_keeps_its_rows_and_columns(suffix):
    written, table = pd.read_csv(FILES / "sweep.csv"), npusim.load_sweep(FILES / f"sweep.{suffix}")
    assert set(written.columns) <= set(table.columns)
    assert table["kernel"].tolist() == written["kernel"].tolist()
    assert table["duration_us"].tolist() == pytest.approx(written["duration_us"].tolist())
