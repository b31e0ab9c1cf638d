"""Columns of numbers from a delimited text file."""

import csv
import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlecheck.errors import UsageError, unknown
from mlecheck.tables.layout import Dialect, find_layout, fold, rows_of
from mlecheck.tables.notation import Notation, infer, is_number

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
        self._text = content.decode(json.detect_encoding(content), "replace")
        if "\0" in self._text:
            raise UsageError("this is not a text table. Save it as CSV, in UTF-8")
        self._keys, self._dialect = keys, dialect
        self._layout = layout = find_layout(self._text, keys, dialect)
        if not layout.body:
            raise UsageError("the table has no rows of data")
        self._width = Counter(len(row.cells) for row in layout.body).most_common(1)[0][0]
        self._headings = layout.header.cells if layout.header else [""] * self._width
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
        places = exact or [place for place, name in enumerate(self._headings) if fold(name) == fold(key)]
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

    def _cells(self, places: Sequence[int]) -> tuple[list[str], list[int], int]:
        """The chosen cells row by row, each row's line, and the number of empty rows."""
        layout, width = self._layout, len(self.names)
        start = max([self._dialect.skip, *(row.line for row in (*layout.titles, layout.header) if row)])
        reader = rows_of(self._text, layout.delimiter)
        cells: list[str] = []
        lines: list[int] = []
        blank, last = 0, [""]
        try:
            for row in reader:
                if (line := reader.line_num) <= start:
                    continue
                if len(row) != width or not row[0] or row[0].isspace():
                    # In a single column, a pair of quotation marks is an empty cell.
                    if not "".join(row).strip() and (width, row) != (1, [""]):
                        blank += 1
                        continue
                    if len(row) < width or "".join(row[width:]).strip():
                        raise UsageError(
                            f"line {line} should have {width} cells, but has {len(row)}: "
                            f"{layout.delimiter.join(row)[:80]!r}. Mend or remove the line"
                        )
                for place in places:
                    cells.append(row[place])
                lines.append(line)
                last = row
        except csv.Error as error:
            raise UsageError(
                f"a quotation mark is out of place after line {lines[-1] if lines else start}: {error}"
            ) from None
        label = fold(last[0]).rstrip(":")
        if label in _SUMMARIES and not any(fold(row.cells[0]) == label for row in layout.body[:1]):
            raise UsageError(f"line {lines[-1]} is a summary, {last[0]!r}, and not an observation. Remove it")
        return cells, lines, blank

    def read(self, places: Sequence[int]) -> Columns:
        layout, decimal = self._layout, self._dialect.decimal
        cells, lines, blank = self._cells(places)
        if missing := set(map(fold, self._dialect.missing)):
            cells = ["" if fold(cell) in missing else cell for cell in cells]
        neighbours = (cell for row in layout.body for cell in row.cells)
        notation = Notation(decimal, grouped=True) if decimal else infer(cells, neighbours, layout.delimiter)
        values = np.array(notation.read_all(cells)).reshape(len(lines), len(places))
        holes = np.isnan(values)
        for index in np.flatnonzero(holes):
            if cell := cells[index].strip():
                row, column = divmod(int(index), len(places))
                where = f"line {lines[row]}, {self.names[places[column]]}"
                advice = _advice(cell, notation, guessed=row == 0 and not self._keys)
                raise UsageError(f"{where}: {cell[:80]!r} is not a number{advice}")
        notes = [f"line {row.line} is taken as a title: {' '.join(row.cells)[:60].strip()!r}" for row in layout.titles]
        notes += [f"{blank:,} empty row{'s' * (blank > 1)} skipped"] * bool(blank)
        notes += ["commas are read as decimal marks"] * (notation.mark == "," and not decimal)
        kept = ~holes.any(axis=1)
        empty = {self.names[p]: int(count) for p, count in zip(places, holes.sum(axis=0), strict=True) if count}
        return Columns(values[kept], np.array(lines, dtype=np.int64)[kept], empty, notes)


def _advice(cell: str, notation: Notation, guessed: bool) -> str:
    if is_number(cell):
        return f" in a table whose decimal mark is {notation.mark!r}. Mend it, or pass --decimal"
    header = " If it is the header, name the column, or --skip the lines above." * guessed
    return f". Mend it, or pass --missing {cell[:80]!r} to leave such rows out.{header}"
