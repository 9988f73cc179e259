"""Run a batch of states on all cores."""

from typing import Any

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.cues import AnyNetwork, Cues
from hopinion.hopfield.dynamics.options import RunOptions
from hopinion.hopfield.dynamics.trajectories import NEVER, Dynamics, Trajectories
from hopinion.pulse import STOP, new_pulse
from hopinion.runs import memory
from hopinion.runs.progress import reporting
from hopinion.runs.threads import allowed_cores, spread

_BRIEF = 2 * 10**8  # operations that surely end within a second, and need no thread to keep Ctrl-C alive


def run(net: AnyNetwork, cues: Cues, options: RunOptions, schedule: Any = None) -> Trajectories:
    """Run the cues' states in place. A schedule replaces the temperature."""
    states = cues.states
    options.require_neurons(net.neurons)
    temperatures = (options.temperature,) if schedule is None else _without_repeats(schedule)
    dynamics = Dynamics(options.order, temperatures, options.burn_in + options.steps, options.tie == "keep")
    runs = _allocate(net, cues, dynamics, options)
    together = runs.together

    def work(groups: range, pulse: np.ndarray) -> None:
        for block in bits.blocks(len(groups), together * max(net.neurons, len(net.rows))):
            part = slice(groups[block].start * together, groups[block].stop * together)
            net.relax(runs.part(part), pulse)
            if pulse[STOP]:
                return

    groups, each = -(-len(states) // together), 24 * min(together, len(states)) * net.neurons
    memory.require(each, f"a run of {net.neurons:,} neurons")
    updates = len(states) * dynamics.most_steps * runs.turns
    if updates * (50 + (len(net.rows) or net.neurons // 4)) < _BRIEF and not callable(options.progress):
        work(range(groups), new_pulse())
    else:
        workers = memory.workers_that_fit(options.workers or allowed_cores(), each, 0)
        bits.reuse_temporaries()
        with reporting(options.progress, "Running") as report:
            spread(work, groups, workers, report)
    return runs


def _allocate(net: AnyNetwork, cues: Cues, dynamics: Dynamics, options: RunOptions) -> Trajectories:
    count, turns = len(cues.states), dynamics.turns(net.neurons)
    together, stride, recorded = net.together(dynamics, count), NEVER, 0
    width = net.row_length(cues.has_unknown)
    if options.record_every:
        stride = max(1, round(options.record_every * turns))
        recorded = options.steps * turns // stride + 1
        size = float(count * width * net.rows.itemsize) * recorded
        memory.require(size, "the record", "record less often or run fewer steps")
    frames = np.zeros((count, recorded, width), net.rows.dtype)
    if recorded and not options.burn_in:
        frames[:, 0] = net.to_rows(cues.states, cues.has_unknown)
    return Trajectories(
        cues.states,
        cues.clamped,
        periods=np.zeros(count, np.int64),
        steps=np.zeros(count, np.int64),
        frames=frames,
        numbers=range(count),
        has_unknown=cues.has_unknown,
        dynamics=dynamics,
        together=together,
        seed=options.seed,
        turns=turns,
        wait=options.burn_in * turns,
        stride=stride,
    )


def _without_repeats(schedule: np.ndarray) -> Any:
    """The schedule up to where its last temperature begins, as `Dynamics` takes it."""
    changes = np.flatnonzero(schedule != schedule[-1])
    return schedule[: changes[-1] + 2] if changes.size else (float(schedule[0]),)
