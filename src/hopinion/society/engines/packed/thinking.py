"""What each neuron of a person would become by thinking."""

from typing import NamedTuple

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import LANES, Chunk, copy, everywhere, fill, load, repeat, store, where
from hopinion.kernels.coins import MOST_WORDS, toss
from hopinion.kernels.firing import fires, firing_chance
from hopinion.kernels.machine import local_floats, local_words
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_word
from hopinion.kernels.views import Floats, Words, Words2
from hopinion.society.engines.packed.adding import add_patterns, at_least
from hopinion.society.engines.packed.state import SPARE, THOUGHT, Packed, chunks_in, patterns_of
from hopinion.society.world import bias_of, class_field, class_sign

# Up to so many patterns, it is fastest to go through their 2^P classes.
_MOST_BY_CLASS_COLD, _MOST_BY_CLASS_WARM = 3, 6
_MOST_BIASED = 6  # patterns with a bias, whose classes each need a comparison with the added fields
_FEWEST_TO_ADD_FIRST = 24  # patterns; then a neuron's field comes quicker from the digits of their sum


class Mind(NamedTuple):
    """A person's thinking in one block."""

    patterns: Words2
    sums: Floats
    bias: Floats
    neurons: float
    temperature: float
    chunks: int
    stream: Words
    out: Words
    spare: Words2


@inline
def _field(mind: Mind, bits: int) -> float:
    return class_field(bits, mind.sums, mind.bias, mind.neurons, 0.0)


@inline
def _in_class(patterns: np.ndarray, bits: int, index: int, first: int, reference: Chunk) -> Chunk:
    """The neurons where each pattern from `first` on, flipped by `reference`, equals its bit of `bits`."""
    members = repeat(-1)
    for pattern in range(first, len(patterns)):
        members &= load(patterns[pattern], index) ^ reference ^ everywhere(bits >> pattern & 1 == 0)
    return members


@kernel
def _think_cold(mind: Mind) -> None:
    """At T = 0 a class has one value. Each pass settles the four classes that differ in two patterns."""
    patterns, out, chunks, fired = mind.patterns, mind.out, mind.chunks, 0
    first, second = patterns[0], patterns[int(len(patterns) > 1)]
    for bits in range(1 << len(patterns)):
        fired |= (firing_chance(_field(mind, bits), 0.0) == 1) << bits
    if len(patterns) == 1:
        fired |= fired << 2
    for bits in range(0, 1 << len(patterns), 4):
        neither, only_first = everywhere(fired >> bits & 1), everywhere(fired >> bits + 1 & 1)
        only_second, both = everywhere(fired >> bits + 2 & 1), everywhere(fired >> bits + 3 & 1)
        for index in range(chunks):
            one = load(first, index)
            value = where(load(second, index), where(one, both, only_second), where(one, only_first, neither))
            if bits:
                value = where(_in_class(patterns, bits, index, 2, repeat(0)), value, load(out, index))
            store(out, index, value)


@kernel
def _think_warm(mind: Mind) -> None:
    """A class and its mirror image feel opposite fields, so they follow pattern 1 with one probability."""
    patterns, out, chunks, strays = mind.patterns, mind.out, mind.chunks, local_words(MOST_WORDS)
    copy(patterns[0], out, chunks)
    for bits in range(1, 1 << len(patterns), 2):
        toss(mind.stream, firing_chance(-_field(mind, bits), mind.temperature), strays, chunks)
        for index in range(chunks):
            members = _in_class(patterns, bits, index, 1, ~load(patterns[0], index))
            store(out, index, load(out, index) ^ (members & load(strays, index)))


@inline
def _least_to_fire(everything: int, neurons: float, pushed: float) -> int:
    """The smallest A of `adding` at which a neuron with this bias fires at T = 0; above Σ|M| if none."""
    least = int(min(max((everything - pushed * neurons) / 2 - 1, 0), everything + 1))
    while least <= everything and firing_chance((2 * least - everything) / neurons + pushed, 0.0) == 0:
        least += 1
    return least


@kernel
def _think_by_adding(mind: Mind, biased: int) -> None:
    """At T = 0, with one pass for each class of the `biased` patterns that have a bias."""
    patterns, bias, out, chunks = mind.patterns, mind.bias, mind.out, mind.chunks
    members, digits = mind.spare[0], mind.spare[1:]
    everything, length = add_patterns(patterns, mind.sums, digits, chunks)
    for bits in range(1 << biased):
        fill(members, True, chunks)
        pushed, place = 0.0, 0
        for pattern in range(len(bias)):
            if bias[pattern]:
                pushed += class_sign(bits, place) * bias[pattern]
                flip, place = everywhere(class_sign(bits, place) < 0), place + 1
                for index in range(chunks):
                    store(members, index, load(members, index) & (load(patterns[pattern], index) ^ flip))
        least = _least_to_fire(everything, mind.neurons, pushed)
        for index in range(chunks):
            store(
                out,
                index,
                where(load(members, index), at_least(digits, length, least, index), load(out, index)),
            )


