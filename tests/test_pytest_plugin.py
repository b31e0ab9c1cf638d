"""The plugin, in projects outside the checkout."""

import re
import subprocess
import sys

import execnet.script.socketserver
import pytest
from running import QUICK, python, stored, write

SUITES = f"""
    import mlecheck
    QUICK = {QUICK | {"regimes": "ordinary,small-n,units", "seed": None}}
    def unbiased(x): return dict(mean=x.mean(), sd=x.std(ddof=1))
    test_right = mlecheck.suite(lambda x: (x.mean(), x.std()), "normal", returns="mean,sd", **QUICK)
    test_wrong = mlecheck.suite(unbiased, "normal", **QUICK)
    test_known = mlecheck.suite(unbiased, "normal", known=[dict(reason="unbiased by design")], **QUICK)
"""


def run(folder, *words):
    return python("-m", "pytest", "-q", "-p", "no:cacheprovider", "--mlecheck-json=r.json", *words, cwd=folder)


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write(folder / "test_my.py", SUITES)
    done = run(folder, "-n", "0", "--mlecheck-html=r.html", "--mlecheck-write-known=k.toml")
    assert 'subject = "unbiased"' in (folder / "k.toml").read_text()
    (folder / "k.toml").unlink()
    assert "4 failed, 4 passed, 4 xfailed" in done.stdout
    assert "divided by N-1" in done.stdout
    assert {path.name for path in folder.iterdir()} - {"__pycache__"} == {"test_my.py", "r.json", "r.html"}
    record = stored(folder / "r.json")
    (folder / "r.json").unlink()
    return folder, record


def test_workers_give_the_serial_record_and_leave_nothing_behind(serial):
    folder, record = serial
    assert run(folder, "-n", "2").returncode == 1
    assert stored(folder / "r.json") == record
    assert not (folder / ".hypothesis").exists()


def test_a_socket_worker_gives_the_serial_record(serial):
    folder, record = serial
    words = [sys.executable, "-u", execnet.script.socketserver.__file__, "127.0.0.1:0"]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(found[1] for line in server.stdout if (found := re.search(r"127.0.0.1', (\d+)", line)))
            (folder / "r.json").unlink(missing_ok=True)
            run(folder, "-d", "--tx", f"socket=127.0.0.1:{port}//chdir={folder}")
        finally:
            server.kill()
    assert stored(folder / "r.json") == record


def test_a_suite_that_judged_nothing_does_not_pass(tmp_path):
    source = """
        import mlecheck
        def fit(x): raise ValueError("no")
        test_fit = mlecheck.suite(fit, "normal", regimes="units")
    """
    write(tmp_path / "test_my.py", source)
    done = run(tmp_path, "--mlecheck-seed=7", "--mlecheck-effort=quick")
    assert (done.returncode, "nothing could be judged" in done.stdout) == (1, True)
    assert (stored(tmp_path / "r.json")["seed"], stored(tmp_path / "r.json")["results"][0]["cases"]) == (7, 25)


def test_a_run_that_does_not_use_the_plugin_is_unchanged(tmp_path):
    source = """
        import sys
        def test_nothing_heavy(): assert not {"numpy", "scipy", "mlecheck.api"} & sys.modules.keys()
        def test_settings():
            from hypothesis import settings
            print(settings())
    """
    write(tmp_path / "test_my.py", source)
    ours, without = (python("-m", "pytest", "-qs", *words, cwd=tmp_path) for words in ([], ["-p", "no:mlecheck"]))
    assert ours.returncode == 0
    assert "max_examples" in ours.stdout
    assert ours.stdout.splitlines()[:2] == without.stdout.splitlines()[:2]


def test_a_suite_can_stand_in_a_class_and_take_a_mark(tmp_path):
    source = f"""
        import mlecheck, pytest
        test_marked = pytest.mark.skip(mlecheck.suite(lambda x: 1 / 0, "poisson", in_process=True, **{QUICK}))
        class TestFit:
            test_fit = mlecheck.suite(lambda x: dict(rate=x.mean()), "poisson", in_process=True, **{QUICK})
    """
    assert "1 passed, 1 skipped" in python("-m", "pytest", write(tmp_path / "test_it.py", source), cwd=tmp_path).stdout


TWO_TASKS = f"""
    import os, mlecheck, pytest
    QUICK = {QUICK | {"regimes": "ordinary,small-n", "in_process": True}}
    test_fit = mlecheck.suite(lambda x: dict(rate=x.mean()), "poisson", **QUICK)
    @pytest.fixture(autouse=True)
    def trouble(request):
        if "small-n" in request.node.name:
            TROUBLE
"""


@pytest.mark.parametrize(
    ("trouble", "words", "cause"),
    [
        ("1 / 0", [], "a fixture failed"),
        ("os._exit(1)", ["-n", "1"], "its worker crashed"),
        ("pytest.exit('enough', returncode=0)", [], "pytest stopped early"),
        ("pass", ["--continue-on-collection-errors", "test_my.py", "broken.py"], "could not be collected"),
    ],
)
def test_a_run_in_which_a_task_broke_or_was_not_reached_is_not_ok(tmp_path, trouble, words, cause):
    write(tmp_path / "test_my.py", TWO_TASKS.replace("TROUBLE", trouble))
    write(tmp_path / "broken.py", "1 / 0")
    run(tmp_path, *words)
    record = stored(tmp_path / "r.json")
    assert (record["ok"], cause in str(record)) == (False, True)
    assert any(result["status"] == "pass" for result in record["results"])


@pytest.mark.parametrize(
    ("trouble", "words", "why"), [("pass", ["-k", "ordinary"], "deselected"), ("pytest.skip()", [], "skipped")]
)
def test_a_task_that_was_left_out_is_listed_as_not_run(tmp_path, trouble, words, why):
    write(tmp_path / "test_my.py", TWO_TASKS.replace("TROUBLE", trouble))
    assert run(tmp_path, *words).returncode == 0
    assert {"what": "small-n", "reason": f"not run: {why}"} in stored(tmp_path / "r.json")["runs"][0]["omitted"]


def test_an_earlier_pass_does_not_outlive_a_run_that_checked_nothing(tmp_path):
    (tmp_path / "r.json").write_text('{"format": 1, "ok": true}')
    write(tmp_path / "test_my.py", "def test_other(): pass")
    run(tmp_path)
    assert stored(tmp_path / "r.json")["ok"] is False


def test_a_test_file_named_as_the_report_is_not_overwritten(tmp_path):
    write(tmp_path / "test_my.py", "def test_other(): pass")
    done = run(tmp_path, "--mlecheck-html", "test_my.py")
    assert (done.returncode, "is not an HTML report" in done.stderr) == (4, True)
    assert (tmp_path / "test_my.py").read_text() == "def test_other(): pass"
