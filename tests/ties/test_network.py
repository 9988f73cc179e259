import pickle
import random
import subprocess
import sys
from itertools import combinations

import hypothesis
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import strategies as st
from scipy import sparse

import hopinion as hp
from hopinion.runs.provenance import decode, encode
from hopinion.ties.field import as_source
from hopinion.ties.generators import GENERATORS


def same_neighbours(first, second):
    one, other = first.neighbours, second.neighbours
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in one.fields)


@pytest.mark.parametrize(
    ("given", "graph"),
    [
        ("complete(5)", nx.complete_graph(5)),
        ("ring(7)", nx.cycle_graph(7)),
        ("ring(2)", nx.path_graph(2)),
        ("ring(1)", nx.empty_graph(1)),
        ("ring(9, degree=4)", nx.circulant_graph(9, [1, 2])),
        ({"kind": "Star", "people": 6}, nx.star_graph(5)),
        ("lattice(4)", nx.grid_2d_graph(4, 4, periodic=True)),
        (hp.ties.lattice(4, periodic=False), nx.grid_2d_graph(4, 4)),
        ("lattice(3, dimensions=3, periodic=false)", nx.grid_graph([3, 3, 3])),
        ("Barabási–Albert(30, degree=6, seed=2)", nx.barabasi_albert_graph(30, 3, 2, nx.complete_graph(7))),
        ("scale_free(30, degree=6, seed=2, founders=star)", nx.barabasi_albert_graph(30, 3, seed=2)),
        ("small-world(30, rewiring=0.5)", nx.watts_strogatz_graph(30, 4, 0.5, seed=0)),
    ],
)
def test_a_named_network_is_the_one_that_networkx_makes(given, graph):
    assert same_neighbours(as_source(given).build(), as_source(graph))
    assert nx.is_isomorphic(as_source(given).to_networkx(), graph)


def test_random_networks_have_the_degree_and_mixing_asked_for():
    for degree in (3, 18):
        assert set(hp.ties.random_regular(20, degree=degree).build().degrees) == {degree}
    # About 7,500 ties: 4.5 standard errors are 5% of their number, and 0.021 of the share.
    assert hp.ties.erdos_renyi(3000, degree=5).build().degrees.mean() == pytest.approx(5, rel=0.05)
    ties = hp.ties.communities(3001, degree=5, groups=3, mixing=0.2).build()
    group, (speakers, listeners) = np.array(ties.notes.attributes["community"]), ties.arcs()
    assert np.bincount(group).tolist() == [0, 1001, 1000, 1000]
    assert ties.degrees.mean() == pytest.approx(5, rel=0.05)
    assert (group[speakers] != group[listeners]).mean() == pytest.approx(0.2, abs=0.021)


@pytest.mark.parametrize("kind", ["ring", "random_regular", "barabasi_albert", "small_world"])
@pytest.mark.parametrize("degree", [2, 4, 6])
def test_small_networks_have_exactly_the_degree_asked_for_or_are_refused(kind, degree):
    for people in range(3, 13):
        if people > degree:
            assert GENERATORS[kind](people, degree=degree).build().degrees.mean() == degree
        else:
            with pytest.raises(hp.InputError, match="need more than"):
                GENERATORS[kind](people, degree=degree).build()


@pytest.mark.parametrize("kind", ["erdos_renyi", "communities"])
def test_small_random_networks_have_the_degree_on_average(kind):
    source = GENERATORS[kind](7, degree=2, fresh=True)
    means = [source.build(sample=sample).degrees.mean() for sample in range(400)]
    # 4.5 standard errors. Dividing by k for k - 1 would be 0.29 short.
    assert np.mean(means) == pytest.approx(2, abs=0.14)


@pytest.mark.parametrize("generator", GENERATORS.values(), ids=GENERATORS)
def test_a_default_is_stored_as_if_it_had_been_given(generator):
    source = generator(12)
    assert repr(encode(source, {})) == repr(encode(generator(**dict(source)), {}))


