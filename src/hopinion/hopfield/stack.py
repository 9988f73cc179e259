"""Networks with fresh random patterns, learnt together and run in one call."""

from typing import NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.dynamics.runs import Drive, Runs, streams
from hopinion.hopfield.learning.rule import Rule, centred_overlaps
from hopinion.kernels.calls import kernel
from hopinion.kernels.machine import local_words
from hopinion.kernels.pulse import stopped
from hopinion.kernels.streams import PATTERNS, START, STREAM, copy_stream, draw_below, draw_word
from hopinion.kernels.views import Floats, Ints, Words2, Words3
from hopinion.pulse import STOP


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


class StoppedError(Exception):
    """Nobody waits for the samples any more."""


class Stack:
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
            raise StoppedError

    def due(self, steps: np.ndarray) -> np.ndarray:
        """(networks, steps or 1, words): the pattern on which each should be after so many steps."""
        if not self.trial.rule.shift:
            return self.starts[:, None]
        places = (self.targets[:, None] + self.trial.rule.shift * steps) % self.trial.patterns
        return self.patterns[np.arange(len(places))[:, None], places]

    def measure(self, frames: np.ndarray, steps: np.ndarray) -> dict[str, np.ndarray]:
        """The overlap of (networks, steps, words) frames with what is due, and whether it suffices."""
        trial, neurons, due = self.trial, self.trial.neurons, self.due(steps)
        products, centre = neurons - 2 * bits.counts(frames ^ due), trial.rule.centre(due, neurons)
        overlap = products / neurons
        retrieved = overlap >= trial.match
        if trial.active or centre:
            pattern_sums, sums = (2 * bits.counts(rows) - neurons for rows in (due, frames))
            retrieved &= products > np.abs(sums)  # a silent state is close to every sparse pattern
            if centre:
                overlap = centred_overlaps(products, pattern_sums, sums, neurons, centre).round(12)
                retrieved &= overlap >= trial.match
        return {"overlap": overlap, "retrieved": retrieved}


@kernel
def _draw_patterns(patterns: Words3, targets: Ints, neurons: int, streams: Words2) -> None:
    """Choose one pattern of each network, and fill all with fair bits."""
    stream = local_words(STREAM)
    for network in range(len(patterns)):
        copy_stream(streams[network], stream)
        targets[network] = draw_below(stream, patterns.shape[1])
        for pattern in range(patterns.shape[1]):
            for word in range(patterns.shape[2]):
                patterns[network, pattern, word] = draw_word(stream)
            patterns[network, pattern, patterns.shape[2] - 1] &= ~np.uint64(0) >> np.uint64(-neurons & 63)


@kernel
def _flip_some(rows: Words3, neurons: int, flips: int, streams: Words2, pulse: Floats) -> None:
    """Flip exactly so many bits in each row of each network, any set being as likely as any other."""
    stream = local_words(STREAM)
    for network in range(len(rows)):
        copy_stream(streams[network], stream)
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
