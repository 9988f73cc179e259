import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import hopinion as hp


@pytest.fixture(autouse=True)
def _in_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def averaged():
    voters, over = hp.classic.Voter(ties="lattice", start=1), {"ties.side": [4, 8], "noise": [0.01, 0.1, 1]}
    return hp.sweep(voters, over, steps=40, average_from=8, samples=30, seed=1)


def test_a_run_with_until_gets_its_survival_curves(cli):
    result = hp.sweep(
        hp.classic.Voter(), {"people": [10, 20]}, steps=12, seed=1, until="consensus", out="a.nc"
    )
    line = hp.plot.auto(result).lines[2]
    times = result.stop_step.sel(people=20).fillna(np.inf).values
    assert line.get_label() == "people = 20"
    np.testing.assert_allclose(line.get_ydata(), [(times > step).mean() for step in line.get_xdata()])
    assert hp.plot.auto(result.sel(people=10)).get_ylabel().startswith("still running")
    assert cli("plot", "a.nc")[0] == cli("plot", "a.nc", "--kind=survival")[0] == 0


def test_a_sweep_with_averages_gets_its_scaling_with_hollow_unsettled_points(averaged):
    averaged = averaged.assign(m_drift=(0 * averaged.m_drift).where(averaged.noise > 0.05, 1))
    table, panels = hp.scaling(averaged).loc[8], hp.plot.auto(averaged).figure.axes
    assert table.settled.tolist() == [False, True, True]
    for panel, name in zip(panels, ("magnetization", "susceptibility", "binder"), strict=True):
        np.testing.assert_allclose(panel.lines[2].get_ydata().astype(float), table[name])
        np.testing.assert_allclose(panel.lines[3].get_xdata(), table.index[~table.settled])


def test_the_collapse_uses_the_side_of_the_lattice(averaged, cli):
    table = hp.scaling(averaged).loc[8]
    panels = hp.plot.scaling(averaged, nu=2, beta=1, gamma=4, critical=0.1).figure.axes[3:]
    for panel, scaled in zip(
        panels, (table.magnetization * 8**0.5, table.susceptibility / 64, table.binder), strict=True
    ):
        np.testing.assert_allclose(panel.lines[2].get_xydata(), np.c_[(table.index - 0.1) * 8**0.5, scaled])
    hp.save(averaged, "a.nc")
    assert cli("plot", "a.nc", "--nu=1", "--critical=0.1")[0] == 0
    for options, cause in (
        ({"beta": 1}, "needs nu"),
        ({"nu": 0}, "nu must"),
        ({"nu": 1}, "do not clearly cross"),
    ):
        with pytest.raises(hp.InputError, match=cause):
            hp.plot.scaling(averaged, **options)


def test_pictures_and_animations_end_where_the_sample_stopped():
    society = hp.Society(people=3, neurons=64)
    options = {"steps": 50, "samples": 2, "seed": 1, "until": "consensus", "record_every": 1}
    result = hp.simulate(
        society, record=["overlap", "opinion", "consensus"], record_states=[0, 1, 50], **options
    )
    stop = int(result.stop_step[0])
    assert 1 <= stop < 50
    assert hp.plot.trajectories(result).lines[0].get_xdata()[-1] == stop
    assert hp.plot.network(result).get_title() == f"step {stop}"
    assert hp.plot.auto(result.drop_vars(["state", "overlap_history"])).get_title() == f"step {stop}"
    assert "not yet stopped" in hp.plot.curves(result, "consensus_history").get_ylabel()
    for kind, frames in (("states", 2), ("network", stop + 1), ("trajectories", stop + 1)):
        hp.plot.animate(result, "a.gif", kind=kind)
        assert Image.open("a.gif").n_frames == frames


@pytest.mark.parametrize(
    ("steps", "scales"),
    [
        ([1, 10, 100], {"log"}),
        ([0, 1, 10, 100], {"symlog"}),
        ("log(50)", {"log"}),
        ([0, 50, 100], {"linear"}),
    ],
)
def test_steps_that_were_recorded_logarithmically_get_such_an_axis(steps, scales):
    result = hp.simulate(hp.Society(people=2, neurons=1e6), steps=100, samples=2, record_at=steps)
    assert hp.plot.trajectories(result).get_xscale() in scales
    assert hp.plot.curves(result.isel(person=0), "overlap_history[1]").get_xscale() in scales


def test_no_two_survival_curves_look_alike():
    over = {"people": [4, 5, 6], "up": [0.3, 0.5, 0.7]}
    ax = hp.plot.auto(hp.sweep(hp.classic.Voter(), over, samples=3, seed=1, until="consensus"))
    assert len({(line.get_color(), line.get_linestyle()) for line in ax.get_legend().get_lines()}) == 9
