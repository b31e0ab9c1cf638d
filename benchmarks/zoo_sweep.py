"""The zoo at default settings over many seeds: every wrong fitter must fail, and no right one.

    python benchmarks/zoo_sweep.py [--wrong 0:20] [--right 0:200] [--only core categories] [--save FOLDER]

Each verdict gets a line with its processor time, and a false alarm its whole report. Ctrl-C prints the table of what
was done by then.
"""

import argparse
import contextlib
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import zoo


def seeds(text):
    return range(*map(int, text.split(":")))


def passes(specimen, seed, folder):
    report = specimen.report(seed)
    if not report.ok:
        print(report)
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            report.save(folder / f"{specimen.name}-{seed}.json")
    return report.ok


def sweep(options):
    """Each verdict's kind of fitter, its name, and whether it was the expected one."""
    wrong, right = ([one for one in group if one.name.startswith(tuple(options.only))] for group in zoo.load())
    for kind, specimens, chosen in (("wrong", wrong, options.wrong), ("right", right, options.right)):
        for seed in chosen:
            for specimen in specimens:
                start = time.process_time()
                expected = specimen.caught(seed) if kind == "wrong" else passes(specimen, seed, options.save)
                outcome, seconds = "as expected" if expected else "MISTAKEN", time.process_time() - start
                print(f"{kind} {specimen.name}, seed {seed}: {outcome}, {seconds:.1f} s", flush=True)
                yield kind, specimen.name, expected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wrong", type=seeds, default="0:20", help="the seeds for wrong fitters; 0 for none")
    parser.add_argument("--right", type=seeds, default="0:200", help="the seeds for right fitters; 0 for none")
    parser.add_argument("--only", nargs="+", default=[""], help="the starts of the fitters' names, such as core")
    parser.add_argument("--save", type=Path, help="a folder for the record of each false alarm")
    counts = Counter()
    with contextlib.suppress(KeyboardInterrupt), warnings.catch_warnings(action="ignore"):
        for verdict in sweep(parser.parse_args()):
            counts[verdict] += 1
    if not counts:
        return "No verdict was reached. Check --only and the seeds."
    print("| Fitters | Number | Verdicts | Mistaken |\n|---|--:|--:|--:|")
    for kind in ("wrong", "right"):
        own = Counter({key[1:]: count for key, count in counts.items() if key[0] == kind})
        mistaken = sum(count for (_, expected), count in own.items() if not expected)
        print(f"| {kind} | {len({name for name, _ in own})} | {own.total():,} | {mistaken} |")
    return any(not expected for _, _, expected in counts)


if __name__ == "__main__":
    sys.exit(main())
