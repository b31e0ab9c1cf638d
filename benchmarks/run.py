"""Every measure of speed and memory, in turn: `python benchmarks/run.py`. It needs the `test` extra and OpenTURNS."""

import subprocess
import sys
from pathlib import Path

SCRIPTS = [
    ["verdicts.py"],
    ["fits.py"],
    ["regressions.py"],
    ["model_verdicts.py"],
    ["categories.py"],
    ["grouped.py"],
    ["series.py"],
    ["latent.py"],
    ["own_models.py", "--only", "time,scipy"],
    ["results.py"],
    ["tables.py"],
    ["reports.py"],
    ["audit_cost.py", "scipy", "--jobs", "2"],
]

if __name__ == "__main__":
    for script, *arguments in SCRIPTS:
        print(f"\n## {script}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).parent / script, *arguments], check=True)
