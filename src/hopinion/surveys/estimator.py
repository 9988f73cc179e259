"""The mind under which the given answers are most likely, less a ridge of ridge/2 · (Σ w² + Σ θ²)."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, StrictBool

from hopinion.parameters import Count, Number, Parameters
from hopinion.runs import memory
from hopinion.runs.model import Seed
from hopinion.runs.progress import reporting
from hopinion.runs.threads import allowed_cores, check_progress, spread
from hopinion.surveys import exact_fit, sampled_fit, terms
from hopinion.surveys.boltzmann import Boltzmann
from hopinion.surveys.enumeration import MOST_ENUMERATED
from hopinion.surveys.selection import select
from hopinion.surveys.terms import Optimum

RIDGE = 0.1

_FINE, _ROUGH = 1e-6, 1e-3  # standard errors within which an exact fit ends: a survey's, and a resample's
_BYTES_PER_WORKER = 2**28
_FILLINGS = 5  # of each row with gaps, from which couplings are selected


class Weighted(NamedTuple):
    """Rows of ±1, with 0 for a gap; and ways to weigh them, in each of which a respondent averages 1."""

    rows: np.ndarray
    weights: np.ndarray  # by weighting and row


class FitOptions(Parameters):
    """See `Hopfield.fit`."""

    sparse: StrictBool = False
    ridge: Annotated[Number, Field(ge=1e-6, le=1e12)] = RIDGE
    seed: Annotated[Seed, BeforeValidator(lambda seed: 0 if seed is None else seed)] = 0
    workers: Count | None = None
    progress: Any = None

    def model_post_init(self, _: Any) -> None:
        check_progress(self.progress)


class Estimator:
    """Fits a survey, and then resamples of it.

    Args:
        survey: With one weighting.
        evidence: See `selection.select`.
        options: Of the fit.
    """

    def __init__(self, survey: Weighted, evidence: np.ndarray, options: FitOptions) -> None:
        self.options, self._evidence, self.beliefs = options, evidence, survey.rows.shape[1]
        self.exact, self._rows = self.beliefs <= MOST_ENUMERATED, len(survey.rows)
        self._start = terms.independent_point(survey.rows, survey.weights[0])
        self.estimate = self._fit(survey, np.random.default_rng(options.seed), _FINE)[0]
        self._start = self.estimate.point

    def fit(self, resamples: Weighted, draws: np.random.Generator) -> list[Optimum]:
        """Fit surveys that are much like the first."""
        return self._fit(resamples, draws, _ROUGH)

    def repeat(self, task: Callable[[int, np.random.Generator], list], count: int, key: int) -> list:
        """So many results of `task(how many, draws)`. The draws depend on the seed and on `key`."""
        size = int(np.clip(min(2**16 / 2**self.beliefs, 2**20 / self._rows), 1, 64)) if self.exact else 1
        batches: list[list] = [[] for _ in range(0, count, size)]

        def work(places: range, _: np.ndarray) -> None:
            for place in places:
                draws = np.random.default_rng([self.options.seed, place, key])
                batches[place] = task(min(size, count - place * size), draws)

        workers = memory.workers_that_fit(self.options.workers or allowed_cores(), _BYTES_PER_WORKER, 0)
        with reporting(self.options.progress, "Resampling") as report:
            spread(work, len(batches), workers, report)
        return [result for batch in batches for result in batch]

    def _fit(self, surveys: Weighted, draws: np.random.Generator, within: float) -> list[Optimum]:
        free = np.ones((len(surveys.weights), len(self._start)), bool)
        if self.options.sparse and self.beliefs > 1:
            full = None if surveys.rows.all() else self._maximise(surveys, free, draws, _ROUGH)
            for place, weights in enumerate(surveys.weights):
                rows, weights = surveys.rows[weights > 0], weights[weights > 0]
                if full:
                    rows, weights = _filled(rows, weights, full[place].point, draws)
                free[place] = terms.join(np.ones(self.beliefs, bool), select(rows, weights, self._evidence))
        return self._maximise(surveys, free, draws, within)

    def _maximise(
        self, surveys: Weighted, free: np.ndarray, draws: np.random.Generator, within: float
    ) -> list[Optimum]:
        ridge, starts = self.options.ridge, self._start * free
        if self.exact:
            return exact_fit.maximise(*surveys, ridge, starts, free, within)
        return [
            sampled_fit.maximise(surveys.rows[weights > 0], weights[weights > 0], ridge, start, kept, draws)
            for weights, start, kept in zip(surveys.weights, starts, free, strict=True)
        ]


def as_law(point: np.ndarray) -> Boltzmann:
    """The distribution of the mind at this point."""
    fields, couplings = terms.split(point)
    return Boltzmann(couplings, -fields)


def _filled(
    rows: np.ndarray, weights: np.ndarray, point: np.ndarray, draws: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Complete rows, which share the weight of each row with gaps."""
    copies = np.where(rows.all(axis=1), 1, _FILLINGS * np.ceil(weights).astype(int))
    return as_law(point).fill(np.repeat(rows, copies, axis=0), draws), np.repeat(weights / copies, copies)
