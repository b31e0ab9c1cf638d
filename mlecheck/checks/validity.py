"""Whether an answer is a point of the parameter space that obeys `fixed`. Only then does its gap mean anything."""

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.core.inputs import shape_fault
from mlecheck.subjects.answer import Answer

_SAME = 1e-6  # In local coordinates: room for single precision, and for a round trip through a logarithm.


def why_invalid(case: Case, answer: Answer) -> str | None:
    """Why the answer is not inside the parameter space, in words that follow "the subject"."""
    for name, given in answer.given.items():
        if isinstance(given, str | dict):
            return f"returned {name} = {given}, which is not a number"
    for name, value in answer.params.items():
        if fault := shape_fault(case.model, case.data, name, value):
            return f"returned an answer in which {fault}"
        kind = case.model.parameters[name]
        if not kind.contains(value):
            shown = f"a {name}" if np.ndim(value) > 1 and np.isfinite(value).all() else f"{name} = {value}"
            if name not in answer.given:  # It was worked out from other parameters, as a scale is from a rate.
                shown = f"an answer that gives {shown}"
            return f"returned {shown}, but it must be {kind.words}"
    return None


def moved_parameters(case: Case, answer: Answer) -> list[str]:
    """The fixed parameters that did not come back as they were given."""
    partly = [
        name
        for name, entries in case.model.fixed_entries.items()
        if not (np.isnan(entries) | (answer.params[name] == entries)).all()
    ]
    if not case.fixed:
        return partly
    units = case.model.units(case.data, case.best)

    def is_kept(name: str) -> bool:
        given, returned = case.fixed[name], answer.params[name]
        if np.shape(given) != np.shape(returned):
            return False
        if np.allclose(returned, given, rtol=_SAME / 8, atol=0):
            return True
        step = case.model.parameters[name].step_to(given, returned, units.get(name, 1.0))
        # Shares at a vertex have no coordinates.
        return bool(np.abs(step if step.size else returned - given).max() < _SAME)

    return partly + [name for name in case.fixed if not is_kept(name)]
