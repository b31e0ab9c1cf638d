"""What a report costs, beside the verdict that it shows: `python benchmarks/reports.py`.

Times are the CPU seconds of the best of three runs. The time to open a page is by the browser's own clock, from the
request to the first frame after its script has run. That part needs Chromium.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from tables import seconds

from mlecheck.record.assemble import merge, renamed
from mlecheck.record.codec import load
from mlecheck.views.html import page

SUBJECT = Path(__file__).parent.parent / "examples" / "normal.py"


def verdict(name, *options):
    words = [sys.executable, "-m", "mlecheck", "check", f"{SUBJECT}:{name}", "--family=normal", "--seed=1", *options]
    return seconds(lambda: subprocess.run(words, capture_output=True))


def opening(path):
    """Seconds on the clock, and in Chromium's main thread, for the quickest of three visits."""
    drawn = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])

        def visit():
            tab = browser.new_page()
            session = tab.context.new_cdp_session(tab)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            tab.goto(path.as_uri())
            clock = tab.evaluate(drawn)
            metrics = {one["name"]: one["value"] for one in session.send("Performance.getMetrics")["metrics"]}
            tab.close()
            return clock, metrics["TaskDuration"]

        return min(visit() for _ in range(3))


def audit_of(record, html, fitters=100):
    """An audit in which every fitter has the findings of one record."""
    audit = merge([renamed(record, f" {copy}") for copy in range(fitters)])
    html.write_text(page([audit]), "utf-8")
    size, time = html.stat().st_size / 1e3, seconds(lambda: page([audit]))
    print(f"| {fitters} copies of it: {len(audit.results):,} results | | {time:.2f} s | {size:.0f} kB |")
    print("\nThat page opens in {:.2f} s, of which the browser's main thread works {:.2f} s.".format(*opening(html)))


def main(folder):
    html, record = folder / "report.html", folder / "record.json"
    print("| Report | Verdict alone | The report adds | Size |\n|---|--:|--:|--:|")
    for name, label in (("fit", "A fitter that passes"), ("unbiased", "One that fails in 7 regimes")):
        alone, drawn = verdict(name), verdict(name, "--html", html, "--json", record)
        print(f"| {label} | {alone:.2f} s | {drawn - alone:.2f} s | {html.stat().st_size / 1e3:.0f} kB |", flush=True)
    audit_of(load(record), html)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
