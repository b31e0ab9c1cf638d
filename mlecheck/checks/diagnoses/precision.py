import numpy as np

from mlecheck.checks.diagnosis import Rerun, experiment
from mlecheck.checks.trial import Trial


def _overflows(trial: Trial, rerun: Rerun) -> bool:
    """Whether even int64 cannot hold the squares, or else can and gets a right answer."""
    case = trial.case
    if np.sum(case.sample.x**2) > np.iinfo("int64").max:
        return True
    wide = rerun(case.vary(case.sample, dtype="int64"))
    return bool(wide and wide.right)


@experiment("type", 35)
def narrow_type(trial: Trial, rerun: Rerun) -> str | None:
    """The same values as float64 get a right answer."""
    case = trial.case
    if not case.retyped or not (wide := rerun(case.vary(case.sample, dtype="float64"))) or not wide.right:
        return None
    if case.dtype == "float32":
        what = "the arithmetic stays in single precision"
    elif case.dtype != "bool" and _overflows(trial, rerun):
        what = "integer overflow"
    else:
        what = "the data is used in its own type, unconverted"
    return f"{what}. The same values as float64 get a right answer."


@experiment("single precision", 75)
def single_precision(trial: Trial, rerun: Rerun) -> str | None:
    """Every number in the answer is a float32, on data for which that is too few digits."""
    if trial.answer is None or trial.case.retyped:
        return None
    given = [np.ravel(value) for value in trial.answer.given.values() if not isinstance(value, str | dict)]
    numbers = np.concatenate([[], *given])
    numbers = numbers[np.isfinite(numbers)]
    # A short number is a float32 by chance.
    if not numbers.any() or (numbers.astype("float32") != numbers).any():
        return None
    variable = trial.model.variables[0]
    shift = -np.mean(variable.values(trial.data)) / 3 if variable.shifts else 0.0
    typical = rerun(trial.case.transformed(variable, shift, 1 / 3))
    if not typical or not typical.valid or not typical.answer:
        return None
    numbers = np.concatenate([np.ravel(value) for value in typical.answer.given.values()])
    single = (numbers.astype("float32") == numbers).all() and (numbers.astype("float16") != numbers).any()
    return "it computes in single precision." if single and typical.right else None
