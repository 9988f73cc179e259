"""Models and plans as JSON text, with their arrays beside it, and back."""

import hashlib
import json
import math
import platform
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import Parameters
from hopinion.runs.model import MODELS, model_class
from hopinion.version import STREAM_VERSION, __version__

LIBRARIES = ("numpy", "numba", "networkx")  # some draws come from them
SCALAR = int | float | str | None


@cache
def versions() -> str:
    """The versions that a result depends on, as JSON."""
    libraries = {name: version(name) for name in LIBRARIES}
    own = {"hopinion": __version__, "stream": STREAM_VERSION, "python": platform.python_version()}
    return json.dumps(own | libraries)


def encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The value as plain JSON data. Arrays go into `arrays`, under a name made from their content.

    What JSON lacks becomes an object with a "$" key. Equal values give equal data.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$": "float", "value": str(value)}
    if isinstance(value, SCALAR):
        return value
    if isinstance(value, Parameters):
        fields = {name: getattr(value, name) for name in value.__pydantic_fields__}
        return {"$": value.kind} | {
            name: encode(part, arrays) for name, part in fields.items() if part is not None
        }
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        digest = hashlib.sha256(f"{value.dtype.name}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).data)
        name = f"given_{digest.hexdigest()[:16]}"
        arrays[name] = value
        return {"$": "array", "name": name}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != "$" for key in value):
            return {key: encode(item, arrays) for key, item in sorted(value.items())}
        pairs = [[encode(key, arrays), encode(item, arrays)] for key, item in value.items()]
        return {"$": "mapping", "items": sorted(pairs, key=lambda pair: json.dumps(pair[0]))}
    if isinstance(value, list | tuple | np.ndarray):
        return [encode(item, arrays) for item in value]
    if callable(value):
        return {"$": "function", "name": getattr(value, "__qualname__", type(value).__qualname__)}
    raise InputError(f"a value of type {type(value).__name__} cannot be stored with a result")


def decode(data: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """The value that `encode` was given, with tuples for lists. It never runs code from the data."""
    if isinstance(data, list):
        return tuple(decode(item, arrays) for item in data)
    if not isinstance(data, dict):
        return data
    fields = {name: decode(item, arrays) for name, item in data.items() if name != "$"}
    match data.get("$"):
        case None:
            return fields
        case "array":
            return np.asarray(arrays[fields["name"]])
        case "mapping":
            return dict(fields["items"])
        case "float":
            return float(fields["value"])
        case "function":
            raise InputError(f"the function {fields['name']} is not stored with a result; pass it again")
        case kind:
            # A field that a class gained later is absent from older results, and may have acted otherwise.
            return (found := _class_of(kind))(**getattr(found, "when_absent", {}) | fields)


def _class_of(kind: str) -> type[Parameters]:
    if kind in MODELS:
        return model_class(kind)
    for module in MODELS.values():  # importing the models defines the classes of their parts
        import_module(module.split(":")[0])
    for candidate in _descendants(Parameters):
        if vars(candidate).get("kind") == kind:
            return candidate
    raise InputError(f"the result was made with {kind!r}, which this version of hopinion does not know")


def _descendants(parent: type[Parameters]) -> Iterator[type[Parameters]]:
    for child in parent.__subclasses__():
        yield child
        yield from _descendants(child)
