"""A penalty on a regression's coefficients, such as libraries apply by default."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mlecheck.checks.diagnosis import Diagnosis, Rerun, free
from mlecheck.checks.trial import Trial
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.kinds.interval import Location
from mlecheck.numerics.types import Array, Params

_UNEXPLAINED = 0.03  # The share of the score that a solver's own tolerance may leave.
_TYPED = 0.003  # How near to a round number a strength must be, where nothing else speaks for it.
_RIDGE, _LASSO = "L2 (ridge)", "L1 (lasso)"


class _Penalty(NamedTuple):
    """A penalty whose gradient equals the score at an answer."""

    name: str
    spares_first: bool  # Whether the first coefficient, which is usually the intercept, is left alone.
    strength: float
    strength_per_row: float
    coefficients: Array

    @property
    def has_slopes(self) -> bool:
        """Slopes of 0 balance any lasso that is strong enough, so they say nothing of its strength."""
        return bool(self.coefficients[1:].any())

    def text(self, per_row: bool) -> str:
        size = f"{self.strength_per_row:.2g} N" if per_row else f"{self.strength:.2g}"
        return (
            f"an {self.name} penalty of strength {size} shrinks the {'slopes' if self.spares_first else 'coefficients'}"
            ". The MLE has none: turn the regularisation off, as C=np.inf or alpha=0 does in scikit-learn."
        )


def _strength(score: Array, gradient: Array) -> float | None:
    """The λ > 0 for which the score is λ times a penalty's gradient, if there is one."""
    strength = score @ gradient / (gradient @ gradient)
    balanced = np.linalg.norm(score - strength * gradient) < _UNEXPLAINED * np.linalg.norm(score)
    return float(strength) if balanced and strength > 0 else None


def _is_round(value: float, within: float = _UNEXPLAINED) -> bool:
    return abs(float(f"{value:.0e}") / value - 1) < within


def _penalties(trial: Trial, point: Params, name: str) -> Iterator[_Penalty]:
    """Each penalty on one vector that balances the score at a point."""
    coordinates = Coordinates(trial.model, trial.data, point, point.keys() - {name})
    coefficients, local_score = point[name], coordinates.expand().gradient
    steps = coordinates.at(np.eye(coordinates.size))[name] - coefficients  # A row for each local coordinate.
    for penalty, spares_first in itertools.product((_RIDGE, _LASSO), (True, False)):
        penalised = np.arange(coefficients.size) >= (1 if spares_first else 0)
        gradient = (coefficients if penalty == _RIDGE else np.sign(coefficients)) * penalised
        if penalty == _LASSO and (zero := penalised & (coefficients == 0)).any():
            # At 0 the lasso balances any score up to its strength.
            score = np.linalg.solve(steps, local_score)
            gradient[zero] = np.clip(score[zero] / np.abs(score[penalised]).max(), -1, 1)
        if strength := _strength(local_score, steps @ gradient):
            yield _Penalty(penalty, spares_first, strength, strength / float(trial.data.count), coefficients)


def penalty(trial: Trial) -> _Penalty | None:
    """At the answer the score is not 0, but equals the gradient of a penalty on the coefficients."""
    kinds = trial.model.parameters
    if "y" not in trial.model.arguments or not trial.gap > trial.notable:
        return None
    vectors = [name for name in free(trial) if isinstance(kinds[name], Location) and kinds[name].ndim == 1]
    # Penalised least squares weighs its penalty against squared residuals, as if their spread were 1.
    spreads = {name: np.float64(1) for name, kind in kinds.items() if kind.rescales and not kind.ndim}
    for name in vectors:
        for found in _penalties(trial, trial.point | spreads, name):
            # With one slope, nearly any shrunken answer balances some penalty.
            is_round = _is_round(found.strength) or _is_round(found.strength_per_row)
            if found.coefficients.size > 2 or not found.has_slopes or is_round:
                return found
    return None


class _PenaltyDiagnosis(Diagnosis):
    def explain(self, wrong: Sequence[Trial], right: Sequence[Trial], rerun: Rerun) -> str | None:
        """A solver that stalls balances some penalty too, but not the same one twice."""
        found = [self.test(trial) for trial in wrong]
        if not all(found):
            return None
        telling = [one for one in found if one.has_slopes]
        if len(wrong) == 1 and telling:
            # On one data set with one slope, only the strength's digits tell a penalty from any other shrinking.
            (one,) = telling
            several_slopes = one.coefficients.size > 2
            within = _UNEXPLAINED if several_slopes else _TYPED
            whole, per_row = _is_round(one.strength, within), _is_round(one.strength_per_row, within)
            return one.text(per_row and not whole) if whole or per_row or several_slopes else None
        for one, other in itertools.combinations(reversed(telling), 2):
            whole = np.isclose(one.strength, other.strength, _UNEXPLAINED, 0)
            per_row = np.isclose(one.strength_per_row, other.strength_per_row, _UNEXPLAINED, 0)
            if one.name == other.name and (whole or per_row):
                return one.text(not whole)
        return None


PENALTY = _PenaltyDiagnosis("penalty", 45, penalty, reruns=False, predicts=True)
