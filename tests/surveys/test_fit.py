"""The fit, against enumeration and planted minds; its refusals; and what a saved mind holds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import drawn, enumerated, planted, terms, two_camps
from scipy import linalg, optimize, special

import hopinion as hp
from hopinion.surveys import estimator, sampled_fit

SPINS = drawn(planted(4), 200)
TABLE = pd.DataFrame(SPINS, columns=["tax", "guns", "war", "aid"])


def point_of(mind):
    return np.append(-mind.thresholds, mind.weights[np.triu_indices(mind.neurons, 1)])


def with_gaps(answers, share, seed=0):
    return np.where(np.random.default_rng(seed).random(answers.shape) < share, np.nan, answers)


def weighted(answers, weights):
    return pd.DataFrame(answers).add_prefix("q").assign(weight=weights)


def slopes(mind, answers, weights=None, ridge=0.1):
    """Of the log likelihood less the ridge, by plain enumeration."""
    states, chances = enumerated(mind)
    agreeing = (np.nan_to_num(answers) @ states.T == np.isfinite(answers).sum(axis=1)[:, None]) * chances
    weights = np.ones(len(answers)) if weights is None else weights / weights.mean()
    expected = weights / agreeing.sum(axis=1) @ agreeing
    return (expected - len(answers) * chances) @ terms(states) - ridge * point_of(mind)


def test_it_maximises_the_likelihood_of_the_given_answers():
    answers, weights = with_gaps(SPINS, 0.15), np.random.default_rng(0).uniform(1, 5, 200)
    states = enumerated(planted(4))[0]
    agreeing = np.nan_to_num(answers) @ states.T == np.isfinite(answers).sum(axis=1)[:, None]

    def loss(point):
        chances = special.softmax(terms(states) @ point)
        return 0.05 * point @ point - weights / weights.mean() @ np.log(agreeing @ chances)

    mind = hp.Hopfield.fit(weighted(answers, weights), weights="weight")
    assert point_of(mind) == pytest.approx(optimize.minimize(loss, np.zeros(10)).x, abs=1e-5)


@settings(max_examples=15)
@given(
    st.sampled_from([1, 2, 6, 11]), st.integers(0, 100), st.sampled_from([0.1, 5]), st.sampled_from([0, 0.3])
)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_the_slopes_vanish(count, seed, ridge, share):
    draws = np.random.default_rng(seed)
    answers = np.where(draws.normal(size=(400, count)) + draws.normal(size=(400, 1)) > 0.4, 1, -1)
    answers = with_gaps(answers, share, seed)
    mind = hp.Hopfield.fit(answers, ridge=ridge)
    assert abs(slopes(mind, answers, ridge=ridge)).max() < 0.005  # one standard error away, it is about 20


def test_rows_with_few_answers_take_the_short_way_to_the_same_sum():
    answers = drawn(planted(13), 500).astype(float)
    answers[200:] = with_gaps(answers[200:], 0.85)
    answers = answers[np.isfinite(answers).any(axis=1)]
    assert (np.isnan(answers).sum(axis=1) > 10).sum() > 100
    assert abs(slopes(hp.Hopfield.fit(answers), answers)).max() < 0.005


def test_a_weight_counts_like_so_many_rows():
    copies = np.arange(200) % 3 + 1
    mind = hp.Hopfield.fit(weighted(SPINS, 7 * copies), weights="weight", ridge=1e-6)
    assert point_of(mind) == pytest.approx(
        point_of(hp.Hopfield.fit(SPINS.repeat(copies, 0), ridge=1e-6)), abs=2e-6
    )
    assert mind.report.effective_rows == round(copies.sum() ** 2 / (copies @ copies))


def test_the_error_falls_as_one_over_the_root_of_the_rows():
    truth, sizes = planted(10), [500, 5000, 50_000]
    errors = []
    for rows in sizes:
        fits = [hp.Hopfield.fit(drawn(truth, rows, seed)) for seed in range(4)]
        errors.append(np.sqrt(np.mean([(point_of(each) - point_of(truth)) ** 2 for each in fits])))
    assert np.polyfit(np.log(sizes), np.log(errors), 1)[0] == pytest.approx(-0.5, abs=0.06)
    assert errors[-1] < 2 / np.sqrt(sizes[-1])


def test_gaps_that_depend_on_other_answers_do_no_harm():
    truth = planted(5, sizes=(0.3, 0.5))
    answers = drawn(truth, 40_000).astype(float)
    answers[:, 1:] = np.where(answers[:, :1] > 0, with_gaps(answers[:, 1:], 0.5), answers[:, 1:])
    complete = answers[np.isfinite(answers).all(axis=1)]
    assert point_of(hp.Hopfield.fit(answers)) == pytest.approx(point_of(truth), abs=0.05)  # 4 standard errors
    assert abs(point_of(hp.Hopfield.fit(complete)) - point_of(truth)).max() > 0.5


def test_a_split_ballot_has_no_complete_row():
    truth = planted(4)
    answers = drawn(truth, 20_000).astype(float)
    answers[np.arange(20_000), np.arange(20_000) % 4] = np.nan
    assert point_of(hp.Hopfield.fit(answers)) == pytest.approx(point_of(truth), abs=0.05)


@pytest.mark.parametrize("count", [12, 30])
def test_two_camps_keep_their_sizes(count):
    """Nobody stands between the camps, so one answer given the rest hardly tells their sizes."""
    answers = two_camps(3000, count)
    report = hp.Hopfield.fit(answers).report
    assert report.converged and report.exact == (count == 12)
    assert report.means.answers.values == pytest.approx(answers.mean(0))
    assert report.correlations.answers.values == pytest.approx(
        np.corrcoef(answers.T)[np.triu_indices(count, 1)]
    )
    assert report.means.fitted.values == pytest.approx(answers.mean(0), abs=1e-4 if report.exact else 0.015)


@pytest.mark.parametrize("kind", ["camps", "uneven camps", "gaps"])
def test_the_sampled_fit_is_within_the_surveys_errors_of_the_exact_one(kind, monkeypatch):
    noise = np.linspace(0.02, 0.3, 14) if kind == "uneven camps" else 0.07
    answers = with_gaps(two_camps(3000, 14, noise=noise), 0.25 * (kind == "gaps"))
    if kind == "uneven camps":
        answers[:, :4] = np.maximum(answers[:, :4], two_camps(3000, 4, seed=1, noise=0.5))
    exact = hp.Hopfield.fit(answers)
    monkeypatch.setattr(estimator, "MOST_ENUMERATED", 0)
    sampled = hp.Hopfield.fit(answers)
    states = enumerated(exact)[0]
    wanted, found = (enumerated(mind)[1] @ terms(states) for mind in (exact, sampled))
    assert sampled.report.converged and 0 < (abs(found - wanted) / np.sqrt((1 - wanted**2) / 3000)).max() < 1
    assert np.sqrt(np.mean((sampled.weights - exact.weights) ** 2)) < 0.025  # half a standard error


def test_the_sampled_fit_also_finds_the_couplings_of_a_question_that_few_were_asked(monkeypatch):
    answers = two_camps(2000, 10, noise=0.2).astype(float)
    answers[200:, 0] = np.nan
    exact = hp.Hopfield.fit(answers)
    monkeypatch.setattr(estimator, "MOST_ENUMERATED", 0)
    sampled = hp.Hopfield.fit(answers)
    assert sampled.report.converged
    assert sampled.weights[0] == pytest.approx(exact.weights[0], abs=0.03)  # a third of a standard error


def test_a_large_planted_mind_is_found_through_gaps():
    """Its error is that which Fisher's information gives for the 81% who answer a pair."""
    parts = [planted(8, seed=seed) for seed in range(3)]
    complete = np.hstack([drawn(part, 30_000, seed) for seed, part in enumerate(parts)])
    variances = np.linalg.inv(0.81 * 5000 * np.cov(terms(complete).T)).diagonal()[24:]
    answers = with_gaps(complete[:5000], 0.1)
    mind = hp.Hopfield.fit(answers)
    errors = (mind.weights - linalg.block_diag(*(part.weights for part in parts)))[np.triu_indices(24, 1)]
    assert mind.report.converged
    assert np.sqrt(np.mean(errors**2 / variances)) == pytest.approx(1, abs=0.15)  # 3.5 standard errors
    assert (hp.Hopfield.fit(answers).weights == mind.weights).all()


