"""Beliefs against the definition, written in plain NumPy, and against what theory knows."""

import itertools

import numpy as np
import pytest
from definition import LEVEL, fit
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import hopinion as hp
from hopinion.beliefs import noise
from hopinion.kernels.streams import WIDE_STREAM

ORDERS = ["shuffled", "sequential", "synchronous", "random"]
COMPLETE = 1 - np.eye(3)
SIGNED = np.array([[0, 3, -1], [-0.5, 0, 0], [1, 2, 0]])  # row j is whom j hears
LONER = np.pad(COMPLETE[1:, 1:], (1, 0))
PAIR = hp.Hopfield([[0, 0.7], [0.7, 0]], thresholds=[0.3, -0.2])
ONE = hp.Hopfield([[0]], thresholds=0.2)
PEOPLE = {"pressure": [0.9, -0.4, 0.6], "p": [0.3, 0.5, 0], "temperature": [0.8, 0, 1.5]}


def every_state(*shape):
    return np.array(list(itertools.product([-1, 1], repeat=np.prod(shape)))).reshape(-1, *shape)


def codes(states):
    flat = states.reshape(len(states), -1)
    return (flat > 0) @ 2 ** np.arange(flat.shape[1])[::-1]


def random_mind(count, seed=0, **options):
    draws = np.random.default_rng(seed)
    weights = draws.normal(0, count**-0.5, (count, count)) * (1 - np.eye(count))
    weights = (weights + weights.T) / 2 if options.get("symmetric", True) else weights
    return hp.Hopfield(weights, thresholds=draws.normal(0, 0.3, count), **options)


def chance_of_up(own, seen, j, i, mind, hears, bias, people):
    """For a batch of the person's own beliefs, and of what all people are seen to hold."""
    shares = hears[j] / (abs(hears[j]).sum() or 1)
    field = own @ mind.weights[i] - mind.thresholds[i] + bias[j, i]
    field = field + people["pressure"][j] * seen[..., i] @ shares
    temperature, p = people["temperature"][j], people["p"][j] * shares.any()
    fired = special.expit(2 * field / temperature) if temperature else field >= -1e-13
    return p * (1 + seen[..., i] @ shares) / 2 + (1 - p) * fired


def step_matrix(mind, hears, order, bias, people, held=()):
    states = every_state(3, mind.neurons)

    def turn(j):
        """By state and the person's new beliefs."""
        chances = np.ones((len(states), 2**mind.neurons))
        for place, new in enumerate(every_state(mind.neurons)):
            own = states[:, j].copy()
            for i in range(mind.neurons):
                up = (
                    own[:, i] > 0 if j in held else chance_of_up(own, states, j, i, mind, hears, bias, people)
                )
                chances[:, place] *= up if new[i] > 0 else 1 - up
                own[:, i] = new[i]
        return chances[:, codes(states[:, j])]

    if order == "synchronous":
        return turn(0) * turn(1) * turn(2)
    others = [codes(np.delete(states, j, 1)) for j in range(3)]
    turns = [turn(j) * (others[j][:, None] == others[j]) for j in range(3)]
    lines = {"sequential": [range(3)], "shuffled": itertools.permutations(range(3))}
    lines = lines.get(order, itertools.product(range(3), repeat=3))
    return np.mean([turns[a] @ turns[b] @ turns[c] for a, b, c in lines], axis=0)


def chain_fit(mind, hears, order, *, zealots=None, law=None):
    bias = np.array([[0.1, 0], [-0.3, 0.45], [0, 0.2]])[:, : mind.neurons]
    start = np.array([[1, -1], [-1, -1], [-1, 1]])[:, : mind.neurons]
    parameters = {"bias": bias, "start": start, "zealots": zealots or 0}
    model = hp.Beliefs(mind=mind, ties=hears.T, order=order, **parameters, **PEOPLE)
    options = {"steps": 2, "samples": 40_000, "seed": 1, "workers": 1}
    if mind.neurons == 1:  # the same states, without a call to Python for each sample
        seen = hp.simulate(model, **options).leaning.values
    else:
        seen = hp.simulate(model, record_states=2, **options).state.values
    for person, opinion in (zealots or {}).items():
        start[person] = opinion
    law = {"hears": hears, "order": order, "people": PEOPLE} | (law or {})
    step = step_matrix(mind, bias=bias, held=zealots or (), **law)
    return fit(np.bincount(codes(seen), minlength=len(step)), (step @ step)[codes(start[None])[0]])


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("hears", [SIGNED, COMPLETE], ids=["signed", "complete"])
@pytest.mark.parametrize("mind", [ONE, PAIR], ids=["one", "two"])
def test_the_exact_chain(mind, hears, order):
    assert chain_fit(mind, hears, order) > LEVEL


