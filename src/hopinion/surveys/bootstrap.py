"""Fits to resamples of a survey."""

import numpy as np

from hopinion.surveys.boltzmann import Boltzmann
from hopinion.surveys.estimator import Estimator, Weighted, as_law
from hopinion.surveys.respondents import Respondents, distinct
from hopinion.surveys.support import leverages
from hopinion.surveys.terms import Optimum, terms_of

_MOST_LEVERAGE = 0.5


def resample(people: Respondents, estimator: Estimator, count: int) -> tuple[list[Optimum], bool]:
    """So many fits, and whether their answers were drawn from the mind instead of the respondents."""
    law = as_law(estimator.estimate.point) if _singles_out(people) else None

    def fits(size: int, draws: np.random.Generator) -> list[Optimum]:
        if law:
            return estimator.fit(_answered_anew(people, law, size, draws), draws)
        counts = draws.multinomial(people.total, people.counts / people.total, size)
        return estimator.fit(people.weighted(counts), draws)

    return estimator.repeat(fits, count, people.secret()), law is not None


def _singles_out(people: Respondents) -> bool:
    """Whether one respondent would cause most of the resamples' spread in some direction.

    That direction would show how often each resample drew this respondent, and so which answers came along.
    """
    beliefs = people.rows.shape[1]
    if beliefs * (beliefs + 1) / 2 > max(_MOST_LEVERAGE * people.total, 1000):  # too large to be worth a look
        return True
    return bool(leverages(people.rows, people.counts, people.weights**2, terms_of).max() > _MOST_LEVERAGE)


def _answered_anew(people: Respondents, law: Boltzmann, size: int, draws: np.random.Generator) -> Weighted:
    """Surveys in which everyone keeps their weight and gaps, and has answers that the mind draws."""
    answered = np.repeat(abs(people.rows), people.counts, axis=0)
    weights = np.repeat(people.weights, people.counts)
    rows, places = distinct(np.vstack([law.draw(people.total, draws) * answered for _ in range(size)]))
    return Weighted(
        rows, np.array([np.bincount(each, weights, len(rows)) for each in np.split(places, size)])
    )
