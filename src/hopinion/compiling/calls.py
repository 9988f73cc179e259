"""The two kinds of compiled function, and calls between them and Python.

A `kernel` is compiled by itself, when it is first called, and Numba keeps it on disk. Python and other
kernels reach it through its address. So a model is put together from kernels as it runs, and compiles only
those that it uses. An `inline` function is merged into each kernel that calls it. Compiled code cannot
allocate memory, and does not hold the GIL.
"""

import ctypes
import inspect
import threading
from collections.abc import Callable, Iterator
from functools import cache, update_wrapper
from typing import Any, TypeVar, cast

from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from hopinion.compiling import internals
from hopinion.compiling.arguments import Hook, Reference, type_of, view_of, words_of
from hopinion.compiling.internals import call_through, global_compiler_lock
from hopinion.compiling.views import WORD, View

Function = TypeVar("Function", bound=Callable[..., Any])

_C_TYPES: dict[Any, Any] = {
    types.float64: ctypes.c_double,
    types.boolean: ctypes.c_bool,
    types.uint64: ctypes.c_uint64,
}
_failure = threading.local()  # what Python code has raised beneath this thread's kernel


@cache
def _prototype(signature: Any) -> Any:
    return internals.prototype(*_c_types(signature.args))


def _c_types(kinds: Any) -> Iterator[Any]:
    for kind in kinds:
        if isinstance(kind, types.BaseTuple):
            yield from _c_types(kind)
        else:
            yield from [_C_TYPES.get(kind, ctypes.c_int64)] * (1 + kind.ndim if isinstance(kind, View) else 1)


class Entry:
    """The place through which a function is called. At first it leads to Python's `answer`."""

    def __init__(self, signature: Any, answer: Callable[..., int]) -> None:
        def guarded(*words: Any) -> int:
            try:
                return answer(*words)
            except BaseException as error:
                _failure.error = error  # the kernels return at once, and the caller of the first raises it
                return internals.FAILED

        self.signature, self._guarded = signature, _prototype(signature)(guarded)
        # `ctypes.cast` would make a cycle, which keeps all that `answer` refers to until it is collected.
        self._place = ctypes.c_void_p.from_buffer_copy(self._guarded)
        self.address = ctypes.addressof(self._place)


def callback(function: Callable[[], Any], signature: Any) -> Entry:
    """An entry that calls Python with no arguments, and returns nothing."""

    def answer(*_: Any) -> int:
        function()
        return 0

    return Entry(signature, answer)


class _Compiled(Entry):
    """A kernel for one set of types."""

    def __init__(self, function: Callable[..., Any], signature: Any) -> None:
        super().__init__(signature, lambda *words: self.loaded()(*words))
        self.function, self.kinds, self._loaded = function, signature.args, None
        self.name = f"{function.__module__}.{function.__qualname__}{signature}"
        llvm.add_symbol(f"entry of {self.name}", self.address)

    def loaded(self) -> Any:
        if self._loaded is None:
            with global_compiler_lock:
                if self._loaded is None:
                    self._place.value = internals.address_of(self.function, self.signature, self.name)
                    self._loaded = _prototype(self.signature)(self._place.value)
        return self._loaded


class Kernel:
    """See `kernel`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        *self.kinds, self.returned = map(type_of, function.__annotations__.values())
        self._for_types = cache(lambda kinds: _Compiled(function, self.returned(*kinds)))
        self._typed, self._returned = None not in self.kinds, _C_TYPES.get(self.returned, ctypes.c_int64)
        if self._typed:
            self.entry = self._for_types(tuple(self.kinds))

    def __reduce__(self) -> str:
        """It is copied and pickled by name, as a function is."""
        return vars(self)["__qualname__"]

    def _for_arrays(self, values: tuple) -> _Compiled:
        pairs = zip(values, self.kinds, strict=True)
        return self._for_types(tuple([kind or view_of(value.dtype, value.ndim) for value, kind in pairs]))

    def __call__(self, *values: Any) -> Any:
        compiled = self.entry if self._typed else self._for_arrays(values)
        returned, error = self._returned(), ctypes.c_void_p()
        words = [ctypes.addressof(returned), ctypes.addressof(error)]
        for value, kind in zip(values, compiled.kinds, strict=True):
            words += words_of(value, kind)
        status = compiled.loaded()(*words)
        if status not in internals.FINE:
            if "error" in vars(_failure):
                raise vars(_failure).pop("error")
            internals.raise_error(status, error.value)
        return None if self.returned is types.none else returned.value


@cache
def entry_for(kernel: Kernel, hook: Hook, record: type) -> Entry:
    """The entry of a kernel, if it takes what a hook gives it. The hook's `Any` is a record of this class."""
    name, signature = vars(kernel)["__name__"], hook.signature
    if (len(kernel.kinds), kernel.returned) != (len(signature.args), signature.return_type):
        raise TypeError(f"the kernel {name!r} does not fit a hook with the signature {signature}")
    for declared, wanted in zip(signature.args, kernel.kinds, strict=True):
        given = Reference(record) if declared == Reference() else declared
        if given != wanted and not (type(given) is Reference and given.can_convert_to(None, wanted)):
            raise TypeError(f"the kernel {name!r} reads a {wanted}, not a {given}")
    return kernel.entry


def kernel(function: Function) -> Function:
    """Compile a function by itself. Annotations give its types: numbers, views, records, hooks, and
    named tuples of these.

    Only Python may call one that has a plain `np.ndarray`; it is compiled for each dtype that it is given.
    """
    compiled = Kernel(function)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"entry of {compiled.entry.name}"
        place = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, WORD, name)
        return call_through(context, builder, place, signature, args)

    def typer(*kinds: Any) -> Any:
        return compiled.entry.signature

    typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(compiled)(lambda context: typer)
    lower_builtin(compiled, types.VarArg(types.Any))(lower)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Let compiled code call a function, whose types follow from the call. For Python it stays as it is."""
    return internals.register_inline(function)
