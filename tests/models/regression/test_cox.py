import itertools

import mpmath
import numpy as np
import pytest
from r_fits import in_r, published, served
from scipy import optimize

import mlecheck
from mlecheck.core.coordinates import Coordinates
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import prove
from mlecheck.reference.uncertainty import covariance_roots, standard_errors

MODELS = ["cox", "cox(breslow)"]


def everything(seed=0, n=60):
    """Tied times, with every keyword."""
    rng = np.random.default_rng(seed)
    x = rng.normal([0, 50], 1, (n, 2))
    y = np.ceil(6 * rng.exponential(np.exp(-x[:, 0] / 2)))
    keywords = {"weights": rng.uniform(0.3, 3, n), "censored": rng.random(n) < 0.3, "offset": rng.normal(0, 0.5, n)}
    return {"x": x, "y": y, "entry": np.floor(y * rng.random(n))} | keywords


def by_definition(model, coef, x, y, weights, censored, entry, offset):
    eta = [mpmath.fdot(row, coef) + shift for row, shift in zip(x.tolist(), offset.tolist(), strict=True)]
    risk, total = np.array([w * mpmath.exp(value) for w, value in zip(weights.tolist(), eta, strict=True)]), 0
    for time in np.unique(y[~censored]):
        failing = (y == time) & ~censored
        others = sum(risk[(entry < time) & (time <= y) & ~failing])
        for j, row in enumerate(np.flatnonzero(failing)):
            share = 1 - j / failing.sum() if model == "cox" else 1
            total += weights[row] * eta[row] - weights[failing].mean() * mpmath.log(others + share * sum(risk[failing]))
    return float(total)


def test_published_fits_are_matched(shared):
    entries = published(shared, *MODELS)
    assert len(entries) == 2
    for entry in entries:
        fit = mlecheck.fit(entry["model"], **entry["data"])
        assert fit.loglik == pytest.approx(entry["loglik"], abs=1e-6)
        assert fit.params["coef"] == pytest.approx(entry["params"]["coef"], rel=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_the_likelihood_keeps_its_digits_where_entry_meets_extreme_predictors(name, quiet):
    model, columns = get_model(name), everything()
    data, coefs = model.read(columns), np.array([[0.5, -0.2], [40.0, 3.0], [-900.0, 500.0]])
    expected = [by_definition(name, coef, **columns) for coef in coefs.tolist()]
    assert model.loglik(data, {"coef": coefs}) == pytest.approx(expected, rel=1e-11)
    for coef, value in zip(coefs, expected, strict=True):
        assert model.loglik(data, {"coef": coef}) == pytest.approx(value, rel=1e-11)
        proof = prove(model, data, {"coef": coef}, {"coef": coefs[0]})
        assert (proof.method, proof.returned) == ("at 50 digits", pytest.approx(value, rel=1e-11))


def test_a_far_regressor_on_the_right_side_leaves_the_fit_alone():
    columns = everything()
    first = {"x": [[1e5, 50]], "y": [0.5], "entry": [0], "weights": [1], "censored": [False], "offset": [0]}
    joined = {name: np.concatenate([first[name], column]) for name, column in columns.items()}
    expected = mlecheck.fit("cox", **columns).params["coef"]
    assert expected[0] > 0.1
    assert mlecheck.fit("cox", **joined).params["coef"] == pytest.approx(expected, rel=1e-5)


def test_estimates_and_both_kinds_of_standard_error_agree_with_coxph(rscript, quiet):
    columns = everything()
    theirs = in_r(
        rscript,
        """sapply(c("efron", "breslow"), simplify = FALSE, function(ties) {
             f <- survival::coxph(survival::Surv(entry, y, !censored) ~ x + offset(offset),
                                  weights = weights, ties = ties, id = seq_along(y), robust = TRUE);
             list(coef = coef(f), loglik = f$loglik[2], plain = sqrt(diag(f$naive.var)), robust = sqrt(diag(f$var)))
           })""",
        **columns,
    )
    for name, expected in zip(MODELS, theirs.values(), strict=True):
        fit = mlecheck.fit(name, **columns)
        assert fit.loglik == pytest.approx(expected["loglik"][0], abs=1e-7)
        assert fit.params["coef"] == pytest.approx(expected["coef"], rel=1e-6)
        assert fit.stderr["coef"] == pytest.approx(expected["plain"], rel=1e-6)
        _, robust = next(fit.model.other_informations(fit.data, fit.params, ["coef"]))
        roots = covariance_roots(Coordinates(fit.model, fit.data, fit.params), robust)
        assert standard_errors(roots)["coef"] == pytest.approx(expected["robust"], rel=1e-6)


def test_coxph_conforms_through_the_r_helper(rscript, seed):
    function = """function(x, y, weights = NULL, censored = logical(length(y))) {
        kept <- if (is.null(weights)) seq_along(y) else weights > 0;
        f <- survival::coxph(survival::Surv(y, !censored) ~ x, weights = weights, subset = kept);
        list(coef = coef(f), loglik = f$loglik[2], stderr = list(coef = sqrt(diag(vcov(f)))))
    }"""
    options = {"regimes": "ordinary,weights,censored", "effort": "quick", "checks": "answers,maximum,loglik,stderr"}
    report = mlecheck.check(
        command=served(rscript, function), family="cox", accepts="weights,censored", seed=seed, **options
    )
    report.assert_ok()
    assert all(result.cases for result in report.results if result.check == "stderr" and result.regime == "weights")


def test_a_maximum_is_found_exactly_where_no_direction_ranks_every_event_first():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(120):
        x, y = rng.integers(3, size=(6, 2)), rng.integers(1, 6, 6)
        entry, censored = rng.integers(y), rng.random(6) < 0.3
        pairs = [
            (i, j) for i, j in itertools.product(range(6), repeat=2) if not censored[i] and entry[j] < y[i] <= y[j]
        ]
        rows = np.array([x[i] - x[j] for i, j in pairs]).reshape(-1, 2)
        exists = len(rows) > 0 and np.linalg.matrix_rank(rows) == 2
        exists = exists and optimize.linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1)).fun > -1e-9
        outcomes.add(bool(exists))
        assert mlecheck.fit_many("cox", [x], [y], entry=entry, censored=censored).found[0] == exists
    assert outcomes == {True, False}


def test_a_dummy_with_no_events_is_named():
    columns = everything()
    columns["x"] = np.c_[columns["x"][:, 0], columns["censored"] & (np.arange(60) < 30), columns["x"][:, 1]]
    with pytest.raises(NoMaximum, match=r"coefficient of x\[:, 1\] runs"):
        mlecheck.fit("cox", **columns)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"censored": np.ones(60)}, "must be an event"), ({"x": np.c_[np.full(60, 0.1), np.arange(60)]}, r"x\[:, 0\] is")],
)
def test_other_data_with_no_maximum_is_explained(change, words):
    with pytest.raises(NoMaximum, match=words):
        mlecheck.fit("cox", **everything() | change)


def test_a_batch_gives_each_data_set_its_own_fit():
    sets = [everything(seed) for seed in range(3)]
    batch = {name: np.array([columns[name] for columns in sets]) for name in sets[0]}
    fits = mlecheck.fit_many("cox", batch.pop("x"), **batch)
    assert fits.loglik == pytest.approx([mlecheck.fit("cox", **columns).loglik for columns in sets])


def test_an_unknown_rule_for_ties_is_refused():
    with pytest.raises(UsageError, match="breslow"):
        get_model("cox(exact)")
