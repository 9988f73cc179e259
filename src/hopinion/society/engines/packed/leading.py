"""Thinking where one pattern outweighs all others together, as in someone who has settled on an opinion.

The field of every neuron then has that pattern's sign, so the pattern is copied. At T > 0 a few neurons flip
against their field. They are found by thinning (Lewis and Shedler): geometric gaps pick neurons with the
largest chance of a flip that any has, and each pick is kept with the ratio of its own chance to that.
"""

import math

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import larger
from hopinion.compiling.vectors.chunks import BITS, everywhere, load, store
from hopinion.compiling.views import Words
from hopinion.kernels.firing import firing_chance
from hopinion.kernels.streams import WIDE_STREAM, draw_gap, draw_uniform
from hopinion.society.engines.fields import Thinker, field_at

_ROUNDING = 1e-9  # far more than a field's relative error


@inline
def _coefficient(thinker: Thinker, pattern: int) -> float:
    return thinker.sums[pattern] + thinker.bias[pattern] * thinker.neurons


@kernel
def _flip_by_heat(thinker: Thinker, most: float, out: Words, chunks: int) -> None:
    """Flip each neuron with its own chance, which is at most `most`."""
    narrow, rate = thinker.stream[WIDE_STREAM:], -math.log1p(-most)
    neuron = draw_gap(narrow, rate)
    while neuron < chunks * BITS:
        chance = firing_chance(-abs(field_at(thinker, neuron >> 6, neuron & 63)), thinker.temperature)
        out[neuron >> 6] ^= np.uint64(draw_uniform(narrow) * most < chance) << np.uint64(neuron & 63)
        neuron += 1 + draw_gap(narrow, rate)


@inline
def think_by_leader(thinker: Thinker, most_flips: float, out: np.ndarray, chunks: int) -> bool:
    """Think, unless no pattern leads that far, or a neuron might flip with more than this chance."""
    lead, largest, total = 0, 0.0, 0.0
    for pattern in range(len(thinker.patterns)):
        size = abs(_coefficient(thinker, pattern))
        lead = pattern if size > largest else lead
        largest, total = larger(size, largest), total + size
    weakest = (2 * largest - total - _ROUNDING * (total + thinker.neurons)) / thinker.neurons
    if not weakest > 0:
        return False
    most = firing_chance(-weakest, thinker.temperature)
    if most > most_flips:
        return False
    flip = everywhere(_coefficient(thinker, lead) < 0)
    for index in range(chunks):
        store(out, index, load(thinker.patterns[lead], index) ^ flip)
    if most:
        _flip_by_heat(thinker, most, out, chunks)
    return True
