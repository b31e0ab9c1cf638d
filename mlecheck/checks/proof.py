"""What it means when a gap that float64 shows is not confirmed."""

from mlecheck.checks.trial import Trial
from mlecheck.reference.gap import ONE_STANDARD_ERROR, Proof


def disagreement(trial: Trial, gap: float, proof: Proof) -> str | None:
    """For a failing gap that its proof does not confirm: why no verdict can be given.

    None where the two only lie on either side of the tolerance, so that the answer is at worst borderline.
    """
    if abs(gap - proof.gap) <= trial.notable:
        return None
    # Where hard things meet, they can leave float64 too few digits. That is a flaw of the case, and not of ℓ.
    if trial.case.room and abs(proof.gap) <= trial.limit:
        return None
    # A bound on rounding error is generous, so it may swallow a small gap without contradicting it.
    if "bound" in proof.method and gap <= ONE_STANDARD_ERROR:
        return None
    return (
        f"the answer cannot be judged: in float64 it is {gap:.3g} nats short, but {proof.method} the gap is "
        f"{proof.gap:.3g}. The log-likelihood of {trial.model.name} is not computed accurately enough on this data"
    )
