"""Telling a header of numbers, such as years or doses, from a first row of data."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from mlecheck.tables.notation import is_number

type Cells = Sequence[str]


def _whole_numbers(row: Cells) -> list[int]:
    """A row's numbers if they are all whole, and otherwise none."""
    numbers = [cell for cell in row if is_number(cell)]
    return [int(cell) for cell in numbers] if all(cell.isdecimal() and len(cell) < 9 for cell in numbers) else []


def _are_years(row: Cells) -> bool:
    numbers = _whole_numbers(row)
    return bool(numbers) and all(1900 <= number <= 2100 for number in numbers)


def _is_run_of_years(row: Cells) -> bool:
    steps = {later - earlier for earlier, later in pairwise(_whole_numbers(row))}
    return _are_years(row) and len(steps) == 1 and steps <= {-1, 1, 2, 5, 10}


def _rises_after_a_word(row: Cells) -> bool:
    """As in `Subject,10,20,50`."""
    numbers = _whole_numbers(row)
    return not is_number(row[0]) and len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))


def _stands_out(trait: Callable[[Cells], bool], first: Cells, below: Sequence[Cells]) -> bool:
    return bool(below) and trait(first) and 5 * sum(map(trait, below)) < len(below)


def is_run_of_years(first: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row is evenly spaced years, as the rows below it are not."""
    return _stands_out(_is_run_of_years, first, below) and not all(map(_are_years, below))


def may_be_headings(first: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row's numbers are such as people and programs name columns by, and unlike those below."""
    if _stands_out(_are_years, first, below):
        return True
    # Among rows of counts, one that rises is no surprise.
    if any(map(_whole_numbers, below)):
        return len(_whole_numbers(first)) > 3 and _stands_out(_rises_after_a_word, first, below)
    from_pandas = list(first) == [str(place) for place in range(len(first))]
    return bool(below) and (from_pandas or _rises_after_a_word(first))
