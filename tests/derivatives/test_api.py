import json

import exact_matrices as exact
import numpy as np
import pytest
from right_gradients import (
    PLAIN,
    RIGHT,
    gaussian,
    gaussian_gradient,
    normal,
    normal_gradient,
    normal_hessian,
    spoiled,
)

from mlecheck import Location, PositiveDefinite, Probability, Scale, UsageError, maths
from mlecheck.core.kinds.simplex import Simplex
from mlecheck.derivatives.api import check_gradient, check_identity


def failure_of(report, regime=None):
    assert not report.ok
    return next(r.failure for r in report.results if r.status == "fail" and regime in (None, r.regime))


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_gradient_passes(name):
    for seed in range(3):
        check_gradient(*RIGHT[name], seed=seed).assert_ok()


@pytest.mark.parametrize("name", sorted(RIGHT.keys() - {"one term frozen"}))
def test_a_component_a_thousandth_off_fails_and_is_named(name):
    f, grad, parameters = RIGHT[name]
    last = list(parameters)[-1]
    failure = failure_of(check_gradient(f, spoiled(grad, last), parameters, seed=0))
    assert failure.message.startswith(f"The derivative is wrong in {last}")
    assert all(label.startswith(last) for label in failure.returned)


def test_one_entry_of_a_vector_is_named():
    f, grad, parameters = RIGHT["vector"]
    failure = failure_of(check_gradient(f, spoiled(grad, "b", np.array([1, 0.999, 1])), parameters, seed=0))
    assert list(failure.returned) == ["b[1]"]
    assert f"it gives {failure.returned['b[1]']:.8g}" in failure.message


def test_a_fault_in_one_branch_is_found():
    def huber(a):
        return a * a / 2 if abs(a) < 5 else 5 * abs(a) - 12.5

    report = check_gradient(huber, lambda a: {"a": min(a, 5.0)}, {"a": Location()}, seed=0)
    assert failure_of(report).better == {"a": pytest.approx(-5)}


def test_a_slope_claimed_for_an_unused_parameter_fails():
    report = check_gradient(lambda mean, sd: sd, lambda mean, sd: {"mean": 0, "sd": 1}, PLAIN, seed=0)
    assert report.results[0].status == "pass"
    report = check_gradient(lambda mean, sd: sd, lambda mean, sd: {"mean": 0.01, "sd": 1}, PLAIN, seed=0)
    assert failure_of(report).better == {"mean": 0}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda sd: -1, "sign"),
        (lambda sd: sd, "logarithm"),
        (lambda sd: 0.5 / sd, "square"),
        (lambda sd: 1 / 200, "0.005 times"),
        (lambda sd: 2, "2 times"),
    ],
)
def test_a_familiar_slip_is_diagnosed(change, cause):
    def grad(mean, sd):
        return spoiled(normal_gradient, "sd", change(sd))(mean=mean, sd=sd)

    assert cause in failure_of(check_gradient(normal, grad, PLAIN, seed=0)).diagnosis


def test_the_symmetric_convention_is_named_for_a_matrix_parameter():
    def grad(a):
        return {"a": maths.tied_gradient(gaussian_gradient(a)["a"])}

    report = check_gradient(gaussian, grad, {"a": PositiveDefinite()}, seed=0)
    assert "symmetric convention" in failure_of(report).diagnosis


def test_shares_are_moved_only_within_the_simplex():
    def f(p):
        assert p.sum() == pytest.approx(1)
        return np.arange(4) @ np.log(p)

    assert check_gradient(f, lambda p: {"p": np.arange(4) / p + 7}, {"p": Simplex()}, seed=0, dim=4).ok
    assert not check_gradient(f, lambda p: {"p": 1 / p}, {"p": Simplex()}, seed=0, dim={"p": 4}).ok


@pytest.mark.parametrize(
    ("f", "grad", "said"),
    [
        (lambda a: [a][a > 3], lambda a: {"a": 1}, "f raised IndexError"),
        (lambda a: a, lambda a: {"a": np.nan if a > 3 else 1}, "holds NaN"),
        (lambda a: a, lambda a: {"a": [1][a > 3]}, "grad raised IndexError"),
    ],
)
def test_a_function_that_breaks_fails_with_its_point(f, grad, said):
    message = failure_of(check_gradient(f, grad, {"a": Scale()}, seed=0)).message
    assert said in message
    assert float(message.partition("At a=")[2].rstrip(".")) > 3


@pytest.mark.parametrize("f", [lambda a: a + 1e30, lambda a: -np.inf, lambda a: np.nan, lambda a: 1 / 0])
def test_a_gradient_that_could_not_be_tested_does_not_pass(f):
    report = check_gradient(f, lambda a: {"a": 1}, {"a": Scale()}, seed=0)
    assert report.record.exit_code == 2


def test_a_component_that_rounding_blurs_by_over_a_thousandth_warns():
    report = check_gradient(lambda a: 1e9 + a / 1000, lambda a: {"a": 1e-3}, {"a": Probability()}, seed=0)
    assert report.results[0].status == "warn"
    assert "a below" in str(report)


def test_a_component_hidden_by_rounding_is_reported():
    report = check_gradient(
        lambda mean, sd: sd + 1e-30 * mean, lambda mean, sd: {"mean": 1e-30, "sd": 1}, PLAIN, seed=0
    )
    assert report.results[0].status == "warn"
    assert "mean of any size" in str(report)


