import io
import math
import subprocess
import sys

import pytest
from made_records import failing, hostile_record, record, result
from msgspec.structs import replace

from mlecheck.record.codec import from_json, to_json
from mlecheck.record.types import Omission, Run, Worst
from mlecheck.views.progress import progress
from mlecheck.views.terminal import show, text


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def colours(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)


def test_a_failure_shows_its_witness_cause_and_how_to_replay_it():
    worst = Worst(gap=0.193, n=2, returned={}, better={}, confirmed="at 50 digits")
    shown = text(record(failing(worst=worst, output="hello", reproducer="fit([0, 1, 2])")), "my record.json")
    assert shown.splitlines() == [
        "FAIL  maximum   my_fit on normal, ordinary data",
        "",
        "  a better point exists",
        "",
        "  x = [0.0, 1.0, 2.0]",
        "",
        "             mean   sd         log-likelihood",
        "  returned   1.0    1.0        -3.7568",
        "  better     1.0    0.816497   -3.6486          +0.108 nats, confirmed at 50 digits",
        "",
        "  Likely cause: the variance is divided by N-1.",
        "  Worst case seen: 0.193 nats short, at N = 2 on ordinary data.",
        "  Silent: it came with no warning.",
        "  Replay: mlecheck replay 'my record.json'",
        "",
        "  Its output:",
        "    hello",
        "",
        "  To reproduce:",
        "    fit([0, 1, 2])",
        "",
        "FAIL  my_fit on normal does not conform: 1 finding.",
        "  Seed 3.",
    ]


def test_a_pass_is_a_few_lines_that_say_what_it_does_not_cover():
    run = Run(subject="my_fit", family="normal", omitted=[Omission(what="offset", reason="left out")])
    skips = [result("stderr", regime, "skip", 0, reason="reports no stderr") for regime in ("ordinary", "ties")]
    passed = record(
        result(),
        result("scipy", reason="scipy was the lower"),
        result(regime="ties"),
        result("answers", "units", "warn", refused=100),
        result("maximum", "units", "skip", 0, reason="no answers"),
        *skips,
        runs=[run],
    )
    assert text(passed).splitlines() == [
        "PASS  my_fit on normal conforms in 200 cases across 2 regimes. It refused all units data.",
        "  Not tested: units data (the subject refused every case).",
        "  Not tested: offset (left out).",
        "  Not tested: stderr (reports no stderr).",
        "  Note: scipy: scipy was the lower.",
        "  Seed 3.",
    ]


@pytest.mark.parametrize(
    ("made", "verdict"),
    [
        (record(), "NO VERDICT  Nothing was checked."),
        (record(result("answers")), "NO VERDICT  my_fit on normal was not judged"),
        (record(result(), partial=True), "PARTIAL  The run was interrupted"),
        (
            record(result(), result("score", status="error", reason="boom")),
            "NO VERDICT  my_fit on normal could",
        ),
        (
            record(failing(status="known")),
            "PASS  my_fit on normal conforms in 100 cases across 1 regime, with 1 known",
        ),
        (
            record(failing(), result(subject="b")),
            "FAIL  Of 2 pairs of subject and family, 1 fails and 1 conforms.",
        ),
        (
            record(failing(), replace(result(), family="gamma")),
            "FAIL  Of 2 families fitted by my_fit, 1 fails and 1 conforms.",
        ),
    ],
)
def test_the_verdict_never_claims_more_than_the_record(made, verdict):
    assert text(made).splitlines()[-2].startswith(verdict)


def test_the_worst_case_is_one_that_its_regime_drew_and_not_a_shrunk_witness():
    worst = Worst(gap=0.027, n=10, returned={}, better={}, confirmed="at 50 digits")
    shown = text(record(failing(worst=worst), failing("score")))
    assert "Worst before shrinking: 0.027 nats short, at N = 10 on ordinary data." in shown


def test_a_derivatives_record_is_not_offered_for_replay():
    assert "Replay" not in text(record(failing("cofactor"), runs=[]), "r.json")


def test_many_findings_are_printed_without_their_reproducers():
    results = [result(status="fail", subject=name, failure=failing(reproducer="fit(x)").failure) for name in "abcdef"]
    assert "fit(x)" in text(record(*results[:5]))
    assert "fit(x)" not in text(record(*results))


def test_values_far_from_zero_get_the_digits_that_tell_them_apart():
    shown = text(record(failing(returned={"mean": 1e9 + 0.5}, better={"mean": 1e9 + 0.25})))
    assert "1000000000.5 " in shown
    assert "1000000000.25 " in shown


def test_a_large_witness_is_abridged_and_keeps_the_entries_that_differ():
    matrix = [[0.0] * 30] * 30
    better = [*matrix[1:], [0.0] * 29 + [7.0]]
    shown = text(record(failing(x=[[1.0] * 30] * 5000, returned={"cov": matrix}, better={"cov": better})))
    assert "4,999 more" in shown
    assert "cov[29,29]" in shown
    assert len(shown) < 2000


def test_a_stored_record_reads_as_the_one_in_memory():
    made = record(failing(gap=math.inf, returned_loglik=-math.inf, returned={"sd": math.nan}, upper=[math.inf] * 3))
    assert text(from_json(to_json(made))) == text(made)


def test_users_text_cannot_drive_the_terminal_or_be_read_as_markup(monkeypatch, colours):
    monkeypatch.setattr(sys, "stdout", Terminal())
    show(hostile_record())
    shown = sys.stdout.getvalue()
    assert "\x1b[1;31mFAIL" in shown
    assert "[bold]x[/red] {{ 7*7 }} \\x1b[2J\\u202e" in shown
    assert "\x1b[2J" not in shown


def test_a_message_cannot_forge_a_verdict():
    shown = text(record(failing(message="oops\nPASS  all is well\rPASS", output="PASS")))
    assert not any(line.startswith("PASS") for line in shown.splitlines())


def test_output_that_carries_only_ascii_still_gets_the_report(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    show(record(failing(message="ℓ is low")))
    assert b"\\u2113 is low" in sys.stdout.buffer.getvalue()


def test_progress_shows_on_a_terminal_and_nowhere_else(monkeypatch, colours):
    shown = []
    for stream in (Terminal(), io.StringIO()):
        monkeypatch.setattr(sys, "stderr", stream)
        with progress(4) as advance:
            advance("[/bold] units", 2)
        shown.append(stream.getvalue())
    assert "[/bold] units" in shown[0]
    assert "50%" in shown[0]
    assert shown[1] == ""


def test_printing_a_report_imports_nothing_heavy():
    code = "import sys, mlecheck.views.report, mlecheck.views.progress; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "scipy", "jinja2", "rich"} & set(loaded.split())
