"""Outcomes as an xarray Dataset that says how it was made."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from hopinion.runs.given import given_variable
from hopinion.runs.model import Job, Model, Plan
from hopinion.runs.provenance import decode, encode, versions
from hopinion.runs.trimming import trimmed

FORMAT = 2  # of results and their files; raised when an older hopinion would misread them
JSON_ATTRS = ("parameters", "plan", "versions")

_MOST_SHARED_LABELS = 2000
_EMPTY_RESULTS: dict[Any, xr.Dataset] = {}


def as_dataset(model: Model, plan: Plan, job: Job, outcomes: dict[str, np.ndarray]) -> xr.Dataset:
    """The result of `simulate`."""
    given: dict[str, np.ndarray] = {}
    attrs = (
        provenance(model, plan, given) | anchoring_attrs(model.anchorings(), given) | {"engine": job.engine}
    )
    if report := model.report_ties(plan.seed):
        attrs["ties"] = json.dumps(report, ensure_ascii=False)
    variables = {
        name: (("sample", *variable.dims), outcomes[name], variable_attrs(variable))
        for name, variable in job.variables.items()
    }
    used = {dim for dims, *_ in variables.values() for dim in dims}
    coords = {dim: labels for dim, labels in job.coords().items() if dim in used}
    coords["sample"] = np.arange(len(next(iter(outcomes.values()))))
    result = _dataset(variables | given_variable(given), coords)
    result.attrs = attrs
    return result


def _dataset(variables: dict[str, tuple], coords: dict[str, Any]) -> xr.Dataset:
    """xarray takes longer to line up variables than a small run takes, so results of one shape share that."""
    labels = {dim: np.asarray(along) for dim, along in coords.items()}
    if any(along.size > _MOST_SHARED_LABELS for along in labels.values()):
        return xr.Dataset(variables, coords)
    shapes = tuple((name, tuple(dims), array.shape) for name, (dims, array, _) in variables.items())
    axes = [(dim, type(coords[dim]), along.dtype.str, along.tolist()) for dim, along in labels.items()]
    if (empty := _EMPTY_RESULTS.get(key := (shapes, repr(axes)))) is None:
        if len(_EMPTY_RESULTS) > 32:
            _EMPTY_RESULTS.clear()
        zeros = {name: (dims, np.broadcast_to(0, shape)) for name, dims, shape in shapes}
        empty = _EMPTY_RESULTS[key] = xr.Dataset(zeros, coords)
    result = empty.copy(data={name: array for name, (_, array, _) in variables.items()})
    for name, (*_, attrs) in variables.items():
        result.variables[name].attrs = attrs
    return result


def variable_attrs(variable: Any) -> dict[str, Any]:
    """What a variable, or anything with its `description`, `summary` and `bounds`, says of itself."""
    attrs = {"description": variable.description}
    if variable.summary:
        attrs["summary"] = variable.summary
    if variable.bounds:  # in NetCDF, "bounds" names a variable, and "valid_range" makes readers hide values
        attrs["range"] = np.array(variable.bounds, float)
    return attrs


def provenance(
    model: Model, plan: Plan, given: dict[str, np.ndarray], models: Sequence[Model] = ()
) -> dict[str, Any]:
    """The attributes from which a run can be repeated. The arrays that they name are added to `given`.

    A table keeps only the rows of the people in `models`, or else in the model itself.
    """
    model, plan = trimmed(model, models or [model]), trimmed(plan, models or [model])
    return {
        "hopinion_format": FORMAT,
        "model": model.kind,
        "parameters": json.dumps(encode(model, given), ensure_ascii=False),
        "plan": json.dumps(encode(plan, given), ensure_ascii=False),
        "steps": plan.steps,
        "seed": plan.seed,
        "versions": versions(),
    }


def anchoring_attrs(anchorings: dict[str, np.ndarray], given: dict[str, np.ndarray]) -> dict[str, str]:
    """As `provenance`, for `Model.anchorings`. Another machine or release might find slightly other ones."""
    return {"anchorings": json.dumps(encode(anchorings, given))} if anchorings else {}


def stored_anchorings(attrs: dict[str, Any], given: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What `anchoring_attrs` was given."""
    return decode(json.loads(attrs.get("anchorings", "{}")), given)
