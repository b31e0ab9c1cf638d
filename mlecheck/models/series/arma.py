from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Location, Scale, log_uniform
from mlecheck.core.model import Scenario
from mlecheck.errors import UsageError, unknown
from mlecheck.models.families.normal import MODEL as NORMAL
from mlecheck.models.series._arma_search import Search
from mlecheck.models.series._base import NO_LAGS, GaussianSeries, check_orders
from mlecheck.models.series._innovations import conditional_innovations, exact_innovations, simulate_series
from mlecheck.models.series._polynomials import (
    ON_THE_CIRCLE,
    Stationary,
    draw_roots,
    from_reciprocal_roots,
    is_stable,
    reciprocal_roots,
)
from mlecheck.numerics.precise import as_floats
from mlecheck.numerics.types import Array, Params, Size


class Arma(GaussianSeries):
    """x[t] - mean = Σ ar · (past x - mean) + e[t] + Σ ma · (past e), where e is normal with sd.

    The likelihood is exact. `arma(p,q,conditional)` is given the first p values, with earlier e of 0.
    """

    parametrisations = NORMAL.parametrisations
    sizes = (50, 500)
    needs = "the series must be longer than the parameters are many, and no recursion of this order may fit it exactly"

    def __init__(self, p: int, q: int, conditional: bool = False) -> None:
        self.p, self.q, self.conditional = p, q, conditional
        exact_name, conditional_name = f"arma({p},{q})", f"arma({p},{q},conditional)"
        self.name = conditional_name if conditional else exact_name
        ar = {"ar": Interval(size=p) if conditional else Stationary(size=p)} if p else {}
        ma = {"ma": Interval(size=q)} if q else {}
        self.parameters = {"mean": Location(), **ar, **ma, "sd": Scale()}
        self.multimodal = q > 0
        if conditional:
            self.siblings = {exact_name: "the maximum of the exact likelihood, not of the conditional one"}
            self.likelihood = f"conditional on {p} value{'s' if p > 1 else ''}" if p else "full"
            self.region = "that in which ma is invertible" if q else ""
        else:
            self.siblings = {conditional_name: "the conditional least-squares fit, not the exact one"}

    def innovations(self, data: Data, params: Params) -> tuple[Array, Array]:
        mean, sd = (np.expand_dims(params[name], -1) for name in ("mean", "sd"))
        parts = [params.get(name, NO_LAGS) for name in ("ar", "ma")]
        batch = np.broadcast_shapes(*(np.shape(value)[:-1] for value in (data.x, mean, *parts)))
        series, ar, ma = (np.broadcast_to(value, (*batch, value.shape[-1])) for value in (data.x - mean, *parts))
        if self.conditional:
            errors, variances = conditional_innovations(series, ar, ma)
            return errors, variances * sd * sd
        stationary = is_stable(as_floats(ar))[..., None]
        errors, variances = exact_innovations(series, ar * stationary, ma)
        return errors, variances * (sd * sd * np.where(stationary, 1.0, np.nan))

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        shocks = params["sd"] * rng.standard_normal(size)
        return Data(params["mean"] + simulate_series(shocks, params.get("ar", NO_LAGS), params.get("ma", NO_LAGS)))

    def _with_roots(self, params: Params, ar_roots: Array, ma_roots: Array) -> Params:
        whole = params | {"ar": from_reciprocal_roots(ar_roots), "ma": -from_reciprocal_roots(ma_roots)}
        return {name: whole[name] for name in self.parameters}

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """Reciprocal roots of moderate size, with those of ma well away from those of ar."""
        ar_roots = draw_roots(rng, self.p, levels.get("ar", 0.5))
        choices = [draw_roots(rng, self.q, level) for level in (levels.get("ma", 0.5), *rng.random(20))]
        apart = (roots for roots in choices if np.abs(roots[:, None] - ar_roots).min(initial=1.0) > 0.4)
        scalars = {name: self.parameters[name].draw(levels[name], rng, dim) for name in ("mean", "sd")}
        return self._with_roots(scalars, ar_roots, next(apart, choices[0]))

    def _maximum(self, data: Data, fixed: Params, near: Params | None = None) -> Params | None:
        search = Search(data.x, self.p, self.q, self.conditional, fixed)
        found = search.highest() if near is None else search.nearest(near)
        if found is None:
            return None
        found = {name: found[name] for name in self.parameters} | fixed
        return found if fixed.keys() & {"ma", "sd"} else self.ordered(found)

    def estimate(self, data: Data, fixed: Params) -> Params:
        free = sum(np.prod(kind.shape or 1) for name, kind in self.parameters.items() if name not in fixed)
        enough = data.n - (self.p if self.conditional else 0) >= free and data.n > self.p
        allowed = self.regular(data, fixed) if self.conditional else is_stable(fixed.get("ar", NO_LAGS))
        return (self._maximum(data, fixed) if enough and allowed else None) or self.no_estimate(data)

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        """The general maximiser cannot follow the edge of the invertible region."""
        fixed = {name: start[name] for name in held}
        return self._maximum(data, fixed, start if fixed.keys() & {"ma", "sd"} else self.ordered(start))

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        white_noise = {"mean": data.x.mean(), "sd": np.float64(self.spread(data))}
        return [self._with_roots(white_noise, np.zeros(self.p), np.zeros(self.q))]

    def regular(self, data: Data, params: Params) -> Array:
        """A witness is invertible. Under the exact likelihood, that leaves out no distribution unless sd is fixed."""
        return is_stable(-params.get("ma", NO_LAGS), 1 + ON_THE_CIRCLE)

    def unrestricted(self, data: Data, params: Params) -> bool:
        return not self.conditional and not self.regular(data, params)

    def on_boundary(self, params: Params) -> bool:
        roots = np.concatenate(
            [reciprocal_roots(params.get("ar", NO_LAGS)), reciprocal_roots(-params.get("ma", NO_LAGS))]
        )
        return bool((np.abs(np.abs(roots) - 1) < 1e-4).any())

    def ordered(self, params: Params) -> Params:
        """The invertible one of the moving averages that have the same autocovariances."""
        if self.conditional or is_stable(-params.get("ma", NO_LAGS)) or not np.isfinite(params["ma"]).all():
            return params
        roots = reciprocal_roots(-params["ma"])
        lengths = np.maximum(np.abs(roots), 1.0)
        return params | {"ma": -from_reciprocal_roots(roots / lengths**2), "sd": params["sd"] * lengths.prod()}

    def condition(self, data: Data, params: Params) -> float:
        """The conditional fit is a regression on the past, whose intercept is mean · (1 - Σ ar)."""
        if not (self.conditional and self.p):
            return 1.0
        past = np.lib.stride_tricks.sliding_window_view(data.x[:-1] - data.x[0], self.p)
        return float(max(np.linalg.cond(past - past.mean(axis=0)) ** 2, (1 - params["ar"].sum()) ** -2.0))

    def fewest(self, dim: int) -> int:
        return 6 + 3 * (self.p + self.q)

    @property
    def scenarios(self) -> Sequence[Scenario]:
        def simulated(rng: Generator, data: Data, truth: Params, ar: Array, ma: Array) -> tuple[Data, Params]:
            truth = self._with_roots(truth, ar, ma)
            return self.simulate(rng, data.n, truth), truth

        def unit_root(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """A root of ar or of ma within 0.05 to 0.001 of the unit circle."""
            ar, ma = reciprocal_roots(truth.get("ar", NO_LAGS)), reciprocal_roots(-truth.get("ma", NO_LAGS))
            roots = ar if rng.integers(self.p + self.q) < self.p else ma
            lengths = np.abs(roots)
            roots[lengths == lengths.max()] *= (1 - log_uniform(hardness, 0.05, 1e-3)) / lengths.max()
            return simulated(rng, data, truth, ar, ma)

        def cancelling(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """A root of ar and one of ma that nearly cancel, 0.2 to 0.01 apart."""
            root, apart = rng.uniform(-0.75, 0.75), rng.choice((-1, 1)) * log_uniform(hardness, 0.2, 0.01)
            ar, ma = (draw_roots(rng, order - 1, rng.random()) for order in (self.p, self.q))
            return simulated(rng, data, truth, np.append(ar, root), np.append(ma, root + apart))

        scenarios = [Scenario("unit-root", unit_root)] if self.p or self.q else []
        return [*scenarios, Scenario("cancelling-roots", cancelling)] if self.p and self.q else scenarios

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        if self.q:
            yield "ma has the opposite sign. Here the past errors are added.", best | {"ma": -best["ma"]}
        if self.p:
            yield "ar has the opposite sign, as in a filter's denominator.", best | {"ar": -best["ar"]}
            text = "mean holds the intercept, which is mean · (1 - Σ ar). Return the mean of the series."
            yield text, best | {"mean": best["mean"] * (1 - best["ar"].sum())}
        if self.p and not self.q:
            yield "this is the Yule–Walker estimate, not the maximum of the likelihood.", _yule_walker(data.x, self.p)
        text = "mean is the sample mean, and only the rest is fitted. The maximum weighs the values unequally."
        yield text, self.estimate(data, {"mean": data.x.mean()})


def _yule_walker(x: Array, p: int) -> Params:
    centred, lags = x - x.mean(), np.arange(p)
    covariances = np.array([centred[lag:] @ centred[: len(x) - lag] for lag in range(p + 1)]) / len(x)
    ar = np.linalg.lstsq(covariances[np.abs(lags[:, None] - lags)], covariances[1:])[0]
    return {"mean": x.mean(), "ar": ar, "sd": np.sqrt(covariances[0] - ar @ covariances[1:])}


MODEL = Arma(1, 1)


def build(p: Any, q: Any, likelihood: str = "exact") -> Arma:
    check_orders("arma", p, q)
    if isinstance(likelihood, int):
        raise UsageError("arma(p,q) has two orders, and no differencing. For ARIMA(p,d,q), difference the series first")
    if likelihood not in ("exact", "conditional"):
        raise unknown("likelihood", str(likelihood), ("exact", "conditional"))
    return Arma(p, q, likelihood == "conditional")
