"""The samples of a `Retrieval`. Many networks are learnt as one stack, and run in one call."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError, unknown
from hopinion.hopfield import bits
from hopinion.hopfield.dynamics.runs import Drive, Runs, streams
from hopinion.hopfield.learning.rule import Rule, centred_overlaps
from hopinion.hopfield.running import Options
from hopinion.kernels.compile import kernel
from hopinion.kernels.pulse import stopped
from hopinion.kernels.streams import PATTERNS, START, draw_below, draw_word
from hopinion.pulse import DONE, STOP
from hopinion.runs.model import Plan, Variable

_STACK_BYTES = 2**22  # so that a stack is still in the cache when it is run
_LONGEST_LEG = 4096  # steps whose frames are held at once
_FRAME_WORDS = 2**22


class Trial(NamedTuple):
    """What each sample does."""

    rule: Rule
    neurons: int
    patterns: int
    active: int | None  # neurons in each pattern; by default, each is a fair bit
    flips: int
    threshold: float | None
    temperature: float
    order: str
    match: float


class _StoppedError(Exception):
    """Nobody waits for the samples any more."""


class Trials:
    """The job of a `Retrieval`."""

    def __init__(self, trial: Trial, plan: Plan) -> None:
        self.trial, self.plan, self.engine = trial, plan, trial.rule.form
        if plan.engine not in ("auto", self.engine):
            raise InputError(f"with {trial.rule.title} the engine is {self.engine!r}, not {plan.engine!r}")
        for name in set(plan.record or ()) - {"overlap"}:
            raise unknown("outcome to record", name, ["overlap"])
        Options(steps=plan.steps, seed=plan.seed)
        self.variables = _variables(trial, plan)
        words = bits.words_for(trial.neurons)
        self._leg = min(_LONGEST_LEG, max(8, _FRAME_WORDS // words))
        # Frames fall on each recorded step, and on the one half way.
        self._every = int(np.gcd(plan.steps // 2, plan.record_every or 0)) or 1
        self._frames = min(plan.steps, self._leg) // self._every + 1
        each = trial.rule.working_bytes(trial.patterns, trial.neurons) + 16 * 64 * words
        each += 8 * words * (trial.patterns + 3 * self._frames) + 40 * self._frames
        self._stack = max(1, _STACK_BYTES // each) if trial.rule.learns_stacks() else 1
        self.working_bytes = self._stack * each + 150 * trial.patterns

    def coords(self) -> dict[str, Any]:
        return {"step": self.plan.recorded_steps}

    def run(self, samples: range, out: dict[str, np.ndarray], pulse: np.ndarray, threads: int = 1) -> None:
        with suppress(_StoppedError):
            for first in range(0, len(samples), self._stack):
                part = samples[first : first + self._stack]
                outcomes = self._outcomes(
                    _Stack(self.trial, self.plan.seed, part, pulse), "overlap_history" in out
                )
                for name, array in out.items():
                    array[first : first + len(part)] = outcomes[name]
                pulse[DONE] = first + len(part)

    def _legs(self, stack: "_Stack") -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Run the stack to its end, and give the steps and the frames of one stretch after another."""
        runs, every, neurons = stack.runs, self._every, self.trial.neurons
        for first in range(0, max(self.plan.steps, 1), self._leg):
            last = min(first + self._leg, self.plan.steps)
            steps = np.arange(first + -first % every, last + 1, every)
            frames = np.empty((len(runs.states), len(steps), bits.words_for(neurons)), np.uint64)
            runs.advance(last, frames, -first % every * neurons, every * neurons, stack.pulse)
            stack.pause()
            yield steps, frames
            if runs.periods.all():
                return

    def _outcomes(self, stack: "_Stack", recorded: bool) -> dict[str, np.ndarray]:
        runs, neurons, half = stack.runs, self.trial.neurons, self.plan.steps // 2
        wanted = self.plan.recorded_steps if recorded else np.zeros(0, int)
        history, middle = np.empty((len(runs.states), len(wanted))), np.empty_like(stack.starts)
        for steps, frames in self._legs(stack):
            if half in steps:
                middle = frames[:, np.searchsorted(steps, half)].copy()
            taken = np.isin(steps, wanted)
            if taken.any():
                history[:, np.searchsorted(wanted, steps[taken])] = stack.overlaps(
                    frames[:, taken], steps[taken]
                )
        # The last state stands for all later ones.
        last = bits.pack(runs.states)
        overlap = stack.overlaps(last[:, None], runs.steps[:, None])[:, 0]
        changed = np.where(runs.steps > half, bits.counts(last ^ middle), 0)
        retrieved = overlap >= self.trial.match
        if self.trial.active:  # a silent state is close to every sparse pattern
            wrong, firing = bits.counts(last ^ stack.due(runs.steps[:, None])[:, 0]), bits.counts(last)
            retrieved &= (wrong < np.minimum(firing, neurons - firing)) & (
                1 - 2 * wrong / neurons >= self.trial.match
            )
        return {
            "retrieved": retrieved,
            "stable": stack.unstable == 0,
            "overlap": overlap,
            "one_step_error": stack.unstable / neurons,
            "persistence": (neurons - 2 * changed) / neurons,
            "settled_step": np.where(runs.periods, runs.steps, np.nan),
            "overlap_history": np.where(wanted < runs.steps[:, None], history, overlap[:, None]),
        }


