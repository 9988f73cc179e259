"""Connected sets of identical people."""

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
    for word in range(cultures.shape[1]):  # noqa: SIM110, as Numba has no generators here
        if cultures[person, word] != cultures[other, word]:
            return False
    return True


@kernel
def join_regions(cultures: np.ndarray, ties: Neighbours, firsts: np.ndarray, unlike: np.ndarray) -> None:
    """For each row of cultures (rows, k, words), find the first person of everyone's region.

    Also count the ties whose ends differ. The ties must not be a clique.
    """
    for row in range(len(cultures)):
        parents = firsts[row]
        for person in range(len(parents)):
            parents[person] = person
        for person in range(len(parents)):
            for heard in ties.sources[ties.first[person] : ties.last[person]]:
                if _alike(cultures[row], person, heard):
                    mine, theirs = _root(parents, person), _root(parents, heard)
                    parents[max(mine, theirs)] = min(mine, theirs)
                else:
                    unlike[row] += 1
        for person in range(len(parents)):
            parents[person] = parents[parents[person]]


def find_regions(cultures: np.ndarray, ties: Neighbours) -> tuple[np.ndarray, np.ndarray]:
    """The first person of everyone's region (rows, k), and the share of ties whose ends differ (rows,)."""
    rows, people, _ = cultures.shape
    if not ties.clique:
        firsts, unlike = np.empty((rows, people), np.int64), np.zeros(rows, np.int64)
        join_regions(np.ascontiguousarray(cultures, np.uint64), ties, firsts, unlike)
        return firsts, unlike / len(ties.sources)
    # In a clique all who are alike form one region, so a sort finds them without visiting k² ties.
    members, firsts = ties.sources, np.tile(np.arange(people), (rows, 1))
    if len(members) < 2:
        return firsts, np.zeros(rows)
    inside = cultures[:, members]
    order = np.lexsort(np.moveaxis(inside, 2, 0))
    ranked = np.take_along_axis(inside, order[:, :, None], axis=1)
    opens = np.c_[np.ones(rows, bool), (ranked[:, 1:] != ranked[:, :-1]).any(axis=2)]
    opened = np.maximum.accumulate(opens * np.arange(len(members)), axis=1)
    np.put_along_axis(firsts, members[order], members[np.take_along_axis(order, opened, axis=1)], axis=1)
    alike = 2 * (np.arange(len(members)) - opened).sum(axis=1)
    return firsts, 1 - alike / (len(members) * (len(members) - 1))
