"""What `Hopfield` and `DenseMemory` both offer.

A network has three layers. These classes read users' input and arrange the answers. Each holds an immutable
`BinaryNetwork` or `ContinuousNetwork`, which its results share, so that `add` cannot change them. A binary
network holds its `Weights`, in one of the forms of `weights/`.
"""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import running
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.cues import AnyNetwork, read_cues
from hopinion.hopfield.dynamics.options import RunOptions, Tie, given_or_new
from hopinion.hopfield.files import archive
from hopinion.hopfield.flips import to_flip
from hopinion.hopfield.inputs import for_users
from hopinion.hopfield.learning.dense import DenseRule
from hopinion.hopfield.names import as_names, named_patterns, positions
from hopinion.hopfield.results.landscape import Landscape
from hopinion.hopfield.results.recall import Recall
from hopinion.runs.threads import Progress
from hopinion.runs.writing import FileName

Held = TypeVar("Held", bound=AnyNetwork)

if TYPE_CHECKING:
    constructor = classmethod
else:

    class constructor(classmethod):
        """A class method that makes a network. Called on a network, it would seem to change that one."""

        def __get__(self, network: Any, owner: Any = None) -> Any:
            if network is None:
                return super().__get__(None, owner)

            def refuse(*_: Any, **__: Any) -> None:
                usage = f"net = {type(network).__name__}.{self.__name__}(...)"
                advice = ", or add patterns to this one with net.add(...)" if self.__name__ == "store" else ""
                raise InputError(f"{self.__name__} makes a new network: write {usage}{advice}")

            return refuse


