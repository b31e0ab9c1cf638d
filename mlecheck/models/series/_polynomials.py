"""Lag polynomials 1 - c₁ B - c₂ B² - ..., given by their coefficients c along the last axis."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.interval import Interval
from mlecheck.numerics.types import Array

ON_THE_CIRCLE = 1e-6  # A root this near the unit circle is on it, but for rounding.


def from_partial(partial: Array) -> Array:
    """The coefficients of the autoregression with these partial autocorrelations, by the Durbin–Levinson recursion."""
    coefficients = partial.copy()
    for k in range(1, partial.shape[-1]):
        coefficients[..., :k] -= partial[..., k, None] * coefficients[..., k - 1 :: -1]
    return coefficients


def to_partial(coefficients: Array, largest: float = np.inf) -> Array:
    """The inverse of `from_partial`. Each partial autocorrelation is cut back to ± `largest`."""
    partial = coefficients.astype(float)
    for k in range(partial.shape[-1] - 1, 0, -1):
        last = partial[..., k, None].clip(-largest, largest)
        earlier, mirrored = partial[..., :k], partial[..., k - 1 :: -1]
        partial[..., :k] = (earlier + last * mirrored) / (1 - last * last)
    return partial.clip(-largest, largest)


@np.errstate(all="ignore")
def is_stable(coefficients: Array, radius: float = 1.0) -> Array:
    """Whether the reciprocal of every root lies within this radius."""
    scaled = coefficients / radius ** np.arange(1, coefficients.shape[-1] + 1)
    return (np.abs(to_partial(scaled)) < 1).all(axis=-1)


def reciprocal_roots(coefficients: Array) -> Array:
    return np.roots(np.append(1.0, -coefficients))


def from_reciprocal_roots(roots: Array) -> Array:
    return -np.atleast_1d(np.poly(roots)).real[1:]


def draw_roots(rng: Generator, order: int, level: float) -> Array:
    """Reciprocal roots, real or in conjugate pairs, 0.3 to 0.85 from 0. `level` places the first."""
    roots: list[complex] = []
    while len(roots) < order:
        root = np.copysign(0.3 + 1.1 * abs(level - 0.5), level - 0.5)
        if order - len(roots) > 1 and rng.random() < 0.6:
            root = root * np.exp(1j * rng.uniform(0.3, np.pi / 2))
            roots.append(root.conjugate())
        roots.append(root)
        level = rng.random()
    return np.array(roots)


@dataclass(frozen=True)
class Stationary(Interval):
    """The coefficients of a stationary autoregression."""

    @property
    def words(self) -> str:
        return "stationary, with every root of its polynomial outside the unit circle"

    def contains(self, value: Array) -> Array:
        return is_stable(value)

    def interior(self, value: Array) -> Array:
        return is_stable(value)
