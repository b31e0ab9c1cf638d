import numpy as np
import pytest
from scipy import special

from mlecheck.numerics.markov import forward


def step_by_step(densities, transitions):
    """The textbook recursion for one chain, in logs."""
    logs = [np.full(len(densities), -np.log(len(densities)))]
    for column in np.log(densities.T[:-1]):
        onward = special.logsumexp((logs[-1] + column)[:, None] + np.log(transitions), axis=0)
        logs.append(onward - special.logsumexp(onward))
    return np.exp(logs).T


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("n", [1, 2, 601, 602, 1300])
@pytest.mark.parametrize(("least_density", "leaving"), [(0.1, 0.2), (1e-60, 1e-50)], ids=["ordinary", "underflowing"])
def test_forward_matches_the_recursion_taken_step_by_step(k, n, least_density, leaving):
    rng = np.random.default_rng(0)
    densities = least_density ** rng.random((k, 2, n))
    densities /= densities.max(axis=0)
    transitions = np.eye(k)[..., None] + leaving * rng.random((k, k, 2))
    transitions /= transitions.sum(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        predicted = forward(densities, transitions)
    for chain in range(2):
        expected = step_by_step(densities[:, chain], transitions[..., chain])
        np.testing.assert_allclose(predicted[:, chain], expected, rtol=1e-9)
