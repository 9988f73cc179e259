"""Weights as a user, or a user's learning rule, gives them."""

from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield.inputs import as_array, as_numbers, require_neurons
from hopinion.hopfield.names import column_names
from hopinion.hopfield.weights.base import PairwiseWeights
from hopinion.hopfield.weights.matrix import MatrixWeights
from hopinion.hopfield.weights.sparse import SparseWeights
from hopinion.runs import memory

# While a sparse matrix is checked and turned into the form that runs:
_BYTES_PER_NEURON, _BYTES_PER_ENTRY = 80, 160


class GivenWeights(NamedTuple):
    """A checked matrix."""

    weights: Any  # float64, as an array or a CSR matrix
    precision: float = 2.0**-52  # relative, of each weight
    symmetric: bool = True
    offsets: Any = 0.0  # what a learning rule adds to the thresholds

    @property
    def dense(self) -> bool:
        return isinstance(self.weights, np.ndarray)

    def held(self) -> PairwiseWeights:
        """In the form that runs."""
        form: Any = MatrixWeights.of if self.dense else SparseWeights
        held = form(self.weights, self.precision, symmetric=self.symmetric)
        held.offsets = self.offsets
        return held


def as_square(values: Any, name: str) -> tuple[Any, float]:
    """A fresh float64 array or CSR matrix, and the relative precision in which it was given."""
    if (names := column_names(values)) and set(names) == set(getattr(values, "index", ())):
        values = values.loc[names]
    is_sparse = hasattr(values, "tocsr")
    if not is_sparse:
        values = as_array(values, name, 32)
    if values.ndim != 2 or values.shape[0] != values.shape[1] or not values.shape[0]:
        hint = "; for patterns use Hopfield.store" if name == "weights" else ""
        raise InputError(f"{name} must be a square matrix, not of shape {values.shape}{hint}")
    precision = 2.0**-23 if values.dtype == np.float32 else 2.0**-52
    if not is_sparse:
        return as_numbers(values, name), precision
    from scipy import sparse

    require_neurons(values.shape[0])
    memory.require(_BYTES_PER_NEURON * values.shape[0] + _BYTES_PER_ENTRY * values.nnz, f"reading {name}")
    entries = values.tocoo()
    matrix = sparse.csr_array((as_numbers(entries.data, name), (entries.row, entries.col)), entries.shape)
    matrix.eliminate_zeros()
    return matrix, precision


def without_diagonal(matrix: Any) -> Any:
    """An array or a CSR matrix, which it may change, with zeros on the diagonal."""
    if isinstance(matrix, np.ndarray):
        np.fill_diagonal(matrix, 0)
        return matrix
    from scipy import sparse

    return (matrix - sparse.diags_array(matrix.diagonal())).tocsr()


def as_weights(values: Any, symmetric: bool, name: str = "weights") -> GivenWeights:
    """Weights that are to be symmetric may differ from that by rounding alone."""
    if not isinstance(symmetric, bool | np.bool_):
        raise InputError(f"symmetric must be True or False, not {symmetric!r}")
    weights, precision = as_square(values, name)
    if symmetric and (weights != weights.T).max():
        gaps = abs(weights - weights.T)
        i, j = divmod(int(gaps.argmax()), gaps.shape[1])
        if gaps[i, j] > max(16 * precision, 1e-10) * abs(weights).max():
            found = f"w[{i},{j}] is {weights[i, j]} and w[{j},{i}] is {weights[j, i]}"
            raise InputError(f"{name} must be symmetric, but {found}; if that is meant, pass symmetric=False")
        weights = (weights + weights.T) / 2
    return GivenWeights(weights, precision, bool(symmetric))
