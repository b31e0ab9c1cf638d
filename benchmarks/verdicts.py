"""Whole runs through each door, beside F: the time of `python -c "import scipy.stats, hypothesis"`.

    python benchmarks/verdicts.py [doors] [slow] [growth]

Each time is the wall time of the best of three, so the machine should be idle. Memory is the peak of the largest
process. Each repeat has a new seed.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = {
    "my.py": """
import time
import numpy as np
def normal(x, ddof=0): return dict(mean=np.mean(x, dtype=float), sd=np.std(x.astype(float), ddof=ddof))
def wrong(x): return normal(x, 1)
def mvnormal(x): return dict(mean=x.mean(0, dtype=float), cov=np.cov(x.T, bias=True))
def bernoulli(x): return dict(p=np.count_nonzero(x) / len(x))
def lognormal(x): return dict(zip(["meanlog", "sdlog"], normal(np.log(x.astype(float))).values()))
def slower(x): return slow(x, 0.03)
def slow(x, seconds=0.01):
    start, end = time.perf_counter(), time.process_time() + seconds
    while time.process_time() < end: pass
    answer = normal(x)
    with open("calls", "a") as calls: print(time.perf_counter() - start, file=calls)
    return answer
""",
    "line.py": """
import numpy as np, mlecheck
def simulate(rng, n, coef, sd):
    x = np.c_[np.ones(n), rng.normal(size=(n, 3))]
    return dict(x=x, y=rng.normal(x @ coef, sd))
def loglik(data, coef, sd): return -len(data["y"]) * np.log(sd) - np.sum((data["y"] - data["x"] @ coef)**2) / sd**2 / 2
model = mlecheck.define_model("line", dict(coef=mlecheck.Location(size=4), sd=mlecheck.Scale()), loglik, simulate)
def fit(data):
    coef = np.linalg.lstsq(data["x"], data["y"])[0]
    return dict(coef=coef, sd=np.sqrt(np.mean((data["y"] - data["x"] @ coef)**2)))
""",
    "serve.py": """
import json, sys, numpy, my
for line in sys.stdin: print(json.dumps(my.normal(numpy.array(json.loads(line)["x"]))), flush=True)
""",
    "test_one.py": "import mlecheck, my\ntest_fit = mlecheck.suite(my.normal, 'normal')",
    "test_many.py": """
import os, mlecheck, my
for i in range(int(os.environ["SUBJECTS"])): globals()[f"test_{i}"] = mlecheck.suite(my.normal, "normal")
""",
    "test_none.py": "def test(): pass",
}
CHECK = "mlecheck check --family"
DOORS = {
    "Right normal fitter, command line": f"{CHECK} normal my.py:normal",
    "The same with an HTML report": f"{CHECK} normal my.py:normal --html r.html",
    "The same from Python": "python -c \"import mlecheck, my; print(mlecheck.check(my.normal, 'normal'))\"",
    "The same under pytest": "pytest -q test_one.py",
    "The same through `--command`, in Python": f"{CHECK} normal --command 'python serve.py'",
    "The same through `--command`, in R": f"{CHECK} normal --command 'Rscript normal.R'",
    "Right `mvnormal` fitter": f"{CHECK} mvnormal my.py:mvnormal",
    "Right `bernoulli` fitter": f"{CHECK} bernoulli my.py:bernoulli",
    "Right `lognormal` fitter": f"{CHECK} lognormal my.py:lognormal",
    "Right fitter of a `define_model` with five numbers": f"{CHECK} line.py:model line.py:fit",
    "Wrong normal fitter, shrunk and proven": f"{CHECK} normal my.py:wrong --json r.json",
    "`mlecheck replay` of that record": "mlecheck replay r.json",
    "`mlecheck report` of that record": "mlecheck report r.json --html r.html",
    "`mlecheck.verify`, with its imports": "python -c \"import mlecheck as m; m.verify('poisson', [1], {'rate': 2})\"",
    "`mlecheck.check_identity`": 'python -c "import mlecheck as m, numpy as n; '
    "m.check_identity(lambda a: n.linalg.inv(a).T, 'logdet_gradient')\"",
    "`mlecheck --help`": "mlecheck --help",
    '`python -c "import mlecheck"`': 'python -c "import mlecheck"',
}
GROWTH = {
    "N, from 2,000": (f"{CHECK} normal my.py:normal --regimes ordinary --sizes {{0}}:{{0}}", 2000),
    "Dimension, from 8": (f"{CHECK} mvnormal my.py:mvnormal --regimes ordinary --dims {{0}}:{{0}}", 8),
    "Data sets in `fit_many`, from 10⁴": (
        "python -c \"import mlecheck as m, numpy as n; m.fit_many('weibull', n.random.weibull(2, ({0}, 100)))\"",
        10_000,
    ),
    "Subjects under pytest, from 2": ("env SUBJECTS={0} pytest -q test_many.py", 2),
}


def once(command):
    """Seconds, and megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != ("wrong" in command or "replay" in command):
        sys.exit(f"this did not end as it should: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def best(command):
    return min(once(command) for _ in range(3))


def doors():
    floor, memory = best('python -c "import scipy.stats, hypothesis"')
    print(f"F is {floor:.2f} s, in {memory:.0f} MB.\n\n| Work | Time | Memory, over F's |\n|---|--:|--:|")
    for words, command in DOORS.items():
        if "Rscript" not in command or shutil.which("Rscript"):
            seconds, peak = best(command)
            print(f"| {words} | {seconds / floor:.2f} F | {peak / memory:.1f} |", flush=True)
    added = best("pytest -q test_none.py")[0] - best("pytest -q test_none.py -p no:mlecheck")[0]
    print(f"| The plugin, in a pytest run that does not use it | {added / floor:.2f} F | |\n")


def slow():
    print("| A fitter that takes | mlecheck's share of the time | Speed-up with `--jobs 2` |\n|---|--:|--:|")
    for words, name in (("10 ms", "slow"), ("30 ms", "slower")):
        Path("calls").write_text("")
        serial, _ = once(command := f"{CHECK} normal my.py:{name}")
        own = sum(map(float, Path("calls").read_text().split()))
        print(f"| {words} | {1 - own / serial:.0%} | {serial / once(f'{command} --jobs 2')[0]:.2f}× |", flush=True)
    print()


def growth():
    print("| Ten times the | Time | Memory |\n|---|--:|--:|")
    for words, (command, size) in GROWTH.items():
        small, large = (once(command.format(times * size)) for times in (1, 10))
        print(f"| {words} | {large[0] / small[0]:.1f}× | {large[1] / small[1]:.1f}× |", flush=True)


if __name__ == "__main__":
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).parents[1] / "examples" / "normal.R", folder)
        os.chdir(folder)
        for name, source in FILES.items():
            Path(name).write_text(source)
        for part in (doors, slow, growth):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
