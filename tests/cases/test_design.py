from dataclasses import replace

import numpy as np
import pytest

from mlecheck.cases.case import admit
from mlecheck.cases.draft import Recipe
from mlecheck.cases.generation import draw_cases
from mlecheck.cases.plan import Plan
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.models.registry import get_model
from mlecheck.reference.maximum import find_maximum

NAMES = ["linear", "logit", "probit", "poisson_regression"]


def drawn(name, regime, count=40):
    family = get_model(name)
    return list(draw_cases(family, regimes_of(family)[regime], Scope(), count, seed=0))


@pytest.mark.parametrize("name", NAMES)
def test_every_regime_fills_its_quota_and_keeps_the_intercept(name):
    for regime in regimes_of(get_model(name)):
        cases = drawn(name, regime, 8)
        assert len(cases) == 8
        assert all((case.x[:, 0] == 1).all() and case.x.shape[1] > 1 for case in cases)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("regime", ["ordinary", "units", "offset", "shape"])
def test_the_truth_follows_the_design(name, regime):
    for case in drawn(name, regime, 20):
        with np.errstate(all="ignore"):
            shortfall = case.loglik - case.model.loglik(case.data, case.truth)
        # Twice the shortfall is about χ² on one degree of freedom for each parameter.
        assert -1e-6 < shortfall < 20 + 2 * case.data.dim


def test_units_and_offsets_reach_the_ends_of_their_ranges():
    scales = np.concatenate([case.x[:, 1:].std(axis=0) for case in drawn("logit", "units")])
    offsets = [(abs(case.x.mean(axis=0))[1:] / case.x.std(axis=0)[1:]).max() for case in drawn("logit", "offset")]
    assert scales.min() < 2e-9
    assert scales.max() > 5e8
    assert min(offsets) < 2e4
    assert max(offsets) > 5e8


def test_shape_has_collinear_designs_and_wide_ones():
    cases = drawn("linear", "shape", 100)
    assert max(np.linalg.cond(case.x) for case in cases) > 1e5
    assert max(case.x.shape[1] for case in cases) > 20


def test_ties_has_dummy_columns():
    assert any(np.isin(case.x, (0, 1)).all() and case.x.shape[1] > 2 for case in drawn("probit", "ties"))


def test_designs_come_in_every_type():
    forms = {(case.x.dtype.name, case.x.flags.c_contiguous) for case in drawn("linear", "dtypes", 60)}
    assert forms == {("float64", False), *((name, True) for name in ("float32", "bool", "uint8", "int32", "int64"))}


def test_a_far_regressor_lies_on_the_wrong_side_of_the_truth():
    margins = [((2 * case.data.y - 1) * (case.x @ case.truth["coef"])).min() for case in drawn("logit", "outliers")]
    assert min(margins) < -50


def test_an_indicator_far_from_zero_that_separates_the_classes_makes_no_case(quiet):
    model = get_model("multinomial_logit")
    # Where the second indicator is 1, every response is of class 0 or 2. So class 1 is ever less likely there.
    indicators = np.array([[1, 0, 1, 0, 0, 0, 1, 0], [0, 0, 0, 1, 1, 0, 0, 0], [0, 1, 0, 0, 0, 0, 0, 1]], float)
    indicators[1] = np.where(indicators[1], -74.01986250234889, -74.0198630502429)
    data = model.read({"x": np.c_[np.ones(8), indicators.T], "y": [2, 2, 1, 2, 0, 0, 0, 1]})
    assert admit(model, data, {}) is None


@pytest.mark.parametrize(("apart", "admitted"), [(1.0, True), (1e-6, False)])
def test_columns_that_only_one_censored_row_parts_make_no_case(quiet, apart, admitted):
    model, (z, other, error) = get_model("linear"), np.random.default_rng(0).normal(size=(3, 60))
    x = np.c_[np.ones(60), z, z + apart * other]
    x[0, 2] = 1000
    data = model.read({"x": x, "y": z + other + error, "censored": np.arange(60) == 0})
    assert find_maximum(model, data, {}) is not None
    assert (admit(model, data, {}) is not None) == admitted


def test_counts_that_nobody_has_make_no_case():
    model = get_model("poisson_regression")
    plan = Plan(model, Scope(), (regimes_of(model)["ordinary"],), Recipe.of([128] * Recipe.width(model)), 0, dim=1)
    assert replace(plan, truth={"coef": np.log([1e9])}).case() is not None
    assert replace(plan, truth={"coef": np.log([1e11])}).case() is None


def test_truncation_that_leaves_only_a_flat_ridge_makes_no_case(quiet):
    model = get_model("log_logistic_regression")
    x = np.c_[np.ones(8), [-0.88, -1.4, 0.15, 0.39, 0.84, -0.41, -0.25, -0.4]]
    y, events = [0.1, 0.02, 0.02, 0.02, 0.1, 0.1, 0.2, 0.02], np.isin(np.arange(8), (2, 7))
    data = model.read({"x": x, "y": y, "censored": ~events, "entry": np.full(8, 0.01)})
    far_along = {"coef": np.array([-7143.4, -17628.0]), "shape": np.float64(0.271)}
    assert admit(model, data, {}, hint=far_along) is None
    assert admit(model, replace(data, entry=None), {}) is not None
