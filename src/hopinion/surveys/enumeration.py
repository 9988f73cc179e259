"""Exact sums over all 2^N states of a small mind.

A state is a number whose bit i is set where belief i is −1, and a product of beliefs is the number whose bits
name them. The Walsh–Hadamard transform then turns the coefficients of −E into its value in every state, and
the chances of the states into the mean of every product.
"""

import math
from functools import cache

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import popcount
from hopinion.compiling.vectors.reals import GROUP, read, write
from hopinion.compiling.views import Floats, Floats2, Ints, Ints2
from hopinion.surveys.terms import beliefs_in, join

MOST_ENUMERATED = 20  # beliefs

_HADAMARD = np.array([[(-1.0) ** (row & column).bit_count() for column in range(16)] for row in range(16)])


def transform(tables: np.ndarray) -> np.ndarray:
    """The Walsh–Hadamard transform along the last axis. A matrix product does the lowest 3 or 4 bits."""
    states = tables.shape[-1]
    size = min(states, 16 if states.bit_length() % 2 else 8)  # an even number of bits is left
    transformed = tables.reshape(-1, size) @ _HADAMARD[:size, :size]
    if size < states:
        _butterflies(transformed.ravel(), size, states)
    return transformed.reshape(tables.shape)


@kernel
def _butterflies(tables: Floats, span: int, states: int) -> None:
    """Transform the bits from `span` upwards in place, two at a time."""
    while span < states:
        for first in range(0, len(tables), 4 * span):
            for place in range(first, first + span, GROUP):
                a, b = read(tables, place), read(tables, place + span)
                c, d = read(tables, place + 2 * span), read(tables, place + 3 * span)
                write(tables, place, (a + b) + (c + d))
                write(tables, place + span, (a - b) + (c - d))
                write(tables, place + 2 * span, (a + b) - (c + d))
                write(tables, place + 3 * span, (a - b) - (c - d))
        span *= 4


@cache
def places_of(beliefs: int) -> np.ndarray:
    """Where each term stands in a transformed table."""
    bits = 1 << np.arange(beliefs)
    return join(bits, bits[:, None] | bits)


def as_numbers(truths: np.ndarray) -> np.ndarray:
    """For each row, the number that has these bits."""
    return truths @ (1 << np.arange(truths.shape[1]))


def as_states(numbers: np.ndarray, beliefs: int) -> np.ndarray:
    """Rows of ±1."""
    return (1 - 2 * (numbers[:, None] >> np.arange(beliefs) & 1)).astype(np.int8)


def chances_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability of every state, and log Z, for one point or each of several."""
    beliefs = beliefs_in(points)
    tables = np.zeros((*points.shape[:-1], 2**beliefs))
    tables[..., places_of(beliefs)] = points
    tables = transform(tables)
    highest = tables.max(axis=-1, keepdims=True)
    tables -= highest
    totals = np.exp(tables, out=tables).sum(axis=-1, keepdims=True)
    tables /= totals
    return tables, (highest + np.log(totals))[..., 0]


def covariance_of(products: np.ndarray, beliefs: int) -> np.ndarray:
    """The covariance of the terms, from the mean of every product. As S² = 1, two terms make one product."""
    places = places_of(beliefs)
    moments = products[..., places]
    covariance = np.take(products, places[:, None] ^ places, axis=-1)
    covariance -= moments[..., :, None] * moments[..., None, :]
    return covariance


class Completions:
    """The sum over the missing answers of each row.

    A row with few gaps adds up the chances of the states that agree with it. A row with few answers has a
    shorter way: 2^answers times its chance is the sum of the means of all products of the answered beliefs,
    each with the sign that the row gives it. So no row takes more than 2^10 additions.
    """

    def __init__(self, rows: np.ndarray) -> None:
        gaps, noes = as_numbers(rows == 0), as_numbers(rows < 0)
        counts, zeros = (rows == 0).sum(axis=1), np.zeros(len(rows), np.int64)
        order = np.argsort(counts, kind="stable")  # the processor then foresees the length of each sum
        long = counts[order] > MOST_ENUMERATED // 2
        self._by_states = np.column_stack([order, noes[order], gaps[order], zeros])[~long]
        answered = as_numbers(rows != 0)
        self._by_products = np.column_stack([order, zeros, answered[order], noes[order]])[long]

    def complete(
        self, chances: np.ndarray, products: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood up to a constant, and the weight that is expected in every state, by mind."""
        shares, likelihoods = np.zeros_like(chances), np.zeros(len(chances))
        if len(self._by_products):
            _share_out(self._by_products, products, weights, shares, likelihoods)
            shares = transform(shares)
        _share_out(self._by_states, chances, weights, shares, likelihoods)
        return likelihoods, shares * chances


@inline
def _next_subset(subset: int, bits: int) -> int:
    """The subsets of these bits follow each other in rising order, and 0 follows the last."""
    return (subset - bits) & bits


@inline
def _sign(bits: int) -> float:
    return 1.0 - 2.0 * np.int64(popcount(np.uint64(bits)) & np.uint64(1))


@kernel
def _share_out(sums: Ints2, tables: Floats2, weights: Floats2, shares: Floats2, likelihoods: Floats) -> None:
    """Each of `sums` gives a row, the bits that are set, the bits that vary, and those that turn the sign."""
    for mind in range(len(tables)):
        table, out, likelihood = tables[mind], shares[mind], 0.0
        for place in range(len(sums)):
            weight = weights[mind, sums[place, 0]]
            if weight == 0:
                continue
            base, varied, signs = sums[place, 1], sums[place, 2], sums[place, 3]
            total, subset = table[base], _next_subset(0, varied)
            while subset:
                total += _sign(subset & signs) * table[base | subset]
                subset = _next_subset(subset, varied)
            if total < 1e-300:
                likelihood = -math.inf
                break
            likelihood += weight * math.log(total)
            share, subset = weight / total, _next_subset(0, varied)
            out[base] += share
            while subset:
                out[base | subset] += _sign(subset & signs) * share
                subset = _next_subset(subset, varied)
        likelihoods[mind] += likelihood


def draw_completions(chances: np.ndarray, rows: np.ndarray, draws: np.random.Generator) -> np.ndarray:
    """The rows with their gaps drawn from these chances, given their answers."""
    noes, gaps, uniforms = as_numbers(rows < 0), as_numbers(rows == 0), draws.random(len(rows))
    drawn = np.empty_like(noes)
    _draw(chances, noes, gaps, uniforms, np.lexsort([uniforms, noes, gaps]), drawn)
    return as_states(drawn, rows.shape[1])


@kernel
def _draw(chances: Floats, noes: Ints, gaps: Ints, uniforms: Floats, order: Ints, drawn: Ints) -> None:
    """Equal rows come together, with rising uniforms, and so share one walk through their states."""
    base, varied, subset, total, passed = -1, 0, 0, 0.0, 0.0
    for row in order:
        if noes[row] != base or gaps[row] != varied:
            base, varied = noes[row], gaps[row]
            total = passed = chances[base]
            subset = _next_subset(0, varied)
            while subset:
                total += chances[base | subset]
                subset = _next_subset(subset, varied)
        while passed <= uniforms[row] * total and subset != varied:
            subset = _next_subset(subset, varied)
            passed += chances[base | subset]
        drawn[row] = base | subset
