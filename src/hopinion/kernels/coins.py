"""Random masks in which each bit is set with a given probability, exactly: many biased coins at once.

Fair bits are the main cost, so a group of four coins shares them. Seen as two pairs, and with no heed to
order, a group falls into one of six categories. A random number of twelve binary digits picks the category,
and two more fair bits shuffle the coins. All this is bit-sliced: one operation serves 512 groups.

Twelve digits would round the probabilities. The composition method makes them exact (Devroye, Non-Uniform
Random Variate Generation, section II.4). Write 4101 times a category's probability as a whole number n plus a
remainder r. The category gets n of the number's 4096 values, and the last takes what is left, so the
remainders add up to 5. With probability 5/4101 a group is then drawn again, in proportion to the remainders.
So a category comes with the probability (4096/4101) (n/4096) + (5/4101) (r/5) = (n + r)/4101, as it should.
"""

import math

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import high_product, local_floats, local_words, smaller, trailing_zeros
from hopinion.compiling.vectors.chunks import (
    BITS,
    LANES,
    Chunk,
    digit_of,
    everywhere,
    load,
    majority,
    store,
    where,
)
from hopinion.compiling.views import Words
from hopinion.kernels.streams import (
    STREAM,
    WIDE_STREAM,
    copy_stream,
    copy_wide,
    draw_chunk,
    draw_uniform,
    draw_word,
    to_uniform,
)

MOST_CHUNKS = 32  # in a row: it is then 2 kB, and those of a hundred people stay in the core's own cache
MOST_WORDS = MOST_CHUNKS * LANES
COIN_STREAM = WIDE_STREAM + LANES  # words: a wide stream, then a narrow one, padded to whole chunks

_CATEGORIES = np.array([0b0000, 0b0001, 0b0101, 0b0011, 0b0111, 0b1111])
_BORDERS = len(_CATEGORIES) - 1
_BORDER_WORDS = _BORDERS * LANES
_DIGITS = 12
_VALUES = 2**_DIGITS
_SHARES = _VALUES + _BORDERS  # the categories' parts of so many, rounded down, still fill all values

