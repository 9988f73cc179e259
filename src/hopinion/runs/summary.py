"""Rates and means over samples, each with its 95% interval."""

import json
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopinion.errors import InputError, unknown
from hopinion.runs import intervals
from hopinion.runs.intervals import Bounds
from hopinion.version import STREAM_VERSION

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

# Results of 0.1.0 do not state the ranges of their outcomes.
_SHARES = ("conviction", "undecided", "share", "discord", "largest_cluster", "square_magnetization")
_BOUNDS_OF_OLD: dict[str, Bounds] = (
    dict.fromkeys(_SHARES, (0, 1))
    | dict.fromkeys(("magnetization", "overlap", "persistence"), (-1, 1))
    | {"core_undecided": (0, math.inf), "regions": (1, math.inf)}
)
_ROUNDING = 1e-6  # by which a value may lie outside its range


class Estimate(NamedTuple):
    """One outcome over samples."""

    mean: np.ndarray
    error: np.ndarray  # the standard error
    low: np.ndarray
    high: np.ndarray
    samples: np.ndarray  # how many were run
    unreached: np.ndarray  # for a time, the share of samples that had not got there by their last step
    never: np.ndarray  # for a time, the share that froze without getting there


def estimate(
    values: np.ndarray,
    summary: str,
    done: np.ndarray | bool = True,
    *,
    bounds: Bounds | None = None,
    frozen: np.ndarray | bool = False,
    steps: np.ndarray | float = math.inf,
) -> Estimate:
    """Summarize along the last axis, over the samples that are done.

    `summary` and `bounds` are those of a `Variable`. A time needs who froze, and the run's length.
    """
    done = np.broadcast_to(done, values.shape)
    counted = done & ~np.isnan(values)
    found, samples = intervals.moments(values, counted), done.sum(-1)
    error = found.error
    unreached = never = np.full_like(found.mean, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        if summary == "rate":
            error = np.sqrt(found.variance / found.number)
            low, high = intervals.of_rate(found.mean, found.number)
        elif summary == "posterior":  # the draws' own spread is the uncertainty, however many they are
            error = np.sqrt(found.variance)
            low, high = np.nanquantile(np.where(counted, values, np.nan), [0.025, 0.975], axis=-1)
        elif summary == "time":
            missed = done & ~counted
            unreached, never = missed.sum(-1) / samples, (missed & frozen).sum(-1) / samples
            low, high = intervals.of_time(found, steps, unreached > never)
        else:
            low, high = intervals.of_mean(found, bounds, self_averaging=summary == "self-averaging")
    return Estimate(found.mean, error, low, high, samples, unreached, never)


def summarize(result: "xr.Dataset", outcome: str | None = None) -> "pd.DataFrame":
    """A table of a result's rates and means, with 95% intervals that stay in each outcome's range.

    There is a row for each outcome, and in a sweep for each point and outcome. The columns are `mean`,
    `error` (the standard error), `low` and `high` (the interval), and `samples`. For a time, `unreached` is
    the share of samples that had not got there by the last step, and the mean is of the others only; `never`
    is the share that froze without getting there. Samples that `result.where` has blanked do not count.

    With `outcome`, such as "consensus" or "share[2]", the table has only its rows: one for each point.

    For a calibration there is a row for each parameter. Its `error` is the standard deviation of the
    posterior, and its interval holds the middle 95% of the draws.

    >>> result = hp.simulate(hp.Society(people=2, p=0.97), seed=1)
    >>> hp.summarize(result, "consensus")[["mean", "low", "high"]]
    """
    import pandas as pd

    from hopinion.runs.summary_table import SummaryTable

    require_samples(result, "summarize")
    points = [dim for dim in done_samples(result).dims if dim != "sample"]
    shape = [result.sizes[dim] for dim in points]
    rows, blocks = [], []
    for name, variable in result.data_vars.items():
        if variable.attrs.get("summary"):
            own = [dim for dim in variable.dims if dim not in (*points, "sample")]
            rows += row_names(str(name), [variable[dim].values for dim in own])
            blocks.append(estimate_of(result, str(name), variable).transpose(*points, *own))
    if not rows:
        raise InputError("the result holds no outcome that can be summarized")
    columns = {
        field: np.concatenate([block[field].values.reshape(*shape, -1) for block in blocks], -1).ravel()
        for field in Estimate._fields
    }
    places = np.indices([*shape, len(rows)]).reshape(len(shape) + 1, -1)
    # A listed point is known by its values.
    listed = [name for name, labels in result.coords.items() if labels.dims == ("point",) and name != "point"]
    axes = dict.fromkeys(listed, 0) if points == ["point"] else {dim: axis for axis, dim in enumerate(points)}
    levels = {name: result[name].values[places[axis]] for name, axis in axes.items()}
    levels["outcome"] = np.array(rows, object)[places[-1]]
    table = pd.DataFrame(levels | columns).set_index(list(levels))
    return SummaryTable(table if outcome is None else _rows_of(table, outcome, rows))


def _rows_of(table: "pd.DataFrame", outcome: str, known: list[str]) -> "pd.DataFrame":
    if not (chosen := [row for row in known if outcome in (row, row.partition("[")[0])]):
        raise unknown("outcome", outcome, dict.fromkeys(row.partition("[")[0] for row in known))
    table = table[table.index.get_level_values("outcome").isin(chosen)]
    return table.droplevel("outcome") if len(chosen) == 1 and table.index.nlevels > 1 else table


def require_samples(result: Any, user: str) -> None:
    """Raise unless it is a result with its samples."""
    import xarray as xr

    if not isinstance(result, xr.Dataset) or "sample" not in result.dims:
        raise InputError(f"{user} needs the result of simulate or sweep, with its sample dimension")


def row_names(name: str, axes: list[Any]) -> list[str]:
    """The outcome, or its slices such as share[1] if it has dimensions of its own, with these labels."""
    names = [name]
    for labels in axes:
        names = [f"{start}[{label}]" for start in names for label in np.asarray(labels).tolist()]
    return names


def estimate_of(result: "xr.Dataset", name: str, variable: "xr.DataArray") -> "xr.Dataset":
    """The `Estimate` of an outcome, or of a slice of it, along all its dimensions but "sample"."""
    import xarray as xr

    if _is_negated(result, name):
        positive = result[name].copy(data=abs(result[name].values))
        found = estimate_of(result.assign({name: positive}), name, abs(variable))
        return found.assign(mean=-found["mean"], low=-found["high"], high=-found["low"])
    variable = variable.transpose(..., "sample")

    def spread(array: "xr.DataArray", dims: tuple = variable.dims) -> np.ndarray:
        return array.variable.set_dims(dims).values

    summary = summary_of(result, name)
    options: dict[str, Any] = {"bounds": bounds_of(result, name)}
    if summary == "time":
        options["frozen"] = spread(frozen_samples(result))
        options["steps"] = spread(last_steps(result), variable.dims[:-1])
    fields = estimate(variable.values, summary, spread(done_samples(result, name)), **options)._asdict()
    coords = {name: labels for name, labels in variable.coords.items() if "sample" not in labels.dims}
    return xr.Dataset({field: (variable.dims[:-1], values) for field, values in fields.items()}, coords)


def _is_negated(result: "xr.Dataset", name: str) -> bool:
    """Whether no value is positive and some are negative, unlike the outcome whose attributes they carry."""
    values = result[name].values
    return bool((values < 0).any() and not (values > 0).any()) and bounds_of(result, name) is None


def summary_of(result: "xr.Dataset", name: str) -> str:
    """How an outcome is summarized. A history goes by the outcome that it follows.

    xarray hands attributes on to what is computed from an outcome, such as a difference of two rates. So
    here and in `bounds_of` they count only if the values bear them out.
    """
    values = result[name].values
    if values.dtype == bool:
        return "rate"
    stated = result.get(name.removesuffix("_history"), result[name]).attrs.get("summary") or "mean"
    if stated == "rate" and not ((values == 0) | (values == 1) | np.isnan(values)).all():
        return "mean"
    return "mean" if stated == "time" and (values < 0).any() else stated


def bounds_of(result: "xr.Dataset", name: str) -> Bounds | None:
    """The range of an outcome, if it is known."""
    attrs, values = result[name].attrs, result[name].values
    built_in = "model" in result.attrs and "user's own" not in attrs.get("description", "")
    old = _BOUNDS_OF_OLD.get(name.removesuffix("_history")) if built_in and _stream(result) == 1 else None
    if (stated := attrs.get("range", old)) is None:
        return None
    least, most = map(float, stated)
    return None if ((values < least - _ROUNDING) | (values > most + _ROUNDING)).any() else (least, most)


def done_samples(result: "xr.Dataset", name: str = "") -> "xr.DataArray":
    """The samples that have been run, at the points that have the outcome of this name.

    `result.where` leaves NaN in all variables. A run has no `done`, but no rate is NaN for another reason.
    """
    if "done" in result:
        done = result["done"] == 1
        return done & (result[f"has_{name}"] == 1) if f"has_{name}" in result else done
    for variable in result.values():
        if variable.attrs.get("summary") == "rate" and variable.dims == ("sample",):
            return variable.notnull()
    return result["sample"] >= 0


def frozen_samples(result: "xr.Dataset") -> "xr.DataArray":
    """The samples that are known to have ended frozen."""
    changed = "changes" in result.coords or json.loads(result.attrs.get("plan", "{}")).get("changes")
    if "frozen_step" not in result or (changed and _stream(result) == 1):  # 0.1.0 kept the step after a thaw
        return result["sample"] < 0
    return result["frozen_step"].notnull()


def last_steps(result: "xr.Dataset") -> "xr.DataArray":
    """The length of the run, which may be swept."""
    import xarray as xr

    if "steps" in result and result["steps"].dtype.kind in "iuf":
        return result["steps"]
    return xr.DataArray(math.inf if "steps" in result.coords else result.attrs.get("steps", math.inf))


def _stream(result: "xr.Dataset") -> int:
    return json.loads(result.attrs.get("versions", "{}")).get("stream", STREAM_VERSION)


def in_words(result: "xr.Dataset", name: str) -> str:
    """What a picture calls an outcome."""
    if name == "consensus_step" and _stream(result) >= 3:  # older results dated only a final consensus
        return "step of first consensus"
    return name.replace("_", " ")


def unreached_text(samples: int, unreached: float, never: float) -> str:
    """What must be said before a mean time, if not all samples got there."""
    text = f"not reached by the last step in {unreached:.1%} ({round(unreached * samples):,} of {samples:,})"
    return f"{text}, never in the {round(never * samples):,} that froze" if never else text


def footnotes(outcomes: Iterable[str]) -> list[str]:
    """What the names of these outcomes do not say."""
    if {"consensus", "unanimous"} <= set(outcomes):
        return ["consensus counts a pattern and its complement as one opinion; unanimous does not."]
    return []
