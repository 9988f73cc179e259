import numpy as np
import pytest
from definition import LEVEL, fit
from scipy import stats

from hopinion.compiling.calls import kernel
from hopinion.compiling.machine import popcount
from hopinion.compiling.vectors.chunks import store
from hopinion.compiling.views import Ints, Words
from hopinion.kernels.choices import choose_bytes, toss_either
from hopinion.kernels.coins import COIN_STREAM

MASK, TIMES = np.uint64(0x0F0F_00FF_3333_5555), 2_000_000  # half of its bits are set


def new_stream():
    return np.random.default_rng(1).integers(2**64, size=COIN_STREAM, dtype=np.uint64)


@kernel
def count_wins(stream: Words, chance: float, other: float, wins: Ints) -> None:
    for _ in range(TIMES):
        won = toss_either(stream, MASK, chance, other, 64)
        wins[0] += popcount(won & MASK)
        wins[1] += popcount(won & ~MASK)


def tosses_fit(chances, expected):
    wins = np.zeros(2, np.int64)
    count_wins(new_stream(), *chances, wins)
    law = stats.binom(32 * TIMES, expected)
    return np.minimum(law.cdf(wins), law.sf(wins - 1)).min()


@pytest.mark.parametrize("chances", [(0.3, 0.9), (3e-6, 1.2e-5), (1 - 3e-6, 2e-5), (1.0, 0.0)])
def test_each_bit_has_the_chance_that_the_mask_gives_it(chances):
    assert tosses_fit(chances, chances) > LEVEL / 4


def test_twin_chances_that_are_swapped_beyond_16_digits_are_caught():
    assert tosses_fit((1.2e-5, 3e-6), (3e-6, 1.2e-5)) < LEVEL / 4


@kernel
def choose_often(stream: Words, count: int, bits: int, out: Words) -> None:
    for index in range(len(out) >> 3):
        store(out, index, choose_bytes(stream, count, bits))


@pytest.mark.parametrize(("count", "bits"), [(1, 64), (3, 32), (10, 33), (250, 20), (250, 64)])
def test_choices_are_uniform(count, bits):
    out = np.zeros(8 * 200_000, np.uint64)
    choose_often(new_stream(), count, bits, out)
    seen = np.bincount(out.view(np.uint8).reshape(-1, 64)[:, :bits].ravel())
    assert len(seen) == count
    assert count == 1 or fit(seen, np.full(count, 1 / count)) > LEVEL


def test_no_choice_is_favoured_by_having_one_more_short():
    """Without rejection, about half of 245 choices would get 268 of the shorts, and the others 267."""
    out = np.zeros(8 * 500_000, np.uint64)
    choose_often(new_stream(), 245, 64, out)
    favoured = np.bincount(np.arange(2**16) * 245 >> 16) == 268
    count = favoured[out.view(np.uint8)].sum()
    assert stats.binomtest(int(count), 8 * len(out), favoured.mean()).pvalue > LEVEL
