"""The proposal: the distribution from which the sampler draws its next parameters, as normal scores."""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

_KERNELS = 60
# The prior and one wide kernel keep every weight bounded, as in Hesterberg's defensive mixtures.
_SHARE_OF_PRIOR, _SHARE_OF_WIDE = 0.05, 0.15
_GAP = 0.75  # between two peaks, in standard deviations of both together
_ROWS_AT_ONCE = 4096


class NormalMixture(NamedTuple):
    """A mixture of normal distributions."""

    shares: np.ndarray
    means: np.ndarray
    roots: np.ndarray  # the Cholesky factors of the covariances

    @classmethod
    def prior(cls, dimensions: int) -> Self:
        """The standard normal distribution."""
        return cls(np.ones(1), np.zeros((1, dimensions)), np.eye(dimensions)[None])

    @classmethod
    def around(cls, particles: np.ndarray) -> Self:
        """A mixture that covers these equally weighted particles, which are in a random order.

        Each peak has kernels of its own. Those that also reached for the next peak would be too wide to hit a
        narrow one, and it would be lost. For the same reason a small peak gets more than its share.
        """
        count, dimensions = particles.shape
        peaks = _peaks(particles)
        within = sum(len(peak) * _covariance(peak) for peak in peaks) / count
        portions = np.sqrt([len(peak) for peak in peaks])
        parts = [(np.array([_SHARE_OF_PRIOR]), np.zeros((1, dimensions)), np.eye(dimensions)[None])]
        for peak, portion in zip(peaks, portions / portions.sum(), strict=True):
            least = (1 / len(peak) - 1 / count) * within  # a few particles say little of a peak's width
            means, covariances = _kernels(peak, round(_KERNELS * portion) or 1, count // 4)
            each = (1 - _SHARE_OF_PRIOR - _SHARE_OF_WIDE) / (len(means) - 1)
            parts.append(
                (portion * np.r_[_SHARE_OF_WIDE, [each] * (len(means) - 1)], means, covariances + least)
            )
        shares, means, covariances = map(np.concatenate, zip(*parts, strict=True))
        return cls(shares, means, np.linalg.cholesky(covariances))

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """So many rows of scores."""
        chosen = rng.choice(len(self.shares), count, p=self.shares)
        noise = rng.standard_normal((count, self.means.shape[1]))
        return self.means[chosen] + np.einsum("nij,nj->ni", self.roots[chosen], noise)

    def log_prior_ratio(self, scores: np.ndarray) -> np.ndarray:
        """The logarithm of the prior's density over this one's."""
        inverses = np.linalg.inv(self.roots).mT
        heights = np.log(self.shares) - np.log(self.roots.diagonal(0, 1, 2)).sum(1)
        ratios = []
        for rows in np.array_split(scores, 1 + len(scores) // _ROWS_AT_ONCE):
            whitened = (rows - self.means[:, None]) @ inverses
            own = special.logsumexp(
                heights[:, None] - np.einsum("kni,kni->kn", whitened, whitened) / 2, axis=0
            )
            ratios.append(-np.square(rows).sum(1) / 2 - own)
        return np.concatenate(ratios)


def _peaks(particles: np.ndarray) -> list[np.ndarray]:
    """The groups that a wide gap in some parameter separates. Each has at least two different particles."""
    for scores in particles.T:
        inner = np.unique(scores)[1:-1]
        if (gaps := np.diff(inner)).max(initial=0) > _GAP * scores.std():
            below = scores <= inner[gaps.argmax()]
            return _peaks(particles[below]) + _peaks(particles[~below])
    return [particles]


def _kernels(peak: np.ndarray, count: int, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """The means and covariances of one wide kernel, and of so many that sit on particles.

    These have the covariance of their nearest neighbours, and so they follow a curved ridge.
    """
    centres, overall = peak[:count], _covariance(peak)
    offsets = peak - centres[:, None]
    distances = np.square(offsets @ np.linalg.inv(np.linalg.cholesky(overall)).T).sum(-1)
    nearest = np.take_along_axis(offsets, distances.argsort(1)[:, :neighbours, None], 1)
    local = nearest.mT @ nearest / nearest.shape[1] + 0.01 * overall
    return np.r_[peak.mean(0)[None], centres], np.r_[3 * overall[None], local]


def _covariance(particles: np.ndarray) -> np.ndarray:
    """Their covariance, widened a little so that it has an inverse."""
    covariance = np.atleast_2d(np.cov(particles.T))
    return covariance + np.diag(1e-9 * covariance.diagonal() + 1e-24)
