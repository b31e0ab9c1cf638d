"""Each statement behind the core estimators, against a route that shares no code with it."""

import math
from fractions import Fraction
from typing import NamedTuple

import exact_matrices as exact
import mpmath
import numpy as np
import pytest
from exact_matrices import fractions
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate

from mlecheck import NoMaximum, UsageError, maths
from mlecheck.record.assemble import assemble
from mlecheck.record.types import Statement

mp = mpmath.MPContext()
mp.dps = 50


@pytest.fixture
def holds(mlecheck_record):
    """Run `error(case)` on generated cases, hold each to `limit`, and report the statement."""

    def holds(name, text, route, cases, error, limit=1e-12, count=100):
        errors = []

        @settings(max_examples=count)
        @given(cases)
        def run(case):
            errors.append(float(error(case)))
            assert errors[-1] <= limit

        run()
        statement = Statement(
            name=name, text=text, route=route, cases=len(errors), worst_error=max(errors), limit=limit
        )
        mlecheck_record(assemble([], seed=0, statements=[statement]))

    return holds


def relative(found, expected, scale=None):
    """The largest error as a share of `scale`, which is by default the largest expected value."""
    found, expected = np.asarray(found, dtype=float), np.asarray(expected, dtype=float)
    assert found.shape == expected.shape
    scale = np.abs(expected).max() if scale is None else np.asarray(scale, dtype=float)
    return (np.abs(found - expected) / np.maximum(scale, 1e-300)).max()


def seeded(build, *sizes):
    """Cases that `build(rng, *sizes)` simulates, with sizes from the given ranges."""
    draws = st.tuples(st.integers(0, 2**32), *(st.sampled_from(size) for size in sizes))
    return draws.map(lambda drawn: build(np.random.default_rng(drawn), *drawn[1:]))


def tosses(rng, n, heads_in_ten):
    return (rng.random(n) < heads_in_ten / 10).astype(int), 1 / (1 + math.exp(rng.uniform(-12, 12)))


def measurements(rng, n, unit, offset):
    sd = 10.0 ** (unit - 9) * rng.uniform(1, 10)
    mean = sd * 10.0**offset * rng.normal()
    return rng.normal(mean, sd, n), mean + sd * rng.normal(), sd * rng.uniform(0.3, 3)


def definite(rng, m):
    root = rng.normal(size=(m, m + 2))
    matrix = root @ root.T * 10 ** rng.uniform(-3, 3)
    return (matrix + matrix.T) / 2


def vectors(rng, m, spare):
    """N = m + spare rows, and a precision matrix."""
    return rng.normal(size=(m + spare, m)) * 10 ** rng.uniform(-2, 2), definite(rng, m)


class Scaled(NamedTuple):
    """A non-symmetric `core` whose rows and columns are multiplied by powers of two, which is exact."""

    core: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @property
    def scales(self):
        return np.outer(self.rows, self.columns)

    @property
    def matrix(self):
        return self.core * self.scales

    @property
    def volume(self):
        return self.rows.prod() * self.columns.prod()

    def sensitivity(self, order):
        """The most that a minor of this order moves for each unit of relative change in the core."""
        values = np.linalg.svd(self.core, compute_uv=False)
        return values[0] * values[: order - 1].prod() if order else 1.0


def scaled(rng, m, bits, lost=0):
    core = rng.normal(size=(m, m))
    if lost:
        rank = max(m - lost, 0)
        core = (rng.integers(-4, 5, (m, rank)) @ rng.integers(-4, 5, (rank, m))).astype(float)
    return Scaled(core, *2.0 ** rng.integers(-bits, bits + 1, (2, m)))


SIZES = range(1, 13)
COINS = seeded(tosses, range(1, 41), range(11))
NORMALS = seeded(measurements, range(2, 41), range(19), range(7))
VECTORS = seeded(vectors, range(1, 7), range(3, 12))
INVERTIBLE = seeded(scaled, SIZES, (0, 30))
ANY_RANK = seeded(scaled, SIZES, (0, 30), (0, 1, 2))


def product(x, p):
    return math.prod(p ** int(value) * (1 - p) ** int(1 - value) for value in x)


def normal_loglik(x, mean, sd):
    return mp.log(mp.fprod(mp.npdf(value, mean, sd) for value in x))


def exact_form(matrix, x):
    return fractions(x) @ fractions(matrix) @ fractions(x)


