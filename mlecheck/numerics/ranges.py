"""Sums over ranges that overlap, such as the stretches of time for which each row is at risk.

A difference of cumulative sums would lose every digit of a small sum that follows a large value. Here nothing is
subtracted: each range is cut at the one point where it crosses from an aligned block of 2ᵏ places to the next, which
leaves the tail of one block and the head of the other (a disjoint sparse table, worked through one level at a time).
For N ranges over T places that takes time N + T log T, and memory N + T.
"""

from typing import NamedTuple

import numpy as np

from mlecheck.numerics.types import Array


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


def _nothing(plus: np.ufunc, like: Array, length: int) -> Array:
    return np.full_like(like, plus.identity, shape=(*like.shape[:-1], length))


class Ranges:
    """Range i holds the places from `start[i]` up to `stop[i] - 1`, out of `length`. `stop` must not increase.

    Values lie along the last axis. `plus` is `np.add`, or `np.logaddexp` for values that are given as logs.
    """

    def __init__(self, start: Array, stop: Array, length: int) -> None:
        self.count, self.length = len(stop), length
        late = np.flatnonzero((start > 0) & (stop > start))
        # Ranges that start at 0 need only one cumulative sum, in which the others take no part.
        self.early = start == 0 if start.any() else None
        self.stop = stop if self.early is None else np.where(self.early, stop, 0)
        self.reaching = self.count - np.bincount(stop, minlength=length + 1).cumsum()[:length]
        self.padded = 1 << length.bit_length()
        self.pieces = []
        levels = np.frexp(start[late] ^ (stop[late] - 1))[1]
        for level in np.unique(levels).tolist():
            ranges, width = late[levels == level], 1 << max(level - 1, 0)
            self.pieces.append(_pieces(width, 1, ranges, start))
            if level:
                self.pieces.append(_pieces(width, -1, ranges, stop - 1))

    def at_places(self, plus: np.ufunc, values: Array) -> Array:
        """For each place, the sum of the values of the ranges that hold it."""
        early = values if self.early is None else np.where(self.early, values, plus.identity)
        totals = np.take(_running(plus, early), self.reaching, axis=-1)
        for piece in self.pieces:
            table = _nothing(plus, values, self.padded)
            table[..., piece.places[piece.firsts]] = plus.reduceat(values[..., piece.ranges], piece.firsts, axis=-1)
            totals = plus(totals, _accumulate(plus, table, piece.width, piece.direction)[..., : self.length])
        return totals

    def over_ranges(self, plus: np.ufunc, values: Array) -> Array:
        """For each range, the sum of the values of the places that it holds."""
        totals = np.take(_running(plus, values), self.stop, axis=-1)
        if self.pieces:
            table = np.concatenate([values, _nothing(plus, values, self.padded - self.length)], axis=-1)
        for piece in self.pieces:
            sums = _accumulate(plus, table, piece.width, -piece.direction)[..., piece.places]
            totals[..., piece.ranges] = plus(totals[..., piece.ranges], sums)
        return totals


def _running(plus: np.ufunc, values: Array) -> Array:
    """The sums of the first 0, 1, 2, … values."""
    return plus.accumulate(np.concatenate([_nothing(plus, values, 1), values], axis=-1), axis=-1)
