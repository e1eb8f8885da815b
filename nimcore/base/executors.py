"""Independent tasks, on this machine's threads or on Dask workers that share no disk."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, TypeVar

from nimcore.base.jobs import Job, tell
from nimcore.base.machine import thread_count
from nimcore.base.text import quoted
from nimcore.errors import BadInput, NimcoreError
from nimcore.version import VERSION

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 5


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
        with (self._on_cluster if self.is_cluster else self._on_threads)(work, tasks) as finished:
            for task, future in finished:
                try:
                    result = future.result()
                except Exception as error:
                    if self.is_cluster and isinstance(error, CancelledError | OSError):
                        raise NimcoreError(
                            "The cluster was lost, or it cancelled the work. Run again to go on."
                        ) from error
                    if failed:
                        result = failed(task, error)
                    elif self.is_cluster and not isinstance(error, NimcoreError):
                        raise NimcoreError(f"The cluster did not finish: {error!r}") from error
                    else:
                        raise
                yield task, result

    @contextmanager
    def _on_threads(self, work: Any, tasks: Sequence[Task]) -> Iterator[Iterator[tuple[Task, Any]]]:
        """Kernels release the GIL, so threads are enough."""
        import_module("numba")  # its circular imports are not safe in two threads at once
        job, pool = Job(), ThreadPoolExecutor(self.threads, "nimcore-task")
        try:
            waiting = {pool.submit(work, task, job): task for task in tasks}
            yield ((waiting.pop(future), future) for future in as_completed(waiting))
        finally:
            job.cancel()
            pool.shutdown(wait=False, cancel_futures=True)  # one may be waiting for the compiler

    @contextmanager
    def _on_cluster(self, work: Any, tasks: Sequence[Task]) -> Iterator[Iterator[tuple[Task, Any]]]:
        with self._connected() as client:
            from distributed import as_completed as arrivals

            if client.status != "running":
                raise NimcoreError("The Dask client is closed. Connect a new one.")
            if not client.nthreads():
                tell("Waiting for a worker. Start one with `dask worker`.")
            # `work` may hold much data. As a task, it is sent once and outlives a dead worker.
            shared = client.submit(_Parcel(work), pure=False)
            futures = client.map(_run, list(map(_Parcel, tasks)), work=shared, pure=False)
            waiting = dict(zip(futures, tasks, strict=True))
            del futures  # Dask frees a result once nothing holds its future
            try:
                yield ((waiting.pop(done), done) for done in arrivals(waiting, loop=client.loop))
            finally:
                if waiting and client.status == "running":
                    with suppress(OSError):
                        client.cancel(list(waiting))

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
