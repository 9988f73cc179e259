"""`around`, through which a user's update draws neighbours and random numbers."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import (
    intrinsic,
    make_attribute_wrapper,
    models,
    overload,
    overload_method,
    register_model,
)

from hopinion.classic.base.draws import speaker
from hopinion.classic.custom.state import CustomState
from hopinion.compiling.arguments import Reference
from hopinion.compiling.calls import inline
from hopinion.compiling.checks import MERGED, is_abandoned
from hopinion.compiling.user_functions import array_maker
from hopinion.kernels.neighbours import degree, draw_tie
from hopinion.kernels.pulse import abandoned
from hopinion.kernels.streams import draw_uniform

_as_people = array_maker(types.Array(types.int32, 1, "C", readonly=True))
_as_weights = array_maker(types.Array(types.float64, 1, "C", readonly=True))


class Around(types.Type):
    """Its type, for Numba. For an update that writes to what `all` gives, that `copies` the ties."""

    has_pulse = True

    def __init__(self, copies: bool) -> None:
        self.copies = copies
        super().__init__("around" + " with copies" * copies)

    def maker(self) -> Any:
        """A compiled function that makes one from a sample's state."""

        @intrinsic
        def make(_: Any, state: Any) -> Any:
            def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
                return builder.insert_value(context.get_constant_undef(self), args[0], 0)

            return self(state), build

        return make


@register_model(Around)
class _AroundModel(models.StructModel):
    def __init__(self, manager: Any, kind: Around) -> None:
        super().__init__(manager, kind, [("state", Reference(CustomState))])


make_attribute_wrapper(Around, "state", "_state")


@inline
def _from_start(person: int, people: int) -> np.int64:
    if not -people <= person < people:
        raise IndexError("around was asked about a person who does not exist")
    return np.int64(person + people if person < 0 else person)


# Numba wants each of these to have the very signature of the function that it returns.
@overload_method(Around, "random", jit_options=MERGED)
def _random(around):  # type: ignore[no-untyped-def]
    return lambda around: draw_uniform(around._state.stream)


@overload_method(Around, "draw", jit_options=MERGED)
def _draw(around, person):  # type: ignore[no-untyped-def]
    def draw(around, person):  # type: ignore[no-untyped-def]
        state, ties = around._state, around._state.ties
        listener = _from_start(person, len(ties.first))
        if listener == state.pending:
            state.pending = -1
            return -1 if speaker(state.heard) == listener else speaker(state.heard)
        if not degree(ties, listener):
            return -1
        return np.int64(ties.sources[draw_tie(state.stream, ties, listener)])

    return draw if isinstance(person, types.Integer) else None


@overload_method(Around, "_heard", jit_options=MERGED)
def _heard(around, person):  # type: ignore[no-untyped-def]
    def heard(around, person):  # type: ignore[no-untyped-def]
        state, ties = around._state, around._state.ties
        listener = _from_start(person, len(ties.first))
        if len(state.offsets):
            first, last = state.offsets[listener], state.offsets[listener + 1]
            return _as_people(state.sources[first:last]), _as_weights(state.weights[first:last])
        listed = ties.sources[ties.first[listener] : ties.last[listener]]
        people, ones = _as_people(listed), _as_weights(state.ones[0 : degree(ties, listener)])
        if len(ties.weights):  # of contacts, which differ from step to step
            return people, _as_weights(ties.weights[ties.first[listener] : ties.last[listener]])
        if not ties.clique:
            return people, ones
        others = np.empty(len(ones), np.int32)
        for place in range(len(others)):
            others[place] = listed[place + (listed[place] >= listener)]
        people = others
        return people, ones

    return heard


@overload_method(Around, "all", jit_options=MERGED)
def _all(around, person):  # type: ignore[no-untyped-def]
    def copied(around, person):  # type: ignore[no-untyped-def]
        people, weights = around._heard(person)
        return people.copy(), weights.copy()

    if not isinstance(person, types.Integer):
        return None
    return copied if around.copies else lambda around, person: around._heard(person)


@overload(is_abandoned, jit_options=MERGED)
def _is_abandoned(argument, _):  # type: ignore[no-untyped-def]
    return lambda argument, _: abandoned(argument._state.pulse)
