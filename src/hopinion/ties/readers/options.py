"""What a user can say of a file."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StrictBool, StrictInt

from hopinion.ties.convert import Options


def _path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise ValueError("must be the name of a file")
    return Path(os.path.expanduser(value))  # noqa: PTH111, as Path raises for an unknown user


FilePath = Annotated[Path, BeforeValidator(_path)]


class FileOptions(Options):
    """The options of `read`."""

    path: FilePath
    format: Literal["edges", "matrix", "matrix_market", "graphml", "gexf", "gml", "pajek"] | None = None
    sheet: str | None = None
    header: StrictBool | None = None
    ignore_case: StrictBool | None = None
    source: str | StrictInt | None = None
    target: str | StrictInt | None = None
    two_mode: StrictBool | None = None
    relation: Any = None
    label: str | None = None
    people: FilePath | None = None
