"""The mind under which the given answers are most likely, less a ridge of ridge/2 · (Σ w² + Σ θ²)."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, StrictBool

from hopinion.parameters import Count, Number, Parameters
from hopinion.runs import memory
from hopinion.runs.model import Seed
from hopinion.runs.progress import reporting
from hopinion.runs.threads import Progress, allowed_cores, check_progress, spread
from hopinion.surveys import exact_fit, sampled_fit, terms
from hopinion.surveys.boltzmann import Boltzmann
from hopinion.surveys.enumeration import MOST_ENUMERATED
from hopinion.surveys.respondents import Respondents, pooled
from hopinion.surveys.selection import select
from hopinion.surveys.terms import Optimum

RIDGE = 0.1

_FINE, _ROUGH = 1e-6, 1e-3  # standard errors within which an exact fit ends: a survey's, and a resample's
_BYTES_PER_WORKER = 2**28
_FILLINGS = 5  # of each row with gaps, from which couplings are selected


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
    """Fits a survey, and then resamples of it. `report` is told how far the first fit has come."""

    def __init__(self, people: Respondents, options: FitOptions, report: Progress | None = None) -> None:
        self.people, self.options, self.beliefs = people, options, people.rows.shape[1]
        self.exact = self.beliefs <= MOST_ENUMERATED
        self._evidence = people.evidence() if options.sparse and self.beliefs > 1 else None
        self._start, self._report = (
            terms.independent_point(people.rows, people.counts * people.weights),
            report,
        )
        self.estimate = self.fit([people], np.random.default_rng(options.seed), _FINE)[0]
        self._start, self._report = self.estimate.point, None

    def fit(
        self, surveys: Sequence[Respondents], draws: np.random.Generator, within: float = _ROUGH
    ) -> list[Optimum]:
        """Fit surveys that are much like the first."""
        rows, weights = pooled(surveys)
        free = np.ones((len(surveys), len(self._start)), bool)
        if self._evidence is not None:
            full = None if rows.all() else self._maximise(rows, weights, free, draws, _ROUGH)
            for place, own in enumerate(weights):
                survey = rows[own > 0], own[own > 0]
                if full:
                    survey = _filled(*survey, full[place].point, draws)
                free[place] = terms.join(np.ones(self.beliefs, bool), select(*survey, self._evidence))
        return self._maximise(rows, weights, free, draws, within)

    def repeat(self, task: Callable[[int, np.random.Generator], list], count: int) -> list:
        """So many results of `task(how many, draws)`. The draws depend on the seed and on every row."""
        size = min(2**16 / 2**self.beliefs, 2**20 / len(self.people.rows)) if self.exact else 1
        size, secret = int(np.clip(size, 1, 64)), self.people.secret()
        batches: list[list] = [[] for _ in range(0, count, size)]

        def work(places: range, _: np.ndarray) -> None:
            for place in places:
                draws = np.random.default_rng([self.options.seed, place, secret])
                batches[place] = task(min(size, count - place * size), draws)

        workers = memory.workers_that_fit(self.options.workers or allowed_cores(), _BYTES_PER_WORKER, 0)
        with reporting(self.options.progress, "Resampling") as report:
            spread(work, len(batches), workers, report)
        return [result for batch in batches for result in batch]

    def _maximise(
        self,
        rows: np.ndarray,
        weights: np.ndarray,
        free: np.ndarray,
        draws: np.random.Generator,
        within: float,
    ) -> list[Optimum]:
        ridge, starts = self.options.ridge, self._start * free
        if self.exact:
            return exact_fit.maximise(rows, weights, ridge, starts, free, within)
        return [
            sampled_fit.maximise(rows[own > 0], own[own > 0], ridge, start, kept, draws, self._report)
            for own, start, kept in zip(weights, starts, free, strict=True)
        ]


def _filled(
    rows: np.ndarray, weights: np.ndarray, point: np.ndarray, draws: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Complete rows, which share the weight of each row with gaps."""
    copies = np.where(rows.all(axis=1), 1, _FILLINGS * np.ceil(weights).astype(int))
    mind = Boltzmann(point)
    if mind.exact and 2**mind.beliefs < copies.sum():  # there are fewer states than there would be rows
        return mind.share_out(rows, weights)
    return mind.fill(np.repeat(rows, copies, axis=0), draws), np.repeat(weights / copies, copies)
