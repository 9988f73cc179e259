"""hopinion run"""

import json
import math
from typing import Any

import click
import numpy as np

from hopinion.cli.options import ModelCommand, neurons_of_side, plan_flags
from hopinion.cli.values import parse
from hopinion.runs.model import Job, Model
from hopinion.runs.provenance import encode, versions
from hopinion.runs.simulate import Effort, collect, make_plan
from hopinion.runs.storing import with_held_changes
from hopinion.runs.summary import estimate
from hopinion.ties.report import describe


@click.command("run", cls=ModelCommand)
@plan_flags
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the parameters and versions.")
def command(model: type[Model], parameters: dict[str, str], as_json: bool, **flags: str | None) -> None:
    """Run samples of one model, and print each outcome with its 95% interval.

    \b
    hopinion run --people 2 --neurons 1e11 --p 0.97 --samples 1000 --seed 1
    """
    values = {name: parse(text) for name, text in parameters.items()}
    if "side" in values:
        values["neurons"] = neurons_of_side(values.pop("side"), values)
    options = {name: parse(text) for name, text in flags.items() if text is not None}
    effort = Effort(**{name: options.pop(name) for name in Effort.model_fields if name in options})
    chosen = model(**values)
    plan = with_held_changes(make_plan(chosen, **options), chosen)
    job = chosen.prepare(plan)
    job.variables = {name: variable for name, variable in job.variables.items() if variable.summary}

    from hopinion.cli.progress import working

    report = chosen.report_ties(plan.seed)
    with working("Running") as progress:
        rows = _estimates(job, collect(job, range(effort.samples), effort.threads, progress))
    facts = {"samples": effort.samples, "steps": plan.steps, "seed": plan.seed, "engine": job.engine}
    if as_json:
        facts |= {"ties": report} if report else {}
        given = {"model": chosen.kind, "parameters": encode(chosen, {}), "plan": encode(plan, {})}
        click.echo(
            json.dumps(given | facts | {"versions": json.loads(versions()), "outcomes": rows}, indent=2)
        )
    else:
        click.echo(repr(chosen) + (f"\n{describe(report)}" if report else ""))
        click.echo("{samples:,} samples of {steps:,} steps, seed {seed}, {engine} engine\n".format(**facts))
        click.echo(_table(rows))


def _estimates(job: Job, outcomes: dict[str, np.ndarray]) -> dict[str, dict[str, Any]]:
    """The rows of `summarize`, made without xarray, whose import takes longer than a small run."""
    rows = {}
    for name, variable in job.variables.items():
        columns = {name: outcomes[name]}
        if variable.dims:
            labels = job.coords()[variable.dims[0]]
            columns = {f"{name}[{label}]": outcomes[name][:, place] for place, label in enumerate(labels)}
        for label, values in columns.items():
            row = estimate(values, str(variable.summary))._asdict()
            rows[label] = {field: None if math.isnan(value) else value.item() for field, value in row.items()}
    return rows


def _table(rows: dict[str, dict[str, Any]]) -> str:
    width = max(map(len, rows))
    lines = [f"{'outcome':<{width}}  {'mean':>9}  95% interval"]
    for name, row in rows.items():
        interval = "" if row["low"] is None else f"{_figure(row['low'])} to {_figure(row['high'])}"
        never = "" if row["never"] is None else f"never in {row['never']:.1%} of samples"
        lines.append(f"{name:<{width}}  {_figure(row['mean']):>9}  {interval:<18}  {never}".rstrip())
    return "\n".join(lines)


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.4f}" if abs(value) < 10 else f"{value:,.1f}"
