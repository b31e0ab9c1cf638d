"""Regimes in which the true parameters are very large or very small."""

import numpy as np

from mlecheck.cases.draft import Draft
from mlecheck.cases.regime import Regime
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Model


def hard_scale(level: float) -> float:
    """10⁻⁹ to 10⁹, with half the levels within 10⁻⁴ to 10⁴, where most reported faults lie."""
    return float(10 ** np.interp(level, (0, 0.25, 0.75, 1), (-9, -4, 4, 9)))


def units(draft: Draft) -> None:
    """Data or regressors in other units, with scales from 10⁻⁹ to 10⁹."""
    draft.simulate()
    variable = draft.choose_variable(lambda variable: variable.rescales)
    draft.magnitude = hard_scale(draft.hardness)
    chosen = variable.choose_columns(draft.rng, draft.sample)
    draft.transform(variable, 0.0, np.where(chosen, draft.magnitude / variable.spread(draft.sample), 1.0)[()])


def offset(draft: Draft) -> None:
    """Data or regressors that lie 10⁴ to 10⁹ of their own scales from zero, as years and timestamps do."""
    draft.simulate()
    variable = draft.choose_variable(lambda variable: variable.shifts)
    draft.magnitude = log_uniform(draft.hardness, 1e4, 1e9)
    shift, factor = variable.far_from_zero(draft.sample, draft.choose((-1, 1)) * draft.magnitude)
    chosen = variable.choose_columns(draft.rng, draft.sample)
    draft.transform(variable, np.where(chosen, shift, 0.0)[()], np.where(chosen, factor, 1.0)[()])


def _shapes(model: Model) -> list[str]:
    return [name for name, kind in model.parameters.items() if kind.extreme]


def shape(draft: Draft) -> None:
    """Shapes from 0.1 to 1,000, probabilities near 0 or 1, condition numbers to 10⁸, up to 30 dimensions."""
    draft.simulate(extreme=True)
    if names := _shapes(draft.model):
        value = draft.truth[names[0]]
        draft.magnitude = np.linalg.cond(value) if np.ndim(value) == 2 else np.ravel(value)[0]


UNITS = Regime("units", units, "scale", lambda model: any(variable.rescales for variable in model.variables))
OFFSET = Regime(
    "offset", offset, "offset in scales", lambda model: any(variable.shifts for variable in model.variables)
)
SHAPE = Regime("shape", shape, "shape", lambda model: bool(_shapes(model)) or model.max_dim > model.dims[1])
