"""Finding the likely cause of a failure, and saying nothing when no hypothesis fits."""

import contextlib
from collections.abc import Iterable, Sequence

from mlecheck.checks.hypothesis import Hypothesis, Rerun
from mlecheck.checks.registry import HYPOTHESES
from mlecheck.checks.trial import Trial


def diagnose(
    wrong: Sequence[Trial],
    right: Sequence[Trial] = (),
    rerun: Rerun | None = None,
    among: Iterable[Hypothesis] = HYPOTHESES.values(),
) -> tuple[str, str] | None:
    """The name and text of the first hypothesis that fits. The witness comes first among the wrong trials."""
    for hypothesis in among:
        # An absurd answer can break a formula. That explains nothing, and must not cost the failure itself.
        with contextlib.suppress(Exception):
            if (rerun or not hypothesis.reruns) and (
                text := hypothesis.explain(wrong, right, rerun or (lambda _: None))
            ):
                return hypothesis.name, text
    return None


def predicted(wrong: Sequence[Trial], right: Sequence[Trial] = ()) -> tuple[str, str] | None:
    """The formula that gives these answers from the data alone, if one does."""
    return diagnose(wrong, right, among=[one for one in HYPOTHESES.values() if one.predicts])
