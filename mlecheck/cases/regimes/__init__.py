"""The regimes, written over a model's parameter kinds and variables, so that a new model gets them all."""

from collections.abc import Iterator
from dataclasses import replace

from mlecheck.cases.regime import Regime
from mlecheck.cases.regimes import dtypes, keywords, magnitudes, sizes, values
from mlecheck.core.model import Model
from mlecheck.models.registry import get_model, model_names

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
        Regime(
            "slopes", None, applies=lambda model: "z" in model.keywords, keyword="z"
        ),  # A model's scenarios fill it.
    )
}


def regimes_of(model: Model) -> dict[str, Regime]:
    """The regimes that apply to a model, in order, each with the model's own scenarios for it."""
    regimes = {}
    for name in dict.fromkeys([*REGIMES, *(scenario.regime for scenario in model.scenarios)]):
        regime = REGIMES.get(name) or Regime(name, None)
        scenarios = tuple(scenario for scenario in model.scenarios if scenario.regime == name)
        build = regime.build if regime.applies(model) else None
        if scenarios:
            # A scenario and `build` vary different things, so N is all that their cases can be plotted against.
            regimes[name] = replace(regime, build=build, scenarios=scenarios, magnitude="N")
        elif build:
            regimes[name] = regime
    return regimes


def regime_names() -> Iterator[str]:
    """The name of every regime. Those that models add come last, since finding them imports every model."""
    yield from REGIMES
    added = (scenario.regime for name in model_names() for scenario in get_model(name).scenarios)
    yield from (name for name in dict.fromkeys(added) if name not in REGIMES)
