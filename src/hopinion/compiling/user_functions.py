"""Users' plain functions in compiled code: what they refer to, how they are called, and why they fail.

Numba takes a global for a constant, and keeps the value that it first saw. So it is given a copy of the
function that is bound to the present values, and code is used again only while its `key` stays the same.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, is_jitted

from hopinion.compiling.calls import Kernel, _prototype
from hopinion.compiling.checks import MERGED, checked, place_in_words
from hopinion.compiling.internals import cgutils
from hopinion.compiling.views import WORD

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "numba", "networkx", "pandas", "hopinion"}
_HINTS = {
    r"Cannot modify readonly|>>> setitem\(readonly|is read-only": "it writes to an array that may only be "
    "read. Only the update may write, and only to the state and to arrays that it makes",
    r"RandomGenerator|RandomState'>|random\.Random'>": "it uses a generator of its own. Use around.random(), "
    "or np.random.normal() and the like, which the seed fixes",
    r"STORE_(?:GLOBAL|DEREF)": "it sets a variable outside itself. Keep all that changes in the state",
    r">>> setitem\(array.*, Tuple\([^()]*(\(\w*\)[^()]*)*\)\)\n": "the numbers in a row must have one type. "
    "Write 1.0 for 1, or set each column by itself",
    "IMPORT_NAME": "it imports a module. Do that at the top of the file",
    r"of type around|>>> \w+\(around": "around has only draw(person), all(person) and random()",
    r"Tuple\(array\(int32, 1d, C\), array\(float64": "around.all gives two arrays. Write "
    "others, weights = around.all(person)",
}


def plain(function: Any) -> Any:
    """The Python function, also if the user has compiled it."""
    return function.py_func if is_jitted(function) else function


def _is_own(value: Any) -> bool:
    """Whether it is a function or a module of the user's, and not one that Numba may know."""
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return isinstance(value, FunctionType | ModuleType) and str(home).split(".")[0] not in _LIBRARIES


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


class BoundFunction:
    """A function that is bound to the present values of all that it refers to, its helpers included."""

    def __init__(self, function: FunctionType) -> None:
        self.code, self.files = function.__code__, set[str]()
        self.key: list[Any] = []  # it is equal for two functions only if they compile alike
        self._copies: dict[Any, Any] = {}
        self.compiled = self._function(function, is_helper=False)

    def _function(self, function: FunctionType, is_helper: bool = True) -> Any:
        code, names = function.__code__, _names(function.__code__)
        self.files.add(code.co_filename)
        self.key.append((code, code.co_filename))
        if not is_helper:  # all its arguments are given by position
            code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, {}, closure=cells)
        if is_helper:  # Numba reads the defaults at once
            copy.__defaults__ = self._value(function.__defaults__, names)
            copy.__kwdefaults__ = self._named(function.__kwdefaults__ or {}, {*code.co_varnames})
        is_recursive = code.co_name in (*names, *code.co_freevars)
        self._copies[function] = checked(copy, merged=is_helper and not is_recursive)
        copy.__globals__.update(self._named(function.__globals__, names))
        for cell, given in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self._value(given.cell_contents, names)
        return self._copies[function]

    def _named(self, values: dict[str, Any], names: set[str], within: tuple = ()) -> dict[str, Any]:
        """Those of the values that have one of the names."""
        found = tuple(sorted(names & values.keys()))
        self.key.append(found)
        return {name: self._value(values[name], names, within) for name in found}

    def _value(self, value: Any, names: set[str], within: tuple = ()) -> Any:
        """What stands for a value in the copy. Of the user's modules, only the `names` are taken."""
        if isinstance(value, np.ndarray):
            self.key.append((value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()))
            return value.copy()
        if isinstance(value, list | tuple):  # Numba takes no list for a constant
            self.key.append((type(value), len(value)))
            return getattr(value, "_make", tuple)(self._value(item, names, within) for item in value)
        if not _is_own(own := plain(value)) or own in within:
            is_scalar = isinstance(value, int | float | complex | str | np.generic)
            self.key.append((type(value), repr(value)) if is_scalar else id(value))  # the copy keeps it alive
            return value
        if isinstance(own, ModuleType):
            module = ModuleType(own.__name__)
            vars(module).update(self._named(vars(own), names, (*within, own)))
            return module
        if own not in self._copies:
            return self._function(own)
        self.key.append(("again", list(self._copies).index(own)))
        return self._copies[own]

    def explain(self, error: Exception) -> str:
        """Where and why Numba failed, from its pages of text."""
        text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
        hints = (hint for pattern, hint in _HINTS.items() if re.search(pattern, text))
        return f"at {place_in_words(*next(self._places(error, text)))}: {next(hints, None) or _cause(text)}"

    def _places(self, error: Exception, text: str) -> Iterator[tuple[str, int]]:
        if (place := getattr(error, "loc", None)) and place.filename in self.files:
            yield place.filename, place.line
        for file, line in re.findall(r" (?:at|Raised from) (.+) \((\d+)\)", text):
            if file in self.files:
                yield file, int(line)
        yield self.code.co_filename, self.code.co_firstlineno


