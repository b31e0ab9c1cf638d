import itertools
import json

import exact_matrices as exact
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st

import mlecheck
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model
from mlecheck.models.regression import _fitting
from mlecheck.reference.gap import prove

LINKS = {
    "logit": sm.families.Binomial(),
    "probit": sm.families.Binomial(sm.families.links.Probit()),
    "poisson_regression": sm.families.Poisson(),
}
NAMES = ["linear", *LINKS]
SEEDS = st.integers(0, 2**32)


def simulated(name, size, seed=0, dim=4):
    family, rng = get_model(name), np.random.default_rng(seed)
    truth = family.draw(dict.fromkeys(family.parameters, 0.6), rng, dim)
    return family, family.simulate(rng, size, truth), truth


def peer(name, data):
    if name == "linear":
        return sm.OLS(data.y, data.x).fit()
    return sm.GLM(data.y, data.x, LINKS[name]).fit(method="newton", tol=1e-13)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("n", [60, 20_000])
def test_estimate_loglik_and_stderr_match_statsmodels(name, n):
    _, data, _ = simulated(name, n)
    ours, theirs = mlecheck.fit(name, data.x, data.y), peer(name, data)
    divisor = np.sqrt(1 - data.dim / n) if name == "linear" else 1
    np.testing.assert_allclose(ours.params["coef"], theirs.params, atol=1e-9)
    np.testing.assert_allclose(ours.stderr["coef"], theirs.bse * divisor, rtol=1e-4)
    assert ours.loglik == pytest.approx(theirs.llf, rel=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_whole_weights_are_repeated_rows(name):
    _, data, _ = simulated(name, 80)
    weights = np.arange(80) % 4
    weighted = mlecheck.fit(name, data.x, data.y, weights=weights)
    repeated = mlecheck.fit(name, data.x.repeat(weights, axis=0), data.y.repeat(weights))
    for key, value in repeated.params.items():
        np.testing.assert_allclose(weighted.params[key], value, atol=1e-9)
        np.testing.assert_allclose(weighted.stderr[key], repeated.stderr[key], rtol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_a_batch_gives_each_data_sets_own_fit_or_nan(name):
    family, data, _ = simulated(name, (30, 9))
    data.x[3, :, 2] = data.x[3, :, 1]
    with np.errstate(all="ignore"):
        found = family.estimate(data, {})["coef"]
    for x, y, coef in zip(data.x, data.y, found, strict=True):
        if np.isfinite(coef).all():
            np.testing.assert_allclose(coef, mlecheck.fit(name, x, y).params["coef"], rtol=1e-6, atol=1e-8)
        else:
            with pytest.raises(mlecheck.NoMaximum):
                mlecheck.fit(name, x, y)
    assert np.isnan(found[3]).any()
    assert np.isfinite(found).all(axis=1).any()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("shift", "factor"), [(1e8, 1.0), (0.0, 1e-9), (-3e9, 1e9)])
@np.errstate(all="ignore")
def test_the_fit_follows_a_change_of_units(name, shift, factor):
    family, data, _ = simulated(name, 100)
    moved = family.regressors.transform_data(data, shift, factor)
    mapped = family.regressors.transform_params(mlecheck.fit(name, data.x, data.y).params, shift, factor)
    proof = prove(family, moved, mlecheck.fit(name, moved.x, moved.y).params, mapped)
    assert proof.method == "at 50 digits"
    assert abs(proof.gap) < 1e-9


@pytest.mark.parametrize("name", LINKS)
@given(seed=SEEDS, decades=st.integers(1, 6))
def test_the_score_vanishes_with_a_far_regressor(name, seed, decades):
    family, data, _ = simulated(name, 80, [seed, decades], dim=3)
    data.x[0, 1] = 10.0**decades
    best = mlecheck.fit(name, data.x, data.y)
    steps = np.vstack([np.eye(3), -np.eye(3)]) @ np.linalg.cholesky(best.vcov).T * 1e-3
    with np.errstate(all="ignore"):
        assert family.loglik(data, {"coef": best.params["coef"] + steps}).max() < best.loglik + 1e-9


def can_be_separated(x, sides):
    """For a whole-number design of three columns: an extreme direction is normal to two of its rows."""
    normals = np.array([np.cross(a, b) for a, b in itertools.permutations(x, 2)])
    etas = normals @ x.T
    return (np.where(sides, sides * etas >= 0, etas == 0).all(axis=1) & etas.any(axis=1)).any()


@pytest.mark.parametrize("name", LINKS)
@given(seed=SEEDS, n=st.integers(3, 12), decades=st.integers(0, 6))
def test_there_is_no_maximum_exactly_when_the_data_is_separated(name, seed, n, decades):
    rng = np.random.default_rng([seed, n])
    x, y = np.c_[np.ones(n), rng.integers(-1, 3, (n, 2))], rng.integers(0, 2, n)
    assume(exact.det(x.T @ x))
    try:
        mlecheck.fit(name, x + np.array([0, 10**decades, 0]), y)
        refused = False
    except mlecheck.NoMaximum:
        refused = True
    assert refused == can_be_separated(x, y - 1 if name == "poisson_regression" else 2 * y - 1)


@pytest.mark.parametrize("name", LINKS)
def test_a_rare_level_with_only_zeros_has_no_maximum_in_a_large_sample(name):
    _, data, _ = simulated(name, 20_000)
    rare = np.arange(data.n) == np.flatnonzero(data.y == 0)[7]
    with pytest.raises(mlecheck.NoMaximum, match="separate"):
        mlecheck.fit(name, np.c_[data.x, rare], data.y)


@pytest.mark.parametrize("name", LINKS)
def test_an_ordinary_fit_needs_no_linear_programme(name, monkeypatch):
    monkeypatch.delattr(_fitting, "is_monotone")
    _, data, _ = simulated(name, 200)
    assert np.isfinite(mlecheck.fit(name, data.x, data.y).loglik)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("extra", [lambda x: x[:, 1] - 3 * x[:, 2], lambda x: 0 * x[:, 0], lambda x: x[:, 0] / 7])
def test_dependent_columns_are_named(name, extra):
    _, data, _ = simulated(name, 500)
    with pytest.raises(mlecheck.NoMaximum, match="independent"):
        mlecheck.fit(name, np.c_[data.x, extra(data.x)], data.y)


def test_an_exact_fit_has_a_maximum_only_with_sd_fixed():
    x = np.vander(np.arange(4.0), 2, increasing=True)
    for rows in (x, x[:2]):
        with pytest.raises(mlecheck.NoMaximum, match="exactly"):
            mlecheck.fit("linear", rows, rows @ [0.1, 0.7])
        found = mlecheck.fit("linear", rows, rows @ [0.1, 0.7], fixed={"sd": 2})
        np.testing.assert_allclose(found.params["coef"], [0.1, 0.7])


def test_fixed_coefficients_leave_the_root_mean_square_residual():
    found = mlecheck.fit("linear", [[1, 0], [1, 1]], [4, -1], fixed={"coef": [1, 2]})
    assert found.params["sd"] == pytest.approx(np.sqrt((9 + 16) / 2))


def test_units_stay_finite_at_a_wild_answer():
    family, data, _ = simulated("logit", 30)
    with np.errstate(all="ignore"):
        unit = family.units(Data(data.x, 1, data.y), {"coef": np.full(4, 1e4)})["coef"]
    assert np.isfinite(np.linalg.inv(unit)).all()


@pytest.mark.parametrize("index", range(9))
def test_fit_of_a_public_regression_or_mixture_is_the_expected_one(shared, index):
    entries = json.loads((shared / "data" / "expected.json").read_text())
    entries = [entry for entry in entries if entry["family"] in (*NAMES, "normal_mixture")]
    assert len(entries) == 9
    entry = entries[index]
    table = np.genfromtxt(shared / "data" / entry["file"], delimiter=",", names=True)
    if "column" in entry:
        data = (table[entry["column"]],)
    else:
        data = (
            np.column_stack([np.ones(len(table)), *(table[c] for c in entry["predictors"])]),
            table[entry["response"]],
        )
    if entry["params"] is None:
        with pytest.raises(mlecheck.NoMaximum, match="exactly"):
            mlecheck.fit(entry["family"], *data)
        return
    best = mlecheck.fit(entry["family"], *data)
    limit = 1e-4 if entry["file"] in ("nist_filip.csv", "nist_wampler5.csv") else 1e-7
    for name, value in entry["params"].items():
        np.testing.assert_allclose(best.params[name], value, rtol=limit, atol=1e-12)  # Two coefficients are 0.
    assert best.loglik == pytest.approx(entry["loglik"], rel=1e-7)


def test_solver_that_stays_at_zero_is_not_told_that_it_has_a_penalty():
    def stalls(x, y):
        return {"coef": np.append(np.log(y.mean()), np.zeros(x.shape[1] - 1))}

    report = mlecheck.check(stalls, "poisson_regression", seed=0, regimes="offset", effort="quick", in_process=True)
    assert not report.ok
    assert "penalty" not in str(report)


def test_solver_that_stalls_on_an_offset_column_is_not_told_that_it_has_a_penalty():
    options = {"regimes": "offset", "checks": "maximum", "effort": "quick", "seed": 1, "in_process": True}
    report = mlecheck.check("mlecheck.subjects.adapters.scikit_learn:logit", "logit", **options)
    assert not report.ok
    assert "penalty" not in str(report)
