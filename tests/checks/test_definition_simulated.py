import numpy as np
import pytest
from scipy import stats

import mlecheck
from mlecheck import Interval, Location, Scale, define_model
from mlecheck.checks.definition import examine

PARAMETERS = {"loc": Location(), "scale": Scale()}


def normal(x, loc, scale):
    return -np.log(scale) - ((x - loc) / scale) ** 2 / 2


def draw(rng, n, loc, scale):
    return rng.normal(loc, scale, n)


def walk(rng, n, loc, scale):
    return rng.normal(loc, scale, n).cumsum()


def steps(x, loc, scale):
    return normal(np.diff(x), loc, scale)


RIGHT = {
    "constants dropped": (normal, draw, "rows"),
    "a term in the data alone added": (lambda x, loc, scale: normal(x, loc, scale) + x**3, draw, "rows"),
    "heavy tails": (stats.cauchy.logpdf, lambda rng, n, loc, scale: loc + scale * rng.standard_cauchy(n), None),
    "a kink": (stats.laplace.logpdf, lambda rng, n, loc, scale: rng.laplace(loc, scale, n), "rows"),
    "both ends move": (stats.uniform.logpdf, lambda rng, n, loc, scale: loc + scale * rng.random(n), "rows"),
    "one end moves": (stats.expon.logpdf, lambda rng, n, loc, scale: loc + rng.exponential(scale, n), None),
    "conditional on the first value": (steps, walk, "series"),
    "single precision": (lambda x, loc, scale: np.float32(normal(x, loc, scale)).sum(), draw, "rows"),
    "n is ignored": (normal, lambda rng, n, loc, scale: draw(rng, 2, loc, scale), None),
}
WRONG = {
    "sign flipped": (lambda x, loc, scale: -normal(x, loc, scale), draw, None),
    "mean in place of a sum": (lambda x, loc, scale: normal(x, loc, scale).mean(), draw, None),
    "such as 2ℓ": (lambda x, loc, scale: 2 * normal(x, loc, scale), draw, None),
    "score of scale": (normal, lambda rng, n, loc, scale: draw(rng, n, loc, 1.05 * scale), None),
    "drops a term": (lambda x, loc, scale: -(((x - loc) / scale) ** 2) / 2, draw, None),
    "NaN at the true": (lambda x, loc, scale: np.log(x - loc) / scale, draw, None),
    "underflows": (lambda x, loc, scale: np.log(stats.norm.pdf(x, loc, scale).prod()), draw, None),
    "loglik raised IndexError": (lambda x, loc, scale: x["y"], draw, None),
    "returned None": (lambda x, loc, scale: None, draw, None),
    "simulate raised": (normal, lambda rng, n, loc, scale: rng.normal(loc, -scale, n), None),
    "a tuple": (normal, lambda rng, n, loc, scale: (np.ones(n), np.ones(n)), None),
    "same data every time": (
        normal,
        lambda rng, n, loc, scale: draw(np.random.default_rng(1), min(n, 9), loc, scale),
        None,
    ),
    "does not depend on loc": (
        lambda x, loc, scale: normal(x, 0, scale),
        lambda rng, n, loc, scale: draw(rng, n, 0, scale),
        None,
    ),
    "depends on their order": (steps, walk, "rows"),
    "one length": (normal, lambda rng, n, loc, scale: draw(rng, 5, loc, scale), "rows"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_definition_is_not_accused(name, seed):
    loglik, simulate, structure = RIGHT[name]
    assert examine(define_model(name, PARAMETERS, loglik, simulate, structure=structure), seed)[1] is None


@pytest.mark.parametrize("cause", WRONG)
def test_a_wrong_definition_is_named(cause, seed):
    loglik, simulate, structure = WRONG[cause]
    assert cause in examine(define_model("wrong", PARAMETERS, loglik, simulate, structure=structure), seed)[1]


@pytest.mark.parametrize("cause", ["sign flipped", "simulate raised", "loglik raised IndexError"])
def test_the_fitter_is_not_blamed_for_the_definition(cause, seed):
    model = define_model("wrong", PARAMETERS, *WRONG[cause][:2])
    report = mlecheck.check(lambda x: {"loc": x.mean(), "scale": x.std()}, model, seed=seed, in_process=True)
    assert {result.check for result in report.record.results if result.status != "skip"} == {"definition"}
    assert not report.ok
    assert cause in str(report)
    assert "does not conform" not in str(report)


def test_a_pseudo_likelihood_waives_the_tests_and_the_report_says_so(seed):
    def fit(x):
        return {"loc": x.mean(), "stderr": {"loc": 100.0}}

    def define(**options):
        return define_model(
            "squares",
            {"loc": Interval(ordinary=(-1, 1))},
            lambda x, loc: -10 * (x - loc) ** 2,
            lambda rng, n, loc: rng.normal(loc, 1, n),
            **options,
        )

    assert "pseudo=True" in examine(define(), seed)[1]
    report = mlecheck.check(fit, define(pseudo=True), seed=seed, in_process=True, regimes="ordinary", effort="quick")
    assert report.ok
    assert "pseudo-likelihood" in str(report)
    assert not {"stderr", "consistency", "coverage"} & {one.check for one in report.record.results if one.judged}


def test_a_likelihood_whose_logarithm_was_not_taken_is_named(seed):
    """Its values are so small that no gap would ever reach the tolerance."""
    model = define_model(
        "coins",
        {"p": mlecheck.Probability()},
        lambda x, p: np.prod(np.where(x == 1, p, 1 - p)),
        lambda rng, n, p: rng.binomial(1, p, n),
    )
    assert "not its logarithm" in examine(model, seed)[1]
