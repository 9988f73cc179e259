"""Where to draw each person. The same network always gets the same places."""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

from hopinion.ties.generators import Lattice, Ring, SmallWorld
from hopinion.ties.network import Source, Ties

_PIVOTS = 40
_ROUNDS = 150
_PAIRS = 200_000  # whose repulsion is felt in one round


def layout(source: Source, ties: Ties) -> np.ndarray:
    """Places (k, 2): a grid for a flat lattice, a circle for rings and cliques, and else by forces."""
    people = np.arange(ties.people)
    if isinstance(source, Lattice) and source.dimensions == 2:
        row, column = np.divmod(people, math.isqrt(ties.people))
        return np.c_[column, -row].astype(float)
    if isinstance(source, Ring | SmallWorld) or ties.offsets is None:
        angle = 2 * np.pi * people / ties.people
        return np.c_[np.sin(angle), np.cos(angle)]
    matrix = csr_array((np.ones(len(ties.sources)), ties.sources, ties.offsets), (ties.people,) * 2)
    matrix = (matrix + matrix.T).sign()
    component = connected_components(matrix)[1]
    order = np.argsort(component, kind="stable")
    groups = sorted(np.split(order, np.flatnonzero(np.diff(component[order])) + 1), key=len, reverse=True)
    places = np.empty((ties.people, 2))
    for group, corner in zip(groups, _shelved([_room(len(group)) for group in groups]), strict=True):
        inside = (
            _spread(matrix[group][:, group])
            if len(group) > 2
            else np.c_[np.arange(len(group)), np.zeros(len(group))]
        )
        inside -= (inside.max(axis=0) + inside.min(axis=0)) / 2
        room = _room(len(group))
        places[group] = corner + room / 2 + inside * (room - 1) / max(2 * abs(inside).max(), 1e-9)
    return places * [1, -1]


def _room(people: int) -> float:
    """The side of the square that a component gets, with its margin."""
    return 1 + 1.6 * math.sqrt(people - 1)


def _shelved(sides: list[float]) -> list[np.ndarray]:
    """Corners for squares of falling size, set in rows."""
    width = max(
        sides[0],
        math.sqrt(sum(side**2 for side in sides)) * (2 * sides[0] ** 2 < sum(side**2 for side in sides)),
    )
    corners, x, y, height = [], 0.0, 0.0, sides[0]
    for side in sides:
        if x and x + side > width:
            x, y, height = 0.0, y + height, side
        corners.append(np.array([x, y]))
        x += side
    return corners


def _spread(matrix: csr_array) -> np.ndarray:
    """The forces of Fruchterman and Reingold on one component.

    NetworkX's version takes minutes for thousands of people. Here each feels a sample of the others.
    """
    people, draws = matrix.shape[0], np.random.default_rng(0)
    places = _by_distances(matrix, draws) @ [1, 1j]
    places = places * math.sqrt(people) / abs(places).max() + 0.1 * draws.normal(size=(people, 2)) @ [1, 1j]
    ends, others = matrix.tocoo().coords
    felt = min(people, max(8, _PAIRS // people))
    for stride in np.geomspace(0.1 * math.sqrt(people), 0.02, _ROUNDS):
        sample = np.arange(people) if felt == people else draws.integers(people, size=(people, felt))
        apart, along = places[:, None] - places[sample], places[others] - places[ends]
        pull = along * abs(along)
        force = (apart / (apart.real**2 + apart.imag**2 + 0.01)).mean(axis=1) * people
        force += np.bincount(ends, pull.real, people) + 1j * np.bincount(ends, pull.imag, people)
        force -= places - places.mean()  # or long tails would leave the rest a dot
        places += force * np.minimum(1, stride / (abs(force) + 1e-12))
    return np.c_[places.real, places.imag]


def _by_distances(matrix: csr_array, draws: np.random.Generator) -> np.ndarray:
    """An untangled start: the scaling of Brandes and Pich, from the distances to a few people."""
    pivots = draws.permutation(matrix.shape[0])[:_PIVOTS]
    squares = shortest_path(matrix, unweighted=True, indices=pivots).T ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    return squares @ np.linalg.eigh(squares.T @ squares)[1][:, :-3:-1]
