"""A user's own model against exact chains and plain code, and with all that a model can do.

Estimates must lie within 4.5 standard errors.
"""

import json
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from classic.test_models import FEUD, TANGLE, chain, near
from definition import LEVEL, fit
from numba.core import event  # noqa: TID251

import hopinion as hp
from hopinion.classic import Custom
from hopinion.runs import memory


def adopt(state, person, around, rate):
    other = around.draw(person)
    if other >= 0 and around.random() < rate:
        state[person] = state[other]


OUTCOMES = {"ups": lambda state: (state > 0).mean()}


def voters(**changes):
    usual = {"start": [1] * 5 + [-1] * 5, "parameters": {"rate": 1}, "outcomes": OUTCOMES}
    return Custom(update=adopt, **usual | changes)


def half_up(generator, k):
    return generator.choice([-1, 1], k)


def test_a_voter_follows_the_exact_chain():
    graph = nx.DiGraph(TANGLE)
    graph.remove_edges_from(list(graph.in_edges(3)))  # who then hears nobody
    states, moves = chain(graph)
    start = (1, -1, 1, 1, -1)
    exact = np.linalg.matrix_power(moves, 10)[states.index(start)]
    for rate, fits in ((1, True), (0.9, False)):
        model = voters(ties=graph, start=start, parameters={"rate": rate})
        ends = hp.simulate(model, steps=2, samples=40_000, seed=1).opinion.values
        assert (fit(np.bincount((ends > 0) @ 2 ** np.arange(5)[::-1], minlength=32), exact) > LEVEL) == fits


def test_each_draw_is_a_new_one_among_the_neighbours_of_whom_it_asks_about():
    def ask(state, person, around):
        state[person] = around.draw(0), around.draw(person), around.draw(person)

    model = Custom(update=ask, start=np.zeros((3, 3), int))
    drawn = hp.simulate(model, steps=12, samples=4000, seed=1).opinion.sel(person=1).values
    rows, counts = np.unique(drawn, axis=0, return_counts=True)
    assert rows.tolist() == [[a, b, c] for a in (1, 2) for b in (0, 2) for c in (0, 2)]
    assert fit(counts, np.full(8, 1 / 8)) > LEVEL


def test_a_voter_dates_its_consensus_to_the_update():
    result = hp.simulate(voters(), samples=50_000, seed=1, until="consensus")
    assert near(result.consensus_step, 5.81071)
    assert not near(result.consensus_step, 1.1 * 5.81071)
    assert (result.consensus_step % 1 > 0).mean() > 0.8
    assert (result.stop_step == result.consensus_step).all()


def speak(state, person, around, committed):
    """The naming game. A row says which of two words a person knows."""
    hearer = around.draw(person)
    word = int(around.random() < 0.5) if state[person].all() else state[person, 1]
    if state[hearer, word]:
        for each in (person, hearer):
            state[each, 1 - word] = 0
    elif hearer >= committed:
        state[hearer, word] = 1


def plain_naming_game(people, committed, steps, rng):
    words = [{"A"} if person < committed else {"B"} for person in range(people)]
    for _ in range(steps * people):
        speaker, hearer = rng.sample(range(people), 2)
        word = rng.choice(sorted(words[speaker]))
        if word in words[hearer]:
            words[speaker], words[hearer] = {word}, {word}
        elif hearer >= committed:
            words[hearer].add(word)
    return words.count({"B"})


def test_the_naming_game_agrees_with_a_plain_program():
    model = Custom(
        update=speak,
        start=lambda generator, k, committed: [[1, 0]] * committed + [[0, 1]] * (k - committed),
        people=20,
        parameters={"committed": 4},
        outcomes={"only_b": lambda state: (state[:, 0] == 0).sum()},
    )
    rng = random.Random(1)
    plain = [plain_naming_game(20, 4, 8, rng) for _ in range(1500)]
    result = hp.sweep(model, {"parameters.committed": [3, 4]}, steps=8, samples=2000, seed=1)
    assert result.only_b.dtype == np.int64
    error = np.std(plain) / np.sqrt(len(plain))
    assert [near(each, np.mean(plain), error) for each in result.only_b] == [False, True]


def look_around(state, person, around):
    people, weights = around.all(person)
    others, _ = around.all(-1)  # which must not overwrite the first
    state[person] = 0
    state[person, people] = weights
    state[person, -1] = len(others)


LONELY = nx.complete_graph(4)
LONELY.add_node(4)


@pytest.mark.parametrize(
    "graph",
    [
        FEUD,
        LONELY,
        nx.path_graph(4),
        nx.from_numpy_array(2.5 - 2.5 * np.eye(3)),
        nx.from_numpy_array(np.array([[0, -1, 1], [-1, 0, 0], [1, 0, 0]])),
    ],
)
def test_all_gives_each_neighbour_with_the_weight_as_it_was_given(graph):
    model = Custom(update=look_around, start=np.ones((len(graph), len(graph) + 1)), ties=graph)
    seen = hp.simulate(model, steps=30, samples=1, seed=1).opinion[0].values
    weights = nx.to_numpy_array(graph, range(len(graph))).T
    assert (seen[:, :-1] == weights).all()
    assert (seen[:, -1] == np.count_nonzero(weights[-1])).all()


def test_no_value_of_a_parameter_compiles_anything():
    hp.simulate(voters(), steps=2, samples=1, changes={1: {"parameters.rate": 1}})
    with event.install_recorder("numba:compile") as recorder:
        for rate in (0.5, 0, True, np.float32(0.25)):
            hp.simulate(voters(parameters={"rate": rate}), steps=2, changes={1: {"parameters.rate": 1}})
    assert not recorder.buffer


