"""A network as a NumPy .npz file, without pickle."""

import json
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.inputs import as_thresholds, as_weights
from hopinion.hopfield.learning import Rule
from hopinion.hopfield.memory import Memory
from hopinion.runs import memory
from hopinion.runs.writing import replacing

FORMAT = "hopinion network"
VERSION = 1

# The files' sizes are checked first, so a lack of memory means that an array's header is wrong.
_DAMAGE = ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error


def save(net: Memory, path: str | os.PathLike) -> None:
    """Patterns are kept as bits, with their rule; given weights as they are."""
    header: dict[str, Any] = {"format": FORMAT, "version": VERSION, "shape": net.shape}
    arrays: dict[str, Any] = {"thresholds": net.thresholds}
    if net.rule:
        header["rule"], arrays["patterns"] = net.rule.model_dump(), net.rows.view(np.uint8)
    else:
        header["precision"], arrays["weights"] = net.precision, net.given
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=json.dumps(header), **arrays)


def load(path: str | os.PathLike) -> Memory:
    """Read what `save` wrote, in this version or an earlier one."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            archive: Any = arrays.zip
            memory.require(sum(entry.file_size for entry in archive.infolist()), f"reading {path}")
            header = json.loads(arrays["header"].item())
            if header["format"] != FORMAT:
                raise ValueError
            if header["version"] > VERSION:
                raise InputError(f"{path} is in format {header['version']}, which needs a newer hopinion")
            return _restore(header, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except _DAMAGE:
        raise InputError(f"{path} is not a saved Hopfield network, or is damaged") from None


def _restore(header: dict[str, Any], arrays: Any) -> Memory:
    shape = tuple(header["shape"])
    thresholds = arrays["thresholds"]
    thresholds = as_thresholds(thresholds.item() if thresholds.size == 1 else thresholds, shape)
    if "rule" not in header:
        weights, _ = as_weights(arrays["weights"])
        if shape != weights.shape[:1]:
            raise ValueError
        return Memory.of_weights(weights, float(header["precision"]), thresholds)
    rows, neurons = np.ascontiguousarray(arrays["patterns"]).view(np.uint64), math.prod(shape)
    if rows.shape[1:] != (bits.words_for(neurons),) or not rows.size or min(shape) < 1:
        raise ValueError
    if neurons % 64 and (rows[:, -1] >> np.uint64(neurons % 64)).any():
        raise ValueError
    return Memory(shape, thresholds, rows.copy(), Rule(**header["rule"]))
