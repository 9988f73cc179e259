from pathlib import Path
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
import toy
from PIL import Image
from toy import Toy

import hopinion as hp
from hopinion.plot import gif, recordings
from hopinion.plot.network import moving_network
from hopinion.plot.selection import at

P = np.linspace(1, 0, 8)


@pytest.fixture(autouse=True)
def _toy_in_empty_folder(monkeypatch, tmp_path):
    toy.register(monkeypatch)
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def recorded():
    society = hp.Society(people=2, neurons=64, p=0.8)
    return hp.simulate(society, steps=4, samples=2, seed=1, record_every=1, record_states=[0, 2, 4])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_curves_show_the_summary_with_its_bands_and_theory():
    result = hp.sweep(Toy(), {"people": [2, 3], "p": P}, samples=20, seed=1)
    ax = plt.subplots()[1]
    assert hp.plot.auto(result, ax=ax) is ax
    assert legend(ax) == ["people = 2", "people = 3", "exact", "fair"]
    expected = hp.summarize(result).xs((3, "all_up"), level=["people", "outcome"]).sort_index()
    np.testing.assert_array_equal(ax.lines[1].get_xydata(), np.c_[expected.index, expected["mean"]])
    assert set(ax.collections[1].get_paths()[0].vertices[:, 1]) == {*expected["low"], *expected["high"]}
    np.testing.assert_allclose(ax.lines[3].get_ydata(), ax.lines[3].get_xdata() ** 3)


def test_a_mean_time_comes_with_the_share_that_had_not_got_there():
    result = hp.sweep(Toy(), {"p": P, "people": [3, 5]}, samples=20, seed=1)
    never = result.majority.isnull().mean("sample").sortby("p")
    twin = hp.plot.curves(result, "majority").figure.axes[1]
    np.testing.assert_allclose(twin.lines[0].get_ydata(), never.sel(people=3))
    sizes = hp.plot.heatmap(result, "majority").collections[1].get_sizes()
    np.testing.assert_allclose(sizes / sizes.max(), never.values[::-1].ravel())
    texts = hp.plot.outcomes(result.sel(p=0, people=3)).texts
    assert texts[-1].get_text() == "not reached by the last step in 100.0% (20 of 20)"


