import itertools
import math

import numpy as np
import pytest
from own_models import DEFINITIONS, define, own
from surfaces import surface

from mlecheck.checks import definition
from mlecheck.checks.definition import examine
from mlecheck.core.support import UNIT, between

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


N = 10_000
EVEN = (np.arange(N) + 0.5) / N
# Each bound at a chance of exp(-23): Bernstein's on the one draw in N that no panel holds, beside 0.001 for
# quadrature; and Dvoretzky, Kiefer and Wolfowitz's.
SLACK = 0.001 + 3 * 23 / N + math.sqrt(2 * 23) / N
DKW = math.sqrt(23 / (2 * N))


@pytest.fixture
def flaw(monkeypatch):
    """The flaw in a density whose sampler always gives the same draws, and is too slow to be asked twice."""
    monkeypatch.setattr(definition.time, "process_time", itertools.count(step=2.5).__next__)

    def flaw(density, x, support=UNIT):
        family = surface(lambda t: 0 * t, support=support, sample=lambda rng, size, t: x)
        family.logpdf = lambda x, t: np.log(density(x)) + 0 * t
        return examine(family, 0)[1]

    return flaw


@pytest.mark.parametrize("side", [1, -1])
def test_the_integral_is_held_to_the_bound_on_chance(flaw, side):
    assert flaw(lambda x: 1 + 0.995 * side * SLACK + 0 * x, EVEN) is None
    assert f"integrates to {1 + 1.005 * side * SLACK:.4g}," in flaw(lambda x: 1 + 1.005 * side * SLACK + 0 * x, EVEN)


@pytest.mark.parametrize("total", [1, 0.994])
def test_the_distribution_function_is_held_to_the_bound_on_chance(flaw, total):
    """A lack of mass widens it twofold, so that the lack is not blamed on the sampler."""

    def flaw_at(distance):
        return flaw(lambda x: total - (distance - (1 - total) / 2) * np.pi * np.cos(np.pi * x), EVEN)

    assert flaw_at(0.99 * (SLACK + DKW + 2 * (1 - total))) is None
    assert "does not follow" in flaw_at(1.01 * (SLACK + DKW + 2 * (1 - total)))


@pytest.mark.parametrize(
    ("masses", "words"),
    [
        ([0.25, 0.25, 0.25, 0.25], None),
        ([0.27, 0.25, 0.25, 0.25], "sums to 1.02,"),
        ([0.25, 0.25, 0.25, 0.27], "sums to 1.02,"),
        ([0.25, 0.25, 0.2, 0.3], "75.0% of 10,000 draws are at most 2, where the density puts 70.0%"),
    ],
)
def test_every_whole_number_that_was_drawn_is_weighed(flaw, masses, words):
    found = flaw(lambda x: np.interp(x, range(4), masses, 0, 0), np.floor(4 * EVEN), between(0, 3, discrete=True))
    assert words in found if words else found is None


@pytest.mark.parametrize("x", [[0, *[1] * (N - 1)], [*[1] * (N - 1), 2]])
def test_a_mass_that_is_far_too_large_for_one_draw_is_caught(flaw, x):
    assert "sums to 1.5," in flaw(lambda x: np.where(x == 1, 1, 0.5), x, between(0, 2, discrete=True))


def test_a_panel_that_quadrature_cannot_resolve_is_left_out(flaw):
    """Rounding gathers the draws on a grid, and a node of each panel falls on a needle that holds no mass."""
    x = np.round(EVEN * 500) / 500
    assert flaw(lambda x: np.where(abs(x * 500 % 1 - 0.5) < 1e-6, 1.03, 1), x) is None


@pytest.mark.parametrize(("end", "words"), [(0.0, None), (1.0, None), (1.001, "drew 1.001")])
def test_a_draw_may_be_rounded_onto_an_open_end(flaw, end, words):
    found = flaw(lambda x: 1 + 0 * x, np.append(EVEN, end))
    assert words in found if words else found is None


@pytest.mark.parametrize(("fault", "words"), [(lambda: 1 / 0, "raised"), (lambda: -1.0, "drew")])
def test_each_fifth_of_a_range_is_tried_and_the_points_are_counted_up_to_the_flaw(fault, words, monkeypatch):
    family, seen = define("lomax"), []
    monkeypatch.setattr(definition.time, "process_time", itertools.count(step=2.5).__next__)

    def sample(rng, n, shape, scale):
        seen.append(scale)
        return scale * rng.pareto(shape, n) * (fault() if len(seen) == 5 else 1)

    family._sampler = sample
    points, found = examine(family, 0)
    assert (points, words in found) == (5, True)
    assert sorted(np.floor((np.log10(seen) + 1) / 2 * 5)) == [0, 1, 2, 3, 4]
