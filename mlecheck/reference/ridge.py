"""Telling a flat ridge, on which every point is a maximum, from a limit of ℓ that no point reaches."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.batches import broadcast_batch, same_shapes
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.models.wrapped import Wrapped
from mlecheck.numerics.derivatives import rounding_noise
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import Optimum
from mlecheck.reference.climb import local_maximum


class _Anchored(Wrapped):
    """ℓ less a weak quadratic penalty on the distance from the centre of some coordinates."""

    score = None

    def __init__(self, anchor: Coordinates, strength: float) -> None:
        super().__init__(anchor.model)
        self.anchor, self.strength = anchor, strength

    def loglik(self, data: Data, params: Params) -> Array:
        values = self.inner.loglik(data, params)
        _, batch = broadcast_batch(params, self.parameters)
        steps = np.nan_to_num(self.anchor.step_to(batch), posinf=0.0, neginf=0.0)
        return values - self.strength * np.vecdot(steps, steps) / 2


def point_on_ridge(model: Model, data: Data, plateau: Optimum, start: Params, held: Collection[str]) -> Params | None:
    """A maximum near `start` that is as high as the plateau, or None if the plateau is a limit.

    A penalty of strength ε on the distance from `start` costs ℓ about ε² on a ridge, and ε or more below a limit.
    """
    there = Coordinates(model, data, plateau.point, held)
    strength = max(1e-4, 50 * rounding_noise(there.loglik, there.size))
    found = local_maximum(_Anchored(Coordinates(model, data, start, held), strength), data, start, held)
    return found.point if model.loglik(data, found.point) > plateau.value - strength / 5 else None


def with_ignored_entries(model: Model, data: Data, params: Params, best: Params) -> Params:
    """An answer whose NaNs are replaced from `best`, if ℓ ignores them all, as it does the mean of an empty group."""
    if not same_shapes(params, best):
        return params
    missing = {name: np.isnan(params[name]) for name in best}
    if not any(flags.any() for flags in missing.values()):
        return params

    def filled(point: Params, source: Params) -> Params:
        return {name: np.where(missing[name], source[name], point[name])[()] for name in best}

    # A drawn point, because no step in the coordinates leaves an edge that `best` is on.
    elsewhere = model.draw_at(0.37, np.random.default_rng(0), data.dim)
    moved = all((elsewhere[name] != best[name])[missing[name]].all() for name in best)
    ignored = moved and model.loglik(data, filled(best, elsewhere)) == model.loglik(data, best)
    return filled(params, best) if ignored else params
