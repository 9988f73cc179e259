"""What makes two values the same for a study, and short names for that."""

import ast
import hashlib
import inspect
import json
import linecache
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any

from hopinion.parameters import Parameters, same
from hopinion.runs.provenance import encode
from hopinion.runs.tables import ROW_FIELDS, is_column


def digest(data: Any) -> str:
    """Sixteen hexadecimal digits that stand for JSON data, in which 2.0 is 2."""
    text = json.dumps(json.loads(json.dumps(data), parse_float=_shortest), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _shortest(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def essence(value: Any) -> Any:
    """A value as JSON data, with a digest of the source of each function in it.

    Parameters at their defaults are left out, so that a class may gain one. So are the rows of a table, as
    each point needs others.
    """
    return encode(_essential(value), {})


def _essential(value: Any) -> Any:
    if isinstance(value, Parameters):
        names = type(value).model_fields.keys() - at_default(value)
        if is_column(value):
            names -= {*ROW_FIELDS}
        return {"kind of": value.kind} | {name: _essential(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {key: _essential(item) for key, item in value.items()}
    return {"function": value, "source": digest(_source(value))} if callable(value) else value


def at_default(parameters: Parameters) -> set[str]:
    """The names of those that have their default values."""
    fields = type(parameters).model_fields
    return {name for name, field in fields.items() if same(getattr(parameters, name), field.default)}


def has_function(data: Any) -> bool:
    """Whether there is a function within an `essence` or an encoded value."""
    return '"$": "function"' in json.dumps(data)


def _source(function: Any) -> list[str]:
    """Its text without comments, if Python has that. What it reads or calls is left to `recheck`."""
    function = inspect.unwrap(function.func if isinstance(function, partial) else function)
    if code := getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None):
        linecache.checkcache(code.co_filename)
        with suppress(SyntaxError):
            tree = ast.parse("".join(linecache.getlines(code.co_filename)))
            return list(map(ast.unparse, _definitions(tree, code)))
    return []


def _definitions(tree: ast.AST, code: CodeType) -> Sequence[ast.AST]:
    """inspect.getsource would give a lambda's whole line, with the other arguments of the sweep in it."""
    nodes = list(ast.walk(tree))
    if code.co_name == "<lambda>":
        places = {(line, column) for line, _, column, end in code.co_positions() if end}
        lambdas = [node for node in nodes if isinstance(node, ast.Lambda)]
        return [node for node in lambdas if (node.body.lineno, node.body.col_offset) in places]
    named = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == code.co_name]
    # The nearest, as lines may have moved since the file was imported.
    return sorted(named, key=lambda node: abs(node.lineno - code.co_firstlineno))[:1]
