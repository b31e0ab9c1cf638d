import numpy as np

from mlecheck.checks.information import simulated_information
from mlecheck.checks.study import Evidence, Replicate, Study, errors, typical
from mlecheck.checks.trial import Trial
from mlecheck.core.coordinates import Coordinates

MARGIN = 1.1  # On the squared error.
_BOUND_AT = 5  # The replicates from whose true points the plotted bound is taken.


def _cramer_rao(trial: Trial) -> float:
    assert trial.case.truth
    if trial.model.kinks:
        return np.nan
    coordinates = Coordinates(trial.model, trial.data, trial.case.truth)
    information = coordinates.expected_information()
    if information is None:
        information = simulated_information(coordinates, trial.rng)
    if not np.isfinite(information).all():
        return np.nan
    values = np.linalg.eigvalsh(information)
    informative = abs(values) > 1e-15 * abs(values).max()  # As in a pseudo-inverse.
    return float(np.sqrt(np.sum(1 / values[informative])))


def efficiency(replicates: list[Replicate]) -> Evidence:
    """The squared error is no more than a tenth above the reference's on the same samples."""
    trials = [trial for (trial,) in replicates]
    measured = np.array([errors(trial) for trial in trials])
    own, allowed = measured[:, 0] ** 2, MARGIN * measured[:, 1] ** 2
    scores = np.where(np.isinf(own) & np.isfinite(allowed), 1, np.nan_to_num((own - allowed) / (own + allowed)))
    scores = np.where([trial.right for trial in trials], np.minimum(scores, 0), scores)
    subject, reference = typical(measured)
    bounds = np.array([_cramer_rao(trial) for trial in trials[:_BOUND_AT]])
    return Evidence(
        scores[:, None],
        [subject],
        [reference],
        [float(typical(bounds))],
        f"at N = {trials[0].data.n} the error is {subject:.3g}, where the reference's is {reference:.3g}",
    )


EFFICIENCY = Study("efficiency", 20, efficiency, sizes=(100,), replicates=200)
