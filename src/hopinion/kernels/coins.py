"""Random masks in which each bit is set with a given probability, exactly.

Fair bits folded by OR and AND, one for each binary digit, give the probability's first eight digits. The
rest, which is about one bit in a chunk, is a binomial number of bits set at random places.
"""

import numpy as np

from hopinion.kernels.binomial import draw_binomial
from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import BITS, LANES, copy, everywhere, fill, load, store, where
from hopinion.kernels.machine import local_words, trailing_zeros
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_below, draw_chunk
from hopinion.kernels.views import Words

MOST_CHUNKS = 32  # in a row: it is then 2 kB, and those of a hundred people stay in the core's own cache
MOST_WORDS = MOST_CHUNKS * LANES
COIN_STREAM = WIDE_STREAM + LANES  # words: a wide stream, then a narrow one, padded to whole chunks

_DIGITS = 8


@inline
def fill_fairly(stream: np.ndarray, row: np.ndarray, chunks: int) -> None:
    for index in range(chunks):
        store(row, index, draw_chunk(stream))


@inline
def _sprinkle(stream: np.ndarray, chance: float, row: np.ndarray, chunks: int) -> None:
    """Fill a row with a small share of set bits."""
    fill(row, False, chunks)
    left, narrow = draw_binomial(stream, chunks * BITS, chance), local_words(STREAM)
    copy_stream(stream, narrow)
    while left:
        place = np.uint64(draw_below(narrow, chunks * BITS))
        word, bit = place >> np.uint64(6), np.uint64(1) << (place & np.uint64(63))
        left -= row[word] & bit == 0
        row[word] |= bit
    copy_stream(narrow, stream)


@kernel
def toss(stream: Words, chance: float, row: Words, chunks: int) -> None:
    """Fill a row with bits that are set with this probability. `stream` is a `COIN_STREAM`."""
    rarer, flip = min(chance, 1 - chance), everywhere(chance > 0.5)
    head = int(rarer * 2**_DIGITS)
    _sprinkle(stream[WIDE_STREAM:], (rarer * 2**_DIGITS - head) / (2**_DIGITS - head), row, chunks)
    wide = local_words(WIDE_STREAM)
    copy(stream, wide, STREAM)
    for index in range(chunks):
        mask = load(row, index)
        if head:
            folded = draw_chunk(wide)  # for the lowest digit that is 1
            for digit in range(trailing_zeros(np.uint64(head)) + 1, _DIGITS):
                fair = draw_chunk(wide)
                folded = folded | fair if head >> digit & 1 else folded & fair
            mask |= folded
        store(row, index, mask ^ flip)
    copy(wide, stream, STREAM)


@kernel
def blend(stream: Words, chance: float, chosen: Words, other: Words, out: Words, chunks: int) -> None:
    """Each bit of `out` comes from `chosen` with this probability, and otherwise from `other`."""
    if chance == 0.5:  # as in most matches between equal ties
        wide = local_words(WIDE_STREAM)
        copy(stream, wide, STREAM)
        for index in range(chunks):
            store(out, index, where(draw_chunk(wide), load(chosen, index), load(other, index)))
        copy(wide, stream, STREAM)
    else:
        mask = local_words(MOST_WORDS)
        toss(stream, chance, mask, chunks)
        for index in range(chunks):
            store(out, index, where(load(mask, index), load(chosen, index), load(other, index)))


@kernel
def flip_some(stream: Words, chance: float, row: Words, out: Words, chunks: int) -> None:
    """Each bit of `out` is that of the row, flipped with this probability."""
    mask = local_words(MOST_WORDS)
    toss(stream, chance, mask, chunks)
    for index in range(chunks):
        store(out, index, load(row, index) ^ load(mask, index))
