"""Checking hand-written derivatives."""

import math
import secrets
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from typing import Any

from mlecheck.core.kinds.interval import Kind
from mlecheck.derivatives.gradient_check import GLOSSARY
from mlecheck.derivatives.gradient_run import Derivatives, run_gradient
from mlecheck.derivatives.identity_check import IDENTITIES
from mlecheck.derivatives.identity_run import run_identity
from mlecheck.derivatives.matrices import REGIMES
from mlecheck.engine.arithmetic import own_arithmetic
from mlecheck.engine.versions import versions
from mlecheck.errors import UsageError, unknown
from mlecheck.models.user.signatures import require_names
from mlecheck.record.assemble import assemble
from mlecheck.record.types import Result
from mlecheck.views.report import Report

MOST_ENTRIES = 1000


def _shape(name: str, kind: Kind, dim: int | Mapping[str, int]) -> tuple[int, ...]:
    if kind.shape or not kind.ndim:
        return kind.shape or ()
    size = dim.get(name) if isinstance(dim, Mapping) else dim
    if not isinstance(size, Integral) or size < 1:
        raise UsageError(f"dim must give {name} a size of 1 or more, not {size!r}")
    return kind.shape_for(int(size))


def _report(
    run: Callable[[str, int], list[Result]], function: Any, seed: int | None, glossary: dict[str, str]
) -> Report:
    seed = secrets.randbits(31) if seed is None else seed
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"the seed must be a whole number from 0 up, not {seed!r}")
    # Overflow far from a point is expected, and must not become an error under the user's filters.
    with own_arithmetic(), warnings.catch_warnings(action="ignore"):
        results = run(getattr(function, "__name__", type(function).__name__), int(seed))
    return Report(assemble(results, int(seed), glossary=glossary, versions=versions()))


def check_gradient(
    f: Callable[..., Any],
    grad: Callable[..., Mapping[str, Any]],
    parameters: Mapping[str, Kind],
    hessian: Callable[..., Any] | None = None,
    seed: int | None = None,
    *,
    dim: int | Mapping[str, int] = 3,
) -> Report:
    """Test `grad(**params)`, a mapping by parameter name, against differences of `f(**params)`.

    `parameters` maps each name to its kind, such as `Scale()`, whose ordinary range the points come from.
    `dim` is the size of vectors and matrices whose kind has no `size`: one for all, or one for each by name.
    `hessian` gives a matrix over the parameters in order, or a mapping read as `[a][b]` or `[a, b]`.
    """
    named = isinstance(parameters, Mapping) and all(isinstance(kind, Kind) for kind in parameters.values())
    if not named or not parameters:
        raise UsageError(f"parameters must map names to kinds, as {{'sd': mlecheck.Scale()}}, not {parameters!r}")
    shapes = {name: _shape(name, kind, dim) for name, kind in parameters.items()}
    if (entries := sum(map(math.prod, shapes.values()))) > MOST_ENTRIES:
        raise UsageError(
            f"the parameters hold {entries:,} numbers, and the limit is {MOST_ENTRIES:,}. Lower dim, or their sizes"
        )
    functions = {"f": f, "grad": grad} | ({} if hessian is None else {"hessian": hessian})
    for role, function in functions.items():
        require_names(role, function, (), parameters)
    return _report(partial(run_gradient, Derivatives(functions, parameters, shapes)), grad, seed, GLOSSARY)


def check_identity(fn: Callable[[Any], Any], identity: str, seed: int | None = None) -> Report:
    """Test `fn(A)` as the "cofactor" matrix, the "det_gradient" or the "logdet_gradient" of A."""
    if not isinstance(identity, str) or identity not in IDENTITIES:
        raise unknown("identity", identity, IDENTITIES)
    require_names("fn", fn, ("A",), {})
    glossary = {name: build.__doc__ or "" for name, build in REGIMES.items()}
    glossary[identity] = IDENTITIES[identity].sentence
    return _report(partial(run_identity, fn, identity), fn, seed, glossary)
