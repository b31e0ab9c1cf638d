"""Regimes in which the true parameters are very large or very small."""

import numpy as np

from mlecheck.cases.draft import Draft, Regime
from mlecheck.families.family import Family
from mlecheck.families.kinds import log_uniform


def hard_scale(level: float) -> float:
    """10⁻⁹ to 10⁹, with half the levels within 10⁻⁴ to 10⁴, where most reported faults lie."""
    return float(10 ** np.interp(level, (0, 0.25, 0.75, 1), (-9, -4, 4, 9)))


def units(draft: Draft) -> None:
    """Data in other units, with scales from 10⁻⁹ to 10⁹."""
    draft.simulate()
    draft.magnitude = hard_scale(draft.hardness)
    draft.transform(0.0, draft.magnitude / draft.spread)


def offset(draft: Draft) -> None:
    """Data that lies 10⁴ to 10⁹ of its own scales from zero."""
    draft.simulate()
    draft.magnitude = log_uniform(draft.hardness, 1e4, 1e9)
    draft.transform(draft.choose((-1, 1)) * draft.magnitude * draft.spread, 1.0)


def _shapes(family: Family) -> list[str]:
    return [name for name, kind in family.parameters.items() if kind.extreme]


def shape(draft: Draft) -> None:
    """Shapes from 0.1 to 1,000, probabilities near 0 or 1, condition numbers to 10⁸, up to 30 dimensions."""
    draft.simulate(extreme=True)
    value = draft.truth[_shapes(draft.family)[0]]
    draft.magnitude = np.linalg.cond(value) if np.ndim(value) == 2 else np.ravel(value)[0]


UNITS = Regime("units", units, "scale", lambda family: family.rescales)
OFFSET = Regime("offset", offset, "offset in scales", lambda family: family.shifts)
SHAPE = Regime("shape", shape, "shape", lambda family: bool(_shapes(family)))
