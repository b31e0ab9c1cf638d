"""A quick slice of benchmarks/zoo_sweep.py, and the project's own report."""

import pytest
import zoo
from running import having

from mlecheck.checks.registry import CHECKS, STUDIES

WRONG, RIGHT = zoo.load()

# Why no fitter can be wrong in a way that only this check sees.
NEVER_ALONE = {
    "maximum": "scipy, or a step from the answer, usually shows the same gap",
    "perturbation": "it proposes points, and the reference's is at least as high",
    "score": "as for perturbation",
    "scipy": "as for perturbation",
    "consistency": "it counts only answers with a gap, which `maximum` sees at the same N",
    "efficiency": "as for consistency",
    "coverage": "it counts only answers that `maximum` or `stderr` would reject",
}


def named(specimens):
    return pytest.mark.parametrize("specimen", specimens, ids=lambda specimen: specimen.name)


@named(WRONG)
def test_a_wrong_fitter_fails_where_and_why_it_should(specimen, seed):
    checks = None if specimen.alone else [specimen.check, "maximum"]
    report = specimen.report(seed, regimes=[specimen.regime], checks=checks)
    failed = {result.check: result for result in having(report, "fail")}
    assert specimen.check in failed, report
    assert not having(report, "error"), report
    assert not specimen.alone or len(failed) == 1, report
    assert not specimen.cause or specimen.cause in (failed[specimen.check].failure.diagnosis or ""), report


@named(RIGHT)
def test_a_right_fitter_passes(specimen, seed, mlecheck_record):
    report = specimen.report(seed, effort="quick", checks=list(CHECKS), name=specimen.name)
    mlecheck_record(report.record)
    report.assert_ok()


def test_each_check_catches_a_fitter_alone_or_cannot():
    alone = {specimen.check for specimen in WRONG if specimen.alone}
    assert alone | NEVER_ALONE.keys() == {*CHECKS, *STUDIES}
