"""The local maximiser on a model's ℓ, with derivatives by differences in coordinates that follow the search."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.derivatives import STEP, Expansion, expand, rounding_noise
from mlecheck.numerics.types import Array, Number, Params
from mlecheck.optimise.newton import CONVERGED, DIVERGING, ESCAPED, PLATEAU, Optimum, Status, Step, Surface
from mlecheck.optimise.proximal import proximal_step
from mlecheck.reference.allowed import regular_loglik

_LENGTHS = 2.0 ** np.array([0, 1, 2, -1, -2, -4, -7, -11, -16])[:, None]
_LONGEST_STEP = 2.0
_MOST_STEPS = 100
_STEPS_AMONG_KINKS = 14  # After these, a short step shows that a kink is in the way.
_SKEWED = 1e-3  # An expansion with more `roughness` than this can leave the maximum 10⁻⁸ nats short.
_SHARPEST = 1e14  # A curvature for each observation that is met only on the way up a spike.
_SHARPEST_KINK = 1e9  # Differences across a kink show less than this.


class _Quadratic:
    """The smooth part of ℓ to second order at one point. The rest is a lasso's penalty, which is kept exact."""

    def __init__(self, coordinates: Coordinates, basis: Array | None, noise: float) -> None:
        self.coordinates, self.noise = coordinates, noise
        weights = coordinates.model.lasso_weights(coordinates.data, coordinates.centre)
        self.weights = {name: weights[name] for name in coordinates.places if name in weights}
        self.aligned = basis is not None and len(basis) == coordinates.size
        self.local = self.expand(basis if self.aligned else None)
        self.value = np.float64(self.local.value - self._lasso(coordinates.centre))

    def _kinked_entries(self, points: Params) -> Array:
        """The entries that have a kink at 0, each times its weight, along the last axis."""
        return np.concatenate([(points[name] * w)[..., w > 0] for name, w in self.weights.items()], axis=-1)

    def _lasso(self, points: Params) -> Number:
        return np.abs(self._kinked_entries(points)).sum(axis=-1) if self.weights else 0.0

    def smooth_part(self, steps: Array) -> Array:
        points = self.coordinates.at(steps)
        return self.coordinates.model.loglik(self.coordinates.data, points) + self._lasso(points)

    def expand(self, basis: Array | None) -> Expansion:
        if not self.weights:
            return self.coordinates.expand(basis, self.noise)
        # Where a weight depends on other parameters a slight kink is left, whose error is in proportion to the step.
        basis = (STEP * np.eye(self.coordinates.size) if basis is None else basis) / (1 if self.noise else 30)
        return expand(self.smooth_part, self.coordinates.size, self.coordinates.data.count, basis, self.noise)

    def newton(self) -> tuple[Array, float, Array]:
        """The step, the gain that it predicts, and the eigenvalues of minus the Hessian."""
        local = self.local
        step, curvatures = local.newton(_LONGEST_STEP)
        if not self.weights:
            return step, local.gradient @ step / 2, curvatures
        entries = self._kinked_entries(self.coordinates.centre)
        jacobian = (self._kinked_entries(self.coordinates.at(np.eye(len(step)))) - entries).T
        step = proximal_step(local.gradient, local.hessian, entries, jacobian)
        step /= max(np.abs(step).max() / _LONGEST_STEP, 1.0)
        gain = local.gradient @ step + np.abs(entries).sum() - np.abs(entries + jacobian @ step).sum()
        return step, gain / 2, curvatures

    def at(self, steps: Array) -> Params:
        """The points that steps lead to, with a kinked entry that only rounding keeps from 0 put there."""
        points, centre = self.coordinates.at(steps), self.coordinates.centre
        for name, weights in self.weights.items():
            unit = np.abs(self.coordinates.at(np.eye(self.coordinates.size))[name] - centre[name]).max(axis=0)
            points[name] = np.where((weights > 0) & (np.abs(points[name]) < 1e-9 * unit), 0.0, points[name])[()]
        return points

    def curves_down(self, least_drop: float) -> bool:
        """Whether the curvature is real: it shows both in long steps and in short ones."""
        curvatures, axes = np.linalg.eigh(-self.local.hessian)
        reach = min(1.0, abs(curvatures[0]) ** -0.5)
        # Rounding can look smooth at any one step, but then a long step changes ℓ far less than it promises.
        changes = self.coordinates.loglik(np.outer(reach * np.array([-1, 1, -0.01, 0.01]), axes[:, 0])) - self.value
        allowed_gain = least_drop + 1e-12 * self.coordinates.data.count + abs(self.local.gradient @ axes[:, 0]) / 50
        if changes[2:].max() > allowed_gain:
            return False  # A point of inflection, as the skew normal has at a skewness of 0.
        if np.abs(changes).max() < max(0.02 * curvatures[0] * reach**2, least_drop):
            return False
        if self.weights:  # A kink can make a peak where the smooth part has none.
            return bool(changes.max() < 0)
        if self.local.smooth:
            return bool(curvatures[0] > 0)
        # With shorter steps a curved ridge looks smoother, but rounding error looks rougher.
        basis = self.local.basis(self.coordinates.data.count, self.noise)
        for near in map(self.expand, (basis / 8, basis / 64)):
            if not near.finite:
                continue
            step, curvatures = near.newton()
            if near.smooth and curvatures[0] > 0:  # Just beside a kink they are smooth too, but still rise.
                return bool(near.gradient @ step < 1e-7 * self.coordinates.data.count + least_drop)
        return False


