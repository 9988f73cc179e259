"""Speed and accuracy of fitting minds to surveys, on one core.

    OMP_NUM_THREADS=1 python benchmarks/fitting.py [speed] [sparse] [coverage] [groups]

The peer of `sparse` is IsingFit's published procedure (van Borkulo and others, "A new method for constructing
networks from binary data"), written here with scikit-learn. It is not the R package, and is not timed.
"""

import argparse
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import pandas as pd
from networks import show
from scipy import special

import hopinion as hp
from hopinion.surveys import terms
from hopinion.surveys.boltzmann import Boltzmann

# Beliefs, rows, the share of pairs that are coupled, the range of |w|, and the share of positive couplings.
SPARSE_MINDS = [
    (10, 500, 0.3, (0.05, 0.3), 0.5),
    (10, 5000, 0.4, (0.03, 0.4), 0.8),
    (14, 1000, 0.25, (0.1, 0.5), 1),
    (14, 400, 0.35, (0.1, 0.4), 1),
    (18, 2000, 0.3, (0.03, 0.25), 0.9),
    (25, 2500, 0.15, (0.05, 0.35), 0.8),
]


def planted(
    draws: np.random.Generator, beliefs: int, share: float, sizes: tuple, positive: float
) -> hp.Hopfield:
    shape = beliefs, beliefs
    weights = draws.uniform(*sizes, shape) * np.where(draws.random(shape) < positive, 1, -1)
    weights = np.triu(weights * (draws.random(shape) < share), 1)
    return hp.Hopfield(weights + weights.T, thresholds=draws.normal(0, 0.25, beliefs))


def survey(
    draws: np.random.Generator, mind: hp.Hopfield, rows: int, gaps: float = 0, spread: float = 0
) -> pd.DataFrame:
    """With a share of gaps in all beliefs but the first, and log-normal weights."""
    answers = Boltzmann(terms.join(-mind.thresholds, mind.weights)).draw(rows, draws).astype(float)
    answers[:, 1:][draws.random((rows, mind.neurons - 1)) < gaps] = np.nan
    return pd.DataFrame(answers).add_prefix("q").assign(weight=draws.lognormal(0, spread, rows))


def attitudes(rows: int, beliefs: int, factors: int, loading: float, gaps: float = 0) -> np.ndarray:
    """Answers that follow hidden factors, as real ones do, and that no mind gives exactly."""
    draws = np.random.default_rng(0)
    leanings = draws.normal(size=(rows, factors))[:, np.arange(beliefs) % factors]
    leanings = leanings * draws.normal(loading, loading / 4, beliefs) + draws.normal(0, 0.5, beliefs)
    answers = np.sign(leanings + draws.normal(size=(rows, beliefs)))
    return np.where(draws.random((rows, beliefs)) < gaps, np.nan, answers)


def seconds(work: Callable[[], object]) -> float:
    """The median CPU time of three runs, or that of one long run."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return median(times)


def speed() -> None:
    draws = np.random.default_rng(0)
    camps = (draws.random((20_000, 1)) < 0.8) ^ (draws.random((20_000, 50)) < 0.05)
    hp.Hopfield.fit(attitudes(500, 21, 3, 0.5, 0.05), sparse=True)  # compile
    hp.Hopfield.fit(attitudes(500, 6, 1, 0.5, 0.05), sparse=True)
    for name, answers, options, target in (
        ("20 beliefs, 5,000 rows", attitudes(5000, 20, 2, 1), {}, 1),
        ("  two camps", camps[:5000, :20], {}, 1),
        ("  10% gaps", attitudes(5000, 20, 2, 1, 0.1), {}, 1),
        ("50 beliefs, 20,000 rows", attitudes(20_000, 50, 5, 1), {}, 5),
        ("  two camps", camps, {}, 5),
        ("  10% gaps", attitudes(20_000, 50, 5, 1, 0.1), {}, 5),
        ("  sparse", attitudes(20_000, 50, 5, 1), {"sparse": True}, 5),
        ("sparse, 10 x 5,720", attitudes(5720, 10, 1, 1), {"sparse": True}, 0.2),
        ("sparse, 25 x 2,436", attitudes(2436, 25, 5, 0.8), {"sparse": True}, 0.6),
        ("1,000 resamples of 10 x 5,000", attitudes(5000, 10, 1, 1), {"bootstrap": 1000}, 3),
        ("  10% gaps", attitudes(5000, 10, 1, 1, 0.1), {"bootstrap": 1000}, 3),
        ("  sparse", attitudes(5000, 10, 1, 1), {"bootstrap": 1000, "sparse": True}, 3),
        ("  sparse, 10% gaps", attitudes(5000, 10, 1, 1, 0.1), {"bootstrap": 1000, "sparse": True}, 3),
    ):
        taken = seconds(lambda a=answers, o=options: hp.Hopfield.fit(a, workers=1, **o))
        show(name, f"{taken:.2f} s", f"{target} s", taken <= target)
    for gaps in 0, 0.1:
        table = pd.DataFrame(attitudes(5000, 10, 1, 1, gaps)).add_prefix("q").assign(half=["a", "b"] * 2500)
        taken = seconds(lambda t=table: hp.compare_groups(t, by="half", workers=1))
        show(f"1,000 permutations of 10 x 5,000, {gaps:.0%} gaps", f"{taken:.2f} s", "6 s", taken <= 6)


def lasso_neighbours(others: np.ndarray, own: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Those that an L1 logistic regression keeps at the least EBIC (γ = 0.25), along glmnet's path."""
    from sklearn.linear_model import lasso_path

    total, shares = counts.sum(), counts @ others / counts.sum()
    others = (others - shares) / np.sqrt(shares * (1 - shares))
    price = np.log(total) + 2 * 0.25 * np.log(others.shape[1])
    slopes, odds, best = (
        np.zeros(len(shares)),
        np.full(len(own), special.logit(counts @ own / total)),
        (np.inf, None),
    )
    for penalty in 1.000001 * abs(counts * own @ others).max() * np.geomspace(1, 1e-4, 100):
        for _ in range(2):  # reweighted least squares, from the last penalty's fit
            chances = special.expit(odds)
            variances = np.maximum(chances * (1 - chances), 1e-5)
            weights, working = counts * variances, odds + (own - chances) / variances
            level, centred = np.average(working, weights=weights), others - np.average(others, 0, weights)
            x, y = np.asfortranarray(centred * weights[:, None] ** 0.5), (working - level) * weights**0.5
            options = {
                "coef_init": slopes,
                "precompute": x.T @ x,
                "Xy": x.T @ y,
                "tol": 1e-8,
                "check_input": False,
            }
            slopes = lasso_path(x, y, alphas=[penalty / len(y)], **options)[1][:, 0]
            odds = level + centred @ slopes
        criterion = 2 * counts @ (np.logaddexp(0, odds) - own * odds) + price * np.count_nonzero(slopes)
        best = min(best, (criterion, slopes != 0), key=lambda each: each[0])
        if slopes.all():
            break
    return best[1]


