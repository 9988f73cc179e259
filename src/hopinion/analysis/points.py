"""The points of a result: their parameters, their samples and their models."""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hopinion.errors import InputError, unknown
from hopinion.runs.given import given_arrays
from hopinion.runs.model import MODELS, Model, model_class
from hopinion.runs.provenance import decode
from hopinion.runs.summary import done_samples, row_names, summary_of
from hopinion.sweeps.dataset import stored_study
from hopinion.sweeps.labels import plain
from hopinion.sweeps.rerun import base_model

Phases = dict[int, tuple[Any, dict]]  # by step, the model after a change, and the change; −1 is the start


def require_sweep(result: Any, user: str) -> None:
    """Raise unless it is a sweep with a swept parameter and its samples."""
    if not isinstance(result, xr.Dataset) or "done" not in result or result["done"].ndim < 2:
        raise InputError(f"{user} takes the result of a sweep, with a swept parameter and its samples")


def outcomes_in(result: xr.Dataset) -> list[str]:
    """The names of all that was kept of each sample."""
    return [str(name) for name, variable in result.items() if "sample" in variable.dims and name != "done"]


def usual_outcome(result: xr.Dataset) -> str:
    """The model's first outcome that can be summarized."""
    known = outcomes_in(result)
    return next((name for name in known if "summary" in result[name].attrs), known[0])


def outcome_named(result: xr.Dataset, outcome: str) -> tuple[str, xr.DataArray]:
    """The name and the values of an outcome, or of a slice of it such as share[1]."""
    if outcome in outcomes_in(result):
        return outcome, result[outcome]
    name, _, label = str(outcome).removesuffix("]").partition("[")
    if name not in outcomes_in(result):
        raise unknown("outcome", outcome, outcomes_in(result))
    variable = result[name]
    own = [dim for dim in variable.dims if dim not in (*done_samples(result).dims, "step")]
    labels = variable[own[0]].values.astype(str) if own else np.array([], str)
    if label not in labels:
        raise unknown("outcome", outcome, row_names(name, [labels[:20]] if own else []))
    return name, variable.isel({own[0]: (labels == label).argmax()})


def samples_of(result: xr.Dataset, outcome: str) -> xr.DataArray:
    """An outcome, with NaN for the samples that have not been run."""
    name, variable = outcome_named(result, outcome)
    return variable.where(done_samples(result, name)).rename(name)


def whole_samples_of(result: xr.Dataset, outcome: str) -> xr.DataArray:
    """As `samples_of`, but it refuses an outcome that some samples lack because of how they ran."""
    variable = samples_of(result, outcome)
    name = str(variable.name)
    if "step" in variable.coords and "stop_step" in result and result["stop_step"].notnull().any():
        raise InputError(f"{outcome} lacks the samples that until has stopped, so its mean would mislead")
    if summary_of(result, name) == "time" and (variable.isnull() & done_samples(result, name)).any():
        raise InputError(f"some samples have no {outcome}, so its mean would mislead; see hp.survival")
    return variable


