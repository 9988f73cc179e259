"""The chance of each neuron after one turn, on rows long enough for every path of the packed engine."""

import numpy as np
import pytest
from definition import LEVEL, binomial_fit, up_chance
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats

import hopinion as hp

PANEL = hp.rules.Panel([[0.1, 0, 0.6, 1], [0.2, 0.6, 1, 0.3]])


def ups_heard(people, up, *, neurons=5000, samples=2000, p=1.0, engine="packed", **more):
    """How many of person 0's neurons become +1, among zealots of whom `up` are all +1. Thinking gives −1."""
    zealots = {person: 1 if person <= up else -1 for person in range(1, people)}
    society = hp.Society(
        people=people, patterns=np.ones((1, neurons)), p=p, zealots=zealots, start=-1, **more
    )
    result = hp.simulate(society, steps=1, samples=samples, seed=1, engine=engine)
    return np.rint((result.overlap.values[:, 0, 0] + 1) / 2 * neurons)


@pytest.mark.parametrize("p", [1, 0.999, 0.95, 0.4])
@pytest.mark.parametrize(
    ("people", "up"), [(3, 1), (4, 1), (66, 40), (66, 64), (100, 1), (100, 70), (129, 127)]
)
def test_hearing_frequencies(people, up, p):
    assert binomial_fit(ups_heard(people, up, p=p), 5000, p * up / (people - 1)) > LEVEL


@pytest.mark.parametrize("people", [4, 66, 100, 129])
def test_a_united_crowd_is_heard_by_every_neuron(people):
    assert (ups_heard(people, people - 1, samples=200) == 5000).all()


@pytest.mark.parametrize(("people", "up"), [(4, 1), (66, 40), (600, 100)])
def test_hearing_frequencies_at_a_hub(people, up):
    assert binomial_fit(ups_heard(people, up, ties="star", samples=600), 5000, up / (people - 1)) > LEVEL


@pytest.mark.parametrize("degree", [3, 4, 7, 8, 13, 21])
def test_each_neighbour_is_heard_equally_often_wherever_they_stand_in_the_tournament(degree):
    for up in range(1, degree, 2):
        ups = ups_heard(degree + 1, up, ties="star", neurons=8000, samples=150, p=0.9)
        assert binomial_fit(ups, 8000, 0.9 * up / degree) > LEVEL


