"""The counts engine's Python side: what it takes, and its arrays."""

import numpy as np

from hopinion.kernels.chunks import aligned_zeros
from hopinion.kernels.streams import STREAM
from hopinion.society.driver import Course, Rota
from hopinion.society.engines.base import Engine
from hopinion.society.engines.classes import class_sizes
from hopinion.society.engines.counts import hooks
from hopinion.society.engines.counts.cells import Counts
from hopinion.society.model import Society
from hopinion.society.setting import (
    Setting,
)
from hopinion.society.verdict import Book

MOST_BITS = 22  # people in the column + patterns; in synchronous order a person counts twice, against 28
_MOST_SYNCHRONOUS_BITS = 28


class CountsEngine(Engine):
    name = "counts"

    @classmethod
    def obstacle(cls, society: Society) -> str | None:
        g, count = society.talkers, society.pattern_count
        if society.given_states is not None:
            return "a start that is given neuron by neuron"
        if society.given_patterns is not None and society.given_patterns.ndim == 3:
            return "private patterns"
        if g + count > MOST_BITS:
            return f"{g} people who talk and {count} patterns: the two must add up to at most {MOST_BITS}"
        if society.order == "synchronous" and 2 * g + count > _MOST_SYNCHRONOUS_BITS:
            return f"more than {(_MOST_SYNCHRONOUS_BITS - count) // 2} people who talk in synchronous order"
        return super().obstacle(society)

    @classmethod
    def step_cost(cls, society: Society) -> float:
        g, classes = society.talkers, 2**society.pattern_count
        pairs = classes * (4**g if society.order == "synchronous" else g * 2 ** (g - 1))
        cold = np.isscalar(society.temperature) and not society.temperature
        draws = min(pairs, g * society.neurons) * (0.5 if cold and g <= 2 else 1)  # the others are certain
        return 3 * pairs + 40 * draws + 5 * g * classes * society.pattern_count

    @classmethod
    def working_bytes(cls, society: Society) -> int:
        return 8 * 2**society.pattern_count * (3 * 2**society.talkers + 2 * society.people)

    def __init__(self, society: Society, threads: int) -> None:
        g, count, given = society.talkers, society.pattern_count, society.given_patterns
        columns, classes, synchronous = 2**g, 2**count, society.order == "synchronous"
        self.counts = Counts(
            cells=aligned_zeros(columns, classes, dtype=np.int64),
            fresh=aligned_zeros(columns * synchronous, classes, dtype=np.int64),
            splits=aligned_zeros(columns * synchronous, dtype=np.int64),
            sizes=aligned_zeros(classes, dtype=np.int64) if given is None else class_sizes(given),
            given_patterns=given is not None,
            ups=aligned_zeros(society.people, classes, dtype=np.int64),
            place=aligned_zeros(society.people, dtype=np.int64),
            weights=aligned_zeros(g, g, dtype=float),
            clique=False,
            likeness=aligned_zeros(g, g, dtype=float),
            thought=aligned_zeros(g, classes, dtype=float),
            heard=aligned_zeros(g, dtype=float),
            stream=aligned_zeros(STREAM),
        )

    def tune(self, society: Society, setting: Setting) -> None:
        ties, counts = setting.ties, self.counts
        members = np.flatnonzero(setting.core) if society.core_size else np.arange(society.people)
        counts.place[:] = -1
        counts.place[members] = range(len(members))
        counts.weights[:] = 0
        for place, person in enumerate(members):
            span = slice(ties.first[person], ties.last[person])
            counts.weights[place, counts.place[ties.sources[span]]] = (
                ties.weights[span] if len(ties.weights) else 1
            )
        np.fill_diagonal(counts.weights, 0)
        self.counts = counts._replace(clique=ties.clique and len(ties.sources) == len(members))
        self.setting = setting

    def drive(self, book: Book, rota: Rota, course: Course, pulse: np.ndarray) -> None:
        hooks.drive(self.counts, self.setting, book, rota, course, pulse)
