"""Thinking neuron by neuron, 32 at a time, for the packed and the small engine.

This is a floating-point filter. Fields are added up in single precision, with a bound on the error, and each
neuron draws the first 16 binary digits of its uniform number. That nearly always decides whether it fires.
Where it does not, the field is worked out again in double precision, and further digits are drawn. So the
result is that of the exact calculation, on any processor.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import trailing_zeros
from hopinion.compiling.vectors.chunks import repeat
from hopinion.compiling.vectors.singles import (
    POWER_ERROR,
    add_where,
    firings_and_doubts,
    signs_and_doubts,
    singles,
)
from hopinion.compiling.vectors.small_integers import short_at
from hopinion.compiling.views import Floats, Singles, Words, Words2
from hopinion.kernels.choices import HALF
from hopinion.kernels.firing import firing_chance
from hopinion.kernels.streams import WIDE_STREAM, draw_chunk, draw_uniform
from hopinion.society.state import total_field


class Thinker(NamedTuple):
    """What a person's thinking depends on."""

    patterns: Words2
    sums: Floats
    bias: Floats
    neurons: float
    temperature: float
    stream: Words  # a `COIN_STREAM`
    coefficients: Singles  # scratch, by pattern


@inline
def prepare_fields(thinker: Thinker) -> tuple[float, float, float]:
    """Fill in the coefficients, which a pattern adds to N times the field where it is +1.

    Returns N times the field where all patterns are −1, its scale in the exponent, and the margin of error.
    """
    least = size = bias_size = 0.0
    for pattern in range(len(thinker.patterns)):
        coefficient = thinker.sums[pattern] + thinker.bias[pattern] * thinker.neurons
        thinker.coefficients[pattern] = 2 * coefficient
        least, size = least - coefficient, size + abs(coefficient)
        bias_size += abs(thinker.bias[pattern])
    error = 0.0  # small whole numbers add up exactly
    if bias_size or size > 2**22:
        count = len(thinker.patterns)
        error = (count + 4) * 2.0**-23 * size + 2.0**-40 * bias_size * thinker.neurons * count
    if size > 1e37:  # single precision overflows, and this leaves every neuron in doubt
        error = math.nan
    if thinker.temperature == 0:
        return least, 0.0, error
    scale = 2 / (math.log(2) * thinker.neurons * thinker.temperature)
    trusted = scale * error < 0.25 and scale < 1e30
    return least, -scale, 2 * (POWER_ERROR + scale * error) if trusted else math.inf


@inline
def field_at(thinker: Thinker, word: int, bit: int) -> float:
    """The field on one neuron."""
    memory_field = bias_field = bias_size = 0.0
    for pattern in range(len(thinker.patterns)):
        sign = 2 * (np.int64(thinker.patterns[pattern, word]) >> bit & 1) - 1
        memory_field += sign * thinker.sums[pattern]
        bias_field += sign * thinker.bias[pattern]
        bias_size += abs(thinker.bias[pattern])
    return total_field(memory_field / thinker.neurons, bias_field, bias_size)


@kernel
def _decide(thinker: Thinker, word: int, bit: int, digits: int) -> bool:
    """Whether a neuron fires, whose uniform number begins with these 16 binary digits."""
    rest = firing_chance(field_at(thinker, word, bit), thinker.temperature) * 2**16 - digits
    return rest >= 1 or (rest > 0 and draw_uniform(thinker.stream[WIDE_STREAM:]) < rest)


@inline
def _fire_half(
    thinker: Thinker, fields: Any, scale: float, margin: float, word: int, first: int
) -> np.uint64:
    """What 32 neurons become, from bit `first` of the word on."""
    uniforms = repeat(0)
    if thinker.temperature == 0:
        fired, unsure = signs_and_doubts(fields, margin)
    else:
        uniforms = draw_chunk(thinker.stream)
        fired, unsure = firings_and_doubts(fields, scale, uniforms, margin)
    while unsure:
        bit = trailing_zeros(unsure)
        fires, mask = _decide(thinker, word, first + bit, short_at(uniforms, bit)), np.uint64(1 << bit)
        fired, unsure = fired & ~mask | mask * np.uint64(fires), unsure ^ mask
    return fired


@inline
def think_word(thinker: Thinker, prepared: tuple[float, float, float], word: int, bits: int) -> np.uint64:
    """What the lowest so many neurons of a word become. The other bits are arbitrary."""
    least, scale, margin = prepared
    low = high = singles(least)
    for pattern in range(len(thinker.patterns)):
        signs, coefficient = thinker.patterns[pattern, word], thinker.coefficients[pattern]
        low, high = add_where(low, signs, coefficient), add_where(high, signs >> HALF, coefficient)
    thought = _fire_half(thinker, low, scale, margin, word, 0)
    if bits > 32:
        thought |= _fire_half(thinker, high, scale, margin, word, 32) << HALF
    return thought
