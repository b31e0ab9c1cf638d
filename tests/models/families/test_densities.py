"""Each registered family's density, tails, sampler, score and information agree with outside sources."""

import numpy as np
import pytest
import textbook
from catalogue import FAMILIES, draw, each, truth
from scipy import integrate, stats

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model
from mlecheck.numerics.precise import Precise

pytestmark = pytest.mark.usefixtures("quiet")
ABSURD = (1e-90, 1e-27, 1e-8, 1e8, 1e27, 1e90)


@pytest.fixture
def quiet():
    with np.errstate(all="ignore"):
        yield


def scalar(family):
    return not family.support.ndim


def truths(family):
    return [truth(family, 0.2), truth(family, 0.6), truth(family, 0.75, extreme=True)]


def assert_textbook(family, x, params, rel=1e-11):
    found = np.fmax(family.terms(Data(x, family.support.ndim), params), -np.inf)
    wanted = np.array(textbook.log_densities(family.name, x, params), float)
    np.testing.assert_allclose(found, wanted, rtol=rel, atol=rel, err_msg=str(params))


def quadrature(family, params):
    """Points, in order, and the probability that each stands for."""
    if family.support.discrete:
        x = np.arange(family.support.low, min(family.support.high, 20_000) + 1.0)
        return x, np.exp(family.logpdf(x, **params))
    # Gauss's rule between neighbouring draws; beyond them, on stretches that grow or shrink towards each end.
    draws, (nodes, weights) = np.unique(draw(family, 300, params)), np.polynomial.legendre.leggauss(12)
    low, high = (-np.pi, np.pi) if family.name == "von_mises" else (family.support.low, family.support.high)
    if family.scipy and family.name != "von_mises":
        low, high = family.scipy.distribution.support(**family.scipy.keywords(params))
    steps, kinks = 2.0 ** np.arange(-150, 150, 0.5), [params[name] for name in family.kinks]
    cuts = np.concatenate([draws, kinks, low + steps, high - steps, draws[0] - steps, draws[-1] + steps])
    cuts = np.unique(cuts[(cuts > low) & (cuts < high)])
    half = np.diff(cuts)[:, None] / 2
    x = (cuts[:-1, None] + half * (1 + nodes)).ravel()
    return x, np.nan_to_num((half * weights).ravel() * np.exp(family.logpdf(x, **params)))


def test_every_family_has_a_textbook_density():
    assert textbook.DENSITIES.keys() == {family.name for family in FAMILIES}


@each()
def test_density_is_the_textbooks(family):
    for params in truths(family):
        assert_textbook(family, draw(family, 6, params), params, rel=1e-8 if family.support.ndim else 1e-11)


@each()
def test_density_keeps_forty_digits_in_high_precision(family):
    params = truth(family)
    x = np.array([[0.125, 0.25, 0.625]]) if family.support.ndim else draw(family, 3)
    found = family.terms(Data(Precise(x), family.support.ndim), {k: Precise(v) for k, v in params.items()})
    other = {name: value * (1 + 2.0**-20) for name, value in params.items()}
    moved = family.terms(Data(Precise(x), family.support.ndim), {k: Precise(v) for k, v in other.items()})
    # A constant such as log 2π is a float, and drops out of every gap.
    before, after = (textbook.log_densities(family.name, x, point) for point in (params, other))
    for change, old, new in zip((moved - found).values, before, after, strict=True):
        assert change == -np.inf == new or abs(textbook.mp.mpf(change) - (new - old)) < 1e-40


@each(lambda family: scalar(family) and family.name != "categorical")
def test_density_is_exact_at_absurd_parameters(family):
    params, x = truth(family), draw(family, 3)
    points = [params | {name: np.float64(sign * size)} for name in params for size in ABSURD for sign in (1, -1)]
    for point in filter(family.contains, points):
        assert_textbook(family, x, point)


