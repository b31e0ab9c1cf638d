"""Small records made by hand, for the tests of the views."""

import math

from msgspec.structs import replace

from mlecheck.record.assemble import assemble, merge
from mlecheck.record.types import Failure, Omission, Result, Run, StudyResult, Sweep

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


AUDITED = ("ordinary", "small-n", "large-n", "units", "offset", "shape", "ties", "dtypes", "outliers", "censored")
SCALES = [10.0 ** (power / 5) for power in range(-45, 46)]


def gap_in(regime, gap, count, status="fail", **changes):
    """A wrong answer with no known cause, in `count` of 100 cases."""
    plain = {"message": "the answer is not the maximum", "cause": None, "diagnosis": None, "reproducer": "print(1)"}
    found = failing(regime=regime, status=status, gap=gap, count=count, **plain | changes)
    gaps = [gap if place < count else 0.0 for place in range(len(SCALES))]
    sweep = Sweep(label="scale", magnitudes=SCALES, gaps=gaps, failed=[one > 0 for one in gaps])
    return replace(found, worst_gap=gap, sweep=sweep, reason="as its docs say" if status == "known" else None)


def raising(regime, exception, status="fail"):
    """An exception in 16 of 100 cases. With the status `warn` it is a refusal."""
    message = f"the subject {'refused: it ' if status == 'warn' else ''}raised {exception}"
    failure = Failure(message=message, x=[1.0, 2.0], count=16)
    return result("answers", regime, status, failure=failure, refused=16 if status == "warn" else 0)


def audited(family, function, *faults):
    """One fitter of a library, which passes all checks but those among `faults`."""
    checks = ("answers", "maximum", "perturbation", "score", "equivariance", "purity")
    results = {(check, regime): result(check, regime, worst_gap=0.0) for regime in AUDITED for check in checks}
    results |= {(fault.check, fault.regime): fault for fault in faults}
    named = [replace(one, subject="lib", family=family) for one in results.values()]
    return assemble(named, 3, runs=[Run(subject="lib", family=family, function=function)])


def audit_record(fitters=14):
    """An audit of a made-up library. The first five fitters have particular faults, and the rest have common ones."""
    gaps = [math.nan if scale > 1e6 else 0.0 for scale in SCALES]
    refused = result(regime="units", sweep=Sweep(label="scale", magnitudes=SCALES, gaps=gaps, failed=[False] * 91))
    records = [
        audited("cauchy", "lib.cauchy.fit", gap_in("ordinary", 0.06, 1)),
        audited("weibull", "lib.weibull_min.fit", gap_in("outliers", math.inf, 30)),
        audited("gamma", "lib.gamma.fit", raising("units", "KeyError: 'a'"), raising("ties", "ZeroDivisionError: x")),
        audited("beta", "lib.beta.fit", refused, raising("units", "ValueError: too large", "warn")),
        audited("gev", "lib.genextreme.fit", gap_in("ties", 3.0, 9, "known"), raising("ties", "ValueError: t", "warn")),
    ]
    for number in range(fitters - len(records)):
        faults = [gap_in(regime, 0.5 + number, 3) for regime in ("offset", "shape", "dtypes")]
        records.append(audited(f"family_{number}", f"lib.model_{number}.fit", *faults))
    return merge(records)