def _cause(text: str) -> str:
    if call := re.search(r">>> (.*)", text):
        cause = f"Numba has no {call[1]}"
    elif name := re.search(r"Untyped global name '(\w+)'.*?(<class .*>)", text):
        cause = f"Numba cannot use {name[1]}, which is of {name[2].strip('<>')}"
    elif name := re.search(r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'", text):
        cause = f"Numba has no {name[2]}.{name[1]}"
    else:
        cause = next((line for line in text.splitlines() if line.strip() and "pipeline" not in line), "")
    return re.sub(r"\s+", " ", cause).strip()[:200]


def compiled_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that is compiled now, may allocate, and is not kept on disk, as it calls a user's code."""
    kernel = Kernel(function)
    entry: Any = kernel.entry
    entry.compiled = numba.njit(entry.signature, **MERGED)(function)
    result = entry.compiled.overloads[entry.signature.args]
    entry._place.value = result.library.get_pointer_to_function(result.fndesc.mangled_name)
    entry._loaded = _prototype(entry.signature)(entry._place.value)
    return kernel


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    strides = [WORD(context.get_abi_sizeof(item))]
    for size in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], size))
    data = builder.bitcast(data, item.as_pointer())
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


def array_maker(kind: Any) -> Any:
    """A compiled function that makes an array of this type from a view, whose further axes have length 1."""

    @intrinsic
    def as_array(_: Any, view: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            shape = [builder.extract_value(args[0], [1, axis]) for axis in range(kind.ndim)]
            return _array(context, builder, kind, builder.extract_value(args[0], 0), shape)

        return kind(view), build

    return as_array


def packed(arrays: list[np.ndarray]) -> np.ndarray:
    """The address and then the shape of each array. The caller must keep them alive."""
    return np.array([word for array in arrays for word in (array.ctypes.data, *array.shape)], np.int64)


def unpacker(kinds: tuple, first: int) -> Any:
    """A compiled function that reads a tuple of these types from word `first` of what was `packed`."""

    @intrinsic
    def unpack(_: Any, words: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start, place, values = builder.extract_value(args[0], 0), first, []
            for kind in kinds:
                count = 1 + getattr(kind, "ndim", 0)
                address, *shape = (builder.load(cgutils.gep(builder, start, place + i)) for i in range(count))
                item = context.get_data_type(getattr(kind, "dtype", kind))
                data, place = builder.inttoptr(address, item.as_pointer()), place + count
                values.append(_array(context, builder, kind, data, shape) if shape else builder.load(data))
            return context.make_tuple(builder, signature.return_type, values)

        return types.Tuple(kinds)(words), build

    return unpack
