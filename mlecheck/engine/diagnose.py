"""Finding the likely cause of a failure, and saying nothing when no hypothesis fits."""

import contextlib
from collections.abc import Iterable, Sequence

from mlecheck.checks.diagnosis import Diagnosis, Rerun
from mlecheck.checks.registry import DIAGNOSES
from mlecheck.checks.trial import Trial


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
