"""Wrong answers that released libraries gave, from ../shared/known-faults.json."""

import json

import numpy as np
import pytest
from scipy import stats

import mlecheck

COUNT = 18


@pytest.fixture(scope="module")
def faults(shared):
    entries = json.loads((shared / "known-faults.json").read_text())
    assert len(entries) == COUNT
    return entries


def verify(fault, params):
    keywords = {name: fault[name] for name in ("fixed", "window") if name in fault}
    if "upper" in fault:
        keywords["upper"] = [np.inf if end is None else end for end in fault["upper"]]
    return mlecheck.verify(fault["family"], np.array(fault["x"], fault.get("dtype")), params, **keywords)


def scipys_gap(fault, better):
    """Our own figure for a scipy family is less a bound on rounding error, so scipy measures our point."""
    logpdf = getattr(stats, fault["family"].removeprefix("scipy.stats.")).logpdf
    return logpdf(fault["x"], **better).sum() - logpdf(fault["x"], **fault["returned"]).sum()


@pytest.mark.parametrize("index", range(COUNT))
def test_known_fault_is_rejected_by_at_least_its_recorded_gap(faults, index):
    fault = faults[index]
    verdict = verify(fault, fault["returned"])
    assert not verdict.ok
    gap = scipys_gap(fault, verdict.better) if fault["family"].startswith("scipy.") else verdict.gap
    assert 0.99 * gap <= verdict.gap <= gap
    assert gap >= float(fault["gap"]) - 1e-5


@pytest.mark.parametrize("index", range(COUNT))
def test_better_point_offered_for_a_known_fault_is_accepted(faults, index):
    fault = faults[index]
    assert verify(fault, verify(fault, fault["returned"]).better).ok