@each(scalar)
def test_density_is_exact_far_in_the_tails(family):
    x = np.array([0.0, 1.0, 800.0, -800.0, 1 - 2.0**-53, *ABSURD, *np.negative(ABSURD), 1e160])
    x = x[family.support.contains(x) & ((abs(x) < 2) | (family.name not in ("categorical", "von_mises")))]
    assert_textbook(family, x, truth(family))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("gamma", {"shape": 1e10, "scale": 3e-10}),
        ("inverse_gamma", {"shape": 1e10, "scale": 3e10}),
        ("nakagami", {"shape": 1e10, "scale": 3.0}),
        ("beta", {"a": 1e10, "b": 3e10}),
        ("dirichlet", {"alpha": np.array([1e10, 3e10, 2e9])}),
        ("poisson", {"rate": 1e12}),
        ("negative_binomial", {"mean": 1e10, "size": 1e11}),
        ("von_mises", {"loc": 1.0, "kappa": 1e10}),
    ],
)
def test_density_is_exact_at_the_mode_where_vast_terms_cancel(name, params):
    family = get_model(name)
    assert_textbook(family, draw(family, 5, params), params, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "params", "limit", "theirs"),
    [
        ("student_t", {"df": np.inf, "loc": 1.0, "scale": 2.0}, "normal", {"mean": 1.0, "sd": 2.0}),
        ("negative_binomial", {"mean": 3.0, "size": np.inf}, "poisson", {"rate": 3.0}),
        ("gev", {"loc": 1.0, "scale": 2.0, "xi": 0.0}, "gumbel", {"loc": 1.0, "scale": 2.0}),
        ("gpd", {"scale": 2.0, "xi": 0.0}, "exponential", {"scale": 2.0}),
        ("gpd", {"scale": 7.0, "xi": -1.0}, "uniform", {"low": 0.0, "high": 7.0}),
    ],
)
def test_density_at_a_limit_is_that_of_the_limiting_family(name, params, limit, theirs):
    x = np.array([0.0, 1.0, 7.0, 9.0])
    wanted = np.array(textbook.log_densities(limit, x, theirs), float)
    np.testing.assert_allclose(get_model(name).logpdf(x, **params), wanted, rtol=1e-12)


@each(lambda family: family.scipy)
def test_density_and_tails_are_those_of_the_scipy_counterpart(family):
    params, x = truth(family), draw(family, 50)
    frozen = family.scipy.distribution(**family.scipy.keywords(params))
    theirs = {"logpdf": "logpmf" if family.support.discrete else "logpdf", "logsf": "logsf", "logcdf": "logcdf"}
    for ours, name in theirs.items():
        if function := getattr(family, ours):
            np.testing.assert_allclose(function(x, **params), getattr(frozen, name)(x), rtol=1e-9, atol=1e-11)


@each(lambda family: family.scipy or family.parametrisations)
def test_other_names_for_the_parameters_read_back(family):
    params = truth(family)
    again = [parametrisation.read(parametrisation.write(params)) for parametrisation in family.parametrisations]
    for point in [*again, family.scipy.read(**family.scipy.write(**params))]:
        for name, value in params.items():
            np.testing.assert_allclose(point[name], value, rtol=1e-12)