def precision_loglik(x, matrix):
    """From the density, which is defined for a matrix that is not symmetric too."""
    normaliser = mp.sqrt(mp.convert(exact.det(matrix)) / (2 * mp.pi) ** len(matrix))
    return mp.log(mp.fprod(normaliser * mp.exp(-mp.convert(exact_form(matrix, row)) / 2) for row in x))


def slope(function, matrix, direction, step=Fraction(1, 2**60)):
    """A central difference along `direction`, with exact arguments."""
    matrix, change = fractions(matrix), fractions(direction) * step
    return (function(matrix + change) - function(matrix - change)) / (2 * step)


def slopes(function, matrix, **options):
    units = np.eye(matrix.size).reshape(-1, *matrix.shape)
    return np.reshape([slope(function, matrix, unit, **options) for unit in units], matrix.shape)


def test_bernoulli_likelihood_is_the_product_of_the_probabilities(holds):
    def error(case):
        x, p = case
        return max(
            relative(maths.bernoulli_likelihood(x, p), product(x, Fraction(p))),
            relative(maths.bernoulli_likelihood(x[0], p), product(x[:1], Fraction(p))),
        )

    holds("B1", "The likelihood is the product of pˣ(1−p)¹⁻ˣ", "exact fractions", COINS, error)


def test_bernoulli_loglik_is_the_log_of_the_product_and_peaks_with_it(holds):
    def error(case):
        x, p = case
        grid = [Fraction(k, len(x)) for k in range(len(x) + 1)]
        peak = max(grid, key=lambda q: maths.bernoulli_loglik(x, float(q)))
        assert peak == max(grid, key=lambda q: product(x, q))
        return relative(maths.bernoulli_loglik(x, p), mp.log(product(x, mp.mpf(p))))

    text = "ℓ(p) = Σ [x log p + (1−x) log(1−p)] is the log of that product, and peaks at the same p"
    holds("B2", text, "the product at 50 digits", COINS, error)


def test_bernoulli_score_is_the_derivative_of_the_loglik(holds):
    def error(case):
        x, p = case
        expected = mp.diff(lambda q: mp.log(product(x, q)), p)
        return relative(maths.bernoulli_score(x, p), expected, (x.sum() + len(x) * p) / (p * (1 - p)))

    holds("B3", "dℓ/dp = (Σx − Np) / (p(1−p))", "differences at 50 digits", COINS, error)


def test_bernoulli_mle_is_the_peak_of_the_likelihood_even_at_an_end(holds):
    def error(case):
        x, _ = case
        grid = (Fraction(k, 3 * len(x)) for k in range(3 * len(x) + 1))
        return relative(maths.bernoulli_mle(x), max(grid, key=lambda q: product(x, q)))

    holds("B4", "p̂ = Σx / N, also when that is 0 or 1", "a search in exact fractions", COINS, error)


def test_normal_loglik_is_the_log_of_the_product_of_densities(holds):
    def error(case):
        expected = normal_loglik(*case)
        return relative(maths.normal_loglik(*case), expected, abs(expected) + len(case[0]))

    text = "ℓ(μ, σ) = −(N/2) log 2π − N log σ − Σ(x−μ)² / (2σ²)"
    holds("N1", text, "mpmath's density at 50 digits", NORMALS, error)


def test_normal_score_is_the_gradient_and_vanishes_at_the_mle(holds):
    def gradient(x, mean, sd):
        by_mean = mp.diff(lambda t: normal_loglik(x, mean + t * sd, sd), 0)
        by_variance = mp.diff(lambda t: normal_loglik(x, mean, sd * mp.sqrt(1 + t)), 0)
        return np.array([by_mean, by_variance], dtype=float) / len(x)

    def error(case):
        x, _, sd = case
        score = np.multiply(maths.normal_score(*case), [sd, sd * sd]) / len(x)
        best_mean, best_sd = maths.normal_mle(x)
        # The mean can be no nearer than its own rounding.
        rounding = 1 + abs(best_mean) / best_sd
        return max(relative(score, gradient(*case), 1), *abs(gradient(x, best_mean, best_sd)) / rounding)

    text = "∂ℓ/∂μ and ∂ℓ/∂σ² vanish at μ̂ = Σx / N and σ̂² = Σ(x−μ̂)² / N"
    holds("N2", text, "differences at 50 digits", NORMALS, error, count=50)


def test_quadratic_form_in_two_dimensions_is_the_polynomial(holds):
    def error(numbers):
        a, b, c, x, y = fractions(numbers)
        terms = [a * x * x, 2 * b * x * y, c * y * y]
        return relative(maths.quadratic_form([[a, b], [b, c]], [x, y]), sum(terms), sum(map(abs, terms)))

    cases = seeded(lambda rng: rng.normal(size=5) * 10 ** rng.uniform(-3, 3, 5))
    holds("G1", "(x, y) A (x, y)ᵀ = ax² + 2bxy + cy²", "exact fractions", cases, error)


