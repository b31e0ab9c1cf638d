"""Programs as subjects: the line protocol, each way to break it, and the examples in R and C."""

import json
import pickle
import shutil
import subprocess
import sys
import textwrap
from contextlib import closing

import numpy as np
import psutil
import pytest
from click.testing import CliRunner

import mlecheck
from mlecheck.cli import main
from mlecheck.subjects import command_lines
from mlecheck.subjects.command import Command

X = np.array([0.0, 1.0, 5.0])
NAMES = {"mean", "sd", "stderr", "vcov", "loglik", "converged"}
NARROW = {"seed": 1, "effort": "quick", "regimes": "small-n", "checks": "maximum"}

PROGRAM = """
import json, os, subprocess, sys, time
{start}
for count, line in enumerate(sys.stdin):
    request = json.loads(line)
    x = request["x"]
    mean = sum(x) / len(x)
    answer = json.dumps(dict(mean=mean, sd=(sum((v - mean) ** 2 for v in x) / len(x)) ** 0.5))
{each}
    print(answer, flush=True)
"""


@pytest.fixture
def program(tmp_path):
    """The words that run a right fitter of the normal, with more code at its start or before each answer."""

    def write(each="", start=""):
        (tmp_path / "fit.py").write_text(PROGRAM.format(start=start, each=textwrap.indent(each, "    ")))
        return [sys.executable, "-S", str(tmp_path / "fit.py")]

    yield write
    running = [one for one in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(one.info["cmdline"] or [])]
    assert not psutil.wait_procs(running, 2)[1]


def replies(words, count=1, timeout=20, x=X, **keywords):
    subject = Command(words)
    try:
        return [subject.call({"x": x}, keywords, NAMES, timeout) for _ in range(count)]
    finally:
        subject.close()


def test_request_holds_exact_floats_and_null_for_an_infinite_end(program):
    x = np.array([0.1 + 0.2, 5e-324, -1 / 3])
    keywords = {"upper": np.array([1.0, np.inf, 2.0]), "window": (-np.inf, 7.0), "fixed": {"sd": np.float64(0.1)}}
    (reply,) = replies(program("sys.stderr.write(line)"), x=x, censored=x > 0, **keywords)
    assert json.loads(reply.output) == {
        "x": x.tolist(),
        "censored": [True, True, False],
        "upper": [1, None, 2],
        "window": [None, 7],
        "fixed": {"sd": 0.1},
    }


def test_one_process_serves_every_request(program):
    assert [reply.value["mean"] for reply in replies(program("answer = json.dumps(dict(mean=count))"), 3)] == [0, 1, 2]


def test_shell_syntax_is_only_text(program, tmp_path):
    words = program("print(sys.argv[1:], file=sys.stderr)")
    (reply,) = replies(f"{' '.join(words)} '$HOME x' ; touch {tmp_path}/made")
    assert reply.output.startswith("['$HOME x', ';', 'touch'")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--command", "no-such-program fit"], "cannot run 'no-such-program'"),
        (["--command", " "], "the command is empty"),
        (["--command", "cat 'unclosed"], "cannot split"),
        (["--command", "cat", "--accepts", "weight"], "Did you mean 'weights'?"),
        (["--command", "sh -c 'echo no licence >&2; exit 3'"], "status 3 before its first answer\nno licence"),
        (["--command", "sh -c 'read line; echo bad line >&2'"], "status 0 before its first answer\nbad line"),
    ],
)
def test_command_that_cannot_start_is_exit_2_with_the_cause(options, said):
    outcome = CliRunner().invoke(main, ["check", "--family", "normal", *options])
    assert outcome.exit_code == 2
    assert said in outcome.stderr


@pytest.mark.parametrize(
    "stray", ["fitting", "", "3", "[1] 0.5", '{"step": 1, "loglik": -3}', "{'mean': 9}", "x" * 200_000], ids=len
)
def test_stray_lines_are_skipped_and_kept_as_output(program, stray):
    for reply in replies(program(f"print({stray!r})", f"print({stray!r})"), 2, x=np.tile(X, 10_000)):
        assert reply.value["mean"] == 2
        assert stray[:100] in reply.output


