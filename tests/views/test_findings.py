import math

import pytest
from made_records import STUDY, failing, gap_in, raising, record, result

import mlecheck
from mlecheck.record.types import Recovery, Run
from mlecheck.views import terminal
from mlecheck.views.findings import findings, rank
from mlecheck.views.summary import summaries

NO_GAP = {"cause": None, "diagnosis": None, "gap": None}


def shapes(*results):
    return sorted(sorted(f"{r.check}/{r.regime}" for r in finding.results) for finding in findings(results))


def test_one_cause_in_many_checks_and_regimes_is_one_finding_led_by_maximum_on_ordinary_data():
    checks = ("score", "perturbation", "scipy", "maximum", "equivariance")
    regimes = ("units", "offset", "ties", "small-n", "ordinary", "dtypes", "outliers", "weights")
    (finding,) = findings([failing(check, regime) for check in checks for regime in regimes])
    assert (len(finding.results), finding.lead.check, finding.lead.regime) == (40, "maximum", "ordinary")


def test_a_short_witness_is_preferred_to_a_long_one():
    (finding,) = findings([failing(x=[1.0] * 300), failing(regime="units")])
    assert finding.lead.regime == "units"


def test_without_a_cause_gaps_group_together_and_the_rest_by_check():
    assert shapes(
        failing("maximum", cause=None),
        failing("score", "units", cause=None),
        failing("purity", **NO_GAP),
        failing("purity", "units", **NO_GAP),
        failing("loglik", "units", **NO_GAP),
        failing("maximum", "dtypes", cause="overflow"),
    ) == [
        ["loglik/units"],
        ["maximum/dtypes"],
        ["maximum/ordinary", "score/units"],
        ["purity/ordinary", "purity/units"],
    ]


def test_a_warning_joins_the_failure_with_its_cause_and_never_leads_it():
    (finding,) = findings([failing(status="warn"), failing(regime="small-n"), result(regime="units")])
    assert (len(finding.results), finding.lead.status) == (2, "fail")


def test_a_known_failure_does_not_hide_a_new_one_with_the_same_cause():
    found = findings([failing(status="known"), failing(regime="units")])
    assert [finding.lead.status for finding in found] == ["fail", "known"]


def test_a_study_joins_only_a_finding_that_shows_on_its_kind_of_data():
    study = failing("consistency", None, study=STUDY, x=[], **NO_GAP)
    assert shapes(study, failing()) == [["consistency/None", "maximum/ordinary"]]
    assert shapes(study, failing(regime="dtypes")) == [["consistency/None"], ["maximum/dtypes"]]


def test_wrong_standard_errors_explain_coverage_but_not_consistency():
    studies = [failing(check, None, study=STUDY, x=[], **NO_GAP) for check in ("coverage", "consistency")]
    found = shapes(*studies, failing("stderr", **NO_GAP))
    assert found == [["consistency/None"], ["coverage/None", "stderr/ordinary"]]


def test_one_exception_with_other_numbers_is_one_finding_and_its_refusal_another():
    assert shapes(
        raising("ordinary", "ValueError: 3 is below 1e-05"),
        raising("censored", "ValueError: 12.5 is below 7"),
        raising("ties", "KeyError: 'sd'"),
        raising("units", "ValueError: 3 is below 1e-05", "warn"),
    ) == [["answers/censored", "answers/ordinary"], ["answers/ties"], ["answers/units"]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (gap_in("ordinary", 2, 5), gap_in("censored", 2, 5)),
        (gap_in("censored", 2, 5), gap_in("units", 2, 5)),
        (gap_in("units", 2, 5), gap_in("crossed", 2, 5, hard=True, ingredients=["units", "ties"])),
        (gap_in("units", 2, 20), gap_in("units", 2, 5)),
        (gap_in("units", 20, 5), gap_in("units", 2, 5)),
        (gap_in("units", 2, 5), gap_in("units", 2, 5, silent=False)),
        (gap_in("units", math.inf, 1, silent=False), gap_in("ordinary", 0.06, 1)),
        (gap_in("units", 2, 5, "known"), gap_in("ordinary", 0.005, 50, "warn")),
    ],
)
def test_a_finding_ranks_higher_on_plainer_data_and_when_commoner_larger_or_silent(first, second):
    assert rank(*findings([first])) < rank(*findings([second]))


def test_an_old_record_is_counted_from_its_sweep_or_else_claims_only_its_witness():
    swept = gap_in("units", 2, 5)
    swept.failure.count = None
    assert [one.extent for old in (swept, failing("purity", **NO_GAP)) for one in findings([old])] == [
        "fails in 5 of 100 cases of units data",
        "fails in at least 1 of 100 cases of ordinary data",
    ]


def test_a_run_counts_each_exception_apart():
    def fit(x):
        raise KeyError("long") if len(x) > 60 else IndexError("short")

    options = {"regimes": "ordinary", "checks": "maximum", "effort": "quick", "in_process": True}
    results = mlecheck.check(fit, "normal", seed=1, **options).results
    (answers,) = [one for one in results if one.check == "answers"]
    (sizes,) = [one.sweep.magnitudes for one in results if one.sweep]
    counts = {answers.failure.message: answers.failure.count} | answers.failure.others
    assert counts == {
        "the subject raised KeyError: 'long'": sum(size > 60 for size in sizes),
        "the subject raised IndexError: short": sum(size <= 60 for size in sizes),
    }


def test_a_note_that_each_regime_makes_is_said_once_with_its_cases_added_up():
    reasons = {
        "ordinary": "the errors match the information in 100 of 100 cases",
        "units": "the errors match the information in 90 of 95 cases; 5 more not tested: on an edge",
        "ties": "the errors match the information in 98 of 98 cases; 2 more not tested: on an edge",
    }
    (part,) = summaries([record(*(result("stderr", regime, reason=said) for regime, said in reasons.items()))])
    assert part.notes == [
        "stderr: the errors match the information in 288 of 293 cases",
        "stderr on units and ties data: 7 more not tested: on an edge",
    ]


def test_the_terminal_names_each_parameter_that_is_not_identified():
    values = {"truth": [1], "subject": [1], "reference": [1]}
    recovery = [Recovery(name=name, identified=name == "sd", **values) for name in ("a", "sd", "b")]
    assert "The data cannot identify a and b," in terminal.text(record(result(recovery=recovery)))


def test_only_a_pass_lists_the_lines_that_no_case_reached():
    runs = [Run(subject="my_fit", family="normal", unreached={"my.py:fit:3": [12, 6], "my.py:start:30": [40]})]
    notes = [summaries([record(one, runs=runs)])[0].notes for one in (result(), failing())]
    assert notes == [["No case reached lines 6, 12 and 40 of my.py."], []]
