"""What a table's first lines show of it: the delimiter, the header, and where the data starts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from typing import Any, NamedTuple

from mlecheck.errors import UsageError
from mlecheck.tables.notation import is_number, is_truth

# A comma comes after those that leave room for it as a decimal mark.
_DELIMITERS = "\t;|, "
_HEAD = 200
# Not a number, but meant as a value: so it is reported by its line, and never taken for a heading.
_VALUE = re.compile(r"[-+−<>~$€£]?\s?[.,]?\d\S*(?: \S{1,3})?|[-+]?inf|#?n/?a|nan|null|none|missing|[-–?.]+|#.*[!?]")
_SPLIT_NUMBER = re.compile(r"[-+−]?\d+(\.\d{3})*(,\d+(e[-+]?\d+)?)?|[-+−]?\d{1,3}(,\d{3})+(\.\d*)?", re.I)


class Dialect(NamedTuple):
    """What the user says of a file. The rest is worked out."""

    delimiter: str | None = None
    decimal: str | None = None
    skip: int = 0
    missing: Sequence[str] = ()


class Row(NamedTuple):
    line: int  # The last that it takes up, from 1.
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def numbers(self) -> int:
        return sum(map(is_number, self.cells))


class Layout(NamedTuple):
    delimiter: str
    titles: list[Row]
    header: Row | None
    body: list[Row]  # Its first rows.


def rows_of(lines: Iterable[str], delimiter: str, strict: bool = True) -> Any:
    """A `csv.reader`."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)


def fold(name: str) -> str:
    """A column's name, less its case, its padding and the choice of spaces or underscores."""
    return " ".join(name.replace("_", " ").split()).casefold()


