"""Finite-size scaling: magnetization, susceptibility and Binder's cumulant, and where the cumulants cross."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy import special

from hopinion.analysis import points
from hopinion.analysis.crossings import Bootstrap, Crossing, beyond_chance, clear_sides, rise, say_why
from hopinion.errors import InputError, unknown
from hopinion.runs.intervals import moments
from hopinion.runs.model import model_class
from hopinion.runs.summary import require_samples
from hopinion.sweeps.repeats import pooled

Size = Literal["people", "neurons"]

_MOMENTS = ("m_mean", "m2_mean", "m4_mean")
_FALSE_ALARMS = 0.01  # the share of settled points that are marked as not settled
_ROUNDING = 1e-9
_NO_CROSSING = (
    "the cumulants do not clearly cross. Either there is no transition on this grid, "
    "or it takes more samples or steps to see it"
)


class _Points(NamedTuple):
    """The points of a result that have samples."""

    labels: pd.DataFrame
    sizes: np.ndarray
    quenched: np.ndarray
    means: np.ndarray  # the `_terms`, by point and sample; 0 where it has not been run
    known: np.ndarray  # by point and sample
    drifts: np.ndarray  # by point and sample

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """The means over samples, for each row of weights and each point."""
        counts = weights @ self.known.T.astype(float)
        whole = self.means.sum(-1) / self.known.sum(-1)
        return np.where(counts > 0, weights @ self.means.mT / np.maximum(counts, 1), whole[:, None])

    def left_out(self) -> np.ndarray:
        """The means over all samples but one, for each that is left out and each point."""
        others = self.known.sum(-1, keepdims=True) - self.known
        return ((self.means.sum(-1, keepdims=True) - self.means) / np.where(others, others, np.nan)).mT

    def susceptibility(self, means: np.ndarray) -> np.ndarray:
        first, second, _, own_variance, _, _ = means
        return self.sizes * np.maximum(np.where(self.quenched, own_variance, second - first**2), 0)

    def binder(self, means: np.ndarray) -> np.ndarray:
        _, second, fourth, _, own_binder, has_binder = means
        within_samples = own_binder / np.where(has_binder > 0, has_binder, np.nan)
        return np.where(self.quenched, within_samples, _binder(second, fourth))

    def only(self, chosen: np.ndarray) -> "_Points":
        return _Points(
            self.labels.iloc[chosen],
            self.sizes[chosen],
            self.quenched[chosen],
            self.means[:, chosen],
            self.known[chosen],
            self.drifts[chosen],
        )


def scaling(result: xr.Dataset, *, size: Size | None = None) -> pd.DataFrame:
    """Magnetization ⟨M⟩, susceptibility k (⟨M²⟩ − ⟨M⟩²) and Binder's cumulant 1 − ⟨M⁴⟩ / (3⟨M²⟩²).

    M is the length of the outcome `magnetization`, and ⟨⟩ is the mean over time and samples. But samples may
    differ in something that stays fixed while they run, such as random patterns or a fresh network. With such
    quenched disorder, ⟨⟩ is the mean over time alone, and each quantity is then averaged over samples.

    Args:
        result: What `simulate` or `sweep` returned with `average_from`.
        size: What k counts. By default it is "people", or "neurons" in a model without people.

    Returns:
        A row for each point, with `k`, `magnetization`, `susceptibility`, `binder` and `drift`, and the
        jackknife error over samples of each, as `NAME_error`. The drift is M in the second half of the window
        minus M in the first. `settled` is False if it is beyond chance, or if too little was run to tell.
        `quenched` says whether the point has quenched disorder.

    >>> values = {"people": [20, 80], "noise": [0.01, 0.03, 0.1]}
    >>> result = hp.sweep(hp.classic.Voter(), values, steps=2000, average_from=500, samples=10, seed=1)
    >>> hp.scaling(result)[["magnetization", "susceptibility", "binder"]]
    """
    found = _points(result, size)
    table = found.labels.assign(k=found.sizes)
    whole, left_out = found.weighted(np.ones((1, found.known.shape[1]))), found.left_out()
    quantities = {
        "magnetization": lambda means: means[0],
        "susceptibility": found.susceptibility,
        "binder": found.binder,
    }
    for name, quantity in quantities.items():
        table[name], table[f"{name}_error"] = quantity(whole)[0], _jackknife(quantity(left_out), found.known)
    table["drift"], table["drift_error"], table["settled"] = _drift(found)
    table["samples"], table["quenched"] = found.known.sum(1), found.quenched
    return points.indexed(table, list(found.labels))


def critical_point(
    result: xr.Dataset,
    *,
    along: str | None = None,
    size: Size | None = None,
    resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """Where Binder's cumulants of successive sizes cross. As the sizes grow, that nears the critical point.

    The curves are straight between their points. The interval covers the chance of the samples, and neither
    too coarse a grid nor too small a size.

    Args:
        result: A sweep with `average_from`, over this parameter and at least two sizes.
        along: The swept parameter. By default it is `temperature` if that was swept, and else the only swept
            number that does not go with the size.
        size: As in `scaling`.
        resamples: The number of bootstrap resamples. Each draws whole samples, so paired points stay paired.
        seed: Fixes the resamples.

    Returns:
        A row for each value of the other parameters and each two successive sizes, `smaller` and `larger`. It
        has the `crossing`, its 95% interval from `low` to `high`, the cumulant there as `binder`, the share
        of resamples that cross as `found`, and whether the points around it have `settled`. The crossing is
        NaN unless the larger size is clearly below the smaller on one side, and clearly above on the other;
        a warning then says so.

    >>> values = {"ties.side": [8, 16], "q": np.linspace(0.05, 0.1, 6)}
    >>> model = hp.classic.MajorityVote(ties="lattice(8)", start=1)
    >>> hp.critical_point(hp.sweep(model, values, steps=5000, average_from=1000, samples=8, seed=1))
    """
    bootstrap = Bootstrap(resamples=resamples, seed=seed)
    found = _points(result, size)
    not_sizes = apart_from_size(found.labels, found.sizes, "")
    along = along or points.usual_axis(found.labels[not_sizes], "temperature")
    points.require_axis(found.labels, along)
    if found.labels[along].groupby(found.sizes).nunique().max() < 2:
        raise InputError(f"a critical point needs several values of {along} for each size")
    others = apart_from_size(found.labels, found.sizes, along)
    table = [
        labels | {"smaller": pair.sizes[0], "larger": pair.sizes[-1]} | _crossing(pair, along, bootstrap)
        for labels, family in points.groups(found.labels, others)
        for pair in _successive(found.only(family.sort_values(along).index.to_numpy()))
    ]
    if not table:
        raise InputError(
            f"a critical point needs curves along {along} for two sizes or more; sweep over the size"
        )
    names = [*others, "smaller", "larger"]
    lacking = [{name: row[name] for name in names} for row in table if np.isnan(row["crossing"])]
    say_why(f"no critical point along {along}", [(labels, _NO_CROSSING) for labels in lacking])
    return points.indexed(pd.DataFrame(table), names)


def apart_from_size(labels: pd.DataFrame, sizes: np.ndarray, along: str) -> list[str]:
    """The other parameters, but for those that go with the size, as a lattice's side or the steps may."""
    others = [name for name in labels if name != along]
    return [name for name in others if labels[name].groupby(sizes).nunique(dropna=False).max() > 1]


