"""False alarms and misses of `check_gradient` over many seeds: `python benchmarks/gradients.py [SEEDS]`."""

import runpy
import sys
from pathlib import Path

import mlecheck

SPECIMENS = Path(__file__).parent.parent / "tests" / "right_gradients.py"


def main(seeds=200):
    specimens = runpy.run_path(str(SPECIMENS))
    print(f"{'gradient':18}{'right: passed':>16}{'0.1% off: failed':>19}")
    for name, (f, grad, parameters) in specimens["RIGHT"].items():
        spoiled = specimens["spoiled"](grad, list(parameters)[-1])
        passed = sum(mlecheck.check_gradient(f, grad, parameters, seed=seed).ok for seed in range(seeds))
        few = range(0, seeds, 10)
        failed = sum(mlecheck.check_gradient(f, spoiled, parameters, seed=seed).record.failed for seed in few)
        print(f"{name:18}{f'{passed} of {seeds}':>16}{f'{failed} of {len(few)}':>19}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
