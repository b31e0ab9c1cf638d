import numpy as np
import pytest
from scipy import stats

import mlecheck
from mlecheck.views.goodness import plots_of

RNG = np.random.default_rng(0)
DESIGN = np.column_stack([np.ones(400), RNG.normal(size=400)])
LIVES = RNG.weibull(1.5, 2000)


def off_the_line(plot):
    """The Q–Q plot's mean distance from its diagonal, in standard deviations."""
    points = plot.series[-1]
    return np.mean(np.abs(np.subtract(points.x, points.y))) / np.std(points.x)


@pytest.mark.parametrize(
    ("family", "data"),
    [
        ("gamma", {"x": RNG.gamma(2, 3, 2000)}),
        ("weibull", {"x": np.minimum(LIVES, 1), "censored": LIVES > 1}),
        ("weibull", {"x": LIVES[LIVES > 0.5], "window": (0.5, None)}),
        ("von_mises", {"x": RNG.vonmises(3.1, 2, 2000) % (2 * np.pi)}),
        ("mvnormal", {"x": RNG.normal(size=(2000, 2))}),
        ("logit", {"x": DESIGN, "y": DESIGN[:, 1] + RNG.logistic(size=400) > 0}),
        ("poisson_regression", {"x": DESIGN, "y": RNG.poisson(np.exp(DESIGN.sum(axis=1)))}),
    ],
)
def test_data_from_the_model_lies_along_the_qq_line(family, data):
    assert off_the_line(plots_of(mlecheck.fit(family, **data), ["a", "b"])[1]) < 0.1


@pytest.mark.parametrize(
    ("family", "data"),
    [("normal", {"x": RNG.lognormal(size=2000)}), ("linear", {"x": DESIGN, "y": RNG.lognormal(size=400)})],
)
def test_data_from_another_model_leaves_the_qq_line(family, data):
    assert off_the_line(plots_of(mlecheck.fit(family, **data), ["a"])[1]) > 0.2


def test_each_family_draws_its_density_over_the_same_histogram():
    gamma, normal = (mlecheck.fit(family, LIVES) for family in ("gamma", "normal"))
    (bars, curve), (other_bars, _) = (plots_of(fit, ["x"])[0].series for fit in (gamma, normal))
    assert bars == other_bars
    assert curve.y == pytest.approx(stats.gamma.pdf(curve.x, gamma.params["shape"], scale=gamma.params["scale"]))
