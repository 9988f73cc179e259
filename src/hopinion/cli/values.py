"""Values as they are typed after a flag."""

import re
import tomllib
from contextlib import suppress
from typing import Any

from hopinion.errors import InputError

_MOST_BRACKETS = 100


def parse(text: str) -> Any:
    """A number, true or false, a list `1,2` or `[1,2]`, a mapping `Ann=1,Bo=2` or `{Ann=1}`, or a word."""
    items = split(text)
    pairs = [re.fullmatch(r"([^=()\[\]{}]+)=(.+)", item) for item in items]
    if all(pairs):
        return {pair[1].strip(): _parse_item(pair[2].strip()) for pair in pairs if pair}
    return _parse_item(items[0]) if len(items) == 1 else [_parse_item(item) for item in items]


def split(text: str) -> list[str]:
    """The parts between the commas that stand outside all brackets."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([{") - (letter in ")]}")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts]


def _parse_item(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    if text.startswith(("[", "{", '"')) or text in ("true", "false"):
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"value = {text}")["value"]
        return _parse_brackets(text)
    return text


def _parse_brackets(text: str) -> Any:
    """What TOML refuses, but is fine outside brackets: [Ann,Bo], {rule=sznajd}, {p=.5}."""
    if text.count("[") + text.count("{") < _MOST_BRACKETS:
        if text[0] + text[-1] == "[]":
            return [_parse_item(item) for item in split(text[1:-1])]
        if text[0] + text[-1] == "{}" and isinstance(table := parse(text[1:-1]), dict):
            return {name.strip('"'): value for name, value in table.items()}
    raise InputError(f"cannot read {text!r}: write a list like [1,2] and a table like {{a=1,b=2}}")
