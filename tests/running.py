"""Running mlecheck as users do."""

import json
import subprocess
import sys
import textwrap

import psutil
from click.testing import CliRunner

from mlecheck.cli import main

QUICK = {"seed": 1, "effort": "quick", "regimes": "ordinary", "checks": "maximum,purity"}
QUICK_FLAGS = [f"--{name}={value}" for name, value in QUICK.items()]


def cli(*words):
    """The command, in this process."""
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def python(*words, **options):
    return subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, timeout=300, **options)


def write(path, source):
    path.write_text(textwrap.dedent(source))
    return path


def stored(path):
    """A record as another program would read it. NaN and Infinity are not JSON."""
    return json.loads(path.read_text(), parse_constant=lambda word: 1 / 0)


def having(report, status):
    return [result for result in report.results if result.status == status]


def result(report, check, regime="ordinary"):
    (found,) = [one for one in report.results if (one.check, one.regime) == (check, regime)]
    return found


def all_ended(pids, seconds=20):
    """Whether these processes end. One that is dead but unreaped has."""
    for _ in range(10 * seconds):
        try:
            alive = [p for p in map(psutil.Process, filter(psutil.pid_exists, pids)) if p.status() != "zombie"]
        except psutil.NoSuchProcess:
            continue
        if not alive:
            return True
        psutil.wait_procs(alive, timeout=0.1)
    return False
