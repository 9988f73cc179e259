"""What each neuron of a person would become by thinking.

There are four ways, all exact, and the fastest that applies is taken: by the leading pattern if it outweighs
the others, by classes if there are few patterns, by adding the fields at T = 0, and else neuron by neuron.
For that last way, very many patterns are added up first.
"""

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_floats, local_words
from hopinion.compiling.vectors.chunks import LANES, copy, everywhere, fill, load, store, where
from hopinion.compiling.views import Words, Words2
from hopinion.kernels.coins import MOST_WORDS, toss
from hopinion.kernels.firing import firing_chance
from hopinion.society.engines.fields import Thinker, prepare_fields, think_word
from hopinion.society.engines.packed.adding import MOST_DIGITS, add_patterns, at_least
from hopinion.society.engines.packed.leading import think_by_leader
from hopinion.society.engines.packed.state import SPARE, THOUGHT, PackedState, chunks_in, patterns_of
from hopinion.society.state import bias_of, class_field, class_sign, total_field

MOST_BY_CLASS = 3  # up to so many patterns, it is fastest to go through their 2^P classes
_MOST_FLIPS_BY_CLASS, _MOST_FLIPS = 0.002, 0.02  # the share of neurons that it pays to visit one by one
_MOST_BIASED = 2  # patterns with a bias, whose classes each need a comparison with the added fields
_MOST_ONE_BY_ONE = 36  # with more patterns, it pays to add them up first
_MOST_ROWS = MOST_DIGITS + 1 + _MOST_BIASED


@kernel
def _think_by_class(thinker: Thinker, out: Words, chunks: int) -> None:
    """The neurons of a class feel one field, so their coins have one probability.

    A class and its mirror image feel opposite fields, so both differ from pattern 1 with one probability.
    The exception is a zero field at T = 0, which gives +1 in both.
    """
    patterns, flips = thinker.patterns, local_words(MOST_WORDS)
    copy(patterns[0], out, chunks)
    for bits in range(1, 1 << len(patterns), 2):
        field = class_field(bits, thinker.sums, thinker.bias, thinker.neurons, 0.0)
        chance, tied = firing_chance(-field, thinker.temperature), field == 0 and thinker.temperature == 0
        if chance == 0:
            continue
        toss(thinker.stream, chance, flips, chunks)
        for index in range(chunks):
            mirrored = ~load(patterns[0], index)
            flipped = mirrored if tied else load(flips, index)
            for pattern in range(1, len(patterns)):  # keep only the neurons of the two classes
                flipped &= load(patterns[pattern], index) ^ mirrored ^ everywhere(bits >> pattern & 1 == 0)
            store(out, index, load(out, index) ^ flipped)


@inline
def _least_to_fire(total_size: int, neurons: float, bias_field: float, bias_size: float) -> int:
    """The smallest A of `adding` at which a neuron with this bias fires at T = 0; above Σ|M| if none."""
    least = int(min(max((total_size - bias_field * neurons) / 2 - 1, 0), total_size + 1))
    while least <= total_size and total_field((2 * least - total_size) / neurons, bias_field, bias_size) < 0:
        least += 1
    return least


@kernel
def _think_by_adding(thinker: Thinker, out: Words, chunks: int, spare: Words2, biased: int) -> None:
    """At T = 0; see `adding.py`. `biased` patterns have a bias, and each class of these takes one pass."""
    patterns, bias, members, digits = thinker.patterns, thinker.bias, spare[0], spare[1:]
    total_size, length = add_patterns(patterns, thinker.sums, digits, chunks)
    for bits in range(1 << biased):
        fill(members, True, chunks)
        bias_field, bias_size, place = 0.0, 0.0, 0
        for pattern in range(len(bias)):
            if bias[pattern]:
                bias_field += class_sign(bits, place) * bias[pattern]
                bias_size += abs(bias[pattern])
                flip, place = everywhere(class_sign(bits, place) < 0), place + 1
                for index in range(chunks):
                    store(members, index, load(members, index) & (load(patterns[pattern], index) ^ flip))
        least = _least_to_fire(total_size, thinker.neurons, bias_field, bias_size)
        for index in range(chunks):
            fired = at_least(digits, length, least, index)
            store(out, index, where(load(members, index), fired, load(out, index)))


