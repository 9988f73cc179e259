import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopinion as hp
from hopinion.theory.society import lines

theory = hp.theory


ORDERS = ["shuffled", "sequential", "synchronous", "random"]


def settled(people, p, order):
    """The means of one half of the neurons, for each p and from every start, by plain iteration."""
    signs, rng = np.array(list(itertools.product([1.0, -1.0], repeat=people))), np.random.default_rng(1)
    x, starts, p = np.tile(1e-9 * signs, (len(p), 1, 1)), np.arange(len(signs)), np.c_[p]
    for _ in range(200):
        seen, turns = x.copy() if order == "synchronous" else x, np.tile(np.arange(people), (len(signs), 1))
        if order == "shuffled":
            turns = rng.permuted(turns, axis=1)
        if order == "random":
            turns = rng.integers(people, size=turns.shape)
        for j in turns.T:
            heard = (seen.sum(-1) - seen[:, starts, j]) / (people - 1)
            x[:, starts, j] = (1 - p) * np.sign(x[:, starts, j]) + p * heard
    return x


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("people", range(2, 8))
def test_consensus_chance_is_what_all_starts_lead_to(people, order):
    chances = [0.07, 0.31, 0.41, 0.58, 0.69, 0.79, 0.93]
    for p, x in zip(chances, settled(people, chances, order), strict=True):
        overlaps = abs(np.stack([x[:, None] + x, x[:, None] - x])) / 2
        alike = np.ptp(overlaps.argmax(0), axis=-1) == 0
        for agreement in (0.6, 0.75, 0.9):
            rate = ((overlaps >= 2 * agreement - 1).all(-1).any(0) & alike).mean()
            assert theory.consensus_chance(p, people, agreement=agreement) == pytest.approx(rate), p


@pytest.mark.parametrize(("p", "order"), [(0.9, "shuffled"), (0.94, "synchronous")])
def test_simulated_deadlocks_double_as_theory_says(p, order):
    """The slowly varying factor, and the chance of 400 samples, each move the ratio by about 5%."""
    sizes = np.rint(theory.deadlock_doubling(p) * np.array([5, 10]))
    options = {"steps": 20_000, "samples": 400, "seed": 1, "until": "consensus"}
    lifetimes = hp.sweep(hp.Society(people=2, p=p, order=order), {"neurons": sizes}, **options).stop_step
    medians = lifetimes.fillna(np.inf).quantile(5 / 8, "sample")  # a quarter of the pairs never deadlock
    assert np.log2(medians[1] / medians[0]) / 5 == pytest.approx(1, abs=0.15)


def test_known_values():
    assert theory.deadlock_doubling([0, 0.9, 0.94, 1]) == pytest.approx([0, 1000, 2900, np.inf], rel=2e-3)
    assert theory.consensus_chance([0, 0.33, 0.34, 0.99, 1]) == pytest.approx([0.5, 0.5, 0.25, 0.25, 0])
    assert theory.consensus_chance([0.1, 0.5, 0.8], 4) == pytest.approx([1 / 8, 1 / 64, 25 / 64])
    assert theory.consensus_chance(1, 1) == 1
    assert theory.consensus_chance(0.9999, 100) == pytest.approx((1 - math.comb(100, 50) / 2**100) ** 2)
    assert theory.critical_p() == pytest.approx(1 / 3)
    assert theory.critical_p(complements=False) == 1
    assert theory.victory_chance(3, 15) == pytest.approx(0.806, abs=5e-4)
    assert theory.approach_overlap(0.97, 100, order="synchronous") == pytest.approx(0.952, abs=5e-4)


@given(st.floats(0.76, 1), st.booleans())
def test_at_the_critical_p_a_deadlock_has_just_the_agreement(agreement, complements):
    p = theory.critical_p(agreement, complements=complements)
    assert (1 + theory.deadlock_overlap(p, complements=complements)) / 2 == pytest.approx(agreement)