@each(lambda family: family.logsf and not family.end_points)
def test_tails_stay_exact_where_they_underflow(family):
    """Against the density integrated outwards from the point, in units of its own rate of fall."""
    params, x = truth(family), draw(family, 50)
    middle, edge, checked = np.median(x), family.support.low, 0
    far = {1: middle + np.ptp(x) * 2.0 ** np.arange(0, 900, 0.25)}
    far[-1] = 2 * middle - far[1] if edge == -np.inf else middle * 2.0 ** -np.arange(1, 900, 0.25)
    for side, tail in ((1, family.logsf), (-1, family.logcdf)):
        heights = np.where(family.support.contains(far[side]), family.logpdf(far[side], **params), -np.inf)
        for at in far[side][(heights < -800) & (heights > -np.inf)][:1]:
            top = family.logpdf(at, **params)
            length = abs(1e-6 * at / (family.logpdf(at * (1 + 1e-6), **params) - top))

            def ratio(t, at=at, top=top, step=side * length):
                value = np.float64(at + t * step)
                return np.exp(family.logpdf(value, **params) - top) if value > edge else 0.0

            reach = (at - edge) / length if side < 0 else np.inf
            area = integrate.quad(ratio, 0, reach if reach < 200 else np.inf, epsrel=1e-10)[0]
            assert tail(at, **params) == pytest.approx(top + np.log(area) + np.log(length), abs=1e-6)
            checked += 1
    if not checked:
        assert family.logcdf(np.float64(1e-300), **params) > -np.inf


@each(scalar)
def test_density_integrates_to_one_and_the_sampler_follows_it(family):
    for params in truths(family)[:2]:
        x, mass = quadrature(family, params)
        assert mass.sum() == pytest.approx(1, abs=1e-6)
        draws = np.sort(draw(family, 50_000, params, seed=5))
        below = mass.cumsum() - (0 if family.support.discrete else mass / 2)
        distance = np.abs(np.searchsorted(draws, x, "right") / len(draws) - below).max()
        assert distance < stats.kstwobign.isf(1e-6) / len(draws) ** 0.5


@each(lambda family: family.support.ndim)
def test_vector_density_integrates_to_one_over_its_samplers_draws(family):
    """The mean of f(x | other) / f(x | true) is 1 if the sampler follows f and both integrate alike."""
    params, x = truth(family), draw(family, 100_000)
    coordinates = Coordinates(family, Data(x, 1), params)
    for step in 0.15 * np.eye(coordinates.size):
        ratios = np.exp(family.logpdf(x, **coordinates.at(-step)) - family.logpdf(x, **params))
        assert abs(ratios.mean() - 1) < 5 * stats.sem(ratios)


def scores(coordinates, step=1e-5):
    """Each observation's score in the chart's coordinates, by differences."""
    up, down = (
        coordinates.model.terms(coordinates.data, coordinates.at(side * np.eye(coordinates.size)))
        for side in (step, -step)
    )
    return (up - down) / (2 * step)


@each(lambda family: family.score)
def test_score_is_the_slope_of_the_weighted_likelihood(family):
    for params in truths(family):
        data = Data(draw(family, 20, params), family.support.ndim, weights=np.linspace(0.5, 2, 20))
        coordinates, score = Coordinates(family, data, params), family.score(data, **params)
        pulled = [
            kind.chain_rule(params[name], score[name], coordinates.units.get(name))
            for name, kind in family.parameters.items()
        ]
        np.testing.assert_allclose(np.concatenate(pulled), data.total(scores(coordinates)), rtol=1e-5, atol=1e-3)


@each(lambda family: family.information)
def test_information_is_the_variance_of_the_score(family):
    for params in (truth(family, 0.45), truth(family, 0.6)):
        x, mass = (
            quadrature(family, params) if scalar(family) else (draw(family, 100_000, params), np.full(100_000, 1e-5))
        )
        data = Data(x[mass > 1e-20], family.support.ndim, weights=3 * mass[mass > 1e-20])
        slopes = scores(Coordinates(family, data, params))
        wanted = (slopes * data.weights) @ slopes.T
        sizes = np.sqrt(np.outer(np.diag(wanted), np.diag(wanted)))
        found = family.information(data, **params)
        np.testing.assert_allclose(found / sizes, wanted / sizes, atol=1e-4 if scalar(family) else 0.06)


def test_von_mises_score_keeps_its_digits_at_a_vast_concentration():
    score = get_model("von_mises").score(Data(np.array([0.5])), loc=0.5, kappa=1e17)
    assert score["kappa"] == pytest.approx(0.5e-17, rel=1e-12, abs=0)
