"""hopinion sweep"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hopinion.cli.compare import baseline_of, print_comparisons
from hopinion.cli.options import (
    HDF_SIGNATURE,
    ModelCommand,
    naming,
    neurons_of_side,
    plan_flags,
    require_model_of_study,
)
from hopinion.errors import InputError, counted
from hopinion.grammar import expand_range, expand_ranges, files_named, parse, split
from hopinion.runs.memory import describe
from hopinion.runs.model import Model
from hopinion.runs.writing import ANYTHING, Kind, require_writable
from hopinion.sweeps.designfile import is_design, read_design
from hopinion.sweeps.designs import Design
from hopinion.sweeps.labels import plain
from hopinion.sweeps.studyfile import first_model, read_study
from hopinion.ties.report import describe as describe_ties

if TYPE_CHECKING:
    from hopinion.sweeps.sweep import Sweep

_SHOWN_VALUES = 6


@click.command("sweep", cls=ModelCommand)
@click.argument("study", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@plan_flags
@click.option(
    "--over",
    multiple=True,
    metavar="NAME=VALUES",
    help="Sweep a part of a parameter, ties.degree=2,4,8, or named values, 'start={split=[1,2],same=[1,1]}'.",
)
@click.option("--design", metavar="FILE", help="A table with a point in each row, such as design.csv.")
@click.option("--paired", is_flag=True, help="Give every point the same seed.")
@click.option("--per-person", is_flag=True, help="Also keep each person's final outcomes.")
@click.option("--out", metavar="FILE", help="The NetCDF file.  [default: the study's name, or sweep.nc]")
@click.option("--summary", metavar="FILE", help="Also write means and intervals to a .csv or .json file.")
@click.option("--compare", metavar="NAME=VALUE", help="Print the differences from this value of a parameter.")
@click.option("--overwrite", is_flag=True, help="Replace outputs that hold something else.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.option("--shard", metavar="I/N", help="Compute the I-th of N parts; the plain command assembles them.")
@click.option("--dry-run", is_flag=True, help="Print the points, engines, memory and time; write nothing.")
def command(
    study: Path | None, summary: str | None, compare: str | None, dry_run: bool, **typed: Any
) -> None:
    """Run samples at every point of a grid. The same command continues a sweep that was stopped.

    A parameter or --steps with several values, 2,4 or first:last:step, is swept. One value that is itself a
    list goes in brackets: --bias [0.01,0]. STUDY is a TOML file, a design (a CSV file or workbook with a
    point in each row), or a result to continue or run again; flags overrule it.

    \b
    hopinion sweep --people 2,4 --p 0:1:0.02 --samples 500 --seed 1 --out curves.nc
    hopinion sweep design.csv --model voter --samples 1
    hopinion sweep study.toml --scheduler tcp://HOST:8786
    """
    from hopinion.cli.progress import working
    from hopinion.runs.files import save
    from hopinion.sweeps.dataset import as_result
    from hopinion.sweeps.output import stamp_of

    sweep, inputs = _checked(study, typed)
    assert sweep.output
    if summary:
        checked = stamp_of(summary)
        _check_summary(summary, sweep, inputs)
    baseline = baseline_of(compare, _distinct_labels(sweep)) if compare else None
    _print_ties(sweep)
    if dry_run:
        with working("Timing"):
            _print_forecast(sweep)
        return
    try:
        with working("Sweeping") as progress:
            table = sweep.run(progress)
    except (KeyboardInterrupt, OSError):
        if stamp_of(sweep.output.path):
            click.echo(f"The work so far is kept in {sweep.output.name}; the same command goes on.", err=True)
        raise
    click.echo(f"{_size(sweep)}; computed {counted(sweep.computed, 'sample')}")
    if sweep.settings.shard:
        click.echo(f"Run the command without --shard to assemble {sweep.output.name}")
        return
    click.echo(f"Saved in {sweep.output.name}")
    if summary:
        if stamp_of(summary) != checked:  # it was edited meanwhile
            _check_summary(summary, sweep, inputs)
        save(as_result(table), summary, overwrite=True)
        click.echo(f"Summary in {summary}")
    if baseline:
        print_comparisons(as_result(table), **baseline)


def _checked(study: Path | None, typed: dict[str, Any]) -> tuple["Sweep", list[Any]]:
    """The sweep that the study and the flags describe together, and the files that it reads."""
    from hopinion.sweeps.sweep import Sweep

    design = typed.pop("design")
    kind, fixed, over, options = _from_flags(typed)
    if study and is_design(study) and not design:
        options.setdefault("out", study.with_suffix(".nc"))
        study, design = None, str(study)
    with naming(study):
        stored: dict[str, Any] = {}
        parameters: dict[str, Any] = {}
        if study:
            chosen, (kind, parameters, stored) = kind, _from_file(study, anew="out" in options)
            require_model_of_study(chosen, kind)
        if design := design or stored.get("design"):
            stored["over"] = read_design(design)
        stored.pop("design", None)
        anchorings = stored.pop("anchorings", {})
        over = _overruled(stored.pop("over", {}), over, {*fixed, *options})
        fixed, options = parameters | fixed, stored | options
        if not over:
            raise InputError("there is nothing to sweep over: give several values, as in --p 0:1:0.1")
        inputs = [*files_named([study and str(study), design, fixed, over, options.get("changes")])]
        model = first_model(kind, fixed, over).knowing(anchorings)
        options.setdefault("out", "sweep.nc")
        return Sweep(model, over, **options, inputs=inputs), inputs


def _overruled(points: Any, swept: dict[str, Any], fixed: set[str]) -> Any:
    """A study's grid or list of points, after flags have swept some parameters and fixed others."""
    if isinstance(points, Design) and not points.listed:
        points = points.columns
    if isinstance(points, dict):
        return {name: values for name, values in points.items() if name not in fixed} | swept
    names = points.columns if isinstance(points, Design) else {name for point in points for name in point}
    if swept or fixed.intersection(names):
        raise InputError("flags cannot sweep beside a list of points, nor change the parameters that it sets")
    return points


