"""Sznajd's rule: a neuron takes a neighbour's value if a second person, whom that one hears, agrees."""

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_floats
from hopinion.compiling.vectors.chunks import everywhere, load, store, where
from hopinion.compiling.vectors.small_integers import bytes_below, count_bits
from hopinion.compiling.views import Floats, Ints
from hopinion.kernels.choices import choose_bytes
from hopinion.kernels.coins import blend
from hopinion.kernels.neighbours import draw_second_tie, draw_tie, hears_more, is_hostile, weight
from hopinion.kernels.tally import count, exchanged, hear_one_of
from hopinion.kernels.tournament import NOTES, enter, finish, open_tournament
from hopinion.rules.base import Listening, ListeningRule, Neighbourhood, Turn, WordTurn, WordTurns
from hopinion.rules.drawing.columns import persuade_columns, share_seen
from hopinion.rules.drawing.rows import (
    cost_by_neurons,
    cost_by_rows,
    draw_by_inversion,
    draw_by_tournament,
    listen_by_neurons,
    takes_inversion,
)
from hopinion.rules.drawing.words import draw_in_word, listen_in_words, take_each, word_across

_SECONDING_COST = 9.0  # for a neuron: a branch that cannot be foreseen, and a far row


@inline
def _keep_unless_seconded(turn: Turn, first: np.ndarray, hostile: bool, second: np.ndarray) -> None:
    """Write over `second`, which is what the first person sees of the second, what the neuron takes."""
    own, flip = turn.seen[turn.person], everywhere(hostile)
    for index in range(turn.chunks):
        heard = load(first, index)
        store(second, index, where(heard ^ load(second, index), load(own, index), heard ^ flip))


@inline
def _take(stream: np.ndarray, turn: WordTurn, bit: np.uint64) -> np.uint64:
    ties, tolerated, own = turn.listening.ties, turn.listening.tolerated, turn.seen[turn.person, turn.word]
    tie = draw_tie(stream, tolerated, turn.person)
    other, heard = tolerated.sources[tie], word_across(tolerated, tie, turn)
    second = draw_second_tie(stream, ties, other, turn.person) if (heard ^ own) & bit else -1
    if second < 0:
        return own
    return heard ^ ((turn.seen[other, turn.word] ^ word_across(ties, second, turn)) & (heard ^ own))


@kernel
def _by_neurons(turn: WordTurn) -> np.uint64:
    return take_each(turn, _take)


@kernel
def _on_ties(turn: Turn) -> None:
    ties, tolerated, person = turn.listening.ties, turn.listening.tolerated, turn.person
    cost, half, entered = 0.0, len(turn.spare) >> 1, 0
    for other in tolerated.sources[tolerated.first[person] : tolerated.last[person]]:
        cost += cost_by_rows(turn, ties, other)
    if cost_by_neurons(turn, 2, _SECONDING_COST) < cost:
        listen_by_neurons(turn, _by_neurons)
        return
    tournament = open_tournament(turn.stream, turn.spare[:half], local_floats(NOTES), turn.chunks)
    # A neuron uses the second opinion of only one neighbour, so these tournaments may share masks too.
    second_tournament = open_tournament(turn.stream, turn.spare[half:], local_floats(NOTES), turn.chunks)
    for tie in range(tolerated.first[person], tolerated.last[person]):
        other, taken = tolerated.sources[tie], turn.seen[person]
        if other != person:
            if hears_more(ties, other, person):
                taken = second_tournament.winners[0]
                if takes_inversion(turn, ties, other):
                    draw_by_inversion(turn, ties, other, person, 1.0, taken)
                else:
                    draw_by_tournament(second_tournament, ties, turn.seen, other, person)
                _keep_unless_seconded(turn, turn.seen[other], is_hostile(tolerated, tie), taken)
            enter(tournament, entered, taken, False, weight(tolerated, tie))
            entered += 1
    finish(tournament, entered)
    blend(turn.stream, turn.p, tournament.winners[0], turn.thought, turn.row, turn.chunks)


@kernel
def _on_tally(turn: Turn) -> None:
    tally, first, second = turn.tally, turn.spare[0], turn.spare[1]
    hear_one_of(turn.stream, tally, 1.0, turn.thought, first, turn.chunks)
    count(tally.rows, first, -1, turn.chunks)
    hear_one_of(turn.stream, exchanged(tally, tally.others - 1), 1.0, turn.thought, second, turn.chunks)
    count(tally.rows, first, 1, turn.chunks)
    _keep_unless_seconded(turn, first, False, second)
    blend(turn.stream, turn.p, second, turn.thought, turn.row, turn.chunks)


@inline
def _in_word(turn: WordTurn) -> np.uint64:
    own, nobody = turn.seen[turn.person, turn.word], np.uint64(0)
    if not len(turn.tally) or len(turn.seen) == 2:
        return _by_neurons(turn)
    heard = draw_in_word(turn)
    rest = count_bits(count_bits(load(turn.tally, 0), nobody, own), nobody, heard)
    second = bytes_below(choose_bytes(turn.stream, len(turn.seen) - 2, turn.bits), rest)
    return heard ^ (heard ^ second) & (heard ^ own)


@kernel
def _on_words(turns: WordTurns) -> None:
    listen_in_words(turns, _in_word)


@inline
def _persuasion(listening: Listening, places: np.ndarray, person: int, other: int, column: int) -> float:
    return share_seen(listening.ties, places, other, person, column, column >> places[other] & 1)


@kernel
def _on_columns(listening: Listening, places: Ints, person: int, chances: Floats) -> None:
    persuade_columns(listening, places, person, chances, _persuasion)


class SznajdRule(ListeningRule):
    name = "sznajd"
    on_ties, on_tally, on_words, on_columns = _on_ties, _on_tally, _on_words, _on_columns

    def draws_alone(self, tallied: bool) -> bool:
        return not tallied

    def listen(self, neighbourhood: Neighbourhood) -> np.ndarray:
        partner, heard = neighbourhood.draw()
        taken = neighbourhood.own.copy()
        for place in np.unique(partner):
            mine = np.flatnonzero(partner == place)
            seen, chances = neighbourhood.beyond(place)
            if len(seen):
                second = seen[neighbourhood.rng.choice(len(seen), len(mine), p=chances), mine]
                taken[mine] = np.where(second == heard[mine], heard[mine], taken[mine])
        return taken
