"""Discord and clusters, for every model. Each person has a label, and people of one label are alike."""

import math

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.neighbours import Neighbours, is_hostile
from hopinion.kernels.records import Record, aligned_zeros
from hopinion.kernels.views import Ints


class Census(Record):
    """Labels from −n to n. Across a hostile tie one sees the negative of a label."""

    labels: Ints  # by person
    firsts: Ints  # by person: the first of their cluster, after `find_clusters`
    sizes: Ints  # by person, scratch
    by_label: Ints  # scratch, at label + n


def new_census(people: int, largest_label: int) -> Census:
    sizes = people, people, people, 2 * largest_label + 1
    return Census(*(aligned_zeros(size, dtype=np.int64) for size in sizes))


@inline
def _clear_labels(census: Census, members: np.ndarray, value: int) -> int:
    """Set `by_label` for the labels of these people, and return the place of label 0."""
    middle = len(census.by_label) >> 1
    for member in members:
        census.by_label[middle + census.labels[member]] = value
    return middle


@inline
def discord_of(census: Census, ties: Neighbours) -> float:
    """The share of ties whose listener's label differs from the one that they see; NaN without ties."""
    labels, pairs, differing = census.labels, len(ties.sources), 0
    if ties.clique:
        middle = _clear_labels(census, ties.sources, 0)
        for place in range(pairs):
            label = middle + labels[ties.sources[place]]
            differing += 2 * (place - census.by_label[label])
            census.by_label[label] += 1
        pairs *= pairs - 1
    else:
        for person in range(len(labels)):
            for tie in range(ties.first[person], ties.last[person]):
                differing += labels[ties.sources[tie]] * (1 - 2 * is_hostile(ties, tie)) != labels[person]
    return differing / pairs if pairs else math.nan


@inline
def _root(firsts: np.ndarray, person: int) -> int:
    while firsts[person] != person:
        firsts[person] = firsts[firsts[person]]
        person = firsts[person]
    return person


@kernel
def find_clusters(census: Census, ties: Neighbours) -> int:
    """Fill in `firsts`, ignoring the direction and sign of ties. Returns the largest size but for label 0."""
    labels, firsts, largest = census.labels, census.firsts, 0
    for person in range(len(labels)):
        firsts[person], census.sizes[person] = person, 0
    if ties.clique:
        middle = _clear_labels(census, ties.sources, -1)
        for member in ties.sources:
            if census.by_label[middle + labels[member]] < 0:
                census.by_label[middle + labels[member]] = member
            firsts[member] = census.by_label[middle + labels[member]]
    else:
        for person in range(len(labels)):
            for other in ties.sources[ties.first[person] : ties.last[person]]:
                if labels[other] == labels[person]:
                    mine, theirs = _root(firsts, person), _root(firsts, int(other))
                    firsts[max(mine, theirs)] = min(mine, theirs)
    for person in range(len(labels)):
        firsts[person] = firsts[firsts[person]]
        census.sizes[firsts[person]] += labels[person] != 0
        largest = max(largest, census.sizes[firsts[person]])
    return largest
