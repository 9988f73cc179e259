"""Values as they are typed after a flag."""

import re
import tomllib
from contextlib import suppress
from typing import Any

from hopinion.errors import InputError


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
        try:
            return tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            raise InputError(f"cannot read {text!r}: lists and tables are written as in TOML") from None
    return text
