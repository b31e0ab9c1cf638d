"""What a report costs, beside the verdict that it shows: `python benchmarks/reports.py`.

Times are the CPU seconds of the best of three runs.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tables import seconds

from mlecheck.record.assemble import merge, renamed
from mlecheck.record.codec import load
from mlecheck.views.html import page

SUBJECT = Path(__file__).parent.parent / "examples" / "normal.py"


def verdict(name, *options):
    words = [sys.executable, "-m", "mlecheck", "check", f"{SUBJECT}:{name}", "--family=normal", "--seed=1", *options]
    return seconds(lambda: subprocess.run(words, capture_output=True))


def main(folder):
    html, record = folder / "report.html", folder / "record.json"
    print("| Report | Verdict alone | The report adds | Size |\n|---|--:|--:|--:|")
    for name, label in (("fit", "A fitter that passes"), ("unbiased", "One that fails in 7 regimes")):
        alone, drawn = verdict(name), verdict(name, "--html", html, "--json", record)
        print(f"| {label} | {alone:.2f} s | {drawn - alone:.2f} s | {html.stat().st_size / 1e3:.0f} kB |", flush=True)
    failing = load(record)
    audit = merge([renamed(failing, f" {copy}") for copy in range(1 + 1000 // len(failing.results))])
    size, time = len(page([audit]).encode()) / 1e3, seconds(lambda: page([audit]))
    print(f"| {len(audit.runs)} copies of it: {len(audit.results):,} results | | {time:.2f} s | {size:.0f} kB |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
