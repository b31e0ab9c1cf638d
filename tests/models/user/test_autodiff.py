import jax.numpy as jnp
import numpy as np
import pytest

import mlecheck
from mlecheck import Location, Scale, UsageError, define_family, define_model
from mlecheck.core.data import Data

NORMAL = {"mean": Location(), "sd": Scale()}
X = np.random.default_rng(0).normal(3, 2, 200)
BEST = {"mean": X.mean(), "sd": X.std()}


def draw(rng, n, mean, sd):
    return rng.normal(mean, sd, n)


def in_jax(x, mean, sd):
    return -jnp.log(sd * (2 * np.pi) ** 0.5) - ((jnp.asarray(x) - mean) / sd) ** 2 / 2


def in_float32(x, mean, sd):
    x, mean, sd = map(np.float32, (x, mean, sd))
    return -np.log(sd * (2 * np.pi) ** 0.5) - ((x - mean) / sd) ** 2 / 2


@pytest.mark.parametrize("define", [define_family, define_model])
def test_a_jax_likelihood_runs_in_double_precision_with_its_own_gradient(define):
    model = define("normal", NORMAL, in_jax, draw)
    assert mlecheck.fit(model, X).params == pytest.approx(BEST, rel=1e-5)
    score = model.score(model.read({"x": X}), mean=1.0, sd=2.0)
    assert score == pytest.approx({"mean": (X - 1).sum() / 4, "sd": ((X - 1) ** 2).sum() / 8 - 100}, rel=1e-12)
    assert jnp.ones(1).dtype == np.float32  # The user's own setting is as it was.


def test_a_jax_density_is_not_traced_again_for_each_size():
    calls = []

    def logpdf(x, mean, sd):
        calls.append(1)
        return in_jax(x, mean, sd)

    family = define_family("normal", NORMAL, logpdf, draw)
    family.loglik(Data(X), BEST)
    calls.clear()
    values = [family.loglik(Data(X[:n]), {"mean": 0.0, "sd": 1.0}) for n in range(10, 20)]
    assert values == pytest.approx([-(X[:n] ** 2 + np.log(2 * np.pi)).sum() / 2 for n in range(10, 20)])
    assert not calls


@pytest.mark.parametrize("define", [define_family, define_model])
@pytest.mark.parametrize("n", [10, 200])
def test_a_single_precision_likelihood_has_its_maximum(define, n):
    model, x = define("normal", NORMAL, in_float32, draw), X[:n]
    best = {"mean": x.mean(), "sd": x.std()}
    assert mlecheck.fit(model, x).params == pytest.approx(best, rel=2e-3)
    assert mlecheck.verify(model, x, best).ok
    verdict = mlecheck.verify(model, x, best | {"mean": x.mean() + 1})
    assert not verdict.ok
    assert 0.99 < verdict.gap / (n / (2 * x.var())) < 1


@pytest.mark.parametrize(
    ("logpdf", "cause"),
    [
        (lambda x, mean, sd: in_float32(np.sort(x), mean, sd), "order of x"),
        (lambda x, mean, sd: in_float32(x - 0.5 * np.append(0, x[:-1]), mean, sd), "order of x"),
        (lambda x, mean, sd: in_float32(x - x.mean(), mean, sd), "other values of x"),
        (lambda x, mean, sd: in_float32(x, mean, sd) / len(x), "number of x"),
    ],
)
def test_a_density_that_looks_at_other_values_is_refused(logpdf, cause):
    family = define_family("dependent", NORMAL, logpdf, draw)
    with pytest.raises(UsageError, match=cause):
        mlecheck.fit(family, X)
    with pytest.raises(UsageError, match=cause):
        mlecheck.verify(family, X, BEST)
    report = mlecheck.check(lambda x: BEST, family, in_process=True)
    assert not report.ok
    assert cause in str(report)


def test_a_single_precision_density_gets_no_data_that_it_cannot_resolve():
    def run(fit, **options):
        family = define_family("normal", NORMAL, in_float32, draw)
        return mlecheck.check(fit, family, checks="maximum", effort="quick", in_process=True, seed=0, **options)

    with pytest.raises(UsageError, match="offset: it does not apply"):
        run(lambda x: BEST, regimes="offset")
    assert run(lambda x: {"mean": x.mean(), "sd": x.std()}, regimes="small-n", sizes=(3, 3)).ok
