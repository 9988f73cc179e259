"""The compiled loop over samples and steps: when to stop, record, average, and come back to Python.

It knows a model only as a `Process`, and an outcome only as a `Measurement`.
"""

import math
from collections.abc import Callable
from typing import Any

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import larger, smaller
from hopinion.compiling.records import Record
from hopinion.compiling.views import Bytes2, Floats, Floats2, Ints
from hopinion.kernels.contacts import OpenContacts
from hopinion.kernels.pulse import report, stopped

NEVER = 2**62


class Process(Record):
    """One sample of a stepped model. A model's own record derives from it, and keeps these hooks for good."""

    begin: Callable[[Any], None]  # draw the start
    leave: Callable[[Any], None]  # take note of the state, just before a change
    enter: Callable[[Any], None]  # put the parameters into force, after the start and after each change
    take_step: Callable[[Any], None]  # make the step that leads to `step`
    tabulate: Callable[[Any], None]  # work out what several outcomes share
    before_step: list[Callable[[Any], None]]  # unlike the hooks above, a change may replace these
    contacts: list[OpenContacts]  # none, or one
    pulse: Floats
    done: float  # samples, before the step at hand
    pace: float  # samples in a step
    seed: int
    sample: int
    step: int
    time: float  # the step; less, if that was cut short by `halts_at_consensus`
    frozen: bool  # nothing can change any more, as far as is known
    changed: bool  # no step was made since the last change
    halts_at_consensus: bool
    consensus_time: float  # the first at which there was consensus, or NaN


class Measurement(Record, fixed=True):
    """An outcome, and where its values go. It has `floats` or `wholes`, with a row for each slot."""

    measure: Callable[[Any, Floats], None]
    values: Floats
    floats: Floats2
    wholes: Bytes2  # integers of `width` bytes
    width: int


class RunSchedule(Record):
    """What is to happen in each sample of a range. A list of steps ascends, and ends in NEVER."""

    first_sample: int
    first_row: int  # of the outcomes, into which the first sample goes
    samples: int
    steps: int
    row: int  # that of the sample at hand
    may_skip: bool  # whether outcomes stay as they are while the process is frozen
    before_sample: list[Callable[[], None]]
    after_sample: list[Callable[[], None]]
    pauses: Ints
    pause: Callable[[], None]
    finals: list[Measurement]
    records: Ints
    histories: list[Measurement]
    conditions: list[Measurement]  # none, or one: a sample stops once values[place] is from `low` to `high`
    place: int
    low: float
    high: float
    outside: bool  # or once it is not
    stop_times: Floats
    average_from: int
    averages: list[Measurement]  # their floats are sums
    # None, or one. Its floats are the sums of M, M² and M⁴, and that of M in the first half of the window.
    magnetizations: list[Measurement]


@inline
def had_consensus(process: Process) -> bool:
    """Whether there has been a consensus in this sample."""
    return not math.isnan(process.consensus_time)


@inline
def report_within_step(process: Process, share: float) -> None:
    """Tell of progress during a step that may be long."""
    report(process.pulse, process.done + share * process.pace)


@inline
def _move(process: Process, limit: int) -> None:
    """Make one step, or pass over a frozen stretch up to the limit."""
    if process.frozen and not process.changed:
        process.step = limit
        process.time = limit
    else:
        process.step += 1
        process.time = process.step
        for hook in process.before_step:
            hook(process)
        process.take_step(process)
        process.changed = False


@kernel
def begin(process: Process, sample: int) -> None:
    """Bring a sample to step 0."""
    process.sample, process.step, process.time = sample, 0, 0.0
    process.frozen = process.changed = False
    process.consensus_time = math.nan
    process.begin(process)
    process.enter(process)


@kernel
def advance(process: Process, until: int) -> None:
    """Bring a sample to a step, with nothing measured on the way."""
    while process.step < until and not stopped(process.pulse):
        _move(process, until)


@kernel
def measure_finals(process: Process, schedule: RunSchedule) -> None:
    """Leave each final outcome of the present state in its `values`."""
    process.tabulate(process)
    for measurement in schedule.finals:
        measurement.measure(process, measurement.values)


@kernel
def _keep(process: Process, measurement: Measurement, slot: int) -> None:
    values, width = measurement.values, measurement.width
    measurement.measure(process, values)
    if not width:
        for place in range(len(values)):
            measurement.floats[slot, place] = values[place]
    for byte in range(width):
        for place in range(len(values)):
            measurement.wholes[slot, place * width + byte] = int(values[place]) >> 8 * byte


@kernel
def _condition_holds(process: Process, schedule: RunSchedule) -> bool:
    measurement = schedule.conditions[0]
    measurement.measure(process, measurement.values)
    value = measurement.values[schedule.place]
    if schedule.outside:  # NaN is neither outside nor inside
        return value < schedule.low or value > schedule.high
    return schedule.low <= value <= schedule.high


@kernel
def _accumulate(process: Process, schedule: RunSchedule, before: int) -> None:
    """Add the present state to the sums, once for each step of the window that came after `before`."""
    first = larger(before, schedule.average_from)
    times = process.step - first
    for measurement in schedule.averages:
        measurement.measure(process, measurement.values)
        for place in range(len(measurement.values)):
            measurement.floats[schedule.row, place] += times * measurement.values[place]
    for measurement in schedule.magnetizations:
        measurement.measure(process, measurement.values)
        square, sums = 0.0, measurement.floats[schedule.row]
        for value in measurement.values:
            square += value * value
        middle = (schedule.average_from + schedule.steps) >> 1
        sums[0] += times * math.sqrt(square)
        sums[1] += times * square
        sums[2] += times * square * square
        sums[3] += larger(smaller(process.step, middle) - first, 0) * math.sqrt(square)


@kernel
def run(process: Process, schedule: RunSchedule) -> None:
    """Run each sample of the schedule to its end."""
    pulse, records = process.pulse, schedule.records
    process.pace = 1 / larger(schedule.steps, 1)
    for row in range(schedule.first_row, schedule.first_row + schedule.samples):
        schedule.row, process.done = row, row
        for hook in schedule.before_sample:
            hook()
        begin(process, schedule.first_sample + row - schedule.first_row)
        record = pause = before = 0
        while True:
            if stopped(pulse):
                return
            step, whole = process.step, process.time == process.step
            recording, averaging = step == records[record] and whole, step > schedule.average_from
            if recording or averaging or len(schedule.conditions):
                process.tabulate(process)
            if recording:
                for measurement in schedule.histories:
                    _keep(process, measurement, row * (len(records) - 1) + record)
                record += 1
            if averaging:
                _accumulate(process, schedule, before)
            last = step == schedule.steps
            if len(schedule.conditions) and _condition_holds(process, schedule):
                schedule.stop_times[row], last = process.time, True
            if last:
                break
            if step == schedule.pauses[pause]:
                schedule.pause()
                pause += 1
            process.done = row + step * process.pace
            report(pulse, process.done)
            limit, before = smaller(records[record], smaller(schedule.pauses[pause], schedule.steps)), step
            _move(process, limit if schedule.may_skip else step + 1)
        process.tabulate(process)
        for measurement in schedule.finals:
            _keep(process, measurement, row)
        for hook in schedule.after_sample:
            hook()
