"""The four checks that look for a better point."""

import numpy as np
import pytest
from own_models import own
from scipy import optimize, stats
from surfaces import case_on, surface
from trials import BEST, X, case_of, short_by, trial_of, verdict

from mlecheck.checks.registry import CHECKS
from mlecheck.core.kinds.interval import Interval

ROUTES = ["maximum", "perturbation", "score", "scipy"]


@pytest.mark.parametrize("check", ROUTES)
@pytest.mark.parametrize(
    ("gap", "strict", "status"),
    [
        (0, False, "pass"),
        (0.001, True, "pass"),
        (0.005, False, "warn"),
        (0.005, True, "fail"),
        (0.01005, False, "warn"),
        (0.0105, False, "fail"),
        (30, False, "fail"),
    ],
)
def test_a_known_gap_gets_its_status_by_every_route(check, gap, strict, status):
    trial = trial_of(short_by(gap), strict=strict)
    assert verdict(check, trial) == status
    assert trial.right == (status != "fail")
    if status != "pass":
        fault = CHECKS[check].judge(trial)
        heights = [stats.norm.logpdf(X, at["mean"], at["sd"]).sum() for at in (fault.better, short_by(gap))]
        assert fault.gap == pytest.approx(heights[0] - heights[1])


@pytest.mark.parametrize("check", ["maximum", "score", "scipy"])
def test_a_gap_just_over_a_tenth_of_the_tolerance_warns(check):
    assert verdict(check, trial_of(short_by(0.00103))) == "warn"


@pytest.mark.parametrize("check", ROUTES)
@pytest.mark.parametrize("change", [{"mean": 2.9}, {"sd": 2.07}, {"sd": 1.93}, {"sd": 200.0}])
def test_every_parameter_is_looked_at_in_both_directions(check, change):
    assert verdict(check, trial_of(BEST | change)) == "fail"


@pytest.mark.parametrize("check", ROUTES)
def test_an_invalid_answer_has_no_gap(check):
    assert verdict(check, trial_of(BEST | {"sd": -1.0})) is None


@pytest.mark.parametrize(("sd", "status"), [(5**0.5, "pass"), (2.0, "fail")])
def test_a_fixed_parameter_does_not_move_to_make_a_witness(sd, status):
    trial = trial_of({"mean": 4.0, "sd": sd}, case_of(fixed={"mean": 4}))
    assert [verdict(check, trial) for check in ROUTES] == [status, status, status, None]


def test_with_everything_fixed_there_is_no_step_to_take():
    trial = trial_of(short_by(1), case_of(fixed=short_by(1)))
    assert [verdict(check, trial) for check in ROUTES] == ["pass", None, None, None]


@pytest.mark.parametrize("columns", [{"weights": np.ones(50) * 2}, {"censored": np.arange(50) < 5}])
def test_scipy_is_not_compared_on_data_that_it_was_not_given(columns):
    assert verdict("scipy", trial_of(BEST, case_of(**columns))) is None


@pytest.mark.parametrize(
    ("family", "n", "index", "applies"),
    [("weibull", 2000, 9, True), ("weibull", 50, 10, False), ("weibull", 2001, 0, False), ("normal", 2002, 99, True)],
)
def test_a_slow_scipy_fit_is_run_on_ten_small_cases(family, n, index, applies):
    case = case_of(np.resize(X, n), family)
    assert CHECKS["scipy"].applies(trial_of(case.best, case, index=index)) == applies


@pytest.mark.parametrize("found", [lambda data: 1 / 0, lambda data: short_by(1), lambda data: BEST | {"sd": -2.0}])
def test_a_failure_of_scipys_is_only_a_remark(monkeypatch, found):
    trial = trial_of(BEST)
    monkeypatch.setattr(trial.model, "scipy_fit", found, raising=False)
    assert CHECKS["scipy"].judge(trial).severity == "pass"


def test_a_newton_step_finds_a_gap_along_a_ridge():
    x = np.random.default_rng(0).gamma(400, size=200)
    case = case_of(x, "gamma")
    answer = {"shape": case.best["shape"] * 1.1, "scale": case.best["scale"] / 1.1}
    assert [verdict(check, trial_of(answer, case)) for check in ("maximum", "score")] == ["fail", "fail"]


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("inwards", [(1, 0), (0, -1), (1, -1)])
@pytest.mark.parametrize(("floats", "words"), [(1, "by a rounding step"), (1000, "some of the data")])
def test_an_end_point_that_excludes_a_value_fails_with_its_own_message(offset, inwards, floats, words):
    ends = offset + 1000 * np.array([1.0, 5.0])
    low, high = ends + floats * np.spacing(ends[1]) * np.array(inwards)
    trial = trial_of({"low": low, "high": high}, case_of(offset + 1000 * X, "uniform"))
    assert (verdict("maximum", trial), verdict("score", trial)) == ("fail", None)
    assert words in CHECKS["maximum"].judge(trial).message


