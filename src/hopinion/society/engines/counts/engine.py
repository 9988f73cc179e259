"""The counts engine's Python side: what it takes, and its arrays."""

import numpy as np

from hopinion.compiling.records import aligned_zeros
from hopinion.kernels.streams import STREAM
from hopinion.rules.base import ListeningRule
from hopinion.society.engines.base import Engine, comparisons, is_warm
from hopinion.society.engines.classes import align_by_distances, split_chances
from hopinion.society.engines.counts import cells, turns
from hopinion.society.memories import pattern_source
from hopinion.society.parameters import SocietyParameters
from hopinion.society.turns import hooks_from

MOST_BITS = 22  # people in the column + patterns; in synchronous order a person counts twice, against 28
_MOST_SYNCHRONOUS_BITS = 28


def _may_fold(society: SocietyParameters) -> bool:
    """Whether +1 and −1 are alike to the patterns and to the rule, and everyone is in the column."""
    drawn = society.given_patterns is None
    return drawn and society.listening_rule.name == "voter" and society.talkers == society.people


class CountsEngine(Engine):
    name = "counts"
    supports = frozenset({"tolerance", "similarity", "self_coupling"})

    @classmethod
    def takes(cls, rule: ListeningRule) -> bool:
        return rule.on_columns is not None

    @classmethod
    def obstacle(cls, society: SocietyParameters) -> str | None:
        g, count = society.talkers, society.pattern_count
        if refused := super().obstacle(society):
            return refused
        if g + count > MOST_BITS:
            return f"{g} people who talk and {count} patterns: the two must add up to at most {MOST_BITS}"
        if society.order == "synchronous" and 2 * g + count > _MOST_SYNCHRONOUS_BITS:
            return f"more than {(_MOST_SYNCHRONOUS_BITS - count) // 2} people who talk in synchronous order"
        return None

    @classmethod
    def step_cost(cls, society: SocietyParameters) -> float:
        g, classes = society.talkers, 2**society.pattern_count >> _may_fold(society)
        together, warm = society.order == "synchronous", is_warm(society)
        pairs = classes * (4**g if together else g * 2 ** (g - 1))
        binomials = min(pairs, g * society.neurons) * (1 if g > 2 or warm else 0.5)  # the others are certain
        hearing = 2**g * (3.7 * comparisons(society) + 0.7 * (g - 1) * (society.listening_rule.draws - 1))
        thinking = 1.5 * classes * society.pattern_count
        return g * (140 + thinking + hearing) + 0.3 * pairs + binomials * (18 if together else 28)

    @classmethod
    def working_bytes(cls, society: SocietyParameters) -> int:
        return 8 * 2**society.pattern_count * (4 * 2**society.talkers + 2 * society.people + 8)

    def __init__(self, society: SocietyParameters, threads: int) -> None:
        g, count, together = society.talkers, society.pattern_count, society.order == "synchronous"
        columns, classes, slots = 2**g, 2**count, g if together else 1
        self.state = cells.CountsState(
            **hooks_from(cells, turns),
            align=align_by_distances,
            sizes=aligned_zeros(classes, dtype=float),
            stream=aligned_zeros(STREAM),
            cells=aligned_zeros(columns, classes, dtype=np.int64),
            ups=aligned_zeros(society.people, classes, dtype=np.int64),
            places=aligned_zeros(society.people, dtype=np.int64),
            own_coupling=0 if society.self_coupling else count,
            heard=aligned_zeros(slots, columns, dtype=float),
            thought=aligned_zeros(slots + 1, 2, classes, dtype=float),  # the last is for people outside
            p=aligned_zeros(slots, dtype=float),
            fresh=aligned_zeros(columns * together, classes, dtype=np.int64),
            parts=aligned_zeros(columns * together, dtype=np.int64),
        )
        self.take_memories(society)

    def take_memories(self, society: SocietyParameters) -> None:
        self.state.sizes[:] = pattern_source(society).class_sizes()
        if society.given_patterns is None:
            self.state.splits = split_chances(self.state.sizes)

    def tune(self, society: SocietyParameters) -> None:
        members = self.state.setting.core if society.core_size else np.ones(society.people, bool)
        self.state.places[:] = np.where(members, members.cumsum() - 1, -1)
        self.state.set(hear=society.listening_rule.on_columns, may_fold=_may_fold(society))
