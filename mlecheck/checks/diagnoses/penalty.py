import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlecheck.checks.diagnosis import Diagnosis, Rerun
from mlecheck.checks.trial import Trial
from mlecheck.numerics.types import Array, Params

_UNEXPLAINED = 0.03  # The share of the score that a solver's own tolerance may leave.
_TYPED = 0.003
_PENALTIES = {"L2 (ridge)": np.positive, "L1 (lasso)": np.sign}  # Each one's gradient.


def _strength(score: Array, pull: Array, unit: Array) -> float | None:
    """The λ > 0 for which the score is λ · pull, if there is one."""
    score, pull = score @ unit, pull @ unit
    strength = score @ pull / (pull @ pull)
    balanced = np.linalg.norm(score - strength * pull) < _UNEXPLAINED * np.linalg.norm(score)
    return float(strength) if balanced and strength > 0 else None


def _is_round(value: float, within: float = _UNEXPLAINED) -> bool:
    return abs(float(f"{value:.0e}") / value - 1) < within


class _Balance(NamedTuple):
    name: str
    what: str
    strength: float
    each: float  # The strength for each observation.

    def text(self, by_count: bool) -> str:
        size = f"{self.each:.2g} N" if by_count else f"{self.strength:.2g}"
        return (
            f"an {self.name} penalty of strength {size} shrinks the {self.what}. The MLE has none: "
            "turn the regularisation off, as C=np.inf or alpha=0 does in scikit-learn."
        )


def penalty(trial: Trial) -> _Balance | None:
    """At the answer the score is not 0, but just balances the pull of a penalty on the coefficients."""
    model, data = trial.model, trial.data
    if "coef" not in model.parameters or not model.score or "coef" in trial.case.fixed or not trial.gap > trial.notable:
        return None
    # Penalised least squares weighs its penalty against squared residuals, whatever their spread.
    point: Params = trial.point | dict.fromkeys(model.parameters.keys() - {"coef"}, np.float64(1))
    coef, score, unit = point["coef"], model.score(data, **point)["coef"], model.units(data, point)["coef"]
    for (name, gradient), first in itertools.product(_PENALTIES.items(), (1, 0)):
        penalised = np.arange(data.dim) >= first
        pull = gradient(coef) * penalised
        if gradient is np.sign and (zero := penalised & (coef == 0)).any():
            # At 0 the L1 penalty resists any score up to its strength.
            pull[zero] = np.clip(score[zero] / np.abs(score[penalised]).max(), -1, 1)
        strength = _strength(score, pull, unit)
        # With one slope, nearly any shrunken answer balances some penalty.
        if strength and (data.dim > 2 or not coef[1:].any() or _is_round(strength) or _is_round(strength / data.count)):
            return _Balance(name, "slopes" if first else "coefficients", strength, strength / data.count)
    return None


class _Penalty(Diagnosis):
    def explain(self, wrong: Sequence[Trial], right: Sequence[Trial], rerun: Rerun) -> str | None:
        """A solver that stalls balances some penalty too, but not the same one twice. Slopes of 0 tell nothing."""
        found = [self.test(trial) for trial in wrong]
        if not all(found):
            return None
        telling = [one for one, trial in zip(found, wrong, strict=True) if trial.point["coef"][1:].any()]
        if len(wrong) == 1 and telling:
            # On one data set with one slope, only the strength's digits tell a penalty from any other shrinking.
            (one,), within = telling, _UNEXPLAINED if wrong[0].data.dim > 2 else _TYPED
            whole, each = _is_round(one.strength, within), _is_round(one.each, within)
            return one.text(each and not whole) if whole or each or wrong[0].data.dim > 2 else None
        for one, other in itertools.combinations(reversed(telling), 2):
            same = np.isclose([one.strength, one.each], [other.strength, other.each], _UNEXPLAINED, 0)
            if one.name == other.name and same.any():
                return one.text(not same[0])
        return None


PENALTY = _Penalty("penalty", 45, penalty, reruns=False, predicts=True)
