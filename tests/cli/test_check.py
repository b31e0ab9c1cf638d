import pytest
from running import QUICK_FLAGS, cli, python, stored, write

FITTERS = """
    import numpy as np
    def fit(x): return {"mean": np.mean(x), "sd": np.std(x)}
    def coin(x): return {"p": (x.sum() + 1) / (len(x) + 2)}
    def cov(x): return {"mean": x.mean(0), "cov": np.cov(x.T)}
    def no_data(): return {}
    def more(x, prior): return {}
    def lacks(x): return {"mean": 0.0}
    def refuses(x): raise ValueError("no")
    def hostile(x): raise KeyError("<script>alert(1)</script> [bold]x[/bold] \\x1b[2J")
    number = 3
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "my.py", FITTERS)
    write(tmp_path / "broken.py", "import not_installed")


def test_the_readme_command_passes_and_writes_its_report(root, tmp_path):
    done = python("-m", "mlecheck", "check", root / "examples/normal.py:fit", "--family", "normal", "--html", "r.html")
    assert (done.returncode, done.stderr) == (0, "")
    assert "<svg" in (tmp_path / "r.html").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"my.py", "broken.py", "r.html"}


def test_scipys_normal_fit_passes_unwrapped(seed):
    done = cli("check", "scipy.stats:norm.fit", "--family", "normal", "--returns", "mean,sd", "--seed", seed)
    assert done.exit_code == 0, done.output


@pytest.mark.parametrize(("name", "family", "cause"), [("coin", "bernoulli", "smoothed"), ("cov", "mvnormal", "N-1")])
def test_a_wrong_fitter_exits_1_with_its_data_and_a_better_point(name, family, cause):
    done = cli("check", f"my.py:{name}", "--family", family, *QUICK_FLAGS)
    assert done.exit_code == 1
    assert all(words in done.stdout for words in ("x = ", "returned", "better", "50 digits", cause))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("my.py:fit --family nromal", "Did you mean 'normal'"),
        ("none.py:fit --family normal", "there is no file none.py"),
        ("my.py:fitt --family normal", "Did you mean 'fit'"),
        ("my.py --family normal", "FILE.py:NAME"),
        ("broken.py:fit --family normal", "No module named 'not_installed'"),
        ("my.py:number --family normal", "cannot be called"),
        ("my.py:no_data --family normal", "cannot be called as fit(x)"),
        ("my.py:more --family normal", "prior"),
        ("my.py:lacks --family normal", "returned no sd"),
        ("--family normal", "name one subject"),
        ("my.py:fit --family normal --html no/r.html", "does not exist"),
        ("my.py:fit --family normal --json my.py", "this command's input"),
        ("my.py:fit --family normal --regimes unit", "Did you mean 'units'"),
        ("my.py:fit --family normal --regimes weights", "does not take this keyword"),
        ("my.py:fit --family normal --timeout 0", "above 0"),
        ("my.py:fit --family normal --jobs 0", "jobs must be"),
        ("my.py:fit --family normal --sizes 5:99999999999", "10,000,000"),
        ("my.py:fit --family normal --range sd=-2:-1", "holds no value of sd"),
        ("my.py:fit --family normal --known none.toml", "cannot read the known failures"),
        ("my.py:refuses --family normal --regimes units --effort quick", "nothing could be judged"),
    ],
)
def test_a_wrong_call_exits_2_with_one_message(words, message):
    done = cli("check", *words.split())
    assert done.exit_code == 2
    assert message in done.stderr
    assert "Traceback" not in done.output


def test_a_subject_that_always_raises_exits_1_and_its_message_stays_text(tmp_path):
    done = cli("check", "my.py:hostile", "--family", "normal", "--html", "r.html", "--json", "r.json", *QUICK_FLAGS)
    assert done.exit_code == 1
    assert "<script>alert(1)</script> [bold]x[/bold]" in done.stdout
    assert "\x1b[2J" not in done.stdout
    assert "<script>alert" not in (tmp_path / "r.html").read_text()
    assert "<script>alert" in stored(tmp_path / "r.json")["results"][0]["failure"]["message"]


def test_help_and_the_plugin_import_nothing_heavy():
    code = """
import sys, mlecheck, mlecheck.pytest_plugin
from mlecheck.cli import main
main(["--help"], standalone_mode=False)
assert not {"numpy", "scipy", "hypothesis", "jinja2", "mpmath", "rich"} & sys.modules.keys()
"""
    done = python("-c", code)
    assert done.returncode == 0, done.stderr


def test_replay_refuses_a_timeout_of_zero_as_check_does():
    assert cli("check", "my.py:coin", "--family=bernoulli", "--json=r.json", *QUICK_FLAGS).exit_code == 1
    done = cli("replay", "r.json", "--timeout=0")
    assert (done.exit_code, "above 0" in done.stderr) == (2, True)
