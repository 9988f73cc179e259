"""The bootstrap's intervals and the comparison of groups, by how often they are right on planted minds."""

import numpy as np
import pandas as pd
import pytest
from planted import drawn, enumerated, planted, terms
from scipy import special

import hopinion as hp
from hopinion.surveys import estimator

TRUTH = planted(5)
PAIRS = np.triu_indices(5, 1)


def survey(rows, seed, truth=TRUTH, gaps=0.0, spread=0.0):
    draws = np.random.default_rng([seed, rows])
    answers = drawn(truth, rows, draws).astype(float)
    answers[:, 1:][draws.random((rows, truth.neurons - 1)) < gaps] = np.nan
    return pd.DataFrame(answers).add_prefix("q").assign(weight=draws.lognormal(0, spread, rows))


@pytest.mark.parametrize(("gaps", "spread"), [(0, 0), (0.2, 0.4)])
def test_intervals_cover_the_planted_mind(gaps, spread):
    """Of 900 intervals, 95% ± 2.5 (three standard errors) should; half as wide ones should not."""
    covered, halved = [], []
    for seed in range(60):
        report = hp.Hopfield.fit(
            survey(1000, seed, gaps=gaps, spread=spread), weights="weight", bootstrap=199
        ).report
        value, low, high = np.vstack([report.thresholds, report.couplings]).T
        truth = np.append(TRUTH.thresholds, TRUTH.weights[PAIRS])
        covered.append((low < truth) & (truth < high))
        halved.append(((low + value) / 2 < truth) & (truth < (high + value) / 2))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025) and np.mean(halved) < 0.75


@pytest.mark.parametrize("way", ["exact", "sampled", "parametric"])
def test_the_spread_is_that_of_theory(way, monkeypatch):
    table = survey(1000, 0)
    if way == "sampled":
        monkeypatch.setattr(estimator, "MOST_ENUMERATED", 0)
    if way == "parametric":
        monkeypatch.setattr("hopinion.surveys.bootstrap._MOST_LEVERAGE", 0)
    mind = hp.Hopfield.fit(table, ignore="weight", bootstrap=100 if way == "sampled" else 400)
    states, chances = enumerated(mind)
    errors = np.sqrt(np.linalg.inv(1000 * np.cov(terms(states).T, aweights=chances, ddof=0)).diagonal())
    spreads = np.std([each.weights[PAIRS] for each in mind.resampled], axis=0)
    assert mind.report.parametric == (way == "parametric")
    assert np.mean(spreads / errors[5:]) == pytest.approx(1, abs=0.08)


def test_resamples_depend_on_the_seed_and_on_every_row_but_not_on_order_or_workers():
    def shifts(table, **options):
        mind = hp.Hopfield.fit(table, ignore="weight", bootstrap=200, **options)
        return np.ravel([(each.weights - mind.weights)[PAIRS] for each in mind.resampled])

    table = survey(1000, 0)
    first, other = shifts(table, seed=1, workers=1), table.copy()
    other.loc[0, "q0"] *= -1
    assert (shifts(table[::-1], seed=1, workers=2) == first).all()
    for unrelated in (shifts(table, seed=2), shifts(other, seed=1)):
        assert abs(np.corrcoef(first, unrelated)[0, 1]) < 0.1


def test_resamples_do_not_expose_someone_who_is_alone_in_a_cell(monkeypatch):
    """That cell shows how often a resample drew the respondent, and the other sums would follow it."""
    answers, states = drawn(planted(6, 0), 100), enumerated(planted(6))[0]
    answers[:, 1] = np.where(answers[:, 0] > 0, -1, answers[:, 1])
    answers[0, :2] = 1

    def agreement():
        """Of that trend with the respondent's other answers: 1 if they are exposed, and else 0 ± 0.13."""
        report = hp.Hopfield.fit(answers, bootstrap=1500, ridge=1e-3).report
        chances = special.softmax(report.resampled_points @ terms(states).T, axis=1)
        cell = chances[:, (states[:, :2] > 0).all(axis=1)].sum(axis=1)
        return np.polyfit(cell, chances @ states[:, 2:], 1)[0] @ answers[0, 2:] / 4

    assert agreement() < 0.5
    monkeypatch.setattr("hopinion.surveys.bootstrap._MOST_LEVERAGE", 2)
    assert agreement() > 0.5


def test_a_sparse_bootstrap_selects_anew():
    truth = planted(6, 0.4)
    table = hp.Hopfield.fit(drawn(truth, 2000), sparse=True, bootstrap=40).report.couplings
    real = truth.weights[np.triu_indices(6, 1)] != 0
    assert table.kept[real].min() > 0.9 and 0 < table.kept[~real].mean() < 0.3


def test_a_sparse_bootstrap_from_the_mind_leaves_weak_couplings_in_doubt():
    """Resamples of the sparse mind itself would hardly ever keep what it left out."""
    truth = hp.Hopfield(0.15 * (np.eye(12, k=1) + np.eye(12, k=-1)))
    report = hp.Hopfield.fit(drawn(truth, 150), sparse=True, bootstrap=100).report
    missed = report.couplings[(truth.weights[np.triu_indices(12, 1)] != 0) & (report.couplings.weight == 0)]
    assert report.parametric and len(missed) >= 4 and (missed.high > 0.15).mean() > 0.6


