"""Where an audit's processor time goes: python benchmarks/audit_cost.py scipy [--json RECORD] [--jobs N]

The subject's time is that of its own calls, taken inside its worker. The total is that of every process.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from functools import wraps
from pathlib import Path
from unittest import mock

import cloudpickle

from mlecheck import audits
from mlecheck.subjects import targets
from mlecheck.subjects.library import fitters


class Timed:
    """Unpickles as the target, wrapped so that it logs its processor time."""

    def __init__(self, *arguments):
        self.arguments = arguments

    def __reduce__(self):
        return timed, self.arguments


def timed(target, family, log):
    function, file = targets.load(target), os.open(log, os.O_WRONLY | os.O_APPEND)
    os.write(file, f"{family} start {time.process_time()}\n".encode())

    @wraps(function)
    def call(*args, **keywords):
        before = time.process_time()
        try:
            return function(*args, **keywords)
        finally:
            os.write(file, f"{family} call {time.process_time() - before}\n".encode())

    return call


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="?", default="scipy")
    for name, kind in {"family": str, "effort": str, "json": str, "jobs": int, "seed": int}.items():
        parser.add_argument(f"--{name}", type=kind, default=1 if kind is int else None)
    options = vars(parser.parse_args())
    with tempfile.NamedTemporaryFile() as log:

        def timed_fitters(name, python):
            for fitter in (found := fitters(name, python)):
                fitter.subject._payload = cloudpickle.dumps(Timed(fitter.subject._payload, fitter.family, log.name))
            return found

        with mock.patch.object(audits, "fitters", timed_fitters):
            began = time.monotonic()
            audits.audit(**options)
        wall, total = time.monotonic() - began, sum(os.times()[:4])
        seconds, counts, families = Counter(), Counter(), Counter()
        for family, what, spent in map(str.split, Path(log.name).read_text().splitlines()):
            seconds[what] += float(spent)
            counts[what] += 1
            families[family] += float(spent) * (what == "call")
    print("| Part | Processor seconds | Share |\n|---|---|---|")
    parts = {
        f"The subject's {counts['call']:,} calls": seconds["call"],
        f"{counts['start']:,} starts of a worker": seconds["start"],
        "The rest": total - seconds.total(),
        "Total": total,
    }
    for name, spent in parts.items():
        print(f"| {name} | {spent:.0f} | {spent / total:.0%} |")
    print(f"\nWall time {wall:.0f} s with --jobs {options['jobs']}. The subject's seconds by family:")
    print(", ".join(f"{family} {spent:.0f}" for family, spent in families.most_common()))


if __name__ == "__main__":
    main()