def _variables(trial: Trial, plan: Plan) -> dict[str, Variable]:
    centred = trial.rule.centre(np.ones((1, 1), np.uint64), trial.neurons) is not None
    overlaps = None if centred and not trial.active else (-1, 1)
    variables = {
        "retrieved": Variable(f"the last overlap is at least {trial.match:g}", bool, summary="rate"),
        "stable": Variable("the pattern is exactly a fixed point at T = 0", bool, summary="rate"),
        "overlap": Variable("overlap of the last state with the pattern", summary="mean", bounds=overlaps),
        "one_step_error": Variable(
            "share of the pattern's neurons that an update flips", summary="mean", bounds=(0, 1)
        ),
        "persistence": Variable(
            "overlap of the last state with the one half way", summary="mean", bounds=(-1, 1)
        ),
        "settled_step": Variable(
            "steps until a fixed point or a cycle", summary="time", bounds=(0, plan.steps)
        ),
    }
    if plan.record_every:
        sizes = {"step": plan.record_count}
        variables["overlap_history"] = Variable("overlap with the pattern", sizes=sizes, bounds=overlaps)
    return variables


class _Stack:
    """A network for each of some samples, with its patterns, at the start of its run."""

    def __init__(self, trial: Trial, seed: int, samples: range, pulse: np.ndarray) -> None:
        self.trial, self.pulse, neurons = trial, pulse, trial.neurons
        numbers = np.arange(samples.start, samples.stop, samples.step)
        self.patterns = np.empty((len(numbers), trial.patterns, bits.words_for(neurons)), np.uint64)
        self.targets = np.empty(len(numbers), np.int64)
        _draw_patterns(self.patterns, self.targets, neurons, streams(seed, numbers, PATTERNS))
        if trial.active:
            self.patterns[:] = 0
            _flip_some(self.patterns, neurons, trial.active, streams(seed, numbers, PATTERNS, 1), pulse)
        self.pause()
        weights = trial.rule.learn(self.patterns, neurons, self.pause)
        usual = trial.rule.usual_threshold(self.patterns, neurons)
        bars = weights.bars(
            np.array([usual if trial.threshold is None else trial.threshold]) + weights.offsets
        )
        cues = self.starts = self.patterns[np.arange(len(numbers)), self.targets]
        firing = weights.firing(bits.unpack(cues, neurons), bars)
        self.unstable = bits.counts(bits.pack(firing) ^ self.due(np.ones(1, int))[:, 0])
        if trial.flips:
            cues = cues.copy()
            _flip_some(
                cues.reshape(len(cues), 1, -1), neurons, trial.flips, streams(seed, numbers, START), pulse
            )
        drive = Drive(trial.order, np.array([trial.temperature], float), seed)
        self.runs = Runs(weights, bars, drive, bits.unpack(cues, neurons), numbers)

    def pause(self) -> None:
        if self.pulse[STOP]:
            raise _StoppedError

    def due(self, steps: np.ndarray) -> np.ndarray:
        """(networks, steps or 1, words): the pattern on which each should be after so many steps."""
        if not self.trial.rule.shift:
            return self.starts[:, None]
        places = (self.targets[:, None] + self.trial.rule.shift * steps) % self.trial.patterns
        return self.patterns[np.arange(len(places))[:, None], places]

    def overlaps(self, frames: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Of (networks, steps, words) frames with the patterns that are due."""
        neurons, due = self.trial.neurons, self.due(steps)
        products, centre = neurons - 2 * bits.counts(frames ^ due), self.trial.rule.centre(due, neurons)
        if centre is None:
            return products / neurons
        pattern_sums, state_sums = (2 * bits.counts(rows) - neurons for rows in (due, frames))
        return centred_overlaps(products, pattern_sums, state_sums, neurons, centre).round(12)


@kernel
def _draw_patterns(patterns: np.ndarray, targets: np.ndarray, neurons: int, streams: np.ndarray) -> None:
    """Choose one pattern of each network, and fill all with fair bits."""
    for network in range(len(patterns)):
        stream = streams[network]
        targets[network] = draw_below(stream, patterns.shape[1])
        for pattern in range(patterns.shape[1]):
            for word in range(patterns.shape[2]):
                patterns[network, pattern, word] = draw_word(stream)
            patterns[network, pattern, -1] &= ~np.uint64(0) >> np.uint64(-neurons & 63)


@kernel
def _flip_some(rows: np.ndarray, neurons: int, flips: int, streams: np.ndarray, pulse: np.ndarray) -> None:
    """Flip exactly so many bits in each row of each network, any set being as likely as any other."""
    for network in range(len(rows)):
        stream = streams[network]
        for index in range(rows.shape[1]):
            if stopped(pulse):
                return
            left = flips
            for word in range(rows.shape[2]):
                mask = 0
                for bit in range(min(64, neurons - 64 * word)):
                    chosen = draw_below(stream, neurons - 64 * word - bit) < left
                    mask |= chosen << bit
                    left -= chosen
                rows[network, index, word] ^= np.uint64(mask)
