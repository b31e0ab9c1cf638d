"""A Hawkes process: each event raises the rate of later ones by branching · decay · exp(-decay · time since).

mlecheck check examples/hawkes.py:fit --family examples/hawkes.py:hawkes
mlecheck check examples/hawkes.py:without_edge --family examples/hawkes.py:hawkes
"""

import numpy as np
from scipy import optimize

import mlecheck


def excitation(times, decay):
    """At each event, the sum of decay · exp(-decay · time since) over the earlier events."""
    earlier = np.append(-np.inf, np.logaddexp.accumulate(decay * times))[:-1]
    return decay * np.exp(earlier - decay * times)


def loglik(data, baseline, branching, decay):
    times, end = data["times"], data["end"]
    expected = baseline * end - branching * np.expm1(-decay * (end - times)).sum()
    return np.log(baseline + branching * excitation(times, decay)).sum() - expected


def simulate(rng, n, baseline, branching, decay):
    """Generation by generation, for a time in which about n events happen."""
    end = n * (1 - branching) / baseline
    generations = [rng.uniform(0, end, rng.poisson(baseline * end))]
    while len(generations[-1]):
        parents = np.repeat(generations[-1], rng.poisson(branching, len(generations[-1])))
        children = parents + rng.exponential(1 / decay, len(parents))
        generations.append(children[children < end])
    return {"times": np.sort(np.concatenate(generations)), "end": end}


hawkes = mlecheck.define_model(
    "hawkes",
    parameters={
        "baseline": mlecheck.Scale(ordinary=(0.2, 1)),
        "branching": mlecheck.Interval(0, 1, ordinary=(0.3, 0.7)),
        "decay": mlecheck.Scale(ordinary=(2, 10)),
    },
    loglik=loglik,
    simulate=simulate,
)


def maximise(data, watched):
    """Given the decay, ℓ is concave in the other two. `watched` is how long each event's offspring were counted."""
    times, end, n = data["times"], data["end"], len(data["times"])

    def given(log_decay):
        decay = np.exp(log_decay)
        offspring = -np.expm1(-decay * watched).sum()
        # At the maximum n events are expected, which gives the baseline from the branching ratio.
        slopes = excitation(times, decay) - offspring / end

        def score(branching):
            return np.sum(slopes / (n / end + branching * slopes))

        low, high = 1e-9, min(1, n / offspring) - 1e-9
        branching = (
            low if score(low) <= 0 else high if score(high) >= 0 else optimize.brentq(score, low, high, xtol=1e-7)
        )
        answer = {"baseline": (n - branching * offspring) / end, "branching": branching, "decay": decay}
        return -np.log(n / end + branching * slopes).sum(), answer

    # There can be several peaks in the decay, so a grid picks the highest before the search refines it.
    grid = np.arange(-np.log(end) - 1, 1 - np.log(np.diff(times).min(initial=end)), 0.5)
    best = min(grid, key=lambda log_decay: given(log_decay)[0])
    return given(optimize.minimize_scalar(lambda at: given(at)[0], bounds=(best - 0.5, best + 0.5)).x)[1]


def fit(data):
    return maximise(data, data["end"] - data["times"])


def without_edge(data):
    """Counts every event's offspring in full, although the last events' come after the end."""
    return maximise(data, np.full(len(data["times"]), np.inf))
