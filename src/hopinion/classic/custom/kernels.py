"""A user's update and outcomes as kernels, each compiled once for all values of its parameters."""

import inspect
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types

from hopinion.classic.custom.around import Around
from hopinion.classic.custom.state import CustomState, fetch_batch
from hopinion.compiling.calls import inline
from hopinion.compiling.internals import global_compiler_lock
from hopinion.compiling.user_functions import BoundFunction, array_maker, compiled_kernel, unpacker
from hopinion.compiling.views import Floats
from hopinion.errors import InputError
from hopinion.runs.loop import had_consensus

UPDATE = "update"
_COPIES = "around.all copies"
_VALUES = {  # by the kind of the state's dtype
    "f": inline(lambda state: state.reals),
    "i": inline(lambda state: state.wholes),
    "b": inline(lambda state: state.truths),
}


class Compiled(NamedTuple):
    """A kernel, the dtype and axes of each parameter as it reads them, and the dtype of its value."""

    kernel: Any
    forms: dict[str, tuple[np.dtype, int]]
    returns: Any = None


_KNOWN: dict[Hashable, Compiled] = {}


def is_whole(value: Any) -> bool:
    """Whether a number or an array has no fractions."""
    return bool(np.all(value == np.trunc(np.asarray(value, float))))


def compile_function(
    role: str, function: Any, start: np.ndarray, values: Mapping[str, np.ndarray], first: int
) -> Compiled:
    """The `UPDATE`, or the outcome of this name. Its parameters begin at word `first` of `arguments`."""
    forms = tuple((name, value.ndim, _usual_dtype(value)) for name, value in values.items())
    with global_compiler_lock:
        bound = BoundFunction(function)
        asked = role, tuple(bound.key), start.dtype, start.ndim, forms, first
        if asked not in _KNOWN:
            _KNOWN[asked] = _Compilation(role, bound, start, values).result(first)
        return _KNOWN[asked]


def _usual_dtype(value: np.ndarray) -> np.dtype:
    return np.dtype(bool if value.ndim and value.dtype == bool else float)


class _Compilation:
    """Finds the types for which a function compiles.

    Parameters are floats, so that 1 and 0.5 share their code, and `around.all` gives the ties themselves.
    The function may need exceptions: a parameter that is a count or an index, or copies to write to.
    """

    def __init__(self, role: str, function: Any, start: np.ndarray, values: Mapping[str, np.ndarray]) -> None:
        self.role, self.values, self.function = role, values, function
        self.title = "the update" if role == UPDATE else f"the outcome {role!r}"
        self.state = types.Array(from_dtype(start.dtype), start.ndim, "C", readonly=role != UPDATE)
        self.values_of = _VALUES[start.dtype.kind]
        if function.code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            raise InputError(f"{self.title} must name each parameter, as Numba takes no * or ** arguments")

    def _forms(self, exceptions: set[str]) -> dict[str, tuple[np.dtype, int]]:
        return {
            name: (np.dtype(np.int64) if name in exceptions else _usual_dtype(value), value.ndim)
            for name, value in self.values.items()
        }

    def _parameters(self, exceptions: set[str]) -> tuple:
        return tuple(
            types.Array(from_dtype(dtype), axes, "C", readonly=True) if axes else from_dtype(dtype)
            for dtype, axes in self._forms(exceptions).values()
        )

    def _signature(self, exceptions: set[str]) -> tuple:
        fixed = (types.int64, Around(_COPIES in exceptions)) if self.role == UPDATE else ()
        return self.state, *fixed, *self._parameters(exceptions)

    def _failure(self, exceptions: set[str]) -> Exception | None:
        try:
            self.function.compiled.compile(self._signature(exceptions))
        except Exception as error:  # Numba raises errors of many classes
            return error
        return None

    def _fewest_exceptions(self) -> set[str]:
        if not (failure := self._failure(set())):
            return set()
        possible = [name for name, value in self.values.items() if _usual_dtype(value) == np.dtype(float)]
        possible.sort(key=lambda name: is_whole(self.values[name]))
        wholes = {name for name in possible if is_whole(self.values[name])}
        copies = {_COPIES} if self.role == UPDATE else set()
        for exceptions in (wholes | copies, {*possible} | copies):
            if not (failure := self._failure(exceptions)):
                break
        else:
            cause = self.function.explain(self._failure(wholes | copies) or failure)
            raise InputError(f"{self.title} cannot be compiled, {cause}")
        for name in (*copies, *possible):
            if name in exceptions and not self._failure(exceptions - {name}):
                exceptions = exceptions - {name}
        return exceptions

    def result(self, first: int) -> Compiled:
        exceptions = self._fewest_exceptions()
        function, signature = self.function.compiled, self._signature(exceptions)
        returned = types.unliteral(function.overloads[signature].signature.return_type)
        function.disable_compile()
        forms, unpack = self._forms(exceptions), unpacker(self._parameters(exceptions), first)
        parts = function, self.values_of, array_maker(self.state), unpack
        if self.role == UPDATE:
            if returned != types.none:
                raise InputError(
                    "the update must return nothing; write the new value, as in state[person] = 1"
                )
            return Compiled(_update_kernel(*parts, signature[2].maker()), forms)
        for kind, dtype in ((types.Boolean, bool), (types.Integer, np.int64), (types.Float, float)):
            if isinstance(returned, kind):
                return Compiled(_outcome_kernel(*parts, self.role), forms, dtype)
        raise InputError(f"{self.title} must always return one number, not {returned}")


def _update_kernel(
    function: Any, values_of: Callable, as_array: Callable, unpack: Callable, make_around: Callable
) -> Any:
    def update(state: CustomState, first: int, last: int) -> int:
        values, people, parameters = values_of(state), state.draws.people, unpack(state.arguments)
        array, around, heard = as_array(values), make_around(state), state.draws.heard
        witness, column, watched = state.witness, state.column, not had_consensus(state)
        if first == 0:
            fetch_batch(state)
        for place in range(first, last):
            person: Any = np.int64(people[place])
            if len(heard):
                state.pending, state.heard = person, heard[0, place]
            else:
                state.pending = -1
            function(array, person, around, *parameters)
            if values[witness, column] == values[0, column] and watched:
                last = place + 1
                break
        state.used = last
        return last

    return compiled_kernel(update)


def _outcome_kernel(
    function: Any, values_of: Callable, as_array: Callable, unpack: Callable, name: str
) -> Any:
    def outcome(state: CustomState, out: Floats) -> None:
        """An outcome of the user's own."""
        out[0] = function(as_array(values_of(state)), *unpack(state.arguments))

    outcome.__name__ = name
    return compiled_kernel(outcome)