def _points(result: xr.Dataset, size: Size | None) -> _Points:
    require_samples(result := pooled(result), "scaling")
    if not set(_MOMENTS) <= set(result):
        raise InputError("the result has no time averages of the magnetization; run it with average_from")
    like = result[_MOMENTS[0]]
    means = np.array([points.rows(points.samples_of(result, name), like) for name in _MOMENTS])
    known = ~np.isnan(means).any(0)
    if not (run := known.any(1)).any():
        raise InputError("no sample of this result has a time average yet")
    labels = points.labels_of(like)[run].reset_index(drop=True)
    drifts = points.rows(points.samples_of(result, "m_drift"), like)
    terms = np.where(known, _terms(*means), 0)[:, run]
    return _Points(labels, *_sizes_and_disorder(result, labels, size), terms, known[run], drifts[run])


def _terms(first: np.ndarray, second: np.ndarray, fourth: np.ndarray) -> list[np.ndarray]:
    """All that is averaged over samples: their three moments, and their own variance and cumulant.

    A sample whose M was always 0 has no cumulant, and the last term says which have one.
    """
    return [first, second, fourth, second - first**2, np.nan_to_num(_binder(second, fourth)), second > 0]


def _sizes_and_disorder(
    result: xr.Dataset, labels: pd.DataFrame, size: str | None
) -> tuple[np.ndarray, np.ndarray]:
    fields = model_class(result.attrs["model"]).model_fields
    offered = [name for name in ("people", "neurons") if name in fields]
    if (size := size or offered[0]) not in offered:
        raise unknown("size", size, offered)
    if "parameters" not in result.attrs and size in labels:  # moments that the user has put together
        return labels[size].to_numpy(np.int64), np.zeros(len(labels), bool)
    sizes, quenched = [], []
    for phases in points.phases_at(result, labels.to_dict("index").values()):
        models = [model for model, _ in phases.values()]
        sizes.append(getattr(models[0], size))
        quenched.append(any(model.has_quenched_disorder for model in models))
    if math.inf in sizes:
        raise InputError(f"scaling needs finite sizes, but {size} is inf")
    return np.array(sizes, np.int64), np.array(quenched)


