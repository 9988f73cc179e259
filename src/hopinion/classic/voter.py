"""The voter model, with noise, and with a panel in place of one neighbour."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from hopinion.classic.base.binary import (
    FREE,
    UP,
    Binary,
    BinaryState,
    seen_across,
    seen_in,
    update_spins,
    ups_in_clique,
)
from hopinion.classic.base.draws import speaker
from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.views import Floats2
from hopinion.kernels.neighbours import degree
from hopinion.kernels.streams import draw_uniform
from hopinion.parameters import Probability
from hopinion.rules import as_rule
from hopinion.rules.panel import AnyPanel
from hopinion.ties.network import Ties

_PANEL_OF_ONE = np.array([[0.0, 1.0], [0.0, 1.0]])


class VoterState(BinaryState):
    chances: Floats2  # of ending up, by one's own opinion and the number of the panel's members who are up


@inline
def _copy(state: VoterState, update: int, person: int) -> int:
    return seen_in(state, state.draws.heard[0, update]) ^ state.spins[person] ^ state.draws.noisy[update]


@kernel
def _update(state: VoterState, first: int, last: int) -> int:
    return update_spins(state, first, last, _copy, state.noise > 0 or len(state.ties.hostile) > 0)


@inline
def _ask_panel(state: VoterState, update: int, person: int) -> int:
    heard, own, ups = state.draws.heard, state.spins[person] & UP, 0
    if speaker(heard[0, update]) == person:
        return int(state.draws.noisy[update])
    for member in range(len(heard)):
        ups += seen_in(state, heard[member, update]) & UP
    chance = state.chances[own, ups]
    up = draw_uniform(state.stream) < chance if chance * (1 - chance) else chance == 1
    return own ^ up ^ state.draws.noisy[update]


@kernel
def _update_by_panel(state: VoterState, first: int, last: int) -> int:
    return update_spins(state, first, last, _ask_panel, True)


@inline
def _ups_seen(state: VoterState, person: int, in_clique: int) -> int:
    ties, ups = state.ties, 0
    if ties.clique:
        return in_clique - (state.spins[person] & UP)
    for tie in range(ties.first[person], ties.last[person]):
        ups += seen_across(state.spins, ties, tie)
    return ups


@kernel
def _is_frozen(state: VoterState) -> bool:
    if state.noise:
        return False
    in_clique, members = ups_in_clique(state), state.chances.shape[1] - 1
    for person in range(len(state.spins)):
        own, heard = state.spins[person] & UP, degree(state.ties, person)
        if heard and state.spins[person] & FREE:
            ups = _ups_seen(state, person, in_clique)
            fewest, most = members * (ups == heard), members * (ups > 0)  # that a panel can hold
            for drawn in range(fewest, most + 1):
                if state.chances[own, drawn] != own:
                    return False
    return True


def _voter_or_panel(value: Any) -> Any:
    if (rule := as_rule(value)) != "voter" and not isinstance(rule, AnyPanel):
        raise ValueError("must be voter, or a panel such as q_voter(3)")
    return rule


class Voter(Binary):
    """The voter model: copy a neighbour, or with probability `noise` take a fair random opinion.

    >>> hp.classic.Voter(people=10, start=[1] * 5 + [-1] * 5)
    """

    kind = "voter"
    only_draws_neighbours = True
    changeable = (*Binary.changeable, "noise", "rule")
    state_class = VoterState

    noise: Probability = 0.0
    """The probability that an update takes a fair random opinion instead of a neighbour's."""
    rule: Annotated[Any, PlainValidator(_voter_or_panel)] = "voter"
    """Whom to follow: voter (one neighbour), or a panel such as 'q_voter(3)' or 'majority(3)'."""

    @property
    def neighbours_drawn(self) -> int:  # type: ignore[override]
        return 1 if self.rule == "voter" else self.rule.draws

    def setting(self, ties: Ties) -> dict[str, Any]:
        plain = self.rule == "voter"
        return {
            "update": _update if plain else _update_by_panel,
            "is_frozen": _is_frozen,
            "chances": _PANEL_OF_ONE if plain else self.rule.chances,
            "noise": self.noise / 2,  # a fair opinion is the opposite of the result in half of the cases
        }