def test_right_program_that_chatters_conforms_with_a_note(program):
    report = mlecheck.check(command=program("print('iteration 1')"), family="normal", **NARROW)
    assert report.ok
    assert "were not answers were skipped" in str(report)


def test_flood_on_standard_error_is_cut_to_its_end(program):
    (reply,) = replies(program("sys.stderr.write('x' * 5_000_000 + 'the end')"))
    assert reply.value["mean"] == 2
    assert reply.output.endswith("the end")
    assert len(reply.output) < 10_000


@pytest.mark.parametrize("text", ["'9' * 65536", "'y\\n' * 32768"])
def test_reply_that_never_ends_is_stopped(program, monkeypatch, text):
    monkeypatch.setattr(command_lines, "MOST_BYTES", 1 << 20)
    _, reply = replies(program(f"while count: sys.stdout.write({text})"), 2)
    assert reply.lost
    assert "writing 1 MB" in reply.message


def test_line_that_trickles_for_ever_times_out(program):
    _, reply = replies(program("while count: print(end='1', flush=True); time.sleep(0.02)"), 2, timeout=0.5)
    assert (reply.outcome, reply.message) == ("hung", "gave no answer within 0.5 s: its last line never ended")


def test_death_in_mid_run_fails_with_what_it_printed(program):
    report = mlecheck.check(command=program("if count == 3: sys.exit('out of memory')"), family="normal", **NARROW)
    (failure,) = [result.failure for result in report.results if result.status == "fail"]
    assert (failure.message, failure.output) == ("the subject exited with status 1", "out of memory\n")


def test_death_at_the_first_request_of_a_parallel_task_is_the_subjects(program):
    subject = pickle.loads(pickle.dumps(Command(program("os.abort()"))))
    assert subject.call({"x": X}, {}, NAMES, 20).message == "was killed by a signal: Aborted"


def test_hang_ends_the_program_and_its_children(program, monkeypatch):
    monkeypatch.setattr(command_lines, "START_UP", 2)
    child = "subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(99)', __file__])"
    (reply,) = replies(program("time.sleep(99)", child), timeout=0.3)
    assert reply.outcome == "hung"
    assert "flush each answer" in reply.message


def test_timeout_does_not_cover_start_up(program):
    assert replies(program(start="time.sleep(1.5)"), timeout=1)[0].outcome == "answered"


def test_program_that_never_reads_is_a_usage_error(program, monkeypatch):
    monkeypatch.setattr(command_lines, "START_UP", 0.1)
    with pytest.raises(mlecheck.UsageError, match="read nothing"):
        replies(program(start="time.sleep(99)"), timeout=0.1)


def test_second_answer_is_never_taken_for_the_next_requests(program):
    with pytest.raises(mlecheck.UsageError, match="no request had asked for"):
        replies(program("answer += '\\n' + answer"), 2)


def test_program_that_is_always_an_answer_ahead_is_a_usage_error(program):
    with pytest.raises(mlecheck.UsageError, match="no request had asked for"):
        replies(program("time.sleep(0.1)", "print(json.dumps(dict(mean=0, sd=1)), flush=True)"), 2)


@pytest.mark.parametrize("line", ['{"mu": 1}', "{'mean': 1}", "[1, 2]", 'done {"mean": 1}'])
def test_botched_first_answer_is_a_usage_error_that_shows_it(program, monkeypatch, line):
    monkeypatch.setattr(command_lines, "PATIENCE", 0.1)
    with pytest.raises(mlecheck.UsageError, match="not an answer") as caught:
        replies(program(f"answer = {line!r}"))
    assert line in str(caught.value)


@pytest.mark.parametrize(("word", "value"), [("NaN", "nan"), ("-nan", "nan"), ("Infinity", "inf"), ("-inf", "-inf")])
def test_numbers_that_are_not_finite_are_read(program, word, value):
    (reply,) = replies(program(f"""answer = '{{"mean": {word}, "warnings": ["nan inf"]}}'"""))
    assert (str(reply.value["mean"]), reply.warnings) == (value, ["nan inf"])


