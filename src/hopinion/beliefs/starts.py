"""Starts that are drawn with the help of the mind."""

from typing import Any

import numpy as np

from hopinion.beliefs.mind import boltzmann_of
from hopinion.kernels.streams import START, generator


def is_drawn_in_python(model: Any) -> bool:
    """Whether each sample needs `draw_start`. Compiled code makes the other starts."""
    if (answers := model.answers) is not None:
        return answers.weights is not None or not answers.rows.all()
    return isinstance(model.start, str) and model.start == "auto" and model.mind.fitted


def draw_start(model: Any, seed: int, sample: int) -> np.ndarray:
    """A row for each person: from the mind, or from the answers by weight, with its gaps filled."""
    draws, answers = generator(seed, sample, START), model.answers
    if answers is None:
        return boltzmann_of(model.mind).draw(model.people, draws)
    rows = answers.draw(model.people, draws)
    return rows if rows.all() else boltzmann_of(model.mind).fill(rows, draws)
