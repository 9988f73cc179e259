"""The pseudo-inverse rule: w is the projection onto the span of the patterns."""

from typing import ClassVar

import numpy as np
from pydantic import StrictBool

from hopinion.hopfield.learning.base import LearningRule, StopCheck
from hopinion.hopfield.weights.base import Weights
from hopinion.hopfield.weights.factored import FactoredWeights
from hopinion.spins import unpack_spins

_BLOCK = 32
_DEPENDENT = 1e-9  # a pattern of which no more than this share of its length is new
_CANCELLED = 0.25  # with less than this share of the square left, rounding has tilted the rest


class PseudoInverse(LearningRule):
    name: ClassVar[str] = "pseudo-inverse"
    title: ClassVar[str] = "the pseudo-inverse rule"
    form: ClassVar[str] = "factored"

    self_coupling: StrictBool = False

    def learn(self, patterns: np.ndarray, neurons: int, check_stop: StopCheck) -> Weights:
        # Gram and Schmidt's method, as it can be left between blocks. The basis grows in place of the
        # patterns. A dependent pattern becomes zeros, and is dropped if it does so in all networks.
        vectors, rank = unpack_spins(patterns, neurons) / np.sqrt(neurons), 0
        for first in range(0, vectors.shape[1], _BLOCK):
            check_stop()
            block = vectors[:, first : first + _BLOCK]
            if rank:
                _take_out(vectors[:, :rank], block)
            for index in range(block.shape[1]):
                vector = block[:, index : index + 1]
                lengths = np.sqrt(_take_out(block[:, :index], vector))
                vector *= np.divide(1, lengths, np.zeros_like(lengths), where=lengths > _DEPENDENT)[..., None]
            new = np.flatnonzero(block.any((0, 2)))
            if rank + len(new) < first + block.shape[1]:
                vectors[:, rank : rank + len(new)] = block[:, new]
            rank += len(new)
            if rank == neurons and len(vectors) == 1:  # all further patterns are dependent
                break
        return FactoredWeights(vectors[:, :rank], self.self_coupling)

    def stable_load(self, neurons: int) -> float | None:
        return None if self.self_coupling else 1

    def working_bytes(self, count: int, neurons: int) -> int:
        return 8 * neurons * (3 * count + 8)


def _take_out(basis: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Make vectors, no longer than 1, orthogonal to the basis. Returns their squared lengths."""
    for _ in range(2):
        vectors -= vectors @ basis.mT @ basis
        squares = np.einsum("npi,npi->np", vectors, vectors)
        if squares.min() > _CANCELLED:
            break
    return squares
