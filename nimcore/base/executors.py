"""Independent tasks, on this machine's threads or on Dask workers that share no disk."""

import re
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

from nimcore.base.jobs import Job, tell
from nimcore.base.machine import thread_count
from nimcore.base.text import quoted
from nimcore.errors import BadInput, NimcoreError
from nimcore.version import VERSION

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 5
# For each thread, so that one slow task does not leave the others idle at once.
_TASKS_AHEAD = 4
_LOST = "The cluster was lost, or it cancelled the work. Run again to go on."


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
                task = waiting.pop(future)  # Dask frees a result once nothing holds its future
                yield task, self._result(task, future, failed)

    def in_order(
        self, work: Callable[[Task, Job], Result], tasks: Iterator[Task]
    ) -> Generator[tuple[Task, Result], None, None]:
        """As `map`, but in their order, and taking only a few tasks ahead of the results."""
        with self._pool(work) as pool:
            waiting: deque[tuple[Task, Any]] = deque()
            while True:
                if (room := _TASKS_AHEAD * pool.threads() - len(waiting)) > 0:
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
        failed: Callable[[Task, Exception], Result] | None = None,
    ) -> Generator[tuple[Task, Result], None, None]:
        """As `map`, where a result may lead to more tasks. Whenever a thread is free, `take` is
        told the number of threads and gives its task. It ends at None with no task under way."""
        with self._pool(work) as pool:
            waiting: dict[Any, Task] = {}
            while True:
                threads = pool.threads()
                while len(waiting) < threads and (task := take(threads)) is not None:
                    waiting[pool.submit([task])[0]] = task
                if not waiting:
                    return
                future = next(pool.arrivals(list(waiting)))
                task = waiting.pop(future)
                yield task, self._result(task, future, failed)

    def _result(
        self, task: Task, future: Any, failed: Callable[[Task, Exception], Any] | None
    ) -> Any:
        try:
            return future.result()
        except Exception as error:
            if self.is_cluster and isinstance(error, CancelledError | OSError):
                raise NimcoreError(_LOST) from error
            if failed:
                return failed(task, error)
            if self.is_cluster and not isinstance(error, NimcoreError):
                raise NimcoreError(f"The cluster did not finish: {error!r}") from error
            raise

    def _pool(self, work: Any) -> AbstractContextManager["_Pool"]:
        return self._on_cluster(work) if self.is_cluster else self._on_threads(work)

    @contextmanager
    def _on_threads(self, work: Any) -> Iterator["_Pool"]:
        """Kernels release the GIL, so threads are enough."""
        import_module("numba")  # its circular imports are not safe in two threads at once
        job, pool = Job(), ThreadPoolExecutor(self.threads, "nimcore-task")
        try:
            yield _Pool(
                lambda tasks: [pool.submit(work, task, job) for task in tasks],
                as_completed,
                lambda: self.threads,
            )
        finally:
            job.cancel()
            pool.shutdown(wait=False, cancel_futures=True)  # one may be waiting for the compiler

    @contextmanager
    def _on_cluster(self, work: Any) -> Iterator["_Pool"]:
        with self._connected() as client:
            from distributed import as_completed as arrivals

            if client.status != "running":
                raise NimcoreError("The Dask client is closed. Connect a new one.")
            if not client.nthreads():
                tell("Waiting for a worker. Start one with `dask worker`.")
            # `work` may hold much data. As a task, it is sent once and outlives a dead worker.
            with _sending_much():
                shared = client.submit(_Parcel(work), pure=False)
            held: WeakSet[Any] = WeakSet()

            def ask(method: Any, *arguments: Any, **named: Any) -> Any:
                try:
                    return method(*arguments, **named)
                except Exception as error:  # Dask raises several kinds once it has no scheduler
                    if isinstance(error, OSError) or client.status != "running":
                        raise NimcoreError(_LOST) from error
                    raise

            def submit(tasks: Sequence[Any]) -> Any:
                parcels = list(map(_Parcel, tasks))
                with _sending_much():
                    futures = ask(client.map, _run, parcels, work=shared, pure=False)
                held.update(futures)
                return futures

            def threads() -> int:
                return max(sum(ask(client.nthreads).values()), 1)

            try:
                yield _Pool(submit, partial(arrivals, loop=client.loop), threads)
            finally:
                if held and client.status == "running":
                    with suppress(OSError):
                        client.cancel(list(held))

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        if self._scheduler is None:
            yield self._client
            return
        try:
            from distributed import Client
        except ImportError as error:
            raise NimcoreError(
                "A cluster needs Dask. Run: pip install 'nimcore[cluster]'"
            ) from error
        address = self._scheduler.rstrip("/")
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise NimcoreError(
                f"Could not reach a Dask scheduler at {address} ({error}). "
                "Check the address, or start one with: dask scheduler"
            ) from error
        with client:
            yield client


@contextmanager
def _sending_much() -> Iterator[None]:
    """Dask warns of large tasks. Its remedy, scattering, would not outlive a dead worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


class _Pool(NamedTuple):
    submit: Callable[[Sequence[Any]], list[Any]]  # gives a future for each task
    arrivals: Callable[[Any], Iterator[Any]]  # gives futures as they finish
    threads: Callable[[], int]


class _Parcel:
    """Keeps Dask from searching its content for tasks, and opens only under this version."""

    def __init__(self, content: Any) -> None:
        self._content, self._version = content, VERSION

    def __call__(self) -> Any:
        if self._version != VERSION:
            raise NimcoreError(f"A worker has nimcore {VERSION}. Install {self._version} on it.")
        return self._content


def _run(task: _Parcel, work: Any) -> Any:
    return work(task(), Job())
