"""A design in a file: CSV, a workbook, or the draws of a calibration."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from hopinion.errors import InputError, unknown
from hopinion.grammar import parse, read_call
from hopinion.sweeps.designs import LEFT_OUT, Design
from hopinion.sweeps.labels import Named, named
from hopinion.sweeps.studyfile import labelled
from hopinion.tables.cells import is_id_name, values_of

_DESIGNS = (".csv", ".tsv", ".txt", ".xlsx")


def is_design(value: Any) -> bool:
    """Whether it is named like the file of a table."""
    return isinstance(value, str | os.PathLike) and _design_file(value)[0].suffix.lower() in _DESIGNS


def read_design(typed: str | os.PathLike) -> Design:
    """The points in the rows of a file, which may be named with options: "design.csv(encoding=cp1252)".

    A cell is read like the value of a flag. Other files are looked for beside the design. The file of a
    calibration gives its draws.
    """
    from hopinion.sweeps.output import load
    from hopinion.tables.table import read_cells

    path, options = _design_file(typed)
    if path.suffix.lower() == ".nc":
        if "calibration" not in (fit := load(path)).attrs:
            raise InputError(f"{path.name} is a result, but only that of a calibration can be a design")
        return Design({name: fit[name].values for name in fit["parameter"].values.tolist()}, listed=True)
    for option in options.keys() - {"encoding", "header_rows"}:
        raise unknown("option of a design", option, ["encoding", "header_rows"])
    columns: dict[str, Any] = {}
    table = read_cells(path, **options)
    _refuse_thousands("\n".join(table.to_numpy().ravel()), path.name)
    for heading, cells in table.items():
        if not isinstance(heading, str):
            raise InputError(f"{path.name} needs a header that names the parameter in each column")
        whole, dot, part = heading.partition(".")
        if (name := re.sub("[- ]", "_", whole.casefold()) + dot + part) in columns:
            raise InputError(f"{path.name} has two columns named {name}")
        is_id = "." not in name and is_id_name(heading)  # ids number the rows, as pandas and R write them
        if not is_id and (cells.any() or table.empty):
            columns[name] = _cell_values(path.parent, name, cells.tolist())
    return Design(columns, listed=True)


def _refuse_thousands(cells: str, name: str) -> None:
    """Among numbers with decimal commas, 1.000 may be one or a thousand."""
    has_commas = "," in cells and re.search(r"(?m)^-?\d+,\d+$", cells)
    if has_commas and (found := re.search(r"(?m)^[1-9]\d{0,2}\.\d{3}$", cells)):
        raise InputError(f"{name} has decimal commas, and also {found[0]}; write thousands without a mark")


def _design_file(typed: str | os.PathLike) -> tuple[Path, dict[str, Any]]:
    call = read_call(typed) if isinstance(typed, str) else None
    return (Path(call.name), call.named) if call else (Path(typed), {})


def _cell_values(folder: Path, name: str, cells: list[str]) -> list[Any]:
    @cache
    def meaning(text: str) -> Named:
        value = parse(text.lower() if text.lower() in ("true", "false") else text)
        return labelled(folder, name, named(value))

    return [
        LEFT_OUT if cell is None else meaning(cell) if isinstance(cell, str) else cell
        for cell in values_of(cells)
    ]
