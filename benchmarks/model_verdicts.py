"""What a default verdict on a regression, a series or a latent model costs, if the fitter is right and takes 1 ms.

    python benchmarks/model_verdicts.py [MODEL ...]

The fitter is the reference, with every keyword of the model. Its own processor time is replaced by 1 ms a call. The
cost is stated in units of F, the time of `python -c "import scipy.stats, hypothesis"`.
"""

import inspect
import os
import subprocess
import sys
import time

import mlecheck
from mlecheck.core.family import Family
from mlecheck.models.registry import get_model, model_names


def import_seconds():
    before = os.times()
    subprocess.run([sys.executable, "-c", "import scipy.stats, hypothesis"], check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def verdict_seconds(name):
    model, calls = get_model(name), []

    def fit(*data, **given):
        start = time.process_time()
        try:
            return mlecheck.fit(name, **dict(zip(model.arguments, data, strict=True)), **given).params
        finally:
            calls.append(time.process_time() - start)

    parameter = inspect.Parameter
    names = [parameter(key, parameter.POSITIONAL_OR_KEYWORD) for key in model.arguments]
    fit.__signature__ = inspect.Signature(
        names + [parameter(key, parameter.KEYWORD_ONLY, default=None) for key in model.keywords]
    )
    start = time.process_time()
    mlecheck.check(fit, name, seed=0, in_process=True).assert_ok()
    return time.process_time() - start - sum(calls) + len(calls) / 1000


def main(names):
    unit = min(import_seconds() for _ in range(3))
    print(f"F is {unit:.2f} s.\n\n| Model | Seconds | In F |\n|---|--:|--:|")
    for name in names or [name for name in model_names() if not isinstance(get_model(name), Family)]:
        seconds = verdict_seconds(name)
        print(f"| `{name}` | {seconds:.1f} | {seconds / unit:.1f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
