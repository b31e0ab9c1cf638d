"""How many of the fitters in unseen_faults.py a default run catches: python benchmarks/unseen.py [SEED]

The score means something only while the search has not been tuned to them. After mending the search for one of them,
replace the whole set with a new one, written from the manual alone.
"""

import sys
import tempfile
from pathlib import Path

from unseen_faults import FAULTS

import mlecheck


def passes_replay(report, fitter):
    with tempfile.TemporaryDirectory() as folder:
        report.save(record := Path(folder, "record.json"))
        return not mlecheck.replay(record, fitter).record.failed


def main(seed):
    caught = 0
    print("| Fitter | Family | Caught by |\n|---|---|---|")
    for fitter, family, without_fault in FAULTS:
        report = mlecheck.check(fitter, family, seed=seed, exitfirst=True)
        failed = [f"`{result.check}` in `{result.regime}`" for result in report.results if result.status == "fail"]
        # A failure counts only if it is the planted fault's, and so goes when the fault does.
        if failed and not passes_replay(report, without_fault):
            print(f"| {fitter.__name__} | {family} | not counted: it fails {failed[0]} without its fault too |")
            continue
        caught += bool(failed)
        print(f"| {fitter.__name__} | {family} | {failed[0] if failed else ''} |", flush=True)
    print(f"\n{caught} of {len(FAULTS)} are caught.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