def _from_file(path: Path, *, anew: bool) -> tuple[type[Model], dict[str, Any], dict[str, Any]]:
    with path.open("rb") as file:
        if path.suffix.lower() != ".nc" and file.read(4) != HDF_SIGNATURE:
            return read_study(path)
    from hopinion.runs.given import given_arrays
    from hopinion.runs.results import stored_anchorings
    from hopinion.sweeps.output import load
    from hopinion.sweeps.rerun import stored_call, why_numbers_can_differ

    model, options = stored_call(result := load(path), {})
    if anew and (warning := why_numbers_can_differ(result)):
        click.echo(f"{path}: {warning}", err=True)
    parameters = {name: getattr(model, name) for name in model.model_fields_set}
    anchorings = stored_anchorings(result.attrs, given_arrays(result))
    return type(model), parameters, options | {"out": path, "anchorings": anchorings}


def _from_flags(typed: dict[str, Any]) -> tuple[type[Model], dict[str, Any], Any, dict[str, Any]]:
    """The model's class, the fixed parameters, the swept ones, and the options."""
    kind, texts = typed.pop("model"), typed.pop("parameters")
    if steps := typed.pop("steps"):
        texts["steps"] = steps
    fixed: dict[str, Any] = {}
    over: dict[str, Any] = {}
    for name, text in texts.items():
        if not isinstance(value := parse(text), dict) and (len(split(text)) > 1 or expand_range(value)):
            if len(set(split(text))) < len(split(text)):  # as in --start 1,1,2, which is meant as one value
                raise InputError(
                    f"{name} repeats a value; a list as one value goes in brackets: [{text}]. "
                    f"For repeats of a point, write --over {name}={text}"
                )
            over[name] = _values(text)
        else:
            fixed[name] = value
    for item in typed.pop("over"):
        name, _, text = (part.strip() for part in item.partition("="))
        if not text or name in over | fixed:
            raise InputError(f"{name} is given twice" if text else f"write --over {name}=VALUES")
        over[name] = value if isinstance(value := parse(text), dict) else _values(text)
    if "side" in over:
        over["neurons"] = [neurons_of_side(side, fixed | over) for side in over.pop("side")]
    if "side" in fixed:
        fixed["neurons"] = neurons_of_side(fixed.pop("side"), fixed | over)
    options = {"steps": fixed.pop("steps")} if "steps" in fixed else {}
    typed["executor"] = typed.pop("scheduler")
    for name, value in typed.items():
        if value not in (None, False):
            as_typed = value is True or name in ("out", "executor", "shard")
            options[name] = value if as_typed else expand_ranges(parse(value.rstrip(",")))
    return kind, fixed, over, options


