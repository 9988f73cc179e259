"""The output of a sweep: a NetCDF file and, while samples are missing from it, a folder of checkpoints.

The file is written before the work starts, so it alone says which study this is. It is only ever replaced
whole, under a lock, by one that holds all that it held.
"""

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xarray as xr
from filelock import FileLock

from hopinion.errors import InputError
from hopinion.runs.files import read_netcdf, require_result_name, unblanked, write_netcdf
from hopinion.runs.summary_files import SUMMARIES
from hopinion.runs.writing import ANYTHING, FileName, is_among, replacing, require_writable
from hopinion.sweeps.checkpoints import Checkpoints
from hopinion.sweeps.dataset import as_stored, as_table
from hopinion.sweeps.joining import difference, extended
from hopinion.sweeps.manifest import Manifest, SweepTable

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def load(path: str | os.PathLike) -> xr.Dataset:
    """Read a result of `simulate` or `sweep`.

    Of a sweep that is not finished, it holds every sample so far. `done` is false for the others, and their
    outcomes are NaN.

    >>> hp.sweep(hp.Society(people=2), {"p": [0.5, 0.9]}, seed=1, out="pairs.nc")
    >>> hp.load("pairs.nc").consensus.dims
    ('p', 'sample')
    """
    while True:
        output = Output(path)
        stamp, stored = stamp_of(path), read_netcdf(path)
        if "sweep" in stored.attrs and output.checkpoints.folder.is_dir():
            table = output.as_table(stored)
            output.checkpoints.read_into(table)
            stored = as_stored(table)
        if stamp == stamp_of(path):  # else checkpoints may have gone into a newer file meanwhile
            return unblanked(stored)


def stamp_of(path: FileName) -> Any:
    """Something that changes whenever the file does; None without a file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


class Output:
    """One process's dealings with an output. If it is among the `inputs`, it can only be added to."""

    def __init__(self, path: FileName, *, overwrite: bool = False, inputs: Iterable[FileName] = ()) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the name of a file, not {type(path).__name__}")
        self.name, self.path, self.is_input = os.fspath(path), Path(path).resolve(), is_among(path, inputs)
        self.overwrite = overwrite and not self.is_input
        self.checkpoints = Checkpoints(Path(f"{self.path}.checkpoints"))
        # The system frees it if its holder dies. Its file stays: deleting that would let two processes in.
        # A soft lock, which is only a file, would outlive a job that is killed on another machine.
        self._lock = FileLock(self.path.parent / f".{self.path.name}.lock", fallback_to_soft=False)
        self._stamp: Any = None  # of the file as this process last saw it
        self._stored: SweepTable | None = None

    def require_writable(self) -> None:
        """Raise unless a sweep can be kept here."""
        if self.path.suffix.lower() in SUMMARIES:
            advice = "end the name in .nc, and ask for a summary with --summary or save"
            raise InputError(f"cannot write a sweep to {self.name}: {advice}")
        if not self.path.exists():
            require_result_name(self.name)
        require_writable(self.name, ANYTHING)  # `stored` looks at what is there
        if self.checkpoints.folder.exists():
            require_writable(self.checkpoints.folder / "checkpoint", ANYTHING)

    @contextmanager
    def locked(self) -> Iterator[bool]:
        """Keep other processes from replacing the file. It gives False where the file system cannot."""
        try:
            self._lock.acquire()
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
        try:
            yield self._lock.is_locked
        finally:
            self._lock.release()

    def as_table(self, stored: xr.Dataset) -> SweepTable:
        """The sweep in what was read from the file."""
        try:
            return as_table(stored)
        except (KeyError, ValueError, TypeError):
            raise InputError(f"{self.name} holds something other than a whole sweep") from None

    def stored(self) -> SweepTable | None:
        """The sweep in the file. None if there is no file, or only something that is to be overwritten."""
        if (stamp := stamp_of(self.path)) != self._stamp:
            self._stored = None
            try:
                self._stored = self.as_table(read_netcdf(self.name)) if stamp else None
            except InputError as error:
                self._refuse(str(error))
            self._stamp = stamp
        return self._stored

    def stored_seed(self) -> int | None:
        """The seed of the sweep in the file."""
        stored = self.stored()
        return stored.manifest.identity["seed"] if stored else None

    def _refuse(self, reason: str) -> None:
        if not self.overwrite:
            way = (
                "as it is among the files to read"
                if self.is_input
                else "or replace it with --overwrite (overwrite=True)"
            )
            raise InputError(f"{reason}; choose another output, {way}") from None

    def _same_study(self, manifest: Manifest) -> SweepTable | None:
        stored = self.stored()
        if stored and (reason := difference(stored.manifest, manifest)):
            self._refuse(f"{self.name} holds a different study: {reason}")
            return None
        return stored

    def gather(self, manifest: Manifest) -> SweepTable:
        """All that has been computed of a study, with room for this manifest. It writes nothing."""
        self.checkpoints = Checkpoints(self.checkpoints.folder)
        if (stored := self._same_study(manifest)) is None:
            return SweepTable(manifest)
        self.checkpoints.read_into(table := extended(stored, manifest))
        return table

    def start(self, manifest: Manifest, recheck: Callable[[SweepTable], str | None]) -> SweepTable:
        """Make the file stand for a study, with room for this manifest, and return all that is computed."""
        table = self._same_study(manifest) and self.gather(manifest)
        if table and (reason := recheck(table)):
            self._refuse(f"{self.name} holds a different study: {reason}")
            self._stored = None
        if table is None or table is not self._stored:
            with self.locked():
                # Checkpoints without their file were left by a sweep that the user has given up.
                self.checkpoints.discard_all_if(lambda: self._same_study(manifest) is None)
                self._publish(table := self.gather(manifest))
        self.overwrite = False  # from here on, another study in the file is somebody's new work
        return table

    def finish(self, table: SweepTable, *, computed: bool) -> None:
        """Bring the table and all checkpoints into the file."""
        if not computed and not self.checkpoints.folder.exists():
            return
        with self.locked():
            if stamp_of(self.path) != self._stamp and (stored := self._same_study(table.manifest)):
                ours, table = table, extended(stored, table.manifest)
                table.put_all(ours.pieces())
            self.checkpoints.read_into(table)
            self._publish(table)
            self.checkpoints.discard_spent()

    def _publish(self, table: SweepTable) -> None:
        self.checkpoints.folder.mkdir(exist_ok=True)
        with replacing(self.name, ANYTHING, drafts=self.checkpoints.folder) as draft:
            write_netcdf(as_stored(table), draft)
        self._stored, self._stamp = table, stamp_of(self.path)
