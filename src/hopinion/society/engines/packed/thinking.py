"""What each neuron of a person would become by thinking."""

import numpy as np

from hopinion.kernels.chunks import LANES, Chunk, copy, everywhere, load, repeat, store, where
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.firing import fires, firing_chance
from hopinion.kernels.machine import local_floats, local_words
from hopinion.kernels.references import stay_apart
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_word
from hopinion.society.engines.packed.adding import add_patterns, at_least
from hopinion.society.engines.packed.coins import fill, toss
from hopinion.society.engines.packed.state import HEARD, MOST_WORDS, SPARE, THOUGHT
from hopinion.society.setting import class_field, class_sign

# Up to so many patterns, it is fastest to go through their 2^P classes.
_MOST_BY_CLASS_COLD, _MOST_BY_CLASS_WARM = 3, 6
_MOST_BIASED = 6  # patterns with a bias, whose classes each need a comparison with the added fields
_FEWEST_TO_ADD_FIRST = 24  # patterns; then a neuron's field comes quicker from the digits of their sum


@inline
def _in_class(patterns: np.ndarray, bits: int, index: int, first: int, reference: Chunk) -> Chunk:
    """The neurons where each pattern from `first` on, flipped by `reference`, equals its bit of `bits`."""
    members = repeat(-1)
    for pattern in range(first, len(patterns)):
        members &= load(patterns[pattern], index) ^ reference ^ everywhere(bits >> pattern & 1 == 0)
    return members


@inline
def _think_cold(
    patterns: np.ndarray, sums: np.ndarray, bias: np.ndarray, neurons: float, out: np.ndarray, chunks: int
) -> None:
    """At T = 0 a class has one value. Each pass settles the four classes that differ in two patterns."""
    first, second = patterns[0], patterns[min(1, len(patterns) - 1)]
    for bits in range(0, 1 << len(patterns), 4):
        neither = everywhere(firing_chance(class_field(bits, sums, bias, neurons), 0.0) == 1)
        only_first = everywhere(firing_chance(class_field(bits + 1, sums, bias, neurons), 0.0) == 1)
        only_second = everywhere(firing_chance(class_field(bits + 2, sums, bias, neurons), 0.0) == 1)
        both = everywhere(firing_chance(class_field(bits + 3, sums, bias, neurons), 0.0) == 1)
        for index in range(chunks):
            one = load(first, index)
            value = where(load(second, index), where(one, both, only_second), where(one, only_first, neither))
            if bits:
                value = where(_in_class(patterns, bits, index, 2, repeat(0)), value, load(out, index))
            store(out, index, value)


@inline
def _think_warm(
    stream: np.ndarray,
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
    neurons: float,
    temperature: float,
    out: np.ndarray,
    chunks: int,
) -> None:
    """A class and its mirror image feel opposite fields, so they follow pattern 1 with one probability."""
    strays = local_words(MOST_WORDS)
    copy(patterns[0], out, chunks)
    for bits in range(1, 1 << len(patterns), 2):
        toss(stream, firing_chance(-class_field(bits, sums, bias, neurons), temperature), strays, chunks)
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


@inline
def _think_by_adding(
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
    biased: int,
    neurons: float,
    scratch: np.ndarray,
    chunks: int,
) -> None:
    """At T = 0, with one pass for each class of the `biased` patterns that have a bias."""
    digits, out, members = scratch[SPARE:], scratch[THOUGHT], scratch[HEARD]
    everything, length = add_patterns(patterns, sums, digits, chunks)
    for bits in range(1 << biased):
        fill(members, True, chunks)
        pushed, place = 0.0, 0
        for pattern in range(len(bias) if biased else 0):
            if bias[pattern]:
                pushed += class_sign(bits, place) * bias[pattern]
                flip, place = everywhere(class_sign(bits, place) < 0), place + 1
                for index in range(chunks):
                    store(members, index, load(members, index) & (load(patterns[pattern], index) ^ flip))
        least = _least_to_fire(everything, neurons, pushed)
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


@inline
def _think_each(
    stream: np.ndarray,
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
    neurons: float,
    temperature: float,
    scratch: np.ndarray,
    chunks: int,
) -> None:
    fields, pushed, narrow, out = local_floats(64), local_floats(64), local_words(STREAM), scratch[THOUGHT]
    offset = 0
    if len(patterns) < _FEWEST_TO_ADD_FIRST:
        terms, amounts = patterns, sums
    else:  # read as ±2^d, the digits of A add up to 2A − (2^length − 1)
        everything, length = add_patterns(patterns, sums, scratch[SPARE:], chunks)
        terms, amounts, offset = (
            scratch[SPARE : SPARE + 2 * length],
            local_floats(128),
            (1 << length) - 1 - everything,
        )
        for digit in range(length):
            amounts[2 * digit], amounts[2 * digit + 1] = 1 << digit, 0
    copy_stream(stream, narrow)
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
    copy_stream(narrow, stream)


@helper
def think(
    stream: np.ndarray,
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
    neurons: float,
    temperature: float,
    scratch: np.ndarray,
    chunks: int,
) -> None:
    """Fill scratch[THOUGHT] from a block of patterns (P, W), sums and bias (P,). T = 0 draws nothing."""
    stay_apart()
    count, out, biased = len(patterns), scratch[THOUGHT], 0
    for push in bias:
        biased += push != 0
    if temperature == 0 and count <= _MOST_BY_CLASS_COLD:
        _think_cold(patterns, sums, bias, neurons, out, chunks)
    elif temperature == 0 and biased <= _MOST_BIASED:
        _think_by_adding(patterns, sums, bias, biased, neurons, scratch, chunks)
    elif count <= _MOST_BY_CLASS_WARM:
        _think_warm(stream, patterns, sums, bias, neurons, temperature, out, chunks)
    else:
        _think_each(stream[WIDE_STREAM:], patterns, sums, bias, neurons, temperature, scratch, chunks)
