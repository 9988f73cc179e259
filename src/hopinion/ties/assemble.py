"""From a list of ties, as it came, to the one form that does not depend on how it came."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.ties.labels import Labels, in_turn_order, pack
from hopinion.ties.layers import starts_of_runs
from hopinion.ties.network import Ties, offsets_of

_HEAVIEST = 1e290  # the sum of a person's weights must stay finite


@dataclass
class RawTies:
    """Ties in any order, perhaps with repeats and self-loops. Their ends are places in `labels`."""

    labels: Labels
    speakers: np.ndarray
    listeners: np.ndarray
    weights: np.ndarray | None = None
    directed: bool | None = False  # None: unless each tie is returned with the same weight
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    origin: str = ""
    mutual: np.ndarray | None = None  # which ties go both ways, where a file says so of each
    weight_column: str = ""  # in a file
    line_of: Callable[[int], int] | None = None  # in a file, the line on which a tie stands
    dropped: Mapping[str, int] = field(default_factory=dict)

    def select(self, places: np.ndarray) -> None:
        """Keep the ties at these places."""
        self.speakers, self.listeners = self.speakers[places], self.listeners[places]
        self.weights = None if self.weights is None else self.weights[places]
        self.mutual = None if self.mutual is None else self.mutual[places]
        if line_of := self.line_of:
            self.line_of = lambda tie: line_of(places[tie])

    def mirror(self, ties: np.ndarray) -> None:
        """Add the reverse of the ties that are marked True."""
        count = len(ties)
        self.select(np.r_[:count, np.flatnonzero(ties & (self.speakers != self.listeners))])
        self.speakers[count:], self.listeners[count:] = self.listeners[count:], self.speakers[count:].copy()

    def in_turn_order(self, dtype: Any = np.int64) -> tuple[Labels, np.ndarray, np.ndarray, np.ndarray]:
        """The sorted labels, their former places, and the new ends. An undirected tie has its lower first."""
        labels, order = in_turn_order(self.labels)
        place = np.empty(len(labels), dtype)
        place[order] = np.arange(len(labels))
        speakers, listeners = place[self.speakers], place[self.listeners]
        if self.directed is False:
            return labels, order, np.minimum(speakers, listeners), np.maximum(speakers, listeners)
        return labels, order, speakers, listeners

    def name_tie(self, tie: int) -> str:
        """The tie, for a message."""
        ends = [self.labels[end[tie]] for end in (self.speakers, self.listeners)]
        first, second = (end.item() if isinstance(end, np.generic) else end for end in ends)
        line = f" on line {self.line_of(tie)}" if self.line_of else ""
        return f"the tie from {first!r} to {second!r}{line}"

    def error(self, message: str) -> InputError:
        """An error that names the origin."""
        return InputError(f"{self.origin}: {message}" if self.origin else message)


def assemble(
    raw: RawTies, *, reverse: bool = False, largest: bool = False, add_repeats: bool = False
) -> Ties:
    """Sort people by label, drop what is no tie, and keep each tie once."""
    people = len(raw.labels)
    if not people:
        raise raw.error("the network has no people")
    _check_weights(raw)
    labels, order, speakers, listeners = raw.in_turn_order()
    if reverse:
        speakers, listeners = listeners, speakers
    keys, weights, dropped = _distinct(raw, listeners * people + speakers, speakers == listeners, add_repeats)
    del speakers, listeners
    directed = not _symmetric(keys, weights, people) if raw.directed is None else raw.directed
    if raw.directed is False:
        keys = np.r_[keys, _mirrored(keys, people)]
        keys, weights = _sorted(keys, None if weights is None else np.tile(weights, 2))
    ties = Ties(
        people=people,
        sources=(keys % people).astype(np.int32),
        offsets=offsets_of(keys // people, people),
        weights=None if weights is None or (weights == 1).all() else weights,
        directed=directed,
        names=pack(labels),
    )
    attributes = {name: _picked(values, order) for name, values in raw.attributes.items()}
    ties = ties.noting(
        origin=raw.origin,
        weight_column=raw.weight_column,
        dropped={**raw.dropped, **dropped},
        attributes=attributes,
    )
    return _largest_component(ties) if largest else ties


def _check_weights(raw: RawTies) -> None:
    if raw.weights is not None and not (sound := abs(raw.weights) < _HEAVIEST).all():
        tie = int(sound.argmin())
        raise raw.error(
            f"{raw.name_tie(tie)} has weight {raw.weights[tie]:g}, "
            f"but a weight must be a number within ±{_HEAVIEST:g}"
        )


def _distinct(
    raw: RawTies, keys: np.ndarray, loops: np.ndarray, add_repeats: bool
) -> tuple[np.ndarray, np.ndarray | None, dict[str, int]]:
    """The keys of the true ties, sorted and each once; their weights; and the counts of the rest."""
    keys, ties = _sorted(keys[~loops], None if raw.weights is None else np.flatnonzero(~loops))
    first = starts_of_runs(keys)
    weights = None if raw.weights is None else raw.weights[ties]
    counts = {"self-loops": loops.sum(), "repeats": 0 if add_repeats else (~first).sum()}
    if add_repeats:
        # Rounding would let the order of a file's lines change a sum.
        terms = np.ones(len(keys)) if weights is None else weights[np.lexsort((weights, keys))]
        weights = np.add.reduceat(terms, np.flatnonzero(first))
    elif weights is not None and ties is not None:
        if (clashes := ~first[1:] & (weights[1:] != weights[:-1])).any():
            raise _two_weights(raw, *sorted(ties[clashes.argmax() :][:2]))
        weights = weights[first]
    keys = keys[first]
    if weights is not None:
        counts["zero weights"] = (weights == 0).sum()
        keys, weights = keys[weights != 0], weights[weights != 0]
    return keys, weights, {what: int(count) for what, count in counts.items() if count}


def _two_weights(raw: RawTies, first: int, second: int) -> InputError:
    assert raw.weights is not None
    one, other = raw.weights[[first, second]]
    advice = ["directed=true if they are two ties"] if raw.speakers[first] != raw.speakers[second] else []
    advice.append("repeats='sum' if they are weights that add up")
    if (one < 0) == (other < 0):
        advice.append("weight=false to ignore them")
    return raw.error(
        f"{raw.name_tie(first)} has weight {one}, but {raw.name_tie(second)} has {other}; "
        f"give {', or '.join(advice)}"
    )


def _mirrored(keys: np.ndarray, people: int) -> np.ndarray:
    return keys % people * people + keys // people


def _symmetric(keys: np.ndarray, weights: np.ndarray | None, people: int) -> bool:
    mirrored, beside = _sorted(_mirrored(keys, people), weights)
    return np.array_equal(keys, mirrored) and (weights is None or bool((weights == beside).all()))


def _sorted(keys: np.ndarray, beside: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    if beside is None:
        return np.sort(keys), None
    order = np.argsort(keys)
    return keys[order], beside[order]


def _picked(values: Sequence[Any], places: np.ndarray) -> list[Any]:
    return [values[place] for place in places.tolist()]


def _largest_component(ties: Ties) -> Ties:
    """The largest set of people who are connected, ignoring direction; of equals, the first in turn order."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    matrix = csr_array((np.ones(len(ties.sources), bool), ties.sources, ties.offsets), (ties.people,) * 2)
    component = connected_components(matrix, directed=False)[1]
    inside = component == component[np.bincount(component)[component].argmax()]
    if inside.all():
        return ties
    places, core = np.flatnonzero(inside), ties.among(inside)
    speakers, listeners = ((np.cumsum(inside) - 1)[end] for end in core.arcs())
    attributes = {name: _picked(values, places) for name, values in ties.notes.attributes.items()}
    raw = RawTies(_picked(ties.labels, places), speakers, listeners, core.weights, ties.directed, attributes)
    outside = {
        "people outside the largest component": ties.people - len(places),
        "ties outside the largest component": ties.count - core.count,
    }
    dropped = {**ties.notes.dropped, **{what: count for what, count in outside.items() if count}}
    return assemble(raw).noting(
        origin=ties.notes.origin, weight_column=ties.notes.weight_column, dropped=dropped
    )
