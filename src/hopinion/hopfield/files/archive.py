"""A network as a NumPy .npz file, without pickle.

Version 3 has a JSON `header` with format, version, shape and a list of the arrays, and where they apply:
rule, names, pattern_names, constant, the weights' precision and symmetric, and a continuous memory's beta.
The arrays, where they apply, are `patterns` (bits, or real numbers), `thresholds`, and `weights` with the
`offsets` that a fit adds to the thresholds. Sparse weights are CSR, with `indices` and `indptr`.
A mind that was fitted to a survey has an `origin` in the header, with its coding and its report, whose arrays
it names. Versions 1 and 2 are parts of this.
"""

import dataclasses
import json
import math
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.continuous import ContinuousNetwork
from hopinion.hopfield.cues import AnyNetwork
from hopinion.hopfield.inputs import as_thresholds
from hopinion.hopfield.learning import RULES, make_rule
from hopinion.hopfield.learning.dense import DenseRule
from hopinion.hopfield.names import as_names
from hopinion.hopfield.weights.given import GivenWeights, as_weights
from hopinion.parameters import real
from hopinion.runs import memory
from hopinion.runs.writing import FileName, Kind, replacing
from hopinion.surveys.fit import Origin

FORMAT = "hopinion network"
VERSION = 3

# The files' sizes are checked first, so a lack of memory means that an array's header is wrong.
_DAMAGE = ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error


def _header(arrays: Any) -> dict[str, Any]:
    header = json.loads(arrays["header"].item())
    if header["format"] != FORMAT:
        raise ValueError
    return header


def _is_network(path: Path) -> bool:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            return bool(_header(arrays))
    except _DAMAGE:
        return False


def save(net: AnyNetwork, path: FileName) -> None:
    """Patterns are kept with their rule; given or fitted weights as they are."""
    header: dict[str, Any] = {"format": FORMAT, "version": VERSION, "shape": net.shape, "names": net.names}
    header["pattern_names"] = net.pattern_names
    arrays: dict[str, Any]
    if isinstance(net, ContinuousNetwork):
        header["beta"], arrays = net.beta, {"patterns": net.rows}
    else:
        arrays = _arrays(net)
        header["constant"] = net.constant
        if net.rule and net.rule.name in RULES:  # a user's function is never stored
            header["rule"] = {"learning": net.rule.name, **net.rule.model_dump()}
        if net.matrix:
            header |= {"precision": net.matrix.precision, "symmetric": net.matrix.symmetric}
        if net.origin:
            header["origin"] = net.origin.encoded(arrays)
    header["arrays"] = list(arrays)
    with replacing(path, Kind("a saved network", _is_network)) as draft, draft.open("wb") as file:
        np.savez(file, header=json.dumps(header), **arrays)


def _arrays(net: BinaryNetwork) -> dict[str, Any]:
    arrays: dict[str, Any] = {"patterns": net.rows.view(np.uint8)} if len(net.rows) else {}
    if net.given_thresholds is not None:
        arrays["thresholds"] = net.given_thresholds
    if net.matrix:
        weights, arrays["offsets"] = net.matrix.weights, net.matrix.offsets
        if net.matrix.dense:
            return arrays | {"weights": weights}
        return arrays | {"weights": weights.data, "indices": weights.indices, "indptr": weights.indptr}
    return arrays


def load(path: FileName) -> AnyNetwork:
    """Read what `save` wrote, in this version or an earlier one."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            archive: Any = arrays.zip
            memory.require(sum(entry.file_size for entry in archive.infolist()), f"reading {path}")
            header = _header(arrays)
            if header["version"] > VERSION:
                raise InputError(f"{path} is in format {header['version']}, which needs a newer hopinion")
            net = _restore(header, arrays)
            names = as_names(header.get("pattern_names"), len(net.rows), "pattern")
            return dataclasses.replace(net, pattern_names=names)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except _DAMAGE:
        raise InputError(f"{path} is not a saved Hopfield network, or is damaged") from None


def _restore(header: dict[str, Any], arrays: Any) -> AnyNetwork:
    shape = tuple(header["shape"])
    neurons, names = math.prod(shape), as_names(header.get("names"), math.prod(shape))
    # Damage to the archive's index can hide an array, and most of them may be absent.
    if min(shape) < 1 or set(header.get("arrays", ())) - set(arrays):
        raise ValueError
    if "beta" in header:
        net = ContinuousNetwork.of(
            arrays["patterns"].reshape(-1, *shape), real(DenseRule(beta=header["beta"]).beta)
        )
        return dataclasses.replace(net, names=names)
    rule = make_rule(**header["rule"]) if "rule" in header else None
    given = _given(header, arrays, neurons) if "precision" in header or not rule else None
    rows = _rows(arrays["patterns"], neurons) if rule or "patterns" in arrays else bits.no_rows(neurons)
    thresholds = (
        _by_neuron(arrays["thresholds"], shape) if "thresholds" in arrays or header["version"] == 1 else None
    )
    origin = Origin.decoded(header["origin"], arrays) if "origin" in header else None
    constant = real(header.get("constant", 0))
    return BinaryNetwork(shape, rows, rule, given, thresholds, names, constant, origin=origin)


def _by_neuron(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    return as_thresholds(values.item() if values.size == 1 else values, shape)


def _rows(octets: np.ndarray, neurons: int) -> np.ndarray:
    rows = np.ascontiguousarray(octets).view(np.uint64)
    if rows.shape[1:] != (bits.words_for(neurons),) or not rows.size:
        raise ValueError
    if neurons % 64 and (rows[:, -1] >> np.uint64(neurons % 64)).any():
        raise ValueError
    return rows.copy()


def _given(header: dict[str, Any], arrays: Any, neurons: int) -> GivenWeights:
    weights = arrays["weights"]
    if "indptr" in arrays:
        from scipy import sparse

        weights = sparse.csr_array((weights, arrays["indices"], arrays["indptr"]), (neurons, neurons))
        weights.check_format()
    if weights.shape != (neurons, neurons):
        raise ValueError
    offsets = _by_neuron(arrays.get("offsets", np.zeros(1)), (neurons,))
    given = as_weights(weights, header.get("symmetric", True))
    return given._replace(precision=real(header["precision"]), offsets=offsets)
