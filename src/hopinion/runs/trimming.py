"""A result keeps only its own people's rows of a table of people, as the other rows may be private."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import Parameters
from hopinion.runs.provenance import SCALAR, decode, encode

ROW_FIELDS = ("cells", "trimmed")


def is_column(value: Any) -> bool:
    """Whether it is a `ties.column`, which stands above this module."""
    return hasattr(type(value), "needed_by")


def tables_in(value: Any) -> Iterator[Any]:
    """The columns of tables within a model, a plan or a value."""
    if is_column(value):
        if value.from_table:
            yield value
    elif isinstance(value, Parameters | Mapping):
        for part in _parts(value).values():
            if not isinstance(part, SCALAR):  # a mapping may have a million
                yield from tables_in(part)


def _parts(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, Mapping):
        return value
    return {name: vars(value)[name] for name in value.__pydantic_fields__}


def trimmed(value: Any, models: Sequence[Any]) -> Any:
    """A model, a plan or a value, without the rows of people who are in none of these models."""
    if not any(tables_in(value)):
        return value
    if is_column(value):
        # Until it is told, a model's default number of people does not count as settled.
        return reduce(_joined, (value.needed_by(model.replace(people=model.people)) for model in models))
    parts = {name: trimmed(part, models) for name, part in _parts(value).items() if any(tables_in(part))}
    return value.replace(**parts) if isinstance(value, Parameters) else {**value, **parts}


def rows_of(column: Any, *, gaps: bool = False) -> dict[str, Any]:
    """The cells by label. With `gaps`, also None for those who are known to have no value."""
    rows = json.loads(column.cells.tobytes())
    return {label: cell for label, cell in rows.items() if gaps or cell is not None}


def _joined(one: Any, other: Any) -> Any:
    rows, more = rows_of(one, gaps=True), rows_of(other, gaps=True)
    for label, cell in more.items():
        if rows.setdefault(label, cell) != cell:
            raise InputError(f"its table has another {one.name!r} for {label!r}")
    cells = np.frombuffer(json.dumps(rows, sort_keys=True).encode(), np.uint8)
    return one.replace(cells=cells, trimmed=one.trimmed and other.trimmed)


def with_rows_of(data: Any, other: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Encoded data whose tables have gained the rows of those at the same places in other data."""
    if isinstance(data, list) and isinstance(other, list) and len(data) == len(other):
        return [with_rows_of(*pair, arrays) for pair in zip(data, other, strict=True)]
    if not (isinstance(data, dict) and isinstance(other, dict)):
        return data
    if data.get("$") == other.get("$") == "column" and data["from_table"] and other["from_table"]:
        return encode(_joined(decode(data, arrays), decode(other, arrays)), arrays)
    return {key: with_rows_of(part, other.get(key), arrays) for key, part in data.items()}
