"""The society's definition as exact probabilities, written apart from every engine, and a test of fit."""

import itertools
import math
import pickle
from functools import lru_cache, reduce

import numpy as np
from scipy import stats

LEVEL = 1e-5  # a right model fails a test of fit this rarely


def up_chance(
    state,
    j,
    patterns,
    weights,
    *,
    p,
    rule="voter",
    temperature=0.0,
    bias=0.0,
    tolerance=1,
    self_coupling=True,
):
    """The probability that each of j's neurons is +1 after a turn. weights[j, a] is how much j hears a."""
    state, patterns, n = state.astype(int), patterns.astype(int), state.shape[1]
    field = ((patterns @ state[j]) @ patterns - (not self_coupling) * len(patterns) * state[j]) / n
    field = field + np.broadcast_to(bias, len(patterns)) @ patterns
    thought = 1 / (1 + np.exp(-2 * field / temperature)) if temperature else 1.0 * (field >= 0)
    p = np.broadcast_to(p, len(state))[j]
    seen = np.sign(weights[j])[:, None] * state
    shares = abs(weights[j]) * ((seen != state[j]).sum(1) <= tolerance * n + 1e-9)
    if not shares.any():
        return thought
    shares = shares / shares.sum()
    if not isinstance(rule, str):
        table, up = rule.chances, np.clip(shares @ (seen > 0), 0, 1)
        q = table.shape[1] - 1
        ways = [math.comb(q, ups) * up**ups * (1 - up) ** (q - ups) for ups in range(q + 1)]
        return p * (table[state[j].clip(0)] * np.transpose(ways)).sum(1) + (1 - p) * thought
    heard = 0
    for a in np.flatnonzero(shares):
        seconds = weights[a] * (np.arange(len(state)) != j)
        convinced = {
            "voter": 1,
            "axelrod": np.mean(seen[a] == state[j]),
            "sznajd": abs(seconds)
            @ (np.sign(seconds)[:, None] * state == state[a])
            / (abs(seconds).sum() or 1),
        }[rule]
        heard += shares[a] * (convinced * (seen[a] > 0) + (1 - convinced) * (state[j] > 0))
    return p * heard + (1 - p) * thought


@lru_cache(20)  # one chain serves every engine and order
def _one_turn(pickled):
    """All states, and by person the chances of their new row, and of the whole new state."""
    patterns, weights, rules = pickle.loads(pickled)
    k, n = len(weights), patterns.shape[1]
    states = np.array(list(itertools.product((-1, 1), repeat=k * n))).reshape(-1, k, n)
    moves, turns = [], []
    for j in range(k):
        up = np.array([up_chance(state, j, patterns, weights, **rules) for state in states])
        moves.append(np.where(states[None, :, j] > 0, up[:, None], 1 - up[:, None]).prod(-1))
        others = np.delete(states, j, axis=1).reshape(len(states), -1)
        turns.append(moves[-1] * (others @ others.T == others.shape[1]))
    return states, moves, turns


def markov_chain(patterns, weights, order, steps, **rules):
    """All states of a tiny society, and the probability of each after so many steps from a random start."""
    k, (states, moves, turns) = len(weights), _one_turn(pickle.dumps((patterns, weights, rules)))
    chances = np.full(len(states), 1 / len(states))
    for _ in range(steps):
        if order == "synchronous":
            chances = chances @ np.prod(moves, axis=0)
        else:
            ways = [reduce(np.matmul, [turns[j] for j in way], chances) for way in turn_orders(order, k)]
            chances = np.mean(ways, axis=0)
    return states, chances


def turn_orders(order, k):
    """The equally likely sequences of a step's turns."""
    return {
        "sequential": [range(k)],
        "shuffled": list(itertools.permutations(range(k))),
        "random": list(itertools.product(range(k), repeat=k)),
    }[order]


def fit(counts, chances):
    """The p-value of Pearson's test, with rare cells pooled to expect 10. Zero if the impossible happened."""
    counts = np.asarray(counts)
    expected = np.asarray(chances) * counts.sum()
    if counts[expected == 0].any():
        return 0.0
    order = np.argsort(expected, kind="stable")[np.count_nonzero(expected == 0) :]
    pools, filled = np.zeros(len(order), int), 0.0
    for place in range(1, len(order)):
        filled += expected[order[place - 1]]
        pools[place], filled = (pools[place - 1] + 1, 0.0) if filled >= 10 else (pools[place - 1], filled)
    if filled + expected[order[-1]] < 10:
        pools = pools.clip(max=pools[-1] - 1)
    counts, expected = (np.bincount(pools, values[order]) for values in (counts, expected))
    return stats.chi2.sf(((counts - expected) ** 2 / expected).sum(), len(counts) - 1)


def binomial_fit(draws, trials, chance):
    """The p-value that the draws are binomial, from bins of about equal probability."""
    law = stats.binom(trials, chance)
    edges = np.unique(law.ppf(np.linspace(0, 1, 41)[1:-1]))
    counts = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    return fit(counts, np.diff(law.cdf(edges), prepend=0, append=1))
