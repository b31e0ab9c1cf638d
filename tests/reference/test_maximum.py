"""`fit` finds the maximum of every registered family, however the data was seen."""

import numpy as np
import pytest
from catalogue import assert_close, draw, each, flat, subsets, truth, ways, with_keyword
from running import having
from scipy import optimize, special, stats
from surfaces import ONE, point, surface

import mlecheck
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval
from mlecheck.engine import options
from mlecheck.models.registry import get_model
from mlecheck.reference import maximum

INF = np.inf


@np.errstate(all="ignore")
def assert_unbeaten(best, *starts):
    """The slope is 0 at the answer, and Nelder and Mead's method finds nothing higher from any start."""
    family, data = best.model, best.data
    found = {name: np.asarray(value)[()] for name, value in best.params.items()}
    assert list(found) == list(family.parameters)
    assert all(np.array_equal(found[name], value) for name, value in best.fixed.items())
    smooth = Coordinates(family, data, found, [*best.fixed, *family.kinks])
    for step in 1e-5 * np.eye(smooth.size):
        assert abs(smooth.loglik(step) - smooth.loglik(-step)) < 2e-5 * 1e-6 * data.count
    for start in starts:
        coordinates = Coordinates(family, data, start | best.fixed, best.fixed)

        def cost(step, coordinates=coordinates):
            allowed = family.contains(coordinates.at(step)) and family.regular(data, coordinates.at(step))
            return min(-coordinates.loglik(step), 1e300) if allowed else 1e300

        corners = 0.3 * np.eye(coordinates.size + 1, coordinates.size, k=-1)
        limits = {"initial_simplex": corners, "xatol": 1e-3, "fatol": 1e-4, "maxfev": 150}
        assert -optimize.minimize(cost, corners[0], method="Nelder-Mead", options=limits).fun <= best.loglik + 1e-8


@each()
def test_no_optimiser_beats_the_fit_with_any_keyword(family):
    for way in ways(family):
        best = mlecheck.fit(family, **with_keyword(family, draw(family, 80), way))
        assert_unbeaten(best, truth(family), *[truth(family, 0.3), truth(family, 0.8)] * (way == "plain"))


@each(subsets)
def test_no_optimiser_beats_the_fit_with_any_subset_fixed(family):
    for names in subsets(family):
        fixed = {name: truth(family)[name] for name in names}
        for way in ways(family):
            best = mlecheck.fit(family, **with_keyword(family, draw(family, 80), way), fixed=fixed)
            assert_unbeaten(best, *[truth(family)] * (way == "plain"))


@each()
def test_reference_passes_the_suite_at_its_own_tolerance(family, monkeypatch):
    """A slice of `benchmarks/reference_sweep.py suite`."""
    monkeypatch.setitem(options.EFFORTS, "quick", options.EFFORTS["quick"]._replace(cases=4, largest=2000))

    def reference(x, weights=None, censored=None, fixed=None, upper=None, window=None):
        best = mlecheck.fit(family, x, weights=weights, censored=censored, fixed=fixed, upper=upper, window=window)
        return best.params | {"loglik": best.loglik, "stderr": best.stderr}

    report = mlecheck.check(reference, family, seed=1, effort="quick", tolerance=1e-8, in_process=True)
    report.assert_ok()
    assert not having(report, "warn"), report


@each()
def test_whole_weights_are_repeats_and_their_units_do_not_matter(family):
    x, weights = draw(family, 61), np.arange(61) % 4
    wanted = mlecheck.fit(family, np.repeat(x, weights, axis=0))
    for unit in (1, 1e-12, 1e12):
        found = mlecheck.fit(family, x, weights=unit * weights)
        assert found.loglik == pytest.approx(unit * wanted.loglik, rel=1e-11, abs=0)
        if family.name != "laplace":  # Any median will do.
            assert_close(found.params, wanted.params, 1e-7)


@each()
def test_large_data_that_repeats_a_small_set_has_the_same_fit(family):
    """Large data takes other paths: a sketch for the start, blocks, tallies, and logs of products."""
    for way in set(ways(family)) - {"window"}:
        given = with_keyword(family, draw(family, 81), way)
        small = mlecheck.fit(family, **given)
        if way == "plain" or family.name in ("normal", "weibull", "mvnormal", "poisson", "gamma"):
            large = mlecheck.fit(family, **{name: np.concatenate([rows] * 431) for name, rows in given.items()})
            assert_close(large.params, small.params, 1e-7)
            assert large.loglik == pytest.approx(431 * small.loglik, rel=1e-11)


