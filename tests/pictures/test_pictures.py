"""What the pictures of a run show, and how they are saved and displayed."""

import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from analysis.launches import launch
from building import run
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex
from matplotlib.quiver import Quiver

import npusim
from npusim.views import style
from npusim.views.lanes import TILE_COLOURS
from npusim.views.timeline import VIEWS, plot_timelines

SMALL = "run add --platform kirin --shape 20000 --dtype float16"


def texts(figure):
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text) if text.get_text()]


def lane_labels(axes):
    return [label.get_text().split("\n")[0] for label in axes.get_yticklabels()]


def bars(axes, lane):
    """The start, end and colour of each filled shape in a lane, from left to right."""
    found = []
    for shapes in axes.collections:
        if type(shapes) is PolyCollection:
            for path, colour in zip(shapes.get_paths(), shapes.get_facecolor(), strict=False):
                box = path.get_extents()
                if lane - 0.4 < box.y0 < box.y1 < lane + 0.4:
                    found.append((box.x0, box.x1, to_hex(colour).upper()))
    return sorted(found)


def test_the_timeline_draws_each_copy_where_the_table_has_it_in_its_tiles_colour():
    result = launch("dense")
    [axes] = result.plot(core=3).axes
    assert lane_labels(axes)[:4] == ["scalar", "vector", "mte2", "mte3"]
    assert [label.split(",")[0] for label in lane_labels(axes)[4:]] == ["UB tile[0]", "UB tile[1]"]
    assert "µs" in axes.get_xlabel()
    for lane, name in ((2, "copy_in"), (3, "copy_out")):
        starts = result.timeline.query(f"core == 3 and name == '{name}'").groupby("tile")["start_us"].min()
        drawn = [(start, colour) for start, _, colour in bars(axes, lane) if colour in TILE_COLOURS]
        assert drawn == [(start, TILE_COLOURS[tile % 4]) for tile, start in starts.items()]


def test_arrows_end_where_stalls_end():
    result = launch("dense")
    [arrows] = result.plot(core=3).axes[0].findobj(Quiver)
    stalls = result.timeline.query("core == 3 and kind == 'stall' and name == 'wait for mte2'")
    heads = {round(time, 6) for time in arrows.X + arrows.U}
    assert {round(time, 6) for time in stalls["end_us"]} <= heads


def test_only_a_core_on_the_critical_path_shows_it():
    result = launch("dense")
    last = result.explanation.last_core
    assert {"critical path", f"core {last} of 48, the last to end"} <= set(texts(result.plot()))
    assert "critical path" not in texts(result.plot(core=(last + 1) % 48))


def test_a_window_zooms_in_under_an_overview():
    overview, zoomed = launch("dense").plot(window_us=(8, 14)).axes
    assert zoomed.get_xlim() == (8, 14)
    assert overview.get_xlim()[1] >= launch("dense").duration_us
    assert all(start >= 8 and end <= 14 for start, end, _ in bars(zoomed, 2))


def test_sparse_beside_dense_share_one_axis():
    figure = launch("dense").plot(beside="sparse")
    dense, sparse = figure.axes
    assert dense.get_shared_x_axes().joined(dense, sparse)
    assert dense.get_xlim()[1] >= launch("sparse").duration_us
    assert f"sparse kernel: {launch('sparse').duration_us:,.2f} µs simulated" in sparse.get_title("left")


def test_titles_say_what_differs():
    one, two = (npusim.simulate("add", platform="kirin", shape=9000, dtype="fp16", buffers=n) for n in (1, 2))
    figure = one.plot(beside=two)
    assert "buffers" not in figure.get_suptitle()
    assert ["buffers=1" in axes.get_title("left") for axes in figure.axes] == [True, False]
    slow = npusim.simulate("add", platform="kirin", shape=9000, dtype="fp16", overrides={"clock_mhz": 500})
    assert slow.to_dict()["overrides"] == {"clock_mhz": 500}
    assert "clock_mhz=500" in two.plot(beside=slow).axes[1].get_title("left")
    assert plot_timelines({"mine": one}).axes[0].get_title("left").startswith("mine: ")


def test_the_cores_view_has_each_cores_busy_time():
    result = launch("uneven")
    [axes] = result.plot(view="cores").axes
    busy_us = axes.images[0].get_array().mean(axis=1) * axes.images[0].get_extent()[1]
    assert busy_us.tolist() == pytest.approx([core.busy_ps[0] / 1e6 for core in result.timed.timing.cores])


