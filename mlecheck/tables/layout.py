"""What a table's first lines show of it: the delimiter, the header, and where the data starts."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise, takewhile
from typing import Any, NamedTuple

from mlecheck.errors import UsageError
from mlecheck.tables.headings import is_run_of_years, may_be_headings
from mlecheck.tables.notation import is_number, is_truth

# A comma comes after those that leave room for it as a decimal mark.
_DELIMITERS = "\t;|, "
_HEAD = 200
_MOST_TITLES = 10
# Not a number, but meant as a value: so it is reported by its line, and never taken for a heading.
_VALUE = re.compile(r"[-+−<>~$€£]?\s?[.,]?\d\S*(?: \S{1,3})?|[-+]?inf|#?n/?a|nan|null|none|missing|[-–?.]+|#.*[!?]")
_SPLIT_NUMBER = re.compile(r"[-+−]?\d+(\.\d{3})*(,\d+(e[-+]?\d+)?)?|[-+−]?\d{1,3}(,\d{3})+(\.\d*)?", re.I)


class Dialect(NamedTuple):
    """What the user says of a file. The rest is worked out."""

    delimiter: str | None = None
    decimal: str | None = None
    skip: int = 0
    missing: Sequence[str] = ()
    header: bool | None = None  # Whether a first row that could be data is the header.
    all_rows: bool = False  # Whether rows that look like summaries are data.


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
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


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
    if not any(with_numbers.values()):  # A table of labels, in which a space parts words.
        with_numbers = {delimiter: rows for delimiter, rows in heads.items() if delimiter != " "}
    most = max(map(len, with_numbers.values()))
    for delimiter, rows in with_numbers.items():
        # Spaces also part the words of a title, and the thousands of a number.
        spaced = delimiter == " "
        split = [row for row in rows if len(row.cells) > 1 and not (spaced and is_number(" ".join(row.cells)))]
        if 2 * len(split) > most:
            return delimiter
    return "\t"


def is_meant_as_value(cell: str) -> bool:
    """Whether a cell is a number, a spoilt one, or a sign for a missing one."""
    return is_number(cell) or bool(_VALUE.fullmatch(cell.lower()))


def _is_value(cell: str, below: str) -> bool:
    if is_truth(cell):  # Over measurements, NO is a heading.
        return is_truth(below) or below in ("0", "1")
    return is_meant_as_value(cell)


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


def _words_only(rows: list[Row], delimiter: str, header: bool | None) -> Layout:
    """A table of labels. Its first row is data if each of its cells comes again below."""
    if not rows:
        return Layout(delimiter, [], None, [])
    if header is None:
        below = {pair for row in rows[1:] for pair in enumerate(row.cells)}
        header = not below.issuperset(enumerate(rows[0].cells))
    return Layout(delimiter, [], rows[0], rows[1:]) if header else Layout(delimiter, [], None, rows)


def _starts_with_header(body: list[Row]) -> bool:
    """Whether a first row that holds numbers is the header."""
    first, below = body[0], [row.cells for row in body[1:]]
    if is_run_of_years(first.cells, below):
        return True
    if may_be_headings(first.cells, below):
        raise UsageError(
            f"line {first.line} is ambiguous: {' '.join(first.cells)[:60]!r} could be a header or data. "
            "Pass --header or --no-header"
        )
    return False


def _arrange(rows: list[Row], delimiter: str, names: Sequence[str], has_header: bool | None) -> Layout:
    numeric = [row for row in rows if row.numbers]
    wanted = set(map(fold, names))
    named = [row for row in rows if wanted and wanted <= set(map(fold, row.cells))]
    if not numeric and not named:
        return _words_only(rows, delimiter, has_header)
    usual = Counter(row.numbers for row in reversed(numeric or rows)).most_common(1)[0][0]
    typical = next(row for row in reversed(rows) if row.numbers == usual)
    above = list(takewhile(lambda row: not _is_data(row, typical), rows))
    body = rows[len(above) :]
    header: Row | None
    if has_header is False:
        return Layout(delimiter, [], None, rows)
    if named:
        # A title may repeat a column's name, and a header may come again further down.
        header = next((row for row in reversed(named) if numeric and row in above), named[0])
    else:
        header = _guess_header(above, typical)
        # A line above that is too short to be the header is a title, and the header may then hold numbers.
        unnamed = not header or header.filled < typical.filled - 1 or header.filled == 1 < typical.filled
        if body and unnamed and (has_header or _starts_with_header(body)):
            header = body[0]
    if header:
        return Layout(delimiter, rows[: rows.index(header)], header, rows[rows.index(header) + 1 :])
    if body and not all(_values(body[0], typical)):
        raise UsageError(
            f"line {body[0].line} is ambiguous: it mixes words and numbers, so it could be a title, a header "
            "or data. Name a column of the header, or pass over the line with --skip"
        )
    return Layout(delimiter, above, None, body)


def _with_row_names(text: str, delimiter: str, rows: list[Row]) -> Layout | None:
    """The layout of R's write.table, which gives its row names no heading."""
    if len(rows) < 2 or any(len(row.cells) != len(rows[0].cells) + 1 or not row.cells[-1] for row in rows[1:]):
        return None
    header, *body = rows
    names = [row.cells[0] for row in body]
    quoted = f'"{header.cells[0]}"' in text and all(f'\n"{name}"{delimiter}' in text for name in names[:5])
    # Without quotation marks, a comma or a space too many may lie inside a number.
    split = (any(_SPLIT_NUMBER.fullmatch(",".join(pair)) for pair in pairwise(row.cells[1:])) for row in body)
    inside = delimiter in ", " and all(split)
    counted = not inside and header.filled > 1 and names == [str(i + 1) for i in range(len(names))]
    if (quoted or counted) and len(set(names)) == len(names):
        return Layout(delimiter, [], Row(header.line, ["", *header.cells]), body)
    return None


