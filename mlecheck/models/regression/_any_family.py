"""`mlecheck.regression`: a regression on any parameter of any family, a user's too."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Interval, Location
from mlecheck.core.model import Model
from mlecheck.errors import UsageError, unknown
from mlecheck.models.regression._design import Coefficients
from mlecheck.models.regression._fitting import Basis, best_of, checked, climb, confirm
from mlecheck.models.regression._links import LINKS, Link
from mlecheck.models.regression._regression import Regression
from mlecheck.numerics.types import Array, Flags, Params, Size
lazy from mlecheck.models.registry import get_model

# The regressions that have files of their own, with exact derivatives.
_NAMED = {
    ("normal", "mean", "identity"): "linear",
    ("bernoulli", "p", "logit"): "logit",
    ("bernoulli", "p", "probit"): "probit",
    ("poisson", "rate", "log"): "poisson_regression",
    ("weibull", "scale", "log"): "weibull_regression",
    ("log_logistic", "scale", "log"): "log_logistic_regression",
    ("lognormal", "meanlog", "identity"): "lognormal_regression",
    ("negative_binomial", "mean", "log"): "negative_binomial_regression",
}
_SLOPES = 0.4  # Shrinks true slopes on a parameter with no units, so that no row leaves its ordinary range by far.


def _each_row_apart(function: Callable[..., Array], y: Array, params: Params) -> Array:
    """A family's functions broadcast over a batch of data sets. So each row is passed as a data set of its own."""
    apart = {name: value[..., None] if getattr(value, "ndim", 0) else value for name, value in params.items()}
    return function(y[..., None], **apart)[..., 0]


class FamilyRegression(Regression):
    """It knows only the family's density, tails and starts, and is as well or as badly behaved as the family."""

    information = None  # type: ignore[assignment]
    dims, max_dim = (2, 4), 8

    def __init__(self, family: Family, on: str, link: Link, name: str | None = None) -> None:
        self.family, self.on, self.link = family, on, link
        self.name = name or f"regression({family.name},{on},{link.name})"
        others = {name: kind for name, kind in family.parameters.items() if name != on}
        self.parameters = {"coef": Coefficients(response=self.additive), **others}
        self.parametrisations = tuple(other for other in family.parametrisations if on not in other.ours)
        self.needs = f"the columns of x must be independent and must not fit y exactly; {family.needs}"
        self.trusted, self.region = family.trusted, family.region
        self.kinks, self.end_points = (
            tuple("coef" if name == on else name for name in names) for names in (family.kinks, family.end_points)
        )
        # A regression on a shape, or with a link that is not the natural one, can have several peaks.
        self.multimodal = True
        if self.kinks:
            self.gradient_and_hessian = self.score = None  # type: ignore[assignment]

    @property
    def formula(self) -> str:
        return f"y follows the {self.family.name} family, with the {self.link.name} of {self.on} equal to x · coef."

    @property
    def built_from(self) -> Model:
        return self.family

    @property
    def stable(self) -> bool:
        return False  # The inverse link can lose digits.

    def logpdf(self, y: Array, /, **params: Any) -> Array:
        return _each_row_apart(self.family.logpdf, y, self.to_family(**params))

    def logsf(self, y: Array, /, **params: Any) -> Array:
        return _each_row_apart(self.family.logsf, y, self.to_family(**params))

    def logcdf(self, y: Array, /, **params: Any) -> Array:
        return _each_row_apart(self.family.logcdf, y, self.to_family(**params))

    @cached_property
    def _samples_by_row(self) -> bool:
        """Whether the sampler takes a parameter for each draw: each draw must then be that of its own parameter."""
        typical = self.family.draw_at(0.5, np.random.default_rng(0), 1)
        ends = np.array([self.family.parameters[self.on].draw(level, np.random.default_rng(0), 1) for level in (0, 1)])
        try:
            mixed = self.family.sample(np.random.default_rng(0), 4000, **typical | {self.on: np.tile(ends, 2000)})
        except Exception:  # A sampler for one set of parameters can refuse an array with any error.
            return False
        for first, value in enumerate(ends):
            alone = np.sort(self.family.sample(np.random.default_rng(1), 2000, **typical | {self.on: value}))
            shares = [np.searchsorted(draws, alone, "right") / 2000 for draws in (alone, np.sort(mixed[first::2]))]
            if np.abs(shares[0] - shares[1]).max() > 0.08:  # Kolmogorov and Smirnov's test.
                return False
        return True

    def sample(self, rng: Generator, shape: Size, params: Params) -> Array:
        params = self.to_family(**params)
        values = np.ravel(params[self.on])
        if self._samples_by_row:
            return np.reshape(self.family.sample(rng, values.size, **params | {self.on: values}), shape)
        return np.reshape([self.family.sample(rng, 1, **params | {self.on: value}) for value in values], shape)

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """The family's own true parameters, of which one becomes the intercept."""
        params = self.family.draw({**levels, self.on: levels["coef"]}, rng, 1, extreme)
        kind = self.family.parameters[self.on]
        slopes = Coefficients().draw(0.5, rng, dim)[1:] * (1.0 if kind.rescales else _SLOPES)
        intercept = self.link.function(params.pop(self.on))
        return {"coef": np.append(intercept, slopes * self.large_steps(Data(np.ones(1)), params)["coef"]), **params}

    def large_steps(self, data: Data, params: Params) -> Params:
        centre = self.link.inverse(np.float64(0))
        known = {name: params[name] if name != self.on else centre for name in self.family.parameters}
        units = self.family.units(Data(data.response), known)
        coef = units.get(self.on, 1.0) if self.link.name == "identity" else 1.0
        return {"coef": coef} | {name: units.get(name, 1.0) for name in self.row_names[1:]}

    def eta_information(self, data: Data, params: Params) -> Array:
        return np.zeros(data.y.shape) + np.square(self.large_steps(data, params)["coef"]) ** -1.0

    def units(self, data: Data, params: Params) -> Params:
        steps = self.large_steps(data, params).items()
        lengths = {name: step for name, step in steps if isinstance(self.parameters[name], Location)}
        return lengths | super().units(data, params)

    def regular(self, data: Data, params: Params) -> Flags:
        if not self.region:
            return np.True_
        eta = np.mean(self.by_row(data, params)[0], axis=-1)
        others = {name: params[name] for name in self.row_names[1:]}
        return self.family.regular(Data(data.y, weights=data.weights), self.to_family(eta, **others))

    def _starts(self, data: Data, fixed: Params, basis: Basis) -> list[Params]:
        """The family's own starts on y with any trend in its location or scale taken out, and on y as it is."""
        exact, kind = data.as_exact(), self.family.parameters[self.on]
        y, offset = exact.y, np.zeros(data.n) if data.offset is None else data.offset
        trends = [(np.zeros(data.n), y)]
        if self.additive:
            trend = data.x @ fixed.get("coef", basis.least_squares(y - offset)) + offset
            trends = [(trend, y - trend)]
        elif self.rescales and kind.rescales and not kind.shifts and (y > 0).all():
            power = getattr(kind, "power", 1.0)
            trend = data.x @ basis.least_squares(power * np.log(y) - offset) + offset
            trends.insert(0, (trend, y * np.exp(-trend / power)))
        starts = []
        for trend, detrended in trends:
            for start in self.family.starts(Data(detrended, weights=data.weights), {})[:2]:
                level = self.link.function(start[self.on])
                coef = basis.least_squares(trend + (level if np.isfinite(level) else 0.0) - offset)
                starts.append({"coef": coef} | {name: start[name] for name in self.row_names[1:]} | fixed)
        return [start for start in starts if self.contains(start)]

    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        return self._starts(data, fixed, basis)[0]

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        return self._starts(data, fixed, Basis(data))

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        """The highest peak from the starts. Kinks, edges and spikes are left to the general maximiser."""
        basis = Basis(data)
        if not np.isfinite(basis.directions).all() and "coef" not in fixed:
            return self.no_estimate(data)
        if self.kinks:
            return None
        starts = sorted(self._starts(data, fixed, basis), key=lambda start: -self.loglik(data, start))
        ends = [climb(self, data, fixed, start, basis) for start in starts[: 3 if data.n < 100 else 1]]
        ends = [end for end in ends if self.regular(data, end.params)]
        peak = confirm(self, data, fixed, best_of(self, data, ends)) if ends else None
        if peak and self.regular(data, peak):
            return checked(self, data, fixed, peak)
        has_edges = any(getattr(kind, "ends", ()) for kind in self.parameters.values())
        return None if has_edges or self.region else self.no_estimate(data)


