"""A neuron's sum in a dense memory, E = −Σ_μ F(x[μ]) with x[μ] = ξ[μ]·S, in compiled code.

The sum is half of what the energy is lower at +1 than at −1. With y[μ] = x[μ] − ξ[μ,i] S[i], it is

    Σ_μ ξ[μ,i] (F(y[μ] + 1) − F(y[μ] − 1)) / 2  =  Σ_μ ξ[μ,i] slope(x[μ]) + S[i] Σ_μ bend(x[μ]),

where slope(x) = (F(x + 2) − F(x − 2)) / 4 and bend(x) = (2 F(x) − F(x + 2) − F(x − 2)) / 4. For an unknown
neuron S[i] is 0, and slope(x) = (F(x + 1) − F(x − 1)) / 2. The first method that is sure of the sum is taken.
At T = 0 only its sign counts, and only there do the first two serve.

1. The leading pattern outweighs all others together.
2. The right side, with slopes rounded to int16, is further from zero than the rounding can reach.
3. The right side, in float64, neither overflows nor nearly cancels.
4. The left side, with equal terms cancelled as integers, so that a tie is exactly zero and nothing overflows.

In a large memory a synchronous step skips the second, as `counting.py` gives the third for many
neurons at once.
"""

import math
from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import smaller
from hopinion.compiling.vectors.chunks import BITS
from hopinion.compiling.vectors.operations import convert, filled, fold_to_eight, lane_sum, load_64, select
from hopinion.compiling.views import Floats, Floats2, Int16s, Int32s, Words, Words3
from hopinion.hopfield.weights.counting import BitCounter, sort_by_key, sum_chunk
from hopinion.hopfield.weights.packed import PatternUpdater, enter_flip
from hopinion.hopfield.weights.updater import current, hooks

NO_STATE = -1
_SHORT_TERMS = 16  # the slopes that `_rounded_sum` adds up within an int16
_MANY_FOR_SIGNS = 40  # patterns for each of the about √N values of x, from which on counting beats method 2
_CANCELLED = 1e-9  # a sum below this share of its terms' sizes has too few right digits
_TINY = 1e-280  # below it, terms may have underflowed


class DenseUpdater(PatternUpdater):
    """A pattern's *height* is its x, or the size of that where F is a power. The leader's is the greatest."""

    degree: int  # 0 if exponential
    beta: float
    terms: Floats  # F(x) in a unit of its own, from x = N + 2 down to −N − 2
    differences: Floats2  # in that unit, from x = N down to −N: bends, and slopes of reach 1 and 2
    span: float  # a power of two from N + 2 on. Where F is a power, F(span) is that unit.
    polynomials: Floats2  # for a low degree, slope and bend by ascending powers of (x / span)²
    least_lead: float  # the ratio of heights, or for an exponential their gap, from which on method 1 is sure
    patterns: Words3  # by network, in whole chunks; these two serve `sum_by_counting` alone
    counter: BitCounter
    votes: Int32s  # 2N + 1 zeros
    levels: Int32s  # room for P + 1
    # What has been worked out for one state, as far as it was needed:
    ranked: int  # the number of that state, or NO_STATE
    leader: int
    top: int  # its height
    runner_up: int  # at least the height of every other pattern
    dominated: bool
    is_rounded: bool
    rounded: Int16s  # the slopes of method 2, as long as a tally
    rounded_total: float
    rounded_bend: float  # the sum of the bends, in their unit
    error_bounds: Floats  # how far rounding can reach, for an unknown neuron and for a known one
    reach: int  # `slopes` are differences from x − reach to x + reach; 0 until they are filled in
    slopes: Floats  # those of method 3, as long as a tally
    total: float
    bend: float
    doubt: float  # a sum of them must be further from zero
    unit: float  # in which they are; it may have overflowed


@inline
def _summed(updater: DenseUpdater, tally: Int32s, row: int, neuron: int, value: int) -> float:
    column = updater.columns[row]
    if updater.ranked != updater.current:
        _rank(updater, tally)
    if updater.temperature == 0:
        return _sign(updater, tally, column, value)
    return _real_sum(updater, tally, column, value)


