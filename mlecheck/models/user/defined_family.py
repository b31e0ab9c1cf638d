"""`mlecheck.define_family`: a model of the user's own, however plainly it is written."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.inputs import read_range
from mlecheck.core.kinds.interval import Interval, Location, Scale
from mlecheck.core.support import POSITIVE, REAL, UNIT, Support, between
from mlecheck.errors import UsageError
from mlecheck.models.user.autodiff import JaxDensity, Torch
from mlecheck.models.user.broadcasting import Broadcasting
from mlecheck.models.user.probed import ProbedFamily
from mlecheck.models.user.scores import checked_score
from mlecheck.models.user.signatures import require_kinds, require_names
from mlecheck.numerics.types import Array, Params, Size

_POWERS = (1.0, -1.0, 2.0, -2.0)  # A length, a rate, a variance and a precision.
_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)


def _support(given: Any, draws: Array) -> Support:
    """The support as given, or the narrowest that holds the draws."""
    if isinstance(given, Support):
        return given
    draws = draws[np.isfinite(draws)]
    if not draws.size:
        raise UsageError("sample drew no finite number")
    discrete = bool((draws == np.floor(draws)).all())
    if given is not None:
        return between(*read_range("support", given), discrete)
    least, most = float(draws.min()), float(draws.max())
    if discrete:
        # An extreme that is drawn often is an end. A formula for counts from 1 up may say anything at 0.
        low = 0.0 if least >= 0 else -math.inf
        if (draws == least).sum() > 100:
            low = least
        return between(low, most if (draws == most).sum() > 100 else math.inf, discrete)
    return REAL if least < 0 else UNIT if most <= 1 else POSITIVE


class DefinedFamily(ProbedFamily):
    trusted = False
    shifts = False
    rescales = False

    @np.errstate(all="ignore")
    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Interval],
        logpdf: Callable[..., Array],
        sample: Callable[..., Array],
        support: Any,
        logsf: Callable[..., Array] | None,
    ) -> None:
        self.name, self.parameters, self._sampler = name, dict(parameters), sample
        self.support = _support(support, np.concatenate([draws for _, draws in self.probes]))
        self._examples = [(params, np.quantile(x, _SHARES, method="lower")) for params, x in self.probes[:4]]
        self.logpdf = self._density = Broadcasting("logpdf", logpdf, self._examples)
        self.unjudged, self.single_precision = self._density.dependence, self._density.single
        if not self.support.closed and self._reaches_an_end():
            low, high = self.support.low, self.support.high
            words = f"numbers from {low:g}" if low > -math.inf else "numbers"
            self.support = Support(words + (f" up to {high:g}" if high < math.inf else " up"), low, high, closed=True)
        if logsf is not None:
            self._tail = Broadcasting("logsf", logsf, self._examples)
            self.unjudged = self.unjudged or self._tail.dependence
            self._undefined_tail = 0.0 if self._undefined_below() else -math.inf
            self.logsf = self._extended
            self.logcdf = None if self.support.discrete else self._complement
        self._find_units()

    def sample(self, rng: Generator, size: Size, /, **params: Array) -> Array:
        n = int(np.prod(size))
        try:
            x = np.asarray(self._sampler(rng, n, **params), dtype=float)
        except Exception as error:
            values = ", ".join(f"{name}={value:.6g}" for name, value in params.items())
            raise UsageError(f"sample(rng, {n}, {values}) raised {error!r}") from error
        if x.size != n:
            raise UsageError(f"sample(rng, {n}, ...) must return {n} numbers, but its shape is {x.shape}")
        return x.reshape(size)

    def _library_score(self, data: Data, /, **params: Array) -> Params:
        assert isinstance(self._density.library, JaxDensity | Torch)
        return self._density.library.weighted_gradient(data.x, data.row_weights, params)

    @cached_property
    def score(self) -> Any:
        """The gradient by JAX or PyTorch, where logpdf is written with one."""
        params, x = self._examples[0]
        return checked_score(self, self._library_score, params, Data(x)) if self._density.library else None

    def _reaches_an_end(self) -> bool:
        """Whether an end is drawn and has a finite log-density, as 0 has in a zero-inflated model."""
        ends = np.array([end for end in (self.support.low, self.support.high) if math.isfinite(end)])
        drawn = ((params, ends[np.isin(ends, x)]) for params, x in self.probes)
        return any(at.size and np.isfinite(self.logpdf(at, **params)).any() for params, at in drawn)

    def _undefined_below(self) -> bool:
        """Whether the tail's formula gives NaN below a lower end that moves, as (x - loc) ** shape does."""
        params, x = self._examples[0]
        far = x[:1] - 1000 * (x[-1] - x[0]) if self.support.low < 0 else x[:1] / 1000
        return bool(self.support.contains(far) & np.isnan(self._tail(far, **params)))

    def _extended(self, x: Array, /, **params: Array) -> Array:
        """The tail, also beyond the ends that its formula assumes: a censored value can lie there."""
        values = self._tail(x, **params)
        return np.where(np.isnan(values), self._undefined_tail, np.minimum(values, 0.0))

    def _complement(self, x: Array, /, **params: Array) -> Array:
        return np.log(-np.expm1(self.logsf(x, **params)))

    def _closed_under(self, shift: float, factor: float) -> bool:
        """Whether the kinds tell truly how the parameters follow the data `shift + factor * x`."""
        margin = 1e-3 if self.single_precision else 1e-7
        for params, x in self._examples:
            moved = self.logpdf(shift + factor * x, **self.transform_params(params, shift, factor))
            if not np.allclose(moved + np.log(factor), self.logpdf(x, **params), rtol=0, atol=margin):
                return False
        return True

    def _find_units(self) -> None:
        """Kinds are often declared loosely: `Scale()` for a rate, `Location()` for the mean of a log."""
        if self.support.discrete:
            return
        ends = {self.support.low, self.support.high}
        self.shifts = ends == {-math.inf, math.inf} and self._closed_under(0.75, 1.0)
        declared = self.parameters
        scales = {name: kind for name, kind in declared.items() if isinstance(kind, Scale)}
        choices = itertools.product(*((kind.power, *_POWERS) for kind in scales.values()))
        for powers in itertools.islice(choices, 125 if ends <= {0, -math.inf, math.inf} else 0):
            guess = {name: replace(scales[name], power=power) for name, power in zip(scales, powers, strict=True)}
            self.parameters = {**declared, **guess}
            if self._closed_under(0.0, 1.75):
                self.rescales = True
                return
        self.parameters = declared

    def units(self, data: Data, params: Params) -> Params:
        if self.rescales:
            return super().units(data, params)
        unit = self.spread(data) if self.shifts else 1.0
        return {name: unit for name, kind in self.parameters.items() if isinstance(kind, Location)}