def test_a_sampled_fit_tells_of_its_progress():
    hp.Hopfield.fit(two_camps(1000, 22), progress=(shares := []).append)
    assert shares == sorted(shares) and 0 < shares[0] < 0.1 and 0.5 < shares[-1] < 1


def test_a_fit_that_cannot_get_there_says_so(monkeypatch):
    monkeypatch.setattr(sampled_fit, "_MOST_STEPS", 2)
    with pytest.warns(match="did not converge"):
        report = hp.Hopfield.fit(two_camps(1000, 22)).report
    assert not report.converged and "did not converge" in str(report)


@pytest.mark.parametrize("sparse", [False, True])
def test_it_stays_finite_when_answers_separate(sparse):
    three = np.random.default_rng(0).choice([-1, 1], (5000, 3))
    answers = np.c_[three, np.sign(three.sum(1)), three[:, :2].min(1)]
    mind = hp.Hopfield.fit(answers, sparse=sparse)
    assert 1 < abs(mind.weights).max() < 20 and mind.report.converged
    assert (np.sign(mind.field(answers))[:, 3:] == answers[:, 3:]).all()


def test_the_report_shows_a_poor_fit():
    report = hp.Hopfield.fit(TABLE, ridge=1e4).report
    assert abs(report.correlations.fitted).max() < 0.02 < 0.2 < abs(report.correlations.answers).max()
    assert "correlations differ by" in str(report)


