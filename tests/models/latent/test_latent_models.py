"""The hidden Markov, multivariate mixture and factor models, against other libraries and plain sums."""

import itertools
import json

import numpy as np
import pytest
from running import cli, having
from scipy import stats
from sklearn.decomposition import FactorAnalysis
from sklearn.mixture import GaussianMixture
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression
from zoo import latent

import mlecheck
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.engine.resolve import resolve_model
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.models.latent.factor_analysis import implied_covariance
from mlecheck.models.registry import get_model
from mlecheck.numerics.derivatives import expand
from mlecheck.reference.gap import prove

NAMES = ["normal_hmm", "normal_hmm(3,stationary)", "mvnormal_mixture", "mvnormal_mixture(3)", "factor_analysis(2)"]
each = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(autouse=True)
def quietly():
    with np.errstate(all="ignore"):
        yield


def sample(name, n=250, seed=0):
    model, rng = get_model(name), np.random.default_rng(seed)
    truth = model.draw(dict.fromkeys(model.parameters, 0.5), rng, model.dims[0] + 1)
    return model, model.simulate(rng, n, truth), truth


def over_paths(x, initial, transitions, means, sds):
    paths = np.array(list(itertools.product(range(len(means)), repeat=len(x))))
    moves = np.log(initial[paths[:, 0]]) + np.log(transitions[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
    return np.logaddexp.reduce(moves + stats.norm.logpdf(x, means[paths], sds[paths]).sum(axis=1))


@pytest.mark.parametrize("n", range(1, 9))
def test_a_chains_likelihood_is_the_sum_over_its_paths(n):
    model, data, truth = sample("normal_hmm(3)", n)
    assert model.loglik(data, truth) == pytest.approx(over_paths(data.x, **truth), abs=1e-12)
    del truth["initial"]
    stationary = np.linalg.matrix_power(truth["transitions"], 4096)[0]
    found = get_model("normal_hmm(3,stationary)").loglik(data, truth)
    assert found == pytest.approx(over_paths(data.x, stationary, **truth), abs=1e-10)


def test_a_path_that_underflows_still_counts_where_the_others_are_forbidden():
    model, data = get_model("normal_hmm"), Data(np.array([100.0, 0, 100, 0, 0, 0, 0]))
    point = {"initial": [1, 0], "transitions": [[0.9, 0.1], [0, 1]], "means": [0, 100], "sds": [1, 1]}
    point = {name: np.array(value, float) for name, value in point.items()}
    assert model.loglik(data, point) == pytest.approx(over_paths(data.x, **point))
    assert prove(model, data, point, point).better == pytest.approx(over_paths(data.x, **point))


def test_a_stationary_chain_has_statsmodels_maximum_and_errors():
    model, data, _ = sample("normal_hmm(2,stationary)")
    ours = mlecheck.fit(model, data.x)
    start = np.r_[ours.params["transitions"][:, 0], ours.params["means"], ours.params["sds"] ** 2] * 1.02
    theirs = MarkovRegression(data.x, 2, switching_variance=True).fit(start, em_iter=0)
    assert ours.loglik == pytest.approx(theirs.llf, abs=1e-5)
    errors = np.r_[ours.stderr["transitions"][:, 0], ours.stderr["means"]]
    np.testing.assert_allclose(errors, theirs.bse[:4], rtol=1e-3)


def test_a_chains_residuals_are_standard_normal_and_uncorrelated():
    model, data, truth = sample("normal_hmm", 4000)
    residuals = model.residuals(data, truth)
    assert stats.kstest(residuals, "norm").pvalue > 1e-3
    assert abs(np.corrcoef(residuals[1:], residuals[:-1])[0, 1]) < 0.06


def test_a_mixture_has_scikit_learns_likelihood_maximum_and_aic():
    model, data, _ = sample("mvnormal_mixture(3)")
    theirs = GaussianMixture(3, tol=1e-12, reg_covar=0, n_init=5, max_iter=1000, random_state=0).fit(data.x)
    point = {"proportions": theirs.weights_, "means": theirs.means_, "covs": theirs.covariances_}
    np.testing.assert_allclose(model.terms(data, point), theirs.score_samples(data.x), rtol=1e-10)
    assert mlecheck.fit(model, data.x).aic == pytest.approx(theirs.aic(data.x), abs=1e-6)


def test_a_mixtures_derivatives_match_differences():
    model, data, truth = sample("mvnormal_mixture(3)")
    coordinates = Coordinates(model, Data(data.x, 1, weights=np.linspace(0.5, 2, data.n)), truth)
    exact, differences = coordinates.expand(), expand(coordinates.loglik, coordinates.size, data.n)
    np.testing.assert_allclose(exact.gradient, differences.gradient, atol=1e-5)
    np.testing.assert_allclose(exact.hessian, differences.hessian, atol=0.01)


def test_factors_have_scikit_learns_likelihood_and_maximum():
    model, data, _ = sample("factor_analysis(2)")
    theirs = FactorAnalysis(2, tol=1e-9, svd_method="lapack", max_iter=20_000).fit(data.x)
    point = {"mean": theirs.mean_, "loadings": theirs.components_.T, "uniquenesses": theirs.noise_variance_}
    np.testing.assert_allclose(model.terms(data, point), theirs.score_samples(data.x), rtol=1e-10)
    ours = mlecheck.fit(model, data.x)
    np.testing.assert_allclose(model.ordered(point)["loadings"], ours.params["loadings"], atol=1e-3)
    assert ours.aic == pytest.approx(2 * (6 + 6 + 12 - 1) - 2 * data.n * theirs.score(data.x), abs=1e-4)
    np.testing.assert_allclose(ours.stderr["mean"], data.x.std(axis=0) / np.sqrt(data.n), rtol=1e-4)
    assert (ours.stderr["loadings"] < 0.2 * data.x.std(axis=0)[:, None]).all()


def test_a_profile_interval_of_a_mean_ignores_the_rotation_of_loadings():
    _, data, _ = sample("factor_analysis(2)", 2000)
    low, high = mlecheck.fit("factor_analysis(2)", data.x).interval(method="profile")["mean"]
    np.testing.assert_allclose((high - low) / 2, 1.96 * data.x.std(axis=0) / np.sqrt(data.n), rtol=2e-3)


def test_a_moved_matrix_or_vertex_is_seen_where_it_was_fixed():
    _, data, truth = sample("normal_hmm")
    for name, value in (("initial", [1.0, 0.0]), ("transitions", [[0.5, 0.5], [0.2, 0.8]])):
        found = mlecheck.fit("normal_hmm", data.x, fixed={name: value}).params
        assert mlecheck.verify("normal_hmm", data.x, found, fixed={name: value}).ok
        assert not mlecheck.verify("normal_hmm", data.x, found | {name: truth[name]}, fixed={name: value}).ok


def test_a_heywood_case_has_a_uniqueness_of_exactly_zero():
    # One factor would need a squared loading of 0.8 · 0.8 / 0.5 on the first column, which is above 1.
    correlations = np.array([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]])
    rows = np.linalg.cholesky(3 * correlations).T
    found = mlecheck.fit("factor_analysis", np.vstack([rows, -rows]))
    assert found.params["uniquenesses"][0] == 0
    np.testing.assert_allclose(found.params["loadings"][:, 0], [1, 0.8, 0.8], atol=1e-7)
    assert np.isnan(found.stderr["uniquenesses"]).tolist() == [True, False, False]


def test_a_transition_that_never_happens_is_exactly_zero():
    states = np.tile([0, 0, 1, 0, 1], 20)
    x = 20.0 * states + np.random.default_rng(0).standard_normal(100)
    found = mlecheck.fit("normal_hmm", x)
    np.testing.assert_allclose(found.params["transitions"], [[1 / 3, 2 / 3], [1, 0]], rtol=1e-6, atol=0)
    assert found.params["initial"].tolist() == [1, 0]
    assert found.aic == pytest.approx(2 * 7 - 2 * found.loglik)
    np.testing.assert_allclose(
        found.stderr["means"], [x[states == s].std() / np.sqrt(n) for s, n in enumerate((60, 40))], rtol=1e-3
    )


@each
def test_a_batch_of_points_and_fifty_digits_agree_with_one_point(name):
    model, data, truth = sample(name, 21)
    coordinates = Coordinates(model, data, truth)
    steps = 0.1 * np.random.default_rng(0).standard_normal((2, 3, coordinates.size))
    singly = [[model.loglik(data, coordinates.at(step)) for step in row] for row in steps]
    np.testing.assert_allclose(coordinates.loglik(steps), singly, rtol=1e-11)
    np.testing.assert_allclose(coordinates.step_to(coordinates.at(steps)), steps, atol=1e-9)
    proof = prove(model, data, coordinates.at(steps[0, 0]), truth)
    assert (proof.method, proof.returned) == ("at 50 digits", pytest.approx(singly[0][0], rel=1e-12))


@each
@pytest.mark.parametrize(("shift", "factor"), [(0, 1e-9), (0, 1e9), (1e9, 1)])
def test_the_maximum_moves_with_the_units_and_the_offset(name, shift, factor):
    model, data, _ = sample(name)
    moved = mlecheck.fit(model, shift + factor * data.x).loglik + data.x.size * np.log(factor)
    assert moved == pytest.approx(mlecheck.fit(model, data.x).loglik, abs=1e-3)


@each
def test_a_batch_of_data_sets_is_fitted_one_by_one(name):
    xs = np.array([sample(name, seed=seed)[1].x for seed in range(2)])
    np.testing.assert_allclose(mlecheck.fit_many(name, xs).loglik, [mlecheck.fit(name, x).loglik for x in xs])


@pytest.mark.parametrize("name", NAMES[:4])
def test_labels_change_neither_the_likelihood_nor_the_canonical_form(name):
    model, data, truth = sample(name)
    relabelled = model.relabelled(truth, np.roll(np.arange(model.components), 1))
    assert model.loglik(data, relabelled) == pytest.approx(model.loglik(data, truth))
    np.testing.assert_equal(model.ordered(relabelled), model.ordered(truth))


def test_a_better_point_is_shown_under_the_answers_labels():
    model, data, truth = sample("mvnormal_mixture")
    for order in ([0, 1], [1, 0]):
        answer = model.relabelled(truth, np.array(order))
        np.testing.assert_allclose(
            mlecheck.verify(model, data.x, answer).better["proportions"], answer["proportions"], atol=0.1
        )


def test_states_that_coincide_count_as_a_lower_peak_only_where_the_score_vanishes():
    model, data, truth = sample("normal_hmm")
    merged = truth | {"means": np.full(2, data.x.mean()), "sds": np.full(2, data.x.std())}
    assert "local maximum" in mlecheck.verify(model, data.x, merged).message
    assert "local maximum" not in mlecheck.verify(model, data.x, merged | {"sds": 1.1 * merged["sds"]}).message


def test_a_rotation_leaves_the_canonical_loadings_alone():
    model, _, truth = sample("factor_analysis(2)")
    turned = truth | {"loadings": truth["loadings"] @ [[0.6, 0.8], [0.8, -0.6]]}
    np.testing.assert_allclose(model.ordered(turned)["loadings"], model.ordered(truth)["loadings"])
    np.testing.assert_allclose(implied_covariance(model.ordered(turned)), implied_covariance(truth))


@pytest.mark.parametrize("name", ["normal_hmm", "mvnormal_mixture"])
def test_a_spike_on_ties_is_more_likely_than_the_maximum_but_no_witness(name):
    model, data, _ = sample(name)
    data = Data(np.concatenate([data.x, np.repeat(data.x[:1], 40, axis=0)]), data.ndim)
    best = mlecheck.fit(model, data.x)
    spike, spread = {key: value.copy() for key, value in best.params.items()}, list(model.parameters)[-1]
    spike["means"][0], spike[spread][0] = data.x[0], 1e-40 * spike[spread][0]
    assert model.loglik(data, spike) > best.loglik
    assert model.regular(data, best.params)
    assert not model.regular(data, spike)


def test_of_three_clusters_two_components_join_the_best_pair():
    rng = np.random.default_rng(0)
    clusters = [rng.standard_normal((n, 2)) + at for n, at in ((100, (0, 0)), (80, (9, 0)), (20, (4, 14)))]
    x, peaks = np.vstack(clusters), []
    for alone in range(3):
        parts = clusters[alone], np.vstack(clusters[:alone] + clusters[alone + 1 :])
        starts = {
            "means_init": [part.mean(axis=0) for part in parts],
            "weights_init": [len(part) / 200 for part in parts],
        }
        starts["precisions_init"] = [np.linalg.inv(np.cov(part.T)) for part in parts]
        peaks.append(200 * GaussianMixture(2, tol=1e-10, reg_covar=0, max_iter=999, **starts).fit(x).score(x))
    assert np.ptp(peaks) > 1
    assert mlecheck.fit("mvnormal_mixture", x).loglik == pytest.approx(max(peaks), abs=1e-5)


@pytest.mark.parametrize(("name", "fit"), [("normal_hmm", latent.hidden_markov), ("mvnormal_mixture", latent.mixture)])
def test_large_data_is_searched_in_part_and_polished_whole(name, fit):
    model, data, _ = sample(name, 5000)
    assert 0 <= mlecheck.fit(model, data.x).loglik - fit(data.x)["loglik"] + 1e-7 < 1e-4


def test_a_chains_errors_are_tested_although_its_first_state_is_at_a_vertex():
    def reporting(times):
        def fit(x):
            found = mlecheck.fit("normal_hmm", x)
            return found.params | {"stderr": {"means": times * found.stderr["means"]}, "aic": 14 - 2 * found.loglik}

        options = {"regimes": ["persistence"], "checks": ["stderr", "aic"], "effort": "quick"}
        return mlecheck.check(fit, "normal_hmm", seed=0, in_process=True, **options)

    assert {result.check for result in having(reporting(1), "pass")} >= {"stderr", "aic"}
    assert [result.check for result in having(reporting(2), "fail")] == ["stderr"]


@pytest.mark.parametrize(
    ("name", "x", "error", "words"),
    [
        ("normal_hmm", np.ones(50), NoMaximum, "must show 2 states"),
        ("normal_hmm", [0.0, 1.0] * 30, NoMaximum, "spike"),
        ("normal_hmm", [1.0], NoMaximum, "must show 2 states"),
        ("normal_hmm(1)", np.ones(50), UsageError, "from 2 to 10"),
        ("normal_hmm(2,steady)", np.ones(50), UsageError, "stationary"),
        ("mvnormal_mixture", np.outer(np.arange(50), [1, 2]), NoMaximum, "plane"),
        ("mvnormal_mixture", np.eye(200, 60), UsageError, "limit is 2,000"),
        ("factor_analysis(2)", np.eye(9, 4), UsageError, "from 5 to 300 columns"),
        ("factor_analysis", np.eye(4), NoMaximum, "more rows than columns"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_reason(name, x, error, words):
    with pytest.raises(error, match=words):
        mlecheck.fit(name, x)


def test_the_command_line_fits_and_verifies_a_table(tmp_path):
    _, data, truth = sample("mvnormal_mixture")
    np.savetxt(path := tmp_path / "rows.csv", data.x, delimiter=",", header="a,b,c", comments="")
    common = str(path), "--family", "mvnormal_mixture"
    found = json.loads(cli("fit", *common, "--json").stdout)["params"]
    for params, code in ((found, 0), (truth, 1)):
        given = ",".join(f"{name}={np.asarray(value).tolist()}" for name, value in params.items())
        assert cli("verify", *common, "--params", given).exit_code == code


def test_the_number_of_components_is_the_first_option_of_a_name():
    names = [resolve_model(name, 3).name for name in ("normal_hmm", "normal_hmm(2,stationary)", "factor_analysis")]
    assert names == ["normal_hmm(3)", "normal_hmm(3,stationary)", "factor_analysis(3)"]
