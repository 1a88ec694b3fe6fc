"""The page, in a real browser."""

import shutil

import pytest

import npusim
from npusim.lang import GlobalTensor, Kernel, Operator, Plan
from npusim.views.explorer import page as module

pytest.importorskip("plotly")

MARKUP = "</script><img src=x onerror=alert(1)><b>$&amp;"
DRAWN = "plot.data.reduce((sum, trace) => sum + trace.x.length, 0)"
# In one step, as a redraw replaces the ticks.
TICK_BOX = """label => [...document.querySelectorAll(".ytick text")]
    .find(tick => tick.textContent.includes(label))?.getBoundingClientRect().toJSON()"""
RANGE = "plot.layout.xaxis.range"


def add(**options):
    return npusim.simulate("add", **{"platform": "a2", "shape": 200_000, "dtype": "fp16"} | options)


@pytest.fixture(scope="module")
def browser():
    driver = pytest.importorskip("playwright.sync_api")
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("no Chromium is on PATH")
    with driver.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML from a file, offline. The test fails on any error, dialog or request."""
    context, trouble, file = browser.new_context(offline=True), [], tmp_path / "page.html"

    def opened(html):
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda request: request.url != file.as_uri() and trouble.append(request.url))
        page.goto(file.as_uri())
        page.frames[-1].wait_for_selector(".ytick")
        return page

    yield opened
    context.close()
    assert not trouble


def point_at(page, label, time_us):
    """Move the mouse to a lane and a time, by what the browser has drawn."""
    area = page.locator(".nsewdrag").bounding_box()
    tick = page.wait_for_function(TICK_BOX, arg=label).json_value()
    start, end = page.evaluate(RANGE)
    place = area["x"] + area["width"] * (time_us - start) / (end - start), tick["y"] + tick["height"] / 2
    page.mouse.move(*place)
    return place


def settle(page, condition):
    for _ in range(200):
        if page.evaluate(condition):
            return
        page.wait_for_timeout(50)
    pytest.fail(condition)


def test_hover_zoom_pan_and_the_choice_of_cores(show):
    result = add(tile=8192, buffers=1, overrides={"cores": 4})
    page, rows = show(result.explore(core=1).html), result.timeline.query("core == 1")
    copy = rows.query("name == 'copy_out'").iloc[2]
    point_at(page, "core 1 mte3", (copy.start_us + copy.end_us) / 2)
    tip = page.inner_text("#tip")
    for part in ("copy_out, tile 2", "16,384 bytes", "waited", copy.line, "core.data_copy_pad("):
        assert part in tip
    stall = rows.query("pipe == 'vector' and name == 'wait for mte2'").iloc[-1]
    x, y = point_at(page, "core 1 vector", (stall.start_us + stall.end_us) / 2)
    assert "released by mte2 of core 1" in page.inner_text("#tip")

    start, end = page.evaluate(RANGE)
    page.mouse.wheel(0, -400)
    settle(page, f"{RANGE}[1] - {RANGE}[0] < {0.99 * (end - start)}")
    start = page.evaluate(RANGE)[0]
    page.mouse.down()
    page.mouse.move(x - 200, y, steps=3)
    page.mouse.up()
    settle(page, f"range[0] > {start}")
    page.click("#whole")
    assert page.evaluate(RANGE) == [0, end]

    page.fill("#cores", "0, 2-3")
    page.press("#cores", "Enter")
    assert page.locator(".ytick").all_text_contents()[::4] == [f"core {n} scalar" for n in (0, 2, 3)]
    assert {"flag", "critical path"} <= set(page.locator(".legendtext").all_text_contents())
    page.uncheck("#arrows")
    assert "flag" not in page.locator(".legendtext").all_text_contents()
    page.fill("#cores", "9")
    page.press("#cores", "Enter")
    assert "The last is 3" in page.inner_text("#problem")


def test_what_is_drawn_does_not_grow_with_the_launch(show):
    result = add(shape=2**22, tile=512, overrides={"cores": 2})
    assert result.timed.program.instructions > 100_000
    page = show(result.explore(core=0).html)
    assert page.evaluate(DRAWN) < 15_000
    copy = result.timeline.query("core == 0 and name == 'copy_out'").iloc[3000]
    page.evaluate(
        f"Plotly.relayout(plot, {{'xaxis.range': [{copy.start_us - 1}, {copy.start_us + 1}]}}).then(() => 0)"
    )
    settle(page, "plot.data.some((trace) => trace.name === 'tile')")
    point_at(page, "core 0 mte3", copy.end_us - 0.01)
    assert "tile 3000" in page.inner_text("#tip") and page.evaluate(DRAWN) < 15_000


def test_users_text_stays_text_in_a_notebook_too(show, tmp_path):
    def kernel(core, tiling, x):
        core.set_value(x, 1)  # </script><b>bold</b>

    def plan(call):
        return Plan(1, {"x": GlobalTensor((4000,), call.dtype, "output")})

    operator = Operator(MARKUP, plan, {MARKUP: Kernel(kernel)})
    result = npusim.simulate(operator, platform="a2", shape=1, dtype="fp32")
    page = show(result.explore().html)
    store = result.timeline.query("name == 'set_value'").iloc[0]
    point_at(page, "core 0 scalar", (store.start_us + store.end_us) / 2)
    assert "# </script><b>bold</b>" in page.inner_text("#tip")
    frame = show(result.explore(beside=add(shape=0))._repr_html_()).frames[-1]
    assert MARKUP in frame.inner_text("#runs") and "nothing is launched" in frame.inner_text("#runs")
    assert frame.locator("img, b").count() == 0


def test_plot_writes_the_page_by_its_suffix(tmp_path):
    result = add(shape=9000)
    result.plot(tmp_path / "t.HTML", core=1)
    assert (tmp_path / "t.HTML").read_text(encoding="utf-8") == result.explore(core=1).html
    with pytest.raises(npusim.InputError, match="bandwidth view is a picture"):
        result.plot(tmp_path / "t.html", view="bandwidth")


def test_the_command_writes_the_page(cli, tmp_path):
    assert cli("run add --platform a2 --shape 9000 --dtype fp16 --plot", tmp_path / "t.html").status == 0
    assert (tmp_path / "t.html").read_text(encoding="utf-8") == add(shape=9000).explore().html


def test_a_page_that_is_too_long_holds_fewer_cores_or_only_the_window(monkeypatch):
    result = add(tile=1024, overrides={"cores": 4})
    rows = sum(lane.start.size for lane in result.timed.activity.cores[2])
    monkeypatch.setattr(module, "MAX_ROWS", rows)
    assert '"cores":{"2":' in result.explore(core=2).html
    monkeypatch.setattr(module, "MAX_ROWS", rows - 1)
    with pytest.raises(npusim.InputError, match="give a window"):
        result.explore(core=2)
    assert '"partial":true' in result.explore(core=2, window_us=(0, result.duration_us / 2)).html


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(module, "find_spec", lambda name: None)
    with pytest.raises(npusim.InputError, match=r"npusim\[html\]"):
        add(shape=64).explore()
