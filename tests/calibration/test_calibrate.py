import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import hopinion as hp
from hopinion.calibration import simulator
from hopinion.calibration.mixture import NormalMixture
from hopinion.calibration.observations import read_observations
from hopinion.calibration.sampler import Sampler, _Stage

PEOPLE, WAVES = 20, [2, 5, 10]
VOTERS = hp.classic.Voter(people=PEOPLE, start=1)
POLLS = pd.DataFrame({"magnetization": [0.8, 0.4, 0.5]}, WAVES)
QUICK = {"priors": {"noise": (0, 0.5)}, "error": 0.2, "draws": 100, "seed": 1}


def likelihood(noise, polls, error, up=1):
    """By the forward algorithm for the number of people who are up."""
    n = np.arange(PEOPLE + 1)
    rise = (PEOPLE - n) / PEOPLE * (noise / 2 + (1 - noise) * n / (PEOPLE - 1))
    update = np.diag(1 - rise - rise[::-1]) + np.diag(rise[:-1], 1) + np.diag(rise[::-1][1:], -1)
    forward, now = stats.binom.pmf(n, PEOPLE, up), 0
    for step, seen in polls.magnetization.dropna().items():
        forward = forward @ np.linalg.matrix_power(update, PEOPLE * (step - now))
        forward, now = forward * np.exp(-(((seen - 2 * n / PEOPLE + 1) / error) ** 2) / 2), step
    return forward.sum()


def distance(draws, grid, density):
    """Kolmogorov's, from a density at the middles of equal cells."""
    edges = np.r_[grid - (grid[1] - grid[0]) / 2, grid[-1] + (grid[1] - grid[0]) / 2]
    return stats.kstest(
        draws, lambda x: np.interp(x, edges, np.r_[0, density.cumsum() / density.sum()])
    ).statistic


def test_the_draws_are_from_the_exact_posterior():
    """Chance takes 1,500 independent draws beyond 0.05 once in 900 times."""
    prior, grid = stats.beta(2, 5), (np.arange(200) + 0.5) / 200
    fit = hp.calibrate(VOTERS, POLLS, priors={"noise": prior}, error=0.1, draws=1500, seed=1)
    exact, wider = (prior.pdf(grid) * [likelihood(x, POLLS, error) for x in grid] for error in (0.1, 0.4))
    assert distance(fit.noise, grid, exact) < 0.05 < distance(fit.noise, grid, wider)


def test_two_parameters_with_a_gap_have_the_exact_posterior():
    polls = pd.DataFrame({"magnetization": [0.5, np.nan, 0.1]}, [1, 3, 4])
    priors = {"noise": (0, 1), "up": (0, 1)}
    fit = hp.calibrate(hp.classic.Voter(people=PEOPLE), polls, priors=priors, error=0.1, draws=1500, seed=1)
    grid = (np.arange(40) + 0.5) / 40
    exact = np.array([[likelihood(noise, polls, 0.1, up) for up in grid] for noise in grid])
    assert distance(fit.noise, grid, exact.sum(1)) < 0.05 and distance(fit.up, grid, exact.sum(0)) < 0.05
    assert distance(fit.up, grid, exact.sum(1)) > 0.1


@pytest.mark.filterwarnings("ignore:the data have taught")
def test_90_percent_intervals_cover_planted_values():
    """The standard error of 60 trials is 0.04. No right model may be said to miss its data."""
    rng, levels = np.random.default_rng(1), []
    model = VOTERS.replace(people=100)
    for trial, noise in enumerate(rng.uniform(0, 0.5, 60)):
        truth = hp.simulate(model.replace(noise=noise), steps=10, record_at=WAVES, samples=1, seed=trial)
        polls = {"step": WAVES, "magnetization": rng.normal(truth.magnetization_history[0], 0.2)}
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "the model cannot")
            levels.append((hp.calibrate(model, polls, **QUICK | {"seed": trial}).noise < noise).mean().item())
    assert np.mean(abs(np.array(levels) - 0.5) <= 0.45) == pytest.approx(0.9, abs=0.1)
    assert stats.kstest(levels, "uniform").pvalue > 0.001


