"""The people behind a survey's rows, as the fit and its resamples need them."""

import hashlib

import numpy as np

from hopinion.surveys.answers import Answers
from hopinion.surveys.enumeration import MOST_ENUMERATED
from hopinion.surveys.estimator import Weighted


class Respondents:
    """`counts[r]` respondents gave `rows[r]`, and each of them has `weights[r]`. Their mean weight is 1."""

    def __init__(self, rows: np.ndarray, counts: np.ndarray, weights: np.ndarray) -> None:
        self.rows, self.counts, self.weights, self.total = rows, counts, weights, int(counts.sum())
        self._distinct, self._places = distinct(self.rows)

    @classmethod
    def of(cls, answers: Answers) -> "Respondents":
        """Those who gave these answers."""
        return cls(answers.rows, answers.counts, answers.totals / answers.counts)

    def joined(self, others: "Respondents") -> "Respondents":
        """These respondents, and then the others."""
        parts = (self.rows, others.rows), (self.counts, others.counts), (self.weights, others.weights)
        return Respondents(*map(np.concatenate, parts))

    def weighted(self, counts: np.ndarray | None = None) -> Weighted:
        """The survey; or for each row of `counts`, one that has so many of each kind of respondent."""
        counts = self.counts[None] if counts is None else counts
        totals = counts * self.weights
        totals *= (counts.sum(axis=1) / totals.sum(axis=1))[:, None]
        size = len(self._distinct)
        return Weighted(self._distinct, np.array([np.bincount(self._places, each, size) for each in totals]))

    def together(self, amounts: np.ndarray) -> np.ndarray:
        """By pair, the sum of an amount for each row, over the rows that answer both."""
        answered = abs(self.rows).astype(float)
        return (answered.T * amounts) @ answered

    def evidence(self) -> np.ndarray:
        """By pair, the effective number who answered both (Kish), as a share of all respondents."""
        totals = self.counts * self.weights
        return self.together(totals) ** 2 / self.together(totals * self.weights) / self.total

    def secret(self) -> int:
        """A digest of the rows. It keys every resample, and must never be stored or shown.

        A fit gives away the sums of its resample, so whoever could repeat the resampling could solve
        for the rows.
        """
        parts = self.rows.astype("i1"), self.counts.astype("<i8"), self.weights.astype("<f4")
        return int.from_bytes(hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest())


def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows, and each row's place among them. Long rows seldom repeat, and stay as they are."""
    if rows.shape[1] > MOST_ENUMERATED:
        return rows, np.arange(len(rows))
    _, firsts, places = np.unique(rows @ 3 ** np.arange(rows.shape[1]), True, True)
    return rows[firsts], places
