"""CSV as profilers, people and spreadsheets save it. Every complaint names its line."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, tee
from pathlib import Path
from typing import TYPE_CHECKING

from npusim.errors import InputError
from npusim.files.text import read_lines

if TYPE_CHECKING:
    from _csv import Reader

MAX_BYTES = 2**31
MAX_ROWS = 10_000_000
MAX_TITLE_LINES = 100
MAX_HEADER_CHARACTERS = 2**16

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 500
_MISSING = frozenset({"", "n/a", "na", "#n/a", "nan", "null", "none", "-"})
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(\d{{1,400}}|[1-9]\d{{0,2}}([{group} '\u2019]\d{{3}}){{1,9}}|(?=[{mark}]\d))"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_LONE_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"(?:0|\d{12,})([.,])\d+")  # a ratio or a time stamp, and never a shape


def fold(name: object) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name)).lower().replace("\u03bc", "u"))


def as_ascii(cell: str) -> str:
    """A cell without stray spaces, and with the full-width forms of a Chinese keyboard made plain."""
    return unicodedata.normalize("NFKC", cell).replace("\u2212", "-").strip()


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


class Table:
    """The rows under the first line that `is_header` accepts, given that line's folded names.

    `expected` says what such a line holds, for the error where there is none. The file is read as
    `rows` is walked, so that can be done once.
    """

    def __init__(
        self,
        path: Path,
        is_header: Callable[[Collection[str]], bool],
        expected: str,
        encoding: str | None = None,
    ) -> None:
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise InputError(f"{path} is a workbook; save the sheet as CSV")
        self.path, self._lines = path, read_lines(path, MAX_BYTES, encoding, has_option=True)
        self._decimal: str | None = None
        self._ungrouped: set[int] = set()
        found = None
        for number, line in enumerate(islice(self._ahead(), MAX_TITLE_LINES), start=1):
            if "\0" in line:
                raise InputError(
                    f"{path} has NUL bytes, as UTF-16 without a byte-order mark has; save it as UTF-8"
                )
            if len(line) > MAX_HEADER_CHARACTERS or not re.search(r"\w", line):
                continue
            split = next((each for each in self._splits(line) if is_header([*map(fold, each[1])])), None)
            if found and not (split and all(cell[:1].isalpha() for cell in split[1] if cell)):
                break
            if split:  # if a line of words under it is a header too, this was a title such as "Shapes"
                found = number, *split
        if found is None:
            raise InputError(f"{path}: found no header with {expected}")
        self._header_line, self.delimiter, self.header = found
        self.header_cells = len(self.header)
        while not self.header[-1]:
            self.header.pop()
        self.names = [fold(cell) for cell in self.header]

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")

    def column(self, *names: str) -> int | None:
        """Where the column with one of these names is."""
        wanted = {fold(name) for name in names}
        found = [index for index, name in enumerate(self.names) if name in wanted]
        if len(found) > 1:
            first, second = (f"{self.header[index]!r} (column {index + 1})" for index in found[:2])
            raise self.error(self._header_line, f"{first} and {second} mean the same; keep one")
        return found[0] if found else None

    def require(self, *names: str) -> int:
        index = self.column(*names)
        if index is None:
            raise self.error(self._header_line, f"the header has no column {' or '.join(names)}")
        return index

    def rows(self, *, ragged: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line. Cells keep their spaces. `ragged` lets a row leave out its last cells."""
        return self._rows(self._lines, ragged)

    def _rows(self, lines: Iterator[str], ragged: bool) -> Iterator[tuple[int, list[str]]]:
        reader = _reader(islice(lines, self._header_line, None), self.delimiter)
        width, last, first_name = len(self.header), self._header_line, self.header[0].lower()
        try:
            for cells in reader:
                line, last = last + 1, self._header_line + reader.line_num
                if line > MAX_ROWS:
                    raise self.error(line, f"the file is over the limit of {MAX_ROWS:,} rows")
                if last > line and any(self._swallows_rows(cell) for cell in cells):
                    raise self.error(line, "a quote is not closed")
                first = cells[0].strip() if cells else ""
                if not first and not any(map(str.strip, cells)):
                    continue
                if first.startswith("# "):  # a comment, unlike a case named #3
                    continue
                if first.lower().lstrip("\ufeff") == first_name and [*map(fold, cells[:width])] == self.names:
                    continue  # files joined end to end
                if len(cells) != width:
                    if any(map(str.strip, cells[width:])) or (len(cells) < width and not ragged):
                        raise self.error(line, self._misfit(len(cells)))
                    cells += [""] * (width - len(cells))
                yield line, cells
        except csv.Error as error:
            raise self.error(last + 1, f"{error}; is a quote not closed?") from None

    def learn_decimal_mark(self, columns: Iterable[int | None], *, ragged: bool = False) -> None:
        """Work out from the first rows whether the numbers in these columns have points or commas."""
        numeric = {column for column in columns if column is not None}
        seen: dict[str, tuple[int, str]] = {}
        fractional, grouped = set[int](), set[int]()
        hints: set[str] = set()  # from other columns, which a spreadsheet may have kept as text
        for line, cells in islice(self._rows(self._ahead(), ragged), _SAMPLE_ROWS):
            for column, cell in enumerate(map(str.strip, cells)):
                if column in numeric:
                    marks = [mark for mark in ".," if _NUMBER[mark].fullmatch(cell)]
                    if len(marks) == 1 and marks[0] in cell:
                        seen.setdefault(marks[0], (line, cell))
                        (grouped if "." in cell and "," in cell else fractional).add(column)
                elif (fraction := _FRACTION.fullmatch(cell)) and self.names[column].endswith(("us", "ratio")):
                    hints.add(fraction[1])
        if len(seen) > 1:
            (line, cell), (later, other) = seen.values()
            raise self.error(
                later, f"{other} and {cell} on line {line} differ in their decimal mark; use one"
            )
        self._ungrouped = fractional - grouped
        self._decimal = next(iter(seen), hints.pop() if len(hints) == 1 else None)

    def number(self, cells: list[str], column: int | None, line: int) -> float | None:
        """A cell as a finite number, or None if the value or the column is missing."""
        if column is None:
            return None
        cell = cells[column]
        try:
            value = float(self.spell(cell, column, line) if self._decimal == "," and "." in cell else cell)
        except ValueError:
            if is_missing(cell):
                return None
            value = float(self.spell(cell, column, line))
        if math.isfinite(value):
            return value
        if is_missing(cell):
            return None
        raise self.error(line, f"{self.header[column]} must be a finite number, not {cell.strip()[:40]!r}")

    def numbers(self, cells: list[str], columns: Sequence[int | None], line: int) -> list[float]:
        """`number` for several columns, with NaN for None. It is quick where all are plain."""
        try:
            values = [math.nan if column is None else float(cells[column]) for column in columns]
            if self._decimal != "," and math.inf not in values and -math.inf not in values:
                return values
        except ValueError:
            pass
        return [math.nan if (n := self.number(cells, column, line)) is None else n for column in columns]

    def spell(self, cell: str, column: int, line: int) -> str:
        """A number as Python writes it: with a decimal point and no separator of thousands."""
        text = as_ascii(cell)
        marks = [mark for mark in self._decimal or ".," if _NUMBER[mark].fullmatch(text)]
        if len(marks) == 2 and "," in text:
            if self.delimiter != ";":
                raise self._ambiguity(text, column, line)
            marks = [","]
        if column in self._ungrouped and _LONE_GROUP.fullmatch(text) and str(self._decimal) not in text:
            raise self._ambiguity(text, column, line)  # 12,340 among 12.5 and 1892.92
        if not marks or (marks == [","] and "," not in text and "." in text and not self._decimal):
            # 1.892.920 is what a spreadsheet that expects commas makes of 1892.920.
            style = f" with a decimal {'point' if self._decimal == '.' else 'comma'}" if self._decimal else ""
            raise self.error(line, f"{self.header[column]} must be a number{style}, not {text[:40]!r}")
        return re.sub(rf"[^\deE+\-{marks[0]}]", "", text).replace(",", ".")

    def _ambiguity(self, text: str, column: int, line: int) -> InputError:
        fraction, whole = (re.sub("[.,]", mark, text) for mark in (self._decimal or ".", ""))
        return self.error(
            line, f"{self.header[column]} is {text}, which may mean {fraction} or {whole}; write one of those"
        )

    def _misfit(self, count: int) -> str:
        advice = f"put quotes around a cell that holds {self.delimiter!r}"
        fix = advice if count > len(self.header) else "is the line cut short?"
        return f"the row has {count} cells, but the header has {len(self.header)}; {fix}"

    def _swallows_rows(self, cell: str) -> bool:
        """Whether a cell with line breaks holds what looks like a whole row."""
        return any(rest.count(self.delimiter) >= len(self.header) - 1 for rest in cell.splitlines()[1:])

    @staticmethod
    def _splits(line: str) -> Iterator[tuple[str, list[str]]]:
        """A line's cells under each delimiter, the likeliest first."""
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            with suppress(csv.Error):
                yield delimiter, [cell.strip() for cell in next(_reader([line], delimiter), [])]

    def _ahead(self) -> Iterator[str]:
        """The lines, without using them up."""
        self._lines, ahead = tee(self._lines)
        return ahead


def _reader(lines: Iterable[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(as_ascii(text)) for pattern in _NUMBER.values())
