"""The test for a monotone likelihood, which rises for ever along some direction of the coefficients.

A model states its likelihood as linear predictors, `rows @ direction`, with a side for each: 1 if ℓ gains as
that predictor grows, -1 if it gains as it falls, and 0 if it must stay finite. ℓ is monotone if some direction
moves a predictor towards its side and none against it (Albert and Anderson, 1984). A linear programme finds one.
"""

from collections.abc import Sequence

import numpy as np
lazy from scipy import optimize

from mlecheck.numerics.types import Array
from mlecheck.numerics.whitening import whiten

_ROWS_AT_A_TIME = 500
_SLACK = 1e-6  # A move against its side that rounding can explain, where the largest move is 1.
_MOST_NAMED = 8


def is_monotone(rows: Array, sides: Array) -> bool:
    """Whether some direction moves a predictor towards its side and none against it."""
    if not sides.any() or not rows.size:
        return False
    # Orthonormal columns make the programme's tolerances mean the same in any units. Dependent ones add nothing.
    inverse = whiten(rows)[1]
    rows = rows @ inverse[:, np.isfinite(inverse).all(axis=0)]
    if not rows.size:
        return False
    pinned = rows[sides == 0]
    if np.linalg.eigvalsh(pinned.T @ pinned)[0] > 1e-9:
        return False  # Every direction moves a predictor that must stay finite.
    lengths = np.maximum(np.linalg.norm(rows, axis=1), 1e-300)
    signed, most = rows * (np.where(sides, sides, 1) / lengths)[:, None], np.abs(sides)
    total = most @ signed
    # Few rows bind at the solution, so start with some and add those that it breaks (constraint generation).
    used = np.arange(len(rows)) % (1 + len(rows) // _ROWS_AT_A_TIME) == 0
    while True:
        limits = optimize.LinearConstraint(np.vstack([signed[used], total]), 0, np.append(most[used], len(rows)))
        best = optimize.milp(-total, constraints=limits, bounds=(-np.inf, np.inf))
        if not best.success:
            return True
        # Any such direction can be stretched until one move is 1, so the best total is 0 or at least 1.
        if -best.fun < 0.5:
            return False
        moves = signed @ best.x
        against = np.where(used, 0.0, np.where(sides, -moves, np.abs(moves)))
        if against.max() <= _SLACK:
            return True
        used[np.argsort(against)[-_ROWS_AT_A_TIME:]] = True


def monotone_columns(rows: Array, sides: Array, columns: Sequence[int]) -> list[int] | None:
    """A few columns of x that are enough to make ℓ monotone, or None if it is not.

    `columns` gives the column of x that each column of `rows` comes from, or -1 for an intercept or a cut point,
    which is always kept and never named.
    """
    sources = np.asarray(columns)
    if not is_monotone(rows, sides):
        return None
    needed = sorted(set(columns) - {-1})
    length = len(needed)
    # Leave out all the columns, then halves, quarters and so on, wherever ℓ stays monotone without them.
    while length:
        for run in [needed[start : start + length] for start in range(0, len(needed), length)][::-1]:
            rest = [column for column in needed if column not in run]
            if is_monotone(rows[:, np.isin(sources, [-1, *rest])], sides):
                needed = rest
        length = 0 if length == 1 or len(needed) > 4 * _MOST_NAMED * length else (length + 1) // 2
    return needed


def name_columns(columns: Sequence[int]) -> str:
    """Columns as `x[:, j]`, which the command line turns into their names."""
    names = [f"x[:, {column}]" for column in columns[:_MOST_NAMED]]
    if len(columns) > _MOST_NAMED:
        names.append(f"{len(columns) - _MOST_NAMED} more columns")
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def why_monotone(rows: Array, sides: Array, columns: Sequence[int]) -> str | None:
    """A reason for `why_no_maximum` that names the `monotone_columns`, or None if ℓ is not monotone."""
    needed = monotone_columns(rows, sides, columns)
    if needed is None:
        return None
    if not needed:
        return "ℓ keeps rising as an intercept runs to infinity, because the responses all lie to one side"
    runs = "the coefficient of {} runs" if len(needed) == 1 else "the coefficients of {} run"
    separate = "that column separates" if len(needed) == 1 else "together they separate"
    return f"ℓ keeps rising as {runs.format(name_columns(needed))} to infinity, because {separate} the responses"