def _binder(second: np.ndarray, fourth: np.ndarray) -> np.ndarray:
    return 1 - fourth / (3 * np.where(second > 0, second, np.nan) ** 2)


def _jackknife(left_out: np.ndarray, known: np.ndarray) -> np.ndarray:
    found = moments(left_out.T, known)
    return np.sqrt((found.number - 1) * found.variance)


def _drift(found: _Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its mean, its error, and whether it is within chance."""
    drift = moments(found.drifts, ~np.isnan(found.drifts))
    chance = special.stdtrit(drift.number - 1, 1 - _FALSE_ALARMS / 2) * drift.error
    return drift.mean, drift.error, abs(drift.mean) <= chance + _ROUNDING


def _successive(family: _Points) -> Iterator[_Points]:
    """The points of each size, followed by those of the next."""
    family = family.only(np.flatnonzero(family.means[1].any(1)))  # without any order there is no cumulant
    for pair in pairwise(np.unique(family.sizes)):
        yield family.only(np.concatenate([np.flatnonzero(family.sizes == size) for size in pair]))


def _crossing(pair: _Points, along: str, bootstrap: Bootstrap) -> dict[str, Any]:
    places, is_larger = pair.labels[along].to_numpy(float), pair.sizes == pair.sizes[-1]
    curves = [np.flatnonzero(~is_larger), np.flatnonzero(is_larger)]

    def lines(x: Any) -> np.ndarray:
        """For each size, the matrix that takes values at the points to those of its curve at x."""
        units = np.eye(len(places))
        return np.array([[np.interp(x, places[own], unit[own]) for unit in units] for own in curves])

    x = np.unique(places)
    x = x[(x >= max(places[own[0]] for own in curves)) & (x <= min(places[own[-1]] for own in curves))]
    binder = pair.binder(pair.weighted(np.ones((1, pair.known.shape[1]))))[0]
    crossing = Crossing()
    if len(x) > 1:
        # The larger size has the higher cumulant on the ordered side, so their gap rises toward that side.
        toward = 1 if np.cov(places, binder)[0, 1] > 0 else -1
        to_gap = np.diff(lines(x[::toward]), axis=0)[0]
        gap, run = binder @ to_gap, (to_gap.T != 0) @ pair.known
        crossing = rise(
            toward * x[::toward],
            gap,
            _sides(pair, gap, to_gap),
            lambda drawn: pair.binder(pair.weighted(drawn.weights)) @ to_gap,
            run,
            bootstrap,
        )
        crossing = crossing if toward > 0 else crossing.mirrored()
    around = lines(crossing.place).mean(0)
    return {
        "crossing": crossing.place,
        "low": crossing.low,
        "high": crossing.high,
        "binder": around @ binder if crossing.found else np.nan,
        "found": crossing.found,
        "settled": bool(_drift(pair)[2][around != 0].all()),
    }


def _sides(pair: _Points, gap: np.ndarray, to_gap: np.ndarray) -> np.ndarray:
    """Where the gap between the cumulants is clearly above or below zero."""
    left_out, verdicts = pair.binder(pair.left_out()), {}
    t = beyond_chance(len(gap))(pair.known.sum(1).min() - 1)
    for width in (1, 2, 4):
        firsts = np.arange(0, len(gap), width)
        to_sum, sums = np.add.reduceat(to_gap, firsts, axis=1), np.add.reduceat(gap, firsts)
        error = _jackknife(left_out @ to_sum, (to_sum.T != 0) @ pair.known)
        verdicts[width] = np.where(abs(sums) > t * error + _ROUNDING, np.sign(sums), 0)
    return clear_sides(gap, verdicts)
