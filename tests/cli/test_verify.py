import json
import math

import pytest
from running import cli


@pytest.fixture
def verify(tmp_path):
    """On 0, 1 and 2."""
    (tmp_path / "t.csv").write_text("x\n0\n1\n2\n")
    return lambda params, *rest: cli("verify", tmp_path / "t.csv", "--family", "normal", "--params", params, *rest)


@pytest.mark.parametrize(
    ("params", "code", "said"),
    [
        ("loc=3.87,scale=0.198,xi=-0.050", 0, "PASS  gev: this is the maximum, rounded to the digits given."),
        ("loc = 3.87, scale = 0.198, xi = −0.050", 0, "rounded to the digits given"),
        ("loc=3.870000,scale=0.198000,xi=-0.050000", 1, "+0.0178 nats"),
        ("loc=3.87,scale=0.198,xi=0.050", 1, "FAIL"),
    ],
)
def test_the_textbook_fit_of_port_pirie_passes_only_as_printed(shared, params, code, said):
    table = shared / "data/portpirie.csv"
    done = cli("verify", table, "--family", "gev", "--column", "sea_level", "--params", params)
    assert done.exit_code == code
    assert said in done.stdout


def test_a_wrong_fit_gets_its_gap_a_better_point_and_its_cause(verify):
    done = verify("mean=1,sd=1", "--json")
    verdict = json.loads(done.stdout)
    assert (done.exit_code, verdict["ok"]) == (1, False)
    assert verdict["gap"] == pytest.approx(1.5 * math.log(1.5) - 0.5)
    assert verdict["better"] == pytest.approx({"mean": 1, "sd": math.sqrt(2 / 3)})
    assert "Likely cause: the variance is divided by N-1" in verify("mean=1,sd=1").stdout


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["mean=1,var=0.667"], 0),
        (["mean=1,sd=1", "--tolerance", "0.2"], 0),
        (["mean=0,sd=1.29", "--fixed", "mean=0"], 0),
        (["mean=1,sd=-0.816"], 1),
        (["mean=nan,sd=0.816"], 1),
    ],
)
def test_the_exit_code_is_the_verdict(verify, arguments, code):
    assert verify(*arguments).exit_code == code


def test_a_regressions_coefficients_are_typed_as_a_list(shared):
    table, params = shared / "data/mtcars.csv", "coef=[18.86630, 0.03626, -8.08348]"
    assert cli("verify", table, "--family", "logit", "--response", "am", "--params", params).exit_code == 0


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ("mean=1", "needs values for mean, sd"),
        ("mean=1,sd=0.816,loc=3", "unknown normal parameter 'loc'"),
        ("mean=1,sd=0,816", "with decimal points"),
        ("mean=1,sd=0.816,sd=1", "each name once"),
        ("1,0.816", "cannot read --params"),
        ("mean=[1,2],sd=0.816", "one number is needed"),
    ],
)
def test_values_that_cannot_be_read_are_exit_2(verify, params, cause):
    done = verify(params)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
