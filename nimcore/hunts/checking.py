"""Checking a hunt that someone else, or another machine, has made."""

import logging
import os
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.machine import thread_count
from nimcore.engine.runs import Progress
from nimcore.errors import NimcoreError
from nimcore.storage.hunt_claims import (
    inconsistency,
    is_proved_by_prefix,
    period_evidence,
    period_fault,
)
from nimcore.storage.hunt_files import damaged, read_hunt
from nimcore.values.hunts import Hunt
from nimcore.version import VERSION

if TYPE_CHECKING:
    from nimcore.hunts.stretches import Findings, Ground, Stretch

_Results: TypeAlias = "Generator[tuple[Stretch, Findings], None, None]"

_PREFIX_PIECES = 16
_LEAST_REACHES = 4  # in a stretch, since it overlaps the next by one


class HuntCheck(NamedTuple):
    """A hunt that passed, how many stretches were recomputed, and in words what was checked."""

    hunt: Hunt
    stretches: int
    summary: str


def check_hunt(
    hunt: Hunt | str | os.PathLike[str],
    deep: bool = False,
    threads: int | None = None,
    *,
    client: Any = None,
    progress: Progress | None = None,
) -> HuntCheck:
    """Check a hunt, or the one in a file, and raise `DamagedTable` at the first fault.

    `deep` recomputes every heap by a kernel that shares no code with the hunt's, on `threads`
    or on the workers of a Dask `client`, which need no shared disk.
    """
    if isinstance(hunt, Hunt):
        if fault := inconsistency(hunt):
            raise damaged(hunt.path, fault)
        summary = "it is consistent"
    else:
        hunt, summary = read_hunt(Path(hunt)), "it matches its checksum and is consistent"
    if not deep:
        return HuntCheck(hunt, 0, f"{summary}; no value was recomputed")
    count = _recompute(hunt, thread_count(threads), client, progress)
    summary += (
        f"; heaps 0 to {hunt.upto:,} were recomputed in {count:,} stretches by a plain kernel "
        "that shares no code with the hunt's, and give its waypoints and histogram"
    )
    if hunt.period:
        summary += "; they prove its period and preperiod, and that these are the least"
    return HuntCheck(hunt, count, summary)


def _recompute(hunt: Hunt, threads: int, client: Any, progress: Progress | None) -> int:
    from nimcore.hunts.stretches import Ground

    period = None if is_proved_by_prefix(hunt) else hunt.period
    evidence = period_evidence(hunt, period) if period else []
    stretches, ground = _stretches(hunt, evidence), Ground(hunt)
    if client is None:
        results = _on_threads(stretches, ground, threads)
    else:
        results = _on_cluster(stretches, ground, client)
    histogram, firsts, done = np.zeros(hunt.max + 1, np.int64), [], 1
    samples: list[tuple[int, Values]] = []
    with closing(results):
        for stretch, found in results:
            if found.fault:
                raise damaged(hunt.path, found.fault)
            histogram += found.histogram
            firsts += [found.max_at] if found.max_at else []
            samples += found.samples
            done += len(stretch.heaps)
            if progress:
                progress(done, hunt.count)
    if not np.array_equal(histogram, hunt.histogram) or min(firsts, default=0) != hunt.max_at:
        raise damaged(hunt.path, "its histogram, or the heap of its largest value, is wrong")

    def read(start: int, stop: int) -> Values:
        values = np.zeros(stop - start, hunt.prefix.dtype)
        for first, sample in samples:
            shared = sample[max(start - first, 0) : max(stop - first, 0)]
            values[max(first - start, 0) :][: len(shared)] = shared
        return values

    if period and (fault := period_fault(hunt, period, read)):
        raise damaged(hunt.path, fault)
    return len(stretches)


def _stretches(hunt: Hunt, wanted: list[range]) -> "list[Stretch]":
    """Heaps 1 to the last, each in one stretch."""
    from nimcore.hunts.stretches import Stretch

    heaps, step = range(1, len(hunt.prefix)), len(hunt.prefix) // _PREFIX_PIECES + 1
    stretches = [Stretch(heaps[at : at + step], [], wanted) for at in range(0, len(heaps), step)]
    first, *later = hunt.starts()
    points = [first]
    for point in later:
        points.append(point)
        if point.heap - points[0].heap >= _LEAST_REACHES * hunt.reach or point is later[-1]:
            stretches.append(Stretch(range(points[0].heap, point.heap), points, wanted))
            points = [point]
    return stretches


class _Stopped(Exception):
    pass


def _on_threads(stretches: "Sequence[Stretch]", ground: "Ground", threads: int) -> _Results:
    stopping = Event()

    def watch() -> None:
        if stopping.is_set():
            raise _Stopped

    pool = ThreadPoolExecutor(threads, "verify")
    try:
        tasks = {pool.submit(stretch.check, ground, watch): stretch for stretch in stretches}
        for task in as_completed(tasks):
            yield tasks.pop(task), task.result()
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def _on_cluster(stretches: "Sequence[Stretch]", ground: "Ground", client: Any) -> _Results:
    from distributed import as_completed as arrivals

    if client.status != "running":
        raise NimcoreError("The Dask client is closed. Connect a new one.")
    if not client.nthreads():
        logging.getLogger("nimcore").warning("Waiting for a worker. Start one with `dask worker`.")
    # A task, not scattered data, so that it outlives the worker that holds it.
    shared = client.submit(_Parcel(ground), pure=False)
    futures = client.map(_run, list(map(_Parcel, stretches)), ground=shared, pure=False)
    waiting = dict(zip(futures, stretches, strict=True))
    try:
        for future in arrivals(futures, loop=client.loop):
            try:
                found = future.result()
            except (CancelledError, Exception) as error:
                raise NimcoreError(f"The cluster did not finish the check: {error!r}") from error
            future.release()
            yield waiting.pop(future), found
    finally:
        if waiting and client.status == "running":
            with suppress(OSError):
                client.cancel(list(waiting))


class _Parcel:
    """Hides its content from Dask, and opens only on a worker with this version of nimcore."""

    def __init__(self, content: Any) -> None:
        self._content, self._version = content, VERSION

    def __call__(self) -> Any:
        if self._version != VERSION:
            raise NimcoreError(f"A worker has nimcore {VERSION}. Install {self._version} on it.")
        return self._content


def _run(parcel: _Parcel, ground: "Ground") -> "Findings":
    stretch: Stretch = parcel()
    return stretch.check(ground)
