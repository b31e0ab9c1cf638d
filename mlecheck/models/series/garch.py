from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Location, Scale, log_uniform
from mlecheck.core.model import Scenario
from mlecheck.errors import UsageError, unknown
from mlecheck.models.series._base import NO_LAGS, GaussianSeries, check_orders
from mlecheck.models.series._garch_search import Search
from mlecheck.models.series._variances import backcast, variances
from mlecheck.numerics.banded import solve_unit_lower
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.vector import from_values, maximise

_SLACK = 1e-5  # How far past a persistence of 1 an optimiser that imposes stationarity may stop.
_WEAK = 3.0  # Nats above a constant variance: about where a test at 5% begins to tell them apart.
_ON_THE_CREST = 0.005  # Nats.
_BURN_IN = 200


def persistence(params: Params) -> Array:
    return params.get("alpha", NO_LAGS).sum(axis=-1) + params.get("beta", NO_LAGS).sum(axis=-1)


def _swapped(params: Params) -> Params:
    return params | {"alpha": params["beta"], "beta": params["alpha"]}


class Garch(GaussianSeries):
    """x[t] is normal about mean, with variance omega + Σ alpha · (past x - mean)² + Σ beta · (past variance).

    Before the first value, both the variance and the squared residual are the mean squared residual.
    `garch(p,q,backcast)` starts as the arch package does.
    """

    sizes = (250, 1000)
    needs = (
        "the series must be longer than the parameters are many, and must not end in a run of a value seen nowhere "
        "else; alpha + beta may be at most 1"
    )

    def __init__(self, p: int, q: int, backcasts: bool = False) -> None:
        self.p, self.q, self.backcasts = p, q, backcasts
        plain_name, backcast_name = f"garch({p},{q})", f"garch({p},{q},backcast)"
        self.name = backcast_name if backcasts else plain_name
        weights = {name: Interval(0.0, ends=(0.0,), size=order) for name, order in (("alpha", p), ("beta", q)) if order}
        self.parameters = {"mean": Location(), "omega": Scale(power=2.0, ends=(0.0,)), **weights}
        if backcasts:
            self.siblings = {plain_name: "the fit whose variances start from the mean squared residual"}
        else:
            self.siblings = {backcast_name: "the fit whose variances start from a backcast, as in the arch package"}

    def innovations(self, data: Data, params: Params) -> tuple[Array, Array]:
        errors = data.x - np.expand_dims(params["mean"], -1)
        squares = errors * errors
        before = squares.mean(axis=-1, keepdims=True)
        if self.backcasts:
            before = np.broadcast_to(backcast(data.x), before.shape)
        omega = np.expand_dims(params["omega"], -1)
        return errors, variances(squares, before, omega, params["alpha"], params.get("beta", NO_LAGS))

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        if isinstance(size, tuple):
            rows = [self.simulate(rng, size[-1], params).x for _ in np.ndindex(size[:-1])]
            return Data(np.reshape(rows, size))
        omega, alpha, beta = float(params["omega"]), params["alpha"], params.get("beta", NO_LAGS)
        shocks, order = rng.standard_normal(_BURN_IN + size), max(self.p, self.q)
        # Given the shocks, each variance is linear in those before it.
        band = np.zeros((len(shocks), order + 1))
        band[:, 1 : self.p + 1] -= alpha * shocks[:, None] ** 2
        band[:, 1 : self.q + 1] -= beta
        inputs = np.full(len(shocks), omega)
        inputs[0] = omega / max(1 - float(persistence(params)), 1e-3)
        return Data(params["mean"] + (shocks * np.sqrt(solve_unit_lower(band, inputs)))[_BURN_IN:])

    def _truth(self, rng: Generator, mean: float, sd: float, alpha: float, beta: float) -> Params:
        """Parameters with this unconditional sd, and these sums of alpha and of beta."""
        shares = {
            name: rng.dirichlet(np.full(order, 4.0)) for name, order in (("alpha", self.p), ("beta", self.q)) if order
        }
        weights = {name: {"alpha": alpha, "beta": beta}[name] * share for name, share in shares.items()}
        return {"mean": np.float64(mean), "omega": sd * sd * (1 - persistence(weights)), **weights}

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """As for returns: an sd from 0.5 to 5, a mean that is small beside it, and a persistence from 0.7 to 0.95."""
        sd, alpha = log_uniform(levels["omega"], 0.5, 5.0), log_uniform(levels["alpha"], 0.1, 0.3 if self.q else 0.6)
        beta = 0.7 + 0.25 * levels.get("beta", 0.0) - alpha
        return self._truth(rng, (levels["mean"] - 0.5) * sd, sd, alpha, beta)

    def _is_unbounded(self, x: Array, fixed: Params) -> bool:
        """Whether the variance can fall to 0 over a last run of equal values, at no cost before it."""
        equal = x == x[-1]
        run = int(equal.sum())
        can_vanish = not any(np.any(fixed.get(name, 0.0)) for name in ("omega", "beta")) or run == len(x)
        return bool(run > 1 and equal[-run:].all() and can_vanish and fixed.get("mean", x[-1]) == x[-1])

    def _named(self, search: Search, vector: Array, fixed: Params) -> Params:
        found = search.params(vector)
        return {name: found[name] for name in self.parameters} | fixed

    def _has_maximum(self, data: Data, fixed: Params) -> bool:
        enough = data.n >= 2 + self.p + self.q
        return bool(enough and self.regular(data, fixed) and not self._is_unbounded(data.x, fixed))

    def estimate(self, data: Data, fixed: Params) -> Params:
        if not self._has_maximum(data, fixed):
            return self.no_estimate(data)
        search = Search(data.x, self.p, self.q, self.backcasts, fixed)
        return self.no_estimate(data) if (best := search.highest()) is None else self._named(search, best, fixed)

    def estimate_near(self, data: Data, fixed: Params, hint: Params) -> Params | None:
        if not (self._has_maximum(data, fixed) and self.regular(data, hint)):
            return None
        search = Search(data.x, self.p, self.q, self.backcasts, fixed)
        peak = search.climb(search.vector(hint))
        return self._named(search, peak.point, fixed) if peak.converged else None

    def _climb(self, data: Data, start: Params, held: Collection[str]) -> Params:
        fixed = {name: start[name] for name in held}
        search = Search(data.x, self.p, self.q, self.backcasts, fixed)
        if not len(search.free):
            return start
        search.stationary = bool(self.regular(data, start))
        return self._named(search, search.climb(search.vector(start), inset=0.03, radius=0.02).point, fixed)

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        """The search stays stationary if it starts so. The general maximiser cannot follow that edge.

        Where the variance is hardly better than a constant one, beta is nearly free. ℓ is then so flat along it that
        right optimisers stop anywhere, so each point on the crest of that ridge counts as a peak.
        """
        value, constant = self.loglik(data, start), -data.n * (np.log(2 * np.pi * data.x.var()) + 1) / 2
        if self.q and "beta" not in held and (abs(value - constant) < _WEAK or start["alpha"].sum() < _SLACK):
            crest = self._climb(data, start, {*held, "beta"})
            if self.loglik(data, crest) - value < _ON_THE_CREST:
                return crest
        return self._climb(data, start, held)

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        rng, sd = np.random.default_rng(0), self.spread(data)
        return [self._truth(rng, data.x.mean(), sd, alpha, beta) for alpha, beta in ((0.1, 0.8), (0.1, 0.1))]

    def regular(self, data: Data, params: Params) -> Array:
        """A witness is stationary, so that a fitter which imposes that can pass."""
        return persistence(params) < 1 + _SLACK

    def unrestricted(self, data: Data, params: Params) -> bool:
        return not self.regular(data, params)

    def on_boundary(self, params: Params) -> bool:
        return bool(abs(persistence(params) - 1) < _SLACK)

    def fewest(self, dim: int) -> int:
        return 15 * (self.p + self.q)

    @property
    def scenarios(self) -> Sequence[Scenario]:
        def changed(rng: Generator, data: Data, truth: Params, alpha: float, beta: float) -> tuple[Data, Params]:
            truth = self._truth(rng, truth["mean"], np.sqrt(truth["omega"] / (1 - persistence(truth))), alpha, beta)
            return self.simulate(rng, data.n, truth), truth

        def persistent(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """A persistence, alpha + beta, within 0.03 to 0.001 of 1."""
            total = 1 - log_uniform(hardness, 0.03, 1e-3)
            alpha = truth["alpha"].sum() / 2 if self.q else total
            return changed(rng, data, truth, alpha, total - alpha)

        def calm(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """An alpha of 0 or nearly 0, which leaves beta nearly free."""
            alpha = rng.choice((0.0, log_uniform(hardness, 0.05, 0.005)))
            return changed(rng, data, truth, alpha, truth.get("beta", NO_LAGS).sum())

        def returns(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """Returns with an sd from 0.1% to 3%, as fractions or as percent."""
            factor = log_uniform(hardness, 3.0, 0.1) * rng.choice((0.01, 0.01, 1.0)) / data.x.std()
            return Data(factor * data.x), self.transform_params(truth, np.float64(0), factor)

        return [Scenario("persistence", persistent), Scenario("boundary", calm), Scenario("returns", returns)]

    def _targeted(self, data: Data, near: Params, mean: float) -> Params:
        """The best alpha and beta near these, where omega makes the unconditional variance that of the sample."""
        variance = np.mean((data.x - mean) ** 2)

        def at(roots: Array) -> Params:
            weights = {"alpha": roots[..., : self.p] ** 2} | ({"beta": roots[..., self.p :] ** 2} if self.q else {})
            return {"mean": mean, "omega": variance * (1 - persistence(weights)), **weights}

        start = np.sqrt(np.append(near["alpha"], near.get("beta", NO_LAGS)))
        return at(maximise(from_values(lambda roots: self.loglik(data, at(roots)), 1e-4), start, radius=0.05).point)

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        if self.p == self.q:
            text = "alpha and beta are swapped. alpha weighs the past squared residuals."
            # The fitter may have found another peak than the highest.
            for peak in (best, self._climb(data, _swapped(answer), ())):
                yield text, _swapped(peak)
        yield (
            "omega is the square root of the constant. Return it as a variance.",
            best | {"omega": best["omega"] ** 0.5},
        )
        text = "omega is set so that the unconditional variance is that of the sample (variance targeting)."
        # Any peak has about the sample's variance, so a lower one shows nothing of how omega was found.
        at_peak = self.loglik(data, self._climb(data, answer, ())) < self.loglik(data, answer) + 1e-3
        for mean in (data.x.mean(), answer["mean"]):
            yield text, {} if at_peak else self._targeted(data, answer, mean)
        text = "mean is the sample mean, and only the rest is fitted. The maximum weighs calm periods more."
        yield text, self.estimate(data, {"mean": data.x.mean()})
        for factor in (100.0, 10.0, 1000.0):
            text = f"the answer is for the series multiplied by {factor:g}. Scale mean and omega back."
            yield text, self.transform_params(best, np.float64(0), np.float64(factor))


MODEL = Garch(1, 1)


def build(p: Any, q: Any, start: str = "mean") -> Garch:
    check_orders("garch", p, q)
    if not p:
        raise UsageError("garch(p,q) needs at least one alpha, or the variance would not depend on the data")
    if start not in ("mean", "backcast"):
        raise unknown("start", str(start), ("mean", "backcast"))
    return Garch(p, q, start == "backcast")
