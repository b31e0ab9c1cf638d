"""The statistical checks by simulation: their p-values where they should pass, and their power.

python benchmarks/studies.py [SEEDS]
"""

import sys

import numpy as np

from mlecheck.api import open_session


def normal(bias=0.0, share=1.0, errors=1.0, centre=np.mean):
    def fit(x):
        used = x[: round(share * len(x))]
        stderr = {"mean": errors * x.std() / np.sqrt(len(x)), "sd": errors * x.std() / np.sqrt(2 * len(x))}
        return {"mean": centre(used) + bias * x.std(), "sd": used.std(), "stderr": stderr}

    return fit


TRIALS = [
    ("consistency", "the MLE", normal()),
    ("consistency", "the median for the mean (consistent)", normal(centre=np.median)),
    ("consistency", "the mean 0.1 sd too high", normal(bias=0.1)),
    ("consistency", "the mean 0.03 sd too high", normal(bias=0.03)),
    ("efficiency", "the MLE", normal()),
    ("efficiency", "95% of the data (within the margin)", normal(share=0.95)),
    ("efficiency", "half of the data", normal(share=0.5)),
    ("efficiency", "the mean 0.2 sd too high", normal(bias=0.2)),
    ("coverage", "the MLE", normal()),
    ("coverage", "errors 6% too small (within the margin)", normal(errors=0.94)),
    ("coverage", "errors 30% too small", normal(errors=0.7)),
    ("coverage", "errors half their size", normal(errors=0.5)),
]


def main(seeds=50):
    print(f"| Check | Normal fitter | Least p | p < 0.05 | Fails, of {seeds} |\n|---|---|--:|--:|--:|")
    for check, words, fit in TRIALS:
        results = []
        for seed in range(seeds):
            with open_session(fit, "normal", seed=seed, in_process=True) as session:
                results += session.run(check).results
        p = np.array([result.study.p_value for result in results])
        failed = sum(result.status == "fail" for result in results)
        print(f"| `{check}` | {words} | {p.min():.1g} | {np.mean(p < 0.05):.0%} | {failed} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