def test_principal_axes_make_the_form_a_sum_of_squares_and_keep_areas(holds):
    def error(case):
        (x, *_), matrix = case
        values, axes = maths.principal_axes(matrix)
        return max(
            relative(values @ (axes.T @ x) ** 2, exact_form(matrix, x), values.max() * (x @ x)),
            relative(abs(exact.det(axes)), 1),
            relative(axes.T @ axes, np.eye(len(x))),
        )

    text = "Along A's eigenvectors the form is λ₁u² + λ₂v², and det P = ±1"
    holds("G2", text, "exact fractions", VECTORS, error)


def test_product_of_the_eigenvalues_is_the_determinant(holds):
    def error(case):
        found = maths.det_by_eigenvalues(case.core)
        return relative(found, exact.det(case.core), case.sensitivity(len(case.core)))

    holds("G3", "det A is the product of the eigenvalues", "exact elimination", ANY_RANK, error)


def test_gaussian_integral_matches_quadrature(holds):
    def error(matrix):
        # The trapezoid rule converges geometrically here. The grid spans ten sds, in steps of half the least.
        reach, step = 10 * np.sqrt(np.diag(np.linalg.inv(matrix))), 0.5 / np.sqrt(np.diag(matrix))
        axes = [np.arange(-far, far, short) for far, short in zip(reach, step, strict=True)]
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        values = np.exp(-np.einsum("...i,ij,...j", points, matrix, points) / 2)
        for axis in reversed(axes):
            values = integrate.trapezoid(values, axis)
        return relative(maths.gaussian_integral(matrix), values)

    text = "exp(−xᵀAx / 2) integrates to (2π)^(m/2) / √det A"
    holds("G4", text, "quadrature for m = 1 and 2", seeded(definite, (1, 2)), error)


def test_precision_loglik_is_the_log_of_the_product_of_densities(holds):
    def error(case):
        expected = precision_loglik(*case)
        return relative(maths.precision_loglik(*case), expected, abs(expected) + case[0].size)

    text = "ℓ(A) = −(Nm/2) log 2π + (N/2) log det A − ½ Σ xᵀAx"
    holds("G5", text, "the product of densities at 50 digits", VECTORS, error)


def test_expansion_along_any_row_is_the_determinant(holds):
    def error(case):
        m = len(case.core)
        found = [maths.det_by_row(case.matrix, row) for row in range(m)]
        return relative(found, [exact.det(case.matrix)] * m, case.sensitivity(m) * case.volume)

    holds("D1", "det A = Σₖ aᵢₖ Cᵢₖ along any row i", "exact elimination", ANY_RANK, error)


def test_det_gradient_matches_exact_differences_at_any_rank_and_scale(holds):
    def error(case):
        # The determinant is linear in each entry, so a difference is its derivative.
        expected = slopes(exact.det, case.core, step=1) * case.volume / case.scales
        scale = case.sensitivity(len(case.core) - 1) * case.volume / case.scales
        return relative(maths.det_gradient(case.matrix), expected, scale)

    text = "∂ det A / ∂A = C, also for a singular A"
    holds("D2", text, "differences in exact fractions", ANY_RANK, error, count=60)


def test_cofactors_over_the_determinant_are_the_inverse(holds):
    def error(case):
        found = maths.inverse_by_cofactors(case.matrix) * case.scales.T
        return relative(found, exact.inverse(case.core)) / np.linalg.cond(case.core)

    holds("D3", "A⁻¹ = Cᵀ / det A", "exact Gauss-Jordan elimination", INVERTIBLE, error, count=60)


def test_logdet_gradient_gives_the_slope_in_any_direction(holds):
    def error(case):
        case, direction = case
        terms = maths.logdet_gradient(case.matrix) * direction * case.scales
        expected = slope(lambda a: mp.log(abs(mp.convert(exact.det(a)))), case.matrix, direction * case.scales)
        return relative(terms.sum(), expected, abs(terms).sum() * np.linalg.cond(case.core))

    cases = seeded(lambda rng, m, bits: (scaled(rng, m, bits), rng.normal(size=(m, m))), SIZES, (0, 30))
    holds("D4", "∂ log |det A| / ∂A = (A⁻¹)ᵀ", "differences at 50 digits", cases, error)


