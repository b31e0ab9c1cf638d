"""What a library's fitted object says: one file for each library, named after the package that is imported.

Its `read(result, ...)` gives a `Reading`, for `mlecheck.verify`. Its `estimate(result)` gives only the parameters under
our names, and the library's adapter uses that too. So these files also run on Python 3.9. They import neither
mlecheck nor the library.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from ...reply import Unusable

PACKAGES = ("arch", "hmmlearn", "lifelines", "scipy", "sklearn", "statsmodels")


@dataclass
class Reading:
    """The problem that a library solved, and its answer. Points are dicts under our model's names."""

    model: str
    columns: dict[str, Any]  # x, and any y and keywords.
    params: dict[str, Any]
    write: Callable[[dict], Any]  # A point in the library's own names and order.
    start: Callable[[dict], dict[str, Any]] | None = None  # The keywords that make the library start from a point.
    fixed: dict[str, Any] = field(default_factory=dict)
    penalty: Callable[..., Any] | None = None
    profiled: tuple[str, ...] = ()  # Parameters that the library documents as not being maximum-likelihood estimates.
    notes: list[str] = field(default_factory=list)

    loglik: float | None = None  # The library's own, at `params` and without any penalty.
    loglik_is_earlier: bool = False  # It is from before a last step, which can only have raised it.
    constant: float = 0.0  # What the library's ℓ has beyond ours.

    # What may explain a failure.
    rule: str | None = None  # The settings that stop its search.
    stopped: str | None = None  # A sentence, if it is known that no search ran to its end.
    # Where its ℓ is known only to approximate ours: a sentence on that, and its ℓ at a point.
    approximation: tuple[str, Callable[[dict], float]] | None = None
    floor: tuple[str, Callable[[dict], dict]] | None = None  # A sentence on a floor, and what that makes of a point.
    # A sentence on an option that the object does not record, and with which the fit could be right after all.
    unrecorded: str | None = None


def refuse(result: Any, option: str, advice: str = "") -> NoReturn:
    raise Unusable(
        f"cannot judge this {type(result).__name__}: mlecheck has no model for {option}. "
        + (advice or "You can state its likelihood with mlecheck.define_model")
    )


def class_name(instance: Any, package: str, known: Collection[str]) -> str:
    """The name of one of the library's own classes. A subclass could have any likelihood, so it is refused."""
    kind = type(instance)
    if kind.__module__.partition(".")[0] != package or kind.__name__ not in known:
        advice = f"It reads {', '.join(known)}. For any other, name the model yourself: verify(family, x, params)"
        refuse(instance, f"the class {kind.__module__}.{kind.__name__}", advice)
    return kind.__name__


def require_options(result: Any, options: Mapping[str, Any], understood: Collection[str], only: Mapping) -> None:
    """Refuse each option that is set, unless it is `understood` or has the value that `only` gives for it."""
    for name, value in options.items():
        if name in understood or value is None or (name in only and np.all(value == only[name])):
            continue
        refuse(result, f"{name}={value!r}" if np.isscalar(value) else name)


def require_fitted(result: Any, attribute: str, **data: Any) -> None:
    """Refuse an estimator that was never fitted, or that comes without the data that it does not keep."""
    name = type(result).__name__
    if not hasattr(result, attribute):
        raise Unusable(f"this {name} has not been fitted. Pass what its fit returns")
    if any(value is None for value in data.values()):
        raise Unusable(f"a {name} does not keep its data, so pass that too: verify(result, {', '.join(data)})")


def with_whole_responses(reading: Reading, log_factor: Callable[[Any], Any] | None = None) -> Reading:
    """For shares and rates, which libraries fit with the likelihoods of whole numbers.

    Each response is split between the whole numbers on either side of it, with weights that keep its mean: 2.25 is
    three quarters of a 2 and one quarter of a 3. ℓ is linear in the response, but for a term that has no parameter
    in it. That term is `log_factor(y)`, so only `constant` changes.
    """
    y = np.asarray(reading.columns["y"], dtype=float)
    below = np.floor(y)
    if (y == below).all() or not np.isfinite(y).all() or y.min() < 0:
        return reading
    weights = 1.0 if reading.columns.get("weights") is None else reading.columns["weights"]
    parts = np.concatenate([weights * (below + 1 - y), weights * (y - below)])
    kept = parts != 0
    rows, whole = np.tile(np.arange(len(y)), 2)[kept], np.concatenate([below, below + 1])[kept]
    columns = {name: column[rows] for name, column in reading.columns.items() if column is not None}
    reading.columns = {**columns, "y": whole, "weights": parts[kept]}
    if log_factor:
        reading.constant += np.sum(weights * log_factor(y)) - parts[kept] @ log_factor(whole)
    return reading


def poisson_log_factor(y: Any) -> Any:
    """The term of a Poisson's ℓ that has no parameter in it."""
    from scipy.special import gammaln

    return -gammaln(y + 1)


def matching_order(returned: Any, means: Any) -> Any:
    """The order of components, given by their means, that is nearest to the library's own."""
    from scipy.optimize import linear_sum_assignment

    first, second = (np.reshape(one, (len(means), -1)) for one in (returned, means))
    distances = np.square(first[:, None] - second).sum(axis=-1)
    return linear_sum_assignment(np.nan_to_num(distances))[1]
