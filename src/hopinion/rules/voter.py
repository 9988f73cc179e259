"""The paper's rule: a neuron takes the value of the neighbour whom it draws."""

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.coins import blend
from hopinion.kernels.machine import local_floats
from hopinion.kernels.neighbours import degree, draw_tie, is_hostile
from hopinion.kernels.tally import hear_one_of, rounds_for
from hopinion.kernels.tournament import NOTES, open_tournament
from hopinion.kernels.views import Floats, Ints
from hopinion.rules.base import Audience, Listening, Rule, Turn
from hopinion.rules.drawing import draw_rows, listen_by_neurons, rows_are_faster, shares_up, word_across


@inline
def _take(stream: np.ndarray, turn: Turn, word: int, bit: np.uint64) -> np.uint64:
    circle = turn.listening.circle
    return word_across(circle, draw_tie(stream, circle, turn.person), turn.seen, word)


@kernel
def _by_neurons(turn: Turn) -> None:
    listen_by_neurons(turn, _take)


@kernel
def _on_ties(turn: Turn) -> None:
    circle, person, heard = turn.listening.circle, turn.person, turn.spare[0]
    others, tie = degree(circle, person), circle.first[person]
    if others == 1 and not is_hostile(circle, tie):
        heard = turn.seen[circle.sources[tie + (circle.sources[tie] == person)]]
    elif rows_are_faster(turn, others, False, 1, 0):
        games = open_tournament(turn.stream, turn.spare, local_floats(NOTES), turn.chunks)
        draw_rows(games, circle, turn.seen, person, person, turn.listening.likeness)
    else:
        _by_neurons(turn)
        return
    blend(turn.stream, turn.p, heard, turn.thought, turn.row, turn.chunks)


@kernel
def _on_tally(turn: Turn) -> None:
    others, heard = degree(turn.listening.ties, turn.person), turn.spare[0]
    rounds, chance = rounds_for(turn.p, others)
    hear_one_of(turn.stream, turn.tally, others, rounds, turn.thought, heard, turn.chunks)
    blend(turn.stream, chance, heard, turn.thought, turn.row, turn.chunks)


@kernel
def _on_columns(listening: Listening, places: Ints, person: int, chances: Floats) -> None:
    shares_up(listening.circle, places, person, chances)


class Voter(Rule):
    name, draws = "voter", 1
    on_ties, on_tally, on_columns = _on_ties, _on_tally, _on_columns

    def listen(self, audience: Audience) -> np.ndarray:
        return audience.draw()[1]
