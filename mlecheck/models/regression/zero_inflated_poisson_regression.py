from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.data import Data
from mlecheck.core.model import Scenario
from mlecheck.models.families import zero_inflated_poisson
from mlecheck.models.regression._design import Coefficients, predictor
from mlecheck.models.regression._fitting import Basis, SearchResult, best_of, checked, climb, confirm, maximum
from mlecheck.models.regression._links import LOG
from mlecheck.models.regression._monotone import why_monotone
from mlecheck.models.regression._regression import Regression
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.models.regression.poisson_regression import MODEL as POISSON
from mlecheck.numerics.special import log_logistic_cdf
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import orthonormal_unit, whiten

_AT_LIMIT = 0.01  # The variance of the number of extra zeros, below which zero_coef has reached a limit.
_SATURATED = 12.0  # A logit beyond this is on its way to infinity, in a search that found no peak.


@dataclass(frozen=True)
class _ZeroCoefficients(Coefficients):
    """An intercept of -∞ is the limit with no extra zeros."""

    @property
    def words(self) -> str:
        return "finite, but for an intercept of -inf"

    def contains(self, value: Array) -> Array:
        return (value[..., 0] < np.inf) & np.isfinite(value[..., 1:]).all(axis=-1)


class ZeroInflatedPoissonRegression(Regression):
    """y is an extra 0 with log odds x · zero_coef, and otherwise a Poisson count with log rate = x · coef."""

    name = "zero_inflated_poisson_regression"
    family, on, link = zero_inflated_poisson.MODEL, "rate", LOG
    # Extra zeros can be told from a Poisson's own only at moderate rates, and in a fair number of rows.
    parameters = {"coef": Coefficients(intercepts=(1.0, 2.5)), "zero_coef": _ZeroCoefficients(intercepts=(-1.2, 0.4))}
    coefficients = ("coef", "zero_coef")
    row_names = ("eta", "zero_eta")
    sizes, dims, max_dim = (50, 500), (2, 4), 8
    needs = "the columns of x must be independent, and no plane may separate some 0s from all the other counts"
    multimodal = True

    def by_row(self, data: Data, params: Params) -> list[Any]:
        """The offset belongs to the counts alone."""
        coef, zero_coef = self.for_each_row(params).values()
        return [predictor(data, coef), predictor(Data(data.x, 1), zero_coef)]

    def to_family(self, eta: Array, **others: Array) -> Params:
        return {"rate": np.exp(eta), "inflation": special.expit(others["zero_eta"])}

    def logpdf(self, y: Array, eta: Array, zero_eta: Array) -> Array:
        counted = special.log_expit(-zero_eta) + POISSON.logpdf(y, eta)
        return np.where(y > 0, counted, np.logaddexp(special.log_expit(zero_eta), counted))

    def derivatives(self, data: Data, eta: Array, zero_eta: Array) -> Derivatives:
        y, rate, zero = data.y, np.exp(np.minimum(eta, 300.0)), data.y == 0
        log_counted = log_logistic_cdf(-zero_eta)
        extra = -np.expm1(log_counted)
        # Given y, the chances that the row is an extra zero and that it is a count.
        log_odds = np.where(zero, zero_eta + rate, -np.inf)
        odds = np.exp(-abs(log_odds))
        likelier, variance = 1 / (1 + odds), odds / (1 + odds) ** 2
        is_count = np.where(log_odds > 0, odds, 1.0) * likelier
        value = log_counted + np.where(log_odds > 0, zero_eta, y * eta - rate) + np.log1p(odds)
        gradients = [y - is_count * rate, np.where(log_odds > 0, 1.0, odds) * likelier - extra]
        return (
            value,
            gradients,
            [[(is_count - variance * rate) * rate], [-variance * rate, extra * (1 - extra) - variance]],
        )

    def expected(self, data: Data, eta: Array, zero_eta: Array) -> Triangle:
        rate, extra, counted = np.exp(eta), special.expit(zero_eta), special.expit(-zero_eta)
        missing = extra * special.expit(-zero_eta - rate)  # What is lost by not knowing which zeros are extra.
        return [[(counted - missing * rate) * rate], [-missing * rate, extra * counted - missing]]

    def units(self, data: Data, params: Params) -> Params:
        return super().units(data, params) | {"zero_coef": 2 * orthonormal_unit(data.x, data.weights)}

    def fewest(self, dim: int) -> int:
        return 5 * dim

    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        """Least squares on the logs of the counts above 0, and on which rows are 0."""
        positive = Basis(replace(data, weights=np.where(data.y > 0, 1.0, 1e-3) * data.row_weights))
        return POISSON.start(data, {}, positive) | {"zero_coef": basis.least_squares(np.where(data.y > 0, -2.0, 2.0))}

    def _plainly_inflated(self, data: Data, params: Params) -> bool:
        """Whether far more zeros than an edge of the design can hold lie among high rates, mixed with counts."""
        eta, zero_eta = self.by_row(data, params)
        return np.count_nonzero((data.y == 0) & (eta > 1) & (abs(zero_eta) < 2)) > 15 * data.dim

    def _search(self, data: Data, fixed: Params) -> tuple[SearchResult, Params | None]:
        """The highest end of a few searches, and the limit with no extra zeros if that is as high."""
        basis = Basis(data)
        end = climb(self, data, fixed, self.start(data, fixed, basis), basis)
        if end.certain and not fixed and self._plainly_inflated(data, end.params):
            return end, None
        poisson = {"coef": fixed["coef"]} if "coef" in fixed else maximum(POISSON, data, {})
        rare = poisson | {"zero_coef": basis.least_squares(np.full(data.n, -2.0))}
        if "zero_coef" in fixed:
            return best_of(self, data, [end, climb(self, data, fixed, rare, basis)]), None
        limit = poisson | {"zero_coef": np.append(-np.inf, np.zeros(data.dim - 1))}
        floor = float(POISSON.loglik(data, poisson))
        # A steep zero_coef can excuse the few zeros at one edge of the design. Each then gains its Poisson rate.
        gains = np.exp(predictor(data, poisson["coef"])) * data.row_weights * (data.y == 0)
        if not (end.certain and self.loglik(data, end.params) > floor + np.sort(gains)[-3 * data.dim :].sum()):
            rows = data.x @ basis.directions
            starts = [rare]
            for row in np.argsort(-gains * np.vecdot(rows, rows))[:2]:
                nearness = rows @ rows[row] / (rows[row] @ rows[row])
                starts.append(poisson | {"zero_coef": basis.least_squares(8 * nearness - 6)})
            end = best_of(self, data, [end, *(climb(self, data, fixed, start, basis) for start in starts)])
        reachable = self.column_numbers(data)[0] == -1 and data.x[0, 0] > 0  # The limit needs an intercept.
        reached = float(self.loglik(data, end.params))
        return end, limit if reachable and reached < floor + 1e-7 else None

    def estimate(self, data: Data, fixed: Params) -> Params:
        if not fixed and _counts_in_a_plane(data):
            return self.no_estimate(data)
        end, limit = self._search(data, fixed)
        return limit or checked(self, data, fixed, confirm(self, data, fixed, end))

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        """Where every row's chance of an extra zero is 0 or 1, ℓ is flat in zero_coef, and any search stops."""
        zero_eta = self.by_row(data, start)[1]
        if data.total(special.expit(zero_eta) * special.expit(-zero_eta)) < _AT_LIMIT:
            return start if "coef" in held else super().nearest_peak(data, start, ["zero_coef"])
        return super().nearest_peak(data, start, held)

    def why_no_maximum(self, data: Data, fixed: Params) -> str:
        why = super().why_no_maximum(data, fixed)
        if why != self.needs or "zero_coef" in fixed:
            return why
        if not fixed and _counts_in_a_plane(data):
            return "the rows with counts above 0 are too few, or too alike, to determine coef"
        logits = data.x @ self._search(data, fixed)[0].params["zero_coef"]
        cause = why_monotone(
            data.x, np.where(abs(logits) > _SATURATED, np.sign(logits), 0.0), self.column_numbers(data)
        )
        return f"in zero_coef, {cause}" if cause else why

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("boundary", self._few_extra_zeros))

    def _few_extra_zeros(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Few extra zeros or none, so that the maximum can be a plain Poisson regression."""
        truth = self.add_to_predictor(truth, "zero_coef", -2 - 6 * hardness)
        return self.respond(rng, data, truth), truth

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        text = "zero_coef gives the log odds of a count, as in a hurdle model. It should give those of an extra zero."
        # A solver may stop at a lower peak, so it is enough that the other sign gives some peak or limit.
        end = climb(self, data, {}, mended := answer | {"zero_coef": -answer["zero_coef"]}, Basis(data))
        yield text, answer if self.is_maximum(data, end.params, mended) else best | {"zero_coef": -best["zero_coef"]}
        yield from super().mistakes(data, best, answer)


def _counts_in_a_plane(data: Data) -> bool:
    """Whether the rows with counts above 0 lie in one plane. Then ℓ keeps rising, because every other row can be made
    a certain 0: by a rate of 0 on one side of the plane, and as an extra zero on the other.
    """
    return not np.isfinite(whiten(data.x, (data.y > 0).astype(float))[1]).all()


MODEL = ZeroInflatedPoissonRegression()
