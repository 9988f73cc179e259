"""Run many samples of one model."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import Count, Parameters
from hopinion.runs import memory
from hopinion.runs.model import MEASURING, Job, Model, Plan
from hopinion.runs.progress import reporting
from hopinion.runs.storing import with_held_changes
from hopinion.runs.threads import Progress, allowed_cores, spread

if TYPE_CHECKING:
    import xarray as xr

DEFAULT_SAMPLES = 100


class Effort(Parameters):
    """How many samples to run, on how many threads. Neither changes any sample."""

    samples: Count = DEFAULT_SAMPLES
    workers: Count | None = None

    @property
    def threads(self) -> int:
        return self.workers or allowed_cores()


def simulate(
    model: Model,
    *,
    steps: int | None = None,
    samples: int = DEFAULT_SAMPLES,
    seed: int | None = None,
    engine: str = "auto",
    workers: int | None = None,
    record_every: int | None = None,
    record_at: str | Iterable[int] | None = None,
    record: str | Iterable[str] | None = None,
    record_states: int | Iterable[int] | None = None,
    record_ties: bool | int | Iterable[int] | None = None,
    changes: Mapping[int, Mapping[str, Any]] | None = None,
    observe: Mapping[str, Callable[..., Any]] | None = None,
    until: str | None = None,
    average_from: int | None = None,
    average: str | Iterable[str] | None = None,
    progress: Progress | bool = True,
) -> "xr.Dataset":
    """Run independent samples of a model, and return their outcomes along the dimension "sample".

    Args:
        model: A `Society`, a classic model or a Hopfield experiment.
        steps: The length of each sample. The default is the model's: 1,000 for a society. On contacts, it
            is the number of windows.
        samples: The number of samples.
        seed: With the sample's number, it fixes each sample. If left out, one is drawn and recorded.
        engine: "auto" picks the fastest exact engine. A society also has "packed", "small", "counts", "plain"
            and the approximate "diffusion".
        workers: The number of threads; by default, all allowed cores. It never changes the result.
        record_every: Record outcomes at step 0, every so many steps, and the last step.
        record_at: Or at these steps. "log(50)" is 50 steps from 1 to the last, spaced logarithmically.
        record: The outcomes to record; for a society, "overlap" by default. Each becomes `<name>_history`.
        record_states: The steps at which to keep every neuron, as `state`.
        record_ties: The steps at which to keep the ties, or True for the last; see `ties_at`.
        changes: Parameters that change on the way: {500: {"p": 0.2}} acts once 500 steps are made.
        observe: Outcomes of your own, {name: function}. Each is given the sample after its last step.
        until: End a sample once this holds, as "consensus" or "share[2] >= 0.5". It adds `stop_step`.
        average_from: Average over all steps after this one, with no history kept.
        average: The outcomes to average; by default those that cost little. Each adds `<name>_mean`.
        progress: Long work shows a bar in a notebook or a terminal, unless this is False. Or give a function,
            which is told the share of the work done, ten times a second.

    Returns:
        An xarray Dataset. Its attributes hold the parameters, seed, engine and versions.

    >>> society = hp.Society(people=3, p=0.97)
    >>> result = hp.simulate(society, steps=100, samples=20, seed=1, record_every=50)
    >>> result.opinion.dims, result.opinion.shape
    (('sample', 'person'), (20, 3))
    >>> print(result.overlap_history.step.values)
    [  0  50 100]
    """
    from hopinion.runs.results import as_dataset

    effort = Effort(samples=samples, workers=workers)
    plan = make_plan(
        model,
        steps=steps,
        seed=seed,
        engine=engine,
        record_every=record_every,
        record_at=record_at,
        record=record,
        record_states=record_states,
        record_ties=record_ties,
        changes=changes,
        observe=observe,
        until=until,
        average_from=average_from,
        average=average,
    )
    with reporting(progress, "Simulating") as report:
        job = model.prepare(plan)
        outcomes = collect(job, range(effort.samples), effort.threads, report)
    return as_dataset(model, plan, job, outcomes)


def new_seed() -> int:
    """A fresh seed, short enough to pass unharmed through JSON, R and spreadsheets."""
    return secrets.randbits(48)


def make_plan(model: Model, *, steps: int | None = None, seed: int | None = None, **options: Any) -> Plan:
    """A plan with the model's default length, and a fresh seed, where none is given.

    Files that its changes name are read now, and only once.
    """
    if not isinstance(model, Model):
        raise InputError(f"expected a model such as Society(...), not {type(model).__name__}")
    steps = model.usual_steps if steps is None else steps
    plan = Plan(steps=steps, seed=new_seed() if seed is None else seed, **options)
    if not model.measures:
        plan.refuse(model.kind, *MEASURING)
    return with_held_changes(plan, model)


def result_bytes(job: Job, samples: int) -> int:
    """The size of the outcomes of so many samples."""
    return samples * sum(variable.nbytes for variable in job.variables.values())


def allocate(job: Job, samples: int) -> dict[str, np.ndarray]:
    """Zeroed arrays for the outcomes of so many samples."""
    return {name: np.zeros((samples, *kept.shape), kept.dtype) for name, kept in job.variables.items()}


def collect(
    job: Job, samples: range, workers: int, progress: Progress | None = None
) -> dict[str, np.ndarray]:
    """The outcomes of a range of samples, with one row for each."""
    count = samples.stop - samples.start
    kept = result_bytes(job, count)
    memory.require(job.working_bytes, f"one sample on the {job.engine} engine")
    memory.require(job.working_bytes + kept, "the result", "ask for fewer samples or recordings")
    at_once = memory.workers_that_fit(min(workers, count), job.working_bytes, kept)
    out = allocate(job, count)

    def run(rows: range, pulse: np.ndarray) -> None:
        part = slice(rows.start, rows.stop)
        job.run(samples[part], {name: array[part] for name, array in out.items()}, pulse, workers // at_once)

    spread(run, count, at_once, progress)
    return out
