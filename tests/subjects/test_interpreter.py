"""Subjects in another Python."""

import ast
import importlib
import os
import shutil
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from running import QUICK, QUICK_FLAGS, cli, having, result, stored, write

import mlecheck
from mlecheck.subjects.worker import Worker


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_the_workers_files_keep_to_python_3_9_and_never_import_mlecheck(root):
    waiting, read = [root / "mlecheck/subjects/serve.py", *root.glob("mlecheck/subjects/adapters/*.py")], set()
    while waiting:
        read.add(file := waiting.pop())
        for node in ast.walk(ast.parse(file.read_text("utf-8"), feature_version=(3, 9))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or alias.name for alias in node.names]
                assert not any(name.startswith("mlecheck") for name in names), file
                if level := getattr(node, "level", 0):
                    waiting += filter(Path.exists, {file.parents[level - 1] / f"{name}.py" for name in names} - read)
    assert {"invoke.py", "loading.py", "reply.py", "wire.py"} <= {file.name for file in read}


@pytest.fixture
def system_python(need):
    """Debian 12's has NumPy 1, which cannot read the pickles of NumPy 2."""
    python = shutil.which("/usr/bin/python3")
    need(python and not subprocess.call([python, "-I", "-c", "import numpy"]), "/usr/bin/python3 with NumPy")
    return python


def test_arrays_keep_their_type_and_values_on_the_way_there_and_back(system_python, folder):
    source = """
        import numpy as np
        def fit(x, window):
            assert x.flags.writeable and type(window[0]) is np.float64
            return dict(mean=x, sd=x.dtype.name, loglik=window[0])
    """
    write(folder / "echo.py", source)
    with closing(Worker("echo.py:fit", python=system_python)) as subject:
        for dtype in ("float64", "float32", "int64", "int32", "uint8", "bool"):
            x = np.arange(6).reshape(2, 3).T.astype(dtype)
            reply = subject.call({"x": x}, {"window": (np.float64(0.1), 1)}, {"mean", "sd", "loglik"}, 20)
            np.testing.assert_equal(reply.value, {"mean": x, "sd": repr(dtype), "loglik": 0.1})


def test_a_fitter_is_judged_there_with_none_of_our_libraries_and_the_record_replays(other_python, folder, monkeypatch):
    source = """
        import importlib.util, sys
        assert not importlib.util.find_spec("mlecheck") and not importlib.util.find_spec("hypothesis")
        def fit(x, weights=None): return dict(mean=x.mean(dtype=float), sd=x.std(ddof=1, dtype=float))
    """
    write(folder / "my.py", source)
    (folder / "env").symlink_to(Path(other_python).parents[1])
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    outcome = cli("check", "my.py:fit", "--family=normal", "--python=env", "--json=r.json", *QUICK_FLAGS)
    assert outcome.exit_code == 1
    code = "import numpy, platform; print(platform.python_version(), numpy.__version__)"
    theirs = subprocess.check_output([other_python, "-I", "-c", code], text=True).split()
    versions = stored(folder / "r.json")["versions"]
    assert [versions["subject's python"], versions["subject's numpy"]] == theirs
    assert "N-1" in having(mlecheck.replay("r.json"), "fail")[0].failure.diagnosis


def test_a_callable_is_found_there_by_its_file(other_python, folder):
    write(folder / "right_anywhere.py", "def fit(x): return dict(mean=x.mean(dtype=float), sd=x.std(dtype=float))")
    fit = importlib.import_module("right_anywhere").fit
    report = mlecheck.check(fit, "normal", python=other_python, **QUICK | {"regimes": "dtypes"})
    assert result(report, "maximum", "dtypes").status == "pass"


def test_a_callable_that_no_file_names_is_refused():
    with pytest.raises(mlecheck.UsageError, match="Define it at the top level of a file"):
        mlecheck.check(lambda x: x, "normal", python=sys.executable)


@pytest.mark.parametrize(
    ("python", "said"),
    [("absent/python", "there is no Python at"), ("bare", "No module named 'numpy'"), ("true", "exited with status 0")],
)
def test_a_python_that_cannot_serve_is_exit_2_with_the_cause(folder, python, said):
    venv.create(folder / "bare", symlinks=True)
    outcome = cli("check", "my.py:fit", "--family=normal", f"--python={python}")
    assert outcome.exit_code == 2
    assert said in outcome.stderr


def test_an_audit_runs_a_library_that_only_the_other_python_has(other_python):
    report = mlecheck.audit("lifelines", "exponential", python=other_python, jobs=1, **QUICK)
    assert result(report, "maximum").cases > 0
    assert {"lifelines", "subject's python"} <= report.record.versions.keys()
