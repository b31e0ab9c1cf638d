"""Runs each reproducer in docs/findings.md on its own: python benchmarks/findings.py [WORD IN THE TITLE]

Its last line must print the numbers in that line's comment. One that is called silent must print nothing else.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

PAGE = Path(__file__).parents[1] / "docs/findings.md"
PROGRAMS = {"py": [sys.executable, "-I", "-"], "r": ["Rscript", "-"]}
FINDING = re.compile(r"^### (.*?)\n(.*?)^```(py|r)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def reproduces(text, language, code):
    assert "mlecheck" not in code
    done = subprocess.run(PROGRAMS[language], input=code, capture_output=True, text=True, timeout=120)
    *before, last = done.stdout.strip().splitlines() or [""]
    stated, printed = (
        np.array(line.split(), dtype=float) for line in (code.rpartition("#")[2], last.replace("NA", "nan"))
    )
    same = stated.shape == printed.shape and np.allclose(printed, stated, rtol=0.02, atol=0, equal_nan=True)
    return last, same and not done.returncode and ("Silent" in text) == (not before and not done.stderr)


if __name__ == "__main__":
    outcomes = []
    print("| Finding | Printed | As stated |\n|---|---|---|")
    for title, *finding in FINDING.findall(PAGE.read_text()):
        if all(word in title for word in sys.argv[1:]):
            printed, right = reproduces(*finding)
            outcomes.append(right)
            print(f"| {title} | {printed} | {'yes' if right else 'NO'} |", flush=True)
    print(f"\n{sum(outcomes)} of {len(outcomes)} reproduce as stated.")
    sys.exit(not all(outcomes))
