"""How an outcome differs from that at a baseline, with intervals that use the pairing of a paired sweep."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hopinion.analysis import points
from hopinion.errors import InputError
from hopinion.runs import intervals
from hopinion.runs.intervals import Bounds
from hopinion.runs.summary import bounds_of, estimate, summary_of
from hopinion.sweeps.repeats import pooled


def compare(
    result: xr.Dataset,
    outcome: str | None = None,
    *,
    along: str | None = None,
    baseline: Any = None,
    each_mind: bool = False,
) -> pd.DataFrame:
    """The mean of an outcome at each value of a swept parameter, less its mean at a baseline value.

    In a paired sweep the difference is taken within each sample, which usually narrows the interval.
    Otherwise the two means are independent, and their intervals are combined. Repeats of a point count as
    further samples of it.

    If `mind` is swept over `mind.resampled`, the difference is the mean over those minds. Its error is
    their standard deviation, and its interval is Student's with that error. So it covers who was asked.
    Paired minds share their noise, which is added to both. That takes at least two samples.

    Args:
        result: A sweep, over a grid or a design.
        outcome: A rate or a mean, such as "share[2]"; by default the model's first. One such as "share" or
            "consensus_history" gives a row for each pattern or step.
        along: The swept parameter. It may be left out if only one is swept.
        baseline: The value with which the others are compared, or its name; by default the first.
        each_mind: Give each resampled mind its own rows, whose intervals cover only the simulation's noise.

    Returns:
        A row for each of its other values, and for each value of the other parameters. The columns are the
        `difference`, its standard `error`, its 95% interval from `low` to `high`, the mean at the `baseline`,
        the number of `samples` on the smaller side, and whether they were `paired`.

    >>> result = hp.sweep(hp.classic.Voter(), {"zealots": [0, 5, 10]}, steps=20, paired=True, seed=1)
    >>> hp.compare(result, "magnetization", along="zealots", baseline=0)
    """
    points.require_sweep(result := pooled(result), "compare")
    variable = points.whole_samples_of(result, outcome or points.usual_outcome(result))
    labels = points.labels_of(variable)
    along = points.chosen_axis(points.swept_among(labels, result), along)
    baseline = points.label_among(labels[along], along, baseline)
    names = [*(name for name in labels if name != along), along]

    compared, baselines = _pairs(labels, along, baseline)
    samples, seeds = points.rows(variable, variable).astype(float), points.seeds_of(result, variable)
    paired = seeds[compared] == seeds[baselines]

    name = str(variable.name)
    one, other, bounds = samples[compared], samples[baselines], _bounds(result, name)
    columns = _within_samples(one, other, bounds)
    if not paired.all():
        apart = _of_independent(one, other, summary_of(result, name), bounds)
        columns = {column: np.where(paired, values, apart[column]) for column, values in columns.items()}
    table = labels.iloc[compared].assign(**columns, paired=paired).set_index(names)
    if each_mind or along == "mind" or not resampled_minds(result):
        return table
    return _over_minds(table, one - other)


def resampled_minds(result: xr.Dataset) -> int:
    """The number of swept minds, if there are several and all are resampled ones; else 0."""
    if "mind" not in result.coords or len(labels := set(np.atleast_1d(result["mind"].values).tolist())) < 2:
        return 0
    swept = points.StoredValues(result)
    return len(labels) if all(swept.of("mind", label).resample is not None for label in labels) else 0


def _over_minds(table: pd.DataFrame, differences: np.ndarray) -> pd.DataFrame:
    """The spread of a bootstrap is itself the standard error, so it is not divided by the number of minds.

    Paired minds meet the same noise, so it shows between the samples, and hardly between the minds.
    """
    others = [name for name in table.index.names if name != "mind"]
    minds = table.groupby(others, sort=False, dropna=False)
    about = minds.agg({"baseline": "mean", "samples": "sum", "paired": "all"})
    mean, spread = minds["difference"].mean(), minds["difference"].std()
    by_sample = pd.DataFrame(differences).groupby(minds.ngroup().to_numpy()).mean()
    noise = np.where(about["paired"], by_sample.sem(axis=1), 0)
    margin = np.hypot(
        intervals.student(minds["difference"].count().to_numpy() - 1) * spread,
        intervals.student(by_sample.count(axis=1).to_numpy() - 1) * noise,
    )
    columns = {
        "difference": mean,
        "error": np.hypot(spread, noise),
        "low": mean - margin,
        "high": mean + margin,
    }
    return pd.DataFrame(columns).join(about)


def _pairs(labels: pd.DataFrame, along: str, baseline: Any) -> tuple[np.ndarray, np.ndarray]:
    """The points that are compared, and for each the one that differs from it only in having the baseline."""
    compared = np.flatnonzero(labels[along] != baseline)
    if not len(compared):
        raise InputError(f"{along} has only the value {baseline!r}, so there is nothing to compare it with")
    wanted = pd.MultiIndex.from_frame(labels.iloc[compared].assign(**{along: baseline}))
    baselines = pd.MultiIndex.from_frame(labels).get_indexer(wanted)
    if (baselines < 0).any():
        lacking = zip(wanted.names, wanted[int(baselines.argmin())], strict=True)
        point = ", ".join(f"{name} = {label}" for name, label in lacking)
        raise InputError(
            f"the sweep lacks the baseline point {point}; add it, or leave out those that need it"
        )
    return compared, baselines


def _bounds(result: xr.Dataset, name: str) -> Bounds | None:
    return (0, 1) if summary_of(result, name) == "rate" else bounds_of(result, name)


def _within_samples(one: np.ndarray, other: np.ndarray, bounds: Bounds | None) -> dict[str, np.ndarray]:
    differences = one - other
    span = bounds[1] - bounds[0] if bounds else np.inf
    found = intervals.moments(differences, both := ~np.isnan(differences))
    low, high = intervals.of_mean(found, (-span, span))
    about = {"baseline": intervals.moments(other, both).mean, "samples": found.number}
    return {"difference": found.mean, "error": found.error, "low": low, "high": high} | about


def _of_independent(
    one: np.ndarray, other: np.ndarray, summary: str, bounds: Bounds | None
) -> dict[str, np.ndarray]:
    """Each end combines the two means' own intervals, by the method of variance estimates recovery.

    See Zou and Donner, "Construction of confidence limits about effect measures: a general approach". For two
    rates it is Newcombe's interval.
    """
    first, second = (estimate(side, summary, ~np.isnan(side), bounds=bounds) for side in (one, other))
    difference = first.mean - second.mean
    return {
        "difference": difference,
        "error": np.hypot(first.error, second.error),
        "low": difference - np.hypot(first.mean - first.low, second.high - second.mean),
        "high": difference + np.hypot(first.high - first.mean, second.mean - second.low),
        "baseline": second.mean,
        "samples": np.minimum(first.samples, second.samples),
    }
