"""An array of 50-digit numbers that works with NumPy's and scipy.special's ufuncs.

A density written with operators, ufuncs and `primitive`s runs on it unchanged, so each is written once.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
lazy import mpmath

from mlecheck.numerics import elimination
from mlecheck.numerics.types import Array

DIGITS = 50

# Python's own operators already do these on mpmath's numbers.
_OPERATORS = frozenset(
    {"add", "subtract", "multiply", "negative", "positive", "absolute", "square", "matmul", "maximum"}
    | {"minimum", "less", "less_equal", "greater", "greater_equal", "equal", "not_equal", "remainder"}
    | {"vecdot", "matvec", "vecmat"}
)
# NumPy hands these to LAPACK, which knows only floats.
_LINEAR_ALGEBRA: dict[Any, Callable[..., Any]] = {
    np.linalg.solve: elimination.solve,
    np.linalg.inv: elimination.inverse,
    np.linalg.det: elimination.determinant,
    np.linalg.slogdet: elimination.signed_log_determinant,
}


@cache
def context() -> Any:
    """Our own mpmath context: the global one belongs to the user."""
    mp = mpmath.MPContext()
    mp.dps = DIGITS
    return mp


def erfcx(mp: Any, a: Any) -> Any:
    """exp(a²) erfc(a). mpmath's erfc overflows on the largest floats, where two terms of its series do."""
    if abs(a) < 1e100:
        with mp.extraprec(2 * max(mp.mag(a), 0)):
            return mp.erfc(a) * mp.exp(a * a)
    return (1 - 0.5 / (a * a)) / (a * mp.sqrt(mp.pi)) if a > 0 else abs(a) * mp.inf


@cache
def _functions() -> dict[str, Callable[..., Any]]:
    mp = context()

    def divide(a: Any, b: Any) -> Any:
        return a / b if b else a * mp.inf

    def exp(a: Any) -> Any:
        # mpmath would spend minutes on the exponent of exp(1e300).
        return mp.exp(a if abs(a) < 1e18 else a * mp.inf)

    def gammaln(a: Any) -> Any:
        return mp.inf if a == 0 or a == mp.inf else mp.re(mp.loggamma(a))

    def logaddexp(a: Any, b: Any) -> Any:
        return a + mp.ln2 if a == b else max(a, b) + mp.log1p(exp(-abs(a - b)))

    def log_ndtr(a: Any) -> Any:
        log_tail = mp.ln(erfcx(mp, abs(a) / mp.sqrt(2)) / 2) - a * a / 2
        return log_tail if a < 0 else mp.log1p(-exp(log_tail))

    def power(a: Any, b: Any) -> Any:
        return mp.inf if a == 0 and b < 0 else mp.power(a, b)

    same = "sqrt cbrt log10 sin cos tan sinh cosh tanh erf erfc sign floor ceil hypot isnan isinf isfinite"
    return {name: getattr(mp, name) for name in [*same.split(), "gamma", "beta"]} | {
        "divide": divide,
        "reciprocal": lambda a: divide(mp.one, a),
        "power": power,
        "float_power": power,
        "fabs": abs,
        "exp": exp,
        "expm1": lambda a: mp.expm1(a) if abs(a) < 1 else exp(a) - 1,
        "log": mp.ln,
        "log1p": lambda a: mp.log1p(a) if abs(a) < 0.5 else mp.ln(1 + a),
        "log2": lambda a: mp.ln(a) / mp.ln2,
        "logaddexp": logaddexp,
        "arctan": mp.atan,
        "arctan2": mp.atan2,
        "arcsin": mp.asin,
        "arccos": mp.acos,
        "arcsinh": mp.asinh,
        "arctanh": mp.atanh,
        "gammaln": gammaln,
        "loggamma": gammaln,
        "betaln": lambda a, b: gammaln(a) + gammaln(b) - gammaln(a + b),
        "psi": mp.digamma,
        "xlogy": lambda a, b: a * mp.ln(b) if a else mp.zero,
        "xlog1py": lambda a, b: a * (mp.log1p(b) if abs(b) < 0.5 else mp.ln(1 + b)) if a else mp.zero,
        "expit": lambda a: 1 / (1 + exp(-a)),
        "log_expit": lambda a: -logaddexp(mp.zero, -a),
        "logit": lambda a: mp.ln(a) - mp.ln(1 - a),
        "ndtr": mp.ncdf,
        "log_ndtr": log_ndtr,
        "erfcx": lambda a: erfcx(mp, a),
        "i0": lambda a: mp.besseli(0, a),
        "i0e": lambda a: mp.besseli(0, a) * mp.exp(-abs(a)),
        "i1e": lambda a: mp.besseli(1, a) * mp.exp(-abs(a)),
        "gammainc": lambda a, b: mp.gammainc(a, 0, b, regularized=True),
        "gammaincc": lambda a, b: mp.gammainc(a, b, mp.inf, regularized=True),
        "betainc": lambda a, b, c: mp.betainc(a, b, 0, c, regularized=True),
    }


