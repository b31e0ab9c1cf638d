"""`check` warns of a lower peak, and fails a subject that the true parameters often beat."""

from dataclasses import replace

import numpy as np
import pytest
from running import result
from scipy import optimize, stats
from trials import case_of, trial_of

import mlecheck
from mlecheck.api import open_session
from mlecheck.checks.lower_peaks import assess, beaten_by_truth
from mlecheck.checks.trial import AT_LOWER_PEAK
from mlecheck.engine.replay import replay_failures
from mlecheck.record.types import Failure, Result

X = np.array([100, 100.1, 100.2, 150.3, 150.4])


def at_lower_peak(**changes):
    case = replace(case_of(X, "cauchy", fixed={"scale": 0.2}), truth={"loc": 100.0, "scale": 0.2})
    return trial_of({"loc": 150.35, "scale": 0.2}, replace(case, **changes))


@pytest.mark.parametrize(
    ("changes", "beaten"),
    [
        ({}, True),
        ({"truth": None}, False),
        ({"altered": True}, False),
        ({"truth": {"loc": 100.0, "scale": 0.3}}, False),
        ({"truth": {"loc": 125.0, "scale": 0.2}}, False),
    ],
)
def test_the_truth_counts_only_if_it_made_the_data_obeys_fixed_and_is_more_likely(changes, beaten):
    assert beaten_by_truth(at_lower_peak(**changes)) == beaten


@pytest.mark.parametrize(("misses", "cases", "fails"), [(5, 100, False), (6, 100, True), (1, 10, False), (2, 25, True)])
def test_over_one_case_in_twenty_fails_but_a_single_case_does_not(misses, cases, fails):
    failing, words = assess([at_lower_peak()] * misses, cases)
    assert (bool(failing), f"in {misses} of {cases} cases, by up to" in words) == (fails, True)


def cauchy_from(choose_starts):
    def fit(x):
        def minus_loglik(loc):
            return np.log1p((x - loc[0]) ** 2).sum()

        climbs = [
            optimize.minimize(
                minus_loglik, [start], method="Nelder-Mead", options={"initial_simplex": [[start], [start + 0.1]]}
            )
            for start in choose_starts(x)
        ]
        return {"loc": min(climbs, key=lambda climb: climb.fun).x[0]}

    return fit


@pytest.fixture(scope="module")
def unit_cauchy():
    return mlecheck.define_family(
        "unit_cauchy",
        parameters={"loc": mlecheck.Location()},
        logpdf=lambda x, loc: -np.log(np.pi) - np.log1p((x - loc) ** 2),
        sample=lambda rng, size, loc: loc + rng.standard_cauchy(size),
    )


@pytest.mark.parametrize(
    ("starts", "fails"), [(lambda x: [x.max()], True), (lambda x: np.quantile(x, [0.2, 0.5, 0.8]), False)]
)
def test_a_search_from_one_bad_start_fails_and_one_from_several_does_not(unit_cauchy, starts, fails):
    options = {"regimes": "ordinary", "checks": "maximum", "effort": "quick", "sizes": (10, 30), "in_process": True}
    found = result(mlecheck.check(cauchy_from(starts), unit_cauchy, seed=1, **options), "maximum")
    assert (found.status == "fail") == fails
    if fails:
        failure = found.failure
        logliks = [stats.cauchy.logpdf(failure.x, at["loc"]).sum() for at in (failure.returned, failure.better)]
        assert "even the true parameters" in failure.message
        assert failure.gap == pytest.approx(logliks[1] - logliks[0], rel=1e-3)


def test_a_stored_lower_peak_still_fails_on_replay():
    def stays_at_the_far_cluster(x, fixed=None):
        return {"loc": 150.35, "scale": 0.2}

    failure = Failure(x=X.tolist(), fixed={"scale": 0.2}, message=f"{AT_LOWER_PEAK}: in 9 of 100 cases")
    stored = Result(
        subject="s", family="cauchy", check="maximum", regime="fixed", status="fail", cases=9, failure=failure
    )
    with open_session(stays_at_the_far_cluster, "cauchy", seed=1, checks="maximum", in_process=True) as session:
        (record,) = replay_failures(session, [stored])
    assert record.failed
