"""Dense memories, against their energy in exact arithmetic, and continuous ones against NumPy."""

import tracemalloc
from decimal import Decimal, localcontext

import numpy as np
import plain_network as plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_network import spins
from scipy import special, stats

import hopinion as hp
from hopinion import DenseMemory, InputError

KINDS = [{"degree": n} for n in (2, 3, 4, 7, 60, 400)] + [{"beta": beta} for beta in (0.01, 0.3, 1, 40)]


def gain(patterns, state, neuron, degree=None, beta=None):
    """How much lower the energy is with this neuron at +1 than at −1. Equal terms cancel first."""
    rest, size = patterns @ state - patterns[:, neuron] * state[neuron], len(state)
    up, down = (
        np.bincount(rest + sign * patterns[:, neuron] + size, minlength=2 * size + 1) for sign in (1, -1)
    )
    terms = [(int(count), x - size) for x, count in enumerate(up - down) if count]
    with localcontext(prec=40):
        return sum(count * (x**degree if degree else (Decimal(beta) * x).exp()) for count, x in terms)


def step(patterns, state, order, kind):
    new = state.copy()
    for neuron in range(len(state)):
        new[neuron] = (
            1 if gain(patterns, state if order == "synchronous" else new, neuron, **kind) >= 0 else -1
        )
    return new


@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.parametrize(("count", "neurons"), [(1, 1), (1, 9), (2, 6), (12, 7), (70, 40), (1100, 66)])
def test_a_neuron_takes_the_value_of_lower_energy(kind, count, neurons):
    patterns = spins(1, count, neurons)
    net = DenseMemory(patterns, **kind)
    for cue in (spins(2, neurons), -patterns[0], net.damage(patterns[0], 0.25, seed=1).astype(int)):
        for order in ("fixed", "synchronous"):
            assert np.array_equal(
                net.recall(cue, order=order, steps=1).state, step(patterns, cue, order, kind)
            )


@pytest.mark.parametrize("kind", [{"degree": 2}, {"degree": 3}, {"beta": 0.01}], ids=str)
def test_many_patterns_of_many_neurons(kind):
    patterns, cues = spins(1, 1500, 1100), spins(2, 9, 1100)
    patterns[:600] = patterns[0]
    net = DenseMemory(patterns, **kind)
    assert np.array_equal(net.overlap(cues), cues @ patterns.T / 1100)
    assert np.array_equal(net.recall(cues, order="synchronous", steps=1).state > 0, net.field(cues) >= 0)


@given(st.integers(0, 2**32), st.sampled_from(KINDS), st.integers(1, 300), st.integers(2, 100))
def test_the_energy_is_finite_and_never_rises(seed, kind, count, neurons):
    net = DenseMemory(spins(seed, count, neurons), **kind)
    with np.errstate(over="raise", invalid="raise"):
        result = net.recall(spins(seed + 1, neurons), seed=seed, record_every=1 / neurons)
        energies = result.energy_history
    assert result.stop == "fixed point"
    assert np.isfinite(energies).all()
    assert (np.diff(energies) <= 1e-12 * np.abs(energies[1:])).all()
    assert np.array_equal(net.field(result.state) >= 0, result.state > 0)


@pytest.mark.parametrize("kind", [{"degree": 3}, {"degree": 4}, {"beta": 0.3}])
def test_energy_and_field_follow_the_definition(kind):
    patterns, state = spins(1, 9, 20), spins(2, 20)
    net, products = DenseMemory(patterns, **kind), patterns @ state
    terms = products ** kind["degree"] if "degree" in kind else np.exp(0.3 * products)
    assert (net.energy_name, net.energy(state)) == ("energy", pytest.approx(-terms.sum()))
    assert np.allclose(net.field(state), [float(gain(patterns, state, i, **kind)) / 2 for i in range(20)])


@pytest.mark.parametrize("kind", [*KINDS, {"beta": 1e-9}], ids=str)
def test_fields_are_right_where_terms_cancel_or_overflow(kind):
    patterns, states = spins(1, 4, 5), plain.all_states(5)
    exact = [[float(gain(patterns, state, i, **kind) / 2) for i in range(5)] for state in states]
    assert np.allclose(DenseMemory(patterns, **kind).field(states), exact, rtol=1e-6, atol=0)