@pytest.mark.parametrize("kind", ["plain", "gaps", "weights"])
def test_a_sparse_fit_finds_true_couplings_and_few_absent_ones(kind):
    kept, real = [], []
    for seed in range(20):
        truth = planted(10, 0.3, seed)
        answers = with_gaps(drawn(truth, 2000, seed), 0.2 * (kind == "gaps"), seed)
        weights = np.random.default_rng(seed).lognormal(0, 0.6 * (kind == "weights"), 2000)
        mind = hp.Hopfield.fit(weighted(answers, weights), weights="weight", sparse=True)
        kept.append(point_of(mind)[10:] != 0)
        real.append(point_of(truth)[10:] != 0)
    kept, real = np.array(kept), np.array(real)
    assert kept[real].mean() > 0.97 and kept[~real].mean() < 0.05
    assert abs(slopes(mind, answers, weights)[point_of(mind) != 0]).max() < 0.01  # they are not shrunk


def test_a_sparse_fit_of_unrelated_questions_keeps_next_to_nothing():
    fits = [hp.Hopfield.fit(drawn(planted(10, 0), 500, seed), sparse=True) for seed in range(30)]
    assert np.mean([mind.weights.any() for mind in fits]) < 0.4  # the false discovery rate is 0.2


def test_a_large_sparse_fit():
    parts = [planted(8, 0.4, seed) for seed in range(3)]
    mind = hp.Hopfield.fit(
        np.hstack([drawn(part, 3000, seed) for seed, part in enumerate(parts)]), sparse=True
    )
    assert mind.report.converged and mind.weights[:8, :8] == pytest.approx(parts[0].weights, abs=0.08)
    assert (mind.weights[:8, 8:] != 0).mean() < 0.05


def test_the_manuals_conversion_to_0_and_1():
    mind = planted(4)
    beta, tau = 4 * mind.weights, -2 * (mind.thresholds + mind.weights.sum(axis=1))
    states, chances = enumerated(mind)
    x = (states + 1) / 2
    assert special.softmax(x @ tau + (x @ beta * x).sum(axis=1) / 2) == pytest.approx(chances)


