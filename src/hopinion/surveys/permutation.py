"""A permutation test of whether the minds of two groups differ.

The respondents are dealt into two groups of the same sizes again and again, each with their weight and gaps,
and both minds are fitted anew. Each difference is divided by its standard error, so that the test of a
coupling also holds for groups that differ in size, gaps or shares of yes.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

from hopinion.surveys import terms
from hopinion.surveys.estimator import Estimator, FitOptions
from hopinion.surveys.respondents import Respondents


class PValues(NamedTuple):
    """How often a permutation gave so large a difference."""

    overall: float
    couplings: float  # all of them together
    alone: np.ndarray  # by pair
    corrected: np.ndarray  # by pair, for the many tests
    unconverged: int  # permutations


def permutation_test(one: Respondents, other: Respondents, count: int, options: FitOptions) -> PValues:
    """With so many permutations."""
    pool, beliefs = one.joined(other), one.rows.shape[1]
    estimator = Estimator(pool.weighted(), pool.evidence(), options)

    def permuted(size: int, draws: np.random.Generator) -> list[tuple[np.ndarray, bool]]:
        firsts = draws.multivariate_hypergeometric(pool.counts, one.total, size, method="count")
        return _differences(pool, firsts, estimator, draws)

    actual = np.append(one.counts, np.zeros_like(other.counts))[None]
    found = _differences(pool, actual, estimator, np.random.default_rng(options.seed))
    found += estimator.repeat(permuted, count, pool.secret())
    squares = np.square([scores for scores, _ in found])  # the actual groups come first
    squares = (squares / np.maximum(squares.mean(axis=0), 1e-300)).round(6)
    means, couplings = squares[:, :beliefs], squares[:, beliefs:]
    sizes = [couplings.sum(axis=1), couplings.max(axis=1), means.sum(axis=1)]
    return PValues(
        _combined(sizes),
        _combined(sizes[:2]),
        (couplings >= couplings[0]).mean(axis=0),
        _step_down(couplings),
        sum(not converged for _, converged in found),
    )


def _differences(
    pool: Respondents, firsts: np.ndarray, estimator: Estimator, draws: np.random.Generator
) -> list[tuple[np.ndarray, bool]]:
    """For each row of counts in the first group: the difference in each mean and coupling, over its rough
    standard error; and whether both fits converged.
    """
    counts = np.concatenate([firsts, pool.counts - firsts])
    surveys, beliefs = pool.weighted(counts), estimator.beliefs
    fits = estimator.fit(surveys, draws)
    values = np.array([np.append(fit.moments[:beliefs], fit.point[beliefs:]) for fit in fits])
    sides = np.hstack([surveys.rows > 0, surveys.rows < 0]).astype(np.float32)
    variances = np.array([_variances(sides, weights) for weights in surveys.weights])
    variances *= (counts.sum(axis=1) * (counts @ pool.weights**2) / (counts @ pool.weights) ** 2)[:, None]
    scores = np.subtract(*np.split(values, 2)) / np.sqrt(np.add(*np.split(variances, 2)))
    converged = np.logical_and(*np.split(np.array([fit.converged for fit in fits]), 2))
    return list(zip(scores, converged.tolist(), strict=True))


def _variances(sides: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each mean; and of each pair's log odds ratio (Woolf), which stands in for the coupling's."""
    beliefs = sides.shape[1] // 2
    cells = (sides.T * weights.astype(np.float32)) @ sides + 0.5
    yes, no = cells.diagonal().reshape(2, beliefs)
    return terms.join(
        yes * no / (yes + no) ** 3, (1 / cells).reshape(2, beliefs, 2, beliefs).sum(axis=(0, 2))
    )


def _combined(sizes: list[np.ndarray]) -> float:
    """The p-value of the least p-value of several statistics (Tippett)."""
    least = stats.rankdata(np.negative(sizes), method="max", axis=1).min(axis=0)
    return float((least <= least[0]).mean())


def _step_down(sizes: np.ndarray) -> np.ndarray:
    """Westfall and Young's correction: each is judged by the largest of itself and all smaller ones."""
    rising = np.argsort(sizes[0])
    chances = (np.maximum.accumulate(sizes[:, rising], axis=1) >= sizes[0, rising]).mean(axis=0)
    return np.maximum.accumulate(chances[::-1])[::-1][np.argsort(rising)]
