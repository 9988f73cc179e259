"""Rules beyond the three classic ones, and the user's own."""

import threading
import time

import numpy as np
import plain_network as plain
import pytest
from plain_network import spins
from scipy import sparse

import hopinion as hp
from hopinion import Hopfield, InputError
from hopinion.hopfield import Retrieval


def my_hebb(patterns):
    return patterns.T @ patterns / patterns.shape[1]


def sparse_patterns(seed, count, neurons, activity):
    return np.random.default_rng(seed).random((count, neurons)).argsort(1) < activity * neurons


@pytest.mark.parametrize("self_coupling", [False, True])
@pytest.mark.parametrize("rule", [my_hebb, lambda patterns: (sparse.csr_array(my_hebb(patterns)), 0)])
def test_a_function_for_hebbs_rule_gives_the_built_in_results(rule, self_coupling):
    patterns, cues = spins(1, 12, 10, 10), spins(2, 20, 10, 10)
    own, built_in = (
        Hopfield.store(patterns, learning=each, self_coupling=self_coupling) for each in (rule, "hebb")
    )
    assert np.array_equal(own.weights, built_in.weights)
    assert np.array_equal(own.stable, built_in.stable)
    for temperature in (0, 0.3):
        first, second = (
            net.recall(cues, temperature=temperature, steps=9, seed=1) for net in (own, built_in)
        )
        for name in ("state", "found", "overlap", "steps"):
            assert np.array_equal(getattr(first, name), getattr(second, name))
    model = Retrieval(neurons=80, patterns=12, noise=0.1, self_coupling=self_coupling)
    first, second = (hp.simulate(each, samples=30, seed=1) for each in (model, model.replace(learning=rule)))
    assert first.equals(second)


def test_a_function_may_give_thresholds_and_asymmetric_weights():
    patterns = spins(1, 3, 200)
    net = Hopfield.store(patterns, learning=lambda x: (my_hebb(x), x.mean(0)), thresholds=1)
    assert np.allclose(net.thresholds, patterns.mean(0) + 1)

    def onward(x):
        return np.roll(x, -1, 0).T @ x

    assert (
        Hopfield.store(patterns, learning=onward, symmetric=False)
        .recall(patterns[0], order="synchronous")
        .period
        == 3
    )
    with pytest.raises(InputError, match="symmetric=False"):
        Hopfield.store(patterns, learning=onward)


def test_given_weights_with_their_patterns():
    patterns = spins(1, 3, 10, 20)
    net = Hopfield(plain.hebb_sums(patterns.reshape(3, -1)), patterns=patterns)
    result = net.recall(net.damage(patterns, 0.2, seed=1), seed=1)
    assert net.shape == (10, 20)
    assert net.stable.all()
    assert (result.found.tolist(), result.pattern.tolist()) == (["pattern"] * 3, [0, 1, 2])
    assert np.array_equal(result.overlap.diagonal(), [1, 1, 1])


@pytest.mark.parametrize("neurons", [30, 150])
def test_the_sequence_rule_follows_its_definition(neurons):
    patterns, states = spins(1, 7, neurons), spins(2, 4, neurons)
    sums = np.roll(patterns, -1, 0).T @ patterns
    for net in (Hopfield.store(patterns, learning="sequence", self_coupling=kept) for kept in (None, False)):
        assert np.array_equal(net.weights, sums / neurons)
        assert np.allclose(net.field(states), states @ sums.T / neurons)
        for order in ("fixed", "synchronous"):
            expected = [plain.step(sums, 0, state, order) for state in states]
            assert np.array_equal(net.recall(states, steps=1, order=order).state, expected)
        np.fill_diagonal(sums, 0)


def test_a_sequence_is_replayed():
    patterns = spins(1, 5, 300)
    net = Hopfield.store(patterns, learning="sequence")
    result = net.recall(net.damage(patterns[3], 0.1, seed=1), record_every=1)
    assert net.stable.all()
    assert (result.stop, result.period, result.steps, result.found) == ("cycle", 5, 6, "pattern")
    assert result.overlap_history.argmax(1).tolist() == [3, 4, 0, 1, 2, 3, 4]
    assert "5-cycle" in repr(result)
    assert "period" in result._repr_html_()


def test_a_sequence_has_the_capacity_of_the_theory():
    assert hp.theory.sequence_capacity() == pytest.approx(0.269, abs=0.0005)
    model = Retrieval(neurons=4000, learning="sequence", order="synchronous")
    below, above = (
        hp.simulate(model.replace(load=load), steps=150, samples=4, seed=1) for load in (0.24, 0.3)
    )
    assert float(below.overlap.mean()) == pytest.approx(hp.theory.sequence_overlap(0.24), abs=0.02)
    assert np.abs(above.overlap).max() < 0.1


def test_the_covariance_rule_follows_its_definition():
    activity, patterns, states = 0.1, sparse_patterns(1, 20, 200, 0.1), sparse_patterns(2, 5, 200, 0.2)
    net, norm = Hopfield.store(patterns, learning="covariance", thresholds=0.3), 200 * 0.1 * 0.9
    weights = (patterns - activity).T @ (patterns - activity) / norm
    np.fill_diagonal(weights, 0)
    assert np.allclose(net.field(states), states @ weights - 0.3)
    assert np.allclose(net.overlap(states), states @ (patterns - activity).T / norm)
    assert np.allclose(net.weights, weights / 2)
    assert np.array_equal(
        Hopfield(net.weights, thresholds=net.thresholds).field(states) > 0, net.field(states) > 0
    )


