"""The report: one HTML page, with no script and nothing to fetch."""

import html
from collections.abc import Iterator, Mapping, Sequence

from matplotlib.figure import Figure

from npusim.analysis.simulation import Simulation
from npusim.records.validation import StudyFindings
from npusim.views import style
from npusim.views.explanation import sentence
from npusim.views.study import findings, phrases
from npusim.views.study.advice import advice
from npusim.views.study.bands import plot_bands
from npusim.views.study.curves import plot_curves
from npusim.views.study.markup import Block, Code, Heading, Image, to_html
from npusim.views.study.regret_map import plot_map
from npusim.views.study.verdicts import uncertainty, verdicts
from npusim.views.table import Table
from npusim.views.timeline import plot_timelines

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 72rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
p, ul, figcaption { max-width: 56rem }
h2 { border-top: 2px solid #222; margin-top: 3rem; padding-top: .6rem }
nav a { margin-right: 1rem; color: #0072B2 }
.scroll, pre { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #e4e4e4 }
th { border-bottom-color: #6b6b6b }
code, pre { background: #f4f4f4; font-size: .88em; padding: .1em .25em }
pre { padding: .7rem }
figure { margin: 1.5rem 0; break-inside: avoid }
img { max-width: 100% }
figcaption { color: #555; font-size: .9em }
"""


def report_page(
    validation: StudyFindings, runs: Mapping[str, Sequence[Simulation]], run_files: Mapping[str, str]
) -> str:
    opening = list(findings.opening(validation))
    platforms = list(validation.featured)
    if len(platforms) > 1:
        opening.append(_image(plot_bands(validation, None), "A dot is a crossover, and a bar is its band."))
    links = [f'<a href="#chip{number}">{html.escape(name)}</a>' for number, name in enumerate(platforms)]
    sections = [
        f'<section id="chip{n}">{to_html(_section(validation, name, runs[name], run_files[name]))}</section>'
        for n, name in enumerate(platforms)
    ]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{html.escape(validation.operator)}: threshold study</title>",
            f"<style>{_STYLE}</style></head><body>",
            to_html(opening),
            f'<nav>{" ".join(links)} <a href="#method">How to read this</a></nav>',
            *sections,
            f'<section id="method">{to_html(findings.method(validation))}</section>',
            "</body></html>\n",
        ]
    )


def _section(
    validation: StudyFindings, platform: str, results: Sequence[Simulation], run_file: str
) -> Iterator[Block]:
    yield findings.title(validation, platform)
    yield from verdicts(validation, platform)
    yield _image(plot_curves(validation, platform, None), "The lower line wins. Each mark is one simulation.")
    yield _image(
        plot_map(validation, platform, None), "A cell has a figure where the rule picks the slower kernel."
    )
    yield from uncertainty(validation, platform)
    if validation.measurements(platform):
        yield Code(run_file)
    yield from advice(validation, platform)
    yield from _candidate_table(validation, platform)

    yield Heading(3, "Both kernels at the vendor's threshold")
    yield from (f"{result.kernel}: {sentence(result.timed.causes)}" for result in results)
    caption = f"Timelines of {results[0].dtype} {results[0].shape}, {results[0].l2}."
    yield Image(style.render(plot_timelines(results), "png", dpi=110), "png", caption)


def _candidate_table(validation: StudyFindings, platform: str) -> Iterator[Block]:
    candidates = [each for each in validation.candidates if each.platform == platform and each.trials]
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for each in candidates:
        for trial in each.trials:
            key = (phrases.place(trial.at, validation.definition), str(trial.at.step))
            rows.setdefault(key, {})[each.kernel] = f"{trial.speedup:.2f}"
    if rows:
        names = [each.kernel for each in candidates]
        yield "Each figure is a predicted speed-up over the better kernel that the rule may pick."
        yield Table(
            ("Trial", validation.study.axis.capitalize(), *names),
            [(*key, *(cells.get(name, "") for name in names)) for key, cells in rows.items()],
            "lr" + "r" * len(names),
        )


def _image(figure: Figure, caption: str) -> Image:
    return Image(style.render(figure, "svg"), "svg", caption)
