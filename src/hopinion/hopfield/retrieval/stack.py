"""Networks with fresh random patterns. Small ones are learnt many at a time, which saves calls to NumPy."""

import numpy as np

from hopinion.compiling.calls import kernel
from hopinion.compiling.machine import local_words
from hopinion.compiling.views import Floats, Ints, Words3
from hopinion.hopfield import bits
from hopinion.hopfield.dynamics import runner
from hopinion.hopfield.dynamics.trajectories import Dynamics
from hopinion.hopfield.flips import flip_at_random
from hopinion.hopfield.learning.base import LearningRule
from hopinion.hopfield.retrieval.parameters import RetrievalParameters
from hopinion.hopfield.retrieval.state import RetrievalState
from hopinion.kernels.pulse import stopped
from hopinion.kernels.streams import PATTERNS, STREAM, draw_below, draw_uniform, draw_word, seed_stream
from hopinion.pulse import STOP
from hopinion.runs.model import Plan
from hopinion.spins import pack_spins, unpack_spins


class StoppedError(Exception):
    """Nobody waits for the samples any more."""


def learn_stack(
    state: RetrievalState, model: RetrievalParameters, rule: LearningRule, plan: Plan, samples: range
) -> None:
    """Give the state a network for each of these samples: draw its patterns, store them, and damage one."""
    pulse, neurons, count, seed = state.pulse, model.neurons, model.pattern_count, plan.seed

    def check_stop() -> None:
        if pulse[STOP]:
            raise StoppedError

    state.patterns = patterns = np.empty((len(samples), count, bits.words_for(neurons)), np.uint64)
    state.targets = targets = np.empty(len(samples), np.int64)
    _draw_patterns(patterns, targets, neurons, seed, samples.start)
    if model.activity:
        _draw_biased(patterns, neurons, model.activity, seed, samples.start, pulse)
    check_stop()
    weights = rule.learn(patterns, neurons, check_stop)
    threshold = rule.usual_threshold(patterns, neurons) if model.thresholds is None else model.thresholds
    cutoffs = weights.cutoffs(np.array([threshold]) + weights.offsets)

    networks = np.arange(len(samples))
    cues = patterns[networks, targets]
    due = patterns[networks, (targets + rule.shift) % count] if rule.shift else cues
    state.unstable = bits.counts(pack_spins(weights.firing(unpack_spins(cues, neurons), cutoffs)) ^ due)
    if flips := round(model.noise * neurons):
        flip_at_random(cues, neurons, flips, seed, samples.start)
    dynamics, states = Dynamics(model.order, (model.temperature,), plan.steps), unpack_spins(cues, neurons)
    batch = runner.new_batch(weights, cutoffs, dynamics, len(samples))
    runner.start(batch, states, seed, samples.start, pulse)
    weights.enter_tallies(batch.updater, states)
    state.batch, state.first_sample, state.end_sample = batch, samples.start, samples.stop


@kernel
def _draw_patterns(patterns: Words3, targets: Ints, neurons: int, seed: int, first_sample: int) -> None:
    """Choose one pattern of each network, and fill all with fair bits."""
    stream = local_words(STREAM)
    for network in range(len(patterns)):
        seed_stream(stream, seed, first_sample + network, PATTERNS, 0)
        targets[network] = draw_below(stream, patterns.shape[1])
        for pattern in range(patterns.shape[1]):
            for word in range(patterns.shape[2]):
                patterns[network, pattern, word] = draw_word(stream)
            patterns[network, pattern, patterns.shape[2] - 1] &= ~np.uint64(0) >> np.uint64(-neurons & 63)


@kernel
def _draw_biased(
    patterns: Words3, neurons: int, activity: float, seed: int, first_sample: int, pulse: Floats
) -> None:
    """Fill the patterns anew, with bits that are set with this chance."""
    stream = local_words(STREAM)
    for network in range(len(patterns)):
        seed_stream(stream, seed, first_sample + network, PATTERNS, 1)
        for pattern in range(patterns.shape[1]):
            if stopped(pulse):
                return
            for word in range(patterns.shape[2]):
                drawn = 0
                for bit in range(min(64, neurons - 64 * word)):
                    drawn |= (draw_uniform(stream) < activity) << bit
                patterns[network, pattern, word] = drawn
