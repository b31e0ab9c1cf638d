"""The check of a user's own model against its simulator.

At the truth the score has mean zero, and its variance is the information. Both are tested through likelihood
ratios, which need no derivative, variance or normalising constant. Each test multiplies factors whose mean is at
most 1 under a right definition, so by Ville's inequality the product is rarely large, whatever the distribution.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.core.structures import OPAQUE, Rows
from mlecheck.core.words import described
from mlecheck.numerics.types import Array, Params

LOG_THRESHOLD = 23.0  # Each test errs with probability below exp(-23) = 10⁻¹⁰, and a run makes about a hundred.
_SIZES = (100, 1000, 32, 1000, 316)  # One for each true point. Large data shows a small bias.
_REPLICATES = 40
_MOST_AXES = 10  # Coordinates tested at each point, besides one of each parameter.
_PAIR_SIZE = 32
_FEWEST_PAIRS, _MOST_PAIRS = 200, 2000
_FACTORS = np.array([0.25, 0.5, 2.0, 4.0])  # By which ℓ may need to be multiplied. So may N.
_TOO_FLAT = (
    "changes too little with the parameters. It may take a mean in place of a sum, or a logarithm to another base "
    "than e, or be the likelihood itself and not its logarithm"
)
_TOO_SHARP = (
    "changes too much with the parameters. It may be a multiple of the log-likelihood, such as 2ℓ, or count data "
    "twice, or take dependent data as independent"
)
_PSEUDO = "If it is a partial, profile or composite likelihood, say pseudo=True"


def _steps(coordinates: Coordinates, directions: Array, length: float) -> Array:
    """Each direction, shortened until it spans about `length` standard errors, as the curvature of ℓ gives them."""
    shares, centre = np.full(len(directions), 0.1), coordinates.loglik(np.zeros(coordinates.size))
    for _ in range(4):
        steps = shares[:, None] * directions
        up, down = coordinates.loglik(np.array([steps, -steps]).reshape(-1, coordinates.size)).reshape(2, -1)
        change = np.nan_to_num(length / np.sqrt(np.abs(up + down - 2 * centre)), nan=0.0)
        shares = np.minimum(shares * np.clip(change, 0.1, 4.0), 1.0)
    return shares[:, None] * directions


def _undefined(model: Model, truth: Params, samples: list[Data], values: Array) -> str | None:
    """Rounding can make a right likelihood infinite on a few data sets, but not on many."""
    bad = ~np.isfinite(values)
    if bad.mean() <= 0.25:
        return None
    value = model.call_loglik(samples[bad.argmax()], truth)
    hint = "Look for the log of 0 or of a negative number"
    if value == -np.inf:
        hint = "Either simulate makes data that loglik rules out, or a product of probabilities underflows"
    return (
        f"loglik is {'NaN' if np.isnan(value) else value} at the true parameters, on {bad.sum()} of {len(samples)} "
        f"data sets simulated with n = {samples[0].size}. {hint}"
    )


def _score_flaw(model: Model, rng: Generator, truth: Params, samples: list[Data]) -> str | None:
    """A likelihood ratio against the truth has a mean of at most 1. The first data set only chooses the steps."""
    coordinates = Coordinates(model, samples[0], truth, model.end_points)
    owners = [name for name, place in coordinates.places.items() for _ in range(place.start, place.stop)]
    if not owners:
        return None
    one_of_each = [rng.integers(place.start, place.stop) for place in coordinates.places.values()]
    axes = np.unique([*one_of_each, *rng.permutation(coordinates.size)[:_MOST_AXES]])
    steps = _steps(coordinates, np.eye(coordinates.size)[axes], 1.0)
    points = coordinates.at(np.vstack([np.zeros(coordinates.size), steps, -steps]))
    values = np.array([model.loglik(data, points) for data in samples[1:]])
    gains = (values[:, 1:] - values[:, :1]).sum(axis=0)
    gains = np.where(gains < np.inf, gains, 0.0)  # A step that lands on a pole shows nothing.
    if not gains.max() > LOG_THRESHOLD:
        return None
    if np.nan_to_num(gains, neginf=-1e300).sum() > 0 and (gains.reshape(2, -1).sum(axis=0) >= 0).all():
        return (
            "loglik has its sign flipped: it is lowest at the true parameters. It must return the log-likelihood, "
            "and not the negative log-likelihood that a minimiser takes"
        )
    if all(np.array_equal(data.x, samples[0].x) for data in samples):
        return "simulate returns the same data every time. It must draw from the generator that it is given"
    axis = gains.argmax() % len(axes)
    name, scores = owners[axes[axis]], values[:, 1 + axis] - values[:, 1 + len(axes) + axis]
    if abs(scores.mean()) < 5 * scores.std() / np.sqrt(len(scores)):  # The score is only too widely spread.
        return f"the variance of the score is above the information, since loglik {_TOO_SHARP}. {_PSEUDO}"
    return (
        f"the score of {name} does not have mean zero: {len(values)} data sets simulated with n = {samples[0].size} "
        f"are {gains.max():.0f} nats more likely at {described({name: points[name][1 + gains.argmax()]})}. "
        "So simulate and loglik describe different models, or loglik drops a term that depends on a parameter"
    )


class _Pair(NamedTuple):
    """Two points in the ordinary ranges, close enough that data from one could pass for data from the other."""

    points: tuple[Params, Params]
    both: Params  # The same, as a batch.
    size: int


def _pair(model: Model, rng: Generator, truth: Params, other: Params, size: int) -> _Pair | None:
    coordinates = Coordinates(model, model.simulate(rng, size, truth), truth, model.end_points)
    if not coordinates.size or not coordinates.data.n:
        return None
    (step,) = _steps(coordinates, coordinates.step_to(other)[None], 2.5)
    return _Pair((truth, coordinates.at(step)), coordinates.at(np.outer([0, 1], step)), size)


def _information_flaw(model: Model, rng: Generator, pairs: list[_Pair]) -> str | None:
    """Let a coin choose which of two points makes the data. The log-odds of its choice is then the difference in ℓ.

    For near points this says that the variance of the score is the information. The test is whether some multiple
    of ℓ predicts the coin better than ℓ does. So may the mere sign of the difference, if ℓ is far too flat.
    """
    evidence = np.zeros(len(_FACTORS) + 3)
    for count in range(_MOST_PAIRS if pairs else 0):
        pair, coin = pairs[count % len(pairs)], rng.integers(2)
        data = model.simulate(rng, pair.size, pair.points[coin])
        values = model.loglik(data, pair.both) if data.n else np.zeros(2)
        odds = values[coin] - values[1 - coin]
        if np.isfinite(odds):
            rivals = np.array([*_FACTORS * odds, data.n * odds, np.sign(odds), -odds])
            evidence += special.log_expit(rivals) - special.log_expit(odds)
        if evidence.max() > LOG_THRESHOLD or (count >= _FEWEST_PAIRS and evidence.max() < 0):
            break
    if evidence.max() <= LOG_THRESHOLD:
        return None
    lead, best = "The variance of the score is not the information, since loglik", evidence.argmax()
    if best == len(evidence) - 1:
        return f"{lead} has its sign flipped. It must return the log-likelihood, and not its negative"
    if best >= len(_FACTORS) or _FACTORS[best] > 1:
        return f"{lead} {_TOO_FLAT}. {_PSEUDO}"
    return f"{lead} {_TOO_SHARP}. {_PSEUDO}"


def _structure_flaw(model: Model, rng: Generator, truth: Params, other: Params, data: Data) -> str | None:
    """Data that is cut or reordered as its structure allows must mean to the likelihood what the structure says."""

    def difference(rows: Array) -> float:
        part = data.take(rows)
        return model.call_loglik(part, truth) - float(model.loglik(part, other))

    if model.structure is OPAQUE or data.n < 4:
        return None
    rows, order = np.arange(data.n), rng.permutation(data.n)
    first, second = rows[: data.n // 2], rows[data.n // 2 :]
    if not isinstance(model.structure, Rows):
        if all(np.isfinite(model.call_loglik(data.take(run), truth)) for run in (first, second)):
            return None
        return "the data is declared a series, but loglik is not finite once a run is cut from one end"
    whole = difference(rows)
    margin = 1e-4 * (1 + abs(whole) + abs(model.call_loglik(data, truth)))
    if np.isfinite(whole) and not abs(difference(order) - whole) <= margin:
        return 'the data is declared independent rows, but loglik depends on their order. Try structure="series"'
    if np.isfinite(whole) and not abs(difference(first) + difference(second) - whole) <= margin:
        return (
            "the data is declared independent rows, but loglik is not the sum of its values on two halves of them. "
            "Either it takes a mean in place of a sum, or the rows are not independent and structure must be left out"
        )
    return None


def _ignored(model: Model, points: list[Params], samples: list[Data]) -> str | None:
    for name in model.parameters:
        batch = {name: np.array([point[name] for point in points])}
        pairs = zip(points, samples, strict=True)
        if np.ptp(batch[name], axis=0).any() and all(np.ptp(model.loglik(x, at | batch)) == 0 for at, x in pairs):
            return f"loglik does not depend on {name}, so no data can say what it is"
    return None


def model_flaw(model: Model, rng: Generator, points: list[Params]) -> str | None:
    """The first flaw found at these true points."""
    most = model.size_limit[0] // 5 if model.size_limit else max(_SIZES)
    others, firsts = [*points[1:], points[0]], []
    for truth, other, size in zip(points, others, _SIZES, strict=True):
        samples = [model.simulate(rng, min(size, most), truth) for _ in range(_REPLICATES)]
        if not (samples := [data for data in samples if data.n]):
            continue
        first = model.call_loglik(samples[0], truth)
        if np.isfinite(first) and abs(model.call_loglik(samples[0], truth) - first) > 1e-5 * (1 + abs(first)):
            return "loglik gives two values for the same data and parameters. It must not be random, or keep state"
        values = np.array([model.loglik(data, truth) for data in samples])
        # A point at which a few data sets have no finite ℓ is not tested further: the rest are not a fair sample.
        flaw = _undefined(model, truth, samples, values)
        if not flaw and np.isfinite(values).all():
            flaw = None if model.pseudo else _score_flaw(model, rng, truth, samples)
            flaw = flaw or _structure_flaw(model, rng, truth, other, samples[0])
        if flaw:
            return f"At {described(truth)}, {flaw}"
        firsts.append(samples[0])
    if not firsts:
        return "simulate returns only empty arrays"
    if len(firsts) == len(points) and (flaw := _ignored(model, points, firsts)):
        return flaw
    if model.pseudo:
        return None
    pairs = (_pair(model, rng, truth, other, _PAIR_SIZE) for truth, other in zip(points, others, strict=True))
    return _information_flaw(model, rng, list(filter(None, pairs)))
