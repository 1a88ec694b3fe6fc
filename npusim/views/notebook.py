"""Results as a notebook shows them."""

from html import escape

from npusim.analysis.explanation import Explanation
from npusim.launch.result import Result
from npusim.views.explanation import EMPTY, Table, tables
from npusim.views.summary import quick_sentence, run_title, summary_rows

_TRACED_INSTRUCTIONS = 20_000
_OPEN = '<div class="tex2jax_ignore mathjax_ignore">'  # a pair of $ in a name is not mathematics


def _table(table: Table) -> str:
    sides = ["right" if side == "r" else "left" for side in table.align.ljust(len(table.header), "l")]

    def row(tag: str, cells: tuple[str, ...]) -> str:
        pairs = zip(sides, map(escape, cells), strict=True)
        return "".join(["<tr>", *(f'<{tag} style="text-align:{s}">{c}</{tag}>' for s, c in pairs), "</tr>"])

    head = f"<thead>{row('th', table.header)}</thead>" if any(table.header) else ""
    return f"<table>{head}<tbody>{''.join(row('td', cells) for cells in table.rows)}</tbody></table>"


def result_html(result: Result) -> str:
    rows = summary_rows(result)
    if rows:
        rows.append(("Why", quick_sentence(result, _TRACED_INSTRUCTIONS)))
    body = _table(Table(("", ""), [*rows], "")) if rows else f"<p>{EMPTY}</p>"
    return f"{_OPEN}<p><b>{escape(run_title(result))}</b></p>{body}</div>"


def explanation_html(why: Explanation) -> str:
    return f"{_OPEN}<p>{escape(why.sentence)}</p>{''.join(map(_table, tables(why)))}</div>"
