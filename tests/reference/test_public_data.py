"""Fits of the public data sets in ../shared, against values worked out in high precision."""

import json

import numpy as np
import pytest
from catalogue import FAMILIES, assert_close

import mlecheck

NAMES = {family.name for family in FAMILIES}
CORE = ("bernoulli", "normal", "mvnormal")
FITS, FAULTS = 28, 12


def entries(path, count, holds=lambda entry: True):
    found = [entry for entry in json.loads(path.read_text()) if entry["family"] in NAMES and holds(entry)]
    assert len(found) == count
    return found


@pytest.mark.parametrize("index", range(FITS))
def test_fit_of_public_data_is_the_expected_one(shared, index):
    entry = entries(shared / "data" / "expected.json", FITS)[index]
    table = np.genfromtxt(shared / "data" / entry["file"], delimiter=",", names=True)
    x = table[entry["column"]] if "column" in entry else np.column_stack([table[name] for name in entry["columns"]])
    flags = table[entry["censored_column"]] if "censored_column" in entry else None
    best = mlecheck.fit(entry["family"], x, censored=flags)
    assert_close(best.params, entry["params"], 1e-9 if entry["family"] in CORE else 1e-7)
    assert best.loglik == pytest.approx(entry["loglik"], rel=0, abs=1e-6)


@pytest.mark.parametrize("index", range(FAULTS))
def test_fit_reaches_the_better_point_of_a_known_fault(shared, index):
    fault = entries(shared / "known-faults.json", FAULTS, lambda entry: not entry.keys() & {"upper", "window"})[index]
    x = np.array(fault["x"], fault.get("dtype"))
    better = mlecheck.fit(fault["family"], x, fixed=fault["better"])
    assert mlecheck.fit(fault["family"], x).loglik >= better.loglik - 1e-8
