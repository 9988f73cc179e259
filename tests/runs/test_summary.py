import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import hopinion as hp
from hopinion.runs.intervals import of_rate, student
from hopinion.runs.summary import bounds_of, estimate

RNG = np.random.default_rng(1)
MANY = 100_000


def rare(chance, usual, size):
    return np.where(RNG.random(MANY) < chance, size, usual)


def coverage(population, samples, summary, **options):
    """The share of 2,000 intervals that hold the true mean, and the same for Student's."""
    values = np.random.default_rng(samples).choice(population, (2000, samples))
    found, truth = estimate(values, summary, **options), np.nanmean(population)
    stated = ~np.isnan(found.low)
    students = abs(found.mean - truth) <= stats.t.ppf(0.975, samples - 1) * found.error
    return ((found.low <= truth) & (truth <= found.high))[stated].mean(), students[stated].mean()


@pytest.mark.parametrize("count", [*range(1, 31), 100, 500])
def test_a_rates_interval_covers_every_chance_90_times_in_100(count):
    hits = np.arange(count + 1)[:, None]
    low, high = of_rate(hits / count, np.array(count))
    worst = np.clip(np.r_[low - 1e-9, high + 1e-9].ravel(), 0, 1)  # just outside each interval
    assert (stats.binom.pmf(hits, count, worst) * ((low <= worst) & (worst <= high))).sum(0).min() >= 0.9


@given(st.integers(4, 60), st.integers(6, 60))
def test_a_rate_that_is_not_rare_has_wilsons_interval(yes, no):
    found = estimate(np.array([True] * yes + [False] * no), "rate")
    expected = stats.binomtest(yes, yes + no).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("population", "samples"),
    [
        (rare(0.008, 0, 1.0), 100),
        (rare(0.1, 0, 1.0), 10),
        (rare(0.01, 0.06, 1), 100),  # a deadlock that noise seldom ends
        (rare(0.1, 0.95, 0.3), 10),
        (rare(0.015, rare(0.01, 0, 0.1), 1), 100),
    ],
)
def test_rare_shares_are_covered_where_students_interval_fails(population, samples):
    ours, students = coverage(population, samples, "mean", bounds=(0, 1))
    assert ours >= 0.9 > students


@pytest.mark.parametrize("samples", [5, 10])
@pytest.mark.parametrize("summary", ["time", "mean"])
@pytest.mark.parametrize("population", [RNG.lognormal(4, 1, MANY), RNG.gamma(0.5, 100, MANY)])
def test_skewed_times_are_covered_where_students_interval_fails(population, summary, samples):
    ours, students = coverage(population, samples, summary, steps=10**9)
    assert ours >= 0.9 > students


def test_a_mean_time_allows_for_late_arrivals_unless_the_others_froze():
    population = rare(0.25, rare(0.003, np.nan, RNG.uniform(0, 1000, MANY)), 2)
    ours, students = coverage(population, 200, "time", steps=1000)
    assert ours >= 0.9 > students
    assert estimate(np.array([2] * 60 + [np.nan]), "time", steps=1000, frozen=True).high < 2.1


@pytest.mark.parametrize(("samples", "most"), [(10, 1.7), (100, 1.4), (1000, 1.2)])
@pytest.mark.parametrize(
    ("population", "summary", "bounds"),
    [
        (RNG.normal(size=MANY), "mean", None),
        (RNG.beta(4, 4, MANY), "mean", (0, 1)),
        (RNG.exponential(50, MANY), "time", None),
        (RNG.normal(0.003, 0.0002, MANY), "self-averaging", (0, 1)),
    ],
)
def test_ordinary_outcomes_keep_narrow_intervals(population, summary, bounds, samples, most):
    found = estimate(np.random.default_rng(1).choice(population, (200, samples)), summary, bounds=bounds)
    assert np.median((found.high - found.low) / (2 * stats.t.ppf(0.975, samples - 1) * found.error)) < most


