"""Reinforcement learning on a two-armed bandit: the Rescorla-Wagner rule with a softmax choice, written as a loop.

mlecheck check examples/learning.py:fit --family examples/learning.py:learning
mlecheck check examples/learning.py:on_a_grid --family examples/learning.py:learning
"""

import math

import numpy as np
from scipy import optimize, signal, special

import mlecheck


def loglik(data, rate, beta):
    values, total = [0.0, 0.0], 0.0
    rate, beta = float(rate), float(beta)
    for choice, reward in zip(data["choice"].tolist(), data["reward"].tolist(), strict=True):
        total -= math.log1p(math.exp(beta * (values[1 - choice] - values[choice])))
        values[choice] += rate * (reward - values[choice])
    return total


def simulate(rng, n, rate, beta):
    values, choices, rewards = [0.0, 0.0], [], []
    for trial in range(n):
        choice = int(rng.random() < 1 / (1 + math.exp(beta * (values[0] - values[1]))))
        better = trial // 25 % 2  # The arms swap every 25 trials.
        reward = int(rng.random() < (0.8 if choice == better else 0.2))
        values[choice] += rate * (reward - values[choice])
        choices.append(choice)
        rewards.append(reward)
    return {"choice": np.array(choices), "reward": np.array(rewards)}


learning = mlecheck.define_model(
    "learning",
    parameters={"rate": mlecheck.Probability(ordinary=(0.1, 0.7)), "beta": mlecheck.Scale(ordinary=(2, 8))},
    loglik=loglik,
    simulate=simulate,
    structure="series",
)


def best_beta(data, rate):
    """Given the rate, this is a logistic regression on one column. Returns the loss and beta."""
    advantage = np.zeros(len(data["choice"]))
    for arm in (0, 1):
        chosen = data["choice"] == arm
        learned = np.append(0, signal.lfilter([rate], [1, rate - 1], data["reward"][chosen]) if chosen.any() else [])
        advantage += np.where(chosen, 1, -1) * learned[np.cumsum(chosen) - chosen]
    beta = 1e-9
    for _ in range(30):  # Newton's method.
        other = special.expit(-beta * advantage)
        step = advantage @ other / (advantage**2 @ (other * (1 - other)) + 1e-300)
        beta = max(beta + step, 1e-9)
        if step < 1e-5 * beta:
            break
    return -special.log_expit(beta * advantage).sum(), beta


def fit(data):
    """The profile likelihood of the rate can have two peaks, so a grid picks the higher before a search refines it."""
    grid = np.r_[1e-6, special.expit(np.linspace(-5, 4, 16)), 1]
    best = np.argmin([best_beta(data, rate)[0] for rate in grid])
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    rate = optimize.minimize_scalar(lambda rate: best_beta(data, rate)[0], bounds=bounds).x
    return {"rate": rate, "beta": best_beta(data, rate)[1]}


def on_a_grid(data):
    """Tries nine learning rates and keeps the best, which is not the maximum."""
    rate = min(np.linspace(0.1, 0.9, 9), key=lambda rate: best_beta(data, rate)[0])
    return {"rate": rate, "beta": best_beta(data, rate)[1]}
