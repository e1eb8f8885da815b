"""Checking a hunt that someone else, or another machine, has made."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, Progress
from nimcore.engine.supply import replayer
from nimcore.hunts.stretches import Stretch, StretchChecker
from nimcore.storage.hunt_claims import (
    inconsistency,
    period_evidence,
    period_fault,
)
from nimcore.storage.hunt_files import HUNT, read_hunt
from nimcore.values.hunts import Hunt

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
    executor = Executor(threads, client=client)
    if isinstance(hunt, Hunt):
        if fault := inconsistency(hunt):
            raise HUNT.damaged(hunt.path, fault)
        summary = "it is consistent"
    else:
        hunt = replace(read_hunt(Path(hunt)), replayer=replayer)
        summary = "it matches its checksum and is consistent"
    return check_sound_hunt(hunt, summary, deep, executor, Job(progress))


def check_sound_hunt(
    hunt: Hunt, summary: str, deep: bool, executor: Executor, job: Job
) -> HuntCheck:
    """Go on from the quick checks that `summary` tells of."""
    if not deep:
        return HuntCheck(hunt, 0, f"{summary}; no value was recomputed")
    count = _recompute(hunt, executor, job)
    summary += (
        f"; heaps 0 to {hunt.upto:,} were recomputed in {count:,} stretches by a plain kernel "
        "that shares no code with the hunt's, and give its waypoints and histogram"
    )
    if hunt.period:
        summary += "; they prove its period and preperiod, and that these are the least"
    return HuntCheck(hunt, count, summary)


def _recompute(hunt: Hunt, executor: Executor, job: Job) -> int:
    period = None if hunt.is_proved_by_prefix else hunt.period
    stretches = _stretches(hunt, period_evidence(hunt, period) if period else [])
    results = executor.map(StretchChecker(hunt).check, stretches)
    histogram, firsts, done = np.zeros(hunt.max + 1, np.int64), [], 1
    samples: list[tuple[int, Values]] = []
    with closing(results):
        for stretch, found in results:
            if found.fault:
                raise HUNT.damaged(hunt.path, found.fault)
            histogram += found.histogram
            firsts += [found.max_at] if found.max_at else []
            samples += found.samples
            done += len(stretch.heaps)
            job.report(done, hunt.count)
    if not np.array_equal(histogram, hunt.histogram) or min(firsts, default=0) != hunt.max_at:
        raise HUNT.damaged(hunt.path, "its histogram, or the heap of its largest value, is wrong")

    def read(start: int, stop: int) -> Values:
        values = np.zeros(stop - start, hunt.prefix.dtype)
        for first, sample in samples:
            shared = sample[max(start - first, 0) : max(stop - first, 0)]
            values[max(first - start, 0) :][: len(shared)] = shared
        return values

    if period and (fault := period_fault(hunt, period, read)):
        raise HUNT.damaged(hunt.path, fault)
    return len(stretches)


def _stretches(hunt: Hunt, wanted: list[range]) -> list[Stretch]:
    """Heaps 1 to the last, each in one stretch."""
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
