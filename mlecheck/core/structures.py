"""The structure of a data set says how it may be cut and rearranged. No other move is ever made on it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data

# Gives a fresh data set of a given size from the same true parameters.
type Simulator = Callable[[int], Data]

_MOST_REPEATED = 500


class Structure:
    """Data of which nothing is known, as that of a user's own model is unless they say more."""

    # Whether the rows are independent, so that ℓ has a term for each and a weight of 2 is a row seen twice.
    independent = False
    in_order = False  # Whether the rows are in order of time.

    def smaller(self, data: Data, simulate: Simulator | None) -> Iterator[Data]:
        """Smaller data sets that may show the same fault, the smallest first."""
        if simulate is None:
            return
        for divisor in (32, 16, 8, 4, 2, 1.5, 1.2):
            size = int(data.size / divisor)
            if size:
                yield simulate(size)
                yield simulate(size)

    def rearrangements(self, data: Data, rng: Generator) -> list[Callable[[], Data]]:
        """Each function makes another data set that has the same estimate."""
        return []

    def resampled(self, data: Data, rng: Generator, size: int) -> Data | None:
        """Another data set from the same source, made of this one's rows and as near to the size as they allow."""
        return None

    def merged(self, data: Data) -> Data:
        """Data with the same likelihood, in as few rows as possible."""
        return data


def _without_runs(count: int) -> Iterator[np.ndarray]:
    """Masks over `count` items: the first few alone, and then all but a half, a quarter and so on."""
    items = np.arange(count)
    for kept in (3, 4):
        if kept < count // 2:
            yield items < kept
    length = count // 2
    while length:
        # In long data a few places stand for all: what fails there is usually the length itself.
        starts = list(range(0, count, length))[::-1]
        for start in starts[: 12 if count <= 50 else 4]:
            yield (items < start) | (items >= start + length)
        length //= 2


class Exchangeable(Structure):
    """Rows whose order means nothing, but which need not be independent."""

    def smaller(self, data: Data, simulate: Simulator | None) -> Iterator[Data]:
        return map(data.take, _without_runs(data.n))

    def rearrangements(self, data: Data, rng: Generator) -> list[Callable[[], Data]]:
        return [lambda: data.take(rng.permutation(data.n)), lambda: data.take(np.arange(data.n)[::-1])]

    def resampled(self, data: Data, rng: Generator, size: int) -> Data | None:
        """Rows drawn with replacement, in the order in which they came."""
        return data.take(np.sort(rng.integers(data.n, size=size)))


class Rows(Exchangeable):
    """Independent rows."""

    independent = True

    def rearrangements(self, data: Data, rng: Generator) -> list[Callable[[], Data]]:
        reorderings = super().rearrangements(data, rng)
        if data.n > _MOST_REPEATED:
            return reorderings
        return [*reorderings, lambda: data.take(np.tile(np.arange(data.n), 2))]

    def merged(self, data: Data) -> Data:
        return data.distinct()


class RiskSets(Exchangeable):
    """Lifetimes of which only the order counts, as in Cox's model."""

    def rearrangements(self, data: Data, rng: Generator) -> list[Callable[[], Data]]:
        def ranked() -> Data:
            times = np.unique(data.y if data.entry is None else [data.y, data.entry])
            entry = None if data.entry is None else 1.0 + np.searchsorted(times, data.entry)
            return replace(data, y=1.0 + np.searchsorted(times, data.y), entry=entry)

        return [*super().rearrangements(data, rng), ranked]


class Groups(Exchangeable):
    """Rows in independent groups."""

    def smaller(self, data: Data, simulate: Simulator | None) -> Iterator[Data]:
        labels, members = np.unique(data.groups, return_inverse=True)
        for kept in _without_runs(len(labels)):
            yield data.take(kept[members])
        yield from super().smaller(data, simulate)

    def rearrangements(self, data: Data, rng: Generator) -> list[Callable[[], Data]]:
        def renamed() -> Data:
            labels, members = np.unique(data.groups, return_inverse=True)
            return replace(data, groups=7.0 + 3 * rng.permutation(len(labels))[members])

        return [*super().rearrangements(data, rng), renamed]


class Series(Structure):
    """Values in order of time, each of which may depend on those before."""

    in_order = True

    def smaller(self, data: Data, simulate: Simulator | None) -> Iterator[Data]:
        length = data.n // 2
        while length:
            yield data.take(slice(None, -length))
            yield data.take(slice(length, None))
            length //= 2

    def resampled(self, data: Data, rng: Generator, size: int) -> Data | None:
        """One stretch of the series."""
        if size >= data.n:
            return None
        start = rng.integers(data.n - size + 1)
        return data.take(slice(start, start + size))


OPAQUE, ROWS, RISK_SETS, GROUPS, SERIES = Structure(), Rows(), RiskSets(), Groups(), Series()