def test_a_few_resamples_give_no_narrower_intervals():
    reports = [
        hp.Hopfield.fit(survey(1000, 0), ignore="weight", bootstrap=count).report for count in (10, 400)
    ]
    few, many = ((report.couplings.high - report.couplings.low).mean() for report in reports)
    assert many < few < 1.5 * many


def test_resampled_minds_can_be_swept():
    mind = hp.Hopfield.fit(survey(500, 0), ignore="weight", bootstrap=3)
    result = hp.sweep(hp.Beliefs(mind=mind, people=20), {"mind": mind.resampled}, steps=1, samples=1, seed=1)
    assert result.sizes["mind"] == 3


def groups(first, second):
    return pd.concat([first.assign(sex="f"), second.assign(sex="m")], ignore_index=True)


def compared(first, second, permutations=39):
    return hp.compare_groups(groups(first, second), by="sex", weights="weight", permutations=permutations)


def test_equal_groups_are_rejected_once_in_twenty():
    """They differ in size, gaps and weights. Of 150 tests, 1 to 17 should reject (99.8%)."""
    found = [compared(survey(200, seed, gaps=0.2, spread=0.4), survey(500, seed)) for seed in range(150)]
    values = np.array([[each.p, each.p_couplings, each.couplings.p.min()] for each in found])
    assert ((values <= 0.05).sum(axis=0) >= 1).all() and ((values <= 0.05).sum(axis=0) <= 17).all()
    assert values[:, 0].mean() == pytest.approx(0.52, abs=0.08)
    assert np.mean([each.couplings.p_uncorrected <= 0.05 for each in found]) == pytest.approx(0.05, abs=0.02)


def test_many_gaps_in_one_group_are_no_difference():
    """Of 30 tests, at most 6 should reject (99.9%). Dealing the gaps with their rows fails this."""
    truth = planted(10, 0.3)
    found = [
        compared(survey(1000, seed, truth), survey(300, seed, truth, 0.4, 0.8), 19) for seed in range(30)
    ]
    assert sum(each.couplings.p.min() <= 0.05 for each in found) <= 6
    assert np.mean([each.couplings.p_uncorrected <= 0.05 for each in found]) == pytest.approx(0.05, abs=0.025)


def test_a_changed_coupling_is_found_and_named():
    weights = TRUTH.weights.copy()
    weights[1, 3] = weights[3, 1] = weights[1, 3] + 0.3
    other = hp.Hopfield(weights, thresholds=TRUTH.thresholds)
    found = compared(survey(1500, 0), survey(1500, 1, other), 199)
    assert found.p == found.p_couplings == pytest.approx(0.005, abs=0.011)
    assert list(found.couplings.index[found.couplings.p <= 0.05]) == [("q1", "q3")]
    assert found.couplings.difference["q1", "q3"] == pytest.approx(0.3, abs=0.12)
    assert (found.couplings.p >= found.couplings.p_uncorrected).all() and list(found.minds) == ["f", "m"]


def test_other_shares_of_yes_are_no_other_couplings():
    other = hp.Hopfield(TRUTH.weights, thresholds=TRUTH.thresholds + 0.4)
    found = [compared(survey(800, seed), survey(300, seed, other), 99) for seed in range(30)]
    assert all(each.p <= 0.05 for each in found) and sum(each.p_couplings <= 0.05 for each in found) <= 6


def test_opposite_camps_with_the_same_couplings_do_not_differ_in_them():
    """Pooled, the answers are far more correlated than in either. At most 7 of 40 should reject (99.9%)."""
    left, right = (hp.Hopfield(0.35 * (1 - np.eye(4)), thresholds=np.full(4, side)) for side in (-0.3, 0.3))
    found = [compared(survey(500, seed, left), survey(501, seed, right)) for seed in range(40)]
    assert sum(each.p_couplings <= 0.05 for each in found) <= 7
    assert {each.p for each in found} == {1 / 40}  # the least that 39 permutations allow


def test_a_far_stronger_coupling_in_a_small_group_is_found():
    weak = 0.3 * (np.eye(4, k=1) + np.eye(4, k=-1))
    strong = weak.copy()
    strong[0, 1] = strong[1, 0] = 1.3
    found = [
        compared(survey(150, seed, hp.Hopfield(strong)), survey(400, seed, hp.Hopfield(weak)))
        for seed in range(10)
    ]
    assert sum(each.couplings.p["q0", "q1"] <= 0.05 for each in found) >= 8


@pytest.mark.parametrize(
    ("sexes", "options", "message"),
    [
        (["f"] * 300, {}, "needs two groups, and column 'sex' has 1"),
        (["f", "m", "x"] * 100, {}, "'f', 'm', 'x'; name two of them in groups"),
        (["f", "m", "x"] * 100, {"groups": ["f", "y"]}, "unknown group 'y'"),
        (range(300), {}, "has 300: 0, 1, 2, 3, …, 296"),
        (["f", "m"] * 150, {"groups": ["f", "F"]}, "two different groups"),
        (["f"] * 296 + ["m"] * 4, {}, "in group 'm', a fit of 5 beliefs needs at least 15 respondents"),
        (["f", "m"] * 150, {"permutations": 0}, "permutations must be at least 1"),
    ],
)
def test_bad_groups(sexes, options, message):
    with pytest.raises(hp.InputError, match=message):
        hp.compare_groups(survey(300, 0).assign(sex=sexes), by="sex", ignore="weight", **options)
