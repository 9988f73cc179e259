import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import hopinion as hp


def trials(treated, control, paired, **attrs):
    """A sweep over `arm` and `trial`, from arrays by trial and sample."""
    values, dims = np.array([control, treated]), ("arm", "trial", "sample")
    variables = {
        "y": (dims, values, attrs),
        "done": (dims, np.ones(values.shape, bool)),
        "seed": ("arm", [1, 1 if paired else 2]),
    }
    return xr.Dataset(variables, {"arm": ["control", "treated"], "trial": range(values.shape[1])})


def covered(table, truth):
    return ((table.low <= truth) & (truth <= table.high)).mean()


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    ("control", "treated", "samples"), [(0.5, 0.5, 10), (0.3, 0.6, 20), (0, 0.01, 100), (0.9, 0.97, 50)]
)
def test_the_difference_of_two_rates_is_covered(control, treated, samples, paired):
    luck = np.random.default_rng(1).random((2, 2000, samples))
    shared = np.where(luck[1] < 0.8, luck[0], luck[0, ::-1]) if paired else luck[1]
    table = hp.compare(trials(luck[0] < treated, shared < control, paired), along="arm")
    assert covered(table, treated - control) >= 0.93
    assert covered(table, treated - control - 0.5) < 0.6
    assert table.low.min() >= -1 and table.high.max() <= 1 and (table.low < table.high).all()


def test_pairing_narrows_the_interval_and_keeps_its_coverage():
    common, noise = np.random.default_rng(1).normal(size=(2, 1000, 30))
    paired, unpaired = (hp.compare(trials(common + 0.1 * noise + 1, common, p), along="arm") for p in (1, 0))
    assert 0.95 <= covered(paired, 1) < 0.995 and covered(paired, 1.1) < 0.05
    assert (paired.high - paired.low).mean() < 0.1 * (unpaired.high - unpaired.low).mean()
    assert paired.error.values == pytest.approx(stats.sem(0.1 * noise, axis=1))


def test_independent_rates_have_newcombes_interval():
    """56 of 70 against 48 of 80, his first example."""
    result = trials([np.arange(80) < 56], [np.arange(80) < 48], paired=False)
    result.done[1, 0, 70:] = False
    row = hp.compare(result).iloc[0]
    assert row[["difference", "low", "high"]].tolist() == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)
    assert (row.baseline, row.samples) == (0.6, 70)


@given(arrays(float, (2, 1, 8), elements=st.sampled_from([0, 1]) | st.floats(0, 1)), st.booleans())
def test_the_other_baseline_mirrors_it(values, paired):
    result = trials(*values, paired, range=(0, 1))
    one, other = (hp.compare(result, baseline=arm).iloc[0] for arm in ("control", "treated"))
    assert [one.difference, one.low, one.high] == pytest.approx([-other.difference, -other.high, -other.low])


@pytest.fixture(scope="module")
def campaigns():
    society = hp.Society(people=10, neurons=64, p=0.6, start=1, zealot_opinion=2)
    options = {"steps": 10, "record_every": 5, "record": "share", "samples": 40, "seed": 1}
    return hp.sweep(society, {"zealots": [0, 2, 4], "temperature": [0, 0.1 * 3]}, paired=True, **options)


def test_each_pattern_step_and_other_parameter_gets_its_rows(campaigns):
    means = campaigns.share_history.mean("sample")
    table = hp.compare(campaigns, "share_history", along="zealots", baseline=2)
    assert table.index.names == ["temperature", "step", "pattern", "zealots"] and table.paired.all()
    expected = (means - means.sel(zealots=2)).drop_sel(zealots=2)
    xr.testing.assert_allclose(table.difference.to_xarray().transpose(*means.dims), expected)
    assert hp.compare(campaigns, "share[2]", along="temperature", baseline=0.3).index[0] == (0, 0)


@pytest.mark.parametrize("paired", [False, True])
def test_repeats_are_further_samples(paired):
    points = [{"up": up} for up in (0.2, 0.6, 0.2, 0.6, 0.6)]
    result = hp.sweep(hp.classic.Voter(people=5), points, steps=0, samples=7, seed=1, paired=paired)
    row, means = hp.compare(result, "magnetization").loc[0.6], result.magnetization.mean("sample").values
    assert row.difference == pytest.approx(
        means[[1, 3] if paired else [1, 3, 4]].mean() - means[[0, 2]].mean()
    )
    assert (row.samples, row.paired) == (14, paired)


