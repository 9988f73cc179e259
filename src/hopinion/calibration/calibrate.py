"""Which parameters fit the observations of a model's outcomes?"""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import xarray as xr
from pydantic import Field, StrictBool

from hopinion.calibration import posterior
from hopinion.calibration.checkpoint import CheckpointFile, stored_in
from hopinion.calibration.observations import read_observations
from hopinion.calibration.priors import read_priors
from hopinion.calibration.sampler import Sampler
from hopinion.calibration.simulator import Simulator
from hopinion.errors import InputError
from hopinion.parameters import Count, Parameters
from hopinion.runs.files import read_netcdf, require_result_name, save
from hopinion.runs.model import Model
from hopinion.runs.progress import reporting
from hopinion.runs.provenance import encode
from hopinion.runs.simulate import make_plan
from hopinion.runs.summary_files import SUMMARIES
from hopinion.runs.threads import Progress
from hopinion.runs.writing import ANYTHING, discard, require_writable
from hopinion.sweeps.identity import canonical, digest
from hopinion.sweeps.output import load
from hopinion.sweeps.points import Template
from hopinion.sweeps.workers import start_workers

DEFAULT_DRAWS, DEFAULT_BUDGET = 1000, 10**6


class CalibrationWarning(UserWarning):
    """The model misses the data, or the data say nothing of a parameter."""


class _CalibrationOptions(Parameters):
    draws: Annotated[Count, Field(ge=100, le=10**6)]
    budget: Annotated[Count, Field(le=10**9)]
    workers: Count | None
    overwrite: StrictBool


def calibrate(
    model: Model,
    observed: Any,
    *,
    priors: Mapping[str, Any],
    error: Any = None,
    draws: int = DEFAULT_DRAWS,
    budget: int = DEFAULT_BUDGET,
    seed: int | None = None,
    engine: str = "auto",
    changes: Mapping[int, Mapping[str, Any]] | None = None,
    observe: Mapping[str, Callable[..., Any]] | None = None,
    encoding: str | None = None,
    out: str | os.PathLike | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    executor: Any = None,
    progress: Progress | bool = True,
    inputs: Iterable[Any] = (),
) -> xr.Dataset:
    """Draw a model's parameters from their posterior, given observations of its outcomes over time.

    The observations are taken to be the outcomes of one sample of the model, each with an independent normal
    error. If the budget is too small to reach the posterior, an `InputError` says so, and what would help. A
    warning says if the model cannot reproduce the data, or if they teach nothing about a parameter.

    Args:
        model: Any model. Its other parameters stay as they are.
        observed: A DataFrame that is indexed by step, with a column for each outcome, such as "share[2]".
            Or a CSV file or workbook with the column `step`. A gap is skipped.
        priors: For each parameter a range, (0.4, 0.95), or a distribution of scipy.stats. The names are those
            that `sweep` takes, such as "bias.2". A range of a count includes both ends.
        error: The standard deviation of the observations: one number, one for each step, a mapping by
            outcome, or a table like `observed`. Or give `observed` a column `error` or `OUTCOME_error`.
        draws: The number of draws. They are worth at least as many independent ones.
        budget: The most simulations to run.
        seed: It fixes the result. If left out, it is the one in `out`, or is drawn.
        engine: As in `simulate`.
        changes: As in `simulate`.
        observe: Outcomes of your own, as in `simulate`, which `observed` may then name.
        encoding: That of the file, if it is not UTF-8.
        out: A NetCDF file for the result. Until it is written, the simulations are kept beside it, so that
            the same call continues after a stop, or with a larger budget.
        overwrite: Replace `out` if it holds anything but this calibration.
        workers: As in `sweep`.
        executor: As in `sweep`.
        progress: As in `simulate`, as far as the work can be foreseen.
        inputs: Further files that `out` must not replace.

    Returns:
        An xarray Dataset with equally weighted draws of each parameter along "sample". `predicted` holds a
        fresh sample for each draw, beside `observed` and `error`. `summarize` gives the means and 95%
        intervals, and `sweep` takes the draws as a design.

    >>> polls = pd.DataFrame({"magnetization": [0.7, 0.5, 0.3]}, index=[5, 10, 20])
    >>> model = hp.classic.Voter(people=500, start=1)
    >>> hp.calibrate(model, polls, priors={"noise": (0, 0.3)}, error=0.05, draws=100, seed=1)
    """
    options = _CalibrationOptions(draws=draws, budget=budget, workers=workers, overwrite=overwrite)
    observations = read_observations(observed, error, encoding)
    output = None if out is None else _Output(out, [observed, *inputs], options.overwrite)
    plan = make_plan(
        model,
        steps=observations.values.index[-1],
        seed=output.stored.get("seed") if output and seed is None else seed,
        engine=engine,
        changes=changes,
        observe=observe,
        record_at=observations.values.index.tolist(),
        record=observations.recorded,
    )
    with reporting(progress, "Calibrating"):  # preparing a model may show a bar of its own
        job = model.prepare(plan)
    observations.places_in(job)
    known = read_priors(priors, Template(model, plan))
    result = posterior.before_the_draws(model, plan, known, observations)
    tables = [encode(result[name].values, {}) for name in ("prior", "observed", "error")]
    key = digest([canonical(model), canonical(plan), result.attrs, tables, observations.names, options.draws])

    if output and output.holds(key):
        result = load(output.path)
    else:
        checkpoint = CheckpointFile(output.checkpoint if output else None, key, plan.seed)
        with (
            start_workers(executor, options.workers, working_bytes=job.working_bytes) as started,
            reporting(progress, "Calibrating") as report,
        ):
            simulator = Simulator(model, plan, known, observations, started, checkpoint, report)
            rng = np.random.default_rng(plan.seed)
            found = Sampler(simulator, options.draws, options.budget, rng).run()
            result = posterior.with_draws(result, found, simulator, rng, key)
        if output:
            save(result, output.path, overwrite=True)
            discard(output.checkpoint)
    if callable(progress):
        progress(1.0)
    for note in json.loads(result.attrs["calibration"])["warnings"]:
        warnings.warn(note, CalibrationWarning, stacklevel=2)
    return result


class _Output:
    """The file of the result, and beside it the checkpoints."""

    def __init__(self, out: Any, inputs: list[Any], overwrite: bool) -> None:
        if not isinstance(out, str | os.PathLike):
            raise InputError(f"expected the name of a file, not {type(out).__name__}")
        if Path(out).suffix.lower() in SUMMARIES:
            raise InputError(f"cannot write a calibration to {out}: end the name in .nc")
        require_result_name(out)
        self.path, self.checkpoint, self.overwrite = Path(out), Path(f"{out}.checkpoint"), overwrite
        for path in (self.path, self.checkpoint):
            require_writable(path, ANYTHING, [name for name in inputs if isinstance(name, str | os.PathLike)])
        self.finished, self.begun = self._finished(), stored_in(self.checkpoint) or {}
        self.stored = self.begun or self.finished

    def _finished(self) -> dict[str, Any]:
        try:
            attrs = read_netcdf(self.path).attrs
            return {"key": json.loads(attrs["calibration"])["key"], "seed": attrs["seed"]}
        except (InputError, KeyError):
            return {}

    def holds(self, key: str) -> bool:
        """Whether the result is there already. It raises if going on would replace something else."""
        if self.finished.get("key") == key:
            return True
        for path, found in ((self.path, self.finished), (self.checkpoint, self.begun)):
            if path.exists() and path.stat().st_size and found.get("key") != key and not self.overwrite:
                what = "another calibration" if found else "something else"
                raise InputError(f"{path} holds {what}; choose another name, or overwrite it")
        return False
