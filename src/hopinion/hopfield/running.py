"""Run a batch of states on all cores."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.dynamics import ORDERS, Batch, Course, relax_batch
from hopinion.hopfield.inputs import Layout, as_states
from hopinion.hopfield.memory import Memory
from hopinion.hopfield.weights import Weights
from hopinion.kernels.streams import START, generator
from hopinion.parameters import Count, Number, Parameters, Temperature, Whole
from hopinion.pulse import new_pulse
from hopinion.runs import memory
from hopinion.runs.model import Seed
from hopinion.runs.simulate import new_seed
from hopinion.runs.threads import Progress, allowed_cores, spread

Order = Literal["random", "fixed", "synchronous"]
Steps = Annotated[Whole, Field(ge=0, le=10**10)]
Overlap = Annotated[Number, Field(gt=0, le=1)]

_NEVER = 2**62  # updates between frames when none are taken
_BRIEF = 2 * 10**8  # operations that surely end within a second, and need no thread to keep Ctrl-C alive


class Options(Parameters):
    """The options that recall, annealing and sampling share."""

    temperature: Temperature = 0
    steps: Steps
    order: Order = "random"
    seed: Seed
    record_every: Annotated[Number, Field(gt=0, le=10**10)] | None = None
    burn_in: Steps = 0
    match: Overlap = 0.9
    workers: Count | None = None

    def model_post_init(self, _: Any) -> None:
        if self.order == "synchronous" and self.record_every and self.record_every % 1:
            raise InputError(f"record_every must be whole in synchronous order, not {self.record_every}")

    def require_heat(self, purpose: str) -> None:
        if not self.temperature:
            raise InputError(f"{purpose} needs a temperature above 0; at 0, use recall")

    def stride(self, neurons: int) -> int:
        """The updates between frames."""
        return max(1, round(self.record_every * neurons)) if self.record_every else _NEVER

    def course(self, neurons: int, bars: np.ndarray, divisor: float, schedule: Any = None) -> Course:
        """For the kernel, whose sums are `divisor` times too large. A schedule replaces the temperature."""
        temperatures = np.array([self.temperature] if schedule is None else schedule, float) * divisor
        changes = np.flatnonzero(temperatures != temperatures[-1])
        temperatures = temperatures[: changes[-1] + 2 if changes.size else 1]
        steps, skipped = self.burn_in + self.steps, self.burn_in * neurons
        return Course(
            bars, temperatures, steps, ORDERS.index(self.order), self.stride(neurons), skipped, self.seed
        )


class Ending(NamedTuple):
    """How each state's run went."""

    states: np.ndarray  # (count, N) int8
    stops: np.ndarray  # places in dynamics.STOPS
    steps: np.ndarray
    frames: np.ndarray  # (count, frames, words), filled up to each state's last step
    layout: Layout


def run(
    net: Memory, cues: Any, clamp: Any, options: Options, progress: Progress | None, schedule: Any = None
) -> Ending:
    """Run from the cues and with the clamp as the user gave them."""
    states, layout = as_states(cues, net.shape, "a cue")
    clamped, weights = _clamped(clamp, net.shape, layout), net.weights
    course = options.course(net.neurons, net.bars, weights.divisor, schedule)
    count, neurons = states.shape
    recorded = options.steps * neurons // course.stride + 1 if options.record_every else 0
    size = (count, recorded, bits.words_for(neurons))
    memory.require(8.0 * count * recorded * size[2], "the record", "record less often or run fewer steps")
    frames, ends = np.zeros(size, np.uint64), np.zeros((count, 2), np.int64)

    def work(numbers: range, pulse: np.ndarray) -> None:
        for block in bits.blocks(len(numbers), neurons):
            part = slice(numbers[block].start, numbers[block].stop)
            held = clamped[part] if len(clamped) > 1 else clamped
            relax_states(weights, course, states[part], held, frames[part], ends[part], part.start, pulse)

    if count * course.steps * (weights.engine[0].size + 100 * neurons) < _BRIEF and not progress:
        work(range(count), new_pulse())
    else:
        workers = memory.workers_that_fit(options.workers or allowed_cores(), 10 * neurons, 0)
        spread(work, count, workers, progress)
    return Ending(states, ends[:, 0], ends[:, 1], frames, layout)


def given_or_new(seed: int | None) -> int:
    """The seed, or a fresh one if there is none."""
    return new_seed() if seed is None else seed


def given_or_random(cues: Any, net: Memory, seed: int) -> Any:
    """The cues, or one random state if there are none."""
    return generator(seed, 0, START).integers(0, 2, net.shape, bool) if cues is None else cues


def _clamped(clamp: Any, shape: tuple[int, ...], cues: Layout) -> np.ndarray:
    if clamp is None:
        return np.zeros((1, 0), bool)
    masks, layout = as_states(clamp, shape, "clamp")
    if layout.batch not in ((), cues.batch):
        raise InputError(f"clamp has {len(masks)} masks for {math.prod(cues.batch)} cues")
    return masks > 0


def relax_states(
    weights: Weights,
    course: Course,
    states: np.ndarray,
    clamped: np.ndarray,
    frames: np.ndarray,
    ends: np.ndarray,
    first: int,
    pulse: np.ndarray,
) -> None:
    """Run states in place on this thread. The arrays are a `Batch`'s, and `first` numbers its first."""
    batch = Batch(states, weights.ledgers(states), clamped, frames, ends)
    relax_batch(weights.engine, course, batch, first, weights.scratch(), pulse)
