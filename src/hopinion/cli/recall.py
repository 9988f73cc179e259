"""hopinion recall"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hopinion.errors import InputError, counted

if TYPE_CHECKING:
    import numpy as np

    from hopinion.hopfield import Recall

_DEMO = "HOPFIELD"
_USUAL_NOISE = 0.25
_MOST_TESTED = 10_000  # patterns; testing whether each is stable takes time in the square of their number
_FIGURE, _ANIMATION = Path("recall.png"), Path("recall.gif")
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
    "--store",
    multiple=True,
    type=_FILE,
    metavar="FILES",
    help="Pictures to store, or a folder of them; or patterns as a .npy array or the rows of a CSV table.",
)
@click.option(
    "--cue",
    type=_FILE,
    metavar="FILE",
    help="The picture or pattern to start from.  [default: the first stored]",
)
@click.option(
    "--unknown",
    type=_FILE,
    metavar="FILE",
    help="A picture that is dark, or a pattern that is 1, where the cue says nothing.",
)
@click.option(
    "--noise",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help=f"Flip this share of the cue.  [default: 0 with --cue or --unknown, else {_USUAL_NOISE}]",
)
@click.option(
    "--learning",
    type=click.Choice(
        ["pseudo-inverse", "storkey", "hebb", "covariance", "sequence", "mpf", "dense"], case_sensitive=False
    ),
    help="The rule. Hebb's fails on pictures that are alike, as most are.  [default: pseudo-inverse]",
)
@click.option(
    "--degree", type=int, help="Use a dense memory with this power.  [default: 3 with --learning dense]"
)
@click.option(
    "--beta", type=float, help="Use an exponential dense memory; for real patterns, a continuous one."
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
    type=click.Choice(["random", "fixed", "synchronous", "replacement"]),
    help="The order of updates.  [default: random; synchronous for a sequence or real patterns]",
)
@click.option(
    "--tie",
    type=click.Choice(["+1", "keep"]),
    default="+1",
    show_default=True,
    help="What a neuron in a field of zero becomes, at a temperature of 0.",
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
    flag_value=_ANIMATION,
    metavar="[FILE]",
    help=f"Also write an animation.  [default FILE: {_ANIMATION}, with a number if that exists]",
)
def command(
    store: tuple[Path, ...],
    cue: Path | None,
    unknown: Path | None,
    noise: float | None,
    learning: str | None,
    degree: int | None,
    beta: float | None,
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
    hopinion recall --store digits.csv --degree 20
    """
    if anneal and options.pop("temperature"):
        raise InputError("give --anneal or --temperature, not both")
    dense = learning == "dense" or degree is not None or beta is not None
    if dense and learning not in (None, "dense"):
        raise InputError(f"--degree and --beta are for a dense memory, not for --learning {learning}")
    if anneal and (dense or learning == "sequence"):
        raise InputError("--anneal needs symmetric weights, which a dense memory and a sequence lack")

    from hopinion import hopfield
    from hopinion.cli.progress import working
    from hopinion.hopfield.dynamics.options import given_or_new
    from hopinion.hopfield.files.images import pictures_in
    from hopinion.runs.writing import unused

    files = [file for path in store for file in pictures_in(path)]
    out = out or unused(_FIGURE)
    gif = unused(_ANIMATION) if gif == _ANIMATION else gif
    _check_outputs([*files, *filter(None, [cue, unknown])], out, result, gif)
    stored, names = _read_stored(files, size)
    start = _read_cue(cue, stored.shape[1:]) if cue else stored[0]
    options["unknown"] = _read_cue(unknown, stored.shape[1:]) if unknown else None
    if noise is None:
        noise = 0 if cue or unknown else _USUAL_NOISE
    options["seed"] = given_or_new(options["seed"])
    with working("Recalling") as progress:
        net: Any
        if dense:
            net = hopfield.DenseMemory(stored, degree=degree, beta=beta)
        else:
            net = hopfield.Hopfield.store(_binary(stored), learning=learning or "pseudo-inverse")
        start = net.damage(start, noise, seed=options["seed"])
        stable = net.stable if len(names) <= _MOST_TESTED else None
        click.echo(_stored_report(net, stable))
        # A cold recall is over within a few steps, so it is recorded many times in each.
        whole = (options["order"] or net.order) == "synchronous"
        options |= {"record_every": 1 if whole else max(0.02, options["steps"] / 5000), "progress": progress}
        ending = net.anneal(start, keep_cue=True, **options) if anneal else net.recall(start, **options)
    click.echo(_recall_report(net, ending, names))
    stuck = ending.found in ("mixture", "spurious") and stable is not None and stable.all()
    if stuck and net.energy_name and not (anneal or dense):
        click.echo("--anneal may get it further.")
    _write(net, ending, out, result, gif)


def _read_stored(files: list[Path], size: int | None) -> tuple["np.ndarray", list[str]]:
    """The patterns, and what to call each."""
    from hopinion import hopfield
    from hopinion.hopfield.files import arrays

    if not files:
        letters = hopfield.letters(_DEMO, size=32 if size is None else size)
        return letters, [f"the letter {letter}" for letter in _DEMO]
    tables = [file for file in files if file.suffix.lower() in arrays.SUFFIXES]
    if not tables:
        return hopfield.read_images(files, size=size), [str(file) for file in files]
    if len(files) > 1 or size is not None:
        raise InputError(
            f"{tables[0]} holds all the patterns at their size: give no other file, and no --size"
        )
    patterns = arrays.read_patterns(tables[0])
    if patterns.ndim == 2 and (side := math.isqrt(patterns.shape[1])) ** 2 == patterns.shape[1]:
        patterns = patterns.reshape(-1, side, side)
    return patterns, [f"pattern {number} of {tables[0]}" for number in range(len(patterns))]


