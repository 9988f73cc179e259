"""The output of a sweep: a NetCDF file and, while samples are missing from it, a folder of checkpoints.

The file is written before the work starts, so it alone says which study this is. It is only ever replaced
whole, under a lock, by one that holds all that it held.
"""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr
from filelock import FileLock

from hopinion.errors import InputError
from hopinion.runs.files import SUMMARIES, read_netcdf, unblanked, write_netcdf
from hopinion.runs.writing import replacing, require_writable
from hopinion.sweeps.checkpoints import Checkpoints
from hopinion.sweeps.dataset import as_dataset, as_table
from hopinion.sweeps.table import Frame, Table

_WAY_OUT = "choose another output, or replace it with --overwrite (overwrite=True)"


def load(path: str | os.PathLike) -> xr.Dataset:
    """Read a result of `simulate` or `sweep`.

    Of a sweep that is not finished, it holds every sample so far. `done` is false for the others, and their
    outcomes are NaN.
    """
    output = Output(path)
    while True:
        stamp, stored = output.stamp(), read_netcdf(path)
        if "sweep" in stored.attrs and output.checkpoints.folder.is_dir():
            table = output.as_table(stored)
            Checkpoints(output.checkpoints.folder).read_into(table)
            stored = as_dataset(table)
        if stamp == output.stamp():  # else checkpoints may have gone into a newer file meanwhile
            return unblanked(stored)


class Output:
    """One process's dealings with an output."""

    def __init__(self, path: str | os.PathLike, *, overwrite: bool = False) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the name of a file, not {type(path).__name__}")
        self.name, self.path, self.overwrite = os.fspath(path), Path(path).resolve(), overwrite
        self.checkpoints = Checkpoints(Path(f"{self.path}.checkpoints"))
        # The system frees it if its holder dies. Its file stays: deleting that would let two processes in.
        self.lock = FileLock(self.path.parent / f".{self.path.name}.lock")
        self._stamp: Any = None  # of the file as this process last saw it
        self._stored: Table | None = None

    def require_writable(self) -> None:
        """Raise unless a sweep can be kept here."""
        if self.path.suffix.lower() in SUMMARIES:
            advice = "end the name in .nc, and ask for a summary with --summary or save"
            raise InputError(f"cannot write a sweep to {self.name}: {advice}")
        require_writable(self.name)
        if self.checkpoints.folder.exists():
            require_writable(self.checkpoints.folder / "checkpoint")

    def stamp(self) -> Any:
        """Something that changes whenever the file is replaced; None without a file."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def as_table(self, stored: xr.Dataset) -> Table:
        """The sweep in what was read from the file."""
        try:
            return as_table(stored)
        except (KeyError, ValueError, TypeError):
            raise InputError(f"{self.name} holds something other than a whole sweep") from None

    def stored(self) -> Table | None:
        """The sweep in the file. None if there is no file, or only something that is to be overwritten."""
        if (stamp := self.stamp()) != self._stamp:
            self._stored = None
            try:
                self._stored = self.as_table(read_netcdf(self.name)) if stamp else None
            except InputError as error:
                if not self.overwrite:
                    raise InputError(f"{error}; {_WAY_OUT}") from None
            self._stamp = stamp
        return self._stored

    def stored_seed(self) -> int | None:
        """The seed of the sweep in the file."""
        stored = self.stored()
        return stored.frame.identity["seed"] if stored else None

    def _same_study(self, frame: Frame) -> Table | None:
        stored = self.stored()
        if stored and (reason := difference(stored.frame, frame)):
            if self.overwrite:
                return None
            raise InputError(f"{self.name} holds a different study: {reason}; {_WAY_OUT}")
        return stored

    def gather(self, frame: Frame) -> Table:
        """All that has been computed of a study, with room for this frame. It writes nothing."""
        stored = self._same_study(frame)
        table = Table(frame) if stored is None else _extended(stored, frame)
        self.checkpoints.read_into(table)
        return table

    def start(self, frame: Frame) -> Table:
        """Make the file stand for a study, with room for this frame, and return all that is computed."""
        stored = self._same_study(frame)
        if stored and stored.frame.covers(frame):
            table = self.gather(frame)
        else:
            with self.lock:
                if self.overwrite and self._same_study(frame) is None:
                    self.checkpoints.spent.update(self.checkpoints.folder.glob("*.zip"))
                self._publish(table := self.gather(frame))
        self.overwrite = False  # from here on, another study in the file is somebody's new work
        return table

    def finish(self, table: Table, *, computed: bool) -> None:
        """Bring the table and all checkpoints into the file."""
        if not computed and not self.checkpoints.folder.exists():
            return
        with self.lock:
            if self.stamp() != self._stamp and (stored := self._same_study(table.frame)):
                ours, table = table, _extended(stored, table.frame)
                for piece in ours.pieces():
                    table.put(piece)
            self.checkpoints.read_into(table)
            self._publish(table)

    def _publish(self, table: Table) -> None:
        folder = self.checkpoints.folder
        folder.mkdir(exist_ok=True)
        try:
            with replacing(self.name, drafts=folder) as draft:
                write_netcdf(as_dataset(table), draft)
            self._stored, self._stamp = table, self.stamp()
            self.checkpoints.discard_spent()
        finally:
            with suppress(OSError):  # it stays if it holds checkpoints
                folder.rmdir()


def _extended(stored: Table, frame: Frame) -> Table:
    if stored.frame.covers(frame):
        return stored
    attrs, old = dict(frame.attrs), stored.frame.attrs
    earlier = {*old.get("earlier_versions", "").splitlines(), old["versions"]} - {attrs["versions"]}
    if earlier:
        attrs["earlier_versions"] = "\n".join(sorted(earlier))
    if "ties" in old:  # only the first run may have seen the files that the networks came from
        reports = json.loads(attrs.get("ties", "{}")) | json.loads(old["ties"])
        attrs["ties"] = json.dumps(reports, ensure_ascii=False)
    return stored.within(replace(frame | stored.frame, attrs=attrs))


def difference(stored: Frame, asked: Frame) -> str | None:
    """The first reason why the samples of two frames do not belong together."""
    for name in asked.identity | stored.identity:
        old, new = stored.identity.get(name), asked.identity.get(name)
        if old != new:
            if name == "functions":
                return "one of its functions, or a value that it reads, has changed"
            shown = [value if isinstance(value, str) else json.dumps(value) for value in (old, new)]
            if max(map(len, shown)) > 50 or "$" in "".join(shown):
                return f"it differs in {name}"
            return "it has {} {}, not {}".format(name, *(text.replace("null", "none") for text in shown))
    for name, values in asked.values.items():
        for label, value in values.items():
            if stored.values[name].get(label, value) != value:
                return f"its value of {name} named {label} is another"
    for address, point in asked.points.items():
        if (known := stored.points.get(address, point)).key != point.key:
            return f"at {asked.grid.describe(address)} it ran on the {known.engine} engine in another way"
    return None
