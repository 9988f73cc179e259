"""One Hopfield network."""

import dataclasses
import os
from typing import Any, Literal, Self

import numpy as np

from hopinion.display import html_table
from hopinion.errors import InputError
from hopinion.hopfield import bits, files, homework, mean_field, running
from hopinion.hopfield.inputs import (
    as_patterns,
    as_states,
    as_thresholds,
    as_weights,
)
from hopinion.hopfield.learning import Learning, Rule
from hopinion.hopfield.memory import Memory
from hopinion.hopfield.results import Recall, Samples
from hopinion.hopfield.running import Options, Order, given_or_new, given_or_random
from hopinion.hopfield.schedules import as_schedule, default_schedule
from hopinion.parameters import Count, Parameters
from hopinion.runs import memory
from hopinion.runs.threads import Progress

ANNEALING_STEPS = 1000


class _Draws(Parameters):
    samples: Count
    every: Count


class Hopfield:
    """A network of ±1 neurons with symmetric weights w and thresholds θ.

    Make one from patterns with `Hopfield.store`, or from weights. States may be given as ±1, 0/1 or booleans,
    flat or in the shape of a pattern, one or a batch; they come back as ±1 in the same arrangement.

    Args:
        weights: A symmetric N × N matrix.
        thresholds: One number, or one for each neuron.
    """

    def __init__(self, weights: Any, *, thresholds: Any = 0) -> None:
        matrix, precision = as_weights(weights)
        self._hold(Memory.of_weights(matrix, precision, as_thresholds(thresholds, matrix.shape[:1])))

    @classmethod
    def store(
        cls,
        patterns: Any,
        *,
        learning: Learning = "hebb",
        thresholds: Any = 0,
        scale: str | float = "1/N",
        self_coupling: bool = False,
        engine: Literal["auto", "matrix", "packed"] = "auto",
    ) -> Self:
        """A network that has learnt these patterns.

        Args:
            patterns: Of shape (P, N) or (P, height, width), or one flat pattern. Put one image in a list.
            learning: "hebb", "storkey", or "pseudo-inverse", which also holds correlated patterns.
            thresholds: One number, or one for each neuron.
            scale: The factor in Hebb's rule: "1/N", the lecture's "1/P", or a number.
            self_coupling: Keep the diagonal of the weights instead of setting it to zero.
            engine: For Hebb's rule, "matrix" or "packed" (no matrix). Both give the same results.
        """
        rule = Rule(learning=learning, scale=scale, self_coupling=self_coupling, engine=engine)
        rows, shape = as_patterns(patterns)
        return cls.__new__(cls)._hold(Memory(shape, as_thresholds(thresholds, shape), rows, rule))

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """The network that `save` wrote."""
        return cls.__new__(cls)._hold(files.load(path))

    def _hold(self, net: Memory) -> Self:
        _ = net.weights  # learn now, so that a lack of memory shows at once
        self._net = net
        return self

    def save(self, path: str | os.PathLike) -> None:
        """Write the network to this path, as a NumPy .npz archive."""
        files.save(self._net, path)

    def add(self, patterns: Any) -> Self:
        """Learn one more pattern or several, as if stored with the rest. Returns this network."""
        if not self._net.rule:
            raise InputError("a network made from weights has no learning rule; use Hopfield.store")
        rows, _ = as_patterns(patterns, self.shape)
        self._net = dataclasses.replace(self._net, rows=np.vstack([self._net.rows, rows]))
        return self

    @property
    def neurons(self) -> int:
        """N."""
        return self._net.neurons

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one pattern."""
        return self._net.shape

    @property
    def learning(self) -> str | None:
        """The learning rule; None if the weights were given."""
        return self._net.rule.learning if self._net.rule else None

    @property
    def engine(self) -> str:
        """How the weights are held: as a "matrix", in "packed" patterns, or "factored"."""
        return self._net.weights.name

    @property
    def patterns(self) -> np.ndarray:
        """A copy of the stored patterns, as ±1."""
        memory.require(64 * self._net.rows.size, "unpacking the patterns")
        return bits.unpack(self._net.rows, self.neurons).reshape(-1, *self.shape)

    @property
    def weights(self) -> np.ndarray:
        """The N × N weights, read-only. They are written out anew on each use."""
        memory.require(10 * self.neurons**2, f"the matrix of {self.neurons:,} neurons", "recall needs none")
        matrix = self._net.weights.matrix() if self._net.given is None else self._net.given.view()
        matrix.flags.writeable = False
        return matrix

    @property
    def thresholds(self) -> np.ndarray:
        """θ for each neuron, read-only."""
        return np.broadcast_to(self._net.thresholds, self.neurons)

    @property
    def stable(self) -> np.ndarray:
        """For each stored pattern, whether it is exactly a fixed point."""
        return self._net.unstable_neurons(self._net.rows) == 0

    def energy(self, states: Any) -> Any:
        """E = −½ Σ_ij w[i,j] S[i] S[j] + Σ_i θ[i] S[i], of one state or of each in a batch."""
        flat, layout = as_states(states, self.shape, "a state")
        return layout.each(self._net.energies(flat))

    def field(self, states: Any) -> np.ndarray:
        """h[i] = Σ_j w[i,j] S[j] − θ[i], in the shape of the states."""
        flat, layout = as_states(states, self.shape, "a state")
        return layout.images(self._net.fields(flat))

    def overlap(self, states: Any) -> np.ndarray:
        """m[μ] = (1/N) Σ_i ξ[μ,i] S[i], along a last axis of patterns."""
        flat, layout = as_states(states, self.shape, "a state")
        return layout.each(self._net.overlaps_of_rows(bits.pack(flat)))

    def update(
        self, state: Any, neuron: Any, *, temperature: float = 0, seed: int | None = None
    ) -> homework.Update:
        """Update one neuron, named by its index from 0 or its (row, column). It returns a new state."""
        flat, layout = as_states(state, self.shape, "the state")
        if layout.batch:
            raise InputError("update takes one state, not a batch")
        return homework.update(self._net, layout.images(flat), neuron, temperature, seed)

    def landscape(self, *, order: Literal["fixed", "synchronous"] = "fixed") -> homework.Landscape:
        """Every state with its energy and basin at T = 0, in "fixed" or "synchronous" order; N ≤ 20."""
        return homework.landscape(self._net, order)

    def recall(
        self,
        cues: Any,
        *,
        temperature: float = 0,
        steps: int = 100,
        order: Order = "random",
        clamp: Any = None,
        seed: int | None = None,
        record_every: float | None = None,
        match: float = 0.9,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> Recall:
        """Let the network run from one cue, or from each of a batch.

        Args:
            cues: The states to start from.
            temperature: At 0 a neuron becomes +1 if h ≥ 0; above, with probability 1 / (1 + exp(−2h/T)).
            steps: The most steps to make. A step updates each neuron once. At T = 0 the run may end sooner.
            order: One neuron at a time in a fresh "random" order or in "fixed" order, or "synchronous".
            clamp: True for each neuron that keeps the cue's value: one mask, or one for each cue.
            seed: With a cue's place in the batch, it fixes the run. If left out, one is drawn and reported.
            record_every: The steps between records of the state, energy and overlaps. It may be a fraction.
            match: The overlap from which a state counts as a pattern, complement or mixture in `found`.
            workers: The number of threads; by default, all allowed cores. It never changes the result.
            progress: A function that is told the share of the work done, ten times a second.
        """
        shared: dict[str, Any] = {"order": order, "record_every": record_every, "match": match}
        options = Options(
            temperature=temperature, steps=steps, seed=given_or_new(seed), workers=workers, **shared
        )
        return Recall(self._net, running.run(self._net, cues, clamp, options, progress), options)

    def anneal(
        self,
        cues: Any = None,
        *,
        steps: int | None = None,
        schedule: Any = None,
        keep_cue: bool = False,
        order: Order = "random",
        clamp: Any = None,
        seed: int | None = None,
        record_every: float | None = None,
        match: float = 0.9,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> Recall:
        """Run while the temperature falls, to cross the barriers at which `recall` stops.

        Args:
            cues: The states to start from; by default, one random state.
            steps: The length of the default schedule: 1,000 if left out.
            schedule: Your own temperatures, one for each step.
            keep_cue: Make the default schedule just warm enough to shake off a mixture and keep a memory.
                Otherwise it starts so hot that the cue is forgotten, and seeks the lowest energy.
            order, clamp, seed, record_every, match, workers, progress: As in `recall`.
        """
        if schedule is None:
            schedule = self.schedule(steps=ANNEALING_STEPS if steps is None else steps, keep_cue=keep_cue)
            steps = None
        elif keep_cue:
            raise InputError("give a schedule of your own or keep_cue, not both")
        temperatures = as_schedule(schedule)
        if steps not in (None, len(temperatures)):
            raise InputError(f"the schedule has {len(temperatures)} temperatures, but steps is {steps}")
        shared: dict[str, Any] = {"order": order, "record_every": record_every, "match": match}
        options = Options(steps=len(temperatures), seed=given_or_new(seed), workers=workers, **shared)
        cues = given_or_random(cues, self._net, options.seed)
        ending = running.run(self._net, cues, clamp, options, progress, temperatures)
        return Recall(self._net, ending, options)

    def schedule(self, *, steps: int = ANNEALING_STEPS, keep_cue: bool = False) -> np.ndarray:
        """The temperatures that `anneal` uses by default, one for each step."""
        return default_schedule(self._net, steps, keep_cue)

    def sample(
        self,
        start: Any = None,
        *,
        temperature: float,
        samples: int = 1000,
        every: int = 1,
        burn_in: int = 100,
        clamp: Any = None,
        seed: int | None = None,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> Samples:
        """Draw states from the Boltzmann distribution exp(−E/T), one neuron at a time in random order.

        Successive states are correlated, and a large, cold network stays in the valley where it starts.

        Args:
            start: A state, or a batch for as many independent chains; by default, one random state.
            temperature: Above 0.
            samples: The number of states to draw from each chain.
            every: The steps between them.
            burn_in: The steps before the first.
            clamp, seed, workers, progress: As in `recall`.
        """
        draws = _Draws(samples=samples, every=every)
        options = Options(
            temperature=temperature,
            steps=(draws.samples - 1) * draws.every,
            record_every=draws.every,
            burn_in=burn_in,
            seed=given_or_new(seed),
            workers=workers,
        )
        options.require_heat("sampling")
        if self._net.weights.has_diagonal():
            raise InputError(
                "with self-coupling the firing rule does not sample exp(−E/T); zero the diagonal"
            )
        start = given_or_random(start, self._net, options.seed)
        return Samples(self._net, running.run(self._net, start, clamp, options, progress), options.seed)

    def mean_field(self, start: Any, *, temperature: float, steps: int = 10_000) -> mean_field.MeanField:
        """Solve ⟨S[i]⟩ = tanh((Σ_j w[i,j] ⟨S[j]⟩ − θ[i]) / T) by iteration.

        Args:
            start: A state or a batch; or activities between −1 and 1, if any is not a whole number.
            temperature: Above 0.
            steps: The most iterations to make.
        """
        return mean_field.solve(self._net, start, Options(temperature=temperature, steps=steps, seed=0))

    def __repr__(self) -> str:
        count = len(self._net.rows)
        origin = f"{count:,} pattern{'s' * (count != 1)}, {self.learning}" if count else "given weights"
        return f"<Hopfield: {self.neurons:,} neurons, {origin}>"

    def _repr_html_(self) -> str:
        facts: dict[str, Any] = {"neurons": f"{self.neurons:,}", "shape": self.shape, "engine": self.engine}
        if count := len(self._net.rows):
            facts |= {"patterns": f"{count:,}", "load": count / self.neurons, "learning": self.learning}
        return html_table("Hopfield network", facts.items())
