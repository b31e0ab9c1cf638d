"""Cumulative link models: the class of y is the interval between cut points in which x · coef + error falls."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.ordered import Ordered
from mlecheck.models.regression._classes import ClassRegression, class_weights, labels
from mlecheck.models.regression._design import Coefficients, predictor, usable_unit
from mlecheck.models.regression._ordered_objective import Centred, CumulativeLink, ErrorLaw, class_ends
from mlecheck.numerics.types import Array, Number, Params


class OrderedRegression(ClassRegression):
    """P(y ≤ k) = F(cuts[k] - x · coef). A subclass gives F, as the `law` of the error."""

    parameters = {"coef": Coefficients(intercept=False), "cuts": Ordered(None, ordinary=(-1.5, 1.5))}
    keywords = ("weights", "offset", "fixed")
    intercept = False
    dims = (1, 5)
    needs = "no column of x may be constant or depend on the others, and they must not put the classes in order"

    law: ErrorLaw

    def terms(self, data: Data, params: Params) -> Array:
        eta, y = predictor(data, self.for_each_row(params)["coef"]), labels(data)
        ends = class_ends(params["cuts"])
        if y.ndim == 1:
            lower, upper = np.take(ends, y, axis=-1), np.take(ends, y + 1, axis=-1)
        else:  # Each data set of a batch has its own cuts.
            lower, upper = np.take_along_axis(ends, y, axis=-1), np.take_along_axis(ends, y + 1, axis=-1)
        return self.law.log_between(lower - eta, upper - eta)

    def respond(self, rng: Generator, design: Data, params: Params) -> Data:
        eta = predictor(design, params["coef"])
        latent = eta + self.law.quantile(rng.random(eta.shape))
        return replace(design, y=np.searchsorted(params["cuts"], latent).astype(float))

    def class_count(self, params: Params) -> int:
        return params["cuts"].shape[-1] + 1

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        return {"coef": (data.dim,), "cuts": (int(data.y.max()),)}

    def draw_for_classes(self, levels: Mapping[str, float], rng: Generator, dim: int, count: int) -> Params:
        lengths = {"coef": dim, "cuts": count - 1}
        return {name: kind.draw(levels[name], rng, lengths[name]) for name, kind in self.parameters.items()}

    def add_to_predictor(self, params: Params, name: str, constant: Number) -> Params:
        return params | {"cuts": params["cuts"] - constant} if "cuts" in params else params

    def with_rare_class(self, params: Params, label: int, factor: float) -> Params:
        shares = np.diff(np.exp(self.law.log_cdf(class_ends(params["cuts"]))))
        shares[label] *= factor
        return params | {"cuts": self._cuts_for(shares)}

    def _cuts_for(self, weights: Array) -> Array:
        """The cuts that give the classes these weights where the predictor is 0."""
        below, above = weights.cumsum()[:-1], weights[::-1].cumsum()[-2::-1]
        # The smaller tail keeps its digits.
        return np.where(below < above, 1, -1) * self.law.quantile(np.minimum(below, above) / weights.sum())

    # The maximum.

    def objective(self, data: Data, fixed: Params) -> CumulativeLink:
        return CumulativeLink(self.law, data, fixed)

    def start(self, data: Data, fixed: Params) -> Params:
        coef = fixed.get("coef", np.zeros(data.dim))
        weights = class_weights(data)
        cuts = self._cuts_for(weights) + data.mean(predictor(data, coef))
        return {"coef": coef, "cuts": cuts if weights.all() else cuts * np.nan}

    def separation(self, data: Data, fixed: Params) -> tuple[Array, Array, Sequence[int]]:
        """A row gains as the cut above it rises past its predictor, and as the cut below it falls."""
        y, count = labels(data), int(data.y.max())
        above, below = np.flatnonzero(y < count), np.flatnonzero(y > 0)
        parts, columns = list[Array](), list[int]()
        if "coef" not in fixed:
            parts.append(-(data.x if "cuts" in fixed else data.derived(Centred).x)[np.append(above, below)])
            columns += range(data.dim)
        if "cuts" not in fixed:
            parts.append(np.eye(count)[np.append(y[above], y[below] - 1)])
            columns += [-1] * count
        return np.hstack(parts), np.repeat([1.0, -1.0], [len(above), len(below)]), columns

    def units(self, data: Data, params: Params) -> Params:
        return {"coef": usable_unit(data.derived(Centred).unit, data)}

    def carried_along(self, data: Data, centre: Params, point: Params) -> Params:
        """The cuts follow the mean predictor. Otherwise a column far from zero would be collinear with them."""
        return {"cuts": ((point["coef"] - centre["coef"]) @ data.derived(Centred).mean)[..., None]}

    def other_informations(self, data: Data, params: Params, free: Collection[str]) -> Iterator[tuple[str, Array]]:
        # Each row in every class, weighted by its probability there.
        count = self.class_count(params)
        every = replace(data.take(np.tile(np.arange(data.n), count)), y=np.arange(count).repeat(data.n) * 1.0)
        weights = np.exp(self.terms(every, params)) * every.row_weights
        yield "the expected information", -self.derivatives(replace(every, weights=weights), params, free)[1]

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        coef, cuts = best["coef"], best["cuts"]
        yield "the signs of coef are reversed. Here P(y ≤ k) = F(cuts[k] - x · coef).", best | {"coef": -coef}
        yield "the classes are taken in the reverse order.", {"coef": -coef, "cuts": -cuts[::-1]}
        steps: dict[str, Callable[[Array], Array]] = {"steps": np.positive, "logs of the steps": np.log}
        for words, change in steps.items():
            text = f"after the first, cuts holds the {words} between the cut points. Return the points themselves."
            yield text, best | {"cuts": np.append(cuts[0], change(np.diff(cuts)))}
        text = "the cuts are those of centred columns. Add the mean of x · coef to them."
        yield text, best | {"cuts": cuts - data.mean(data.x @ coef)}
        yield from super().mistakes(data, best, answer)
