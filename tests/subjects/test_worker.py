"""Subjects that misbehave."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest
from running import QUICK, all_ended, having, python, result, stored, write

import mlecheck


def normal(x):
    return {"mean": np.mean(x, dtype=float), "sd": np.std(x, dtype=float)}


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (lambda: os._exit(3), "exited with status 3"),
        (lambda: sys.exit(0), "SystemExit"),
        (lambda: ctypes.string_at(0), "Segmentation fault"),
        (lambda: time.sleep(100), "no answer within 1 s"),
        (lambda: {"mean": np.nan, "sd": 1.0}, "mean = nan"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (input, "EOFError"),
    ],
    ids=["_exit", "exit", "segfault", "hang", "nan", "raise", "input"],
)
def test_a_mishap_fails_with_its_data_and_the_run_goes_on(mishap, words):
    options = QUICK | {"regimes": "small-n,units", "timeout": 1}
    report = mlecheck.check(lambda x: mishap() if len(x) == 3 else normal(x), "normal", **options)
    failure = result(report, "answers", "small-n").failure
    assert words in failure.message
    assert len(failure.x) == 3
    assert result(report, "maximum", "units").status == "pass"
    assert report.record.exit_code == 1


def test_a_subject_that_keeps_hanging_is_given_up_and_the_report_says_so():
    report = mlecheck.check(lambda x: time.sleep(100), "normal", timeout=0.2, seed=1)
    assert len(having(report, "fail")) == 3
    assert "stopped early" in report.results[-1].reason
    assert not having(report, "pass")


@pytest.mark.parametrize("ddof", [0, 1])
def test_output_is_shown_only_with_a_failure(capfd, ddof):
    def noisy(x):
        print("from Python")
        os.write(1, b"from C\n")
        return {"mean": x.mean(), "sd": x.std(ddof=ddof)}

    report = mlecheck.check(noisy, "normal", **QUICK)
    assert capfd.readouterr() == ("", "")
    assert report.ok == (ddof == 0)
    assert not ddof or result(report, "maximum").failure.output == "from Python\nfrom C\n"
    assert ("from Python" in str(report)) == ("from C" in str(report)) == (ddof == 1)


def test_a_slow_import_is_not_a_timeout(tmp_path):
    write(tmp_path / "neighbour.py", "import time; time.sleep(1.5); DDOF = 0")
    source = "from neighbour import DDOF\ndef fit(x): return {'mean': x.mean(), 'sd': x.std(ddof=DDOF)}"
    assert mlecheck.check(f"{write(tmp_path / 'slow.py', source)}:fit", "normal", timeout=1, **QUICK).ok


def test_a_closure_that_cannot_be_pickled_runs_here_with_a_note():
    lock = threading.Lock()

    def locked(x):
        with lock:
            return normal(x)

    report = mlecheck.check(locked, "normal", **QUICK)
    assert report.ok
    assert "no timeout" in report.record.runs[0].notes[0]


def test_in_process_shares_the_callers_memory():
    calls = []
    report = mlecheck.check(lambda x: calls.append(x) or normal(x), "normal", in_process=True, **QUICK)
    assert len(calls) >= result(report, "maximum").cases >= 25


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopping_a_run_leaves_no_process_behind(tmp_path, how, jobs):
    source = """
        import os, pathlib, subprocess, time
        def fit(x):
            if len(x) < 10:
                child = subprocess.Popen(["sleep", "1000"])
                pathlib.Path("draft").write_text(f"{os.getppid()} {os.getpid()} {child.pid}")
                os.rename("draft", "pids")
                time.sleep(1000)
            return {"mean": x.mean(), "sd": x.std()}
    """
    write(tmp_path / "stuck.py", source)
    words = f"-m mlecheck check stuck.py:fit --family normal --json r.json --jobs {jobs} --regimes ordinary,small-n"
    with subprocess.Popen([sys.executable, *words.split()], cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        while not (tmp_path / "pids").exists():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(how)
    assert all_ended([int(pid) for pid in (tmp_path / "pids").read_text().split()])
    if how == signal.SIGINT:
        record = stored(tmp_path / "r.json")
        assert (run.returncode, record["partial"], record["ok"]) == (130, True, False)
        assert jobs > 1 or record["results"][0]["status"] == "pass"


def test_a_script_that_names_its_own_file_is_refused_and_does_not_recurse(tmp_path):
    source = "import mlecheck\ndef fit(x): ...\nmlecheck.check('script.py:fit', 'normal')"
    done = python(write(tmp_path / "script.py", source), cwd=tmp_path)
    assert "pass `check` the function itself" in done.stderr


def test_a_reproducer_from_another_process_does_not_run_the_checking_script_again(tmp_path):
    source = f"""
        import mlecheck
        def unbiased(x): return dict(mean=x.mean(), sd=x.std(ddof=1))
        print(mlecheck.check(unbiased, "normal", jobs=2, **{QUICK}))
    """
    assert "fit = unbiased  # Paste this" in python(write(tmp_path / "script.py", source), cwd=tmp_path).stdout


@pytest.mark.parametrize(("method", "argument"), [("fork", "None"), ("spawn", "x")])
def test_a_scripts_fitter_can_send_its_own_functions_to_a_pool(tmp_path, method, argument):
    source = f"""
        import multiprocessing, mlecheck
        def keep(x):
            global kept
            kept = x
        def rate(x): return dict(rate=(kept if x is None else x).mean())
        def fit(x):
            with multiprocessing.get_context({method!r}).Pool(1, keep, [x]) as pool:
                return pool.apply(rate, [{argument}])
        mlecheck.check(fit, "poisson", seed=1, effort="quick", regimes="large-n", checks="maximum").assert_ok()
    """
    done = python(write(tmp_path / "script.py", source))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("ending", ["", "os._exit(1)"])
def test_a_daemon_that_the_subject_started_does_not_outlive_the_run(tmp_path, ending):
    source = f"""
        import os, pathlib, time
        pids = pathlib.Path({str(tmp_path / "pids")!r})
        def fit(x):
            if not pids.exists():
                if not os.fork():
                    os.setsid()
                    if daemon := os.fork():
                        pids.write_text(str(daemon))
                    else:
                        time.sleep(60)
                    os._exit(0)
                os.wait()
                {ending}
            return dict(mean=x.mean(), sd=x.std())
    """
    assert mlecheck.check(f"{write(tmp_path / 'my.py', source)}:fit", "normal", **QUICK).ok == (not ending)
    assert all_ended([int((tmp_path / "pids").read_text())], seconds=2)


def test_a_keyword_that_we_do_not_know_is_listed_as_not_tested():
    def fit(x, trim=0.0, units=None, chosen=1, **rest):
        return normal(x)

    report = mlecheck.check(partial(fit, chosen=2), "normal", in_process=True, **QUICK | {"regimes": "units"})
    assert report.ok
    assert [one.what for one in report.record.runs[0].omitted if "=" in one.what] == ["trim=", "units="]
    assert "Not tested: trim= and units=" in str(report)


def test_an_async_fitter_is_told_how_to_be_checked():
    async def fit(x):
        return normal(x)

    with pytest.raises(mlecheck.UsageError, match=r"async function.*asyncio\.run"):
        mlecheck.check(fit, "normal", **QUICK)