def test_a_vast_energy_is_given_by_its_logarithm():
    patterns = spins(1, 5, 1000)
    net = DenseMemory(patterns, beta=2)
    assert (net.energy_name, net.energy(patterns[0])) == ("log energy", pytest.approx(-2000))


@pytest.mark.parametrize("order", ["random", "synchronous", "replacement"])
def test_degree_two_is_hebbs_network(order):
    patterns, cues = spins(1, 14, 100), spins(2, 30, 100)
    dense, hebb = (
        net.recall(cues, order=order, seed=1)
        for net in (DenseMemory(patterns, degree=2), hp.Hopfield.store(patterns))
    )
    for name in ("state", "steps", "stop", "found"):
        assert np.array_equal(getattr(dense, name), getattr(hebb, name))
    model = hp.hopfield.Retrieval(neurons=100, patterns=14, noise=0.1, order=order)
    first, second = (hp.simulate(each, samples=50, seed=1) for each in (model, model.replace(degree=2)))
    assert first.equals(second)


def test_a_warm_memory_follows_boltzmanns_distribution():
    patterns, states = spins(1, 3, 5), plain.all_states(5)
    ends = DenseMemory(patterns).recall(np.ones((20_000, 5)), temperature=90, steps=30, seed=1).state
    counts = np.bincount(plain.numbers(ends), minlength=32)
    right, wrong = (special.softmax(((states @ patterns.T) ** 3).sum(1) / heat) for heat in (90, 100))
    assert (
        stats.chisquare(counts, 20_000 * wrong).pvalue < 1e-3 < stats.chisquare(counts, 20_000 * right).pvalue
    )


def test_a_higher_degree_holds_more():
    assert hp.theory.dense_capacity(100, [2, 3, 4]).round().tolist() == [11, 362, 7238]
    patterns = spins(1, 2000, 100)
    assert DenseMemory(patterns, degree=3).stable.mean() < 0.01
    assert DenseMemory(patterns, degree=4).stable.mean() > 0.99
    result = hp.sweep(
        hp.hopfield.Retrieval(neurons=100, patterns=2000), {"degree": [3, 4]}, samples=20, seed=1
    )
    assert result.stable.mean("sample").values.tolist() == [0, 1]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-4)])
@pytest.mark.parametrize("beta", [0.05, 1, 30])
def test_a_continuous_step_is_a_softmax(dtype, tolerance, beta):
    rng = np.random.default_rng(1)
    patterns, cues = rng.normal(size=(6000, 12)).astype(dtype), rng.normal(size=(300, 12)).astype(dtype)
    net, scores = DenseMemory(patterns, beta=beta), beta * cues.astype(float) @ patterns.T
    assert net.continuous
    state = net.recall(cues, steps=1).state
    assert state.dtype == dtype
    assert np.allclose(state, special.softmax(scores, 1) @ patterns, rtol=0, atol=tolerance * max(beta, 1))
    assert np.allclose(
        net.energy(cues), (cues**2).sum(1) / 2 - special.logsumexp(scores, 1) / beta, atol=tolerance
    )


def test_continuous_recall():
    patterns = np.random.default_rng(1).random((20, 8, 8))
    patterns /= np.linalg.norm(patterns, axis=(1, 2), keepdims=True)
    known = np.arange(64).reshape(8, 8) < 48
    net, cue = DenseMemory(patterns, beta=200), np.where(known, patterns[4], 0)
    result = net.recall(cue, record_every=1)
    assert (result.found, result.pattern, result.stop) == ("pattern", 4, "fixed point")
    assert result.distance < 1e-6
    assert result.overlap[4] == pytest.approx(1)
    assert np.array_equal(result.state_history[[0, -1]], [cue, result.state])
    assert (np.diff(result.energy_history) < 0).all()
    assert np.array_equal(net.recall(cue + 0.01, clamp=known).state[known], (cue + 0.01)[known])
    assert net.stable.all()
    blurred = DenseMemory(patterns, beta=1)
    assert blurred.recall(cue).found == "mixture"
    assert not blurred.stable.any()