@given(st.lists(st.sampled_from([0, 0.1, 1 / 3, 1]) | st.floats(0, 1), min_size=2, max_size=30))
def test_an_interval_holds_its_mean_stays_in_range_and_is_no_point(values):
    for summary in ("mean", "self-averaging", "time"):
        found = estimate(np.array(values, float), summary, bounds=(0, 1), steps=1)
        assert 0 <= found.low <= found.mean <= found.high <= 1
        assert found.low < found.high or (summary == "self-averaging" and np.isnan(found.low))


def test_samples_with_a_spread_are_judged_by_it():
    noise = stats.zscore(np.random.default_rng(1).normal(size=12), ddof=1)
    found = estimate(0.9 + 0.002 * np.sqrt(12) * noise, "mean", bounds=(0, 1))
    assert 0.89 < found.low < 0.9 - 2.2 * 0.002 and 0.9 + 2.2 * 0.002 < found.high < 0.91


@pytest.mark.parametrize(
    ("alike", "others", "allowed"), [(20, 3, True), (20, 4, False), (4, 3, True), (3, 3, False), (2, 0, True)]
)
@pytest.mark.parametrize("side", [1, -1])
def test_only_nearly_constant_samples_get_an_allowance(alike, others, allowed, side):
    values = np.r_[np.nan, 0.9 + side * np.arange(1, others + 1) / 1000, [0.9] * alike]
    assert (estimate(values, "mean", bounds=(0, 1)).low < 0.8) == allowed


@given(
    st.lists(st.sampled_from([0.0, 1.0]) | st.floats(-1, 1) | st.floats(0, 90), min_size=2, max_size=12),
    st.sampled_from([{"summary": kind} for kind in ("mean", "rate", "time")]),
    st.sampled_from([{}, {"range": (0, 1)}, {"range": (-1, 1)}, {"range": (1, np.inf)}]),
)
def test_the_interval_of_minus_x_is_that_of_x_mirrored(values, summary, ends):
    x = np.round(values, 5) + 0.0  # a value within 1e-6 of a range's end counts as inside, whatever its sign
    assume(x.any() and (summary["summary"] == "mean" or ends.get("range") != (-1, 1)))
    table = hp.summarize(
        xr.Dataset({name: ("sample", v, summary | ends) for name, v in (("x", x), ("y", 0 - x))})
    )
    np.testing.assert_allclose(table.loc["x", ["low", "high"]], -table.loc["y", ["high", "low"]], atol=1e-12)


def test_students_quantile():
    freedom = np.array([*range(1, 12), 100, 10_000])
    assert student(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=2e-4)


def test_an_outcome_of_unknown_range():
    def interval(values):
        found = estimate(np.array(values, float), "mean")
        return found.low, found.high

    assert interval([0] * 100) == pytest.approx((0, 0.032), abs=1e-3)
    assert interval([0] * 9 + [70])[0] == 0
    assert interval([0.99] * 9 + [0.5])[1] == 1
    assert np.isnan(interval([7] * 10)).all()
    assert interval([3, 90])[0] < 0  # two samples do not show that it cannot be negative


def test_a_time_tells_frozen_from_running_from_not_yet_run():
    done, frozen = np.array([1, 1, 1, 1, 1, 0], bool), np.array([1, 0, 0, 1, 0, 1], bool)
    found = estimate(np.array([2, 4, 9, np.nan, np.nan, np.nan]), "time", done, frozen=frozen)
    assert (found.mean, found.samples, found.unreached, found.never) == (5, 5, 0.4, 0.2)
    assert found.error == pytest.approx(stats.sem([2, 4, 9]))


def test_only_samples_that_froze_never_agree():
    result = hp.sweep(hp.Society(people=2, neurons=1e8), {"p": [0, 0.5]}, steps=20, samples=200, seed=1)
    table = hp.summarize(result).xs("consensus_step", level="outcome")
    apart = 1 - result.consensus.mean("sample").values
    assert table["unreached"].values == pytest.approx(apart)
    assert table["never"].values == pytest.approx([apart[0], 0])


