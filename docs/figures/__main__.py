"""`python -m docs.figures [PAGE]...` writes the tables of some pages, such as `accuracy`, or of all."""

import sys

from docs.figures import all_figures

for figures in all_figures():
    if figures.page.stem.lower() in sys.argv[1:] or not sys.argv[1:]:
        sys.stderr.write(f"{figures.page.name}: {figures.name}\n")
        figures.write()
