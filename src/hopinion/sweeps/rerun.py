"""Run a study again from what its result says of it."""

import json
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr

from hopinion.errors import InputError
from hopinion.runs.given import given_arrays
from hopinion.runs.model import Model, model_class
from hopinion.runs.provenance import LIBRARIES, decode, encode, versions
from hopinion.runs.results import stored_anchorings
from hopinion.runs.simulate import simulate
from hopinion.sweeps.dataset import grid_of, has_own_steps, stored_study
from hopinion.sweeps.designs import Design
from hopinion.sweeps.labels import Named, plain
from hopinion.sweeps.output import load
from hopinion.sweeps.sweep import sweep


def rerun(result: xr.Dataset | str | os.PathLike, **options: Any) -> xr.Dataset:
    """Run a result of `simulate` or `sweep`, or the file of one, again from the start.

    Options of those functions and parameters of the model replace the stored ones: `samples=1000`. Functions
    are not stored, so pass them again: `observe={...}`, `rule=...`. It warns if the versions that are
    installed may give other numbers.

    >>> result = hp.simulate(hp.Society(people=2, p=0.97), seed=1)
    >>> hp.rerun(result, samples=1000, p=0.9).sizes["sample"]
    1000
    """
    stored = result if isinstance(result, xr.Dataset) else load(result)
    model, arguments = stored_call(stored, options)
    if warning := why_numbers_can_differ(stored):
        warnings.warn(warning, stacklevel=2)
    if "over" in arguments:
        again = sweep(model, **arguments, inputs=[] if stored is result else [result])
    else:
        again = simulate(model, **arguments)
    other_ties = any(name.split(".")[0] in ("ties", "people", "seed", "over") for name in options)
    if "ties" in stored.attrs and not other_ties:
        again.attrs["ties"] = stored.attrs["ties"]  # only the first run saw what a network's file held
    return again


def why_numbers_can_differ(result: xr.Dataset) -> str | None:
    """A sentence, if the result was made with versions that draw other numbers from a seed, or may."""
    then, now = json.loads(result.attrs["versions"]), json.loads(versions())
    if then["stream"] != now["stream"]:
        return (
            f"the result has stream version {then['stream']}, not {now['stream']}: its parameters are run "
            "under today's definitions, so the numbers can differ from the stored ones"
        )
    others = [f"{name} {then[name]}" for name in LIBRARIES if then.get(name, now[name]) != now[name]]
    return f"the result was made with {' and '.join(others)}, so the numbers can differ" if others else None


def stored_call(result: xr.Dataset, changes: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
    """The model, and the other arguments of the call that made a result, with some of either changed."""
    if "hopinion_format" not in result.attrs or "sample" not in result.dims:
        raise InputError("only a result of simulate or sweep can be run again")
    if "calibration" in result.attrs:
        raise InputError("a calibration is run again by calibrate; to simulate with its draws, sweep over it")
    fields = model_class(result.attrs["model"]).model_fields
    arrays = given_arrays(result)
    plan = json.loads(result.attrs["plan"])
    arguments = {name: decode(data, arrays) for name, data in plan.items() if name not in ("$", *changes)}
    arguments["samples"] = int(result["sample"].max()) + 1
    if "sweep" in result.attrs:
        study = stored_study(result)
        if "over" not in changes and (swept := changes.keys() & study["values"].keys()):
            raise InputError(f"{min(swept)} is swept; give its values in over, with those of the other axes")
        arguments |= {name: study["identity"][name] for name in ("paired", "per_person")}
        if has_own_steps(study):
            arguments["steps"] = None
        arguments["over"] = changes["over"] if "over" in changes else _over(result)
    parameters = {name: value for name, value in changes.items() if name in fields}
    parts = {name: value for name, value in changes.items() if "." in name}
    arguments |= {name: value for name, value in changes.items() if name not in parameters | parts}
    model = base_model(result, parameters).knowing(stored_anchorings(result.attrs, arrays))
    return model.replace(**parts) if parts else model, arguments


def base_model(result: xr.Dataset, changes: Mapping[str, Any]) -> Model:
    """The model that a result was made from, with some parameters changed."""
    arrays, data = given_arrays(result), json.loads(result.attrs["parameters"])
    kind = model_class(data.pop("$"))
    data = {name: field for name, field in data.items() if name not in changes}

    def build(names: set[str]) -> Model:
        values = {name: decode(data[name], arrays) for name in names & data.keys()}
        if "ties" in changes and "people" in values:
            with suppress(InputError):  # other ties may bring their own number of people
                return kind(**values, **changes)
            del values["people"]
        return kind(**values, **changes)

    if "sweep" not in result.attrs:
        return build({name for name in data if data[name] != _default(kind, name)})
    # What was left to its default must stay free to follow the swept values, unless the default has changed.
    explicit = set(stored_study(result)["explicit"])
    now = encode(build(explicit), {})
    return build(explicit | {name for name in data if now.get(name) != data[name]})


def _default(kind: type[Model], name: str) -> Any:
    field = kind.model_fields.get(name)
    return None if field is None or field.is_required() else encode(field.default, {})


def _over(result: xr.Dataset) -> Design:
    grid, arrays, study = grid_of(result), given_arrays(result), stored_study(result)
    seeds, _ = grid.seeds_and_digests(study["identity"]["seed"], study["identity"]["paired"])
    if "seed" in result and not np.isin(result["seed"], np.append(seeds, -1)).all():
        raise InputError("it holds a repeat of a point without the earlier ones; run the whole sweep again")
    columns: dict[str, Any] = dict(grid.labels)
    for name, values in study["values"].items():
        if values or columns[name].dtype == object:
            labels = list(map(plain, columns[name].tolist()))
            known = {
                label: Named(label, decode(values[label][0], arrays)) for label in values.keys() & labels
            }
            columns[name] = [known.get(label, label) for label in labels]
    return Design(columns, grid.listed)
