"""The arrays of a network in the form that compiled code reads."""

import numpy as np

from hopinion.kernels.neighbours import Neighbours


def as_clique(members: np.ndarray) -> Neighbours:
    """All who are marked True hear each other."""
    listed = np.flatnonzero(members).astype(np.int32)
    return Neighbours(np.zeros(len(members), np.int64), members * np.int64(len(listed)), listed, clique=True)


def as_neighbours(
    offsets: np.ndarray, sources: np.ndarray, weights: np.ndarray | None, hostile: np.ndarray
) -> Neighbours:
    """See `Ties` for the arrays. Weights are left out if each person hears all their neighbours alike."""
    offsets, degrees = offsets.astype(np.int64), np.diff(offsets)
    hears = degrees > 0
    listed = offsets[:-1], offsets[1:], sources.astype(np.int32)
    if weights is not None:
        sizes = abs(weights).astype(float)
        if (sizes != np.repeat(sizes[offsets[:-1][hears]], degrees[hears])).any():
            return Neighbours(*listed, sizes, _running_sums(sizes, offsets), hostile=hostile)
    members = int(hears.sum())
    if len(sources) == members * (members - 1) and hears[sources].all() and not len(hostile):
        return as_clique(hears)
    return Neighbours(*listed, hostile=hostile)


def _running_sums(weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each person's own running sum. Differences of one long sum would lose the small weights."""
    running, degrees = np.empty_like(weights), np.diff(offsets)
    order = np.argsort(degrees, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(degrees[order])) + 1):
        places = offsets[alike, None] + np.arange(degrees[alike[0]])
        running[places] = weights[places].cumsum(axis=1)
    return running