ONE = np.arange(200) == 7
ONE_HOT = pd.get_dummies(np.arange(200) % 4).add_prefix("party")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE.assign(alive="yes"), {}, "column 'alive' is constant"),
        (TABLE.assign(ticked=["yes", ""] * 100), {}, "unless a blank means no"),
        (TABLE.assign(rare=ONE), {}, "column 'rare' has only 1 yes"),
        (TABLE.assign(usual=np.arange(200) > 3), {"sparse": True}, "column 'usual' has only 4 no"),
        (TABLE.assign(again=TABLE.war > 0), {}, "column 'again' is a copy of 'war'"),
        (TABLE.assign(peace=-TABLE.war), {}, "column 'peace' is the opposite of 'war'"),
        (TABLE.assign(again=(TABLE.war > 0) ^ ONE), {}, "a copy of 'war' but for one respondent"),
        (TABLE.assign(tax=TABLE.tax[:100], aid=TABLE.aid[100:]), {}, "nobody answered both 'tax' and 'aid'"),
        (TABLE.assign(tax=TABLE.tax[:102], aid=TABLE.aid[100:]), {}, "only 2 answered both 'tax' and 'aid'"),
        (TABLE.assign(w=1 + 300 * ONE), {"weights": "w"}, "one respondent has most of the weight"),
        (TABLE.join(ONE_HOT.assign(party0=ONE_HOT.party0 | ONE)), {}, "could be read off this mind"),
        (TABLE[:11], {}, "4 beliefs needs at least 12 respondents, not 11"),
        (TABLE[:0], {}, "no rows"),
        (TABLE, {"cutt": 3}, "did you mean 'cut'"),
        (TABLE, {"ridge": 0}, "ridge must be at least"),
        (TABLE, {"bootstrap": -1}, "bootstrap must be at least 0"),
        (TABLE, {"bootstrap": True}, "bootstrap must be a number"),
        (TABLE, {"bootstrap": 10**12}, "memory"),
    ],
)
def test_what_the_answers_cannot_support_is_refused(table, options, message):
    with pytest.raises(hp.InputError, match=message):
        hp.Hopfield.fit(table, **options)


def test_a_small_weighted_survey_keeps_too_few_digits_to_tell_whose_weights_are_in_a_sum():
    mind = hp.Hopfield.fit(weighted(SPINS[:40], np.random.default_rng(0).uniform(1, 2, 40)), weights="weight")
    for values in (point_of(mind), mind.report.means.values, mind.report.correlations.values):
        assert (values == values.round(2)).all()


def test_a_saved_mind_keeps_its_coding_report_and_resamples_and_no_rows(tmp_path):
    table = TABLE.assign(tax=np.where(TABLE.tax > 0, 5, 2), weight=np.linspace(1, 2, 200))
    mind = hp.Hopfield.fit(table, cut=4, weights="weight", bootstrap=7)
    mind.save(tmp_path / "mind.npz")
    opened = hp.Hopfield.load(tmp_path / "mind.npz")
    assert opened.fitted and opened.coding == mind.coding and "yes from 4 to 5" in str(opened.coding)
    assert str(opened.report) == str(mind.report) and opened.report.couplings.equals(mind.report.couplings)
    assert [point_of(each).tolist() for each in opened.resampled] == [
        point_of(each).tolist() for each in mind.resampled
    ]
    with np.load(tmp_path / "mind.npz") as saved:
        assert sorted(saved[name].size for name in saved) == [1, 1, 4, 10, 10, 10, 16, 70]
    mind.resampled[3].save(tmp_path / "one.npz")
    one = hp.Hopfield.load(tmp_path / "one.npz")
    assert (one.fitted, one.coding, one.report, one.resampled) == (True, mind.coding, None, [])


def test_stored_minds_open():
    """Each was fitted to the same answers, by the release that wrote its format."""
    old, new = (hp.Hopfield.load(Path(__file__).parent / f"mind-{version}.npz") for version in (2, 3))
    assert (old.fitted, old.coding, old.report, old.resampled) == (False, None, None, [])
    assert old.names == new.names == ("tax", "aid") and old.weights == pytest.approx(new.weights, abs=0.01)
    assert new.fitted and (new.report.rows, len(new.resampled)) == (300, 3)
    assert new.report.means.answers.tolist() == [0, 0] and "yes from 4 to 5" in str(new.coding)
    assert not hp.Hopfield.load(Path(__file__).parents[1] / "hopfield/weights-1.npz").fitted
