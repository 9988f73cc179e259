"""The work on one block of neurons. It touches no other block, so any thread may do it."""

import numpy as np

from hopinion.kernels.chunks import BITS, LANES, any_set, copy, distance, everywhere, load, store
from hopinion.kernels.compile import expand, helper, inline
from hopinion.kernels.machine import local_words
from hopinion.kernels.neighbours import degree
from hopinion.kernels.pulse import abandoned
from hopinion.kernels.streams import NOISE, PATTERNS, START, WIDE_STREAM, seed_stream
from hopinion.society.engines.packed.coins import blend, fill, fill_fairly, toss
from hopinion.society.engines.packed.hearing import (
    hear_by_neurons,
    hear_by_rows,
    keep_unless_seconded,
    rows_are_faster,
)
from hopinion.society.engines.packed.state import HEARD, KEPT, REDRAWN, SPARE, THOUGHT, Packed
from hopinion.society.engines.packed.tally import ENDLESS, count, hear_one_of, rounds_for
from hopinion.society.engines.packed.thinking import think
from hopinion.society.setting import SYNCHRONOUS, SZNAJD, VOTER, Setting, bias_of


@inline
def chunks_in(packed: Packed, block: int) -> int:
    width = packed.rows.shape[2] // LANES
    return min(width, packed.chunks - block * width)


@inline
def trim(packed: Packed, block: int, row: np.ndarray) -> None:
    """Clear the bits past the last neuron."""
    if block == len(packed.rows) - 1:
        last = chunks_in(packed, block) - 1
        store(row, last, load(row, last) & load(packed.tail, 0))


@helper
def draw_patterns(
    patterns: np.ndarray, tail: np.ndarray, chunks: int, seed: int, sample: int, block: int
) -> None:
    """One block of the random patterns, (P, W). Only the last block has a `tail` to trim it."""
    wide = local_words(WIDE_STREAM)
    seed_stream(wide, seed, sample, PATTERNS, block)
    for pattern in range(len(patterns)):
        fill_fairly(wide, patterns[pattern], chunks)
        if len(tail):
            store(patterns[pattern], chunks - 1, load(patterns[pattern], chunks - 1) & load(tail, 0))


@expand
def patterns_in(
    packed: Packed, block: int, worker: int, seed: int, sample: int, starting: bool
) -> np.ndarray:
    """The patterns of a block, as (1 or k, P, W)."""
    patterns = packed.patterns[worker if packed.pattern_mode == REDRAWN else block]
    if packed.pattern_mode == REDRAWN or (starting and packed.pattern_mode == KEPT):
        tail = packed.tail[: LANES * (block == len(packed.rows) - 1)]
        draw_patterns(patterns[0], tail, chunks_in(packed, block), seed, sample, block)
    return patterns


@expand
def _own(patterns: np.ndarray, person: int) -> np.ndarray:
    return patterns[min(person, len(patterns) - 1)]


@inline
def _adopt(patterns: np.ndarray, opinion: int, row: np.ndarray, chunks: int) -> None:
    for index in range(chunks):
        store(row, index, load(patterns[abs(opinion) - 1], index) ^ everywhere(opinion < 0))


@inline
def _measure(patterns: np.ndarray, row: np.ndarray, distances: np.ndarray, chunks: int) -> None:
    for pattern in range(len(patterns)):
        distances[pattern] += distance(row, patterns[pattern], chunks)


@inline
def start_block(
    packed: Packed, setting: Setting, patterns: np.ndarray, block: int, worker: int, seed: int, sample: int
) -> None:
    chunks, stream, flipped = chunks_in(packed, block), packed.streams[block], packed.scratch[worker, THOUGHT]
    wide = local_words(WIDE_STREAM)
    seed_stream(wide, seed, sample, START, 2 * block)
    if setting.start_noise:
        seed_stream(stream, seed, sample, START, 2 * block + 1)
    for person in range(len(setting.start)):
        row = packed.rows[block, person]
        fill_fairly(wide, row, chunks)  # even if unused, so that the others' starts stay paired
        if len(packed.given_start):
            copy(packed.given_start[block, person], row, chunks)
        elif setting.start[person]:
            _adopt(_own(patterns, person), setting.start[person], row, chunks)
        if setting.start_noise:
            toss(stream, setting.start_noise, flipped, chunks)
            for index in range(chunks):
                store(row, index, load(row, index) ^ load(flipped, index))
    seed_stream(stream, seed, sample, NOISE, block)


@inline
def hold_block(packed: Packed, setting: Setting, patterns: np.ndarray, block: int, worker: int) -> None:
    chunks, tally = chunks_in(packed, block), packed.tally[block]
    for person in range(len(setting.zealot)):
        row = packed.rows[block, person]
        if setting.zealot[person]:
            _adopt(_own(patterns, person), setting.zealot[person], row, chunks)
        trim(packed, block, row)
        _measure(_own(patterns, person), row, packed.distances[worker, person], chunks)
        if setting.order == SYNCHRONOUS:
            copy(row, packed.seen[block, person], chunks)
    for digit in range(len(tally)):
        fill(tally[digit], False, chunks)
    for member in setting.ties.sources[: len(setting.ties.sources) if len(tally) else 0]:
        count(tally, packed.rows[block, member], 1, chunks)


