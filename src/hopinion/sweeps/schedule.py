"""Hand samples of a study to workers, a few tasks at a time, and take in what they return."""

import secrets
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import zip_longest
from typing import Any

import numpy as np

from hopinion.pulse import ABANDON, DONE, STOP
from hopinion.runs.provenance import encode
from hopinion.runs.threads import POLL_SECONDS, Pace, Progress
from hopinion.sweeps.grid import Address, Label
from hopinion.sweeps.pieces import Piece
from hopinion.sweeps.study import Recipe
from hopinion.sweeps.table import Frame, Work
from hopinion.sweeps.tasks import Assignment, Delivery, Parcel, Task, perform
from hopinion.sweeps.workers import Workers

_TASK_BYTES = 2**21  # of outcomes
_TASK_POINTS = 500
_PARCEL_BYTES = 2**16  # a smaller value goes with every task


class Schedule:
    """The work that is left, and the tasks that are under way. `values` are those of the frame's labels."""

    def __init__(
        self, recipe: Recipe, frame: Frame, values: Mapping[str, Mapping[Label, Any]], workers: Workers
    ) -> None:
        self.recipe, self.frame, self.values, self.workers = recipe, frame, values, workers
        self.running: dict[Future, tuple[Task, Work]] = {}
        self.parcels: dict[int, str | None] = {}  # by the id of a value, its name if it is large
        self.owed = workers.slots()  # so many of the next tasks carry the contents of their parcels

    def run(self, work: Work, take: Callable[[list[Piece]], None], progress: Progress | None = None) -> None:
        """Compute everything. `take` is given the new pieces, if any, at least ten times a second."""
        self.waiting, self.pace = deque(work), Pace(self.workers.task_seconds)
        total = self.unclaimed = sum(len(samples) for _, samples in work)
        shown = 0.0
        try:
            while self.waiting or self.running:
                slots = self.workers.slots()
                while self.waiting and len(self.running) < 2 * slots:  # each has one more to turn to
                    self._submit(self._claim(slots))
                finished, _ = wait(self.running, POLL_SECONDS, FIRST_COMPLETED)
                for future in finished:
                    take(self._settle(future))
                take([])
                if progress:
                    under_way = sum(task.pulse[DONE] for task, _ in self.running.values())
                    progress(shown := max(shown, min(float(self.pace.done + under_way) / total, 1.0)))
        except BaseException:
            for future, (task, _) in self.running.items():
                task.pulse[STOP] = ABANDON
                future.cancel()
            raise

    def _claim(self, slots: int) -> Work:
        room = min(self.pace.batch(self.unclaimed, slots), max(1, _TASK_BYTES // self.frame.schema.nbytes))
        claim: Work = []
        while self.waiting and room and len(claim) < _TASK_POINTS:
            address, samples = self.waiting.popleft()
            if len(samples) > room:
                self.waiting.appendleft((address, samples[room:]))
            claim.append((address, samples[:room]))
            self.unclaimed -= len(samples[:room])
            room -= len(samples[:room])
        return claim

    def _submit(self, claim: Work) -> None:
        workers, assignments = self.workers, [self._assignment(*pair) for pair in claim]
        task = Task(self._packed(self.recipe), assignments, 1.5 * workers.task_seconds, workers.threads_each)
        self.owed = max(self.owed - 1, 0)
        self.running[workers.executor.submit(perform, task)] = task, claim

    def _assignment(self, address: Address, samples: range) -> Assignment:
        point, labels = self.frame.points[address], self.frame.grid.labels(address)
        values = {name: self._packed(self.values[name][label]) for name, label in labels.items()}
        return Assignment(point.key, values, point.seed, samples)

    def _packed(self, value: Any) -> Any:
        """No executor tells which worker will take a task, so one that lacks a parcel sends the task back."""
        if self.workers.are_threads or isinstance(value, int | float):
            return value
        if id(value) not in self.parcels:
            arrays: dict[str, np.ndarray] = {}
            size = len(str(encode(value, arrays))) + sum(array.nbytes for array in arrays.values())
            self.parcels[id(value)] = secrets.token_hex(8) if size > _PARCEL_BYTES else None
        name = self.parcels[id(value)]
        return value if name is None else Parcel(name, value if self.owed else None)

    def _settle(self, future: Future) -> list[Piece]:
        """The pieces of a finished task. What it did not get to goes back to the head of the queue."""
        _, claim = self.running.pop(future)
        delivery: Delivery = self.workers.result(future)
        counts = [len(piece.samples) for piece in delivery.pieces]
        for (address, samples), count in reversed([*zip_longest(claim, counts)]):
            if rest := samples[count:]:
                self.waiting.appendleft((address, rest))
                self.unclaimed += len(rest)
        self.owed += delivery.lacks_parcel
        if counts:
            self.pace.note(sum(counts), delivery.seconds)
        return delivery.pieces
