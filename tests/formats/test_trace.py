import csv
import json
from collections import defaultdict
from itertools import pairwise

import pytest

import npusim
from npusim.lang import GlobalTensor, Kernel, Operator, Pipe, Plan
from npusim.views import trace as module

LANES = {"SCALAR": "scalar", "VECTOR": "vector", "MTE2": "mte2", "MTE3": "mte3"}


def meet(core, tiling, x):
    tile = core.local_tensor(x.dtype, 256)
    core.lock(Pipe.MTE2, 0)
    core.data_copy(tile, x, 32 * (core.block_idx + 1))
    core.unlock(Pipe.MTE2, 0)
    core.lock(Pipe.V, 0)
    core.adds(tile, tile, 1, 32)
    core.unlock(Pipe.V, 0)
    core.sync_all()


MEETING = Operator(
    "meet[0]", lambda call: Plan(3, {"x": GlobalTensor((256,), call.dtype)}), {"meet": Kernel(meet)}
)
LAUNCHES = {
    "dense": ("fill_diagonal_v2", {"shape": (60_000, 20), "dtype": "float32", "wrap": True}),
    "sparse": ("fill_diagonal_v2", {"shape": (500, 500), "dtype": "int8"}),
    "add": ("add", {"shape": 50_000, "dtype": "bfloat16", "tile": 1024}),
    "meeting": (MEETING, {"shape": 1, "dtype": "float16"}),
}


def simulate(name):
    operator, options = LAUNCHES[name]
    return npusim.simulate(
        operator, platform="950" if name == "meeting" else "a2", overrides={"cores": 3}, **options
    )


def ns(time_us):
    return round(time_us * 1000)


def slices(events):
    """Each lane's (start, end, event), with the B and E of a flag joined."""
    lanes, begun = defaultdict(list), {}
    for event in events:
        lane = lanes[event["pid"], event["tid"]]
        if event["ph"] == "X":
            lane.append((ns(event["ts"]), ns(event["ts"]) + ns(event["dur"]), event))
        elif event["ph"] == "B":
            begun[event["id"]] = event
        elif event["ph"] == "E":
            first = begun.pop(event["id"])
            assert first["name"] == event["name"] in ("SET_FLAG", "WAIT_FLAG")
            lane.append((ns(first["ts"]), ns(event["ts"]), first))
    assert not begun
    return lanes


@pytest.fixture(scope="module", params=LAUNCHES)
def traced(request, tmp_path_factory):
    result, path = simulate(request.param), tmp_path_factory.mktemp("trace") / "trace.json"
    assert result.save_trace(path) == [0, 1, 2]
    return result, path.read_text(), json.loads(path.read_text())["traceEvents"]


def test_the_layout_is_the_one_that_insight_expects(traced):
    _, text, events = traced
    assert '"profilingType":"op"' in text[: text.index("[")]
    order = {e["pid"]: e["args"]["sort_index"] for e in events if e["name"] == "process_sort_index"}
    assert order == {"core0.veccore0": 2, "core0.veccore1": 3, "core1.veccore0": 5}
    order = {e["tid"]: e["args"]["sort_index"] for e in events if e["name"] == "thread_sort_index"}
    assert order == {"SCALAR": 1, "MTE2": 6, "VECTOR": 7, "MTE3": 8}
    assert {event["ph"] for event in events} == set("MXBEst")
    work = [e for e in events if e["ph"] == "X" and e["name"] in ("copy_in", "set_value", "add")]
    assert work and all(".py:" in event["args"]["code"] for event in work)


