"""hopinion calibrate"""

import json
import warnings
from pathlib import Path
from typing import Any

import click

from hopinion.cli.options import ModelCommand, naming, parsed, require_model_of_study
from hopinion.errors import InputError
from hopinion.grammar import files_named, parse
from hopinion.runs.model import Model
from hopinion.sweeps.studyfile import read_study

_KEYS = ("priors", "error", "draws", "budget", "seed", "engine", "changes", "encoding", "workers")
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("calibrate", cls=ModelCommand)
@click.argument("files", metavar="[STUDY] OBSERVED", nargs=-1, required=True, type=_FILE)
@click.option("--prior", multiple=True, metavar="NAME=PRIOR", help="A range, p=0.4,0.95; or 'p=beta(2,5)'.")
@click.option(
    "--error", metavar="VALUE", help="The standard deviation of the observations, or one by outcome."
)
@click.option("--draws", metavar="VALUE", help="Draws from the posterior.  [default: 1000]")
@click.option("--budget", metavar="VALUE", help="The most simulations to run.  [default: 1e6]")
@click.option("--seed", metavar="VALUE", help="Makes the result repeatable.  [default: drawn and reported]")
@click.option("--engine", metavar="VALUE", help="As in hopinion run.")
@click.option("--changes", metavar="VALUE", help="As in hopinion run.")
@click.option("--encoding", metavar="VALUE", help="That of OBSERVED, if it is not UTF-8.")
@click.option("--workers", metavar="VALUE", help="Threads.  [default: all allowed cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.option(
    "--out", metavar="FILE", help="The NetCDF file.  [default: the study's name, or calibration.nc]"
)
@click.option("--overwrite", is_flag=True, help="Replace an output that holds something else.")
def command(
    files: tuple[Path, ...],
    model: type[Model],
    parameters: dict[str, str],
    prior: tuple[str, ...],
    scheduler: str | None,
    out: str | None,
    overwrite: bool,
    **flags: str | None,
) -> None:
    """Draw parameters from their posterior, given observations. The same command continues if it was stopped.

    OBSERVED is a CSV file or workbook with the column step, and a column for each outcome, such as share[2].
    STUDY is a TOML file like that of a sweep, with a table [priors]. Flags overrule it.

    \b
    hopinion calibrate study.toml polls.csv
    hopinion calibrate polls.csv --model voter --people 500 --start 1 --prior noise=0,0.3 --error 0.05
    """
    from hopinion.calibration.calibrate import CalibrationWarning, calibrate
    from hopinion.cli.progress import working

    *studies, observed = files
    if len(studies) > 1 or observed.suffix.lower() == ".toml":
        raise InputError("give a file of observations, after the study if there is one")
    kind, fixed, options = (
        _from_study(studies[0], model) if studies else (model, {}, {"out": "calibration.nc"})
    )
    fixed, options = fixed | parsed(parameters), options | parsed(flags)
    options["priors"] = options.get("priors", {}) | dict(map(_prior, prior))
    if not options["priors"]:
        raise InputError("there is nothing to calibrate: give a prior, as in --prior p=0.4,0.95")
    options |= {"out": out or options["out"], "overwrite": overwrite, "executor": scheduler}
    inputs = [*studies, *files_named([fixed, options.get("changes")])]
    with (
        working("Calibrating") as progress,
        warnings.catch_warnings(action="ignore", category=CalibrationWarning),
    ):
        fit = calibrate(kind(**fixed), observed, **options, inputs=inputs, progress=progress)
    _print(fit)
    click.echo(f"Saved in {options['out']}")


def _from_study(study: Path, chosen: type[Model]) -> tuple[type[Model], dict[str, Any], dict[str, Any]]:
    with naming(study):
        kind, parameters, options = read_study(study, _KEYS)
        if options.keys() & {"over", "design"}:
            raise InputError("a calibration sweeps nothing; give the ranges under [priors]")
        require_model_of_study(chosen, kind)
        if not isinstance(priors := options.get("priors", {}), dict):
            raise InputError("priors must be a table, which starts with the line [priors]")
    return kind, parameters, options | {"priors": _dotted(priors)}


def _dotted(table: dict[str, Any], start: str = "") -> dict[str, Any]:
    """TOML reads bias.2 = … as a table within a table."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= _dotted(value, f"{start}{name}.") if isinstance(value, dict) else {start + name: value}
    return flat


def _prior(item: str) -> tuple[str, Any]:
    name, _, text = (part.strip() for part in item.partition("="))
    if not text:
        raise InputError(f"write --prior {name}=LOW,HIGH")
    return name, parse(text)


def _print(fit: Any) -> None:
    from hopinion.runs.summary import summarize

    about, table = json.loads(fit.attrs["calibration"]), summarize(fit)[["mean", "error", "low", "high"]]
    table = table.assign(prior=about["priors"]).rename_axis(None)
    click.echo(
        f"{fit.sizes['sample']:,} draws from {about['simulations']:,} simulations, seed {fit.attrs['seed']}\n"
    )
    click.echo(table.to_string(float_format="{:.4g}".format))
    click.echo("\nerror is the posterior's standard deviation, and low to high its 95% interval.")
    for note in about["warnings"]:
        click.echo(f"Warning: {note}.")
