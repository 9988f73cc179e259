"""Connected sets of identical people, and the ties between unlike ones."""

import numpy as np

from hopinion.kernels.compile import inline, kernel
from hopinion.kernels.neighbours import Neighbours


@inline
def _root(parents: np.ndarray, person: int) -> int:
    while parents[person] != person:
        parents[person] = parents[parents[person]]
        person = parents[person]
    return person


@inline
def _alike(cultures: np.ndarray, person: int, other: int) -> bool:
    difference = np.uint64(0)
    for word in range(cultures.shape[1]):
        difference |= cultures[person, word] ^ cultures[other, word]
    return difference == 0


@kernel
def _join(cultures: np.ndarray, ties: Neighbours, firsts: np.ndarray) -> None:
    for row in range(len(cultures)):
        parents = firsts[row]
        for person in range(len(parents)):
            parents[person] = person
        for person in range(len(parents)):
            for heard in ties.sources[ties.first[person] : ties.last[person]]:
                if _alike(cultures[row], person, heard):
                    mine, theirs = _root(parents, person), _root(parents, heard)
                    parents[max(mine, theirs)] = min(mine, theirs)
        for person in range(len(parents)):
            parents[person] = parents[parents[person]]


@kernel
def _count_unlike(cultures: np.ndarray, ties: Neighbours, unlike: np.ndarray) -> None:
    for row in range(len(cultures)):
        culture, count = cultures[row], 0
        for person in range(len(culture)):
            for heard in ties.sources[ties.first[person] : ties.last[person]]:
                count += not _alike(culture, person, heard)
        unlike[row] = count


def find_regions(cultures: np.ndarray, ties: Neighbours) -> np.ndarray:
    """From cultures (rows, k, words), the first person of everyone's region (rows, k)."""
    rows, people, _ = cultures.shape
    members, firsts = ties.sources, np.tile(np.arange(people), (rows, 1))
    if not ties.clique:
        _join(np.ascontiguousarray(cultures, np.uint64), ties, firsts)
    elif len(members):  # all who are alike form one region, so a sort finds them without visiting k² ties
        inside = cultures[:, members]
        order = np.lexsort(np.moveaxis(inside, 2, 0))
        ranked = np.take_along_axis(inside, order[:, :, None], axis=1)
        opens = np.c_[np.ones(rows, bool), (ranked[:, 1:] != ranked[:, :-1]).any(axis=2)]
        opened = np.maximum.accumulate(opens * np.arange(len(members)), axis=1)
        np.put_along_axis(firsts, members[order], members[np.take_along_axis(order, opened, axis=1)], axis=1)
    return firsts


def unlike_ties(cultures: np.ndarray, ties: Neighbours) -> np.ndarray:
    """For each row of cultures, the number of ties whose ends differ. The ties must not be a clique."""
    unlike = np.zeros(len(cultures), np.int64)
    _count_unlike(np.ascontiguousarray(cultures, np.uint64), ties, unlike)
    return unlike
