"""The terms of −E(S): each belief S[i], and then the product S[i] S[j] of each pair i < j.

A *point* holds their coefficients along its last axis, which are −θ and then the couplings. The *moments* of
a mind or a survey are the means of the same terms.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np


class Optimum(NamedTuple):
    """What a fit arrives at."""

    point: np.ndarray
    moments: np.ndarray  # of the mind
    converged: bool


@cache
def pairs_of(beliefs: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and the second belief of each pair."""
    first, second = np.triu_indices(beliefs, 1)
    return first, second


def beliefs_in(point: np.ndarray) -> int:
    """N, of N (N + 1) / 2 terms."""
    return math.isqrt(2 * point.shape[-1])


def join(by_belief: np.ndarray, by_pair: np.ndarray) -> np.ndarray:
    """A value for each term, from a vector and a symmetric matrix."""
    return np.concatenate([by_belief, by_pair[..., *pairs_of(by_belief.shape[-1])]], axis=-1)


def split(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The reverse of `join`, for one point. The matrix has a zero diagonal."""
    beliefs = beliefs_in(point)
    upper = np.zeros((beliefs, beliefs), point.dtype)
    upper[pairs_of(beliefs)] = point[beliefs:]
    return point[:beliefs], upper + upper.T


def covariance(moments: np.ndarray) -> np.ndarray:
    """That of the beliefs."""
    means, products = split(moments)
    return products + np.eye(len(means)) - np.outer(means, means)


def terms_of(rows: np.ndarray) -> np.ndarray:
    """The terms of each row. Those that touch a gap are 0."""
    first, second = pairs_of(rows.shape[1])
    return np.hstack([rows, rows[:, first] * rows[:, second]])


def sums_of(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each term's weighted sum over the rows."""
    values = rows.astype(float)
    return join(weights @ values, (values.T * weights) @ values)


def independent_point(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mind without couplings that has nearly the means of these weighted rows."""
    means = weights @ rows / (weights @ abs(rows) + 1)
    return join(np.arctanh(means), np.zeros((len(means), len(means))))
