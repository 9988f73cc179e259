from pathlib import Path
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
import toy
from PIL import Image
from toy import Toy

import hopinion as hp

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
        "--x=steps": "unknown varying parameter",
        "--kind=states": "run it with record_states",
        "--out=a.txt": "ends in .png",
    }.items():
        status, _, err = cli("plot", "a.nc", flag)
        assert status == 2 and message in err
