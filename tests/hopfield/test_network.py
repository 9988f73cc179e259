"""Learning, input, files and the helpers for work done by hand."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import plain_network as plain
import pytest
from plain_network import spins
from scipy import sparse

from hopinion import DenseMemory, Hopfield, InputError
from hopinion.hopfield import damage, letters
from hopinion.runs import memory

ENGINES = ["matrix", "packed"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("count", "neurons"), [(1, 1), (3, 64), (17, 65), (41, 200), (64, 30), (150, 1100)])
def test_hebb_weights_fields_and_energies(engine, count, neurons):
    patterns, states = spins(1, count, neurons), spins(2, 5, neurons)
    thresholds = np.random.default_rng(3).normal(size=neurons)
    net, weights = (
        Hopfield.store(patterns, thresholds=thresholds, engine=engine),
        plain.hebb_sums(patterns) / neurons,
    )
    assert net.engine == engine
    assert np.array_equal(net.weights, weights)
    assert np.array_equal(net.patterns, patterns)
    assert np.array_equal(net.overlap(states), states @ patterns.T / neurons)
    assert np.allclose(net.field(states), states @ weights - thresholds)
    assert np.allclose(net.energy(states), plain.energy(weights, thresholds, states))


@pytest.mark.parametrize("engine", ENGINES)
def test_the_lectures_scale_and_self_coupling(engine):
    patterns = np.array([[1, 1, -1], [1, -1, 1]])
    net = Hopfield.store(patterns, scale="1/P", self_coupling=True, engine=engine)
    assert net.weights.tolist() == [[1, 0, 0], [0, 1, -1], [0, -1, 1]]
    assert net.energy([1, 1, -1]) == -2.5
    assert Hopfield.store(patterns, scale=1, engine=engine).field([1, 1, 1]).tolist() == [0, -2, -2]


def test_storkey_follows_its_definition():
    patterns, neurons = spins(1, 70, 12), 12  # more than one block
    weights = np.zeros((neurons, neurons))
    for pattern in patterns:
        local = (weights @ pattern)[:, None] - weights * pattern  # h[i,j] leaves out k = i and k = j
        weights = (
            weights + (np.outer(pattern, pattern) - pattern[:, None] * local.T - local * pattern) / neurons
        )
        np.fill_diagonal(weights, 0)
    assert np.allclose(Hopfield.store(patterns, learning="storkey").weights, weights, rtol=0, atol=1e-11)


@pytest.mark.parametrize("self_coupling", [False, True])
def test_pseudo_inverse_is_the_projection_even_of_dependent_patterns(self_coupling):
    patterns = spins(1, 5, 40)
    patterns = np.vstack([patterns, patterns[0], -patterns[1]])
    net = Hopfield.store(patterns, learning="pseudo-inverse", self_coupling=self_coupling)
    weights = np.linalg.pinv(patterns) @ patterns
    weights -= np.diag(weights.diagonal()) * (not self_coupling)
    assert np.allclose(net.weights, weights)
    assert np.allclose(net.energy(spins(2, 4, 40)), plain.energy(weights, 0, spins(2, 4, 40)))
    assert net.stable.all()


def test_stable_names_the_fixed_points():
    patterns = spins(1, 16, 100)
    expected = ((patterns @ plain.hebb_sums(patterns) >= 0) == (patterns > 0)).all(1)
    assert 0 < expected.sum() < 16
    assert np.array_equal(Hopfield.store(patterns).stable, expected)


@pytest.mark.parametrize("learning", ["hebb", "storkey", "pseudo-inverse"])
def test_patterns_added_later(learning):
    patterns = spins(1, 6, 5, 8)
    net = Hopfield.store(patterns[:3], learning=learning)
    earlier = net.recall(patterns[0], seed=1)
    net.add(patterns[3]).add(patterns[4:] > 0)
    assert np.array_equal(net.weights, Hopfield.store(patterns, learning=learning).weights)
    assert earlier.overlap.shape == (3,)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.int64, np.float16, np.float64])
def test_zero_and_one_mean_minus_and_plus_one(dtype):
    patterns = spins(1, 3, 10, 12)
    cue = damage(patterns[1], 0.15, seed=1)
    result = Hopfield.store((patterns > 0).astype(dtype)).recall((cue > 0).astype(dtype), seed=1)
    assert np.array_equal(result.state, patterns[1])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("count", [200, 33_000, 70_000])
def test_many_int8_patterns_do_not_overflow(engine, count):
    patterns = np.tile(spins(1, 20).astype(np.int8), (count, 1))
    patterns[:50] = spins(2, 50, 20)
    net, sums = Hopfield.store(patterns, engine=engine, scale=1), plain.hebb_sums(patterns)
    cue = damage(patterns[-1], flips=5, seed=1)
    assert np.array_equal(net.weights, sums)
    assert np.array_equal(net.field(cue), sums @ cue)
    assert np.array_equal(net.recall(cue, seed=1).state, patterns[-1])


def test_a_million_neurons_need_no_matrix():
    patterns = np.random.default_rng(1).integers(0, 2, (5, 10**6), bool)
    cue = damage(patterns[2], 0.3, seed=1)
    Hopfield.store(patterns).recall(cue, seed=1)  # compile first
    tracemalloc.start()
    result = Hopfield.store(patterns).recall(cue, seed=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.found, result.pattern, result.distance) == ("pattern", 2, 0)
    assert peak < 30e6
    with pytest.raises(InputError, match=r"matrix of 1,000,000 neurons needs 10 TB"):
        _ = Hopfield.store(patterns).weights


def test_answers_are_arranged_as_the_states_were():
    images = spins(1, 2, 4, 6)
    net = Hopfield.store(images)
    for shape, batch in [
        ((4, 6), ()),
        ((24,), ()),
        ((1, 24), (1,)),
        ((3, 2, 4, 6), (3, 2)),
        ((0, 4, 6), (0,)),
    ]:
        result = net.recall(spins(2, *shape), record_every=1)
        assert result.state.shape == net.field(spins(2, *shape)).shape == shape
        assert np.shape(result.energy) == np.shape(result.found) == np.shape(result.stop) == batch
        assert result.overlap.shape == (*batch, 2)
        assert result.overlap_history.shape == (*batch, len(result.times), 2)
    assert Hopfield.store(images.reshape(2, 24)).recall(images[0]).state.shape == (4, 6)


def test_the_callers_arrays_are_neither_changed_nor_kept():
    weights, cue = plain.symmetric(1, 9), spins(1, 9).astype(np.int8)
    net, kept = Hopfield(weights), cue.copy()
    energy = net.energy(cue)
    weights[:] = 0
    net.recall(cue)
    assert np.array_equal(cue, kept)
    assert net.energy(cue) == energy


def test_sparse_weights():
    weights = plain.symmetric(1, 6)
    assert np.array_equal(Hopfield(sparse.csr_array(weights)).weights, weights)


NET = Hopfield.store(spins(1, 2, 4, 6))
CUE = spins(2, 4, 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Hopfield([[0, 1], [2, 0]]), r"symmetric, but w\[0,1\] is 1.0 and w\[1,0\] is 2.0"),
        (lambda: Hopfield(np.ones((2, 3))), "square matrix.*Hopfield.store"),
        (lambda: Hopfield([[0, np.nan], [np.nan, 0]]), "finite"),
        (lambda: Hopfield(np.eye(2) * 1j), "real numbers"),
        (lambda: Hopfield(np.eye(3), thresholds=[1, 2]), "thresholds must have 3 neurons"),
        (lambda: Hopfield(np.eye(3), thresholds=np.eye(3)), "one for each neuron"),
        (lambda: Hopfield(np.eye(2)).add([1, 1]), "no learning rule"),
        (lambda: Hopfield.store([[0, 255]]), "found 255"),
        (lambda: Hopfield.store([[0, 1], [-1, 1]]), "both 0 and -1"),
        (lambda: Hopfield.store(np.repeat(np.int8([[0], [-1]]), 2**21, 1)), "both 0 and -1"),
        (lambda: Hopfield.store([[1, 1], [1]]), "same shape"),
        (lambda: Hopfield.store([]), "at least one pattern"),
        (lambda: Hopfield.store("a.png"), "must be ±1"),
        (lambda: Hopfield.store([1, 1], learning="oja"), "unknown learning rule 'oja'"),
        (lambda: Hopfield.store([1, 1], scale=0), "scale must be"),
        (lambda: Hopfield.store([1, 1], learning="storkey", scale=1), "options of Hebb's rule"),
        (lambda: Hopfield.store(np.ones(10**6, bool), learning="storkey"), "needs 8 TB"),
        (
            lambda: NET.recall(np.ones(25)),
            r"a cue must have 24 neurons in the shape \(4, 6\), not the shape \(25,\)",
        ),
        (lambda: NET.recall(np.ones(48)), "a cue must have 24 neurons"),
        (lambda: NET.recall(CUE.T), r"not the shape \(6, 4\)"),
        (lambda: NET.recall(CUE * 0.5), "must be ±1"),
        (lambda: NET.recall(CUE, temperature=-1), "temperature must be at least 0"),
        (lambda: NET.sample(temperature=1, samples=1e12), "samples × every must be at most"),
        (lambda: NET.recall(CUE, steps=2.5), "steps must be a whole number"),
        (lambda: NET.recall(CUE, order="parallel"), "order must be"),
        (lambda: NET.recall(CUE, order="synchronous", record_every=0.5), "must be whole"),
        (lambda: NET.recall(CUE, clamp=[CUE, CUE]), "2 masks for 1 cues"),
        (lambda: NET.recall([CUE] * 999, steps=1e10, temperature=1, record_every=1), "the record needs"),
        (lambda: NET.recall(CUE).energy_history, "pass record_every"),
        (lambda: NET.anneal(CUE, schedule=[1, -1]), "none below 0"),
        (lambda: NET.anneal(CUE, schedule=[1, 0], steps=3), "2 temperatures"),
        (lambda: NET.sample(temperature=0), "above 0"),
        (lambda: Hopfield(np.eye(2)).sample(temperature=1), "self-coupling"),
        (lambda: NET.update(CUE, 24), "from 0 to 23"),
        (lambda: Hopfield(np.eye(26)).landscape(), "at most 25 neurons"),
        (lambda: damage(CUE, 1.5), "share must be at most 1"),
        (lambda: damage(CUE), "either the share"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    "net",
    [
        Hopfield.store(spins(1, 3, 5, 14), scale="1/P", self_coupling=True, thresholds=0.3),
        Hopfield.store(spins(1, 3, 70), learning="pseudo-inverse"),
        Hopfield(plain.symmetric(1, 70), thresholds=np.arange(70)),
        Hopfield(sparse.csr_array(np.triu(plain.thinned(1, 9))), symmetric=False, patterns=spins(1, 2, 3, 3)),
        Hopfield.from_qubo({(("a", 1), "b"): 2, ("b", "b"): -1}),
        *(Hopfield.store(spins(1, 3, 9), learning=rule) for rule in ("covariance", "sequence", "mpf")),
    ],
)
def test_save_and_load(net, tmp_path):
    net.save(tmp_path / "net")
    loaded = Hopfield.load(tmp_path / "net")
    assert (loaded.shape, loaded.learning) == (net.shape, net.learning)
    assert (loaded.names, loaded.engine, loaded.energy_name) == (net.names, net.engine, net.energy_name)
    for name in ("weights", "thresholds", "patterns"):
        assert np.array_equal(getattr(loaded, name), getattr(net, name))
    assert not net.energy_name or loaded.energy(np.ones(net.shape)) == net.energy(np.ones(net.shape))


def test_a_function_is_saved_by_its_weights(tmp_path):
    net = Hopfield.store(spins(1, 3, 9), learning=lambda x: (x.T @ x, x[0]))
    net.save(tmp_path / "net")
    loaded = Hopfield.load(tmp_path / "net")
    assert loaded.learning is None
    assert np.array_equal(loaded.field(loaded.patterns), net.field(net.patterns))


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_dense_memory_is_saved(scale, tmp_path):
    net = DenseMemory(scale * spins(1, 3, 2, 2), beta=2, names=range(4)).add(scale * np.ones((2, 2)))
    net.save(tmp_path / "net")
    loaded = DenseMemory.load(tmp_path / "net")
    assert (repr(loaded), loaded.names) == (repr(net), (0, 1, 2, 3))
    assert np.array_equal(loaded.patterns, net.patterns)
    with pytest.raises(InputError, match=r"DenseMemory\.load"):
        Hopfield.load(tmp_path / "net")


def test_saving_replaces_only_a_saved_network(tmp_path):
    np.savez(tmp_path / "mine.npz", x=[1])
    (tmp_path / "a.nc").write_text("mine")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(InputError, match="not a saved network"):
            NET.save(path)
        assert path.read_bytes() == before
    NET.save(tmp_path / "net")
    Hopfield(np.eye(2)).save(tmp_path / "net")
    assert Hopfield.load(tmp_path / "net").neurons == 2


def test_files_of_format_3_open():
    net = Hopfield.load(Path(__file__).parent / "named-3.npz")
    assert (net.pattern_names, net.patterns.tolist()) == (("a", 7), [[1, 1, -1], [1, -1, 1]])


def test_files_of_format_2_still_open():
    folder = Path(__file__).parent
    net = Hopfield.load(folder / "sparse-2.npz")
    assert (net.names, net.engine) == (("coffee", "tea"), "sparse")
    assert net.energy([[0, 0], [1, 0], [0, 1], [1, 1]]).tolist() == [0, -2, -1, 1]
    assert DenseMemory.load(folder / "dense-2.npz").energy([1, 1, -1]) == -82
    assert DenseMemory.load(folder / "continuous-2.npz").patterns.tolist() == [[0.5, 2], [-1, 0.25]]


def test_files_of_format_1_still_open():
    folder = Path(__file__).parent
    net = Hopfield.load(folder / "patterns-1.npz")
    assert net.patterns.tolist() == [[[1, 1], [-1, 1]], [[1, -1], [1, 1]]]
    assert net.field([1, 1, 1, 1]).tolist() == [0.5, -1.5, -1.5, 0.5]
    assert Hopfield.load(folder / "weights-1.npz").field([1, -1]).tolist() == [-0.5, -0.75]


def test_other_files_are_refused(tmp_path):
    NET.save(tmp_path / "net")
    (tmp_path / "cut").write_bytes((tmp_path / "net").read_bytes()[:300])
    np.savez(tmp_path / "pickled.npz", header=np.array({}, object))
    np.savez(tmp_path / "newer.npz", header=json.dumps({"format": "hopinion network", "version": 99}))
    for name, message in {
        "cut": "damaged",
        "pickled.npz": "not a saved",
        "newer.npz": "newer",
        "no": "No such",
    }.items():
        with pytest.raises(InputError, match=message):
            Hopfield.load(tmp_path / name)


def test_damage_flips_an_exact_number():
    pattern = spins(1, 10, 10)
    assert (damage(pattern > 0, 0.13, seed=1) != pattern).sum() == 13
    assert (damage(pattern, flips=7, seed=1) != pattern).sum() == 7
    assert not np.array_equal(damage(pattern, 0.5, seed=1), damage(pattern, 0.5, seed=2))


def test_a_network_damages_each_state_of_a_batch():
    patterns = spins(1, 6, 4, 6)
    damaged = NET.damage(patterns, flips=5, seed=1)
    assert (damaged != patterns).sum((1, 2)).tolist() == [5] * 6
    assert len(np.unique(damaged != patterns, axis=0)) == 6
    assert np.array_equal(NET.damage(patterns[0], 0.5, seed=1), damage(patterns[0], 0.5, seed=1))


def test_one_update_and_its_change_of_energy():
    weights, thresholds, state = (
        plain.symmetric(1, 9) + 0.2 * np.eye(9),
        np.linspace(-1, 1, 9),
        spins(1, 3, 3),
    )
    net = Hopfield(weights, thresholds=thresholds)
    updates = [net.update(state, divmod(neuron, 3)) for neuron in range(9)]
    assert 0 < sum(update.flipped for update in updates) < 9
    for neuron, update in enumerate(updates):
        assert update.field == pytest.approx(weights[neuron] @ state.ravel() - thresholds[neuron])
        assert update.state.flat[neuron] == np.sign(update.field)
        assert update.energy_change == pytest.approx(net.energy(update.state) - net.energy(state))
    assert net.update(state, 4, temperature=2).chance == pytest.approx(1 / (1 + np.exp(-updates[4].field)))


@pytest.mark.parametrize("order", ["fixed", "synchronous"])
def test_landscape_follows_every_state(order):
    weights, thresholds, states = plain.symmetric(2, 7), np.linspace(-0.5, 0.5, 7), plain.all_states(7)
    landscape = Hopfield(weights, thresholds=thresholds).landscape(order=order)
    following = np.array([plain.numbers(plain.step(weights, thresholds, state, order)) for state in states])
    ends = np.arange(128)
    for _ in range(128):
        ends = following[ends]
    assert np.array_equal(landscape.states, states)
    assert np.allclose(landscape.energy, plain.energy(weights, thresholds, states))
    assert np.array_equal(landscape.stable, following == np.arange(128))
    assert np.array_equal(landscape.attractor, np.minimum(ends, following[ends]))
    assert np.array_equal(landscape.basin, np.bincount(landscape.attractor, minlength=128))


def test_a_file_with_any_byte_changed_is_refused_or_gives_the_same_network(tmp_path):
    net, path, refused = Hopfield.store(spins(1, 2, 9)), tmp_path / "net.npz", 0
    net.save(path)
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.unlink()  # overwriting makes some file systems wait for the disk
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            assert np.array_equal(Hopfield.load(path).weights, net.weights)
        except InputError:
            refused += 1
    assert refused > len(whole) / 2


def test_networks_and_results_show_as_tables():
    net = Hopfield.store(patterns := spins(1, 2, 5, 20))
    assert "<th>patterns</th>" in net._repr_html_()
    assert "patterns" not in Hopfield(net.weights)._repr_html_()
    assert "pattern 1, 0 neurons wrong" in net.recall(patterns[1])._repr_html_()
    assert "2 fixed point" in net.recall(patterns)._repr_html_()
    assert "5 × 20 values" in net.sample(temperature=1, samples=3)._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: net.anneal(clamp=[1, 0, 0]), "clamp marks neurons of a cue"),
        (lambda net: net.sample(clamp=[1, 0, 0], temperature=1), "clamp marks neurons of a cue"),
        (lambda net: net.recall([1, 1, 1], progress="yes"), "progress must be True, False"),
        (lambda net: net.recall([1, 1, 1], order={0, 2}), "a list of neurons"),
        (lambda net: net.landscape().state(8), "numbered from 0 to 7"),
        (lambda net: net.landscape().found([-1]), "numbered from 0 to 7"),
        (lambda net: DenseMemory(net.patterns, beta=1, continuous="no"), "continuous must be"),
    ],
)
def test_what_would_be_misread_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(Hopfield.store([1, 1, -1]))


def test_users_get_neurons_whose_products_cannot_overflow():
    net = Hopfield.store(pictures := letters("AB", size=20))
    result = net.recall(pictures[0], record_every=1)
    assert result.state.ravel() @ net.patterns[0].ravel() == 400
    small = Hopfield.store([1, -1, 1])
    for neurons in (
        pictures,
        net.patterns,
        damage(pictures[0], 0.1),
        net.damage(pictures, 0.1),
        result.state,
        result.state_history,
        net.anneal(restarts=2, steps=3).best.state,
        net.sample(temperature=1, samples=2).states,
        net.update(pictures[0], 3).state,
        small.landscape().states,
        small.landscape().state(3),
        DenseMemory(pictures).recall(pictures).state,
    ):
        assert neurons.dtype == np.int32


@pytest.mark.parametrize("maker", ["store", "load", "fit", "from_qubo"])
def test_what_makes_a_network_does_not_seem_to_change_one(maker):
    with pytest.raises(InputError, match=rf"makes a new network: write net = Hopfield\.{maker}"):
        getattr(NET, maker)(CUE)


VAST = np.broadcast_to(np.int8(1), (10**13, 4, 6))


@pytest.mark.parametrize(
    "call",
    [
        lambda: Hopfield.from_qubo(sparse.coo_array(([1.0], ([0], [1])), (2 * 10**8,) * 2)),
        lambda: Hopfield(sparse.coo_array((2 * 10**8,) * 2)),
        lambda: Hopfield(np.broadcast_to(0.0, (10**6, 10**6))),
        lambda: Hopfield(np.eye(2), thresholds=VAST),
        lambda: Hopfield.store(VAST),
        lambda: DenseMemory(np.broadcast_to(1.0, (10**7, 10**4))),
        lambda: DenseMemory(VAST, beta=1, continuous=True),
        lambda: DenseMemory([CUE], beta=1).recall(VAST),
        lambda: Hopfield.store([CUE]).add(VAST),
        lambda: NET.recall(VAST),
        lambda: NET.recall(CUE, clamp=VAST),
        lambda: NET.recall(CUE, order=range(2 * 10**8)),
        lambda: Hopfield.store([1, 1], names=["a", "b"]).recall([1, 1], order=range(10**11)),
        lambda: Hopfield.store({"a": [1, 1]}, names=range(10**11)),
        lambda: NET.mean_field(VAST, temperature=1),
        lambda: NET.anneal(schedule=np.broadcast_to(1.0, 10**12)),
        lambda: Hopfield.store(many := np.ones((10**5, 2)), engine="packed").overlap(many),
        lambda: damage(VAST, 0.1),
    ],
)
def test_what_cannot_fit_is_refused_before_it_is_read(call, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 2**32)
    with pytest.raises(InputError, match=r"of memory, but 4\.29 GB is available"):
        call()
