"""What each neuron of a person would become by thinking."""

import numpy as np

from hopinion.kernels.chunks import LANES, Chunk, copy, everywhere, load, repeat, store, where
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.firing import fires, firing_chance
from hopinion.kernels.machine import local_floats, local_words
from hopinion.kernels.references import stay_apart
from hopinion.kernels.streams import STREAM, WIDE_STREAM, draw_word
from hopinion.society.engines.packed.coins import digits_of, fill, toss
from hopinion.society.setting import class_field

# Up to so many patterns it is faster to go through the 2^P classes than through the neurons.
_MOST_BY_CLASS_COLD, _MOST_BY_CLASS_WARM = 7, 5

# The eight signs in each byte.
_SIGNS = np.where(np.arange(256)[:, None] >> np.arange(8) & 1, 1.0, -1.0).ravel()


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
    wide = local_words(WIDE_STREAM)
    copy(stream, wide, STREAM)
    copy(patterns[0], out, chunks)
    for bits in range(1, 1 << len(patterns), 2):
        strays = digits_of(firing_chance(-class_field(bits, sums, bias, neurons), temperature))
        for index in range(chunks):
            members = _in_class(patterns, bits, index, 1, ~load(patterns[0], index))
            store(out, index, load(out, index) ^ toss(wide, strays, members))
    copy(wide, stream, STREAM)


@inline
def _add_fields(fields: np.ndarray, patterns: np.ndarray, amounts: np.ndarray, word: int) -> None:
    """Σ_μ ξ[μ,i] amounts[μ] for the 64 neurons of a word, added to `fields`."""
    for pattern in range(len(patterns)):
        amount = amounts[pattern]
        if amount:
            signs = patterns[pattern, word]
            for byte in range(8):
                row = (signs >> np.uint64(8 * byte) & np.uint64(255)) * np.uint64(8)
                for bit in range(8):
                    fields[8 * byte + bit] += amount * _SIGNS[row + np.uint64(bit)]


@inline
def _think_each(
    narrow: np.ndarray,
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
    neurons: float,
    temperature: float,
    out: np.ndarray,
    chunks: int,
) -> None:
    fields, pushed = local_floats(64), local_floats(64)
    fill(out, False, chunks)
    for word in range(min(chunks * LANES, (int(neurons) + 63) // 64)):
        for bit in range(64):
            fields[bit] = pushed[bit] = 0
        _add_fields(fields, patterns, sums, word)
        _add_fields(pushed, patterns, bias, word)
        for bit in range(64):
            fields[bit] = fields[bit] / neurons + pushed[bit]
        value = np.uint64(0)
        if temperature == 0:
            for bit in range(64):
                value |= np.uint64(firing_chance(fields[bit], 0.0) == 1) << np.uint64(bit)
        else:
            for bit in range(64):
                value |= np.uint64(fires(fields[bit], temperature, draw_word(narrow))) << np.uint64(bit)
        out[word] = value


@helper
def think(
    stream: np.ndarray,
    patterns: np.ndarray,
    sums: np.ndarray,
    bias: np.ndarray,
    neurons: float,
    temperature: float,
    out: np.ndarray,
    chunks: int,
) -> None:
    """One block of one person, with patterns (P, words), and sums and bias (P,). T = 0 draws nothing."""
    stay_apart()
    if temperature == 0 and len(patterns) <= _MOST_BY_CLASS_COLD:
        _think_cold(patterns, sums, bias, neurons, out, chunks)
    elif len(patterns) <= _MOST_BY_CLASS_WARM:
        _think_warm(stream, patterns, sums, bias, neurons, temperature, out, chunks)
    else:
        _think_each(stream[WIDE_STREAM:], patterns, sums, bias, neurons, temperature, out, chunks)
