"""How a redraw of the zoomable timeline grows with the launch, as a ratio to that of a short launch.

It needs the extra `test`, and Chromium on PATH. A redraw follows each zoom or pan, and should cost about the
same at any length.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import npusim

MOST_RATIO = 4
REDRAW_MS = """async (share) => {
  const times = [], middle = data.whole[1] / 2;
  for (let step = 0; step < 15; step++) {
    const start = performance.now();
    range = [middle * (1 - share), middle * (1 + share * (1 - step / 100))];
    await draw();
    times.push(performance.now() - start);
    await new Promise(requestAnimationFrame);
  }
  return Math.min(...times);
}"""


def main() -> int:
    slowest = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        page, file = browser.new_context(offline=True).new_page(), Path(folder) / "timeline.html"
        for tiles in (64, 8192, 32768):
            options = {"platform": "a2", "dtype": "fp16", "tile": 512, "overrides": {"cores": 1}}
            result = npusim.simulate("add", shape=512 * tiles, **options)
            result.explore().save(file)
            page.goto(file.as_uri())
            slowest.append(max(page.evaluate(REDRAW_MS, 0.5**power) for power in range(10)))
            count, ratio = result.timed.program.instructions, slowest[-1] / slowest[0]
            print(f"{count:>9,} instructions: {slowest[-1]:4.0f} ms at worst, {ratio:.1f} times the first")
    return int(max(slowest) > MOST_RATIO * slowest[0])


if __name__ == "__main__":
    sys.exit(main())
