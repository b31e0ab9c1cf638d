import json

import pytest
from made_records import failing, record
from running import QUICK_FLAGS, cli, stored, write

from mlecheck.record.codec import to_json

RIGHT = "def fit(x, weights=None): return {'mean': (m := np.average(x, weights=weights)), 'var': VAR}"
CACHE = "def fit(x, seen={}): return seen.setdefault(len(x), {'mean': x.mean(), 'sd': x.std()})"


def define(path, source, var="np.average((x - m) ** 2, weights=weights)"):
    write(path / "my.py", "import numpy as np\n" + source.replace("VAR", var))


@pytest.mark.parametrize(("source", "regime"), [(RIGHT, "weights"), (CACHE, "small-n")], ids=["keyword", "state"])
def test_a_replay_fails_on_the_stored_data_until_the_subject_is_mended(tmp_path, monkeypatch, source, regime):
    monkeypatch.chdir(tmp_path)
    define(tmp_path, source, "x.var()")
    first = cli("check", "my.py:fit", "--family=normal", "--json=r.json", *QUICK_FLAGS, f"--regimes={regime}")
    assert (first.exit_code, cli("replay", "r.json", "--json=again.json").exit_code) == (1, 1)
    before, after = (
        [result["failure"]["x"] for result in stored(tmp_path / name)["results"] if result["status"] == "fail"]
        for name in ("r.json", "again.json")
    )
    assert after[0] in before
    define(tmp_path, RIGHT)
    assert cli("replay", "r.json", "--json=mended.json").exit_code == 0
    assert "no failure to replay" in cli("replay", "mended.json").stderr


def test_a_failure_that_can_no_longer_be_tested_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    define(tmp_path, RIGHT, "x.var(), 'loglik': 99.0")
    assert (
        cli("check", "my.py:fit", "--family=normal", "--json=r.json", *QUICK_FLAGS, "--checks=maximum,loglik").exit_code
        == 1
    )
    define(tmp_path, RIGHT)
    done = cli("replay", "r.json")
    assert (done.exit_code, "PASS" in done.stdout) == (2, False)
    assert "the stored failure of loglik could not be tested" in done.stderr


def test_a_subject_in_place_of_the_records_has_its_own_name_and_keywords(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    define(tmp_path, RIGHT, "x.var(ddof=1)")
    cli("check", "my.py:fit", "--family=normal", "--json=r.json", *QUICK_FLAGS, "--regimes=small-n,weights")
    write(tmp_path / "other.py", "def plain(x): return dict(mean=x.mean(), sd=x.std())")
    done = cli("replay", "r.json", "other.py:plain")
    assert (done.exit_code, done.stdout.split()[:2]) == (0, ["PASS", "other.py:plain"])
    assert "does not take this keyword" in " ".join(done.stdout.split())

    define(tmp_path, RIGHT, "x.var()")  # This fault shows only with weights, which `plain` cannot be given.
    cli("check", "my.py:fit", "--family=normal", "--json=r.json", *QUICK_FLAGS, "--regimes=small-n,weights")
    done = cli("replay", "r.json", "other.py:plain")
    assert (done.exit_code, "PASS" in done.stdout) == (2, False)
    assert "does not take the keyword weights" in done.stderr


def theirs(folder, **run):
    """Someone else's record, a file that it may name, and a right fitter of our own."""
    made = json.loads(to_json(record(failing())))
    made["runs"][0] |= run
    made["results"][0]["family"] = made["runs"][0]["family"]
    write(folder / "theirs.json", json.dumps(made))
    write(folder / "theirs.py", "open('ran', 'w').close()\ndef fit(x): return dict(mean=0, sd=1)")
    define(folder, RIGHT)


@pytest.mark.parametrize(
    ("run", "code"),
    [
        ({"source": {"family": "theirs.py:family"}}, 2),
        ({"family": "theirs.py:family"}, 2),
        ({"options": {"family": "theirs.py:family"}}, 2),
        ({"options": {"penalty": "theirs.py:fit"}}, 2),
        ({"options": {"command": "touch ran"}}, 0),
        ({"source": {"subject": "theirs.py:fit", "python": "./theirs.py"}}, 0),
    ],
)
def test_naming_the_subject_runs_nothing_that_the_record_names(tmp_path, monkeypatch, run, code):
    monkeypatch.chdir(tmp_path)
    theirs(tmp_path, **run)
    assert cli("replay", "theirs.json", "my.py:fit", "--in-process").exit_code == code
    assert not (tmp_path / "ran").exists()


def test_what_a_record_names_is_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    theirs(tmp_path, source={"subject": "theirs.py:fit"})
    done = cli("replay", "theirs.json", "--in-process")
    assert (done.exit_code, done.output.splitlines()[0]) == (
        1,
        "Running what theirs.json names: subject 'theirs.py:fit'",
    )
