"""The report: one HTML page, with no script and nothing to fetch. Only its summary and timelines are open."""

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from npusim.analysis.simulation import Simulation
from npusim.records.rule import RecommendedRule
from npusim.records.thresholds import Threshold
from npusim.records.validation import Advice, Verdicts
from npusim.views import style
from npusim.views.explanation import sentence
from npusim.views.study import details, phrases
from npusim.views.study.advice import advice
from npusim.views.study.axes import kernel_colours
from npusim.views.study.bands import plot_bands
from npusim.views.study.curves import plot_curves
from npusim.views.study.header import header
from npusim.views.study.markup import Block, Code, Heading, Image, to_html
from npusim.views.study.regret_map import plot_map
from npusim.views.study.summary import summary
from npusim.views.study.verdicts import uncertainty, verdicts
from npusim.views.table import Table
from npusim.views.timeline import plot_timelines

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 72rem;
  margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: break-word }
p, ul, figcaption { max-width: 60rem }
h2 { margin: 1.4rem 0 .4rem }
details { border-top: 1px solid #ccc; padding: .5rem 0 }
summary { cursor: pointer; font-weight: 600 }
.scroll, pre { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #e4e4e4 }
th { border-bottom-color: #6b6b6b }
code, pre { background: #f4f4f4; font-size: .88em; padding: .1em .25em }
pre { padding: .7rem }
figure { margin: 1rem 0; break-inside: avoid }
img { max-width: 100%; max-height: 38rem }
figcaption { color: #555; font-size: .9em }
"""
_HOW_TO_READ = (
    "Each picture runs both kernels on one shape. Time runs to the right; each row is a pipe of one core: "
    "the scalar unit, the vector unit, and the copy engines that read (MTE2) and write (MTE3) global memory. "
    "The kernel that ends first wins. A threshold belongs where they end together."
)


class Pair(NamedTuple):
    """Both kernels of a row, at one of its steps."""

    row: Threshold
    step: int
    runs: Sequence[Simulation]


def telling_steps(found: Verdicts, platform: str) -> list[tuple[Threshold, int]]:
    """For each threshold of the featured dtype, the simulated step nearest to it, and its crossover."""
    rows, steps = found.featured(platform), []
    for row in (row for row in rows if row.l2 == rows[0].l2):
        nearest = min(row.steps, key=lambda step: abs(step - row.vendor_step))
        steps += [(row, step) for step in dict.fromkeys((nearest, _tie(row) or nearest))]
    return steps


def _tie(row: Threshold) -> int | None:
    """The crossover or the step before it, whichever is the closer race: a curve may jump between them."""
    if not row.crossover_step:
        return None
    gaps = [max(times) / min(times) for times in zip(*row.times_us.values(), strict=True)]
    at = row.steps.index(row.crossover_step)
    return row.steps[at - 1] if gaps[at - 1] * 1.02 < gaps[at] else row.crossover_step


def report_page(
    found: Verdicts,
    rule: RecommendedRule,
    more: Advice,
    pairs: Mapping[str, Sequence[Pair]],
    run_files: Mapping[str, str],
) -> str:
    parts = [to_html(summary(found, rule, more.workloads))]
    parts.append(_folded("The rule as a C++ header, ready to paste", [Code(header(found, rule))]))
    drawn = [
        chip.platform for chip in sorted(rule.chips, key=lambda chip: not chip.lines) if pairs[chip.platform]
    ]
    for name in drawn:
        title, blocks = f"Why, on {name}: both kernels over time", _timelines(found, pairs[name])
        parts.append(to_html([Heading(2, title), *blocks]) if name == drawn[0] else _folded(title, blocks))
    if len(drawn) > 1:
        parts.append(
            _folded(
                "All the crossovers",
                [_image(plot_bands(found), "A dot is a crossover, and a bar is its band.")],
            )
        )
    for name in found.platforms:
        parts.append(
            _folded(f"Details for {details.title(found, name)}", _details(found, more, name, run_files[name]))
        )
    parts.append(_folded("How this was worked out", details.method(found, more)))
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{html.escape(found.operator)}: which kernel?</title>",
            f"<style>{_STYLE}</style></head><body>",
            *parts,
            "</body></html>\n",
        ]
    )


def _folded(title: str, blocks: Iterable[Block]) -> str:
    return f"<details><summary>{html.escape(title)}</summary>\n{to_html(blocks)}</details>"


def _timelines(found: Verdicts, pairs: Sequence[Pair]) -> Iterator[Block]:
    yield _HOW_TO_READ
    for row, step, runs in pairs:
        where = "the crossover" if step == _tie(row) else "the vendor's threshold"
        yield Heading(3, f"At {where}, {row.axis} {step}: {_winner(runs)}")
        figure = plot_timelines({run.kernel: run for run in runs})
        titled = [axes for axes in figure.axes if axes.get_title("left")]
        for axes, run in zip(titled, runs, strict=False):
            colour = kernel_colours(found)[run.kernel]
            axes.set_title(axes.get_title("left"), loc="left", size=10, color=colour, weight="bold")
            axes.spines["left"].set(color=colour, linewidth=4, visible=True)
        caption = " ".join(f"{run.kernel}: {sentence(run.timed.causes)}" for run in runs)
        yield Image(style.render(figure, "png", dpi=100), "png", caption)


def _winner(runs: Sequence[Simulation]) -> str:
    fast, slow = sorted(runs, key=lambda run: run.duration_us)
    ratio = slow.duration_us / fast.duration_us
    return f"{fast.kernel} is {ratio:.1f} times as fast" if ratio >= 1.05 else "the kernels tie"


def _details(found: Verdicts, more: Advice, platform: str, run_file: str) -> Iterator[Block]:
    yield from verdicts(found, platform)
    if found.rows(platform):
        yield _image(plot_curves(found, platform), "The lower line wins. Each mark is one simulation.")
        yield _image(plot_map(found, platform), "A cell has a figure where the rule picks a slower kernel.")
    yield from uncertainty(found, platform)
    if found.measurements(platform):
        yield Code(run_file)
    yield from advice(found, more, platform)
    yield from _candidate_table(found, more, platform)


def _candidate_table(found: Verdicts, more: Advice, platform: str) -> Iterator[Block]:
    candidates = [each for each in more.candidates if each.platform == platform and each.trials]
    rows: dict[str, dict[str, str]] = {}
    for each in candidates:
        for trial in each.trials:
            rows.setdefault(phrases.place(trial.at, found), {})[each.kernel] = f"{trial.speedup:.2f}"
    if rows:
        names = [each.kernel for each in candidates]
        yield "Each figure is a predicted speed-up over the best kernel that the rule may pick."
        cells = [(trial, *(speedups.get(name, "") for name in names)) for trial, speedups in rows.items()]
        yield Table(("Trial", *names), cells, "l" + "r" * len(names))


def _image(figure: Figure, caption: str) -> Image:
    return Image(style.render(figure, "svg"), "svg", caption)
