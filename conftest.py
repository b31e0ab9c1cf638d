"""What the project's own tests share."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # xdist's workers have a core each.

settings.register_profile(
    "mlecheck", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("mlecheck")


def pytest_configure(config):
    config.option.mlecheck_html = config.option.mlecheck_html or str(ROOT / "reports" / "latest.html")


@pytest.fixture(scope="session")
def need():
    """`need(found, what)` skips a test that lacks something on a user's machine, and fails it in CI."""

    def need(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return found

    return need


@pytest.fixture
def quiet():
    """As the engine runs every check and every climb."""
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(scope="session")
def seed(request):
    """For runs of mlecheck whose outcome must hold at any seed. `--mlecheck-seed` changes it."""
    return request.config.option.mlecheck_seed or 0


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared(need):
    folder = ROOT.parent / "shared"
    need((folder / "data").is_dir(), "the public data sets in ../shared")
    return folder


@pytest.fixture(scope="session")
def chromium(need):
    return need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium on the PATH")


@pytest.fixture(scope="session")
def firefox(need):
    return need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox on the PATH")


@pytest.fixture(scope="session")
def r_packages(need):
    """`r_packages("MASS")` needs R with those packages and jsonlite, and returns the path of Rscript."""

    @cache
    def installed():
        rscript = need(shutil.which("Rscript"), "R, with Rscript on the PATH")
        return subprocess.check_output([rscript, "-e", "cat(.packages(all.available = TRUE))"], text=True).split()

    def r_packages(*names):
        for name in ("jsonlite", *names):
            need(name in installed(), f"the R package {name}")
        return shutil.which("Rscript")

    return r_packages


@pytest.fixture(scope="session")
def rscript(r_packages):
    return r_packages()


@pytest.fixture(scope="session")
def other_python(need):
    """An environment of its own with lifelines and reliability, as .ci/run builds it."""
    return need(os.environ.get("MLECHECK_OTHER_PYTHON"), "MLECHECK_OTHER_PYTHON, a Python such as .ci/run builds")
