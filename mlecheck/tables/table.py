"""Columns of numbers from a delimited text file."""

import csv
import io
import json
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlecheck.errors import UsageError, unknown
from mlecheck.tables.cells import Cells, labels, numbers, printable
from mlecheck.tables.layout import Dialect, find_layout, fold, rows_of
from mlecheck.tables.notation import Notation, first_mark, infer, is_number, may_be_thousands
from mlecheck.tables.summaries import summaries

MOST_BYTES = 10**9
_LAST_ROWS = 1000  # These are searched for the labels of summaries, as the first rows are.


class Columns(NamedTuple):
    """The rows that have a value in every column that was asked for, and the line of each."""

    values: NDArray[np.float64]
    lines: NDArray[np.int64]
    empty: dict[str, int]  # Empty cells by column. Their rows are left out.
    notes: list[str]  # How the file was read, where that took a decision.
    levels: dict[int, list[str]]  # The labels in each column of text, whose values are places in this list.
    gap: int | None  # The first line that was left out between two rows that were kept.


def read_whole(stream: IO[bytes]) -> bytearray:
    content = bytearray()
    while block := stream.read(1 << 22):
        content += block
        if len(content) > MOST_BYTES:
            raise UsageError(f"the table is longer than the limit of {MOST_BYTES:,} bytes")
    return content


