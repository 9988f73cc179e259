"""One value for each person."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import frozen, whole
from hopinion.ties.network import Ties


def per_person(ties: Ties, value: Any, name: str, default: Any = None) -> np.ndarray:
    """Values in turn order, with shape (k, ...). Those whom a mapping leaves out get the default, if any."""
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        value = _in_turn_order(ties, value, name, default)
    elif ties.names is not None:
        raise InputError(
            f"{name} must be given by label, as in {{{ties.labels[0]!r}: ...}}, since the people are not "
            f"numbered 0 to {ties.people - 1}"
        )
    array = stacked(value, name)
    if array.shape[:1] != (ties.people,):
        given = len(array) if array.ndim else 1
        raise InputError(f"{name} needs a value for each of the {ties.people:,} people, but has {given:,}")
    return array


def head_count(value: Any) -> int:
    """A number of people, which may be 0."""
    if whole(value) < 0:
        raise ValueError("must be at least 0")
    return whole(value)


def signed_opinions(value: Any) -> int | dict[Any, int] | np.ndarray:
    """A signed opinion for all, or one for each person, by label or in turn order."""
    if hasattr(value, "items"):  # a pandas Series too
        return {label: whole(opinion) for label, opinion in value.items()}
    if not np.iterable(value):
        return whole(value)
    try:
        return frozen(np.array([whole(opinion) for opinion in value], np.int64))
    except OverflowError:
        raise ValueError("must hold signed opinions") from None


def stacked(values: Any, name: str) -> np.ndarray:
    """The values as one array."""
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have the same shape for each person") from None


def _in_turn_order(ties: Ties, values: Any, name: str, default: Any) -> np.ndarray:
    found = {}
    for label, value in values.items():
        try:
            place = ties.index(label)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if place in found:
            raise InputError(f"{name} names person {label!r} twice")
        found[place] = value
    if default is None and len(found) < ties.people:
        missing = next(label for place, label in enumerate(ties.labels) if place not in found)
        raise InputError(f"{name} has no value for person {missing!r}")
    rows = np.full(ties.people, len(found))
    rows[list(found)] = np.arange(len(found))
    return stacked([*found.values(), *[default] * (len(found) < ties.people)], name)[rows]
