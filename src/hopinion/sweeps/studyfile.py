"""A study in a TOML file."""

import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import StrictStr

from hopinion.errors import InputError, unknown
from hopinion.grammar import expand_ranges, read_call
from hopinion.parameters import Parameters
from hopinion.runs import memory
from hopinion.runs.model import TYPED_PLAN, Model, model_class
from hopinion.sweeps.designs import LEFT_OUT, OF_PLAN, as_design
from hopinion.sweeps.labels import Named, choices, label_of, named

_OPTIONS = [*TYPED_PLAN, "samples", "paired", "per_person", "workers"]  # which `sweep` checks
_FILE_KEYS = ("ties", "path", "people", "table", "mind", "answers")
_BYTES_PER_BYTE = 30  # the memory that reading takes, for each byte of TOML


class StudyFile(Parameters):
    """The keys of a study file that are no options of `sweep`."""

    kind: ClassVar[str] = "study"

    model: StrictStr = "society"
    parameters: dict[str, Any] = {}  # noqa: RUF012
    over: dict[str, Any] | None = None
    points: list[dict[str, Any]] | None = None
    design: StrictStr | None = None
    out: StrictStr | None = None


def read_study(
    path: str | os.PathLike, known: Sequence[str] = _OPTIONS
) -> tuple[type[Model], dict[str, Any], dict[str, Any]]:
    """The model's class, its fixed parameters, and the other arguments of `sweep`, or else the `known` ones.

    Its errors do not name the file. Other files are looked for beside it.
    """
    memory.require(_BYTES_PER_BYTE * Path(path).stat().st_size, "reading it")
    try:
        table = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"broken TOML: {error}") from None
    _check_keys(table, known)
    folder = Path(path).parent
    options = {name: _beside(folder, expand_ranges(table.pop(name))) for name in known if name in table}
    study = StudyFile(**table)
    kind = model_class(study.model)
    parameters = _beside(folder, study.parameters)
    options["out"] = folder / (study.out or f"{Path(path).stem}.nc")
    if study.over:
        options["over"] = dict(_axis(folder, *pair) for pair in _dotted(study.over, kind, parameters))
    elif study.points:
        options["over"] = [
            {name: labelled(folder, name, named(value)) for name, value in _dotted(point, kind, parameters)}
            for point in study.points
        ]
    elif study.design:
        options["design"] = str(folder / study.design)
    return kind, parameters, options


def _check_keys(table: dict[str, Any], known: Sequence[str]) -> None:
    fields = model_class(str(table.get("model", "society"))).model_fields
    keys = [*StudyFile.model_fields, *known]
    for key in table.keys() - keys:
        if key in fields:
            raise InputError(f"the key {key!r} belongs under [parameters], or under [over] to be swept")
        raise unknown("key", key, keys)
    for section in ("parameters", "over"):
        if not isinstance(inner := table.get(section, {}), dict):
            raise InputError(f"{section} must be a table, which starts with the line [{section}]")
        for key in inner:
            if key in keys and key not in fields and (section, key) != ("over", "steps"):
                raise InputError(f"the key {key!r} stands under [{section}], but belongs above all tables")
    if len(table.keys() & {"over", "points", "design"}) > 1:
        raise InputError("give only one of [over], [[points]] and design")
    both = table.get("parameters", {}).keys() & table.get("over", {}).keys()
    if both := {name for name in both if not isinstance(table["over"][name], dict)}:
        raise InputError(f"{min(both)} stands under both [parameters] and [over]")


def _dotted(table: dict[str, Any], kind: type[Model], parameters: dict[str, Any]) -> list[tuple[str, Any]]:
    """TOML reads ties.degree = … as a table. It names a part if [parameters] has ties, and else a value."""
    pairs = []
    for name, value in table.items():
        if isinstance(value, dict) and name in parameters and name in kind.model_fields:
            pairs += [(f"{name}.{part}", inner) for part, inner in value.items()]
        else:
            pairs.append((name, value))
    return pairs


def _axis(folder: Path, name: str, values: Any) -> tuple[str, list[Named]]:
    values = expand_ranges(values)
    if not isinstance(values, list | dict):
        raise InputError(
            f'{name} under [over] must be a list, a range like "0:1:0.1" or a table, not {values!r}'
        )
    return name, [labelled(folder, name, pair) for pair in choices(name, values)]


def labelled(folder: Path, name: str, pair: Named) -> Named:
    """A value from a file in this folder. If it names another file, its label is the name as it was typed."""
    typed = label_of(pair.value, None) if pair.label is None and isinstance(pair.value, str) else pair.label
    return Named(typed, _beside(folder, pair.value, name))


def _beside(folder: Path, value: Any, key: str = "") -> Any:
    """The value, with the names of files made to start at the folder of the study."""
    if isinstance(value, dict):
        return {inner: _beside(folder, item, inner) for inner, item in value.items()}
    if key not in _FILE_KEYS or not isinstance(value, str):
        return value
    if os.path.isfile(folder / value):  # noqa: PTH113, as Path raises on a long name
        return str(folder / value)
    if (call := read_call(value)) and call.name == "contacts" and len(call.leading) < 2:
        path = dict(zip(["path"], call.leading, strict=False))
        return _beside(folder, {"kind": "contacts", **path, **call.named})
    if call and not call.leading and os.path.isfile(folder / call.name):  # noqa: PTH113
        return _beside(folder, {**call.named, "path": call.name})
    return value


def first_model(kind: type[Model], parameters: dict[str, Any], over: Any) -> Model:
    """The model with the fixed parameters or, if they alone make no valid one, that of the first point."""
    with suppress(InputError):
        return kind(**parameters)
    columns = as_design(over, [*kind.model_fields, *OF_PLAN]).columns
    # A point that leaves a parameter out must get the default, and not the first point's value.
    names = [name for name in columns if not any(cell is LEFT_OUT for cell in columns[name])]
    return kind(
        **parameters | {name: named(columns[name][0]).value for name in names if name in kind.model_fields}
    )