def test_a_count_is_drawn_whole_with_both_ends():
    model = hp.classic.Voter(people=10, up=0)  # at step 0, the magnetization is zealots / 5 − 1
    fit = hp.calibrate(model, {"magnetization": {0: -0.5}}, priors={"zealots": (1, 3)}, error=0.2, seed=1)
    exact = stats.norm.pdf(np.array([1, 2, 3]) / 5 - 1, -0.5, 0.2)
    assert np.bincount(fit.zealots.astype(int))[1:] / 1000 == pytest.approx(exact / exact.sum(), abs=0.05)


def test_a_budget_that_cannot_suffice_is_refused_early(monkeypatch):
    spent, simulate = [], simulator.one_sample_each
    monkeypatch.setattr(simulator, "one_sample_each", lambda *a: spent.append(len(a[1])) or simulate(*a))
    polls = pd.DataFrame({"magnetization": [0.8, 0.4, 0.5, 0.1, 0.3]}, [2, 5, 10, 15, 20])
    with pytest.raises(hp.InputError, match=r"not reached.*at 5 of the observations. Use a larger society"):
        hp.calibrate(VOTERS.replace(people=50), polls, priors={"noise": (0, 0.5)}, error=0.02, seed=1)
    assert sum(spent) < 50_000
    spent.clear()
    with pytest.raises(hp.InputError, match="the budget is 700"):
        hp.calibrate(VOTERS, POLLS, **QUICK, budget=700)
    assert sum(spent) <= 700


def test_it_says_when_the_model_cannot_reproduce_the_data():
    rising = pd.DataFrame({"magnetization": [0.3, 0.6, 0.9]}, WAVES)
    with pytest.warns(UserWarning, match="cannot reproduce the data .* at step 0 is too high"):
        fit = hp.calibrate(VOTERS, {"magnetization": {0: 0, 5: 0.5}}, **QUICK)
    assert "cannot reproduce" in hp.plot.auto(fit).get_figure(root=True).get_suptitle()
    with pytest.raises(hp.InputError, match=r"cannot reproduce the data .* not reached"):
        hp.calibrate(VOTERS.replace(people=300), rising, **QUICK | {"error": 0.05, "budget": 50_000})


def test_it_says_which_parameter_the_data_do_not_touch():
    priors = {"noise": (0, 0.5), "up": stats.beta(2, 2)}  # the start is given, so up does nothing
    with pytest.warns(UserWarning, match="taught little or nothing about up") as caught:
        hp.calibrate(VOTERS, POLLS, priors=priors, error=0.2, seed=1)
    assert len(caught) == 1


@pytest.fixture(scope="module")
def fit():
    return hp.calibrate(VOTERS, POLLS, **QUICK)


def test_a_seed_fixes_it_however_the_work_is_spread(fit):
    shares = []
    with ThreadPoolExecutor(3) as pool:
        xr.testing.assert_identical(
            hp.calibrate(VOTERS, POLLS, **QUICK, executor=pool, progress=shares.append), fit
        )
    assert shares == sorted(shares) and shares[0] < 0.5 and shares[-1] == 1
    assert not hp.calibrate(VOTERS, POLLS, **QUICK | {"seed": 2}).noise.equals(fit.noise)


def test_the_result_is_summarized_saved_and_swept(fit, tmp_path):
    row = hp.summarize(fit).loc["noise"]
    assert [row.low, row.high, row.error] == pytest.approx(
        [*np.quantile(fit.noise, [0.025, 0.975]), fit.noise.values.std()]
    )
    hp.save(fit, tmp_path / "fit.nc")
    hp.save(fit, tmp_path / "fit.json")
    xr.testing.assert_identical(hp.load(tmp_path / "fit.nc"), fit)
    assert json.loads((tmp_path / "fit.json").read_text())["calibration"]["priors"] == {"noise": "0 to 0.5"}
    assert hp.sweep(VOTERS, fit, steps=1, samples=1).noise.values.tolist() == fit.noise.values.tolist()
    with pytest.raises(hp.InputError, match="calibrate"):
        hp.rerun(fit)


