"""Item response: the Rasch model of five items, with normal abilities integrated out by quadrature.

mlecheck check examples/items.py:fit --family examples/items.py:rasch
mlecheck check examples/items.py:by_margins --family examples/items.py:rasch
"""

import numpy as np
from scipy import optimize, special

import mlecheck

ITEMS = 5
NODES, WEIGHTS = special.roots_hermitenorm(21)
WEIGHTS = WEIGHTS / WEIGHTS.sum()
WIDEST = 3.0  # Past this sd the nodes are too far apart, and the quadrature has peaks that the integral has not.
SCORES = np.arange(ITEMS + 1)


def joint(difficulty, sd):
    """For each total score and each ability, the probability of a pattern of answers, less its items' own factor."""
    ability = sd * NODES
    all_wrong = -np.logaddexp(0, ability[:, None] - difficulty).sum(axis=1)
    return WEIGHTS * np.exp(SCORES[:, None] * ability + all_wrong)


def loglik(answers, difficulty, sd):
    people = np.bincount(answers.sum(axis=1), minlength=ITEMS + 1)
    return people @ np.log(joint(difficulty, sd).sum(axis=1)) - answers.sum(axis=0) @ difficulty


def simulate(rng, n, difficulty, sd):
    """A row for each person, with 1 for a right answer."""
    return rng.binomial(1, special.expit(rng.normal(0, sd, (n, 1)) - difficulty))


rasch = mlecheck.define_model(
    "rasch",
    parameters={
        "difficulty": mlecheck.Location(size=ITEMS, ordinary=(-1.5, 1.5)),
        "sd": mlecheck.Interval(0, WIDEST, ordinary=(0.8, 2), ends=(0, WIDEST)),
    },
    loglik=loglik,
    simulate=simulate,
    structure="rows",
)


def fit(answers):
    people, right = np.bincount(answers.sum(axis=1), minlength=ITEMS + 1), answers.sum(axis=0)

    def loss(point):
        difficulty, sd = point[:-1], point[-1]
        table = joint(difficulty, sd)
        expected = people[:, None] * table / table.sum(axis=1, keepdims=True)
        fitted = expected.sum(axis=0) * special.expit(sd * NODES - difficulty[:, None])
        gradient = np.append(right - fitted.sum(axis=1), (fitted.sum(axis=0) - SCORES @ expected) @ NODES)
        return right @ difficulty - people @ np.log(table.sum(axis=1)), gradient

    start = np.append(by_margins(answers)["difficulty"], 1.0)
    bounds = [(None, None)] * ITEMS + [(-WIDEST, WIDEST)]
    point = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-12}).x
    return {"difficulty": point[:-1], "sd": abs(point[-1])}


def by_margins(answers):
    """Takes each difficulty from its item's share of right answers, as if everyone had the same ability."""
    share = (answers.sum(axis=0) + 0.5) / (len(answers) + 1)
    return {"difficulty": -special.logit(share), "sd": 1.0}
