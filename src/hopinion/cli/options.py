"""The flags of any model, made from its parameters."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from hopinion.errors import InputError
from hopinion.grammar import parse
from hopinion.parameters import whole
from hopinion.runs.model import MODELS, TYPED_PLAN, Model, Plan, model_class
from hopinion.runs.simulate import DEFAULT_SAMPLES

HDF_SIGNATURE = b"\x89HDF"  # with which a result begins


class ModelCommand(click.Command):
    """A command that also takes `--model`, and a flag for each parameter of that model.

    Its function gets `model`, the class, and `parameters`, the text that was typed for each parameter.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        kind = self._model_among(args)
        if kind in MODELS and kind not in typed_models():
            raise InputError(f"the {kind} model is made of Python functions, so it runs only from Python")
        ctx.meta["model"] = model_class(kind)
        ctx.meta["flags"] = model_flags(kind)
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            name = error.option_name.removeprefix("--").replace("-", "_")
            if others := [other for other in typed_models() if name in model_class(other).model_fields]:
                raise InputError(f"{error.option_name} needs --model {' or '.join(others)}") from None
            raise

    def _model_among(self, args: list[str]) -> str:
        """That of --model, or else that of a study among the arguments. It decides which flags there are."""
        switches = [name for param in self.params if getattr(param, "is_flag", False) for name in param.opts]
        words = [word for arg in args for word in (arg.split("=", 1) if arg.startswith("--") else [arg])]
        pairs = list(pairwise(["", *words]))
        named = [word for before, word in pairs if before == "--model"]
        files = [word for before, word in pairs if not before.startswith("--") or before in switches]
        return named[-1] if named else next(filter(None, map(_model_of_study, files)), "society")

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*ctx.meta.get("flags", ()), *super().get_params(ctx)]

    def invoke(self, ctx: click.Context) -> Any:
        typed = {flag.name: ctx.params.pop(flag.name) for flag in ctx.meta["flags"]}
        ctx.params["model"] = ctx.meta["model"]
        ctx.params["parameters"] = {
            name: text for name, text in typed.items() if text is not None and name != "model"
        }
        return super().invoke(ctx)


def _model_of_study(name: str) -> str | None:
    """The model that a study file or a result names. Whatever is wrong with the file is told later."""
    if not os.path.isfile(name):  # noqa: PTH113, as Path raises on a long name
        return None
    kind = None
    with suppress(OSError, ValueError, KeyError), Path(name).open("rb") as file:
        if (start := file.read(2**16)).startswith(HDF_SIGNATURE):
            import h5netcdf

            with h5netcdf.File(file, "r") as result:
                kind = str(result.attrs["model"])
        elif found := re.search(r"""(?m)^\s*model\s*=\s*["'](\w+)""", start.decode("utf-8-sig", "replace")):
            kind = found[1]
    return kind if kind in MODELS else None


def require_model_of_study(chosen: type[Model], own: type[Model]) -> None:
    """Raise if --model contradicts a study."""
    if chosen.kind not in (own.kind, "society"):
        raise InputError(f"its model is {own.kind}, not {chosen.kind}")


def typed_models() -> list[str]:
    """Those that the command can run. A custom model is made of functions, which cannot be typed."""
    return [kind for kind in MODELS if kind != "custom"]


def model_flags(kind: str) -> list[click.Parameter]:
    fields = model_class(kind).model_fields
    helps = {"model": f"One of {', '.join(typed_models())}. With --help, it lists that model's flags."}
    for name, field in fields.items():
        helps[name] = " ".join((field.description or "").split())
        if isinstance(field.default, str | int | float):
            helps[name] += f"  [default: {field.default}]"
        if name == "neurons":
            helps["side"] = "The paper's L, in place of --neurons: L × L neurons."
    return [click.Option([_flag(name)], metavar="VALUE", help=text) for name, text in helps.items()]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@contextmanager
def naming(study: Path | None) -> Iterator[None]:
    """Begin the message of bad input with the name of the study file."""
    try:
        yield
    except RecursionError:
        raise InputError(f"{study or 'a flag'}: its values are nested too deeply") from None
    except InputError as error:
        raise error if not study or str(study) in str(error) else InputError(f"{study}: {error}") from None


def parsed(typed: Mapping[str, str | None]) -> dict[str, Any]:
    """The values of the flags that were given, with `neurons` for --side."""
    values = {name: parse(text) for name, text in typed.items() if text is not None}
    if "side" in values:
        values["neurons"] = neurons_of_side(values.pop("side"), values)
    return values


def neurons_of_side(side: Any, others: Any) -> int:
    """The number of neurons that --side stands for, among these other parameters."""
    if "neurons" in others:
        raise InputError("give --side or --neurons, not both")
    with suppress(ValueError):
        if whole(side) >= 1:
            return whole(side) ** 2
    raise InputError(f"side must be a whole number of at least 1, not {side!r}")


def plan_flags(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags that say how to run a model."""
    helps = {
        "steps": "Steps in each sample.  [default: the model's; 1000 for a society, or all contacts]",
        "samples": f"Independent samples.  [default: {DEFAULT_SAMPLES}]",
        "seed": "Makes the run repeatable.  [default: drawn and reported]",
        "engine": "auto (the fastest exact one), packed, small, counts, plain, or the approximate diffusion.",
        "workers": "Threads; they never change the result.  [default: all allowed cores]",
        "changes": "Parameters that change after given steps: '500={p=0.2},800={p=0.9}'.",
    }
    helps |= {name: str(Plan.model_fields[name].description) for name in TYPED_PLAN if name not in helps}
    for name, text in reversed(helps.items()):
        bare: dict[str, Any] = {"is_flag": False, "flag_value": "true"} if name == "record_ties" else {}
        function = click.option(_flag(name), metavar="VALUE", help=text, **bare)(function)
    return function
