"""A table as an xarray Dataset, and back."""

import json
from typing import Any

import numpy as np
import xarray as xr

from hopinion.runs.files import coordinate, unblanked
from hopinion.runs.given import given_arrays, given_variable
from hopinion.runs.results import variable_attrs
from hopinion.runs.storing import tupled
from hopinion.sweeps.grid import Grid, codes_of, label_array
from hopinion.sweeps.labels import plain
from hopinion.sweeps.manifest import ABSENT, Manifest, SweepTable
from hopinion.sweeps.pieces import Schema, StoredOutcome
from hopinion.sweeps.table import blank, storage

_NOT_OF_MANIFEST = ("engine", "sweep")  # among the attributes
_OF_POINTS = {
    "seed": "the seed with which simulate gives this point's samples",
    "engine": "the engine that runs this point",
    "key": "a digest of all that decides this point's samples",
    "steps": "the length of this point's samples",
}


def as_result(table: SweepTable) -> xr.Dataset:
    """The table as users get it."""
    return unblanked(as_stored(table))


def as_stored(table: SweepTable) -> xr.Dataset:
    """The table as it is stored, sharing its arrays. An integer outcome with blanks has a `_FillValue`."""
    manifest, grid = table.manifest, table.manifest.grid
    present = manifest.keys != ABSENT["key"]

    def by_point(array: np.ndarray, dims: tuple[str, ...], attrs: dict[str, Any]) -> tuple:
        return (*grid.dims, *dims), array.reshape(*grid.shape, *array.shape[1:]), attrs

    variables = {}
    for outcome in manifest.schema.outcomes:
        array, attrs = _typed(table.arrays[outcome.name], outcome)
        variables[outcome.name] = by_point(array, ("sample", *outcome.dims), attrs)
        if not (has := manifest.has[outcome.name])[present].all():
            about = {"description": f"whether this point has the outcome {outcome.name}"}
            variables[f"has_{outcome.name}"] = by_point(has, (), about)
    variables["done"] = by_point(table.done, ("sample",), {"description": "whether the sample has been run"})
    as_text = {"engine": manifest.points["engine"].astype(str), "key": _hexadecimal(manifest.keys)}
    for name, column in (manifest.points | as_text).items():
        variables[name] = by_point(column, (), {"description": _OF_POINTS[name]})
    engines = ", ".join(sorted(set(manifest.points["engine"][present])))
    attrs = manifest.attrs | {"engine": engines, "sweep": _study_text(manifest)}
    return xr.Dataset(variables | given_variable(manifest.given), _coords(manifest), attrs)


def _hexadecimal(keys: np.ndarray) -> np.ndarray:
    texts = np.frombuffer(keys.astype(">u8").tobytes().hex().encode(), "S16").astype(str)
    texts[keys == ABSENT["key"]] = ""
    return texts


def _typed(array: np.ndarray, outcome: StoredOutcome) -> tuple[np.ndarray, dict[str, Any]]:
    attrs: dict[str, Any] = variable_attrs(outcome)
    if array.dtype.kind == "i" and array.min(initial=0) == blank(array.dtype):
        return array, attrs | {"_FillValue": array.dtype.type(blank(array.dtype))}
    is_bool = np.dtype(outcome.dtype) == bool
    return array.view(bool) if is_bool else array.astype(outcome.dtype, copy=False), attrs


def _coords(manifest: Manifest) -> dict[str, Any]:
    grid = manifest.grid
    coords: dict[str, Any] = {
        name: coordinate(labels.tolist()) if labels.dtype == object else labels
        for name, labels in grid.labels.items()
    }
    if grid.listed:
        coords = {name: ("point", labels) for name, labels in coords.items()}
        coords["point"] = np.arange(len(grid))
    coords["sample"] = np.arange(manifest.samples)
    labelled = {dim: extent for dim, extent in manifest.schema.extents if isinstance(extent, tuple)}
    return coords | {dim: coordinate(labels) for dim, labels in labelled.items()}


