"""The regressors of a design matrix, as values that a regime may alter."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.support import VECTORS
from mlecheck.core.variables import Variable, fewer
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten

_WORST_CONDITION = 1e10
_ILL_CONDITIONED = 1e3  # Below this condition number, an easier design that a fitter gets right proves only luck.


class Regressors(Variable):
    """Every column of `x` but the first, which is the intercept's. A design has at `least` so many columns."""

    column = "x"
    words = "a column"
    support = VECTORS
    shifts = rescales = True

    def __init__(self, least: int) -> None:
        self.least = least

    def values(self, data: Data) -> Array:
        return data.x[:, 1:]

    def with_values(self, data: Data, values: Array) -> Data:
        return replace(data, x=np.c_[data.x[:, :1], values])

    def choose_columns(self, rng: Generator, data: Data) -> Array:
        """One regressor, or all of them."""
        count = data.dim - 1
        return (np.arange(count) == rng.integers(count or 1)) | (rng.random() < 0.4)

    def far_from_zero(self, data: Data, distance: float) -> tuple[float, float]:
        # The design's condition number is about distance² · factor, and must stay one that can be answered.
        factor = min(1.0, _WORST_CONDITION / distance**2)
        return distance * factor, factor

    def fewer_columns(self, data: Data) -> Iterator[Data]:
        return (replace(data, x=data.x[:, :count]) for count in fewer(data.dim, self.least))

    def transform_data(self, data: Data, shift: Array, factor: Array) -> Data:
        return self.with_values(data, shift + factor * self.values(data))

    def transform_params(self, params: Params, shift: Array, factor: Array) -> Params:
        """The coefficients that give the same linear predictor."""
        if "coef" not in params:
            return params
        intercept, slopes = params["coef"][0], params["coef"][1:] / factor
        return params | {"coef": np.append(intercept - np.sum(shift * slopes), slopes)}


def easier_designs(data: Data) -> Iterator[tuple[str, Data]]:
    """An ill-conditioned design with its columns rescaled, then centred too, then made orthogonal."""
    x = data.x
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
            yield cause, replace(data, x=design)
