"""`mlecheck audit`: what it covers, what it records, and how it resumes."""

import importlib.util
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy
from running import QUICK, QUICK_FLAGS, cli, having, result, stored

import mlecheck
from mlecheck.api import Interrupted
from mlecheck.engine.session import Session
from mlecheck.record.codec import to_json

SMALL = {"family": "normal", "effort": "quick", "regimes": "ordinary,units,ties", "checks": "maximum", "jobs": 1}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def tasks_run(monkeypatch):
    """The tasks that have been run. Ctrl-C comes once, at the start of the third."""
    run, names = Session.run, []

    def interrupting(session, task, *rest):
        names.append(task)
        if len(names) == 3:
            raise KeyboardInterrupt
        return run(session, task, *rest)

    monkeypatch.setattr(Session, "run", interrupting)
    return names


def test_audit_on_two_processes_passes_a_sound_fitter_and_leaves_only_its_reports(folder):
    outcome = cli("audit", "scipy", "--family=normal", "--jobs=2", "--json=r.json", "--html=r.html", *QUICK_FLAGS)
    assert outcome.exit_code == 0
    assert {(one["subject"], one["family"]) for one in stored(folder / "r.json")["results"]} == {("scipy", "normal")}
    assert sorted(path.name for path in folder.iterdir()) == ["r.html", "r.json"]


def test_failure_found_in_an_r_library_replays_and_names_versions_but_no_folder(r_packages, folder, root):
    r_packages("MASS")
    options = QUICK | {"regimes": "units", "executor": (executor := ThreadPoolExecutor(1))}
    with executor:
        report = mlecheck.audit(["mass", "scipy"], "cauchy", json="r.json", **options)
    assert {one.subject for one in report.results} == {"MASS", "scipy"}
    assert report.record.versions["scipy"] == scipy.__version__
    assert {"MASS", "R"} <= report.record.versions.keys()
    assert {run.options["among"] for run in report.record.runs} == {2}
    assert str(root) not in (folder / "r.json").read_text()
    assert "MASS" in {one.subject for one in having(mlecheck.replay("r.json"), "fail")}


def test_documented_departure_is_a_known_failure_with_its_reason(need):
    need(importlib.util.find_spec("statsmodels"), "statsmodels")
    report = mlecheck.audit("statsmodels", "gamma", jobs=1, **QUICK)
    assert report.ok
    assert (result(report, "maximum").status, "Pearson" in result(report, "maximum").reason) == ("known", True)


def test_interrupted_audit_keeps_what_it_finished_and_resumes_with_its_seed(tasks_run, folder):
    with pytest.raises(Interrupted):
        mlecheck.audit("scipy", json="r.json", **SMALL)
    partial = stored(folder / "r.json")
    assert (partial["partial"], partial["ok"]) == (True, False)
    assert {one["regime"] for one in partial["results"]} == {"ordinary", "units"}
    (journal,) = folder.glob(".mlecheck-audit-*")
    journal.write_text(journal.read_text() + 'scipy on normal: ties\t{"form')
    resumed = mlecheck.audit("scipy", **SMALL)
    assert tasks_run == ["ordinary", "units", "ties", "ties", "crossed"]
    assert not journal.exists()
    assert to_json(resumed.record) == to_json(mlecheck.audit("scipy", seed=partial["seed"], **SMALL).record)


def test_journal_of_another_audit_is_neither_used_nor_overwritten(tasks_run, folder):
    with pytest.raises(Interrupted):
        mlecheck.audit("scipy", journal="kept", **SMALL)
    before = (folder / "kept").read_text()
    with pytest.raises(mlecheck.UsageError, match="not a journal of this audit"):
        mlecheck.audit("scipy", journal="kept", strict=True, **SMALL)
    assert (folder / "kept").read_text() == before


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "name a library to audit: MASS, arch, evd,"),
        (["scipi"], "Did you mean 'scipy'?"),
        (["scipy", "--family", "logit"], "Choose from: bernoulli, beta,"),
        (["scipy", "--family", "normal", "--regimes", "weights"], "does not take this keyword"),
        (["scipy", "--family", "normal", "--jobs", "0"], "jobs must be"),
        (["scipy", "--family", "normal", "--journal", "absent/j"], "cannot write absent/j"),
        (["scipy", "--html", "absent/r.html"], "does not exist"),
    ],
)
def test_wrong_call_is_exit_2_and_leaves_nothing(folder, words, said):
    outcome = cli("audit", *words)
    assert outcome.exit_code == 2
    assert said in outcome.stderr
    assert not list(folder.iterdir())
