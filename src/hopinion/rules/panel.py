"""Panels: a neuron draws q neighbours, and a table says what it makes of the number that it sees at +1."""

import math
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, dataclass_transform

import numpy as np
from pydantic import Field, PlainValidator

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_words
from hopinion.compiling.vectors.chunks import everywhere, fill, load, store
from hopinion.compiling.views import Floats, Ints, Words2
from hopinion.kernels.choices import toss_word
from hopinion.kernels.coins import blend, toss
from hopinion.kernels.neighbours import draw_tie
from hopinion.kernels.streams import draw_uniform
from hopinion.kernels.tally import count, digits_below, exchanged, hear_one_of
from hopinion.parameters import Count, Parameters, frozen
from hopinion.rules.base import Listening, ListeningRule, Neighbourhood, Turn, WordTurn, WordTurns
from hopinion.rules.drawing.columns import shares_up
from hopinion.rules.drawing.rows import COIN_COST, cost_by_neurons, cost_by_rows, draw_rows, listen_by_neurons
from hopinion.rules.drawing.words import draw_in_word, listen_in_words, take_each, word_across

MOST_MEMBERS = 1000
_MOST_DIGITS = MOST_MEMBERS.bit_length()

# `Listening.numbers` holds the table's two rows, and then the binomial coefficients of q.


@inline
def _members(listening: Listening) -> int:
    return listening.numbers.shape[1] - 1


@inline
def _take(stream: np.ndarray, turn: WordTurn, bit: np.uint64) -> np.uint64:
    tolerated, ups = turn.listening.tolerated, 0
    for _ in range(_members(turn.listening)):
        ups += word_across(tolerated, draw_tie(stream, tolerated, turn.person), turn) & bit != 0
    chance = turn.listening.numbers[int(turn.seen[turn.person, turn.word] & bit != 0), ups]
    return bit * np.uint64(draw_uniform(stream) < chance)


@kernel
def _by_neurons(turn: WordTurn) -> np.uint64:
    return take_each(turn, _take)


@inline
def _open_count(turn: Turn) -> Any:
    """Cleared rows for the binary digits of the number at +1."""
    digits = turn.spare[: digits_below(_members(turn.listening) + 1)]
    for digit in range(len(digits)):
        fill(digits[digit], False, turn.chunks)
    return digits


@kernel
def _decide(turn: Turn, digits: Words2) -> None:
    """Finish the turn from the count."""
    table, own, chunks = turn.listening.numbers, turn.seen[turn.person], turn.chunks
    taken, coins = turn.spare[len(digits)], turn.spare[len(digits) + 1]
    fill(taken, False, chunks)
    tossed = -1.0  # a neuron lies in just one cell of the table, so cells of one chance may share their coins
    for ups in range(table.shape[1]):
        for value in range(2):
            chance = table[value, ups]
            if chance == 0:
                continue
            if chance < 1 and chance != tossed:
                toss(turn.stream, chance, coins, chunks)
                tossed = chance
            for index in range(chunks):
                cell = load(own, index) ^ everywhere(value == 0)
                for digit in range(len(digits)):
                    cell &= load(digits[digit], index) ^ everywhere(ups >> digit & 1 == 0)
                store(
                    taken, index, load(taken, index) | cell & (load(coins, index) | everywhere(chance == 1))
                )
    blend(turn.stream, turn.p, taken, turn.thought, turn.row, chunks)


@kernel
def _on_ties(turn: Turn) -> None:
    tolerated, members = turn.listening.tolerated, _members(turn.listening)
    if cost_by_neurons(turn, members, COIN_COST) < members * cost_by_rows(turn, tolerated, turn.person):
        listen_by_neurons(turn, _by_neurons)
        return
    digits = _open_count(turn)
    for _ in range(members):
        draw_rows(turn, 1.0, turn.spare[len(digits) :], turn.spare[len(digits)])
        count(digits, turn.spare[len(digits)], 1, turn.chunks)
    _decide(turn, digits)


@kernel
def _on_tally(turn: Turn) -> None:
    digits, tally = _open_count(turn), turn.tally
    heard = turn.spare[len(digits)]
    for _ in range(_members(turn.listening)):
        hear_one_of(turn.stream, tally, 1.0, turn.thought, heard, turn.chunks)
        tally = exchanged(tally, tally.others)
        count(digits, heard, 1, turn.chunks)
    _decide(turn, digits)


@inline
def _in_word(turn: WordTurn) -> np.uint64:
    table, members, taken = turn.listening.numbers, _members(turn.listening), np.uint64(0)
    digits = local_words(_MOST_DIGITS)[: digits_below(members + 1)]
    for digit in range(len(digits)):
        digits[digit] = 0
    for _ in range(members):
        carry = draw_in_word(turn)
        for digit in range(len(digits)):
            digits[digit], carry = digits[digit] ^ carry, digits[digit] & carry
    for ups in range(members + 1):
        cell = turn.listeners
        for digit in range(len(digits)):
            cell &= digits[digit] ^ np.uint64((ups >> digit & 1) - 1)
        for value in range(2):
            if table[value, ups]:
                own = turn.seen[turn.person, turn.word] ^ np.uint64(value - 1)
                taken |= cell & own & toss_word(turn.stream, table[value, ups], turn.bits)
    return taken


