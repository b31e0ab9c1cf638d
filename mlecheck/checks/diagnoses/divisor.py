from collections.abc import Iterator

from mlecheck.checks.diagnosis import formula, free
from mlecheck.checks.trial import Trial
from mlecheck.numerics.types import Params


@formula("N-1", 10)
def divisor(trial: Trial) -> Iterator[tuple[str, Params]]:
    """The answer is the maximum, with a sum divided by something other than N."""
    best, data = trial.best.params, trial.data
    for count in dict.fromkeys([float(data.count), float(data.n)]):
        for words, divisor in (("N-1", count - 1), ("N+1", count + 1)):
            ratio = count / divisor if divisor > 0 else float("inf")
            for name in free(trial):
                kind = trial.model.parameters[name]
                if kind.shifts:
                    yield (
                        f"the sum for {name} is divided by {words}. The MLE divides by N.",
                        best | {name: best[name] * ratio},
                    )
                    continue
                spread = kind.transform(best[name], 0.0, ratio**0.5) if kind.ndim == 2 else best[name] * ratio**0.5
                yield f"the variance is divided by {words}. The MLE divides by N.", best | {name: spread}
                yield (
                    f"the sum for {name} is divided by {words}. The MLE divides by N.",
                    best | {name: best[name] * ratio},
                )
                yield f"{name} is computed with {words} in place of N.", best | {name: best[name] / ratio}
