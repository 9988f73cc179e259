"""The small engine's Python side: what it takes, its arrays, and neurons in and out."""

import numpy as np

from hopinion.compiling.records import aligned_zeros
from hopinion.compiling.vectors.chunks import BITS, LANES
from hopinion.kernels.choices import MOST_CHOICES
from hopinion.kernels.coins import COIN_STREAM
from hopinion.rules.base import ListeningRule
from hopinion.society.engines.base import EVERYTHING_FINITE, Engine, comparisons, is_warm
from hopinion.society.engines.small import hooks, tables, turns
from hopinion.society.memories import pattern_source
from hopinion.society.parameters import SocietyParameters
from hopinion.society.turns import hooks_from
from hopinion.spins import pack_spins, unpack_spins


def _one_if_alike(given: object, values: np.ndarray, matter: np.ndarray) -> np.ndarray:
    kept = values[matter]
    return kept[:1] if len(kept) and (isinstance(given, float) or (kept == kept[0]).all()) else values


class SmallEngine(Engine):
    name = "small"
    keeps_neurons = True
    supports = EVERYTHING_FINITE

    @classmethod
    def takes(cls, rule: ListeningRule) -> bool:
        return rule.on_words is not None

    @classmethod
    def obstacle(cls, society: SocietyParameters) -> str | None:
        return super().obstacle(society) or (f"more than {BITS} neurons" if society.neurons > BITS else None)

    @classmethod
    def step_cost(cls, society: SocietyParameters) -> float:
        rule, complete = society.listening_rule, society.ties.kind == "complete"
        tallied = complete and society.talkers <= MOST_CHOICES
        alone = 2 if complete and not tallied else rule.draws_alone(tallied and society.talkers > 2)
        thinking = 2.5 * society.pattern_count * (society.pattern_count > 2) + 7 * is_warm(society)
        neurons = -(-society.neurons // 64) * (thinking + rule.draws * (14 + 31 * alone))
        return 300 + society.talkers * (12 + neurons + 3.5 * comparisons(society))

    @classmethod
    def working_bytes(cls, society: SocietyParameters) -> int:
        rows = society.people * (3 + 2 * society.pattern_count * society.has_own_memories)
        return 8 * -(-society.neurons // 64) * rows + 200 * society.pattern_count

    def __init__(self, society: SocietyParameters, threads: int) -> None:
        self.neurons, memory, words = society.neurons, pattern_source(society), -(-society.neurons // 64)
        k, count, rows = society.people, society.pattern_count, aligned_zeros(society.people, words)
        patterns = aligned_zeros(1, count, words)
        if society.given_patterns is not None:
            patterns = pack_spins(society.given_patterns.reshape(-1, count, society.neurons))
        self.state = hooks.SmallState(
            **hooks_from(hooks, turns),
            align=hooks.align,
            fill_viewed=hooks.fill_viewed,
            rows=rows,
            seen=aligned_zeros(k, words) if society.order == "synchronous" else rows,
            given_start=rows[:0] if society.given_states is None else pack_spins(society.given_states),
            sources=patterns,
            patterns=patterns,
            draw=[memory.draw_block] if memory.draw_block else [],
            drawn=aligned_zeros(count, LANES),
            thoughts=aligned_zeros(words, turns.BATCH),
            listeners=aligned_zeros(turns.BATCH),
            thinker=aligned_zeros(1, dtype=np.int64),
            stream=aligned_zeros(COIN_STREAM),
            terms=aligned_zeros(0 if society.self_coupling else count + 1, words),
            own_sums=aligned_zeros(count + 1, dtype=float),
            own_bias=aligned_zeros(count + 1, dtype=float),
            coefficients=aligned_zeros(count + 1, dtype=np.float32),
        )
        self.state.own_sums[count] = -count
        self.memories_differ = False
        self.take_memories(society)

    def take_memories(self, society: SocietyParameters) -> None:
        self.state.set(memory_noise=society.memory_noise, draw_number=pattern_source(society).number)

    def tune(self, society: SocietyParameters) -> None:
        state, setting = self.state, self.state.setting
        free = setting.zealot == 0
        state.p = _one_if_alike(society.p, setting.p, free & (setting.ties.last > setting.ties.first))
        state.set(
            temperature=_one_if_alike(society.temperature, setting.temperature, free),
            listen=society.listening_rule.on_words,
        )
        if (society.plasticity or society.memory_noise) and not state.copied:
            state.patterns = aligned_zeros(society.people, *state.sources.shape[1:])
            state.patterns[:], state.copied = state.sources, True
        state.think = turns.think
        # Not `state.copied`, which outlasts a sample: the table draws other numbers, so batching would show.
        self.memories_differ &= not self.at_start
        self.memories_differ |= society.has_own_memories
        alike = not self.memories_differ and len(state.temperature) == len(setting.bias) == 1
        if alike and society.pattern_count <= 2 and society.self_coupling:
            if not len(state.reach):
                state.set(table=np.zeros((4, 2 * society.neurons + 1)), reach=np.zeros(4, np.int64))
            state.think = tables.think_warm if state.temperature[0] else tables.think_cold
            tables.fill_table(state)

    def read_neurons(self) -> np.ndarray:
        return unpack_spins(self.state.rows, self.neurons)

    def read_patterns(self) -> np.ndarray:
        return unpack_spins(self.state.patterns, self.neurons)
