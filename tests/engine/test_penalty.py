import pytest
from click.testing import CliRunner

import mlecheck
from mlecheck.cli.check import command

SOURCE = """
def prior(p):
    import math
    return -math.log(p) - math.log(1 - p)

def smoothed(x):
    return {"p": (x.sum(dtype=float) + 1) / (len(x) + 2)}

def plain(x):
    return {"p": x.mean(dtype=float)}
"""
QUICK = {"seed": 0, "effort": "quick", "regimes": "ordinary", "in_process": True}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "coin.py").write_text(SOURCE)
    return tmp_path / "coin.py"


def test_a_posterior_mode_passes_on_the_command_line_with_its_penalty_and_fails_without(file):
    arguments = [f"{file}:smoothed", "--family", "bernoulli", "--seed", "0", "--effort", "quick", "--in-process"]
    assert CliRunner().invoke(command, [*arguments, "--penalty", f"{file}:prior"]).exit_code == 0
    assert CliRunner().invoke(command, [*arguments, "--regimes", "ordinary"]).exit_code == 1


def test_a_replay_judges_by_the_penalty_of_the_run(file):
    record = file.with_name("run.json")
    report = mlecheck.check(f"{file}:plain", "bernoulli", penalty=f"{file}:prior", json=record, **QUICK)
    assert not report.ok
    assert "the penalty is ignored" in str(report)
    assert any("without a penalty" in omitted.reason for omitted in report.record.runs[0].omitted)
    assert mlecheck.replay(record, in_process=True).record.exit_code == 1
    assert mlecheck.replay(record, f"{file}:smoothed", penalty=f"{file}:prior", in_process=True).ok


def test_a_replay_does_not_go_on_without_a_penalty_that_the_record_cannot_name(file):
    record = file.with_name("run.json")
    mlecheck.check(f"{file}:plain", "bernoulli", penalty=lambda p: 9 * p, json=record, **QUICK)
    with pytest.raises(mlecheck.UsageError, match="Give it again"):
        mlecheck.replay(record, in_process=True)
