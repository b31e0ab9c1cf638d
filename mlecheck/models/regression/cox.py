from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Scenario
from mlecheck.core.structures import RISK_SETS
from mlecheck.core.support import NON_NEGATIVE, POSITIVE
from mlecheck.core.variables import Response
from mlecheck.errors import unknown
from mlecheck.models.regression._concave import ConcaveRegression
from mlecheck.models.regression._design import Coefficients, predictor, usable_unit
from mlecheck.models.regression._risk_objective import PartialLikelihood
from mlecheck.models.regression._risk_sets import RiskSets, log_sums
from mlecheck.numerics.types import Array, Params

_SHAPE = 2.0  # Of the Weibull baseline hazard that times are simulated from.
_MOST_AT_ONCE = 1 << 17  # Predictors in one pass over a batch of parameters.


def _tied(rng: Generator, times: Array, hardness: float) -> Array:
    """Times as the number of the visit, out of 3 to 30, by which they had passed."""
    visits = np.quantile(times, np.sort(rng.random(round(log_uniform(hardness, 29, 2)))))
    return 1.0 + np.searchsorted(visits, times)


class Cox(ConcaveRegression):
    """The hazard is any function of time multiplied by exp(x · coef). ℓ is the partial likelihood, with Efron's ties.

    `cox(breslow)` has Breslow's. Row i is at risk at time t if entry[i] < t ≤ y[i]. Weights act as in R's `coxph`.
    """

    parameters = {"coef": Coefficients(intercept=False)}
    structure = RISK_SETS
    keywords = ("weights", "censored", "entry", "offset", "fixed")
    support = NON_NEGATIVE
    intercept = False
    rescales = True
    dims = (1, 5)
    needs = "there must be an event, and no combination of the columns of x may be constant within every risk set"

    def __init__(self, efron: bool = True) -> None:
        self.efron = efron
        self.name = "cox" if efron else "cox(breslow)"
        self.likelihood = f"partial, with {'Efron' if efron else 'Breslow'}'s ties"
        self.siblings = (
            {"cox(breslow)": "the fit with Breslow's rule for ties, not Efron's"}
            if efron
            else {"cox": "the fit with Efron's rule for ties, not Breslow's"}
        )

    def terms(self, data: Data, params: Params) -> Array:
        """One for each event, with its weight."""
        sets, coef = data.derived(RiskSets, self.efron), params["coef"]
        if not len(sets.events):
            return 0 * coef[..., :1]
        # A constant in the predictor cancels. Left in, one from a column far from zero would cost digits.
        eta = np.take(coef @ (data.x - data.x[sets.rows[0]]).T, sets.rows, axis=-1)
        if data.offset is not None:
            eta = eta + data.offset[sets.rows]
        log_totals = log_sums(sets.over_rows, eta if sets.weights is None else eta + np.log(sets.weights))
        return sets.event_weights * np.take(eta, sets.events, axis=-1) - sets.mean_weights * log_totals

    def loglik(self, data: Data, params: Params) -> Array:
        coef = params["coef"]
        if data.y.ndim > 1:  # Each data set of a batch has risk sets of its own.
            return np.array([self.loglik(data.rows(row), {"coef": coef[row]}) for row in range(len(coef))])
        points = coef.reshape(-1, data.dim)
        parts = np.array_split(points, max(min(len(points), len(points) * data.n // _MOST_AT_ONCE), 1))
        totals = np.concatenate([self.terms(data, {"coef": part}).sum(axis=-1) for part in parts])
        return np.fmax(totals.reshape(coef.shape[:-1]), -np.inf)

    def respond(self, rng: Generator, design: Data, params: Params) -> Data:
        eta = predictor(design, params["coef"])
        centred = eta - eta.mean(axis=-1, keepdims=True)
        return replace(design, y=(rng.standard_exponential(eta.shape) * np.exp(-centred)) ** (1 / _SHAPE))

    @cached_property
    def response(self) -> Response:
        times = Response(self)
        times.support = POSITIVE  # Libraries disagree on a time of 0, so no regime makes one.
        return times

    # The maximum.

    def objective(self, data: Data, fixed: Params) -> PartialLikelihood:
        return data.derived(PartialLikelihood, self.efron)

    def start(self, data: Data, fixed: Params) -> Params:
        return {"coef": np.full(data.dim, 0.0 if data.events else np.nan)}

    def separation(self, data: Data, fixed: Params) -> tuple[Array, Array, Sequence[int]] | None:
        if not data.events:
            return None
        sets = RiskSets(data, efron=False)
        events, others, equal = sets.comparisons()
        return data.x[sets.rows[events]] - data.x[sets.rows[others]], np.where(equal, 0.0, 1.0), range(data.dim)

    def units(self, data: Data, params: Params) -> Params:
        return {"coef": usable_unit(self.objective(data, {}).unit if data.events else np.nan, data)}

    def other_informations(self, data: Data, params: Params, free: Collection[str]) -> Iterator[tuple[str, Array]]:
        objective = self.objective(data, {})
        point = objective.point(params)
        information, residuals = -objective.count * objective.expand(point)[2], objective.score_residuals(point)
        spreads = {"the robust variance of Lin and Wei": residuals @ residuals.T}
        if (weights := objective.sets.weights) is not None:
            spreads["the robust variance, with weights as frequencies"] = (residuals / weights) @ residuals.T
        for words, spread in spreads.items():
            yield words, information @ np.linalg.pinv(spread, hermitian=True) @ information

    # Hard data, and diagnoses.

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (
            *super().scenarios,
            Scenario("ties", self._tied_times),
            Scenario("weights", self._weighted_ties),
            Scenario("censored", self._lost_at_visits),
            Scenario("shape", self._strong_effects, long=True),
            Scenario("offset", self._timestamps, widened=True),
        )

    def _timestamps(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Times that are seconds since 1970, and lie minutes to weeks apart."""
        return replace(data, y=1.7e9 + data.y * log_uniform(hardness, 1e6, 100)), truth

    def _tied_times(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Events that share 3 to 30 distinct times."""
        return replace(data, y=_tied(rng, data.y, hardness)), truth

    def _weighted_ties(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Tied events of unequal weight."""
        weights = rng.integers(1, 6, data.n).astype(float) if rng.random() < 0.5 else rng.uniform(0.1, 3, data.n)
        return replace(data, y=_tied(rng, data.y, hardness), weights=weights), truth

    def _lost_at_visits(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Events and censorings that share their times, with up to 90% censored."""
        lost = rng.permutation(data.y) * log_uniform(hardness, 2.0, 0.25)
        return replace(data, y=_tied(rng, np.minimum(data.y, lost), rng.random()), censored=lost < data.y), truth

    def _strong_effects(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Regressors that nearly settle the order of the events."""
        truth = {"coef": truth["coef"] * log_uniform(hardness, 2, 10)}
        return self.respond(rng, data, truth), truth

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        yield "the signs are reversed. A positive coef raises the hazard, and shortens life.", {"coef": -best["coef"]}
        yield "these are hazard ratios. coef holds their logs.", {"coef": np.exp(best["coef"])}
        if data.censored is not None:
            early = replace(data, y=np.where(data.censored, np.nextafter(data.y, -np.inf), data.y))
            yield "a row that is censored at an event's time is left out of its risk set.", self.estimate(early, {})
        if data.entry is not None:
            early = replace(data, entry=np.nextafter(data.entry, -np.inf))
            yield "a row is counted at the time that it enters. At risk means entry < t ≤ y.", self.estimate(early, {})
        weights = data.weights
        if self.efron and weights is not None and (weights % 1 == 0).all() and weights.mean() <= 10:
            repeated = replace(data, weights=None).take(np.repeat(np.arange(data.n), weights.astype(int)))
            text = "weights are taken as repeated rows, which tie with each other. R's coxph counts each row once."
            yield text, self.estimate(repeated, {})
        yield from super().mistakes(data, best, answer)


MODEL = Cox()


def build(ties: str) -> Cox:
    if ties not in ("efron", "breslow"):
        raise unknown("rule for ties", str(ties), ("efron", "breslow"))
    return MODEL if ties == "efron" else Cox(efron=False)
