"""`mlecheck report --issue`, on the audit of a user's own adapter and of an R library."""

import re
import subprocess
import sys

import pytest
from running import QUICK, cli, stored

import mlecheck

ADAPTER = """
import numpy as np

MODELS = {"two_lags": "arma(2,0)"}
CALLS = {"normal*": "mine.fit_normal"}

def normal(x):
    return {"mean": np.mean(x), "sd": 2 * np.std(x)}

def exponential(x):
    return {"scale": np.mean(x)}

def two_lags(x):
    raise NotImplementedError

def helper(x):
    raise NotImplementedError
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(ADAPTER)
    return tmp_path


def script(report, language):
    return re.search(rf"```{language}\n(.*?)```", report, re.DOTALL)[1]


def test_own_adapter_is_audited_and_its_finding_becomes_a_report_that_reproduces(folder):
    mlecheck.audit("mine.py", "normal,exponential", json="r.json", jobs=1, **QUICK)
    statuses = {
        one["family"]: one["status"] for one in stored(folder / "r.json")["results"] if one["check"] == "maximum"
    }
    assert statuses == {"normal": "fail", "exponential": "pass"}
    report = cli("report", "r.json", "--issue", "1").stdout
    assert report.startswith("# `mine.fit_normal` on `normal`")
    assert re.search(r"- \d+ of \d+ data sets, on `ordinary data`", report)
    assert "- `numpy " in report
    printed = subprocess.check_output([sys.executable, "-I", "-c", script(report, "python")], text=True)
    returned, better = map(float, re.findall(r"log-likelihood (\S+)", printed))
    assert better > returned + 0.01
    assert f"{better:.4f}" in report
    assert "its findings run from 1 to" in cli("report", "r.json", "--issue", "99").stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["absent.py"], "there is no file absent.py"),
        (["empty.py"], "has no fitter"),
        (["mine.py", "--family", "arma(2,1)"], "'arma(2,0)'"),
        (["mine.py", "--json", "mine.py"], "mine.py"),
    ],
)
def test_wrong_adapter_is_exit_2(folder, words, said):
    (folder / "empty.py").touch()
    outcome = cli("audit", *words)
    assert (outcome.exit_code, said in outcome.stderr) == (2, True)
    assert (folder / "mine.py").read_text() == ADAPTER


def test_own_adapter_may_be_in_r(rscript, folder):
    (folder / "mine.R").write_text("exponential <- function(x) list(scale = mean(x))\n")
    assert mlecheck.audit("mine.R", jobs=1, **QUICK).ok


def test_report_on_an_r_library_is_in_r(r_packages, folder):
    rscript = r_packages("MASS")
    mlecheck.audit("MASS", "cauchy", json="r.json", jobs=1, **QUICK | {"regimes": "units"})
    report = cli("report", "r.json", "--issue", "1").stdout
    printed = subprocess.run([rscript, "-"], input=script(report, "r"), capture_output=True, text=True).stdout
    loglik = float(printed.split()[-1])
    assert f"{loglik:.4f}" in report
    assert "- `MASS " in report