@pytest.mark.parametrize("damage", ["none", "cut", "zeroed"])
def test_it_continues_from_its_checkpoints(fit, damage, tmp_path, monkeypatch):
    out, checkpoint = tmp_path / "fit.nc", tmp_path / "fit.nc.checkpoint"
    with pytest.raises(hp.InputError, match="budget"):
        hp.calibrate(VOTERS, POLLS, **QUICK, budget=900, out=out)
    kept = checkpoint.read_bytes()
    checkpoint.write_bytes({"none": kept, "cut": kept[:-5], "zeroed": kept[:-8] + bytes(8)}[damage])
    assert not out.exists()
    with pytest.raises(hp.InputError, match="holds another calibration"):
        hp.calibrate(VOTERS, POLLS + 0.01, **QUICK, out=out)

    spent, simulate = [], simulator.one_sample_each
    monkeypatch.setattr(simulator, "one_sample_each", lambda *a: spent.append(len(a[1])) or simulate(*a))
    for _ in range(2):
        xr.testing.assert_identical(hp.calibrate(VOTERS, POLLS, **QUICK | {"seed": None}, out=out), fit)
    assert sum(spent) < json.loads(fit.calibration)["simulations"] and not checkpoint.exists()
    with pytest.raises(hp.InputError, match="holds another calibration"):
        hp.calibrate(VOTERS.replace(people=21), POLLS, **QUICK, out=out)


@pytest.mark.parametrize(
    "text",
    [
        "step,magnetization,error,remarks\n2,0.8,0.2,checked\n5,0.4,0.2\n10,0.5,0.2\n",
        "Our poll\n\nStep;Magnetization;Magnetization error\n10;0,5;0,2\n2;0,8;0,2\n7;;\n5;0,4;0,2\n",
        POLLS.assign(error=0.2).to_csv(),
    ],
)
def test_a_file_gives_the_same(fit, text, tmp_path):
    (path := tmp_path / "polls.csv").write_text(text)
    xr.testing.assert_identical(hp.calibrate(VOTERS, path, **QUICK | {"error": None}), fit)


@pytest.mark.parametrize(
    "error", [[0.2] * 3, {"magnetization": 0.2}, pd.Series(0.2, WAVES[::-1]), 0 * POLLS + 0.2]
)
def test_each_form_of_error_gives_the_same(fit, error):
    xr.testing.assert_identical(hp.calibrate(VOTERS, POLLS, **QUICK | {"error": error}), fit)


@pytest.mark.parametrize("form", [list, pd.Series, lambda errors: {"magnetization": errors}])
def test_errors_follow_the_rows_as_they_were_given(form):
    newest_first = pd.DataFrame({"step": [3, 2, 1, 0], "magnetization": [0.5, np.nan, 0.4, 0.8]})
    errors = read_observations(newest_first, form([0.4, 0.3, 0.2, 0.1])).errors
    assert errors.magnetization.to_dict() == {0: 0.1, 1: 0.2, 3: 0.4}


class TwoPeaks:
    """A simulator without noise. The peak at 0.2 is a ninth as wide as that at 0.8, and so has 10%."""

    priors, spent = ("a", "b", "untouched"), 0

    def expect(self, more):
        pass

    def squares(self, scores, rng):
        a, b, _ = stats.norm.cdf(scores).T
        self.spent += len(scores)
        return (np.where(a < 0.5, 9 * (a - 0.2), a - 0.8) ** 2 + (b - 0.5) ** 2) / 0.01**2


@pytest.mark.parametrize("seed", range(4))
def test_a_narrow_peak_beside_a_wide_one_gets_its_share(seed):
    found = Sampler(TwoPeaks(), 1000, 20_000, np.random.default_rng(seed)).run()
    assert abs((found.scores[:, 0] < 0).mean() - 0.1) < 4 * np.sqrt(0.1 * 0.9 / 1000)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"priors": {"nois": (0, 1)}}, "did you mean 'noise'"),
        ({"priors": {"noise": (0.5, 0.1)}}, "must rise"),
        ({"priors": {"noise": 0.3}}, "must be a range"),
        ({"priors": {"noise": stats.norm(0.1, 0.1)}}, "reaches -0.5, but noise must be at least 0"),
        ({"priors": {"noise": stats.beta}}, "no distribution of one number"),
        ({"priors": {"noise": "bta(2, 5)"}}, "cannot read the prior"),
        ({"error": None}, "give error"),
        ({"error": [0.1, 0.1]}, "one for each of the 3 steps"),
        ({"error": [0.1, 0, 0.1]}, "at step 5 must be a number above 0"),
        ({"observed": POLLS * 100}, "lies from -1 to 1, but is observed as 80 at step 2"),
        ({"observed": POLLS.set_axis(["magnetisation"], axis=1)}, "did you mean 'magnetization'"),
        ({"observed": POLLS.set_axis([1.5, 2, 3])}, "whole numbers from 0, not 1.5"),
        ({"observed": POLLS.set_axis([2, 2, 3])}, "two rows for step 2"),
        ({"observed": {"opinion": {1: 1}}}, r"as in opinion\[person\]"),
        ({"observed": POLLS.assign(error=1, magnetisation_error=2), "error": None}, "did you mean"),
        ({"observed": POLLS * np.nan}, "holds no number"),
    ],
)
def test_bad_input_is_named(change, cause):
    with pytest.raises(hp.InputError, match=cause):
        hp.calibrate(**{"model": VOTERS, "observed": POLLS} | QUICK | change)


