import inspect
import re
from pathlib import Path

import pytest

import npusim
from docs.figures import all_figures

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("figures", list(all_figures()), ids=lambda each: f"{each.page.stem}-{each.name}")
def test_a_table_is_written_and_if_quick_is_current(figures):
    assert figures.written()
    if figures.is_quick:
        assert figures.written() == figures.make().strip(), "run: make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


FUNCTIONS = [
    each
    for module in (npusim, npusim.aclnn)
    for name in module.__all__
    if inspect.isfunction(each := getattr(module, name))
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_help_gives_the_arguments_and_an_example(function):
    text, _, example = function.__doc__.partition(">>>")
    assert f"{function.__name__}(" in example
    assert [
        name for name in inspect.signature(function).parameters if not re.search(rf"\b{name}\b", text)
    ] == []