@pytest.mark.parametrize(("high", "status"), [(5.0, "pass"), (5.1, "fail")])
def test_perturbation_steps_in_parameters_that_have_a_kink(high, status):
    assert verdict("perturbation", trial_of({"low": 1.0, "high": high}, case_of(X, "uniform"))) == status


def test_an_answer_on_an_edge_is_judged():
    case = case_of(np.ones(10), "bernoulli")
    assert [verdict(check, trial_of({"p": 1.0}, case)) for check in ROUTES] == ["pass", "pass", None, "pass"]
    assert verdict("maximum", trial_of({"p": 0.99}, case)) == "fail"


@pytest.fixture(scope="module")
def clusters():
    """Three clusters for two components: the middle one can join either side."""
    spread = stats.norm.ppf((np.arange(20) + 0.5) / 20)
    parts = [spread - 10, spread, spread + 11]

    def joined(*groups):
        groups = [np.concatenate([parts[i] for i in group]) for group in groups]
        described = [(len(group) / 60, group.mean(), group.std()) for group in groups]
        return dict(zip(("proportions", "means", "sds"), np.array(described).T, strict=True))

    def em(params):
        x = np.concatenate(parts)[:, None]
        for _ in range(200):
            shares = params["proportions"] * stats.norm.pdf(x, params["means"], params["sds"])
            shares /= shares.sum(axis=1, keepdims=True)
            means = (shares * x).sum(axis=0) / shares.sum(axis=0)
            sds = np.sqrt((shares * (x - means) ** 2).sum(axis=0) / shares.sum(axis=0))
            params = {"proportions": shares.mean(axis=0), "means": means, "sds": sds}
        return params

    with np.errstate(all="ignore"):
        case = case_of(np.concatenate(parts), "normal_mixture")
    return case, em(joined([0, 1], [2])), em(joined([0], [1, 2]))


def test_a_lower_local_maximum_warns_and_a_point_near_it_fails(clusters):
    case, higher, lower = clusters
    assert verdict("maximum", trial_of(higher, case)) == "pass"
    fault = CHECKS["maximum"].judge(trial_of(lower, case))
    assert (fault.severity, fault.better["means"]) == ("warn", pytest.approx(higher["means"], abs=1e-4))
    assert verdict("maximum", trial_of(lower | {"means": lower["means"] + 0.1}, case)) == "fail"


@pytest.mark.parametrize(("x", "status"), [([-10, 8, 10], "warn"), ([-30, -2, -1, 0, 0.5, 1, 2, 3], "fail")])
def test_a_limit_warns_only_if_a_valley_parts_it_from_the_maximum(x, status):
    answer = {"df": 4e11, "loc": np.mean(x), "scale": np.std(x)}
    assert verdict("maximum", trial_of(answer, case_of(x, "student_t"))) == status


def test_an_answer_on_a_spike_warns_and_no_step_up_the_spike_is_a_witness(clusters):
    case = clusters[0]
    x = case.data.x
    spike = {"proportions": [1 / 60, 59 / 60], "means": [x[0], x[1:].mean()], "sds": [1e-100, x[1:].std()]}
    trial = trial_of({name: np.array(value) for name, value in spike.items()}, case)
    assert [verdict(check, trial) for check in ROUTES[:3]] == ["warn", "pass", "pass"]


def test_vectors_of_different_lengths_are_no_answer(clusters):
    case, higher, _ = clusters
    assert verdict("answers", trial_of(higher | {"sds": np.ones(3)}, case)) == "fail"


def test_the_answer_is_a_start_for_the_reference(clusters):
    """If the reference had found only the lower peak, a point beside the higher would still be short of it."""
    case, higher, lower = clusters
    weak = type(case)(case.model, case.sample, case.data, {}, "float64", lower, trial_of(lower, case).loglik)
    assert verdict("maximum", trial_of(higher, weak)) == "pass"
    assert verdict("maximum", trial_of(higher | {"means": higher["means"] + 0.1}, weak)) == "fail"


@pytest.mark.parametrize("change", [{"sd": -2.0}, {"mean": np.nan}])
def test_a_point_outside_the_domain_is_no_witness(change):
    assert trial_of(short_by(1)).challenge(BEST | change, "", 0.0) is None


