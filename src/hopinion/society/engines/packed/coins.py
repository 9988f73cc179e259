"""Random masks in which each bit is set with a given probability, exactly.

Each bit watches fair coins until the first heads. If that is toss i, it takes binary digit i of the
probability, so it is set with probability Σ digit_i / 2^i. No digit is ever dropped: tossing goes on until all
512 bits have had their heads, which takes about eleven tosses.
"""

import numpy as np

from hopinion.kernels.chunks import Chunk, any_set, copy, everywhere, load, repeat, store, where
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.machine import local_words, trailing_zeros
from hopinion.kernels.references import stay_apart
from hopinion.kernels.streams import STREAM, WIDE_STREAM, draw_chunk

_SURE_TOSSES = 11  # made without looking whether they are needed, as looking costs a mispredicted branch


@inline
def digits_of(chance: float) -> tuple[int, int, float]:
    """The leading binary digits of a probability as an integer, how many of them matter, and the rest."""
    scaled = chance * 2**_SURE_TOSSES
    head = int(scaled)
    rest = scaled - head
    return head, (_SURE_TOSSES if rest else _SURE_TOSSES - trailing_zeros(np.uint64(head))), rest


@inline
def toss(wide: np.ndarray, digits: tuple[int, int, float], pending: Chunk) -> Chunk:
    """Keep each bit of `pending` with the probability that has these digits."""
    head, tosses, rest = digits
    kept = pending & everywhere(head >> _SURE_TOSSES)
    for place in range(tosses):
        heads = draw_chunk(wide)
        if head >> (_SURE_TOSSES - 1 - place) & 1:
            kept |= pending & heads
        pending &= ~heads
    while rest and any_set(pending):
        heads = draw_chunk(wide)
        rest *= 2
        if rest >= 1:
            kept |= pending & heads
            rest -= 1
        pending &= ~heads
    return kept


@helper
def blend(
    stream: np.ndarray, chance: float, chosen: np.ndarray, other: np.ndarray, out: np.ndarray, chunks: int
) -> None:
    """Each bit of `out` comes from `chosen` with this probability, and otherwise from `other`."""
    stay_apart()
    wide = local_words(WIDE_STREAM)
    copy(stream, wide, STREAM)
    if chance == 0.5:
        for index in range(chunks):
            store(out, index, where(draw_chunk(wide), load(chosen, index), load(other, index)))
    else:
        digits = digits_of(chance)
        for index in range(chunks):
            store(out, index, where(toss(wide, digits, repeat(-1)), load(chosen, index), load(other, index)))
    copy(wide, stream, STREAM)


@inline
def fill(row: np.ndarray, value: bool, chunks: int) -> None:
    for index in range(chunks):
        store(row, index, everywhere(value))


@inline
def fill_fairly(stream: np.ndarray, row: np.ndarray, chunks: int) -> None:
    for index in range(chunks):
        store(row, index, draw_chunk(stream))
