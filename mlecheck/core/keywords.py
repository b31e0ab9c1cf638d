"""The keywords that describe how data was collected. A model names those that it takes."""

from typing import Any, TypedDict


class DataKeywords(TypedDict, total=False):
    """All but `window` have one entry for each observation."""

    weights: Any  # ℓ is the weighted sum of each observation's log-likelihood.
    censored: Any  # True where the value is right-censored.
    upper: Any  # Value i lies between its own entry and upper[i].
    window: tuple[float | None, float | None] | None  # Values outside it could not have been seen.
    entry: Any  # Row i was watched only from entry[i] on.
    offset: Any  # It is added to the linear predictor.
    groups: Any  # The whole number that labels each row's group.
    z: Any  # The design matrix of the random effects.


# Every name that a subject's signature may use, beyond its data.
KEYWORDS = (*DataKeywords.__annotations__, "fixed")
