"""The points of a sweep: their labels, their places in the result, and their seeds."""

import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hopinion.sweeps.labels import Label, plain, require_size, united

_AT_ONCE = 2**16  # points whose labels are turned into text


@dataclass(frozen=True, eq=False)
class Grid:
    """All combinations of the labels or, if it is `listed`, one point for each row of them.

    A point is known by its row: its place in the list, or in the flattened grid.
    """

    labels: dict[str, np.ndarray]  # each from `label_array`
    listed: bool = False

    def __post_init__(self) -> None:
        require_size(self.shape)

    @property
    def dims(self) -> tuple[str, ...]:
        """The dimensions of the result, before "sample"."""
        return ("point",) if self.listed else tuple(self.labels)

    @property
    def shape(self) -> tuple[int, ...]:
        """The sizes of `dims`."""
        sizes = tuple(map(len, self.labels.values()))
        return sizes[:1] if self.listed else sizes

    def __len__(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """For each parameter, its label at every point."""
        if self.listed:
            return self.labels
        places = np.unravel_index(np.arange(len(self)), self.shape)
        return {name: axis[place] for (name, axis), place in zip(self.labels.items(), places, strict=True)}

    @cached_property
    def repeats(self) -> np.ndarray:
        """For each point, how many points before it have the same labels."""
        return occurrences(distinct_rows(self.columns.values(), len(self)))

    def at(self, row: int) -> dict[str, Label]:
        """A point's label for each parameter."""
        return {name: plain(column[row]) for name, column in self.columns.items()}

    def describe(self, row: int) -> str:
        """A point, for a message."""
        return ", ".join(f"{name} = {label}" for name, label in self.at(row).items())

    def seeds_and_digests(self, seed: int, paired: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Each point's seed, and 64 more bits. Both come from the sweep's seed, the labels and the repeat.

        A seed has 48 bits, like a drawn one. In a paired sweep it depends on the repeat alone.
        """
        words = _hashed(seed, self.columns, self.repeats)
        seeds = words[:, 0] >> 16
        if paired:
            by_repeat = _hashed(seed, {}, np.arange(self.repeats.max() + 1))[:, 0] >> 16
            by_repeat[0] = seed
            seeds = by_repeat[self.repeats]
        return seeds.astype(np.int64), words[:, 1].copy()

    def rows_of(self, other: "Grid") -> np.ndarray:
        """For each point of another grid, the row with its labels and its repeat, or −1."""
        return places_in(self.seeds_and_digests(0)[1], other.seeds_and_digests(0)[1])

    def __or__(self, other: "Grid") -> "Grid":
        """A grid with the points of both."""
        ours, theirs = ({name: grid.labels[name].tolist() for name in self.labels} for grid in (self, other))
        if not self.listed:
            return Grid({name: label_array(united(tuple(ours[name]), tuple(theirs[name]))) for name in ours})
        new = np.flatnonzero(self.rows_of(other) < 0).tolist()
        if len(self) + len(new) == len(other) and new:
            return Grid({name: other.labels[name] for name in ours}, listed=True)
        both = {name: label_array(ours[name] + [theirs[name][row] for row in new]) for name in ours}
        return Grid(both, listed=True)


def label_array(labels: Sequence[Label] | np.ndarray) -> np.ndarray:
    """A new array of integers if all labels are whole numbers, else of floats, booleans or objects."""
    if not isinstance(labels, np.ndarray):
        kinds = set(map(type, labels))
        labels = np.array(labels, None if kinds <= {int, float} or kinds == {bool} else object)
    if labels.dtype.kind == "f":
        whole = ((labels == np.rint(labels)) & (abs(labels) < 2.0**63)).all()
        return labels.astype(np.int64 if whole else float)
    if labels.dtype.kind in "iu" and labels.max() < 2**63:
        return labels.astype(np.int64)
    return labels.astype(bool if labels.dtype == bool else object)


def codes_of(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different labels, and for each label its place among them."""
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)
    places: dict[Any, int] = {}
    codes = np.array([places.setdefault(label, len(places)) for label in labels.tolist()], int)
    return np.fromiter(places, object, len(places)), codes


def distinct_rows(columns: Iterable[np.ndarray], count: int) -> np.ndarray:
    """A number from 0 up for each row, which is the same for equal rows."""
    numbers = np.zeros(count, int)
    for column in columns:
        if numbers.max(initial=0) < count - 1:  # else all differ already
            different, codes = codes_of(column)
            numbers = codes_of(numbers * len(different) + codes)[1]
    return numbers


def occurrences(numbers: np.ndarray) -> np.ndarray:
    """For each number, how often it has stood before."""
    order = np.argsort(numbers, kind="stable")
    ordered, before = numbers[order], np.empty(len(numbers), int)
    before[order] = np.arange(len(numbers)) - np.searchsorted(ordered, ordered)
    return before


def places_in(known: np.ndarray, wanted: np.ndarray, order: np.ndarray | None = None) -> np.ndarray:
    """Where each wanted number stands among the known ones, or −1. `order` sorts the known ones."""
    order = np.argsort(known) if order is None else order
    places = order[np.searchsorted(known, wanted, sorter=order).clip(max=len(known) - 1)]
    return np.where(known[places] == wanted, places, -1)


def _hashed(seed: int, columns: dict[str, np.ndarray], repeats: np.ndarray) -> np.ndarray:
    """For each point, two words of the SHA-256 of the JSON text [seed, labels] or [seed, labels, repeat]."""
    names = sorted(columns)
    pairs = ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in names)
    form, parts = f"[{seed}, {{{pairs}}}%s]", []
    for first in range(0, len(repeats), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        ends = [f", {repeat}" if repeat else "" for repeat in repeats[rows].tolist()]
        texts = zip(*(_as_json(columns[name][rows]) for name in names), ends, strict=True)
        parts.append(b"".join([hashlib.sha256((form % row).encode()).digest()[:16] for row in texts]))
    return np.frombuffer(b"".join(parts), ">u8").astype(np.uint64).reshape(-1, 2)


def _as_json(labels: np.ndarray) -> list[str]:
    """The text of each label, in which 2.0 is 2."""
    different, codes = codes_of(labels)
    items = [int(item) if type(item) is float and item.is_integer() else item for item in different.tolist()]
    texts = json.dumps(items, separators=("\n", ":"))[1:-1].split("\n")
    return np.array(texts, object)[codes].tolist()