def like_isingfit(answers: np.ndarray) -> np.ndarray:
    """True for the pairs in which each belief's regression keeps the other (the AND rule)."""
    rows, counts = np.unique((answers > 0) * 1.0, axis=0, return_counts=True)
    kept = np.zeros(2 * [rows.shape[1]], bool)
    for belief, others in enumerate(~np.eye(len(kept), dtype=bool)):
        kept[belief, others] = lasso_neighbours(rows[:, others], rows[:, belief], counts)
    return kept & kept.T


def sparse() -> None:
    for beliefs, rows, *kind in SPARSE_MINDS:
        draws, pairs, found = np.random.default_rng([beliefs, rows]), np.triu_indices(beliefs, 1), []
        for _ in range(max(3, 1200 // len(pairs[0]))):
            mind = planted(draws, beliefs, *kind)
            answers = survey(draws, mind, rows).drop(columns="weight").to_numpy()
            try:
                ours = hp.Hopfield.fit(answers, sparse=True).weights
            except hp.InputError:  # a belief that nearly everyone holds
                continue
            found.append([each[pairs] != 0 for each in (mind.weights, ours, like_isingfit(answers))])
        real, *kept = np.hstack(found)
        (true, absent), (their_true, their_absent) = (
            (each[real].mean(), each[~real].mean()) for each in kept
        )
        measured = f"{true:.1%} of true and {absent:.1%} of absent"
        target = f"{their_true:.1%} and 5% (peer: {their_absent:.1%})"
        show(f"{beliefs} x {rows:,}, {kind}", measured, target, true >= their_true and absent <= 0.05)


def coverage() -> None:
    draws = np.random.default_rng(0)
    for rows, gaps, spread in (300, 0, 0), (2000, 0, 0), (2000, 0.2, 0.5):
        covered = []
        for _ in range(100):
            mind = planted(draws, 8, 0.5, (0.1, 0.3), 0.8)
            report = hp.Hopfield.fit(
                survey(draws, mind, rows, gaps, spread), weights="weight", bootstrap=199
            ).report
            truth = np.append(mind.thresholds, mind.weights[np.triu_indices(8, 1)])
            _, low, high = np.vstack([report.thresholds, report.couplings]).T
            covered.append((low < truth) & (truth < high))
        share = np.mean(covered)
        show(
            f"intervals, {rows:,} rows, gaps {gaps}, weights {spread}",
            f"{share:.1%}",
            "95%",
            abs(share - 0.95) < 0.02,
        )


def groups() -> None:
    draws = np.random.default_rng(0)
    for name, beliefs, rows, change, shift, gaps, spread, trials in (
        ("equal groups", 6, 500, 0, 0, 0, 0, 1000),
        ("equal minds, one group with 25% gaps and weights", 6, 500, 0, 0, 0.25, 0.5, 1000),
        ("10 beliefs, one group of 300 with 40% gaps and weights", 10, 300, 0, 0, 0.4, 0.8, 300),
        ("equal couplings, thresholds 0.3 apart", 6, 500, 0, 0.3, 0, 0, 1000),
        ("one coupling 0.3 apart", 6, 500, 0.3, 0, 0, 0, 300),
    ):
        rejected = []
        for _ in range(trials):
            mind = planted(draws, beliefs, 3 / beliefs, (0.1, 0.3), 0.8)
            weights = mind.weights.copy()
            weights[0, 1] = weights[1, 0] = weights[0, 1] - change
            other = hp.Hopfield(weights, thresholds=mind.thresholds + shift)
            halves = (
                survey(draws, mind, 1000).assign(group="a"),
                survey(draws, other, rows, gaps, spread).assign(group="b"),
            )
            try:
                found = hp.compare_groups(pd.concat(halves), by="group", weights="weight", permutations=59)
            except hp.InputError:  # a belief that nearly everyone holds
                continue
            rejected.append(np.less_equal([found.p, found.p_couplings, found.couplings.p.min()], 0.05))
        minds, couplings, some = np.mean(rejected, axis=0)
        print(
            f"{name}: of {len(rejected)}, minds {minds:.1%}, couplings {couplings:.1%}, any pair {some:.1%}"
        )


def main() -> None:
    parts = {part.__name__: part for part in (speed, sparse, coverage, groups)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(parts)}; by default all")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
