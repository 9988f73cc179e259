"""What each neuron of a person would become by thinking."""

import numpy as np

from hopinion.kernels.chunks import LANES, Chunk, copy, everywhere, load, repeat, store, where
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.firing import fires, firing_chance
from hopinion.kernels.machine import local_floats, local_words
from hopinion.kernels.references import stay_apart
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_word
from hopinion.society.engines.packed.adding import think_by_adding
from hopinion.society.engines.packed.coins import fill, toss
from hopinion.society.engines.packed.state import MOST_WORDS, SPARE, THOUGHT
from hopinion.society.setting import class_field

# Up to so many patterns, going through the 2^P classes is faster than adding, or than each neuron alone.
_MOST_BEFORE_ADDING, _MOST_BEFORE_EACH_COLD, _MOST_BEFORE_EACH_WARM = 3, 7, 6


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
def _sum_fields(fields: np.ndarray, patterns: np.ndarray, amounts: np.ndarray, word: int, bits: int) -> None:
    """Σ_μ ξ[μ,i] amounts[μ] for the neurons of a word."""
    for bit in range(bits):
        fields[bit] = 0
    for pattern in range(len(patterns)):
        signs, amount = patterns[pattern, word], amounts[pattern]
        for bit in range(bits if amount else 0):
            fields[bit] += amount if signs >> np.uint64(bit) & np.uint64(1) else -amount


@inline
def _think_each(
    stream: np.ndarray,
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
    neurons: float,
    temperature: float,
    out: np.ndarray,
    chunks: int,
) -> None:
    fields, pushed, narrow = local_floats(64), local_floats(64), local_words(STREAM)
    copy_stream(stream, narrow)
    fill(out, False, chunks)
    for word in range(min(chunks * LANES, (int(neurons) + 63) // 64)):
        bits, value = min(64, int(neurons) - 64 * word), np.uint64(0)
        _sum_fields(fields, patterns, sums, word, bits)
        _sum_fields(pushed, patterns, bias, word, bits)
        for bit in range(bits):
            fields[bit] = fields[bit] / neurons + pushed[bit]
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
    count, out, biased = len(patterns), scratch[THOUGHT], False
    for push in bias:
        biased |= push != 0
    if temperature == 0 and count <= (_MOST_BEFORE_EACH_COLD if biased else _MOST_BEFORE_ADDING):
        _think_cold(patterns, sums, bias, neurons, out, chunks)
    elif temperature == 0 and not biased:
        think_by_adding(patterns, sums, scratch[SPARE:], out, chunks)
    elif count <= _MOST_BEFORE_EACH_WARM:
        _think_warm(stream, patterns, sums, bias, neurons, temperature, out, chunks)
    else:
        _think_each(stream[WIDE_STREAM:], patterns, sums, bias, neurons, temperature, out, chunks)
