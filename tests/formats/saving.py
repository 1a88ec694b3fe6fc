"""The ways in which people and spreadsheets save a CSV file again. Each takes its text and returns bytes."""

import csv
import io
import re
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"


def rewritten(text, cell=lambda value: value, header=lambda name: name, order=list, **dialect):
    first, *rows = csv.reader(io.StringIO(text))
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(
        map(order, [[*map(header, first)], *([*map(cell, row)] for row in rows)])
    )
    return out.getvalue().encode()


def decimal_comma(cell):
    return cell.replace(".", ",") if re.fullmatch(r"-?\d+\.\d+\s*", cell) else cell


def grouped(cell):
    found = re.fullmatch(r"(\d+)(\.\d+)", cell)
    return f"{int(found[1]):,}{found[2]}" if found else cell


SAVINGS = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "GBK": lambda text: text.encode("gbk"),
    "UTF-16 with tabs": lambda text: rewritten(text, delimiter="\t").decode().encode("utf-16"),
    "semicolons": lambda text: rewritten(text, delimiter=";"),
    "decimal commas": lambda text: rewritten(text, decimal_comma, delimiter=";"),
    "quoted decimal commas": lambda text: rewritten(text, decimal_comma),
    "thousands": lambda text: rewritten(text, grouped),
    "upper case": lambda text: rewritten(text, header=str.upper),
    "spaces": lambda text: rewritten(text, lambda cell: f" {cell} ", lambda name: f" {name} "),
    "all quoted": lambda text: rewritten(text, quoting=csv.QUOTE_ALL),
    "columns reversed": lambda text: rewritten(text, order=lambda row: row[::-1]),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n").encode(),
    "title": lambda text: f'Run of 3 May, "final"; by Li\n\n{text}'.encode(),
    "separator hint": lambda text: b"sep=;\n" + rewritten(text, delimiter=";"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "header repeated": lambda text: (text + text.splitlines()[0]).encode(),
}


def saved(name, how, folder):
    path = folder / Path(name).name
    path.write_bytes(SAVINGS[how]((SAMPLES / name).read_text(encoding="utf-8")))
    return path