def test_resampled_minds_are_pooled_and_their_spread_is_the_error():
    mind = hp.Hopfield.fit({"tax": [1, 1, 1, 0] * 50, "aid": [1, 1, 0, 0, 1] * 40}, bootstrap=5, seed=1)
    over = {"mind": mind.resampled, "bias.tax": [0, 0.5]}
    result = hp.sweep(hp.Beliefs(mind=mind), over, steps=3, samples=4, seed=1)
    each = hp.compare(result, "activity[aid]", along="bias.tax", each_mind=True).difference
    row = hp.compare(result, "activity[aid]", along="bias.tax").loc[0.5]
    assert [row.low, row.high] == pytest.approx(stats.t.interval(0.95, 4, each.mean(), each.std()), abs=1e-4)
    assert (len(each), row.samples) == (5, 20)
    assert hp.plot.comparison(result, "activity", along="bias.tax").get_xlabel() == "belief"


def test_the_noise_that_paired_minds_share_is_in_their_interval():
    mind = hp.Hopfield.fit({"tax": [1, 1, 0, 0] * 50_000, "aid": [1, 0, 1, 0] * 50_000}, bootstrap=5, seed=1)
    over = {"mind": mind.resampled, "bias.tax": [0, 0.5]}
    result = hp.sweep(hp.Beliefs(mind=mind), over, steps=3, samples=4, paired=True, seed=1)
    tax = result.activity.sel(belief="tax").diff("bias.tax").squeeze()
    spread, noise = tax.mean("sample").values.std(ddof=1), stats.sem(tax.mean("mind").values)
    assert noise > 3 * spread  # so large a survey leaves the minds nearly equal
    row = hp.compare(result, "activity[tax]", along="bias.tax").loc[0.5]
    assert row.error == pytest.approx(np.hypot(spread, noise))
    margin = np.hypot(stats.t.ppf(0.975, 4) * spread, stats.t.ppf(0.975, 3) * noise)
    assert row.high - row.difference == pytest.approx(margin, rel=1e-4)
    assert hp.compare(result.isel(sample=[0]), "activity[tax]", along="bias.tax").low.isna().all()


def test_bad_input_is_named(campaigns):
    listed = hp.sweep(hp.classic.Voter(), [{"up": 0.1, "people": 4}, {"up": 0.2, "people": 5}], samples=2)
    for call, cause in (
        (lambda: hp.compare(campaigns), "along='zealots' or along='temperature'"),
        (lambda: hp.compare(campaigns, along="p"), "unknown swept parameter"),
        (lambda: hp.compare(campaigns, along="zealots", baseline=3), "choose from 0, 2, 4"),
        (lambda: hp.compare(campaigns.sel(zealots=[2]), along="zealots"), "nothing to compare"),
        (lambda: hp.compare(campaigns, "consensus_step", along="zealots"), "would mislead"),
        (lambda: hp.compare(listed, along="up"), "lacks the baseline point up = 0.1, people = 5"),
    ):
        with pytest.raises(hp.InputError, match=cause):
            call()


def test_the_picture_and_the_flags(campaigns, cli, tmp_path):
    ax = hp.plot.comparison(campaigns.sel(temperature=0), "share[2]")
    expected = hp.compare(campaigns.sel(temperature=0), "share[2]").difference
    assert ax.lines[0].get_xydata().tolist() == [[0, 0], *map(list, expected.items())]
    assert ax.get_ylabel() == "paired difference in share[2]\nfrom zealots = 0"

    sweep = (
        "sweep",
        "--model",
        "voter",
        "--zealots",
        "0,50",
        "--up",
        0,
        "--steps",
        0,
        "--out",
        tmp_path / "a.nc",
    )
    assert cli(*sweep, "--compare", "zealots=7")[0] == 2 and not (tmp_path / "a.nc").exists()
    assert cli(*sweep, "--compare", "zealots=0")[1].partition("\nmagnetization\n")[2].split()[4:6] == [
        "50",
        "1",
    ]
    assert cli("plot", tmp_path / "a.nc", "--compare", "zealots", "--outcome", "magnetization")[0] == 0
