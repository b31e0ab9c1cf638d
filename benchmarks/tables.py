"""`mlecheck fit` on 10⁶ rows, beside 100 rows and the readers alone: `python benchmarks/tables.py`.

Times are the CPU seconds of the best of three runs.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROWS = 10**6
# The header, each row, and the delimiter.
TABLES = {
    "one column, 17 digits": ("x", lambda i, x: repr(x), ","),
    "three columns": ("id,site,x", lambda i, x: f"{i},north,{x:.4f}", ","),
    "semicolons and decimal commas": ("id;site;x", lambda i, x: f"{i};north;{x:.4f}".replace(".", ","), ";"),
}


def seconds(action):
    def once():
        before = sum(os.times()[:4])
        action()
        return sum(os.times()[:4]) - before

    return min(once() for _ in range(3))


def command(path):
    arguments = [sys.executable, "-m", "mlecheck", "fit", path, "--family", "gamma", "--column", "x"]
    return seconds(lambda: subprocess.run(arguments, check=True, capture_output=True))


def by_csv(path, delimiter):
    with open(path, newline="") as stream:
        rows = csv.reader(stream, delimiter=delimiter)
        next(rows)
        return [float(row[-1].replace(",", ".")) for row in rows]


def main(path):
    values = (np.random.default_rng(0).gamma(2, 3, ROWS) + 0.01).tolist()
    print("| Table | 100 rows | 10⁶ rows | `csv.reader` and `float` alone | (10⁶ rows − reader) / 100 rows |")
    print("|---|--:|--:|--:|--:|")
    for name, (header, row, delimiter) in TABLES.items():
        times = []
        for size in (100, ROWS):
            path.write_text("\n".join([header, *map(row, range(size), values, strict=False), ""]))
            times.append(command(path))
        few, many, reader = *times, seconds(lambda delimiter=delimiter: by_csv(path, delimiter))
        print(f"| {name} | {few:.2f} s | {many:.2f} s | {reader:.2f} s | {(many - reader) / few:.1f}× |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "table.csv"))