@pytest.mark.parametrize("order", ORDERS)
def test_the_exact_engine_has_the_closed_forms_in_every_order(order):
    """Rates are compared at four standard errors."""
    pair = hp.Society(people=2, neurons=1e12, p=0.6, start_noise=0.499, order=order)
    for other, complements in ((-1, True), (2, False)):
        overlap = hp.Run(pair.replace(start=[1, other]), seed=1).advance(80).overlap
        assert overlap[0, 0] == pytest.approx(theory.deadlock_overlap(0.6, complements=complements), abs=1e-5)
    for people, p, chance in (
        (2, 0.32, 1 / 2),
        (2, 0.35, 1 / 4),
        (4, 0.1, 1 / 8),
        (4, 0.5, 1 / 64),
        (4, 0.8, 25 / 64),
    ):
        society = hp.Society(people=people, neurons=1e11, p=p, order=order)
        rate = hp.simulate(society, steps=30, samples=1000, seed=1).consensus.mean().item()
        assert rate == pytest.approx(chance, abs=4 * math.sqrt(chance * (1 - chance) / 1000))
    committee = hp.Society(people=15, core=3, neurons=2500, p=0.9, order=order)
    assert hp.simulate(committee, steps=100, samples=1000, seed=1).victory.mean() == pytest.approx(
        0.806, abs=0.05
    )


@pytest.mark.parametrize("order", ORDERS)
def test_each_order_approaches_the_pattern_at_its_own_pace(order):
    pair = hp.Society(people=2, neurons=1e12, p=0.6, start=1, start_noise=0.4999, order=order)
    history = hp.simulate(pair, steps=3, samples=2000, seed=1, record_every=1).overlap_history
    ahead = history.sel(pattern=1).max("person")
    tolerance = 4 * ahead.std("sample") / math.sqrt(2000) + 3e-4
    for other in ORDERS:
        off = abs(ahead.mean("sample") - theory.approach_overlap(0.6, ahead.step.values, order=other))
        assert (off < tolerance).all() == (other == order)
    assert theory.approach_overlap(0.6, 3) == theory.approach_overlap(0.6, 3, order=hp.Society().order)


@given(st.integers(1, 6), st.integers(0, 6), st.booleans())
def test_victory_chance_counts_all_votes(core, others, unanimous):
    votes = np.array(list(itertools.product([1, -1], repeat=core + others)))
    if unanimous:
        votes[:, :core] = 1
    won = votes[:, :core].sum(1) * votes.sum(1) > 0
    assert theory.victory_chance(core, core + others, unanimous=unanimous) == pytest.approx(won.mean())


def test_lines_are_drawn_only_where_the_theory_applies():
    for order in ORDERS:
        assert list(lines(hp.Society(order=order), "p", "consensus")) == ["N → ∞"]
    assert lines(hp.Society(people=15, core=3), "p", "victory") == {
        "unanimous core": (None, theory.victory_chance(3, 15))
    }
    for other in (
        {"ties": "ring"},
        {"temperature": 0.1},
        {"bias": [0.1, 0]},
        {"zealots": {0: 1}},
        {"start": 1},
        {"patterns": 3},
    ):
        assert lines(hp.Society(**other), "p", "consensus") == {}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: theory.deadlock_overlap(1.5), "p must be from 0 to 1, not 1.5"),
        (lambda: theory.consensus_chance([0.1, math.nan]), "p must be"),
        (lambda: theory.consensus_chance(0.5, 2.5), "people must be a whole"),
        (lambda: theory.critical_p(0.5), "agreement must be above"),
        (lambda: theory.victory_chance(5, 3), "only 3 people"),
        (lambda: theory.approach_overlap(0.5, 1, order="reverse"), "unknown order"),
        (lambda: theory.approach_overlap([0.5, 0.4], [1, 2, 3]), "p and steps must have shapes"),
        (lambda: theory.deadlock_overlap([[1], [1, 0]]), "p must be a number, or an array"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(hp.InputError, match=cause):
        call()
