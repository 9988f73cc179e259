"""Real runs against laws that are known exactly."""

import numpy as np
import pytest
from scipy import stats

import hopinion as hp


def in_parts(result, samples):
    """One large run as a sweep of many small ones."""
    parts = result.drop_vars("sample").coarsen(sample=samples).construct(sample=("part", "own"))
    parts = parts.rename(own="sample")
    parts = parts.assign_coords(part=range(parts.sizes["part"]), sample=range(samples))
    return parts.assign(done=(parts.part >= 0) & (parts["sample"] >= 0))


def still_divided(people, updates):
    """The chance that voters on complete ties, half of them up, have not agreed after each update."""
    up = np.arange(1, people)
    move = up * (people - up) / (people * (people - 1))
    chain = np.diag(1 - 2 * move) + np.diag(move[:-1], 1) + np.diag(move[1:], -1)
    chances = [(up == people // 2).astype(float)]
    for _ in range(updates):
        chances.append(chances[-1] @ chain)
    return np.sum(chances, axis=1)


@pytest.mark.parametrize("samples", [10, 100])
def test_the_voters_exact_times_are_covered(samples):
    exact = still_divided(10, 2000)
    mean, median = exact.sum() / 10, np.argmax(exact <= 0.5) / 10
    assert mean == pytest.approx(5.81071, abs=1e-5)
    voters = hp.classic.Voter(start=[1] * 5 + [-1] * 5)
    result = in_parts(
        hp.simulate(voters, steps=10**6, samples=200 * samples, seed=1, until="consensus"), samples
    )
    means = hp.summarize(result).xs("stop_step", level="outcome")
    assert ((means.low <= mean) & (mean <= means.high)).mean() >= 0.9
    rows = hp.survival(result).query("step <= 8").groupby("part").last()
    assert ((rows.low <= exact[80]) & (exact[80] <= rows.high)).mean() >= 0.9
    assert ((rows.median_low <= median) & (median <= rows.median_high)).mean() >= 0.9
    if samples == 100:  # voters who took half as long again would be noticed
        assert (rows.median_high < 1.5 * median).mean() > 0.9


def test_the_noisy_voters_beta_binomial_law_is_covered():
    def law(noise, people=100):
        a = noise * (people - 1) / (2 * (1 - noise))
        m, chances = abs(np.linspace(-1, 1, people + 1)), stats.betabinom.pmf(range(people + 1), people, a, a)
        first, second, fourth = (chances @ m**power for power in (1, 2, 4))
        return {
            "magnetization": first,
            "susceptibility": people * (second - first**2),
            "binder": 1 - fourth / (3 * second**2),
        }, second

    assert law(0.1)[1] == pytest.approx(0.0925, abs=1e-4)
    result = hp.simulate(
        hp.classic.Voter(people=100, noise=0.1), steps=500, average_from=100, samples=2000, seed=1
    )
    table = hp.scaling(in_parts(result, 10))
    assert (table.k == 100).all() and table.settled.mean() > 0.95
    for name, value in law(0.1)[0].items():
        half = stats.t.ppf(0.975, 9) * table[f"{name}_error"]
        assert (abs(table[name] - value) < half).mean() >= 0.9
        assert (abs(table[name] - law(0.03)[0][name]) < half).mean() < 0.5


def test_the_size_follows_swept_ties_listed_points_and_neurons():
    options = {"steps": 4, "average_from": 0, "samples": 2, "seed": 1}
    voters = hp.classic.Voter(ties="lattice")
    assert hp.scaling(hp.sweep(voters, {"ties.side": [3, 4]}, **options)).k.tolist() == [9, 16]
    listed = [{"ties": hp.ties.ring(7), "noise": 0.1}, {"ties": hp.ties.star(5), "noise": 0.2}]
    assert hp.scaling(hp.sweep(hp.classic.Voter(), listed, **options)).k.tolist() == [7, 5]
    pairs = hp.sweep(hp.Society(people=2), {"neurons": [1e6, 1e8]}, **options)
    assert hp.scaling(pairs).k.tolist() == [2, 2]
    assert hp.scaling(pairs, size="neurons").k.tolist() == [10**6, 10**8]
