"""Pictures of hostile ties, of ties that move, and of private and learned patterns."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba
from PIL import Image

import hopinion as hp
from hopinion.plot.network import moving_network
from hopinion.plot.style import COLOURS
from hopinion.ties.layout import layout, moving_layout

CAMPS = hp.Society(
    ties="random_regular(90, degree=6)", neurons=256, p=0.7, tolerance=0.3, unfollow=1, start=[1, 2] * 45
)
PLACES = {person: (person, person**2) for person in range(90)}


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def run(society=CAMPS, **options):
    return hp.simulate(society, **{"steps": 20, "samples": 2, "seed": 1} | options)


def lines(ax):
    """The pairs that each kind of line joins, where people stand at `PLACES`."""
    return [
        {tuple(line[:, 0]) for line in found.get_segments()}
        for found in ax.collections
        if isinstance(found, LineCollection)
    ]


def legend(ax):
    return [text.get_text().strip() for text in ax.get_legend().texts]


def test_hostile_ties_are_drawn_apart_from_the_others_and_keep_their_ends_apart():
    society = hp.Society(ties="communities(90, degree=6, mixing=0.5, hostile=true)", neurons=128)
    ax = hp.plot.network(run(society), positions=PLACES)
    edges = society.ties.to_networkx().edges(data="weight")
    assert lines(ax) == [{(u, v) for u, v, weight in edges if weight == sign} for sign in (1, -1)]
    assert legend(ax)[-1] == "hostile tie"
    ties = society.ties.build()
    lengths = np.linalg.norm(np.subtract(*layout(ties, ties)[np.array(ties.arcs())]), axis=1)
    assert lengths[ties.hostile].mean() > 2 * lengths[~ties.hostile].mean()


@pytest.mark.parametrize("step", [None, 10])
def test_a_picture_has_the_ties_of_its_sample_and_step(step):
    result = run(record_ties=[10, 20], record_every=10, record="opinion")
    ax = hp.plot.network(result, sample=1, step=step, positions=PLACES)
    assert lines(ax) == [set(hp.ties_at(result, step, 1).edges)]


@pytest.mark.parametrize(
    ("changes", "known"),
    [
        ({}, [0]),
        ({0: {"unfollow": 0}, 10: {"unfollow": 1}}, [0, 5, 10]),
        ({5: {"unfollow": 0}}, [0]),
        ({5: {"unfollow": 0}, 10: {"ties.seed": 1}}, [0, 15, 20]),
        ({0: {"tolerance": 1}}, [0, 5, 10, 15, 20]),
    ],
)
def test_the_given_ties_are_drawn_only_while_they_hold(changes, known):
    options = {"changes": changes, "record_every": 5, "record": "opinion"}
    result, truth = run(**options), run(**options, record_ties="0:20:5")
    for step in range(0, 21, 5):
        if step in known:
            drawn = lines(hp.plot.network(result, step=step, positions=PLACES))
            assert drawn == [{(u, v) for u, v in hp.ties_at(truth, step).edges if u < v}]
        else:
            with pytest.raises(hp.InputError, match=f"step {step} were not kept; run it with record_ties"):
                hp.plot.network(result, step=step)


def test_nobody_can_unfollow_on_complete_ties():
    assert lines(hp.plot.network(run(hp.Society(neurons=128, tolerance=0.3, unfollow=1))))


def test_the_picture_that_fits(tmp_path):
    assert hp.plot.auto(run(record_ties=True, record_every=5)).get_title() == "step 20"
    assert hp.plot.auto(run(record_ties=[0, 7], record_every=5, record="opinion")).get_title() == "step 7"
    assert hp.plot.auto(run(record_ties=0, record_every=5)).get_ylabel() == "overlap"
    stopped = run(record_ties=True, until="discord < 0.3", steps=100)
    assert hp.plot.auto(stopped).get_title() == f"step {stopped.stop_step[0].item():.0f}"
    unkept = run(record_every=5, record="opinion")
    assert "step" not in hp.plot.auto(unkept).get_title()
    with pytest.raises(hp.InputError, match="an animation needs record_ties"):
        hp.plot.animate(unkept, tmp_path / "a.gif")


def test_the_command_draws_a_point_of_a_sweep_without_opinions(cli, tmp_path):
    result = hp.sweep(CAMPS, {"unfollow": [0, 1]}, steps=8, samples=1, seed=1, record_ties=[0, 4, 8])
    hp.save(result, tmp_path / "a.nc")
    assert cli("plot", tmp_path / "a.nc", "--at", "unfollow=1", "--step", 4)[0] == 0
    assert cli("plot", tmp_path / "a.nc", "--at", "unfollow=1", "--out", tmp_path / "a.gif")[0] == 0
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames == 3
    assert legend(hp.plot.auto(result.sel(unfollow=1))) == ["opinion not recorded"]


def test_an_animation_draws_the_camps_apart_in_small_moves():
    result = run(steps=80, record_ties="0:80:2", record_every=2, record="opinion")
    ax, steps, show = moving_network(result, 0)
    frames = []
    for step in steps:
        show(step)
        frames.append(next(each for each in ax.collections if isinstance(each, PathCollection)).get_offsets())
    places = np.array(frames) @ [1, 1j]
    apart = abs(places[:, ::2].mean(axis=1) - places[:, 1::2].mean(axis=1)) / places.std(axis=1)
    assert apart[0] < 0.5 < 1.5 < apart[-1]
    assert abs(np.diff(places, axis=0)).mean(axis=1).max() < 0.25 * places.std()
    networks = [hp.ties.from_networkx(hp.ties_at(result, step)) for step in steps[:3]]
    afresh = np.array([layout(ties, ties) for ties in networks]) @ [1, 1j]
    assert abs(np.diff(afresh - afresh.mean(), axis=0)).mean(axis=1).max() > 0.5 * afresh.std()


def test_a_layout_holds_still_while_the_ties_do():
    ties = CAMPS.ties.build()
    first, second = moving_layout([ties, ties])
    assert (first == second).all()


def test_private_and_learned_patterns_are_shown_with_their_people():
    def tiles(ax):
        return np.array([image.get_array().ravel() for image in ax.images]).reshape(-1, 3, 100)

    society = hp.Society(people=3, neurons=100, memory_noise=0.3)
    private = run(society, record_states=20)
    expected = [*private.stored_pattern[0].transpose("pattern", ...), private.state[0, 0]]
    assert (tiles(hp.plot.states(private)) == expected).all()
    learned = run(society.replace(plasticity=0.2), record_states=[0, 20])
    by_step = zip(
        learned.state[0], learned.learned_pattern[0].transpose(..., "person", "neuron"), strict=True
    )
    assert (tiles(hp.plot.states(learned)) == [row for state, own in by_step for row in (state, *own)]).all()


def test_beliefs_are_coloured_by_leaning_or_by_one_of_them(cli, tmp_path):
    def colours(ax):
        return next(each for each in ax.collections if isinstance(each, PathCollection)).get_facecolors()

    mind = hp.Hopfield([[0, 0.2], [0.2, 0]], names=["tax", "$aid$"])
    result = run(hp.Beliefs(mind=mind, ties="ring(30)"), record_states=[0, 10], changes={5: {"pressure": 1}})
    yes, no = (to_rgba(colour) for colour in COLOURS[:2])
    ax = hp.plot.network(result, step=10, belief="$aid$")
    held = result.state.sel(sample=0, state_step=10)
    assert list(map(tuple, colours(ax))) == [yes if value > 0 else no for value in held.sel(belief="$aid$")]
    assert legend(ax) == [r"yes: \$aid\$", r"no: \$aid\$"]
    for ax, leaning in (
        (hp.plot.auto(result), held.mean("belief")),
        (hp.plot.network(result), result.leaning[0]),
    ):
        for value, colour in (1, yes), (-1, no):
            assert (np.isclose(colours(ax), colour).all(axis=1) == (leaning == value)).all()
    hp.save(result, file := tmp_path / "a.nc")
    assert cli("plot", file, "--belief", "tax")[0] == cli("plot", file, "--step", 0)[0] == 0
    assert cli("plot", file, "--belief", "tax", "--out", tmp_path / "a.gif")[0] == 0
    assert cli("plot", file, "--out", tmp_path / "b.gif")[0] == 0
    assert "did you mean 'tax'" in cli("plot", file, "--belief", "taxx")[2]
    with pytest.raises(hp.InputError, match="not of the society model"):
        hp.plot.network(run(), belief="tax")
