import itertools
from collections.abc import Callable, Iterator

import numpy as np

from mlecheck.checks.diagnosis import free, known_mistakes
from mlecheck.checks.trial import Trial
from mlecheck.numerics.types import Array, Params

_LONG_NAMES = {"var": "variance", "cov": "covariance", "sd": "standard deviation"}
_CHANGES: dict[str, Callable[[Array], Array]] = {
    "reciprocal": np.reciprocal,
    "square": np.square,
    "square root": np.sqrt,
    "negative": np.negative,
    "absolute value": np.abs,
    "logarithm": np.log,
    "exponential": np.exp,
    "complement": lambda value: 1 - value,
}


@known_mistakes("convention", 20)
def convention(trial: Trial) -> Iterator[tuple[str, Params]]:
    """The answer is the maximum, under another name or in another parametrisation."""
    assert trial.answer
    best, names = trial.best.params, free(trial)
    for parametrisation in trial.model.parametrisations:
        if len(parametrisation.ours) == 1:
            (ours,), (theirs,) = parametrisation.ours, parametrisation.theirs
            if parametrisation in trial.answer.parametrisations:
                name, meant, convert = theirs, ours, parametrisation.to_ours
            else:
                name, meant, convert = ours, theirs, parametrisation.to_theirs
            text = f"{name} holds the {_LONG_NAMES.get(meant, meant)}. Return it as `{meant}`, or convert it."
            yield text, best | {ours: convert(best[ours])}
    for one, other in itertools.combinations(names, 2):
        if np.shape(best[one]) == np.shape(best[other]):
            yield f"{one} and {other} are swapped.", best | {one: best[other], other: best[one]}
    for name, (words, change) in itertools.product(names, _CHANGES.items()):
        slip = ": the opposite sign convention" if change is np.negative else ""
        yield f"{name} is the {words} of what the family means by it{slip}.", best | {name: change(best[name])}
