import numpy as np
import pytest
from scipy import signal, stats

import mlecheck
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.core.structures import SERIES
from mlecheck.goodness.empirical import masses, turnbull
from mlecheck.goodness.picture import Estimate
from mlecheck.goodness.pictures import pictures
from mlecheck.models.registry import get_model, model_names
from mlecheck.views.goodness import plot

RNG = np.random.default_rng(0)
DESIGN = np.column_stack([np.ones(2000), RNG.normal(size=2000)])
LIVES = RNG.weibull(1.5, 2000)
ENTRY = RNG.uniform(0.2, 1, 2000)
LATE = LIVES[LIVES > ENTRY]


def drawn(family, x, **keywords):
    fit = mlecheck.fit(family, x, **keywords)
    return {one.kind: one for one in pictures(Estimate(fit.model, fit.data, fit.params), ["a", "b"])}


def off_the_line(picture):
    """The median distance from the diagonal, in standard deviations."""
    x, y = picture.seen[0]
    return np.median(np.abs(np.subtract(x, y))) / np.std(x)


@pytest.mark.parametrize(
    ("family", "data", "kind"),
    [
        ("gamma", {"x": RNG.gamma(2, 3, 2000)}, "quantiles"),
        ("weibull", {"x": np.minimum(LIVES, 1), "censored": LIVES > 1}, "quantiles"),
        ("weibull", {"x": LIVES[LIVES > 0.5], "window": (0.5, None)}, "quantiles"),
        ("weibull", {"x": LIVES[LIVES > ENTRY], "entry": ENTRY[LIVES > ENTRY]}, "quantiles"),
        ("weibull", {"x": LATE, "upper": LATE + 0.05, "entry": ENTRY[LIVES > ENTRY]}, "probabilities"),
        ("von_mises", {"x": RNG.vonmises(3.1, 2, 2000) % (2 * np.pi)}, "quantiles"),
        ("mvnormal", {"x": RNG.normal(size=(2000, 2))}, "quantiles"),
        ("linear", {"x": DESIGN, "y": RNG.normal(DESIGN[:, 1])}, "residuals"),
        ("cox", {"x": DESIGN[:, 1:], "y": LIVES * np.exp(DESIGN[:, 1])}, "cox_snell"),
        ("logit", {"x": DESIGN, "y": DESIGN[:, 1] + RNG.logistic(size=2000) > 0}, "calibration"),
        ("poisson_regression", {"x": DESIGN, "y": RNG.poisson(np.exp(DESIGN.sum(axis=1)))}, "residuals"),
    ],
)
def test_data_from_the_model_lies_along_the_line(family, data, kind):
    assert off_the_line(drawn(family, **data)[kind]) < 0.1


@pytest.mark.parametrize(
    ("family", "data", "kind"),
    [
        ("normal", {"x": RNG.lognormal(size=2000)}, "quantiles"),
        ("linear", {"x": DESIGN, "y": RNG.lognormal(size=2000)}, "residuals"),
        ("logit", {"x": DESIGN, "y": np.abs(DESIGN[:, 1] - 0.3) > 1}, "calibration"),
        ("poisson_regression", {"x": DESIGN, "y": RNG.poisson(RNG.gamma(1, 5, 2000))}, "residuals"),
    ],
)
def test_data_from_another_model_leaves_the_line(family, data, kind):
    assert off_the_line(drawn(family, **data)[kind]) > 0.2


def test_forty_outliers_among_twenty_thousand_show():
    x = np.append(RNG.normal(size=20_000), RNG.normal(12, 0.5, 40))
    alone, regressed = drawn("normal", x), drawn("linear", np.ones((len(x), 1)), y=x)
    assert alone["density"].hidden == 40
    for picture in (alone["quantiles"], regressed["residuals"]):
        fitted, seen = np.array(picture.seen[0])
        assert (seen - fitted > 5).sum() > 15
    assert max(alone["quantiles"].seen[0].y) == x.max()


def test_each_family_draws_its_density_over_the_same_histogram():
    gamma, normal = (drawn(family, LIVES)["density"] for family in ("gamma", "normal"))
    assert gamma.seen == normal.seen
    shape, _, scale = stats.gamma.fit(LIVES, floc=0)
    assert gamma.fitted[0].y == pytest.approx(stats.gamma.pdf(gamma.fitted[0].x, shape, scale=scale))