def _read_cue(path: Path, shape: tuple[int, ...]) -> "np.ndarray":
    from hopinion import hopfield
    from hopinion.hopfield.files import arrays

    if path.suffix.lower() not in arrays.SUFFIXES:
        if len(shape) != 2:
            raise InputError(f"the stored patterns have the shape {shape}, so {path} cannot be a picture")
        return hopfield.read_image(path, shape=(shape[0], shape[1]))
    cue = arrays.read_patterns(path)
    if cue.size != math.prod(shape):
        raise InputError(
            f"{path} must hold one pattern of {math.prod(shape):,} values, not {cue.size:,} values"
        )
    return cue.reshape(shape) if cue.squeeze().ndim < 2 or len(shape) < 2 else cue.squeeze()


def _binary(patterns: "np.ndarray") -> "np.ndarray":
    from hopinion.spins import as_spins

    try:
        return as_spins(patterns, "patterns")
    except InputError as error:
        raise InputError(f"{error}; real patterns need --beta") from None


def _check_outputs(inputs: list[Path], out: Path, result: Path | None, gif: Path | None) -> None:
    """Refuse before any work is done."""
    from hopinion.runs.writing import PICTURE, require_writable

    if result and result.resolve() == out.resolve():
        raise InputError("--out and --result name the same file")
    outputs = {"out": (out, (".png", ".svg", ".pdf")), "result": (result, (".png",)), "gif": (gif, (".gif",))}
    for flag, (path, suffixes) in outputs.items():
        if path is None:
            continue
        if path.suffix.lower() not in suffixes:
            raise InputError(f"--{flag} must end in {' or '.join(suffixes)}, not {path}")
        require_writable(path, PICTURE, inputs)


def _stored_report(net: Any, stable: Any) -> str:
    count, sides = net.pattern_count, " × ".join(f"{side:,}" for side in reversed(net.shape))
    what = f"{counted(count, 'picture' if len(net.shape) == 2 else 'pattern')} of {sides} neurons"
    how = f"in a memory ({net.learning})" if hasattr(net, "beta") else f"with the {net.learning} rule"
    if stable is None:
        return f"Stored {what} {how}."
    kept = stable.sum()
    state = "followed by the next" if net.learning == "sequence" else "stable"
    report = f"Stored {what} {how}; {kept:,} of {count:,} {'is' if kept == 1 else 'are'} {state}."
    if kept < count and net.learning == "pseudo-inverse" and count >= net.neurons:
        return f"{report}\nThis rule holds fewer patterns than there are neurons. For more, give --degree."
    if kept == count or net.learning in ("pseudo-inverse", "sequence"):
        return report
    remedy = "a higher --degree or --beta" if hasattr(net, "beta") else "--learning pseudo-inverse"
    return f"{report}\nPatterns that resemble each other need {remedy}."


def _recall_report(net: Any, ending: "Recall", names: list[str]) -> str:
    name, real = names[ending.pattern], getattr(net, "continuous", False)
    differing = (
        f"the distance is {ending.distance:.3g}"
        if real
        else f"{ending.distance:,} of {net.neurons:,} neurons differ"
    )
    exactly = f"; {differing}" if ending.distance else ", exactly"
    nearest = name if real or ending.overlap[ending.pattern] >= 0 else f"the negative of {name}"
    found = {
        "pattern": f"Found {name}{exactly}.",
        "complement": f"Found the negative of {name}{exactly}.",
        "mixture": f"Found a mixture of stored patterns. The nearest is {nearest}: {differing}.",
        "spurious": f"Found a spurious state. The nearest is {nearest}: {differing}.",
        "nothing": f"Found no stored pattern. The nearest is {nearest}: {differing}.",
    }[ending.found]
    stop = {0: "the limit", 1: "a fixed point"}.get(ending.period, f"a {ending.period}-cycle")
    report = f"Stopped at {stop} after {counted(ending.steps, 'step')}, seed {ending.seed}."
    if net.energy_name:
        before, after = (
            f"{e:.1f}" if 1 < abs(e) < 1e7 else f"{e:.4g}" for e in ending.energy_history[[0, -1]]
        )
        report += f" The {net.energy_name} went from {before} to {after}."
    return f"{report}\n{found}"


def _write(net: Any, ending: "Recall", out: Path, result: Path | None, gif: Path | None) -> None:
    import matplotlib

    from hopinion.plot import memories, style
    from hopinion.runs.writing import PICTURE, replacing

    matplotlib.use("agg")
    style.save(memories.recall(net, ending), out)
    if result:
        with replacing(result, PICTURE) as draft:
            memories.as_picture(ending.state).save(draft, "PNG")
    if gif:
        memories.animate_recall(ending, gif)
    click.echo(f"Saved in {', '.join(str(path) for path in (out, result, gif) if path)}")
