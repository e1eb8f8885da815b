"""Independent tasks, on this machine's threads or on Dask workers that share no disk."""

import re
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, nullcontext, suppress
from importlib import import_module
from itertools import islice
from time import monotonic, sleep
from typing import Any, TypeAlias, TypeVar

from nimcore.base import clusters
from nimcore.base.clusters import ClusterPool, _Parcel, _run, _stop_tasks, memory_share
from nimcore.base.jobs import Job, tell
from nimcore.base.machine import thread_count
from nimcore.base.text import quoted
from nimcore.errors import BadInput, NimcoreError

Task = TypeVar("Task")
Result = TypeVar("Result")

# So many tasks wait for each thread, so that one slow task does not leave the others idle.
_TASKS_AHEAD = 4
_POLL_SECONDS = 0.25
# Tasks that were told to end get this long to save their work, or to send it home.
_WIND_UP_SECONDS = 20.0

# Every version of nimcore looks for these in this module, so that a worker of another version can
# unpickle them and give the message about the version.
for _sent in _Parcel, _run, _stop_tasks, memory_share:
    _sent.__module__ = __name__


class Executor:
    """Runs tasks on `threads`, or on a cluster given as a Dask `client` or a `scheduler`."""

    def __init__(
        self, threads: int | None = None, scheduler: str | None = None, client: Any = None
    ) -> None:
        if scheduler is not None and client is not None:
            raise BadInput("Both a scheduler and a client are given. Keep one.")
        address = re.fullmatch(r"(?:[a-z]+://)?[^\s/]+:([0-9]{1,5})/?", str(scheduler))
        if scheduler is not None and (not address or int(address[1]) > 65535):
            raise BadInput(
                f"The scheduler {quoted(scheduler)} is no address. Write tcp://host:8786."
            )
        if client is not None and not hasattr(client, "scheduler_info"):
            raise BadInput("The client is no distributed.Client. Give an address as scheduler=.")
        self.threads, self._scheduler, self._client = thread_count(threads), scheduler, client
        self.is_cluster = scheduler is not None or client is not None

    def map(
        self,
        work: Callable[[Task, Job], Result],
        tasks: Sequence[Task],
        failed: Callable[[Task, Exception], Result] | None = None,
    ) -> Generator[tuple[Task, Result], None, None]:
        """Each task with `work(task, job)`, as it finishes. Closing this cancels the job.

        With `failed`, that makes the result of a task that raises or keeps killing workers.
        """
        with self._pool(work) as pool:
            waiting = dict(zip(pool.submit(tasks), tasks, strict=True))
            for future in pool.arrivals(waiting):
                task = waiting.pop(future)  # Dask frees a result once nothing holds its future.
                yield task, self._result(task, future, failed)

    def in_order(
        self, work: Callable[[Task, Job], Result], tasks: Iterator[Task]
    ) -> Generator[tuple[Task, Result], None, None]:
        """Each task with its result, in order. Only a few tasks are taken ahead of the results."""
        with self._pool(work) as pool:
            waiting: deque[tuple[Task, Any]] = deque()
            while True:
                if (room := _TASKS_AHEAD * max(pool.threads(), 1) - len(waiting)) > 0:
                    more = list(islice(tasks, room))
                    waiting += zip(more, pool.submit(more), strict=True)
                if not waiting:
                    return
                task, future = waiting.popleft()
                yield task, self._result(task, future, None)

    def in_turns(
        self,
        work: Callable[[Task, Job], Result],
        take: Callable[[int], Task | None],
        job: Job,
        failed: Callable[[Task, Exception], Result] | None = None,
        salvage: Callable[[Task, Result], object] | None = None,
    ) -> Generator[tuple[Task, Result], None, None]:
        """Each task with its result, where a result may lead to more tasks.

        Whenever a thread is free, `take` is told the number of threads and gives a task. The work
        ends when it gives None with no task under way, or when a cluster overruns the `job`.
        Whatever stops it, the tasks under way are told to end, and `salvage` gets their results.
        """
        with self._pool(work) as pool:
            waiting: dict[Any, Task] = {}
            arrived = threading.Event()
            try:
                while True:
                    threads = pool.threads()
                    while len(waiting) < (places := max(threads, 1)) and (task := take(places)):
                        waiting[future := pool.submit([task])[0]] = task
                        future.add_done_callback(lambda _: arrived.set())
                    arrived.clear()
                    if (future := next((one for one in waiting if one.done()), None)) is not None:
                        task = waiting.pop(future)
                        yield task, self._result(task, future, failed)
                    elif not waiting or (self.is_cluster and _gives_up(job, threads)):
                        return
                    else:
                        arrived.wait(_POLL_SECONDS)
            finally:
                if salvage:
                    for future in _wound_up(pool, list(waiting)):
                        with suppress(NimcoreError):  # The cluster may be lost.
                            salvage(waiting[future], self._result(waiting[future], future, failed))

    def _result(
        self, task: Task, future: Any, failed: Callable[[Task, Exception], Any] | None
    ) -> Any:
        try:
            return future.result()
        except Exception as error:
            if self.is_cluster and isinstance(error, CancelledError | OSError):
                raise NimcoreError(clusters.LOST) from error
            if failed:
                return failed(task, error)
            if self.is_cluster and not isinstance(error, NimcoreError):
                raise NimcoreError(f"The cluster did not finish: {error!r}") from error
            raise

    @contextmanager
    def _pool(self, work: Any) -> Iterator["_Pool"]:
        own = self._scheduler
        with clusters.connect(own) if own else nullcontext(self._client) as client:
            pool = ClusterPool(client, work) if self.is_cluster else _ThreadPool(self.threads, work)
            with closing(pool):
                yield pool


class _ThreadPool:
    """Kernels release the GIL, so threads are enough."""

    def __init__(self, count: int, work: Any) -> None:
        import_module("numba")  # Its circular imports are not safe in two threads at once.
        self._count, self._work, self._job = count, work, Job()
        self._pool = ThreadPoolExecutor(count, "nimcore-task")

    def submit(self, tasks: Sequence[Any]) -> list[Any]:
        """A future for each task."""
        return [self._pool.submit(self._work, task, self._job) for task in tasks]

    def arrivals(self, futures: Any) -> Iterator[Any]:
        return as_completed(futures)

    def threads(self) -> int:
        return self._count

    def stop(self) -> bool:
        """Tell the tasks to end, and say whether any may still be running."""
        self._job.cancel()
        return True

    def close(self) -> None:
        self.stop()
        # Nothing is waited for, since a task may be waiting for the compiler.
        self._pool.shutdown(wait=False, cancel_futures=True)


_Pool: TypeAlias = _ThreadPool | ClusterPool


def _gives_up(job: Job, threads: int) -> bool:
    """Whether to wait no longer for a cluster, which may have no worker or other work to do."""
    if not threads and job.is_over:
        tell("Time ran out, and the cluster has no worker. Start one with `dask worker`.")
        return True
    return job.is_overdue


def _wound_up(pool: _Pool, futures: list[Any]) -> list[Any]:
    """Tell the tasks to end, and give the futures that then finish."""
    limit = monotonic() + _WIND_UP_SECONDS
    while not all(future.done() for future in futures) and monotonic() < limit:
        if not pool.stop():  # No task is running, but a result may be on its way.
            limit = min(limit, monotonic() + 1)
        sleep(0.05)
    return [future for future in futures if future.done()]
