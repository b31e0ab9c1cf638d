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
    done = run(folder, "-n", "0", "--mlecheck-html=r.html")
    assert "3 failed, 3 passed, 3 xfailed" in done.stdout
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


@pytest.mark.skipif(pytest.version_tuple < (8, 4), reason="an older pytest takes the fixture for `self`")
def test_a_suite_can_stand_in_a_class_and_take_a_mark(tmp_path):
    source = f"""
        import mlecheck, pytest
        test_marked = pytest.mark.skip(mlecheck.suite(lambda x: 1 / 0, "poisson", in_process=True, **{QUICK}))
        class TestFit:
            test_fit = mlecheck.suite(lambda x: dict(rate=x.mean()), "poisson", in_process=True, **{QUICK})
    """
    assert "1 passed, 1 skipped" in python("-m", "pytest", write(tmp_path / "test_it.py", source), cwd=tmp_path).stdout
