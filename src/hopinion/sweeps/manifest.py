"""What a sweep says of itself apart from its samples, and the samples together with that."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hopinion.sweeps.grid import Grid
from hopinion.sweeps.labels import Label
from hopinion.sweeps.pieces import Schema
from hopinion.sweeps.table import SampleTable

# Where two grids were joined, and neither had the point. Only points on different contacts have "steps".
ABSENT = {"key": 0, "seed": -1, "engine": "", "steps": -1}


@dataclass(frozen=True, eq=False)
class Manifest:
    """A sweep without its samples."""

    identity: dict[str, Any]  # what all parts of one study share
    grid: Grid
    samples: int
    schema: Schema  # with room for every point
    points: dict[str, np.ndarray]  # each one's seed, engine and key, a digest of all that decides its samples
    has: dict[str, np.ndarray]  # for each outcome, the points that have it
    # For each label that is not its own value: the encoded value, and a digest of its canonical form.
    values: dict[str, dict[Label, Any]]
    explicit: list[str]  # the parameters of the base model that were not left to their defaults
    attrs: dict[str, Any]
    given: dict[str, np.ndarray]
    defaults: frozenset[str] = frozenset()  # the names in `identity` that have their defaults; not stored

    @property
    def keys(self) -> np.ndarray:
        """The key of each point."""
        return self.points["key"]


class SweepTable(SampleTable):
    """The samples of a sweep, with its manifest."""

    def __init__(self, manifest: Manifest, arrays: dict[str, np.ndarray] | None = None) -> None:
        super().__init__(manifest.keys, manifest.samples, manifest.schema, arrays)
        self.manifest = manifest

    def covers(self, other: Manifest) -> bool:
        """Whether it has room for every sample of another manifest of the same study."""
        keys = other.keys[other.keys != ABSENT["key"]]
        return self.samples >= other.samples and bool((self.rows_of(keys) >= 0).all())

    def within(self, manifest: Manifest) -> "SweepTable":
        """The same samples under another manifest of the study. If it has this shape, they are not copied."""
        if manifest is self.manifest:
            return self
        same_outcomes = (self.samples, self.schema) == (manifest.samples, manifest.schema)
        if same_outcomes and np.array_equal(self.keys, manifest.keys):
            table = SweepTable(manifest, self.arrays)
            table.done = self.done
        else:
            (table := SweepTable(manifest)).put_all(self.pieces())
        return table