class NewtonSearch:
    """One run of Newton's method. It is `stalled` if it ended because no step went up, as happens at a kink."""

    def __init__(self, model: Model, data: Data, held: Collection[str]) -> None:
        self.model, self.data, self.held = model, data, held
        self.kinked = not set(model.unpenalised.kinks) <= set(held)
        self.noise, self.steps, self.stalled = 0.0, 0, False
        self.here: _Quadratic | None = None
        self.step, self.gain, self.curvatures, self.trusts_step = np.zeros(0), np.inf, np.zeros(1), False

    def run(self, start: Params) -> Optimum:
        surface = Surface(self._expand, self._move, self._gives_up, self._solve, 1.0, _MOST_STEPS, np.inf)
        (last,) = surface.climb((start,)).point
        if self.here is None:
            self.stalled = True
            return Optimum(start, float(self.model.loglik(self.data, start)), DIVERGING)
        if self.model.escapes(last):
            return Optimum(last, float(self.model.loglik(self.data, last)), ESCAPED)
        status, params, value = self._status(self.here), self.here.coordinates.centre, float(self.here.value)
        on_spike = not self.kinked and self.curvatures[-1] > _SHARPEST_KINK * self.data.count
        self.stalled = status == DIVERGING and (self.stalled or self.steps < _MOST_STEPS) and not on_spike
        # ℓ may not see the gain of the last step, but the parameters still win digits.
        if last is not params and (reached := regular_loglik(self.model, self.data, last)) > value - 1e-7 - self.noise:
            params, value = last, float(reached)
        found = Optimum(params, value, status)
        return self._refined(found, self.here) if found.converged and self.here.local.roughness > _SKEWED else found

    def _refined(self, found: Optimum, here: _Quadratic) -> Optimum:
        """One more step by shorter differences. Where ℓ is far from quadratic, the usual ones bias its gradient."""
        coordinates = Coordinates(self.model, self.data, found.point, self.held)
        near = _Quadratic(coordinates, here.local.basis(self.data.count, self.noise) / 8, self.noise)
        if not near.local.finite:
            return found
        point = near.at(near.newton()[0])
        value = float(regular_loglik(self.model, self.data, point))
        return Optimum(point, value, CONVERGED) if value > found.value else found

    @property
    def _tolerance(self) -> float:
        return max(1e-9 * self.data.count, 3 * self.noise)

    def _expand(self, _: None, params: Params) -> tuple[Number, _Quadratic | None, None]:
        coordinates = Coordinates(self.model, self.data, params, self.held)
        if self.stalled or not (coordinates.size and self.model.contains(params)):
            return np.float64(-np.inf), None, None
        basis = self.here.local.basis(self.data.count, self.noise) if self.here else None
        quadratic = _Quadratic(coordinates, basis, self.noise)
        if not quadratic.local.finite or (self.here and not self.model.regular(self.data, params)):
            return np.float64(-np.inf), None, None
        return quadratic.value, quadratic, None

    def _solve(self, here: _Quadratic | None, _: None) -> Step:
        if here is None:
            return (), np.nan, np.nan, np.False_
        count, noisier = self.data.count, False
        if self.noise > 1e-12 * count or not (here.local.smooth or self.model.stable or self.kinked):
            noise = rounding_noise(here.smooth_part, here.coordinates.size)
            noisier, self.noise = noise > max(10 * self.noise, 1e-12 * count), noise
        self.step, self.gain, self.curvatures = here.newton()
        # A flat direction shows only in differences taken along it.
        if noisier or not (here.aligned or self.curvatures[0] > 1e-3 * self.curvatures[-1]):
            again = _Quadratic(here.coordinates, here.local.basis(count, self.noise), self.noise)
            here = again if again.local.finite else here
            self.step, self.gain, self.curvatures = here.newton()
        self.here, self.steps, length = here, self.steps + 1, np.linalg.norm(self.step)
        concave = bool(self.curvatures[0] > 0 and here.local.smooth)
        self.trusts_step = concave and length < 0.5
        return (self.step,), length, self.gain / self._tolerance, np.bool_(concave)

    def _move(self, params: Params, step: Array) -> tuple[Params]:
        """Take the whole Newton step near a maximum. Elsewhere, do a line search over several lengths of it."""
        assert self.here
        if self.trusts_step:
            self.trusts_step = False  # If the next call is from this point too, the step has failed.
            return (self.here.at(step),)
        points = self.here.at(_LENGTHS * step)
        values = np.where(self.model.overshoots(params, points), -np.inf, regular_loglik(self.model, self.data, points))
        step = _LENGTHS[values.argmax()] * step
        if not values.max() > self.here.value + 1e-14 * self.data.count:
            self.stalled = True
            return (params,)
        self.stalled = self.kinked and self.steps > _STEPS_AMONG_KINKS and np.abs(step).max() < 0.005
        return (self.here.at(step),)

    def _gives_up(self, params: Params) -> bool:
        on_spike = self.steps > 7 and self.curvatures[0] < 0 and self.curvatures[-1] > _SHARPEST * self.data.count
        return self.stalled or on_spike or self.model.escapes(params)

    def _status(self, here: _Quadratic) -> Status:
        length, count = np.linalg.norm(self.step), self.data.count
        if not self.gain < self._tolerance and length > 1e-3:
            return DIVERGING
        if not self.model.stable and not self.kinked:
            # A formula that cancels can be smooth at one spacing and a staircase at another.
            self.noise = max(self.noise, rounding_noise(here.smooth_part, here.coordinates.size, 1e-4))
        if self.noise > 1e-5 * count:
            return DIVERGING
        settled = length < (0.3 if self.noise > 1e-12 * count else 1e-3)
        if settled and here.curves_down(20 * self.noise):
            return CONVERGED
        return PLATEAU if length > 0.3 or abs(self.curvatures[0]) < max(1e-6 * count, 100 * self.noise) else DIVERGING