@inline
def _sign(updater: DenseUpdater, tally: Int32s, column: Words, value: int) -> float:
    """A number that has the sign of a neuron's sum."""
    if updater.dominated:
        return _leaders_sign(updater, tally, column)
    if not updater.is_rounded:
        _round_slopes(updater, tally)
    about = _rounded_sum(updater, column, value)
    if abs(about) > updater.error_bounds[abs(value)]:
        return about
    return _real_sum(updater, tally, column, value)


@inline
def _flip(updater: DenseUpdater, tally: Int32s, row: int, change: int) -> None:
    enter_flip(updater, tally, row, change)
    updater.top, updater.runner_up = _height(updater, tally[updater.leader]), updater.runner_up + 2
    updater.reach = 0
    if not (updater.dominated and _outweighs(updater)):
        updater.ranked = NO_STATE


@kernel
def sum_by_counting(updater: DenseUpdater, first: int, sums: Floats) -> None:
    """A `sum_piece` that counts once for the known neurons of each chunk, and once for the unknown."""
    state, tally, first_row = current(updater)
    values, columns = state[first : first + len(sums)], updater.columns[first_row + first :]
    if updater.ranked != updater.current:
        _rank(updater, tally)
    few = updater.count < _MANY_FOR_SIGNS * math.sqrt(updater.neurons)
    if updater.temperature == 0 and (updater.dominated or few):
        for place in range(len(sums)):
            sums[place] = _sign(updater, tally, columns[place], values[place])
        return
    counter, patterns = updater.counter, updater.patterns[updater.current if updater.network_rows else 0]
    if first == 0:
        neurons, mirrored = updater.neurons, updater.degree & 1  # x and −x then have one slope
        for pattern in range(updater.count):
            counter.keys[pattern] = (neurons - (abs(tally[pattern]) if mirrored else tally[pattern])) >> 1
        sort_by_key(counter)
    for known in range(2):
        summed_chunk = -1
        for place in range(len(sums)):
            if abs(values[place]) != known:
                continue
            chunk, lane = divmod(first + place, BITS)
            if chunk != summed_chunk:
                _fill_slopes(updater, tally, 1 + known)
                sum_chunk(counter, patterns, updater.slopes, chunk, updater.neurons)
                summed_chunk = chunk
            sums[place] = _checked(updater, tally, columns[place], values[place], counter.sums[lane])


# Method 1


@inline
def _bit(column: Words, place: int) -> Any:
    return (np.int64(column[place >> 6]) >> (place & 63)) & 1


@inline
def _height(updater: DenseUpdater, product: int) -> int:
    return abs(product) if updater.degree else product


@inline
def _leaders_sign(updater: DenseUpdater, tally: Int32s, column: Words) -> float:
    repelling = tally[updater.leader] < 0 and updater.degree > 0 and updater.degree & 1 == 0
    return 1.0 if _bit(column, updater.leader) != repelling else -1.0


@inline
def _outweighs(updater: DenseUpdater) -> bool:
    """Whether the leader decides every neuron."""
    if updater.degree:  # a term lies between n |y|^(n−1) and n (|y| + 1)^(n−1)
        return updater.top - 1 > updater.least_lead * (updater.runner_up + 2)
    return updater.top - updater.runner_up - 2 > updater.least_lead


@kernel
def _highest(products: Int32s, folded: bool, least: int) -> int:
    """The greatest height among these."""
    low, high = np.int32(0), np.int32(least)
    for place in range(len(products)):
        product = products[place]
        low, high = product if product < low else low, product if product > high else high
    return int(-low if folded and -low > high else high)


@inline
def _highest_but(updater: DenseUpdater, tally: Int32s, leader: int) -> int:
    folded = updater.degree > 0
    later = _highest(tally[leader + 1 : updater.count], folded, 0 if folded else -updater.neurons)
    return _highest(tally[:leader], folded, later)


