"""All samples of a sweep in memory, and the frame that says what they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hopinion.runs import memory
from hopinion.sweeps.grid import Address, Grid, Label
from hopinion.sweeps.pieces import Piece, Schema

_POINT_BYTES = 600  # of bookkeeping

Work = list[tuple[Address, range]]  # samples at points


class Point(NamedTuple):
    """What is known of a point before it is run."""

    key: str  # a digest of all that decides its samples
    seed: int
    engine: str
    outcomes: frozenset[str]


@dataclass(frozen=True)
class Frame:
    """A sweep without its numbers."""

    identity: dict[str, Any]  # what all parts of one study share
    grid: Grid
    samples: int
    schema: Schema  # with room for every point
    points: dict[Address, Point]  # where two grids were joined, some are absent
    values: dict[str, dict[Label, Any]]  # for each label, its encoded value and a digest of its essence
    explicit: list[str]  # the parameters of the base model that were not left to their defaults
    attrs: dict[str, Any]
    given: dict[str, np.ndarray]
    defaults: frozenset[str] = frozenset()  # the names in `identity` that have their defaults; not stored

    def covers(self, other: "Frame") -> bool:
        """Whether it has room for every sample of another frame of the same study."""
        return self.samples >= other.samples and self.points.keys() >= other.points.keys()


def result_bytes(points: int, samples: int, schema: Schema) -> int:
    """The memory that a table takes."""
    return points * (samples * (schema.nbytes + 1) + _POINT_BYTES)


def require_room(points: int, samples: int, schema: Schema) -> None:
    """Raise unless a table of this size fits in memory."""
    advice = "ask for fewer points, samples or recordings"
    memory.require(result_bytes(points, samples, schema), "the result", advice)


def storage(dtype: Any) -> np.dtype:
    """A type that holds these values and a `blank` as well."""
    return np.promote_types(dtype, np.int8)


def blank(dtype: np.dtype) -> float:
    """The value that stands where there is none."""
    return np.iinfo(dtype).min if dtype.kind == "i" else np.nan


def runs_of(mask: np.ndarray) -> list[range]:
    """The stretches in which a mask is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(map(range, edges[::2], edges[1::2]))


class Table:
    """An array for each outcome, by point and sample. What has not been put in is blank."""

    def __init__(self, frame: Frame, arrays: dict[str, np.ndarray] | None = None) -> None:
        self.frame = frame
        size = (len(frame.grid), frame.samples)
        if arrays is None:
            require_room(*size, frame.schema)
            arrays = {}
            for outcome in frame.schema.outcomes:
                dtype = storage(outcome.dtype)
                arrays[outcome.name] = np.full((*size, *frame.schema.shape(outcome)), blank(dtype), dtype)
        self.arrays = arrays
        self.done = np.zeros(size, bool)
        points = map(frame.points.get, frame.grid)
        self.rows = {point.key: row for row, point in enumerate(points) if point}
        self._places: tuple[Schema, dict[str, np.ndarray]] | None = None

    def put(self, piece: Piece) -> bool:
        """Take in as much of a piece as there is room for, and say whether that was all of its samples."""
        if (row := self.rows.get(piece.key)) is None:
            return False
        samples = slice(piece.samples.start, piece.samples.stop)
        count = len(self.done[row, samples])
        moved = self._moved(piece.schema)
        for name, dims, *_ in self.frame.schema.outcomes:
            if name in piece.arrays:
                source = piece.arrays[name][:count]
                if source.ndim != 1 + len(dims):
                    labels = self.frame.schema.labels | piece.schema.labels
                    source = _reshaped(source, [len(labels[dim]) for dim in dims])
                _copy(source, self.arrays[name][row, samples], [moved.get(dim) for dim in dims])
        self.done[row, samples] = True
        return count == len(piece.samples)

    def _moved(self, schema: Schema) -> dict[str, np.ndarray]:
        """For each dimension that differs from the table's, where its labels go; −1 is nowhere."""
        if self._places is None or self._places[0] != schema:
            places = {}
            for dim, labels in schema.labels.items():
                if labels != (own := self.frame.schema.labels.get(dim, ())):
                    index = {label: place for place, label in enumerate(own)}
                    places[dim] = np.array([index.get(label, -1) for label in labels], int)
            self._places = schema, places
        return self._places[1]

    def pieces(self) -> Iterator[Piece]:
        """All samples that are done."""
        for key, row in self.rows.items():
            for run in runs_of(self.done[row]):
                arrays = {name: array[row, run.start : run.stop] for name, array in self.arrays.items()}
                yield Piece(key, run, self.frame.schema, arrays)

    def missing(self, frame: Frame, shard: tuple[int, int] | None = None) -> Work:
        """The samples of a frame, or of its shard (number, count), that are not done.

        The points come in the order of their keys, which mixes cheap and costly ones. So the share of samples
        that are done is a fair guide to the time that is left.
        """
        number, count = shard or (0, 1)
        work = []
        for turn, (address, point) in enumerate(sorted(frame.points.items(), key=lambda item: item[1].key)):
            # Each shard has a slice of every point; the turn spreads the slices that are one sample longer.
            share = (number + turn) % count
            first, stop = share * frame.samples // count, (share + 1) * frame.samples // count
            lacking = ~self.done[self.rows[point.key], first:stop]
            runs = [range(stop - first)] if lacking.all() else runs_of(lacking)
            work += [(address, range(first + run.start, first + run.stop)) for run in runs if run]
        return work

    def within(self, frame: Frame) -> "Table":
        """The same samples in another frame of the study. If its shape is the same, the arrays are shared."""
        own = self.frame
        if (own.samples, own.schema, own.grid.dims, *own.grid) == (
            (frame.samples, frame.schema, frame.grid.dims, *frame.grid)
        ):
            table = Table(frame, self.arrays)
            table.done = self.done
            return table
        table = Table(frame)
        for piece in self.pieces():
            table.put(piece)
        return table


def _reshaped(source: np.ndarray, shape: list[int]) -> np.ndarray:
    """Rows of samples with their leading axes added or dropped.

    What has an axis at some points only, as patterns have one for people where they are private, is
    repeated along it at the others.
    """
    added = 1 + len(shape) - source.ndim
    axes = tuple(range(1, 1 + abs(added)))
    if added < 0:
        return np.fmax.reduce(source, axes)  # any value beats a blank
    return np.broadcast_to(np.expand_dims(source, axes), (len(source), *shape))


def _copy(source: np.ndarray, target: np.ndarray, places: list[np.ndarray | None]) -> None:
    """Copy rows of samples, sending each label to its place."""
    if source.dtype.kind == "i" and source.dtype != target.dtype:
        source = np.where(source == blank(source.dtype), blank(target.dtype), source.astype(target.dtype))
    if all(moved is None for moved in places):
        target[...] = source
        return
    index = []
    for axis, moved in enumerate(places, 1):
        if moved is None:
            index.append(np.arange(source.shape[axis]))
        else:
            source = source.compress(moved >= 0, axis)
            index.append(moved[moved >= 0])
    target[np.ix_(np.arange(len(source)), *index)] = source