def regression(family: Any, on: str = "loc", link: str = "identity") -> Model:
    """A regression on one parameter of a family: link(`on`) = x · coef + offset. It goes wherever a name does.

    `coef` takes the place of that parameter, and the others are the same for every row. `link` is "identity",
    "log", "logit", "probit" or "cloglog". The model takes the family's keywords, and `offset`.
    """
    base = get_model(family)
    if not isinstance(base, Family) or base.support.ndim or any(kind.ndim for kind in base.parameters.values()):
        raise UsageError(f"a regression needs a family of single numbers, with no vector parameter: not {base.name}")
    if base.unjudged:
        raise UsageError(f"{base.name} cannot be fitted or judged: {base.unjudged}")
    if on not in base.parameters:
        advice = f"`on` names the one that x · coef sets, out of {', '.join(base.parameters)}"
        raise unknown(f"{base.name} parameter", on, base.parameters, advice)
    if link not in LINKS:
        raise unknown("link", link, LINKS)
    if {"coef", "eta"} & (base.parameters.keys() - {on}):
        raise UsageError(f"{base.name} has a parameter named coef or eta, which a regression needs. Rename it")
    kind = base.parameters[on]
    if not isinstance(kind, Interval):
        raise UsageError(f"{on} is not a number on an interval, so no link suits it")
    suitable = [name for name, other in LINKS.items() if (other.low, other.high) == (kind.low, kind.high)]
    if link not in suitable:
        advice = f"Use link={suitable[0]!r}" if suitable else "No link does: write the model with define_model"
        raise UsageError(f"{on} must be {kind.words}, and the {link} link does not match that range. {advice}")
    if base.trusted and (named := _NAMED.get((base.name, on, link))):
        return get_model(named)
    return FamilyRegression(base, on, LINKS[link])
