"""Finding the likely cause of a failure, and saying nothing when no hypothesis fits."""

import contextlib
from collections.abc import Iterable, Sequence

from mlecheck.checks.hypothesis import Hypothesis, Rerun
from mlecheck.checks.registry import HYPOTHESES
from mlecheck.checks.trial import Trial


def _test(hypothesis: Hypothesis, trial: Trial, rerun: Rerun) -> str | None:
    # An absurd answer can break a formula, which only means that the formula does not explain it.
    with contextlib.suppress(ArithmeticError, ValueError):
        return hypothesis.test(trial, rerun)
    return None


def diagnose(
    trials: Sequence[Trial], rerun: Rerun | None = None, among: Iterable[Hypothesis] = HYPOTHESES.values()
) -> tuple[str, str] | None:
    """The name and text of the first hypothesis that fits.

    The first trial is the witness. A few short numbers fit many formulas by chance, so a hypothesis must fit
    the unshrunk trials that follow as well.
    """
    for hypothesis in among:
        if rerun is not None or not hypothesis.reruns:
            texts = (_test(hypothesis, trial, rerun or (lambda case: None)) for trial in reversed(trials))
            if (text := next(texts)) and all(texts):
                return hypothesis.name, text
    return None


def predicted(trial: Trial) -> bool:
    """Whether some formula gives this answer from the data alone."""
    return diagnose([trial], among=[one for one in HYPOTHESES.values() if one.predicts]) is not None