def define_family(
    name: str,
    parameters: Mapping[str, Interval],
    logpdf: Callable[..., Array],
    sample: Callable[..., Array],
    support: tuple[float | None, float | None] | Support | None = None,
    logsf: Callable[..., Array] | None = None,
) -> Family:
    """A model of your own, which goes wherever a family's name does.

    `parameters` maps each name to its kind, such as `Scale()`. `logpdf(x, **params)` is the log of the
    density or mass of each x, and -inf where x is impossible. `sample(rng, n, **params)` draws n values with
    a NumPy generator. `support` is `(low, high)`; without it, it is found from the draws.
    `logsf(x, **params)` is log P(X > x), and with it the family takes censored data.
    """
    require_kinds(parameters)
    for key, kind in parameters.items():
        if not isinstance(kind, Interval) or kind.ndim:
            raise UsageError(
                f"the kind of {key} must be one number's, made by calling Location(), Scale(), Shape(), "
                f"Probability() or Interval(low, high), not {kind!r}. mlecheck.define_model takes vectors too"
            )
    require_names("logpdf", logpdf, ("x",), parameters)
    require_names("sample", sample, ("rng", "n"), parameters)
    if logsf is not None:
        require_names("logsf", logsf, ("x",), parameters)
    return DefinedFamily(str(name), parameters, logpdf, sample, support, logsf)
