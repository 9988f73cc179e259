"""Undirected, unweighted ties that people rewire as a sample runs."""

import numpy as np

from hopinion.classic.base.lists import GrowingLists, append, clear, new_lists, remove
from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.records import Record
from hopinion.kernels.neighbours import Neighbours
from hopinion.ties.network import Ties

BYTES_PER_TIE = 36  # and for each person


class MovingTies(Record):
    given: Neighbours
    lists: GrowingLists  # each person's neighbours
    present: Neighbours  # the same arrays, for all code that only reads ties


def new_moving_ties(given: Ties) -> MovingTies:
    """They hold no tie until they are restored."""
    lists = new_lists(given.people, 2 * given.count)
    return MovingTies(given.neighbours, lists, Neighbours(lists.first, lists.last, lists.people))


@kernel
def restore(ties: MovingTies) -> None:
    """Put the ties back as they were given."""
    given = ties.given
    clear(ties.lists)
    for person in range(len(given.first)):
        for other in given.sources[given.first[person] : given.last[person]]:
            if other != person:
                append(ties.lists, person, other)


@inline
def _drop(lists: GrowingLists, person: int, other: int) -> None:
    place = 0
    while lists.people[lists.first[person] + place] != other:
        place += 1
    remove(lists, person, place)


@inline
def rewire(ties: MovingTies, person: int, old: int, new: int) -> None:
    """Replace a person's tie to one neighbour by a tie to someone who is not yet their neighbour."""
    _drop(ties.lists, person, old)
    _drop(ties.lists, old, person)
    append(ties.lists, person, new)
    append(ties.lists, new, person)


def as_ties(ties: MovingTies, given: Ties) -> Ties:
    """The ties as they are now, with the labels and attributes of those that were given."""
    degrees = ties.lists.last - ties.lists.first
    offsets, listeners = np.append(0, degrees.cumsum()), np.repeat(np.arange(given.people), degrees)
    sources = ties.lists.people[np.arange(offsets[-1]) + (ties.lists.first - offsets[:-1])[listeners]]
    ordered = (np.sort(listeners * given.people + sources) % given.people).astype(np.int32)
    return given.replace(sources=ordered, offsets=offsets)
