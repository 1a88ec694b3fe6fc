"""Results as a notebook shows them."""

from html import escape

from npusim.analysis.explanation import Causes
from npusim.analysis.simulation import Simulation
from npusim.views.explanation import EMPTY, sentence, tables
from npusim.views.summary import quick_sentence, run_title, summary_rows
from npusim.views.table import Table

_TRACED_INSTRUCTIONS = 20_000
_OPEN = '<div class="tex2jax_ignore mathjax_ignore">'  # a pair of $ in a name is not mathematics


def result_html(result: Simulation) -> str:
    rows = summary_rows(result)
    if rows:
        rows.append(("Why", quick_sentence(result, _TRACED_INSTRUCTIONS)))
    body = Table(("", ""), rows).html() if rows else f"<p>{EMPTY}</p>"
    return section_html(run_title(result), body)


def section_html(title: str, body: str) -> str:
    """A title, which is text, over some HTML."""
    return f"{_OPEN}<p><b>{escape(title)}</b></p>{body}</div>"


def explanation_html(why: Causes) -> str:
    return f"{_OPEN}<p>{escape(sentence(why))}</p>{''.join(map(Table.html, tables(why)))}</div>"
