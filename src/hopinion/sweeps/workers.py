"""Where the tasks of a sweep run: on threads of this process, on the caller's executor, or on Dask."""

import math
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from hopinion.errors import InputError
from hopinion.runs import memory
from hopinion.runs.threads import allowed_cores

_LOCAL_SECONDS = 0.3
_REMOTE_SECONDS = 1.5  # long beside the milliseconds that a cluster needs to hand out a task
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """An executor, and how to feed it."""

    executor: Any
    slots: Callable[[], int]  # how many tasks it runs at once
    task_seconds: float
    threads_each: int = 1
    losses: tuple[type[BaseException], ...] = ()  # its own errors for workers that are gone

    @property
    def are_threads(self) -> bool:
        """Whether they share this process's memory."""
        return isinstance(self.executor, ThreadPoolExecutor)

    def result(self, future: Future) -> Any:
        """What a finished task returned."""
        losses: tuple[type[BaseException], ...] = (BrokenExecutor, CancelledError, *self.losses)
        try:
            return future.result()
        except losses as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise ConnectionError(f"the workers were lost: {cause}") from error
        except (pickle.PicklingError, AttributeError) as error:
            if "pickle" not in str(error):
                raise
            raise InputError(
                f"define functions for other processes at the top of a module: {error}"
            ) from None


def check_executor(executor: Any) -> None:
    """Raise unless `start_workers` can use it."""
    if not (executor is None or isinstance(executor, str) or hasattr(executor, "submit")):
        raise InputError("executor must be a concurrent.futures.Executor, a Dask client or a Dask address")


def start_workers(
    executor: Any, count: int | None, *, samples: float = math.inf, working_bytes: int = 0
) -> AbstractContextManager[Workers]:
    """The workers of an executor, a Dask client or a Dask address, or else threads of this process.

    There are `count` of them, if that is given. There is work for so many `samples`, of `working_bytes` each.
    """
    check_executor(executor)
    if executor is None:
        return _threads(count or allowed_cores(), samples, working_bytes)
    return _connect(executor, count)


@contextmanager
def _threads(count: int, samples: float, working_bytes: int) -> Iterator[Workers]:
    """If there are more threads than samples, or than fit in memory, each sample gets several."""
    at_once = memory.workers_that_fit(int(min(count, samples)), working_bytes, 0)
    pool = ThreadPoolExecutor(at_once, "hopinion")
    try:
        yield Workers(pool, lambda: at_once, _LOCAL_SECONDS, count // at_once)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # a thread that is compiling cannot be stopped


@contextmanager
def _connect(executor: Any, count: int | None) -> Iterator[Workers]:
    if isinstance(executor, str):
        with _dask_client(executor) as client:
            yield _dask_workers(client, client, count)
    elif hasattr(client := getattr(executor, "_client", executor), "get_executor"):
        yield _dask_workers(client, executor, count)
    else:
        # Executors have no common way to tell their size. These are mpi4py's and the standard library's.
        size = count or getattr(executor, "num_workers", None) or getattr(executor, "_max_workers", None)
        size = size or allowed_cores()
        yield Workers(executor, lambda: size, _REMOTE_SECONDS)


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client, comm
    except ImportError:
        raise InputError('a Dask scheduler needs the dask extra: pip install ".[dask]" in a clone') from None
    try:
        comm.resolve_address(address)  # a client that starts with a malformed one hangs at exit
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _dask_workers(client: Any, executor: Any, count: int | None) -> Workers:
    from distributed import KilledWorker

    @lru_cache(maxsize=1)
    def size(_period: float) -> int:  # workers come and go, so it is asked again every few seconds
        if client.status != "running":
            raise ConnectionError("the Dask scheduler was lost")
        return count or max(1, sum(client.nthreads().values()))

    if executor is client:
        executor = client.get_executor(pure=False)
    return Workers(executor, lambda: size(time.monotonic() // 2), _REMOTE_SECONDS, losses=(KilledWorker,))
