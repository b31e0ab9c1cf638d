import os

from running import cli, python

from mlecheck.models.registry import model_names


def test_every_family_is_listed_with_its_parameters():
    result = cli("families")
    listed = dict(line.split(maxsplit=1) for line in result.stdout.partition("\n\n")[0].splitlines())
    assert (result.exit_code, tuple(name.partition("(")[0] for name in listed)) == (0, model_names())
    assert listed["negative_binomial"] == "mean, size [n, p]"


def test_a_named_family_is_described():
    words = " ".join(cli("families", "gev", "gamma").stdout.split())
    for fact in ("xi > 0 is the heavy tail", "Regular region -1 < xi < 4", "genextreme", "rate for scale", "above 0"):
        assert fact in words


def test_a_users_family_and_scipys_are_described_without_a_borrowed_density(root):
    result = cli("families", f"{root}/examples/lomax.py:lomax", "scipy.stats.gamma")
    assert result.stdout.count("scale: in (0, inf)") == 2
    assert "Density" not in result.stdout


def test_a_misspelt_family_is_exit_2_with_a_suggestion():
    result = cli("families", "wiebull")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Did you mean 'weibull'" in result.stderr


def test_formulas_survive_an_output_that_is_only_ascii():
    done = python("-m", "mlecheck", "families", "gev", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, "")
