"""A survey's answers as yes, no and gaps."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import Parameters, frozen
from hopinion.surveys.coding import GAP, NO, YES, Coding

if TYPE_CHECKING:
    import pandas as pd


class Answers(Parameters):
    """The distinct rows of a survey, sorted, with their counts. It holds no ids, and no order."""

    kind: ClassVar[str] = "answers"

    rows: np.ndarray
    """By row and belief: 1 for yes, −1 for no and 0 for a gap. With weights, a row stands once for each."""
    counts: np.ndarray
    """The number of respondents who gave each row."""
    weights: np.ndarray | None = None
    """The survey weight of each of those respondents, as it was given."""
    names: tuple[str, ...] | None = None
    """The names of the beliefs, if the table has any."""
    coding: Coding | None = None
    """How the table's values became yes and no."""
    with_gaps: int = 0
    """The rows that were left out for their gaps, in a result of a release that kept only complete rows."""
    notes: tuple[str, ...] = ()
    """Which columns and rows were left out, and why."""

    def model_post_init(self, _: Any) -> None:
        sound = self.rows.ndim == 2 and self.rows.size and self.counts.shape == self.rows.shape[:1]
        if self.weights is not None:
            sound = sound and self.weights.shape == self.counts.shape and self.weights.min() > 0
        if not sound or self.counts.min() < 1 or len(self.labels) != self.rows.shape[1]:
            raise InputError("the arrays of these answers do not fit together")

    @classmethod
    def of(
        cls,
        rows: np.ndarray,
        counts: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        **facts: Any,
    ) -> Self:
        """From rows in any order, which may repeat."""
        firsts, places = _distinct(rows, weights)
        counts = np.bincount(places, counts).astype(np.int64)
        weights = None if weights is None else frozen(weights[firsts])
        return cls(rows=frozen(rows[firsts]), counts=frozen(counts), weights=weights, **facts)

    @property
    def labels(self) -> tuple[Any, ...]:
        """The columns' names, or else their places from 0."""
        return self.names or tuple(range(self.rows.shape[1]))

    @property
    def total(self) -> int:
        """The number of respondents."""
        return int(self.counts.sum())

    @property
    def totals(self) -> np.ndarray:
        """For how many respondents each row counts, with the weights scaled to a mean of 1."""
        weighted = self.counts * (1.0 if self.weights is None else self.weights)
        return weighted * (self.total / weighted.sum())

    def draw(self, count: int, draws: np.random.Generator) -> np.ndarray:
        """So many rows, each in proportion to its weight."""
        return self.rows[self._cumulative[:-1].searchsorted(draws.random(count), side="right")]

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return self.totals.cumsum() / self.total

    def merged(self) -> Self:
        """Each distinct row once, with the mean of its weights. A single weight may tell who answered."""
        if self.weights is None:
            return self
        firsts, places = _distinct(self.rows, None)
        counts = np.bincount(places, self.counts).astype(np.int64)
        weights = np.bincount(places, self.totals) / counts
        return self.replace(rows=frozen(self.rows[firsts]), counts=frozen(counts), weights=frozen(weights))

    def summary(self) -> "pd.DataFrame":
        """A table by belief.

        It has the numbers of respondents with `yes`, `no` and `gaps`; the weighted `share` of yes among those
        who answered; and the `coding` in words.
        """
        import pandas as pd

        sides = {"yes": YES, "no": NO, "gaps": GAP}
        counts = {side: self.counts @ (self.rows == meaning) for side, meaning in sides.items()}
        table = pd.DataFrame(counts, pd.Index(self.labels, name="belief"))
        table["share"] = pd.Series(self.totals @ (self.rows == YES), table.index) / (
            self.totals @ abs(self.rows)
        )
        table["coding"] = [str(belief) for belief in self.coding.beliefs] if self.coding else ""
        return table

    def __repr_args__(self) -> Any:
        yield from (("respondents", self.total), ("beliefs", len(self.labels)))
        if self.weights is not None:
            yield "weighted", True


def _distinct(rows: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row first stands, and each row's place among the distinct ones."""
    parts = [np.packbits(rows == meaning, axis=1) for meaning in (YES, GAP)]
    if weights is not None:
        parts.append(weights.astype(">f8")[:, None].view(np.uint8))
    octets = np.ascontiguousarray(np.hstack(parts))
    return np.unique(octets.view(f"V{octets.shape[1]}")[:, 0], True, True)[1:]
