"""Fits to resamples of a survey."""

import numpy as np

from hopinion.surveys.boltzmann import Boltzmann
from hopinion.surveys.estimator import Estimator
from hopinion.surveys.respondents import Respondents
from hopinion.surveys.support import leverages
from hopinion.surveys.terms import Optimum, terms_of

_MOST_LEVERAGE = 0.5


def resample(estimator: Estimator, count: int) -> tuple[list[Optimum], bool]:
    """So many fits, and whether their answers were drawn from the mind instead of the respondents."""
    people, options, source = estimator.people, estimator.options, estimator
    if (parametric := _singles_out(people)) and options.sparse:  # or what it left out would seem surely zero
        source = Estimator(people, options.replace(sparse=False))
    mind = Boltzmann(source.estimate.point)

    def of_respondents(size: int, draws: np.random.Generator) -> list[Optimum]:
        drawn = draws.multinomial(people.total, people.counts / people.total, size)
        return estimator.fit([people._replace(counts=counts) for counts in drawn], draws)

    def of_mind(size: int, draws: np.random.Generator) -> list[Optimum]:
        """Everyone keeps their weight and their gaps."""
        each = people.one_by_one()
        drawn = (mind.draw(people.total, draws) * abs(each.rows) for _ in range(size))
        return estimator.fit([each._replace(rows=rows) for rows in drawn], draws)

    return estimator.repeat(of_mind if parametric else of_respondents, count), parametric


def _singles_out(people: Respondents) -> bool:
    """Whether one respondent would cause most of the resamples' spread in some direction.

    That direction would show how often each resample drew this respondent, and so which answers came along.
    """
    beliefs = people.rows.shape[1]
    if beliefs * (beliefs + 1) / 2 > max(_MOST_LEVERAGE * people.total, 1000):  # too large to be worth a look
        return True
    return bool(leverages(people.rows, people.counts, people.weights**2, terms_of).max() > _MOST_LEVERAGE)
