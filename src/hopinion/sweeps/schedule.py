"""Hand samples to workers, a few tasks at a time, and take in what they return."""

import secrets
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import pairwise
from typing import Any

import numpy as np

from hopinion.pulse import ABANDON, DONE, STOP
from hopinion.runs.provenance import encode
from hopinion.runs.threads import POLL_SECONDS, Pace, Progress, UsefulThreads
from hopinion.sweeps.grid import occurrences
from hopinion.sweeps.pieces import Piece, Schema, Spans
from hopinion.sweeps.points import Points
from hopinion.sweeps.table import SampleTable
from hopinion.sweeps.tasks import Assignment, LargeValue, Task, TaskResult, perform
from hopinion.sweeps.workers import Workers

_TASK_BYTES = 2**21  # of outcomes
_TASK_SPANS, _TASK_GROUPS = 2**15, 500
_LARGE_BYTES = 2**16  # a smaller value goes with every task
_MOST_VISITS, _LEAST_VISIT = 8, 256  # to one group of points; and the samples that make one worth its job


class Schedule:
    """The work that is left, and the tasks that are under way. Pieces name the points by their `keys`."""

    def __init__(self, points: Points, keys: np.ndarray, workers: Workers) -> None:
        self.points, self.keys, self.workers = points, keys, workers
        self.sample_bytes = max(schema.nbytes for _, schema in points.layouts)
        self.running: dict[Future, tuple[Task, Spans]] = {}
        self.large_names: dict[int, str | None] = {}  # by the id of a value, its name if it is large
        self.owed = workers.slots()  # so many of the next tasks carry their large values
        self.useful_threads = UsefulThreads()

    def run(self, work: Spans, take: Callable[[list[Piece]], Any], progress: Progress | None = None) -> None:
        """Compute everything. `take` is given the new pieces, if any, at least ten times a second."""
        work = work[self._mixed_order(work)]
        self.waiting = deque(work[first : first + _TASK_SPANS] for first in range(0, len(work), _TASK_SPANS))
        self.pace, shown = Pace(self.workers.task_seconds), 0.0
        total = self.unclaimed = work.count
        try:
            while self.waiting or self.running:
                slots = self.workers.slots()
                at_once = 2 * slots  # each worker has one more to turn to
                if (useful := self.useful_threads.count) < slots:
                    at_once = slots = int(useful)
                while self.waiting and len(self.running) < at_once:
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

    def _mixed_order(self, work: Spans) -> np.ndarray:
        """An order that mixes cheap and costly points, yet takes many points of one group together.

        So a partial curve covers the whole range, and the share done is a fair guide to the time left.
        """
        by_key = np.argsort(self.keys[work.rows], kind="stable")
        groups = self.points.groups[work.rows[by_key]]
        sizes, samples = np.bincount(groups), np.bincount(groups, (work.stop - work.first)[by_key])
        visits = np.minimum(sizes, samples // _LEAST_VISIT).clip(1, _MOST_VISITS)[groups]
        offsets = self.keys[self.points.firsts[groups]] / 2.0**64
        times = (occurrences(groups) * visits // sizes[groups] + offsets) / visits
        return by_key[np.lexsort((groups, times))]

    def _claim(self, slots: int) -> Spans:
        spans = self.waiting.popleft()
        room = min(self.pace.batch(self.unclaimed, slots), max(1, _TASK_BYTES // max(self.sample_bytes, 1)))
        head = spans[: self._group_edges(spans[:room])[: _TASK_GROUPS + 1][-1]]
        claim, rest = head.cut(room)
        self._wait_for(rest, spans[len(head) :])
        self.unclaimed -= claim.count
        return claim

    def _wait_for(self, *parts: Spans) -> None:
        """Put work back at the head of the queue."""
        if any(parts):
            self.waiting.appendleft(Spans.joined(parts))

    def _group_edges(self, spans: Spans) -> list[int]:
        """The first span, the end, and each span that is in another group than the one before it."""
        return [0, *(np.flatnonzero(np.diff(self.points.groups[spans.rows])) + 1).tolist(), len(spans)]

    def _by_group(self, spans: Spans) -> list[Spans]:
        return [spans[first:stop] for first, stop in pairwise(self._group_edges(spans))]

    def _submit(self, claim: Spans) -> None:
        workers, assignments = self.workers, list(map(self._assignment, self._by_group(claim)))
        template = self._packed(self.points.template)
        task = Task(template, assignments, 1.5 * workers.task_seconds, workers.threads_each)
        self.owed = max(self.owed - 1, 0)
        self.running[workers.executor.submit(perform, task)] = task, claim

    def _assignment(self, spans: Spans) -> Assignment:
        points = self.points
        values = {name: self._packed(value) for name, value in points.at(spans.rows[0]).items()}
        numbers = {name: points.grid.columns[name][spans.rows] for name in points.tuned}
        return Assignment(values, numbers, points.seeds[spans.rows], spans.first, spans.stop)

    def _packed(self, value: Any) -> Any:
        """A value as a task carries it. A large one goes by name, once every worker should have it.

        No executor tells which worker will take a task, so one that lacks a value sends the task back.
        """
        if self.workers.are_threads or isinstance(value, int | float):
            return value
        if id(value) not in self.large_names:
            arrays: dict[str, np.ndarray] = {}
            size = len(str(encode(value, arrays))) + sum(array.nbytes for array in arrays.values())
            self.large_names[id(value)] = secrets.token_hex(8) if size > _LARGE_BYTES else None
        name = self.large_names[id(value)]
        return value if name is None else LargeValue(name, value if self.owed else None)

    def _settle(self, future: Future) -> list[Piece]:
        """The pieces of a finished task. What it did not get to goes back to the head of the queue."""
        _, claim = self.running.pop(future)
        result: TaskResult = self.workers.result(future)
        done, rest = claim.cut(result.samples)
        self._wait_for(rest)
        self.unclaimed += rest.count
        self.owed += result.lacks_value
        if not result.samples:
            return []
        self.pace.note(result.samples, result.seconds)
        if self.workers.are_threads:
            self.useful_threads.note(*result.cpu_seconds)
        pieces = []
        for spans, arrays in zip(self._by_group(done), result.outcomes, strict=True):
            _, schema = self.points.layouts[self.points.groups[spans.rows[0]]]
            pieces.append(Piece(self.keys[spans.rows], spans.first, spans.stop, schema, arrays))
        return pieces


def one_sample_each(
    points: Points, samples: np.ndarray, schema: Schema, workers: Workers, progress: Progress | None = None
) -> dict[str, np.ndarray]:
    """The outcomes of sample `samples[i]` at point i, in row i of arrays that are laid out by the schema."""
    rows = np.arange(len(samples))
    table = SampleTable(rows, 1, schema)

    def take(pieces: list[Piece]) -> None:
        for piece in pieces:  # the table has room for one sample, the first
            table.put(piece._replace(first=np.zeros_like(piece.first), stop=np.ones_like(piece.stop)))

    Schedule(points, rows, workers).run(Spans(rows, samples, samples + 1), take, progress)
    return {name: array[:, 0] for name, array in table.arrays.items()}