@kernel
def _think_each(thinker: Thinker, out: Words, chunks: int) -> None:
    prepared = prepare_fields(thinker)
    for word in range(chunks * LANES):
        out[word] = think_word(thinker, prepared, word, 64) if 64 * word < thinker.neurons else np.uint64(0)


@kernel
def _think_by_digits(thinker: Thinker, out: Words, chunks: int, spare: Words2) -> None:
    """Neuron by neuron, but the few digits of `adding.py` stand in for the many patterns.

    Read as ±1, digit d adds 2^d to 2A − Σ|M|. A row of ones adds the constant that is left, and each pattern
    with a bias is kept for that bias alone.
    """
    total_size, length = add_patterns(thinker.patterns, thinker.sums, spare, chunks)
    sums, bias = local_floats(_MOST_ROWS), local_floats(_MOST_ROWS)
    for digit in range(length):
        sums[digit], bias[digit] = 1 << digit, 0
    fill(spare[length], True, chunks)
    sums[length], bias[length], count = (1 << length) - 1 - total_size, 0, length + 1
    for pattern in range(len(thinker.bias)):
        if thinker.bias[pattern]:
            copy(thinker.patterns[pattern], spare[count], chunks)
            sums[count], bias[count], count = 0, thinker.bias[pattern], count + 1
    _think_each(Thinker(spare[:count], sums, bias, *thinker[3:]), out, chunks)


@inline
def _think(
    state: PackedState,
    person: int,
    block: int,
    worker: int,
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
) -> None:
    temperature, coefficients = state.setting.temperature[person], state.coefficients[worker]
    thinker = Thinker(
        patterns, sums, bias, state.setting.neurons, temperature, state.streams[block], coefficients
    )
    out, chunks, biased = state.scratch[worker, THOUGHT], chunks_in(state, block), 0
    by_class = len(patterns) <= MOST_BY_CLASS
    if think_by_leader(thinker, _MOST_FLIPS_BY_CLASS if by_class else _MOST_FLIPS, out, chunks):
        return
    if by_class:
        _think_by_class(thinker, out, chunks)
        return
    for value in bias:
        biased += value != 0
    if temperature == 0 and biased <= _MOST_BIASED:
        _think_by_adding(thinker, out, chunks, state.scratch[worker][SPARE:], biased)
    elif len(patterns) > _MOST_ONE_BY_ONE and biased <= _MOST_BIASED:
        _think_by_digits(thinker, out, chunks, state.scratch[worker][SPARE:])
    else:
        _think_each(thinker, out, chunks)


@kernel
def think(state: PackedState, person: int, block: int, worker: int) -> None:
    """Fill the worker's row THOUGHT. At T = 0 it draws nothing."""
    patterns = patterns_of(state, person, block, worker)
    _think(state, person, block, worker, patterns, state.sums[person], bias_of(state.setting, person))


@kernel
def think_uncoupled(state: PackedState, person: int, block: int, worker: int) -> None:
    """As `think`, without self-coupling: one's own state is one more pattern, whose sum is −P."""
    patterns, terms = patterns_of(state, person, block, worker), state.terms[worker]
    count, chunks = len(patterns), chunks_in(state, block)
    sums, bias = state.weights[worker][: count + 1], state.weights[worker][count + 1 : 2 * count + 2]
    for pattern in range(count):
        copy(patterns[pattern], terms[pattern], chunks)
        sums[pattern], bias[pattern] = state.sums[person, pattern], bias_of(state.setting, person)[pattern]
    copy(state.rows[block, person], terms[count], chunks)
    sums[count] = -count
    _think(state, person, block, worker, terms, sums, bias)
