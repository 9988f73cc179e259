"""The one rule for writing files.

A name that hopinion chose replaces nothing: see `unused`. A name that the user gave never replaces an input,
or a file of another kind. A crash or a full disk leaves the old file or the new one, and never a part.
"""

import io
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from hopinion.errors import InputError

FileName = str | os.PathLike

_SIGNATURES = {".png": b"\x89PNG", ".gif": b"GIF8", ".pdf": b"%PDF", ".svg": b"<svg"}
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 1, 2)  # seconds


class Kind(NamedTuple):
    """What a writer writes, and so may replace."""

    name: str  # as in "a saved network"
    fits: Callable[[Path], bool]  # is given a file that exists, and goes by its content
    advice: str = "choose another name"


def _is_picture(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in _SIGNATURES and _SIGNATURES[path.suffix.lower()] in file.read(1024)


PICTURE = Kind("a picture of the format that its name says", _is_picture)
ANYTHING = Kind("a file", lambda _: True)  # where the user said to overwrite, or the caller has looked


def unused(name: FileName) -> Path:
    """The name, or else the first of NAME-2, NAME-3, … that no file has."""
    usual = Path(name)
    numbered = (usual.with_stem(f"{usual.stem}-{number}") for number in count(2))
    return next(path for path in chain([usual], numbered) if not os.path.lexists(path))


def is_among(path: FileName, others: Iterable[FileName]) -> bool:
    """Whether the file exists and is one of the others, under any of its names."""
    for other in others:
        with suppress(OSError, ValueError):
            if Path(path).samefile(other):
                return True
    return False


def require_writable(path: FileName, kind: Kind, inputs: Iterable[FileName] = ()) -> None:
    """Raise unless a file of this kind may and can be written here. `inputs` are the files that are read."""
    target = Path(path)
    try:
        if target.exists():
            if not target.is_file():
                raise InputError(f"cannot write {path}: it is a {'folder' if target.is_dir() else 'device'}")
            if is_among(target, inputs):
                raise InputError(f"cannot write {path}: it is among the files to read; choose another name")
            if not os.access(target, os.W_OK):
                raise InputError(f"cannot write {path}: it is read-only")
            if target.stat().st_size and not kind.fits(target):
                raise InputError(f"cannot write {path}: it is not {kind.name}; {kind.advice}")
        # On Windows, tempfile takes a refusal for a name that is taken, and tries billions of others.
        (probe := _draft_in(target.resolve().parent)).touch(exist_ok=False)
        discard(probe)
    except FileNotFoundError:
        raise InputError(f"cannot write {path}: there is no folder {target.parent}") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def replacing(
    path: FileName, kind: Kind, inputs: Iterable[FileName] = (), *, drafts: Path | None = None
) -> Iterator[Path]:
    """After `require_writable`, give the name of a draft, which becomes `path` once the block has written it.

    The draft lies in the folder `drafts`, by default beside the file.
    """
    require_writable(path, kind, inputs)
    target = Path(path).resolve()  # a link stays a link
    draft = _draft_in(drafts or target.parent)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())  # else a power cut could leave the new name on an empty file
        with suppress(OSError):  # there is no old file, or the file system has no modes
            shutil.copymode(target, draft)
        patiently(lambda: draft.replace(target))
    except OSError as error:
        if error.errno:
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        discard(draft)


def _draft_in(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(8)}.draft"


def patiently(act: Callable[[], object]) -> object:
    """Replace or delete a file. Windows refuses that while anyone reads it, which seldom takes long."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return act()
        time.sleep(pause)
    return act()


def discard(path: Path) -> bool:
    """Delete a file that does no harm if it stays, and say whether it is gone."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        return True
    return False


def write_unfailing(path: Path, write: Callable[[io.FileIO], object]) -> None:
    """Call write(file) so that it meets neither a full disk nor Ctrl-C, and raise those afterwards.

    HDF5 crashes the process if a write fails. It runs on another thread, as signals go to the main one.
    """
    with _Unfailing(path, "w+") as file, ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(write, file).result()
        except BaseException as error:
            file.failure = file.failure or error
    if file.failure:
        raise file.failure


class _Unfailing(io.FileIO):
    """A file that notes its first failure, and from then on only pretends to write."""

    failure: BaseException | None = None

    def write(self, data: Any) -> int:
        whole = rest = memoryview(data).cast("B")
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
        return size or 0
