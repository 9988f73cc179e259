"""The arrays among a result's parameters, such as a network, to which its JSON refers by name.

A file holds each as a variable `given_…`. In memory they are packed into an attribute of the one variable
`given`, where they add no dimensions. A selection of outcomes leaves them behind, as they may be private.
"""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr


def given_variable(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The variable, if there are arrays. It has the length of their index, the index, and their bytes."""
    if not arrays:
        return {}
    ordered = sorted(arrays.items())
    index = json.dumps([(name, array.dtype.str, array.shape) for name, array in ordered]).encode()
    parts = [np.array([len(index)], "<i8"), np.frombuffer(index, np.uint8), *(array for _, array in ordered)]
    padded = [(part.ravel().view(np.uint8), np.zeros(-part.nbytes % 8, np.uint8)) for part in parts]
    packed = np.concatenate([piece for pair in padded for piece in pair])
    packed.flags.writeable = False
    about = {"description": "the number of arrays among the parameters", "packed": packed}
    return {"given": ((), np.array(len(arrays)), about)}


def given_arrays(result: xr.Dataset) -> dict[str, np.ndarray]:
    """The arrays by name, from a result or from a file that xarray has opened."""
    arrays = {str(name): result[name].values for name in result.data_vars if _is_given(name)}
    if "given" in result and (packed := result["given"].attrs.get("packed")) is not None:
        end = 8 + int(packed[:8].view("<i8")[0])
        for name, dtype, shape in json.loads(packed[8:end].tobytes()):
            start = end + -end % 8
            arrays[name] = np.frombuffer(packed, dtype, math.prod(shape), start).reshape(shape)
            end = start + arrays[name].nbytes
    return arrays


def with_given_variables(result: xr.Dataset) -> xr.Dataset:
    """The result as a file holds it."""
    arrays = given_arrays(result).items()
    stored = result.drop_vars("given") if arrays and "given" in result else result
    return stored.assign({name: ([f"{name}_{n}" for n in range(kept.ndim)], kept) for name, kept in arrays})


def without_given_variables(stored: xr.Dataset) -> xr.Dataset:
    """The result that a file holds."""
    return stored.drop_vars(list(filter(_is_given, stored))).assign(given_variable(given_arrays(stored)))


def _is_given(name: Any) -> bool:
    return re.fullmatch(r"given_[0-9a-f]{16}", str(name)) is not None
