"""The packed engine's Python side: its memory, its threads, and neurons in and out."""

import math
from contextlib import AbstractContextManager

import numpy as np

from hopinion.compiling.records import aligned_zeros
from hopinion.kernels.coins import COIN_STREAM
from hopinion.rules.base import ListeningRule
from hopinion.runs.threads import allowed_cores
from hopinion.society.engines.base import EVERYTHING_FINITE, Engine, comparisons, is_warm
from hopinion.society.engines.packed import blocks, hooks, thinking
from hopinion.society.engines.packed.state import Blocks, PackedState
from hopinion.society.engines.packed.team import assisted, new_team
from hopinion.society.engines.packed.thinking import MOST_BY_CLASS
from hopinion.society.memories import pattern_source
from hopinion.society.parameters import SocietyParameters
from hopinion.society.turns import hooks_from

_MOST_KEPT_BYTES = 2**22  # of random patterns; larger ones are drawn faster than memory can deliver them
_UPDATES_PER_THREAD = 2**19  # in a step; with fewer, passing the blocks around costs more than it saves
_UPDATES_TO_START_THREADS = 2**24  # in one call


def _redraws(society: SocietyParameters, split: Blocks) -> bool:
    large = split.count > 1 and society.pattern_count * split.row_bytes > _MOST_KEPT_BYTES
    fair = society.given_patterns is None and not society.similarity and not society.has_own_memories
    return large and fair and society.people < 8 * society.pattern_count


def _tally_digits(members: int) -> int:
    return members.bit_length() if members > 2 else 0


def _scratch_rows(society: SocietyParameters) -> int:
    """One for each binary digit of a field, or two for each round of two tournaments; and a panel's count."""
    field = (society.neurons + 1) * society.pattern_count
    return max(field.bit_length(), 4 * society.people.bit_length()) + 24


class PackedEngine(Engine):
    name = "packed"
    keeps_neurons = True
    supports = EVERYTHING_FINITE

    @classmethod
    def takes(cls, rule: ListeningRule) -> bool:
        return rule.on_ties is not None

    @classmethod
    def step_cost(cls, society: SocietyParameters) -> float:
        count, chunks = society.pattern_count, Blocks(society.neurons).chunks
        draws = society.listening_rule.draws - (society.talkers <= 2)  # one neighbour leaves no choice
        thinking = count * (4 + 1.5 * chunks) + (count > MOST_BY_CLASS) * 36 * chunks
        noise = is_warm(society) * 2 ** min(count, 4) * (17 + 3.5 * chunks)
        hearing = draws * (75 + 10 * chunks) + comparisons(society) * (4.5 + 1.5 * chunks)
        return 350 + society.talkers * (10 + thinking + noise + hearing)

    @classmethod
    def working_bytes(cls, society: SocietyParameters) -> int:
        split, k, count = Blocks(society.neurons), society.people, society.pattern_count
        rows = k * (1 + (society.order == "synchronous") + (society.given_states is not None))
        rows += _tally_digits(society.talkers) + k * count * bool(society.memory_noise or society.plasticity)
        if society.given_patterns is not None:
            rows += society.given_patterns.size // society.neurons
        elif not _redraws(society, split):
            rows += count
        each_worker = (2 * count + _scratch_rows(society)) * split.words + k * count
        return rows * split.row_bytes + 8 * (split.count * COIN_STREAM + each_worker)

    def __init__(self, society: SocietyParameters, threads: int) -> None:
        self.split = split = Blocks(society.neurons)
        k, count, words, memory = society.people, society.pattern_count, split.words, pattern_source(society)
        self.step_updates = k * society.neurons
        workers = min(threads, split.count, self.step_updates // _UPDATES_PER_THREAD)
        workers = min(workers, allowed_cores()) if workers > 1 else 1
        if society.given_patterns is None:
            patterns = aligned_zeros(workers if _redraws(society, split) else split.count, 1, count, words)
        else:
            patterns = split.pack(society.given_patterns.reshape(-1, count, society.neurons))
        rows, uncoupled = aligned_zeros(split.count, k, words), not society.self_coupling
        self.state = PackedState(
            **hooks_from(hooks),
            align=hooks.align,
            fill_viewed=hooks.fill_viewed,
            think=thinking.think_uncoupled if uncoupled else thinking.think,
            start_block=blocks.start_block,
            hold_block=blocks.hold_block,
            turns_block=blocks.turns_block,
            publish_block=blocks.publish_block,
            learn_block=blocks.learn_block,
            team=new_team(split.count, workers),
            chunks=split.chunks,
            tails=split.tails(),
            rows=rows,
            seen=aligned_zeros(split.count, k, words) if society.order == "synchronous" else rows,
            given_start=rows[:0] if society.given_states is None else split.pack(society.given_states),
            sources=patterns,
            patterns=patterns,
            redrawn=_redraws(society, split),
            draw=[memory.draw_block] if memory.draw_block else [],
            tally=aligned_zeros(split.count, 0, words),
            streams=aligned_zeros(split.count, COIN_STREAM),
            scratch=aligned_zeros(workers, _scratch_rows(society), words),
            terms=aligned_zeros(workers, (count + 1) * uncoupled, words),
            coefficients=aligned_zeros(workers, count + 33, dtype=np.float32),
            weights=aligned_zeros(workers, (2 * count + 18) * uncoupled, dtype=float),
            distances=aligned_zeros(workers, k + math.ceil(16 / count), count, dtype=np.int64),
        )
        self.take_memories(society)

    def take_memories(self, society: SocietyParameters) -> None:
        self.state.set(memory_noise=society.memory_noise, draw_number=pattern_source(society).number)

    def tune(self, society: SocietyParameters) -> None:
        state, rule = self.state, society.listening_rule
        tolerated = state.listening.tolerated
        digits = _tally_digits(len(tolerated.sources)) if tolerated.clique and rule.on_tally else 0
        if digits != state.tally.shape[1]:
            state.tally = aligned_zeros(self.split.count, digits, self.split.words)
        state.listen = rule.on_tally if digits else rule.on_ties
        if (society.plasticity or society.memory_noise) and not state.copied:
            self._keep_patterns()
            state.patterns = aligned_zeros(self.split.count, society.people, *state.sources.shape[2:])
            state.patterns[:], state.copied = state.sources, True

    def _keep_patterns(self) -> None:
        state = self.state
        if state.redrawn:
            patterns = aligned_zeros(self.split.count, *state.sources.shape[1:])
            state.set(sources=patterns, patterns=patterns, redrawn=False)
            for block in range(self.split.count):
                blocks.draw_patterns(state, block, block)

    def working(self, steps: int) -> AbstractContextManager:
        assistants = len(self.state.scratch) - 1
        if not assistants or (steps + 1) * self.step_updates < _UPDATES_TO_START_THREADS:
            return super().working(steps)
        return assisted(self.state.team, self.state, assistants)

    def read_neurons(self) -> np.ndarray:
        return self.split.unpack(self.state.rows)

    def read_patterns(self) -> np.ndarray:
        self._keep_patterns()
        return self.split.unpack(self.state.patterns)