@each(lambda family: family.rescales)
def test_fit_follows_any_change_of_units(family):
    for way in {"plain", "censored"} & set(ways(family)):
        given = with_keyword(family, draw(family, 81), way)
        plain = mlecheck.fit(family, **given)
        for factor in (1e-100, 1e100) if family.support.ndim else (1e-280, 1e280):
            found = mlecheck.fit(family, **given | {"x": factor * given["x"]})
            assert_close(family.transform_params(found.params, 0.0, 1 / factor), plain.params, 1e-6)


@each(lambda family: family.shifts)
def test_fit_follows_an_offset_of_a_billion_scales(family):
    x = np.round(draw(family, 81) * 2**10) / 2**10  # So that adding the offset is exact.
    found = mlecheck.fit(family, x + 2.0**32)
    assert_close(family.transform_params(found.params, -(2.0**32), 1.0), mlecheck.fit(family, x).params, 1e-7, 2e-6)


@each(lambda family: len(family.parameters) > 1 and not family.support.discrete)
def test_constant_data_has_no_maximum(family):
    for n in (1, 3, 3000):
        with pytest.raises(mlecheck.NoMaximum, match=family.name):
            mlecheck.fit(family, np.repeat(draw(family, 1), n, axis=0))


@each(lambda family: family.logsf)
def test_data_that_is_all_censored_has_no_maximum(family):
    with pytest.raises(mlecheck.NoMaximum, match="seen exactly"):
        mlecheck.fit(family, draw(family, 12), censored=np.ones(12))


@pytest.mark.parametrize(
    ("family", "x", "keywords", "words"),
    [
        ("cauchy", [0, 0, 1, 3], {}, "half of the data"),
        ("exponential", [0, 0], {}, "above 0$"),
        ("exponential", [1e308, 1e308], {}, "overflow"),
        ("exponential", [0.7, 0.8, 0.9], {"window": (0, 1)}, "out of the window"),
        ("gpd", [1, 2, 3], {}, "-1 < xi < 4"),
        ("mvnormal", [[0, 0], [1, 2], [2, 4], [3, 6]], {}, "one plane"),
        ("dirichlet", [[0.2, 0.8]] * 3, {}, "two different rows"),
        ("pareto", [1, 2, 3], {"fixed": {"scale": 1.5}}, "fixed values"),
        ("uniform", [1, 2, 3], {"fixed": {"high": 2.5}}, "fixed values"),
        ("uniform", [1, 2, 3], {"fixed": {"low": 0, "high": 2.5}}, "make the data impossible"),
        ("laplace", [-INF, -INF], {"upper": [1, 2], "fixed": {"scale": 1}}, "seen exactly"),
        ("pareto", [0, 0], {"upper": [1, 2], "fixed": {"shape": 1}}, "seen exactly"),
    ],
)
def test_no_maximum_says_why(family, x, keywords, words):
    with pytest.raises(mlecheck.NoMaximum, match=words):
        mlecheck.fit(family, x, **keywords)


@pytest.mark.parametrize(
    ("family", "x", "wanted"),
    [
        ("bernoulli", [1, 1], {"p": 1}),
        ("bernoulli", [0, 0], {"p": 0}),
        ("poisson", [0, 0], {"rate": 0}),
        ("geometric", [1, 1], {"p": 1}),
        ("categorical", [0, 2, 2, 2], {"p": [0.25, 0, 0.75]}),
        ("negative_binomial", [2, 3, 4], {"mean": 3, "size": INF}),
        ("zero_inflated_poisson", [1, 2, 6], {"rate": 3, "inflation": 0}),
        ("student_t", [1, 2, 3, 4, 5], {"df": INF, "loc": 3, "scale": 2**0.5}),
        ("uniform", [3, 1, 2], {"low": 1, "high": 3}),
    ],
)
def test_maximum_on_an_edge_is_the_edge_itself(family, x, wanted):
    assert_close(mlecheck.fit(family, x).params, wanted, 1e-14)


def test_von_mises_location_is_reported_between_minus_pi_and_pi():
    assert mlecheck.fit("von_mises", np.array([3.1, 3.3, 3.5]) + 4 * np.pi).params["loc"] == pytest.approx(
        3.3 - 2 * np.pi
    )