def test_the_rare_undecided_of_two_people_are_covered():
    result = hp.simulate(hp.Society(people=2, p=0.91), samples=10_000, seed=1, engine="counts")
    truth = result.undecided.mean().item()
    assert 0 < truth < 0.1
    for samples in (10, 100):
        parts = xr.Dataset(
            {
                "undecided": (
                    ("part", "sample"),
                    result.undecided.values.reshape(-1, samples),
                    result.undecided.attrs,
                ),
                "done": (("part", "sample"), np.ones((10_000 // samples, samples), bool)),
            }
        )
        table = hp.summarize(parts)
        assert ((table.low <= truth) & (truth <= table.high)).mean() >= 0.9
        assert table.low.min() >= 0 and table.high.min() > 0


def test_results_of_the_first_release_get_their_ranges_and_no_false_never():
    old = hp.simulate(hp.Society(people=2, neurons=1e8), steps=1, samples=3, seed=1)
    old.conviction.attrs.pop("range", None)
    old.attrs["versions"] = json.dumps({"stream": 1})
    assert bounds_of(old, "conviction") == (0, 1)
    old["magnetization"] = old.conviction.assign_attrs(description="an outcome of the user's own")
    assert bounds_of(old, "magnetization") is None
    old.consensus_step[:], old.frozen_step[:] = np.nan, 0
    for changes, never in ((None, 1), ({"5": {"p": 0.5}}, 0)):
        old.attrs["plan"] = json.dumps({"changes": changes})
        assert hp.summarize(old).loc["consensus_step", "never"] == never


def test_each_of_many_patterns_gets_its_row():
    values = np.random.default_rng(1).random((3, 200_000))
    result = xr.Dataset({"share": (("sample", "pattern"), values, {"summary": "mean"})})
    table = hp.summarize(result.assign_coords(pattern=np.arange(1, 200_001)))
    assert table.index[-1] == "share[200000]"
    np.testing.assert_allclose(table["mean"], values.mean(0))


@pytest.fixture(scope="module")
def pairs():
    return hp.sweep(hp.Society(people=2, neurons=1e8), {"p": [0.1, 0.5]}, steps=20, samples=60, seed=1)


def test_samples_that_were_blanked_do_not_count(pairs):
    run = pairs.sel(p=0.5).drop_vars("done")
    expected = hp.summarize(run.isel(sample=run.consensus))
    assert 0 < expected.samples.iloc[0] < 60
    pd.testing.assert_frame_equal(hp.summarize(run.where(run.consensus)), expected)
    pd.testing.assert_frame_equal(expected, hp.summarize(pairs.where(pairs.consensus)).loc[0.5])


def test_one_outcome_has_a_row_for_each_point(pairs):
    whole = hp.summarize(pairs)
    assert hp.summarize(pairs, "share[2]").equals(whole.xs("share[2]", level="outcome"))
    assert hp.summarize(pairs, "share").index.tolist() == [
        (p, f"share[{n}]") for p in (0.1, 0.5) for n in (1, 2)
    ]
    with pytest.raises(hp.InputError, match="did you mean 'consensus'"):
        hp.summarize(pairs, "concensus")


def test_what_is_computed_from_an_outcome_is_not_held_to_its_kind_or_range(pairs):
    own = pairs[["consensus", "conviction"]].astype(float)
    with xr.set_options(keep_attrs=True):
        own = own.sel(p=0.5, drop=True) - own.sel(p=0.1, drop=True)
        own["seconds"] = 100 * pairs.consensus_step.sel(p=0.5, drop=True)
        own["firm"] = pairs.conviction.sel(p=0.5, drop=True) > 0.9
    table = hp.summarize(own.assign_attrs(steps=20))
    for name in ("consensus", "conviction", "seconds"):
        row = table.loc[name]
        assert row.error == pytest.approx(stats.sem(own[name], nan_policy="omit"))
        assert row.low < row["mean"] - 1.9 * row.error and row.high > row["mean"] + 1.9 * row.error
    wilson = stats.binomtest(int(own.firm.sum()), 60).proportion_ci(method="wilson")
    assert table.loc["firm", ["low", "high"]].tolist() == pytest.approx(tuple(wilson))
