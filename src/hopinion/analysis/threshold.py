"""Where a curve of a sweep crosses a level, with a bootstrap interval."""

from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from hopinion.analysis import points
from hopinion.analysis.crossings import (
    Bootstrap,
    Crossing,
    Resamples,
    beyond_chance,
    clear_sides,
    rise,
    say_why,
)
from hopinion.parameters import Number
from hopinion.runs import intervals
from hopinion.runs.summary import bounds_of, summary_of
from hopinion.sweeps.repeats import pooled

_MOST_DRAWN = 2000  # more samples are resampled in so many equal batches


class _Question(Bootstrap):
    level: Number
    edge: Literal["rise", "fall"]


def threshold(
    result: xr.Dataset,
    outcome: str | None = None,
    *,
    along: str | None = None,
    level: float = 0.5,
    edge: Literal["rise", "fall"] = "rise",
    resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """The value of a swept parameter at which the mean of an outcome crosses a level.

    A curve may cross a level several times, so the crossing is the one next to its highest point: before it
    for a rise, after it for a fall. It needs points that are clearly on each side of the level. The curve is
    taken to be straight between its points. Where it jumps over the level, the interval spans the jump.

    Args:
        result: A sweep, over a grid or a list of points.
        outcome: A rate or a mean, such as "share[2]". One such as "consensus_history" gives a row a step.
            By default it is the model's first, such as "consensus".
        along: The swept parameter. By default it is `p` if that was swept, and else the only swept number.
        level: The level to cross.
        edge: "rise", or "fall" for a curve that goes down.
        resamples: The number of bootstrap resamples. Each draws whole samples, so paired points stay paired.
        seed: Fixes the resamples.

    Returns:
        A row for each value of the other parameters, with `threshold`, its 95% interval from `low` to `high`,
        and `found`, the share of resamples that cross the level. Without a clear crossing they are NaN and 0,
        and a warning says why.

    >>> curves = hp.sweep(hp.Society(people=2), {"p": np.linspace(0.8, 0.99, 20)}, seed=1)
    >>> hp.threshold(curves, "consensus", level=0.75)
    """
    question = _Question(level=level, edge=edge, resamples=resamples, seed=seed)
    points.require_sweep(result := pooled(result), "threshold")
    outcome = outcome or points.usual_outcome(result)
    variable = points.whole_samples_of(result, outcome)
    name = str(variable.name)
    summary, is_bounded = summary_of(result, name), bounds_of(result, name) is not None
    labels, values = points.labels_of(variable), points.rows(variable, variable).astype(float)
    along = along or points.usual_axis(points.swept_among(labels, result), "p")
    points.require_axis(labels, along)
    seeds = points.seeds_of(result, variable)
    others = [other for other in labels if other != along]
    direction = 1 if edge == "rise" else -1
    table, reasons = [], []
    for key, curve in points.groups(labels, others):
        curve = curve[~np.isnan(values[curve.index]).all(1)].sort_values(along, ascending=edge == "rise")
        x, samples = direction * curve[along].to_numpy(float), values[curve.index]
        crossing, sides = Crossing(), np.zeros(len(x))
        if len(x) > 1:
            paired = len(set(seeds[curve.index])) < len(x)
            sides = _sides(samples, summary == "rate", is_bounded, paired, question.level)
            crossing = _rise(x, samples, summary == "rate", sides, question)
        if np.isnan(crossing.place):
            reasons.append((key, _why_not(samples, sides, question)))
        crossing = crossing if direction > 0 else crossing.mirrored()
        table.append(key | dict(zip(("threshold", "low", "high", "found"), crossing, strict=True)))
    say_why(f"no threshold of {outcome} along {along}", reasons)
    return points.indexed(pd.DataFrame(table), others)


def _why_not(samples: np.ndarray, sides: np.ndarray, question: _Question) -> str:
    """Why a curve has no crossing, and what would help."""
    if len(samples) < 2:
        return "fewer than two points have samples"
    means, level = np.nanmean(samples, axis=1), question.level
    if not means.min() < level < means.max():
        span = f"its means lie from {means.min():.3g} to {means.max():.3g}"
        return f"{span}, and never cross {level:g}; widen the grid, or give another level"
    if not (means[: means.argmax()] < level).any():
        other = "fall" if question.edge == "rise" else "rise"
        return f"it is a {other} through {level:g}, and not a {question.edge}; try edge={other!r}"
    lacking = [word for word, side in (("above", 1), ("below", -1)) if side not in sides] or ["below"]
    return f"no point is clearly {' or '.join(lacking)} {level:g}; add samples, or widen the grid"


def _sides(samples: np.ndarray, is_rate: bool, is_bounded: bool, paired: bool, level: float) -> np.ndarray:
    """1 or −1 for the points that are clearly above or below the level."""
    # A point may hide a rare sample of any value that the curve has shown. To allow for the outcome's whole
    # range would leave no point clear on a curve that keeps to a small part of it.
    bounds = (np.nanmin(samples), np.nanmax(samples)) if is_bounded else None

    def judge(rows: np.ndarray, tests: int) -> np.ndarray:
        found = intervals.moments(rows, ~np.isnan(rows))
        if is_rate:
            low, high = intervals.of_rate(found.mean, found.number, beyond_chance(tests))
        else:
            low, high = intervals.of_mean(found, bounds, beyond_chance(tests))
            constant = np.isnan(low) & (found.number > 1)
            low, high = (np.where(constant, found.mean, end) for end in (low, high))
        return (low > level).astype(int) - (high < level)

    verdicts = {}
    for width in (1,) if paired else (1, 4, 16):
        pooled = np.pad(samples, ((0, -len(samples) % width), (0, 0)), constant_values=np.nan)
        verdicts[width] = judge(pooled.reshape(len(pooled) // width, -1), len(samples))
    sides = clear_sides(np.nanmean(samples, axis=1), verdicts)
    # A few equal samples may be too little to stand out among many points. But an end of the curve is not
    # picked from among many, so its usual interval can decide a side that is still missing.
    for end, side in ((0, -1), (-1, 1)):
        row = samples[[end]]
        if side not in sides and intervals.moments(row, ~np.isnan(row)).nearly_constant:
            sides[end] = sides[end] or judge(row, 1).item()
    return sides


def _rise(
    x: np.ndarray, samples: np.ndarray, is_rate: bool, sides: np.ndarray, question: _Question
) -> Crossing:
    known, means = ~np.isnan(samples), np.nanmean(samples, axis=1)
    ones, values = _batched(known.astype(float)), _batched(np.nan_to_num(samples))

    def resampled(drawn: Resamples) -> np.ndarray:
        counts, sums = drawn.weights @ ones.T, drawn.weights @ values.T
        if is_rate:  # Jeffreys's half sample of each kind, without which a rate of 0 or 1 would never vary
            yes, no = drawn.half_samples
            counts, sums = counts + yes + no, sums + yes
        return np.divide(sums, counts, out=np.tile(means, (len(sums), 1)), where=counts > 0) - question.level

    curve = means - question.level
    return _across_jump(rise(x, curve, sides, resampled, ones > 0, question), x, curve)


def _batched(values: np.ndarray) -> np.ndarray:
    """The sums of every `_MOST_DRAWN`-th sample of each point."""
    count = min(values.shape[1], _MOST_DRAWN)
    return np.pad(values, ((0, 0), (0, -values.shape[1] % count))).reshape(len(values), -1, count).sum(1)


def _across_jump(crossing: Crossing, x: np.ndarray, curve: np.ndarray) -> Crossing:
    """Widen the interval to the two points around the crossing, if the curve jumps between them.

    It does if neither neighbouring piece, drawn on straight, would reach zero there. Nothing then says where.
    """
    after = int(np.searchsorted(x, crossing.place))
    if len(x) < 3 or not 0 < after < len(x):
        return crossing
    left, right = x[after - 1], x[after]
    for end, neighbour, other_end in ((after - 1, after - 2, right), (after, after + 1, left)):
        if 0 <= neighbour < len(x) and x[end] != x[neighbour]:
            slope = (curve[end] - curve[neighbour]) / (x[end] - x[neighbour])
            if curve[end] * (curve[end] + slope * (other_end - x[end])) <= 0:
                return crossing
    return crossing._replace(low=np.minimum(crossing.low, left), high=np.maximum(crossing.high, right))
