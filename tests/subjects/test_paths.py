"""Reports get shared, so they hold none of the user's absolute paths."""

import sys

import pytest
from running import QUICK, having, python, write

import mlecheck
from mlecheck.subjects.paths import without_paths

FITTER = """
    import json, sys, warnings
    def fit(x):
        print("running", __file__, file=sys.stderr)
        warnings.warn(f"see {__file__}")
        return open(__file__ + ".absent")
    if __name__ == "__main__":
        for line in sys.stdin:
            print(json.dumps(dict(error=f"cannot read {__file__}.absent")), flush=True)
"""


@pytest.mark.parametrize("start", ["secret client", "elsewhere", "/"])
@pytest.mark.parametrize("command", [False, True])
def test_no_report_names_the_folder_and_the_record_still_replays(tmp_path, monkeypatch, start, command):
    (folder := tmp_path / "secret client").mkdir()
    (tmp_path / "elsewhere").mkdir()
    file = write(folder / "my.py", FITTER)
    monkeypatch.chdir(tmp_path / start)
    subject = {"command": [sys.executable, file]} if command else {"subject": f"{file}:fit"}
    mlecheck.check(**subject, family="normal", html=folder / "r.html", json=folder / "r.json", **QUICK)
    for report in ("r.html", "r.json"):
        assert tmp_path.name not in (folder / report).read_text()
    (replayed,) = having(mlecheck.replay(folder / "r.json"), "fail")
    assert "my.py.absent" in replayed.failure.message


def test_a_file_in_the_home_folder_is_found_again_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir("/")
    file = write(tmp_path / "my.py", "def fit(x): return dict(mean=12345.0, sd=1.0)")
    report = mlecheck.check(f"{file}:fit", "normal", **QUICK)
    assert report.record.runs[0].source == {"subject": "~/my.py:fit"}
    assert "12345" in python("-c", having(report, "fail")[0].failure.reproducer).stdout


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('File "/tmp/my env/lib/python3.11/site-packages/scipy/stats.py", line 3', 'File "scipy/stats.py", line 3'),
        ("/tmp/client/fit.c:12: oops", "fit.c:12: oops"),
        ("file:///tmp/client/a.csv", "file://a.csv"),
        ("x /n, 1/2 and https://example.org/tmp/a", "x /n, 1/2 and https://example.org/tmp/a"),
    ],
)
def test_only_paths_are_cut_short(monkeypatch, text, shown):
    monkeypatch.chdir("/")
    assert without_paths(text) == shown
