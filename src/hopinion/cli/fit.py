"""hopinion fit"""

from pathlib import Path
from typing import Any

import click

from hopinion.errors import InputError
from hopinion.grammar import parse, split
from hopinion.runs.writing import ANYTHING, PICTURE, require_writable, unused


@click.command("fit")
@click.argument("answers", type=click.Path(path_type=Path))
@click.option("--out", metavar="FILE", help="Where to save the mind.  [default: mind.npz, or mind-2.npz, …]")
@click.option(
    "--cut",
    metavar="VALUE",
    help="For scales, the value from which on an answer is yes: 4 for all, or tax=4,guns=3.",
)
@click.option("--columns", metavar="NAMES", help="The columns to take.  [default: all but ids]")
@click.option("--ignore", metavar="NAMES", help="Columns to leave out.")
@click.option("--yes", metavar="WORDS", help="Further words or numbers that mean yes, such as agree.")
@click.option("--no", metavar="WORDS", help="Further words or numbers that mean no.")
@click.option(
    "--missing", metavar="WORDS", help="Further words or numbers that mean a gap, such as 99, or tax=[8,9]."
)
@click.option("--sparse", is_flag=True, help="Keep only the couplings that the extended BIC supports.")
@click.option(
    "--ridge", metavar="VALUE", help="The penalty on squared weights and thresholds.  [default: 0.1]"
)
@click.option("--picture", metavar="FILE", help="Also draw the mind, as a .png, .svg or .pdf.")
def command(answers: Path, out: str | None, picture: str | None, sparse: bool, **typed: str | None) -> None:
    """Fit a mind to a table of yes-or-no answers, with a column for each belief, and check the fit.

    \b
    hopinion fit answers.csv --out mind.npz
    hopinion run --model beliefs --mind mind.npz --ties friends.csv --pressure 0.5
    """
    from hopinion.hopfield import Hopfield, read_answers

    out = out or str(unused("mind.npz"))
    require_writable(out, ANYTHING, [answers])  # saving refuses a file of another kind
    if picture:
        _require_picture(picture, out, answers)
    options = {name: _value(name, text) for name, text in typed.items() if text is not None}
    ridge = {"ridge": options.pop("ridge")} if "ridge" in options else {}
    mind = Hopfield.fit(read_answers(answers, **options), sparse=sparse, **ridge)
    mind.save(out)
    click.echo(f"{mind.report}\n\nSaved in {out}")
    if picture:
        import matplotlib

        from hopinion import plot

        matplotlib.use("agg")
        plot.save(plot.mind(mind), picture)
        click.echo(f"Saved in {picture}")


def _value(name: str, text: str) -> Any:
    if name in ("cut", "ridge") or (name in ("yes", "no", "missing") and "=" in text):
        return parse(text)
    return [parse(item) if item.startswith(("'", '"')) else item for item in split(text)]


def _require_picture(picture: str, out: str, answers: Path) -> None:
    from hopinion.plot.style import FORMATS

    if Path(picture).suffix.lower() not in FORMATS:
        raise InputError(f"cannot write {picture}: the name of a picture ends in {', '.join(FORMATS)}")
    if Path(picture).resolve() == Path(out).resolve():
        raise InputError("--out and --picture name the same file")
    require_writable(picture, PICTURE, [answers])
