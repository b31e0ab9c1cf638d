"""The causes that are particular to one model, which the model itself lists."""

from collections.abc import Iterator

import numpy as np

from mlecheck.cases.case import admit
from mlecheck.checks.diagnosis import Rerun, experiment, is_right, known_mistakes
from mlecheck.checks.trial import Trial
from mlecheck.models.registry import get_model
from mlecheck.numerics.types import Params


@known_mistakes("mistake", 9)
def mistake(trial: Trial) -> Iterator[tuple[str, Params]]:
    """The answer is what one of the model's usual mistakes gives."""
    for text, params in trial.model.mistakes(trial.data, trial.best.params, trial.point):
        yield text, params | trial.case.fixed


@known_mistakes("other model", 8)
def sibling(trial: Trial) -> Iterator[tuple[str, Params | None]]:
    """The answer is the maximum of a neighbouring model, or of the same model under another convention."""
    case, shapes = trial.case, {name: np.shape(value) for name, value in trial.point.items()}
    for name, convention in trial.model.siblings.items():
        other = get_model(name)
        fixed = {key: value for key, value in case.fixed.items() if key in other.parameters}
        text = f"this is {convention}. If that is what you mean, name the family {name!r}."
        fitted = admit(other, case.sample, fixed, "float64")
        if fitted is None:
            yield text, None
            continue
        shared = {key: value for key, value in fitted.best.items() if np.shape(value) == shapes.get(key)}
        # The subject's last digits matter to first order in our ℓ, but only to second order in the one it maximised.
        comparable = shared.keys() == fitted.best.keys() == trial.point.keys() and np.isfinite(trial.gap)
        if comparable and abs(fitted.loglik - other.loglik(fitted.data, trial.point)) < min(0.02 * trial.gap, 0.01):
            yield text, trial.point
        else:
            yield text, trial.best.params | shared


@experiment("design", 78)
def remedy(trial: Trial, rerun: Rerun) -> str | None:
    """The answer is right once the same problem is posed in an easier way."""
    if trial.case.fixed:
        return None
    for text, easier in trial.model.remedies(trial.data, trial.case.best):
        if is_right(rerun(trial.case.vary(easier, dtype="float64", hint=None))):
            return text
    return None