@kernel
def _rank(updater: DenseUpdater, tally: Int32s) -> None:
    """Find the leader of the current state, and forget the slopes of any other."""
    leader = updater.leader  # it seldom changes
    top, runner_up = _height(updater, tally[leader]), _highest_but(updater, tally, leader)
    if top < runner_up:
        leader, top = 0, runner_up
        while _height(updater, tally[leader]) != top:
            leader += 1
        runner_up = _highest_but(updater, tally, leader)
    updater.ranked, updater.leader, updater.top, updater.runner_up = updater.current, leader, top, runner_up
    updater.dominated, updater.is_rounded, updater.reach = _outweighs(updater), False, 0


# Method 3, from whose slopes those of method 2 are made


@inline
def _origin(updater: DenseUpdater) -> int:
    """The x at which `differences` start. An exponential has one shape everywhere, so the leader sets it."""
    return updater.neurons if updater.degree else updater.top


@inline
def _term(updater: DenseUpdater, product: int) -> float:
    return updater.terms[_origin(updater) + 2 - product]


@inline
def _slope(updater: DenseUpdater, product: int, reach: int) -> float:
    return updater.differences[reach, _origin(updater) - product]


@kernel
def _fill_slopes(updater: DenseUpdater, tally: Int32s, reach: int) -> None:
    if updater.reach == reach:
        return
    all_bends, all_slopes, origin = updater.differences[0], updater.differences[reach], _origin(updater)
    slopes, total, bend = updater.slopes, 0.0, 0.0
    for pattern in range(updater.count):
        level = origin - tally[pattern]
        bend += all_bends[level]
        slopes[pattern] = slope = all_slopes[level]
        total += slope
    updater.reach, updater.total, updater.bend = reach, total, bend
    sizes = _term(updater, updater.top + 2) + updater.count * _term(updater, updater.runner_up + 2)
    updater.doubt = _CANCELLED * sizes + _TINY
    if updater.degree:
        updater.unit = _power(updater.span, updater.degree)
    else:
        updater.unit = math.exp(updater.beta * (updater.top + 2))


@kernel
def _real_sum(updater: DenseUpdater, tally: Int32s, column: Words, value: int) -> float:
    _fill_slopes(updater, tally, 1 + abs(value))
    slopes, totals = updater.slopes, filled(0.0, 64)
    for word in range(len(column)):
        totals = select(column[word], totals + load_64(slopes, word), totals)
    return _checked(updater, tally, column, value, lane_sum(totals))


@inline
def _checked(updater: DenseUpdater, tally: Int32s, column: Words, value: int, slopes: float) -> float:
    """A neuron's sum, from the sum of the slopes of those patterns in which it is +1."""
    about = 2 * slopes - updater.total + value * updater.bend
    if abs(about) > updater.doubt:
        if updater.temperature == 0:
            return about
        if _TINY < abs(about * updater.unit) < math.inf:
            return about * updater.unit
    return _exact_sum(updater, tally, column, value)


# Method 2


@inline
def _rounded_sum(updater: DenseUpdater, column: Words, value: int) -> float:
    slopes, totals = updater.rounded, filled(np.int32(0), 64)
    for first in range(0, len(column), _SHORT_TERMS):
        part = filled(np.int16(0), 64)
        for word in range(first, smaller(first + _SHORT_TERMS, len(column))):
            part = select(column[word], part + load_64(slopes, word), part)
        totals += convert(part, np.int32)
    total = lane_sum(convert(fold_to_eight(totals), np.int64))
    return 2 * total - updater.rounded_total + value * updater.rounded_bend


@kernel
def _round_slopes(updater: DenseUpdater, tally: Int32s) -> None:
    top, runner_up, count = updater.top, updater.runner_up, updater.count
    terms = _SHORT_TERMS + (count >> 15)  # so many must fit an int16, and all an int32
    largest = _slope(updater, top, 2) + terms * _slope(updater, runner_up, 2)
    factor = (2**15 - _SHORT_TERMS) / (largest + _TINY)
    if len(updater.polynomials) and top > 1:  # no bend then exceeds the largest slope
        error = _round_polynomials(updater, tally[:count], factor, terms)
    else:
        _fill_slopes(updater, tally, 2)
        slopes, rounded, total = updater.slopes, updater.rounded, np.int32(0)
        for pattern in range(count):
            rounded[pattern] = slope = np.int32(np.rint(slopes[pattern] * factor))
            total = np.int32(total + slope)
        updater.rounded_total, updater.rounded_bend = int(total), updater.bend * factor
        error = 0.5 * count + updater.doubt * factor
    # An unknown neuron has slightly smaller slopes, and the gap grows with a pattern's height.
    gaps = _slope(updater, top, 2) - _slope(updater, top, 1)
    gaps += count * (_slope(updater, runner_up, 2) - _slope(updater, runner_up, 1))
    updater.error_bounds[0], updater.error_bounds[1] = error + gaps * factor, error
    updater.is_rounded = True


