"""How a table writes its numbers."""

import math
import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from mlecheck.errors import UsageError

_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
# A letter means true or false only beside its own partner: F may be female, and N north.
_LETTERS = ({"t": 1.0, "f": 0.0}, {"y": 1.0, "n": 0.0})
_EVIDENCE = 1000  # The rows that are searched for a reason to doubt the usual mark.
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{_OTHER[mark]}'’ \xa0\u202f]\d{{3}})+|\d+"
    return re.compile(rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?")


_NUMBER = {mark: _pattern(mark) for mark in ".,"}
# With two groups, or a decimal part after one, a mark can only stand between thousands.
_GROUPED = re.compile(r"[.,]\d{3}[.,]")
# Cells of a column that has been joined by NUL characters.
_BELOW_A_THOUSAND = re.compile(r"\0\s*[-+−]?\d{1,3}\s*\0")
_UNGROUPED = re.compile(r"\0\s*[-+−]?\d{4}")


def _marks(cell: str) -> list[str]:
    """The decimal marks with which a cell reads as a number."""
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell.strip())]


def first_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in only one way. 1,234 can be read in two."""
    readings = (_marks(cell) for cell in cells if "," in cell or "." in cell)
    return next((marks[0] for marks in readings if len(marks) == 1), None)


def is_truth(cell: str) -> bool:
    return cell.strip().lower() in _TRUTHS


def truth_values(words: set[str]) -> dict[str, float] | None:
    """1 or 0 for each word, if they all mean true or false."""
    for letters in _LETTERS:
        known = _TRUTHS | letters
        if all(word.lower() in known for word in words):
            return {word: known[word.lower()] for word in words}
    return None


def is_number(cell: str) -> bool:
    return bool(_marks(cell)) or is_truth(cell)


@dataclass(frozen=True)
class Notation:
    """The decimal mark, and whether the other mark may stand between thousands."""

    mark: str = "."
    grouped: bool = False

    def read(self, cell: str) -> float:
        """NaN for what is not a number."""
        cell, other = cell.strip(), _OTHER[self.mark]
        if not _NUMBER[self.mark].fullmatch(cell) or (other in cell and not self.grouped):
            return math.nan
        return float(re.sub(rf"[{other}'’\s]", "", cell).replace(",", ".").replace("−", "-"))

    def for_float(self, text: str) -> str:
        """Text in which `float` reads this notation's decimal mark, and refuses the other."""
        return text if self.mark == "." else text.replace(".", "?").replace(",", ".")

    def read_all(self, cells: list[str]) -> array[float]:
        """As `read`, with `float` itself doing the plain cells, which is ten times as fast."""
        text = "\0".join(cells)
        spelt = self.for_float(text).replace("_", "?")  # It would take a label such as 2024_01 for a number.
        plain = map(float, cells if spelt == text else spelt.split("\0"))
        values = array("d")
        while len(values) < len(cells):
            try:
                values.extend(plain)
            except ValueError:
                values.append(self.read(cells[len(values)]))
        return values


def may_be_thousands(column: list[str], mark: str) -> bool:
    """Whether some cells have this mark and others are small whole numbers, as in 1.200 beside 850."""
    text = "\0".join(["", *column, ""])
    if not 0 < text.count(mark) < len(column):
        return False
    return bool(_BELOW_A_THOUSAND.search(text)) and not _UNGROUPED.search(text)


def infer(columns: list[list[str]], neighbours: list[str], delimiter: str) -> Notation:
    """The notation that the columns show, or else the cells beside them, or else the delimiter."""
    text = "\0".join(map("\0".join, columns))
    marks = [mark for mark in ".," if mark in text]
    if not marks:
        return Notation()
    # Semicolons exist to make room for decimal commas.
    usual = "," if delimiter == ";" else "."
    mark = first_mark(chain(*(column[:_EVIDENCE] for column in columns), neighbours))
    if not mark and marks == [usual] and not any(may_be_thousands(column, usual) for column in columns):
        return Notation(usual)
    if mark := mark or first_mark(chain(*columns)):
        return Notation(mark, grouped=_OTHER[mark] in marks and bool(_GROUPED.search(text)))
    doubtful = (cell.strip() for cell in chain(*columns) if ("," in cell or "." in cell) and _marks(cell))
    if cell := next(doubtful, None):
        raise UsageError(
            f"{cell!r} is ambiguous: it could be {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}. "
            "Say which mark is the decimal one, with --decimal ',' or --decimal '.'"
        )
    return Notation()
