from collections.abc import Iterator

from mlecheck.checks.diagnosis import free, known_mistakes
from mlecheck.checks.trial import Trial
from mlecheck.numerics.types import Params


@known_mistakes("N-1", 10)
def divisor(trial: Trial) -> Iterator[tuple[str, Params]]:
    """The answer is the maximum, with a sum divided by something other than N."""
    best, data = trial.best.params, trial.data
    for count in dict.fromkeys([float(data.count), float(data.n)]):
        for words, divisor in (("N-1", count - 1), ("N+1", count + 1)):
            ratio = count / divisor if divisor > 0 else float("inf")
            for name in free(trial):
                kind = trial.model.parameters[name]
                # A covariance is itself a variance. Any other scale is the root of one.
                if not kind.shifts:
                    spread = best[name] * (ratio if kind.ndim >= 2 else ratio**0.5)
                    if getattr(kind, "inverse", False):
                        spread = best[name] / ratio
                    yield f"the variance is divided by {words}. The MLE divides by N.", best | {name: spread}
                summed = best[name] * ratio
                yield f"the sum for {name} is divided by {words}. The MLE divides by N.", best | {name: summed}
                if not kind.shifts:
                    yield f"{name} is computed with {words} in place of N.", best | {name: best[name] / ratio}
