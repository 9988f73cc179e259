import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import hopinion as hp

ORDERS = ("sequential", "synchronous", "shuffled", "random")
WEIGHTS = np.array([[0, 3, 0, 1, 0], [1, 0, 1, 0, 0], [0.5, 2, 0, 0, 0], [0, 0, 4, 0, 0], [0, 1, 0, 2, 0]])
UNEVEN = np.repeat([[1, 1, -1, -1], [1, -1, 1, -1]], [4000, 900, 0, 1100], axis=1)
LONER = np.pad(1 - np.eye(4), (1, 0))


def diffuse(society, **options):
    return hp.simulate(society, **{"seed": 1, "engine": "diffusion"} | options)


def distance(one, other):
    """The largest difference between two means over samples, in standard errors."""
    spread = np.sqrt(one.var("sample") / one.sizes["sample"] + other.var("sample") / other.sizes["sample"])
    return float((abs(one.mean("sample") - other.mean("sample")) / (spread + 1e-12)).max())


def moments_distance(near, exact):
    """Compares the means of all overlaps, and all their variances and covariances."""

    def products(overlap):
        centred = overlap - overlap.mean("sample")
        return centred * centred.rename(person="other", pattern="second")

    assert abs(near.alignment.mean() - exact.alignment.mean()) < 0.005
    return max(
        distance(near.overlap, exact.overlap), distance(products(near.overlap), products(exact.overlap))
    )


# Starts on opinions keep everyone far from a change of mind, so these compare the noise itself, to about 15%.
@pytest.mark.parametrize("order", ORDERS[:2])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"ties": "star"},
        {"ties": sparse.csr_array(WEIGHTS), "p": [0.6, 0.2, 0.7, 1, 0.5]},
        {"ties": sparse.csr_array(LONER), "temperature": 0.5},
        {"zealots": {2: -2}, "bias": [0.1, -0.05], "temperature": [0, 0.3, 0, 0.6, 0.4]},
        {"core": [1, 2, 4], "temperature": 0.4},
        {"patterns": 3, "people": 3, "start": [1, -3, 2], "p": 0.4},
        {"patterns": UNEVEN, "neurons": 6000},
        {"ties": sparse.csr_array(WEIGHTS * [1, -1, 1, 1, -1])},
        {"similarity": 0.4, "patterns": 3, "temperature": 0.3},
    ],
    ids=[
        "complete",
        "star",
        "weights",
        "loner",
        "led",
        "core",
        "three patterns",
        "given patterns",
        "foes",
        "similar",
    ],
)
def test_overlaps_have_the_exact_means_and_covariances(parameters, order):
    usual = {"people": 5, "neurons": 10**5, "p": 0.55, "start": [1, -1, 2, -2, 1], "start_noise": 0.1}
    society, options = hp.Society(**usual | parameters, order=order), {"steps": 4, "samples": 1000}
    exact = hp.simulate(society, seed=2, engine="counts", **options)
    assert moments_distance(diffuse(society, **options), exact) < 4.5


def test_a_wrong_noise_fails_that_comparison():
    society = hp.Society(people=5, neurons=10**5, p=0.55, start=[1, -1, 2, -2, 1], start_noise=0.1)
    exact = hp.simulate(society, seed=2, engine="counts", steps=4, samples=1000)
    assert moments_distance(diffuse(society.replace(neurons=160_000), steps=4, samples=1000), exact) > 4.5


def test_changes_carry_the_pairs_on():
    society = hp.Society(people=5, neurons=10**5, p=0.9, start=[1, -1, 2, -2, 1], temperature=0.3)
    options = {
        "steps": 6,
        "samples": 500,
        "changes": {2: {"ties": "ring", "zealots": {0: 2}}, 4: {"ties": "complete", "zealots": 0}},
    }
    exact = hp.simulate(society, seed=2, engine="counts", **options)
    assert moments_distance(diffuse(society, **options), exact) < 4.5


