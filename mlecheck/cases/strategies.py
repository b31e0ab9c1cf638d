"""Hypothesis strategies for the cases that mlecheck itself uses."""

from collections.abc import Mapping

from hypothesis import strategies as st

from mlecheck.cases.case import Case
from mlecheck.cases.draft import TOP, Recipe
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope, Span
from mlecheck.errors import unknown
from mlecheck.families.family import Family
from mlecheck.families.kinds import Range
from mlecheck.families.registry import get_family


def recipes(family: Family) -> st.SearchStrategy[Recipe]:
    """Places in the ranges of N, of the regime's magnitude and of each true parameter, and a seed."""
    places = st.tuples(*[st.integers(0, TOP)] * (4 + len(family.parameters)))
    return places.map(lambda drawn: Recipe(drawn[0], drawn[1], drawn[2], drawn[3], drawn[4:]))


def cases(
    family: str | Family,
    regime: str = "ordinary",
    *,
    sizes: Span | None = None,
    dims: Span | None = None,
    ranges: Mapping[str, Range] | None = None,
) -> st.SearchStrategy[Case]:
    """Data sets of one regime, each with its true parameters (`truth`) and its maximum (`best`).

    Call a fitter as `fit(*case.args, **case.keywords)`. Every case has a maximum that floats can hold.
    """
    model, scope = get_family(family), Scope(sizes, dims, ranges or {})
    scope.validate(model)
    regimes = regimes_of(model)
    if regime not in regimes:
        raise unknown(f"regime for {model.name}", regime, regimes)
    made = recipes(model).map(lambda recipe: regimes[regime].case(model, recipe, scope))
    return made.filter(lambda case: case is not None)  # type: ignore[return-value]
