"""A dense memory, E = −Σ_μ F(x[μ]) with x[μ] = ξ[μ]·S, which is its patterns' bits and nothing more.

A neuron's sum is half of what the energy is lower at +1 than at −1. With y[μ] = x[μ] − ξ[μ,i] S[i], it is

    Σ_μ ξ[μ,i] (F(y[μ] + 1) − F(y[μ] − 1)) / 2  =  Σ_μ ξ[μ,i] slope(x[μ]) + S[i] Σ_μ bend(x[μ]),

where slope(x) = (F(x + 2) − F(x − 2)) / 4 and bend(x) = (2 F(x) − F(x + 2) − F(x − 2)) / 4. At T = 0 only its
sign counts, and the first of three ways that is sure of it is taken:

1. The leading pattern outweighs all others together.
2. The right side, with slopes rounded to int16, is further from zero than the rounding can reach.
3. The left side, with equal terms cancelled as integers, so that a tie is exactly zero and nothing overflows.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.vectors import MASKED_TERMS, masked_sum
from hopinion.hopfield.weights.base import Weights
from hopinion.hopfield.weights.packed import enter_flip, pattern_tallies
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.references import stay_apart
from hopinion.runs import memory

_LARGEST_EXPONENT = 700  # of e, in a float64

# The tally is x as int32, padded with zeros to whole words. These follow it:
_WAY, _LEADER, _RUNNER_UP = -1, -2, -3  # the last is at least the height of every other pattern
_UNKNOWN, _LED, _ROUNDED = range(3)
_TOTAL, _BEND, _DOUBT = range(3)  # places in the engine's notes, in units of the rounded slopes


class DenseEngine(NamedTuple):
    """The arrays from `rounded` on are one thread's scratch."""

    columns: np.ndarray  # (rows, words) the patterns' bits by neuron
    count: int  # type: ignore[assignment]  # P
    degree: int  # 0 if exponential
    beta: float
    shape: np.ndarray  # (N + 1, 2) slope and bend in a unit of their own, from x = N down by twos
    rounded: np.ndarray  # int16 slopes, as long as x
    notes: np.ndarray
    votes: np.ndarray  # (N + 1,) int32 zeros
    levels: np.ndarray  # (P + 1,) int32

    def summed(self, tally: np.ndarray, row: Any, neuron: Any, value: int, warm: bool) -> float:
        column = self.columns[row]
        if not warm:
            if tally[_WAY] == _UNKNOWN:
                _choose_way(self, tally)
            if tally[_WAY] == _LED:
                leader = tally[_LEADER]
                repelling = tally[leader] < 0 and self.degree > 0 and self.degree % 2 == 0
                return 1.0 if _bit(column, leader) != repelling else -1.0
            about = 2 * masked_sum(self.rounded, column) - self.notes[_TOTAL] + value * self.notes[_BEND]
            if abs(about) > self.notes[_DOUBT]:
                return about
        return _exact_sum(self, tally, column, value)

    def flip(self, tally: np.ndarray, row: Any, value: int) -> None:
        enter_flip(tally, self.columns[row], self.count, value)
        tally[_RUNNER_UP] += 2
        if tally[_WAY] != _LED or not _outweighs(self, tally[tally[_LEADER]], tally[_RUNNER_UP]):
            tally[_WAY] = _UNKNOWN


@inline
def _bit(column: np.ndarray, place: int) -> Any:
    return np.int64(column[np.uint64(place >> 6)] >> np.uint64(place & 63)) & 1


@helper
def _outweighs(engine: DenseEngine, leading: Any, runner_up: Any) -> bool:
    """Whether a pattern with this product decides every neuron, if no other is higher than `runner_up`."""
    if engine.degree:  # a term lies between n |y|^(n−1) and n (|y| + 1)^(n−1)
        lead = (engine.degree - 1) * math.log(max(abs(leading) - 1, 1) / (runner_up + 2))
    else:
        lead = engine.beta * (leading - runner_up - 2)
    return lead > math.log(engine.count)


@helper
def _choose_way(engine: DenseEngine, tally: np.ndarray) -> None:
    stay_apart()
    neurons, folded = len(engine.shape) - 1, engine.degree > 0
    # A pattern's height is its product, or the size of that where F is a power.
    top = below = np.int32(0 if folded else -neurons)
    leaders = np.int32(0)
    for pattern in range(engine.count):
        top = max(top, np.int32(abs(tally[pattern]) if folded else tally[pattern]))
    leader = np.int32(0)
    for pattern in range(engine.count):
        height = np.int32(abs(tally[pattern]) if folded else tally[pattern])
        below = max(below, np.int32(height if height < top else -neurons))
        leader = max(leader, np.int32(pattern if height == top else 0))
        leaders = np.int32(leaders + (height == top))
    runner_up = top if leaders > 1 else below
    tally[_LEADER], tally[_RUNNER_UP], tally[_WAY] = leader, runner_up, _LED
    if _outweighs(engine, top, runner_up):
        return
    tally[_WAY], origin = _ROUNDED, neurons if folded else top  # an exponential has one shape everywhere
    largest = engine.shape[(origin - top) >> 1, 0] + MASKED_TERMS * engine.shape[(origin - runner_up) >> 1, 0]
    unit = (2**15 - MASKED_TERMS) / max(largest, 1e-280)
    total, bend, shape, rounded = np.int64(0), 0.0, engine.shape, engine.rounded
    for pattern in range(engine.count):
        level = np.uint64((origin - tally[pattern]) >> 1)
        slope = np.int64(np.rint(shape[level, 0] * unit))
        rounded[pattern] = slope
        total += slope
        bend += shape[level, 1]
    engine.notes[_TOTAL], engine.notes[_BEND] = total, bend * unit
    engine.notes[_DOUBT] = 0.501 * engine.count + 1e-6 * abs(bend * unit)