def test_quadratic_form_gradient_matches_exact_differences(holds):
    def error(case):
        (x, *_), matrix = case
        expected = slopes(lambda a: exact_form(a, x), np.triu(matrix), step=1)
        return relative(maths.quadratic_form_gradient(x), expected)

    holds("D5", "∂ (xᵀAx) / ∂A = xxᵀ", "differences in exact fractions", VECTORS, error, count=50)


def test_det_of_the_inverse_is_the_reciprocal(holds):
    def error(case):
        expected = exact.det(exact.inverse(case.core)) / Fraction(case.volume)
        return relative(maths.det_of_inverse(case.matrix), expected) / np.linalg.cond(case.core)

    holds("D6", "det(S⁻¹) = 1 / det S", "exact inversion", INVERTIBLE, error, count=50)


def test_precision_score_gives_the_slope_in_any_direction(holds):
    def error(case):
        x, matrix, direction = case
        terms = maths.precision_score(x, matrix) * direction
        expected = slope(lambda a: precision_loglik(x, a), matrix, direction)
        return relative(terms.sum(), expected, abs(terms).sum() * np.linalg.cond(matrix))

    cases = seeded(lambda rng, m, n: (*vectors(rng, m, n), rng.normal(size=(m, m))), range(1, 7), range(9))
    holds("M1", "∂ℓ/∂A = (N/2)(A⁻¹)ᵀ − ½ Σ xxᵀ", "differences at 50 digits", cases, error, count=60)


def test_precision_mle_inverts_the_second_moments_and_is_a_maximum(holds):
    def error(case):
        x, other = case
        found = maths.precision_mle(x)
        nearby = found + 1e-6 * other * np.linalg.norm(found) / np.linalg.norm(other)
        assert precision_loglik(x, found) > precision_loglik(x, nearby)
        expected = exact.inverse(fractions(x).T @ fractions(x) / len(x))
        return relative(found, expected) / np.linalg.cond(found)

    cases = seeded(vectors, range(1, 7), range(9))
    holds("M2", "With mean zero, Â = S⁻¹ where S = Σ xxᵀ / N", "exact fractions", cases, error, count=60)


def test_mvnormal_mle_is_the_mean_and_the_scatter_over_n(holds):
    def error(x):
        mean, cov = maths.mvnormal_mle(x)
        rows = fractions(x)
        centre = rows.sum(axis=0) / len(x)
        scatter = rows.T @ rows / len(x) - np.outer(centre, centre)
        return max(relative(mean, centre, abs(x).max()), relative(cov, scatter))

    cases = seeded(lambda rng, m, n, far: vectors(rng, m, n)[0] + 10.0**far, range(1, 7), range(1, 9), range(7))
    holds("M3", "μ̂ = Σx / N and Ŝ = Σ(x−μ̂)(x−μ̂)ᵀ / N", "exact fractions", cases, error)


@given(seeded(vectors, range(2, 7), [0]))
def test_too_few_points_have_no_maximum(case):
    x, _ = case
    with pytest.raises(NoMaximum):
        maths.precision_mle(x[1:])
    with pytest.raises(NoMaximum):
        maths.mvnormal_mle(x)


def test_tied_gradient_is_the_slope_when_both_entries_move():
    matrix = np.array([[2.0, 1.0, 0.0], [1.0, 3.0, -1.0], [0.0, -1.0, 5.0]])
    expected = slopes(lambda lower: exact.det(np.tril(lower) + np.tril(lower, -1).T), matrix)
    assert relative(np.tril(maths.tied_gradient(maths.det_gradient(matrix))), expected) < 1e-14


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (maths.cofactors, [np.ones((2, 3))], "square"),
        (maths.cofactors, [[[np.nan]]], "finite"),
        (maths.principal_axes, [[[1, 2], [3, 4]]], "symmetric"),
        (maths.gaussian_integral, [[[1, 2], [2, 1]]], "positive definite"),
        (maths.inverse_by_cofactors, [[[1, 2], [2, 4]]], "singular"),
        (maths.logdet_gradient, [[[1, 2], [2, 4]]], "singular"),
        (maths.det_of_inverse, [[[1, 2], [2, 4]]], "determinant is 0"),
        (maths.det_by_row, [np.eye(2), 2], "row"),
        (maths.quadratic_form, [np.eye(2), [1, 2, 3]], "coordinates"),
        (maths.bernoulli_score, [[0, 1], 1], "strictly between"),
        (maths.bernoulli_loglik, [[0, 2], 0.5], "0 or 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(function, arguments, cause):
    with pytest.raises(UsageError, match=cause):
        function(*arguments)
