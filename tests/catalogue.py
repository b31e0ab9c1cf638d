"""What the tests of the catalogue share. They cover a family by its being registered."""

import itertools

import numpy as np
import pytest

from mlecheck.core.family import Family
from mlecheck.models.registry import get_model, model_names

# Regressions and the mixture have tests of their own.
FAMILIES = [f for f in map(get_model, model_names()) if isinstance(f, Family) and f.name != "normal_mixture"]


def each(holds=lambda family: True):
    return pytest.mark.parametrize("family", list(filter(holds, FAMILIES)), ids=lambda family: family.name)


def truth(family, level=0.6, dim=3, extreme=False):
    """True parameters that differ from each other, so that a swap shows."""
    levels = {name: (level + 0.17 * place) % 1 for place, name in enumerate(family.parameters)}
    return family.draw(levels, np.random.default_rng(1), dim, extreme)


def draw(family, size, params=None, seed=2):
    return family.simulate(np.random.default_rng(seed), size, params or truth(family)).x


def subsets(family):
    """Every set of parameters that can be fixed while another stays free."""
    sizes = range(1, len(family.parameters))
    return [names for size in sizes for names in itertools.combinations(family.parameters, size)]


def flat(params):
    return np.concatenate([np.ravel(value) for value in params.values()])


def assert_close(found, wanted, rel, floor=0.0):
    assert list(found) == list(wanted)
    np.testing.assert_allclose(flat(found), flat(wanted), rtol=rel, atol=floor)


def with_keyword(family, x, keyword):
    """The arguments of `fit` for these values, seen in one of the ways that a keyword stands for."""
    rng = np.random.default_rng(3)
    if keyword == "weights":
        shape = x.shape[: x.ndim - family.support.ndim]
        return {"x": x, "weights": rng.uniform(0.1, 3, shape) * (rng.random(shape) > 0.2)}
    if keyword == "censored":
        limits = np.quantile(x, rng.uniform(0.5, 1, x.shape))
        return {"x": np.minimum(x, limits), "censored": x > limits}
    if keyword == "upper":
        cuts = np.array([family.support.low, *np.quantile(x, np.linspace(0.1, 0.9, 6)), family.support.high])
        cell, exact = np.searchsorted(cuts, x), rng.random(x.shape) < 0.3
        return {"x": np.where(exact, x, cuts[cell - 1]), "upper": np.where(exact, x, cuts[cell])}
    if keyword == "window":
        low, high = np.quantile(x, [0.02, 0.98])
        return {"x": np.where((x > low) & (x < high), x, np.median(x)), "window": (low, high)}
    return {"x": x}


def ways(family):
    """Plain data, and each keyword that changes how data was seen."""
    return ["plain", *(keyword for keyword in family.keywords if keyword != "fixed")]
