"""Running a user's cofactor or determinant-gradient code on generated matrices."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mlecheck.cases.generation import derive, even_places
from mlecheck.derivatives.identity_check import IDENTITIES, Identity, explain, judge
from mlecheck.derivatives.matrices import LARGEST, REGIMES, Matrix
from mlecheck.numerics.types import Array
from mlecheck.record.types import Failure, Result, Status

_EACH_SIZE = 9
# Code that expands by minors takes m! steps, so sizes stop growing once one call takes this many seconds.
_SLOW = 0.05
_INVERSE = "it relies on the inverse, as det(A) · inv(A)ᵀ does, and a singular matrix has none."


def _attempt(
    function: Callable[..., Any], identity: Identity, matrix: Matrix
) -> tuple[Status, Failure | None, Array | None]:
    values = matrix.values
    try:
        answer = np.asarray(function(given := values.copy()), dtype=float)
    except Exception as error:
        return "fail", Failure(message=f"It raised {type(error).__name__}: {error}", x=values.tolist()), None
    answer = answer.reshape(1, 1) if answer.size == values.size == 1 else answer
    if answer.shape != values.shape:
        fault = f"It returned shape {answer.shape} for a matrix of shape {values.shape}."
    elif (given != values).any():
        fault = "It changed the matrix that it was given."
    else:
        return *judge(identity, matrix, answer), answer
    return "fail", Failure(message=fault, x=values.tolist()), None


def _run_regime(function: Callable[..., Any], result: Result, regime: str, seed: int) -> None:
    """Fill in a result from matrices of growing size, so that the first to fail is among the smallest."""
    identity, wrong = IDENTITIES[result.check], []
    salt = derive(seed, regime)
    for size, places in enumerate(even_places(_EACH_SIZE, LARGEST, salt), 1):
        drawn = [REGIMES[regime](np.random.default_rng([salt, size, *place]), size) for place in enumerate(places)]
        start = time.process_time()
        for matrix in drawn:
            status, failure, answer = _attempt(function, identity, matrix)
            result.cases += 1
            if status == "fail" and answer is not None:
                wrong.append((matrix, answer))
            if failure and result.status not in ("fail", status):
                result.status, result.failure = status, failure
        # Below 3 by 3, different mistakes give the same answers.
        if result.failure and result.status == "fail" and size > 2:
            result.failure.diagnosis = explain(identity, wrong) or (_INVERSE if regime == "singular" else None)
            return
        if 2 < size < LARGEST and time.process_time() - start > _SLOW * _EACH_SIZE:
            result.reason = f"it is slow, so no matrix was larger than {size} by {size}"
            return


def run_identity(function: Callable[..., Any], name: str, subject: str, seed: int) -> list[Result]:
    """A result for each regime in which the identity is defined."""
    results = []
    for regime in REGIMES:
        if regime != "singular" or not IDENTITIES[name].inverts:
            result = Result(subject=subject, family="matrices", check=name, regime=regime, status="pass", cases=0)
            _run_regime(function, result, regime, seed)
            results.append(result)
    return results
