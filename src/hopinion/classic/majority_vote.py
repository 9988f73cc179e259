"""The model of de Oliveira, "Isotropic majority-vote model on a square lattice"."""

from typing import Any

import numpy as np

from hopinion.classic.base.binary import (
    FREE,
    UP,
    Binary,
    BinaryState,
    seen_across,
    update_spins,
    ups_in_clique,
)
from hopinion.classic.base.draws import fetch_ties, is_large
from hopinion.compiling.calls import inline, kernel
from hopinion.kernels.neighbours import degree, weight
from hopinion.kernels.streams import draw_word
from hopinion.parameters import Probability
from hopinion.ties.network import Ties

_ROUNDING = 2.0**-42  # a weighted sum within this share of its terms is zero, as is 0.1 + 0.2 − 0.3


class MajorityVoteState(BinaryState):
    in_clique: int  # the members of a clique who are up


@inline
def _lead(state: MajorityVoteState, person: int) -> int:
    """A number with the sign of the weighted sum of all that a person sees."""
    ties, ups = state.ties, 0
    if ties.clique:
        return 2 * (state.in_clique - (state.spins[person] & UP)) - degree(ties, person)
    if len(ties.weights) or len(ties.hostile):
        lead = total = 0.0
        for tie in range(ties.first[person], ties.last[person]):
            lead += weight(ties, tie) * (2 * seen_across(state.spins, ties, tie) - 1)
            total += weight(ties, tie)
        return int(lead > _ROUNDING * total) - int(lead < -_ROUNDING * total)
    for other in ties.sources[ties.first[person] : ties.last[person]]:
        ups += state.spins[other] & UP
    return 2 * ups - degree(ties, person)


@inline
def _follow_majority(state: MajorityVoteState, update: int, person: int) -> Any:
    own, noisy = state.spins[person] & UP, np.int64(state.draws.noisy[update])
    if not degree(state.ties, person):
        return noisy
    coin = np.int64(draw_word(state.stream) >> np.uint64(63))  # it decides only if the lead is 0
    flip = own ^ (_lead(state, person) + coin > 0) ^ noisy
    if state.ties.clique:
        state.in_clique += flip * (state.spins[person] >> 1) * (1 - 2 * own)
    return flip


@kernel
def _update(state: MajorityVoteState, first: int, last: int) -> int:
    state.in_clique = ups_in_clique(state)
    if is_large(state.ties):
        for person in state.draws.people[first:last]:
            fetch_ties(state.ties, person, state.ties.sources)
    return update_spins(state, first, last, _follow_majority, True)


@kernel
def _is_frozen(state: MajorityVoteState) -> bool:
    if state.noise:
        return False
    state.in_clique = ups_in_clique(state)
    for person in range(len(state.spins)):
        opinion = 2 * (state.spins[person] & UP) - 1
        if state.spins[person] & FREE and degree(state.ties, person) and opinion * _lead(state, person) <= 0:
            return False
    return True


class MajorityVote(Binary):
    """The majority-vote model: side with most of one's neighbours, or with probability `q` against them.

    All neighbours count, by weight, and a fair coin breaks a tie.

    >>> hp.classic.MajorityVote(ties="lattice(32)", q=0.075)
    """

    kind = "majority_vote"
    changeable = (*Binary.changeable, "q")
    state_class = MajorityVoteState
    neighbours_drawn = 0

    q: Probability = 0.1
    """The probability that an update goes against the majority of the neighbours."""

    def setting(self, ties: Ties) -> dict[str, Any]:
        return {"update": _update, "is_frozen": _is_frozen, "noise": self.q}