@inline
def _sum_fields(fields: np.ndarray, patterns: np.ndarray, amounts: np.ndarray, word: int, bits: int) -> None:
    """Σ_μ ξ[μ,i] amounts[μ] for the neurons of a word."""
    for bit in range(bits):
        fields[bit] = 0
    for pattern in range(len(patterns)):
        if amounts[pattern]:
            signs, amount = patterns[pattern, word], amounts[pattern]
            for bit in range(bits):
                fields[bit] += amount if signs >> np.uint64(bit) & np.uint64(1) else -amount


@kernel
def _think_each(mind: Mind) -> None:
    patterns, sums, bias, neurons, temperature, chunks, stream, out, spare = mind
    fields, pushed, narrow = local_floats(64), local_floats(64), local_words(STREAM)
    offset = 0
    if len(patterns) < _FEWEST_TO_ADD_FIRST:
        terms, amounts = patterns, sums
    else:  # read as ±2^d, the digits of A add up to 2A − (2^length − 1)
        everything, length = add_patterns(patterns, sums, spare, chunks)
        terms, amounts, offset = (
            spare[: 2 * length],
            local_floats(128),
            (1 << length) - 1 - everything,
        )
        for digit in range(length):
            amounts[2 * digit], amounts[2 * digit + 1] = 1 << digit, 0
    copy_stream(stream[WIDE_STREAM:], narrow)
    fill(out, False, chunks)
    for word in range(min(chunks * LANES, (int(neurons) + 63) // 64)):
        bits, value = min(64, int(neurons) - 64 * word), np.uint64(0)
        _sum_fields(fields, terms, amounts, word, bits)
        _sum_fields(pushed, patterns, bias, word, bits)
        for bit in range(bits):
            fields[bit] = (fields[bit] + offset) / neurons + pushed[bit]
        if temperature == 0:
            for bit in range(bits):
                value |= np.uint64(firing_chance(fields[bit], 0.0) == 1) << np.uint64(bit)
        else:
            for bit in range(bits):
                value |= np.uint64(fires(fields[bit], temperature, draw_word(narrow))) << np.uint64(bit)
        out[word] = value
    copy_stream(narrow, stream[WIDE_STREAM:])


@inline
def _think(
    packed: Packed,
    person: int,
    block: int,
    worker: int,
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
) -> None:
    temperature, scratch, biased = packed.setting.temperature[person], packed.scratch[worker], 0
    room = chunks_in(packed, block), packed.streams[block], scratch[THOUGHT], scratch[SPARE:]
    mind = Mind(patterns, sums, bias, packed.setting.neurons, temperature, room[0], room[1], room[2], room[3])
    for push in bias:
        biased += push != 0
    if temperature == 0 and len(patterns) <= _MOST_BY_CLASS_COLD:
        _think_cold(mind)
    elif temperature == 0 and biased <= _MOST_BIASED:
        _think_by_adding(mind, biased)
    elif len(patterns) <= _MOST_BY_CLASS_WARM:
        _think_warm(mind)
    else:
        _think_each(mind)


@kernel
def think(packed: Packed, person: int, block: int, worker: int) -> None:
    """Fill the worker's row THOUGHT. At T = 0 it draws nothing."""
    patterns = patterns_of(packed, person, block, worker)
    _think(packed, person, block, worker, patterns, packed.sums[person], bias_of(packed.setting, person))


@kernel
def think_uncoupled(packed: Packed, person: int, block: int, worker: int) -> None:
    """As `think`, without self-coupling: one's own state is one more pattern, whose sum is −P."""
    patterns, terms, chunks = (
        patterns_of(packed, person, block, worker),
        packed.terms[worker],
        chunks_in(packed, block),
    )
    count = len(patterns)
    sums, bias = packed.amounts[worker][: count + 1], packed.amounts[worker][count + 1 : 2 * count + 2]
    for pattern in range(count):
        copy(patterns[pattern], terms[pattern], chunks)
        sums[pattern], bias[pattern] = packed.sums[person, pattern], bias_of(packed.setting, person)[pattern]
    copy(packed.rows[block, person], terms[count], chunks)
    sums[count] = -count
    _think(packed, person, block, worker, terms, sums, bias)
