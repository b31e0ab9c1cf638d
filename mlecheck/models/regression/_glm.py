"""Regressions with a concave ℓ and no scale: Newton's method, and the test for separation."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Scenario
from mlecheck.core.support import BINARY
from mlecheck.models.regression._design import Coefficients
from mlecheck.models.regression._monotone import is_monotone
from mlecheck.models.regression._regression import Regression
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten

_MOST_STEPS = 200
_PILOT = 2000  # Rows whose fit starts that of a much larger sample.


class GeneralisedLinear(Regression):
    """ℓ has a maximum unless a direction of `coef` improves some observations for ever and harms none."""

    parameters = {"coef": Coefficients()}

    @abstractmethod
    def derivatives(self, y: Array, eta: Array) -> tuple[Array, Array]:
        """Each log-density's slope in eta, and minus its curvature."""

    @abstractmethod
    def sides(self, y: Array) -> Array:
        """The end of the line, 1 or -1, at which eta fits each y best, or 0 where that eta is finite."""

    @abstractmethod
    def first_guess(self, y: Array) -> Array:
        """An eta for each y alone."""

    @property
    def siblings(self) -> dict[str, str]:  # type: ignore[override]
        others = [name for name in ("logit", "probit", "poisson_regression", "linear") if name != self.name]
        return {name: f"the fit of the {name} family" for name in others}

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("boundary", self._rare, long=True))

    def _rare(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Responses that are nearly all on one edge of the support."""
        side = rng.choice((-1, 1)) if self.support.high < np.inf else -1
        truth = truth | {"coef": np.append(side * (2 + 2.5 * hardness), truth["coef"][1:])}
        return self.respond(rng, data, truth), truth

    def separation(self, data: Data, fixed: Params) -> tuple[Array, Array, Sequence[int]]:
        return data.x, self.sides(data.y), [-1, *range(1, data.dim)]

    def score(self, data: Data, coef: Array) -> Params:
        return {"coef": data.total(data.x.T * self.derivatives(data.y, data.x @ coef)[0])}

    def estimate(self, data: Data, fixed: Params) -> Params:
        if fixed:
            return fixed
        # In orthonormal columns the Hessian is as well conditioned as the weights, whatever the design.
        unit = whiten(data.x, data.weights)[1]
        columns = unit.mT @ data.x.mT
        y, weights = data.y[..., None, :], None if data.weights is None else data.weights[..., None, :]
        point, shown, hopeless = self._newton(columns, y, weights)
        if not shown.all():
            kept = np.broadcast_to(True if data.weights is None else data.weights > 0, data.y.shape)
            for at in map(tuple, np.argwhere(~shown[..., 0])):
                if hopeless[at] or is_monotone(columns[at].T[kept[at]], self.sides(data.y[at][kept[at]])):
                    point[at] = np.nan
        return {"coef": (point @ unit.mT)[..., 0, :]}

    def _start(self, columns: Array, weighted: Array, y: Array, weights: Array) -> Array:
        guess = self.first_guess(y) @ weighted.mT
        every = y.shape[-1] // _PILOT
        if every < 4:
            return guess
        # Scaled so that the fewer rows are about orthonormal too.
        scale = every**0.5
        few = None if weights is None else weights[..., ::every]
        pilot, shown, _ = self._newton(columns[..., ::every] * scale, y[..., ::every].copy(), few)
        # Rows that the pilot has not seen may lie so far out that it is wild there.
        tame = np.abs((pilot * scale - guess) @ columns).max(axis=-1) < 10
        return np.where((shown & tame)[..., None], pilot * scale, guess)

    def _newton(self, columns: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
        """The highest point, whether it shows that there is a maximum, and whether it shows there is none.

        Vectors are matrices of one row, so that `@` runs over the batch.
        """
        sides = self.sides(y)
        weighted = columns if weights is None else columns * weights
        small = 1e-10 * (1.0 if weights is None else weights.mean(axis=-1))
        # Under separation the Hessian becomes singular, and the steps must still be solved for.
        diagonal = np.eye(columns.shape[-2])
        stiffer, floor = 1 + 1e-14 * diagonal, 1e-100 * diagonal
        point = self._start(columns, weighted, y, weights)
        eta = point @ columns
        slopes, bends = self.derivatives(y, eta)
        gradient = slopes @ weighted.mT
        for count in range(_MOST_STEPS):
            hessian = (weighted * bends) @ columns.mT
            step = np.linalg.solve(hessian * stiffer + floor, gradient.mT).mT
            change = step @ columns
            moving = np.vecdot(step, gradient) > small
            if count > 5:
                moving &= (sides * eta).min(axis=-1) <= 0
            if not moving.any():
                break
            for _ in range(_MOST_STEPS):
                ahead = eta + change
                slopes, bends = self.derivatives(y, ahead)
                gradient = slopes @ weighted.mT
                # ℓ is concave, so a step gains if it ends uphill or is too short to change the curvature.
                uphill = np.vecdot(step, gradient) >= 0
                if uphill.all() or not (long := ~uphill & (np.abs(change).max(axis=-1) > 0.5)).any():
                    break
                step = np.where(long[..., None], step / 2, step)
                change = step @ columns
            point, eta = point + step, ahead
        # The slopes that a last step predicts sum to 0 against every column. If each still points to its own
        # side, no direction can separate the data. A curvature lost in rounding spoils the prediction.
        shown = (np.abs(sides * bends * change) <= np.abs(slopes) / 2).all(axis=-1) & ~moving
        curvatures = np.linalg.eigvalsh(np.where(shown[..., None], hessian, 0.0))
        shown &= curvatures[..., :1] > 1e-9 * curvatures[..., -1:]
        return point + step, shown, ~((sides * eta).min(axis=-1) <= 0)


class Binary(GeneralisedLinear):
    """A response of 0 or 1."""

    support = BINARY
    needs = "the columns of x must be independent, and no plane may separate the 0s from the 1s"

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("boundary", self._nearly_separated, long=True))

    def _nearly_separated(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Responses that the regressors nearly separate."""
        truth = {"coef": truth["coef"] * log_uniform(hardness, 2, 10)}
        return self.respond(rng, data, truth), truth

    def sides(self, y: Array) -> Array:
        return 2 * y - 1

    def first_guess(self, y: Array) -> Array:
        return self.sides(y) * (1.1 / np.sqrt(self.precision(0.0)))
