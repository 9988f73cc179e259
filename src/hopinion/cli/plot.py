"""hopinion plot"""

from pathlib import Path
from typing import Any

import click

from hopinion.cli.compare import baseline_of
from hopinion.errors import InputError
from hopinion.grammar import parse
from hopinion.runs.writing import unused

_OF_SCALING = ("size", "nu", "beta", "gamma", "critical", "dimensions")
_OF_ANIMATIONS = ("sample", "belief")
# For each kind of picture, the flags that it takes.
_KINDS = {
    "auto": ("outcome", "sample"),
    "curves": ("outcome", "x"),
    "heatmap": ("outcome", "x", "y"),
    "scatter": ("outcome", "x"),
    "comparison": ("outcome", "x", "compare"),
    "campaigns": ("outcome", "compare"),
    "outcomes": (),
    "trajectories": ("sample",),
    "states": ("sample", "step"),
    "network": ("sample", "step", "belief"),
    "survival": ("outcome",),
    "scaling": ("x", *_OF_SCALING),
}


@click.command("plot")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--out",
    metavar="FILE",
    help="A .png, .svg or .pdf, or a .gif of a recorded run.  [default: FILE.png, or FILE-2.png, …]",
)
@click.option("--kind", type=click.Choice(list(_KINDS)), help="The picture.  [default: one that fits]")
@click.option("--outcome", metavar="NAME", help="The outcome to show.  [default: the model's first]")
@click.option("--x", metavar="NAME", help="The parameter along the horizontal axis.")
@click.option("--y", metavar="NAME", help="The second parameter of a heat map.")
@click.option("--compare", metavar="NAME=VALUE", help="Show the differences from this value of a parameter.")
@click.option(
    "--at",
    multiple=True,
    metavar="NAME=VALUE",
    help="Show only this value of a parameter, or these: p=0.1,0.5.",
)
@click.option("--sample", type=int, help="The sample of a recorded run.  [default: 0]")
@click.option("--step", type=int, help="The step at which to show states or the network.")
@click.option("--belief", metavar="NAME", help="The belief by which to colour a network of beliefs.")
@click.option("--size", type=click.Choice(["people", "neurons"]), help="What counts as the size in scaling.")
@click.option("--nu", type=float, help="The exponent ν, for a collapse of the scaling curves.")
@click.option("--beta", type=float, help="The exponent β of the magnetization.")
@click.option("--gamma", type=float, help="The exponent γ of the susceptibility.")
@click.option("--critical", type=float, help="The critical point of the collapse.  [default: the crossing]")
@click.option("--dimensions", type=float, help="The dimension that turns sizes into lengths.")
def command(file: Path, out: str | None, kind: str | None, at: tuple[str, ...], **flags: Any) -> None:
    """Draw a result, finished or not: curves, a heat map, trajectories, states or a network, whichever fits.

    \b
    hopinion plot curves.nc
    hopinion plot curves.nc --outcome consensus_step --at people=2 --out times.pdf
    """
    import matplotlib

    from hopinion import plot
    from hopinion.plot import selection
    from hopinion.sweeps.output import load

    matplotlib.use("agg")
    result = load(file)
    for item in at:
        name, _, text = (part.strip() for part in item.partition("="))
        if not text:
            raise InputError(f"--at takes NAME=VALUE, not {item!r}")
        as_typed = name in result.coords and text in selection.values_of(result, name)
        result = selection.at(result, {name: text if as_typed else parse(text)})
    out = out or str(unused(file.with_suffix(".png")))
    options = {name: value for name, value in flags.items() if value is not None}
    implied = {"compare": "comparison", "y": "heatmap", "x": "curves", "belief": "network"}
    implied["step"] = "states" if selection.has_neurons(result) else "network"
    implied = dict.fromkeys(_OF_SCALING, "scaling") | implied
    kind = kind or next((implied[name] for name in implied if name in options), "auto")
    is_gif = out.lower().endswith(".gif")
    if needless := [name for name in options if name not in (_OF_ANIMATIONS if is_gif else _KINDS[kind])]:
        raise InputError(f"--{needless[0]} has no meaning for {'an animation' if is_gif else kind}")
    if "compare" in options:
        axes = {name: selection.values_of(result, name) for name in selection.parameters_of(result)}
        options |= baseline_of(options.pop("compare"), axes)
    if is_gif:
        plot.animate(result, out, kind=kind, **options)
    else:
        plot.save(getattr(plot, kind)(result, **options), out)
    click.echo(f"Saved in {out}")
