"""Short names for data, and for what users' functions do.

A result stores a function by name only. Its fingerprint tells whether it was edited since, in which case its
new samples must not join the old ones.
"""

import dis
import hashlib
import json
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from hopinion.parameters import Parameters


def digest(data: Any) -> str:
    """Sixteen hexadecimal digits that stand for JSON data, in which 2.0 is 2."""
    text = json.dumps(json.loads(json.dumps(data), parse_float=_shortest), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _shortest(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def fingerprints(value: Any) -> list[str]:
    """One digest for each function within a value: of its code, and of the values and functions it uses."""
    if isinstance(value, Parameters):
        value = {name: getattr(value, name) for name in type(value).model_fields}
    if isinstance(value, Mapping):
        return [found for key in sorted(value, key=str) for found in fingerprints(value[key])]
    return [digest(_outline(value, {}))] if callable(value) else []


def _outline(value: Any, seen: dict[int, tuple[Any, str]]) -> str:
    """Text that is the same in every process for the same value. `seen` ends cycles, and keeps ids in use."""
    if value is None or isinstance(value, str | bytes | int | float | complex | range | np.generic):
        return repr(value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if id(value) not in seen:
        seen[id(value)] = value, "itself"
        parts = [_outline(part, seen) for part in _parts(value)]
        seen[id(value)] = value, digest(sorted(parts) if isinstance(value, set | frozenset) else parts)
    return seen[id(value)][1]


def _parts(value: Any) -> Iterator[Any]:
    """What decides how a value acts."""
    if isinstance(value, Parameters):
        yield from (value.kind, *(getattr(value, name) for name in type(value).model_fields))
    elif isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list | tuple | set | frozenset | np.ndarray):
        yield from value
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, FunctionType) and not _is_installed(value.__code__.co_filename):
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__, dict(_inputs(value)))
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif hasattr(value, "__wrapped__"):  # compiled or cached
        yield value.__wrapped__
    elif isinstance(value, type) and _is_users(sys.modules.get(value.__module__)):
        yield value.__bases__
        yield {name: part for name, part in vars(value).items() if name[0] != "_" or callable(part)}
    elif hasattr(value, "__qualname__") or isinstance(value, np.ufunc):
        yield value.__name__
    elif isinstance(value, property):
        yield value.fget
    else:
        yield from (type(value), _state(value))


def _state(value: Any) -> Any:
    """What pickling would keep of an object, without its caches."""
    try:
        _, arguments, state, items, pairs = (*value.__reduce_ex__(2), None, None, None)[:5]
        if isinstance(state, dict):
            cached = {name for name in state if isinstance(getattr(type(value), name, 0), cached_property)}
            state = {name: part for name, part in state.items() if name not in cached and name[:2] != "__"}
        return arguments, state, list(items or ()), list(pairs or ())
    except Exception:  # what cannot be pickled, such as an open file, is known by its type alone
        return None


def _inputs(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The outer variables that a function reads. Those that it fills, such as a log, are no input."""
    instructions = list(_instructions(function.__code__))
    outer = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # an empty cell
            outer[name] = cell.cell_contents
    read = {
        step.argval
        for step, following in pairwise(instructions)
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME") and following.argval != "append"
    }
    stores = {(step.opname, step.argval) for step in instructions if step.opname.startswith("STORE")}
    filled = {name for name in read if ("STORE_GLOBAL", name) in stores}
    filled |= {name for name in function.__code__.co_freevars if ("STORE_DEREF", name) in stores}
    attributes = sorted({step.argval for step in instructions if step.opname in ("LOAD_ATTR", "LOAD_METHOD")})
    for name in sorted((read - filled) & outer.keys()):
        yield name, outer[name]
        if isinstance(module := outer[name], ModuleType) and _is_users(module):
            yield from ((f"{name}.{part}", vars(module)[part]) for part in attributes if part in vars(module))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_users(module: ModuleType | None) -> bool:
    path = getattr(module, "__file__", None)
    return not _is_installed(path) if path else getattr(module, "__name__", "") == "__main__"


def _is_installed(path: str) -> bool:
    """Whether the file belongs to Python, a library or hopinion, whose functions are known by name."""
    own = f"{Path(__file__).parents[1]}{os.sep}"
    return "-packages" in path or path.startswith((sysconfig.get_path("stdlib"), own, "<frozen"))