def test_a_point_of_infinite_likelihood_or_outside_the_regular_region_is_no_witness(clusters):
    case, higher, _ = clusters
    assert trial_of(short_by(1)).challenge(BEST, "", np.inf) is None
    wrong = trial_of(higher | {"means": higher["means"] + 5}, case)
    assert wrong.challenge(higher | {"sds": np.array([5, 1e-100])}, "", wrong.loglik + 1) is None


def test_an_answer_that_moves_a_fixed_parameter_is_not_right():
    trial = trial_of(BEST, case_of(fixed={"mean": 4}), first=trial_of({"mean": 4.0, "sd": 5**0.5}))
    assert not trial.right
    assert not trial_of({"mean": 9.0, "sd": 5**0.5}, trial.case).right
    trial = trial_of(short_by(9), trial.case, first=trial.first)
    assert [verdict(check, trial) for check in ("equivariance", "purity")] == ["pass", "pass"]


def test_a_known_failure_of_maximum_covers_the_checks_that_find_the_same_gap():
    assert [name for name, check in CHECKS.items() if check.proposes] == [*ROUTES[1:], "equivariance"]


def test_an_impossible_answer_has_no_score():
    case = case_of([0.5, 1, 2, 3, 9, 4, 0.1], "gpd")
    assert verdict("score", trial_of({"scale": 1.0, "xi": -0.5}, case)) is None


def test_a_reference_that_fell_short_is_mended_from_the_answer():
    case = case_of()
    weak = type(case)(case.model, case.sample, case.data, {}, "float64", short_by(9), case.loglik - 9)
    assert verdict("maximum", trial_of(short_by(1), weak)) == "fail"


def test_a_finite_gap_is_not_called_impossible():
    assert CHECKS["maximum"].judge(trial_of(short_by(1))).message == "the answer is not the maximum"


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("height", "t"),
    [(lambda t: -10 * abs(t), 0.005), (lambda t: -t * t / 2, 0.145), (lambda t: -t * t / 200, 2.0)],
    ids=["sharp", "usual", "flat"],
)
def test_perturbation_has_a_step_for_each_width_of_peak(height, t, side):
    assert verdict("perturbation", trial_of({"t": side * t}, case_on(surface(height), t=0))) == "fail"


def test_random_steps_find_a_gap_that_no_coordinate_shows():
    """On this ridge a step in one coordinate always loses, and one within 20° of the diagonal gains."""
    family = surface(lambda a, b: -2 * abs(a - b) - abs(a + b), a=Interval(), b=Interval())
    trial = trial_of({"a": 3.0, "b": 3.0}, case_on(family, a=0, b=0))
    assert "fail" in {verdict("perturbation", trial) for _ in range(10)}


@pytest.mark.parametrize(("width", "reached"), [(1.0, -0.1), (0.1, 0.0043)])
def test_a_newton_step_that_overshoots_is_shortened(width, reached):
    """Near the point of inflection of a Cauchy the step is 8.57 widths, but never over 2."""
    case = case_on(surface(lambda t: -np.log1p((t / width) ** 2)), t=0)
    fault = CHECKS["score"].judge(trial_of({"t": 0.9 * width}, case))
    assert (fault.severity, fault.better["t"]) == ("fail", pytest.approx(reached, abs=1e-4))


def test_a_lower_peak_warns_however_narrow_the_valley_beside_it():
    family = surface(lambda t: -abs(t) + 0.3 * np.exp(-(((t - 8) / 0.1) ** 2)), multimodal=True)
    t = optimize.minimize_scalar(lambda t: -family.logpdf(0, t=t), bounds=(7.9, 8.1), options={"xatol": 1e-9}).x
    assert verdict("maximum", trial_of({"t": t}, case_on(family, t=0))) == "warn"


@pytest.mark.parametrize(("x", "status"), [([1, 3000, 4000], "warn"), ([1, 2, 30], "fail")])
def test_a_plateau_warns_only_if_a_valley_parts_it_from_the_maximum(x, status):
    """The Lomax tends to the exponential, and ℓ rises towards that limit if the sd is below the mean."""
    answer = {"shape": 1e9, "scale": 1e9 * np.mean(x)}
    assert verdict("maximum", trial_of(answer, case_of(x, own("lomax")))) == status


def test_the_maximum_of_an_unbounded_likelihood_passes():
    case = case_on(surface(lambda t: -t * t, region="t < 1"), t=0)
    assert verdict("maximum", trial_of({"t": 0.0}, case)) == "pass"
