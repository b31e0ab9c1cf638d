from collections.abc import Iterator

import numpy as np
from scipy import special

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Shape
from mlecheck.models.families import beta
from mlecheck.models.regression._design import Coefficients, predictor
from mlecheck.models.regression._dispersed import MeanAndPrecision
from mlecheck.models.regression._fitting import Basis
from mlecheck.models.regression._links import LOGIT
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.numerics.special import gamma_remainder, remainder_derivatives
from mlecheck.numerics.types import Array, Params

_FAR = 600.0  # Past this eta, a or b underflows, and the log-density falls as |eta| rises to every digit.


def _information(mean: Array, complement: Array, precision: Array, second_a: Array, second_b: Array) -> Triangle:
    by_eta = complement * complement * second_a + mean * mean * second_b + precision * mean * complement
    by_precision = second_a + second_b - remainder_derivatives(precision)[1]
    return [[by_eta], [complement * second_a - mean * second_b, by_precision]]


class BetaRegression(MeanAndPrecision):
    """y is beta, with logit mean = x · coef and precision = a + b."""

    name = "beta_regression"
    family, on, link = beta.MODEL, "a", LOGIT
    # Below these precisions, many draws are within rounding of 1.
    parameters = {"coef": Coefficients(), "precision": Shape(ordinary=(5.0, 100.0), extreme=(1.0, 1e4))}
    needs = "the columns of x must be independent, and must not fit logit y exactly"
    multimodal = True

    def to_family(self, eta: Array, **others: Array) -> Params:
        return {"a": others["precision"] * special.expit(eta), "b": others["precision"] * special.expit(-eta)}

    def logpdf(self, y: Array, eta: Array, precision: Array) -> Array:
        bounded = np.maximum(np.minimum(eta, _FAR), -_FAR)
        return super().logpdf(y, bounded, precision=precision) - abs(eta - bounded)

    def density_derivatives(self, y: Array, eta: Array, precision: Array) -> Derivatives:
        bounded = np.clip(eta, -_FAR, _FAR)
        mean, complement = 1 / (1 + np.exp(-bounded)), 1 / (1 + np.exp(bounded))
        a, b = precision * mean, precision * complement
        kernel_a, kernel_b = a * np.log(y / mean), b * np.log((1 - y) / complement)
        (first_a, second_a), (first_b, second_b) = remainder_derivatives(a), remainder_derivatives(b)
        by_a, by_b = kernel_a - first_a, kernel_b - first_b
        by_eta, by_precision = complement * by_a - mean * by_b, by_a + by_b + remainder_derivatives(precision)[0]
        (eta_curvature,), (cross, precision_curvature) = _information(mean, complement, precision, second_a, second_b)
        value = (
            kernel_a
            + kernel_b
            + gamma_remainder(precision)
            - gamma_remainder(a)
            - gamma_remainder(b)
            - abs(eta - bounded)
        )
        curvature = [
            [eta_curvature - (complement - mean) * by_eta],
            [cross - by_eta, precision_curvature - by_precision],
        ]
        return value, [by_eta, by_precision], curvature

    def expected(self, data: Data, eta: Array, precision: Array) -> Triangle:
        mean, complement = special.expit(eta), special.expit(-eta)
        return _information(
            mean, complement, precision, *(remainder_derivatives(precision * share)[1] for share in (mean, complement))
        )

    def eta_information(self, data: Data, params: Params) -> Array:
        # This is within a quarter of the information, and needs no trigamma function.
        eta, precision = self.by_row(data, params)
        return 0.6 + precision / (2 + 2 * np.cosh(eta))

    def _pearson(self, data: Data, coef: Array) -> Array:
        """The sum of squared residuals over mean · (1 - mean), each of which should be 1 / (1 + precision)."""
        mean = np.clip(special.expit(predictor(data, coef)), 1e-10, 1 - 1e-10)
        return data.total((data.y - mean) ** 2 / (mean * (1 - mean)))

    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        """Least squares on the logits, and the precision by moments."""
        exact = data.as_exact()
        # The logit of a value next to 0 or 1 says little about its mean.
        margin = 0.1 * np.minimum(np.median(exact.y), 1 - np.median(exact.y)) * np.ptp(exact.y)
        logits = special.logit(np.clip(exact.y, margin, 1 - margin))
        coef = fixed.get("coef", basis.least_squares(data.less_offset(logits)))
        return {"coef": coef, "precision": np.maximum(data.count / self._pearson(exact, coef) - 1, 1.0)}

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        precision = best["precision"]
        for dispersion in (1 / precision, 1 / (1 + precision)):
            yield "precision holds a dispersion. The precision is a + b.", best | {"precision": dispersion}
        for coef in (best["coef"], answer["coef"]):
            for count in (data.count, data.count - data.dim):
                moments = {"coef": coef, "precision": count / self._pearson(data, coef) - 1}
                yield "the precision comes from the method of moments, not from maximum likelihood.", moments
        yield from super().mistakes(data, best, answer)


MODEL = BetaRegression()
