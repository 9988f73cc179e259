"""A permutation test of whether the minds of two groups differ.

The respondents are dealt into two groups of the same sizes again and again, each with their weight, and both
minds are fitted anew. Each difference is divided by its standard error, so that the test of a coupling also
holds for groups that differ in size, weights or shares of yes.

Gaps make a fit vary more than such a standard error says. So a dealt group gets the gaps of the real one,
once its members' own gaps are filled from the mind of all respondents.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from hopinion.surveys import terms
from hopinion.surveys.boltzmann import Boltzmann
from hopinion.surveys.estimator import Estimator, FitOptions
from hopinion.surveys.respondents import Respondents
from hopinion.surveys.terms import Optimum

_LEAST_DOUBT = 0.1  # of all respondents together; it keeps a variance finite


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
    estimator = Estimator(pool, options)
    mind = Boltzmann(estimator.estimate.point)

    def permuted(size: int, draws: np.random.Generator) -> list[tuple[np.ndarray, bool]]:
        return _differences(list(_dealt(pool, one.total, mind, size, draws)), estimator, draws)

    found = _differences([one, other], estimator, np.random.default_rng(options.seed))
    found += estimator.repeat(permuted, count)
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


def _dealt(
    pool: Respondents, first: int, mind: Boltzmann, times: int, draws: np.random.Generator
) -> Iterator[Respondents]:
    """Again and again, a random group in place of the `first` respondents, and one in place of the rest."""
    if pool.rows.all():
        for counts in draws.multivariate_hypergeometric(pool.counts, first, times, method="count"):
            yield pool._replace(counts=counts)
            yield pool._replace(counts=pool.counts - counts)
        return
    rows, ones, weights = pool.one_by_one()
    filled, answered = mind.fill(rows, draws), abs(rows)
    for _ in range(times):
        order = draws.permutation(len(rows))
        for places in slice(first), slice(first, None):
            yield Respondents(filled[order[places]] * answered[places], ones[places], weights[order[places]])


def _differences(
    groups: list[Respondents], estimator: Estimator, draws: np.random.Generator
) -> list[tuple[np.ndarray, bool]]:
    """For every two groups, how their means and couplings differ, in rough standard errors; and whether both
    fits converged.
    """
    fits, beliefs = estimator.fit(groups, draws), estimator.beliefs
    values = np.array([np.append(fit.moments[:beliefs], fit.point[beliefs:]) for fit in fits])
    variances = np.array([_variances(group, fit) for group, fit in zip(groups, fits, strict=True)])
    converged = np.array([fit.converged for fit in fits])
    scores = (values[::2] - values[1::2]) / np.sqrt(variances[::2] + variances[1::2])
    return list(zip(scores, (converged[::2] & converged[1::2]).tolist(), strict=True))


def _variances(group: Respondents, fit: Optimum) -> np.ndarray:
    """Of each mean; and of each coupling, but for a constant factor.

    That is Woolf's variance of a log odds ratio, in which a respondent counts only as far as their other
    answers leave a belief in doubt. Of a pair's two beliefs, the one that gives more variance decides.
    """
    totals = group.counts * group.weights
    totals *= totals.sum() / (totals @ group.weights)  # they add up to the effective number (Kish)
    rows, totals = group.rows.astype(np.float32), totals.astype(np.float32)
    fields, couplings = terms.split(fit.point.astype(np.float32))
    answered, means = abs(rows), fit.moments[: len(fields)].astype(np.float32)
    expected = np.tanh(fields + (rows + (1 - answered) * means) @ couplings)
    doubts, counts = (answered * (1 - expected**2)).T * totals, totals @ answered + 1
    by_pair = 1 / (doubts @ (rows > 0) + _LEAST_DOUBT) + 1 / (doubts @ (rows < 0) + _LEAST_DOUBT)
    return terms.join((1 - (totals @ rows / counts) ** 2) / counts, np.maximum(by_pair, by_pair.T))


def _combined(sizes: list[np.ndarray]) -> float:
    """The p-value of the least p-value of several statistics (Tippett).

    Each statistic has its own first rank. So sizes break the ties, or no difference could reach the least p.
    """
    shares = np.divide(sizes, 1 + np.sum(sizes, axis=1, keepdims=True))
    least = (stats.rankdata(-shares, method="max", axis=1) - shares).min(axis=0)
    return float((least <= least[0]).mean())


def _step_down(sizes: np.ndarray) -> np.ndarray:
    """Westfall and Young's correction: each is judged by the largest of itself and all smaller ones."""
    rising = np.argsort(sizes[0])
    chances = (np.maximum.accumulate(sizes[:, rising], axis=1) >= sizes[0, rising]).mean(axis=0)
    return np.maximum.accumulate(chances[::-1])[::-1][np.argsort(rising)]