def _unwrap(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_unwrap(item) for item in value)
    return value.values if isinstance(value, Precise) else value


def _wrap(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_wrap(item) for item in value)
    return Precise(value) if np.asarray(value).dtype == object else value


def _each(function: Callable[..., Any], *inputs: Any) -> Any:
    """Apply a function of mpmath numbers to each element. Off the real line it gives NaN, as NumPy does."""
    mp = context()

    def real(*numbers: Any) -> Any:
        result = function(*numbers)
        return mp.nan if isinstance(result, mp.mpc) else result

    return np.frompyfunc(real, len(inputs), 1)(*(Precise(item).values for item in inputs))


class Precise(NDArrayOperatorsMixin):
    """Floats, taken as exact, and whatever is computed from them at 50 digits.

    Indexing gives a copy, never a view: assign with `a[i, j] = value`, and not with `a[i][j] = value`.
    """

    values: np.ndarray

    def __init__(self, values: Any) -> None:
        array = np.asarray(_unwrap(values))
        exact = array if array.dtype == object else array.astype(float)
        with np.errstate(invalid="ignore"):
            self.values = np.asarray(np.frompyfunc(context().convert, 1, 1)(exact), dtype=object)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        options.pop("out", None)  # `a += b` rebinds a to the result.
        if method in ("reduce", "accumulate", "reduceat"):
            pairwise = np.frompyfunc(_functions()[name], 2, 1) if name in _functions() else ufunc
            return _wrap(getattr(pairwise, method)(self.values, *inputs[1:], **options))
        if name in _OPERATORS:
            return _wrap(getattr(ufunc, method)(*(Precise(item).values for item in inputs), **options))
        if method != "__call__" or name not in _functions():
            return NotImplemented
        result = _each(_functions()[name], *inputs)
        return np.asarray(result, dtype=bool) if name.startswith("is") else Precise(result)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function in _LINEAR_ALGEBRA:
            return _wrap(_LINEAR_ALGEBRA[function](context(), *(Precise(item).values for item in args)))
        return _wrap(function(*_unwrap(args), **{key: _unwrap(value) for key, value in options.items()}))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        # Silently dropping to 16 digits would let a proof claim 50.
        raise TypeError("a high-precision array cannot become a NumPy array")

    def __getitem__(self, index: Any) -> Precise:
        return Precise(self.values[index])

    def __setitem__(self, index: Any, values: Any) -> None:
        self.values[index] = Precise(values).values[()]

    def __len__(self) -> int:
        return len(self.values)

    def __bool__(self) -> bool:
        return bool(self.values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def ndim(self) -> int:
        return self.values.ndim

    @property
    def size(self) -> int:
        return self.values.size

    @property
    def T(self) -> Precise:
        return Precise(self.values.T)

    @property
    def mT(self) -> Precise:
        return Precise(self.values.mT)

    def reshape(self, *shape: Any) -> Precise:
        return Precise(self.values.reshape(*shape))

    def copy(self) -> Precise:
        return Precise(self.values)

    def cumsum(self, axis: int | None = None) -> Precise:
        return Precise(self.values.cumsum(axis=axis))

    def max(self, axis: int | None = None, keepdims: bool = False) -> Precise:
        return Precise(np.max(self.values, axis, keepdims=keepdims))

    def min(self, axis: int | None = None, keepdims: bool = False) -> Precise:
        return Precise(np.min(self.values, axis, keepdims=keepdims))

    def mean(self, axis: int | None = None, keepdims: bool = False) -> Precise:
        return np.divide(self.sum(axis, keepdims), self.size if axis is None else self.shape[axis])

    def sum(self, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Precise:
        return Precise(np.sum(self.values, axis, keepdims=keepdims))

    def rounded(self) -> Any:
        """The nearest floats: an array of them, or one float if there are no axes."""
        return self.values.astype(float) if self.ndim else float(self.values)


def as_floats(values: Any) -> Array:
    """A column of the data as the floats that it was made from, for sorting or for use as an index."""
    return values.rounded() if isinstance(values, Precise) else values


def primitive(
    exact: Callable[..., Any], *, elementwise: bool = True
) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Give a careful float64 routine its plain definition, which runs when an argument is `Precise`.

    `exact(mp, *arguments)` gets the mpmath context, then single numbers, or whole object arrays if
    `elementwise` is false.
    """

    def decorate(fast: Callable[..., Array]) -> Callable[..., Array]:
        @wraps(fast)
        def dispatch(*arguments: Array | Precise) -> Any:
            if Precise not in map(type, arguments):
                return fast(*arguments)
            if elementwise:
                return Precise(_each(lambda *numbers: exact(context(), *numbers), *arguments))
            return Precise(exact(context(), *(Precise(item).values for item in arguments)))

        return dispatch

    return decorate