def test_sparse_patterns_are_recalled_with_no_threshold_given():
    patterns = sparse_patterns(1, 100, 1000, 0.05)
    net = Hopfield.store(patterns, learning="covariance")
    assert net.stable.all()
    assert (net.recall(net.damage(patterns[:9], flips=15, seed=1), seed=1).found == "pattern").all()
    model = Retrieval(patterns=100, activity=0.05, learning="covariance")
    assert hp.simulate(model, samples=10, seed=1).retrieved.all()
    silenced = hp.simulate(model.replace(activity=0.02, learning="hebb", thresholds=99), samples=3, seed=1)
    assert (silenced.overlap > 0.9).all()
    assert not silenced.retrieved.any()


def test_the_covariance_rule_near_its_capacity():
    model = Retrieval(neurons=2000, load=0.4, activity=0.05, thresholds=0.6, learning="covariance")
    result = hp.simulate(model, samples=400, seed=1)
    # Plain NumPy gives 0.91, with a standard deviation of 0.31 among patterns.
    assert float(result.overlap.mean()) == pytest.approx(0.91, abs=3 * 0.31 / 400**0.5)
    assert (result.retrieved >= result.stable).all()


def test_a_silent_network_has_found_no_sparse_pattern():
    pattern = np.arange(1000) < 40
    result = Hopfield.store([pattern], thresholds=2).recall(pattern, seed=1)
    assert (result.state == -1).all()
    assert result.found == "spurious"
    assert Hopfield.store([pattern]).recall(pattern, seed=1).found == "pattern"
    assert Hopfield.store([np.ones(9)]).recall(np.ones(9)).found == "pattern"


def test_minimum_flow_stores_more_patterns_than_neurons():
    patterns = spins(1, 96, 64)
    assert Hopfield.store(patterns, learning="mpf").stable.all()
    assert not Hopfield.store(patterns).stable.any()


def test_minimum_flow_is_a_minimum_where_there_is_one():
    patterns = np.sign(
        spins(1, 400, 6) + spins(2, 400, 1) * np.random.default_rng(3).random((400, 6)) * 1.5 + 0.1
    )
    net = Hopfield.store(patterns, learning="mpf")

    def flow(weights, thresholds):
        return np.exp(-patterns * (patterns @ weights - thresholds)).sum()

    for seed in range(20):
        moved = net.weights + 1e-3 * plain.symmetric(seed, 6), net.thresholds + 1e-3 * spins(seed, 6)
        assert flow(*moved) > flow(net.weights, net.thresholds)


def test_the_pseudo_inverse_of_more_patterns_than_one_block():
    patterns = spins(1, 70, 90)
    patterns[40], patterns[69, 1:] = -patterns[3], patterns[68, 1:]
    net = Hopfield.store(patterns, learning="pseudo-inverse", self_coupling=True)
    assert np.allclose(net.weights, np.linalg.pinv(patterns) @ patterns, rtol=0, atol=1e-12)
    full = Hopfield.store(spins(1, 100, 40), learning="pseudo-inverse", self_coupling=True)
    assert np.allclose(full.weights, np.eye(40), rtol=0, atol=1e-12)


@pytest.mark.parametrize("learning", ["pseudo-inverse", "storkey", "mpf"])
def test_long_learning_ends_soon_after_an_interrupt(learning):
    hp.simulate(Retrieval(neurons=9, learning=learning), samples=1)  # compile first
    before = set(threading.enumerate())

    def interrupt(_):
        raise KeyboardInterrupt

    model = Retrieval(neurons={"mpf": 600, "storkey": 2000}.get(learning, 4000), load=1.9, learning=learning)
    with pytest.raises(KeyboardInterrupt):
        hp.simulate(model.replace(load=30) if learning == "storkey" else model, samples=1, progress=interrupt)
    deadline = time.monotonic() + 10  # to its end, it would take several times as long
    for thread in set(threading.enumerate()) - before:
        thread.join(deadline - time.monotonic())
        assert not thread.is_alive()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Hopfield.store([1, -1], learning=3), "name or a function"),
        (lambda: Hopfield.store([1, -1], learning=lambda x: np.eye(3)), "2 × 2 weights"),
        (lambda: Hopfield.store([1, -1], learning=lambda x: None), "learning returns must be a square"),
        (lambda: Hopfield.store([1, -1], activity=0.1), "options of the covariance rule"),
        (lambda: Hopfield.store([1, -1], learning="storkey", self_coupling=True), "not of Storkey's"),
        (lambda: Hopfield.store([1, 1], learning="covariance"), "active and silent"),
        (lambda: Hopfield.store([1, -1], learning="dense"), "DenseMemory"),
        (lambda: Hopfield(np.eye(3), patterns=[1, -1]), "patterns must have 3 neurons"),
        (lambda: Hopfield(np.eye(2), names="ab"), "one name for each"),
        (lambda: Hopfield(np.eye(2), names=["a", "a"]), "two neurons have the name 'a'"),
        (lambda: Retrieval(learning="sequence"), "only in synchronous order"),
        (lambda: Retrieval(learning="storkey", degree=3), "options of a dense memory"),
        (lambda: Retrieval(degree=3, thresholds=1), "no thresholds"),
        (lambda: Retrieval(activity=1), "activity must be less than 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
