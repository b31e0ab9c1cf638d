"""Scores on replicates made by hand. benchmarks/studies.py measures the power."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from trials import X, case_of, trial_of

from mlecheck.checks.registry import STUDIES
from mlecheck.checks.study import BUDGET, p_value, typical


def at(truth, answer, n=50, family="normal", x=X, **options):
    """A trial whose maximum, for the normal, is at mean 3 and sd 2."""
    return trial_of(answer, replace(case_of(np.resize(x, n), family), truth=truth), **options)


def normal(true_mean, mean, n=50, **reported):
    return at({"mean": true_mean, "sd": 2.0}, {"mean": mean, "sd": 2.0} | reported, n)


def scores(name, *replicates):
    return STUDIES[name].judge(list(replicates)).scores.tolist()


def test_the_p_value_is_valid_on_fair_coins():
    """Over all 2¹² equally likely runs, p ≤ α has a chance of at most α."""
    p = np.sort([p_value(np.array(run)[:, None]) for run in itertools.product((-1.0, 1.0), repeat=12)])
    assert (np.arange(1, 4097) / 4096 <= p).all()
    assert p[0] == pytest.approx(5 / sum(growth**12 for growth in (1.1, 1.25, 1.5, 1.75, 1.95)))


def test_a_second_column_that_shows_nothing_costs_a_factor_of_two():
    one = np.ones((40, 1))
    assert p_value(np.hstack([one, -one])) == pytest.approx(2 * p_value(one))
    assert p_value(-one) == p_value(0 * one) == 1


def ladder(errors, reference=(1.0, 0.1)):
    """From N = 100 to 10,000 the errors should fall tenfold. The answer between is the maximum."""
    first, last = (normal(3 - off, 3 - off + e, n) for e, off, n in zip(errors, reference, (100, 10_000), strict=True))
    return [first, normal(2.9, 3.0, 1000), last]


@pytest.mark.parametrize(("last", "score"), [(0.1, -1), (0.124, -1), (0.126, 1), (1.0, 1)])
def test_an_error_that_falls_too_slowly_counts_against_consistency(last, score):
    assert scores("consistency", ladder((1.0, last))) == [[score]]


def test_consistency_counts_nothing_against_a_right_answer_or_where_the_reference_fails():
    slow, usual = (1.0, 0.5), ladder((1.0, 0.1))
    assert scores("consistency", ladder(slow, slow), usual) == [[0], [-1]]
    assert scores("consistency", ladder((1.0, 1.0), slow)) == [[0]]
    assert scores("consistency", ladder((1.0, 1.0), slow), usual) == [[1], [-1]]


@pytest.mark.parametrize(("last", "score"), [(0.01, -1), (0.1, 1)])
def test_an_end_point_must_converge_at_its_own_rate(last, score):
    rungs = ((100, 1e-2, 0.1), (10_000, 1e-4, 0.1 * last))
    trials = [at({"low": 1.0, "high": 5 + off}, {"low": 1.0, "high": 5 + off + e}, n, "uniform") for n, off, e in rungs]
    assert scores("consistency", trials) == [[score]]


@pytest.mark.parametrize(
    ("true_mean", "mean", "score"),
    [(2.0, 4.0, 2.9 / 5.1), (2.0, 2.0, -1), (2.0, 3.0, -0.1 / 2.1), (3.0, 3.01, 0), (3.0, 3.0, 0), (3.0, 4.0, 1)],
)
def test_efficiency_compares_squared_errors_and_never_blames_a_right_answer(true_mean, mean, score):
    assert scores("efficiency", [normal(true_mean, mean)]) == [[pytest.approx(score, abs=1e-9)]]


def test_an_estimate_on_an_edge_counts_only_where_the_reference_is_not():
    some, none = (at({"p": 0.5}, {"p": 0.0}, 50, "bernoulli", x) for x in ([0, 1], [0]))
    assert scores("efficiency", [some], [none]) == [[1], [0]]


SE = 2 / 50**0.5


@pytest.mark.parametrize(
    ("distance", "factor", "score"),
    [(1.0, 1.0, -0.02), (1.0, 0.5, 0.98), (1.0, 0.52, -0.02), (2.0, 1.0, -0.02), (2.0, 2.0, -1.02), (1.95, 0.96, 0)],
)
def test_coverage_counts_intervals_that_miss_where_the_references_do_not(distance, factor, score):
    for side in (1, -1):
        trial = normal(3 + side * distance * SE, 3.0, stderr={"mean": factor * SE})
        assert STUDIES["coverage"].applies(trial)
        assert scores("coverage", [trial]) == [[pytest.approx(score / 1.02)]]


def test_coverage_counts_a_wrong_estimate_with_right_errors():
    assert scores("coverage", [normal(3.0, 4.0, stderr={"mean": SE})]) == [[pytest.approx(0.98 / 1.02)]]


def test_studies_use_only_the_answers_that_they_can_judge():
    refused = at(None, {"mean": 9.0, "sd": 2.0, "converged": False, "stderr": {"mean": SE}}, may_refuse=True)
    ends = at(None, {"low": 1.0, "high": 5.0, "stderr": {"low": 1.0}}, family="uniform")
    found = [[study.applies(trial) for study in STUDIES.values()] for trial in (normal(3, 3.0), refused, ends)]
    assert found == [[True, True, False], [False] * 3, [True, True, False]]


def test_coverage_passes_over_errors_of_fixed_or_misshapen_parameters():
    trial = normal(3 + SE, 3.0, stderr={"mean": np.zeros(2), "sd": 0.2})
    assert scores("coverage", [trial]) == [[pytest.approx(-0.02 / 1.02)]]


def test_each_study_plots_what_it_measured_beside_the_theory():
    """Errors are in units of the true sd, which is 2."""
    assert STUDIES["consistency"].judge([ladder((1.0, 0.4))] * 2)[1:4] == (
        pytest.approx([0.5, 0.05, 0.2]),
        pytest.approx([0.5, 0.05, 0.05]),
        pytest.approx([0.5, 0.05 * 10**0.5, 0.05]),
    )
    found = STUDIES["efficiency"].judge([[normal(2.0, 4.0)]])
    assert np.ravel(found[1:4]) == pytest.approx([1, 0.5, (1.5 / 50) ** 0.5])
    trials = [[normal(3 + distance * SE, 3.0, stderr={"sd": 0.2, "mean": SE / 2})] for distance in (0, 1.5, 1.5, 3)]
    assert np.ravel(STUDIES["coverage"].judge(trials)[1:4]) == pytest.approx([0.25, 0.75, 0.95])


def test_the_budget_is_one_false_alarm_in_a_million_runs():
    assert BUDGET == 1e-6


def test_coverage_passes_over_a_parameter_with_a_kink():
    trial = at(
        {"loc": 3.5, "scale": 2.0}, {"loc": 3.0, "scale": 2.0, "stderr": {"loc": 0.3, "scale": 0.3}}, family="laplace"
    )
    assert scores("coverage", [trial]) == [[pytest.approx(-0.02 / 1.02)]]


def test_coverage_names_the_parameter_that_misses():
    trials = [[normal(3 + distance * SE, 3.0, stderr={"sd": 0.2, "mean": SE / 2})] for distance in (1.5, 0, 0)]
    assert "for mean hold the truth 67%" in STUDIES["coverage"].judge(trials).message


def test_the_plotted_bound_is_simulated_where_there_is_no_formula():
    trial = at({"loc": 3.0, "scale": 2.0}, {"loc": 3.0, "scale": 2.0}, family="scipy.stats.norm")
    assert STUDIES["efficiency"].judge([[trial]]).expected == pytest.approx([(1.5 / 50) ** 0.5], rel=0.03)


def test_a_typical_error_leaves_out_those_on_an_edge():
    assert typical(np.array([1.0, np.inf, 7.0])) == 5


def test_an_estimate_that_stays_on_an_edge_counts_against_consistency():
    rungs = ((100, [0, 1]), (10_000, [0, 1, 1, 1]))
    assert scores("consistency", [at({"p": 0.74}, {"p": 0.0}, n, "bernoulli", x) for n, x in rungs]) == [[1]]


@pytest.mark.parametrize(("missed", "score"), [(6, 1), (7, 0)])
def test_the_reference_fails_consistency_when_it_is_slow_in_seven_of_ten(missed, score):
    slow, usual = ladder((1.0, 1.0), (1.0, 0.5)), ladder((1.0, 0.1))
    assert scores("consistency", *[slow] * missed, *[usual] * (10 - missed))[0] == [score]


def test_a_remark_on_the_vcov_does_not_count_against_coverage():
    trial = normal(3 + 1.95 * SE, 3.0, stderr={"mean": 0.96 * SE}, vcov=np.eye(3))
    assert scores("coverage", [trial]) == [[0]]
