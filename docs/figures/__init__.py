"""The tables of figures in the docs. `make docs` writes them, and a test fails when a quick one is stale.

A module here has the name of its page. Its `TABLES` maps a name to a function that returns Markdown, which
stands in the page between `<!-- table: NAME -->` and `<!-- end -->`. `QUICK` names those that take a few
seconds.
"""

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from npusim.files.atomic import write_text


class Figures(NamedTuple):
    page: Path
    name: str
    make: Callable[[], str]
    is_quick: bool

    def written(self) -> str:
        return self._place(self.page.read_text(encoding="utf-8"))[1].strip()

    def write(self) -> None:
        table, text = self.make().strip(), self.page.read_text(encoding="utf-8")
        place = self._place(text)
        write_text(self.page, f"{text[: place.start(1)]}\n{table}\n{text[place.end(1) :]}")

    def _place(self, text: str) -> re.Match[str]:
        found = re.search(f"<!-- table: {re.escape(self.name)} -->(.*?)<!-- end -->", text, re.DOTALL)
        if not found:
            raise LookupError(f"{self.page.name} has no place for the table {self.name}")
        return found


def all_figures() -> Iterator[Figures]:
    docs = Path(__file__).parents[1]
    for name in (each.name for each in pkgutil.iter_modules(__path__) if not each.name.startswith("_")):
        module = importlib.import_module(f"{__name__}.{name}")
        page = docs.parent / "README.md" if name == "readme" else docs / f"{name}.md"
        yield from (Figures(page, key, make, key in module.QUICK) for key, make in module.TABLES.items())
