"""The people behind a survey's rows, as the fit and its resamples need them."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hopinion.surveys.answers import Answers
from hopinion.surveys.enumeration import MOST_ENUMERATED


class Respondents(NamedTuple):
    """`counts[r]` respondents gave `rows[r]`, and each of them has the survey weight `weights[r]`."""

    rows: np.ndarray  # of ±1, with 0 for a gap
    counts: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, answers: Answers) -> "Respondents":
        """Those who gave these answers, with a mean weight of 1."""
        return cls(answers.rows, answers.counts, answers.totals / answers.counts)

    @property
    def total(self) -> int:
        """Their number."""
        return int(self.counts.sum())

    def joined(self, others: "Respondents") -> "Respondents":
        """These respondents, and then the others."""
        return Respondents(*map(np.concatenate, zip(self, others, strict=True)))

    def one_by_one(self) -> "Respondents":
        """With a row for each respondent."""
        rows, weights = (np.repeat(part, self.counts, axis=0) for part in (self.rows, self.weights))
        return Respondents(rows, np.ones(len(rows), np.int64), weights)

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


def pooled(surveys: Sequence[Respondents]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that occur in these surveys; and by survey, each row's weight, where a respondent averages 1.

    Equal rows are merged, unless they are so long that they seldom repeat.
    """
    shared = all(survey.rows is surveys[0].rows for survey in surveys)  # as in the resamples of one survey
    rows = surveys[0].rows if shared else np.vstack([survey.rows for survey in surveys])
    places = np.arange(len(rows))
    if rows.shape[1] <= MOST_ENUMERATED:
        _, firsts, places = np.unique(rows @ 3 ** np.arange(rows.shape[1]), True, True)
        rows = rows[firsts]
    weights, first = np.empty((len(surveys), len(rows))), 0
    for survey, own in zip(surveys, weights, strict=True):
        own[:] = np.bincount(places[first:][: len(survey.rows)], survey.counts * survey.weights, len(rows))
        own *= survey.total / own.sum()
        first += 0 if shared else len(survey.rows)
    return rows, weights
