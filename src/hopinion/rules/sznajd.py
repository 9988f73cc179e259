"""Sznajd's rule: a neuron takes a neighbour's value if a second person, whom that one hears, agrees."""

import math

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import everywhere, load, store, where
from hopinion.kernels.coins import blend
from hopinion.kernels.lanes import bytes_below, count_bits
from hopinion.kernels.machine import local_floats
from hopinion.kernels.neighbours import degree, draw_second_tie, draw_tie, is_hostile, weight
from hopinion.kernels.pool import choose_bytes
from hopinion.kernels.tally import count, hear_one_of
from hopinion.kernels.tournament import NOTES, enter, finish, open_tournament
from hopinion.kernels.views import Floats, Ints
from hopinion.rules.base import Audience, Listening, Rule, Turn, WordTurn, WordTurns
from hopinion.rules.drawing import (
    draw_in_word,
    draw_rows,
    listen_by_neurons,
    listen_in_words,
    rows_are_faster,
    share_seen,
    sway_columns,
    take_each,
    word_across,
)


@inline
def _keep_unless_seconded(turn: Turn, first: np.ndarray, hostile: bool, second: np.ndarray) -> None:
    """Write over `second`, which is what the first person sees of the second, what the neuron takes."""
    own, flip = turn.seen[turn.person], everywhere(hostile)
    for index in range(turn.chunks):
        heard = load(first, index)
        store(second, index, where(heard ^ load(second, index), load(own, index), heard ^ flip))


@inline
def _take(stream: np.ndarray, turn: WordTurn, bit: np.uint64) -> np.uint64:
    ties, circle, own = turn.listening.ties, turn.listening.circle, turn.seen[turn.person, turn.word]
    tie = draw_tie(stream, circle, turn.person)
    other, heard = circle.sources[tie], word_across(circle, tie, turn)
    second = draw_second_tie(stream, ties, other, turn.person) if (heard ^ own) & bit else -1
    if second < 0:
        return own
    return heard ^ ((turn.seen[other, turn.word] ^ word_across(ties, second, turn)) & (heard ^ own))


@kernel
def _by_neurons(turn: WordTurn) -> np.uint64:
    return take_each(turn, _take)


@kernel
def _on_ties(turn: Turn) -> None:
    ties, circle, person = turn.listening.ties, turn.listening.circle, turn.person
    rows, half, entered = degree(circle, person), len(turn.spare) >> 1, 0
    for other in circle.sources[circle.first[person] : circle.last[person]]:
        rows += degree(ties, other)
    if not rows_are_faster(turn, rows, len(ties.weights) > 0, 2, 0):
        listen_by_neurons(turn, _by_neurons)
        return
    games = open_tournament(turn.stream, turn.spare[:half], local_floats(NOTES), turn.chunks)
    # A neuron uses the second opinion of only one neighbour, so these tournaments may share masks too.
    seconds = open_tournament(turn.stream, turn.spare[half:], local_floats(NOTES), turn.chunks)
    for tie in range(circle.first[person], circle.last[person]):
        other, taken = circle.sources[tie], turn.seen[person]
        if other != person:
            if draw_rows(seconds, ties, turn.seen, other, person, turn.listening.likeness):
                taken = seconds.winners[0]
                _keep_unless_seconded(turn, turn.seen[other], is_hostile(circle, tie), taken)
            enter(games, entered, taken, False, weight(circle, tie))
            entered += 1
    finish(games, entered)
    blend(turn.stream, turn.p, games.winners[0], turn.thought, turn.row, turn.chunks)


@kernel
def _on_tally(turn: Turn) -> None:
    others, share, first, second = (
        degree(turn.listening.ties, turn.person),
        math.sqrt(turn.p),
        turn.spare,
        turn.spare[2:],
    )
    luck = hear_one_of(turn.stream, turn.tally, others, share, turn.thought, first, turn.chunks)
    count(turn.tally, first[0], -1, turn.chunks)
    luck *= hear_one_of(turn.stream, turn.tally, others - 1, share, turn.thought, second, turn.chunks)
    count(turn.tally, first[0], 1, turn.chunks)
    _keep_unless_seconded(turn, first[0], False, second[0])
    for index in range(turn.chunks):  # as in the voter rule, the unlucky think
        unlucky = load(first[1], index) | load(second[1], index)
        store(second[0], index, where(unlucky, load(turn.thought, index), load(second[0], index)))
    blend(turn.stream, turn.p / luck, second[0], turn.thought, turn.row, turn.chunks)


@inline
def _in_word(turn: WordTurn) -> np.uint64:
    own, nobody = turn.seen[turn.person, turn.word], np.uint64(0)
    if not len(turn.tally) or len(turn.seen) == 2:
        return _by_neurons(turn)
    heard = draw_in_word(turn)
    rest = count_bits(count_bits(load(turn.tally, 0), nobody, own), nobody, heard)
    second = bytes_below(choose_bytes(turn.pool, len(turn.seen) - 2, turn.bits), rest)
    return heard ^ (heard ^ second) & (heard ^ own)


@kernel
def _on_words(turns: WordTurns) -> None:
    listen_in_words(turns, _in_word)


@inline
def _force(listening: Listening, places: np.ndarray, person: int, other: int, column: int) -> float:
    return share_seen(listening.ties, places, other, person, column, column >> places[other] & 1)


@kernel
def _on_columns(listening: Listening, places: Ints, person: int, chances: Floats) -> None:
    sway_columns(listening, places, person, chances, _force)


class Sznajd(Rule):
    name = "sznajd"
    on_ties, on_tally, on_words, on_columns = _on_ties, _on_tally, _on_words, _on_columns

    def listen(self, audience: Audience) -> np.ndarray:
        partner, heard = audience.draw()
        taken = audience.own.copy()
        for place in np.unique(partner):
            mine = np.flatnonzero(partner == place)
            seen, chances = audience.beyond(place)
            if len(seen):
                second = seen[audience.rng.choice(len(seen), len(mine), p=chances), mine]
                taken[mine] = np.where(second == heard[mine], heard[mine], taken[mine])
        return taken
