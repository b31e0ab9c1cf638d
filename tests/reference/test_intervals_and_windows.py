"""`upper` and `window`, against distribution functions written out in mpmath."""

import mpmath
import numpy as np
import pytest
from own_models import own

import mlecheck
from mlecheck.models.registry import get_model

mp = mpmath.MPContext()
mp.dps = 1000  # Enough to subtract two probabilities within 10⁻⁹⁰⁰ of 1.

CDFS = {
    "normal": lambda x, mean, sd: mp.erfc((mean - x) / sd / mp.sqrt(2)) / 2,
    "logistic": lambda x, loc, scale: 1 / (1 + mp.exp((loc - x) / scale)),
    "laplace": lambda x, loc, scale: mp.exp((x - loc) / scale) / 2 if x < loc else 1 - mp.exp((loc - x) / scale) / 2,
    "gumbel": lambda x, loc, scale: mp.exp(-mp.exp((loc - x) / scale)),
    "cauchy": lambda x, loc, scale: mp.atan((x - loc) / scale) / mp.pi + 0.5,
    "exponential": lambda x, scale: 1 - mp.exp(-x / scale),
    "weibull": lambda x, shape, scale: 1 - mp.exp(-((x / scale) ** shape)),
    "gamma": lambda x, shape, scale: mp.gammainc(shape, 0, x / scale, regularized=True),
    "lognormal": lambda x, meanlog, sdlog: mp.erfc((meanlog - mp.ln(x)) / sdlog / mp.sqrt(2)) / 2,
    "lomax": lambda x, shape, scale: 1 - (1 + x / scale) ** -shape,
}
CDFS["scipy.stats.norm"] = lambda x, loc, scale: CDFS["normal"](x, loc, scale)

# Parameters, then an interval in the body, one far to the left and one far to the right.
FAR = {
    "normal": ({"mean": 1.0, "sd": 2.0}, (0, 3), (-90, -89), (91, 92)),
    "scipy.stats.norm": ({"loc": 1.0, "scale": 2.0}, (0, 3), (-90, -89), (91, 92)),
    "logistic": ({"loc": 1.0, "scale": 0.5}, (0, 3), (-500, -499), (500, 501)),
    "laplace": ({"loc": 1.0, "scale": 0.5}, (0, 3), (-500, -499), (500, 501)),
    "gumbel": ({"loc": 0.0, "scale": 1.0}, (-1, 2), (-7, -6.9), (900, 901)),
    "cauchy": ({"loc": 0.0, "scale": 1.0}, (-1, 2), (-2e30, -1e30), (1e30, 2e30)),
    "exponential": ({"scale": 2.0}, (1, 3), (1e-200, 2e-200), (2000, 2001)),
    "weibull": ({"shape": 3.0, "scale": 2.0}, (1, 3), (1e-120, 2e-120), (20, 20.01)),
    "gamma": ({"shape": 2.5, "scale": 1.0}, (1, 3), (1e-150, 2e-150), (900, 901)),
    "lognormal": ({"meanlog": 0.0, "sdlog": 0.5}, (1, 3), (1e-10, 1.1e-10), (1e10, 1.1e10)),
    "lomax": ({"shape": 3.0, "scale": 2.0}, (1, 3), (1e-200, 2e-200), (1e150, 2e150)),
}


def family_of(name):
    return own(name) if name == "lomax" else get_model(name)


def mass(name, low, high, params):
    exact = {key: mp.mpf(value) for key, value in params.items()}
    floor = family_of(name).support.low
    above = 1 if high == np.inf else CDFS[name](mp.mpf(high), **exact)
    return above - (0 if low <= floor else CDFS[name](mp.mpf(low), **exact))


def exact_loglik(name, x, upper, window, params):
    total = sum(mp.ln(mass(name, low, high, params)) for low, high in zip(x, upper, strict=True))
    return total - len(x) * mp.ln(mass(name, *window, params))


@pytest.mark.parametrize("name", FAR)
def test_interval_has_its_exact_mass_in_both_far_tails(name):
    params, *intervals = FAR[name]
    floor = family_of(name).support.low
    for low, high in intervals:
        for x, upper in ((low, high), (floor, high), (low, np.inf)):
            found = mlecheck.fit(family_of(name), [x], upper=[upper], fixed=params).loglik
            assert found == pytest.approx(float(mp.ln(mass(name, x, upper, params))), rel=1e-11, abs=1e-13)


@pytest.mark.parametrize("name", FAR)
def test_window_in_a_far_tail_renormalises_exactly(name):
    params, *windows = FAR[name]
    for low, high in windows:
        middle = (low + high) / 2
        found = mlecheck.fit(family_of(name), [low], upper=[middle], window=(low, high), fixed=params).loglik
        assert found == pytest.approx(float(exact_loglik(name, [low], [middle], (low, high), params)), abs=1e-9)


@pytest.mark.parametrize("window", [(-np.inf, np.inf), (1.0, 9.0)], ids=["whole", "window"])
@pytest.mark.parametrize("name", [name for name in CDFS if name != "lomax"])
def test_fit_of_grouped_data_is_where_the_exact_likelihood_peaks(name, window):
    x = [2.5, 2.5, 2.5, 3.0, 2.5, 3.5, 3.5, 4.5, 4.0, 6.0]
    upper = [2.7, 3.0, 3.5, 4.0, 4.5, 4.0, 4.5, 5.5, 6.5, 9.0]
    best = mlecheck.fit(family_of(name), x, upper=upper, window=window)
    with mp.workdps(30):
        top = exact_loglik(name, x, upper, window, best.params)
        assert best.loglik == pytest.approx(float(top), abs=1e-10)
        for key, value in best.params.items():
            for factor in (1 - 1e-5, 1 + 1e-5):
                assert exact_loglik(name, x, upper, window, best.params | {key: value * factor}) < top


def test_a_narrow_interval_far_out_keeps_its_digits():
    low, high, shape, scale = 837_710.64, 837_710.66, 0.35, 0.27
    with mpmath.workdps(40):
        below = [mpmath.exp(-((mpmath.mpf(end) / scale) ** -shape)) for end in (low, high)]
        exact = float(mpmath.log(below[1] - below[0]))
    found = mlecheck.fit("frechet", [low], upper=[high], fixed={"shape": shape, "scale": scale})
    assert found.loglik == pytest.approx(exact, abs=1e-11)