def test_two_long_axes_make_a_heat_map_with_gaps_where_nothing_was_run():
    hp.sweep(Toy(), {"p": P, "people": range(2, 9)}, samples=1, seed=1, out="a.nc", shard="1/2")
    result = hp.load("a.nc")
    ax = hp.plot.auto(result, "draw")
    drawn = ax.collections[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(drawn, result.draw.sortby("p").isel(sample=0).T)
    assert ax.get_title("right") == "unfinished: 28 of 56 samples"


def test_lists_names_scales_and_panels():
    listed = hp.sweep(Toy(), [{"p": 0.1}, {"p": 0.5}, {"p": 0.9}, {"p": 0.9, "people": 3}], samples=2)
    assert [len(line.get_xdata()) for line in hp.plot.auto(listed, "draw").lines] == [3, 1]
    named = hp.plot.auto(hp.sweep(Toy(), {"weights": {r"$\oops$": np.ones(1), "b": np.ones(2)}}, samples=2))
    hp.plot.save(named, "named.svg")
    assert hp.plot.auto(hp.sweep(Toy(), {"steps": [10, 100, 1000]}, samples=2)).get_xscale() == "log"
    many = hp.sweep(Toy(), {"p": P, "people": [2, 3, 4], "steps": [1, 2, 3]}, samples=1)
    assert [ax.get_title("left") for ax in hp.plot.auto(many).figure.axes] == [
        f"steps = {n}" for n in (1, 2, 3)
    ]


def test_recordings_show_the_chosen_sample(recorded):
    lines = hp.plot.trajectories(recorded, sample=1).lines
    np.testing.assert_array_equal(
        lines[1].get_ydata(), recorded.overlap_history.sel(sample=1, person=1, pattern=1)
    )
    images = [image.get_array() for image in hp.plot.states(recorded, sample=1).images]
    expected = [*recorded.stored_pattern[1].values, *recorded.state[1].values.reshape(6, 64)]
    np.testing.assert_array_equal(images, np.reshape(expected, (8, 8, 8)))


def test_any_label_makes_a_valid_svg():
    labels = {"bell\a": np.ones(1), "null\0\t\x1b\ufffe <&>": np.ones(2)}
    result = hp.sweep(Toy(), {"weights": labels, "p": [0.1, 0.2]}, samples=2)
    for x in ("p", "weights"):
        hp.plot.save(hp.plot.curves(result, x=x), "a.svg")
        assert ElementTree.parse("a.svg").getroot().tag.endswith("svg")


def test_a_picture_replaces_only_a_picture(recorded):
    for name, write in (
        ("a.png", lambda: hp.plot.save(hp.plot.auto(recorded), "a.png")),
        ("a.gif", lambda: hp.plot.animate(recorded, "a.gif")),
    ):
        write()
        write()
        Path(name).write_text("mine")
        with pytest.raises(hp.InputError, match="not a picture"):
            write()
        assert Path(name).read_text() == "mine"


def test_theory_is_not_drawn_over_a_changed_society():
    pair, over = hp.Society(people=2, neurons=100), {"p": [0.1, 0.5]}
    assert legend(hp.plot.curves(hp.sweep(pair, over, steps=2, samples=2))) == ["N → ∞"]
    heated = hp.sweep(pair, over, steps=2, samples=2, changes={1: {"temperature": 2}})
    assert hp.plot.curves(heated).get_legend() is None


def test_the_command_writes_each_format(cli, recorded):
    hp.save(recorded, "run.nc")
    assert cli("plot", "run.nc")[0] == 0 and Image.open("run.png").format == "PNG"
    assert cli("plot", "run.nc", "--kind=trajectories", "--out=a.pdf")[0] == 0
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")
    assert cli("plot", "run.nc", "--out=a.gif")[0] == 0 and Image.open("a.gif").n_frames == 3
    hp.plot.animate(recorded.drop_vars("state"), "b.gif")
    assert Image.open("b.gif").n_frames == 5


def test_the_command_names_what_it_cannot_draw(cli):
    hp.sweep(Toy(), {"p": [0.1, 0.2], "people": [2, 3]}, samples=2, out="a.nc")
    assert cli("plot", "a.nc", "--at", "people=3", "--out=a.svg")[0] == 0
    for flag, message in {
        "--outcome=drw": "did you mean 'draw'",
        "--at=people=7": "unknown value of people",
        "--at=people": "takes NAME=VALUE",
        "--at=p=0.1,people=2": "unknown value of p",
        "--x=steps": "unknown varying parameter",
        "--kind=states": "run it with record_states",
        "--out=a.txt": "ends in .png",
    }.items():
        status, _, err = cli("plot", "a.nc", flag)
        assert status == 2 and message in err


def test_values_are_chosen_as_they_are_typed(cli):
    result = hp.sweep(Toy(), {"p": np.linspace(0, 1, 11), "people": [2, 3]}, samples=2, out="a.nc")
    assert at(result, {"p": [0.7, 0.3], "people": 3}).p.values.tolist() == pytest.approx([0.3, 0.7])
    assert cli("plot", "a.nc", "--at=p=0.3,0.7")[0] == 0


def test_one_outcome_of_one_model_gets_the_picture_that_it_allows():
    options = {"steps": 9, "samples": 9, "seed": 1, "record_every": 3, "record": "share"}
    result = hp.simulate(hp.Society(people=2, neurons=64), **options)
    assert hp.plot.auto(result, "share[2]").get_xlabel() == "step"
    assert hp.plot.auto(result, "consensus_step").get_ylabel().startswith("before step of first consensus")
    for outcome in ("consensus", "magnetization[2]"):
        (bar,) = hp.plot.auto(result, outcome).patches
        assert bar.get_width() == pytest.approx(hp.summarize(result).loc[outcome, "mean"])
    assert (
        hp.plot.auto(result.where(result.sample < 4), "share").get_title("right") == "chosen: 4 of 9 samples"
    )


def test_times_and_counts_are_written_with_their_intervals():
    result = hp.simulate(hp.Society(people=3, core=3, neurons=64), steps=50, samples=30, seed=1)
    ax, table = hp.plot.outcomes(result), hp.summarize(result)
    texts = dict(zip(table.index, (text.get_text() for text in ax.texts), strict=True))
    for name, form in (("consensus_step", "{:.3g} steps"), ("core_undecided", "{:.3g}")):
        assert texts[name] == (form + " ({:.3g} to {:.3g})").format(*table.loc[name, ["mean", "low", "high"]])


def test_a_long_legend_stays_in_the_picture():
    names = {f"a rather long name, number {number}": np.ones(number) for number in range(1, 9)}
    ax = hp.plot.curves(hp.sweep(Toy(), {"p": P, "weights": names}, samples=2))
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().width < ax.figure.bbox.width


@pytest.mark.parametrize("make", [recordings.moving_states, moving_network])
def test_a_frame_of_an_animation_is_the_picture_of_its_step(make):
    society = hp.Society(ties="ring(9)", neurons=64, zealots=1, memory_noise=0.2, plasticity=0.2)
    options = {
        "record_every": 2,
        "record": "opinion",
        "record_states": [0, 2, 4],
        "changes": {2: {"ties": "star"}},
    }
    result = hp.simulate(society, steps=4, samples=1, seed=1, **options)
    film, frames = make(result, 0), []
    for frame in gif._frames(film):
        film.ax.figure.canvas.draw()  # all of it, where a frame draws only what changes
        np.testing.assert_array_equal(frame, np.asarray(film.ax.figure.canvas.buffer_rgba())[..., :3])
        frames.append(frame.tobytes())
    assert len(set(frames)) == 3
    if make is recordings.moving_states:
        film.show(2)
        ax = hp.plot.states(result, step=2)
        np.testing.assert_array_equal(*([image.get_array() for image in one.images] for one in (film.ax, ax)))
        assert [text.get_text() for text in film.ax.texts] == [text.get_text() for text in ax.texts]


def test_a_wrong_call_is_told_what_to_do(recorded):
    voters = hp.simulate(hp.classic.Voter(people=5), steps=2, samples=1, record_every=1)
    single = hp.simulate(hp.hopfield.Retrieval(neurons=50), steps=1, samples=1)
    for call, advice in (
        (lambda: hp.plot.animate(voters, "a.gif"), "record='opinion'"),
        (lambda: hp.plot.animate(recorded, "a.gif", fps="8"), "fps must"),
        (lambda: hp.plot.network(single), "no people and ties"),
        (lambda: hp.plot.states(recorded.isel(sample=[1])), "from 1 to 1"),
        (lambda: hp.plot.curves(recorded, ["consensus", "discord"]), "unknown outcome"),
        (lambda: hp.plot.save("a.png", hp.plot.auto(recorded)), "save takes the axes"),
    ):
        with pytest.raises(hp.InputError, match=advice):
            call()


def test_a_users_name_stays_whole_on_an_axis():
    mind = hp.Hopfield(np.zeros((1, 1)), names=["my_history_mean"])
    result = hp.sweep(hp.Beliefs(mind=mind, people=3), {"p": [0, 1]}, steps=2, average_from=0, samples=2)
    label = hp.plot.curves(result, "activity_mean[my_history_mean]").get_ylabel()
    assert label == "activity[my_history_mean] (mean over time and samples)"


def test_a_legend_of_two_rows_leaves_room_for_the_title():
    society = hp.Society(ties=hp.ties.random_regular(100, degree=6), neurons=512, tolerance=0.3, unfollow=0.5)
    steps = range(0, 241, 8)
    result = hp.simulate(
        society, steps=240, samples=1, seed=1, record_at=steps, record="opinion", record_ties=steps
    )
    film = moving_network(result, 0)
    assert np.asarray(next(gif._frames(film)))[0].min() == 255
    assert film.ax.title.get_window_extent().y1 < film.ax.figure.bbox.y1


def test_a_design_is_refused_as_a_heat_map():
    design = [{"noise": noise, "up": up} for noise, up in np.random.default_rng(1).random((1100, 2))]
    result = hp.sweep(hp.classic.Voter(people=2), design, steps=0, samples=1)
    with pytest.raises(hp.InputError, match="scatter draws the points of a design"):
        hp.plot.heatmap(result)


def test_of_many_people_only_some_trajectories_are_drawn_and_a_note_says_so():
    result = hp.simulate(hp.Society(people=1001, neurons=8), steps=1, samples=1, seed=1, record_every=1)
    ax = hp.plot.trajectories(result)
    assert [len(lines.get_segments()) for lines in ax.collections] == [1000, 1000]
    assert ax.get_title("right") == "1,000 of 1,001 people"


def test_of_many_names_along_an_axis_every_few_are_written():
    weights = {f"kind {number}": np.ones(number + 1) for number in range(60)}
    ax = hp.plot.curves(hp.sweep(Toy(), {"weights": weights}, samples=2))
    assert [text.get_text() for text in ax.get_xticklabels()] == list(weights)[::2]