class AssociativeMemory(Generic[Held]):
    """States may be flat or in the shape of a pattern, one or a batch; answers are arranged alike.

    If the neurons have names, a dict, Series or DataFrame is read by them, and answers come in their order.
    """

    _net: Held
    _dense = False

    @classmethod
    def _holding(cls, net: Held) -> Self:
        return cls.__new__(cls)._hold(net)

    def _hold(self, net: Held) -> Self:
        if isinstance(net, BinaryNetwork):
            _ = net.weights  # learn now, so that a lack of memory shows at once
        self._net = net
        return self

    @constructor
    def load(cls, path: FileName) -> Self:
        """The network that `save` wrote."""
        net: Any = archive.load(path)
        dense = not isinstance(net, BinaryNetwork) or isinstance(net.rule, DenseRule)
        if dense != cls._dense:
            maker = "DenseMemory" if dense else "Hopfield"
            raise InputError(f"{path} holds a {maker}; open it with {maker}.load")
        return cls._holding(net)

    def save(self, path: FileName) -> None:
        """Write the network as a NumPy .npz archive. It replaces a saved network, but no other file."""
        archive.save(self._net, path)

    def add(self, patterns: Any) -> Self:
        """Learn one more pattern or several, as if stored with the rest. Returns this network.

        If the stored patterns have names, give a mapping from new names to patterns.
        """
        patterns, new_names = named_patterns(patterns, self.names)
        net = self._net.with_more(patterns)
        if bool(new_names) != bool(self.pattern_names):
            raise InputError("either all patterns have names, as the keys of a mapping, or none has")
        if new_names and self.pattern_names:
            names = as_names(self.pattern_names + new_names, len(net.rows), "pattern")
            net = dataclasses.replace(net, pattern_names=names)
        self._net = cast(Held, net)
        return self

    @property
    def neurons(self) -> int:
        """The number of neurons, N."""
        return self._net.neurons

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one pattern."""
        return self._net.shape

    @property
    def names(self) -> tuple[Any, ...] | None:
        """The name of each neuron, if they have any."""
        return self._net.names

    @property
    def patterns(self) -> np.ndarray:
        """A copy of the stored patterns."""
        return for_users(self._net.to_states(self._net.rows)).reshape(-1, *self.shape)

    @property
    def pattern_names(self) -> tuple[Any, ...] | None:
        """The name of each pattern, if they were given as a mapping."""
        return self._net.pattern_names

    @property
    def pattern_count(self) -> int:
        """The number of stored patterns, P."""
        return len(self._net.rows)

    @property
    def order(self) -> str:
        """The order of updates that `recall` takes by default."""
        return self._net.usual_order

    @property
    def stable(self) -> np.ndarray:
        """Whether each stored pattern is a fixed point; in a sequence, whether the next follows it."""
        return self._net.stable()

    @property
    def energy_name(self) -> str | None:
        """What `energy` gives: the "energy", or the "log energy" of a vast one. None if there is none."""
        return self._net.energy_name

    def energy(self, states: Any) -> Any:
        """The energy of one state, or of each in a batch."""
        flat, arrangement = self._net.as_states(states, "a state")
        return arrangement.each(self._net.energies(flat))

    def field(self, states: Any) -> np.ndarray:
        """h[i] = Σ_j w[i,j] S[j] − θ[i]; in a dense memory, (E at −1 less E at +1) / 2."""
        net = self._binary("field")
        flat, arrangement = net.as_states(states, "a state")
        return arrangement.images(net.fields(flat))

    def overlap(self, states: Any) -> np.ndarray:
        """m[μ] = (1/N) Σ_i ξ[μ,i] S[i], along a last axis of patterns.

        The covariance rule has an overlap of its own, and a continuous memory gives cosines.
        """
        flat, arrangement = self._net.as_states(states, "a state")
        return arrangement.each(self._net.overlaps(self._net.to_rows(flat)))

    def damage(
        self, states: Any, share: float | None = None, *, flips: int | None = None, seed: int | None = None
    ) -> np.ndarray:
        """A copy of one state, or of each in a batch, in which neurons chosen at random are flipped.

        A real number is mirrored within the range of the patterns, so that dark becomes light.

        Args:
            states: One or a batch.
            share: The share of each state's neurons to flip. It is rounded to a whole number of them.
            flips: Their number, in place of `share`.
            seed: Makes the choice repeatable.
        """
        flat, arrangement = self._net.as_states(states, "a state")
        chosen = to_flip(len(flat), self.neurons, share, flips, seed)
        return arrangement.images(np.where(chosen, self._net.opposite(flat), flat))

    def landscape(self, *, order: str | Sequence[int] | None = None, tie: Tie = "+1") -> Landscape:
        """Every state with its energy and basin at T = 0, for N ≤ 25.

        The order is "fixed", "synchronous" (by default for a sequence), or a list of neurons.
        `tie` is as in `recall`.
        """
        usual = self._net.usual_order.replace("random", "fixed")
        return Landscape(self._binary("landscape"), usual if order is None else order, tie)

    def recall(
        self,
        cues: Any,
        *,
        temperature: float = 0,
        steps: int = 100,
        order: str | Sequence[int] | None = None,
        clamp: Any = None,
        unknown: Any = None,
        tie: Tie = "+1",
        seed: int | None = None,
        record_every: float | None = None,
        match: float = 0.9,
        workers: int | None = None,
        progress: Progress | bool = True,
    ) -> Recall:
        """Let the network run from one cue, or from each of a batch.

        Args:
            cues: The states to start from.
            temperature: At 0 a neuron becomes +1 if h ≥ 0; above, with probability 1 / (1 + exp(−2h/T)).
            steps: The most steps to make. A step updates each neuron once. At T = 0 the run may end sooner.
            order: One neuron at a time in a fresh "random" order, in "fixed" order, drawn with
                "replacement", or as they stand in a list of positions or names; or "synchronous". It is
                "random" by default, but "synchronous" for a sequence and a continuous memory.
            clamp: True for each neuron that keeps the cue's value: one mask, or one for each cue.
            unknown: True for each neuron that the cue says nothing about, likewise. It counts as 0, in every
                field and overlap, until its first update. Records show it as 0 until then.
            tie: What a neuron in a field of exactly zero does at T = 0: it becomes "+1", or with "keep" it
                keeps its value. An unknown neuron has none to keep, and becomes +1.
            seed: With a cue's place in the batch, it fixes the run. If left out, one is drawn and reported.
            record_every: The steps between records of the state, energy and overlaps. It may be a fraction.
            match: The overlap from which a state counts as a pattern, complement or mixture in `found`.
            workers: The number of threads; by default, all allowed cores. It never changes the result.
            progress: As in `simulate`.

        >>> net = hp.Hopfield.store(hp.hopfield.letters("ABC"), learning="pseudo-inverse")
        >>> print(net.recall(net.damage(net.patterns[1], 0.2, seed=1), seed=1).caption)
        pattern 1, 0 neurons wrong
        """
        options = RunOptions(
            temperature=temperature,
            steps=steps,
            order=self._net.usual_order if order is None else positions(order, self.names),
            tie=tie,
            seed=given_or_new(seed),
            record_every=record_every,
            match=match,
            workers=workers,
            progress=progress,
        )
        start = read_cues(self._net, cues, clamp, unknown)
        return Recall(self._net, running.run(self._net, start, options), start.arrangement, options)

    def _binary(self, purpose: str) -> BinaryNetwork:
        if not isinstance(self._net, BinaryNetwork):
            raise InputError(f"{purpose} is for neurons that are ±1, and this memory is continuous")
        return self._net