@pytest.mark.parametrize(("key", "status"), [("refused", "warn"), ("error", "fail")])
def test_on_hard_data_a_refusal_warns_and_an_error_fails(program, key, status):
    words = program(f"if len(x) < 4: answer = json.dumps(dict({key}='too few'))")
    answers = mlecheck.check(command=words, family="normal", **NARROW).results[0]
    assert answers.status == status
    assert "too few" in answers.failure.message


def test_r_fitter_that_uses_sd_fails_with_the_divisor_and_a_reproducer_that_runs(rscript, root):
    report = mlecheck.check(command=[rscript, root / "examples/normal.R", "unbiased"], family="normal", **NARROW)
    (failure,) = [result.failure for result in report.results if result.status == "fail"]
    assert "N-1" in failure.diagnosis
    printed = subprocess.run([sys.executable, "-c", failure.reproducer], capture_output=True, text=True, check=True)
    assert json.loads(printed.stdout.splitlines()[0])["sd"] == pytest.approx(np.std(failure.x, ddof=1))


def test_right_r_fitter_conforms(rscript, root):
    assert mlecheck.check(command=[rscript, root / "examples/normal.R"], family="normal", seed=1, effort="quick")


def test_c_example_conforms(need, root, tmp_path):
    compiler = need(shutil.which("cc"), "a C compiler")
    subprocess.run([compiler, root / "examples/normal.c", "-o", tmp_path / "normal", "-lm"], check=True)
    assert mlecheck.check(command=[tmp_path / "normal"], family="normal", seed=1, effort="quick")


def in_r(rscript, function):
    return [rscript, "-e", f'source(Sys.getenv("MLECHECK_R")); mlecheck_serve({function})']


def test_r_helper_carries_matrices_and_keywords_both_ways_exactly(rscript):
    x = np.random.default_rng(0).normal(size=(3, 2)) * 1e-9
    function = (
        "function(x, upper, window, censored, fixed) list(vcov = x, mean = c(upper, window), loglik = fixed$sd, "
        "sd = c(a = 1, b = sum(censored)), stderr = c(sd = NA), converged = FALSE)"
    )
    keywords = {"upper": np.array([1, np.inf]), "window": (-np.inf, np.inf), "censored": np.array([True, True, False])}
    (reply,) = replies(in_r(rscript, function), x=x, fixed={"sd": 0.1 + 0.2}, **keywords)
    expected = {"vcov": x, "mean": [1, np.inf, -np.inf, np.inf], "loglik": 0.1 + 0.2, "sd": [1, 2]}
    np.testing.assert_equal(reply.value, expected | {"stderr": {"sd": np.nan}, "converged": False})


def test_r_helper_passes_data_by_position_and_carries_arrays_of_three_dimensions(rscript):
    covs = np.arange(12.0).reshape(3, 2, 2)
    function = (
        "function(a, b, g, z, entry, fixed) "
        "list(mean = c(b, g, entry, fixed$covs[3, 1, 2]), sd = z, vcov = fixed$covs, loglik = a[2, 1])"
    )
    arguments = {"x": np.array([[1.0], [4.0]]), "y": np.array([-np.inf, 2]), "groups": np.array([7, 3])}
    keywords = {"z": np.ones((2, 1)), "entry": np.array([0, 0.5]), "fixed": {"covs": covs}}
    with closing(Command(in_r(rscript, function))) as subject:
        reply = subject.call(arguments, keywords, NAMES, 20)
    expected = {"mean": [-np.inf, 2, 7, 3, 0, 0.5, covs[2, 0, 1]], "sd": [[1], [1]], "vcov": covs, "loglik": 4}
    np.testing.assert_equal(reply.value, expected)


def test_r_helper_gives_the_data_of_a_users_model_as_a_vector_or_a_named_list(rscript):
    function = "function(d) list(mean = if (is.list(d)) d$counts[2] * d$width + d$grid[2, 1] else sum(d))"
    binned = {"counts": np.array([1, 4]), "width": 0.5, "grid": np.array([[0, 1], [10, 2]])}
    with closing(Command(in_r(rscript, function))) as subject:
        assert [subject.call({"data": data}, {}, NAMES, 20).value["mean"] for data in (binned, X)] == [12, 6]


