"""Runs each reproducer in docs/findings.md on its own: python benchmarks/findings.py [--rates] [WORD IN THE TITLE ...]

A reproducer's last line prints what the library gave and what it should have given, and states both in its comment.
It holds if the second is as stated, and the first misses it on the same side by at least half as much. How far a
failed search gets can depend on the processor. One that is called silent must print nothing else.

With --rates, each that states a count of misses is run on other seeds too, and the counts are compared.
lifelines, reliability, hmmlearn and statsforecast are run in the Python that MLECHECK_OTHER_PYTHON names, if it is set.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

PAGE = Path(__file__).parents[1] / "docs/findings.md"
FINDING = re.compile(r"^### (.*?)\n(.*?)^```(py|r)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ELSEWHERE = re.compile(r"^(from|import) (lifelines|reliability|hmmlearn|statsforecast)", re.MULTILINE)
SEED = re.compile(r"(?<=RandomState\()\d+|(?<=set\.seed\()\d+")
SEEDS = 40
# What counts as a miss: this many nats, or this share of a standard error.
NATS, SHARE = 0.1, 0.1

# Each runs CODE on every seed. A seed's output ends in "#", and any warning or error adds a line to it.
LOOPS = {
    "py": """import sys, warnings
sys.stderr = sys.stdout
for seed in range({seeds}):
    with warnings.catch_warnings():  # So that a warning is shown on each seed, and not only on the first.
        try:
            exec({code!r}, {{"seed": seed}})
        except Exception:
            print("error")
    print("#")
""",
    "r": """options(warn = 1); sink(stdout(), type = "message")
for (seed in seq_len({seeds}) - 1) {{ tryCatch({{ {code} }}, error = function(error) cat("error\\n")); cat("#\\n") }}
""",
}


def run(language, code, script):
    python = os.environ.get("MLECHECK_OTHER_PYTHON", sys.executable) if ELSEWHERE.search(code) else sys.executable
    program = [python, "-I", "-"] if language == "py" else ["Rscript", "-"]
    return subprocess.run(program, input=script, capture_output=True, text=True, timeout=300)


def read(output):
    """The two numbers on the last line, or None, and whether nothing came before them."""
    *before, last = output.strip().splitlines() or [""]
    try:
        got, right = map(float, last.replace("NA", "nan").split())
    except ValueError:
        return None, False
    return (got, right), not before


def reproduces(text, language, code):
    assert "mlecheck" not in code
    done = run(language, code, code)
    (stated, _), (printed, quiet) = read(code.rpartition("#")[2]), read(done.stdout)
    if not printed or done.returncode:
        return "nothing", False
    miss, stated_miss = printed[0] - printed[1], stated[0] - stated[1]
    misses = miss / stated_miss >= 0.5 if np.isfinite(stated_miss) else not np.isfinite(miss)
    as_loud = text.lstrip().startswith("Silent") == (quiet and not done.stderr)
    return "{:.6g} {:.6g}".format(*printed), misses and as_loud and np.isclose(printed[1], stated[1], 0.005, 0)


def rate(title, language, code):
    """How often it misses, in the page's words."""
    output = run(language, code, LOOPS[language].format(seeds=SEEDS, code=SEED.sub("seed", code))).stdout
    missed = silently = 0
    for printed, quiet in map(read, output.split("#\n")[:SEEDS]):
        if printed:
            got, right = printed
            if "standard error" in title:
                wrong = not abs(got / right - 1) <= SHARE
            else:  # A reported figure can be wrong either way. A fit only misses from below.
                wrong = not (abs(right - got) if "report" in title else right - got) <= NATS
            missed, silently = missed + wrong, silently + (wrong and quiet)
    return f"{missed} of {SEEDS} samples" + ("" if silently == missed else f", {silently or 'none'} of them silently")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--rates", action="store_true")
    options = parser.parse_args()
    outcomes = []
    print("| Finding | Printed | As stated | Misses |\n|---|---|---|---|")
    for title, text, language, code in FINDING.findall(PAGE.read_text("utf-8")):
        if all(word in title for word in options.words):
            printed, right = reproduces(text, language, code)
            prose = " ".join(text.split())
            often = rate(title, language, code) if options.rates and f" of {SEEDS} samples" in prose else ""
            if often and f" {often}." not in prose:
                often += " (the page differs)"
            outcomes.append(right)
            print(f"| {title} | {printed} | {'yes' if right else 'NO'} | {often} |", flush=True)
    print(f"\n{sum(outcomes)} of {len(outcomes)} reproduce as stated.")
    return not (outcomes and all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
