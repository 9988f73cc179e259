"""Parameters that may differ from person to person: how they are given, and their value for each."""

import reprlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import frozen, real
from hopinion.spins import as_spins
from hopinion.ties.columns import Column, as_column
from hopinion.ties.values import head_count, signed_opinions, stacked
from hopinion.ties.zealots import place_zealots

if TYPE_CHECKING:
    from hopinion.society.model import Society
    from hopinion.ties import Ties


_RANGES = {"p": (0, 1), "temperature": (0, np.inf), "bias": (-np.inf, np.inf)}


def numbers(value: Any, name: str = "bias") -> Any:
    """A number, an array of numbers, a mapping from labels to either, or a column."""
    if column := as_column(value):
        return column
    if hasattr(value, "items"):  # a pandas Series too
        return {label: _of_person(item, name, label) for label, item in value.items()}
    return _in_range(value, name)


def _of_person(value: Any, name: str, label: Any) -> Any:
    try:
        return _in_range(value, name)
    except ValueError as error:
        raise InputError(f"{name} of person {label!r} {error}, not {reprlib.repr(value)}") from None


def _in_range(value: Any, name: str) -> Any:
    low, high = _RANGES[name]
    checked: Any
    if not np.iterable(value) or isinstance(value, str):
        least = most = checked = real(value)
    elif (array := stacked(value, name)).dtype.kind in "iuf" and array.size and np.isfinite(array).all():
        least, most, checked = array.min(), array.max(), frozen(array.astype(float))
    else:
        raise ValueError("must hold finite numbers")
    if least < low or most > high:
        raise ValueError(f"must be from {low} to {high}" if high < np.inf else f"must be at least {low}")
    return checked


def probabilities(value: Any) -> Any:
    return numbers(value, "p")


def temperatures(value: Any) -> Any:
    return numbers(value, "temperature")


def count_or_labels(value: Any) -> int | tuple:
    if isinstance(value, str):
        return (value,)
    if np.isscalar(value):
        return head_count(value)
    labels = [label.item() if isinstance(label, np.generic) else label for label in value]
    return tuple(sorted(set(labels), key=repr))


def start(value: Any) -> Any:
    if column := as_column(value, opinions=True):
        return column
    if isinstance(value, str):
        if value != "random":
            raise ValueError("must be 'random', signed opinions, or full states")
        return value
    if hasattr(value, "items") or np.ndim(value) < 2:
        return signed_opinions(value)
    if np.ndim(value) == 2 and np.size(value):
        return frozen(as_spins(value, "start states"))
    raise InputError(f"start states must have shape (people, neurons), not {np.shape(value)}")


def check(society: "Society") -> None:
    """Raise if a value does not fit the people or the patterns. Plain values need nothing of size k."""
    for name in ("core", "zealots"):
        if isinstance(count := getattr(society, name), int) and count > society.people:
            raise InputError(f"{name} is {count}, but the society has only {society.people} people")
    _check_opinions(society, society.zealot_opinion, "zealot_opinion", random=False)
    plain = (society.p, society.temperature, society.bias, society.core, society.zealots, society.start)
    if all(np.isscalar(value) for value in plain) and society.bias == 0:
        _check_opinions(society, 0 if society.start == "random" else society.start, "start", random=True)
        return
    ties = ties_of(society)
    for name in ("p", "temperature"):
        each(society, ties, name)
    biases(society, ties)
    core(society, ties)
    starts(society, ties)
    zealots(society, ties, 0, 0)


def _check_opinions(society: "Society", opinions: Any, name: str, *, random: bool) -> None:
    opinions = np.asarray(opinions)
    if opinions.ndim > 1:
        raise InputError(f"{name} needs one opinion for each person")
    wrong = (abs(opinions) > society.pattern_count) | (opinions % 1 != 0) | ((opinions == 0) & (not random))
    if wrong.any():
        known = f"1 to {society.pattern_count}, or their negatives"
        raise InputError(f"{name} has opinion {opinions[wrong][0]:g}, but the opinions are {known}")


def ties_of(society: "Society", seed: int = 0, sample: int = 0) -> "Ties":
    """The ties of one sample, before any are cut for a core."""
    return society.ties.build(society.people, seed, sample)


def each(society: "Society", ties: "Ties", name: str, default: float | None = None) -> np.ndarray:
    """Each person's value of a parameter."""
    value = getattr(society, name)
    if isinstance(value, Column):
        values = value.values(ties, name)
        for place in (values.argmin(), values.argmax()) if name in _RANGES and values.ndim == 1 else ():
            _of_person(values[place].item(), name, ties.labels[int(place)])
    else:
        values = np.full(ties.people, value) if np.isscalar(value) else ties.per_person(value, name, default)
    if values.ndim != 1:
        raise InputError(f"{name} must be one value, or one for each person")
    return values


def biases(society: "Society", ties: "Ties") -> np.ndarray:
    """Each person's field along each pattern: shape (1, P) if shared, else (k, P)."""
    bias, count = society.bias, society.pattern_count
    if np.isscalar(bias) and (bias == 0 or count == 1):
        return np.full((1, count), bias, float)
    if isinstance(bias, Column):
        values = bias.values(ties, "bias").reshape(ties.people, -1)
    elif not isinstance(bias, Mapping) and np.ndim(bias) < 2:
        values = np.atleast_1d(bias)[None]
    else:
        values = ties.per_person(bias, "bias", np.zeros(count))
    if values.shape[1:] != (count,):
        raise InputError(f"bias needs a value for each of the {count} patterns, such as [0.01, 0]")
    return np.array(values, float)


def core(society: "Society", ties: "Ties") -> np.ndarray:
    """Who is in the core."""
    members = np.zeros(ties.people, bool)
    if isinstance(society.core, int):
        members[: society.core] = True
    else:
        members = ties.per_person(dict.fromkeys(society.core, True), "core", False)
    return members


def starts(society: "Society", ties: "Ties") -> np.ndarray:
    """Each person's signed opinion at the start; 0 for random bits or given states."""
    if isinstance(society.start, str) or society.given_states is not None:
        return np.zeros(ties.people, np.int64)
    opinions = each(society, ties, "start", 0)
    _check_opinions(society, opinions, "start", random=True)
    return opinions.astype(np.int64)


def zealots(society: "Society", ties: "Ties", seed: int, sample: int) -> np.ndarray:
    """The signed opinion on which each person is held, or 0."""
    held = place_zealots(society, ties, seed, sample)
    _check_opinions(society, held, "zealots", random=True)
    return held.astype(np.int64)
