"""The mind that everyone has, in the form in which a model holds it and a result stores it."""

import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from hopinion.errors import InputError
from hopinion.grammar import read_call
from hopinion.hopfield import Hopfield
from hopinion.parameters import Parameters, Whole, frozen
from hopinion.surveys import terms
from hopinion.surveys.boltzmann import Boltzmann
from hopinion.surveys.coding import Coding
from hopinion.tables.files import FilePath


class Mind(Parameters):
    """What `Beliefs` takes from a `Hopfield`: never its patterns."""

    kind: ClassVar[str] = "mind"

    weights: np.ndarray
    thresholds: np.ndarray
    names: tuple[str, ...] | None = None
    constant: float = 0.0  # of the energy
    fitted: bool = False  # to a survey
    coding: Coding | None = None  # of that survey
    resample: int | None = None  # its number, if it was fitted to one of the bootstrap's resamples

    def model_post_init(self, _: Any) -> None:
        count = self.thresholds.size  # kernels check no bounds, and a stored mind may be damaged
        if (self.weights.shape, self.thresholds.ndim, len(self.labels)) != ((count, count), 1, count):
            raise InputError("the arrays of this mind do not fit together")
        if self.weights.diagonal().any():
            raise InputError("no belief of a mind may be coupled to itself; zero the diagonal of its weights")

    @property
    def neurons(self) -> int:
        """The number of beliefs."""
        return self.thresholds.size

    @property
    def labels(self) -> tuple[Any, ...]:
        """The beliefs' names, or else their places from 0."""
        return self.names or tuple(range(self.neurons))

    @property
    def symmetric(self) -> bool:
        """Whether it has an energy."""
        return np.array_equal(self.weights, self.weights.T)

    def adjusted(self, anchoring: np.ndarray) -> Self:
        """With so much added to the coefficient of each term; see `surveys.terms`."""
        if anchoring.shape != (self.neurons * (self.neurons + 1) // 2,):
            raise InputError("the stored anchoring does not fit its mind")
        fields, weights = terms.split(anchoring)
        return self.replace(weights=self.weights + weights, thresholds=self.thresholds - fields)

    def __repr_args__(self) -> Any:
        yield "beliefs", self.neurons
        if self.resample is not None:
            yield "resample", self.resample


@lru_cache(maxsize=4)  # each may take 16 MB
def boltzmann_of(mind: Mind) -> Boltzmann:
    """What someone with a symmetric mind believes when they are left alone at T = 1."""
    return Boltzmann(terms.join(-mind.thresholds, mind.weights))


class _MindFile(Parameters):
    path: FilePath
    resample: Annotated[Whole, Field(ge=0)] | None = None


def _load(value: Any) -> Hopfield:
    """From "mind.npz", "mind.npz(resample=3)" or {"path": "mind.npz", "resample": 3}."""
    if isinstance(value, str) and (call := read_call(value)) and call.named and not call.leading:
        value = call.named | {"path": call.name}
    if not isinstance(value, Mapping):
        return Hopfield.load(value)
    network = Hopfield.load((wanted := _MindFile(**value)).path)
    if wanted.resample is None:
        return network
    if wanted.resample >= len(resampled := network.resampled):
        has = f"has the resamples 0 to {len(resampled) - 1}" if resampled else "was fitted without bootstrap"
        raise InputError(f"there is no resample {wanted.resample}, as {wanted.path} {has}")
    return resampled[wanted.resample]


def as_mind(value: Any) -> Mind:
    """From a network, or the file of one."""
    if isinstance(value, Mind):
        return value
    network = _load(value) if isinstance(value, str | os.PathLike | Mapping) else value
    if not isinstance(network, Hopfield):
        raise ValueError("must be a Hopfield network, or the file of one")
    weights, thresholds, constant = frozen(network.weights), frozen(network.thresholds), 0.0
    if network.energy_name:  # a network made from a QUBO has a constant
        plain = thresholds.sum() - weights.sum() / 2
        constant = network.energy(np.ones(network.neurons)) - plain
        constant *= abs(constant) > 1e-12 * (abs(thresholds).sum() + abs(weights).sum())
    names = network.names and tuple(map(str, network.names))
    if names and len(set(names)) < len(names):
        raise InputError("two beliefs of the mind have names that are spelled alike")
    origin: dict[str, Any] = {
        "fitted": network.fitted,
        "coding": network.coding,
        "resample": network.resample_number,
    }
    return Mind(weights=weights, thresholds=thresholds, names=names, constant=constant + 0.0, **origin)
