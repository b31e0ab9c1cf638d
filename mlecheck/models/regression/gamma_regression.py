from collections.abc import Iterator

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Shape
from mlecheck.models.families import gamma
from mlecheck.models.regression._design import Coefficients, predictor
from mlecheck.models.regression._dispersed import MeanAndPrecision
from mlecheck.models.regression._fitting import Basis
from mlecheck.models.regression._links import LOG
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.numerics.special import gamma_remainder, log_gamma_kernel, remainder_derivatives
from mlecheck.numerics.tails import log_gamma_tail
from mlecheck.numerics.types import Array, Params


def _standardised(y: Array, eta: Array, shape: Array) -> tuple[Array, Array]:
    """y / scale and its log, which is finite even where the mean overflows."""
    log_ratio = np.log(y) - eta
    return shape * np.exp(log_ratio), log_ratio + np.log(shape)


class GammaRegression(MeanAndPrecision):
    """y is gamma with this shape, and log mean = x · coef."""

    name = "gamma_regression"
    family, on, link = gamma.MODEL, "scale", LOG
    parameters = {"coef": Coefficients(), "shape": Shape()}
    needs = "the columns of x must be independent, and must not fit log y exactly"
    siblings = {"weibull_regression": "the fit of the weibull_regression family"}

    def to_family(self, eta: Array, **others: Array) -> Params:
        return others | {"scale": np.exp(eta) / others["shape"]}

    def logpdf(self, y: Array, eta: Array, shape: Array) -> Array:
        return log_gamma_kernel(shape, *_standardised(y, eta, shape)) - np.log(y)

    def logsf(self, y: Array, eta: Array, shape: Array) -> Array:
        return log_gamma_tail(shape, *_standardised(y, eta, shape), True)

    def logcdf(self, y: Array, eta: Array, shape: Array) -> Array:
        return log_gamma_tail(shape, *_standardised(y, eta, shape), False)

    def density_derivatives(self, y: Array, eta: Array, shape: Array) -> Derivatives:
        log_ratio = np.log(y) - eta
        by_eta = shape * np.expm1(log_ratio)
        kernel, (first, second) = shape * log_ratio - by_eta, remainder_derivatives(shape)
        by_shape = kernel - first
        return kernel - gamma_remainder(shape), [by_eta, by_shape], [[by_eta + shape], [-by_eta, second - by_shape]]

    def expected(self, data: Data, eta: Array, shape: Array) -> Triangle:
        return [[shape], [0.0, remainder_derivatives(shape)[1]]]

    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        """Least squares on the logs, and then the gamma fit of what is left."""
        logs = data.less_offset(np.nan_to_num(np.log(data.as_exact().y), neginf=0.0))
        residuals = logs - np.matvec(data.x, fixed["coef"] if "coef" in fixed else basis.least_squares(logs))
        largest = residuals.max(axis=-1)
        shift = largest + np.log(data.mean(np.exp(residuals.T - largest).T))
        residuals = residuals if "coef" in fixed else (residuals.T - shift).T
        shape = gamma.shape_for_log_ratio(data.mean(np.expm1(residuals) - residuals))
        return {"coef": basis.least_squares((logs.T + shift).T), "shape": shape}

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        yield "shape holds the dispersion. The shape is 1 / dispersion.", best | {"shape": 1 / best["shape"]}
        log_ratio = np.log(data.y) - predictor(data, best["coef"])
        sums = {
            "the method of moments, from Pearson's χ² as a GLM's summary does": np.expm1(log_ratio) ** 2,
            "the deviance": 2 * (np.expm1(log_ratio) - log_ratio),
        }
        for source, squares in sums.items():
            for count in (data.count - data.dim, data.n - data.dim, data.count):
                text = f"the shape comes from {source}. That is not its MLE, which MASS::gamma.shape finds in R."
                yield text, best | {"shape": count / data.total(squares)}
        moved = self.add_to_predictor(best, "coef", -np.log(best["shape"]))
        yield "x · coef is the log of the scale. It should be the log of the mean, which is shape · scale.", moved
        yield from super().mistakes(data, best, answer)


MODEL = GammaRegression()