@pytest.mark.parametrize("order", ORDERS)
def test_consensus_by_noise_has_the_exact_rate(order):
    society, options = (
        hp.Society(people=2, neurons=10**4, p=0.925, order=order),
        {"steps": 200, "samples": 3000},
    )
    exact = hp.simulate(society, seed=2, engine="counts", **options).consensus
    assert distance(diffuse(society, **options).consensus, exact) < 4.5
    assert distance(diffuse(society.replace(neurons=14_000), **options).consensus, exact) > 4.5


@pytest.mark.parametrize(  # from an independent neuron-by-neuron program
    ("people", "neurons", "p", "steps", "samples", "rate"),
    [
        (21, 2500, 0.85, 100, 1000, 0.516),
        (4, 1000, 0.8, 150, 4000, 0.456),
        (2, 10_000, 0.91, 1000, 600, 0.5467),
    ],
)
def test_known_rates(people, neurons, p, steps, samples, rate):
    result = diffuse(hp.Society(people=people, neurons=neurons, p=p), steps=steps, samples=2000)
    assert abs(result.consensus.mean() - rate) < 4.5 * math.sqrt(rate * (1 - rate) * (1 / samples + 1 / 2000))


@given(p=st.floats(0, 0.95), order=st.sampled_from(ORDERS))
def test_infinitely_many_neurons_settle_in_the_deadlocks_of_theory(p, order):
    pair = hp.Society(
        people=2, neurons=math.inf, p=p, start=[1, -1], start_noise=0.5 - (1 - p) / 100, order=order
    )
    if order in ORDERS[:2]:  # in the others, two turns in a row can end a deadlock
        overlap = hp.Run(pair, seed=1).advance(800).overlap
        assert overlap[:, 0] == pytest.approx(np.array([1, -1]) * hp.theory.deadlock_overlap(p), abs=1e-9)
    assert hp.Run(pair.replace(start=-2, start_noise=0.3), seed=1).advance(800).opinion.tolist() == [-2, -2]


def test_infinitely_many_neurons_follow_weights_and_temperature():
    ties = sparse.csr_array([[0, 0, 3], [0, 0, 1], [0, 0, 0]])
    hearer = hp.Society(ties=ties, neurons=math.inf, p=1, zealots={0: 1, 1: -1})
    assert hp.Run(hearer).advance(1).overlap[2] == pytest.approx([0.5, 0])
    warm = hp.Society(people=1, neurons=math.inf, temperature=0.8, start=1)
    assert hp.Run(warm).advance(500).overlap[0, 0] == pytest.approx(hp.theory.overlap(0, 0.8))


def test_a_zero_field_takes_a_random_sign_as_it_does_at_any_size():
    society = hp.Society(people=2, p=0.5, start=[1, 2], order="synchronous")  # one step cancels half of each
    limit, large = (
        hp.simulate(society.replace(neurons=neurons), steps=20, samples=2000, seed=1)
        for neurons in (math.inf, 1e12)
    )
    assert (limit.engine, large.engine) == ("diffusion", "counts")
    assert 0.4 < limit.consensus.mean() < 0.6
    assert distance(limit.consensus, large.consensus) < 4.5


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("parameters", "changes"),
    [
        ({}, None),
        ({"bias": [0.01, 0.01]}, None),
        ({"zealots": {0: 1, 1: 2}}, None),
        ({"core": 2, "start": [1, 1, 0, 0]}, None),
        ({"temperature": 2, "start": 1}, {60: {"temperature": 0.2}}),
        ({"temperature": 2, "start": 1}, {40: {"temperature": 0}}),
        ({"temperature": 2}, {5: {"temperature": 0}}),
    ],
)
def test_infinitely_many_neurons_are_refused_on_an_unstable_point(parameters, changes, order):
    society = hp.Society(**{"neurons": math.inf, "p": 0.3, "temperature": 0.2, "order": order} | parameters)
    with pytest.raises(hp.InputError, match="unstable point"):
        hp.simulate(society, steps=200, samples=3, seed=1, changes=changes)


