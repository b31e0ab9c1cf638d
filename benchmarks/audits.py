"""How many of the faults in ../shared/known-faults.json the audits find again, at default effort.

    python benchmarks/audits.py [--seed S] [--only 1,2] [--old-scipy PYTHON] [--old-lifelines PYTHON]

An audit is given only the library and the family. No stored input is used. Each task's seed depends only on its
name, so running just the regime that an entry's data belongs to gives what the whole audit gives there.

The library that is installed is audited, and the table names the release in which the fault was first seen.
reliability is run in the Python that MLECHECK_OTHER_PYTHON names, if it is set.
Three entries need environments of their own, and are reported as not run without them:

    --old-scipy      scipy==1.16.1 powerlaw==2.0.0
    --old-lifelines  lifelines==0.24.4 "numpy<1.24" "scipy<1.10" "pandas<2" "autograd<1.7" "matplotlib<3.8"
"""

import argparse
import json
import math
import os
import time
from pathlib import Path

import numpy as np

from mlecheck.audits import session_for
from mlecheck.engine.options import Options
from mlecheck.subjects.command import Command
from mlecheck.subjects.library import Fitter, fitters

HERE = Path(__file__).parent

# The kind of each entry, in the file's order: the regimes that make data like it, and what else the witness needs.
KINDS = [
    (["units"], None),
    (["units"], None),
    (["ordinary"], None),
    (["ordinary"], None),
    (["fixed"], lambda failure: failure.gap == math.inf and "scale" in failure.fixed and "loc" not in failure.fixed),
    (["dtypes"], lambda failure: failure.dtype == "float32"),
    (["upper"], None),
    (["window"], lambda failure: failure.window and failure.window[1] < math.inf),
    (["ordinary"], None),
    (["units"], None),
    (["dtypes"], lambda failure: failure.dtype == "uint8"),
    (["shape"], None),
    (["units"], None),
    (["offset"], None),
    (["shape"], None),
    (["units"], None),
    (["units"], None),
    (["offset"], None),
]
ELSEWHERE = {
    "scipy 1.16.1": ("old_scipy", "trapezoid", ""),
    "powerlaw 2.0.0": ("old_scipy", "pareto", "fixed,window"),
    "lifelines 0.24.4": ("old_lifelines", "weibull", "upper"),
}


def fitter_for(entry, pythons):
    if entry["library"] not in ELSEWHERE:
        library = entry["library"].split()[0]
        python = os.environ.get("MLECHECK_OTHER_PYTHON") if library == "reliability" else None
        return next(one for one in fitters(library, python) if one.family == entry["family"])
    environment, function, accepts = ELSEWHERE[entry["library"]]
    words = [pythons[environment], HERE / "environments/serve.py", function]
    return pythons[environment] and Fitter(entry["family"], Command(words, accepts), [])


def search(fitter, regimes, alike, seed):
    session = session_for(fitter, Options(seed))
    outcome = "no"
    try:
        for regime in regimes:
            for result in session.run(regime).results:
                if result.status == "error":
                    return f"no: {result.reason}"
                if result.check == "answers" and result.failure and result.failure.returned and result.refused:
                    outcome = f"warns: {result.refused} of {result.cases} refused, or wrong with `converged` false"
                if result.check == "maximum" and result.status == "warn" and (not alike or alike(result.failure)):
                    outcome = f"warns: short by up to {result.worst_gap:.3g} nats"
                if result.check == "maximum" and result.status == "fail":
                    share = f"{np.sum(result.sweep.failed)} of {len(result.sweep.failed)} cases failed"
                    if alike is None or alike(result.failure):
                        return f"yes: {share}, by up to {result.worst_gap:.3g} nats"
                    return f"no: {share}, but the witness is of another kind"
    finally:
        session.close()
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    for name in ("--only", "--old-scipy", "--old-lifelines"):
        parser.add_argument(name)
    options = parser.parse_args()
    entries = json.loads((HERE / "../../shared/known-faults.json").read_text())
    outcomes = []
    print("| | Library | Family | Regime | Found | Seconds |\n|---|---|---|---|---|---|")
    for number, (entry, (regimes, alike)) in enumerate(zip(entries, KINDS, strict=True), 1):
        if not options.only or str(number) in options.only.split(","):
            began, fitter = time.monotonic(), fitter_for(entry, vars(options))
            outcomes.append(search(fitter, regimes, alike, options.seed) if fitter else "not run")
            cells = number, entry["library"], entry["family"], ", ".join(regimes), outcomes[-1]
            print("", *cells, round(time.monotonic() - began), "", sep=" | ", flush=True)
    failed, warned = (sum(outcome.startswith(word) for outcome in outcomes) for word in ("yes", "warns"))
    print(f"\nOf {len(outcomes)}, {failed} are found as failures and {warned} as warnings.")


if __name__ == "__main__":
    main()
