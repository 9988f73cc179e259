"""Every exact engine against the whole distribution of a society of three people with three neurons."""

import itertools

import numpy as np
import pytest
from definition import LEVEL, fit, markov_chain

import hopinion as hp

PATTERNS = np.array([[1, 1, 1], [1, 1, -1]])  # overlaps of 1 and −1 make a zero field
COMPLETE = 1 - np.eye(3)
WEIGHTED = np.array([[0, 3, 1], [0.5, 0, 0], [1, 2, 0]])
SIGNED = np.array([[0, -3, 1], [0.5, 0, -1], [-1, -2, 0]])
SAMPLES = {"packed": 50_000, "small": 50_000, "counts": 50_000, "plain": 700}
ORDERS = ["shuffled", "sequential", "synchronous", "random"]
VARIANTS = [
    {"rule": "sznajd"},
    {"rule": "axelrod"},
    {"temperature": 0.7, "bias": [0.2, -0.1]},
    {"weights": WEIGHTED},
    {"weights": np.pad(COMPLETE[1:, 1:], (1, 0))},  # a pair, and someone without ties
    {"weights": WEIGHTED, "rule": "sznajd"},
    {"weights": WEIGHTED, "rule": "axelrod"},
    {"weights": SIGNED},
    {"weights": SIGNED, "rule": "sznajd"},
    {"weights": SIGNED, "rule": "axelrod", "tolerance": 2 / 3},
    {"tolerance": 1 / 3},
    {"tolerance": 0.4, "rule": "sznajd"},
    {"rule": hp.rules.q_voter(2)},
    {"weights": SIGNED, "rule": hp.rules.Panel([[0.1, 0, 0.6, 1], [0.2, 0.6, 1, 0.3]]), "tolerance": 0.7},
    {"self_coupling": False},
    {"self_coupling": False, "temperature": 0.7, "bias": [0.2, -0.1], "weights": np.diag([1.0, -1], 1)},
]


def overlap_fit(engine, order, *, law=None, weights=COMPLETE, **rules):
    society = hp.Society(patterns=PATTERNS, ties=weights.T, order=order, **{"p": 0.4} | rules)
    result = hp.simulate(society, steps=2, samples=SAMPLES[engine], seed=1, engine=engine, workers=1)
    law = {"weights": weights, "order": order, "p": 0.4} | rules | (law or {})
    states, chances = markov_chain(PATTERNS, steps=2, **law)
    digits = 7 ** np.arange(6)
    possible = ((states @ PATTERNS.T).reshape(-1, 6) + 3) @ digits
    seen = (np.rint(3 * result.overlap.values).astype(int).reshape(-1, 6) + 3) @ digits
    return fit(np.bincount(seen, minlength=7**6), np.bincount(possible, chances, minlength=7**6))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("engine", SAMPLES)
def test_the_papers_model(engine, order):
    assert overlap_fit(engine, order) > LEVEL


@pytest.mark.parametrize("variant", range(len(VARIANTS)))
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("engine", ["packed", "small", "counts"])
def test_other_rules_and_ties(engine, order, variant):
    assert overlap_fit(engine, order, **VARIANTS[variant]) > LEVEL


@pytest.mark.parametrize("variant", range(len(VARIANTS)))
def test_other_rules_and_ties_on_the_plain_engine(variant):
    assert overlap_fit("plain", ORDERS[variant % 4], **VARIANTS[variant]) > LEVEL


@pytest.mark.parametrize("engine", SAMPLES)
def test_twin_a_wrong_order_fails(engine):
    assert overlap_fit(engine, "sequential", law={"order": "synchronous"}) < LEVEL


@pytest.mark.parametrize(
    ("rules", "law"),
    [
        ({}, {"order": "sequential"}),
        ({"tolerance": 1 / 3}, {"tolerance": 2 / 3}),
        ({"tolerance": 1 / 3}, {"tolerance": 0}),
        # Only person 0 listens, and only to 1, so this sign matters only in the second opinion.
        (
            {"weights": np.diag([1.0, -1], 1), "rule": "sznajd", "p": [0.4, 0, 0]},
            {"weights": np.diag([1.0, 1], 1)},
        ),
        ({"self_coupling": False}, {"self_coupling": True}),
    ],
    ids=["order", "a neuron more", "a neuron less", "the second opinion's sign", "self-coupling"],
)
def test_twin_a_slightly_wrong_law_fails(rules, law):
    assert overlap_fit("packed", "shuffled", **rules) > LEVEL
    assert overlap_fit("packed", "shuffled", law=law, **rules) < LEVEL


@pytest.mark.parametrize(
    "rules",
    [{}, {"order": "synchronous"}, {"self_coupling": False}, {"rule": hp.rules.Panel([[0.3, 1], [0.3, 1]])}],
    ids=str,
)
def test_counts_unfold_random_patterns_at_a_zero_field_or_a_lopsided_rule(rules):
    rules, digits, laws = {"p": 0.4, "order": "sequential", "rule": "voter"} | rules, 7 ** np.arange(4), {}
    society, changes = (
        hp.Society(people=2, neurons=3, **rules | {"rule": "voter"}),
        {0: {"rule": rules["rule"]}},
    )
    samples, changes = (100_000, None) if rules["rule"] == "voter" else (3000, changes)
    result = hp.simulate(society, steps=3, samples=samples, seed=1, engine="counts", changes=changes)
    seen = (np.rint(3 * result.overlap.values).astype(int).reshape(-1, 4) + 3) @ digits
    for classes in itertools.combinations_with_replacement(range(4), 3):
        patterns = 2 * (np.array(classes) >> np.arange(2)[:, None] & 1) - 1
        states, chances = markov_chain(patterns, 1 - np.eye(2), steps=3, **rules)
        possible = ((states @ patterns.T).reshape(-1, 4) + 3) @ digits
        laws[classes] = len(set(itertools.permutations(classes))) * np.bincount(possible, chances, 7**4)
    still_folded = sum(law for classes, law in laws.items() if max(classes) < 2) / 2**3
    counts = np.bincount(seen, minlength=7**4)
    assert fit(counts, sum(laws.values()) / 4**3) > LEVEL > fit(counts, still_folded)


def test_recorded_states_follow_the_chain():
    society = hp.Society(people=3, patterns=PATTERNS, p=0.4, order="sequential")
    result = hp.simulate(society, steps=2, samples=5000, seed=2, record_states=2, workers=1)
    codes = (result.state.values.reshape(-1, 9) > 0) @ 2 ** np.arange(8, -1, -1)
    chances = markov_chain(PATTERNS, COMPLETE, "sequential", 2, p=0.4)[1]
    assert fit(np.bincount(codes, minlength=512), chances) > LEVEL