@given(
    p=st.sampled_from([0.1, 0.3, 0.8]),
    temperature=st.sampled_from([0.2, 0.6, 1.5, [0, 0.3, 0.3]]),
    start=st.sampled_from(["random", 1, [1, -1, 0], [1, 2, 2], [1, -1, 2]]),
    bias=st.sampled_from([0, [0.01, 0], [0.01, 0.01]]),
    order=st.sampled_from(["sequential", "synchronous"]),
    similarity=st.sampled_from([0, 0.3]),
    cooled=st.booleans(),
)
@settings(max_examples=150)
def test_infinitely_many_warm_neurons_agree_with_a_trillion_or_are_refused(cooled, **parameters):
    society = hp.Society(people=3, neurons=math.inf, **parameters)
    options = {
        "steps": 60,
        "samples": 100,
        "seed": 1,
        "changes": {30: {"temperature": 0.1}} if cooled else None,
    }
    try:
        limit = hp.simulate(society, **options)
    except hp.InputError as refusal:
        assert "unstable point" in str(refusal)
        return
    large = hp.simulate(society.replace(neurons=1e12), **options)
    for name in ("conviction", "magnetization"):
        error = np.hypot(limit[name].std("sample"), large[name].std("sample")) / 10
        assert (abs(limit[name].mean("sample") - large[name].mean("sample")) < 4.5 * error + 0.01).all()


@pytest.mark.parametrize("order", ["shuffled", "random"])
def test_a_chance_pass_by_an_unstable_point_is_not_refused(order):
    start = np.random.default_rng(1).choice([1, -1, 2, -2], 1000)
    crowd = hp.Society(
        ties="ring(degree=4)", neurons=math.inf, p=0.6, temperature=0.3, start=start, order=order
    )
    assert hp.simulate(crowd, steps=100, samples=20, seed=1).conviction.mean() > 0.5


@pytest.mark.parametrize("order", ORDERS)
def test_samples_depend_on_nothing_but_seed_and_number(order):
    society = hp.Society(people=9, p=0.9, order=order, ties="ring")
    whole = diffuse(society, steps=60, samples=8, workers=1)
    assert whole.overlap.equals(diffuse(society, steps=60, samples=8, workers=3, record_every=7).overlap)
    run = hp.Run(society, seed=1, engine="diffusion").advance(25).advance(35)
    assert (run.overlap == whole.overlap[0]).all()
    assert "frozen_step" not in whole
    assert "frozen_step" not in run.outcomes


def test_it_is_never_chosen_silently_but_is_named():
    assert hp.simulate(hp.Society(people=30, neurons=1e5), steps=0, samples=1).engine == "packed"
    with pytest.raises(hp.InputError, match="no other engine fits either"):
        hp.simulate(hp.Society(people=10**6, neurons=1e9))
    with pytest.raises(hp.InputError, match="engine='diffusion'"):
        hp.simulate(hp.Society(people=100, neurons=1e12))
    with pytest.raises(hp.InputError, match="diffusion engine cannot run the sznajd rule"):
        hp.simulate(hp.Society(people=100, neurons=1e12, rule="sznajd"))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"neurons": 999}, "only from 1,000 on"),
        ({"patterns": 6}, "only from 16,000 on"),
        ({"patterns": UNEVEN[:, 3900:4900]}, "only 100 neurons"),
        ({"rule": "axelrod"}, "axelrod rule"),
        ({"rule": "q_voter(2)"}, "q_voter rule"),
        ({"tolerance": 0.5}, "cannot run tolerance"),
        ({"self_coupling": False}, "without self_coupling"),
        ({"similarity": 0.95}, "only from 20,000 on"),
        ({"patterns": np.ones((4, 2, 2000))}, "private patterns"),
        ({"start": np.ones((4, 2000))}, "neuron by neuron"),
        ({"neurons": math.inf, "patterns": 3}, "more than two patterns"),
        ({"neurons": math.inf, "temperature": 0.5}, "no defined limit"),
        ({"people": 10**7}, "of memory"),
    ],
)
def test_refusals_name_their_cause(parameters, cause):
    with pytest.raises(hp.InputError, match=cause):
        diffuse(hp.Society(**parameters))
