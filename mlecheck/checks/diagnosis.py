"""What a diagnosis is: a hypothesis that is tested on a failing trial."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.trial import Trial
from mlecheck.core.batches import same_shapes
from mlecheck.core.coordinates import Coordinates
from mlecheck.numerics.types import Params

# Calls the subject on another case. It gives None for None, and where the subject hung or died.
type Rerun = Callable[[Case | None], Trial | None]
# Yields mistakes in words, each with the answer that it would give on a trial's data.
type Predictions = Callable[[Trial], Iterator[tuple[str, Params | None]]]
# A mistake's text, which several parameters can share, and which of them it is.
type Mistake = tuple[str, int]

_RERUN_TRIALS = 2  # Calls of the subject are slow, so a cause that needs them is confirmed on one more data set.


@dataclass(frozen=True)
class Diagnosis:
    """`test` gives the likely cause in a sentence or two, or None. The first by `rank` that fits is shown."""

    name: str
    rank: int
    test: Callable[..., Any]
    reruns: bool = True  # It calls the subject again, so `verify` cannot use it.
    predicts: bool = False  # It gives the answer as a function of the data, which rules out state and chance.

    def explain(self, wrong: Sequence[Trial], right: Sequence[Trial], rerun: Rerun) -> str | None:
        """The cause, if the same one fits every wrong trial. One witness of a few short numbers fits too much."""
        first, *others = wrong[:_RERUN_TRIALS] if self.reruns else wrong
        text = self.test(first, rerun)
        return text if text and all(self.test(trial, rerun) == text for trial in others) else None


@dataclass(frozen=True)
class KnownMistakes(Diagnosis):
    """Its `test` yields each mistake that it knows, with the answer that this mistake would give."""

    fits_round_numbers: bool = False  # It knows so many mistakes that one of them gives almost any round number.

    def _predictions(self, trial: Trial, among: Collection[Mistake] | None) -> Iterator[tuple[Mistake, Params | None]]:
        """None stands for a mistake that gives no answer here, as when the mistaken likelihood has no maximum."""
        counts: Counter[str] = Counter()
        for text, params in self.test(trial):
            counts[text] += 1
            if among is None or (text, counts[text]) in among:
                defined = params and not any(np.isnan(value).any() for value in params.values())
                yield (text, counts[text]), params if defined else None

    def explain(self, wrong: Sequence[Trial], right: Sequence[Trial], rerun: Rerun) -> str | None:
        """A mistake must give the answer on every wrong trial where it gives one, and on two if there are two."""
        if self.fits_round_numbers and all(map(_is_round, wrong)):
            return None
        possible: list[Mistake] | None = None
        confirmed: Counter[Mistake] = Counter()
        for trial in wrong:
            if not trial.gap > trial.notable:
                return None
            predictions, possible = list(self._predictions(trial, possible)), []
            for mistake, params in predictions:
                if params is None or resembles(trial, params):
                    possible.append(mistake)
                    confirmed[mistake] += params is not None
            if not possible:
                return None
        possible = [mistake for mistake in possible or () if confirmed[mistake] >= min(2, len(wrong))]
        for trial in right:  # A mistake that would have spoilt a right answer is not the cause.
            if not possible:
                break
            for mistake, params in list(self._predictions(trial, possible)):
                if params and trial.model.loglik(trial.data, params) < trial.loglik - 2 * trial.tolerance:
                    possible.remove(mistake)
        return possible[0][0] if possible else None


def experiment(name: str, rank: int) -> Callable[[Callable[[Trial, Rerun], str | None]], Diagnosis]:
    """A hypothesis that is tested by calling the subject on other data."""
    return lambda test: Diagnosis(name, rank, test)


def known_mistakes(
    name: str, rank: int, predicts: bool = True, fits_round_numbers: bool = False
) -> Callable[[Predictions], Diagnosis]:
    """Hypotheses that are tested by working out the answer that each would give."""
    return lambda test: KnownMistakes(name, rank, test, False, predicts, fits_round_numbers)


def _is_round(trial: Trial) -> bool:
    """Whether no number in the answer has over two digits, as in a guess."""
    return all(float(f"{number:.1e}") == number for name in free(trial) for number in np.ravel(trial.point[name]))


def resembles(trial: Trial, params: Params) -> bool:
    """Whether the answer is this point, but for a difference that is small beside its gap."""
    point = trial.point
    if not same_shapes(params, point):
        return False
    params = trial.model.aligned(params, point)
    if all(np.allclose(params[name], value, rtol=1e-12, atol=0) for name, value in point.items()):
        return True
    if not trial.model.contains(params):
        return False
    # Far from the maximum ℓ is steep or -∞, and an optimiser's last digits change it too much to go by.
    coordinates = Coordinates(trial.model, trial.data, point)
    if coordinates.places.keys() == point.keys():
        best = trial.model.aligned(trial.best.params, point)
        apart, wrong = (np.abs(coordinates.step_to(at)).max() for at in (params, best))
        if apart < 0.005 * min(wrong, 2):
            return True
    if trial.loglik == -np.inf:
        return False
    near = min(0.02 * trial.gap, 0.002 * trial.data.count + 1e-4 * trial.gap)
    # Two points on opposite sides of the maximum can have the same ℓ, but not with the points between them.
    between = {name: (params[name] + value) / 2 for name, value in point.items()}
    mixed = [point | {name: params[name]} for name in point]
    return all(abs(trial.model.loglik(trial.data, at) - trial.loglik) < near for at in (params, between, *mixed))


def free(trial: Trial) -> list[str]:
    """The parameters that are not fixed."""
    return [name for name in trial.model.parameters if name not in trial.case.fixed]


def is_right(trial: Trial | None) -> bool:
    """Whether a rerun was made, and got a right answer."""
    return trial is not None and trial.right
