"""The simulations of an unfinished calibration, in a file that only grows.

A calibration follows from its seed and from what its simulations gave. So to continue one is to run it again,
with the answers of this file in place of simulations. The file starts with a line of JSON, and each record is
its rows, its columns, a checksum and its floats. The checksum also covers the parameters and seeds that were
simulated, so a record that is damaged, or that answers another question, is simulated again.
"""

import json
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from hopinion.errors import InputError

FORMAT = 1

_HEAD = struct.Struct("<QQI")


def stored_in(path: Path) -> dict[str, Any] | None:
    """The `key` and the `seed` of the calibration that a file belongs to; None for any other file."""
    try:
        with path.open("rb") as file:
            header = json.loads(file.readline(1000))
        is_newer, about = (
            header["hopinion_calibration"] > FORMAT,
            {"key": header["key"], "seed": header["seed"]},
        )
    except (OSError, ValueError, LookupError, TypeError):
        return None
    if is_newer:
        raise InputError(f"{path} needs a newer hopinion")
    return about


class CheckpointFile:
    """The records of one calibration, which replace those of any other. Without a path, none are kept."""

    def __init__(self, path: Path | None, key: str, seed: int) -> None:
        self.path, about = path, {"key": key, "seed": seed}
        header = json.dumps({"hopinion_calibration": FORMAT} | about).encode() + b"\n"
        self._end = len(header)  # of the records that have been used
        if path and stored_in(path) != about:
            path.write_bytes(header)

    def read(self, scores: np.ndarray, seeds: np.ndarray) -> np.ndarray | None:
        """The next record, if it is that of the first of these simulations."""
        if not self.path:
            return None
        with self.path.open("rb") as file:
            file.seek(self._end)
            rows, columns, checksum = _HEAD.unpack(file.read(_HEAD.size).ljust(_HEAD.size, b"\0"))
            if not 0 < 8 * rows * columns <= self.path.stat().st_size - file.tell():
                return None
            content = file.read(8 * rows * columns)
            if checksum != _checksum(scores[:rows], seeds[:rows], content):
                return None
            self._end = file.tell()
        return np.frombuffer(content, "<f8").reshape(rows, columns)

    def write(self, scores: np.ndarray, seeds: np.ndarray, piece: np.ndarray) -> None:
        """Add a record, in place of all that could not be used."""
        if self.path:
            content = piece.astype("<f8").tobytes()
            with self.path.open("rb+") as file:
                file.seek(self._end)
                file.write(_HEAD.pack(*piece.shape, _checksum(scores, seeds, content)) + content)
                self._end = file.truncate()


def _checksum(scores: np.ndarray, seeds: np.ndarray, content: bytes) -> int:
    return zlib.crc32(scores.tobytes() + seeds.tobytes() + content)
