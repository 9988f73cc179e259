import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hopinion.runs.summary import estimate


@given(st.integers(0, 30), st.integers(0, 30))
def test_a_rate_has_wilsons_interval(yes, no):
    found = estimate(np.array([True] * yes + [False] * (no + 1)), "rate")
    expected = stats.binomtest(yes, yes + no + 1).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("count", [*range(2, 12), 100, 10_000])
def test_a_mean_has_students_interval(count):
    values = np.random.default_rng(count).normal(size=count)
    found, expected = estimate(values, "mean"), stats.ttest_1samp(values, 0).confidence_interval()
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=2e-4)


def test_a_time_tells_never_from_not_yet_run():
    done = np.array([True, True, True, True, False])
    found = estimate(np.array([2, 4, 9, np.nan, np.nan]), "time", done)
    assert (found.mean, found.samples, found.never) == (5, 4, 0.25)
    assert found.error == pytest.approx(stats.sem([2, 4, 9]))