@pytest.mark.filterwarnings("ignore:the data have taught")
@pytest.mark.parametrize(
    ("model", "outcome", "name", "planted", "prior"),
    [
        (hp.Society(people=3, neurons=400, start=1, p=0.5), "overlap[0,1]", "temperature", 1.5, (0.2, 4)),
        (hp.hopfield.Retrieval(neurons=400, patterns=1), "overlap", "temperature", 1.5, (0.2, 4)),
        (hp.Beliefs(mind=hp.Hopfield(np.zeros((2, 2))), people=400), "activity[1]", "bias.1", 0.5, (-2, 2)),
    ],
)
def test_other_models_find_a_planted_value(model, outcome, name, planted, prior):
    whole, _, labels = outcome.removesuffix("]").partition("[")
    truth = hp.simulate(model.replace(**{name: planted}), steps=2, record_at=[1, 2], record=whole, seed=1)
    history = truth[f"{whole}_history"].mean("sample")
    history = history.sel(dict(zip(history.dims[1:], map(int, labels.split(",")), strict=False)))
    found = hp.calibrate(model, history.to_series().rename(outcome), priors={name: prior}, error=0.04, seed=1)
    row = hp.summarize(found).loc[name]
    assert row.low < planted < row.high < row.low + (prior[1] - prior[0]) / 3


def test_the_command(fit, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    POLLS.to_csv("polls.csv", index_label="step")
    study = 'model = "voter"\nerror = 0.2\nseed = 1\n[parameters]\npeople = 20\nstart = 1\n'
    Path("study.toml").write_text(study + "[priors]\nnoise = [0, 0.5]")
    status, out, _ = cli("calibrate", "study.toml", "polls.csv", "--draws", 100)
    assert status == 0 and f"{fit.noise.mean():.4g}" in out
    xr.testing.assert_identical(hp.load("study.nc"), fit)
    flags = "--model", "voter", "--people", 20, "--start", 1, "--error", 0.2, "--draws", 100, "--seed", 1
    assert cli("calibrate", "polls.csv", *flags, "--prior", "noise=0,0.5", "--out", "study.nc")[0] == 0
    assert (
        "another calibration"
        in cli("calibrate", "polls.csv", *flags, "--prior", "noise=beta(2,5)", "--out", "study.nc")[2]
    )
    assert cli("plot", "study.nc")[0] == 0
    assert cli("sweep", "--model", "voter", "--design", "study.nc", "--steps", 1, "--samples", 1)[0] == 0
    assert hp.load("sweep.nc").noise.values.tolist() == fit.noise.values.tolist()


def test_a_prior_may_change_the_shape_of_an_observed_outcome():
    """At step 0 each of n opinions has a share of about 1/n, and with two opinions there is no third."""
    voters, observed = hp.classic.MultiVoter(people=2000), {"share[3]": {0: 0.25}}
    fit = hp.calibrate(
        voters, observed, priors={"opinions": (2, 4)}, error=0.01, draws=100, seed=1, workers=1
    )
    assert (fit.opinions == 4).all()


def test_a_tiny_error_leaves_the_weights_of_equally_near_simulations_apart():
    stage = _Stage(NormalMixture(np.ones(1), np.ones((1, 1)), np.ones((1, 1, 1))), 1.0)
    stage.add(np.array([[0.0], [1.0], [2.0]]), np.array([1e22, 1e22, np.nan]))
    np.testing.assert_allclose(stage.weights(1), [np.e / (1 + np.e), 1 / (1 + np.e), 0])
