"""The regimes of delayed entry, exposures and censored regressions, measured on the data itself."""

import numpy as np
import pytest

from mlecheck.cases.draft import Recipe
from mlecheck.cases.generation import draw_cases
from mlecheck.cases.plan import Plan
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.models.registry import get_model


@pytest.fixture
def draw(seed):
    def draw(regime, name, count=60, **scope):
        model = get_model(name)
        regimes = tuple(regimes_of(model)[name] for name in regime.split(","))
        if len(regimes) == 1:
            return list(draw_cases(model, regimes[0], Scope(**scope), count, seed))
        recipes = np.random.default_rng(seed).integers(256, size=(count, Recipe.width(model))).tolist()
        plans = [Plan(model, Scope(**scope), regimes, Recipe.of(row), salt) for salt, row in enumerate(recipes)]
        return list(filter(None, map(Plan.case, plans)))

    return draw


def test_censored_regressions_have_heavy_censoring_and_events_tied_with_censorings(draw):
    samples = [case.sample for case in draw("censored", "weibull_regression")]
    assert max(sample.censored.mean() for sample in samples) > 0.8
    assert any(np.intersect1d(sample.y[sample.censored], sample.y[~sample.censored]).size for sample in samples)
    assert any(len(np.unique(sample.y)) == sample.n for sample in samples)


def test_rows_enter_before_their_own_time_and_some_at_another_rows(draw):
    samples = [case.sample for case in draw("entry,censored", "lognormal_regression")]
    assert all((sample.entry < sample.y).all() for sample in samples)
    assert {bool(sample.entry.all()) for sample in samples} == {True, False}
    assert any(np.isin(sample.entry, sample.y).any() and sample.censored is not None for sample in samples)


def test_exposures_span_from_half_a_decade_to_four(draw):
    decades = [np.ptp(case.keywords["offset"]) / np.log(10) for case in draw("exposure", "poisson_regression")]
    assert min(decades) < 0.6
    assert 3.5 < max(decades) <= 4


@pytest.mark.parametrize(
    ("regime", "name"),
    [
        ("entry", "weibull"),
        ("window,entry,censored", "weibull"),
        ("entry,censored,units", "weibull_regression"),
        ("exposure,censored", "linear"),
    ],
)
def test_the_model_made_the_data(draw, regime, name):
    # By Wilks's theorem, twice the gain over the truth has a mean of 1 for each parameter.
    cases = [case for case in draw(regime, name, sizes=(200, 400)) if not case.altered]
    with np.errstate(all="ignore"):
        gains = [2 * (case.loglik - case.model.loglik(case.data, case.truth)) for case in cases]
    count = sum(np.size(value) for case in cases for value in case.truth.values())
    assert abs(sum(gains) - count) < 5 * np.sqrt(2 * count)


def test_every_run_has_a_frequency_at_the_far_end_of_the_range(draw):
    assert max(case.sample.weights.max() for case in draw("weights", "poisson")) >= 100_000
