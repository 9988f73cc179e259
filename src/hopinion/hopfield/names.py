"""Names of neurons and of patterns, and input that is labelled with them."""

import reprlib
from collections import Counter
from collections.abc import Mapping, Set, Sized
from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield.inputs import LISTED_BYTES, as_array
from hopinion.runs import memory

_NAME_BYTES = 100


def as_names(values: Any, count: int, what: str = "neuron") -> tuple[Any, ...] | None:
    """A name of its own for each neuron or pattern, if any is given."""
    if values is None:
        return None
    memory.require(_NAME_BYTES * count, f"naming the {what}s")
    listed = np.iterable(values) and not isinstance(values, str)
    names = tuple(map(_as_name, islice(values, count + 1))) if listed else ()
    if len(names) != count:
        raise InputError(f"names must be a list with one name for each of the {count:,} {what}s")
    if len(set(names)) < count:
        raise InputError(f"two {what}s have the name {Counter(names).most_common(1)[0][0]!r}")
    return names


def _as_name(name: Any) -> Any:
    if isinstance(name, tuple | list):
        return tuple(map(_as_name, name))
    name = name.item() if isinstance(name, np.generic) else name
    if not isinstance(name, str | int):
        raise InputError(f"a name must be text, a whole number or a tuple of those, not {name!r}")
    return name


def by_names(values: Any, names: tuple[Any, ...] | None, name: str) -> Any:
    """A dict, Series or DataFrame as an array in the order of the neurons' names. Anything else as it is."""
    if not names or not hasattr(values, "keys"):
        return values
    keys = list(values.keys())
    labels = {str(key): key for key in keys}
    lacking = [neuron for neuron in names if str(neuron) not in labels]
    if not lacking:
        return as_array([values[labels[str(neuron)]] for neuron in names], name).T
    if keys == list(range(len(keys))) and not isinstance(values, Mapping):  # pandas' labels for no labels
        return values
    raise InputError(f"{name} has no value for {lacking[0]!r}; to go by order, give an array")


def named_patterns(values: Any, neuron_names: Any) -> tuple[Any, tuple[Any, ...] | None]:
    """The patterns of a mapping as one array, and their names. Other patterns have no names.

    A mapping whose keys are the names of the neurons is a table of patterns, with a column for each.
    """
    if not isinstance(values, Mapping):
        return values, None
    neuron_names = as_names(neuron_names, len(neuron_names)) if isinstance(neuron_names, Sized) else None
    if neuron_names and {*map(str, neuron_names)} <= {*map(str, values)}:
        return by_names(values, neuron_names, "patterns"), None
    patterns = as_array([by_names(each, neuron_names, "a pattern") for each in values.values()], "patterns")
    if patterns.ndim < 2:
        raise InputError("a mapping of patterns must give each name a whole pattern, as in {'A': [1, -1, 1]}")
    return patterns, as_names(values, len(values), "pattern")


def positions(neurons: Any, names: tuple[Any, ...] | None) -> Any:
    """A list of neurons with each name replaced by its position. Anything else as it is.

    Where some names are numbers, every number is a name; and likewise with tuples.
    """
    if not names or isinstance(neurons, str | bytes | Set) or not np.iterable(neurons):
        return neurons
    memory.require(LISTED_BYTES * length_hint(neurons), "this order")
    places, kinds = {name: place for place, name in enumerate(names)}, {str, *map(type, names)}

    def position(neuron: Any) -> Any:
        name = neuron.item() if isinstance(neuron, np.generic) else neuron
        if type(name) not in kinds:
            return neuron
        if name not in places:
            raise InputError(f"no neuron is named {name!r}; the names are {reprlib.repr(names)}")
        return places[name]

    return [position(neuron) for neuron in neurons]


def column_names(table: Any, names: Any = None) -> Any:
    """The names that were given, or else a DataFrame's, if each column has a word of its own."""
    if names is not None or not hasattr(table, "columns"):
        return names
    columns = list(table.columns)
    worded = all(isinstance(column, str) for column in columns) and len(set(columns)) == len(columns) > 0
    return columns if worded else None