@inline
def _listen_by_tally(
    stream: np.ndarray,
    tally: np.ndarray,
    others: int,
    rule: int,
    p: float,
    own: np.ndarray,
    scratch: np.ndarray,
    row: np.ndarray,
    chunks: int,
) -> None:
    thought, heard = scratch[THOUGHT], scratch[HEARD]
    rounds, chance = rounds_for(p, others) if rule == VOTER else (ENDLESS, p)
    hear_one_of(stream, tally, others, rounds, thought, heard, chunks)
    if rule == SZNAJD:
        first, heard = heard, scratch[SPARE]
        count(tally, first, -1, chunks)
        hear_one_of(stream, tally, others - 1, rounds, thought, heard, chunks)
        count(tally, first, 1, chunks)
        keep_unless_seconded(own, first, heard, chunks)
    blend(stream, chance, heard, thought, row, chunks)


@inline
def _listen(packed: Packed, setting: Setting, person: int, block: int, scratch: np.ndarray) -> None:
    """Write the person's new row, from the thought in the scratch rows and what the neurons hear."""
    ties, rule, p, chunks = setting.ties, setting.rule, setting.p[person], chunks_in(packed, block)
    stream, seen, row, thought = (
        packed.streams[block],
        packed.seen[block],
        packed.rows[block, person],
        scratch[THOUGHT],
    )
    others = degree(ties, person)
    if p == 0:
        copy(thought, row, chunks)
    elif packed.tally.shape[1]:
        _listen_by_tally(stream, packed.tally[block], others, rule, p, seen[person], scratch, row, chunks)
    elif others == 1 and rule == VOTER:
        tie = ties.first[person]
        blend(stream, p, seen[ties.sources[tie + (ties.sources[tie] == person)]], thought, row, chunks)
    elif rows_are_faster(ties, rule, person, p * min(setting.neurons, chunks * BITS), chunks):
        hear_by_rows(stream, ties, rule, seen, person, packed.likeness, scratch[SPARE:], chunks)
        blend(stream, p, scratch[SPARE], thought, row, chunks)
    else:
        listening = scratch[HEARD]
        toss(stream, p, listening, chunks)
        trim(packed, block, listening)
        hear_by_neurons(stream, ties, rule, seen, person, packed.likeness, listening, thought, chunks)
        copy(thought, row, chunks)


@inline
def _think(
    packed: Packed,
    setting: Setting,
    sums: np.ndarray,
    patterns: np.ndarray,
    person: int,
    block: int,
    scratch: np.ndarray,
) -> None:
    bias, temperature = bias_of(setting.bias, person), setting.temperature[person]
    stream, chunks = packed.streams[block], chunks_in(packed, block)
    think(stream, _own(patterns, person), sums[person], bias, setting.neurons, temperature, scratch, chunks)


@inline
def turns_block(
    packed: Packed,
    setting: Setting,
    sums: np.ndarray,
    turns: np.ndarray,
    patterns: np.ndarray,
    block: int,
    worker: int,
    pulse: np.ndarray,
) -> None:
    chunks, tally, scratch = chunks_in(packed, block), packed.tally[block], packed.scratch[worker]
    for person in turns:
        if abandoned(pulse):
            return
        row, seen = packed.rows[block, person], packed.seen[block, person]
        counted = len(tally) and degree(setting.ties, person)
        if setting.p[person] < 1:
            _think(packed, setting, sums, patterns, person, block, scratch)
        if counted:
            count(tally, seen, -1, chunks)
        _listen(packed, setting, person, block, scratch)
        trim(packed, block, row)
        if counted:
            count(tally, seen, 1, chunks)
        _measure(_own(patterns, person), row, packed.distances[worker, person], chunks)


@inline
def publish_block(packed: Packed, setting: Setting, turns: np.ndarray, block: int) -> None:
    """After a synchronous step, let everyone see the new rows."""
    chunks, tally = chunks_in(packed, block), packed.tally[block]
    for person in turns:
        row, seen = packed.rows[block, person], packed.seen[block, person]
        if len(tally) and degree(setting.ties, person):
            count(tally, seen, -1, chunks)
            count(tally, row, 1, chunks)
        copy(row, seen, chunks)


@inline
def differ(one: np.ndarray, other: np.ndarray, chunks: int) -> bool:
    for index in range(chunks):  # noqa: SIM110 (Numba does not compile generators)
        if any_set(load(one, index) ^ load(other, index)):
            return True
    return False


@inline
def would_change(
    packed: Packed, setting: Setting, sums: np.ndarray, patterns: np.ndarray, person: int, block: int
) -> bool:
    thought = packed.scratch[0, THOUGHT]
    _think(packed, setting, sums, patterns, person, block, packed.scratch[0])
    trim(packed, block, thought)
    return differ(thought, packed.rows[block, person], chunks_in(packed, block))
