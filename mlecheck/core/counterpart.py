"""A family's counterpart in scipy.stats, and scipy's own fit of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
lazy from scipy import optimize, special, stats

from mlecheck.numerics.types import Array, Params


def shape_names(distribution: Any) -> list[str]:
    """The names of the shapes of one of scipy's distributions, in its order."""
    return (distribution.shapes or "").replace(",", " ").split()


def _simplex_search(objective: Callable[[Array], float], bounds: Array, integrality: Array | None = None) -> Any:
    """An optimiser for `scipy.stats.fit`, whose default is twenty times slower and keeps a size whole."""
    low, high = np.array(bounds, dtype=float).T
    free = np.eye(len(low))[low < high]

    def within_bounds(logits: Array) -> Array:
        return low + (high - low) * special.expit(logits @ free)

    corners = -2 * np.eye(len(free) + 1, len(free), k=-1)
    options = {"initial_simplex": corners, "xatol": 1e-3, "fatol": 1e-5}
    found = optimize.minimize(
        lambda logits: objective(within_bounds(logits)), corners[0], method="Nelder-Mead", options=options
    )
    return optimize.OptimizeResult(found, x=within_bounds(found.x))


@dataclass(frozen=True)
class Counterpart:
    """The same distribution in scipy.stats.

    `write(**params)` gives scipy's keywords, and `read(**keywords)` our parameters. `held` are the keywords
    that the family lacks, at the values that its fit must keep. `bounds(x)` is for `scipy.stats.fit`, the
    only fit that discrete distributions have. A `slow` fit is run on ten cases a task.
    """

    name: str
    write: Callable[..., Params]
    read: Callable[..., Params]
    held: Mapping[str, float] = field(default_factory=dict)
    bounds: Callable[[Array], Mapping[str, tuple[float, float]]] | None = None
    slow: bool = True

    @classmethod
    def renaming(cls, name: str, names: Mapping[str, str], **options: Any) -> Counterpart:
        """A counterpart that differs only in the names of its parameters. `names` maps ours to scipy's."""
        return cls(
            name,
            lambda **ours: {theirs: ours[own] for own, theirs in names.items()},
            lambda **theirs: {own: theirs[other] for own, other in names.items()},
            **options,
        )

    @property
    def distribution(self) -> Any:
        return getattr(stats, self.name)

    def keywords(self, params: Params) -> Params:
        return {**self.write(**params), **self.held}

    def fit(self, x: Array) -> Params:
        """scipy's own estimate, called as its docs say."""
        if self.bounds is not None:
            found = stats.fit(self.distribution, x, self.bounds(x), optimizer=_simplex_search).params._asdict()
        else:
            values = self.distribution.fit(x, **{f"f{name}": value for name, value in self.held.items()})
            found = dict(zip([*shape_names(self.distribution), "loc", "scale"], values, strict=True))
        free = found.keys() - self.held.keys() - ({"loc"} if self.bounds else set())
        return self.read(**{name: found[name] for name in free})
