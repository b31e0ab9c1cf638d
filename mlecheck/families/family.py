"""What a family is, with everything that can be written once for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.families.counterpart import Counterpart
from mlecheck.families.kinds import Kind, Location, Scale
from mlecheck.families.sample import Sample
from mlecheck.families.spelling import Spelling
from mlecheck.families.summaries import median, sketch
from mlecheck.families.support import REAL, Support
from mlecheck.numerics.types import Array, Params, Size

KEYWORDS = ("weights", "censored", "fixed", "upper", "window")


class Family(ABC):
    """A parametric model. Its docstring states the density.

    Functions of observations take each parameter by name, and broadcast over leading batch axes. `logpdf`,
    `logsf` and `logcdf` use only operators, ufuncs and the primitives of `numerics`, so that they also run
    in high precision. Callers silence NumPy's floating-point warnings.
    """

    name: str
    parameters: Mapping[str, Kind]
    support: Support = REAL
    spellings: tuple[Spelling, ...] = ()
    scipy: Counterpart | None = None

    needs: str = "the data must vary"  # When the maximum exists; follows "there is no maximum: ".
    region: str = ""  # The regular region in words, where the likelihood is unbounded outside it.
    multimodal = False  # Whether ℓ can have a strict local maximum below the highest.
    canonical = False  # Whether observed and expected information agree at a maximum on complete data.
    kinks: tuple[str, ...] = ()  # Parameters in which ℓ is not smooth at the maximum.
    end_points: tuple[str, ...] = ()  # Those among them that bound the support; their error falls as 1/N.
    dims: tuple[int, int] = (1, 1)  # The dimensions of ordinary data and vector parameters.
    max_dim = 1  # The most in the `shape` regime.
    regression = False  # If so `x` is a design matrix, and `support` is that of `y`.
    trusted = True  # False for a user's own definition, which is checked before any subject is.
    unjudged: str | None = None  # Why no subject can be judged on this family, if that is so.

    logpdf: Callable[..., Array]  # (x, **params)
    sample: Callable[..., Array]  # (rng, size, **params)
    logsf: Any = None  # (x, **params); with it the family takes `censored`.
    logcdf: Any = None  # (x, **params); with both it takes `upper` and `window`.
    score: Any = None  # (data, **params) -> ∂ℓ/∂parameter by name, on complete data.
    information: Any = None  # (data, **params) -> Fisher's, for all of complete data, in local coordinates.

    @abstractmethod
    def estimate(self, data: Sample, fixed: Params) -> Params | None:
        """The maximum of each data set in a batch, with NaN or a value off the domain where there is none.

        None hands the data to the general maximiser, which climbs from `starts`.
        """

    def starts(self, data: Sample, fixed: Params) -> list[Params]:
        """Points to climb from, for one data set. The fixed parameters need not be in place."""
        plain = data.as_exact()
        rng = np.random.default_rng(0)
        typical = {name: kind.draw(0.5, rng, data.dim) for name, kind in self.parameters.items()}
        if not data.ndim:
            small = Sample(sketch(plain).x)
            typical = self.transform_params(typical, median(small), self.spread(small))
        return [start for start in (self.estimate(plain, {}), typical) if start is not None]

    def regular(self, data: Sample, params: Params) -> Array:
        """Whether a point is in `region` and off every spike, so that it can be a witness."""
        return True

    def ordered(self, params: Params) -> Params:
        """The reference's choice among parameters that name the same distribution."""
        return params

    def shapes(self, data: Sample) -> dict[str, tuple[int, ...] | None]:
        """The shape of each parameter. None allows a vector of any length."""
        return {name: (data.dim,) * kind.ndim for name, kind in self.parameters.items()}

    def condition(self, data: Sample, params: Params) -> float:
        """The condition number of the problem, where a matrix makes it matter."""
        return 1.0

    @property
    def keywords(self) -> tuple[str, ...]:
        """The keywords that have a meaning for this family."""
        if self.logsf is None:
            return ("weights", "fixed")
        return KEYWORDS if self.logcdf is not None else ("weights", "censored", "fixed")

    @property
    def signature(self) -> str:
        """The parameters, with their other spellings in brackets."""
        others = "; ".join(", ".join(spelling.theirs) for spelling in self.spellings)
        return ", ".join(self.parameters) + f" [{others}]" * bool(others)

    @property
    def formula(self) -> str:
        """The density in words, for a family of the catalogue."""
        return " ".join((self.__doc__ or "").partition("\n\n")[0].split()) if ".catalogue." in self.__module__ else ""

    def contains(self, params: Params) -> Array:
        """Whether each point is in the parameter space."""
        inside = np.True_
        for name, kind in self.parameters.items():
            inside = inside & kind.contains(params[name])
        return inside

    def log_densities(self, data: Sample, **params: Array) -> Array:
        """Each observation's log-density. A batch of parameters has a unit axis for the observations."""
        return self.logpdf(data.x, **params)

    def spread(self, data: Sample) -> float:
        """A length typical of one data set, never 0."""
        x = data.x[np.isfinite(data.x)]
        if not x.size:
            return 1.0
        deviations = np.abs(x - median(Sample(x)))
        return float(median(Sample(deviations)) or deviations.mean() or np.abs(x).max() or 1.0)

    def units(self, data: Sample, params: Params) -> Params:
        """The length of a unit step, for each parameter whose kind needs one."""
        kinds = self.parameters.items()
        scales = [params[name] ** (1 / kind.power) for name, kind in kinds if isinstance(kind, Scale)]
        return {name: scales[0] if scales else self.spread(data) for name, kind in kinds if isinstance(kind, Location)}

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """True parameters, each at its level in its kind's range."""
        return {name: kind.draw(levels[name], rng, dim, extreme) for name, kind in self.parameters.items()}

    def simulate(self, rng: Generator, size: Size, params: Params) -> Sample:
        return Sample(np.asarray(self.sample(rng, size, **params), dtype=float), self.support.ndim)

    @property
    def shifts(self) -> bool:
        """Whether the family is closed under adding a constant to the data."""
        return any(kind.shifts for kind in self.parameters.values())

    @property
    def rescales(self) -> bool:
        """Whether the family is closed under a change of units."""
        return any(kind.rescales for kind in self.parameters.values())

    def transform_params(self, params: Params, shift: Array, factor: Array) -> Params:
        """Some or all parameters, for the data that `transform_data` gives."""
        return {name: self.parameters[name].transform(value, shift, factor) for name, value in params.items()}

    def transform_data(self, data: Sample, shift: Array, factor: Array) -> Sample:
        """The data `shift + factor * x`. For vectors `factor` may be a matrix."""
        if np.ndim(factor) == 2:
            return replace(data, x=shift + data.x @ factor.T)
        window = data.window and (shift + factor * data.window[0], shift + factor * data.window[1])
        upper = None if data.upper is None else shift + factor * data.upper
        return replace(data, x=shift + factor * data.x, upper=upper, window=window)

    def scipy_fit(self, data: Sample) -> Params | None:
        """What scipy.stats finds on plain data, or None where it has no fit."""
        return self.scipy.fit(data.x) if self.scipy else None

    def __repr__(self) -> str:
        return f"<family {self.name}>"