def test_many_continuous_patterns_take_bounded_memory():
    patterns = np.random.default_rng(1).standard_normal((200_000, 16), np.float32)
    patterns /= np.linalg.norm(patterns, axis=1, keepdims=True)
    net = DenseMemory(patterns, beta=500)
    tracemalloc.start()
    nearest = net.recall(patterns[-200:], steps=1).pattern
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(nearest, np.arange(199_800, 200_000))
    assert peak < 16e6  # all products at once would take 160 MB


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: DenseMemory([1, -1], degree=3, beta=1), "not both"),
        (lambda: DenseMemory([1, -1], degree=1), "degree must be at least 2"),
        (lambda: DenseMemory([1, -1], beta=0), "beta must be at least"),
        (lambda: DenseMemory([0.5, 1], degree=3), "needs beta"),
        (lambda: DenseMemory([1, -1], beta=1).recall([0.5, 1]), "continuous=True"),
        (lambda: DenseMemory([0.5, np.nan], beta=1), "finite"),
        (lambda: DenseMemory([], beta=1, continuous=True), "at least one pattern"),
        (lambda: DenseMemory([0.5, 1], beta=1).recall([1, 1], order="random"), "all neurons at once"),
        (lambda: DenseMemory([0.5, 1], beta=1).landscape(), "is continuous"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("degree", range(2, 10))
def test_rounded_slopes_decide_as_exact_sums_do(degree):
    net, cues = DenseMemory(spins(1, 200, 30), degree=degree), spins(2, 3000, 30)
    assert np.array_equal(net.recall(cues, order="synchronous", steps=1).state > 0, net.field(cues) >= 0)


def test_damage_turns_dark_into_light():
    picture = np.array([0, 0, 0, 64, 255])
    assert DenseMemory([picture], beta=1).damage(picture, 1).tolist() == [255, 255, 255, 191, 0]


def test_a_blend_of_two_similar_real_patterns_is_neither():
    patterns = np.random.default_rng(1).standard_normal((20, 100))
    patterns[1] = patterns[2] = patterns[0] + 0.3 * patterns[1]
    cues = [patterns[0] + share * (patterns[1] - patterns[0]) for share in (0.2, 0.45, 0.8)]
    result = DenseMemory(patterns, beta=1).recall(cues, steps=0)
    assert result.found.tolist() == [
        "pattern",
        "nothing",
        "pattern",
    ]


def alike(count, neurons):
    """Patterns with a common background, and cues with unknown neurons: no pattern outweighs the rest."""
    patterns = np.where(spins(1, count, neurons) + spins(2, count, neurons) > 0, -1, spins(3, neurons))
    return patterns, spins(4, 3, neurons), np.arange(neurons) % 7 < 2


@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.parametrize("neurons", [40, 530])
def test_unknown_neurons_among_many_patterns(kind, neurons):
    patterns, cues, unknown = alike(300, neurons)
    net, order = DenseMemory(patterns, **kind), [*range(0, neurons, neurons // 9), neurons - 1]
    at_once = net.recall(cues, unknown=unknown, order="synchronous", steps=1).state
    in_turn = net.recall(cues, unknown=unknown, order=order, steps=1).state
    for place, start in enumerate(cues * ~unknown):
        state = start.copy()
        for neuron in order:
            assert (at_once[place, neuron] > 0) == (gain(patterns, start, neuron, **kind) >= 0)
            state[neuron] = 1 if gain(patterns, state, neuron, **kind) >= 0 else -1
        assert np.array_equal(in_turn[place], state)


@pytest.mark.parametrize("neurons", [41, 1100])
def test_fields_of_degree_three_are_exact(neurons):
    patterns, cues, _ = alike(700, neurons)
    products = cues @ patterns.T
    exact = (3 * products**2 + 4) @ patterns - 6 * cues * products.sum(1, keepdims=True)
    assert np.array_equal(DenseMemory(patterns).field(cues), exact)


@pytest.mark.parametrize("kind", [{"degree": 4}, {"degree": 60}, {"beta": 0.01}, {"beta": 1}], ids=str)
def test_fields_of_a_large_memory(kind):
    patterns, cues, _ = alike(300, 530)
    exact = [float(gain(patterns, cues[0], neuron, **kind) / 2) for neuron in range(0, 530, 23)]
    assert np.allclose(DenseMemory(patterns, **kind).field(cues[0])[::23], exact, rtol=1e-9, atol=0)
