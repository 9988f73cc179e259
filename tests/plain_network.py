"""One Hopfield network in plain NumPy, for the tests to compare with."""

import itertools

import numpy as np


def spins(seed, *shape):
    return np.random.default_rng(seed).choice(np.array([-1, 1]), shape)


def hebb_sums(patterns):
    sums = patterns.T.astype(np.int64) @ patterns
    np.fill_diagonal(sums, 0)
    return sums


def symmetric(seed, neurons):
    upper = np.triu(np.random.default_rng(seed).standard_normal((neurons, neurons)), 1)
    return upper + upper.T


def thinned(seed, neurons):
    weights = symmetric(seed, neurons)
    return np.where(np.abs(weights) > 0.9, weights, 0)


def energy(weights, thresholds, states):
    return -0.5 * ((states @ weights) * states).sum(-1) + (states * thresholds).sum(-1)


def step(weights, thresholds, state, order):
    if order == "synchronous":
        return np.where(weights @ state >= thresholds, 1, -1)
    state, thresholds = state.copy(), np.broadcast_to(thresholds, state.shape)
    for neuron in range(len(state)) if order == "fixed" else order:
        state[neuron] = 1 if weights[neuron] @ state >= thresholds[neuron] else -1
    return state


def all_states(neurons):
    """State k has neuron i at +1 if bit i of k is set."""
    return np.array(list(itertools.product((-1, 1), repeat=neurons)))[:, ::-1]


def numbers(states):
    return (states > 0) @ 2 ** np.arange(states.shape[-1])
