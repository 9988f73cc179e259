"""What decides how a user's function acts: its source, and the values that it is bound to.

Those are a partial's arguments, its defaults, its closure, and the globals that it names. The user's other
functions among them are followed in turn. What this cannot see, such as a file, is left to `recheck`.
"""

import ast
import hashlib
import inspect
import linecache
import os
import site
import sysconfig
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from datetime import date, timedelta
from enum import Enum
from functools import lru_cache, partial
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from hopinion.parameters import Parameters

_LIBRARIES = tuple(
    os.path.join(folder, "")  # noqa: PTH118, as Path drops the last separator
    for folder in (
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
        str(Path(__file__).parents[1]),
    )
)
_SIMPLE = None | str | bytes | Number | range | slice | PurePath | Enum | date | timedelta | np.generic
_CHANGING_METHODS = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}


def fingerprint(function: Any) -> str:
    """A digest of a function's source and of the values that it is bound to, which may be private."""
    names: set[str] = set()
    while True:  # one function may use an attribute of an object that another function names
        count, found = len(names), _digest(function, names, {})
        if len(names) == count:
            return found[:16]


def _digest(value: Any, names: set[str], seen: dict[int, tuple[Any, str]]) -> str:
    """A digest of any value, and of all that it holds.

    Of a module or an object, only the attributes in `names` count. Each function adds the names that it uses.
    """
    if isinstance(value, _SIMPLE):
        return repr(value)
    if id(value) not in seen:
        seen[id(value)] = value, "itself"  # holding the value keeps its id from being used again
        if isinstance(value, FunctionType) and _is_own(value.__code__.co_filename):
            names |= _names(value.__code__)
        parts = [_digest(part, names, seen) for part in _parts(value, names)]
        text = repr(sorted(parts) if isinstance(value, Set) else parts)
        seen[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()
    return seen[id(value)][1]


def _parts(value: Any, names: Set[str]) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            return value.shape, value.tolist()
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, list | tuple | Set):
        return value
    if isinstance(value, Parameters):
        return type(value).__name__, *value
    if isinstance(value, partial):
        return value.func, value.args, sorted(value.keywords.items())
    if inspect.ismethod(value):
        return value.__func__, value.__self__
    if isinstance(value, property):
        return (value.fget,)
    if isinstance(value, FunctionType):
        return _parts_of_function(value)
    if isinstance(value, ModuleType) and not _is_own(vars(value).get("__file__")):
        return (value.__name__,)
    return _parts_of_table(value) or _parts_of_object(value, names)


def _parts_of_table(value: Any) -> tuple:
    """The content of a table of pandas or xarray, a NetworkX graph or a sparse matrix."""
    match type(value).__module__.split(".")[0]:
        case "pandas" if hasattr(value, "to_numpy"):
            return tuple(np.asarray(part) for part in (value, *getattr(value, "axes", ())))
        case "xarray" if hasattr(value, "to_dict"):
            return (value.to_dict(data="array"),)
        case "networkx" if hasattr(value, "adjacency"):
            return list(value.nodes(data=True)), list(value.adjacency())
        case "scipy" if hasattr(value, "tocoo"):
            return value.shape, (entries := value.tocoo()).row, entries.col, entries.data
    return ()


def _parts_of_object(value: Any, names: Set[str]) -> list:
    # A decorator such as `cache` or `njit` keeps the function in __wrapped__.
    wanted = sorted({*names, "__call__", "__wrapped__"})
    found = [(name, inspect.getattr_static(value, name, None)) for name in wanted]
    named = inspect.isroutine(value) or isinstance(value, type | np.ufunc)
    title = getattr(value, "__name__", "") if named else type(value).__name__
    return [title, *((name, part) for name, part in found if part is not None)]


def _parts_of_function(function: FunctionType) -> list:
    code, bound = function.__code__, {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # an empty cell
            bound[name] = cell.cell_contents
    if not _is_own(code.co_filename):
        return [function.__qualname__, bound]
    definitions = _definitions(code)
    nodes = [node for definition in definitions for node in ast.walk(definition)]
    # The compiler lists attributes among the names, and `sample.step` does not name a global `step`.
    used = {node.id for node in nodes if isinstance(node, ast.Name)} if nodes else function.__globals__.keys()
    bound = {
        name: function.__globals__[name] for name in _names(code) & used & function.__globals__.keys()
    } | bound
    source: list = [*map(ast.unparse, definitions)] or [*map(_compiled_form, _nested(code))]
    values = sorted((name, bound[name]) for name in bound.keys() - set(_changed_by(nodes)))
    return [source, function.__defaults__, function.__kwdefaults__, values]


def _is_own(file: str | None) -> bool:
    """Whether code is the user's, and not a library's."""
    return file is not None and not file.startswith((*_LIBRARIES, "<frozen"))


def _changed_by(nodes: list[Any]) -> Iterator[str]:
    """The variables that a function itself changes. A counter, a log or a cache is no part of a study."""
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):
            yield from {*node.names} & {name.id for name in nodes if _is_written(name, ast.Name)}
        elif _is_written(node, ast.Subscript | ast.Attribute) and isinstance(node.value, ast.Name):
            yield node.value.id
        elif isinstance(node, ast.Attribute) and node.attr in _CHANGING_METHODS:
            yield getattr(node.value, "id", "")


def _is_written(node: Any, kind: Any) -> bool:
    return isinstance(node, kind) and not isinstance(node.ctx, ast.Load)


def _names(code: CodeType) -> frozenset[str]:
    return frozenset(name for inner in _nested(code) for name in inner.co_names)


def _nested(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions and comprehensions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _compiled_form(code: CodeType) -> tuple:
    """What stands for the source where Python has not kept it, as at the prompt."""
    return code.co_code, code.co_names, [part for part in code.co_consts if not isinstance(part, CodeType)]


def _definitions(code: CodeType) -> list[ast.AST]:
    """inspect.getsource would give a lambda's whole line, with the other arguments of the sweep in it."""
    linecache.checkcache(code.co_filename)
    nodes = _functions_in("".join(linecache.getlines(code.co_filename)))
    if code.co_name == "<lambda>":
        places = {(line, column) for line, _, column, end in code.co_positions() if end}
        lambdas = [node for node in nodes if isinstance(node, ast.Lambda)]
        return [node for node in lambdas if (node.body.lineno, node.body.col_offset) in places]
    named = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == code.co_name]
    # The nearest, as lines may have moved since the file was imported.
    return [*sorted(named, key=lambda node: abs(node.lineno - code.co_firstlineno))[:1]]


@lru_cache(16)
def _functions_in(text: str) -> list[ast.AST]:
    with suppress(SyntaxError):
        return [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Lambda | ast.FunctionDef)]
    return []