@pytest.mark.parametrize(
    "written",
    [
        lambda h: h,
        lambda h: {"mean": {"mean": h[0, 0], "sd": h[0, 1]}, "sd": {"sd": h[1, 1]}},
        lambda h: {("mean", "mean"): h[0, 0], ("sd", "mean"): h[1, 0], ("sd", "sd"): h[1, 1]},
    ],
)
def test_a_hessian_is_judged_in_each_form(written):
    def report(factor):
        return check_gradient(
            normal, normal_gradient, PLAIN, lambda **at: written(normal_hessian(**at) * factor), seed=0
        )

    assert [result.status for result in report(1).results] == ["pass", "pass"]
    assert list(failure_of(report(np.diag([0, 0.001]) + 1)).returned) == ["(sd, sd)"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"parameters": {"mean": 1.0, "sd": 2.0}}, "kinds"),
        ({"parameters": {"mu": Location(), "sd": Scale()}}, r"f is called as f\(mu, sd\)"),
        ({"f": 3}, "must be a function"),
        ({"f": lambda mean, sd: [1, 2]}, "one number"),
        ({"grad": lambda mean, sd: (1, 2)}, "mapping"),
        ({"grad": lambda mean, sd: {"mean": 1}}, "keys"),
        ({"hessian": lambda mean, sd: np.eye(3)}, "shape"),
        ({"seed": -1}, "seed"),
        ({"parameters": {"mean": Location(ndim=1), "sd": Scale()}, "dim": 10**6}, "limit"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(changes, cause):
    with pytest.raises(UsageError, match=cause):
        check_gradient(**{"f": normal, "grad": normal_gradient, "parameters": PLAIN} | changes)


def by_minors(a):
    def minor(i, j):
        return np.linalg.det(np.delete(np.delete(a, i, 0), j, 1))

    return np.array([[(-1) ** (i + j) * minor(i, j) for j in range(len(a))] for i in range(len(a))])


def by_svd(a):
    u, s, vt = np.linalg.svd(a)
    return np.linalg.det(u @ vt) * u * [np.delete(s, i).prod() for i in range(len(s))] @ vt


def by_inverse(a):
    return np.linalg.det(a) * np.linalg.inv(a).T


@pytest.mark.parametrize(
    ("fn", "identity"),
    [
        (by_minors, "cofactor"),
        (by_svd, "det_gradient"),
        (maths.cofactors, "cofactor"),
        (lambda a: np.linalg.inv(a).T, "logdet_gradient"),
        (lambda a: by_minors(a) / np.linalg.det(a), "logdet_gradient"),
    ],
)
def test_right_matrix_code_passes(fn, identity):
    report = check_identity(fn, identity, seed=0)
    report.assert_ok()
    assert all(result.cases for result in report.results)


@pytest.mark.parametrize("identity", ["cofactor", "det_gradient"])
@pytest.mark.parametrize("fn", [by_inverse, lambda a: np.linalg.det(a) * np.linalg.pinv(a).T])
def test_the_inverse_formula_fails_on_a_singular_matrix(fn, identity):
    report = check_identity(fn, identity, seed=0)
    assert report.results[0].status == "pass"
    failure = failure_of(report, "singular")
    assert exact.det(np.array(failure.x)) == 0
    assert "inverse" in failure.diagnosis


@pytest.mark.parametrize(
    ("fn", "identity", "cause"),
    [
        (lambda a: by_minors(a).T, "cofactor", "transpose"),
        (np.linalg.inv, "logdet_gradient", "transpose"),
        (lambda a: maths.tied_gradient(by_minors(a)), "det_gradient", "symmetric convention"),
        (
            lambda a: 2 * np.linalg.inv(a) - np.diag(np.diag(np.linalg.inv(a))),
            "logdet_gradient",
            "symmetric convention",
        ),
        (lambda a: by_minors(a) / abs(np.linalg.det(a)), "logdet_gradient", "|det A|"),
        (by_minors, "logdet_gradient", "not divided"),
    ],
)
def test_a_familiar_matrix_slip_is_diagnosed(fn, identity, cause):
    assert cause in failure_of(check_identity(fn, identity, seed=0), "ordinary").diagnosis


@pytest.mark.parametrize(
    ("fn", "regime"),
    [
        (lambda a: np.linalg.inv(a).T * 1.001, "ordinary"),
        (lambda a: np.linalg.inv(a + 1e-11 * np.eye(len(a))).T, "units"),
        (lambda a: np.linalg.pinv(a).T, "badly-scaled"),
    ],
)
def test_a_fault_first_shows_in_its_own_regime(fn, regime):
    results = check_identity(fn, "logdet_gradient", seed=0).results
    assert next(result.regime for result in results if result.status == "fail") == regime


def test_an_unknown_identity_suggests_the_nearest():
    with pytest.raises(UsageError, match="Did you mean 'cofactor'"):
        check_identity(by_minors, "cofactors")


def test_reports_save_and_repeat_for_a_seed(tmp_path):
    def reports():
        yield check_gradient(normal, spoiled(normal_gradient, "sd"), PLAIN, seed=5)
        yield check_identity(np.linalg.inv, "logdet_gradient", seed=5)

    for report, again in zip(reports(), reports(), strict=True):
        report.save(tmp_path / "r.json")
        report.save(tmp_path / "r.html")
        assert json.loads((tmp_path / "r.json").read_text())["ok"] is False
        assert "Likely cause" in (tmp_path / "r.html").read_text()
        assert report.results == again.results
