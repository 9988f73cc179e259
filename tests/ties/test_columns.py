import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import xarray as xr

import hopinion as hp
from hopinion.ties import column

SIDES = {0: 1, 1: 2}
TABLE = "Our class;;\n\nName;Leaning;Openness;Role\nCy;Left;0,25;\nAnn;right;1;leader\nBo;left;0,5;\n"


@pytest.fixture
def graph():
    graph = nx.path_graph(["Cy", "Ann", "Bo"])
    nx.set_node_attributes(graph, {"Ann": 1, "Bo": 0, "Cy": np.int64(0)}, "leaning")
    nx.set_node_attributes(graph, {"Ann": 0.75, "Bo": float("nan"), "Cy": 1.5}, "openness")
    nx.set_node_attributes(graph, "555-0100", "telephone")
    return graph


@pytest.fixture
def table(tmp_path):
    (tmp_path / "people.csv").write_text(TABLE)
    return tmp_path / "people.csv"


def run(model, **options):
    return hp.simulate(model, **{"steps": 3, "samples": 4, "seed": 1, "engine": "plain"} | options)


def test_a_start_from_an_attribute(graph):
    result = run(hp.Society(ties=graph, neurons=400, start=column("leaning", mapping=SIDES)), steps=0)
    assert result.opinion[0].to_series().to_dict() == {"Ann": 2, "Bo": 1, "Cy": 1}
    voters = hp.classic.Voter(ties=graph, start=column("leaning", mapping={0: -1, 1: 1}))
    assert hp.simulate(voters, steps=0).opinion[0].values.tolist() == [1, -1, -1]


def test_columns_of_a_table_are_the_same_as_values_by_label(graph, table):
    by_label = hp.Society(
        ties=graph,
        neurons=64,
        start={"Ann": 2, "Bo": 1, "Cy": 1},
        p={"Ann": 1, "Bo": 0.5, "Cy": 0.25},
        temperature={"Ann": 0.5, "Bo": 0.1, "Cy": 0.1},
        bias={"Ann": [0, 0.2], "Bo": [0.3, 0], "Cy": [0.3, 0]},
        zealots={"Ann": -2},
    )
    by_column = by_label.replace(
        start=column("leaning", table=table, mapping={"left": 1, "right": 2}),
        p={"column": "openness", "table": str(table)},
        temperature=column("leaning", mapping={1: 0.5}, default=0.1),
        bias=column("leaning", mapping={0: [0.3, 0], 1: [0, 0.2]}),
        zealots=column("role", table=table, mapping={"leader": -2}),
    )
    xr.testing.assert_equal(run(by_label).overlap, run(by_column).overlap)


def test_communities_have_an_attribute_at_any_size():
    society = hp.Society(
        ties="communities(fresh=true)",
        people=12,
        neurons=100,
        start=column("community", mapping={1: 2, 2: 1}),
    )
    assert run(society.replace(people=14), steps=0).opinion[1].values.tolist() == [2] * 7 + [1] * 7


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"start": column("leaning")}, "need a mapping"),
        ({"zealots": column("leaning")}, "need a mapping"),
        ({"start": column("leaning", mapping={1: 1})}, "'Bo' has leaning 0, which the mapping lacks"),
        ({"start": column("leaning", mapping={0: 1, 1: 3})}, "start has opinion 3"),
        ({"start": column("leaning", mapping={0: 1, 1: 1.5})}, "start has opinion 1.5"),
        ({"start": column("leening", mapping=SIDES)}, "did you mean 'leaning'"),
        ({"p": column("openness")}, "'Bo' has no 'openness'; give a default"),
        ({"p": column("openness", default=0.5)}, "p of person 'Cy' must be from 0 to 1, not 1.5"),
        ({"p": column("telephone")}, "which is not a number"),
        ({"p": [0.1, 0.2, 0.3]}, "must be given by label"),
        ({"p": {"Ann": 0.1, "Bo": 2}}, "p of person 'Bo' must be from 0 to 1"),
        ({"bias": column("leaning")}, "a value for each of the 2 patterns"),
        ({"zealots": {"Di": 1}}, "zealots: there is no person 'Di'"),
        ({"core": ["Ann", "Di"]}, "core: there is no person 'Di'"),
    ],
)
def test_bad_values(graph, parameters, message):
    with pytest.raises(hp.InputError, match=message):
        hp.Society(ties=graph, **parameters)


