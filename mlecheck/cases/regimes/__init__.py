"""The regimes, written over parameter kinds and supports, so that a new family gets them all."""

from mlecheck.cases.draft import Regime
from mlecheck.cases.regimes import design, dtypes, keywords, magnitudes, sizes, values
from mlecheck.families.family import Family

REGIMES = {
    regime.name: regime
    for regime in (
        sizes.ORDINARY,
        sizes.SMALL,
        sizes.LARGE,
        magnitudes.UNITS,
        magnitudes.OFFSET,
        magnitudes.SHAPE,
        values.BOUNDARY,
        values.TIES,
        dtypes.DTYPES,
        values.OUTLIERS,
        *keywords.REGIMES,
    )
}


def regimes_of(family: Family) -> dict[str, Regime]:
    """The regimes that apply to a family, in order."""
    regimes = design.REGIMES if family.regression else REGIMES.values()
    return {regime.name: regime for regime in regimes if regime.applies(family)}
