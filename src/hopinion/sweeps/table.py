"""All samples of a sweep in memory."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hopinion.runs import memory
from hopinion.sweeps.grid import places_in
from hopinion.sweeps.pieces import Piece, Schema, Spans

_POINT_BYTES = 400  # for its labels, seed and key, as numbers and as text
_PIECE_BYTES = 2**24


def table_bytes(points: int, samples: int, schema: Schema) -> int:
    """The memory that a table takes."""
    return points * (samples * (schema.nbytes + 1) + _POINT_BYTES)


def require_room(points: int, samples: int, schema: Schema) -> None:
    """Raise unless a table of this size fits in memory."""
    advice = "ask for fewer points, samples or recordings"
    memory.require(table_bytes(points, samples, schema), "the result", advice)


def storage(dtype: Any) -> np.dtype:
    """A type that holds these values and a `blank` as well."""
    return np.promote_types(dtype, np.int8)


def blank(dtype: np.dtype) -> float:
    """The value that stands where there is none."""
    return np.iinfo(dtype).min if dtype.kind == "i" else np.nan


class SampleTable:
    """An array for each outcome, by point and sample. What has not been put in is blank."""

    def __init__(
        self, keys: np.ndarray, samples: int, schema: Schema, arrays: dict[str, np.ndarray] | None = None
    ) -> None:
        self.keys, self.samples, self.schema = keys, samples, schema
        size = (len(keys), samples)
        if arrays is None:
            require_room(*size, schema)
            arrays = {}
            for outcome in schema.outcomes:
                dtype = storage(outcome.dtype)
                arrays[outcome.name] = np.full((*size, *schema.shape(outcome)), blank(dtype), dtype)
        self.arrays = arrays
        self.done = np.zeros(size, bool)
        self._order = np.argsort(keys)
        self._places: tuple[Schema, dict[str, np.ndarray]] | None = None

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """The rows of the points with these keys; −1 for those that it lacks."""
        return places_in(self.keys, keys, self._order)

    def put(self, piece: Piece) -> bool:
        """Take in as much of a piece as there is room for, and say whether that was all of its samples."""
        rows, samples = Spans(self.rows_of(piece.keys), piece.first, piece.stop).each()
        fitting = (rows >= 0) & (samples < self.samples)
        kept = slice(None) if (whole := bool(fitting.all())) else fitting
        where, moved = (rows[kept], samples[kept]), self._moved(piece.schema)
        for name, dims, *_ in self.schema.outcomes:
            if name in piece.arrays:
                source = piece.arrays[name][kept]
                if source.ndim != 1 + len(dims):
                    labels = self.schema.labels | piece.schema.labels
                    source = _reshaped(source, [len(labels[dim]) for dim in dims])
                target = self.arrays[name]
                target[where] = _fitted(source, target, [moved.get(dim) for dim in dims])
        self.done[where] = True
        return whole

    def put_all(self, pieces: Iterable[Piece]) -> bool:
        """Put each piece, and say whether there was room for all."""
        return all([self.put(piece) for piece in pieces])  # noqa: C419, as each must be put

    def _moved(self, schema: Schema) -> dict[str, np.ndarray]:
        """For each dimension that differs from the table's, where its labels go; −1 is nowhere."""
        if self._places is None or self._places[0] != schema:
            places = {}
            for dim, labels in schema.labels.items():
                if labels != (own := self.schema.labels.get(dim, ())):
                    index = {label: place for place, label in enumerate(own)}
                    places[dim] = np.array([index.get(label, -1) for label in labels], int)
            self._places = schema, places
        return self._places[1]

    def pieces(self) -> Iterator[Piece]:
        """All samples that are done."""
        at_once = max(1, _PIECE_BYTES // (self.samples * (self.schema.nbytes + 16)))
        for first in range(0, len(self.keys), at_once):
            rows = slice(first, first + at_once)
            spans = Spans.where(done := self.done[rows])
            arrays = {name: array[rows][done] for name, array in self.arrays.items()}
            yield Piece(self.keys[rows][spans.rows], spans.first, spans.stop, self.schema, arrays)

    def missing(self, keys: np.ndarray, samples: int, shard: tuple[int, int] | None = None) -> Spans:
        """Of the first so many samples at these points, or of their shard (number, count), those not done.

        The rows of the spans are places among the keys.
        """
        lacking = ~self.done[self.rows_of(keys), :samples]
        if shard:
            number, count = shard
            # Each shard has a slice of every point; the turn spreads the slices that are one sample longer.
            share = (number + keys.argsort().argsort()[:, None]) % count
            lacking &= np.arange(samples) >= share * samples // count
            lacking &= np.arange(samples) < (share + 1) * samples // count
        return Spans.where(lacking)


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


def _fitted(source: np.ndarray, target: np.ndarray, places: list[np.ndarray | None]) -> np.ndarray:
    """Rows of samples with the blanks and the shape of a table's array, and each label in its place."""
    if source.dtype.kind == "i" and source.dtype != target.dtype:
        source = np.where(source == blank(source.dtype), blank(target.dtype), source.astype(target.dtype))
    if all(moved is None for moved in places):
        return source
    index = []
    for axis, moved in enumerate(places, 1):
        if moved is None:
            index.append(np.arange(source.shape[axis]))
        else:
            source = source.compress(moved >= 0, axis)
            index.append(moved[moved >= 0])
    rows = np.full((len(source), *target.shape[2:]), blank(target.dtype), target.dtype)
    rows[np.ix_(np.arange(len(source)), *index)] = source
    return rows
