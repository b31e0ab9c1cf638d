"""The regressors of a design matrix, as values that a regime may alter."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.support import VECTORS
from mlecheck.core.variables import Variable, fewer
from mlecheck.numerics.types import Array, Number, Params
from mlecheck.numerics.whitening import whiten
lazy from mlecheck.models.regression._design import DesignModel

_WORST_CONDITION = 1e10
_ILL_CONDITIONED = 1e3  # Below this condition number, an easier design that a fitter gets right proves only luck.


class Regressors(Variable):
    """Every column of `x` but the intercept's."""

    column = "x"
    words = "a column"
    support = VECTORS
    shifts = rescales = True

    def __init__(self, model: DesignModel) -> None:
        self.model = model
        self.first = 1 if model.intercept else 0

    def values(self, data: Data) -> Array:
        return data.x[:, self.first :]

    def with_values(self, data: Data, values: Array) -> Data:
        return replace(data, x=np.c_[data.x[:, : self.first], values])

    def choose_columns(self, rng: Generator, data: Data) -> Array:
        """One regressor, or all of them."""
        count = data.dim - self.first
        return (np.arange(count) == rng.integers(count or 1)) | (rng.random() < 0.4)

    def far_from_zero(self, data: Data, distance: float) -> tuple[float, float]:
        # The design's condition number is about distance² · factor, and must stay one that can be answered.
        factor = min(1.0, _WORST_CONDITION / distance**2)
        return distance * factor, factor

    def fewer_columns(self, data: Data) -> Iterator[Data]:
        return (replace(data, x=data.x[:, :count]) for count in fewer(data.dim, self.model.dims[0]))

    def transform_data(self, data: Data, shift: Number, factor: Number) -> Data:
        return self.with_values(data, shift + factor * self.values(data))

    def transform_params(self, params: Params, shift: Number, factor: Number) -> Params:
        """The parameters that give the same linear predictors."""
        for name in self.model.coefficients:
            if name in params:
                slopes = params[name][self.first :].T / factor
                params = params | {name: np.concatenate([params[name][: self.first], slopes.T])}
                params = self.model.add_to_predictor(params, name, -np.sum(shift * slopes, axis=-1))
        return params


def with_intercept(data: Data, intercept: bool) -> Array:
    """x, after a column of ones if it has no `intercept` of its own. Such a model absorbs a constant all the same."""
    return data.x if intercept else np.c_[np.ones(data.n), data.x]


def easier_designs(data: Data, intercept: bool) -> Iterator[tuple[str, Data]]:
    """An ill-conditioned design with its columns rescaled, then centred too, then made orthogonal."""
    x = with_intercept(data, intercept)
    factor, inverse = whiten(x, data.weights)
    if np.linalg.cond(factor) < _ILL_CONDITIONED:
        return
    centred = x - x.mean(axis=0)
    designs = {
        "it depends on the columns' units: the answer is right after rescaling them.": x / np.abs(x).max(axis=0),
        "a column is far from zero, and the answer is right after standardising. Subtract its mean first.": (
            centred / centred.std(axis=0)
        ),
        "the columns are nearly collinear, and the answer is right for orthogonal ones. Solve by QR.": (
            x @ inverse * data.count**0.5
        ),
    }
    for cause, design in designs.items():
        design[:, 0] = x[:, 0]
        if np.linalg.cond(design) < _ILL_CONDITIONED:
            yield cause, replace(data, x=design if intercept else design[:, 1:])
