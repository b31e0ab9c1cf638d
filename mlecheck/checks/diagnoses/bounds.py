"""Constants that are added to an estimate, and limits at which it is clipped."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from mlecheck.checks.diagnosis import free, known_mistakes
from mlecheck.checks.trial import Trial
from mlecheck.core.kinds.interval import Scale
from mlecheck.core.kinds.positive_definite import PositiveDefinite, symmetrised
from mlecheck.errors import NoMaximum
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.maximum import maximise

_FAR = 1e3  # A constant above this is an optimiser's bound. Nobody adds it, or takes it for a floor.


def _round_number(value: float, within: float = 1e-6) -> float | None:
    """The constant that a programmer might have typed, if the value is one."""
    short = float(f"{value:.0e}")
    typed = [short, float(f"{value:.1e}"), float(np.finfo(float).eps), float(np.finfo(np.float32).eps)]
    return next((number for number in typed if number > 0 and abs(value - number) <= within * number), None)


@known_mistakes("ridge", 50, fits_round_numbers=True)
def ridge(trial: Trial) -> Iterator[tuple[str, Params]]:
    """The answer is the maximum, with a constant added to a variance, a parameter or the counts."""
    best, point, count = trial.best.params, trial.point, trial.data.count
    for name in free(trial):
        kind, own, true = trial.model.parameters[name], point[name], best[name]
        if isinstance(kind, PositiveDefinite) and np.ndim(own) == 2 and np.shape(own) == np.shape(true):
            change: Callable[[Array], Array] = np.linalg.inv if kind.inverse else np.asarray
            if added := _round_number(np.diag(change(own) - change(true)).mean(), 1e-3):
                ridged = change(change(true) + added * np.eye(len(true)))
                yield f"a ridge of {added:g} is added to the covariance.", best | {name: symmetrised(ridged)}
        if kind.ndim or kind.shifts:
            continue
        if (getattr(kind, "low", None), getattr(kind, "high", None)) == (0, 1):
            for extra in (1.0, 0.5, 2.0, 0.1, 0.01):
                smoothed = (true * count + extra) / (count + 2 * extra)
                yield f"{name} is smoothed: a pseudo-count of {extra:g} is added to each side.", best | {name: smoothed}
        else:
            if isinstance(kind, Scale) and (added := _round_number(own**2 - true**2)) and added <= _FAR:
                yield f"a ridge of {added:g} is added to the variance.", best | {name: np.sqrt(true**2 + added)}
            if (added := _round_number(own - true)) and added <= _FAR:
                yield f"a constant {added:g} is added to {name}.", best | {name: true + added}


@known_mistakes("clip", 70, predicts=False)
def clip(trial: Trial) -> Iterator[tuple[str, Params]]:
    """One parameter sits at a round number, and the others are at their best beside it."""
    point = trial.point
    for name in free(trial):
        if np.ndim(own := point[name]) or not np.isfinite(own):
            continue
        above = own > trial.best.params[name]
        how = "clipped at a floor" if above else "clipped at a ceiling"
        on_far_side = own > _FAR if above else 0 < own < 1 / _FAR
        if on_far_side:  # An optimiser ran to its bound.
            how = "stuck at a bound"
        readings = [(name, abs(own), "-" if own < 0 else ""), (f"{name}²", own**2, "")]
        if 0.9 < own < 1:
            readings.append((name, 1 - own, "1 - "))
        for words, number, prefix in readings:
            if typed := _round_number(number):
                with contextlib.suppress(NoMaximum):
                    held = maximise(trial.model, trial.data, trial.case.fixed | {name: own}, [trial.best.params])
                    yield f"{words} is {how} of {prefix}{typed:g}.", held
