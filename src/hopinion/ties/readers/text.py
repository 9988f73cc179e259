"""From a file to its bytes, and from those to text."""

import bz2
import gzip
import io
import lzma
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hopinion.errors import InputError
from hopinion.runs import memory

WORKBOOKS = (".xlsx", ".xlsm")
_BYTES_PER_BYTE = 16  # the memory that reading takes, for each byte of text
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def suffix_of(path: Path) -> str:
    """The suffix of a file once it is unpacked, in lower case."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if its name says that it is compressed."""
    try:
        memory.require(_BYTES_PER_BYTE * path.stat().st_size, f"reading {path.name}")
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content = file.read(memory.available() // _BYTES_PER_BYTE + 2**23)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {str(path)!r}: {cause}") from None
    memory.require(_BYTES_PER_BYTE * len(content), f"reading {path.name}")
    return content


def as_text(content: bytes, path: Path, sheets: Sequence[str] = ()) -> str:
    """The text, with plain line ends and composed accents. Of a workbook, one of `sheets` or the only one."""
    if suffix_of(path) in WORKBOOKS:
        content = _sheet_of(content, path.name, sheets).encode()
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8, or as 'CSV UTF-8'")
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def _sheet_of(content: bytes, origin: str, wanted: Sequence[str]) -> str:
    import pandas as pd

    with parsing(origin, "Excel"):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        memory.require(_BYTES_PER_BYTE * unpacked, f"reading {origin}")
        book = pd.read_excel(io.BytesIO(content), None, header=None, dtype=object, na_filter=False)
    sheets = {name: cells.loc[:, (cells != "").any()] for name, cells in book.items() if cells.size}
    named = [name for name in sheets if name.casefold() in map(str.casefold, wanted)] or list(sheets)
    if len(named) > 1 or (len(wanted) == 1 and wanted[0].casefold() not in map(str.casefold, named)):
        raise InputError(f"{origin} has the sheets {list(sheets)}; name one as sheet, or save it alone")
    return "".join(sheets[name].to_csv(sep="\t", header=False, index=False) for name in named)


@contextmanager
def parsing(origin: str, form: str) -> Iterator[None]:
    """Around a library's reader, which lets all kinds of error through for a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (MemoryError, InputError):
        raise
    except Exception as error:
        raise InputError(f"{origin} is not valid {form}: {' '.join(str(error).split())[:200]}") from None
