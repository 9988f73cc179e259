"""From patterns to weights."""

from typing import Any, Literal

import numpy as np
from pydantic import StrictBool, field_validator

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.dense import Dense
from hopinion.hopfield.hebb import Hebb, HebbMatrix
from hopinion.hopfield.weights import Projection, Weights
from hopinion.parameters import Parameters, real
from hopinion.runs import memory

Learning = Literal["hebb", "storkey", "pseudo-inverse"]

MOST_NEURONS = 250_000_000  # eight overlaps must add up within an int32
_STORKEY_BLOCK = 64


class Rule(Parameters):
    """How patterns become weights. See `Hopfield.store`."""

    learning: Learning = "hebb"
    scale: Any = "1/N"
    self_coupling: StrictBool = False
    engine: Literal["auto", "matrix", "packed"] = "auto"

    @field_validator("scale")
    @classmethod
    def _known_scale(cls, scale: Any) -> Any:
        if isinstance(scale, str) and scale.upper() in ("1/N", "1/P"):
            return scale.upper()
        if isinstance(scale, str) or not 1e-100 < real(scale) < 1e100:
            raise ValueError("must be '1/N', '1/P' or a positive number")
        return real(scale)

    def model_post_init(self, _: Any) -> None:
        if self.learning != "hebb" and (self.scale != "1/N" or self.engine != "auto"):
            raise InputError(f"scale and engine are options of Hebb's rule, not of {self.learning}")
        if self.learning == "storkey" and self.self_coupling:
            raise InputError("Storkey's rule has no self-coupling")

    def learn(self, patterns: np.ndarray, neurons: int) -> Weights:
        """The weights that store these rows of bits."""
        count = len(patterns)
        if self.learning == "storkey":
            memory.require(32 * neurons**2, f"Storkey's rule on {neurons:,} neurons", "use another rule")
            return Dense.of(_storkey(patterns, neurons))
        if self.learning == "pseudo-inverse":
            memory.require(32 * neurons * count, "the pseudo-inverse rule", "use Hebb's rule")
            return Projection(_basis(bits.unpack(patterns, neurons)), self.self_coupling)
        divisor = {"1/N": neurons, "1/P": count}.get(self.scale) or 1 / self.scale
        hebb = Hebb(patterns, neurons, float(divisor), self.self_coupling)
        # A flip costs a row of the matrix, and much more once that has outgrown the processor's caches.
        # Without one, each look at a neuron costs its bits in all patterns.
        matrix_pays = neurons <= max(min(12 * count, 2**12), min(4 * count, 2**14))
        as_matrix = matrix_pays if self.engine == "auto" else self.engine == "matrix"
        return HebbMatrix(hebb) if as_matrix else hebb


def _basis(patterns: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the patterns, of which some may repeat or depend on others."""
    vectors, sizes, _ = np.linalg.svd(patterns.T.astype(float), full_matrices=False)
    return vectors[:, sizes > sizes[0] * max(patterns.shape) * np.finfo(float).eps]


def _storkey(patterns: np.ndarray, neurons: int) -> np.ndarray:
    """Storkey's rule: N Δw[i,j] = ξ[i] ξ[j] − ξ[i] h[j,i] − h[i,j] ξ[j], with h[i,j] = Σ_(k≠i,j) w[i,k] ξ[k].

    Off the diagonal that is w ← g w + ξ vᵀ + v ξᵀ, with g = 1 + 2/N and v = (ξ/2 − w ξ)/N. The terms of a
    block of patterns are gathered and added in one matrix product, which is many times quicker.
    """
    weights, growth = np.zeros((neurons, neurons)), 1 + 2 / neurons
    if len(patterns) * np.log(growth) > 200:
        raise InputError(f"Storkey's rule diverges with {len(patterns):,} patterns in {neurons} neurons")
    for first in range(0, len(patterns), _STORKEY_BLOCK):
        block = bits.unpack(patterns[first : first + _STORKEY_BLOCK], neurons).astype(float)
        fields, terms, diagonal = block @ weights, np.zeros_like(block), np.zeros(neurons)
        for index, pattern in enumerate(block):
            earlier, gathered = block[:index], terms[:index]
            field = fields[index] + (gathered @ pattern) @ earlier + (earlier @ pattern) @ gathered
            field -= diagonal * pattern
            # All is kept in the scale of the block's start, and grown at its end.
            terms[index] = (pattern / 2 / growth**index - field) / neurons / growth
            diagonal += 2 * pattern * terms[index]
        grown = growth ** len(block)
        weights *= grown
        weights += np.vstack([block, terms]).T @ np.vstack([grown * terms, grown * block])
        np.fill_diagonal(weights, 0)
    return (weights + weights.T) / 2  # rounding differs between the halves
