"""Give each neuron the value of one of many rows, each with a probability of its own, exactly.

This is a categorical draw by inversion. A neuron draws one number of 14 binary digits, and each row has a
range of its values. The comparisons are bit-sliced, so one operation serves 512 neurons. The ranges are
rounded down, and the composition method makes up for that, as `coins.py` explains: a few neurons are drawn
again, in proportion to the remainders.
"""

import math
from typing import NamedTuple

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_floats, local_ints, local_words, smaller
from hopinion.compiling.vectors.chunks import (
    BITS,
    LANES,
    Chunk,
    copy,
    digit_of,
    load,
    majority,
    repeat,
    store,
    where,
)
from hopinion.compiling.views import Floats, Ints, Words, Words2
from hopinion.kernels.coins import MOST_WORDS
from hopinion.kernels.neighbours import first_above
from hopinion.kernels.streams import WIDE_STREAM, copy_wide, draw_chunk, draw_gap, draw_uniform

MOST_ROWS = 1024

_DIGITS, _HALF = 14, 7
_VALUES = 2**_DIGITS
_NUMBER_WORDS = _DIGITS * LANES
_DIGITS_OF = -(np.arange(2**_HALF)[:, None] >> np.arange(LANES) & 1)  # each as a word of ones or of zeros


class Categorical(NamedTuple):
    rows: Words2
    signed_rows: Ints  # see `load_signed`
    chances: Floats  # of each of them
    fallback: Words  # the row that has the chance which is left


@inline
def load_signed(rows: np.ndarray, signed_row: int, index: int) -> Chunk:
    """A chunk of a row or of its complement. `signed_row` is twice its number, plus 1 for the latter."""
    return load(rows[signed_row >> 1], index) ^ digit_of(signed_row, 0)


@inline
def _draw(
    stream: np.ndarray, categorical: Categorical, lasts: np.ndarray, taken: np.ndarray, chunks: int
) -> None:
    """A neuron takes the first row whose last value is not below its number."""
    wide, zeros, first = local_words(WIDE_STREAM), local_words(_NUMBER_WORDS), 0
    for last in lasts:
        first += last < 0
    copy_wide(stream, wide)
    for index in range(chunks):
        for digit in range(_DIGITS):
            store(zeros, digit, draw_chunk(wide))
        value = load(categorical.fallback, index)
        for place in range(len(lasts) - 1, first - 1, -1):
            within = repeat(-1)
            for lowest in (0, _HALF):
                digits = _DIGITS_OF[lasts[place] >> lowest & 2**_HALF - 1]
                for digit in range(_HALF):
                    within = majority(within, load(zeros, lowest + digit), repeat(digits[digit]))
            value = where(within, load_signed(categorical.rows, categorical.signed_rows[place], index), value)
        store(taken, index, value)
    copy_wide(wide, stream)


@inline
def _draw_remainders(
    narrow: np.ndarray, categorical: Categorical, remainders: np.ndarray, taken: np.ndarray, chunks: int
) -> None:
    count = len(categorical.signed_rows)
    rate = math.log1p(count / _VALUES)
    neuron = draw_gap(narrow, rate)
    while neuron < chunks * BITS:
        place, word = first_above(remainders, 0, count, draw_uniform(narrow) * count), neuron >> 6
        value = categorical.fallback[word]
        if place < count:
            signed_row = categorical.signed_rows[place]
            value = categorical.rows[signed_row >> 1, word] ^ np.uint64(-(signed_row & 1))
        taken[word] ^= (taken[word] ^ value) & np.uint64(1) << np.uint64(neuron & 63)
        neuron += 1 + draw_gap(narrow, rate)


@kernel
def draw_categorical(stream: Words, categorical: Categorical, out: Words, chunks: int) -> None:
    """`stream` is a `COIN_STREAM`, and `out` may be any of the rows."""
    count, given, due = len(categorical.signed_rows), 0, 0.0
    lasts, remainders = local_ints(MOST_ROWS)[:count], local_floats(MOST_ROWS)
    for place in range(count):
        shares = categorical.chances[place] * (_VALUES + count)
        given, due = smaller(given + int(shares), _VALUES), due + shares
        lasts[place], remainders[place] = given - 1, due - given
    taken = local_words(MOST_WORDS)
    _draw(stream, categorical, lasts, taken, chunks)
    _draw_remainders(stream[WIDE_STREAM:], categorical, remainders, taken, chunks)
    copy(taken, out, chunks)
