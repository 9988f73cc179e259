"""Maximum likelihood for more than 20 beliefs, by Newton's method on sampled moments.

Chains follow the mind from step to step, and are measured for longer as it comes near its goal. At the end
they are cooled anew, so that the verdict does not depend on the way there.
"""

import math

import numpy as np

from hopinion.runs.threads import Progress
from hopinion.surveys import terms
from hopinion.surveys.chains import (
    GROUPS,
    Chains,
    annealed,
    as_shares,
    completing,
    effective_count,
    sums_over,
    values_at,
)
from hopinion.surveys.terms import Optimum

_STATES_PER_ROW = 50  # then sampling errs by a seventh of the survey's standard error
_MOST_STEPS, _MOST_CHECKS = 150, 12
_MOST_ROUNDS = 64  # of one measurement; beyond that, there are more chains
_MOST_CURVED = 2**15  # states from which the curvature is judged
_SELDOM = 0.05  # a pair that a smaller share answered needs more states, which it gets only after a check
_NEAR = 0.1  # mean squared distance from the goal, in standard errors of the coefficients
_LEAST_EFFECTIVE = 0.05  # share of the chains after cooling
_DAMPING = 0.25  # added to the sampled curvature, as a share of about its smallest true values
_LONGEST = 0.5  # change of one coupling in one step