class Table:
    """`keys` are the columns that will be asked for, by name or by number from 1."""

    def __init__(self, content: bytes | bytearray, keys: Sequence[str], dialect: Dialect) -> None:
        # UTF-8, or what a byte-order mark says. A stray byte can spoil a name, but never pass in a number.
        self._text = text = content.decode(json.detect_encoding(content), "replace")
        if "\0" in text:
            raise UsageError("this is not a text table. Save it as CSV, in UTF-8")
        self._dialect = dialect
        self._layout = layout = find_layout(text, keys, dialect)
        if not layout.body:
            raise UsageError("the table has no rows of data")
        self._start = max([dialect.skip, *(row.line for row in (*layout.titles, layout.header) if row)])
        self._width = Counter(len(row.cells) for row in layout.body).most_common(1)[0][0]
        self._headings = layout.header.cells if layout.header else [""] * self._width
        self._neighbours = [cell for row in layout.body for cell in row.cells]
        if len(self._headings) == self._width + 1 and self._headings[0] == "#":  # As np.savetxt writes it.
            self._headings = self._headings[1:]
        while len(self._headings) > self._width and not self._headings[-1]:
            self._headings = self._headings[:-1]
        self.names = [name or f"column {place}" for place, name in enumerate(self._headings, 1)]

    @property
    def numeric(self) -> list[int]:
        """The columns that hold any number, but for row labels, which have no heading."""
        places = {place for row in self._layout.body for place, cell in enumerate(row.cells) if is_number(cell)}
        return [p for p, name in enumerate(self._headings) if p in places and (name or not self._layout.header)]

    def counts_rows(self, place: int) -> bool:
        """Whether a column numbers the rows from 0 or from 1."""
        cells = [cell for row in self._layout.body for cell in row.cells[place : place + 1]]
        return len(cells) > 3 and any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))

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

    def _plain(self, places: Sequence[int]) -> tuple[NDArray[np.float64], str] | None:
        """The columns and their decimal mark, if each line is a whole row and leaves nothing to decide.

        Most large tables are so, and NumPy reads them in a third of the time and memory that `_cells` needs.
        """
        delimiter, text, head = self._layout.delimiter, self._text, self._layout.body
        first = [[row.cells[place] for row in head if place < len(row.cells)] for place in places]
        shown = self._dialect.decimal or first_mark(cell for cells in (*first, self._neighbours) for cell in cells)
        mark = shown or "."
        if delimiter in (" ", mark) or self._dialect.missing or not places or '"' in text:
            return None
        lines = text.count("\n") + (not text.endswith("\n"))
        if not shown and re.search(r"\.\d{3}", text):
            # 1.234 is in doubt, unless every row has the points of the first.
            points = sum(line.count(".") for line in text[: 1 << 20].split("\n", self._start)[:-1])
            points += (lines - self._start) * "".join(head[0].cells).count(".")
            if delimiter == ";" or text.count(".") != points or any(may_be_thousands(cells, ".") for cells in first):
                return None
        fields = [(str(place), "f8" if place in places else "U1") for place in range(len(self.names))]
        body = self._body(Notation(mark).for_float(text))
        try:
            rows = np.loadtxt(body, fields, comments=None, delimiter=delimiter, ndmin=1)
        except ValueError:
            return None
        values = np.column_stack([rows[str(place)] for place in places])
        whole = self._start + len(rows) == lines and text.count("\r") == text.count("\r\n")
        return (values, mark) if whole and not np.isnan(values).any() else None

    def _cells(self, places: Sequence[int]) -> tuple[list[list[str]], list[int], list[int], deque[list[str]]]:
        """The chosen columns, each row's line, the lines of empty rows, and the last rows whole."""
        layout, width, start = self._layout, len(self.names), self._start
        reader = rows_of(self._body(self._text), layout.delimiter)
        cells: list[str] = []
        lines: list[int] = []
        blank: list[int] = []
        last: deque[list[str]] = deque(maxlen=_LAST_ROWS)
        try:
            for row in reader:
                line = start + reader.line_num
                if len(row) != width or not row[0] or row[0].isspace():
                    # In a single column, a pair of quotation marks is an empty cell.
                    if not "".join(row).strip() and (width, row) != (1, [""]):
                        blank.append(line)
                        continue
                    if len(row) < width or "".join(row[width:]).strip():
                        raise UsageError(
                            f"line {line} should have {width} {'cells' if width > 1 else 'cell'}, but has {len(row)}: "
                            f"{layout.delimiter.join(row)[:80]!r}. Mend or remove the line"
                        )
                for place in places:
                    cells.append(row[place])
                lines.append(line)
                last.append(row)
        except csv.Error as error:
            raise UsageError(
                f"a quotation mark is out of place after line {lines[-1] if lines else start}: {error}"
            ) from None
        if missing := set(map(fold, self._dialect.missing)):
            cells = ["" if fold(cell) in missing else cell for cell in cells]
        return [cells[index :: len(places)] for index in range(len(places))], lines, blank, last

    def _notes(self, places: Sequence[int], mark: str, blank: int) -> list[str]:
        titles, header = self._layout.titles, self._layout.header
        notes = [f"line {row.line} is taken as a title: {' '.join(row.cells)[:60].strip()!r}" for row in titles]
        if not header:
            notes.append(f"there is no header, so line {self._layout.body[0].line} is data")
        elif any(is_number(self._headings[p] or "0") for p in places) or not any(r.numbers for r in self._layout.body):
            notes.append(f"line {header.line} is taken as the header: {' '.join(header.cells)[:60].strip()!r}")
        if blank:
            notes.append(f"{blank:,} empty {'rows' if blank > 1 else 'row'} skipped")
        if mark == "," and not self._dialect.decimal:
            notes.append("commas are read as decimal marks")
        return notes

    def _refuse_summaries(
        self, values: NDArray[np.float64], lines: NDArray[np.int64], last: Sequence[list[str]]
    ) -> list[str]:
        """Refuse a row that summarises others. Where the evidence is weak, return a note in its place."""
        if self._dialect.all_rows:
            return []
        cells = {int(lines.searchsorted(row.line)): row.cells for row in self._layout.body}
        cells |= enumerate(last, len(lines) - len(last))
        notes = {}
        for rows, evidence, certain in summaries(values, cells):
            others = (
                f", as {'is' if len(rows) == 2 else 'are'} {', '.join(map(str, lines[rows[1:9]]))}" if rows[1:] else ""
            )
            if certain:
                raise UsageError(
                    f"line {lines[rows[0]]} is a summary, and not an observation: it {evidence}{others}. "
                    "Remove it, or pass --all-rows if it is data"
                )
            notes[rows[0]] = f"line {lines[rows[0]]} {evidence}{others}. It is fitted: remove it if it is a summary"
        return list(notes.values())

    def read(self, places: Sequence[int], text: Collection[int] = (), factors: Collection[int] = ()) -> Columns:
        """The columns in `text` may hold labels in place of numbers, and those in `factors` do."""
        if factors or (plain := self._plain(places)) is None:
            return self._read_with_care(places, text, factors)
        values, mark = plain
        lines = self._start + 1 + np.arange(len(values))
        ending = self._text[-(1 << 20) :].removesuffix("\n").rsplit("\n", min(_LAST_ROWS, len(values)))[1:]
        doubts = self._refuse_summaries(values, lines, [line.split(self._layout.delimiter) for line in ending])
        return Columns(values, lines, {}, self._notes(places, mark, blank=0) + doubts, {}, None)

    def _read_with_care(self, places: Sequence[int], text: Collection[int], factors: Collection[int]) -> Columns:
        columns, row_lines, blank, last = self._cells(places)
        measured = [column for place, column in zip(places, columns, strict=True) if place not in factors]
        decimal, delimiter = self._dialect.decimal, self._layout.delimiter
        notation = Notation(decimal, grouped=True) if decimal else infer(measured, self._neighbours, delimiter)
        absent = [one.read(cell) for cell in self._dialect.missing for one in (notation, Notation())]  # As -999.0.
        lines, values, levels = np.array(row_lines, np.int64), np.empty((len(row_lines), len(places))), {}
        for index, place in enumerate(places):
            cells = Cells(self.names[place], columns[index], row_lines)
            if place in factors or (read := numbers(cells, notation, place in text)) is None:
                values[:, index], levels[place] = labels(cells)
            else:
                values[:, index] = np.where(np.isin(read, absent), np.nan, read)
        doubts = self._refuse_summaries(values[:, [place not in levels for place in places]], lines, last)
        holes = np.isnan(values)
        kept = ~holes.any(axis=1)
        empty = {self.names[p]: int(count) for p, count in zip(places, holes.sum(axis=0), strict=True) if count}
        if not kept.any():
            raise UsageError(f"there is nothing to fit: every row has an empty cell in {printable(' or '.join(empty))}")
        notes = self._notes(places, notation.mark, len(blank)) + doubts
        return Columns(values[kept], lines[kept], empty, notes, levels, _first_gap(lines, kept, blank))


def _first_gap(lines: NDArray[np.int64], kept: NDArray[np.bool_], blank: list[int]) -> int | None:
    double_spaced = len(lines) > 2 and (np.diff(lines) == 2).all()
    lost = np.append(lines[~kept], [] if double_spaced else blank)
    inside = lost[(lost > lines[kept][0]) & (lost < lines[kept][-1])]
    return int(inside.min()) if len(inside) else None
