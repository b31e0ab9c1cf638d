"""A function is judged as it stands in the caller, whatever has been patched since it was imported."""

import importlib
import random
import sys
import threading
from contextlib import closing
from functools import partial, wraps
from unittest import mock

import numpy as np
import pytest
from running import QUICK, python, write

import mlecheck
from mlecheck.subjects.worker import Worker

HELPERS = """
    import threading
    import numpy as np
    DDOF, SETTINGS, LOCK, MISSING = 0, {"ddof": 0}, threading.Lock(), object()
    class Options:
        ddof = 0
        def extra(self): return 0
    def spread(x, ddof, unit=MISSING):
        assert unit is MISSING
        return np.std(x, ddof=ddof + DDOF + SETTINGS["ddof"] + Options.ddof + Options().extra())
"""
FITTER = """
    import os
    import some_helpers, some_library
    DDOF = 0
    def fit(x):
        import some_late_import
        ddof = DDOF + some_late_import.DDOF + some_library.ddof() + int(os.environ.get("SOME_DDOF", 0))
        return dict(mean=x.mean(), sd=some_helpers.spread(x, ddof))
"""
NAMES = ("some_fitter", "some_helpers", "some_late_import", "some_library")
X = np.array([0.0, 1.0, 2.0])  # Divided by N - 1, its variance is 1.


@pytest.fixture
def module(tmp_path, monkeypatch):
    (installed := tmp_path / "site-packages").mkdir()
    write(installed / "some_library.py", "DDOF = 0\ndef _more(): return 0\ndef ddof(): return DDOF + _more()")
    write(tmp_path / "some_late_import.py", "DDOF = 0")
    write(tmp_path / "some_helpers.py", HELPERS)
    write(tmp_path / "some_fitter.py", FITTER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(installed)
    importlib.import_module("some_late_import")
    yield importlib.import_module("some_fitter")
    for name in NAMES:
        del sys.modules[name]


def answer(subject):
    """Its standard deviation of X, and whether it ran in a worker."""
    with closing(Worker(subject)) as worker:
        return worker.call({"x": X}, {}, {"sd"}, 20).value["sd"], not worker.notes


def wrapped(original):
    return lambda x, ddof: original(x, ddof=1)


@pytest.mark.parametrize(
    ("target", "value"),
    [
        ("some_fitter.DDOF", 1),
        ("some_helpers.DDOF", 1),
        ("some_helpers.SETTINGS", {"ddof": 1}),
        ("some_helpers.Options.ddof", 1),
        ("some_helpers.Options.extra", lambda self: 1),
        ("some_helpers.spread", lambda x, ddof: x.std(ddof=1)),
        ("some_late_import.DDOF", 1),
        ("some_library.DDOF", 1),
        ("some_library._more", lambda: 1),
        ("some_library.ddof", partial(int, 1)),
        ("numpy.std", wrapped(np.std)),
    ],
)
def test_a_patched_attribute_reaches_the_worker(module, monkeypatch, target, value):
    monkeypatch.setattr(target, value)
    assert answer(module.fit) == (1, True)


def test_what_is_not_patched_is_left_alone(module):
    assert answer(module.fit) == (pytest.approx(np.sqrt(2 / 3)), True)


def test_the_global_random_generators_can_still_be_seeded():
    def fit(x):
        np.random.seed(3)  # noqa: NPY002
        random.seed(3)
        return {"sd": np.random.rand() + random.random() + random.gauss()}  # noqa: NPY002

    generator = random.Random(3)
    assert answer(fit) == (np.random.RandomState(3).rand() + generator.random() + generator.gauss(), True)


def test_a_patch_is_seen_through_a_lambda_and_through_the_modules_name(module, monkeypatch):
    monkeypatch.setattr(module, "DDOF", 1)
    assert answer(lambda x: module.fit(x)) == answer("some_fitter:fit") == (1, True)


@pytest.mark.parametrize(
    "make", [lambda old: mock.Mock(return_value=1.0, lock=threading.Lock()), lambda old: wraps(old)(wrapped(old))]
)
def test_a_patch_that_cannot_be_sent_is_judged_in_this_process(module, monkeypatch, make):
    monkeypatch.setattr(module.some_helpers, "spread", make(module.some_helpers.spread))
    assert answer(module.fit) == (1, False)


def test_a_patch_reaches_parallel_workers(module, monkeypatch):
    monkeypatch.setattr("some_helpers.DDOF", 1)
    assert mlecheck.check(module.fit, "normal", jobs=2, **QUICK).record.failed


@pytest.mark.parametrize("patch", ['setattr("some_helpers.DDOF", 1)', 'setenv("SOME_DDOF", "1")'])
def test_a_suite_sees_what_a_fixture_patches_for_each_task(module, tmp_path, patch):
    source = f"""
        import sys; sys.path.append("site-packages")
        import mlecheck, pytest, some_fitter
        @pytest.fixture(autouse=True)
        def patched(request, monkeypatch):
            if "small-n" in request.node.name:
                monkeypatch.{patch}
        test_fit = mlecheck.suite(some_fitter.fit, "normal", **{QUICK | {"regimes": "ordinary,small-n,units"}})
    """
    done = python("-m", "pytest", "-q", write(tmp_path / "test_fit.py", source), cwd=tmp_path)
    assert "1 failed, 3 passed" in done.stdout  # The third is `crossed`.
    assert "FAILED test_fit.py::test_fit[small-n]" in done.stdout