class _Survey:
    """The survey's moments, in which chains fill the gaps from the mind."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray, point: np.ndarray, draws: np.random.Generator):
        self.total, complete = weights.sum(), rows.all(axis=1)
        self.answered = np.maximum(terms.sums_of(abs(rows), weights), 1) / self.total
        self._known = terms.sums_of(rows[complete], weights[complete])
        rows, weights = rows[~complete], weights[~complete]
        copies = np.ceil(weights * max(1, 4096 / self.total)).astype(int)
        self._weights = np.repeat(weights / np.maximum(copies, 1), copies)
        self.chains = completing(point, np.repeat(rows, copies, axis=0), draws)

    def moments(self, point: np.ndarray, states: int) -> np.ndarray:
        """With about the error that so many states of the mind have."""
        self.chains.point, sums = point, np.zeros(len(point))
        rounds = math.ceil(states * (self._weights @ self._weights) / self.total**2)
        for _ in range(rounds):
            self.chains.sweep(2)
            sums += sums_over(self.chains.states, self._weights) / rounds
        return (self._known + sums) / self.total

    def errors(self, moments: np.ndarray) -> np.ndarray:
        """The standard errors, times the share who answered: only they make the moments differ."""
        return np.sqrt((1 - moments**2 + 4 / self.total) * self.answered / self.total)


def maximise(
    rows: np.ndarray,
    weights: np.ndarray,
    ridge: float,
    start: np.ndarray,
    free: np.ndarray,
    draws: np.random.Generator,
    report: Progress | None = None,
) -> Optimum:
    """Go on until each moment differs from the survey's by less than the survey's standard error.

    Terms that are not `free` keep their value in `start`, and their moments need not match.
    """
    survey, point = _Survey(rows, weights, start, draws), start
    ridge, answered = ridge / survey.total, survey.answered[free].mean()
    enough = _STATES_PER_ROW * survey.total / max(survey.answered[free].min(), _SELDOM)
    # Gaps make Newton's steps too short, and the goal seem nearer. Inertia and further steps make up for it.
    inertia = (1 - math.sqrt(answered)) / (1 + math.sqrt(answered))
    stretch = np.clip(answered / survey.answered, 1, 1 / _SELDOM)  # for terms with more gaps than most
    settling = min(round(4 * (1 - answered) / answered), 12)
    chains, effective = annealed(point, _whole_groups(np.clip(8 * free.sum(), 2**12, _MOST_CURVED)), draws)
    states, checks, reach, step, slope = 1.0, 0, 1.0, np.zeros(len(point)), np.zeros(len(point))
    for _ in range(_MOST_STEPS):
        if report:  # about two fifths of the work come after the first check
            report(1 - (1 - 0.6 * math.sqrt(states / enough)) / 2**checks)
        earlier, rounds = chains.states[:, :_MOST_CURVED].copy(), math.ceil(states / chains.count)
        by_group, wanted = chains.moments(rounds), survey.moments(point, rounds * chains.count)
        moments, promised = by_group.mean(axis=0), slope @ step
        slope = (wanted - moments - ridge * point) * free
        overshot = slope @ step < -promised
        reach = max(reach / 2, 0.05) if overshot else min(1, 1.5 * reach)
        newton = newton_step(earlier, (moments + wanted) / 2, slope, free, ridge)
        distance = max(slope @ newton / free.sum(), 1e-300)  # from the goal: squared, for one term and row
        if states >= enough and (settling := settling - 1) < 0:
            errors, checks = survey.errors(wanted), checks + 1
            near = (abs(slope) < errors).all() and distance * survey.total < _NEAR * answered
            sure = (by_group.std(axis=0, ddof=1) / math.sqrt(GROUPS) < errors / 2)[free].all()
            if (converged := bool(near and sure and effective > _LEAST_EFFECTIVE)) or checks == _MOST_CHECKS:
                return Optimum(point, moments, converged)
            if (near or checks % 4 == 0) and chains.count < enough:  # the chains are too few, or do not mix
                states = enough = 1.5 * enough
                chains, effective = annealed(point, 2 * chains.count, draws)
                continue
        newton *= _length(chains, newton, 1.25, slope @ newton)
        step = stretch * newton + inertia * step * (not overshot)
        step *= reach * _length(chains, step, 1, math.inf)
        point = chains.point = point + step
        chains.choose(values_at(step, chains.states))
        chains.sweep(4)
        if states < enough and (states := max(states, min(10 / distance, enough))) == enough:
            count = max(chains.count, _whole_groups(enough / _MOST_ROUNDS))
            chains, effective = annealed(point, count, draws)
    return Optimum(point, chains.moments(rounds).mean(axis=0), False)


def _whole_groups(count: float) -> int:
    return 64 * GROUPS * math.ceil(count / (64 * GROUPS))


def newton_step(
    states: np.ndarray, moments: np.ndarray, slope: np.ndarray, free: np.ndarray, ridge: float
) -> np.ndarray:
    """Solve (covariance of the terms) · step = slope by conjugate gradients, without forming the matrix.

    It works with the beliefs less their means, whose products are then nearly independent of them.
    """
    from scipy.sparse import linalg

    means = moments[: len(states)]
    covariance = terms.covariance(moments) + 1e-3 * np.eye(len(means))
    unexplained = 1 / np.linalg.inv(covariance).diagonal()  # each belief's variance, given the others
    scales = terms.join(unexplained, np.outer(unexplained, unexplained))
    centred = states - means[:, None].astype(np.float32)

    def curved(direction: np.ndarray) -> np.ndarray:
        values = values_at(direction, centred)
        sampled = sums_over(centred, (values - values.mean()) / len(values))
        return sampled * free + (_DAMPING * scales + ridge) * direction

    by_belief, by_pair = terms.split(slope)
    slope = terms.join(by_belief, by_pair - np.outer(means, by_belief) - np.outer(by_belief, means)) * free
    shape = len(slope), len(slope)
    operator = linalg.LinearOperator(shape, curved, dtype=float)
    guess = linalg.LinearOperator(shape, lambda residual: residual / (scales + ridge), dtype=float)
    fields, couplings = terms.split(linalg.cg(operator, slope, rtol=0.03, maxiter=25, M=guess)[0])
    return terms.join(fields - couplings @ means, couplings)


def _length(chains: Chains, step: np.ndarray, longest: float, rise: float) -> float:
    """How much of a step the chains can follow by reweighting.

    Without gaps, the likelihood is highest where the mean of the step's gains has grown by `rise`.
    """
    gains = values_at(step, chains.states[:, :_MOST_CURVED])
    gains -= gains.mean()
    longest = min(longest, _LONGEST / abs(terms.split(step)[1]).max(initial=1e-9))
    for length in longest * 0.8 ** np.arange(40):
        shares = as_shares(length * gains)
        if effective_count(shares) > 0.3 * len(gains) and shares @ gains < rise:
            break
    return float(length)
