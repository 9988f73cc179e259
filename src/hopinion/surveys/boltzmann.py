"""What a mind believes when it is left alone at T = 1."""

from functools import cached_property

import numpy as np

from hopinion.surveys import enumeration, terms
from hopinion.surveys.chains import Chains, annealed, completing

_CHAINS, _ROUNDS = 2**15, 16
_SETTLING = 16  # sweeps


class Boltzmann:
    """The distribution P(S) ∝ exp(−E(S)) of the mind at a point; see `terms`.

    It is exact for up to 20 beliefs. Beyond that it is sampled, and its moments are within about 0.005.
    """

    def __init__(self, point: np.ndarray) -> None:
        self.point, self.beliefs = point, terms.beliefs_in(point)
        self.exact = self.beliefs <= enumeration.MOST_ENUMERATED

    @cached_property
    def moments(self) -> np.ndarray:
        """The mean of each term."""
        if self.exact:
            return enumeration.transform(self._chances)[enumeration.places_of(self.beliefs)]
        return Chains(self.point, self._pool, np.random.default_rng(1)).moments(_ROUNDS).mean(axis=0)

    def covariance(self) -> np.ndarray:
        """The covariance of the terms, for a mind that is `exact`."""
        return enumeration.covariance_of(enumeration.transform(self._chances), self.beliefs)

    def draw(self, count: int, draws: np.random.Generator) -> np.ndarray:
        """So many states, as rows of ±1."""
        if self.exact:
            uniforms = draws.random(count) * self._cumulative[-1]
            places = np.searchsorted(self._cumulative[:-1], uniforms, side="right")
            return enumeration.as_states(places, self.beliefs)
        chains = Chains(self.point, self._pool[draws.integers(_CHAINS, size=count)], draws)
        chains.sweep(_SETTLING)
        return np.ascontiguousarray(chains.states.T)

    def fill(self, rows: np.ndarray, draws: np.random.Generator) -> np.ndarray:
        """A copy of rows of ±1 in which each 0 is drawn, given the rest of its row."""
        filled, with_gaps = rows.astype(np.int8), ~rows.all(axis=1)
        if not with_gaps.any():
            return filled
        if self.exact:
            filled[with_gaps] = enumeration.draw_completions(self._chances, rows[with_gaps], draws)
        else:
            filled[with_gaps] = completing(self.point, rows[with_gaps], draws).states.T
        return filled

    def share_out(self, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All states, and the weight that each expects from rows with gaps, for a mind that is `exact`."""
        chances, sums = self._chances[None], enumeration.Completions(rows)
        expected = sums.complete(chances, enumeration.transform(chances), weights[None])[1][0]
        return enumeration.as_states(np.arange(len(expected)), self.beliefs), np.maximum(expected, 0)

    @cached_property
    def _chances(self) -> np.ndarray:
        return enumeration.chances_of(self.point)[0]

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return self._chances.cumsum()

    @cached_property
    def _pool(self) -> np.ndarray:
        """States from which chains start, in which each camp has its right size."""
        return np.ascontiguousarray(annealed(self.point, _CHAINS, np.random.default_rng(0))[0].states.T)
