"""Causes that lie in the form of the arguments, and not in their values."""

from dataclasses import replace

from mlecheck.checks.diagnosis import Rerun, experiment, is_right
from mlecheck.checks.trial import Trial

_CAUSES = {
    "by column": "it takes x to be stored row by row. A data frame's values are often stored by column.",
    "integers": "a keyword that comes as integers is used in that type. The same values as floats get a right answer.",
}


@experiment("form", 34)
def other_form(trial: Trial, rerun: Rerun) -> str | None:
    """The same values in the usual form get a right answer, and in this form again do not."""
    if trial.case.form is None:
        return None
    usual, again = rerun(replace(trial.case, form=None)), rerun(trial.case)
    return _CAUSES[trial.case.form] if is_right(usual) and again and not again.right else None
