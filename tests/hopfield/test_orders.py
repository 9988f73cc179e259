"""Asymmetric weights, cycles, and the orders with replacement and by a list."""

import numpy as np
import plain_network as plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_network import spins
from scipy import sparse, stats

import hopinion as hp
from hopinion import Hopfield, InputError


@given(
    st.integers(0, 2**32),
    st.sampled_from([2, 5, 9, 14, 70]),
    st.sampled_from(["fixed", "synchronous", [1, 0, 1]]),
    st.sampled_from([np.asarray, sparse.csr_array]),
    st.booleans(),
)
def test_asymmetric_runs_end_where_plain_code_first_repeats(seed, neurons, order, form, whole):
    weights = np.random.default_rng(seed).normal(0, 3, (neurons, neurons))
    weights, state, seen = weights.round() if whole else weights, spins(seed, neurons), []
    result = Hopfield(form(weights), symmetric=False, thresholds=0.3).recall(
        state, order=order, steps=40, record_every=1
    )
    while len(seen) <= 40 and state.tolist() not in seen:
        seen.append(state.tolist())
        state = plain.step(weights, 0.3, state, order)
    assert result.period == (len(seen) - seen.index(state.tolist()) if len(seen) <= 40 else 0)
    assert result.state_history[: len(seen)].tolist() == seen
    assert result.stop == {0: "limit", 1: "fixed point", 2: "2-cycle"}.get(result.period, "cycle")


def test_a_ring_passes_its_state_round():
    net = Hopfield(np.roll(np.eye(70), 1, 0), symmetric=False)
    result = net.recall(np.arange(70) == 0, order="synchronous", record_every=1)
    assert (result.period, result.steps) == (70, 70)
    assert result.state_history[:70].argmax(1).tolist() == list(range(70))
    assert np.isnan(net.update(np.ones(70), 1).energy_change)
    for call in (lambda: result.energy, lambda: net.sample(temperature=1), net.anneal):
        with pytest.raises(InputError, match="no energy"):
            call()


def test_the_landscape_of_asymmetric_weights():
    weights, states = np.random.default_rng(3).normal(size=(8, 8)), plain.all_states(8)
    landscape = Hopfield(weights, symmetric=False).landscape(order="synchronous")
    following = plain.numbers(np.where(states @ weights.T >= 0, 1, -1))
    paths = [np.arange(256)]
    for _ in range(511):
        paths.append(following[paths[-1]])
    assert max(len(set(path)) for path in np.transpose(paths[256:])) > 2
    assert np.array_equal(landscape.attractor, np.min(paths[256:], axis=0))


def test_a_listed_order_is_followed():
    net = Hopfield(np.zeros((5, 5)))
    result = net.recall(-np.ones(5), order=[3, 0, 4], record_every=1 / 3)
    assert np.diff(result.state_history, axis=0).argmax(1).tolist() == [3, 0, 4]
    assert (result.steps, result.times[-1], result.state.tolist()) == (1, 1, [1, -1, -1, 1, 1])
    for order in ([5], [-1], [], [0.5], "shuffle"):
        with pytest.raises(InputError, match="order must"):
            net.recall(np.ones(5), order=order)


def test_draws_with_replacement_miss_neurons_and_still_end_at_a_fixed_point():
    net, cues = Hopfield(np.zeros((3, 3))), -np.ones((9000, 3))
    reached = (net.recall(cues, order="replacement", steps=1, seed=1).state > 0).sum(1)
    assert stats.chisquare(np.bincount(reached)[1:], np.array([3, 18, 6]) / 27 * 9000).pvalue > 1e-3
    result = net.recall(cues, order="replacement", seed=1)
    assert (result.state == 1).all()
    assert (result.stop == "fixed point").all()
    held = net.recall(cues[0], order="replacement", clamp=[1, 0, 0], seed=1)
    assert (held.stop, held.state.tolist()) == ("fixed point", [-1, 1, 1])


def test_the_mean_overlap_of_a_pattern_that_fades():
    for order, expected in (("replacement", 0.140), ("random", 0.131)):  # plain NumPy, ± 0.004
        model = hp.hopfield.Retrieval(neurons=200, patterns=45, temperature=0.5, order=order)
        means = hp.simulate(model, steps=1000, average_from=0, samples=500, seed=1).overlap_mean.values
        assert float(means.mean()) == pytest.approx(expected, abs=3 * np.hypot(0.004, means.std() / 500**0.5))


def test_a_long_experiment_is_one_run():
    model = hp.hopfield.Retrieval(neurons=20, patterns=3, temperature=0.7)
    short, long = (
        hp.simulate(model, steps=steps, samples=5, seed=1, record_every=700) for steps in (4900, 9000)
    )
    assert np.array_equal(short.overlap, long.overlap_history.sel(step=4900))
    assert long.overlap_history.std("step").min() > 0
