import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from definition import LEVEL, fit
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hopinion.compiling.calls import kernel
from hopinion.compiling.machine import local_words
from hopinion.compiling.vectors.chunks import everywhere, lane_counts, load
from hopinion.compiling.vectors.operations import lane_sum
from hopinion.compiling.views import Ints, Words, Words2
from hopinion.kernels.coins import COIN_STREAM, MOST_WORDS, blend, toss
from hopinion.kernels.tally import Tally, hear_one_of

TIMES = 20_000


def new_stream(seed=1):
    return np.random.default_rng(seed).integers(2**64, size=COIN_STREAM, dtype=np.uint64)


@kernel
def count_falls(stream: Words, chance: float, chunks: int, first: int, times: int, counts: Ints) -> None:
    """How often the coins at one place of four chunks in a row fall in each of the 16 ways."""
    row = local_words(MOST_WORDS)
    for _ in range(times):
        toss(stream, chance, row, chunks)
        for way in range(16):
            found = everywhere(True)
            for coin in range(4):
                found &= load(row, first + coin) ^ everywhere(way >> coin & 1 == 0)
            counts[way] += lane_sum(lane_counts(found))


def falls(chance, chunks=4, first=0, times=400_000):
    counts = np.zeros(16, np.int64)
    count_falls(new_stream(), chance, chunks, first, times, counts)
    return counts


def independent(chance):
    ups = np.array([way.bit_count() for way in range(16)])
    return chance**ups * (1 - chance) ** (4 - ups)


@pytest.mark.parametrize("chance", [2e-5, 0.001, 0.07, 0.25, 1 / 3, 0.47, 0.5, 0.57, 0.9, 0.999, 1 - 2e-5])
def test_coins_that_share_their_bits_are_independent(chance):
    assert fit(falls(chance), independent(chance)) > LEVEL


@pytest.mark.parametrize(("chunks", "first"), [(5, 1), (7, 3), (10, 6), (32, 28)])
def test_so_are_those_across_two_groups_and_at_the_end_of_a_row(chunks, first):
    assert fit(falls(0.3, chunks, first), independent(0.3)) > LEVEL


@pytest.mark.parametrize("chance", [0.07, 0.47])
def test_twin_the_rounded_chances_fail(chance):
    rounded = np.floor(independent(chance) * 2**14)
    rounded[0] += 2**14 - rounded.sum()
    assert fit(falls(chance), np.maximum(rounded, 0.01) / np.maximum(rounded, 0.01).sum()) < LEVEL


@kernel
def toss_rows(stream: Words, chance: float, rows: Words2) -> None:
    for row in range(len(rows)):
        toss(stream, chance, rows[row], rows.shape[1] >> 3)


def bits_of(rows):
    return np.unpackbits(rows.view(np.uint8), axis=-1, bitorder="little")


def test_coins_that_come_only_from_falling_anew_are_binomial_and_lie_anywhere():
    rows = np.zeros((20_000, 8 * 6), np.uint64)
    toss_rows(new_stream(), 2e-4, rows)
    bits = bits_of(rows)
    rows_with = np.bincount(bits.sum(1, dtype=int), minlength=30)
    assert fit(rows_with, stats.binom.pmf(range(30), 3072, 2e-4)) > LEVEL
    for axes in [(0, 1, 2), (0, 1, 3), (0, 2, 3)]:
        assert stats.chisquare(bits.reshape(-1, 6, 8, 64).sum(axes)).pvalue > LEVEL


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(0, 1), st.integers(1, 32))
def test_a_blend_is_a_choice_by_the_same_coins_and_stays_in_its_row(chance, chunks):
    chosen, other, out = np.random.default_rng(chunks).integers(2**64, size=(3, 264), dtype=np.uint64)
    mask, expected, used = np.zeros((1, 8 * chunks), np.uint64), out.copy(), slice(8 * chunks)
    toss_rows(new_stream(), chance, mask)
    expected[used] = chosen[used] & mask | other[used] & ~mask
    blend(new_stream(), chance, chosen, other, out, chunks)
    assert (out == expected).all()
    assert abs(bits_of(mask).mean() - chance) < (np.log(2 / LEVEL) / (1024 * chunks)) ** 0.5  # Hoeffding


@kernel
def hear_rows(
    stream: Words, digits: Words2, others: int, chance: float, thought: Words, rows: Words2
) -> None:
    for row in range(len(rows)):
        tally = Tally(digits, others, thought[:0], thought)
        hear_one_of(stream, tally, chance, thought, rows[row], len(thought) >> 3)


def heard(others, chance, times=TIMES):
    """For 1,024 neurons of all counts and thoughts: how often each became +1, its count and its thought."""
    counts, thought = np.arange(1024) // 2 % (others + 1), np.arange(1024) % 2
    counts[-2:] = others

    def packed(bits):
        return np.packbits(bits, axis=-1, bitorder="little").view(np.uint64)

    digits = packed(counts >> np.arange((others + 1).bit_length())[:, None] & 1)
    rows = np.zeros((times, 16), np.uint64)
    hear_rows(new_stream(), digits, others, chance, packed(thought), rows)
    return bits_of(rows).sum(0, dtype=np.uint16), counts, thought


def agrees(ups, chances):
    """Pearson's test, in which neurons of one chance are pooled."""
    chances, pool = np.unique(chances.round(12), return_inverse=True)
    ups, tries, sure = np.bincount(pool, ups), TIMES * np.bincount(pool), np.isin(chances, (0, 1))
    scores = (ups - tries * chances)[~sure] ** 2 / (tries * chances * (1 - chances))[~sure]
    unlikely = stats.chi2.isf(LEVEL, max(len(scores), 1))
    return (ups == tries * chances)[sure].all() and scores.sum() < unlikely


@pytest.mark.parametrize("chance", [0.3, 0.77, 0.95, 1.0])
@pytest.mark.parametrize("others", [1, 2, 3, 4, 5, 7, 8, 65, 99, 127, 500])
def test_one_of_the_others_is_heard_in_proportion_to_the_count(others, chance):
    ups, counts, thought = heard(others, chance)
    assert agrees(ups, chance * counts / others + (1 - chance) * thought)


@pytest.mark.parametrize("chance", [0.3, 0.95])
def test_twin_counting_oneself_among_the_others_fails(chance):
    ups, counts, thought = heard(99, chance)
    assert not agrees(ups, chance * (counts + thought) / 100 + (1 - chance) * thought)


def digest():
    return hashlib.sha256(heard(99, 0.9, times=3)[0].tobytes()).hexdigest()


def test_the_plainest_processor_draws_the_same_bits():
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    folders = [str(folder) for folder in Path(__file__).parents[:2]]
    code = f"import sys; sys.path[:0] = {folders}; import test_coins; print(test_coins.digest())"
    done = subprocess.run([sys.executable, "-c", code], env=plain, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == digest()