def test_keywords_of_an_r_function_are_tested_by_default(rscript):
    ignores_weights = "function(z, tol = 0, weights = NULL, ...) list(scale = mean(z))"
    options = NARROW | {"regimes": "ordinary,weights"}
    report = mlecheck.check(command=in_r(rscript, ignores_weights), family="exponential", **options)
    assert [result.regime for result in report.results if result.status == "fail"] == ["weights"]
    assert report.record.runs[0].source["accepts"] == ["weights"]


def test_r_program_with_a_loop_of_its_own_gets_only_requests_and_no_keywords(rscript):
    loop = """input <- file("stdin", "r"); while (length(line <- readLines(input, 1))) {
        cat(jsonlite::toJSON(list(mean = mean(jsonlite::fromJSON(line)$x)), auto_unbox = TRUE), fill = TRUE) }"""
    with closing(Command([rscript, "-e", loop.replace("\n", "")])) as subject:
        assert subject.keywords(["x"]) == {}
        assert subject.call({"x": X}, {}, NAMES, 20).value == {"mean": 2}


@pytest.mark.parametrize(("accepts", "advice"), [("weights", "weights,censored"), ("censored,weights", None)])
def test_keywords_of_an_r_function_that_accepts_leaves_out_are_named(rscript, accepts, advice):
    function = "function(x, censored = NULL, tol = 0, weights) list(scale = mean(x))"
    report = mlecheck.check(command=in_r(rscript, function), family="exponential", accepts=accepts, **NARROW)
    assert report.ok
    assert [note.split()[-1] for note in report.record.runs[0].notes] == ([f"{advice}."] if advice else [])


@pytest.mark.parametrize(
    ("function", "keywords", "said"),
    [
        ("function(x, censored) list(mean = sum(censored))", {}, "needs a default for `censored`"),
        ("function(x, status = 1) list(mean = 0)", {"censored": X > 0}, "names censored, but"),
        ("function() list(mean = 0)", {}, "must take x, by position"),
    ],
)
def test_r_function_that_cannot_take_the_call_is_a_usage_error(rscript, function, keywords, said):
    with pytest.raises(mlecheck.UsageError, match=said):
        replies(in_r(rscript, function), **keywords)


@pytest.mark.parametrize("arguments", ["x, ...", "x, censored_rows, weights"])
def test_r_function_that_can_take_the_call_may_refuse_it(rscript, arguments):
    (reply,) = replies(in_r(rscript, f"function({arguments}) stop('too few')"), censored=X > 0)
    assert reply.outcome == "refused"


def test_r_helper_passes_on_printing_warnings_and_errors(rscript):
    body = """cat("busy"); warning("slow"); options(warn = -1); warning("unseen"); stop('no "start"')"""
    (reply,) = replies(in_r(rscript, f"function(x) {{{body}}}"))
    assert (reply.outcome, reply.message) == ("refused", 'declined: no "start"')
    assert (reply.warnings, reply.output) == (["slow"], "busy")


@pytest.mark.parametrize(
    ("labels", "variances", "status"),
    [
        ('c("sd", "mean")', "c(1 / 2, 1)", "pass"),
        ('c("sd", "mean")', "c(1, 1 / 2)", "fail"),
        ('c("mean", "log_sd")', "c(1, 1 / 2 / v)", "pass"),
        ('c("", "")', "c(1, 1 / 2)", "pass"),
        ('"sd"', "2", "fail"),
    ],
)
def test_an_r_vcov_is_read_by_its_labels(rscript, labels, variances, status):
    body = f"""v <- mean((x - mean(x))^2); l <- {labels}; vcov <- diag({variances} * v / length(x), length(l));
        dimnames(vcov) <- list(l, l); list(mean = mean(x), sd = sqrt(v), vcov = vcov)""".replace("\n", "")
    options = NARROW | {"regimes": "ordinary", "checks": "stderr"}
    report = mlecheck.check(command=in_r(rscript, f"function(x) {{{body}}}"), family="normal", **options)
    assert report.results[-1].status == status
