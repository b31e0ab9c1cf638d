"""Who is at risk at each event of Cox's model, and sums over them that neither overflow nor cancel."""

from collections.abc import Callable

import numpy as np

from mlecheck.core.data import Data
from mlecheck.numerics.precise import as_floats
from mlecheck.numerics.ranges import Ranges
from mlecheck.numerics.types import Array

# Logs that span more than this cannot share one scale in float64, and are added as logs.
_WIDEST = 600.0

type Summation = Callable[[np.ufunc, Array], Array]


class RiskSets:
    """The `rows` that are ever at risk, latest first, and the `events` among them, as places in `rows`.

    Each event has a denominator: the sum over the rows at risk at its time. By Efron's rule, the j-th of d tied
    events counts those d at the share 1 - j/d. Each event's denominator carries their mean weight.
    """

    def __init__(self, data: Data, efron: bool) -> None:
        y = as_floats(data.y)
        rows = np.argsort(-y)
        if data.weights is not None:
            rows = rows[as_floats(data.weights)[rows] > 0]
        died = np.ones(len(rows), bool) if data.censored is None else ~data.censored[rows]
        times, self.ties = np.unique(y[rows[died]], return_counts=True)
        # A row is at risk at the distinct times from `start` to `stop - 1`. An entry of 0 is no delay.
        stop = np.searchsorted(times, y[rows], "right")
        start = np.zeros_like(stop)
        if data.entry is not None:
            entry = as_floats(data.entry)[rows]
            start = np.where(entry == 0, 0, np.searchsorted(times, entry, "right"))
        self.shared = efron and bool((self.ties > 1).any())  # Whether some denominator counts a row in part.
        order = np.flatnonzero(stop > start)
        if self.shared:  # Rows that fail at a time are then summed apart from those that outlive it.
            order = order[np.argsort(2 * -stop[order] + died[order], kind="stable")]
        self.rows, self.start, self.stop, died = rows[order], start[order], stop[order], died[order]
        self.ranges = Ranges(self.start, self.stop - died if self.shared else self.stop, len(times))
        self.events = np.flatnonzero(died)[::-1]
        self.time = self.stop[self.events] - 1
        self.firsts = self.ties.cumsum() - self.ties

        self.weights = None if data.weights is None else data.weights[self.rows]
        self.event_weights = np.ones(len(self.events)) if self.weights is None else self.weights[self.events]
        self.mean_weights = self.event_weights if self.weights is None else self.mean_over_ties(self.event_weights)
        if self.shared:
            tied = self.ties[self.time]
            left = tied - (np.arange(len(self.events)) - self.firsts[self.time])
            self.share = (left + 0 * data.y[0]) / tied  # In the precision of the data.

    def mean_over_ties(self, values: Array) -> Array:
        """For each event, the mean of the values of the events at its time."""
        return (np.add.reduceat(values, self.firsts, axis=-1) / self.ties)[..., self.time]

    def _in_part(self, plus: np.ufunc, values: Array) -> Array:
        return values * self.share if plus is np.add else values + np.log(self.share)

    def over_rows(self, plus: np.ufunc, values: Array) -> Array:
        """For each event, the sum of the values of the rows in its denominator."""
        totals = self.ranges.at_places(plus, values)
        if len(self.events) == len(self.ties):
            return totals
        totals = np.take(totals, self.time, axis=-1)
        if not self.shared:
            return totals
        failing = plus.reduceat(np.take(values, self.events, axis=-1), self.firsts, axis=-1)
        return plus(totals, self._in_part(plus, np.take(failing, self.time, axis=-1)))

    def over_events(self, plus: np.ufunc, values: Array) -> Array:
        """For each row, the sum of the values of the events whose denominators hold it."""
        untied = len(self.events) == len(self.ties)
        totals = self.ranges.over_ranges(plus, values if untied else plus.reduceat(values, self.firsts, axis=-1))
        if self.shared:
            own = plus.reduceat(self._in_part(plus, values), self.firsts, axis=-1)
            totals[..., self.events] = plus(totals[..., self.events], own[..., self.time])
        return totals

    def comparisons(self) -> tuple[Array, Array, Array]:
        """Pairs of an event and a row at risk at its time, with whether both fail then.

        They are far fewer than all such pairs, but a predictor that ranks the event at least as high in each of
        these, and equal where both fail, does so in all.
        """
        leader = self.events[self.firsts]  # One event stands for each time.
        rows, time = np.arange(len(self.rows)), self.stop - 1
        equal = np.zeros(len(rows), bool)
        equal[self.events] = True
        pairs = [(leader[time], rows, equal)]
        # A row that ranks below a leader ranks below every earlier one at whose time that leader was at risk.
        time = np.where(leader[time] == rows, time, self.start[leader[time]]) - 1
        while (left := time >= self.start[rows]).any():
            rows, time = rows[left], time[left]
            pairs.append((leader[time], rows, np.zeros(len(rows), bool)))
            time = self.start[leader[time]] - 1
        events, rows, equal = map(np.concatenate, zip(*pairs, strict=True))
        return events[events != rows], rows[events != rows], equal[events != rows]


def _is_narrow(logs: Array) -> bool:
    return bool((logs.max(axis=-1) - logs.min(axis=-1) < _WIDEST).all())


def log_sums(summation: Summation, logs: Array) -> Array:
    """The logs of sums, from the logs of what is summed."""
    if not _is_narrow(logs):
        return summation(np.logaddexp, logs)
    top = logs.max(axis=-1, keepdims=True)
    return np.log(summation(np.add, np.exp(logs - top))) + top


def log_sums_and_means(summation: Summation, logs: Array, columns: Array) -> tuple[Array, Array]:
    """`log_sums`, and the mean of each column under the weights exp(logs). Columns lie along the first axis."""
    floor = columns.min(axis=-1, keepdims=True) - 1
    positive = np.ones((len(columns) + 1, len(logs)))
    np.subtract(columns, floor, out=positive[1:])
    if _is_narrow(logs):
        top = logs.max()
        positive *= np.exp(logs - top)
        sums = summation(np.add, positive)
        return np.log(sums[0]) + top, sums[1:] / sums[0] + floor
    sums = summation(np.logaddexp, logs + np.log(positive))
    return sums[0], np.exp(sums[1:] - sums[0]) + floor