def test_the_bandwidth_view_has_the_traffic_and_no_l2_on_a_chip_without_one():
    result = launch("single")
    axes, busy = result.plot(view="bandwidth").axes
    assert (axes.get_ylabel(), busy.get_ylabel()) == ("HBM (GB/s)", "busy (%)")
    total, read = (patch.get_data().values.mean() * result.duration_us * 1000 for patch in axes.patches)
    assert (read, total - read) == pytest.approx(
        (result.traffic["hbm_read_bytes"], result.traffic["hbm_written_bytes"])
    )
    assert launch("dense").plot(view="bandwidth").axes[0].get_ylabel() == "L2 (GB/s)"


def test_a_2_gib_run_shows_a_few_tiles_and_never_more_shapes_than_can_be_seen():
    result = npusim.simulate("fill_diagonal_v2", platform="a2", shape=(2**22, 128), dtype="fp32", wrap=True)
    _, zoomed = result.plot().axes
    assert 10 <= sum(colour in TILE_COLOURS for _, _, colour in bars(zoomed, 2)) <= 11
    whole = result.plot(window_us=(0, float("inf")))
    assert "height: busy share" in texts(whole)
    assert len(style.render(whole, "svg")) < 300_000


@pytest.mark.parametrize("view", VIEWS)
def test_an_empty_tensor_and_an_empty_kernel_draw(view):
    empty = npusim.simulate("add", platform="a2", shape=(0,), dtype="float16")
    figure = empty.plot(view=view, beside=run(lambda core, x, y: None))
    assert any("nothing is launched" in text for text in texts(figure))
    assert style.render(empty.plot(view=view), "svg")


@pytest.mark.parametrize("seed", range(12))
def test_random_kernels_draw(seed):
    result = launch(seed)
    window = None if seed % 2 else (result.duration_us / 2, result.duration_us)
    assert result.plot(view=VIEWS[max(seed % 4 - 1, 0)], window_us=window).axes


@pytest.mark.parametrize(("suffix", "magic"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_the_suffix_picks_the_format_and_the_bytes_repeat(tmp_path, suffix, magic):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        style.save(style.new_figure(1, 1), path)
    assert paths[0].read_bytes().startswith(magic)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert sorted(tmp_path.iterdir()) == paths


def test_names_from_a_kernel_stay_text():
    name = r"$\oops<b>$ 缓冲"

    def kernel(core, x, y):
        core.data_copy(core.local_tensor("uint8", 64, name=name), x, 64)

    result = run(kernel)
    result.operator = "<script>$^$"
    svg = "".join(ElementTree.fromstring(style.render(result.plot(), "svg")).itertext())
    assert name in svg
    assert result.operator in svg
    assert "&lt;script&gt;" in result._repr_html_()
    assert "<script>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"path": "timeline.txt"}, ".png, .svg, .pdf"),
        ({"path": "absent/timeline.png"}, "does not exist"),
        ({"view": "bandwith"}, "did you mean bandwidth"),
        ({"core": 48}, "cores 0 to 47"),
        ({"core": -1}, "cores 0 to 47"),
        ({"core": "1"}, "cores 0 to 47"),
        ({"core": 1, "view": "cores"}, "covers all cores"),
        ({"window_us": (5, 2)}, "cannot show 5 to 2"),
        ({"window_us": (float("nan"), 2)}, "cannot show nan"),
        ({"window_us": (1e6, 2e6)}, "the launch ends at"),
        ({"window_us": "12"}, "a start and an end"),
        ({"window_us": 3}, "a start and an end"),
        ({"beside": "spars"}, "did you mean sparse"),
        ({"beside": 3}, "not int"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, words):
    with pytest.raises(npusim.InputError, match=words):
        launch("dense").plot(**options)


def test_a_notebook_shows_a_picture_once_and_pyplot_stays_out():
    code = """
import sys, matplotlib, npusim
from IPython.core.formatters import DisplayFormatter
before = {key: value for key, value in dict.items(matplotlib.rcParams)}
result = npusim.simulate("add", platform="kirin", shape=9000, dtype="fp16")
for shown, kind in ((result.plot(), "image/png"), (result, "text/html"), (result.explanation, "text/html")):
    assert set(DisplayFormatter().format(shown)[0]) == {"text/plain", kind}
assert "matplotlib.pyplot" not in sys.modules
assert before == {key: value for key, value in dict.items(matplotlib.rcParams)}
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_command_line_passes_its_options_on(cli, tmp_path):
    path = tmp_path / "run.svg"
    assert cli(SMALL, "--plot", path, "--core", 0, "--window", "2:").status == 0
    assert "shown below" in path.read_text(encoding="utf-8")
    assert cli(SMALL, "--plot", path, "--view", "bandwidth", "--beside", "tiled").status == 0
    assert path.read_text(encoding="utf-8").count("HBM (GB/s)") == 2
    cli(SMALL, "--plot", path, "--core", 5).refused("cores 0 to 0")
    cli(SMALL, "--plot", tmp_path / "run.gif").refused(".png")
