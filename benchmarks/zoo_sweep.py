"""The zoo at default settings over many seeds: every wrong fitter must fail, and no right one.

    python benchmarks/zoo_sweep.py [--wrong 0:20] [--right 0:200] [--only core]

Each miss and false alarm is printed as it is met. Ctrl-C prints the table of what was done by then.
"""

import argparse
import contextlib
import sys
import warnings
from collections import Counter
from pathlib import Path
from unittest import mock

from mlecheck.engine import regime_task, study_task
from mlecheck.models.registry import get_model

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import zoo


def shared(draw, drawn):
    """The data depends on the seed and not on the subject, so one seed's fitters draw it once."""

    def once(*arguments):
        if (key := repr(arguments)) not in drawn:
            drawn[key] = list(draw(*arguments))
        return iter(drawn[key])

    return once


def fitted_once(fit, fits):
    def once(data):
        if id(data) not in fits:
            fits[id(data)] = fit(data), data
        return fits[id(data)][0]

    return once


def seeds(text):
    return range(*map(int, text.split(":")))


def sweep(options, counts):
    wrong, right = ([one for one in group if one.name.startswith(options.only)] for group in zoo.load())
    for seed in options.wrong:
        for specimen in wrong:
            caught = specimen.caught(seed)
            counts["wrong", specimen.name, caught] += 1
            if not caught:
                print(f"missed: {specimen.name} at seed {seed}", flush=True)
    for seed in options.right:
        drawn, fits = {}, {}
        with (
            mock.patch.object(regime_task, "draw_cases", shared(regime_task.draw_cases, drawn)),
            mock.patch.object(study_task, "draw_replicates", shared(study_task.draw_replicates, drawn)),
        ):
            for specimen in right:
                family = get_model(specimen.family)
                with mock.patch.object(family, "scipy_fit", fitted_once(family.scipy_fit, fits)):
                    report = specimen.report(seed)
                counts["right", specimen.name, report.ok] += 1
                if not report.ok:
                    print(f"false alarm: {specimen.name} at seed {seed}\n{report}", flush=True)
        print(f"right fitters: seed {seed} done", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wrong", type=seeds, default="0:20", help="the seeds for wrong fitters")
    parser.add_argument("--right", type=seeds, default="0:200", help="the seeds for right fitters")
    parser.add_argument("--only", default="", help="the start of the fitters' names, such as core")
    counts = Counter()
    with contextlib.suppress(KeyboardInterrupt), warnings.catch_warnings(action="ignore"):
        sweep(parser.parse_args(), counts)
    print("| Fitters | Number | Verdicts | Mistaken |\n|---|--:|--:|--:|")
    for kind in ("wrong", "right"):
        own = Counter({key[1:]: count for key, count in counts.items() if key[0] == kind})
        mistaken = sum(count for (_, sound), count in own.items() if not sound)
        print(f"| {kind} | {len({name for name, _ in own})} | {own.total():,} | {mistaken} |")
    return any(not sound for _, _, sound in counts)


if __name__ == "__main__":
    sys.exit(main())
