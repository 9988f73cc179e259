"""Ways to draw a neighbour for each neuron, from which the rules make their compiled forms.

The neighbours' rows meet in a tournament. Where that costs more than a draw for each neuron, as at a hub, the
neurons draw one by one. The counts engine needs only the chance of what is drawn.
"""

from typing import Any

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import BITS, LANES, load, prefetch, repeat, store
from hopinion.kernels.coins import toss
from hopinion.kernels.lanes import bytes_below, bytes_equal, count_bits, shorts_below, shorts_equal
from hopinion.kernels.machine import local_words, popcount, smaller, trailing_zeros
from hopinion.kernels.neighbours import Neighbours, draw_tie, first_above, is_hostile, weight
from hopinion.kernels.pool import MOST_CHOICES, choose_bytes, take_chunk
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_uniform
from hopinion.kernels.tournament import Tournament, enter, finish
from hopinion.kernels.views import Floats, Ints, Words2
from hopinion.rules.base import Listening, Turn, WordTurn, WordTurns


@kernel
def draw_rows(
    games: Tournament, ties: Neighbours, seen: Words2, person: int, without: int, likeness: Floats
) -> bool:
    """Leave in the first winner what each neuron sees of a neighbour, bar one. False if nobody is left.

    With a likeness, a neighbour is taken only with that probability, and otherwise the neuron stays.
    """
    entered, unconvinced, last = 0, 0.0, ties.last[person]
    for tie in range(ties.first[person], last):
        other, share = ties.sources[tie], weight(ties, tie)
        prefetch(seen[ties.sources[smaller(tie + 2, last - 1)]], games.chunks)
        if other != person and other != without:
            if len(likeness):
                unconvinced += share * (1 - likeness[other])
                share *= likeness[other]
            if share:
                enter(games, entered, seen[other], is_hostile(ties, tie), share)
                entered += 1
    if unconvinced:
        enter(games, entered, seen[person], False, unconvinced)
        entered += 1
    finish(games, entered)
    return entered > 0


@inline
def rows_are_faster(turn: Turn, rows: int, uneven: bool, draws: int, extra: int) -> bool:
    """From the rough cost of each way in cycles. It depends on the model alone, and so does the result.

    Rows are `uneven` if each match has its own odds. A lone neuron makes `draws`, and has `extra` work.
    """
    chunks, weighted = turn.chunks, len(turn.listening.circle.weights) > 0
    listeners = turn.p * smaller(turn.listening.neurons, 1.0 * chunks * BITS)
    each_row = (300 + 60 * chunks) if weighted or uneven else (20 + 5 * chunks)
    each_neuron = (40 if weighted else 8) * draws + extra
    return rows * each_row + 80 * chunks < listeners * each_neuron + 100 * chunks


@inline
def word_across(ties: Neighbours, tie: int, turn: WordTurn) -> np.uint64:
    """The turn's word of a neighbour, as it is seen across a tie."""
    return turn.seen[ties.sources[tie], turn.word] ^ np.uint64(-is_hostile(ties, tie))


@inline
def take_each(turn: WordTurn, take: Any) -> np.uint64:
    """What the listeners take. For each, take(stream, turn, bit) gives a word that holds its bit."""
    narrow, left, taken = local_words(STREAM), turn.listeners, np.uint64(0)
    copy_stream(turn.pool[WIDE_STREAM:], narrow)
    while left:
        bit = left & ~left + np.uint64(1)
        taken, left = taken | (take(narrow, turn, bit) & bit), left ^ bit
    copy_stream(narrow, turn.pool[WIDE_STREAM:])
    return taken


@inline
def listen_by_neurons(turn: Turn, by_neurons: Any) -> None:
    """Make a turn word by word, with a kernel that calls `take_each`."""
    listeners, last, none = turn.spare[0], turn.chunks - 1, turn.tail[:0]
    toss(turn.stream, turn.p, listeners, turn.chunks)
    store(listeners, last, load(listeners, last) & load(turn.tail, 0))
    for word in range(turn.chunks * LANES):
        taken = turn.thought[word] & ~listeners[word]
        if listeners[word]:
            part = WordTurn(
                turn.listening, turn.person, word, 64, listeners[word], turn.stream, turn.seen, none
            )
            taken |= by_neurons(part)
        turn.row[word] = taken


@inline
def _take_any(stream: np.ndarray, turn: WordTurn, bit: np.uint64) -> np.uint64:
    circle = turn.listening.circle
    return word_across(circle, draw_tie(stream, circle, turn.person), turn)


@kernel
def draw_by_neurons(turn: WordTurn) -> np.uint64:
    """What each listener sees of a neighbour whom it draws."""
    return take_each(turn, _take_any)