@inline
def _scaled(factors: Floats, factor: float) -> tuple:
    return (
        np.float32(factors[0] * factor),
        np.float32(factors[1] * factor),
        np.float32(factors[2] * factor),
        np.float32(factors[3] * factor),
    )


@inline
def _nearest(factors: tuple, square: Any, odd_part: Any) -> Any:
    """A polynomial's value in float32, as the nearest int32."""
    value = (factors[0] + square * (factors[1] + square * (factors[2] + square * factors[3]))) * odd_part
    return np.int32(np.rint(value))


@kernel
def _round_polynomials(updater: DenseUpdater, products: Int32s, factor: float, terms: int) -> float:
    """Round the slopes in vector instructions, several times as fast, and return the error bound.

    No terms cancel, so float32 is right to 2·10⁻⁶.
    """
    finer = 2**15 / (1 + len(products) / terms)  # the bends' unit is as fine as lets their sum fit an int32
    slopes, bends = _scaled(updater.polynomials[0], factor), _scaled(updater.polynomials[1], finer * factor)
    scale, one, odd = np.float32(1 / updater.span), np.float32(1), updater.degree & 1
    rounded, total, bend = updater.rounded, np.int32(0), np.int32(0)
    for pattern in range(len(products)):
        x = np.float32(products[pattern]) * scale
        slope = _nearest(slopes, x * x, one if odd else x)
        rounded[pattern] = slope
        total = np.int32(total + slope)
        bend = np.int32(bend + _nearest(bends, x * x, x if odd else one))
    updater.rounded_total, updater.rounded_bend = int(total), int(bend) / finer
    return (0.65 + 0.5 / finer) * len(products)


# Method 4


@kernel
def _exact_sum(updater: DenseUpdater, tally: Int32s, column: Words, value: int) -> float:
    neurons, degree, votes, levels, used = updater.neurons, updater.degree, updater.votes, updater.levels, 0
    for pattern in range(updater.count):
        vote = 2 * _bit(column, pattern) - 1
        rest = tally[pattern] - vote * value
        if degree:
            vote, rest = vote * (1 if degree & 1 else (rest > 0) - (rest < 0)), abs(rest)
        level = rest + neurons
        levels[used] = level
        used += votes[level] == 0
        votes[level] += vote
    top = 0
    for level in levels[:used]:
        if votes[level] and level > top:
            top = level
    top, unit, total = top - neurons, 1.0, 0.0
    while unit <= top:  # dividing by a power of two rounds nothing
        unit *= 2
    for level in levels[:used]:
        vote, rest = votes[level], level - neurons
        votes[level] = 0
        if vote and degree:
            total += vote * (_power((rest + 1) / unit, degree) - _power((rest - 1) / unit, degree))
        elif vote:
            total += vote * math.exp(updater.beta * (rest - top))
    if total == 0:
        return 0.0
    if degree:  # in two factors, as the whole power can overflow where the product does not
        return total * _power(unit, degree >> 1) * _power(unit, degree - (degree >> 1)) / 2
    size = math.exp(updater.beta * (top + 1)) + 1e-250  # the sign must not be lost
    return total * size * -math.expm1(-2 * updater.beta) / 2


@inline
def _power(base: float, exponent: int) -> float:
    """By squaring, which is exact for as long as the result fits."""
    power = 1.0
    while exponent:
        if exponent & 1:
            power *= base
        base, exponent = base * base, exponent >> 1
    return power


HOOKS = hooks(DenseUpdater, _summed, _flip)
