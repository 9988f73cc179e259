"""Samples at some points: what workers return, checkpoints hold and tables take in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.model import Job
from hopinion.runs.storing import tupled
from hopinion.sweeps.labels import united


class StoredOutcome(NamedTuple):
    """One variable of one sample."""

    name: str
    dims: tuple[str, ...]
    dtype: str
    description: str
    summary: str | None
    bounds: tuple[float, float] | None = None

    def __or__(self, other: "StoredOutcome") -> "StoredOutcome":
        """With dimensions, a type and bounds that hold the values of both."""
        fewer, dims = sorted((self.dims, other.dims), key=len)
        if dims[len(dims) - len(fewer) :] != fewer:
            raise InputError(f"{self.name} has other dimensions at some points; sweep those apart")
        ends = self.bounds and other.bounds and (*self.bounds, *other.bounds)
        dtype = np.promote_types(self.dtype, other.dtype).str
        return self._replace(dims=dims, dtype=dtype, bounds=(min(ends), max(ends)) if ends else None)


@dataclass(frozen=True)
class Schema:
    """The outcomes of a sample, and for each of their dimensions its labels, or its size if it has none."""

    outcomes: tuple[StoredOutcome, ...]
    extents: tuple[tuple[str, tuple | int], ...]

    @classmethod
    def of(cls, job: Job) -> "Schema":
        """The schema of what a job writes."""
        outcomes = []
        sizes: dict[str, Any] = {}
        for name, kept in job.variables.items():
            dtype = np.dtype(kept.dtype).str
            bounds = kept.bounds and (float(kept.bounds[0]), float(kept.bounds[1]))
            outcomes.append(StoredOutcome(name, kept.dims, dtype, kept.description, kept.summary, bounds))
            sizes.update(kept.sizes or {})
        labels = {dim: _as_tuple(labels) for dim, labels in job.coords().items() if dim in sizes}
        return cls(tuple(outcomes), tuple((sizes | labels).items()))

    @classmethod
    def from_json(cls, data: Any) -> "Schema":
        """The schema whose `outcomes` and `extents` were stored as a JSON pair."""
        outcomes, extents = tupled(data)
        return cls(tuple(StoredOutcome(*fields) for fields in outcomes), extents)

    @cached_property
    def labels(self) -> dict[str, tuple | range]:
        """The labels along each dimension; places stand in where there are none."""
        return {dim: range(extent) if isinstance(extent, int) else extent for dim, extent in self.extents}

    @cached_property
    def nbytes(self) -> int:
        """The size of one sample."""
        return sum(math.prod(self.shape(kept)) * np.dtype(kept.dtype).itemsize for kept in self.outcomes)

    def shape(self, outcome: StoredOutcome) -> tuple[int, ...]:
        """The shape of an outcome in one sample."""
        return tuple(len(self.labels[dim]) for dim in outcome.dims)

    def __or__(self, other: "Schema") -> "Schema":
        """A schema with room for both."""
        if other == self:
            return self
        outcomes = {outcome.name: outcome for outcome in self.outcomes}
        for outcome in other.outcomes:
            outcomes[outcome.name] = outcomes.get(outcome.name, outcome) | outcome
        extents: dict[str, Any] = dict(self.extents)
        for dim, extent in other.extents:
            mine = extents.setdefault(dim, extent)
            extents[dim] = max(mine, extent) if isinstance(extent, int) else united(mine, extent)
        return Schema(tuple(outcomes.values()), tuple(extents.items()))


@dataclass(frozen=True)
class Spans:
    """Samples at some points: from `first[i]` up to `stop[i]` at the point in `rows[i]`."""

    rows: np.ndarray
    first: np.ndarray
    stop: np.ndarray

    @classmethod
    def where(cls, mask: np.ndarray) -> "Spans":
        """The samples that are true in a mask by point and sample."""
        rows, edges = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
        return cls(rows[::2], edges[::2], edges[1::2])

    @classmethod
    def joined(cls, parts: Iterable["Spans"]) -> "Spans":
        """The samples of all parts, one after the other."""
        return cls(
            *map(np.concatenate, zip(*((part.rows, part.first, part.stop) for part in parts), strict=True))
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "Spans":
        return Spans(self.rows[which], self.first[which], self.stop[which])

    @property
    def count(self) -> int:
        """The number of samples."""
        return int((self.stop - self.first).sum())

    def cut(self, count: int) -> tuple["Spans", "Spans"]:
        """The first so many samples, and the rest."""
        lengths = self.stop - self.first
        edge = self.first + (count - (lengths.cumsum() - lengths)).clip(0, lengths)
        head, rest = Spans(self.rows, self.first, edge), Spans(self.rows, edge, self.stop)
        return head[edge > self.first], rest[edge < self.stop]

    def each(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the number of every sample."""
        lengths = self.stop - self.first
        shifts = (self.stop - lengths.cumsum()).repeat(lengths)
        return self.rows.repeat(lengths), np.arange(len(shifts)) + shifts


class Piece(NamedTuple):
    """The outcomes of the samples from `first[i]` up to `stop[i]` at the point with `keys[i]`."""

    keys: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    schema: Schema
    arrays: dict[str, np.ndarray]  # one row for each sample


def _as_tuple(labels: Any) -> tuple:
    return tuple(labels.tolist() if hasattr(labels, "tolist") else labels)
