"""A table as an xarray Dataset, and back."""

import json
from typing import Any

import numpy as np
import xarray as xr

from hopinion.runs.files import coordinate
from hopinion.runs.results import given_arrays, given_variables, variable_attrs
from hopinion.runs.storing import tupled
from hopinion.sweeps.grid import Grid, plain
from hopinion.sweeps.pieces import Outcome, Schema
from hopinion.sweeps.table import Frame, Point, Table, blank, storage

_ABSENT = Point("", -1, "", frozenset())  # where two grids were joined, and neither had the point
_OF_POINTS = {
    "seed": "the seed with which simulate gives this point's samples",
    "engine": "the engine that runs this point",
    "key": "a digest of all that decides this point's samples",
}


def as_dataset(table: Table) -> xr.Dataset:
    """The table as it is stored, sharing its arrays. An integer outcome with blanks has a `_FillValue`."""
    frame, grid = table.frame, table.frame.grid
    points = [frame.points.get(address, _ABSENT) for address in grid]

    def by_point(array: np.ndarray, dims: tuple[str, ...], attrs: dict[str, Any]) -> tuple:
        return (*grid.dims, *dims), array.reshape(*grid.shape, *array.shape[1:]), attrs

    variables = {}
    for outcome in frame.schema.outcomes:
        array, attrs = _typed(table.arrays[outcome.name], outcome)
        variables[outcome.name] = by_point(array, ("sample", *outcome.dims), attrs)
        if any(outcome.name not in point.outcomes for point in frame.points.values()):
            has = np.array([outcome.name in point.outcomes for point in points])
            about = {"description": f"whether this point has the outcome {outcome.name}"}
            variables[f"has_{outcome.name}"] = by_point(has, (), about)
    variables["done"] = by_point(table.done, ("sample",), {"description": "whether the sample has been run"})
    for name, description in _OF_POINTS.items():
        column = np.array([getattr(point, name) for point in points])
        variables[name] = by_point(column, (), {"description": description})
    engines = ", ".join(sorted({point.engine for point in frame.points.values()}))
    attrs = frame.attrs | {"engine": engines, "sweep": _study_text(frame)}
    return xr.Dataset(variables | given_variables(frame.given), _coords(frame), attrs)


def _typed(array: np.ndarray, outcome: Outcome) -> tuple[np.ndarray, dict[str, Any]]:
    attrs: dict[str, Any] = variable_attrs(outcome)
    if array.dtype.kind == "i" and array.min(initial=0) == blank(array.dtype):
        return array, attrs | {"_FillValue": array.dtype.type(blank(array.dtype))}
    is_bool = np.dtype(outcome.dtype) == bool
    return array.view(bool) if is_bool else array.astype(outcome.dtype, copy=False), attrs


def _coords(frame: Frame) -> dict[str, Any]:
    grid = frame.grid
    coords: dict[str, Any] = {name: coordinate(labels) for name, labels in grid.axes.items()}
    if grid.listed:
        columns = dict(zip(sorted(grid.axes), zip(*grid.listed, strict=True), strict=True))
        coords = {name: ("point", coordinate(columns[name])) for name in grid.axes}
        coords["point"] = np.arange(len(grid))
    coords["sample"] = np.arange(frame.samples)
    labelled = {dim: extent for dim, extent in frame.schema.extents if isinstance(extent, tuple)}
    return coords | {dim: coordinate(labels) for dim, labels in labelled.items()}


def _study_text(frame: Frame) -> str:
    values = {
        name: [[label, frame.values[name][label]] for label in labels]
        for name, labels in frame.grid.axes.items()
    }
    study = {
        "identity": frame.identity,
        "values": values,
        "explicit": frame.explicit,
        "outcomes": [outcome[:5] for outcome in frame.schema.outcomes],  # the variables hold their bounds
    }
    return json.dumps(study, ensure_ascii=False)


def stored_study(result: xr.Dataset) -> dict[str, Any]:
    """What a sweep says of itself: its identity, outcomes, explicit parameters, and values by label."""
    study = json.loads(result.attrs["sweep"])
    study["values"] = {name: dict(pairs) for name, pairs in study["values"].items()}
    return study


def labels_along(result: xr.Dataset, name: str) -> tuple:
    """The labels of a coordinate, in built-in types."""
    return tuple(map(plain, np.atleast_1d(result[name].values).tolist()))


def as_table(stored: xr.Dataset) -> Table:
    """The table that `as_dataset` was given."""
    study = stored_study(stored)
    columns = {name: labels_along(stored, name) for name in study["values"]}
    listed = (
        tuple(zip(*(columns[name] for name in sorted(columns)), strict=True))
        if "point" in stored.dims
        else None
    )
    grid = Grid({name: tuple(dict.fromkeys(labels)) for name, labels in columns.items()}, listed)
    samples = stored.sizes["sample"]
    if labels_along(stored, "sample") != tuple(range(samples)):
        raise ValueError("some samples were taken out")

    def by_row(name: str, *dims: str) -> np.ndarray:
        array = stored[name].transpose(*grid.dims, *dims).values
        return array.reshape(len(grid), *array.shape[len(grid.dims) :])

    outcomes = tuple(
        Outcome._make([*fields[:5], tuple(map(float, stored[fields[0]].attrs.get("range", ()))) or None])
        for fields in tupled(study["outcomes"])
    )
    dims = dict.fromkeys(dim for outcome in outcomes for dim in outcome.dims)
    extents = tuple(
        (dim, labels_along(stored, dim) if dim in stored.coords else stored.sizes[dim]) for dim in dims
    )
    has = {name: by_row(f"has_{name}") for name, *_ in outcomes if f"has_{name}" in stored}
    every = frozenset(outcome.name for outcome in outcomes)
    points = {}
    for row, (address, key, seed, engine) in enumerate(
        zip(grid, *(by_row(name).tolist() for name in ("key", "seed", "engine")), strict=True)
    ):
        if key:
            lacking = {name for name, column in has.items() if not column[row]}
            points[address] = Point(key, seed, engine, every - lacking if lacking else every)
    frame = Frame(
        study["identity"],
        grid,
        samples,
        Schema(outcomes, extents),
        points,
        study["values"],
        study["explicit"],
        {name: plain(value) for name, value in stored.attrs.items() if name not in ("engine", "sweep")},
        given_arrays(stored),
    )
    arrays = {name: _as_stored(by_row(name, "sample", *dims), dtype) for name, dims, dtype, *_ in outcomes}
    table = Table(frame, arrays)
    table.done = by_row("done", "sample")
    return table


def _as_stored(array: np.ndarray, dtype: str) -> np.ndarray:
    return array.view(np.int8) if array.dtype == bool else array.astype(storage(dtype), copy=False)
