"""Crossed, widened and aimed data, and near twins, measured on the data itself."""

import itertools

import numpy as np
import pytest

from mlecheck.cases.aims import draw_aimed
from mlecheck.cases.case import ROOM, admit
from mlecheck.cases.crossing import draw_crossed
from mlecheck.cases.generation import draw_cases
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.cases.twins import near_twin
from mlecheck.models.registry import get_model


def crossed(name, regimes, count, seed):
    model = get_model(name)
    return list(draw_crossed(model, [regimes_of(model)[one] for one in regimes], Scope(), count, seed))


def drawn(name, regime, seed, count=50, **scope):
    model = get_model(name)
    return list(draw_cases(model, regimes_of(model)[regime], Scope(**scope), count, seed))


def test_the_first_round_covers_every_pair_and_the_keywords_in_threes(seed):
    keywords = ("weights", "censored", "fixed", "window")
    regimes = ("small-n", "units", "ties", "outliers", *keywords)
    made = [set(case.ingredients) for case in crossed("exponential", regimes, 1, seed)]
    for wanted in [*itertools.combinations(regimes, 2), *itertools.combinations(keywords, 3)]:
        assert any(set(wanted) <= ingredients for ingredients in made), wanted


def test_crossed_data_is_hard_in_each_of_its_ways(seed):
    for case in crossed("normal", ("small-n", "offset", "weights"), 2, seed):
        assert len(case.x) < 10
        assert abs(case.x.mean()) > 5e3 * case.x.std()
        assert "weights" in case.keywords


def test_dropping_an_ingredient_leaves_the_rest_alike(seed):
    (case,) = crossed("normal", ("units", "offset", "weights"), 1, seed)
    assert np.array_equal(case.plan.case().x, case.x)
    simpler = case.plan.without("offset").case()
    assert np.array_equal(simpler.keywords["weights"], case.keywords["weights"])
    assert (case.x - case.x.mean()) / simpler.x.std() == pytest.approx(
        (simpler.x - simpler.x.mean()) / simpler.x.std(), abs=1e-4
    )


def test_float32_is_never_long(seed):
    cases = crossed("normal", ("large-n", "dtypes", "units"), 10, seed)
    assert {case.dtype for case in cases if len(case.x) > 500} <= {"float64", "int32", "int64"}


@pytest.mark.parametrize(
    ("name", "regime", "measure", "reached"),
    [
        ("poisson", "weights", lambda case: case.keywords["weights"].max(), 2e4),
        ("exponential", "censored", lambda case: case.keywords["censored"].mean(), 0.97),
        ("poisson", "shape", lambda case: case.x.max(), 2**31),
        ("linear", "units", lambda case: np.ptp(np.log10(case.x[:, 1:].std(axis=0))), 6),
        ("logit", "boundary", lambda case: np.abs(case.x @ case.best["coef"]).max(), 100),
    ],
)
def test_widened_data_reaches_what_users_bring(name, regime, measure, reached, seed):
    widened = [case for case in drawn(name, regime, seed, 100) if case.plan.widened]
    assert max(map(measure, widened)) > reached
    assert all(case.hard for case in widened)


def test_a_twin_keeps_the_length_and_the_ends_or_else_the_values(seed):
    rng = np.random.default_rng(seed)
    pairs = [(case, near_twin(case, rng)) for case in drawn("normal", "ordinary", seed, 40)]
    pairs = [(case.x, twin.x) for case, twin in pairs if twin]
    longer = [(x, y) for x, y in pairs if len(y) > len(x)]
    assert all(
        np.array_equal(x[: len(x) // 2], y[: len(x) // 2]) and not np.array_equal(x, y[: len(x)]) for x, y in longer
    )
    pairs = [(x, y) for x, y in pairs if len(y) <= len(x)]
    assert longer
    assert all((len(x), x[0], x[-1], x.min(), x.max()) == (len(y), y[0], y[-1], y.min(), y.max()) for x, y in pairs)
    assert {bool(np.isclose(x.sum(), y.sum())) for x, y in pairs} == {True, False}
    case = max(drawn("exponential", "censored", seed, 5), key=lambda case: case.keywords["censored"].var())
    twin = next(filter(None, (near_twin(case, rng) for _ in range(5))))
    assert np.array_equal(twin.x, case.x)
    assert twin.keywords["censored"].sum() != case.keywords["censored"].sum()


def test_aimed_cases_meet_their_numbers_inside_the_users_limits(seed):
    model, scope = get_model("gamma"), Scope(sizes=(50, 200))
    cases = list(draw_aimed(model, regimes_of(model)["ordinary"], scope, [3.7, 123], 40, seed))
    assert {122, 123, 124} <= {len(case.x) for case in cases} <= set(range(50, 201))
    assert min(abs(case.best["shape"] / 3.7 - 1) for case in cases) < 0.05


def test_widened_data_meets_keywords_but_no_second_kind_of_hard_data(seed):
    model, names = get_model("mvnormal"), ("units", "offset", "weights")
    regimes = [regimes_of(model)[name] for name in names]
    widened = [case for case in draw_crossed(model, regimes, Scope(regimes=names), 20, seed) if case.plan.widened]
    assert {frozenset(case.ingredients) for case in widened} == {
        frozenset({"weights", "units"}),
        frozenset({"weights", "offset"}),
    }


def test_data_on_which_float64_cannot_judge_is_not_a_case(seed):
    # Rounding moves each predictor by 10⁻⁹, and with residuals of 10⁸ that moves ℓ by ten times the tolerance.
    rng, model = np.random.default_rng(seed), get_model("poisson_regression")
    z = rng.standard_normal(250)
    sample = model.read({"x": np.c_[np.ones(250), 1e7 + z], "y": np.rint(1e8 * np.exp(z + rng.standard_normal(250)))})
    assert admit(model, sample, {}, room=ROOM) is None


def test_slopes_that_overflow_on_fresh_regressors_give_no_case_and_no_error():
    (case,) = drawn("poisson_regression", "ordinary", 0, 1)
    case.truth = {"coef": np.full_like(case.truth["coef"], 1e6)}
    with np.errstate(all="ignore"):
        assert case.resimulated(np.random.default_rng(0), 100) is None


def test_an_outlier_is_at_times_masked_by_its_weight(seed):
    cases = crossed("normal", ("outliers", "weights"), 60, seed)
    farthest = [case.keywords["weights"][np.abs(case.x - np.median(case.x)).argmax()] for case in cases]
    assert 0.1 < np.mean(np.equal(farthest, 0)) < 0.7


def test_whole_keywords_come_as_integers_beside_integer_data(seed):
    cases = [case for case in crossed("normal", ("dtypes", "fixed"), 100, seed) if case.x.dtype.kind == "i"]
    assert {type(value) for case in cases for value in case.keywords["fixed"].values()} == {int, float}


def test_some_twins_of_counts_keep_two_moments(quiet, seed):
    rng, cases = np.random.default_rng(seed), drawn("zero_inflated_poisson", "ordinary", seed, 100)
    pairs = [(case.x, twin.x) for case in cases if (twin := near_twin(case, rng))]
    assert any((len(x), x.max(), x.sum(), x @ x) == (len(y), y.max(), y.sum(), y @ y) for x, y in pairs)