@kernel
def _on_words(turns: WordTurns) -> None:
    listen_in_words(turns, _in_word)


@kernel
def _on_columns(listening: Listening, places: Ints, person: int, chances: Floats) -> None:
    shares_up(listening.tolerated, places, person, chances)
    for column in range(len(chances)):
        up, row, ways = chances[column], listening.numbers[column >> places[person] & 1], listening.numbers[2]
        chance, power = 0.0, 1.0
        for ups in range(len(row)):  # Horner's scheme for the binomial law
            chance, power = chance * (1 - up) + ways[ups] * row[ups] * power, power * up
        chances[column] = chance


@dataclass_transform()  # so that an editor accepts a value without a name
class AnyPanel(Parameters, ListeningRule):
    """A rule that is given by a table."""

    on_ties: ClassVar[Any] = _on_ties
    on_tally: ClassVar[Any] = _on_tally
    on_words: ClassVar[Any] = _on_words
    on_columns: ClassVar[Any] = _on_columns

    def __init__(self, value: Any = None, /, **named: Any) -> None:
        super().__init__(**named | ({} if value is None else dict.fromkeys(type(self).model_fields, value)))

    @property
    @abstractmethod
    def chances(self) -> np.ndarray:
        """The table: [own value as 0 or 1, number seen at +1] is the probability of +1."""

    def listen(self, neighbourhood: Neighbourhood) -> np.ndarray:
        ups = sum((neighbourhood.draw()[1] > 0).astype(int) for _ in range(self.draws))
        chances = self.chances[neighbourhood.own.clip(0), ups]
        return np.where(neighbourhood.rng.random(len(chances)) < chances, 1, -1)

    @property
    def numbers(self) -> np.ndarray:
        return np.vstack([self.chances, [float(math.comb(self.draws, n)) for n in range(self.draws + 1)]])

    @property
    def draws(self) -> int:
        return self.chances.shape[1] - 1

    @property
    def keeps_agreement(self) -> bool:
        return bool(self.chances[0, 0] == 0 and self.chances[1, -1] == 1)


def _table(value: Any) -> np.ndarray:
    shape = f"must have two rows of q + 1 probabilities, for q from 1 to {MOST_MEMBERS:,}"
    try:
        table = np.array(value, float)
    except (TypeError, ValueError):
        raise ValueError(shape) from None
    if table.ndim != 2 or len(table) != 2 or not 2 <= table.shape[1] <= MOST_MEMBERS + 1:
        raise ValueError(shape)
    if not ((table >= 0) & (table <= 1)).all():
        raise ValueError("must hold probabilities, from 0 to 1")
    return frozen(table)


class Panel(AnyPanel):
    """A neuron draws q neighbours with replacement, and sees n at +1. It becomes +1 with table[own][n].

    `own` is 0 if the neuron is −1, and 1 if it is +1.

    >>> hp.Society(rule=hp.rules.Panel([[0, 0.1, 0.9], [0.1, 0.9, 1]]))
    """

    kind: ClassVar[str] = "panel"
    name: ClassVar[str] = kind

    table: Annotated[Any, PlainValidator(_table)]
    """Two rows of q + 1 probabilities."""

    @property
    def chances(self) -> np.ndarray:
        return self.table

    def __repr_args__(self) -> Any:
        yield "table", self.table.tolist()


class q_voter(AnyPanel):
    """The panel that takes the value of q neighbours if all agree, and otherwise keeps its own.

    >>> hp.Society(people=20, rule=hp.rules.q_voter(2))
    """

    kind: ClassVar[str] = "q_voter"
    name: ClassVar[str] = kind

    q: Annotated[Count, Field(le=MOST_MEMBERS)] = 2
    """The number of neighbours that are drawn."""

    @property
    def chances(self) -> np.ndarray:
        ups = np.arange(self.q + 1)
        return np.array([ups == self.q, ups > 0], float)


class majority(AnyPanel):
    """The panel that takes the value of more than half of q neighbours, and otherwise keeps its own.

    >>> hp.Society(people=20, rule=hp.rules.majority(3))
    """

    kind: ClassVar[str] = "majority"
    name: ClassVar[str] = kind

    q: Annotated[Count, Field(le=MOST_MEMBERS)] = 3
    """The number of neighbours that are drawn."""

    @property
    def chances(self) -> np.ndarray:
        ups = np.arange(self.q + 1)
        return np.array([2 * ups > self.q, 2 * ups >= self.q], float)