def _spaced(single: Layout, split: list[Row], names: Sequence[str], has_header: bool | None) -> Layout:
    """One column of numbers such as 12 170, unless the header too could be that of several."""
    widths = {len(row.cells[0].split(" ")) for row in (single.header, *single.body) if row}
    if len(widths) > 1 or widths <= {1} or not all(len(row.cells) == row.numbers == 1 for row in single.body):
        return single
    for layout in (single, _arrange(split, " ", names, has_header)) if names else ():
        if layout.header and {*map(fold, names)} <= {*map(fold, layout.header.cells)}:
            return layout
    raise UsageError(
        f"{single.body[0].cells[0]!r} is ambiguous: it could be one number or several columns. "
        "Pass --decimal '.' if it is one number, or --delimiter space if it is several"
    )


def find_layout(text: str, keys: Sequence[str], dialect: Dialect) -> Layout:
    """`keys` are the names or the numbers of the columns that are wanted, which settle some doubts."""
    delimiter, decimal, text = dialect.delimiter, dialect.decimal, text[: 1 << 20]
    heads = {candidate: _head(text, candidate, dialect.skip) for candidate in delimiter or _DELIMITERS}
    chosen = delimiter or _delimiter(heads)
    if layout := _with_row_names(text, chosen, heads[chosen]):
        return layout
    # A number that cannot be a column's place is its heading, such as a year.
    width = max((len(row.cells) for row in heads[chosen]), default=0)
    top = {cell for row in heads[chosen][:_MOST_TITLES] for cell in row.cells}
    names = [
        key for key in keys if not key.strip().isdecimal() or (key in top and (key == "0" or int(key) > max(width, 99)))
    ]
    layout = _arrange(heads[chosen], chosen, names, dialect.header)
    if chosen == "\t" and layout.body and not (delimiter or decimal):
        return _spaced(layout, heads[" "], names, dialect.header)
    if delimiter or chosen != "," or len(keys) > 1 or (layout.header and len(layout.header.cells) > 1):
        return layout
    # The commas may lie inside the numbers of a single column.
    whole = [",".join(row.cells) for row in layout.body]
    split = [line for line in whole if "," in line and _SPLIT_NUMBER.fullmatch(line)]
    if 2 * len(split) <= sum("," in line for line in whole) or {key.strip() for key in keys} & {"2"}:
        return layout
    single = _arrange(heads["\t"], "\t", names, dialect.header)
    if decimal or (single.header and len(names) == len(keys)) or any("," not in line for line in whole):
        return single
    raise UsageError(
        f"{split[0]!r} is ambiguous: it could be one number or two columns. "
        "Pass --decimal ',' if it is one number, or --delimiter ',' if it is two"
    )
