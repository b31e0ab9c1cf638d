"""`mlecheck compare`."""

import pytest
from made_records import failing, record, result
from msgspec.structs import replace
from running import cli

from mlecheck.record.codec import to_json

ANSWERS = result("answers")


@pytest.fixture
def compare(tmp_path):
    def compare(old, new):
        for name, one in {"old": old, "new": new}.items():
            (tmp_path / name).write_text(to_json(one))
        return cli("compare", tmp_path / "old", tmp_path / "new")

    return compare


@pytest.mark.parametrize(
    ("old", "new", "code", "said"),
    [
        ([result()], [failing()], 1, "BROKE  maximum   my_fit on normal, ordinary data\n  the variance is divided"),
        ([failing(status="warn")], [failing()], 1, "1 new failure, 0 mended"),
        ([failing()], [result(), failing(regime="units")], 1, "This was not tested before"),
        ([result(subject="old.py:fit")], [failing()], 1, "BROKE"),
        ([failing()], [result()], 0, "MENDED  maximum"),
        ([failing()], [failing(status="warn")], 0, "It now warns"),
        ([failing()], [failing()], 0, "0 new failures, 0 mended, 1 still failing"),
        ([failing()], [failing(status="known")], 0, "0 mended, 1 still failing"),
        ([failing(), result("score")], [failing(), failing("score")], 0, "0 new failures"),
        ([failing()], [result(status="skip", cases=0), result("fixed")], 0, "UNTESTED  maximum"),
        ([result()], [result(status="skip", cases=0)], 2, "may hide a new failure"),
        ([failing(status="known")], [failing(status="known", gap=1e4)], 1, "WORSE  maximum"),
        ([failing()], [failing(gap=0.3)], 0, "1 still failing"),
        ([result()], [failing(status="known")], 1, "BROKE"),
        ([failing()], [result("fixed")], 0, "0 mended"),
        ([result()], [result(status="error", cases=0)], 2, "may hide a new failure"),
    ],
)
def test_only_a_new_failure_is_exit_1_and_only_a_judged_check_is_mended(compare, old, new, code, said):
    answers = [replace(ANSWERS, subject=old[0].subject)], [ANSWERS]
    outcome = compare(record(*answers[0], *old), record(*answers[1], *new))
    assert outcome.exit_code == code
    assert said in outcome.output


def test_several_subjects_are_matched_by_name(compare):
    outcome = compare(record(failing(), result(subject="b")), record(result(), replace(failing(), subject="b")))
    assert "BROKE  maximum   b on normal" in outcome.output
    assert "MENDED  maximum   my_fit on normal" in outcome.output


def test_changed_versions_and_seeds_are_named(compare):
    old, new = (replace(record(result()), seed=n, versions={"scipy": f"1.{n}", "R": "4"}) for n in (16, 17))
    said = compare(old, new).output
    assert "scipy went from 1.16 to 1.17" in said
    assert "R went" not in said
    assert "--seed 16" in said


def test_records_with_nothing_in_common_are_exit_2(compare):
    assert compare(record(result()), record(replace(result(), family="gamma"))).exit_code == 2


def test_interrupted_run_is_not_passed(compare):
    assert compare(record(result()), record(result(), partial=True)).exit_code == 2