def _head(text: str, delimiter: str, skip: int) -> list[Row]:
    reader = rows_of(io.StringIO(text, newline=""), delimiter, strict=False)
    rows = (Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    try:
        return list(islice((row for row in rows if row.line > skip and row.filled), _HEAD))
    except csv.Error:  # Under a wrong delimiter, a quotation mark can open a cell that never ends.
        return []


def _delimiter(heads: dict[str, list[Row]]) -> str:
    """The first that splits most of the rows that hold a number. One column is read as if by tabs."""
    with_numbers = {delimiter: [row for row in rows if row.numbers] for delimiter, rows in heads.items()}
    most = max(map(len, with_numbers.values()))
    for delimiter, rows in with_numbers.items():
        # Spaces also part the words of a title, and the thousands of a number.
        spaced = delimiter == " "
        split = [row for row in rows if len(row.cells) > 1 and not (spaced and is_number(" ".join(row.cells)))]
        if 2 * len(split) > most:
            return delimiter
    return "\t"


def _is_value(cell: str, below: str) -> bool:
    if is_truth(cell):  # Over measurements, NO is a heading.
        return is_truth(below) or below in ("0", "1")
    return is_number(cell) or bool(_VALUE.fullmatch(cell.lower()))


def _values(row: Row, typical: Row) -> list[bool]:
    """Whether a row holds values in the columns where a typical row of data has numbers."""
    pairs = zip(row.cells, typical.cells, strict=False)
    return [_is_value(cell, below) for cell, below in pairs if cell and is_number(below)]


def _is_data(row: Row, typical: Row) -> bool:
    if len(row.cells) > 1 and row.cells == ["", *map(str, range(len(row.cells) - 1))]:
        return False  # The header that pandas gives to columns with no names.
    values = _values(row, typical)
    whole = len(row.cells) >= typical.filled or row.numbers == row.filled
    return whole and any(values) and (row.numbers > 0 or all(values))


def _guess_header(above: list[Row], typical: Row) -> Row | None:
    if above and typical.numbers > 1:
        return above[-1] if any(above[-1].cells[1:]) else None
    # With one column of numbers, a word in the first cell looks like a header. So take the first of the
    # fullest rows that are plainly no title, and that word is then reported by its line.
    block = above[-1:]
    for row in reversed(above[:-1]):
        sentence = row.filled == 1 and " " in "".join(row.cells)
        if row.line + 1 < block[0].line or sentence or row.cells[0].startswith(("#", "sep=")):
            break
        block.insert(0, row)
    return max(block, key=lambda row: row.filled, default=None)


def _arrange(rows: list[Row], delimiter: str, names: Sequence[str]) -> Layout:
    numeric = [row for row in rows if row.numbers]
    if not numeric:
        return Layout(delimiter, [], rows[0] if rows else None, rows[1:])
    usual = Counter(row.numbers for row in reversed(numeric)).most_common(1)[0][0]
    typical = next(row for row in reversed(numeric) if row.numbers == usual)
    above = list(takewhile(lambda row: not _is_data(row, typical), rows))
    wanted = set(map(fold, names))
    if named := [row for row in rows if wanted and wanted <= set(map(fold, row.cells))]:
        # A title may repeat a column's name, and a header may come again further down.
        header: Row | None = next((row for row in reversed(named) if row in above), named[0])
    else:
        header = _guess_header(above, typical)
    if header:
        return Layout(delimiter, rows[: rows.index(header)], header, rows[rows.index(header) + 1 :])
    body = rows[len(above) :]
    if body and not all(_values(body[0], typical)):
        raise UsageError(
            f"line {body[0].line} is ambiguous: it mixes words and numbers, so it could be a title, a header "
            "or data. Name a column of the header, or pass over the line with --skip"
        )
    return Layout(delimiter, above, None, body)


def _spaced(single: Layout, split: list[Row], names: Sequence[str]) -> Layout:
    """One column of numbers such as 12 170, unless the header too could be that of several."""
    widths = {len(row.cells[0].split(" ")) for row in (single.header, *single.body) if row}
    if len(widths) > 1 or widths <= {1} or not all(len(row.cells) == row.numbers == 1 for row in single.body):
        return single
    for layout in (single, _arrange(split, " ", names)) if names else ():
        if layout.header and {*map(fold, names)} <= {*map(fold, layout.header.cells)}:
            return layout
    raise UsageError(
        f"{single.body[0].cells[0]!r} is ambiguous: it could be one number or several columns. "
        "Pass --decimal '.' if it is one number, or --delimiter space if it is several"
    )


def find_layout(text: str, keys: Sequence[str], dialect: Dialect) -> Layout:
    """`keys` are the names or the numbers of the columns that are wanted, which settle some doubts."""
    delimiter, decimal, skip, _ = dialect
    heads = {candidate: _head(text[: 1 << 20], candidate, skip) for candidate in delimiter or _DELIMITERS}
    chosen = delimiter or _delimiter(heads)
    # A number from 1,000 up that stands in the first row is a heading, such as a year.
    years = {cell for row in heads[chosen][:1] for cell in row.cells if len(cell) > 3 and len(row.cells) < 1000}
    names = [key for key in keys if not key.strip().isdecimal() or key in years]
    layout = _arrange(heads[chosen], chosen, names)
    if chosen == "\t" and layout.body and not (delimiter or decimal):
        return _spaced(layout, heads[" "], names)
    if delimiter or chosen != "," or len(keys) > 1 or (layout.header and len(layout.header.cells) > 1):
        return layout
    # The commas may lie inside the numbers of a single column.
    whole = [",".join(row.cells) for row in layout.body]
    split = [line for line in whole if "," in line and _SPLIT_NUMBER.fullmatch(line)]
    if 2 * len(split) <= sum("," in line for line in whole) or {key.strip() for key in keys} & {"2"}:
        return layout
    single = _arrange(heads["\t"], "\t", names)
    if decimal or (single.header and len(names) == len(keys)) or any("," not in line for line in whole):
        return single
    raise UsageError(
        f"{split[0]!r} is ambiguous: it could be one number or two columns. "
        "Pass --decimal ',' if it is one number, or --delimiter ',' if it is two"
    )
