"""What the further columns of an edge list, or the attributes of ties, stand for."""

import re
import reprlib
from typing import Any

import numpy as np

from hopinion.errors import InputError, unknown
from hopinion.tables.cells import SPREADSHEET_ERROR, TRUTHS, is_gap, is_id_name
from hopinion.tables.numerals import is_number
from hopinion.tables.sheet import HEAD
from hopinion.ties.assemble import RawTies
from hopinion.ties.readers.options import FileOptions
from hopinion.ties.weights import SIGNS, Columns, negative, weigh

WEIGHT_NAMES = ("weight", "weights", "strength", "value", "w")
TIME_NAMES = ("time", "timestamp", "date", "datetime", "year", "t")
TO_CONTACTS = ". If a column holds times, use hp.ties.contacts, or contacts(FILE, window=...)"
_NO_WEIGHTS = {*TIME_NAMES[1:], "key", "sign", "layer", "relation"}
_FOES = re.compile(r"(?i)dislikes?|enem(y|ies)|foes?|hostile|distrusts?|rivals?")


def are_times(cells: Any) -> bool:
    """Whether numbers are all years, or dates written 20240131, or all of one size among Unix times."""
    low, high = float(np.min(cells)), float(np.max(cells))
    return 1900 <= low <= high <= 2100 or 1.9e7 <= low <= high <= 2.1e7 or 1e8 <= low <= high <= 20 * low


def interpret(raw: RawTies, columns: Columns, options: FileOptions, usual: Any = None) -> None:
    """Keep the relations asked for, and weigh the ties: by the `usual` column, if none is named for it."""
    named = {str(name).casefold(): name for name in columns}
    name = next((named[name] for name in WEIGHT_NAMES if name in named), None)
    if (wanted := options.weight_name) is not None:
        name = wanted if wanted in columns else named.get(str(wanted).casefold())
        if name is None:
            known = list(map(str, columns))
            raise raw.error(
                str(unknown("weight", wanted, known)) if known else f"the ties have no {wanted!r}"
            )
    others = {key: cells for key, cells in columns.items() if key != name}
    if (kinds := _relations(others, options)) is not None or options.relation not in (None, False):
        usual = None if kinds is columns.get(usual) else usual
        places = choose_relations(np.full(len(raw.speakers), "") if kinds is None else kinds, options)
        raw.select(places)
        columns = {key: cells[places] for key, cells in columns.items()}
    if name is None:
        name = usual or _unless_doubtful(raw, columns, options)
    weigh(raw, columns, name, sizes=bool(options.weight), signs=options.signed is not False)
    if (name := named.get("sign") if name is None else name) is not None and options.weight:
        raw.weight_column = f"column {name}" if isinstance(name, int) else repr(name)


def _unless_doubtful(raw: RawTies, columns: Columns, options: FileOptions) -> Any:
    """Raise if a column of numbers may hold what the options ask for. With signed=true, it is the column."""
    for name, cells in columns.items():
        if not _may_be_weights(name, cells) or (name in ("r", "g", "b") and {*"rgb"} <= columns.keys()):
            continue
        if options.weight:
            first = reprlib.repr(cells[0]) if cells.dtype == object else f"{cells[0]:.15g}"
            doubt = ", which looks like a time" if cells.dtype != object and are_times(cells) else ""
            timed = bool(doubt) or isinstance(name, int) or str(name).casefold() in TIME_NAMES
            raise raw.error(
                f"{raw.name_tie(0)} has {first} in column {name!r}{doubt}; "
                f"give weight={name!r} if it is a weight, or weight=false if no column holds any"
                + (TO_CONTACTS if timed else "")
            )
        if options.signed is not False and negative(cells).any():
            if options.signed:
                return name
            raise raw.error(
                f"column {name!r} has negative numbers; give signed=true if they mark hostile ties, "
                "or signed=false if they do not"
            )
    return None


def _may_be_weights(name: Any, cells: np.ndarray) -> bool:
    if str(name).casefold() in _NO_WEIGHTS or is_id_name(name):
        return False
    if cells.dtype != object:
        timed = str(name).casefold() == "time" and (are_times(cells) or (np.diff(cells) >= 0).all())
        return bool((cells != 1).any()) and not timed
    filled = {cell.strip().casefold() for cell in cells[:HEAD] if not _is_unknown(cell)}
    answers = filled <= TRUTHS.keys() and not filled.isdisjoint(("no", "false"))
    return bool(filled) and (all(map(is_number, filled)) or filled <= SIGNS.keys() or answers)


def _is_unknown(cell: Any) -> bool:
    return cell is None or is_gap(str(cell)) or bool(SPREADSHEET_ERROR.match(str(cell)))


def _relations(columns: Columns, options: FileOptions) -> np.ndarray | None:
    """The column that is named for relations, or tells friends from foes, or has the one asked for."""
    for name, cells in columns.items():
        if str(name).casefold() in ("relation", "relationship", "layer") and not negative(cells).any():
            return cells
    for name, cells in columns.items():
        if cells.dtype == object and str(name).casefold() != "sign" and len(set(cells[:HEAD])) <= 50:
            kinds = {kind.strip() for kind in set(cells) if kind}
            if any(map(_FOES.fullmatch, kinds)) or kinds.intersection(_wanted(options)):
                return cells
    return None


def _wanted(options: FileOptions) -> list[str]:
    relation = options.relation
    if relation is None or relation is False:
        return []
    return [str(one) for one in (relation if isinstance(relation, list | tuple | set) else [relation])]


def choose_relations(kinds: np.ndarray, options: FileOptions, numbered: Any = None) -> np.ndarray:
    """The places of the ties whose relation was asked for. `numbered` gives the names of numbers."""
    import pandas as pd

    places, distinct = pd.factorize(kinds, use_na_sentinel=False)
    names = ["" if _is_unknown(kind) else str(kind).strip().removesuffix(".0") for kind in distinct]
    listed = list(dict.fromkeys(names))
    has_foes = any(map(_FOES.fullmatch, listed))
    # Ties that name no relation are of no second one, unless the others are foes.
    if options.relation is None and len({name.casefold() for name in listed if name or has_foes}) > 1:
        some = ", ".join(f"relation={name!r}" for name in listed[:6]) + (", …" if listed[6:] else "")
        raise InputError(
            f"{options.path.name} holds {len(listed)} relations; give one of {some}, or a list"
            + ("" if has_foes else ", or relation=false for all")
        )
    wanted = names if options.relation is None or options.relation is False else _wanted(options)
    wanted = [name if name in names else (numbered or {}).get(name, name) for name in wanted]
    for name in wanted:
        if name.casefold() not in map(str.casefold, names):
            fault = (
                unknown("relation", name, listed[:20]) if any(names) else f"no tie has the relation {name!r}"
            )
            raise InputError(f"{options.path.name}: {fault}")
    chosen = set(map(str.casefold, wanted))
    return np.flatnonzero(np.array([name.casefold() in chosen for name in names], bool)[places])
