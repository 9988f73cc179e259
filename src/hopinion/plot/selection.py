"""Picking from a result what a picture shows."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hopinion.analysis.points import StoredValues, groups, is_same_label, outcome_named, usual_outcome
from hopinion.errors import InputError, unknown
from hopinion.plot.style import literal
from hopinion.runs.model import MODELS, model_class
from hopinion.runs.summary import estimate_of, require_samples, summary_of
from hopinion.sweeps.labels import plain
from hopinion.sweeps.repeats import pooled
from hopinion.sweeps.rerun import base_model


def parameters_of(result: xr.Dataset) -> list[str]:
    """The swept parameters that have not been narrowed down to one value."""
    dims = [str(dim) for dim in result["done"].dims if dim != "sample"] if "done" in result else []
    if dims == ["point"]:
        dims = [str(name) for name, labels in result.coords.items() if labels.dims == ("point",)]
        dims.remove("point")
    return [name for name in dims if len(values_of(result, name)) > 1]


def values_of(result: xr.Dataset, name: str) -> list[Any]:
    """The different labels of a parameter, in the order of the result."""
    return list(dict.fromkeys(np.atleast_1d(result[name].values).tolist()))


def at(result: xr.Dataset, labels: Mapping[str, Any]) -> xr.Dataset:
    """The points that have these labels, in a grid or a list. A list of labels keeps each of them."""
    for name, wanted in labels.items():
        if name not in result.coords:
            raise unknown("parameter", name, parameters_of(result))
        own, places = np.atleast_1d(result[name].values).tolist(), []
        for label in wanted if isinstance(wanted, list) else [wanted]:
            if not (found := [place for place, one in enumerate(own) if is_same_label(one, label)]):
                known = ", ".join(map(str, values_of(result, name)[:20]))
                raise InputError(f"unknown value of {name} {label!r}: choose from {known}")
            places += found
        result = result.isel(dict.fromkeys(result[name].dims, sorted(set(places))))
    return result


def estimates(result: xr.Dataset, outcome: str | None) -> tuple[str, xr.DataArray, pd.DataFrame]:
    """An outcome's name and variable, and its estimates with a column for each of its coordinates."""
    require_samples(result, "a picture")
    outcome = outcome or usual_outcome(result)
    name, variable = outcome_named(result, outcome)
    variable = variable.assign_attrs(summary=summary_of(result, name))
    found = estimate_of(result, name, variable).expand_dims("_row")
    return outcome, variable, found.to_dataframe().reset_index().drop(columns="_row")


def few_groups(
    table: pd.DataFrame, names: list[str], most: int, what: str
) -> list[tuple[dict, pd.DataFrame]]:
    """The `groups` of a table, if a picture has room for them as so many curves or rows."""
    if (count := len(table[names].drop_duplicates()) if names else 1) > most:
        raise InputError(f"that would be {count:,} {what}; choose values of {' or '.join(names)} first")
    return list(groups(table, names))


def one_sample(result: xr.Dataset, name: str, sample: int, option: str) -> xr.DataArray:
    """A recorded variable in one sample, without the blanks that a stop or larger points have left."""
    require_samples(result := pooled(result), "a picture")
    if name not in result:
        raise InputError(f"the result has no {name}; run it with {option}")
    if varied := parameters_of(result):
        example = f"{varied[0]}={values_of(result, varied[0])[0]!r}"
        raise InputError(f"choose one point of the sweep first, as with sel({example}) or --at {example}")
    if sample not in result["sample"]:
        first, last = result["sample"].values[[0, -1]]
        raise InputError(f"there is no sample {sample}; they run from {first} to {last}")
    variable = result[name].sel(sample=sample) if "sample" in result[name].dims else result[name]
    if "done" in result:
        if not result["done"].sel(sample=sample).all():
            raise InputError(f"sample {sample} has not been run yet")
        variable = variable.squeeze([dim for dim in result["done"].dims if dim != "sample"])
    for dim in variable.dims:
        variable = variable.dropna(dim, how="all")
    if "stop_step" in result:
        stop = result["stop_step"].sel(sample=sample).item()
        variable = variable.isel(
            {dim: ~(variable[dim] > stop) for dim in {"step", "state_step"} & {*variable.dims}}
        )
    if not variable.size:
        raise InputError(f"sample {sample} stopped before its first record")
    return variable


def has_neurons(result: xr.Dataset) -> bool:
    """Whether it holds the recorded neurons of a society."""
    return "state" in result and {"person", "neuron"} <= set(result["state"].dims)


def require_step(step: int | None, recorded: list[int]) -> None:
    """Raise if a step is asked for that was not recorded."""
    if step is not None and step not in recorded:
        raise InputError(f"step {step} was not recorded; choose among {', '.join(map(str, recorded[:20]))}")


def evenly(items: list[Any], most: int) -> list[Any]:
    """At most so many, with the first and the last."""
    return [items[place] for place in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int))]


def shown(label: Any) -> str:
    """A label as text, with 10¹¹ for 100000000000."""
    label = plain(label)
    if isinstance(label, bool) or not isinstance(label, int | float):
        return literal(label)
    digits, _, power = f"{label:.3e}".partition("e")
    if power and abs(label) >= 1e5 and float(f"{digits}e{power}") == label and digits[-2:] == "00":
        factor = "" if float(digits) == 1 else rf"{float(digits):g}\times"
        return f"${factor}10^{{{int(power)}}}$"
    return f"{label:,}" if isinstance(label, int) else f"{label:.6g}".replace("inf", "∞")


def caption(labels: Mapping[str, Any]) -> str:
    """Parameters and their labels, for a legend or a title."""
    return ", ".join(f"{literal(name)} = {shown(label)}" for name, label in labels.items())


def theory_lines(result: xr.Dataset, x: str, y: str, labels: Mapping[str, Any]) -> dict[str, tuple]:
    """What theory says of the model with these labels, in the plane of x and y.

    A model may have a method theory(x, y), which returns {legend label: (xs, ys)}. A straight line along one
    axis has None for that axis.
    """
    plan = json.loads(result.attrs.get("plan", "{}"))
    if any(plan.get(option) or option in result.coords for option in ("changes", "until")):
        return {}  # theory knows the model, and not what is done to it on the way
    kind = result.attrs.get("model")
    if kind in MODELS and hasattr(model_class(kind), "theory") and "sweep" in result.attrs:
        with suppress(InputError):  # a model with a user's function cannot be made again
            values = StoredValues(result).at(labels, without={x, y, "steps"})
            return base_model(result, {}).replace(**values).theory(x, y)  # type: ignore[attr-defined]
    return {}
