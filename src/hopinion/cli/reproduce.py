"""hopinion reproduce: the figures and claims of the paper."""

from pathlib import Path

import click

from hopinion.grammar import parse
from hopinion.paper import FIGURES, ON_REQUEST

_LIST = "\n".join(
    f"  {name:<8} {text}{' Only if named.' * (name in ON_REQUEST)}" for name, text in FIGURES.items()
)


@click.command(epilog=f"\b\nFigures:\n{_LIST}")
@click.argument("figures", nargs=-1, metavar="[FIGURE]...")
@click.option("--full", is_flag=True, help="Use the paper's sample counts and finer grids.")
@click.option("--out", default="replication", metavar="DIR", show_default=True, help="The folder to write.")
@click.option("--seed", default="1", metavar="VALUE", show_default=True, help="Fixes every sample.")
@click.option("--workers", metavar="VALUE", help="Threads.  [default: all allowed cores]")
@click.option("--overwrite", is_flag=True, help="Replace files in the folder that hold something else.")
def command(
    figures: tuple[str, ...], full: bool, out: str, seed: str, workers: str | None, overwrite: bool
) -> None:
    """Reproduce the figures and claims of the paper, with their data and an HTML report.

    If it is stopped, the same command continues. A full run adds to the samples of a quick one.
    """
    from hopinion.cli.progress import working
    from hopinion.paper.reproduce import REPORT, reproduce

    numbers = {"seed": parse(seed), "workers": workers and parse(workers)}
    with working("Reproducing") as progress:
        sections = reproduce(figures, out=out, full=full, overwrite=overwrite, progress=progress, **numbers)
    for claim in (claim for section in sections.values() for claim in section.claims):
        click.echo(f"{claim.verdict:<14} {claim.statement}")
    click.echo(f"Wrote {Path(out, REPORT)}, with the pictures and data beside it.")