def test_rounded_values_that_are_evenly_spread_give_bars_of_one_height():
    heights = drawn("normal", np.repeat(np.arange(60) / 10, 5))["density"].seen[0].y[1:-1]
    assert heights == pytest.approx(np.full(len(heights), 1 / 6))


def test_a_rootogram_hangs_the_frequencies_from_the_fitted_ones():
    frequencies = np.array([109, 65, 22, 3, 1])
    picture = drawn("poisson", np.arange(5), weights=frequencies)["rootogram"]
    tops = np.sqrt(200 * stats.poisson.pmf(np.arange(5), 0.61))
    assert picture.fitted[0].y == pytest.approx(tops)
    assert picture.seen[0].y[:9:-2] == pytest.approx(tops - np.sqrt(frequencies))


def test_censored_values_are_drawn_as_a_kaplan_meier_curve():
    picture = drawn("exponential", [1, 2, 3, 4], censored=[0, 1, 0, 1])["survival"]
    assert picture.seen[0] == ([0, 1, 1, 3, 3, 4], [1, 1, 0.75, 0.75, 0.375, 0.375])
    assert picture.fitted[0].y == pytest.approx(np.exp(-np.array(picture.fitted[0].x) / 5))


def test_a_row_is_at_risk_only_after_its_entry():
    assert masses(np.array([1.0, 2, 4, 5]), entry=np.array([0, 0, 1, 3]))[1] == pytest.approx(
        [1 / 2, 1 / 4, 1 / 8, 1 / 8]
    )


def test_turnbulls_estimate_is_that_of_scipy_on_censored_values_and_the_shares_on_bins():
    x, censored = np.ceil(5 * LIVES[:60]), RNG.random(60) < 0.3
    at, cdf = turnbull(x, np.where(censored, np.inf, x), np.ones(60))
    expected = stats.ecdf(stats.CensoredData.right_censored(x, censored)).cdf.evaluate(at[:-1])
    assert cdf[:-1] == pytest.approx(expected, abs=0.005)
    picture = drawn("normal", [0, 10, 30], upper=[10, 30, 100], weights=[2, 5, 3])["intervals"]
    assert picture.seen[0] == ([10, 30, 100], pytest.approx([0.2, 0.7, 1]))


@pytest.mark.parametrize("name", model_names())
def test_every_model_has_pictures(name):
    model, rng = get_model(name), np.random.default_rng(0)
    params = model.draw(dict.fromkeys(model.parameters, 0.5), rng, model.dims[0] + (model.dims[1] > model.dims[0]))
    drawn = pictures(Estimate(model, model.simulate(rng, 60, params), params), list("abcdefgh"))
    assert drawn
    for picture in map(plot, drawn):
        assert all(picture.path(series) for series in picture.series)


class Autoregression(Model):
    name, parameters, structure = "autoregression", {"ar": mlecheck.Location()}, SERIES

    def terms(self, data, params):
        return stats.norm.logpdf(self.residuals(data, params))

    def simulate(self, rng, size, params):
        return Data(signal.lfilter([1], [1, -params["ar"]], rng.normal(size=size)))

    def residuals(self, data, params):
        return data.x[1:] - params["ar"] * data.x[:-1]


@pytest.mark.parametrize(("ar", "left"), [(0.7, 0), (0, 0.7)])
def test_the_dependence_that_a_fit_misses_shows_in_its_residuals(ar, left):
    data = Autoregression().simulate(np.random.default_rng(0), 5000, {"ar": 0.7})
    series, autocorrelation, *_ = pictures(Estimate(Autoregression(), data, {"ar": ar}), ["x"])
    assert (min(series.seen[0].y), max(series.seen[0].y)) == (data.x.min(), data.x.max())
    assert autocorrelation.seen[0].y[0] == pytest.approx(left, abs=0.05)


def test_a_series_with_no_residuals_is_set_against_a_simulated_one(monkeypatch):
    monkeypatch.setattr(Autoregression, "residuals", Model.residuals)
    autocorrelation = pictures(Estimate(Autoregression(), Data(LIVES), {"ar": 0.7}), ["x"])[1]
    assert autocorrelation.fitted[0].y[:3] == pytest.approx([0.7, 0.49, 0.343], abs=0.02)
    assert autocorrelation.seen[0].y[:3] == pytest.approx([0, 0, 0], abs=0.07)