@pytest.mark.parametrize("name", ["gamma", "beta", "dirichlet", "nakagami", "inverse_gamma", "von_mises", "weibull"])
@pytest.mark.parametrize("size", [0.05, 1e7])
@np.errstate(all="ignore")
def test_fit_holds_far_beyond_the_shapes_that_regimes_draw(name, size):
    family = get_model(name)
    params = {key: value * (size if family.parameters[key].extreme else 1) for key, value in truth(family).items()}
    best = mlecheck.fit(family, draw(family, 50, params))
    for key, value in best.params.items():
        for factor in (1 - 1e-4, 1 + 1e-4):
            assert family.loglik(best.data, best.params | {key: value * factor}) < best.loglik


def test_dirichlet_of_a_thousand_shares_solves_its_likelihood_equations():
    x = np.random.default_rng(0).dirichlet(np.linspace(0.5, 5, 1000), 30)
    alpha = mlecheck.fit("dirichlet", x).params["alpha"]
    np.testing.assert_allclose(special.psi(alpha) - special.psi(alpha.sum()), np.log(x).mean(axis=0), rtol=1e-9)


def test_highest_of_a_cauchy_locations_many_peaks_is_found():
    x = np.array([-40.0, -39.9, -39.8, 0.0, 10.0, 20.0, 30.0, 40.0, 55.0])
    grid = np.linspace(-60, 60, 120_001)
    wanted = grid[stats.cauchy.logpdf(x[:, None], grid, 0.1).sum(axis=0).argmax()]
    assert mlecheck.fit("cauchy", x, fixed={"scale": 0.1}).params["loc"] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("nudge", [2e-16, 3e-14, 1e-12, 1e-10])
def test_laplace_fit_is_unmoved_by_knots_that_differ_only_by_rounding(nudge):
    for seed in range(6):
        cells = np.floor(np.random.default_rng(seed).laplace(3.3, 1.0, 40))
        wanted = mlecheck.fit("laplace", cells, upper=cells + 1).loglik
        found = mlecheck.fit("laplace", cells, upper=(cells + 1) * (1 + nudge * (np.arange(40) % 4))).loglik
        assert found == pytest.approx(wanted, abs=1e-6)


def test_pareto_scale_can_lie_below_every_end_of_an_interval():
    # One value below 2 and one above: ℓ peaks where P(X > 2) = (scale / 2)^shape is ½.
    best = mlecheck.fit("pareto", [0, 2], upper=[2, INF], fixed={"shape": 0.1})
    assert flat(best.params) == pytest.approx([0.1, 2 * 0.5**10], rel=1e-5)


def test_hint_on_a_lower_peak_does_not_win():
    data, fixed = Data(np.array([0.0, 0.1, 0.2, 50.0, 50.1])), {"scale": np.float64(0.1)}
    with np.errstate(all="ignore"):
        found = maximum.maximise(get_model("cauchy"), data, fixed, [{"loc": np.float64(50), "scale": np.float64(1)}])
    assert found["loc"] == pytest.approx(0.1, abs=1e-3)


def test_a_fixed_angle_comes_back_as_given_and_not_on_the_references_turn():
    assert mlecheck.fit("von_mises", [0.5, 0.9, 0.6], fixed={"loc": 7.0}).params["loc"] == 7


@pytest.mark.parametrize(("fixed", "wanted"), [(None, [1, 2]), ({"a": 2}, [2, 1])])
def test_parameters_are_put_in_the_references_order_unless_one_is_fixed(fixed, wanted):
    family = surface(lambda a, b: 0 * a, a=Interval(), b=Interval())
    family.estimate = lambda data, fixed: {name: np.full(data.x.shape[:-1], v) for name, v in (("a", 2.0), ("b", 1.0))}
    family.ordered = lambda params: {"a": params["b"], "b": params["a"]}
    assert flat(mlecheck.fit(family, [0], fixed=fixed).params).tolist() == wanted
    assert flat(mlecheck.fit_many(family, [[0]], fixed=fixed).params).tolist() == wanted


def test_a_narrow_peak_far_from_the_start_is_found_unless_the_search_is_narrow(quiet):
    family = surface(lambda t: 50 * np.exp(-50 * (t - 5) ** 2) - t * t / 10, probed=True)
    family.starts = lambda data, fixed: [point(t=0.3)]
    assert maximum.maximise(family, ONE, {})["t"] == pytest.approx(5, abs=1e-3)
    assert maximum.maximise(family, ONE, {}, wide=False)["t"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("fixed", [None, {"scale": 100.0}])
def test_a_search_that_only_overflow_stops_has_found_no_maximum(fixed):
    with pytest.raises(mlecheck.NoMaximum):
        mlecheck.fit("pareto", [100.0], window=(0, 200), fixed=fixed)
