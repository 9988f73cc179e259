"""The packed engine's Python side: its memory, its threads, and neurons in and out."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hopinion.kernels.chunks import LANES, aligned_zeros
from hopinion.kernels.compile import kernel
from hopinion.kernels.streams import STREAM, WIDE_STREAM
from hopinion.runs.threads import allowed_cores
from hopinion.society.driver import BEGIN, Course, Rota
from hopinion.society.engines.base import Engine
from hopinion.society.engines.packed import crew
from hopinion.society.engines.packed.blocks import chunks_in, draw_patterns
from hopinion.society.engines.packed.state import GIVEN, KEPT, REDRAWN, SPARE, Layout, Packed
from hopinion.society.model import Society
from hopinion.society.setting import AXELROD, Setting
from hopinion.society.verdict import STEP, Book

_MOST_KEPT_BYTES = 2**22  # of random patterns; larger ones are drawn faster than memory can deliver them
_STREAM_WORDS = WIDE_STREAM + math.ceil(STREAM / LANES) * LANES
_UPDATES_PER_THREAD = 2**19  # in a step; with fewer, passing the blocks around costs more than it saves
_UPDATES_TO_START_THREADS = 2**24  # in one call
_TICKETS_PER_THREAD = 8


def _pattern_mode(society: Society, layout: Layout) -> int:
    if society.given_patterns is not None:
        return GIVEN
    large = layout.blocks > 1 and society.pattern_count * layout.row_bytes > _MOST_KEPT_BYTES
    return REDRAWN if large and society.people < 8 * society.pattern_count else KEPT


def _tally_digits(members: int) -> int:
    return members.bit_length() if members > 2 else 0


def _scratch_rows(society: Society) -> int:
    """Two for each binary digit of a field, or for each round of two tournaments."""
    field = society.neurons * society.pattern_count
    return SPARE + 2 * max(field.bit_length(), 2 * society.people.bit_length()) + 4


class PackedEngine(Engine):
    name = "packed"
    keeps_neurons = True

    @classmethod
    def step_cost(cls, society: Society) -> float:
        talking, count = society.talkers, society.pattern_count
        thinking = 4 * count if count <= 3 else 50 + 12 * count
        if not np.isscalar(society.temperature) or society.temperature:
            thinking += 20 * 2 ** min(count - 1, 6)
        hearing = (20 + 6 * _tally_digits(talking)) * (1 if society.rule == "voter" else 2)
        return talking * (150 + Layout(society.neurons).chunks * (thinking + hearing))

    @classmethod
    def working_bytes(cls, society: Society) -> int:
        layout, k, count = Layout(society.neurons), society.people, society.pattern_count
        rows = k * (1 + (society.order == "synchronous") + (society.given_states is not None))
        rows += _tally_digits(society.talkers)
        if society.given_patterns is not None:
            rows += society.given_patterns.size // society.neurons
        elif _pattern_mode(society, layout) == KEPT:
            rows += count
        each_worker = (count + _scratch_rows(society)) * layout.words + k * count
        return rows * layout.row_bytes + 8 * (layout.blocks * _STREAM_WORDS + each_worker)

    def __init__(self, society: Society, threads: int) -> None:
        self.layout = layout = Layout(society.neurons)
        k, count, blocks, words = society.people, society.pattern_count, layout.blocks, layout.words
        self.step_updates = k * society.neurons
        workers = max(1, min(threads, allowed_cores(), blocks, self.step_updates // _UPDATES_PER_THREAD))
        self.given, mode = society.given_patterns, _pattern_mode(society, layout)
        if self.given is None:
            patterns = aligned_zeros(workers if mode == REDRAWN else blocks, 1, count, words)
        else:
            patterns = layout.pack(self.given.reshape(-1, count, society.neurons))
        rows = aligned_zeros(blocks, k, words)
        self.packed = Packed(
            chunks=layout.chunks,
            tail=layout.tail(),
            rows=rows,
            seen=aligned_zeros(blocks, k, words) if society.order == "synchronous" else rows,
            given_start=rows[:0] if society.given_states is None else layout.pack(society.given_states),
            pattern_mode=mode,
            patterns=patterns,
            tally=aligned_zeros(blocks, 0, words),
            likeness=np.zeros(0),
            streams=aligned_zeros(blocks, _STREAM_WORDS),
            scratch=aligned_zeros(workers, _scratch_rows(society), words),
            distances=aligned_zeros(workers, k + math.ceil(16 / count), count, dtype=np.int64),
            board=aligned_zeros(crew.BOARD, dtype=np.int64),
        )
        tickets = 1 if workers == 1 else min(blocks, workers * _TICKETS_PER_THREAD)
        self.packed.board[[crew.TICKETS, crew.NEXT_TICKET]] = tickets

    def tune(self, society: Society, setting: Setting) -> None:
        axelrod, tally = setting.rule == AXELROD, self.packed.tally
        digits = _tally_digits(len(setting.ties.sources)) if setting.ties.clique and not axelrod else 0
        if digits != tally.shape[1]:
            tally = aligned_zeros(self.layout.blocks, digits, self.layout.words)
        self.packed = self.packed._replace(
            tally=tally, likeness=aligned_zeros(society.people * axelrod, dtype=float)
        )
        self.setting = setting

    def drive(self, book: Book, rota: Rota, course: Course, pulse: np.ndarray) -> None:
        arguments = self.packed, self.setting, book, rota, course, pulse
        steps = course.until - (0 if course.entry == BEGIN else int(book.marks[STEP])) + 1
        assistants = len(self.packed.scratch) - 1
        if not assistants or steps * self.step_updates < _UPDATES_TO_START_THREADS:
            crew.serve(0, *arguments)
            return
        self.packed.board[crew.DISMISSED] = 0
        with ThreadPoolExecutor(assistants) as pool:
            try:
                for worker in range(assistants):
                    pool.submit(crew.serve, worker + 1, *arguments)
                crew.serve(0, *arguments)
            finally:
                self.packed.board[crew.DISMISSED] = 1

    def states(self) -> np.ndarray:
        return self.layout.unpack(self.packed.rows)

    def patterns(self) -> np.ndarray:
        if self.given is not None:
            return self.given.copy()
        patterns = self.packed.patterns
        if self.packed.pattern_mode == REDRAWN:
            patterns = aligned_zeros(self.layout.blocks, *patterns.shape[1:])
            _draw_all(self.packed, patterns)
        return self.layout.unpack(patterns[:, 0])


@kernel
def _draw_all(packed: Packed, patterns: np.ndarray) -> None:
    seed, sample = packed.board[crew.SEED], packed.board[crew.SAMPLE]
    for block in range(len(patterns)):
        draw_patterns(patterns[block, 0], packed.tail[:0], chunks_in(packed, block), seed, sample, block)
