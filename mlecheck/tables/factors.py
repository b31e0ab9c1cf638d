"""Columns of labels as codes and as dummy columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlecheck.errors import UsageError, unknown

MOST_DUMMIES = 2000
MOST_NUMBERS = 10**8


class Factor(NamedTuple):
    """A column of labels. Each code is a place in `levels`, and each level is seen."""

    name: str
    codes: NDArray[np.float64]
    levels: list[str]

    def dummies(self, baseline: bool) -> dict[str, NDArray[np.float64]]:
        """A column of 0 and 1 for each level, but for the first if that is the `baseline`."""
        count, rows = len(self.levels), len(self.codes)
        if count == 1:
            raise UsageError(f"{self.name!r} is {self.levels[0]!r} in every row, so it predicts nothing. Leave it out")
        if count == rows:
            raise UsageError(f"{self.name!r} has a different label in every row, so it cannot be a predictor")
        if count > MOST_DUMMIES or count * rows > MOST_NUMBERS:
            raise UsageError(
                f"{self.name!r} has {count:,} labels in {rows:,} rows. "
                f"The limit is {MOST_DUMMIES:,} dummy columns, of {MOST_NUMBERS:,} numbers in all"
            )
        kept = range(1 if baseline else 0, count)
        return {f"{self.name}={self.levels[code]}": (self.codes == code).astype(float) for code in kept}


def factor(name: str, codes: NDArray[np.float64], labels: Sequence[str], first: Sequence[str]) -> Factor:
    """The labels that the codes use, with those in `first` put first and in that order."""
    used, places = np.unique(codes.astype(int), return_inverse=True)
    seen = [labels[code] for code in used]
    for label in first:
        if label not in seen:
            raise unknown(f"label in {name!r}:", label, seen[:50])
    levels = list(dict.fromkeys([*first, *seen]))
    new_code = {label: float(code) for code, label in enumerate(levels)}
    return Factor(name, np.array([new_code[label] for label in seen])[places], levels)
