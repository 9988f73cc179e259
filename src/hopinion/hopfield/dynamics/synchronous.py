"""Steps in which all neurons are updated at once."""

from typing import Any

import numpy as np

from hopinion.hopfield.bits import pack_state
from hopinion.hopfield.dynamics.batch import PERIOD, STEPS, Batch, Settings
from hopinion.hopfield.dynamics.cycles import Trail, revisit
from hopinion.hopfield.weights.engine import PIECE, Scratch, adopt, sum_piece
from hopinion.kernels.compile import kernel
from hopinion.kernels.firing import fires
from hopinion.kernels.pulse import report, stopped
from hopinion.kernels.streams import draw_word


@kernel
def synchronous(
    engine: Any,
    settings: Settings,
    batch: Batch,
    new: np.ndarray,  # zeros, as long as a state
    room: Scratch,
    noises: np.ndarray | None,  # a stream for each cue, if any step is warm
    trail: Trail,
    pulse: np.ndarray,
) -> None:
    """Run each cue that has not stopped, until it does or the steps are made."""
    neurons, bars, sums = settings.neurons, settings.bars, room.sums
    for cue in range(len(batch.states)):
        if batch.ends[cue, PERIOD]:
            continue
        state, tally, top = batch.states[cue], batch.tallies[cue], cue * settings.apart
        clamped = batch.clamped[cue % len(batch.clamped)]
        frame, wait, step, period = settings.frame, settings.wait, settings.first, 0
        while True:
            if step >= settings.cold_from:
                period = revisit(trail, state, step - max(settings.cold_from, settings.first))
            if period or step == settings.last:
                break
            temperature = settings.temperatures[min(step, len(settings.temperatures) - 1)]
            for first in range(0, neurons, PIECE):
                if stopped(pulse):
                    return
                last = min(first + PIECE, neurons)
                piece, decided, held = state[first:last], new[first:last], clamped[first:last]
                sum_piece(engine, tally, piece, top, first, temperature > 0, room)
                if len(bars) == 1 and temperature == 0:  # the common case becomes vector code
                    for place in range(len(decided)):
                        decided[place] = 1 if sums[place] >= bars[0] else -1
                else:
                    for place in range(len(decided)):
                        field = sums[place] - bars[min(top + first + place, len(bars) - 1)]
                        firing = field >= 0
                        if noises is not None:  # noqa: SIM102
                            if temperature > 0:
                                firing = fires(field, temperature, draw_word(noises[cue]))
                        decided[place] = 1 if firing else -1
                for place in range(len(held)):
                    if held[place]:
                        decided[place] = piece[place]
            step += 1
            if step < settings.last:
                adopt(engine, tally, state[:neurons], new, top, room)
            for neuron in range(neurons):
                state[neuron] = new[neuron]
            wait -= neurons
            if wait == 0:
                pack_state(state, batch.frames[cue, frame])
                frame, wait = frame + 1, settings.stride
            report(pulse, (cue + step / settings.last) * settings.share)
        # The step that shows a fixed point to be fixed does not count.
        batch.ends[cue, PERIOD], batch.ends[cue, STEPS] = period, step - (period == 1)
