"""Finding rows that summarise the others, such as a total or a mean, by their labels and by their arithmetic."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlecheck.tables.layout import fold
from mlecheck.tables.notation import is_number

type Column = NDArray[np.float64]

_STATISTICS: dict[str, Callable[[Column], Sequence[float]]] = {
    r"(sub ?|grand )?totals?|sum": lambda x: [x.sum()],
    r"mean|average|avg": lambda x: [x.mean()],
    r"overall|all": lambda x: [x.sum(), x.mean()],
    r"median": lambda x: [float(np.median(x))],
    r"sd|s d|std|st(d|andard)? ?dev(iation)?": lambda x: [x.std(ddof=1), x.std()],
    r"se|sem|st(d|andard)? ?err(or)?": lambda x: [x.std(ddof=1) / math.sqrt(len(x))],
    r"var|variance": lambda x: [x.var(ddof=1), x.var()],
    r"min|minimum": lambda x: [x.min()],
    r"max|maximum": lambda x: [x.max()],
    r"n|count": lambda x: [len(x)],
}
_ANY_STATISTIC = re.compile(rf"\b(?:{'|'.join(_STATISTICS)})\b")
# The other words need the arithmetic to agree: SD is also South Dakota, and Max a name.
_UNMISTAKABLE = re.compile(r"(sub ?|grand )?totals?|sum|mean|average|median|count|variance|st(d|andard)? ?dev(iation)?")
_MOST_COLUMNS = 20
_MOST_AT_THE_END = 6
_RECENT = 1000
# The chances of a coincidence below which a row is taken for a summary.
_RARE_TOTAL, _RARE_MEAN = 0.02, 0.001


class Summary(NamedTuple):
    rows: list[int]
    evidence: str  # It follows "line 7".
    certain: bool


def _last_digit(value: float) -> float:
    """The place of the last digit that a number shows, such as 0.01 for 2.75."""
    exponent = Decimal(f"{value:.12g}").as_tuple().exponent
    return 10.0 ** min(exponent, 0) if isinstance(exponent, int) else math.nan


def _rounds_to(exact: float, value: float, digit: float) -> bool:
    return abs(exact - value) <= 0.501 * digit + 1e-11 * abs(value)


@lru_cache(maxsize=256)
def _label(cell: str) -> str:
    return fold(re.sub(r"[^\w]+", " ", cell))


def _agrees(word: str, row: int, values: Column, ordinary: NDArray[np.bool_]) -> bool:
    """Whether a row holds the statistic that it is named for: of all the rows above, or of its own group's."""
    statistic = next(function for words, function in _STATISTICS.items() if re.fullmatch(words, word))
    above = np.flatnonzero(ordinary[:row])
    group = np.split(above, np.flatnonzero(np.diff(above) > 1) + 1)[-1]
    for rows in (group, above, np.flatnonzero(ordinary)):
        for value, column in zip(values[row], values[rows].T, strict=True):
            seen = column[np.isfinite(column)]
            if (
                len(seen) > 1
                and np.ptp(seen)
                and any(_rounds_to(s, value, _last_digit(value)) for s in statistic(seen))
            ):
                return True
    return False


def _by_label(values: Column, cells: Mapping[int, Sequence[str]]) -> Iterator[Summary]:
    labelled: dict[tuple[int, str], list[int]] = defaultdict(list)
    for row, texts in cells.items():
        for place, text in enumerate(texts[:_MOST_COLUMNS]):
            if len(text) < 40 and text.strip()[:1] not in "0123456789-" and _ANY_STATISTIC.search(_label(text)):
                labelled[place, _label(text)].append(row)
    # Where most rows carry such a word, it names what was measured.
    labelled = {key: rows for key, rows in labelled.items() if 2 * len(rows) <= len(cells)}
    ordinary = np.ones(len(values), bool)
    ordinary[[row for rows in labelled.values() for row in rows]] = False
    if ordinary.sum() < 2:
        return
    for (place, label), rows in list(labelled.items())[:_MOST_COLUMNS]:
        word = next(_ANY_STATISTIC.finditer(label))[0]
        unmistakable = bool(_UNMISTAKABLE.fullmatch(word)) and (place == 0 or "total" in word)
        certain = (unmistakable and label == word and len(rows) == 1) or word.startswith(("sub", "grand"))
        certain = certain or all(_agrees(word, row, values, ordinary) for row in rows[:5])
        if certain or unmistakable or rows == [len(values) - 1]:
            yield Summary(rows, f"is labelled {cells[rows[0]][place].strip()!r}", certain)