def seeds_of(result: xr.Dataset, variable: xr.DataArray) -> np.ndarray:
    """The seed of each of the `rows` of a variable. Rows with one seed are paired."""
    if "seed" in result:
        return rows(result["seed"], variable)[:, 0]
    return np.arange(variable.size // variable.sizes["sample"])


def labels_of(variable: xr.DataArray) -> pd.DataFrame:
    """The parameters of each of the `rows` of a variable."""
    first = variable.isel(sample=0, drop=True)
    names = [name for name, labels in first.coords.items() if labels.dims and name != "point"]
    names.sort(key=lambda name: first.dims.index(first[name].dims[0]))
    columns = {name: first[name].variable.set_dims(first.sizes).values.ravel() for name in names}
    return pd.DataFrame(columns, index=range(first.size))


def rows(array: xr.DataArray, like: xr.DataArray) -> np.ndarray:
    """The array with a row for each point of a variable, and a column for each sample."""
    return array.variable.set_dims(like.transpose(..., "sample").sizes).values.reshape(
        -1, like.sizes["sample"]
    )


def indexed(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The table by these columns, if there are any."""
    return table.set_index(names) if names else table


def swept_among(labels: pd.DataFrame, result: xr.Dataset) -> pd.DataFrame:
    """The columns of swept parameters, without those of an outcome's own, such as `pattern`."""
    return labels[[name for name in labels if name in result["done"].coords]]


def chosen_axis(swept: pd.DataFrame, along: str | None) -> str:
    """The swept parameter that is named, or else the only one that varies."""
    if along is not None and along not in swept:
        raise unknown("swept parameter", along, list(swept) or ["none"])
    return along or _only([name for name in swept if swept[name].nunique() > 1] or list(swept))


def label_among(labels: Iterable[Any], name: str, wanted: Any) -> Any:
    """The label of a parameter that a user means; by default the first."""
    known = list(dict.fromkeys(labels))
    for label in known:
        if wanted is None or is_same_label(label, wanted):
            return label
    raise InputError(f"unknown value of {name} {wanted!r}: choose from {', '.join(map(str, known[:20]))}")


def is_same_label(label: Any, typed: Any) -> bool:
    """np.linspace gives 0.30000000000000004 where one would type 0.3."""
    if isinstance(label, float) and isinstance(typed, int | float):
        return math.isclose(label, typed, rel_tol=1e-14)
    return isinstance(typed, str | Real) and label == typed


def usual_axis(labels: pd.DataFrame, usual: str) -> str:
    """The parameter along which curves are followed unless one is named: the usual, or the only number."""
    numbers = [name for name in labels.select_dtypes("number") if labels[name].nunique() > 1]
    if usual in numbers or (usual in labels and not numbers):
        return usual
    if not numbers:
        raise InputError("a crossing needs a sweep over several numbers for some parameter")
    return _only(numbers)


def _only(names: list[Any]) -> str:
    if len(names) > 1:
        choices = " or ".join(f"along={name!r}" for name in names)
        raise InputError(f"several parameters are swept; say which one to follow, with {choices}")
    return names[0]


def require_axis(labels: pd.DataFrame, along: str) -> None:
    """Raise unless curves can be followed along this parameter."""
    if along not in labels:
        raise unknown("swept parameter", along, list(labels) or ["none"])
    if labels[along].dtype.kind not in "iuf" or not np.isfinite(labels[along]).all():
        raise InputError(f"a crossing needs finite numbers along {along}")


def groups(table: pd.DataFrame, names: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each combination of values in these columns, with its rows."""
    for key, part in table.groupby(names, sort=False, dropna=False) if names else [((), table)]:
        yield dict(zip(names, key, strict=True)), part


class StoredValues:
    """The values for which the labels of a result stand. Its description may be long, and is read once."""

    def __init__(self, result: xr.Dataset) -> None:
        self._result, self._arrays = result, given_arrays(result)
        self._stored = stored_study(result)["values"] if "sweep" in result.attrs else {}

    def of(self, name: str, label: Any) -> Any:
        """The value of one label. A function is not stored, and raises an InputError."""
        known = self._stored[name]
        return decode(known[label][0], self._arrays) if label in known else label

    def at(self, labels: Mapping[str, Any], *, without: Collection[str]) -> dict[str, Any]:
        """The values of the point with these labels, or of the first if they leave several."""
        values = {}
        for name in self._stored:
            if name in without or name.partition(".")[0] in without:
                continue
            if name not in self._result.coords:
                raise InputError(f"the result no longer says which {name} it has; select without drop=True")
            label = labels[name] if name in labels else np.atleast_1d(self._result[name].values)[0]
            values[name] = self.of(name, plain(label))
        return values


def _stand_ins(result: xr.Dataset) -> dict[str, Any]:
    """Values for the parameters that may be functions, which a result does not store."""
    kind = model_class(result.attrs["model"]) if result.attrs["model"] in MODELS else Model
    rule = {"rule": kind.model_fields["rule"].default} if "rule" in kind.model_fields else {}
    return getattr(kind, "stand_ins", rule)


def phases_at(result: xr.Dataset, points: Iterable[Mapping[str, Any]]) -> Iterator[Phases]:
    """The models that each point runs through, but with stand-ins for a user's functions."""
    fields = model_class(result.attrs["model"]).model_fields
    base, swept = base_model(result, stand_ins := _stand_ins(result)), StoredValues(result)
    changes = decode(_without_rules(json.loads(result.attrs["plan"]).get("changes")), given_arrays(result))
    for labels in points:
        values = swept.at(labels, without=stand_ins)
        model: Any = base.replace(**{name: values[name] for name in values if name.split(".")[0] in fields})
        phases: Phases = {-1: (model, {})}
        for step, change in sorted((values.get("changes", changes) or {}).items()):
            model = model.changed(change)
            phases[step] = model, change
        yield phases


def _without_rules(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _without_rules(item) for name, item in data.items() if name != "rule"}
    return list(map(_without_rules, data)) if isinstance(data, list) else data
