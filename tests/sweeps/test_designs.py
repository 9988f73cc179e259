"""Designs: tables of points, repeated points, parts of parameters, and swept changes."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import COMPUTED, Toy

import hopinion as hp
from hopinion.sweeps.repeats import pooled
from hopinion.sweeps.schedule import one_sample_each
from hopinion.sweeps.sweep import Sweep
from hopinion.sweeps.workers import start_workers

same = xr.testing.assert_identical
REPEATED = [
    {"p": 0.5, "people": 2},
    {"p": 0.9, "people": 3},
    {"p": 0.5, "people": 2},
    {"p": 0.5, "people": 2},
]


def run(over, **options):
    COMPUTED.clear()
    return hp.sweep(Toy(), over, **{"samples": 4, "seed": 1} | options)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0, 0.25, 0.5]), min_size=1, max_size=8), st.booleans())
def test_each_row_is_one_point_and_equal_rows_are_independent(values, paired):
    listed, grid = run(pd.DataFrame({"p": values}), paired=paired), run({"p": values}, paired=paired)
    assert listed.p.values.tolist() == grid.p.values.tolist() == values
    np.testing.assert_array_equal(listed.draw, grid.draw)
    repeats = [values[:place].count(value) for place, value in enumerate(values)]
    streams = repeats if paired else list(zip(values, repeats, strict=True))
    assert len(set(listed.key.values)) == len(values) == len(hp.summarize(grid).xs("draw", level="outcome"))
    for one, other in np.ndindex(len(values), len(values)):
        assert (listed.draw[one] == listed.draw[other]).all() == (streams[one] == streams[other])


@pytest.mark.parametrize(
    ("fewer", "more"), [(REPEATED[:3], REPEATED), ({"p": [0.5, 0.9, 0.5]}, {"p": [0.5, 0.9, 0.5, 0.5]})]
)
def test_repeats_pass_through_checkpoints_files_and_reruns(fewer, more):
    run(fewer, out="a.nc", shard="1/2")
    same(run(fewer, out="a.nc"), run(fewer))
    whole = run(more, out="a.nc")
    assert len(COMPUTED) == 4
    same(whole, run(more))
    same(hp.load("a.nc"), whole)
    same(hp.rerun("a.nc"), whole)
    hp.save(whole, "a.csv")
    assert pd.read_csv("a.csv").query("outcome == 'draw'").key.tolist() == whole.key.values.tolist()
    with pytest.raises(hp.InputError, match="without the earlier ones"):
        hp.rerun(whole.isel({whole.done.dims[0]: [1, 2]}))


@pytest.mark.parametrize("listed", [False, True])
def test_pictures_and_thresholds_pool_the_repeats_of_a_point(listed):
    values = [0.1, 0.9, 0.5, 0.1, 0.1, 0.5]
    result = run(pd.DataFrame({"p": values}) if listed else {"p": values}, samples=200)
    means = result.all_up.mean("sample").to_series().groupby(values).mean()
    ax = hp.plot.auto(result)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), means.reset_index())
    assert ax.get_title("right") == "200 to 600 samples a point"
    assert pooled(result).done.sum("sample").values.tolist() == [600, 200, 400]
    assert hp.threshold(result)["threshold"].item() == pytest.approx(np.interp(0.5, means, means.index))


def test_a_table_is_the_list_of_its_rows():
    points = [{"p": 0.25, "people": 3}, {"p": 1, "names": ("Ann", "Bo")}, {"people": 3, "steps": 7}]
    same(run(pd.DataFrame(points)), run(points))
    table = pd.DataFrame(REPEATED, index=[9, 3, 5, 1])
    same(run(table.set_index("p")), run(REPEATED))
    same(run(table.to_xarray().assign(weight=1)), run(REPEATED))
    crossed = [point | {"steps": steps} for point in REPEATED for steps in (5, 7)]
    same(run([table, {"steps": [5, 7]}]), run(crossed))


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (pd.DataFrame({"p": []}), "no rows"),
        (pd.DataFrame([[0.5]]), "must be text, not 0"),
        (pd.DataFrame([[0.5, 0.2]], columns=["p", "p"]), "two columns named p"),
        (pd.DataFrame({"peple": [2]}), "did you mean 'people'"),
        (pd.DataFrame({"people": [2, 2.5]}), "at people = 2.5: people must be a whole number"),
        ([pd.DataFrame({"p": [0.5]}), {"p": [1]}], "p is swept in two"),
        (np.ones((2, 2)), "DataFrame with a column for each parameter"),
    ],
)
def test_a_bad_design_is_refused_by_its_cause(design, message):
    with pytest.raises(hp.InputError, match=message):
        run(design)


@pytest.mark.parametrize(
    "text",
    [
        "p,people\n0.5,2\n0.9,3\n0.5,2\n0.5,2\n",
        '"","p","people"\n"1",0.5,2\n"2",0.9,3\n"3",0.5,NA\n"4",0.5,2\n',
        "My design\n\nP;People\r\n0,5;2\r\n0,9;3\r\n;\r\n0,5;2\r\n0,5;\r\n",
    ],
)
def test_the_command_reads_a_design_as_it_was_saved(cli, text):
    Path("design.csv").write_text(text)
    Path("study.toml").write_text('model = "toy"\ndesign = "design.csv"\nsamples = 4\nseed = 1')
    assert cli("sweep", "design.csv", "--model=toy", "--samples=4", "--seed=1")[0] == 0
    assert cli("sweep", "study.toml")[0] == 0
    for result in (hp.load("design.nc"), hp.load("study.nc"), run("design.csv")):
        same(result, run(REPEATED))
    assert "among the files to read" in cli("sweep", "study.toml", "--summary=design.csv", "--overwrite")[2]
    assert "computed 4 samples" in cli("sweep", "design.nc", "--samples=5")[1]


def test_the_cells_of_a_design_are_read_like_flags(cli):
    Path("work").mkdir()
    Path("work/friends.csv").write_text("Ann,Bo\nBo,Cy\nCy,Ann\n")
    rows = 'friends.csv,"[0.1,0]",FALSE,2={p=0.2}\nring,0,TRUE,\n'
    Path("work/design.csv").write_text("ties,bias,self-coupling,changes\n" + rows)
    flags = "--neurons=16", "--steps=4", "--samples=3", "--engine=plain"
    assert cli("sweep", "--design=work/design.csv", *flags)[0] == 0
    first = hp.load("sweep.nc").isel(point=0)
    society = hp.Society(neurons=16, ties="work/friends.csv", bias=[0.1, 0], self_coupling=False)
    options = {"steps": 4, "samples": 3, "engine": "plain", "seed": first.seed.item()}
    np.testing.assert_array_equal(
        first.conviction, hp.simulate(society, changes={2: {"p": 0.2}}, **options).conviction
    )


def test_changes_are_swept_whole_or_in_part():
    voters, options = hp.classic.Voter(people=20), {"steps": 9, "samples": 5}
    plans = {"none": None, "early": {1: {"noise": 0.5}}, "late": {8: {"noise": 0.5, "ties": "ring"}}}
    result = hp.sweep(voters, {"changes": plans}, paired=True, seed=1, out="a.nc", **options)
    for name, changes in plans.items():
        alone = hp.simulate(voters, changes=changes, seed=1, **options)
        np.testing.assert_array_equal(result.magnetization.sel(changes=name), alone.magnetization)
    same(hp.rerun("a.nc"), result)
    parts = hp.sweep(voters, {"changes.1.noise": [0.1, 0.5]}, paired=True, seed=1, **options)
    np.testing.assert_array_equal(parts.magnetization[1], result.magnetization.sel(changes="early"))
    with pytest.raises(hp.InputError, match="changes is given twice"):
        hp.sweep(voters, {"changes": plans}, changes={3: {"noise": 1}})


def test_no_label_shows_what_a_function_is_bound_to():
    def rule(own, others, chances, rng, secret):
        return own

    changes = [{1: {"rule": partial(rule, secret=secret)}} for secret in ("Ann's", "Bo's")]
    result = hp.sweep(hp.Society(neurons=8), {"changes": changes}, steps=2, samples=1)
    assert "Ann" not in str(result.attrs) + str(result.changes.values)


def test_one_sample_at_each_point_gives_plain_arrays():
    voters, options = hp.classic.Voter(people=20), {"steps": 6, "record_at": [2, 6]}
    study = Sweep(voters, pd.DataFrame({"noise": [0.3, 0, 0.3, 0.7]}), seed=1, **options).study
    with start_workers(None, 2) as workers:
        found = one_sample_each(study.points, np.arange(4), study.manifest.schema, workers)
    for row, history in enumerate(found["magnetization_history"]):
        model, plan = study.points.model_and_plan(row)
        alone = hp.simulate(model, seed=plan.seed, samples=4, **options)
        np.testing.assert_array_equal(history, alone.magnetization_history[row])


def test_a_design_is_drawn_as_a_dot_for_each_point_against_each_parameter():
    design = pd.DataFrame({"p": np.linspace(0, 1, 48), "steps": np.arange(48)[::-1] % 40})
    result = run(design)
    first, second = hp.plot.auto(result).figure.axes
    means = result.all_up.mean("sample").values
    assert sorted(map(tuple, first.collections[0].get_offsets())) == list(zip(design.p, means, strict=True))
    np.testing.assert_allclose(first.lines[0].get_ydata(), means.reshape(12, 4).mean(1))
    assert second.get_xlabel() == "steps"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p;people\n0,5;1.000\n0,2;3\n", "also 1.000"),
        ("p,people\n", "no rows"),
        ("0.5,2\n0.1,3\n", "needs a header"),
    ],
)
def test_a_bad_design_file_is_refused_by_its_cause(text, message):
    Path("design.csv").write_text(text)
    with pytest.raises(hp.InputError, match=message):
        run("design.csv")