def test_slices_never_overlap_and_add_up_to_the_busy_time(traced):
    result, _, events = traced
    busy, flags = defaultdict(int), defaultdict(int)
    for (_, tid), lane in slices(events).items():
        outer = [each for each in lane if each[2]["name"] != "released"]
        assert all(first[0] < first[1] <= second[0] for first, second in pairwise(outer))
        for start, end, event in outer:
            flags[tid] += event["ph"] == "B"
            busy[tid] += end - start if event["ph"] == "X" and "queue full" not in event["name"] else 0
            assert end <= ns(result.duration_us)
    for tid, pipe in LANES.items():
        assert busy[tid] == pytest.approx(3 * ns(result.pipes[pipe]), abs=4 * flags[tid] + 3)


def test_each_arrow_runs_forward_from_inside_a_set_to_inside_a_wait(traced):
    events = traced[2]
    lanes, arrows = slices(events), defaultdict(dict)
    for event in events:
        if event["name"] == "flow":
            around = [
                each for each in lanes[event["pid"], event["tid"]] if each[0] < ns(event["ts"]) < each[1]
            ]
            assert event["ph"] not in arrows[event["id"]]
            arrows[event["id"]][event["ph"]] = event, sorted(around, key=lambda each: each[0])
    assert len(arrows) == sum(e["name"] == "WAIT_FLAG" and e["ph"] == "B" for e in events) > 0
    for arrow in arrows.values():
        (tail, sets), (tip, waits) = arrow["s"], arrow["t"]
        assert (sets[0][2]["name"], waits[0][2]["name"]) == ("SET_FLAG", "WAIT_FLAG")
        assert tail["ts"] < tip["ts"] and sets[-1][0] < waits[-1][0]
        assert tail["cat"] == tip["cat"] == f"{tail['tid']}To{tip['tid']}"


def test_one_core_of_a_meeting_has_no_arrow_from_the_others(tmp_path):
    assert simulate("meeting").save_trace(tmp_path / "t.json", cores=[0]) == [0]
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert {event["pid"] for event in events} == {"core0.veccore0"}
    assert {e["id"] for e in events if e["ph"] == "s"} == {e["id"] for e in events if e["ph"] == "t"}
    with pytest.raises(npusim.InputError, match="no core 3"):
        simulate("meeting").save_trace(tmp_path / "t.json", cores=[3])


def test_a_long_launch_keeps_to_its_first_cores_or_is_refused(tmp_path, monkeypatch):
    result = simulate("add")
    monkeypatch.setattr(
        module, "MAX_INSTRUCTIONS", module.count_instructions(result.timed.program.cores[0].body)
    )
    assert result.save_trace(tmp_path / "t.json") == [0]
    about = json.loads((tmp_path / "t.json").read_text())["otherData"]
    assert (about["cores_written"], about["cores_launched"]) == (1, 3)
    monkeypatch.setattr(module, "MAX_INSTRUCTIONS", 10)
    with pytest.raises(npusim.InputError, match="over the limit of 10"):
        result.save_trace(tmp_path / "t.json")


def test_an_empty_launch_has_an_empty_trace(tmp_path):
    npusim.simulate("add", platform="a2", shape=0, dtype="half").save_trace(tmp_path / "t.json")
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"] == []


def test_pipe_utilization_has_the_profilers_columns(tmp_path):
    result = simulate("add")
    result.save_pipe_utilization(tmp_path / "p.csv")
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    assert [row["block_id"] for row in rows] == ["0", "1", "2"]
    for column, pipe in (("vec", "vector"), ("scalar", "scalar"), ("mte2", "mte2"), ("mte3", "mte3")):
        times = [float(row[f"aiv_{column}_time(us)"]) for row in rows]
        assert sum(times) / 3 == pytest.approx(result.pipes[pipe], abs=1e-6)
        share = times[0] / float(rows[0]["aiv_time(us)"])
        assert float(rows[0][f"aiv_{column}_ratio"]) == pytest.approx(share, abs=1e-5)
    assert int(rows[0]["aiv_total_cycles"]) == pytest.approx(float(rows[0]["aiv_time(us)"]) * 1850, abs=1)
    assert rows[0]["aic_time(us)"] == "NA"
