"""Samples that are not yet in the output file.

A checkpoint is a ZIP file, for its checksums: an index in JSON, and the bytes of its pieces. It is never
changed, has a name of its own, and names its points by their keys. So any number of processes may write into
one folder, and no checkpoint can be taken for that of another study.
"""

import json
import math
import os
import secrets
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.writing import ANYTHING, discard, patiently, replacing
from hopinion.sweeps.manifest import SweepTable
from hopinion.sweeps.pieces import Piece, Schema

FORMAT = 2
SECONDS = 2.0  # between checkpoints

_SPAN_TYPES = "<u8", "<i8", "<i8"  # of keys, first samples and stops
_MOST_BYTES = 2**22  # that wait for a checkpoint
# A small, young checkpoint is replaced by the next, which repeats it. Else a night would leave 15,000 files.
_SMALL_BYTES, _YOUNG_SECONDS = 2**18, 300


class Checkpoints:
    """The checkpoints in one folder, as one process sees them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.spent: set[Path] = set()  # those that hold nothing that this process's table lacks
        self._seen: set[Path] = set()
        self._written = time.monotonic()
        self._begin()

    def _begin(self) -> None:
        self._pieces: list[Piece] = []
        self._bytes, self._unsaved, self._began = 0, False, time.monotonic()
        self._previous: Path | None = None

    def add(self, pieces: list[Piece]) -> None:
        """Take new pieces, and write a checkpoint if one is due."""
        self._pieces += pieces
        self._bytes += sum(array.nbytes for piece in pieces for array in _arrays_of(piece))
        self._unsaved |= bool(pieces)
        if time.monotonic() - self._written > SECONDS or self._bytes > _MOST_BYTES:
            self.flush()

    def flush(self) -> None:
        """Write all pieces that are not on disk."""
        if not self._unsaved:
            return
        path = self.folder / f"{secrets.token_hex(8)}.zip"
        self._seen.add(path)
        self.spent.add(path)
        try:
            self._write(path)
        except (FileNotFoundError, InputError):  # another process has just tidied the folder
            self._write(path)
        if self._previous and discard(self._previous):  # Windows keeps one that is being read
            self._seen.discard(self._previous)
            self.spent.discard(self._previous)
        self._previous, self._unsaved, self._written = path, False, time.monotonic()
        if self._bytes > _SMALL_BYTES or self._written - self._began > _YOUNG_SECONDS:
            self._begin()

    def _write(self, path: Path) -> None:
        self.folder.mkdir(exist_ok=True)
        with replacing(path, ANYTHING) as draft:
            write(self._pieces, draft)

    def read_into(self, table: SweepTable) -> None:
        """Put the checkpoints that have not been read into the table."""
        for _ in range(3):  # one that is replaced while the others are read comes back under a new name
            for path in set(self.folder.glob("*.zip")) - self._seen:
                self._seen.add(path)
                try:
                    pieces = read(path)
                except (FileNotFoundError, PermissionError, InputError):
                    continue
                if table.put_all(pieces):
                    self.spent.add(path)

    def discard_spent(self) -> None:
        """Delete what the output file now holds, and the drafts that a crash has left."""
        for path in (*self.spent, *self.folder.glob(".*.draft")):
            discard(path)
        self.spent.clear()
        self._begin()
        with suppress(OSError):  # it stays if it holds checkpoints
            self.folder.rmdir()

    def discard_all_if(self, are_foreign: Callable[[], bool]) -> None:
        """Delete all checkpoints, if they are those of another study.

        They are listed before that is asked, so that none is lost that another process writes meanwhile.
        """
        paths = list(self.folder.glob("*.zip"))
        if are_foreign():
            for path in paths:
                patiently(partial(path.unlink, missing_ok=True))


def write(pieces: list[Piece], path: Path) -> None:
    """Write one checkpoint."""
    schemas: dict[Schema, int] = {}
    entries = [[len(piece.keys), schemas.setdefault(piece.schema, len(schemas))] for piece in pieces]
    layouts = [[[outcome[:5] for outcome in one.outcomes], one.extents] for one in schemas]
    index = {"format": FORMAT, "layouts": layouts, "pieces": entries}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("index.json", json.dumps(index))
        with archive.open("samples", "w", force_zip64=True) as samples:
            for piece in pieces:
                samples.write(b"".join(array.tobytes() for array in _arrays_of(piece)))


def _arrays_of(piece: Piece) -> list[np.ndarray]:
    """The arrays of a piece, in the order in which they are stored."""
    spans = [array.astype(dtype) for array, dtype in zip(piece[:3], _SPAN_TYPES, strict=True)]
    return spans + [piece.arrays[outcome.name] for outcome in piece.schema.outcomes]


def read(path: Path) -> list[Piece]:
    """The pieces of a checkpoint. A damaged one has none, so that its samples are computed again."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                sizes = [max(part.file_size, part.compress_size) for part in archive.infolist()]
                if sum(sizes) > os.fstat(file.fileno()).st_size:  # nothing in it is compressed
                    return []
                index = json.loads(archive.read("index.json"))
                if index["format"] > FORMAT:
                    raise InputError(f"{path} needs a newer hopinion")
                return list(_pieces(index, archive.read("samples")))
        except (InputError, MemoryError):
            raise
        except Exception:  # zipfile meets damage with errors of many kinds
            return []


def _pieces(index: dict, data: bytes) -> Iterator[Piece]:
    schemas, offset = [Schema.from_json(schema) for schema in index["layouts"]], 0

    def following(dtype: str, *shape: int) -> np.ndarray:
        nonlocal offset
        array = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
        offset += array.nbytes
        return array

    for *about, number in index["pieces"]:
        if index["format"] == 1:  # a piece had one point, whose key and samples stood in the index
            keys, first, stop = np.array([int(about[0], 16)], np.uint64), *np.array(about[1:])[:, None]
        else:
            keys, first, stop = (following(dtype, *about) for dtype in _SPAN_TYPES)
        schema, count = schemas[number], int((stop - first).sum())
        arrays = {one.name: following(one.dtype, count, *schema.shape(one)) for one in schema.outcomes}
        yield Piece(keys, first, stop, schema, arrays)