def _study_text(manifest: Manifest) -> str:
    values = {}
    for name, labels in manifest.grid.labels.items():
        known = manifest.values[name]
        used = dict.fromkeys(map(plain, labels.tolist())) if known else ()
        values[name] = [[label, known[label]] for label in used if label in known]
    study = {
        "identity": manifest.identity,
        "values": values,
        "explicit": manifest.explicit,
        "outcomes": [outcome[:5] for outcome in manifest.schema.outcomes],  # the variables hold their bounds
    }
    return json.dumps(study, ensure_ascii=False)


def stored_study(result: xr.Dataset) -> dict[str, Any]:
    """What a sweep says of itself: its identity, outcomes, explicit parameters, and values by label.

    A number that stands for itself need not be among the values.
    """
    study = json.loads(result.attrs["sweep"])
    study["values"] = {name: dict(pairs) for name, pairs in study["values"].items()}
    return study


def has_own_steps(study: dict[str, Any]) -> bool:
    """Whether each point of a `stored_study` is as long as its contacts."""
    return study["identity"].get("steps", 0) is None


def grid_of(result: xr.Dataset) -> Grid:
    """The points of a sweep, or those that were selected from it."""
    names = stored_study(result)["values"]
    labels = {name: label_array(np.atleast_1d(result[name].values)) for name in names}
    return Grid(labels, listed="point" in result.coords)


def _labels_along(result: xr.Dataset, name: str) -> tuple:
    return tuple(map(plain, result[name].values.tolist()))


def as_table(stored: xr.Dataset) -> SweepTable:
    """The table that `as_stored` was given."""
    study, grid = stored_study(stored), grid_of(stored)
    samples = stored.sizes["sample"]
    if _labels_along(stored, "sample") != tuple(range(samples)):
        raise ValueError("some samples were taken out")

    def by_row(name: str, *dims: str) -> np.ndarray:
        array = stored[name].transpose(*grid.dims, *dims).values
        return array.reshape(len(grid), *array.shape[len(grid.dims) :])

    outcomes = tuple(
        StoredOutcome._make(
            [*fields[:5], tuple(map(float, stored[fields[0]].attrs.get("range", ()))) or None]
        )
        for fields in tupled(study["outcomes"])
    )
    dims = dict.fromkeys(dim for outcome in outcomes for dim in outcome.dims)
    extents = tuple(
        (dim, _labels_along(stored, dim) if dim in stored.coords else stored.sizes[dim]) for dim in dims
    )
    keys = bytes.fromhex("".join(key or 16 * "0" for key in by_row("key").tolist()))
    names, codes = codes_of(by_row("engine"))
    engines = names.astype(object)[codes]  # which share their text
    points = {"seed": by_row("seed"), "engine": engines, "key": np.frombuffer(keys, ">u8").astype(np.uint64)}
    if has_own_steps(study):
        points["steps"] = by_row("steps")
    present = points["key"] != ABSENT["key"]
    has = {name: by_row(f"has_{name}") if f"has_{name}" in stored else present for name, *_ in outcomes}
    manifest = Manifest(
        study["identity"],
        grid,
        samples,
        Schema(outcomes, extents),
        points,
        has,
        study["values"],
        study["explicit"],
        {name: plain(value) for name, value in stored.attrs.items() if name not in _NOT_OF_MANIFEST},
        given_arrays(stored),
    )
    arrays = {name: _with_blanks(by_row(name, "sample", *dims), dtype) for name, dims, dtype, *_ in outcomes}
    table = SweepTable(manifest, arrays)
    table.done = by_row("done", "sample")
    return table


def _with_blanks(array: np.ndarray, dtype: str) -> np.ndarray:
    return array.view(np.int8) if array.dtype == bool else array.astype(storage(dtype), copy=False)
