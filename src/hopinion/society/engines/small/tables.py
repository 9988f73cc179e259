"""Thinking by a table, where all have one temperature and one bias, and share one or two patterns.

The field on a class then depends only on a whole number: the sum, over the first and the last pattern, of the
neurons in which a person differs from the pattern as it is signed in that class. The table holds the exact
chance to fire for each value of it.
"""

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_floats
from hopinion.compiling.vectors.chunks import LANES, Chunk, lane_counts, load, repeat, store, where
from hopinion.compiling.views import Ints
from hopinion.kernels.choices import toss_either, used
from hopinion.kernels.firing import firing_chance
from hopinion.society.engines.small.hooks import SmallState, bits_in, count_unlike
from hopinion.society.state import class_field


@kernel
def fill_table(state: SmallState) -> None:
    neurons, count, zeros = state.setting.neurons, state.sums.shape[1], local_floats(2)
    zeros[0] = zeros[1] = 0
    for bits in range(4):
        state.reach[bits] = 0
        for apart in range(state.table.shape[1]):
            field = class_field(
                bits, zeros[:count], state.setting.bias[0], neurons, (neurons - apart) * count
            )
            state.table[bits, apart] = firing_chance(field, state.temperature[0])
            state.reach[bits] += state.table[bits, apart] == 1


@inline
def _fires(state: SmallState, bits: int, apart: Chunk) -> Chunk:
    """All bits of the lanes whose distance is within the reach of a class."""
    return ((repeat(state.reach[bits]) + ~apart) >> np.uint64(63)) + repeat(-1)


@kernel
def think_cold(state: SmallState, people: Ints) -> None:
    """Eight people at a time."""
    first, last, thoughts = state.patterns[0, 0], state.patterns[0, state.sums.shape[1] - 1], state.thoughts
    for word in range(len(thoughts)):
        for turn in range(len(people)):
            thoughts[word, turn] = state.rows[people[turn], word]
    for index in range((len(people) + LANES - 1) >> 3):
        one = other = repeat(0)
        for word in range(len(thoughts)):
            one += lane_counts(load(thoughts[word], index) ^ first[word])
            other += lane_counts(load(thoughts[word], index) ^ last[word])
        not_one, not_other = int(state.setting.neurons) - one, int(state.setting.neurons) - other
        both_up, first_up = _fires(state, 3, one + other), _fires(state, 1, one + not_other)
        last_up, both_down = _fires(state, 2, not_one + other), _fires(state, 0, not_one + not_other)
        for word in range(len(thoughts)):
            up = where(repeat(last[word]), both_up, first_up)
            down = where(repeat(last[word]), last_up, both_down)
            store(thoughts[word], index, where(repeat(first[word]), up, down) & used(bits_in(state, word)))


@kernel
def think_warm(state: SmallState, people: Ints) -> None:
    """A class and its mirror image follow the first pattern with one probability."""
    first, last = state.patterns[0, 0], state.patterns[0, state.sums.shape[1] - 1]
    neurons, table = int(state.setting.neurons), state.table
    for turn in range(len(people)):
        row = state.rows[people[turn]]
        one, other = count_unlike(row, first), count_unlike(row, last)
        if_unlike, if_alike = table[2, neurons - one + other], table[0, 2 * neurons - one - other]
        for word in range(len(row)):
            unlike = first[word] ^ last[word]
            flips = toss_either(state.stream, unlike, if_unlike, if_alike, bits_in(state, word))
            state.thoughts[word, turn] = first[word] ^ flips
