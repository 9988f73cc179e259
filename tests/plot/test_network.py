import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba
from PIL import Image

import hopinion as hp
from hopinion.plot.style import COLOURS, GREY
from hopinion.ties.layout import layout


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def people(ax):
    """The colour at each place, for the free and for zealots."""
    marks = [found for found in ax.collections if isinstance(found, PathCollection)]
    return [
        dict(zip(map(tuple, mark.get_offsets()), map(tuple, mark.get_facecolors()), strict=False))
        for mark in marks
    ]


def test_people_have_the_colour_of_their_opinion_and_keep_their_labels():
    places = {"$x$": (0, 0), "<b>": (1, 0), (1, 2): (2, 1)}
    society = hp.Society(
        ties=nx.path_graph(places), neurons=400, start={"$x$": 2}, zealots={(1, 2): 1}, rule=lambda *_: None
    )
    ax = hp.plot.network(hp.simulate(society, steps=0, samples=1, seed=1), positions=places)
    assert people(ax) == [{(0, 0): to_rgba(COLOURS[1]), (1, 0): to_rgba(GREY)}, {(2, 1): to_rgba(COLOURS[0])}]
    assert {text.get_text() for text in ax.texts} == {r"\$x\$", "<b>", "(1, 2)"}
    assert [text.get_text() for text in ax.get_legend().texts] == [
        "opinion 1",
        "opinion 2",
        "undecided",
        "zealot",
    ]


def test_a_point_of_a_sweep_shows_the_ties_and_zealots_of_its_own_sample_and_step():
    model = hp.classic.Voter(ties="erdos_renyi(fresh=true)", start=-1, zealots=3)
    options = {"record_every": 1, "record": "opinion", "changes": {2: {"zealots": 0}}}
    point = hp.sweep(model, {"people": [12, 20]}, steps=4, samples=3, seed=1, **options).sel(people=12)
    places = {person: (person, person**2) for person in range(12)}
    ax = hp.plot.network(point, sample=2, step=0, positions=places)
    (lines,) = (found for found in ax.collections if isinstance(found, LineCollection))
    ties = model.ties.build(12, int(point.seed), 2)
    assert {tuple(line[:, 0]) for line in lines.get_segments()} == set(ties.to_networkx().edges)
    assert list(people(ax)[1].values()) == [to_rgba(COLOURS[0])] * 3
    assert not people(hp.plot.network(point, sample=2, step=3))[1]


def test_the_command_draws_a_picture_and_an_animation(cli, tmp_path):
    model = hp.classic.Axelrod(ties="lattice(4)")
    hp.save(
        hp.simulate(model, steps=4, samples=1, seed=1, record_every=2, record="culture"), tmp_path / "a.nc"
    )
    assert cli("plot", tmp_path / "a.nc", "--kind", "network")[0] == 0
    assert cli("plot", tmp_path / "a.nc", "--out", tmp_path / "a.gif")[0] == 0
    with Image.open(tmp_path / "a.gif") as film, Image.open(tmp_path / "a.png") as picture:
        assert (film.n_frames, picture.format) == (3, "PNG")
    assert "step 3 was not recorded" in cli("plot", tmp_path / "a.nc", "--step", 3)[2]


def test_what_was_not_kept_is_named():
    with pytest.raises(hp.InputError, match="record='opinion'"):
        hp.plot.network(hp.simulate(hp.classic.Voter(), samples=1), step=0)
    with pytest.raises(hp.InputError, match="per_person=True"):
        hp.plot.network(hp.sweep(hp.classic.Voter(), {"noise": [0]}, samples=1))


def test_tied_people_are_drawn_close_and_nobody_on_top_of_another():
    ties = hp.ties.from_networkx(
        nx.disjoint_union_all([nx.karate_club_graph(), nx.path_graph(2), nx.empty_graph(3)])
    )
    places = layout(ties, ties)
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    assert distances[ties.arcs()].mean() < 0.6 * distances[:34, :34].mean()
    assert distances[np.triu_indices(39, 1)].min() > 0.01 * distances.max()


def test_a_large_lattice_is_an_image_with_each_person_in_their_place():
    result = hp.simulate(hp.classic.Voter(ties="lattice(101)", zealots={102: 1}), steps=0, samples=1, seed=1)
    ax = hp.plot.network(result)
    (image,) = ax.images
    is_up = (image.get_array() == to_rgba(COLOURS[0])[:3]).all(-1)
    np.testing.assert_array_equal(is_up.ravel(), result.opinion.values[0] > 0)
    assert people(ax) == [{(1, -1): to_rgba(COLOURS[0])}]
    assert list(image.get_extent()) == [-0.5, 100.5, -100.5, 0.5]


def test_a_large_network_that_feels_only_a_sample_of_itself_still_parts_its_groups():
    ties = hp.ties.from_networkx(nx.planted_partition_graph(2, 500, 0.02, 0.0005, seed=1))
    places = layout(ties, ties) @ [1, 1j]
    assert abs(places[:500].mean() - places[500:].mean()) > 2 * places[:500].std()


def test_of_a_repeated_point_only_the_first_sample_is_drawn():
    model = hp.classic.Voter(people=12, zealots=3)
    repeats = hp.sweep(model, {"noise": [0.1, 0.1]}, steps=1, samples=2, seed=1, per_person=True)
    assert people(hp.plot.network(repeats)) == people(hp.plot.network(repeats.isel(noise=0)))
    with pytest.raises(hp.InputError, match="choose one of them with isel"):
        hp.plot.network(repeats, sample=3)
