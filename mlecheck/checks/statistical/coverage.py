import numpy as np

from mlecheck.checks.check import UNREPORTED
from mlecheck.checks.exact.stderr import stderr
from mlecheck.checks.information import reported_errors
from mlecheck.checks.study import Evidence, Replicate, Study
from mlecheck.checks.trial import Trial
from mlecheck.core.batches import same_shapes
from mlecheck.core.coordinates import Coordinates
from mlecheck.reference.uncertainty import covariance_roots, observed_information, standard_errors

LEVEL, _Z = 0.95, 1.959963984540054
MARGIN = 0.02


def _covered(trial: Trial) -> dict[str, tuple[float, float]]:
    """For each parameter, the share of its entries whose Wald interval holds the truth: subject, reference."""
    answer, model = trial.answer, trial.model
    assert answer
    assert trial.case.truth
    coordinates = Coordinates(model, trial.data, trial.best.params, model.kinks)
    if not coordinates.size:
        return {}
    true_errors = standard_errors(covariance_roots(coordinates, observed_information(coordinates), answer.as_returned))
    # The truth as the nearest point that names its distribution, such as an angle on the same turn.
    truth = model.ordered(trial.case.truth)
    if not same_shapes(truth, trial.point):
        return {}
    near_answer, near_best = (answer.as_returned(at.at(at.step_to(truth))) for at in (trial.coordinates, coordinates))
    returned, best = answer.as_returned(trial.point), answer.as_returned(trial.best.params)
    covered = {}
    for name, error in reported_errors(answer).items():
        if np.size(error) == np.size(true_errors[name]) and np.all(true_errors[name] > 0):
            by_subject = np.ravel(abs(returned[name] - near_answer[name])) <= _Z * np.ravel(error)
            by_reference = abs(best[name] - near_best[name]) <= _Z * true_errors[name]
            covered[name] = float(np.mean(by_subject)), float(np.mean(by_reference))
    return covered


def _conforms(trial: Trial) -> bool:
    return trial.right and not (stderr.applies(trial) and (fault := stderr.judge(trial)) and fault.severity == "fail")


def coverage(replicates: list[Replicate]) -> Evidence:
    """95% intervals from the reported `stderr` hold the truth at most 2 points less often than the reference's."""
    trials = [trial for (trial,) in replicates]
    rows = [_covered(trial) for trial in trials]
    names = list(dict.fromkeys(name for row in rows for name in row)) or [""]
    # Axes of replicate, parameter, and subject or reference.
    covered = np.array([[row.get(name, (np.nan, np.nan)) for name in names] for row in rows])
    scores = np.nan_to_num((covered[..., 1] - covered[..., 0] - MARGIN) / (1 + MARGIN))
    for row, trial in zip(scores, trials, strict=True):
        if row.max() > 0 and _conforms(trial):
            np.minimum(row, 0, out=row)
    worst = scores.sum(axis=0).argmax()
    subject, reference = np.nansum(covered[:, worst], axis=0) / np.isfinite(covered[:, worst]).sum(axis=0)
    return Evidence(
        scores,
        [subject],
        [reference],
        [LEVEL],
        f"the 95% intervals for {names[worst]} hold the truth {subject:.0%} of the time, "
        f"and the reference's {reference:.0%}",
    )


def _applies(trial: Trial) -> bool:
    smooth = len(trial.model.kinks) < len(trial.model.parameters)
    return trial.judged and smooth and trial.answer is not None and bool(reported_errors(trial.answer))


COVERAGE = Study("coverage", 30, coverage, (200,), 200, _applies, UNREPORTED)
