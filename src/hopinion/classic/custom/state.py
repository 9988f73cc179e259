"""One sample of a custom model, and the kernels that are the same for all such models."""

import random

import numpy as np

from hopinion.classic.base.draws import fetch_ties, is_large, speaker
from hopinion.classic.base.outcomes import CONSENSUS, consensus_step
from hopinion.classic.base.state import ClassicState
from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import fetch
from hopinion.compiling.views import Bools2, Floats, Floats2, Int32s, Ints, Ints2
from hopinion.kernels.streams import draw_below
from hopinion.runs.outcomes import Outcomes

LARGEST_WHOLE = 2**53  # starts, parameters and outcomes travel as floats

OUTCOMES = CONSENSUS + Outcomes()
OUTCOMES.add(float, "time")(consensus_step)


class CustomState(ClassicState):
    """While the witness differs from person 0 in one column, there is no consensus."""

    # The user's state, by person and column. Two of these three are empty.
    reals: Floats2
    wholes: Ints2
    truths: Bools2
    witness: int
    column: int
    pending: int  # the person whose first neighbour was drawn ahead and is not used yet, or −1
    heard: int  # that neighbour; see `Draws.heard`
    arguments: Ints  # the parameters of each function; see `user_functions.packed`

    # Weights as the user gave them, which `ties` may lack. All three are empty if there are none.
    offsets: Ints
    sources: Int32s
    weights: Floats
    ones: Floats  # by person


@inline
def _fill(values: np.ndarray, starts: np.ndarray) -> None:
    for person in range(len(values)):
        for column in range(values.shape[1]):
            values[person, column] = starts[person * values.shape[1] + column]


@kernel
def draw_start(state: CustomState) -> None:
    """It also seeds the generators that Numba keeps for each thread, as an update may use them."""
    _fill(state.reals, state.starts)
    _fill(state.wholes, state.starts)
    _fill(state.truths, state.starts)
    np.random.seed(draw_below(state.stream, 2**32))  # noqa: NPY002
    random.seed(draw_below(state.stream, 2**32))


@inline
def _fetch_row(state: CustomState, person: int) -> None:
    if len(state.reals):
        fetch(state.reals[person], 0)
    if len(state.wholes):
        fetch(state.wholes[person], 0)


@kernel
def fetch_batch(state: CustomState) -> None:
    """On a large network, start to bring what the next updates will read into the cache."""
    draws = state.draws
    for update in range(len(draws.people) if is_large(state.ties) else 0):
        _fetch_row(state, draws.people[update])
        if len(draws.heard):
            _fetch_row(state, speaker(draws.heard[0, update]))
        else:
            fetch_ties(state.ties, draws.people[update], state.ties.sources)


@inline
def _find_witness(state: CustomState, values: np.ndarray) -> bool:
    person = state.witness
    for _ in range(len(values)):
        for column in range(values.shape[1]):
            if values[person, column] != values[0, column]:
                state.witness, state.column = person, column
                return True
        person = person + 1 if person + 1 < len(values) else 0
    return False


@kernel
def has_consensus(state: CustomState) -> bool:
    return not (
        _find_witness(state, state.reals)
        or _find_witness(state, state.wholes)
        or _find_witness(state, state.truths)
    )


@inline
def _copy(values: np.ndarray, out: np.ndarray) -> None:
    for person in range(len(values)):
        for column in range(values.shape[1]):
            out[person * values.shape[1] + column] = values[person, column]


@OUTCOMES.add(dims=("person",))  # the job sets its type and its axes
@kernel
def opinion(state: CustomState, out: Floats) -> None:
    """Each person's state."""
    _copy(state.reals, out)
    _copy(state.wholes, out)
    _copy(state.truths, out)
    for place in range(len(out) if len(state.wholes) else 0):
        if abs(out[place]) >= LARGEST_WHOLE:
            raise OverflowError("a result cannot hold a state with whole numbers of 2^53 or more")
