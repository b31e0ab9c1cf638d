"""Hypothesis strategies for the cases that mlecheck itself uses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from hypothesis import strategies as st

from mlecheck.cases.case import Case
from mlecheck.cases.draft import Recipe
from mlecheck.cases.plan import Plan
from mlecheck.cases.regime import compatible
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope, Span
from mlecheck.core.kinds.interval import Range
from mlecheck.core.model import Model
from mlecheck.errors import UsageError, unknown
from mlecheck.models.registry import get_model
from mlecheck.numerics.types import Array


def places(width: int, count: int) -> st.SearchStrategy[Array]:
    """For each of `count` cases a row of `width` places, such as a `Recipe` holds.

    They are bytes, because Hypothesis mixes numbers from the user's modules into those that it draws.
    """
    size = count * width
    return st.binary(min_size=size, max_size=size).map(lambda drawn: np.frombuffer(drawn, "uint8").reshape(count, -1))


def cases(
    family: str | Model,
    *regimes: str,
    regime: str | None = None,
    truth: st.SearchStrategy[Mapping[str, Any]] | None = None,
    sizes: Span | None = None,
    dims: Span | None = None,
    ranges: Mapping[str, Range] | None = None,
) -> st.SearchStrategy[Case]:
    """Data sets, each with its true parameters (`truth`) and its maximum (`best`).

    They are ordinary, or hard in each of the `regimes` at once. `truth` is a strategy of your own for some or all of
    the true parameters. Call a fitter as `fit(*case.args, **case.keywords)`, and `case.gap(answer)` is how far it falls
    short. Every case has a maximum that floats can hold.
    """
    model, scope = get_model(family), Scope(sizes, dims, ranges or {})
    scope.validate(model)
    available, names = regimes_of(model), [*regimes, *filter(None, [regime])] or ["ordinary"]
    for name in set(names) - available.keys():
        raise unknown(f"regime for {model.name}", name, available)
    chosen = tuple(available[name] for name in dict.fromkeys(names))
    if not compatible(chosen):
        raise UsageError(f"no data set is {' and '.join(names)} at once")

    def make(rows: Array, given: Mapping[str, Any]) -> Case | None:
        for name in given.keys() - model.parameters.keys():
            raise unknown(f"{model.name} parameter", name, model.parameters)
        point = {name: np.asarray(value, dtype=float)[()] for name, value in given.items()}
        # Drawn seeds repeat, so the simulation is seeded by all the draws together.
        salt = int.from_bytes(rows.tobytes())
        return Plan(model, scope, chosen, Recipe.of(rows[0].tolist()), salt, truth=point).case()

    made = st.builds(make, places(Recipe.width(model), 1), st.just({}) if truth is None else truth)
    return made.filter(lambda case: case is not None)  # type: ignore[return-value]
