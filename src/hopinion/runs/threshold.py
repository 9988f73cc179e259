"""Where a curve of a sweep crosses a level, with a bootstrap interval."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field

from hopinion.errors import InputError, unknown
from hopinion.parameters import Count, Number, Parameters
from hopinion.runs.model import Seed

_MOST_WEIGHTS = 2**22  # resamples × samples in memory at once


class _Question(Parameters):
    level: Number
    edge: Literal["rise", "fall"]
    resamples: Annotated[Count, Field(ge=100, le=10**6)]
    seed: Seed


def threshold(
    result: xr.Dataset,
    outcome: str = "consensus",
    *,
    along: str = "p",
    level: float = 0.5,
    edge: Literal["rise", "fall"] = "rise",
    resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """The value of a swept parameter at which the mean of an outcome crosses a level.

    A curve may cross a level several times, so the crossing is the one next to its highest point: before it
    for a rise, after it for a fall. The curve is straight between its points. The interval covers the chance
    of the samples, and not the error of too coarse a grid.

    Args:
        result: A sweep, over a grid or a list of points.
        outcome: A rate or a mean. A recorded one, such as "consensus_history", gives a row for each step.
        along: The swept parameter.
        level: The level to cross.
        edge: "rise" or "fall".
        resamples: The number of bootstrap resamples. Each draws whole samples, so paired points stay paired.
        seed: Fixes the resamples.

    Returns:
        A row for each value of the other parameters, with `threshold`, its 95% interval from `low` to `high`,
        and `found`, the share of resamples that cross the level. A value that the grid does not hold is NaN.

    >>> curves = sweep(Society(people=2), {"p": np.linspace(0.5, 0.99, 50)}, samples=200, seed=1)
    >>> threshold(curves)
    """
    question = _Question(level=level, edge=edge, resamples=resamples, seed=seed)
    labels, values = _rows(result, outcome)
    if along not in labels:
        raise unknown("swept parameter", along, list(labels) or ["none"])
    if labels[along].dtype.kind not in "iuf" or not np.isfinite(labels[along]).all():
        raise InputError(f"a threshold needs finite numbers along {along}")
    others = [name for name in labels if name != along]
    curves = labels.groupby(others, sort=False, dropna=False) if others else [((), labels)]
    rows = []
    for key, points in curves:
        x = points[along].sort_values()
        found = _estimate(x.to_numpy(float), values[x.index], question)
        rows.append(dict(zip(others, key, strict=True)) | found)
    table = pd.DataFrame(rows)
    return table.set_index(others) if others else table


def _rows(result: xr.Dataset, outcome: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The parameters of each point, and its samples, which are NaN where they have not been run."""
    if not isinstance(result, xr.Dataset) or "done" not in result or result["done"].ndim < 2:
        raise InputError("threshold takes the result of a sweep, with a swept parameter and its samples")
    known = [str(name) for name, variable in result.items() if "sample" in variable.dims and name != "done"]
    if outcome not in known:
        raise unknown("outcome", outcome, known)
    variable = result[outcome].where(result["done"] & result.get(f"has_{outcome}", True))
    flat = variable.stack(row=[dim for dim in variable.dims if dim != "sample"]).transpose("row", "sample")
    names = [name for name in variable.coords if flat[name].dims == ("row",) and name != "point"]
    return pd.DataFrame({name: flat[name].values for name in names}), flat.values.astype(float)


def _estimate(x: np.ndarray, values: np.ndarray, question: _Question) -> dict[str, float]:
    known = ~np.isnan(values)
    run = known.any(1)
    x, known, values = x[run], known[run].astype(float), np.nan_to_num(values[run])
    if len(x) < 2:
        return dict.fromkeys(("threshold", "low", "high"), np.nan) | {"found": 0.0}
    sign = 1 if question.edge == "rise" else -1  # a fall is a rise along −x

    def crossings(weights: np.ndarray) -> np.ndarray:
        counts, whole = weights @ known.T, values.sum(1) / known.sum(1)
        means = np.where(counts > 0, weights @ values.T / np.maximum(counts, 1), whole)
        return sign * _rises(sign * x[::sign], means[:, ::sign], question.level)

    samples, rng = values.shape[1], np.random.default_rng(question.seed)
    batches = np.array_split(np.arange(question.resamples), 1 + question.resamples * samples // _MOST_WEIGHTS)
    fair = np.full(samples, 1 / samples)
    drawn = np.concatenate([crossings(rng.multinomial(samples, fair, len(batch))) for batch in batches])
    found = [*crossings(np.ones((1, samples))), *np.quantile(drawn, [0.025, 0.975], method="nearest")]
    inside = np.where(np.isfinite(found), found, np.nan)
    return dict(zip(("threshold", "low", "high"), inside, strict=True)) | {"found": np.isfinite(drawn).mean()}


def _rises(x: np.ndarray, curves: np.ndarray, level: float) -> np.ndarray:
    """Each curve's last rise through the level before its peak; inf if it stays below, −inf if above."""
    rows, places = np.arange(len(curves)), np.arange(len(x))
    peak = len(x) - 1 - curves[:, ::-1].argmax(1)
    last = np.where((curves < level) & (places < peak[:, None]), places, -1).max(1)
    below, above = curves[rows, last], curves[rows, last + 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = x[last] + (level - below) / (above - below) * (x[last + 1] - x[last])
    return np.where(curves[rows, peak] < level, np.inf, np.where(last < 0, -np.inf, crossing))
