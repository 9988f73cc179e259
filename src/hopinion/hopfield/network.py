"""One Hopfield network."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import numpy as np

from hopinion.display import html_table
from hopinion.errors import InputError, counted
from hopinion.hopfield import annealing, bits, running
from hopinion.hopfield.associative_memory import AssociativeMemory, constructor
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.cues import given_or_random
from hopinion.hopfield.dynamics.options import RunOptions, SampleOptions, Tie, given_or_new
from hopinion.hopfield.inputs import arrangement_of, as_patterns, as_thresholds
from hopinion.hopfield.learning import make_rule
from hopinion.hopfield.names import as_names, by_names, column_names, named_patterns, positions
from hopinion.hopfield.qubo import from_qubo
from hopinion.hopfield.results import mean_field, update
from hopinion.hopfield.results.frames import Frames
from hopinion.hopfield.results.recall import Recall
from hopinion.hopfield.results.samples import Samples
from hopinion.hopfield.weights.given import as_weights
from hopinion.runs import memory
from hopinion.runs.threads import Progress
from hopinion.surveys import terms
from hopinion.surveys.coding import Coding
from hopinion.surveys.estimator import RIDGE, FitOptions
from hopinion.surveys.fit import Origin, fit, warn_of_omissions
from hopinion.surveys.reading import as_answers
from hopinion.surveys.report import Report


class Hopfield(AssociativeMemory[BinaryNetwork]):
    """A network of ±1 neurons with weights w and thresholds θ, and E = −½ Σ w[i,j] S[i] S[j] + Σ θ[i] S[i].

    Make one from patterns with `Hopfield.store`, or from weights. States may be given as ±1, 0/1 or booleans,
    flat or in the shape of a pattern, one or a batch; they come back as ±1 in the same arrangement.

    Args:
        weights: An N × N matrix, in which w[i,j] acts from j on i. A SciPy sparse one stays sparse.
        thresholds: One number, or one for each neuron; 0 by default.
        patterns: What the weights are meant to store, for `overlap`, `stable` and `found`.
        symmetric: False allows asymmetric weights, which have no energy.
        names: One for each neuron; by default, a DataFrame's columns.

    >>> net = hp.Hopfield([[0, 1], [1, 0]])
    >>> print(net.energy([[1, 1], [1, -1]]))
    [-1.  1.]
    """

    def __init__(
        self,
        weights: Any,
        *,
        thresholds: Any = None,
        patterns: Any = None,
        symmetric: bool = True,
        names: Any = None,
    ) -> None:
        given = as_weights(weights, symmetric)
        neurons = given.weights.shape[0]
        names = as_names(column_names(weights, names), neurons)
        rows, shape = bits.no_rows(neurons), given.weights.shape[:1]
        patterns, pattern_names = named_patterns(patterns, names)
        if patterns is not None:
            patterns = by_names(patterns, names, "patterns")
            rows, shape = as_patterns(patterns, shape)
            shape = arrangement_of(np.shape(patterns), shape, "patterns").image
        thresholds = as_thresholds(by_names(thresholds, names, "thresholds"), shape)
        self._hold(BinaryNetwork(shape, rows, None, given, thresholds, names, 0.0, pattern_names))

    @constructor
    def store(
        cls,
        patterns: Any,
        *,
        learning: str | Callable[[np.ndarray], Any] = "hebb",
        thresholds: Any = None,
        scale: str | float = "1/N",
        self_coupling: bool | None = None,
        engine: Literal["auto", "matrix", "packed"] = "auto",
        activity: float | None = None,
        symmetric: bool | None = None,
        names: Any = None,
    ) -> Self:
        """A network that has learnt these patterns.

        Args:
            patterns: Of shape (P, N) or (P, height, width), or one flat pattern. Put one image in a list.
                Or a mapping from names to patterns; results then give the names.
            learning: "hebb", "storkey", "pseudo-inverse" (for correlated patterns), "covariance" (for sparse
                ones), "sequence" or "mpf". Or a function, which is given the patterns as (P, N) floats of ±1
                and returns the weights, or a pair of weights and thresholds.
            thresholds: One number, or one for each neuron; by default 0, or ½ − activity for "covariance".
            scale: The factor in Hebb's rule: "1/N", "1/P" as in Kok's lecture, or a number.
            self_coupling: Keep the diagonal of the weights instead of setting it to zero, as a sequence does.
            engine: For Hebb's rule, "matrix" or "packed" (no matrix). Both give the same results.
            activity: For "covariance", the share of active neurons; by default, that of the patterns.
            symmetric: False lets a function give asymmetric weights.
            names: One for each neuron; by default, a DataFrame's columns.

        >>> letters = dict(zip("ABC", hp.hopfield.letters("ABC")))
        >>> print(hp.Hopfield.store(letters, learning="pseudo-inverse").stable)
        [ True  True  True]
        """
        options = {"self_coupling": self_coupling, "activity": activity, "symmetric": symmetric}
        rule = make_rule(learning, scale=scale, engine=engine, **options)
        if rule.name == "dense":
            raise InputError("a dense memory has no weights; use DenseMemory(patterns)")
        values, pattern_names = named_patterns(patterns, names)
        rows, shape = as_patterns(values)
        names = as_names(column_names(patterns, names), math.prod(shape))
        thresholds = as_thresholds(by_names(thresholds, names, "thresholds"), shape)
        return cls._holding(BinaryNetwork(shape, rows, rule, None, thresholds, names, 0.0, pattern_names))

    @constructor
    def from_qubo(cls, qubo: Any, offset: float = 0) -> Self:
        """The network whose energy is xᵀ Q x + offset, where x is 1 for a neuron at +1 and else 0.

        Args:
            qubo: Q as a square matrix, dense or sparse, symmetric or not. Or a dict from pairs of labels to
                numbers; the labels become `names`, sorted if they can be. Or one of dimod's binary quadratic
                models, of either kind of variable, whose energies the network then has.
            offset: A constant that is added to every energy.

        >>> net = hp.Hopfield.from_qubo({(0, 0): -1, (1, 1): -2, (0, 1): 4})
        >>> print(net.anneal(restarts=10, seed=1).best.state)
        [-1  1]
        """
        return cls._holding(from_qubo(qubo, offset))

    @constructor
    def fit(
        cls,
        answers: Any,
        *,
        sparse: bool = False,
        ridge: float = RIDGE,
        bootstrap: int = 0,
        seed: int = 0,
        workers: int | None = None,
        progress: Progress | bool = True,
        **coding: Any,
    ) -> Self:
        """The network under which these answers are most likely at T = 1. Rows with gaps count too.

        It holds no respondent's answers. `print(net.report)` says what was done and how well it fits.

        Args:
            answers: A file, a DataFrame or an array, with a row for each respondent and a column for each
                neuron, which takes its name; or what `hopfield.read_answers` gave.
            sparse: Keep only the couplings that the answers support, and fit those.
            ridge: The penalty ridge/2 · (Σ w² + Σ θ²), over pairs and neurons, that keeps them finite.
            bootstrap: The number of resamples, such as 1,000, for the intervals in `report.couplings` and
                `report.thresholds`, and for `resampled`.
            seed: With the answers, it fixes the resamples, and the sampling of more than 20 beliefs.
            workers: The number of threads for resamples; by default, all allowed cores.
            progress: As in `simulate`.
            coding: The options of `hopfield.read_answers`, such as `cut` and `weights`.

        >>> chance = np.random.default_rng(1).random((2, 1000))
        >>> table = pd.DataFrame({"tax": chance[0] < 0.6, "aid": chance[0] + chance[1] < 1})
        >>> mind = hp.Hopfield.fit(table, bootstrap=100, seed=1)
        >>> mind.report.couplings
        """
        options = FitOptions(sparse=sparse, ridge=ridge, seed=seed, workers=workers, progress=progress)
        read = as_answers(answers, **coding)
        report = fit(read, options, bootstrap)
        warn_of_omissions(answers, read)
        return cls._fitted(report.point, read.names, Origin(read.coding, report))

    @classmethod
    def _fitted(cls, point: np.ndarray, names: Any, origin: Origin) -> Self:
        fields, couplings = terms.split(point)
        plain = cls(couplings, thresholds=0 - fields, names=names)
        return cls._holding(dataclasses.replace(plain._net, origin=origin))

    @property
    def fitted(self) -> bool:
        """Whether it was fitted to a survey, or to a resample of one."""
        return self._net.origin is not None

    @property
    def coding(self) -> Coding | None:
        """How the survey's values became yes and no, if it was fitted."""
        return self._net.origin.coding if self._net.origin else None

    @property
    def report(self) -> Report | Any:  # so that an editor does not demand a test for None
        """The account of its fit, or None if it was not fitted to a survey."""
        return self._net.origin.report if self._net.origin else None

    @property
    def resampled(self) -> list[Self]:
        """The minds that were fitted to the bootstrap's resamples. They are made anew on each use."""
        if not self.report:
            return []
        numbered = enumerate(self.report.resampled_points)
        return [self._fitted(point, self.names, Origin(self.coding, None, n)) for n, point in numbered]

    @property
    def resample_number(self) -> int | None:
        """Its place in `resampled`, if it was taken from there."""
        return self._net.origin.resample if self._net.origin else None

    @property
    def learning(self) -> str | None:
        """The name of the learning rule, or "function" for your own; None if the weights were given."""
        return self._net.rule.name if self._net.rule else None

    @property
    def engine(self) -> str:
        """How the weights are held: as a "matrix", "sparse", in "packed" patterns, or "factored"."""
        return self._net.weights.name

    @property
    def weights(self) -> np.ndarray:
        """The N × N weights as a read-only array. They are written out anew on each use."""
        memory.require(10 * self.neurons**2, f"the matrix of {self.neurons:,} neurons", "recall needs none")
        if given := self._net.matrix:
            matrix = given.weights.view() if given.dense else given.weights.toarray()
        else:
            matrix = self._net.pairwise.matrix()
        matrix.flags.writeable = False
        return matrix

    @property
    def thresholds(self) -> np.ndarray:
        """θ for each neuron, with what the learning rule adds, read-only."""
        return np.broadcast_to(self._net.thresholds, self.neurons)

    def update(
        self, state: Any, neuron: Any, *, temperature: float = 0, tie: Tie = "+1", seed: int | None = None
    ) -> update.Update:
        """Update one neuron, in a new state.

        Args:
            state: One state.
            neuron: Its name, its index from 0, or its (row, column). Where the names are numbers or tuples,
                those mean names.
            temperature, tie, seed: As in `recall`.

        >>> net = hp.Hopfield.store([[1, 1, -1, -1], [1, -1, 1, -1]], scale="1/P")
        >>> print(net.update([1, 1, 1, -1], 2).state)
        [ 1  1 -1 -1]
        """
        flat, arrangement = self._net.as_states(state, "the state")
        if arrangement.batch:
            raise InputError("update takes one state, not a batch")
        options = RunOptions(steps=1, temperature=temperature, tie=tie, seed=given_or_new(seed))
        return update.update(self._net, flat.reshape(arrangement.image), neuron, options)

    def anneal(
        self,
        cues: Any = None,
        *,
        restarts: int | None = None,
        steps: int | None = None,
        schedule: Any = None,
        keep_cue: bool = False,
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
        """Run while the temperature falls, to cross the barriers at which `recall` stops.

        Args:
            cues: The states to start from; by default, one random state.
            restarts: Make so many independent runs, from random states or from the one cue. The result is a
                batch, and its `best` is the run that ended lowest. Their order is "fixed" by default.
            steps: The length of the default schedule: 1,000 if left out, and 2,000 with restarts.
            schedule: Your own temperatures, one for each step.
            keep_cue: Make the default schedule just warm enough to shake off a mixture and keep a memory.
                Otherwise it starts so hot that the cue is forgotten, and seeks the lowest energy; a diagonal
                in given weights would only hold that search back, and is left out of it.
            order, clamp, unknown, tie, seed, record_every, match, workers, progress: As in `recall`.

        >>> net = hp.Hopfield.store([[1, 1, -1, -1], [1, -1, 1, -1]], scale="1/P")
        >>> print(net.anneal(restarts=10, seed=1).best.energy)
        -2.0
        """
        if schedule is None:
            usual = annealing.USUAL_STEPS if restarts is None else annealing.RESTART_STEPS
            temperatures = self.schedule(steps=usual if steps is None else steps, keep_cue=keep_cue)
            net = annealing.annealed(self._net, keep_cue)
        else:
            net, temperatures = self._net, annealing.as_schedule(schedule, steps, keep_cue)
        if order is None:
            order = net.usual_order if restarts is None else "fixed"
        options = RunOptions(
            steps=len(temperatures),
            restarts=restarts,
            order=positions(order, self.names),
            tie=tie,
            seed=given_or_new(seed),
            record_every=record_every,
            match=match,
            workers=workers,
            progress=progress,
        )
        start = given_or_random(net, cues, options.seed, options.restarts, clamp=clamp, unknown=unknown)
        return Recall(self._net, running.run(net, start, options, temperatures), start.arrangement, options)

    def schedule(self, *, steps: int = annealing.USUAL_STEPS, keep_cue: bool = False) -> np.ndarray:
        """The temperatures that `anneal` uses by default, one for each step."""
        return annealing.default_schedule(self._net, steps, keep_cue)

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
        progress: Progress | bool = True,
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

        >>> net = hp.Hopfield.store([[1, 1, -1, -1], [1, -1, 1, -1]], scale="1/P")
        >>> net.sample(temperature=1, samples=1000, seed=1).energy.mean()
        """
        draws = SampleOptions(samples=samples, every=every)
        options = RunOptions(
            temperature=temperature,
            burn_in=burn_in,
            steps=(draws.samples - 1) * draws.every,
            record_every=draws.every,
            seed=given_or_new(seed),
            workers=workers,
            progress=progress,
        )
        net = self._net
        options.require_heat("sampling")
        net.require_energy("sampling")
        if net.pairwise.has_diagonal():
            raise InputError(
                "with self-coupling the firing rule does not sample exp(−E/T); zero the diagonal"
            )
        cues = given_or_random(net, start, options.seed, clamp=clamp)
        return Samples(Frames(net, running.run(net, cues, options).frames, cues.arrangement), options.seed)

    def mean_field(self, start: Any, *, temperature: float, steps: int = 10_000) -> mean_field.MeanField:
        """Solve ⟨S[i]⟩ = tanh((Σ_j w[i,j] ⟨S[j]⟩ − θ[i]) / T) by iteration.

        Args:
            start: A state or a batch; or activities between −1 and 1, if any is not a whole number.
            temperature: Above 0.
            steps: The most iterations to make.
        """
        return mean_field.solve(self._net, start, RunOptions(temperature=temperature, steps=steps, seed=0))

    def __repr__(self) -> str:
        origin = self.learning or ("fitted to a survey" if self.fitted else "given weights")
        if count := self.pattern_count:
            origin = f"{counted(count, 'pattern')}, {origin}"
        return f"<Hopfield: {self.neurons:,} neurons, {origin}>"

    def _repr_html_(self) -> str:
        facts: dict[str, Any] = {"neurons": f"{self.neurons:,}", "shape": self.shape, "engine": self.engine}
        if count := len(self._net.rows):
            facts |= {"patterns": f"{count:,}", "load": count / self.neurons, "learning": self.learning}
        return html_table("Hopfield network", facts.items())