def test_changes_records_averages_and_until():
    model = voters(ties="ring", parameters={"rate": 0})
    changes = {5: {"parameters": {"rate": 1}}}
    result = hp.simulate(model, steps=9, seed=1, changes=changes, record_every=1, average_from=4)
    assert (result.ups_history.std("sample") > 0).values.tolist() == [False] * 6 + [True] * 4
    assert np.allclose(result.ups_mean, result.ups_history.sel(step=slice(5, 9)).mean("step"))
    assert (result.ups == (result.opinion > 0).mean("person")).all()
    stopped = hp.simulate(voters(ties="ring"), seed=1, until="ups >= 0.8")
    assert ((stopped.ups >= 0.8) == stopped.stop_step.notnull()).all()
    assert 0.5 < stopped.stop_step.notnull().mean() < 0.75


def test_a_point_of_a_sweep_is_a_run_with_its_seed():
    model = voters(start=half_up, people=12, ties="erdos_renyi(fresh=true)")
    rates = [0, 0.2, 0.4, 1]
    result = hp.sweep(model, {"parameters.rate": rates}, steps=3, samples=9, seed=1, per_person=True)
    for place, rate in enumerate(rates):
        point = model.replace(parameters={"rate": rate})
        alone = hp.simulate(point, steps=3, samples=9, seed=result.seed[place].item(), workers=3)
        assert (alone.opinion.values == result.opinion.values[place]).all()
    assert len(np.unique(result.opinion[0], axis=0)) == 9


def test_lambdas_reach_other_processes():
    def flip(state, person, around, rate):
        state[person] *= 1 - 2 * (around.random() < rate)

    model = voters().replace(update=flip)
    study = {"over": {"parameters.rate": [0.2, 0.4]}, "steps": 3, "samples": 9, "seed": 1}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        xr.testing.assert_equal(hp.sweep(model, executor=executor, **study), hp.sweep(model, **study))


def test_files_are_run_again_with_the_functions_and_summaries_show_numbers(tmp_path):
    result = hp.simulate(voters(start=half_up, parameters={"rate": 0.25}), steps=3, samples=4, seed=1)
    hp.save(result, tmp_path / "run.nc")
    with pytest.raises(hp.InputError, match="is not stored with a result; pass it again"):
        hp.rerun(tmp_path / "run.nc")
    again = hp.rerun(tmp_path / "run.nc", update=adopt, start=half_up, outcomes=OUTCOMES)
    xr.testing.assert_equal(again, result)
    hp.save(result, tmp_path / "run.json")
    assert json.loads((tmp_path / "run.json").read_text())["parameters"]["parameters"] == {"rate": 0.25}


@pytest.mark.parametrize(
    ("start", "colours"),
    [
        (half_up, 2),
        ([0, 1, 2] * 4, 3),
        (np.arange(12) * 100, 12),
        (np.arange(12) / 2, 12),
        ([[0, 1], [1, 1]] * 6, 2),
    ],
)
def test_a_picture_of_the_network_needs_no_functions(start, colours):
    model = voters(start=start, people=12, ties="ring", parameters={"rate": 0}, outcomes={})
    result = hp.simulate(model, steps=1, samples=1, seed=1)
    marks = hp.plot.network(result).collections[-2]
    assert len(np.unique(marks.get_facecolors(), axis=0)) == colours
    plt.close("all")


def test_contacts_give_each_step_its_own_neighbours(tmp_path):
    def add_up(state, person, around):
        others, weights = around.all(person)
        state[person] = len(others), int(weights.sum()), around.draw(person)

    (tmp_path / "met.csv").write_text("time,i,j\n0,0,1\n1,1,2\n")
    model = Custom(
        update=add_up, start=np.full((3, 3), 9), ties=hp.ties.contacts(tmp_path / "met.csv", window=1)
    )
    seen = hp.simulate(model, steps=2, seed=1, record_at=[1, 2]).opinion_history.sel(person=1)
    assert np.unique(seen.sel(step=1), axis=0).tolist() == [[1, 1, 0], [9, 9, 9]]
    assert [1, 1, 2] in seen.sel(step=2).values.tolist()


def test_calibration_finds_a_parameter():
    def tire(state, person, around, rate):
        state[person] *= around.random() >= rate

    model = Custom(update=tire, start=1, people=2000, parameters={"rate": 0.5}, outcomes=OUTCOMES)
    observed = pd.DataFrame({"ups": np.exp(-0.3 * np.array([2, 4]))}, index=[2, 4])
    draws = hp.calibrate(
        model, observed, priors={"parameters.rate": (0.1, 0.6)}, error=0.03, seed=1, draws=100
    )
    assert draws["parameters.rate"].mean() == pytest.approx(0.3, abs=0.02)


def test_named_people_start_by_label_or_by_attribute():
    graph = nx.Graph([("b", "a")])
    nx.set_node_attributes(graph, {"a": 3, "b": 4}, "age")
    for start in ({"a": 3, "b": 4}, pd.Series({"b": 4, "a": 3}), hp.ties.column("age")):
        result = hp.simulate(voters(ties=graph, start=start), steps=0, samples=1)
        assert result.opinion.sel(sample=0, person=["a", "b"]).values.tolist() == [3, 4]


def test_the_rows_of_a_table_go_by_their_labels():
    table = pd.DataFrame({"side": [1, 0], "age": [30, 40]}, index=[1, 0])
    result = hp.simulate(Custom(update=look_around, start=table), steps=0, samples=1)
    assert result.opinion[0].values.tolist() == [[0, 40], [1, 30]]


def test_a_start_for_too_many_people_is_refused_before_it_is_made(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 2**30)
    with pytest.raises(hp.InputError, match="the start of 100,000,000 people needs"):
        hp.simulate(voters(start=lambda generator, k: 1 / 0, people=10**8))
