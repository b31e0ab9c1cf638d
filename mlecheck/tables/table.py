"""Columns of numbers from a delimited text file."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlecheck.errors import UsageError, unknown
from mlecheck.tables.layout import Dialect, find_layout, fold, rows_of
from mlecheck.tables.notation import Notation, first_mark, infer, is_number, is_truth

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


class Columns(NamedTuple):
    """The rows that have a value in every column that was asked for, and the line of each."""

    values: NDArray[np.float64]
    lines: NDArray[np.int64]
    empty: dict[str, int]  # Empty cells by column. Their rows are left out.
    notes: list[str]  # How the file was read, where that took a decision.


class Table:
    """`keys` are the columns that will be asked for, by name or by number from 1."""

    def __init__(self, content: bytes, keys: Sequence[str], dialect: Dialect) -> None:
        # UTF-8, or what a byte-order mark says. A stray byte can spoil a name, but never pass in a number.
        self._text = text = content.decode(json.detect_encoding(content), "replace")
        if "\0" in text:
            raise UsageError("this is not a text table. Save it as CSV, in UTF-8")
        self._keys, self._dialect = keys, dialect
        self._layout = layout = find_layout(text, keys, dialect)
        if not layout.body:
            raise UsageError("the table has no rows of data")
        self._start = max([dialect.skip, *(row.line for row in (*layout.titles, layout.header) if row)])
        self._width = Counter(len(row.cells) for row in layout.body).most_common(1)[0][0]
        self._headings = layout.header.cells if layout.header else [""] * self._width
        if layout.delimiter in " \t" and all(row.cells[-1] for row in layout.body):
            if len(self._headings) == self._width + 1 and self._headings[0] == "#":  # As np.savetxt writes it.
                self._headings = self._headings[1:]
            elif len(self._headings) == self._width - 1 and f'\n"{layout.body[0].cells[0]}"' in text[: 1 << 20]:
                self._headings = ["", *self._headings]  # R's write.table gives its row names no heading.
        while len(self._headings) > self._width and not self._headings[-1]:
            self._headings = self._headings[:-1]
        self.names = [name or f"column {place}" for place, name in enumerate(self._headings, 1)]

    @property
    def numeric(self) -> list[int]:
        """The columns that hold any number, but for row labels, which have no heading."""
        places = {place for row in self._layout.body for place, cell in enumerate(row.cells) if is_number(cell)}
        return [p for p, name in enumerate(self._headings) if p in places and (name or not self._layout.header)]

    def find(self, key: str) -> int:
        exact = [place for place, name in enumerate(self._headings) if name == key]
        places = exact or [place for place, name in enumerate(self.names) if fold(name) == fold(key)]
        if len(places) > 1:
            numbers = " or ".join(str(place + 1) for place in places)
            raise UsageError(f"several columns are named {key!r}. Choose one by its number: {numbers}")
        if places:
            return places[0]
        if key.strip().isdecimal() and 1 <= int(key) <= len(self.names):
            return int(key) - 1
        numbers = f"a number from 1 to {len(self.names)}"
        if not self._layout.header:
            raise UsageError(f"there is no column {key!r}: the table has no header, so give {numbers}")
        raise unknown("column", key, self.names, f"Choose from {', '.join(map(repr, self.names))}, or {numbers}")

    def _body(self, text: str) -> Iterator[str]:
        """The lines below the header. `StringIO` would hold four bytes a character."""
        return islice(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""), self._start, None)

    def _summary(self, row: Sequence[str]) -> str | None:
        """The label that makes a last row a summary. Beyond the first column, words such as "average" are data."""
        for place, cell in enumerate(row):
            others = (fold(one.cells[place]) for one in self._layout.body[:-1] if place < len(one.cells))
            label = fold(cell).rstrip(":")
            if label in _SUMMARIES and (not place or "total" in label) and sum(one == label for one in others) < 2:
                return cell if fold("".join(self._layout.body[0].cells[place : place + 1])) != label else None
        return None

    def _plain(self, places: Sequence[int], mark: str) -> NDArray[np.float64] | None:
        """The columns, if each line is a whole row and leaves nothing to decide or to report.

        Most large tables are so, and NumPy reads them in a third of the time and memory that `_cells` needs.
        """
        delimiter, text = self._layout.delimiter, self._text
        if delimiter in (" ", mark) or self._dialect.missing or not places or '"' in text:
            return None
        fields = [(str(place), "f8" if place in places else "U1") for place in range(len(self.names))]
        body = self._body(Notation(mark).for_float(text))
        try:
            rows = np.loadtxt(body, fields, comments=None, delimiter=delimiter, ndmin=1)
        except ValueError:
            return None
        values = np.column_stack([rows[str(place)] for place in places])
        lines = text.count("\n") + (not text.endswith("\n"))
        whole = self._start + len(rows) == lines and text.count("\r") == text.count("\r\n")
        last = text[text.rfind("\n", 0, -1) + 1 :].split(delimiter)
        return values if whole and not np.isnan(values).any() and not self._summary(last) else None

    def _cells(self, places: Sequence[int]) -> tuple[list[str], list[int], int]:
        """The chosen cells row by row, each row's line, and the number of empty rows."""
        layout, width, start = self._layout, len(self.names), self._start
        reader = rows_of(self._body(self._text), layout.delimiter)
        cells: list[str] = []
        lines: list[int] = []
        blank, last, last_line = 0, [""], 0
        try:
            for row in reader:
                line = start + reader.line_num
                if len(row) != width or not row[0] or row[0].isspace():
                    # In a single column, a pair of quotation marks is an empty cell.
                    if not "".join(row).strip() and (width, row) != (1, [""]):
                        blank += 1
                        continue
                    if len(row) < width or "".join(row[width:]).strip():
                        raise UsageError(
                            f"line {line} should have {width} cell{'s' * (width > 1)}, but has {len(row)}: "
                            f"{layout.delimiter.join(row)[:80]!r}. Mend or remove the line"
                        )
                for place in places:
                    cells.append(row[place])
                lines.append(line)
                if not places or row[places[0]]:  # A note on the source can follow a total.
                    last, last_line = row, line
        except csv.Error as error:
            raise UsageError(
                f"a quotation mark is out of place after line {lines[-1] if lines else start}: {error}"
            ) from None
        if label := self._summary(last):
            raise UsageError(f"line {last_line} is a summary, {label!r}, and not an observation. Remove it")
        return cells, lines, blank

    def _notes(self, places: Sequence[int], mark: str, blank: int) -> list[str]:
        titles = self._layout.titles
        notes = [f"line {row.line} is taken as a title: {' '.join(row.cells)[:60].strip()!r}" for row in titles]
        if (header := self._layout.header) and not all(self._headings[place] for place in places):
            notes += [f"line {header.line} is taken as the header: {' '.join(header.cells)[:60].strip()!r}"]
        notes += [f"there is no header, so line {self._layout.body[0].line} is data"] * (not self._layout.header)
        notes += [f"{blank:,} empty row{'s' * (blank > 1)} skipped"] * bool(blank)
        return notes + ["commas are read as decimal marks"] * (mark == "," and not self._dialect.decimal)

    def read(self, places: Sequence[int]) -> Columns:
        layout, decimal = self._layout, self._dialect.decimal
        first = (row.cells[place] for row in layout.body for place in places if place < len(row.cells))
        # Between semicolons, a 1.234 further down would be in doubt.
        mark = decimal or first_mark(first) or (None if layout.delimiter == ";" else ".")
        if mark and (plain := self._plain(places, mark)) is not None:
            return Columns(plain, self._start + 1 + np.arange(len(plain)), {}, self._notes(places, mark, blank=0))
        cells, lines, blank = self._cells(places)
        if missing := set(map(fold, self._dialect.missing)):
            cells = ["" if fold(cell) in missing else cell for cell in cells]
        neighbours = [cell for row in layout.body for cell in row.cells]
        notation = Notation(decimal, grouped=True) if decimal else infer(cells, neighbours, layout.delimiter)
        values = np.array(notation.read_all(cells)).reshape(len(lines), len(places))
        holes = np.isnan(values)
        for index in np.flatnonzero(holes):
            if cell := cells[index].strip():
                row, column = divmod(int(index), len(places))
                where = f"line {lines[row]}, {_printable(self.names[places[column]])}"
                advice = _advice(cell, notation, guessed=row == 0 and not self._keys)
                raise UsageError(f"{where}: {cell[:80]!r} is not a number{advice}")
        typed = [cell for cell in self._dialect.missing if not is_truth(cell)]
        holes |= np.isin(values, [one.read(cell) for cell in typed for one in (notation, Notation())])  # As -999.0.
        kept = ~holes.any(axis=1)
        empty = {self.names[p]: int(count) for p, count in zip(places, holes.sum(axis=0), strict=True) if count}
        if not kept.any():
            raise UsageError(
                f"there is nothing to fit: every row has an empty cell in {_printable(' or '.join(empty))}"
            )
        return Columns(
            values[kept], np.array(lines, dtype=np.int64)[kept], empty, self._notes(places, notation.mark, blank)
        )


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def _advice(cell: str, notation: Notation, guessed: bool) -> str:
    if is_number(cell):
        return f" in a table whose decimal mark is {notation.mark!r}. Mend it, or pass --decimal"
    if is_number(cell.strip("+>")):
        return ". If it is censored, give the number alone, and mark such rows in a column for --censored"
    header = " If it is the header, name the column, or --skip the lines above." * guessed
    return f". Mend it, or pass --missing {cell[:80]!r} to leave such rows out.{header}"
