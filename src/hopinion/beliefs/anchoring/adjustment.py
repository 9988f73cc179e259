"""Find the weights and thresholds with which a society has the moments of a mind, and check that it holds.

Copies of the society run on while their mind is corrected by how far their moments are off, and the minds
along the way are averaged. This is stochastic approximation with Polyak's averaging. Every random number has
a fixed seed, so the outcome depends on the society alone. Minds are *points*; see `surveys.terms`.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hopinion.beliefs.anchoring.copies import Copies
from hopinion.beliefs.mind import boltzmann_of
from hopinion.runs import memory
from hopinion.surveys import terms
from hopinion.surveys.boltzmann import Boltzmann
from hopinion.surveys.sampled_fit import newton_step

MOST_STEPS = 4000  # in which a society must forget its start

_PEOPLE = 8192  # in all copies together, unless there are many terms
_MOST_SLOWING = 20  # of forgetting, by pressure; beyond it, the society is about to tip
_FORGOTTEN = 0.03  # the share of beliefs in which opposite starts still differ
_TURNS = 150_000  # to average over, for each step that forgetting takes: shares then err by about 0.002
_GAIN, _DAMPING = 0.1, 0.3  # shares of Newton's step: one that stays, and one that lasts for a round
_LEAST_ROUNDS, _MOST_RUNS = 32, 6
_LEFT_OVER = 0.005  # the largest error of a moment, on average over a run
_STRAYED = 0.017  # of a share; the promise is 0.02
_FINE, _ROUGH = 0.0012, 0.0025  # standard errors of a share at which the check gives up
_RIDGE = 1e-3  # keeps Newton's step short for answers that hardly occur

_Newton = Callable[[np.ndarray], np.ndarray]


class Adjustment:
    """Anchors one mind in any society."""

    def __init__(self, model: Any) -> None:
        self._mind: Boltzmann = boltzmann_of(model.mind)
        self._people = max(_PEOPLE, 16 * len(self._mind.point))
        size = self._people * (200 + 16 * self._mind.beliefs)
        memory.require(size, f"anchoring {self._mind.beliefs:,} beliefs", "pass anchor=False")
        covariance = terms.covariance(self._mind.moments)
        self._camp, self._newton = _camp(covariance), _newton_steps(self._mind)
        self.variance = np.linalg.eigvalsh(covariance)[-1]  # pressure tips a society near 1 / this
        alone = Copies(type(model)(mind=model.mind, people=_PEOPLE // 2), 1)
        self.forgets_alone = self._steps_to_forget(alone, self._mind.point, MOST_STEPS)

    def find(self, society: Any, rough: bool = False) -> np.ndarray | None:
        """What to add to the mind's point in a society without interventions; None if nothing holds.

        A `rough` search gives up sooner in a close case. What it finds, a full one finds too.
        """
        pressure, _, p = society.personal_values(society.sample_ties())
        limit = min(_MOST_SLOWING * max(self.forgets_alone, 4) / max(1 - p.mean(), 0.01), MOST_STEPS)
        copies, draws = Copies(society, self._people), np.random.default_rng(0)
        guess = self._mind.point.copy()
        guess[: copies.beliefs] -= pressure.mean() * self._mind.moments[: copies.beliefs]
        states = copies.states(self._mind.draw(copies.people, draws))
        interval = int(np.clip(self.forgets_alone // 8, 1, 32))
        correction = _Correction(copies, states, guess, self._mind.moments, self._newton, interval)
        correction.run(steps := max(2 * self.forgets_alone, _LEAST_ROUNDS * interval))
        for _ in range(_MOST_RUNS):
            point, left_over = correction.run(steps)
            if math.isinf(forgets := self._steps_to_forget(copies, point, limit)):
                return None
            needed = forgets * max(3, _TURNS / copies.people)
            if steps >= 0.7 * needed and left_over < _LEFT_OVER:
                holds = self._holds(copies, point, forgets, draws, _ROUGH if rough else _FINE)
                return point - self._mind.point if holds else None
            steps = max(needed, 2 * steps)
        return None

    def _steps_to_forget(self, copies: Copies, point: np.ndarray, limit: float) -> float:
        """Until societies that start in opposite camps agree. Otherwise a long run could end in either."""
        copies.adopt(point)
        ends = copies.states(self._camp), copies.states(-self._camp)
        for step, steps in _growing_steps(limit):
            for states in ends:
                copies.reseed(2 * step)  # under the same noise, most of them become equal
                copies.advance(states, steps)
            apart = (copies.moments(ends[0]) - copies.moments(ends[1]))[: copies.beliefs] / 2
            if abs(apart).max() < 2 * _FORGOTTEN and abs(apart).mean() < _FORGOTTEN:
                return step
        return math.inf

    def _holds(
        self, copies: Copies, point: np.ndarray, forgets: float, draws: np.random.Generator, finest: float
    ) -> bool:
        """Whether the shares stay near the mind's after a start that is drawn from it.

        They stray at first, as neighbours are not yet alike, and most within a third of the time that
        forgetting takes. Copies are added until the answer is sure.
        """
        copies.adopt(point)
        stages, wanted = list(_growing_steps(max(forgets / 2, 4))), self._mind.moments[: copies.beliefs]
        amplified = max(forgets / max(self.forgets_alone, 2), 1)  # the variance of a share, by pressure
        sums, runs = np.zeros((len(stages), copies.beliefs)), 0
        while True:
            states, runs = copies.states(self._mind.draw(copies.people, draws)), runs + 1
            for row, (_, steps) in zip(sums, stages, strict=True):
                copies.advance(states, steps)
                row += copies.moments(states)[: copies.beliefs]
            strayed = abs(sums / runs - wanted).max() / 2
            error = math.sqrt(amplified / (runs * copies.people)) / 2
            if strayed + 1.5 * error < _STRAYED:
                return True
            if strayed - 4 * error > _STRAYED or error < finest:
                return False


class _Correction:
    """Steers the moments of running copies to the wanted ones, with a correction every `interval` steps."""

    def __init__(
        self,
        copies: Copies,
        states: np.ndarray,
        point: np.ndarray,
        wanted: np.ndarray,
        newton: _Newton,
        interval: int,
    ) -> None:
        self._copies, self._states, self._interval = copies, states, interval
        self._wanted, self._newton = wanted, newton
        self._point, self._step, self._runs = point, np.zeros(len(point)), 0

    def run(self, steps: float) -> tuple[np.ndarray, float]:
        """The mean of the points that were tried, and the largest mean error of a moment."""
        copies, rounds = self._copies, math.ceil(steps / self._interval)
        points, errors = np.zeros((2, len(self._point)))
        self._runs += 1
        copies.reseed(2 * self._runs + 1)
        for _ in range(rounds):
            copies.adopt(tried := self._point + _DAMPING * self._step)
            copies.advance(self._states, self._interval)
            error = self._wanted - copies.moments(self._states)
            self._step = self._newton(error)
            self._point += _GAIN * self._step
            points += tried
            errors += error
        return points / rounds, abs(errors).max() / rounds


def _newton_steps(mind: Boltzmann) -> _Newton:
    """A function that gives the change of the point that would change a lone person's moments by so much."""
    count = len(mind.point)
    if mind.exact:
        return np.linalg.inv(mind.covariance() + _RIDGE * np.eye(count)).dot
    states = np.ascontiguousarray(mind.draw(8 * count, np.random.default_rng(0)).T)
    return lambda change: newton_step(states, mind.moments, change, np.ones(count, bool), _RIDGE)


def _growing_steps(last: float) -> Iterator[tuple[int, int]]:
    """Steps that grow by a quarter until they reach the last, each with its distance from the one before."""
    step = 0
    while step < last:
        distance = max(step // 4, 1)
        step += distance
        yield step, distance


def _camp(covariance: np.ndarray) -> np.ndarray:
    """A state in which the beliefs that go together agree."""
    camp = np.where(np.linalg.eigh(covariance)[1][:, -1] < 0, -1, 1)
    for belief in 3 * list(range(len(camp))):  # the first component says little of other groups of beliefs
        camp[belief] = 0
        camp[belief] = 1 if covariance[belief] @ camp >= 0 else -1
    return camp * camp[0]
