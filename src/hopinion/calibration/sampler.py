"""Sequential Monte Carlo that tempers the errors of the observations.

Each simulation has parameters θ from a proposal q, and one sample x. Its weight is prior(θ) / q(θ) · L(x)^β,
with L the likelihood of the observations. That is importance sampling from the posterior with errors that are
1/√β times as large. A stage raises β as far as its weights allow, and fits the next proposal to them. The
last stage has β = 1, so its draws are from the posterior itself. See Schälte and Hasenauer, "Efficient exact
inference for dynamical systems with noisy measurements using sequential approximate Bayesian computation".
"""

import math
from typing import NamedTuple

import numpy as np

from hopinion.calibration.checks import efficiency_with, misfit_among, noise_of
from hopinion.calibration.mixture import NormalMixture
from hopinion.calibration.simulator import Simulator
from hopinion.errors import InputError

_PILOT = 200  # parameters, with two samples each
_PILOT_BELOW = 0.1  # the efficiency from which the cost of the last stage is worth a pilot run
_MARGIN = 2  # by which a forecast must exceed the budget to end the work
_SPENT_ON_MISFIT = 0.05  # the share of the budget for a model that seems to miss the data


class Posterior(NamedTuple):
    """What the sampler found."""

    scores: np.ndarray  # a row for each draw
    effective: float  # the number of independent draws that they are worth


class _Stage:
    """The simulations from one proposal."""

    def __init__(self, proposal: NormalMixture, beta: float) -> None:
        self.proposal, self.beta = proposal, beta
        self.scores = np.empty((0, proposal.means.shape[1]))
        self.log_ratios = self.squares = np.empty(0)

    def add(self, scores: np.ndarray, squares: np.ndarray) -> None:
        """Take in simulations, with the sums of their squared residuals: NaN if they lack an outcome."""
        self.scores, self.squares = np.r_[self.scores, scores], np.r_[self.squares, squares]
        self.log_ratios = np.r_[self.log_ratios, self.proposal.log_prior_ratio(scores)]

    def weights(self, beta: float) -> np.ndarray:
        # With tiny errors even the least square is huge, and would round the ratios away.
        logarithms = self.log_ratios - beta * (self.squares - np.nanmin(self.squares)) / 2
        weights = np.nan_to_num(np.exp(logarithms - np.nanmax(logarithms)))
        return weights / weights.sum()

    def effective(self, beta: float) -> float:
        """Kish's effective sample size."""
        return 1 / np.square(self.weights(beta)).sum() if len(self.scores) else 0.0

    def next_beta(self, least: float) -> float:
        """About the highest β at which the effective sample size is at least this."""
        low, high = max(self.beta, 1e-100), 1.0
        while high > 1.01 * low and self.effective(high) < least:
            middle = math.sqrt(low * high)
            low, high = (middle, high) if self.effective(middle) >= least else (low, middle)
        return high if self.effective(high) >= least else low

    def resampled(self, beta: float, count: int, rng: np.random.Generator) -> np.ndarray:
        """Equally weighted scores in a random order, by systematic resampling."""
        places = np.searchsorted(self.weights(beta).cumsum(), (rng.random() + np.arange(count)) / count)
        return self.scores[rng.permutation(places.clip(max=len(self.scores) - 1))]


class Sampler:
    """One calibration. The budget can end it, but never changes its course."""

    def __init__(self, simulator: Simulator, draws: int, budget: int, rng: np.random.Generator) -> None:
        self.simulator, self.draws, self.budget, self.rng = simulator, draws, budget, rng
        self.particles = 100 + 30 * len(simulator.priors)  # the effective number that a proposal is fitted to
        self.misfit: str | None = None  # what the latest pilot run found
        self.noisy = 0

    def run(self) -> Posterior:
        """Raise β stage by stage, until enough simulations count at β = 1."""
        stage = _Stage(NormalMixture.prior(len(self.simulator.priors)), 0.0)
        while True:
            self._fill(stage, self.draws if stage.beta == 1 else 3 * self.particles)
            if (effective := stage.effective(1)) >= self.draws:
                return Posterior(stage.resampled(1, self.draws, self.rng), effective)
            beta = stage.next_beta(self.particles)
            particles = stage.resampled(beta, 3 * self.particles, self.rng)
            efficiency = stage.effective(stage.beta) / len(stage.scores)
            if efficiency < _PILOT_BELOW:
                self._forecast(particles, stage.beta, efficiency)
            stage = _Stage(NormalMixture.around(particles), beta)

    def _fill(self, stage: _Stage, wanted: int) -> None:
        """Simulate until the stage has this effective size."""
        while (effective := stage.effective(stage.beta)) < wanted:
            count = len(stage.scores)
            cost = count / effective if count else 1.0  # of one effective draw
            left = (wanted - effective) * cost
            to_the_end = left + (stage.beta < 1) * self.draws * cost
            batch = math.ceil(min(1.05 * left + 20, max(count, 3 * self.particles)))
            self._afford(batch, to_the_end if effective > 30 else batch)
            self.simulator.expect(to_the_end + self.draws)
            scores = stage.proposal.draw(batch, self.rng)
            stage.add(scores, self.simulator.squares(scores, self.rng))
            if not np.isfinite(stage.squares).any():
                raise InputError("no simulation has all the observed outcomes; one of them is always NaN")

    def _forecast(self, particles: np.ndarray, beta: float, efficiency: float) -> None:
        """Stop now if a pilot run shows that the noise between samples puts β = 1 out of reach."""
        self._afford(2 * _PILOT, 2 * _PILOT)
        residuals = self.simulator.residuals(particles[:_PILOT].repeat(2, axis=0), self.rng)
        noise = noise_of(residuals[::2], residuals[1::2])
        self.noisy = int((noise.diagonal() > 1).sum())
        self.misfit = misfit_among(residuals * math.sqrt(beta), self.simulator.observations.names)
        self._afford(0, self.draws / efficiency * efficiency_with(noise * beta) / efficiency_with(noise))

    def _afford(self, batch: int, forecast: float) -> None:
        """Raise unless the budget has room for the next batch, and nearly for the forecast of the rest."""
        spent = self.simulator.spent
        room = self.budget - spent - self.draws  # each draw is simulated once more, for the predictions
        affordable = batch <= room and forecast <= _MARGIN * room
        if self.misfit and (not affordable or spent + batch > _SPENT_ON_MISFIT * self.budget):
            raise InputError(f"{self.misfit}. The posterior was not reached in {spent:,} simulations")
        if affordable:
            return
        needed = float(f"{spent + self.draws + max(batch, forecast):.2g}")
        amount = f"{needed:,.0f}" if needed < 1e12 else f"{needed:.0e}"
        short = f"it would take about {amount} simulations or more, and the budget is {self.budget:,}"
        advice = "raise budget, ask for fewer draws, or narrow the priors"
        if self.noisy:
            advice = (
                f"samples of the model vary more than the error at {self.noisy} of the observations. Use a "
                "larger society, fewer observations or larger errors; or raise budget, or ask for fewer draws"
            )
        raise InputError(f"the posterior was not reached, as {short}: {advice}")
