"""hopinion fit"""

from pathlib import Path
from typing import Any

import click

from hopinion.cli.survey import advising_flags, describe_answers, survey_flags, survey_options
from hopinion.errors import InputError
from hopinion.grammar import parse, split
from hopinion.runs.writing import ANYTHING, PICTURE, Kind, replacing, require_writable, unused


def _is_table(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100).startswith((b"belief,other,weight,", b"belief,other,first,"))


_TABLE = Kind("a table of couplings", _is_table)


@click.command("fit")
@click.argument("answers", type=click.Path(path_type=Path))
@click.option("--out", metavar="FILE", help="Where to save the mind.  [default: mind.npz, or mind-2.npz, …]")
@survey_flags
@click.option("--sparse", is_flag=True, help="Keep only the couplings that the answers support.")
@click.option(
    "--ridge", metavar="VALUE", help="The penalty on squared weights and thresholds.  [default: 0.1]"
)
@click.option("--bootstrap", metavar="COUNT", help="Fit so many resamples, such as 1000, for 95% intervals.")
@click.option("--by", metavar="NAME", help="Instead, test whether the two groups in this column differ.")
@click.option("--groups", metavar="NAMES", help="The two groups to compare, if --by has more.")
@click.option("--permutations", metavar="COUNT", help="For the test of --by.  [default: 1000]")
@click.option(
    "--seed", metavar="NUMBER", help="Another gives other resamples and permutations.  [default: 0]"
)
@click.option("--workers", metavar="COUNT", help="Threads for those.  [default: all allowed cores]")
@click.option("--table", metavar="FILE", help="Also write the couplings as CSV, with intervals or p-values.")
@click.option("--picture", metavar="FILE", help="Also draw the mind, or both, as a .png, .svg or .pdf.")
@click.option(
    "--intervals", metavar="FILE", help="Also draw the couplings of --bootstrap or --by, row by row."
)
def command(answers: Path, sparse: bool, **typed: str | None) -> None:
    """Fit a mind to a survey, with a column for each belief, and check the fit; or compare two groups.

    The survey is a text, Excel, SPSS or Stata file. The command first prints how it read each belief.

    \b
    hopinion fit answers.csv --out mind.npz --bootstrap 1000
    hopinion fit answers.csv --by gender --picture minds.png
    hopinion run --model beliefs --mind mind.npz --ties friends.csv --pressure 0.1
    """
    given = {name: text for name, text in typed.items() if text is not None}
    _require_sense({*given, *["sparse"] * sparse})
    if "by" not in given:
        given.setdefault("out", str(unused("mind.npz")))
    _require_outputs(given, answers)
    numbers = ("ridge", "bootstrap", "permutations", "seed", "workers")
    options = {name: parse(given[name]) for name in numbers if name in given}
    if "by" in given:
        result = _compare(answers, given, survey_options(typed), options)
    else:
        result = _fit(answers, given["out"], survey_options(typed), options | {"sparse": sparse})
    if "table" in given:
        _write_table(result.couplings if "by" in given else result.report.couplings, given["table"])
    for name, drawing in (("picture", "minds" if "by" in given else "mind"), ("intervals", "couplings")):
        if name in given:
            _draw(drawing, result, given[name])


def _fit(answers: Path, out: str, coding: dict[str, Any], options: dict[str, Any]) -> Any:
    from hopinion.cli.progress import working
    from hopinion.hopfield import Hopfield, read_answers

    with advising_flags():
        read = read_answers(answers, **coding)
    click.echo(f"{describe_answers(read)}\n")
    with working("Resampling" if options.get("bootstrap") else "Fitting") as progress:
        mind = Hopfield.fit(read, progress=progress, **options)
    mind.save(out)
    click.echo(f"{mind.report}\n\nSaved in {out}")
    return mind


def _compare(answers: Path, given: dict[str, str], coding: dict[str, Any], options: dict[str, Any]) -> Any:
    from hopinion.analysis.groups import compare_answers
    from hopinion.cli.progress import working
    from hopinion.surveys.reading import read_groups

    names = [name.strip("'\"") for name in split(given["groups"])] if "groups" in given else None
    with advising_flags():
        groups = read_groups(answers, given["by"], names, **coding)
    for group, read in groups.items():
        click.echo(f"{given['by']} = {group}\n{describe_answers(read)}\n")
    for note in read.notes:
        click.echo(note)
    with working("Permuting") as progress:
        comparison = compare_answers(groups, progress=progress, **options)
    click.echo(comparison)
    return comparison


def _write_table(table: Any, path: str) -> None:
    from hopinion.runs.summary_files import csv_text

    with replacing(path, _TABLE) as draft:
        draft.write_text(csv_text(table.reset_index()), encoding="utf-8", newline="")
    click.echo(f"Saved in {path}")


def _draw(drawing: str, result: Any, path: str) -> None:
    import matplotlib

    from hopinion import plot

    matplotlib.use("agg")
    plot.save(getattr(plot, drawing)(result), path)
    click.echo(f"Saved in {path}")


def _require_sense(flags: set[str]) -> None:
    if "by" in flags and (other := flags & {"out", "sparse", "bootstrap"}):
        raise InputError(f"--by compares two groups, and takes no --{min(other)}")
    if "by" not in flags and (other := flags & {"groups", "permutations"}):
        raise InputError(f"--{min(other)} needs --by, the column that names the groups")
    if "intervals" in flags and not flags & {"by", "bootstrap"}:
        raise InputError("--intervals needs --bootstrap or --by")


def _require_outputs(given: dict[str, str], answers: Path) -> None:
    """Before any work. Saving the mind refuses a file of another kind by itself."""
    kinds = {"out": ANYTHING, "table": _TABLE, "picture": PICTURE, "intervals": PICTURE}
    seen = dict[Path, str]()
    for flag in (flag for flag in kinds if flag in given):
        path = Path(given[flag])
        if kinds[flag] is PICTURE:
            from hopinion.plot.style import FORMATS

            if path.suffix.lower() not in FORMATS:
                raise InputError(f"cannot write {path}: the name of a picture ends in {', '.join(FORMATS)}")
        if (other := seen.setdefault(path.resolve(), flag)) != flag:
            raise InputError(f"--{other} and --{flag} name the same file")
        require_writable(given[flag], kinds[flag], [answers])
