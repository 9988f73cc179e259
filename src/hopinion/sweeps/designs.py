"""The forms in which the points of a sweep may be given: a grid, a list, a table, or the file of one."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError, unknown
from hopinion.sweeps.labels import choices, require_size

OF_PLAN = ("steps", "changes")  # the options of `simulate` that can be swept
LEFT_OUT = object()  # the value of a parameter at a listed point that does not name it


class Design(NamedTuple):
    """The values of each swept parameter: along its axis or, if it is `listed`, at each point."""

    columns: dict[str, Sequence[Any] | np.ndarray]  # an array holds only numbers
    listed: bool


def as_design(over: Any, known: Collection[str]) -> Design:
    """What `sweep` was given, for a model in which the `known` parameters and their parts can be swept."""
    if isinstance(over, Design):
        design = over
    elif isinstance(over, list | tuple) and any(map(_is_table, over)):
        design = _crossed([as_design(factor, known) for factor in over])
    elif hasattr(over, "data_vars"):
        design = _from_dataset(over, known)
    elif _is_table(over):
        design = _from_table(over, known)
    elif isinstance(over, Mapping):
        design = _from_grid(over, known)
    elif isinstance(over, Sequence) and all(isinstance(point, Mapping) for point in over):
        names = dict.fromkeys(name for point in over for name in point)
        design = Design({name: [point.get(name, LEFT_OUT) for point in over] for name in names}, listed=True)
    else:
        raise InputError(
            'sweep over a grid such as {"p": [0.1, 0.2]}, a list such as [{"p": 0.1}], '
            "or a DataFrame with a column for each parameter"
        )
    _check_names(design.columns, known)
    sizes = [len(column) for column in design.columns.values()]
    if not all(sizes):
        raise InputError("the design has no rows")
    require_size(sizes[:1] if design.listed else sizes)
    return design


def _is_table(value: Any) -> bool:
    return hasattr(value, "data_vars") or (hasattr(value, "columns") and hasattr(value, "isna"))


def _crossed(designs: list[Design]) -> Design:
    """A list of every combination of their points, in which the last design varies fastest."""
    factors = []
    for columns, listed in designs:
        factors += [columns] if listed else [{name: axis} for name, axis in columns.items()]
    require_size(shape := [len(next(iter(columns.values()))) for columns in factors])
    crossed: dict[str, Any] = {}
    for columns, rows in zip(factors, np.indices(shape).reshape(len(shape), -1), strict=True):
        for name, column in columns.items():
            if name in crossed:
                raise InputError(f"{name} is swept in two of the designs that are crossed")
            crossed[name] = column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows]
    return Design(crossed, listed=True)


def _check_names(names: Collection[Any], known: Collection[str]) -> None:
    if not len(names):
        raise InputError("there is nothing to sweep over: name a parameter and its values")
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"the names of swept parameters must be text, not {name!r}")
        if not _is_known(name, known):
            raise unknown("parameter to sweep", name, known)


def _is_known(name: Any, known: Collection[str]) -> bool:
    return str(name).split(".")[0] in known


def _from_grid(over: Mapping[str, Any], known: Collection[str]) -> Design:
    _check_names(over, known)
    axes = {name: values if _are_numbers(values) else choices(name, values) for name, values in over.items()}
    return Design(axes, listed=False)


def _are_numbers(values: Any) -> bool:
    is_plain = type(values) is np.ndarray and values.ndim == 1 and values.size > 0
    return is_plain and values.dtype.kind in "iuf" and not np.isnan(values).any()


def _from_table(table: Any, known: Collection[str]) -> Design:
    """An empty cell leaves its parameter out, as in a DataFrame that was made from a list of points."""
    columns = [(name, table.index.get_level_values(name)) for name in table.index.names if name in known]
    design: dict[str, Any] = {}
    for name, column in [*columns, *table.items()]:
        if name in design:
            raise InputError(f"the design has two columns named {name}")
        if _are_numbers(values := column.to_numpy()):
            design[name] = values
        else:
            cells = zip(column.tolist(), column.isna().tolist(), strict=True)
            design[name] = [LEFT_OUT if empty else cell for cell, empty in cells]
    return Design(design, listed=True)


def _from_dataset(draws: Any, known: Collection[str]) -> Design:
    """Its parameters are the variables that are named like one, such as the draws of a calibration."""
    names = [name for name in draws.data_vars if _is_known(name, known)]
    _check_names(names, known)
    if len({draws[name].dims for name in names}) > 1 or draws[names[0]].ndim != 1:
        raise InputError(f"in a design, {', '.join(names)} must lie along one dimension")
    return _from_table(draws[names].to_dataframe()[names], known)
