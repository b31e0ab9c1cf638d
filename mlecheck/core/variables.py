"""The parts of a data set whose values a regime may alter: what is modelled, and any regressors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.summaries import typical_spread
from mlecheck.core.support import Support
from mlecheck.numerics.types import Array, Flags, Number, Params

if TYPE_CHECKING:
    from mlecheck.core.model import Model


class Variable(ABC):
    """One number, or one row of numbers, for each observation."""

    column: str  # The column of `Data` that holds it.
    words: str  # What a message calls it.
    support: Support
    shifts: bool  # Whether adding a constant to it only moves the parameters.
    rescales: bool  # Whether changing its units only moves the parameters.
    rotates = False  # Whether `factor` may be a matrix.

    def values(self, data: Data) -> Array:
        return getattr(data, self.column)

    def with_values(self, data: Data, values: Array) -> Data:
        columns: dict[str, Any] = {self.column: values}
        return replace(data, **columns)

    def spread(self, data: Data) -> float:
        """A length typical of its values, never 0."""
        values = self.values(data)
        if values.ndim == 1:
            return typical_spread(values)
        return float(values.std(axis=0).mean()) if values.size and np.ptp(values, axis=0).any() else 1.0

    def choose_columns(self, rng: Generator, data: Data) -> Flags:
        """Which of its columns to make hard. Unless they can have units of their own, it is all of them."""
        return np.True_

    def far_from_zero(self, data: Data, distance: float) -> tuple[float, float]:
        """The shift and the factor that put the values this many of their own scales from zero."""
        return distance * self.spread(data), 1.0

    def fewer_columns(self, data: Data) -> Iterator[Data]:
        """The data with some of this variable's columns left out."""
        return iter(())

    @abstractmethod
    def transform_data(self, data: Data, shift: Number, factor: Any) -> Data:
        """The data with `shift + factor * values` in place of the values."""

    @abstractmethod
    def transform_params(self, params: Params, shift: Number, factor: Any) -> Params:
        """Some or all of the parameters, for the data that `transform_data` gives."""


class Response(Variable):
    """What the model gives the distribution of."""

    def __init__(self, model: Model) -> None:
        self.model, self.support = model, model.support
        self.column = "y" if "y" in model.arguments else "x"
        self.words = "the response" if self.column == "y" else "the data"
        # A density in single precision cannot tell apart values that lie far from zero.
        self.shifts = model.shifts and not model.built_from.single_precision
        self.rescales, self.rotates = model.rescales, model.rotates

    def fewer_columns(self, data: Data) -> Iterator[Data]:
        values = self.values(data)
        if values.ndim == 2:
            for count in fewer(values.shape[1], self.model.dims[0]):
                yield self.with_values(data, self.support.tidy(values[:, :count]))

    def transform_data(self, data: Data, shift: Number, factor: Any) -> Data:
        if np.ndim(factor) == 2:
            return self.with_values(data, shift + self.values(data) @ factor.T)
        names = [name for name in (self.column, "upper", "entry") if getattr(data, name) is not None]
        moved: dict[str, Any] = {name: shift + factor * getattr(data, name) for name in names}
        window = data.window and (shift + factor * data.window[0], shift + factor * data.window[1])
        return replace(data, window=window, **moved)

    def transform_params(self, params: Params, shift: Number, factor: Any) -> Params:
        return self.model.transform_params(params, shift, factor)


def fewer(count: int, least: int) -> list[int]:
    """Numbers of columns to try in place of `count`, the fewest first."""
    return [kept for kept in dict.fromkeys((least, count // 2, count - 1)) if least <= kept < count]
