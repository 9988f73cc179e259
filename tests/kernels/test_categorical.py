import numpy as np
import pytest
from definition import LEVEL
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hopinion.compiling.calls import kernel
from hopinion.compiling.machine import local_words
from hopinion.compiling.vectors.chunks import distance
from hopinion.compiling.views import Floats, Ints, Words, Words2
from hopinion.kernels.categorical import MOST_ROWS, Categorical, draw_categorical
from hopinion.kernels.coins import COIN_STREAM, MOST_CHUNKS, MOST_WORDS

ROWS = np.repeat(np.array([[0], [2**64 - 1]], np.uint64), MOST_WORDS, axis=1)


@kernel
def count_ones(stream: Words, rows: Words2, signed_rows: Ints, chances: Floats, last: int, times: int) -> int:
    out, ones = local_words(MOST_WORDS), 0
    for _ in range(times):
        draw_categorical(stream, Categorical(rows, signed_rows, chances, rows[last]), out, MOST_CHUNKS)
        ones += distance(out, rows[0], MOST_CHUNKS)
    return ones


def agrees(chances, marked, expected=None, times=2000):
    """Whether the marked entrants win as often as they should. The last mark is that of the fallback."""
    stream = np.random.default_rng(1).integers(2**64, size=COIN_STREAM, dtype=np.uint64)
    chances, marked = np.array(chances, float), np.array(marked, int)
    signed_rows = 2 * marked[:-1] ^ 3 * (
        np.arange(len(chances)) % 2
    )  # every second as the other's complement
    ones = count_ones(stream, ROWS, signed_rows.astype(np.int64), chances, int(marked[-1]), times)
    if expected is None:
        expected = min(np.append(chances, max(1 - chances.sum(), 0)) @ marked, 1)
    law = stats.binom(times * 64 * MOST_WORDS, expected)
    return min(law.cdf(ones), law.sf(ones - 1)) > LEVEL / 2


@pytest.mark.parametrize(
    "chances", [[0.2, 0.5], [1e-5, 0, 0.3, 3e-5, 0.69996], [1, 0], [0, 1], [2e-5, 0.99997]]
)
def test_each_entrant_wins_with_its_chance_however_small(chances):
    assert all(agrees(chances, marked) for marked in np.eye(len(chances) + 1))


def test_the_most_entrants():
    chances = np.random.default_rng(1).dirichlet(np.ones(MOST_ROWS + 1))[:-1]
    places = np.arange(MOST_ROWS + 1)
    assert all(agrees(chances, marked, times=50) for marked in (places < 10, places > 1000, places % 3 == 0))


def test_twin_a_chance_that_is_rounded_to_the_digits_fails():
    assert not agrees([1e-4, 0.5], [1, 0, 0], expected=round(1e-4 * 2**14) / 2**14)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 1000), st.booleans()), min_size=2, max_size=30))
def test_any_chances(signed_rows):
    weights, marked = np.array(signed_rows).T
    assert agrees(weights[:-1] / max(weights.sum(), 1), marked, times=50)
