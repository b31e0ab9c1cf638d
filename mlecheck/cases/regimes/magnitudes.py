"""Regimes in which the true parameters are very large or very small."""

import numpy as np

from mlecheck.cases.draft import Draft, Unsuitable
from mlecheck.cases.regime import Regime, Stage, Step
from mlecheck.cases.scope import overlap
from mlecheck.core.kinds.interval import COUNT_MEAN, log_uniform
from mlecheck.core.kinds.simplex import Simplex, normalised
from mlecheck.core.model import Model
from mlecheck.core.variables import Variable
from mlecheck.numerics.types import Params


def hard_scale(level: float) -> float:
    """10⁻⁹ to 10⁹, with half the levels within 10⁻⁴ to 10⁴, where most reported faults lie."""
    return float(10 ** np.interp(level, (0, 0.25, 0.75, 1), (-9, -4, 4, 9)))


def units(draft: Draft) -> None:
    """Data or regressors in other units, with scales from 10⁻⁹ to 10⁹."""
    variable = draft.choose_variable(lambda variable: variable.rescales)
    draft.magnitude = hard_scale(draft.hardness)
    chosen = variable.choose_columns(draft.rng, draft.sample)
    draft.transform(variable, 0.0, np.where(chosen, draft.magnitude / variable.spread(draft.sample), 1.0)[()])


def _has_columns(model: Model, variable: Variable) -> bool:
    """Whether it can have several columns, each in units of its own."""
    return variable.rescales and model.max_dim > 1 and (variable.rotates or variable is not model.response)


def mixed_units(draft: Draft) -> None:
    """Columns in very different units."""
    variable = draft.choose_variable(lambda variable: _has_columns(draft.model, variable))
    count = variable.values(draft.sample).shape[1]
    if count < 2:
        raise Unsuitable
    # A covariance's condition number is the square of the ratio of the scales.
    ratio = log_uniform(draft.hardness, 100, 3e5 if variable.rotates else 1e10)
    factors = ratio ** draft.rng.permutation(np.linspace(-0.5, 0.5, count))
    draft.transform(variable, 0.0, np.diag(factors) if variable.rotates else factors)
    draft.magnitude = factors.max()


def offset(draft: Draft) -> None:
    """Data or regressors that lie 10⁴ to 10⁹ of their own scales from zero, as years and timestamps do."""
    variable = draft.choose_variable(lambda variable: variable.shifts)
    if "fixed" in draft.ingredients and variable is not draft.model.response:
        raise Unsuitable  # With a regressor far from zero, nobody could know an intercept well enough to fix it.
    draft.magnitude = log_uniform(draft.hardness, 1e4, 1e9)
    shift, factor = variable.far_from_zero(draft.sample, draft.choose((-1, 1)) * draft.magnitude)
    chosen = variable.choose_columns(draft.rng, draft.sample)
    draft.transform(variable, np.where(chosen, shift, 0.0)[()], np.where(chosen, factor, 1.0)[()])


def _shapes(model: Model) -> list[str]:
    return [name for name, kind in model.parameters.items() if kind.extreme]


def _choose_extremes(draft: Draft) -> None:
    draft.extreme = True


def _measure_shape(draft: Draft) -> None:
    if names := _shapes(draft.model):
        value = draft.truth[names[0]]
        draft.magnitude = np.linalg.cond(value) if np.ndim(value) == 2 else np.ravel(value)[0]


def shape(draft: Draft) -> None:
    """Shapes from 0.1 to 1,000, probabilities near 0 or 1, condition numbers to 10⁸, up to 30 dimensions."""
    _measure_shape(draft)


def _simulate_again(draft: Draft, n: int, changed: Params) -> None:
    draft.truth = draft.truth | changed
    draft.sample = draft.model.simulate(draft.rng, n, draft.truth)
    _measure_shape(draft)


def _count_means(model: Model) -> list[str]:
    return [name for name, kind in model.parameters.items() if kind == COUNT_MEAN]


def large_counts(draft: Draft) -> None:
    """Counts up to a million, and in the billions."""
    # Between the two ranges, code that tabulates its counts would fill the memory before it failed. The data is
    # short, because the usual formula for ℓ has an error of about 10⁻¹⁵ times the sum of the counts.
    mean = log_uniform(draft.hardness, *draft.choose(((1e3, 1e6), (3e9, 1e10))))
    n = draft.count((draft.model.sizes[0], 3 * draft.model.sizes[0]))
    _simulate_again(draft, n, dict.fromkeys(_count_means(draft.model), np.float64(mean)))


def _shares(model: Model) -> list[str]:
    return [name for name, kind in model.parameters.items() if isinstance(kind, Simplex) and kind.ndim == 1]


def rare_share(draft: Draft) -> None:
    """A component or a category with a share of 0.3% to 2%."""
    name, scope = draft.choose(_shares(draft.model)), draft.scope
    shares, rare = draft.truth[name].copy(), log_uniform(draft.hardness, 0.02, 0.003)
    shares[draft.rng.integers(len(shares))] = 0.0
    shares = np.where(shares > 0, (1 - rare) * normalised(shares), rare)
    most = scope.largest if "large-n" in scope.regimes else draft.model.sizes[1]
    n = min(round(8 / rare), most)
    _simulate_again(draft, draft.count((n, n), 0.0), {name: normalised(shares)})


def _choose_many_dimensions(draft: Draft) -> None:
    if not (span := overlap((31, 33), draft.scope.dims)):
        raise Unsuitable
    draft.dim = int(draft.rng.integers(span[0], span[1] + 1))
    draft.n = draft.count((4 * draft.dim, max(draft.model.sizes[1], 4 * draft.dim)))


def many_dimensions(draft: Draft) -> None:
    """31 to 33 dimensions."""
    _measure_shape(draft)


def _with_extremes(model: Model) -> bool:
    return bool(_shapes(model)) or model.max_dim > model.dims[1]


UNITS = Regime(
    "units",
    (
        Step(Stage.UNITS, units, lambda model: any(variable.rescales for variable in model.variables)),
        Step(
            Stage.UNITS, mixed_units, lambda model: any(_has_columns(model, v) for v in model.variables), widened=True
        ),
    ),
    "scale",
)
OFFSET = Regime(
    "offset",
    (Step(Stage.OFFSET, offset, lambda model: any(variable.shifts for variable in model.variables)),),
    "offset in scales",
)
SHAPE = Regime(
    "shape",
    (
        Step(Stage.SCENARIO, shape, _with_extremes, _choose_extremes),
        Step(Stage.SCENARIO, large_counts, lambda model: bool(_count_means(model)), widened=True),
        Step(Stage.SCENARIO, rare_share, lambda model: bool(_shares(model)), widened=True),
        Step(Stage.SCENARIO, many_dimensions, lambda model: model.max_dim >= 30, _choose_many_dimensions, widened=True),
    ),
    "shape",
)
