"""Run many samples at each of many points."""

import os
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import Annotated, Any

import xarray as xr
from pydantic import BeforeValidator, StrictBool

from hopinion.errors import InputError
from hopinion.runs.model import Model
from hopinion.runs.progress import reporting
from hopinion.runs.results import stored_anchorings
from hopinion.runs.simulate import DEFAULT_SAMPLES, Effort
from hopinion.runs.threads import Progress, allowed_cores
from hopinion.sweeps.dataset import as_result
from hopinion.sweeps.designfile import is_design, read_design
from hopinion.sweeps.manifest import SweepTable
from hopinion.sweeps.output import Output
from hopinion.sweeps.pieces import Piece, Spans
from hopinion.sweeps.recheck import recheck
from hopinion.sweeps.schedule import Schedule
from hopinion.sweeps.study import Study
from hopinion.sweeps.workers import Workers, check_executor, start_workers


def sweep(
    model: Model,
    over: Any,
    *,
    steps: int | None = None,
    samples: int = DEFAULT_SAMPLES,
    seed: int | None = None,
    paired: bool = False,
    per_person: bool = False,
    out: str | os.PathLike | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    executor: Any = None,
    shard: str | tuple[int, int] | None = None,
    progress: Progress | bool = True,
    **options: Any,
) -> xr.Dataset:
    """Run samples of a model at every point of a grid or a list, and return all their outcomes.

    It takes every option of `simulate`, such as `steps`, `engine`, `record_every`, `changes` and `observe`.

    Args:
        model: The model whose parameters are varied.
        over: A grid, {"p": [0.2, 0.5], "steps": [100, 1000]}; or a list of points, [{"p": 0.2}, ...]; or a
            DataFrame or CSV file with a point in each row. Equal points are independent repeats. In a grid, a
            mapping gives the values names: {"ties": {"club": graph, "all": "complete"}}. A dotted name such
            as "ties.degree" or "bias.2" reaches inside a parameter. `steps` and `changes` can be swept too.
            [table, grid] crosses the rows of a DataFrame with the points of a grid, or of another table.
        samples: The number of samples at each point.
        seed: Each point's seed comes from this one and the point's values. If left out, it is the one in
            `out`, or is drawn.
        paired: Give every point the same seed, so that differences between points are less noisy.
        per_person: Also keep the outcomes that have a value for each person, such as `overlap`.
        out: A NetCDF file. Work is kept beside it as it is done, and only what it lacks is computed.
        overwrite: Replace `out` if it holds anything but this study.
        workers: The number of threads; with an executor, how many tasks it runs at once.
        executor: Any `concurrent.futures.Executor`, a Dask client, or the address of a Dask scheduler.
        shard: "I/N" computes the I-th of N parts into the checkpoints of `out`. A call without it then
            assembles them.
        progress: As in `simulate`.

    Returns:
        An xarray Dataset with a dimension for each swept parameter, or "point" for a list, and "sample".

    >>> result = hp.sweep(hp.Society(people=2), {"p": [0.2, 0.5, 0.9], "neurons": [1e4, 1e11]}, seed=1)
    >>> result.consensus.dims, result.consensus.shape
    (('p', 'neurons', 'sample'), (3, 2, 100))
    """
    arguments = dict(locals())
    del arguments["progress"], arguments["options"]
    with reporting(progress, "Sweeping") as report:
        return as_result(Sweep(**arguments, **options).run(report))


def _as_shard(value: Any) -> tuple[int, int]:
    text = "/".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not match or not 0 < int(match[2]) >= int(match[1]):
        raise ValueError("must be I/N, with I from 1 to N (or from 0 to N-1)")
    return int(match[1]), int(match[2])


class SweepOptions(Effort):
    """The options of a sweep that `simulate` does not have."""

    paired: StrictBool = False
    per_person: StrictBool = False
    overwrite: StrictBool = False
    shard: Annotated[tuple[int, int], BeforeValidator(_as_shard)] | None = None


class Sweep:
    """A checked study, with its output and its workers. It takes the arguments of `sweep`.

    `inputs` are the files that the study came from.
    """

    def __init__(
        self,
        model: Model,
        over: Any,
        *,
        out: Any = None,
        executor: Any = None,
        inputs: Iterable[Any] = (),
        **options: Any,
    ):
        chosen = {name: options.pop(name, None) for name in SweepOptions.model_fields}
        self.settings = SweepOptions(**{name: value for name, value in chosen.items() if value is not None})
        if self.settings.shard and out is None:
            raise InputError("a shard needs an output to put its samples in")
        check_executor(executor)
        self.executor = executor
        self.output = None if out is None else Output(out, overwrite=self.settings.overwrite, inputs=inputs)
        if self.output:
            self.output.require_writable()
            if options.get("seed") is None:
                options["seed"] = self.output.stored_seed()
            if (stored := self.output.stored()) and isinstance(model, Model):
                model = model.knowing(stored_anchorings(stored.manifest.attrs, stored.manifest.given))
        self.draws_seed = options.get("seed") is None
        self.computed = 0  # the number of samples that `run` had to compute
        kept = self.settings.model_dump(include={"samples", "paired", "per_person"})
        kept["threads"] = min(self.settings.threads, allowed_cores())
        self.study = Study(model, read_design(over) if is_design(over) else over, **kept, **options)
        if executor is None:
            self.study.require_memory()

    def gather(self) -> SweepTable:
        """What has been computed so far. It writes nothing."""
        return self.output.gather(self.study.manifest) if self.output else SweepTable(self.study.manifest)

    def missing_in(self, table: SweepTable) -> Spans:
        """The samples that this call is to compute."""
        return table.missing(self.study.manifest.keys, self.study.samples, self.settings.shard)

    def run(self, progress: Progress | None = None) -> SweepTable:
        """Compute what is missing, and return the points and samples that were asked for."""
        study = self.study
        table = self._start(self.output) if self.output else SweepTable(study.manifest)
        missing = self.missing_in(table)
        self.computed = missing.count

        def take(pieces: list[Piece]) -> None:
            table.put_all(pieces)
            if self.output:
                self.output.checkpoints.add(pieces)

        try:
            if missing:
                with self._start_workers(self.computed) as workers:
                    Schedule(study.points, study.manifest.keys, workers).run(missing, take, progress)
            if self.output and self.settings.shard:
                self.output.checkpoints.flush()
            elif self.output:
                self.output.finish(table, computed=bool(missing))
        except BaseException:
            if self.output:
                with suppress(OSError, InputError):  # the first error is the one to tell
                    self.output.checkpoints.flush()
            raise
        if progress:
            progress(1.0)
        return table.within(study.manifest)

    def _start(self, output: Output) -> SweepTable:
        def start() -> SweepTable:
            return output.start(
                self.study.manifest, lambda table: recheck(self.study, table, self._start_workers)
            )

        if not self.draws_seed:
            return start()
        # Of several processes that start together, the first decides the seed.
        with output.locked() as locked:
            if (seed := output.stored_seed()) is not None:
                self.study.reseed(seed)
            elif self.settings.shard and not locked:
                raise InputError(f"the folder of {output.name} has no file locks, so shards need a seed")
            return start()

    def _start_workers(self, samples: int) -> AbstractContextManager[Workers]:
        count, each = self.settings.workers, self.study.points.working_bytes
        return start_workers(self.executor, count, samples=samples, working_bytes=each)
