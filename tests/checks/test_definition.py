import numpy as np
import pytest
from own_models import DEFINITIONS, define, own

from mlecheck.checks.definition import examine

FAST = [name for name in DEFINITIONS if name != "scalar_lognormal"]


@pytest.mark.parametrize("name", FAST)
def test_right_definition_has_no_flaw(name):
    assert [examine(own(name), seed) for seed in range(2)] == [(5, None)] * 2


@pytest.mark.parametrize("factor", [0.97, 1.03])
@pytest.mark.parametrize("name", ["lomax", "laplace", "pareto", "branching_gumbel", "weibull_3"])
def test_sampler_three_percent_off_in_scale_is_caught(name, factor):
    right = DEFINITIONS[name]["sample"]
    family = define(name, sample=lambda rng, n, scale, **rest: right(rng, n, scale=factor * scale, **rest))
    assert all("sampler" in examine(family, seed)[1] for seed in range(3))


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        (
            "laplace",
            {"logpdf": lambda x, loc, scale: -abs(x - loc) / scale - np.log(scale)},
            "integrates to 2,",
        ),
        (
            "kumaraswamy",
            {"logpdf": lambda x, a, b: np.log(a) + (a - 1) * np.log(x) + (b - 1) * np.log1p(-(x**a))},
            "lacks a normalising term",
        ),
        ("yule_simon", {"logpdf": lambda x, rho: -(rho + 1) * np.log(x)}, "sums to"),
        (
            "lomax",
            {"logsf": lambda x, shape, scale: np.log1p(-((1 + x / scale) ** -shape))},
            "logsf does not",
        ),
        ("lomax", {"support": (0, 1)}, "but the support is numbers strictly between 0 and 1"),
        ("lomax", {"logpdf": lambda x, shape, scale: np.full_like(x, np.nan)}, "integrates to 0"),
        (
            "pareto",
            {"logpdf": lambda x, shape, scale: np.log(shape / x) + shape * np.log(scale / x)},
            "the score of scale does not have mean zero",
        ),
        (
            "laplace",
            {"sample": lambda rng, n, loc, scale: rng.normal(loc, scale * 2**0.5, n)},
            "does not follow the density",
        ),
    ],
)
def test_flaw_is_named(name, changes, words):
    assert words in examine(define(name, **changes), 0)[1]


def test_normalising_constant_one_percent_off_is_caught():
    right = DEFINITIONS["heavy_frechet"]["logpdf"]
    family = define("heavy_frechet", logpdf=lambda x, **params: right(x, **params) + np.log(1.01))
    assert "integrates to 1.01," in examine(family, 0)[1]
