import pytest
from made_records import failing, record, result
from running import cli

from mlecheck.record.codec import to_json


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "before.json").write_text(to_json(record(failing())))
    (tmp_path / "after.json").write_text(to_json(record(result())))


def test_a_stored_record_is_printed_as_the_run_printed_it():
    done = cli("report", "before.json")
    assert done.exit_code == 0
    assert "Replay: mlecheck replay before.json" in done.stdout


def test_two_records_of_one_subject_stand_side_by_side_under_their_names(tmp_path):
    assert cli("report", "before.json", "after.json", "--html", "r.html", "--markdown", "r.md").exit_code == 0
    assert (tmp_path / "r.html").read_text("utf-8").count("<tr data-fitter") == 2
    rows = (tmp_path / "r.md").read_text("utf-8").splitlines()
    assert "| `my_fit on normal (before.json)` | fail | 100 | 0.108 |" in rows
    assert "| `my_fit on normal (after.json)` | pass | 100 |  |" in rows


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("before.json none.json --html r.html", "cannot read none.json"),
        ("before.json cut.json --html r.html", "cut.json is not an mlecheck record, or is damaged"),
        ("newer.json --html r.html", "newer.json is a record of format 2"),
        ("--html before.json after.json", "is not an HTML report"),
        ("--markdown before.json after.json", "is not a Markdown summary"),
        ("before.json --html before.json", "it is this command's input"),
        ("before.json --html r.html --markdown ./r.html", "cannot both be written"),
    ],
)
def test_what_cannot_be_drawn_is_refused_by_name_and_nothing_is_written(tmp_path, arguments, cause):
    whole = (tmp_path / "before.json").read_text()
    (tmp_path / "cut.json").write_text(whole[:-9])
    (tmp_path / "newer.json").write_text('{"format": 2}')
    done = cli("report", *arguments.split())
    assert (done.exit_code, cause in done.stderr) == (2, True), done.output
    assert not (tmp_path / "r.html").exists()
    assert (tmp_path / "before.json").read_text() == whole