@kernel
def _draw_by_weight(turn: WordTurn) -> np.uint64:
    """A neuron's 16 random digits place it among the ties, unless the border between two lies within them."""
    circle, heard = turn.listening.circle, np.uint64(0)
    first, last = circle.first[turn.person], circle.last[turn.person] - 1
    cell = circle.cumulative[last] / 2**16
    for half in range(0, turn.bits, 32):
        shorts, tied = take_chunk(turn.pool), np.uint64(0)
        taken = word_across(circle, last, turn) >> np.uint64(half)
        for tie in range(last - 1, first - 1, -1):
            border = smaller(int(circle.cumulative[tie] / cell), 2**16 - 1)
            taken ^= (taken ^ word_across(circle, tie, turn) >> np.uint64(half)) & shorts_below(
                shorts, border
            )
            tied |= shorts_equal(shorts, border)
        while tied:
            lane, digits = trailing_zeros(tied), local_words(LANES)
            store(digits, 0, shorts)
            point = (np.int64(digits[lane >> 2]) >> 16 * (lane & 3) & 0xFFFF) + draw_uniform(
                turn.pool[WIDE_STREAM:]
            )
            seen = word_across(circle, first_above(circle.cumulative, first, last, point * cell), turn)
            taken ^= (taken ^ seen >> np.uint64(half)) & np.uint64(1 << lane)
            tied &= tied - np.uint64(1)
        heard |= (taken & np.uint64(2**32 - 1)) << np.uint64(half)
    return heard


@inline
def draw_in_word(turn: WordTurn) -> np.uint64:
    """As `draw_by_neurons`, but for all neurons at once where the ties allow it.

    The tally, if there is one, has a byte for each neuron: the number of people who are +1 there.
    """
    circle, heard, nobody = turn.listening.circle, np.uint64(0), np.uint64(0)
    if len(turn.tally):
        others = count_bits(load(turn.tally, 0), nobody, turn.seen[turn.person, turn.word])
        return bytes_below(choose_bytes(turn.pool, len(turn.seen) - 1, turn.bits), others)
    first, count = circle.first[turn.person], circle.last[turn.person] - circle.first[turn.person]
    if circle.clique or count > 3 * turn.bits + 16:
        return draw_by_neurons(turn)
    if len(circle.weights):
        return _draw_by_weight(turn)
    choices = choose_bytes(turn.pool, count, turn.bits)
    for place in range(count):
        heard |= word_across(circle, first + place, turn) & bytes_equal(choices, 0)
        choices = count_bits(choices, nobody, ~nobody)
    return heard


@inline
def listen_in_words(turns: WordTurns, hear: Any) -> None:
    """Make the turns, in each of which hear(turn) gives a word that holds what the listeners take."""
    listening, people, word, bits, listeners, thoughts, pool, seen, rows, together = turns
    circle, nobody = listening.circle, np.uint64(0)
    tallied = circle.clique and len(circle.sources) == len(seen) <= smaller(MOST_CHOICES, 16 * len(people))
    tally, counts = local_words(LANES)[: LANES * tallied], repeat(0)
    if tallied:
        for person in range(len(seen)):
            counts = count_bits(counts, seen[person, word], nobody)
        store(tally, 0, counts)
    for turn in range(len(people)):
        person, value = people[turn], thoughts[turn]
        if circle.last[person] > circle.first[person]:
            heard = hear(WordTurn(listening, person, word, bits, listeners[turn], pool, seen, tally))
            value ^= (value ^ heard) & listeners[turn]
        if tallied and not together:
            store(tally, 0, count_bits(load(tally, 0), value, seen[person, word]))
        rows[person, word] = value


@inline
def value_across(ties: Neighbours, tie: int, places: np.ndarray, column: int) -> int:
    """A neighbour's value in a column, 0 or 1, as it is seen across a tie."""
    return (column >> places[ties.sources[tie]] & 1) ^ is_hostile(ties, tie)


@inline
def share_seen(
    ties: Neighbours, places: np.ndarray, person: int, without: int, column: int, value: int
) -> float:
    """The weighted share of a person's neighbours, bar one, who are seen with this value; 0 without any."""
    like = unlike = 0.0
    for tie in range(ties.first[person], ties.last[person]):
        if ties.sources[tie] != person and ties.sources[tie] != without:
            same = value_across(ties, tie, places, column) == value
            like += weight(ties, tie) * same
            unlike += weight(ties, tie) * (not same)
    return like / (like + unlike) if like else 0.0


@kernel
def _shares_by_ties(ties: Neighbours, places: Ints, person: int, shares: Floats) -> None:
    own = 1 << places[person]
    for column in range(len(shares)):
        shares[column] = (
            shares[column ^ own] if column & own else share_seen(ties, places, person, person, column, 1)
        )


@inline
def shares_up(ties: Neighbours, places: np.ndarray, person: int, shares: np.ndarray) -> None:
    """For each column, the chance that a neighbour who is drawn is seen at +1."""
    if ties.clique and 1 << len(ties.sources) == len(shares):
        for column in range(len(shares)):
            shares[column] = popcount(np.uint64(column & ~(1 << places[person]))) / (len(ties.sources) - 1)
    else:
        _shares_by_ties(ties, places, person, shares)


@inline
def sway_columns(
    listening: Listening, places: np.ndarray, person: int, chances: np.ndarray, force: Any
) -> None:
    """`on_columns`, for a rule by which a neighbour who differs wins with the probability `force` gives."""
    circle = listening.circle
    for column in range(len(chances)):
        own, swayed, total = column >> places[person] & 1, 0.0, 0.0
        for tie in range(circle.first[person], circle.last[person]):
            total += weight(circle, tie) * (circle.sources[tie] != person)
            if value_across(circle, tie, places, column) != own:
                swayed += weight(circle, tie) * force(listening, places, person, circle.sources[tie], column)
        chances[column] = 1 - swayed / total if own else swayed / total
