"""scipy's own objects as families: `stats.gamma`, `stats.Normal`, and the classes that `make_distribution` returns."""

import math
import re
import warnings
from functools import partial
from typing import Any

from numpy.random import Generator
from scipy import stats

# Private, but the only way to know such a class, and the only record of its parameters.
from scipy.stats._distribution_infrastructure import DiscreteDistribution, UnivariateDistribution

from mlecheck.core.counterpart import shape_names
from mlecheck.core.kinds.interval import Interval, Location, Scale, Shape
from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.models.user.defined_family import DefinedFamily
from mlecheck.models.user.scipy_stats import OLDER_CLASSES, ScipyFamily, included_ends, scipy_names
from mlecheck.numerics.types import Array


def _kind(parameter: Any) -> Interval:
    """The kind for scipy's record of a parameter. An end that depends on another parameter is left to the density."""
    ends = zip(parameter.domain.endpoints, (-math.inf, math.inf), strict=True)
    low, high = (float(far if isinstance(end, str) or callable(end) else end) for end, far in ends)
    least, most = parameter.typical.endpoints
    stated = not any(isinstance(end, str) or callable(end) for end in (least, most)) and low < least <= most < high
    ordinary = (float(least), float(most)) if stated else None
    if (low, high) == (-math.inf, math.inf):
        return Location(ordinary=ordinary)
    if (low, high) == (0, math.inf):
        return Scale() if parameter.name in ("sigma", "scale") else Shape(ordinary=ordinary or Shape.ordinary)
    return Interval(low, high, ordinary, ends=included_ends(low, high, parameter.domain.inclusive))


def _evaluate(distribution: Any, method: str, x: Array, /, **params: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):  # A maximiser tries parameters at which scipy warns.
        return getattr(distribution(**params), method)(x)


def _sample(distribution: Any, rng: Generator, n: int, /, **params: Array) -> Array:
    return distribution(**params).sample(n, rng=rng)


def _from_class(distribution: Any) -> Model:
    """The family has the parameters of the class, so no `loc` or `scale` unless the class has them."""
    public = getattr(stats, distribution.__name__, None) is distribution
    source = re.search(r"`scipy\.stats\.(\w+)`", distribution.__doc__ or "")
    key = source[1] if source and not public and source[1] in scipy_names() else None
    name = f"scipy.stats.{distribution.__name__}" if public else f"make_distribution({key or 'custom'})"
    if not distribution._parameterizations:
        raise UsageError(
            f"{name} has no parameter to estimate. The older classes, such as stats.norm, have loc and scale"
        )
    records = distribution._parameterizations[0].parameters
    older = ScipyFamily(key) if key else None
    whole = [name for name, record in records.items() if "Integer" in type(record.domain).__name__]
    if whole or (older and older.unjudged and "only be whole" in older.unjudged):
        raise UsageError(f"{name} has a parameter that can only be whole, and the search is over real numbers")
    kinds: dict[str, Any] = {key: older.parameters[key] if older else _kind(record) for key, record in records.items()}
    density = "logpmf" if issubclass(distribution, DiscreteDistribution) else "logpdf"
    logpdf, logsf = (partial(_evaluate, distribution, method) for method in (density, "logccdf"))
    family = DefinedFamily(name, kinds, logpdf, partial(_sample, distribution), None, logsf)
    family.trusted = public or older is not None
    return family


def _from_subclass(distribution: Any) -> Model:
    """A user's subclass of `rv_continuous` or `rv_discrete`. Its shapes are positive, as scipy assumes by default."""
    kinds: dict[str, Interval] = dict.fromkeys(shape_names(distribution), Shape())
    discrete = isinstance(distribution, stats.rv_discrete)
    if not discrete:
        kinds |= {"loc": Location(), "scale": Scale()}
    if not kinds:
        raise UsageError(f"{distribution.name} has no parameter to estimate")

    def sample(rng: Generator, n: int, /, **params: Array) -> Array:
        return distribution.rvs(size=n, random_state=rng, **params)

    logpdf = distribution.logpmf if discrete else distribution.logpdf
    return DefinedFamily(distribution.name, kinds, logpdf, sample, None, distribution.logsf)


def scipy_class(name: str) -> Model | None:
    """The family of `scipy.stats.Normal` or another of the newer classes, if the name is one's."""
    found = getattr(stats, name) if name in stats.__all__ else None
    return _from_class(found) if isinstance(found, type) and issubclass(found, UnivariateDistribution) else None


def from_scipy(given: Any) -> Model | str | None:
    """The family that one of scipy's objects stands for, or the name that has it. None for any other object."""
    if isinstance(given, type) and issubclass(given, UnivariateDistribution):
        public = getattr(stats, given.__name__, None) is given
        return f"scipy.stats.{given.__name__}" if public else _from_class(given)
    if isinstance(given, OLDER_CLASSES):
        named = (name for name in scipy_names() if getattr(stats, name) is given)
        return f"scipy.stats.{name}" if (name := next(named, None)) else _from_subclass(given)
    if isinstance(given, UnivariateDistribution) or isinstance(getattr(given, "dist", None), OLDER_CLASSES):
        raise UsageError(
            "this distribution is frozen: its parameters have values, so there is nothing to estimate. Pass the "
            "family itself, as in stats.gamma or stats.Normal with no brackets, and hold any parameter with fixed="
        )
    if type(given).__module__.startswith("scipy.stats"):
        raise UsageError(f"scipy's {type(given).__name__} is not a univariate distribution. Use mlecheck.define_model")
    return None
