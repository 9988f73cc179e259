"""Settings written out as a Python call and as a command, and packed with data for download."""

import io
import json
import shlex
import zipfile
from collections.abc import Mapping
from typing import Any, NamedTuple


class Snippet(NamedTuple):
    """The same computation in both interfaces."""

    python: str
    command: str


def call(function: str, *leading: str, **named: Any) -> str:
    """A Python call. Leading arguments are code, and named ones are values."""
    values = [f"{name}={value!r}".replace("'", '"') for name, value in named.items()]
    return f"{function}({', '.join([*leading, *values])})"


def flags(values: Mapping[str, Any]) -> str:
    """Options as they are typed in a shell."""
    return " ".join(f"--{name.replace('_', '-')} {shlex.quote(_typed(v))}" for name, v in values.items())


def _typed(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{step}={_table(change)}" for step, change in value.items())
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _table(values: Mapping[str, Any]) -> str:
    return "{" + ",".join(f"{name}={json.dumps(value)}" for name, value in values.items()) + "}"


def archive(snippet: Snippet, files: Mapping[str, str | bytes]) -> bytes:
    """A zip archive of these files, with the code that repeats them."""
    code = {"repeat.py": f"{snippet.python}\nprint(result)\n", "repeat.sh": f"{snippet.command}\n"}
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as folder:
        for name, content in {**files, **code}.items():
            folder.writestr(name, content)
    return packed.getvalue()