def test_a_rerun_on_a_random_network_is_identical():
    result = hp.simulate(hp.classic.Voter(ties=hp.ties.erdos_renyi(12)), steps=2, samples=2, seed=1)
    xr.testing.assert_identical(hp.rerun(result), result)


def test_a_stored_scale_free_network_without_founders_grew_from_a_star():
    stored = {"$": "barabasi_albert", "people": 30, "degree": 4, "fresh": False, "seed": 0, "largest": False}
    assert decode(stored, {}).build() == as_source(nx.barabasi_albert_graph(30, 2, seed=0))


def test_a_random_network_is_fixed_unless_fresh():
    fixed, fresh = hp.ties.erdos_renyi(), hp.ties.erdos_renyi(fresh=True)
    assert fixed.build(30, 1, 0) == fixed.build(30, 2, 5) != fixed.replace(seed=1).build(30, 1, 0)
    assert fresh.build(30, 1, 0) == fresh.build(30, 1, 0)
    assert fresh.build(30, 1, 1) != fresh.build(30, 1, 0) != fresh.build(30, 2, 0)


def test_the_largest_component_of_a_random_network_keeps_its_labels():
    whole = hp.ties.erdos_renyi(60, degree=1.5)
    model = hp.classic.Voter(ties=whole.replace(largest=True))
    labels = hp.simulate(model, samples=1).person.values
    assert set(labels) == max(nx.connected_components(whole.to_networkx()), key=len)


def test_the_way_a_graph_was_built_changes_nothing():
    graph = nx.karate_club_graph()
    backwards = nx.Graph(list(graph.edges(data=True))[::-1])
    matrix = nx.to_scipy_sparse_array(graph)
    doubled = nx.MultiGraph([*graph.edges(data=True)] * 2)
    entries = matrix.tocoo()
    repeated = sparse.coo_array((np.tile(entries.data, 2), np.tile(entries.coords, 2)))
    others = (backwards, graph.to_directed(), nx.relabel_nodes(graph, str), doubled, matrix, matrix.toarray())
    for other in (*others, repeated, sparse.dok_matrix(matrix)):
        assert same_neighbours(as_source(other), as_source(graph))
    assert as_source(matrix) == as_source(graph)


def test_a_tie_from_u_to_v_makes_v_hear_u():
    for given in (
        nx.DiGraph([(0, 1, {"weight": 1e-30}), (2, 1, {"weight": 2e-30}), (1, 0, {"weight": 5})]),
        np.array([[0, 1e-30, 0], [5, 0, 0], [0, 2e-30, 0]]),
    ):
        ties = as_source(given).neighbours
        assert (ties.first.tolist(), ties.last.tolist(), ties.sources.tolist()) == (
            [0, 1, 3],
            [1, 3, 3],
            [1, 0, 2],
        )
        np.testing.assert_allclose(ties.cumulative, [5, 1e-30, 3e-30])


def test_weights_that_are_equal_for_each_listener_need_no_weighted_draws():
    assert not len(as_source(np.array([[0, 2, 0], [3, 0, 5], [0, 2, 0]])).neighbours.weights)
    assert len(as_source(np.array([[0, 2, 0], [3, 0, 5], [0, 4, 0]])).neighbours.weights) == 4


def test_signs_come_from_graphs_and_matrices_and_go_back_out():
    matrix = np.array([[0, -2, 1], [-2, 0, 0.5], [1, 0.5, 0]])
    ties = as_source(matrix)
    assert ties == as_source(nx.from_numpy_array(matrix))
    assert (ties.hostile == (matrix[ties.arcs()] < 0)).all()
    assert ties.report()["hostile"] == 1
    np.testing.assert_array_equal(nx.to_numpy_array(ties.to_networkx()), matrix)
    assert len(as_source(abs(matrix)).hostile) == len(ties.among(np.array([False, True, True])).hostile) == 0


