"""The pytest plugin's options. pytest reads every name in this file, which would resolve any lazy import here."""

import pytest

from mlecheck.pytest_hooks import DEFAULT_SEED, Reporter, Suites


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mlecheck")
    group.addoption("--mlecheck-html", metavar="PATH", help="write one HTML report on all suites")
    group.addoption("--mlecheck-json", metavar="PATH", help="write one JSON record of all suites")
    group.addoption("--mlecheck-write-known", metavar="PATH", help="add the suites' failures to the known ones")
    group.addoption("--mlecheck-seed", type=int, metavar="SEED", help=f"the seed of every suite ({DEFAULT_SEED})")
    group.addoption("--mlecheck-effort", choices=["quick", "normal", "thorough"], help="the effort of every suite")


def pytest_configure(config: pytest.Config) -> None:
    suites = Suites(config)
    config.pluginmanager.register(suites, "mlecheck-suites")
    if hasattr(config, "workeroutput"):
        config.workeroutput["mlecheck_plans"] = suites.plans
    else:
        config.pluginmanager.register(Reporter(config, suites.plans), "mlecheck-reporter")