def _chance_of_totals(column: Column, digit: float) -> float:
    """If a column is runs of values, each followed by its total, roughly the chance of that by coincidence."""
    chance = 1.0
    while len(column) and chance > 1e-9:
        total, above = column[-1], column[-2::-1]
        # Values that were rounded after they were added can miss their total by a little.
        slack = 0.501 * digit * (3 if abs(total) > 1e4 * digit else 1) + 1e-11 * abs(total)
        lengths = 1 + np.flatnonzero(np.abs(above.cumsum() - total) <= slack)
        run = above[: lengths.max(initial=0)]
        terms = np.count_nonzero(run)
        if terms < 2:
            return 1.0
        # A total that stands above every value is a surprise in itself. One that lies among them is not.
        surprise = terms - 1 if abs(total) > np.abs(run).max() and run.min() * run.max() >= 0 else 0.05
        chance *= min(2 * slack / max(np.abs(run - total).mean(), digit) / surprise, 1.0)
        column = column[: -1 - len(run)]
    return chance


def _chance_of_mean(value: float, mean: float, others: Column, digit: float) -> float:
    """If a value is the mean of the others, roughly the chance of that by coincidence."""
    digit = min(digit, _last_digit(value))
    if len(others) < 3 or not _rounds_to(mean, value, digit):
        return 1.0
    return min(max(digit / max(others.std(), digit), np.mean(others == value)), 1.0)


def _chances(column: Column) -> Iterator[tuple[np.intp, str, float]]:
    """Rows at the ends of a column, what each may be, and the chance that it is so by coincidence."""
    places = np.flatnonzero(np.isfinite(column))
    column = column if len(places) == len(column) else column[places]
    if len(column) < 3:
        return
    digit, whole = float(np.median([_last_digit(value) for value in column[:50]])), column.sum()
    digit = min(digit, _last_digit(column[-1]), _last_digit(column[0]))
    yield places[-1], "total", _chance_of_totals(column, digit)
    if _rounds_to(whole - column[0], column[0], digit):
        yield places[0], "total", _chance_of_totals(column[::-1], digit)
    if _rounds_to((whole - column[-1]) / 2, column[-1], digit):  # A grand total below subtotals.
        yield places[-1], "total", _chance_of_totals(column[:-1], digit)
    # Several summaries may follow the data, which then ends at `count`.
    for count in range(max(len(column) - _MOST_AT_THE_END, 3), len(column)):
        total, tries = whole - column[count:].sum(), (len(column) - count) ** 2
        for place, value in zip(places[count:], column[count:], strict=True):
            yield place, "mean", tries * _chance_of_mean(value, total / count, column[:count][-_RECENT:], digit)
            if _rounds_to(total, value, digit):
                chance = _chance_of_totals(np.append(column[:count], value), digit)
                yield place, "total", tries * chance


def _lacks_a_label(row: int, cells: Mapping[int, Sequence[str]]) -> bool:
    """Whether a row has nothing where the others all have a cell, or a word where they all have numbers."""
    others = [texts for other, texts in cells.items() if other != row][:50]
    for place, text in enumerate(cells.get(row, [])[:_MOST_COLUMNS]):
        column = [texts[place].strip() for texts in others if place < len(texts)]
        if not is_number(text) and all(map(is_number if text.strip() else bool, column)):
            return True
    return False


def _by_arithmetic(values: Column, cells: Mapping[int, Sequence[str]]) -> Iterator[Summary]:
    matches: dict[tuple[int, str], dict[int, float]] = defaultdict(dict)
    for place, column in enumerate(values.T):
        for index, what, chance in _chances(column):
            if chance < 1:
                matches[int(index), what][place] = min(chance, matches[int(index), what].get(place, 1.0))
    for (row, what), chances in matches.items():
        chance = math.prod(chances.values()) * math.comb(values.shape[1], len(chances))
        if np.isfinite(values[row]).sum() > len(chances):  # A summary usually sums up each column that it fills.
            chance *= 5
        rare = _RARE_TOTAL if what == "total" else _RARE_MEAN
        certain = chance < rare or (chance < 0.5 and _lacks_a_label(row, cells))
        if certain or chance < 20 * rare:
            yield Summary([row], f"holds the {what} of other rows", certain)


@np.errstate(all="ignore")
def summaries(values: Column, cells: Mapping[int, Sequence[str]]) -> list[Summary]:
    """The rows that may be summaries. `cells` holds the text of the rows near each end of the table."""
    values = values[:, :_MOST_COLUMNS]
    return [*_by_label(values, cells), *_by_arithmetic(values, cells)]
