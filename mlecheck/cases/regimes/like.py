"""The regime of data like the user's own: of its size, in its units, with its design and its censoring."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from numpy.random import Generator

from mlecheck.cases.draft import Draft, Unsuitable
from mlecheck.cases.regime import Regime, Stage, Step
from mlecheck.cases.regimes.design import Design
from mlecheck.cases.regimes.values import on_grid
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.numerics.types import Array, Params

LIKE = Regime("like", summary="Your own data if you give it, resamples of it, and simulations near its estimate.")

_STRAY = 0.3  # The longest step from the estimate to a true point, in local coordinates.
_TIED = 0.1  # If this share of the values repeat an earlier one, they are taken to have been rounded.


def _censoring_times(rng: Generator, data: Data) -> Array:
    """A censored row keeps its own time. Any other gets that of a row which was censored later, if there is one."""
    times = np.sort(data.response[data.censored])
    first_later = np.searchsorted(times, data.response)
    drawn = first_later + (rng.random(data.n) * (len(times) - first_later)).astype(int)
    return np.where(data.censored, data.response, np.append(times, np.inf)[drawn])


def _rounding_step(values: Array) -> float | None:
    distinct = np.unique(values)
    if values.ndim > 1 or not 1 < len(distinct) <= (1 - _TIED) * len(values):
        return None
    return float(f"{np.diff(distinct).min():.2g}")


@dataclass(frozen=True)
class _Bootstrap:
    """Makes each case from the user's data, by resampling it, by simulating from its fit, or by both."""

    data: Data
    fixed: Params
    estimate: Params

    def __call__(self, draft: Draft) -> None:
        rng, model, data = draft.rng, draft.model, self.data
        size = data.n if rng.random() < 0.5 else max(round(data.n * log_uniform(draft.size, 0.5, 2)), 1)
        draft.truth, draft.fixed = self.estimate, self.fixed
        # Intervals and truncation are kept by resampling alone. So is censoring where ℓ says nothing of the times.
        can_simulate = not data.two_sided and (data.censored is None or model.structure.independent)
        resample = model.structure.resampled(data, rng, size)
        if resample and (not can_simulate or rng.random() < 0.3):
            draft.sample, draft.altered = resample, True
        else:
            self._simulate(draft, resample if resample and size != data.n else data, size)
        rescaling = [variable for variable in model.variables if variable.rescales]
        if rescaling and not self.fixed and rng.random() < 0.3:
            draft.transform(draft.choose(rescaling), 0.0, log_uniform(rng.random(), 1 / 3, 3))

    def _near_estimate(self, draft: Draft) -> Params:
        coordinates = Coordinates(draft.model, self.data, self.estimate, self.fixed)
        direction = draft.rng.standard_normal(coordinates.size) / np.sqrt(max(coordinates.size, 1))
        point = coordinates.at(_STRAY * draft.hardness * direction)
        return point if draft.model.contains(point) else self.estimate

    def _simulator_size(self, draft: Draft, rows: int) -> int:
        """What to ask of the simulator for so many rows. A user's own may count something else, such as subjects."""
        ordinary = draft.sample
        if ordinary.n == ordinary.size:
            return rows
        grows = draft.model.simulate(draft.rng, 2 * ordinary.size, self.estimate).n > ordinary.n
        return max(round(rows * ordinary.size / ordinary.n), 1) if grows else ordinary.size

    def _simulate(self, draft: Draft, design: Data, size: int) -> None:
        """Give the design, with its weights, groups and times of censoring, a response that the model made."""
        rng, model = draft.rng, draft.model
        draft.truth = self._near_estimate(draft)
        try:
            if design.y is not None:
                draft.sample = cast(Design, model).respond(rng, design, draft.truth)
            elif design.columns().keys() == {"x"}:
                draft.sample = model.simulate(rng, self._simulator_size(draft, size), draft.truth)
            else:
                draft.sample = replace(design, x=model.simulate(rng, design.n, draft.truth).x)
        except ValueError, ArithmeticError:  # The estimate may be a limit, at which nothing can be simulated.
            raise Unsuitable from None
        response = model.response
        if model.variables and not response.support.discrete and (step := _rounding_step(self.data.response)):
            draft.alter(response, on_grid(response.support, draft.sample.response, step))
        if design.censored is not None:
            values, times = draft.sample.response, _censoring_times(rng, design)
            draft.set(**{response.column: np.minimum(values, times)}, censored=values > times)


def regime_like(data: Data, fixed: Params, estimate: Params, costly: bool) -> Regime:
    """`LIKE`, for this data."""
    return replace(LIKE, steps=(Step(Stage.SCENARIO, _Bootstrap(data, fixed, estimate)),), costly=costly)
