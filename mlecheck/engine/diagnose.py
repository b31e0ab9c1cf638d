"""Finding the likely cause of a failure, and saying nothing when no hypothesis fits."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from mlecheck.checks.diagnosis import Diagnosis, Rerun
from mlecheck.checks.registry import DIAGNOSES
from mlecheck.checks.trial import Trial

_ATTEMPTS = 6


def second_data_set(trial: Trial, rerun: Rerun, shows_fault: Callable[[Trial], object]) -> Trial | None:
    """For a fault that was seen once: other data that shows it too, so that no cause rests on a coincidence."""
    case, model = trial.case, trial.model
    if case.keywords.keys() - {"fixed"} or case.retyped:  # Fresh data would lack what matters, so take a part.
        cases = map(case.vary, model.structure.smaller(case.sample, None))
    else:
        cases = map(partial(case.resimulated, trial.rng), itertools.repeat(case.sample.size))
    others = map(rerun, itertools.islice(cases, _ATTEMPTS))
    return next((other for other in others if other and shows_fault(other)), None)


def diagnose(
    wrong: Sequence[Trial],
    right: Sequence[Trial] = (),
    rerun: Rerun | None = None,
    among: Iterable[Diagnosis] = DIAGNOSES.values(),
) -> tuple[str, str] | None:
    """The name and text of the first hypothesis that fits. The witness comes first among the wrong trials."""
    for diagnosis in among:
        # An absurd answer can break a formula. That explains nothing, and must not cost the failure itself.
        with contextlib.suppress(Exception):
            if (rerun or not diagnosis.reruns) and (text := diagnosis.explain(wrong, right, rerun or (lambda _: None))):
                return diagnosis.name, text
    return None


def predicted(wrong: Sequence[Trial], right: Sequence[Trial] = ()) -> tuple[str, str] | None:
    """The formula that gives these answers from the data alone, if one does."""
    return diagnose(wrong, right, among=[one for one in DIAGNOSES.values() if one.predicts])
