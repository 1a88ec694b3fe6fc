from pathlib import Path

import npusim

DOCS = Path(__file__).parents[1]


def fill(shape: tuple[int, int]) -> npusim.Result:
    return npusim.simulate("fill_diagonal_v2", platform="a2", shape=shape, dtype="float32", wrap=True)


def explanation() -> str:
    return f"```\n{fill((100_000, 100)).explanation}\n```"


def timeline() -> str:
    fill((100_000, 100)).plot(DOCS / "images/timeline.png")
    return "![The dense kernel on A2: nine tiles through two buffers](images/timeline.png)"


def beside() -> str:
    fill((10_000, 1000)).plot(DOCS / "images/sparse_beside_dense.png", beside="dense")
    return "![The sparse kernel above the dense one, on one time axis](images/sparse_beside_dense.png)"


TABLES = {"explanation": explanation, "timeline": timeline, "beside": beside}
QUICK = ()
