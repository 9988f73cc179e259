"""hopinion run"""

import json
import math
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np

from hopinion.cli.options import ModelCommand, parsed, plan_flags
from hopinion.errors import InputError, counted
from hopinion.grammar import files_named
from hopinion.runs.equal_rows import repeated_outcomes
from hopinion.runs.model import Job, Model
from hopinion.runs.provenance import encode, versions
from hopinion.runs.sharing import shareable
from hopinion.runs.simulate import Effort, collect, make_plan
from hopinion.runs.summary import Estimate, estimate, footnotes, row_names, unreached_text
from hopinion.runs.writing import ANYTHING, require_writable
from hopinion.ties.report import describe

_MOST_ROWS = 20  # that a table gives to one outcome
_TINY = 1e-12  # below it, a mean is zero but for rounding


@click.command("run", cls=ModelCommand)
@plan_flags
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the parameters and versions.")
@click.option(
    "--out",
    metavar="FILE",
    help="Save every sample as .nc, for plot and load; or the table as .csv or .json.",
)
@click.option("--overwrite", is_flag=True, help="Let --out replace a file that is not a result.")
def command(
    model: type[Model],
    parameters: dict[str, str],
    as_json: bool,
    out: str | None,
    overwrite: bool,
    **flags: str | None,
) -> None:
    """Run samples of one model, and print each outcome with its 95% interval.

    \b
    hopinion run --people 2 --neurons 1e11 --p 0.97 --samples 1000 --seed 1
    """
    values, options = parsed(parameters), parsed(flags)
    effort = Effort(**{name: options.pop(name) for name in Effort.model_fields if name in options})
    chosen = model(**values)
    plan = make_plan(chosen, **options)
    job = chosen.prepare(plan)
    keeps_samples = out is not None and _require_out(out, overwrite, files_named([values, options]))
    if not keeps_samples and (plan.record_count or plan.record_states or plan.record_ties):
        raise InputError("records are in no summary, so give --out, a NetCDF file (.nc) to keep them in")
    if not out:
        job.variables = {name: variable for name, variable in job.variables.items() if variable.summary}

    from hopinion.cli.progress import working

    report = chosen.report_ties(plan.seed)
    with working("Running") as progress:
        outcomes = collect(job, range(effort.samples), effort.threads, progress)
    found = _estimates(job, outcomes, plan.steps)
    facts = {"samples": effort.samples, "steps": plan.steps, "seed": plan.seed, "engine": job.engine}
    if as_json:
        facts |= {"ties": report} if report else {}
        given = {"model": chosen.kind, **shareable(encode(chosen, {}), encode(plan, {}))}
        click.echo(_json(given | facts | {"versions": json.loads(versions())}, job, found))
    else:
        click.echo(repr(chosen) + (f"\n{describe(report)}" if report else ""))
        if chosen.anchorings():
            click.echo("The mind is anchored: without an intervention, the society keeps to its survey")
        size = f"{counted(effort.samples, 'sample')} of {counted(plan.steps, 'step')}"
        click.echo(f"{size}, seed {plan.seed}, {job.engine} engine\n")
        click.echo(_table(job, found))
    if out:
        from hopinion.runs.files import save
        from hopinion.runs.results import as_dataset

        save(as_dataset(chosen, plan, job, outcomes), out, overwrite=True)
        click.echo(f"Saved in {out}", err=as_json)


def _require_out(out: str, overwrite: bool, inputs: Iterable[str]) -> bool:
    """Raise unless it can be written, and say whether it will hold every sample."""
    from hopinion.runs.files import RESULT, SUMMARIES, require_result_name

    require_result_name(out)
    require_writable(out, ANYTHING if overwrite else RESULT, inputs)
    return Path(out).suffix.lower() not in SUMMARIES


def _estimates(job: Job, outcomes: dict[str, np.ndarray], steps: int) -> dict[str, Estimate]:
    """What `summarize` gives, made without xarray, whose import takes longer than a small run."""
    frozen = np.isfinite(outcomes.get("frozen_step", np.nan))
    return {
        name: estimate(
            outcomes[name].reshape(len(outcomes[name]), -1).T,
            variable.summary,
            bounds=variable.bounds,
            frozen=frozen,
            steps=steps,
        )
        for name, variable in job.variables.items()
        if variable.summary
    }


def _rows(job: Job, name: str, found: Estimate, most: int | None = None) -> dict[str, dict[str, Any]]:
    """The first rows of one outcome, with None for NaN."""
    names = row_names(name, [job.coords()[dim][:most] for dim in job.variables[name].dims])
    columns = [[None if math.isnan(value) else value for value in column[:most].tolist()] for column in found]
    return {
        label: dict(zip(found._fields, row, strict=True))
        for label, *row in zip(names, *columns, strict=False)
    }


def _json(about: dict[str, Any], job: Job, found: dict[str, Estimate]) -> str:
    rows = {label: row for name in found for label, row in _rows(job, name, found[name]).items()}
    # Indenting is ten times slower, and nobody reads so many rows by eye.
    return json.dumps(about | {"outcomes": rows}, indent=2 if len(rows) < 10_000 else None)


def _table(job: Job, found: dict[str, Estimate]) -> str:
    lines = [("outcome", f"{'mean':>9}  95% interval")]
    rows = {name: _rows(job, name, whole, _MOST_ROWS) for name, whole in found.items()}
    # A program that reads the table through a pipe finds every row.
    every = {label: row for part in rows.values() for label, row in part.items()}
    repeats, notes = repeated_outcomes(every if sys.stdout.isatty() else {})
    for name, whole in found.items():
        lines += [(label, _line(row)) for label, row in rows[name].items() if label not in repeats]
        if (more := len(whole.mean) - _MOST_ROWS) > 0:
            lines.append((f"{name}[...]", f"{more:,} more, which --json and --out give"))
    width = max(len(label) for label, _ in lines)
    table = "\n".join(f"{label:<{width}}  {text}".rstrip() for label, text in lines)
    notes += footnotes(found)
    if "consensus_step" in found:
        notes.append("consensus_step is the step of the first consensus, which may have been lost again.")
    return "\n\n".join([table, "\n".join(notes)]).rstrip()


def _line(row: dict[str, Any]) -> str:
    interval = ""
    if row["low"] is not None:  # rounded outward, so that it never shrinks to a point
        interval = f"{_figure(row['low'], math.floor)} to {_figure(row['high'], math.ceil)}"
    if not row["unreached"]:
        return f"{_figure(row['mean']):>9}  {interval}"
    lead = unreached_text(row["samples"], row["unreached"], row["never"])
    if row["mean"] is None:
        return lead
    others = f"{lead}; mean of the others only: {_figure(row['mean'])}"
    return f"{others} ({interval})" if interval else others


def _figure(value: float | None, rounded: Callable[[float], int] = round) -> str:
    if value is None:
        return "-"
    digits = 4 if abs(value) < 10 else 1
    if _TINY < abs(value) < 1e-3:
        digits = 1 - math.floor(math.log10(abs(value)))
    return f"{rounded(round(value * 10**digits, 6)) / 10**digits:,.{digits}f}"
