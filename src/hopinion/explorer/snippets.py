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
    growing: tuple[str, ...] = ()  # parts of either that may be of any length

    def extended(self, python: str, command: str) -> "Snippet":
        """With more lines of Python, and more options."""
        return self._replace(python=f"{self.python}\n{python}", command=f"{self.command} {command}")


def literal(value: Any) -> str:
    """A value as Python code."""
    return repr(value).replace("'", '"')


def call(function: str, *leading: str, **named: Any) -> str:
    """A Python call. Leading arguments are code, and named ones are values."""
    return f"{function}({', '.join([*leading, *(f'{name}={literal(v)}' for name, v in named.items())])})"


def flags(values: Mapping[str, Any]) -> str:
    """Options as they are typed in a shell."""
    return " ".join(f"--{name.replace('_', '-')} {shlex.quote(typed(v))}" for name, v in values.items())


def typed(value: Any) -> str:
    """A value as it follows an option."""
    if isinstance(value, Mapping):
        return ",".join(f"{name}={_inner(part)}" for name, part in value.items())
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _inner(value: Any) -> str:
    return f"{{{typed(value)}}}" if isinstance(value, Mapping) else json.dumps(value)


def archive(snippet: Snippet, files: Mapping[str, str | bytes]) -> bytes:
    """A zip archive of these files, with the code that writes their data again."""
    code = {"repeat.py": f"{snippet.python}\nprint(result)\n", "repeat.sh": f"{snippet.command}\n"}
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as folder:
        for name, content in {**files, **code}.items():
            folder.writestr(name, content)
    return packed.getvalue()
