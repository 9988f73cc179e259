"""Samples of the model at given normal scores, in pieces that a checkpoint file keeps."""

import time
from collections.abc import Callable

import numpy as np

from hopinion.calibration.checkpoint import CheckpointFile
from hopinion.calibration.observations import Observations
from hopinion.calibration.priors import Prior
from hopinion.runs.model import Model, Plan
from hopinion.runs.threads import Progress
from hopinion.sweeps.grid import Grid, label_array
from hopinion.sweeps.pieces import Schema
from hopinion.sweeps.points import Points, Template
from hopinion.sweeps.schedule import one_sample_each
from hopinion.sweeps.workers import Workers

_TASKS_IN_PIECE = 7  # for each worker: about 2 s on threads, and 10 s on a cluster
_MOST_BYTES = 2**26  # of the records of one piece
_MOST_DRAWN_STEPS = 100


class Simulator:
    """Runs one sample for each row of scores, and counts them."""

    def __init__(
        self,
        model: Model,
        plan: Plan,
        priors: dict[str, Prior],
        observations: Observations,
        workers: Workers,
        checkpoint: CheckpointFile,
        progress: Progress | None,
    ) -> None:
        self.model, self.plan, self.priors, self.observations = model, plan, priors, observations
        self.workers, self.checkpoint, self.progress = workers, checkpoint, progress
        self.places = observations.places_in(model.prepare(plan))
        self.spent, self._total, self._share, self._piece = 0, 1.0, 0.0, 1

    def expect(self, more: float) -> None:
        """Take in how many more simulations are likely, for the sake of the progress."""
        self._total = self.spent + more

    def values(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """The parameters that these scores stand for."""
        return {
            name: self.priors[name].values(column) for name, column in zip(self.priors, scores.T, strict=True)
        }

    def residuals(self, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """See `Observations.residuals`."""
        return self._run(self.plan, scores, rng, self.observations.residuals)

    def squares(self, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The sum of each sample's squared residuals."""
        residuals = self.observations.residuals
        return self._run(self.plan, scores, rng, lambda some: np.square(residuals(some)).sum(1))[:, 0]

    def predictions(self, scores: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The observed steps with others between them, and the outcomes there by sample, step and column."""
        between = np.linspace(0, self.plan.steps, _MOST_DRAWN_STEPS + 1).round().astype(int)
        steps = np.union1d(between, self.plan.recorded_steps)
        found = self._run(self.plan.replace(record_at=steps.tolist()), scores, rng, lambda some: some)
        return steps, found.reshape(len(scores), len(steps), -1)

    def _run(
        self,
        plan: Plan,
        scores: np.ndarray,
        rng: np.random.Generator,
        keep: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """A row for each sample, with what `keep` makes of its outcomes."""
        seeds = rng.integers(2**63, size=len(scores))
        template = Template(self.model, plan, outcomes=tuple(name for name, _ in self.places))
        # That of the given model, so that `places` also hold where a parameter changes an outcome's shape.
        schema = Schema.of(template.job(self.model, plan))
        most = max(_MOST_BYTES // schema.nbytes, 1)
        pieces, done = [], 0
        while done < len(scores):
            if (piece := self.checkpoint.read(scores[done:], seeds[done:])) is None:
                rows = slice(done, done + min(max(self._piece, self.workers.slots()), most))
                outcomes = self._simulate(template, schema, scores[rows], seeds[rows])
                piece = keep(outcomes).reshape(len(outcomes), -1)
                self.checkpoint.write(scores[rows], seeds[rows], piece)
            pieces.append(piece)
            done, self.spent = done + len(piece), self.spent + len(piece)
            self._report(0)
        return np.concatenate(pieces)

    def _simulate(
        self, template: Template, schema: Schema, scores: np.ndarray, seeds: np.ndarray
    ) -> np.ndarray:
        """The outcomes by sample, step and column. The time that they take sizes the next piece."""
        began, count = time.monotonic(), len(seeds)
        grid = Grid({name: label_array(column) for name, column in self.values(scores).items()}, listed=True)
        points = Points(template, grid, {name: {} for name in self.priors}, seeds)
        found = one_sample_each(
            points, np.zeros(count, int), schema, self.workers, lambda share: self._report(share * count)
        )
        pace = count / max(time.monotonic() - began, 1e-6)
        self._piece = int(min(pace * _TASKS_IN_PIECE * self.workers.task_seconds, 30 * count))
        shape = count, template.plan.record_count, -1
        columns = [found[name].reshape(shape)[..., place] for name, place in self.places]
        return np.stack(columns, -1, dtype=float)

    def _report(self, running: float) -> None:
        self._share = max(self._share, min((self.spent + running) / self._total, 0.99))
        if self.progress:
            self.progress(self._share)