# The groups that are drawn again are the points of a Poisson process, which misses a group with the
# probability 4096/4101. This is the distribution of their number, by the length of the row.
_MEANS = math.log(_SHARES / _VALUES) * BITS * np.arange(MOST_CHUNKS // 4 + 1)[:, None]
_AT_MOST = np.exp(-_MEANS) * np.c_[_MEANS**0, _MEANS / np.arange(1, 48)].cumprod(axis=1).cumsum(axis=1)
_AT_MOST[:, -1] = 1


@inline
def fill_fairly(stream: np.ndarray, row: np.ndarray, chunks: int) -> None:
    for index in range(chunks):
        store(row, index, draw_chunk(stream))


@inline
def _round_down(chance: float, borders: np.ndarray, remainders: np.ndarray) -> None:
    """The running sums over the categories, of the values that they get and of their remainders."""
    none, one, both = (1 - chance) * (1 - chance), 2 * chance * (1 - chance), chance * chance
    chances = none * none, 2 * none * one, one * one, 2 * none * both, 2 * one * both
    given, due = 0, 0.0
    for category in range(_BORDERS):
        shares = chances[category] * _SHARES
        given, due = smaller(given + int(shares), _VALUES), due + shares
        borders[category], remainders[category] = given, due - given


@inline
def _draw_categories(wide: np.ndarray, borders: np.ndarray, coins: np.ndarray, groups: int) -> None:
    """Four chunks in a row get the coins of 512 groups, as `_CATEGORIES` has them."""
    past, used = local_words(_BORDER_WORDS), np.uint64(_VALUES)
    zeros = local_words(_BORDERS)  # the digits that are clear in each border
    for category in range(_BORDERS):
        used |= borders[category]
        zeros[category] = _VALUES - 1 - smaller(borders[category], _VALUES - 1)
    for group in range(groups):
        for category in range(_BORDERS):
            store(past, category, everywhere(borders[category] < _VALUES))
        for digit in range(trailing_zeros(used), _DIGITS):
            drawn = draw_chunk(wide)
            for category in range(_BORDERS):
                store(past, category, majority(load(past, category), drawn, digit_of(zeros[category], digit)))
        store(coins, 4 * group, load(past, 0))
        store(coins, 4 * group + 1, load(past, 2))
        store(coins, 4 * group + 2, load(past, 1) ^ load(past, 2) ^ load(past, 3))
        store(coins, 4 * group + 3, load(past, 4))


@inline
def _draw_remainders(stream: np.ndarray, remainders: np.ndarray, coins: np.ndarray, groups: int) -> None:
    narrow, places = local_words(STREAM), np.uint64(groups * BITS)
    copy_stream(stream[WIDE_STREAM:], narrow)
    point, count = draw_uniform(narrow), 0
    while point >= _AT_MOST[groups, count]:
        word = draw_word(narrow)
        place, share, category = np.int64(high_product(word, places)), to_uniform(word * places) * _BORDERS, 0
        for border in range(_BORDERS):
            category += share >= remainders[border]
        first, bit = 4 * LANES * (place >> 9) + (place >> 6 & 7), np.uint64(place & 63)
        for coin in range(4):
            at = first + coin * LANES
            coins[at] = (
                coins[at] & ~(np.uint64(1) << bit) | np.uint64(_CATEGORIES[category] >> coin & 1) << bit
            )
        count += 1
    copy_stream(narrow, stream[WIDE_STREAM:])


@inline
def _swapped(mask: Chunk, one: Chunk, other: Chunk) -> tuple[Chunk, Chunk]:
    return where(mask, other, one), where(mask, one, other)


@inline
def _shuffled(wide: np.ndarray, coins: np.ndarray, first: int) -> tuple[Chunk, Chunk, Chunk, Chunk]:
    """Swap the coins within each pair, and then the pairs.

    In no category do all three swaps matter, so two fair bits and their exclusive or are enough.
    """
    turn, swap = draw_chunk(wide), draw_chunk(wide)
    a, b = _swapped(turn, load(coins, first), load(coins, first + 1))
    c, d = _swapped(turn ^ swap, load(coins, first + 2), load(coins, first + 3))
    (a, c), (b, d) = _swapped(swap, a, c), _swapped(swap, b, d)
    return a, b, c, d


@inline
def _choose(mask: Chunk, index: int, chosen: np.ndarray, other: np.ndarray, out: np.ndarray) -> None:
    store(out, index, where(mask, load(chosen, index), load(other, index)) if len(chosen) else mask)


@kernel
def blend(stream: Words, chance: float, chosen: Words, other: Words, out: Words, chunks: int) -> None:
    """Each bit of `out` comes from `chosen` with this probability, and else from `other`.

    Two empty rows stand for ones and zeros. `stream` is a `COIN_STREAM`.
    """
    wide = local_words(WIDE_STREAM)
    copy_wide(stream, wide)
    if not 0 < chance < 1:  # a quotient may have been rounded up past 1
        for index in range(chunks):
            _choose(everywhere(chance > 0), index, chosen, other, out)
    elif chance == 0.5:  # as in most matches between equal ties
        for index in range(chunks):
            _choose(draw_chunk(wide), index, chosen, other, out)
    else:
        borders, remainders, coins = local_words(_BORDERS), local_floats(_BORDERS), local_words(MOST_WORDS)
        _round_down(chance, borders, remainders)
        _draw_categories(wide, borders, coins, (chunks + 3) >> 2)
        _draw_remainders(stream, remainders, coins, (chunks + 3) >> 2)
        for first in range(0, chunks, 4):
            shuffled = _shuffled(wide, coins, first)
            for coin in range(4):
                if first + coin < chunks:
                    _choose(shuffled[coin], first + coin, chosen, other, out)
    copy_wide(wide, stream)


@inline
def toss(stream: np.ndarray, chance: float, row: np.ndarray, chunks: int) -> None:
    """Fill a row with bits that are set with this probability."""
    blend(stream, chance, row[:0], row[:0], row, chunks)


@kernel
def flip_some(stream: Words, chance: float, row: Words, out: Words, chunks: int) -> None:
    """Each bit of `out` is that of the row, flipped with this probability."""
    flipped = local_words(MOST_WORDS)
    for index in range(chunks):
        store(flipped, index, ~load(row, index))
    blend(stream, chance, flipped, row, out, chunks)
