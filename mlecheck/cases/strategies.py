"""Hypothesis strategies for the cases that mlecheck itself uses."""

from collections.abc import Mapping

import numpy as np
from hypothesis import strategies as st

from mlecheck.cases.case import Case
from mlecheck.cases.draft import Recipe
from mlecheck.cases.plan import Plan
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope, Span
from mlecheck.core.kinds.interval import Range
from mlecheck.core.model import Model
from mlecheck.errors import unknown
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
    regime: str = "ordinary",
    *,
    sizes: Span | None = None,
    dims: Span | None = None,
    ranges: Mapping[str, Range] | None = None,
) -> st.SearchStrategy[Case]:
    """Data sets of one regime, each with its true parameters (`truth`) and its maximum (`best`).

    Call a fitter as `fit(*case.args, **case.keywords)`. Every case has a maximum that floats can hold.
    """
    model, scope = get_model(family), Scope(sizes, dims, ranges or {})
    scope.validate(model)
    regimes = regimes_of(model)
    if regime not in regimes:
        raise unknown(f"regime for {model.name}", regime, regimes)

    def make(rows: Array) -> Case | None:
        # Drawn seeds repeat, so the simulation is seeded by all the draws together.
        return Plan(
            model, scope, (regimes[regime],), Recipe.of(rows[0].tolist()), int.from_bytes(rows.tobytes())
        ).case()

    made = places(Recipe.width(model), 1).map(make)
    return made.filter(lambda case: case is not None)  # type: ignore[return-value]