def test_without_weights_foes_stay_foes():
    graph = nx.Graph([(0, 1, {"weight": -3}), (1, 2, {"weight": 2, "sign": -1}), (2, 3, {"weight": 5})])
    assert hp.ties.from_networkx(graph).weights.tolist() == [-3, -3, -2, -2, 5, 5]
    assert hp.ties.from_networkx(graph, weight=False).weights.tolist() == [-1, -1, -1, -1, 1, 1]
    assert hp.ties.from_networkx(graph, signed=False).weights.tolist() == [3, 3, 2, 2, 5, 5]
    assert hp.ties.from_matrix([[0, -3], [2, 0]], weight=False).weights.tolist() == [1, -1]


@hypothesis.given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(-2, 3))), st.booleans()
)
def test_repeats_add_up_as_in_networkx(ties, directed):
    graph = nx.empty_graph(5, nx.MultiDiGraph if directed else nx.MultiGraph)
    graph.add_weighted_edges_from(ties)
    summed = hp.ties.from_networkx(graph, repeats="sum").to_networkx()
    np.testing.assert_array_equal(nx.to_numpy_array(summed), nx.to_numpy_array(graph) * (1 - np.eye(5)))


def test_hostile_communities_are_the_same_network_with_foes_between_the_groups():
    friendly = hp.ties.communities(30, groups=3, mixing=0.3)
    ties = friendly.replace(hostile=True).build()
    group, (speakers, listeners) = np.array(ties.notes.attributes["community"]), ties.arcs()
    np.testing.assert_array_equal((speakers, listeners), friendly.build().arcs())
    np.testing.assert_array_equal(ties.weights, np.where(group[speakers] == group[listeners], 1, -1))


def test_among_cuts_all_other_ties():
    members = np.array([True, False, True, True, False])
    for source in (hp.ties.complete(5), hp.ties.ring(5)):
        expected = source.to_networkx().subgraph([0, 2, 3]).edges
        assert set(source.build().among(members).to_networkx().edges) == set(expected)
    assert hp.ties.complete(5).build().among(members).neighbours.clique


def test_people_are_found_by_their_labels_or_by_how_those_are_typed():
    ties = as_source(nx.path_graph([(0, 1), "Zoë", 7, 2.5]))
    assert ties.labels == (2.5, 7, "Zoë", (0, 1))
    assert [ties.index(label) for label in ("2.5", "7", np.int64(7), "Zoe\u0308", "(0,1)", (0, 1))] == [
        0,
        1,
        1,
        2,
        3,
        3,
    ]
    assert ties.per_person({"7": 0.5}, "p", 0).tolist() == [0, 0.5, 0, 0]
    for value, message in (
        ([1, 2, 3, 4], "must be given by label"),
        ({7: 1}, "no value for person 2.5"),
        ({"Bo": 1}, "no person 'Bo'"),
        ({7: 1, "7": 2}, "twice"),
    ):
        with pytest.raises(hp.InputError, match=message):
            ties.per_person(value, "p")


@pytest.mark.parametrize(
    "given", ["communities(20, fresh=true)", nx.grid_2d_graph(2, 3), nx.les_miserables_graph()]
)
def test_ties_survive_storing_and_pickling(given):
    source, arrays = as_source(given), {}
    assert decode(encode(source, arrays), arrays) == source == pickle.loads(pickle.dumps(source))


def test_later_edits_to_a_graph_do_not_reach_the_model():
    graph = nx.path_graph(4)
    model = hp.classic.Voter(ties=graph)
    graph.add_edge(0, 9)
    assert (model.people, model.ties.count) == (4, 3)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("rign", "did you mean 'ring'"),
        ("rign(10)", "did you mean 'ring'"),
        ("ring(degre=4)", "did you mean 'degree'"),
        ("ring(degree=3)", "multiple of 2"),
        ("ring(degree=__import__('os'))", "degree must be a number"),
        ("ring(5)", "people is 11, but the ties join 5"),
        ("lattice", "11 people do not fill a lattice"),
        ("regular(degree=3)", "cannot all have 3 ties"),
        ("erdos_renyi(degree=11)", "need more than 11 people"),
        ("erdos_renyi(largest=true)", "largest needs"),
        ("communities(degree=9, mixing=0)", "too small"),
        ("absent.csv", "cannot read 'absent.csv': No such file"),
        ({"degree": 3}, "must have a"),
        (3, "must be the name of a network"),
        (np.ones((2, 3)), "must be square"),
        (pd.DataFrame({"source": [1, 2], "target": [2, 3]}), "networkx.from_pandas_edgelist"),
        ([(0, 1), (1, 2)], "networkx.Graph.pairs."),
        (np.full((2, 2), -np.inf), "must be a number within"),
        ("ring(degree=12)", "need more than 12 people, not 11"),
        (nx.Graph(), "no people"),
        (nx.Graph([("a", "b", {"weight": "much"})]), "from 'a' to 'b' has weight 'much'"),
        (nx.MultiGraph([(0, 1, {"weight": 1}), (0, 1, {"weight": 2})]), "has weight 1.0, but"),
        (nx.Graph([(frozenset(), 1)]), "label must be"),
    ],
)
def test_bad_ties(given, message):
    with pytest.raises(hp.InputError, match=message):
        hp.classic.Voter(people=11, ties=given)


