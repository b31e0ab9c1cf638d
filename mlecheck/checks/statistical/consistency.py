import numpy as np

from mlecheck.checks.study import Evidence, Replicate, Study, errors, typical

MARGIN = 1.25
_REFERENCE_FAILS = 0.7  # At the family's rate, fewer than half of the replicates are slow.


def consistency(replicates: list[Replicate]) -> Evidence:
    """The error falls at the family's rate as N grows: 1/√N, or 1/N for an end point."""
    model = replicates[0][0].model
    sizes = np.array([trial.data.size for trial in replicates[0]])
    ends = list(model.end_points)
    groups = {0.5: ends, 1.0: [name for name in model.parameters if name not in ends]}
    # For each rate that some parameter has: axes of replicate, N, and subject or reference.
    measured = {
        rate: np.array([[errors(trial, held) for trial in replicate] for replicate in replicates])
        for rate, held in groups.items()
        if len(held) < len(model.parameters)
    }
    wrong = np.array([not replicate[-1].right for replicate in replicates])
    scores = []
    for rate, error in measured.items():
        # An estimate that stays on an edge has an infinite error at both sizes, which is slow too.
        slow = error[:, -1] >= MARGIN * (sizes[0] / sizes[-1]) ** rate * error[:, 0]
        scores.append(np.where(slow[:, 0], wrong & (slow[:, 1].mean() < _REFERENCE_FAILS), -1))
    rate = min(measured)
    subject, reference = typical(measured[rate]).T
    return Evidence(
        np.column_stack(scores),
        subject.tolist(),
        reference.tolist(),
        (reference[-1] * (sizes[-1] / sizes) ** rate).tolist(),
        f"the error does not fall as it should: from N = {sizes[0]} to {sizes[-1]} it goes from "
        f"{subject[0]:.3g} to {subject[-1]:.3g}, and the reference's from {reference[0]:.3g} to {reference[-1]:.3g}",
    )


CONSISTENCY = Study("consistency", 10, consistency, sizes=(100, 1000, 10_000), replicates=60)
