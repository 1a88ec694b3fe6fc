"""Before and after."""

import json
from pathlib import Path

import pytest

import npusim
from npusim import diff
from npusim.analysis.uncertainty import tied

SCALE = Path(npusim.__file__).parent / "kernels" / "examples" / "scale.py"
RELEASED = Path(__file__).parents[1] / "released" / "2d0326d"
ADD = {"platform": "a2", "shape": 200_000, "dtype": "fp16", "overrides": {"cores": 2}}


def test_an_edit_shows_at_its_line_although_the_lines_move(tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text(SCALE.read_text())
    before = npusim.simulate(mine, **ADD)
    slow = "for _ in range(20): core.exp(result, result, count)"
    mine.write_text(
        "\n"
        + SCALE.read_text().replace(
            "inbound.free_tensor(source)", f"inbound.free_tensor(source)\n        {slow}"
        )
    )
    after = npusim.simulate(mine, **ADD)
    difference = diff(before, after)
    [change] = difference.changes
    assert change.ratio == after.duration_us / before.duration_us and change.exceeds_doubt
    assert change.pipes["vector"] == (before.pipes["vector"], after.pipes["vector"])
    assert (change.lines[0].code, change.lines[0].before_line) == (slow, None)
    [kept] = [line for line in change.lines if "core.muls" in line.code]
    assert int(kept.after_line.split(":")[1]) == int(kept.before_line.split(":")[1]) + 1
    assert kept.busy.before_us == pytest.approx(kept.busy.after_us)
    moved = sum(line.path.after_us - line.path.before_us for line in change.lines)
    assert moved == pytest.approx(after.duration_us - before.duration_us)
    assert slow[:40] in repr(difference) and "beyond the model's doubt" in repr(difference)


@pytest.mark.parametrize("tile", [256, 4096, 4112])
def test_the_doubt_is_the_models(tile):
    before, after = npusim.simulate("add", **ADD), npusim.simulate("add", tile=tile, **ADD)
    assert diff(before, after).changes[0].exceeds_doubt == (not tied(before, after)) == (tile == 256)


def test_the_doubt_is_wider_between_two_kernels():
    stored = npusim.simulate("add", **ADD).to_dict()
    same, other = (diff(stored, stored | {"kernel": name}).changes[0] for name in ("tiled", "new"))
    assert other.ratio_interval[1] > same.ratio_interval[1]


def test_the_command_has_a_limit_for_ci(cli, tmp_path):
    fast, slow = tmp_path / "fast.json", tmp_path / "slow.json"
    words = "run add --platform a2 --shape 99999 --dtype fp16 --set cores=2 --json"
    fast.write_text(cli(f"{words} --explain").out)
    slow.write_text(cli(f"{words} --attr tile=256").out, encoding="utf-16")  # as PowerShell's > saves it
    report = cli("diff --json", fast, slow).json
    percent = 100 * (report["changes"][0]["ratio"] - 1)
    assert report["ok"] and report["settings"] == {"tile": {"before": 4096, "after": 256}}
    assert cli(f"diff --max-slowdown {percent + 0.1}%", fast, slow).status == 0
    outcome = cli(f"diff --max-slowdown {percent - 0.1}", fast, slow)
    assert outcome.status == 1 and "exceeded by 1 of 1" in outcome.out and "--explain" in outcome.out
    assert (
        cli("diff --max-slowdown 0", slow, fast).status
        == cli("diff --max-slowdown 0", fast, fast).status
        == 0
    )


def test_sweeps_pair_up_by_what_they_vary(tmp_path):
    options = ADD | {"shape": ["9000", "90000"]}
    before = npusim.sweep("add", tile=[512, 1024, 16384], buffers=1, out=tmp_path / "a.csv", **options)
    after = npusim.sweep("add", tile=[16384, 1024, 2048], buffers=3, **options)
    found = diff(tmp_path / "a.csv", after, max_slowdown_percent=1000)
    assert found.settings == {"buffers": (1, 3)}
    assert (found.only_before[0], found.only_after[0]) == ("9000, tile=512", "9000, tile=2048")
    [change] = [each for each in found.changes if each.name == "90000, tile=1024"]
    old, new = (table.query("attr_tile == 1024 and shape == '90000'").iloc[0] for table in (before, after))
    assert (change.before_us, change.after_us) == (old["duration_us"], new["duration_us"])
    assert change.pipes["mte2"] == (old["mte2_us"], new["mte2_us"])
    assert [each.name for each in found.over_limit] == ["9000, tile=16384", "90000, tile=16384"]
    assert "no longer runs" in repr(found) and "UB overflow" in found._repr_html_()
    assert json.dumps(found.to_dict())


def test_a_tiling_rule_that_now_picks_the_slower_kernel_is_a_slowdown():
    before = npusim.sweep("fill_diagonal_v2", platform="kirin", shape="20000x20", dtype="fp32", wrap=True)
    before["vendor_choice"] = before["winner"]
    found = diff(before, before.assign(vendor_choice=~before["winner"]), max_slowdown_percent=0)
    assert [change.ratio for change in found.over_limit] == [before["regret"].max()]


def test_sweeps_of_the_first_release_compare_in_any_format(cli):
    report = cli("diff --json --max-slowdown 0", RELEASED / "sweep.json", RELEASED / "sweep.parquet").json
    assert report["ok"] and len(report["changes"]) == len(npusim.load_sweep(RELEASED / "sweep.json"))
    assert {change["ratio"] for change in report["changes"]} <= {1, None}


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("[1]", "neither a sweep nor"),
        ("Kernel tiled", "not valid JSON"),
        ('{"operator": "a", "duration_us": "fast"}', "duration_us"),
        ('{"operator": "a", "duration_us": -1}', "duration_us"),
        ('{"operator": "a", "duration_us": 1, "format_version": 9}', "format_version is 9"),
        ('{"operator": "a", "duration_us": 1, "shape": "7x7x7", "platform": "x"}', "no launch in common"),
    ],
)
def test_what_cannot_be_compared_is_refused(cli, tmp_path, text, word):
    (tmp_path / "a.json").write_text(text)
    cli("diff", tmp_path / "a.json", RELEASED / "sweep.csv").refused(word)


@pytest.mark.parametrize("limit", ["much", "-1", "nan"])
def test_a_bad_limit_is_refused(cli, limit):
    cli(f"diff --max-slowdown={limit}", RELEASED / "sweep.csv", RELEASED / "sweep.csv").refused("percentage")


def test_a_slower_default_fails_the_limit_where_other_cases_give_their_own(tmp_path):
    cases = [{"shape": 9999}, {"shape": 19_999, "tile": 8192}]
    before, after = (
        npusim.sweep(SCALE, platform="kirin", dtype="fp16", cases=cases, tile=n) for n in (4096, 64)
    )
    found = diff(before, after, max_slowdown_percent=3)
    assert [change.name for change in found.over_limit] == ["9999, tile=4096 to 64"] and not found.only_after
