"""The summary of a result as CSV or JSON."""

import io
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hopinion.runs.results import JSON_ATTRS
from hopinion.runs.sharing import renamed_parts, shareable, spells_out_people, without_person
from hopinion.runs.summary import summarize

SUMMARIES = (".csv", ".json")
_NOT_IN_SUMMARY = ("sweep", "anchorings")  # among the attributes

# Where semicolons separate cells, a spreadsheet ignores our quotes, and so a cell can start within a label.
_FORMULA = re.compile(r"(^|[;\r\n])(?=\s*[=+\-@])")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_JSON = json.JSONEncoder(ensure_ascii=False)


def _tidy(result: xr.Dataset) -> pd.DataFrame:
    """The summary with a column for everything. The rows of a sweep say where each point came from."""
    table = summarize(result).reset_index()
    for name in ("seed", "engine", "key"):
        if "sweep" in result.attrs and name in result:
            column = result[name].transpose(*(dim for dim in result["done"].dims if dim != "sample")).values
            table[name] = column.ravel().repeat(len(table) // column.size)
    table = table.assign(**_labels_without_people(result, table))
    parameters = json.loads(result.attrs.get("parameters", "{}"))
    if "calibration" in result.attrs:
        return table.replace({"outcome": renamed_parts(table["outcome"], parameters)})
    return table.rename(columns=renamed_parts(table, parameters))


def _labels_without_people(result: xr.Dataset, table: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns with labels that would name people. Those values go by their place, as "zealots 2"."""
    if "sweep" not in result.attrs:
        return {}
    columns, parameters = {}, json.loads(result.attrs["parameters"])
    for name, values in json.loads(result.attrs["sweep"])["values"].items():
        hidden = {label for label, (value, *_) in values if spells_out_people(label, name, value, parameters)}
        if hidden and name in table:
            places = enumerate(table[name].unique(), 1)
            columns[name] = table[name].replace(
                {label: f"{name} {n}" for n, label in places if label in hidden}
            )
    return columns


def summary_text(result: xr.Dataset, suffix: str) -> str:
    """The content of a file with one of the suffixes in `SUMMARIES`."""
    if suffix == ".json":
        return _as_json(result)
    return csv_text(_tidy(result))


def csv_text(table: pd.DataFrame) -> str:
    """The columns of a table as CSV, in which text stays text."""
    rows = [map(_csv_cell, table.columns), *_rows_as_text(table, _csv_cell)]
    return "\r\n".join(map(",".join, rows)) + "\r\n"


def _rows_as_text(table: pd.DataFrame, spell: Callable[[Any], str]) -> Iterator[tuple[str, ...]]:
    """Each value of a column is spelled only once. In the summary of a design, most of them repeat."""
    columns = []
    for _, column in table.items():
        codes, values = pd.factorize(column)
        texts = [*map(spell, values.tolist()), spell(None)]  # the code of a missing value is −1
        columns.append(np.array(texts, object)[codes].tolist())
    return zip(*columns, strict=True)


def _csv_cell(value: Any) -> str:
    """A spreadsheet takes text for a formula if it starts like one, unless an apostrophe comes first."""
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(value)
    text = _FORMULA.sub(r"\1'", str(value))
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _json_cell(value: Any) -> str:
    """JSON has no infinity, so that becomes text."""
    if isinstance(value, float):
        return str(value) if math.isfinite(value) else f'"{value}"'
    return _JSON.encode(value)


def _as_json(result: xr.Dataset) -> str:
    """Each row has one line."""
    about = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in result.attrs.items()
        if name not in _NOT_IN_SUMMARY
    }
    about |= {name: json.loads(about[name]) for name in JSON_ATTRS}
    if "calibration" in about:
        about["calibration"] = _calibration_without_people(
            json.loads(about["calibration"]), about["parameters"]
        )
    about |= shareable(about["parameters"], about["plan"])
    table = _tidy(result)
    form = "  {" + ", ".join(_JSON.encode(name).replace("%", "%%") + ": %s" for name in table) + "}"
    rows = ",\n".join(form % row for row in _rows_as_text(table, _json_cell))
    head = json.dumps(about, indent=1, ensure_ascii=False).removesuffix("\n}")
    return f'{head},\n "rows": [\n{rows}\n ]\n}}\n'


def _calibration_without_people(about: dict[str, Any], parameters: dict[str, Any]) -> dict[str, Any]:
    renamed = renamed_parts(about["priors"], parameters)
    notes = [without_person(note, parameters) for note in about["warnings"]]
    for name, other in renamed.items():
        notes = [note.replace(f" {name}:", f" {other}:") for note in notes]
    priors = {renamed.get(name, name): prior for name, prior in about["priors"].items()}
    return about | {"priors": priors, "warnings": notes}


def is_summary_of(sweep: xr.Dataset, path: Path) -> bool:
    """Whether a file summarizes some points of this sweep, with nothing added; numbers may differ."""
    suffix = path.suffix.lower()
    our_names, our_rows = _without_numbers(summary_text(sweep, suffix), suffix)
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        names, rows = _without_numbers(path.read_bytes().decode(), suffix)
        return names <= our_names and 0 < len(rows) == len(set(our_rows).intersection(rows))
    return False


def _without_numbers(text: str, suffix: str) -> tuple[set[str], list[tuple]]:
    """The names of a summary's attributes and columns, and the text in each of its rows."""
    if suffix == ".json":
        table = pd.DataFrame((about := json.loads(text))["rows"])
    else:
        options: dict[str, Any] = {"keep_default_na": False, "na_values": [""], "low_memory": False}
        about, table = {}, pd.read_csv(io.StringIO(text), dtype={"key": str}, **options)
    columns = [table["key"].tolist()]  # which may look like a number
    for _, cells in sorted(table.items()):
        codes, values = pd.factorize(cells)
        is_text = pd.isna(pd.to_numeric(values, errors="coerce"))
        columns.append(np.append(np.where(is_text, values.astype(object), ""), "")[codes].tolist())
    return {*about, *table}, list(zip(*columns, strict=True))
