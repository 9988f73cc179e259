"""A mind's own moments, its draws and its filling of gaps, against plain enumeration and a closed form."""

import numpy as np
import pytest
from planted import enumerated, planted, terms
from scipy import special, stats

from hopinion.surveys.boltzmann import Boltzmann
from hopinion.surveys.terms import join

MIND = planted(7, sizes=(0.2, 0.6))
STATES, CHANCES = enumerated(MIND)


def law(exact, scale=1):
    made = Boltzmann(join(-MIND.thresholds, scale * MIND.weights))
    made.exact = exact
    return made


def p_value(rows, chances):
    counts = np.bincount((rows > 0) @ 2 ** np.arange(7)[::-1], minlength=128)
    assert not counts[chances == 0].any()
    return stats.chisquare(counts[chances > 0], len(rows) * chances[chances > 0] / chances.sum()).pvalue


@pytest.mark.parametrize(("exact", "tolerance"), [(True, 1e-12), (False, 0.006)])
def test_moments(exact, tolerance):
    assert law(exact).moments == pytest.approx(CHANCES @ terms(STATES), abs=tolerance)


def test_covariance():
    expected = np.cov(terms(STATES).T, aweights=CHANCES, ddof=0)
    assert law(True).covariance() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("exact", [True, False])
def test_draws_follow_the_law_and_those_of_another_mind_do_not(exact):
    draws = np.random.default_rng(0)
    assert p_value(law(exact).draw(200_000, draws), CHANCES) > 1e-5
    assert p_value(law(exact, 1.03).draw(200_000, draws), CHANCES) < 1e-5


@pytest.mark.parametrize("exact", [True, False])
def test_gaps_are_filled_given_the_rest_of_the_row(exact):
    kinds = np.array([[1, 0, 0, -1, 0, 1, 0], [0, 0, 0, 0, 0, -1, 0], [1, 1, -1, -1, 1, 1, -1]])
    filled = law(exact).fill(np.tile(kinds, (50_000, 1)), np.random.default_rng(0))
    for place in (0, 1):
        assert p_value(filled[place::3], CHANCES * (STATES * kinds[place] >= 0).all(axis=1)) > 1e-5
    assert (filled[2::3] == kinds[2]).all()


def test_rows_with_gaps_share_out_their_weight():
    kinds, weights = np.array([[1, 0, 0, -1, 0, 1, 0], [1, 1, -1, -1, 1, 1, -1]]), np.array([2.0, 3.0])
    agreeing = CHANCES * (STATES * kinds[:, None] >= 0).all(axis=2)
    states, shares = law(True).share_out(kinds, weights)
    assert shares @ terms(states) == pytest.approx(weights / agreeing.sum(axis=1) @ agreeing @ terms(STATES))


def test_a_large_mind_gives_each_camp_its_size():
    """With equal couplings only the sum of the beliefs matters. No chain crosses this barrier by itself."""
    count, coupling, field = 60, 0.04, 0.012
    ups = np.arange(count + 1)
    sums = 2 * ups - count
    chances = special.softmax(np.log(special.comb(count, ups)) + coupling * sums**2 / 2 + field * sums)
    mind = Boltzmann(join(np.full(count, field), np.full((count, count), coupling)))
    mean = chances @ sums / count
    assert mean > 0.5 and mind.moments[:count] == pytest.approx(mean, abs=0.005)
    assert mind.draw(20_000, np.random.default_rng(0)).mean() == pytest.approx(mean, abs=0.025)
