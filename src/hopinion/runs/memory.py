"""Refuse work that cannot fit in memory, before anything is allocated."""

import os

import psutil

from hopinion.errors import InputError
from hopinion.runs.cgroups import memory_limits

_SURELY_FITS = 2**26
_MOST_THREADS = max(256, os.cpu_count() or 1)  # each needs a stack, and the system allows only so many


def available() -> int:
    """The bytes that this process can still take, within the limits of its container or batch job."""
    process = psutil.Process()
    room = [psutil.virtual_memory().available]
    room += [limit - process.memory_info().rss for limit in memory_limits()]
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        room.append(limit - process.memory_info().vms)
    return max(min(room), 0)


def fits(size: float) -> bool:
    """Whether so many bytes are available."""
    return size <= _SURELY_FITS or size <= available()


def require(size: float, what: str, advice: str = "") -> None:
    """Raise unless `size` bytes are available."""
    if not fits(size):
        message = f"{what} needs {describe(size)} of memory, but {describe(available())} is available"
        raise InputError(f"{message}; {advice}" if advice else message)


def workers_that_fit(workers: int, each: int, shared: int) -> int:
    """How many of so many threads can hold `each` bytes beside `shared` ones; at least one."""
    workers = min(workers, _MOST_THREADS)
    if shared + workers * each <= _SURELY_FITS:
        return workers
    return max(1, min(workers, (available() - shared) // max(each, 1)))


def describe(size: float) -> str:
    """A number of bytes for people to read."""
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} PB"
