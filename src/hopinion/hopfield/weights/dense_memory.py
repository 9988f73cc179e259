"""A dense memory, which is its patterns' bits and nothing more: its energies, and the tables for its sums."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.weights.base import Weights
from hopinion.hopfield.weights.counting import BitCounter, in_chunks
from hopinion.hopfield.weights.dense_memory_sums import HOOKS, NO_STATE, DenseUpdater, sum_by_counting
from hopinion.hopfield.weights.packed import pattern_products
from hopinion.hopfield.weights.updater import Updater
from hopinion.runs import memory

_MANY = 256  # neurons and patterns, from which on counting is the quicker way to the sums of all neurons
_TERMS = 4  # of a slope as a polynomial, which serves up to twice this degree
_MOST_SCALED = 10**4  # neurons; with more, the seventh power of x / N could leave float32
_LARGEST_EXPONENT = 700  # of e, in a float64


class DenseMemoryWeights(Weights):
    """F(x) = x^degree, or exp(beta x) if the degree is 0, from (networks, P, words) patterns."""

    name = "dense"

    def __init__(self, patterns: np.ndarray, neurons: int, degree: int, beta: float) -> None:
        self.patterns, self.neurons, self.degree, self.beta = patterns, neurons, degree, beta
        self.networks, self.count, _ = patterns.shape
        depth = degree * math.log(neurons) if degree else beta * neurons
        self.logarithmic = depth + math.log(self.count) > _LARGEST_EXPONENT
        self._least_lead = self.count ** (1 / (degree - 1)) if degree else math.log(self.count) / beta
        self._span = 2.0 ** (neurons + 1).bit_length()  # dividing by a power of two rounds nothing
        memory.require(8 * neurons * (bits.words_for(self.count) + 8), "packing the patterns")

    @cached_property
    def _columns(self) -> np.ndarray:
        return bits.by_neuron(self.patterns, self.neurons)

    @cached_property
    def _chunks(self) -> np.ndarray:
        return in_chunks(self.patterns)

    @cached_property
    def _scaled_terms(self) -> np.ndarray:
        """F(x) in a unit in which it cannot overflow, from x = N + 2 down to −N − 2."""
        products = np.arange(self.neurons + 2, -self.neurons - 3, -1.0)
        return self._f(products / self._span if self.degree else products - products[0])

    @cached_property
    def _differences(self) -> np.ndarray:
        terms = self._scaled_terms
        above, at, below = terms[:-4], terms[2:-2], terms[4:]
        bends = ((at - above) + (at - below)) / 4
        return np.array([bends, (terms[1:-3] - terms[3:-1]) / 2, (above - below) / 4])

    def _f(self, products: np.ndarray) -> np.ndarray:
        if not self.degree:
            return np.exp(self.beta * products)
        return np.copysign(np.abs(products) ** self.degree, products if self.degree % 2 else 1)

    @cached_property
    def _polynomials(self) -> np.ndarray:
        """By the binomial theorem. The one of odd powers lacks a factor of x."""
        if not 0 < self.degree <= 2 * _TERMS or self.neurons > _MOST_SCALED:
            return np.empty((0, _TERMS))
        polynomials, step = np.zeros((2, _TERMS)), 2 / self._span
        for power in range(self.degree):
            rest = self.degree - power
            term = math.comb(self.degree, power) * step**rest / 2
            polynomials[1 - rest % 2, power // 2] = term if rest % 2 else -term
        return polynomials

    def bare_updater(self, count: int) -> Updater:
        updater = DenseUpdater(
            tallies=bits.padded_zeros(count, self.count, np.int32),
            columns=self._columns,
            count=self.count,
            degree=self.degree,
            beta=self.beta,
            terms=self._scaled_terms,
            differences=self._differences,
            span=self._span,
            polynomials=self._polynomials,
            least_lead=self._least_lead,
            votes=np.zeros(2 * self.neurons + 1, np.int32),
            levels=np.empty(self.count + 1, np.int32),
            rounded=bits.padded_zeros(1, self.count, np.int16)[0],
            error_bounds=np.empty(2),
            slopes=bits.padded_zeros(1, self.count, float)[0],
            **HOOKS,
        )
        if min(self.neurons, self.count) >= _MANY:
            counter = BitCounter.of(self.count, self.neurons + 1)
            updater.set(sum_piece=sum_by_counting, patterns=self._chunks, counter=counter)
        return updater

    def enter_tallies(self, updater: Any, states: np.ndarray) -> None:
        pattern_products(self.patterns, states, updater.tallies)
        updater.ranked = NO_STATE

    def sums(self, states: np.ndarray) -> np.ndarray:
        return self._updater_sums(states, float)

    def firing(self, states: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
        return self._updater_sums(states, float, exact=False) >= 0

    @cached_property
    def _terms(self) -> np.ndarray:
        """F(x), from x = −N up to N."""
        return self._f(np.arange(-self.neurons, self.neurons + 1.0))

    def energies(self, states: np.ndarray) -> np.ndarray:
        products = pattern_products(self.patterns, states)
        if not self.logarithmic:
            return -self._terms.take(self.neurons + products).sum(1)
        products = products.astype(float)
        if self.degree:
            top = np.abs(products).max(1, initial=1)
            logarithm, shares = self.degree * np.log(top), self._f(products / top[:, None])
        else:
            top = products.max(1)
            logarithm, shares = self.beta * top, self._f(products - top[:, None])
        total = shares.sum(1)
        with np.errstate(divide="ignore"):
            return -np.sign(total) * np.logaddexp(0, logarithm + np.log(np.abs(total)))
