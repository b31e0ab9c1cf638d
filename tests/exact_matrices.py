"""Determinants and minors in exact fractions: a route that shares nothing with mlecheck's."""

import math
from fractions import Fraction

import numpy as np

fractions = np.frompyfunc(Fraction, 1, 1)


def _integers(matrix):
    """The matrix as whole numbers, and the denominator that they share."""
    entries = fractions(np.asarray(matrix))
    denominator = math.lcm(*(entry.denominator for entry in entries.flat))
    return np.frompyfunc(int, 1, 1)(entries * denominator), denominator


def _bareiss(whole):
    rows, sign, previous = whole.tolist(), 1, 1
    while rows:
        place = next((i for i, row in enumerate(rows) if row[0]), None)
        if place is None:
            return 0
        (pivot, *top), sign = rows.pop(place), sign * (-1) ** place
        rows = [[(pivot * a - row[0] * b) // previous for a, b in zip(row[1:], top, strict=True)] for row in rows]
        previous = pivot
    return sign * previous


def det(matrix):
    whole, denominator = _integers(matrix)
    return Fraction(_bareiss(whole), denominator ** len(whole))


def signed_minors(matrix):
    whole, denominator = _integers(matrix)
    minors = np.empty(whole.shape, dtype=object)
    for i, j in np.ndindex(whole.shape):
        minor = _bareiss(np.delete(np.delete(whole, i, 0), j, 1))
        minors[i, j] = Fraction((-1) ** (i + j) * minor, denominator ** (len(whole) - 1))
    return minors


def inverse(matrix):
    """By Gauss-Jordan elimination."""
    size = len(matrix)
    work = fractions(np.hstack([matrix, np.eye(size)]))
    for k in range(size):
        place = k + np.flatnonzero(work[k:, k])[0]
        work[[k, place]] = work[[place, k]]
        row = work[k] / work[k, k]
        work -= np.outer(work[:, k], row)
        work[k] = row
    return work[:, size:]
