"""Where to draw each person, in figures and in the explorer. The same network always gets the same places."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.views import Floats, Ints, Ints2, Singles2
from hopinion.ties.generators import Lattice, Ring, SmallWorld
from hopinion.ties.network import Source, Ties

_PAIR = np.array([[0.0, 0], [1, 0]])  # the places of one or two people who stand apart from the rest
_PIVOTS = 40
_ROUNDS = 150
_PAIRS = 250_000  # whose repulsion is felt in one round
_FOES_APART = 4.0  # the length of a hostile tie, where a friendly one has 1
_ROUNDS_A_FRAME = 40
_GRAVITY = 3.0  # the pull to the centre where ties move, or groups that part would shrink to distant dots
_INERTIA = 8.0  # the pull towards one's place in the frame before
_LIVE_FRAMES = 60  # in which a live layout comes to rest
_EASING, _FASTEST = 0.2, 0.02  # a live frame covers this share of the way, but at most this distance


def layout(source: Source, ties: Ties) -> np.ndarray:
    """Places (k, 2): a grid for a flat lattice, a circle for rings and cliques, and else by forces."""
    people = np.arange(ties.people)
    if isinstance(source, Lattice) and source.dimensions == 2:
        row, column = np.divmod(people, math.isqrt(ties.people))
        return np.c_[column, -row].astype(float)
    if isinstance(source, Ring | SmallWorld) or ties.offsets is None:
        angle = 2 * np.pi * people / ties.people
        return np.c_[np.sin(angle), np.cos(angle)]
    matrix = _lengths(ties)
    component = connected_components(matrix)[1]
    order = np.argsort(component, kind="stable")
    groups = sorted(np.split(order, np.flatnonzero(np.diff(component[order])) + 1), key=len, reverse=True)
    places = np.empty((ties.people, 2))
    for group, corner in zip(groups, _in_rows([_room(len(group)) for group in groups]), strict=True):
        inside = _plane(_spread(matrix[group][:, group])) if len(group) > 2 else _PAIR[: len(group)].copy()
        inside -= (inside.max(axis=0) + inside.min(axis=0)) / 2
        room = _room(len(group))
        places[group] = corner + room / 2 + inside * (room - 1) / max(2 * abs(inside).max(), 1e-9)
    return places * [1, -1]


def moving_layout(networks: Iterable[Ties]) -> np.ndarray:
    """Places (frames, k, 2) for ties that move. Each frame starts from the one before, and keeps near it."""
    frames: list[np.ndarray] = []
    draws, before = np.random.default_rng(0), None
    for ties in networks:
        if not frames:
            places = _spread(_lengths(ties), _GRAVITY)
        elif ties != before:
            strides = _strides(ties.people, _ROUNDS_A_FRAME)
            places = _relax(_lengths(ties), places, draws, strides, _GRAVITY, _INERTIA)
        frames.append(_plane(places))
        before = ties
    return np.array(frames)


class LiveLayout:
    """Complex `places` within the unit circle, which follow moving ties by a little in each frame."""

    def __init__(self, ties: Ties) -> None:
        self._ties, self._goal, self._draws = ties, _first_places(ties), np.random.default_rng(0)
        self._strides: list[float] = []
        self.places = _in_unit_circle(self._goal)

    def follow(self, ties: Ties) -> None:
        """Take these ties. If they are new, people begin to move."""
        if ties != self._ties:
            self._ties, self._matrix = ties, _lengths(ties)
            self._strides = list(_strides(ties.people, _LIVE_FRAMES) / 8)

    def move(self) -> bool:
        """Let a frame pass. Returns whether anyone has moved."""
        if not self._strides:
            return False
        # In two rounds, since people near their balance overshoot it, back and forth.
        strides = np.full(2, self._strides.pop(0))
        self._goal = _relax(self._matrix, self._goal, self._draws, strides, _GRAVITY)
        step = _EASING * (_in_unit_circle(self._goal) - self.places)
        self.places = self.places + step / np.maximum(1, abs(step) / _FASTEST)
        return True


@lru_cache(maxsize=8)  # in the explorer, each move of a slider at step 0 starts anew
def _first_places(ties: Ties) -> np.ndarray:
    return _spread(_lengths(ties), _GRAVITY)


def _in_unit_circle(places: np.ndarray) -> np.ndarray:
    return (places - places.mean()) / abs(places - places.mean()).max()


def _plane(places: np.ndarray) -> np.ndarray:
    return np.c_[places.real, places.imag]


def _lengths(ties: Ties) -> csr_array:
    """The length that each tie would like, whatever its direction."""
    speakers, listeners = ties.arcs()
    lengths = np.where(ties.hostile, _FOES_APART, 1.0) if len(ties.hostile) else np.ones(len(speakers))
    matrix = csr_array((lengths, (listeners, speakers)), (ties.people,) * 2)
    return matrix.maximum(matrix.T)


def _room(people: int) -> float:
    """The side of the square that a component gets, with its margin."""
    return 1 + 1.6 * math.sqrt(people - 1)


def _in_rows(sides: list[float]) -> list[np.ndarray]:
    """Corners for squares of falling size, set in rows."""
    area = sum(side**2 for side in sides)
    width = sides[0] if 2 * sides[0] ** 2 >= area else math.sqrt(area)  # a giant gets a row to itself
    corners, x, y, height = [], 0.0, 0.0, sides[0]
    for side in sides:
        if x and x + side > width:
            x, y, height = 0.0, y + height, side
        corners.append(np.array([x, y]))
        x += side
    return corners


def _spread(matrix: csr_array, gravity: float = 1) -> np.ndarray:
    """Complex places at which the forces are in balance."""
    people, draws = matrix.shape[0], np.random.default_rng(0)
    start = _by_distances(matrix, draws) @ [1, 1j]
    jitter = 0.1 * draws.normal(size=(people, 2)) @ [1, 1j]  # so that no two are alike
    start = start * math.sqrt(people) / (abs(start).max() or 1) + jitter
    return _relax(matrix, start, draws, _strides(people, _ROUNDS), gravity)


def _strides(people: int, rounds: int) -> np.ndarray:
    """The farthest that anyone moves in each round."""
    return np.geomspace(0.1 * math.sqrt(people), 0.02, rounds)


def _relax(
    lengths: csr_array,
    start: np.ndarray,
    draws: np.random.Generator,
    strides: np.ndarray,
    gravity: float,
    inertia: float = 0,
) -> np.ndarray:
    """Move complex places by the forces of Fruchterman and Reingold, in a round for each stride.

    NetworkX's version takes minutes for thousands of people. Here each feels a sample of the others: those
    whose numbers are larger than their own by some random shifts, counted round a circle.
    """
    people, felt = len(start), max(8, _PAIRS // len(start))
    if felt < people:
        shifts = draws.integers(1, people, (len(strides), felt))
    else:
        shifts = np.tile(np.arange(1, people), (len(strides), 1))
    places = np.array([start.real, start.imag], np.float32)
    springs = lengths.indptr.astype(np.int64), lengths.indices.astype(np.int64), 1 / lengths.data**3
    _rounds(places, places.copy(), np.empty_like(places), *springs, shifts, strides, gravity, inertia)
    return [1, 1j] @ places


@kernel
def _rounds(
    places: Singles2,
    start: Singles2,
    force: Singles2,
    offsets: Ints,
    others: Ints,
    stiffness: Floats,
    shifts: Ints2,
    strides: Floats,
    gravity: float,
    inertia: float,
) -> None:
    """Move the places, whose rows are x and y. `force` is room to work in, and the ties are in CSR form."""
    x, y, people = places[0], places[1], places.shape[1]
    weight = np.float32((people - 1) / max(shifts.shape[1], 1))  # the people for whom each felt one stands
    for turn in range(len(strides)):
        for axis in range(2):
            centre = 0.0
            for place in places[axis]:
                centre += place / people
            for one in range(people):  # without gravity, long tails would leave the rest a dot
                force[axis, one] = gravity * (centre - places[axis, one])
                force[axis, one] += inertia * (start[axis, one] - places[axis, one])
        for shift in shifts[turn]:
            _repel(places, force, 0, people - shift, shift, weight)
            _repel(places, force, people - shift, people, shift - people, weight)
        for one in range(people):
            for tie in range(offsets[one], offsets[one + 1]):
                across, up = x[others[tie]] - x[one], y[others[tie]] - y[one]
                pull = stiffness[tie] * math.sqrt(across * across + up * up)
                force[0, one] += pull * across
                force[1, one] += pull * up
        for one in range(people):
            share = min(1.0, strides[turn] / (math.sqrt(force[0, one] ** 2 + force[1, one] ** 2) + 1e-12))
            x[one] += share * force[0, one]
            y[one] += share * force[1, one]


@inline
def _repel(places: Singles2, force: Singles2, first: int, last: int, shift: int, weight: np.float32) -> None:
    for one in range(first, last):
        across, up = places[0, one] - places[0, one + shift], places[1, one] - places[1, one + shift]
        push = weight / (across * across + up * up + np.float32(0.01))
        force[0, one] += push * across
        force[1, one] += push * up


def _by_distances(matrix: csr_array, draws: np.random.Generator) -> np.ndarray:
    """An untangled start: the scaling of Brandes and Pich, from the distances to a few people."""
    pivots = draws.permutation(matrix.shape[0])[:_PIVOTS]
    squares = shortest_path(matrix, indices=pivots).T ** 2
    squares = np.minimum(squares, squares[np.isfinite(squares)].max())  # between components too
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    return squares @ np.linalg.eigh(squares.T @ squares)[1][:, :-3:-1]
