"""One column's cells as numbers, as true and false, or as labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlecheck.errors import UsageError
from mlecheck.tables.layout import fold, is_meant_as_value
from mlecheck.tables.notation import Notation, is_number, is_truth, truth_values

EMPTY = ("", "NA")  # R writes NA.


class Cells(NamedTuple):
    """A column's name, its cells, and the line of each."""

    name: str
    texts: list[str]
    lines: Sequence[int]

    def refusal(self, text: str, fault: str) -> UsageError:
        row = next(row for row, cell in enumerate(self.texts) if cell.strip() == text)
        return UsageError(f"line {self.lines[row]}, {printable(self.name)}: {text[:80]!r} {fault}")


def printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def labels(cells: Cells) -> tuple[NDArray[np.float64], list[str]]:
    """Each cell's place among the sorted labels, with NaN for an empty cell, and those labels."""
    texts = [text.strip() for text in cells.texts]
    levels = sorted(set(texts).difference(EMPTY), key=lambda level: (level.casefold(), level))
    if spoilt := [level for level in levels if "\ufffd" in level]:  # Different labels could have become one.
        raise cells.refusal(spoilt[0], "is not in UTF-8. Save the table in that encoding")
    if not np.isnan([Notation().read(level) for level in levels]).any():
        levels.sort(key=Notation().read)
    codes = {level: float(code) for code, level in enumerate(levels)}
    return np.array([codes.get(text, np.nan) for text in texts]), levels


def require_distinct(name: str, levels: Sequence[str]) -> None:
    """Refuse labels that differ only in case, spacing or a full stop, since they are likely to be one."""
    seen: dict[str, str] = {}
    for level in levels:
        if (other := seen.setdefault(fold(level).rstrip("."), level)) != level:
            raise UsageError(
                f"{printable(name)} has both {other[:80]!r} and {level[:80]!r}. "
                f"Write them alike, or pass --factor {name!r} if they differ"
            )


def _require_plain_labels(cells: Cells, words: Sequence[str]) -> None:
    """Amounts such as $12 and signs for a missing value would each become a level."""
    for word in words:
        if is_meant_as_value(word) and not is_truth(word) and word.lower() != "none":
            remedy = f"Mend it, pass --missing, or pass --factor {cells.name!r} to take each cell as a label"
            raise cells.refusal(word, f"is neither a number nor plainly a label. {remedy}")


def _advice(word: str, notation: Notation, may_be_text: bool) -> str:
    if is_number(word) and not is_truth(word):
        return f" in a table whose decimal mark is {notation.mark!r}. Mend it, or pass --decimal"
    if word[-1] == "+" or word[0] == ">":
        return ". If it is censored, give the number alone, and mark such rows in a column for --censored"
    if word[0] == "<":
        return ". If it is below a detection limit, give its interval, with a column for --upper"
    labelled = ". If the column holds labels, name it with --factor" if may_be_text else ""
    return f". Mend it, or pass --missing {word[:80]!r} to leave such rows out{labelled}"


def numbers(cells: Cells, notation: Notation, may_be_text: bool) -> NDArray[np.float64] | None:
    """The numbers, with NaN for an empty cell. None if the column may be text, and holds nothing but labels."""
    values = np.array(notation.read_all(cells.texts))
    unread = np.isnan(values)
    texts = [cells.texts[row].strip() for row in np.flatnonzero(unread)]
    words = [word for word in dict.fromkeys(texts) if word not in EMPTY]
    if not words:
        return values
    flags_so_far = np.isin(values[~unread], (0, 1)).all()
    if flags_so_far and (truths := truth_values(set(words))):
        values[unread] = [truths.get(text, np.nan) for text in texts]
        return values
    if may_be_text and unread.all():
        _require_plain_labels(cells, words)
        return None
    word = next((word for word in words if not truth_values({word})), words[0]) if flags_so_far else words[0]
    if unread.all() and len(words) > 1:  # Leaving out the rows of one word would only lose data.
        raise cells.refusal(
            word,
            "is not a number, and nor is any other cell. Choose a column of numbers, or of flags such as yes and no",
        )
    raise cells.refusal(word, f"is not a number{_advice(word, notation, may_be_text)}")