def test_a_table_may_hold_more_people_but_no_zealot_who_is_not_in_the_network(table):
    pair = nx.path_graph(["Bo", "Cy"])
    assert hp.Society(ties=pair, p=column("openness", table=table)).people == 2
    with pytest.raises(hp.InputError, match="names 'Ann', who is not in the network"):
        hp.Society(ties=pair, zealots=column("role", table=table, mapping={"leader": 1}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,p\nAnn,1\nAnn,0\n", "line 3 repeats 'Ann'"),
        ("1,0.5\n2,0.5\n", "needs a header"),
        ("id,p,P\nAnn,1,1\n", "two columns"),
    ],
)
def test_bad_tables(tmp_path, text, message):
    (tmp_path / "people.csv").write_text(text)
    with pytest.raises(hp.InputError, match=message):
        column("p", table=tmp_path / "people.csv")


def test_a_result_keeps_the_columns_that_it_used_and_no_others(graph, table, tmp_path):
    society = hp.Society(
        ties=graph, neurons=64, start=column("leaning", mapping=SIDES), p=column("openness", table=table)
    )
    result = run(society)
    hp.save(result, tmp_path / "run.nc")
    table.unlink()
    assert b"555-0100" not in (tmp_path / "run.nc").read_bytes()
    xr.testing.assert_equal(hp.rerun(tmp_path / "run.nc").overlap, result.overlap)


@pytest.mark.parametrize("swept", [False, True])
def test_changes_are_stored_by_content_and_strangers_not_at_all(graph, table, tmp_path, swept):
    table.write_text(TABLE + "Stranger;left;0,125;\n")
    (edges := tmp_path / "later.csv").write_text("Ann,Bo\nBo,Cy\n")
    society = hp.Society(ties=graph, neurons=64, temperature=column("openness", table=table))
    changes = {
        1: {"p": column("leaning", mapping={0: 0.2, 1: 0.9})},
        2: {"ties": edges, "p": {"column": "openness", "table": str(table)}},
        3: {"ties": graph},
    }
    options = {"steps": 4, "samples": 3, "engine": "plain", "changes": changes}
    result = hp.sweep(society, {"start": [1, 2]}, **options) if swept else run(society, **options)
    hp.save(result, tmp_path / "run.nc")
    table.unlink()
    edges.unlink()
    for private in (b"Stranger", b"555-0100", bytes(tmp_path)):
        assert private not in (tmp_path / "run.nc").read_bytes()
    xr.testing.assert_equal(hp.rerun(tmp_path / "run.nc").discord, result.discord)
    with pytest.raises(hp.InputError, match="give the table again"):
        hp.rerun(result, ties=nx.path_graph(["Ann", "Bo", "Stranger"]), changes=None)


def test_a_swept_file_is_labelled_without_its_full_path(tmp_path):
    (tmp_path / "a.csv").write_text("Ann,Bo\n")
    over = {"ties": [tmp_path / "a.csv", f"{tmp_path}/a.csv(directed=true)"]}
    result = hp.sweep(hp.Society(neurons=8), over, steps=0, samples=1, engine="plain")
    assert result.ties.values.tolist() == ["a.csv", "a.csv(directed=true)"]


def test_each_swept_network_brings_its_own_attribute(graph):
    other = graph.copy()
    nx.set_node_attributes(other, 1, "leaning")
    society = hp.Society(ties=graph, neurons=400, start=column("leaning", mapping=SIDES))
    result = hp.sweep(society, {"ties": {"one": graph, "other": other}}, steps=0, samples=1, engine="plain")
    np.testing.assert_allclose(result.share.sel(pattern=2, sample=0), [1 / 3, 1])
    assert json.loads(result.attrs["ties"])["ties = other"]["people"] == 3
    with pytest.raises(hp.InputError, match="does not store the attribute 'leaning'"):
        hp.rerun(result)


def test_ties_and_columns_stored_in_format_1_still_open():
    with pytest.warns(UserWarning, match="stream version 1"):
        result = hp.rerun(Path(__file__).with_name("format-1.nc"), steps=0)
    assert result.opinion[0].to_series().to_dict() == {7: -1, "Zoë": 1, (0, 1): 1}
    assert json.loads(result.attrs["ties"]) == {
        "origin": "",
        "people": 3,
        "ties": 2,
        "directed": True,
        "weighted": True,
        "hear_nobody": 1,
        "dropped": {},
    }


def test_a_total_below_a_table_of_zealots_is_nobody(tmp_path):
    (tmp_path / "held.csv").write_text("id,side\n0,1\n2,1\nTotal,2\n")
    held = hp.ties.column("side", table=tmp_path / "held.csv", mapping={1: 1})
    assert held.values(hp.ties.ring(3).build(), "zealots", 0).tolist() == [1, 0, 1]