def test_twin_one_partner_for_each_word_is_caught():
    def by_word(own, others, chances, rng):
        partners = np.repeat(rng.integers(len(others), size=len(own) // 64 + 1), 64)
        return others[partners[: len(own)], np.arange(len(own))]

    ups = ups_heard(4, 1, samples=400, engine="plain", rule=by_word)
    assert ups.mean() == pytest.approx(5000 / 3, rel=0.03)
    assert binomial_fit(ups, 5000, 1 / 3) < LEVEL


@pytest.mark.parametrize(("people", "up", "ties"), [(4, 1, "complete"), (9, 5, "star"), (600, 350, "star")])
def test_each_neuron_has_a_panel_of_its_own(people, up, ties):
    ups = ups_heard(people, up, ties=ties, samples=400, rule=hp.rules.q_voter(3))
    assert binomial_fit(ups, 5000, (up / (people - 1)) ** 3) > LEVEL


def test_twin_one_panel_for_each_word_is_caught():
    def by_word(own, others, chances, rng):
        members = np.repeat(rng.integers(len(others), size=(3, len(own) // 64 + 1)), 64, axis=1)
        return others[members[:, : len(own)], np.arange(len(own))].min(axis=0)

    ups = ups_heard(4, 2, samples=400, engine="plain", rule=by_word)
    assert ups.mean() == pytest.approx(5000 * 8 / 27, rel=0.04)
    assert binomial_fit(ups, 5000, 8 / 27) < LEVEL


def test_twin_a_capped_redraw_is_caught():
    """A wrong engine draws among 128 until it finds one of the 65 others, but gives up after six tries."""
    found = 1 - (63 / 128) ** 6
    assert binomial_fit(ups_heard(66, 40, samples=60), 5000, found * 40 / 65) < LEVEL


@pytest.mark.parametrize("engine", ["packed", "counts"])
@pytest.mark.parametrize("p", [1e-6, 1 - 1e-6, 0.003, 0.25, 1 / 3, 0.5, 0.5001, 0.97])
def test_p_is_exact(engine, p):
    assert binomial_fit(ups_heard(2, 1, neurons=10**6, samples=1000, p=p, engine=engine), 10**6, p) > LEVEL


@pytest.mark.parametrize("p", [1e-6, 1 - 1e-6, 1 / 3])
def test_twin_a_rounded_p_is_caught(p):
    ups = ups_heard(2, 1, neurons=10**6, samples=3000, p=round(p * 4096) / 4096)
    assert binomial_fit(ups, 10**6, p) < LEVEL


@pytest.mark.parametrize("engine", ["packed", "counts", "plain"])
def test_p_of_zero_and_one(engine):
    for p in (0, 1):
        assert (ups_heard(2, 1, neurons=777, samples=20, p=p, engine=engine) == 777 * p).all()


@settings(max_examples=80)
@given(
    seed=st.integers(0, 10**6),
    people=st.sampled_from([1, 2, 3, 5, 12]),
    count=st.sampled_from([1, 2, 3, 4, 7, 9, 40]),
    ties=st.sampled_from(["complete", "sparse", "weighted", "signed"]),
    rule=st.sampled_from(["voter", "sznajd", "axelrod", hp.rules.majority(4), PANEL]),
    tolerance=st.sampled_from([1, 1, 5 / 11]),
    coupled=st.booleans(),
    warm=st.booleans(),
    biased=st.booleans(),
    private=st.booleans(),
    engine=st.sampled_from(["packed", "packed", "plain"]),
)
def test_each_neuron_has_its_chance(
    seed, people, count, ties, rule, tolerance, coupled, warm, biased, private, engine
):
    rng, kinds, copies = np.random.default_rng(seed), 11, 1601  # 17,611 neurons: two blocks, and a ragged end
    patterns, start = rng.choice([-1, 1], (people, count, kinds)), rng.choice([-1, 1], (people, kinds))
    patterns = patterns if private else patterns[[0] * people]
    weights = 1 - np.eye(people)
    weights *= 1 if ties == "complete" else rng.random(weights.shape) < 0.6
    weights *= rng.exponential(size=weights.shape) if ties == "weighted" else 1
    weights *= rng.choice([-1, 1], weights.shape) if ties == "signed" else 1
    shared = {"rule": rule, "tolerance": tolerance, "self_coupling": coupled}
    each = {"p": rng.random(people), "temperature": warm * rng.uniform(0.2, 2, people)}
    each["bias"] = biased * rng.normal(0, 0.3, (people, count))
    given_patterns, given_start = (
        np.tile(patterns if private else patterns[0], copies),
        np.tile(start, copies),
    )
    society = hp.Society(
        patterns=given_patterns, start=given_start, ties=weights.T, order="synchronous", **shared, **each
    )
    ups = (
        (hp.Run(society, seed=seed, engine=engine).advance().state > 0).reshape(people, copies, kinds).sum(1)
    )
    for j in range(people):
        own = {name: values[j] for name, values in each.items()}
        chances = up_chance(np.tile(start, copies), j, np.tile(patterns[j], copies), weights, **shared, **own)
        law = stats.binom(copies, np.clip(chances[:kinds], 0, 1))
        assert np.minimum(law.cdf(ups[j]), law.sf(ups[j] - 1)).min() > LEVEL / 1000  # about 2,000 are tested


def strays_fit(count, temperature, law=None, **more):
    """The least p-value among 16 kinds of neurons, in a mind on its last pattern's complement."""
    kinds, copies = 16, 2**16
    patterns = linalg.hadamard(kinds)[:count]
    start, more["bias"] = -patterns[-1:], np.linspace(0.15, -0.1, count) / count
    society = hp.Society(
        patterns=np.tile(patterns, copies), start=np.tile(start, copies), temperature=temperature, **more
    )
    result = hp.simulate(society, steps=1, samples=12, seed=1, engine="packed", record_states=1)
    ups = (result.state.values > 0).reshape(-1, kinds).sum(0)
    law = {"temperature": temperature, "bias": more["bias"]} | (law or {})
    each = stats.binom(12 * copies, up_chance(start, 0, patterns, np.zeros((1, 1)), p=0, **law))
    return np.minimum(each.cdf(ups), each.sf(ups - 1)).min()


@pytest.mark.parametrize(("count", "temperature"), [(1, 0.25), (3, 0.25), (5, 0.2), (5, 0.5), (12, 0.4)])
def test_the_few_neurons_that_stray_from_a_leading_pattern_have_their_chance(count, temperature):
    assert strays_fit(count, temperature) > LEVEL / 32


def test_twin_strays_that_feel_only_the_leading_pattern_are_caught():
    assert strays_fit(5, 0.5, law={"bias": [0, 0, 0, 0, -0.02]}) < LEVEL / 32


def mixture_fit(count, pushes, error=0.0):
    """The least p-value among 101 kinds of neurons, in a warm mind that none of its many patterns leads."""
    rng, kinds, copies = np.random.default_rng(count), 101, 5001
    patterns, start = rng.choice([-1, 1], (count, kinds)), rng.choice([-1, 1], (1, kinds))
    law = {"temperature": 3, "bias": np.pad(pushes, (count - len(pushes), 0))}
    society = hp.Society(
        patterns=np.tile(patterns.astype(np.int8), copies), start=np.tile(start, copies), **law
    )
    ups = (hp.Run(society, seed=1, engine="packed").advance().state > 0).reshape(copies, kinds).sum(0)
    law["bias"][0] += error
    each = stats.binom(copies, up_chance(start, 0, patterns, np.zeros((1, 1)), p=0, **law))
    return np.minimum(each.cdf(ups), each.sf(ups - 1)).min()


@pytest.mark.parametrize(
    ("count", "pushes"), [(37, [0.0]), (60, [0.5, -0.2]), (60, [0.3] * 3), (130, [-0.4])]
)
def test_neurons_that_feel_many_patterns_have_their_chance(count, pushes):
    assert mixture_fit(count, pushes) > LEVEL / 202


def test_twin_a_small_error_in_one_of_many_patterns_is_caught():
    assert mixture_fit(37, [0.0], error=0.15) < LEVEL / 202


@settings(max_examples=200)
@given(
    seed=st.integers(0, 10**6),
    neurons=st.sampled_from([1, 2, 6, 63, 64, 65, 513, 20_000]),
    count=st.integers(1, 70) | st.sampled_from([100, 101, 250]),
    pushes=st.lists(st.sampled_from([-300, -0.25, 0, 1 / 64, 0.5, 2]), max_size=9),
)
def test_thinking_alone_is_the_sign_of_the_field(seed, neurons, count, pushes):
    bias = np.pad(pushes, (0, count))[:count]
    run = hp.Run(hp.Society(people=1, neurons=neurons, patterns=count, bias=bias), seed=seed, engine="packed")
    patterns = run.patterns.astype(int)
    for _ in range(3):
        sums = patterns @ run.state[0]
        assert (run.overlap[0] == sums / neurons).all()
        assert (
            run.advance().state[0] == np.where(sums @ patterns / neurons + bias @ patterns >= 0, 1, -1)
        ).all()


@pytest.mark.parametrize("engine", ["packed", "plain"])
@pytest.mark.parametrize("count", [1, 2, 5, 9])
def test_a_zero_field_gives_plus_one(engine, count):
    society = hp.Society(patterns=np.ones((count, 6)), start=[[1, 1, 1, -1, -1, -1]])
    assert (hp.Run(society, seed=1, engine=engine).advance().state == 1).all()


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    tenths=st.lists(st.sampled_from([0, 0, 1, 2, -3, 7]), min_size=1, max_size=6),
    coupled=st.booleans(),
    engine=st.sampled_from(["packed", "small", "plain"]),
)
def test_rounding_of_a_decimal_bias_never_decides_a_zero_field(seed, tenths, coupled, engine):
    rng, count = np.random.default_rng(seed), len(tenths)
    patterns, start = rng.choice([-1, 1], (count, 20)), rng.choice([-1, 1], (50, 20))
    bias = np.divide(tenths, 10)
    society = hp.Society(patterns=patterns, start=start, p=0, bias=bias, self_coupling=coupled)
    fields = (start @ patterns.T + 2 * np.array(tenths)) @ patterns - (not coupled) * count * start
    assert (hp.Run(society, engine=engine).advance().state == np.where(fields >= 0, 1, -1)).all()


@pytest.mark.parametrize("engine", ["packed", "small", "counts", "plain"])
def test_a_bias_that_cancels_the_overlaps_gives_plus_one(engine):
    patterns = np.array(
        [[1] * 10 + [-1] * 10, [1] * 6 + [-1] * 4 + [1] * 3 + [-1] * 7]
    )  # their overlap is 0.3
    society = hp.Society(people=1, patterns=patterns, start=-1, bias=[1.1, 0.2])  # the fields are ±0.1 ∓ 0.1
    after = np.where(patterns[0] == patterns[1], 1, patterns[0])
    assert (hp.Run(society, engine=engine).advance().overlap[0] == patterns @ after / 20).all()


@settings(max_examples=80)
@given(
    seed=st.integers(0, 10**6),
    people=st.sampled_from([2, 5, 40, 300]),
    neurons=st.sampled_from([7, 32, 33, 64, 130]),
    count=st.sampled_from([1, 2, 2, 5]),
    ties=st.sampled_from(["complete", "sparse", "weighted", "signed"]),
    rule=st.sampled_from(["voter", "voter", "sznajd", "axelrod", PANEL]),
    temperature=st.sampled_from([0, 0.4]),
    bias=st.sampled_from([0, 0.3]),
    self_coupling=st.booleans(),
    p=st.sampled_from([0.3, 1e-5, 0.9]),
)
def test_each_neuron_of_a_small_mind_has_its_chance(seed, people, neurons, count, ties, bias, **law):
    rng, samples = np.random.default_rng(seed), 300
    patterns, start = rng.choice([-1, 1], (count, neurons)), rng.choice([-1, 1], (people, neurons))
    weights = (1 - np.eye(people)) * (1 if ties == "complete" else rng.random((people, people)) < 0.4)
    weights *= {
        "weighted": rng.exponential(size=weights.shape),
        "signed": rng.choice([-1, 1], weights.shape),
    }.get(ties, 1)
    law["bias"] = bias * rng.normal(size=count)
    society = hp.Society(patterns=patterns, start=start, ties=weights.T, order="synchronous", **law)
    result = hp.simulate(society, steps=1, samples=samples, seed=seed, engine="small", record_states=1)
    for j in range(2):
        ups, chances = (
            result.state.values[:, 0, j] > 0,
            np.clip(up_chance(start, j, patterns, weights, **law), 0, 1),
        )
        each = stats.binom(samples, chances)
        assert (
            np.minimum(each.cdf(ups.sum(0)), each.sf(ups.sum(0) - 1)).min() > LEVEL / 1000
        )  # about 8,000 are tested
        if (variance := (chances * (1 - chances)).sum()) > 1:  # neurons that shared their luck would raise it
            assert ups.sum(1).var() / variance == pytest.approx(1, abs=0.45)


@pytest.mark.parametrize("chance", [1e-5, 2.5 / 2**16, 0.3, 1 - 1e-5])
def test_a_small_mind_is_exact_beyond_its_sixteen_digits(chance):
    def ups(**parameters):
        society = hp.Society(people=1001, patterns=np.ones((3, 64)), start=-1, ties="star", **parameters)
        result = hp.simulate(society, steps=1, samples=600, seed=1, engine="small")
        return np.rint((result.overlap.values[:, 1:1000, 0] + 1) * 32).sum(1)

    temperature = abs(2 / np.log(1 / chance - 1))  # the field is ∓1
    warm = ups(p=0, temperature=temperature, bias=[2 if chance < 0.5 else 4, 0, 0])
    heard = ups(p=[chance] * 1000 + [0], zealots={0: 1})  # with unequal p, each tosses its own word
    assert min(binomial_fit(counts, 64 * 999, chance) for counts in (warm, heard)) > LEVEL


def test_a_small_mind_hears_a_tie_that_is_lighter_than_its_sixteen_digits():
    weights, light = np.zeros((1003, 1003)), 1.5e-5
    weights[:3, 3:] = [[0.3], [light], [0.7 - light]]
    society = hp.Society(ties=weights, patterns=np.ones((1, 64)), p=1, zealots={0: -1, 1: 1, 2: -1})
    overlap = hp.simulate(society, steps=1, samples=600, seed=1, engine="small").overlap.values[:, 3:, 0]
    assert binomial_fit(np.rint((overlap + 1) * 32).sum(1), 64_000, light) > LEVEL
