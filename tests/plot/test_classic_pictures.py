"""Pictures of real opinions, and of the ties of a classic model that have moved."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import hopinion as hp
from hopinion.classic import Deffuant, HegselmannKrause, MultiVoter
from hopinion.plot.style import SCALE


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def test_real_opinions_are_drawn_over_time_until_soon_after_the_freeze(tmp_path):
    result = hp.simulate(HegselmannKrause(start=[0, 0.2, 0.9]), steps=500, samples=1, record_every=1)
    (lines,) = hp.plot.auto(result).collections
    expected = [[0, 0.1, 0.1, 0.1], [0.2, 0.1, 0.1, 0.1], [0.9] * 4]
    np.testing.assert_allclose(np.array(lines.get_segments())[..., 1], expected)
    hp.plot.animate(result, tmp_path / "a.gif", kind="trajectories")
    assert Image.open(tmp_path / "a.gif").n_frames == 4


def test_real_opinions_colour_the_network_and_a_zealot_on_zero_is_marked():
    model = Deffuant(ties="ring", start=[0.3, 0.6, 0.9, 1], zealots={0: 0})
    free, zealots = hp.plot.network(hp.simulate(model, steps=0, samples=1)).collections[-2:]
    np.testing.assert_allclose(free.get_facecolors(), SCALE([0.6, 0.9, 1.0]))
    np.testing.assert_allclose(zealots.get_facecolors(), SCALE([0.0]))


def test_rewired_ties_are_drawn_as_they_stand_and_many_opinions_differ_in_colour():
    model = MultiVoter(people=60, ties="ring(degree=4)", opinions=12, rewire=0.9)
    result = hp.simulate(model, samples=1, seed=1, record_ties=True)
    lines, people, _ = hp.plot.network(result, positions={j: (j, j**2) for j in range(60)}).collections
    drawn = [tuple(sorted(segment[:, 0])) for segment in lines.get_segments()]
    assert sorted(drawn) == sorted((u, v) for u, v in hp.ties_at(result).edges if u < v)
    assert len(np.unique(people.get_facecolors(), axis=0)) == len(np.unique(result.opinion)) > 8
    with pytest.raises(hp.InputError, match="run it with record_ties=True"):
        hp.plot.network(hp.simulate(model, samples=1))


def test_the_shares_of_too_many_opinions_for_curves_become_a_heat_map():
    result = hp.simulate(MultiVoter(people=60, opinions=40), steps=2, samples=3, seed=1, record_every=1)
    (cells,) = hp.plot.auto(result).collections
    np.testing.assert_allclose(
        cells.get_array(), result.share_history.mean("sample").transpose("choice", "step")
    )
