"""The regimes, written over a model's parameter kinds and variables, so that a new model gets them all."""

from collections.abc import Iterator
from dataclasses import replace

from mlecheck.cases.regime import Regime, Stage, Step
from mlecheck.cases.regimes import dtypes, keywords, magnitudes, sizes, values
from mlecheck.cases.regimes.like import LIKE
from mlecheck.core.model import Model
from mlecheck.models.registry import get_model, model_names

CROSSED = Regime("crossed", summary="Two or three of the other regimes at once: every pair, and keywords in threes.")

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
        Regime("slopes", keyword="z", summary="Random slopes beside the random intercept."),  # Scenarios fill it.
        CROSSED,
        LIKE,
    )
}


def regimes_of(model: Model) -> dict[str, Regime]:
    """The single regimes that apply to a model, in order, each with the model's own scenarios among its steps."""
    regimes = {}
    for name in dict.fromkeys([*REGIMES, *(scenario.regime for scenario in model.scenarios)]):
        regime = REGIMES.get(name) or Regime(name)
        general = [step for step in regime.steps if step.applies(model)]
        stage = Stage.KEYWORD_SCENARIO if regime.keyword else Stage.SCENARIO
        # A scenario is chosen as often as the general steps together.
        share = sum(step.share for step in general if not step.widened) or 1
        own = [Step.of(one, stage) for one in model.scenarios if one.regime == name]
        own = [step if step.widened else replace(step, share=share) for step in own]
        if general or own:
            # A scenario and a general step vary different things, so N is all that both can be plotted against.
            regimes[name] = replace(regime, steps=(*general, *own), magnitude="N" if own else regime.magnitude)
    return regimes


def regime_names() -> Iterator[str]:
    """The name of every regime. Those that models add come last, since finding them imports every model."""
    yield from REGIMES
    added = (scenario.regime for name in model_names() for scenario in get_model(name).scenarios)
    yield from (name for name in dict.fromkeys(added) if name not in REGIMES)
