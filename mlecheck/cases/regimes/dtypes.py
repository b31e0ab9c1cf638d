"""The regime of the types that `x` arrives in."""

import numpy as np

from mlecheck.cases.draft import Draft, Unsuitable
from mlecheck.cases.regime import Regime, Stage, Step
from mlecheck.cases.regimes.values import on_grid
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Model
from mlecheck.core.variables import Variable

# From where the largest value is drawn. Squares overflow within each span.
_LARGEST = {"uint8": (60, 254), "int32": (1e3, 2e9), "int64": (1e6, 1e13)}


def _variable(model: Model) -> Variable | None:
    return next((variable for variable in model.variables if variable.column == "x"), None)


def _types(model: Model, variable: Variable) -> list[str]:
    support = variable.support
    if support.discrete:
        types = ["uint8", "uint8", "int32", "float32"]
        return [*types, "bool"] if support.high == 1 else types
    if not variable.rescales:
        return ["float32"]
    types = ["float32", "float32", "int32", "int64"]
    if variable.shifts or support.low >= 0:
        types.append("uint8")
    if variable is not model.response:  # Regressors are often indicators.
        types.append("bool")
    return types


def _choose_type(draft: Draft) -> None:
    model, variable = draft.model, _variable(draft.model)
    assert variable
    types = _types(model, variable)
    if "large-n" in draft.ingredients:  # Plain sums in a narrow type are right code, and fall short on long data.
        types = [dtype for dtype in types if dtype in ("int32", "int64")]
    if "offset" in draft.ingredients:  # No other type keeps the digits of timestamps.
        types = [dtype for dtype in types if dtype == "int64"]
    if "units" in draft.ingredients:  # Indicators have no units, and the truth would be left in the old ones.
        types = [dtype for dtype in types if dtype != "bool"]
    if not types:
        raise Unsuitable
    draft.dtype = draft.choose(types)
    # Sums overflow only in long data, and squares of counts only if the counts are large.
    if draft.rng.random() < 0.5:
        draft.n = draft.n or draft.count(model.sizes, 1.0)
    if variable.support.discrete and draft.dtype != "uint8" and draft.hardness > 0.5:
        draft.extreme = True
    # Positive values cannot be shifted, so only a large shape puts them close together, as pixels and pulses are.
    if draft.dtype == "uint8" and not (variable.support.discrete or variable.shifts or len(draft.ingredients) > 1):
        draft.extreme = draft.hardness > 0.3


def _float32_offset(draft: Draft, variable: Variable) -> float:
    x = variable.values(draft.sample)
    if x.ndim == 1 or variable is not draft.model.response:
        return log_uniform(draft.hardness, 1, 1e4) * variable.spread(draft.sample)
    # NumPy sums down columns in order, which costs a digit: further out, plain `x.mean(axis=0)` would fail.
    narrowest = np.linalg.svd(x - x.mean(axis=0), compute_uv=False)[-1] / np.sqrt(len(x))
    return log_uniform(draft.hardness, 1, 1e3) * narrowest


def _make_whole(draft: Draft, variable: Variable, dtype: str) -> None:
    """Move continuous values into the type's range, and round them."""
    if dtype == "uint8" and variable.shifts:
        least = variable.values(draft.sample).min(initial=0)
        draft.transform(variable, draft.rng.uniform(0, 3) * variable.spread(draft.sample) - least, 1.0)
    largest = np.abs(variable.values(draft.sample)).max(initial=1e-300)
    span = (1e11, 1e13) if "offset" in draft.ingredients else _LARGEST[dtype]
    draft.transform(variable, 0.0, log_uniform(draft.hardness, *span) / largest)
    draft.alter(variable, on_grid(variable.support, variable.values(draft.sample), 1.0))


def dtypes(draft: Draft) -> None:
    """int64, int32, uint8, float32 and bool. The values fit the type; their sums and squares need not."""
    variable, dtype = _variable(draft.model), draft.dtype
    assert variable
    assert dtype
    discrete = variable.support.discrete
    if dtype == "float32":
        # Single precision has no digits to spare for a second kind of hard data.
        if variable.shifts and len(draft.ingredients) == 1:
            chosen = variable.choose_columns(draft.rng, draft.sample)
            draft.transform(variable, chosen * _float32_offset(draft, variable), 1.0)
        draft.set(x=draft.sample.x.astype(dtype).astype(float))
    elif dtype == "bool" and not discrete:
        draft.alter(variable, (variable.values(draft.sample) > 0).astype(float))
    elif not discrete:
        _make_whole(draft, variable, dtype)
    draft.magnitude = np.abs(draft.sample.x).max()


def by_column(draft: Draft) -> None:
    """A matrix that is stored by column, as a data frame's values often are."""
    draft.form, draft.magnitude = "by column", np.abs(draft.sample.x).max()


def _has_matrix(model: Model) -> bool:
    return _variable(model) is not None and ("y" in model.arguments or model.support.ndim > 0)


DTYPES = Regime(
    "dtypes",
    (
        Step(Stage.DTYPES, dtypes, lambda model: _variable(model) is not None, _choose_type, share=9),
        Step(Stage.DTYPES, by_column, _has_matrix),
    ),
    "largest value",
)
