"""For one seed, every way of sharing out the tasks gives the record of a serial run."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings, strategies
from running import QUICK, having, python, write
from threadpoolctl import threadpool_info, threadpool_limits

import mlecheck
from mlecheck.record.codec import to_json

OPTIONS = {"seed": 4, "effort": "quick", "regimes": "ordinary,small-n,units,ties", "checks": "maximum,efficiency"}


def floored(x):
    if (mark := os.environ.get("KILL_ONCE")) and len(x) < 10 and not os.path.exists(mark):
        Path(mark).touch()
        os.kill(os.getppid(), 9)
    return {"mean": x.mean(), "sd": max(x.std(), 1e-6)}


def record(**options):
    return to_json(mlecheck.check(floored, "normal", **OPTIONS, **options).record)


@pytest.fixture(scope="module")
def serial():
    text = record()
    assert '"fail"' in text
    return text


def test_jobs(serial):
    assert record(jobs=2) == serial


def test_threads(serial):
    with ThreadPoolExecutor(2) as pool:
        assert record(executor=pool) == serial


def test_spawned_processes(serial):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert record(executor=pool) == serial


def test_dask_with_a_worker_killed_in_mid_run(serial, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "env": {"KILL_ONCE": str(tmp_path / "killed")}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        assert record(executor=client) == serial
    assert (tmp_path / "killed").exists()


def test_a_task_that_an_executor_loses_is_our_error(tmp_path, monkeypatch):
    monkeypatch.setenv("KILL_ONCE", str(tmp_path / "killed"))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        report = mlecheck.check(floored, "normal", executor=pool, **OPTIONS | {"regimes": "small-n"})
    assert report.record.exit_code == 2
    assert "lost this task" in having(report, "error")[0].reason


def test_a_script_needs_no_main_guard(tmp_path):
    source = f"""
        import mlecheck
        print("once")
        def fit(x): return dict(mean=x.mean(), sd=x.std())
        print(mlecheck.check(fit, "normal", jobs=2, **{OPTIONS}).ok)
    """
    assert python(write(tmp_path / "script.py", source)).stdout == "once\nTrue\n"


def test_the_callers_blas_threads_are_limited_only_during_a_run():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen = []
    with threadpool_limits(2, "blas"):
        mlecheck.check(lambda x: seen.append(seen or threads()) or floored(x), "normal", in_process=True, **QUICK)
        assert (seen[0], threads()) == ({1}, {2})


@settings(max_examples=2, suppress_health_check=[])
@given(strategies.integers(0, 9))
def test_a_check_inside_a_hypothesis_test_is_judged(seed):
    assert mlecheck.check(floored, "normal", in_process=True, **QUICK | {"seed": seed}).ok


def test_sizes_beyond_the_default_range_are_run_and_nothing_smaller_is_claimed():
    seen = []
    options = {"sizes": (60_000, 200_000), "effort": "quick", "checks": "maximum", "in_process": True, "seed": 1}
    report = mlecheck.check(lambda x: seen.append(len(x)) or {"rate": x.mean(dtype=float)}, "poisson", **options)
    assert report.ok
    assert 60_000 <= min(seen) <= max(seen) <= 200_000
    assert sum(result.cases for result in report.results if result.check == "maximum") <= len(seen)
