from made_records import STUDY, failing, result

from mlecheck.views.findings import findings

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
