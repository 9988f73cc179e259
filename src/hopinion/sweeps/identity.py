"""What makes two values the same for a study, and short names for that."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from hopinion.parameters import Parameters, same
from hopinion.runs.provenance import encode
from hopinion.runs.trimming import ROW_FIELDS, is_column
from hopinion.sweeps.functions import fingerprint


def digest(data: Any) -> str:
    """Sixteen hexadecimal digits that stand for JSON data, in which 2.0 is 2."""
    text = json.dumps(json.loads(json.dumps(data), parse_float=_shortest), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _shortest(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def canonical(value: Any) -> Any:
    """A value as JSON data, with the `fingerprint` of each function in it.

    Parameters at their defaults are left out, so that a class may gain one. So are the rows of a table, as
    each point needs others.
    """
    return encode(_reduced(value), {})


def _reduced(value: Any) -> Any:
    if isinstance(value, Parameters):
        names = type(value).model_fields.keys() - at_default(value)
        if is_column(value):
            names -= {*ROW_FIELDS}
        return {"kind of": value.kind} | {name: _reduced(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {key: _reduced(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_reduced, value))
    return {"function": value, "source": fingerprint(value)} if callable(value) else value


def at_default(parameters: Parameters) -> set[str]:
    """The names of the parameters that have their default values."""
    fields = type(parameters).model_fields
    return {name for name, field in fields.items() if same(getattr(parameters, name), field.default)}


def has_function(data: Any) -> bool:
    """Whether there is a function within a `canonical` or an encoded value."""
    return '"$": "function"' in json.dumps(data)
