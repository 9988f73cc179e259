"""Hand the missing samples of a study to workers, a few tasks at a time, and take in what they return."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait

import numpy as np

from hopinion.pulse import ABANDON, DONE, STOP
from hopinion.runs.threads import Progress
from hopinion.sweeps.grid import Address
from hopinion.sweeps.pieces import Piece
from hopinion.sweeps.study import Study
from hopinion.sweeps.table import Table, runs_of
from hopinion.sweeps.tasks import Part, Report, Task, perform
from hopinion.sweeps.workers import Workers

_POLL_SECONDS = 0.1
_TASK_BYTES = 2**21  # of outcomes
_TASK_POINTS = 500

Missing = list[tuple[Address, range]]


def missing_samples(study: Study, table: Table, shard: tuple[int, int] = (0, 1)) -> Missing:
    """The samples of the study, or of its shard (number, count), that the table lacks.

    The points come in the order of their keys, which mixes cheap and costly ones. So the share of samples
    that are done is a fair guide to the time that is left.
    """
    number, count = shard
    missing = []
    for turn, (address, point) in enumerate(sorted(study.frame.points.items(), key=lambda item: item[1].key)):
        # Each shard has a slice of every point; the turn spreads the slices that are one sample longer.
        share = (number + turn) % count
        first, stop = share * study.samples // count, (share + 1) * study.samples // count
        lacking = ~table.done[table.rows[point.key], first:stop]
        runs = [range(stop - first)] if lacking.all() else runs_of(lacking)
        missing += [(address, range(first + run.start, first + run.stop)) for run in runs if run]
    return missing


class Schedule:
    """The work that is left, and the tasks that are under way."""

    def __init__(self, study: Study, missing: Missing, workers: Workers) -> None:
        self.study, self.workers = study, workers
        self.waiting = deque(missing)
        self.total = self.unclaimed = sum(len(samples) for _, samples in missing)
        self.running: dict[Future, tuple[Task, Missing]] = {}
        self.done = 0
        self.pace = 0.0  # samples a second on one worker, lately

    def run(self, take: Callable[[list[Piece]], None], progress: Progress | None) -> None:
        """Compute everything. `take` is given the new pieces, if any, at least ten times a second."""
        shown = 0.0
        try:
            while self.waiting or self.running:
                self._submit()
                finished, _ = wait(self.running, _POLL_SECONDS, FIRST_COMPLETED)
                for future in finished:
                    take(self._settle(future))
                take([])
                if progress:
                    under_way = sum(task.pulse[DONE] for task, _ in self.running.values())
                    progress(shown := max(shown, min(float(self.done + under_way) / self.total, 1.0)))
        except BaseException:
            for future, (task, _) in self.running.items():
                task.pulse[STOP] = ABANDON
                future.cancel()
            raise

    def _submit(self) -> None:
        """Keep every worker busy, with one more task to turn to."""
        slots = self.workers.slots()
        while self.waiting and len(self.running) < 2 * slots:
            claim = self._claim(slots)
            points = self.study.frame.points
            parts = [
                Part(points[at].key, self.study.at(at), points[at].seed, samples) for at, samples in claim
            ]
            task = Task(self.study.recipe, parts, 1.5 * self.workers.task_seconds, self.workers.threads_each)
            self.running[self.workers.executor.submit(perform, task)] = task, claim

    def _claim(self, slots: int) -> Missing:
        """The samples of the next task. Tasks shrink near the end, so that all workers finish together."""
        usual = self.pace * self.workers.task_seconds
        fair = max(self.unclaimed / (2 * slots), usual / 30)
        room = int(np.clip(min(usual, fair), 1, max(1, _TASK_BYTES // self.study.frame.layout.nbytes)))
        claim: Missing = []
        while self.waiting and room and len(claim) < _TASK_POINTS:
            address, samples = self.waiting.popleft()
            if len(samples) > room:
                self.waiting.appendleft((address, samples[room:]))
            claim.append((address, samples[:room]))
            self.unclaimed -= len(samples[:room])
            room -= len(samples[:room])
        return claim

    def _settle(self, future: Future) -> list[Piece]:
        """The pieces of a finished task. What it did not get to goes back to the head of the queue."""
        _, claim = self.running.pop(future)
        report: Report = self.workers.result(future)
        counts = [len(piece.samples) for piece in report.pieces]
        counts += [0] * (len(claim) - len(counts))
        for (address, samples), count in zip(reversed(claim), reversed(counts), strict=True):
            if count < len(samples):
                self.waiting.appendleft((address, samples[count:]))
                self.unclaimed += len(samples) - count
        self.done += sum(counts)
        self.pace = sum(counts) / max(report.seconds, 1e-6)
        return report.pieces
