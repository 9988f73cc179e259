"""Random masks in which each bit is set with a given probability, exactly.

Fair bits, one for each of eight binary digits, give a fraction near the probability. The difference,
which is a bit or two in a chunk, is sprinkled on at random places.
"""

import math

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import BITS, LANES, copy, everywhere, load, repeat, store, where
from hopinion.kernels.machine import local_words, smaller, trailing_zeros
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_below, draw_chunk, draw_uniform
from hopinion.kernels.views import Words

MOST_CHUNKS = 32  # in a row: it is then 2 kB, and those of a hundred people stay in the core's own cache
MOST_WORDS = MOST_CHUNKS * LANES
COIN_STREAM = WIDE_STREAM + LANES  # words: a wide stream, then a narrow one, padded to whole chunks

_DIGITS = 8
_WHOLE = 2**_DIGITS


@inline
def fill_fairly(stream: np.ndarray, row: np.ndarray, chunks: int) -> None:
    for index in range(chunks):
        store(row, index, draw_chunk(stream))


@inline
def _way(scaled: float) -> tuple[float, int, float]:
    """For a chance in 256ths: the cost, the whole part, and the chance of being sprinkled.

    A digit costs about as much as a sprinkled bit.
    """
    head = smaller(int(scaled), _WHOLE - 1)
    rest = (scaled - head) / (_WHOLE - head)
    return _DIGITS - trailing_zeros(np.uint64(head | _WHOLE)) + rest * BITS, head, rest


@inline
def _sprinkle(stream: np.ndarray, chance: float, chosen: np.ndarray, out: np.ndarray, chunks: int) -> None:
    """Copy bits with a probability of at most 1/50, from a Poisson number of places that may repeat."""
    rate = 0.0
    for power in range(9, 0, -1):  # −log(1 − chance), to the last digit
        rate = chance * (rate + 1 / power)
    rate *= chunks * BITS
    narrow = local_words(STREAM)
    copy_stream(stream[WIDE_STREAM:], narrow)
    point, placed = draw_uniform(narrow), 0.0
    term = math.exp(-rate) if point >= 1 - rate else 1.0
    while point >= term > 1e-200:
        place = draw_below(narrow, chunks * BITS)
        out[place >> 6] ^= (out[place >> 6] ^ chosen[place >> 6]) & np.uint64(1) << np.uint64(place & 63)
        placed += 1
        point, term = point - term, term * (rate / placed)
    copy_stream(narrow, stream[WIDE_STREAM:])


@kernel
def blend(stream: Words, chance: float, chosen: Words, other: Words, out: Words, chunks: int) -> None:
    """Each bit of `out`, a third row, comes from `chosen` with this probability, and else from `other`."""
    scaled = smaller(chance, 1.0) * _WHOLE  # a quotient may have been rounded up
    (cost, head, rest), turned = _way(scaled), _way(_WHOLE - scaled)
    if turned[0] < cost:  # it is cheaper to choose the bits of the other row
        chosen, other, head, rest = other, chosen, turned[1], turned[2]
    wide, masks, lowest = local_words(WIDE_STREAM), local_words(MOST_WORDS), trailing_zeros(np.uint64(head))
    copy(stream, wide, STREAM)
    if not head:
        copy(other, out, chunks)
    for digit in range(lowest, _DIGITS):  # a fair bit either takes this digit, or leaves it to the lower ones
        value = everywhere(head >> digit & 1)
        if digit == _DIGITS - 1:
            for index in range(chunks):
                mask = (
                    draw_chunk(wide)
                    if digit == lowest
                    else where(draw_chunk(wide), value, load(masks, index))
                )
                store(out, index, where(mask, load(chosen, index), load(other, index)))
        elif digit == lowest:
            fill_fairly(wide, masks, chunks)
        else:
            for index in range(chunks):
                store(masks, index, where(draw_chunk(wide), value, load(masks, index)))
    copy(wide, stream, STREAM)
    if rest:
        _sprinkle(stream, rest, chosen, out, chunks)


@kernel
def toss(stream: Words, chance: float, row: Words, chunks: int) -> None:
    """Fill a row with bits that are set with this probability. `stream` is a `COIN_STREAM`."""
    if chance == 0.5:  # as in most matches between equal ties
        wide = local_words(WIDE_STREAM)
        copy(stream, wide, STREAM)
        fill_fairly(wide, row, chunks)
        copy(wide, stream, STREAM)
    else:
        ones, zeros = local_words(MOST_WORDS), local_words(MOST_WORDS)
        for index in range(chunks):
            store(ones, index, repeat(-1))
            store(zeros, index, repeat(0))
        blend(stream, chance, ones, zeros, row, chunks)


@kernel
def flip_some(stream: Words, chance: float, row: Words, out: Words, chunks: int) -> None:
    """Each bit of `out` is that of the row, flipped with this probability."""
    mask = local_words(MOST_WORDS)
    toss(stream, chance, mask, chunks)
    for index in range(chunks):
        store(out, index, load(row, index) ^ load(mask, index))
