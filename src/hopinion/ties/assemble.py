"""From a list of ties, as it came, to the one form that does not depend on how it came."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.ties.labels import Labels, in_turn_order, pack
from hopinion.ties.network import Ties, offsets_of

_HEAVIEST = 1e290  # the sum of a person's weights must stay finite


@dataclass
class Listing:
    """Ties in any order, perhaps with repeats and self-loops. Their ends are places in `labels`."""

    labels: Labels
    speakers: np.ndarray
    listeners: np.ndarray
    weights: np.ndarray | None = None
    directed: bool = False
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    origin: str = ""
    line_of: Callable[[int], int] | None = None  # in a file, the line on which a tie stands
    dropped: Mapping[str, int] = field(default_factory=dict)

    def name_tie(self, tie: int) -> str:
        """The tie, for a message."""
        ends = [self.labels[end[tie]] for end in (self.speakers, self.listeners)]
        first, second = (end.item() if isinstance(end, np.generic) else end for end in ends)
        line = f" on line {self.line_of(tie)}" if self.line_of else ""
        return f"the tie from {first!r} to {second!r}{line}"

    def error(self, message: str) -> InputError:
        """An error that names the origin."""
        return InputError(f"{self.origin}: {message}" if self.origin else message)


def assemble(listing: Listing, *, reverse: bool = False, largest: bool = False) -> Ties:
    """Sort people by label, drop what is no tie, and keep each tie once."""
    people = len(listing.labels)
    if not people:
        raise listing.error("the network has no people")
    _check_weights(listing)
    labels, order = in_turn_order(listing.labels)
    place = np.empty(people, np.int64)
    place[order] = np.arange(people)
    speakers, listeners = place[listing.speakers], place[listing.listeners]
    if not listing.directed:
        speakers, listeners = np.minimum(speakers, listeners), np.maximum(speakers, listeners)
    elif reverse:
        speakers, listeners = listeners, speakers
    keys, weights, dropped = _distinct(listing, listeners * people + speakers, speakers == listeners)
    del speakers, listeners
    if not listing.directed:
        mirrored = keys % people * people + keys // people
        keys, weights = _sorted(np.r_[keys, mirrored], None if weights is None else np.tile(weights, 2))
    ties = Ties(
        people=people,
        sources=(keys % people).astype(np.int32),
        offsets=offsets_of(keys // people, people),
        weights=None if weights is None or (weights == 1).all() else weights,
        directed=listing.directed,
        names=pack(labels),
    )
    attributes = {name: _picked(values, order) for name, values in listing.attributes.items()}
    ties = ties.noting(origin=listing.origin, dropped={**listing.dropped, **dropped}, attributes=attributes)
    return _largest_component(ties) if largest else ties


def _check_weights(listing: Listing) -> None:
    if listing.weights is not None:
        for tie in np.flatnonzero(~(abs(listing.weights) < _HEAVIEST))[:1]:
            raise listing.error(
                f"{listing.name_tie(tie)} has weight {listing.weights[tie]:g}, "
                f"but a weight must be a number within ±{_HEAVIEST:g}"
            )


def _distinct(
    listing: Listing, keys: np.ndarray, loops: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None, dict[str, int]]:
    """The keys of the true ties, sorted and each once; their weights; and the counts of the rest."""
    weights = None
    keys, ties = _sorted(keys[~loops], None if listing.weights is None else np.flatnonzero(~loops))
    repeated = np.zeros(len(keys), bool)
    repeated[1:] = keys[1:] == keys[:-1]
    kept = ~repeated
    if listing.weights is not None and ties is not None:
        weights = listing.weights[ties]
        for clash in np.flatnonzero(repeated[1:] & (weights[1:] != weights[:-1]))[:1]:
            first, second = sorted(ties[clash : clash + 2])
            raise listing.error(
                f"{listing.name_tie(first)} has weight {listing.weights[first]}, but "
                f"{listing.name_tie(second)} has {listing.weights[second]}; "
                + _advice(listing, first, second)
            )
        kept &= weights != 0
        weights = weights[kept]
    counts = {"self-loops": loops.sum(), "repeats": repeated.sum(), "zero weights": (~repeated & ~kept).sum()}
    return keys[kept], weights, {what: int(count) for what, count in counts.items() if count}


def _advice(listing: Listing, first: int, second: int) -> str:
    if listing.speakers[first] != listing.speakers[second]:
        return "give directed=true if they are two ties, or weight=false"
    return "keep one of them, or give weight=false"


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
    listing = Listing(
        _picked(ties.labels, places), speakers, listeners, core.weights, ties.directed, attributes
    )
    outside = {
        "people outside the largest component": ties.people - len(places),
        "ties outside the largest component": ties.count - core.count,
    }
    dropped = {**ties.notes.dropped, **{what: count for what, count in outside.items() if count}}
    return assemble(listing).noting(origin=ties.notes.origin, dropped=dropped)