@helper
def _exact_sum(engine: DenseEngine, tally: np.ndarray, column: np.ndarray, value: int) -> float:
    stay_apart()
    neurons, degree, votes, levels, used = (
        len(engine.shape) - 1,
        engine.degree,
        engine.votes,
        engine.levels,
        0,
    )
    for pattern in range(engine.count):
        vote = 2 * _bit(column, pattern) - 1
        rest = tally[pattern] - vote * value
        if degree:
            vote, rest = vote if degree & 1 else vote * np.sign(rest), abs(rest)
        level = np.uint64((rest + neurons) >> 1)
        levels[np.uint64(used)] = level
        used += votes[level] == 0
        votes[level] += vote
    top = 0
    for place in range(used):
        if votes[levels[place]]:
            top = max(top, levels[place])
    top = 2 * top + 1 - neurons
    exponent = math.frexp(float(abs(top) + 1))[1]  # dividing by a power of two rounds nothing
    total, scale = 0.0, math.ldexp(1.0, -exponent)
    for place in range(used):
        vote, rest = votes[levels[place]], 2 * levels[place] + 1 - neurons
        votes[levels[place]] = 0
        if vote and degree:
            total += vote * (((rest + 1) * scale) ** degree - ((rest - 1) * scale) ** degree)
        elif vote:
            total += vote * math.exp(engine.beta * (rest - top))
    if degree or total == 0:
        return math.ldexp(total, exponent * degree - 1)
    size = math.exp(max(engine.beta * (top + 1), -_LARGEST_EXPONENT + 100))  # its sign must not be lost
    return total * size * -math.expm1(-2 * engine.beta) / 2


class Dense(Weights):
    """F(x) = x^degree, or exp(beta x) if the degree is 0, from (networks, P, words) patterns."""

    name = "dense"

    def __init__(self, patterns: np.ndarray, neurons: int, degree: int, beta: float) -> None:
        self.patterns, self.neurons, self.degree, self.beta = patterns, neurons, degree, beta
        self.networks, self.count, _ = patterns.shape
        depth = degree * math.log(neurons) if degree else beta * neurons
        self.logarithmic = depth + math.log(self.count) > _LARGEST_EXPONENT
        memory.require(8 * neurons * (bits.words_for(self.count) + 8), "packing the patterns")

    @cached_property
    def _columns(self) -> np.ndarray:
        return bits.by_neuron(self.patterns, self.neurons)

    @cached_property
    def _shape(self) -> np.ndarray:
        top = self.neurons + 2
        products = np.arange(top, -top - 1, -2)
        values = (products / top) ** self.degree if self.degree else np.exp(self.beta * (products - top))
        above, at, below = values[:-2], values[1:-1], values[2:]
        return np.stack([above - below, 2 * at - above - below], axis=1)

    def own_engine(self) -> DenseEngine:
        rounded = bits.padded_zeros(1, self.count, np.int16)[0]
        scratch = np.zeros(3), np.zeros(self.neurons + 1, np.int32), np.empty(self.count + 1, np.int32)
        return DenseEngine(self._columns, self.count, self.degree, self.beta, self._shape, rounded, *scratch)

    def tallies(self, states: np.ndarray) -> np.ndarray:
        return pattern_tallies(self.patterns, states, spare=16)

    def sums(self, states: np.ndarray) -> np.ndarray:
        return self._engine_sums(states, float)

    def firing(self, states: np.ndarray, bars: np.ndarray) -> np.ndarray:
        return self._engine_sums(states, float, warm=False) >= 0

    def energies(self, states: np.ndarray) -> np.ndarray:
        products = self.tallies(states)[:, : self.count].astype(float)
        if not self.logarithmic:
            return -(products**self.degree if self.degree else np.exp(self.beta * products)).sum(1)
        if self.degree:
            top = np.abs(products).max(1, initial=1)
            logarithm, shares = self.degree * np.log(top), (products / top[:, None]) ** self.degree
        else:
            top = products.max(1)
            logarithm, shares = self.beta * top, np.exp(self.beta * (products - top[:, None]))
        total = shares.sum(1)
        with np.errstate(divide="ignore"):
            return -np.sign(total) * np.logaddexp(0, logarithm + np.log(np.abs(total)))
