"""Trouble with input or output is one line and exit 2, since exit 1 would blame the subject."""

import os
import subprocess
import sys

import pytest
from made_records import record, result
from running import QUICK_FLAGS, cli, stored, write

from mlecheck.record.codec import to_json

CHECK = ["check", "my.py:fit", "--family=poisson", "--in-process", *QUICK_FLAGS]
needs_full_disk = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "my.py", "def fit(x): return dict(rate=x.mean())")
    write(tmp_path / "r.json", to_json(record(result())))
    write(tmp_path / "deep.json", "[" * 200_000)
    write(tmp_path / "deep.toml", "known = " + "[" * 200_000)


@pytest.mark.parametrize(
    "words",
    [
        ["report", "deep.json"],
        ["replay", "deep.json"],
        ["compare", "r.json", "deep.json"],
        [*CHECK, "--known=deep.toml"],
        [*CHECK, "--write-known=my.py"],
        pytest.param(["report", "r.json", "--markdown=/dev/full"], marks=needs_full_disk),
    ],
)
def test_a_file_that_cannot_be_read_or_written_is_one_line(words):
    done = cli(*words)
    assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1)


@needs_full_disk
def test_an_output_that_fails_loses_neither_the_verdict_nor_the_other_output(tmp_path):
    done = cli(*CHECK, "--html=/dev/full", "--json=new.json")
    assert (done.exit_code, "PASS" in done.stdout, "No space left" in done.stderr) == (2, True, True)
    assert stored(tmp_path / "new.json")["ok"]


@pytest.mark.parametrize("words", [["--version"], ["report", "r.json"]])
@pytest.mark.parametrize("trouble", ["pipe was closed", pytest.param("No space left", marks=needs_full_disk)])
def test_standard_output_that_cannot_be_written_is_one_line(words, trouble):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe, open(os.devnull if "pipe" in trouble else "/dev/full", "w") as disk:
        output = pipe if "pipe" in trouble else disk
        done = subprocess.run(
            [sys.executable, "-m", "mlecheck", *words], stdout=output, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, len(done.stderr.splitlines()), trouble in done.stderr) == (2, 1, True)