def test_bad_arguments_of_the_functions():
    for call, message in (
        (lambda: hp.ties.small_world(10, 4, 0.1), "only its first parameter"),
        (lambda: hp.ties.from_networkx(np.eye(2)), "a NetworkX graph, not ndarray"),
        (lambda: hp.ties.from_matrix([[0, 1], [1]]), "must be square"),
    ):
        with pytest.raises(hp.InputError, match=message):
            call()


def test_a_standard_network_reports_too():
    assert hp.ties.ring(10).report()["ties"] == 10


@pytest.mark.parametrize(("people", "degree"), [(1, 0), (7, 0), (7, 6), (2, 0.5), (40, 30), (3000, 5)])
def test_random_pairs_are_those_of_networkx(people, degree):
    graph = nx.fast_gnp_random_graph(people, degree / max(people - 1, 1), 3)
    assert hp.ties.erdos_renyi(people, degree=degree, seed=3).build() == as_source(graph)


def test_a_chance_too_small_for_floats_is_none():
    assert hp.ties.erdos_renyi(50, degree=1e-20).build().count == 0


def test_communities_are_those_that_stored_results_mean():
    draws, sizes = random.Random(5), {0: 11, 11: 10, 21: 10}
    graph = nx.fast_gnp_random_graph(31, 31 * 6 * 0.25 / 640, draws)
    nx.set_edge_attributes(graph, -1, "weight")
    for first, size in sizes.items():
        graph.remove_edges_from(combinations(range(first, first + size), 2))
        inside = nx.fast_gnp_random_graph(size, 31 * 6 * 0.75 / 290, draws)
        graph.add_edges_from((first + u, first + v) for u, v in inside.edges)
    ties = hp.ties.communities(31, degree=6, groups=3, mixing=0.25, hostile=True, seed=5).build()
    assert ties == as_source(graph)
    assert ties.notes.attributes["community"] == [1] * 11 + [2] * 10 + [3] * 10


def test_many_small_networks_are_each_made_once(monkeypatch):
    recipes = [hp.ties.ring(people) for people in range(3, 40)]
    first = [recipe.build() for recipe in recipes]
    assert all(recipe.build() is ties for recipe, ties in zip(recipes, first, strict=True))
    monkeypatch.setattr("hopinion.ties.generators.base._KEPT_BYTES", 0)
    last = hp.ties.ring(12345).build()
    assert hp.ties.ring(12345).build() is last and recipes[0].build() is not first[0]


def test_a_network_that_cannot_fit_is_refused():
    with pytest.raises(hp.InputError, match="of memory"):
        hp.ties.erdos_renyi(10**9, degree=1000).build()


def test_complete_ties_import_no_heavy_library():
    code = (
        "import sys, hopinion as hp; hp.ties.complete(10**6).build().degrees;"
        "assert not {'scipy', 'pandas', 'networkx', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_sparse_matrix_of_a_vast_shape_is_refused():
    with pytest.raises(hp.InputError, match="a network of 1,000,000,000,000 people needs"):
        hp.ties.from_matrix(sparse.coo_array(([1], ([0], [1])), (10**12, 10**12)))
