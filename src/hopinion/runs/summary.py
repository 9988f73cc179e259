"""Rates and means over samples, each with its 95% interval."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hopinion.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_Z = 1.959963984540054  # the 97.5% point of the normal distribution


class Estimate(NamedTuple):
    """One outcome over samples."""

    mean: np.ndarray
    error: np.ndarray  # the standard error
    low: np.ndarray
    high: np.ndarray
    samples: np.ndarray  # how many were run
    never: np.ndarray  # for a time, the share of samples that never got there; else NaN


def estimate(values: np.ndarray, summary: str, done: np.ndarray | bool = True) -> Estimate:
    """Summarize along the last axis, as a "rate", "mean" or "time", over the samples that are done."""
    done = np.broadcast_to(done, values.shape)
    counted = done & ~np.isnan(values)
    samples, count = done.sum(-1), counted.sum(-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = values.sum(-1, where=counted, dtype=float) / count
        if summary == "rate":
            error = np.sqrt(mean * (1 - mean) / count)
            low, high = wilson(mean, count)
        else:
            squares = np.square(values - mean[..., None]).sum(-1, where=counted)
            error = np.sqrt(squares / (count - 1) / count)
            half = student(count - 1) * error
            low, high = mean - half, mean + half
        never = 1 - count / samples if summary == "time" else np.full_like(mean, np.nan)
    return Estimate(mean, error, low, high, samples, never)


def student(freedom: np.ndarray) -> np.ndarray:
    """The 97.5% point of Student's t, to four digits. A mean time may rest on a handful of samples.

    It is Fisher's series in 1/freedom, since importing SciPy's would slow the start of every command.
    """
    series = np.polyval([1.5895, 2.5558, 2.8225, 2.37227, _Z], 1 / np.maximum(freedom, 1))
    return np.select([freedom == few for few in (1, 2, 3, 4)], [12.7062, 4.30265, 3.18245, 2.77645], series)


def wilson(rate: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval, which stays honest at rates of 0 and 1."""
    pull = _Z**2 / count
    centre = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def summarize(result: "xr.Dataset") -> "pd.DataFrame":
    """A table of a result's rates, with Wilson intervals, and its means, with standard errors.

    There is a row for each outcome, and in a sweep for each point and outcome. The columns are `mean`,
    `error` (the standard error), `low` and `high` (the 95% interval), `samples`, and `never`: a mean time is
    over the samples that got there, and `never` is the share that did not.
    """
    import pandas as pd
    import xarray as xr

    if not isinstance(result, xr.Dataset) or "sample" not in result.dims:
        raise InputError("summarize takes the result of simulate or sweep, with its sample dimension")
    done = _done(result)
    points = [dim for dim in done.dims if dim != "sample"]
    rows = {}
    for name, variable in result.data_vars.items():
        if variable.attrs.get("summary"):
            for label, part in parts(str(name), variable, done.dims).items():
                rows[label] = estimate_of(result, str(name), part).transpose(*points)
    if not rows:
        raise InputError("the result holds no outcome that can be summarized")
    columns = {
        field: ([*points, "outcome"], np.stack([row[field].values for row in rows.values()], axis=-1))
        for field in Estimate._fields
    }
    coords = {dim: result[dim].values for dim in points} | {"outcome": pd.Index(list(rows))}
    table = xr.Dataset(columns, coords).to_dataframe([*points, "outcome"])
    if points == ["point"]:  # a listed point is known by its values
        listed = {name: labels for name, labels in result.coords.items() if labels.dims == ("point",)}
        levels = {
            str(name): labels.values.repeat(len(rows)) for name, labels in listed.items() if name != "point"
        }
        table = table.assign(**levels).reset_index("outcome").set_index([*levels, "outcome"])
    return table


def estimate_of(result: "xr.Dataset", name: str, variable: "xr.DataArray") -> "xr.Dataset":
    """The `Estimate` of an outcome, or of a slice of it, along all its dimensions but "sample"."""
    import xarray as xr

    variable = variable.transpose(..., "sample")
    done = _done(result, name).variable.set_dims(variable.dims).values
    fields = estimate(variable.values, variable.attrs.get("summary", "mean"), done)._asdict()
    coords = {name: labels for name, labels in variable.coords.items() if "sample" not in labels.dims}
    return xr.Dataset({field: (variable.dims[:-1], values) for field, values in fields.items()}, coords)


def _done(result: "xr.Dataset", name: str = "") -> "xr.DataArray":
    """The samples that have been run, at the points that have the outcome of this name."""
    done = result["done"] if "done" in result else result["sample"] >= 0
    return done & result[f"has_{name}"] if f"has_{name}" in result else done


def parts(name: str, variable: "xr.DataArray", known: tuple) -> dict[str, "xr.DataArray"]:
    """The variable, or its slices such as share[1] if it has a dimension of its own."""
    for dim in variable.dims:
        if dim not in known:
            return {f"{name}[{label}]": variable.sel({dim: label}) for label in variable[dim].values}
    return {name: variable}
