import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hopinion as hp


def timed(times, steps):
    """A result whose samples last so long, with a point for each row."""
    times = np.atleast_2d(np.where(np.array(times) <= steps, times, np.nan))
    dims = ("trial", "sample")
    variables = {"stop_step": (dims, times, {"summary": "time"}), "done": (dims, np.ones(times.shape, bool))}
    return xr.Dataset(variables, {"trial": range(len(times))}, {"steps": steps})


@given(st.lists(st.integers(0, 15), min_size=1, max_size=20))
def test_the_share_still_running_is_kaplan_and_meiers(times):
    table = hp.survival(timed(times, 10).isel(trial=0))
    censored = stats.CensoredData.right_censored(np.minimum(times, 10), np.array(times) > 10)
    assert (table.index[0], table.index[-1], "mean" in table) == (0, 10, False)
    assert table.running.values == pytest.approx(stats.ecdf(censored).sf.evaluate(table.index))
    known = sorted(times)[len(times) // 2] <= 10
    assert table["median"].values == pytest.approx(np.median(times) if known else np.nan, nan_ok=True)


@pytest.mark.parametrize("samples", [10, 100])
def test_the_band_and_the_median_cover_an_exponential_law(samples):
    table = hp.survival(timed(np.random.default_rng(1).exponential(100, (300, samples)), 90))
    last, median = table.xs(90, level="step"), 100 * np.log(2)
    assert ((last.low <= np.exp(-0.9)) & (np.exp(-0.9) <= last.high)).mean() >= 0.9
    assert ((last.median_low <= median) & ~(last.median_high < median)).mean() >= 0.93
    assert (last.median_low > 20).mean() > (0.95 if samples == 100 else 0.2)


def test_a_median_past_the_last_step_is_only_bounded():
    row = hp.survival(timed([2] * 30 + [1e6] * 70, 1000)).iloc[-1]
    assert (row.running, row.median_low) == (0.7, 1000)
    assert np.isnan([row["median"], row.median_high]).all()


def test_frozen_and_missing_samples():
    result = timed([[1, 2, 99, 99, 99], [1, 1, 1, 1, 1]], 10)
    result["frozen_step"] = result.stop_step.copy(data=[[1, 2, 5, np.nan, np.nan]] * 2)
    result.done[0, -1] = result.done[1] = False
    assert hp.survival(result).iloc[-1][["running", "never", "samples"]].tolist() == [0.5, 0.25, 4]
    assert hp.survival(result).index.unique("trial").tolist() == [0]


def test_bad_input_is_named():
    result = timed([1, 2], 10)
    result["frozen_step"] = result.stop_step.where(result.stop_step > 1)
    for given_result, outcome, cause in (
        (result.drop_vars("stop_step"), "stop_step", "run it with until"),
        (result, "frozen_step", "until ended samples before"),
        (result, "frozn_step", "did you mean"),
        (result.stop_step, "stop_step", "result of simulate"),
    ):
        with pytest.raises(hp.InputError, match=cause):
            hp.survival(given_result, outcome)


def test_each_point_has_the_median_interval_of_its_own_number_of_samples():
    counts = np.arange(1, 301)
    result = timed(np.tile(counts, (300, 1)), 1000)
    result.done[:] = counts <= counts[:, None]
    table, rank = hp.survival(result).xs(0, level="step"), stats.binom.ppf(0.025, counts, 0.5)
    np.testing.assert_array_equal(table.median_low, rank)
    np.testing.assert_array_equal(table.median_high, np.where(rank > 0, counts + 1 - rank, np.nan))
    np.testing.assert_array_equal(table["median"], (counts + 1) / 2)