@pytest.mark.parametrize("mind", [ONE, PAIR], ids=["one", "two"])
def test_the_exact_chain_with_a_loner_or_a_zealot(mind):
    assert chain_fit(mind, LONER, "shuffled") > LEVEL
    assert chain_fit(mind, np.sign(SIGNED), "shuffled", zealots={1: 1}) > LEVEL


@pytest.mark.parametrize(
    "law",
    [
        {"hears": abs(SIGNED)},
        {"hears": np.sign(SIGNED)},
        {"hears": SIGNED.T},
        {"order": "sequential"},
        {"people": PEOPLE | {"temperature": [1, 0, 1.5]}},
    ],
)
def test_twin_a_wrong_chain_fails(law):
    assert chain_fit(PAIR, SIGNED, "shuffled", law=law) < LEVEL


@given(
    count=st.sampled_from([1, 2, 7, 8, 9, 24, 33, 47, 50, 63, 64, 65, 130]),
    kind=st.sampled_from(["complete", "plain", "signed"]),
    order=st.sampled_from(["sequential", "synchronous"]),
    symmetric=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_without_noise_any_size_follows_the_plain_loop(count, kind, order, symmetric, seed):
    draws, mind = np.random.default_rng(seed), random_mind(count, seed, symmetric=symmetric)
    hears = {"complete": 1, "plain": draws.random((5, 5)) < 0.6}.get(kind, draws.normal(size=(5, 5)))
    hears, start, bias = (
        hears * (1 - np.eye(5)),
        draws.choice([-1, 1], (5, count)),
        draws.normal(0, 0.2, (5, count)),
    )
    people = {"pressure": draws.normal(size=5), "p": np.zeros(5), "temperature": np.zeros(5)}
    model = hp.Beliefs(mind=mind, ties=hears.T, start=start, bias=bias, order=order, **people)
    result = hp.simulate(model, steps=2, samples=1, seed=1, record_states=2).isel(sample=0)
    state = start.copy()
    for _ in range(2):
        seen = state.copy() if order == "synchronous" else state
        for j, i in itertools.product(range(5), range(count)):
            state[j, i] = 2 * chance_of_up(state[j], seen, j, i, mind, hears, bias, people) - 1
    assert (result.state[0] == state).all()
    assert result.activity.values == pytest.approx(state.mean(0))
    assert result.leaning.values == pytest.approx(state.mean(1))
    assert result.magnetization == pytest.approx(state.mean())
    assert result.alignment == pytest.approx((np.sign(hears) * (state @ state.T))[hears != 0].mean() / count)
    assert ("energy" in result) == bool(symmetric or count == 1)
    assert not symmetric or result.energy == pytest.approx(mind.energy(state).mean())


def boltzmann_fit(temperature, law_temperature):
    mind = random_mind(6, 3)
    model = hp.Beliefs(mind=mind, people=100_000, temperature=temperature)
    seen = hp.simulate(model, steps=40, samples=1, seed=1, record_states=40).state.values[0, 0]
    weights = np.exp(-mind.energy(every_state(6)) / law_temperature)
    return fit(np.bincount(codes(seen), minlength=64), weights / weights.sum())


def test_without_pressure_people_follow_boltzmanns_law():
    assert boltzmann_fit(0.8, 0.8) > LEVEL


def test_twin_another_temperature_fails():
    assert boltzmann_fit(0.8, 0.83) < LEVEL


@pytest.mark.parametrize("count", [30, 70])
def test_each_belief_has_its_own_noise_and_listens_by_itself(count):
    """Everyone hears one zealot, so that beliefs without couplings are independent."""
    hears, thresholds = np.zeros((2001, 2001)), np.linspace(-1, 1, count)
    hears[0, 1:] = 1
    mind = hp.Hopfield(np.zeros((count, count)), thresholds=thresholds)
    model = hp.Beliefs(mind=mind, ties=hears, zealots={0: -1}, p=0.3, pressure=0.2)
    states = hp.simulate(model, steps=1, samples=10, seed=1, record_states=1).state.values[:, 0, 1:]
    pairs = np.hstack([states[:, :-1].reshape(-1, count), states[:, 1:].reshape(-1, count)])
    error = 5 / np.sqrt(len(pairs))
    assert pairs.mean(0)[:count] == pytest.approx(-0.3 + 0.7 * np.tanh(-thresholds - 0.2), abs=error)
    assert abs(np.corrcoef(pairs.T) - np.eye(2 * count)).max() < error


def test_the_noise_is_the_logit_of_a_uniform_number():
    words, (uniform, logistic) = np.zeros(2**18, np.uint64), np.zeros((2, 2**18))
    stream = np.random.default_rng(0).integers(2**63, size=WIDE_STREAM).astype(np.uint64)
    noise.fill_uniform(stream.copy(), words, uniform, len(words))
    noise.fill_logistic(stream.copy(), words, logistic, len(words))
    assert (uniform == ((words >> 12) + 0.5) / 2**52).all()
    assert abs(logistic - np.log(uniform / (1 - uniform)) / 2).max() < 1e-14


def test_a_zero_field_gives_plus_one_whatever_the_rounding():
    weights = np.pad([[0, 0.1, 0.2]], ((0, 2), (0, 0)))
    mind = hp.Hopfield(weights + weights.T, thresholds=[-0.3, 9, 9])
    model = hp.Beliefs(mind=mind, people=1, start=-1, temperature=0)
    assert hp.simulate(model, steps=1, samples=1).activity.values.tolist() == [[1, -1, -1]]
    hears = np.zeros((4, 4))
    hears[1:, 0] = 0.1, 0.2, 0.3
    tied = {"ties": hears, "zealots": {1: -1, 2: -1, 3: 1}, "start": -1, "temperature": 0, "pressure": 0.7}
    for count in (1, 2):
        model = hp.Beliefs(mind=hp.Hopfield(np.zeros((count, count))), **tied)
        assert hp.simulate(model, steps=1, samples=1).leaning[0, 0] == 1


def test_many_people_move_as_few_do():
    """Past 2^15 people, turns fetch ahead. A majority rule on a ring can be followed in NumPy."""
    start = np.random.default_rng(0).choice([-1, 1], (40_000, 3))
    mind = hp.Hopfield(np.zeros((3, 3)))
    model = hp.Beliefs(mind=mind, ties="ring", start=start, temperature=0, pressure=1, order="synchronous")
    state = hp.simulate(model, steps=1, samples=1, record_states=1).state.values[0, 0]
    assert (state == np.where(np.roll(start, 1, 0) + np.roll(start, -1, 0) >= 0, 1, -1)).all()


@pytest.mark.parametrize("ties", ["lattice(7)", "ring", "random_regular(degree=7)"])
@pytest.mark.parametrize("order", ["shuffled", "synchronous"])
def test_the_loop_for_lattices_gives_the_general_loops_states(ties, order):
    model = hp.Beliefs(mind=ONE, ties=ties, pressure=0.9, temperature=0.6, order=order)
    general = model.replace(bias=np.zeros((model.people, 1)))
    states = [hp.simulate(each, steps=20, samples=3, seed=1).leaning for each in (model, general)]
    assert states[0].equals(states[1])


def test_one_belief_on_a_lattice_is_the_ising_model():
    """Onsager's T_c, and the cumulant of Kamieniarz and Blöte. So small a lattice shifts them by under 1%."""
    model = hp.Beliefs(mind=hp.Hopfield([[0]]), ties=hp.ties.lattice(8), pressure=2, start=1)
    over = {"ties.side": [8, 16], "temperature": np.linspace(1.06, 1.21, 6)}
    curves = hp.sweep(model, over, steps=12_000, average_from=1000, samples=12, seed=1)
    found = hp.critical_point(curves, along="temperature").iloc[0]
    assert found.crossing == pytest.approx(2 * 0.567296, rel=0.015)
    assert found.binder == pytest.approx(0.6107, abs=0.01)
