"""Sums over ranges that overlap, such as the stretches of time for which each row is at risk.

A difference of cumulative sums is quick, but loses every digit of a small sum that follows a large value. So it is used
only where it keeps enough. Otherwise nothing is subtracted: each range is cut where it crosses from one aligned block
of 2ᵏ places to the next, which leaves the tail of one block and the head of the other (a disjoint sparse table, worked
through one level at a time). For N ranges over T places that takes time N + T log T, and memory N + T.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlecheck.numerics.types import Array

_LEAST_KEPT = 1e-5  # The share of a cumulative sum that a difference must keep.


class _Pieces(NamedTuple):
    """Pieces that each run from a place to one end of its block of `width` places. They are sorted by place."""

    width: int
    direction: int  # 1 if they run to the block's last place, and -1 if to its first.
    ranges: Array
    places: Array
    firsts: Array  # Where each distinct place begins in `places`.


def _pieces(width: int, direction: int, ranges: Array, places: Array) -> _Pieces:
    ranges = ranges[np.argsort(places[ranges])]
    return _Pieces(width, direction, ranges, places[ranges], np.flatnonzero(np.diff(places[ranges], prepend=-1)))


def _accumulate(plus: np.ufunc, table: Array, width: int, direction: int) -> Array:
    """Cumulative sums that start afresh in each block."""
    blocks = table.reshape(*table.shape[:-1], -1, width)
    return plus.accumulate(blocks[..., ::direction], axis=-1)[..., ::direction].reshape(table.shape)


def _empty_sums(plus: np.ufunc, like: Array, length: int) -> Array:
    return np.full_like(like, plus.identity, shape=(*like.shape[:-1], length))


def _cumulative(plus: np.ufunc, values: Array) -> Array:
    """The sums of the first 0, 1, 2, … values."""
    return plus.accumulate(np.concatenate([_empty_sums(plus, values, 1), values], axis=-1), axis=-1)


def _count_after(ends: Array, length: int) -> Array:
    """For each place, how many of the ends lie after it."""
    return len(ends) - np.bincount(ends, minlength=length + 1).cumsum()[:length]


class Ranges:
    """Range i holds the places from `start[i]` up to `stop[i] - 1`, out of `length`. `stop` must not increase.

    Values are positive, and lie along the last axis. `plus` is `np.add`, or `np.logaddexp` if they are given as logs.
    """

    def __init__(self, start: Array, stop: Array, length: int) -> None:
        self.start, self.stop, self.length = start, stop, length
        self.padded = 1 << length.bit_length()
        self.unfinished = _count_after(stop, length)
        late = np.flatnonzero(start)
        self.late = late[np.argsort(-start[late])]  # The ranges that do not start at 0, the last to start first.
        self.waiting = _count_after(start[late], length)

    @cached_property
    def _cut(self) -> list[_Pieces]:
        """The late ranges, in pieces."""
        start, last, pieces = self.start, self.stop - 1, []
        late = self.late[last[self.late] >= start[self.late]]
        levels = np.frexp(start[late] ^ last[late])[1]
        for level in np.unique(levels).tolist():
            ranges, width = late[levels == level], 1 << max(level - 1, 0)
            pieces.append(_pieces(width, 1, ranges, start))
            if level:
                pieces.append(_pieces(width, -1, ranges, last))
        return pieces

    def at_places(self, plus: np.ufunc, values: Array) -> Array:
        """For each place, the sum of the values of the ranges that hold it."""
        totals = np.take(_cumulative(plus, values), self.unfinished, axis=-1)
        if not len(self.late):
            return totals
        if plus is np.add:
            left = totals - np.take(_cumulative(plus, np.take(values, self.late, axis=-1)), self.waiting, axis=-1)
            if (left >= _LEAST_KEPT * totals).all():
                return left
        totals = np.take(_cumulative(plus, np.where(self.start, plus.identity, values)), self.unfinished, axis=-1)
        for piece in self._cut:
            table = _empty_sums(plus, values, self.padded)
            table[..., piece.places[piece.firsts]] = plus.reduceat(values[..., piece.ranges], piece.firsts, axis=-1)
            totals = plus(totals, _accumulate(plus, table, piece.width, piece.direction)[..., : self.length])
        return totals

    def over_ranges(self, plus: np.ufunc, values: Array) -> Array:
        """For each range, the sum of the values of the places that it holds."""
        running = _cumulative(plus, values)
        totals = np.take(running, self.stop, axis=-1)
        if not len(self.late):
            return totals
        if plus is np.add:
            left = totals - np.take(running, self.start, axis=-1)
            if ((left >= _LEAST_KEPT * totals) | (self.start == self.stop)).all():
                return left
        totals[..., self.late] = plus.identity
        table = np.concatenate([values, _empty_sums(plus, values, self.padded - self.length)], axis=-1)
        for piece in self._cut:
            sums = _accumulate(plus, table, piece.width, -piece.direction)[..., piece.places]
            totals[..., piece.ranges] = plus(totals[..., piece.ranges], sums)
        return totals
