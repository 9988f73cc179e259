"""Write a file so that a crash or a full disk leaves the old one or the new one, and never a part."""

import io
import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hopinion.errors import InputError


def require_writable(path: str | os.PathLike) -> None:
    """Raise unless a file of this name can be made or replaced."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is a {'folder' if target.is_dir() else 'device'}")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        tempfile.TemporaryFile(dir=target.parent).close()
    except FileNotFoundError:
        raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def replacing(path: str | os.PathLike, *, drafts: Path | None = None) -> Iterator[Path]:
    """Give the name of a draft, which takes the place of `path` once the block has written it.

    The draft lies in the folder `drafts`, by default beside the file.
    """
    require_writable(path)
    target = Path(path).resolve()  # a link stays a link
    draft = (drafts or target.parent) / f".{secrets.token_hex(8)}.draft"
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())  # else a power cut could leave the new name on an empty file
        draft.replace(target)
    except OSError as error:
        if error.errno:
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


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
