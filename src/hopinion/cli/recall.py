"""hopinion recall"""

from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hopinion.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from hopinion.hopfield import Hopfield, Recall

_DEMO = "HOPFIELD"
_USUAL_NOISE = 0.25
_FIGURE, _FILM = Path("recall.png"), Path("recall.gif")
_SUFFIXES = ".png .jpg .jpeg .gif .bmp .tif .tiff .webp .pbm .pgm .ppm .ico .avif .heic".split()  # noqa: SIM905
_FILE = click.Path(path_type=Path)


class _Command(click.Command):
    """Lets --store take several names. A stray name is refused, as it could be meant for any option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option == "--store" and spelled[-1] != option:
                spelled.append(option)
            spelled.append(word)
        return super().parse_args(ctx, spelled)


@click.command("recall", cls=_Command)
@click.option(
    "--store", multiple=True, type=_FILE, metavar="IMAGES", help="Pictures to store, or a folder of them."
)
@click.option(
    "--cue", type=_FILE, metavar="IMAGE", help="The picture to start from.  [default: the first stored]"
)
@click.option(
    "--noise",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help=f"Flip this share of the cue.  [default: 0 with --cue, else {_USUAL_NOISE}]",
)
@click.option(
    "--learning",
    type=click.Choice(["pseudo-inverse", "storkey", "hebb"], case_sensitive=False),
    default="pseudo-inverse",
    show_default=True,
    help="The learning rule. Hebb's fails on pictures that resemble each other, as most do.",
)
@click.option(
    "--size", type=int, help="The longer side, in neurons.  [default: the pictures' own, up to 128]"
)
@click.option(
    "--temperature", type=float, default=0, show_default=True, help="Above 0, neurons fire by chance."
)
@click.option("--anneal", is_flag=True, help="Warm the network a little and cool it, to shake off a mixture.")
@click.option("--steps", type=int, default=100, show_default=True, help="The most updates of each neuron.")
@click.option(
    "--order",
    type=click.Choice(["random", "fixed", "synchronous"]),
    default="random",
    show_default=True,
    help="The order of updates.",
)
@click.option("--seed", type=int, help="Makes the run repeatable.  [default: drawn and reported]")
@click.option(
    "--out",
    type=_FILE,
    metavar="FILE",
    help=f"The figure: .png, .svg or .pdf.  [default: {_FIGURE}, with a number if that exists]",
)
@click.option(
    "--result",
    type=_FILE,
    metavar="FILE",
    help="Also write the result alone, as a .png with a pixel per neuron.",
)
@click.option(
    "--gif",
    type=_FILE,
    is_flag=False,
    flag_value=_FILM,
    metavar="[FILE]",
    help=f"Also write a film.  [default FILE: {_FILM}, with a number if that exists]",
)
def command(
    store: tuple[Path, ...],
    cue: Path | None,
    noise: float | None,
    learning: Any,
    size: int | None,
    anneal: bool,
    out: Path | None,
    result: Path | None,
    gif: Path | None,
    **options: Any,
) -> None:
    """Store pictures in a Hopfield network and recall one from a damaged cue. With no pictures, use letters.

    It writes one figure with the stored pictures, the cue, the result and the energy curve.

    \b
    hopinion recall
    hopinion recall --store a.png b.png --cue torn.png --gif
    """
    files = [file for path in store for file in _pictures_in(path)]
    if anneal and options.pop("temperature"):
        raise InputError("give --anneal or --temperature, not both")
    _check_outputs([*files, *([cue] if cue else [])], out or _FIGURE, result, gif)
    out, gif = out or _unused(_FIGURE), _unused(_FILM) if gif == _FILM else gif

    from hopinion import hopfield
    from hopinion.cli.progress import working
    from hopinion.hopfield.running import given_or_new

    names = [str(file) for file in files] or [f"the letter {letter}" for letter in _DEMO]
    stored = (
        hopfield.read_images(files, size=size)
        if files
        else hopfield.letters(_DEMO, size=32 if size is None else size)
    )
    start = hopfield.read_image(cue, shape=stored.shape[1:]) if cue else stored[0]
    options["seed"] = given_or_new(options["seed"])
    start = hopfield.damage(start, _USUAL_NOISE * (not cue) if noise is None else noise, seed=options["seed"])
    # A cold recall is over within a few steps, so it is recorded many times in each.
    every = 1 if options["order"] == "synchronous" else max(0.02, options["steps"] / 5000)
    with working("Recalling") as progress:
        net = hopfield.Hopfield.store(stored, learning=learning)
        click.echo(_stored_report(net, names))
        run = partial(net.anneal, keep_cue=True) if anneal else net.recall
        ending = run(start, record_every=every, progress=progress, **options)
    click.echo(_recall_report(net, start, ending, names))
    if ending.found in ("mixture", "spurious") and not anneal and net.stable.all():
        click.echo("--anneal may get it further.")
    _write(net, ending, out, result, gif)


def _pictures_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES and file.name[0] != "."
    )
    if not files:
        raise InputError(f"the folder {path} holds no pictures")
    return files


def _unused(usual: Path) -> Path:
    """A name that nobody chose must not replace a file."""
    numbered = (usual.with_stem(f"{usual.stem}-{number}") for number in count(2))
    return next(path for path in chain([usual], numbered) if not path.exists())


def _check_outputs(inputs: list[Path], out: Path, result: Path | None, gif: Path | None) -> None:
    """Refuse before any work is done, and never write over a picture that is read."""
    from hopinion.runs.writing import require_writable

    if result and result.resolve() == out.resolve():
        raise InputError("--out and --result name the same file")
    outputs = {"out": (out, (".png", ".svg", ".pdf")), "result": (result, (".png",)), "gif": (gif, (".gif",))}
    for flag, (path, suffixes) in outputs.items():
        if path is None:
            continue
        if path.suffix.lower() not in suffixes:
            raise InputError(f"--{flag} must end in {' or '.join(suffixes)}, not {path}")
        if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
            raise InputError(f"{path} is among the pictures to read; give --{flag} another name")
        require_writable(path)


def _stored_report(net: "Hopfield", names: list[str]) -> str:
    stable, (height, width) = net.stable, net.shape
    lines = [
        f"Stored {len(names)} picture{'s' * (len(names) > 1)} of {width} × {height} neurons "
        f"with the {net.learning} rule; "
        f"{stable.sum()} of {len(names)} {'is' if stable.sum() == 1 else 'are'} stable."
    ]
    if net.learning != "pseudo-inverse" and not stable.all():
        lines.append("Pictures that resemble each other need --learning pseudo-inverse.")
    return "\n".join(lines)


def _recall_report(net: "Hopfield", start: "np.ndarray", ending: "Recall", names: list[str]) -> str:
    name, differing = names[ending.pattern], f"{ending.distance:,} of {net.neurons:,} neurons differ"
    exactly = f"; {differing}" if ending.distance else ", exactly"
    nearest = name if ending.overlap[ending.pattern] >= 0 else f"the negative of {name}"
    found = {
        "pattern": f"Found {name}{exactly}.",
        "complement": f"Found the negative of {name}{exactly}.",
        "mixture": f"Found a mixture of stored pictures. The nearest is {nearest}: {differing}.",
        "spurious": f"Found a spurious state. The nearest is {nearest}: {differing}.",
        "nothing": f"Found no stored picture. The nearest is {nearest}: {differing}.",
    }[ending.found]
    stop = "the limit" if ending.stop == "limit" else f"a {ending.stop}"
    return (
        f"Stopped at {stop} after {ending.steps} step{'s' * (ending.steps != 1)}, seed {ending.seed}. "
        f"The energy went from {net.energy(start):.1f} to {ending.energy:.1f}.\n{found}"
    )


def _write(net: "Hopfield", ending: "Recall", out: Path, result: Path | None, gif: Path | None) -> None:
    import matplotlib

    from hopinion.plot import memories, style
    from hopinion.runs.writing import replacing

    matplotlib.use("agg")
    style.save(memories.recall(net, ending), out)
    if result:
        with replacing(result) as draft:
            memories.as_picture(ending.state).save(draft, "PNG")
    if gif:
        memories.animate_recall(ending, gif)
    click.echo(f"Saved in {', '.join(str(path) for path in (out, result, gif) if path)}")