def _values(text: str) -> list[Any]:
    return expand_ranges([parse(item) for item in split(text) if item])


def _check_summary(summary: str, sweep: "Sweep", inputs: list[Any]) -> None:
    from hopinion.runs.summary_files import SUMMARIES, is_summary_of
    from hopinion.sweeps.dataset import as_result

    if Path(summary).suffix.lower() not in SUMMARIES:
        raise InputError(f"cannot write {summary}: the name of a summary ends in {' or '.join(SUMMARIES)}")
    untouched = Kind(
        "an untouched summary of this study",
        lambda path: is_summary_of(as_result(sweep.gather()), path),
        "choose another name, or pass --overwrite",
    )
    require_writable(summary, ANYTHING if sweep.settings.overwrite else untouched, inputs)


def _distinct_labels(sweep: "Sweep") -> dict[str, tuple]:
    columns = sweep.study.grid.labels.items()
    return {name: tuple(dict.fromkeys(map(plain, labels.tolist()))) for name, labels in columns}


def _print_ties(sweep: "Sweep") -> None:
    found = json.loads(sweep.study.manifest.attrs.get("ties", "{}"))
    reports = {"": found} if "origin" in found else found
    for title, report in reports.items():
        if len(reports) <= _SHOWN_VALUES or report["dropped"]:
            click.echo(describe_ties(report | {"origin": title or report["origin"]}))


def _size(sweep: "Sweep", *, with_seed: bool = True) -> str:
    manifest = sweep.study.manifest
    points = f"{counted(len(manifest.grid), 'point')} ({', '.join(manifest.grid.labels)})"
    seed = f", seed {manifest.identity['seed']}" if with_seed else ""
    return f"{points} of {counted(manifest.samples, 'sample')}{seed}"


def _print_forecast(sweep: "Sweep") -> None:
    from hopinion.runs.progress import duration
    from hopinion.sweeps.forecast import forecast

    found, threads = forecast(sweep), sweep.settings.threads
    lines = {"sweep": _size(sweep, with_seed=not sweep.draws_seed)}  # the real run would draw another
    for name, labels in _distinct_labels(sweep).items():
        if len(labels) > _SHOWN_VALUES:
            labels = (*labels[:3], "…", f"{labels[-1]} ({len(labels):,} values)")
        lines[f"  {name}"] = ", ".join(map(str, labels))
    lines["engines"] = ", ".join(f"{name} at {counted(n, 'point')}" for name, n in found.engines.items())
    lines["memory"] = (
        f"{describe(found.result_bytes)} for the result, {describe(found.working_bytes)} a thread"
    )
    lines["to compute"] = counted(found.missing, "sample")
    if found.missing:
        lines["time"] = (
            f"about {duration(found.seconds / threads)} on {counted(threads, 'thread')} like this machine's, "
            f"from timing {counted(found.timed, 'point')}"
        )
    width = max(map(len, lines))
    click.echo("\n".join(f"{name:<{width}}  {text}" for name, text in lines.items()))
