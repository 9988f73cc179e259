"""The samples of a `Retrieval`. With Hebb's rule a whole range of them runs in compiled code."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopinion.errors import InputError, unknown
from hopinion.hopfield import bits
from hopinion.hopfield.bits import multiply, pack_state, transpose
from hopinion.hopfield.dynamics import LIMIT, Course, relax
from hopinion.hopfield.engines import PIECE, Packed, Scratch
from hopinion.hopfield.learning import Rule
from hopinion.hopfield.memory import Memory
from hopinion.hopfield.running import Options, relax_states
from hopinion.kernels.compile import kernel
from hopinion.kernels.machine import local_words
from hopinion.kernels.pulse import stopped
from hopinion.kernels.streams import PATTERNS, START, STREAM, draw_below, draw_word, seed_stream
from hopinion.pulse import STOP
from hopinion.runs.model import Plan, Variable

if TYPE_CHECKING:
    from hopinion.hopfield.experiment import Retrieval

_ENGINES = {"hebb": "packed", "storkey": "matrix", "pseudo-inverse": "factored"}


class _Tally(NamedTuple):
    """Whole numbers from each sample."""

    unstable: np.ndarray  # (samples,) neurons of the pattern that an update would flip
    ends: np.ndarray  # (samples, 2) why it stopped, and after how many steps
    products: np.ndarray  # (samples, frames) N × the overlap with the pattern; the last is the last state's
    kept: np.ndarray  # (samples,) N × the overlap of the last state with the one half way


class Trials:
    """The job of a `Retrieval`."""

    def __init__(self, model: "Retrieval", plan: Plan) -> None:
        self.model, self.plan, self.engine = model, plan, _ENGINES[model.learning]
        if plan.engine not in ("auto", self.engine):
            raise InputError(
                f"with {model.learning} this model has the engine {self.engine!r}, not {plan.engine!r}"
            )
        for name in set(plan.record or ()) - {"overlap"}:
            raise unknown("outcome to record", name, ["overlap"])
        # Frames fall on each recorded step, and on the one half way.
        self.half = plan.steps // 2
        self.every = math.gcd(self.half, plan.record_every or 0) or 1
        self.frames = plan.steps // self.every + 2  # one more holds the last state
        self.options = Options(
            temperature=model.temperature,
            steps=plan.steps,
            seed=plan.seed,
            order=model.order,
            record_every=self.every,
        )
        self.variables = {
            "retrieved": Variable(f"the last overlap is at least {model.match:g}", bool, summary="rate"),
            "stable": Variable("the pattern is exactly a fixed point at T = 0", bool, summary="rate"),
            "overlap": Variable("overlap of the last state with the pattern", summary="mean"),
            "one_step_error": Variable("share of the pattern's neurons that an update flips", summary="mean"),
            "persistence": Variable("overlap of the last state with the one half way", summary="mean"),
            "settled_step": Variable("steps until a fixed point or a 2-cycle", summary="time"),
        }
        if plan.record_every:
            self.variables["overlap_history"] = Variable(
                "overlap with the pattern", sizes={"step": plan.record_count}
            )
        neurons, count = model.neurons, model.pattern_count
        weights = {
            "packed": neurons * count // 4,
            "matrix": 32 * neurons**2,
            "factored": 32 * neurons * count,
        }
        self.working_bytes = (
            weights[self.engine] + 16 * neurons + 150 * count + self.frames * (neurons // 8 + 24)
        )

    def coords(self) -> dict[str, Any]:
        return {"step": self.plan.recorded_steps}

    def run(self, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1) -> None:
        for block in bits.blocks(len(samples), self.frames):
            numbers = np.array(samples[block], np.int64)
            count = len(numbers)
            tally = _Tally(
                np.zeros(count, np.int64),
                np.zeros((count, 2), np.int64),
                np.zeros((count, self.frames), np.int32),
                np.zeros(count, np.int32),
            )
            (self._run_packed if self.engine == "packed" else self._run_each)(numbers, tally, pulse)
            outcomes = self._outcomes(tally)
            for name, array in out.items():
                array[block] = outcomes[name]

    def _run_packed(self, numbers: np.ndarray, tally: _Tally, pulse: np.ndarray) -> None:
        neurons, count = self.model.neurons, self.model.pattern_count
        patterns, frames = self._rows(count), self._rows(self.frames)
        engine = Packed(patterns, np.empty((neurons, bits.words_for(count)), np.uint64), count)
        course = self.options.course(neurons, np.zeros(1), neurons)
        ledger, room = np.zeros(64 * bits.words_for(count), np.int32), Scratch.of(neurons, count, np.int32)
        free, middle = np.zeros(0, bool), self.half // self.every
        _hebb_trials(engine, course, ledger, free, frames, room, self._flips, middle, numbers, tally, pulse)

    def _run_each(self, numbers: np.ndarray, tally: _Tally, pulse: np.ndarray) -> None:
        neurons, rule = self.model.neurons, Rule(learning=self.model.learning)
        patterns, frames = self._rows(self.model.pattern_count), self._rows(self.frames)
        room, middle = Scratch.of(neurons, 0, float), self.half // self.every
        for index, sample in enumerate(numbers.tolist()):
            if pulse[STOP]:
                return
            target = _draw_patterns(patterns, room, self.plan.seed, sample)
            _damage(room, self._flips, self.plan.seed, sample)
            net = Memory((neurons,), np.zeros(1), patterns, rule)
            course = self.options.course(neurons, net.bars, net.weights.divisor)
            cue, free = room.state[None, :neurons], np.zeros((1, 0), bool)
            relax_states(
                net.weights, course, cue, free, frames[None], tally.ends[index : index + 1], sample, pulse
            )
            tally.unstable[index] = net.unstable_neurons(patterns[target : target + 1])[0]
            _compare(patterns[target], frames, course, middle, room, tally, index)

    @property
    def _flips(self) -> int:
        return round(self.model.noise * self.model.neurons)

    def _rows(self, count: int) -> np.ndarray:
        return np.zeros((count, bits.words_for(self.model.neurons)), np.uint64)

    def _outcomes(self, tally: _Tally) -> dict[str, np.ndarray]:
        overlaps = tally.products / self.model.neurons
        return {
            "retrieved": overlaps[:, -1] >= self.model.match,
            "stable": tally.unstable == 0,
            "overlap": overlaps[:, -1],
            "one_step_error": tally.unstable / self.model.neurons,
            "persistence": tally.kept / self.model.neurons,
            "settled_step": np.where(tally.ends[:, 0] == LIMIT, np.nan, tally.ends[:, 1]),
            "overlap_history": overlaps[:, -(-self.plan.recorded_steps // self.every)],
        }


@kernel
def _hebb_trials(
    engine: Packed,
    course: Course,
    ledger: np.ndarray,
    free: np.ndarray,
    frames: np.ndarray,
    room: Scratch,
    flips: int,
    middle: int,
    numbers: np.ndarray,
    tally: _Tally,
    pulse: np.ndarray,
) -> None:
    neurons = len(room.turns)
    for index, sample in enumerate(numbers):
        if stopped(pulse):
            return
        pattern = engine.patterns[_draw_patterns(engine.patterns, room, course.seed, sample)]
        transpose(engine.patterns, engine.columns)
        multiply(pattern, engine.patterns, neurons, ledger)
        for first in range(0, neurons, PIECE):
            engine.sum_piece(ledger, room.state, first, min(first + PIECE, neurons), room)
            for place in range(min(PIECE, neurons - first)):
                tally.unstable[index] += (room.sums[place] >= 0) != (room.state[first + place] > 0)
        _damage(room, flips, course.seed, sample)
        pack_state(room.state, room.row)
        multiply(room.row, engine.patterns, neurons, ledger)
        tally.ends[index, 0], tally.ends[index, 1] = relax(
            engine, course, ledger, free, frames, sample, room, pulse, index
        )
        _compare(pattern, frames, course, middle, room, tally, index)


@kernel
def _draw_patterns(patterns: np.ndarray, room: Scratch, seed: int, sample: int) -> int:
    """Fill in fair bits, choose one pattern, and put the state on it."""
    stream, neurons = local_words(STREAM), len(room.turns)
    seed_stream(stream, seed, sample, PATTERNS, 0)
    target = draw_below(stream, len(patterns))
    for pattern in range(len(patterns)):
        for word in range(patterns.shape[1]):
            patterns[pattern, word] = draw_word(stream)
        patterns[pattern, -1] &= ~np.uint64(0) >> np.uint64(-neurons & 63)
    for neuron in range(neurons):
        bit = (patterns[target, neuron >> 6] >> np.uint64(neuron & 63)) & np.uint64(1)
        room.state[neuron] = 2 * np.int64(bit) - 1
    return target


@kernel
def _damage(room: Scratch, flips: int, seed: int, sample: int) -> None:
    """Flip exactly so many neurons of the state, each set being as likely as any other."""
    stream, neurons = local_words(STREAM), len(room.turns)
    seed_stream(stream, seed, sample, START, 0)
    for neuron in range(neurons * (flips > 0)):
        chosen = draw_below(stream, neurons - neuron) < flips
        room.state[neuron] *= 1 - 2 * chosen
        flips -= chosen


@kernel
def _compare(
    pattern: np.ndarray,
    frames: np.ndarray,
    course: Course,
    middle: int,
    room: Scratch,
    tally: _Tally,
    index: int,
) -> None:
    """Enter the overlaps of a sample that has ended. Its last state stands for all later frames."""
    neurons = len(room.turns)
    for frame in range(tally.ends[index, 1] * neurons // course.stride + 1, len(frames)):
        pack_state(room.state, frames[frame])
    multiply(pattern, frames, neurons, tally.products[index])
    multiply(frames[-1], frames[middle : middle + 1], neurons, tally.kept[index:])
