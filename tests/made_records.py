"""Small records made by hand, for the tests of the views."""

from msgspec.structs import replace

from mlecheck.record.assemble import assemble
from mlecheck.record.types import Failure, Omission, Result, Run, StudyResult

HOSTILE = '<script>alert(1)</script><img src=x onerror="alert(2)">[bold]x[/red] {{ 7*7 }} \x1b[2J\u202e'

N_MINUS_1 = Failure(
    message="a better point exists",
    diagnosis="the variance is divided by N-1.",
    cause="n-1",
    x=[0.0, 1.0, 2.0],
    returned={"mean": 1.0, "sd": 1.0},
    better={"mean": 1.0, "sd": (2 / 3) ** 0.5},
    gap=0.1081977,
    returned_loglik=-3.7568156,
    better_loglik=-3.6486179,
    confirmed="at 50 digits",
    silent=True,
)
STUDY = StudyResult(
    sizes=[100, 10_000],
    subject=[0.1, 0.1],
    reference=[0.1, 0.01],
    expected=[0.1, 0.01],
    replicates=50,
    p_value=1e-12,
    threshold=1e-7,
)


def result(check="maximum", regime="ordinary", status="pass", cases=100, subject="my_fit", **rest):
    return Result(subject=subject, family="normal", check=check, regime=regime, status=status, cases=cases, **rest)


def failing(check="maximum", regime="ordinary", status="fail", study=None, **changes):
    return result(check, regime, status, failure=replace(N_MINUS_1, **changes), study=study)


def record(*results, **rest):
    runs = [Run(subject=subject, family="normal") for subject in dict.fromkeys(one.subject for one in results)]
    return assemble(list(results), 3, **{"runs": runs} | rest)


def hostile_record():
    """One with hostile text in every place that a user's text can reach."""
    texts = dict.fromkeys(("message", "diagnosis", "output", "reproducer"), HOSTILE)
    failure = replace(N_MINUS_1, **texts, warnings=[HOSTILE], returned={HOSTILE: HOSTILE}, fixed={HOSTILE: 1.0})
    omitted = [Omission(what=HOSTILE, reason=HOSTILE)]
    return record(
        result(status="fail", subject=HOSTILE, failure=failure),
        result("stderr", status="skip", cases=0, subject=HOSTILE, reason=HOSTILE),
        runs=[Run(subject=HOSTILE, family="normal", notes=[HOSTILE], omitted=omitted, options={"a": HOSTILE})],
    )
