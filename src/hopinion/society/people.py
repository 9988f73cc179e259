"""Each person's value of the parameters that may differ from person to person."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.society.parameters import SocietyParameters
from hopinion.ties.columns import Column
from hopinion.ties.network import Ties
from hopinion.ties.personal import each
from hopinion.ties.zealots import place_zealots


def check(society: SocietyParameters) -> None:
    """Raise if a value does not fit the people or the patterns. Plain values need nothing of size k."""
    for name in ("core", "zealots"):
        if isinstance(count := getattr(society, name), int) and count > society.people:
            raise InputError(f"{name} is {count}, but the society has only {society.people} people")
    _check_opinions(society, society.zealot_opinion, "zealot_opinion", random=False)
    plain = (society.p, society.temperature, society.bias, society.core, society.zealots, society.start)
    if all(map(np.isscalar, (*plain, society.tolerance))) and society.bias == 0:
        _check_opinions(society, 0 if society.start == "random" else society.start, "start", random=True)
        return
    ties = ties_of(society)
    for name in ("p", "temperature"):
        each(society, ties, name)
    each(society, ties, "tolerance", 1.0)
    biases(society, ties)
    core(society, ties)
    starts(society, ties)
    zealots(society, ties, 0, 0)


def _check_opinions(society: SocietyParameters, opinions: Any, name: str, *, random: bool) -> None:
    opinions = np.asarray(opinions)
    if opinions.ndim > 1:
        raise InputError(f"{name} needs one opinion for each person")
    wrong = (abs(opinions) > society.pattern_count) | (opinions % 1 != 0) | ((opinions == 0) & (not random))
    if wrong.any():
        known = f"1 to {society.pattern_count}, or their negatives"
        raise InputError(f"{name} has opinion {opinions[wrong][0]:g}, but the opinions are {known}")


def ties_of(society: SocietyParameters, seed: int = 0, sample: int = 0) -> Ties:
    """The ties of one sample, before any are cut for a core."""
    return society.ties.build(society.people, seed, sample)


def biases(society: SocietyParameters, ties: Ties) -> np.ndarray:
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
        example = reprlib.repr([0.01] + [0] * (count - 1))
        raise InputError(
            f"bias needs a value for each of the {count} patterns, such as {example}, "
            "or one such list for each person"
        )
    return np.array(values, float)


def core(society: SocietyParameters, ties: Ties) -> np.ndarray:
    """Who is in the core."""
    if isinstance(society.core, int):
        return np.arange(ties.people) < society.core
    return ties.per_person(dict.fromkeys(society.core, True), "core", False)


def starts(society: SocietyParameters, ties: Ties) -> np.ndarray:
    """Each person's signed opinion at the start; 0 for random bits or given states."""
    if isinstance(society.start, str) or society.given_states is not None:
        return np.zeros(ties.people, np.int64)
    opinions = each(society, ties, "start", 0)
    _check_opinions(society, opinions, "start", random=True)
    return opinions.astype(np.int64)


def zealots(society: SocietyParameters, ties: Ties, seed: int, sample: int) -> np.ndarray:
    """The signed opinion on which each person is held, or 0."""
    held = place_zealots(society, ties, seed, sample)
    _check_opinions(society, held, "zealots", random=True)
    return held.astype(np.int64)
