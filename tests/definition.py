"""The society's definition as exact probabilities, written apart from every engine, and a test of fit."""

import itertools

import numpy as np
from scipy import stats

LEVEL = 1e-5  # a right model fails a test of fit this rarely


def up_chance(state, j, patterns, weights, *, p, rule="voter", temperature=0.0, bias=0.0):
    """The probability that each of j's neurons is +1 after a turn. weights[j, a] is how much j hears a."""
    state, patterns = state.astype(int), patterns.astype(int)
    field = (patterns @ state[j]) @ patterns / state.shape[1] + np.broadcast_to(
        bias, len(patterns)
    ) @ patterns
    thought = 1 / (1 + np.exp(-2 * field / temperature)) if temperature else 1.0 * (field >= 0)
    if not weights[j].any():
        return thought
    heard = 0
    for a in np.flatnonzero(weights[j]):
        seconds = weights[a] * (np.arange(len(state)) != j)
        convinced = {
            "voter": 1,
            "axelrod": np.mean(state[a] == state[j]),
            "sznajd": seconds @ (state == state[a]) / (seconds.sum() or 1),
        }[rule]
        heard += weights[j, a] * (convinced * (state[a] > 0) + (1 - convinced) * (state[j] > 0))
    return p * heard / weights[j].sum() + (1 - p) * thought


def markov_chain(patterns, weights, order, steps, **rules):
    """All states of a tiny society, and the probability of each after so many steps from a random start."""
    k, n = len(weights), patterns.shape[1]
    states = np.array(list(itertools.product((-1, 1), repeat=k * n))).reshape(-1, k, n)
    moves, stays = [], []
    for j in range(k):
        up = np.array([up_chance(state, j, patterns, weights, **rules) for state in states])
        moves.append(np.where(states[None, :, j] > 0, up[:, None], 1 - up[:, None]).prod(-1))
        others = np.delete(states, j, axis=1).reshape(len(states), -1)
        stays.append(others @ others.T == others.shape[1])
    turns = [move * stay for move, stay in zip(moves, stays, strict=True)]
    step = {
        "sequential": np.linalg.multi_dot(turns),
        "synchronous": np.prod(moves, axis=0),
        "random": np.linalg.matrix_power(np.mean(turns, axis=0), k),
    }[order]
    return states, np.full(len(states), 1 / len(states)) @ np.linalg.matrix_power(step, steps)


def fit(counts, chances):
    """The p-value of Pearson's test, pooling cells that expect under 10. Zero if the impossible happened."""
    counts = np.asarray(counts)
    expected = np.asarray(chances) * counts.sum()
    if counts[expected == 0].any():
        return 0.0
    rare = expected < 10
    rare[np.argmin(np.where(rare, np.inf, expected))] = True
    counts, expected = (np.append(values[~rare], values[rare].sum()) for values in (counts, expected))
    return stats.chi2.sf(((counts - expected) ** 2 / expected).sum(), len(counts) - 1)


def binomial_fit(draws, trials, chance):
    """The p-value that the draws are binomial, from bins of about equal probability."""
    law = stats.binom(trials, chance)
    edges = np.unique(law.ppf(np.linspace(0, 1, 41)[1:-1]))
    counts = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    return fit(counts, np.diff(law.cdf(edges), prepend=0, append=1))
