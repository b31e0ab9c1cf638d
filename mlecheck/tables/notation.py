"""How a table writes its numbers."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from mlecheck.errors import UsageError

_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{_OTHER[mark]}'’ \xa0\u202f]\d{{3}})+|\d+"
    return re.compile(rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?")


_NUMBER = {mark: _pattern(mark) for mark in ".,"}
# With two groups, or a decimal part after one, a mark can only stand between thousands.
_GROUPED = re.compile(r"[.,]\d{3}[.,]")


def _marks(cell: str) -> list[str]:
    """The decimal marks with which a cell reads as a number."""
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell.strip())]


def is_number(cell: str) -> bool:
    return bool(_marks(cell)) or cell.strip().lower() in _TRUTHS


@dataclass(frozen=True)
class Notation:
    """The decimal mark, and whether the other mark may stand between thousands."""

    mark: str = "."
    grouped: bool = False

    def read(self, cell: str) -> float:
        """NaN for what is not a number."""
        cell, other = cell.strip(), _OTHER[self.mark]
        if not _NUMBER[self.mark].fullmatch(cell) or (other in cell and not self.grouped):
            return _TRUTHS.get(cell.lower(), math.nan)
        return float(re.sub(rf"[{other}'’\s]", "", cell).replace(",", ".").replace("−", "-"))

    def read_all(self, cells: list[str]) -> list[float]:
        """As `read`, with `float` itself doing the plain cells, which is ten times as fast."""
        swapped = cells if self.mark == "." else "\0".join(cells).translate({44: 46, 46: 44}).split("\0")
        values = []
        for cell, plain in zip(cells, swapped, strict=True):
            try:
                values.append(float(plain))
            except ValueError:
                values.append(self.read(cell))
        return values


def infer(cells: list[str], neighbours: Iterable[str], delimiter: str) -> Notation:
    """The notation of the first cell that can be read in only one way. 1,234 can be read in two."""
    text = "\0".join(cells)
    if "," not in text and (delimiter != ";" or "." not in text):
        return Notation()
    marked = [cell for cell in (*cells, *neighbours) if "," in cell or "." in cell]
    for cell in marked:
        if len(marks := _marks(cell)) == 1:
            return Notation(marks[0], grouped=bool(_GROUPED.search(text)))
    doubtful = [cell.strip() for cell in marked if _marks(cell)]
    # Semicolons exist to make room for decimal commas. Beside 850, though, 1.234 may well be thousands.
    if not doubtful or (delimiter == ";" and "," not in text and all("." in c for c in cells if c.strip())):
        return Notation()
    if delimiter == ";" and "." not in text:
        return Notation(",")
    cell = doubtful[0]
    raise UsageError(
        f"{cell!r} is ambiguous: it could be {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}. "
        "Say which mark is the decimal one, with --decimal ',' or --decimal '.'"
    )
