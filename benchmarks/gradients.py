"""False alarms and misses of `check_gradient` over many seeds: `python benchmarks/gradients.py [SEEDS]`.

The spoiled gradient is 0.1% off in its last parameter, and is tried on every tenth seed.
"""

import runpy
import sys
from pathlib import Path

import mlecheck

SPECIMENS = Path(__file__).parent.parent / "tests" / "right_gradients.py"


def main(seeds=200):
    specimens = runpy.run_path(str(SPECIMENS))
    print("| Gradient | Right: passed | 0.1% off: failed |\n|---|--:|--:|")
    for name, (f, grad, parameters) in specimens["RIGHT"].items():
        spoiled = specimens["spoiled"](grad, list(parameters)[-1])
        passed = sum(mlecheck.check_gradient(f, grad, parameters, seed=seed).ok for seed in range(seeds))
        few = range(0, seeds, 10)
        failed = sum(mlecheck.check_gradient(f, spoiled, parameters, seed=seed).record.failed for seed in few)
        print(f"| {name} | {passed} of {seeds} | {failed} of {len(few)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
