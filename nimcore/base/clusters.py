"""Running tasks on the workers of a Dask cluster, which share no disk."""

import pickle
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4
from weakref import WeakSet

from nimcore.base.counts import byte_text
from nimcore.base.jobs import Job, tell
from nimcore.errors import NimcoreError, OutOfMemory
from nimcore.version import VERSION

CONNECT_SECONDS = 5
# Python, Dask and the kernels take about this much of a worker's memory.
_WORKER_BYTES = 280_000_000
LOST = "The cluster was lost, or it cancelled the work. Run again to go on."


def connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise NimcoreError("A cluster needs Dask. Run: pip install 'nimcore[cluster]'") from error
    address = scheduler.rstrip("/")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise NimcoreError(
            f"Could not reach a Dask scheduler at {address} ({error}). "
            "Check the address, or start one with: dask scheduler"
        ) from error


class ClusterPool:
    """The tasks of one run of `work`, on the workers of a Dask `client`."""

    def __init__(self, client: Any, work: Any) -> None:
        if client.status != "running":
            raise NimcoreError("The Dask client is closed. Connect a new one.")
        if not client.nthreads():
            tell("Waiting for a worker. Start one with `dask worker`.")
        # `work` may hold much data. As a task, it is sent once and outlives a dead worker.
        with _sending_much():
            self._work = client.submit(_Parcel(work), pure=False)
        self._client, self._name, self._held = client, uuid4().hex, WeakSet[Any]()

    def submit(self, tasks: Sequence[Any]) -> Any:
        parcels = [_Parcel((self._name, task)) for task in tasks]
        with self._reporting_loss(), _sending_much():
            if len(parcels) == 1 and (refusal := _refusal(self._client, parcels[0])):
                return [refusal]
            futures = self._client.map(_run, parcels, work=self._work, pure=False)
        self._held.update(futures)
        return futures

    def arrivals(self, futures: Any) -> Any:
        from distributed import as_completed

        return as_completed(futures, loop=self._client.loop)

    def threads(self) -> int:
        with self._reporting_loss():
            return int(sum(self._client.nthreads().values()))

    def stop(self) -> bool:
        with suppress(Exception):  # A cluster that is lost has nothing to stop.
            return any(self._client.run(_stop_tasks, self._name, on_error="ignore").values())
        return False

    def close(self) -> None:
        if self._held and self._client.status == "running":
            self.stop()  # Dask's own cancelling does not reach a task that is running.
            with suppress(OSError):
                self._client.cancel(list(self._held))

    @contextmanager
    def _reporting_loss(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask raises several kinds once it has no scheduler.
            if isinstance(error, OSError) or self._client.status != "running":
                raise NimcoreError(LOST) from error
            raise


@contextmanager
def _sending_much() -> Iterator[None]:
    """Dask warns of large tasks. Its remedy, scattering, would not outlive a dead worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _refusal(client: Any, parcel: "_Parcel") -> Future[Any] | None:
    """A failed future for a task that would kill each worker, which Dask would try for ever."""
    if parcel.nbytes < 1 << 22:
        return None
    shares = client.run(memory_share, on_error="ignore").values()
    if not shares or None in shares or parcel.nbytes <= max(shares):
        return None
    cause = f"It takes {byte_text(parcel.nbytes)}, and a task may use {byte_text(max(shares))}."
    refusal: Future[Any] = Future()
    refusal.set_exception(OutOfMemory(cause, "Give the workers a higher --memory-limit."))
    return refusal


class _Parcel:
    """Keeps Dask from searching its content for tasks, and opens only under this version.

    The content stays pickled until then, since another version may lack its classes.
    """

    def __init__(self, content: Any) -> None:
        from distributed.protocol.pickle import dumps

        self._content, self._version = dumps(content), VERSION
        self.nbytes = len(self._content)

    def __call__(self) -> Any:
        if self._version != VERSION:
            raise NimcoreError(f"A worker has nimcore {VERSION}. Install {self._version} on it.")
        return pickle.loads(self._content)


# On a worker: the job of each running task with the name of its run, and runs that were stopped.
_running: dict[Job, str] = {}
_stopped: deque[str] = deque(maxlen=100)


def _run(parcel: _Parcel, work: Any) -> Any:
    (name, task), job = parcel(), Job()
    _running[job] = name
    try:
        if name in _stopped:
            job.cancel()
        return work(task, job)
    finally:
        del _running[job]


def _stop_tasks(name: str) -> bool:
    """On a worker, end the tasks of one run. Returns whether any is still running."""
    if name not in _stopped:
        _stopped.append(name)
    jobs = [job for job, run in list(_running.items()) if run == name]
    for job in jobs:
        job.cancel()
    return bool(jobs)


def memory_share(dask_worker: Any = None) -> int | None:
    """On a Dask worker with a memory limit, the bytes that one task's data may take."""
    from distributed import get_worker

    worker = dask_worker or get_worker()
    if not (limit := worker.memory_manager.memory_limit):
        return None
    # Dask pauses a worker at 80% of its limit. Data is held twice while it is sent or received.
    free = max(limit * 4 // 5 - _WORKER_BYTES, limit // 50)
    return int(free // worker.state.nthreads // 2)
