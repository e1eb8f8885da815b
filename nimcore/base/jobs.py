"""Long work: its progress, its deadline, its checkpoints, and the slices that it is done in."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from time import monotonic, perf_counter

from nimcore.base.bars import Bar, hook_for
from nimcore.base.bars import Progress as Progress
from nimcore.base.counts import UNCOUNTABLE
from nimcore.base.sizes import seconds
from nimcore.errors import NimcoreError

# A kernel cannot be interrupted, so it runs for about this long at a time.
SLICE_SECONDS = 0.1
CHECKPOINT_SECONDS = 5.0
# Checkpoints may take this share of the time, so a slow one is written less often.
CHECKPOINT_SHARE = 0.01

# Work may overrun its deadline by this share of its whole time, plus this many seconds.
_GRACE_SHARE, _GRACE_SECONDS = 0.1, 3.0
# A rate is measured over about this many seconds.
_PACE_SECONDS = 10.0

# The time that this process has spent compiling kernels.
compiling_seconds = 0.0


class OutOfTime(Exception):
    """A job has passed its deadline, or was cancelled. Whoever set it going catches this."""


def running_time() -> float:
    """A clock, in seconds, that stands still while kernels compile."""
    return perf_counter() - compiling_seconds


def tell(message: object) -> None:
    """Say something to the user beside the result. The command line prints it on stderr."""
    logging.getLogger("nimcore").warning("%s", message)


@lru_cache(maxsize=256)
def tell_once(message: str) -> None:
    tell(message)


class Job:
    """One piece of long work. Its `time` counts from the first look at the deadline, so that
    loading Numba or waiting for a lock does not use it up."""

    def __init__(
        self,
        progress: Progress | None = False,
        time: float | str | None = None,
        clock: Callable[[], float] = running_time,
    ) -> None:
        self.seconds = math.inf if time is None else seconds(time)
        self._progress, self._clock = hook_for(progress), clock
        self._began: float | None = None
        self._whole: Job | None = None
        self._checkpoint: Callable[[], None] | None = None

    @property
    def is_over(self) -> bool:
        return (self._whole is not None and self._whole.is_over) or self.seconds_left <= 0

    @property
    def is_overdue(self) -> bool:
        """Whether the deadline has passed by more than a last short step may take."""
        return self.seconds_left <= -(_GRACE_SHARE * self.seconds + _GRACE_SECONDS)

    @property
    def seconds_left(self) -> float:
        if self._began is None:
            self._began = self._clock()
        return self.seconds - (self._clock() - self._began)

    def cancel(self) -> None:
        """End the job, from any thread."""
        self.seconds = 0

    def watch(self) -> None:
        """Raise `OutOfTime` if the job is over. It is for work that is of no use unfinished."""
        if self.is_over:
            raise OutOfTime

    def report(self, done: int, wanted: int) -> None:
        """Call this between slices, when the work is in a state that may be saved."""
        if self._checkpoint:
            self._checkpoint()
        if self._progress:
            self._progress(done, wanted)

    def tell(self, message: object) -> None:
        """Clear the job's progress bar, and tell the user `message` in its place."""
        if isinstance(self._progress, Bar):
            self._progress.clear()
        tell(message)

    def stage(self, overall: Callable[[int, int], tuple[int, int]]) -> "Job":
        """A job for one part of this one. `overall` turns its progress into that of the whole."""
        return self.turn(math.inf, lambda done, wanted: self.report(*overall(done, wanted)))

    def turn(self, seconds: float, progress: Progress = False) -> "Job":
        """A job that ends with this one, or after `seconds`, and has a progress of its own."""
        turn = Job(progress, clock=self._clock)
        turn.seconds, turn._whole = seconds, self
        return turn

    @contextmanager
    def keeping(
        self,
        save: Callable[[], object],
        kept: Callable[[], str | None],
        is_urgent: Callable[[], bool] = lambda: False,
        save_last: Callable[[BaseException], object] | None = None,
    ) -> Iterator[None]:
        """Keep the work that is done inside the block, whatever stops it.

        `report` calls `save` every few seconds, and whenever `is_urgent` says so. An exception
        calls it once more, or else `save_last`. Then the user is told what is `kept`, such as
        "0.77 up to heap 99", unless that gives None because the run has added nothing.
        """
        due = monotonic() + CHECKPOINT_SECONDS

        def checkpoint() -> None:
            nonlocal due
            if (began := monotonic()) >= due or is_urgent():
                save()
                due = began + max(CHECKPOINT_SECONDS, (monotonic() - began) / CHECKPOINT_SHARE)

        self._checkpoint = checkpoint
        try:
            yield
        except BaseException as stop:
            try:
                save_last(stop) if save_last else save()
            except (NimcoreError, MemoryError) as failure:
                if str(failure) != str(stop):
                    self.tell(f"The work since the last checkpoint was not kept. {failure}")
            else:
                if not isinstance(stop, OutOfTime) and (what := kept()):
                    self.tell(f"Kept {what}. Run again to go on.")
            raise
        finally:
            self._checkpoint = None

    def in_slices(
        self, count: int, fill: Callable[[int, int], object], unit: int = 1, first: int = 64
    ) -> None:
        """Call `fill(start, stop)` until items 0 to `count` - 1, each worth `unit`, are done."""
        done, slices = 0, Slices(first, growth=2)
        while done < count:
            self.watch()
            start, done = done, min(done + slices.begin(), count)
            fill(start, done)
            slices.end(done - start)
            self.report(done * unit, count * unit)


class Slices:
    """Sizes each slice of some work by the speed of the last, to take about `SLICE_SECONDS`."""

    def __init__(self, first: int, growth: int = 8, least: int = 1) -> None:
        self._length, self._growth, self._least = first, growth, least

    def begin(self) -> int:
        """The length of the slice that starts now."""
        self._began = running_time()
        return self._length

    def end(self, done: int) -> None:
        took = max(running_time() - self._began, 1e-6)
        # A slice that ended early and quickly shows mostly the cost of starting one.
        if done >= self._length or took > SLICE_SECONDS:
            in_time = int(done * SLICE_SECONDS / took)
            self._length = max(min(in_time, self._growth * self._length), self._least)


class Pace:
    """The present rate of some work, over its last few seconds and without compiling."""

    def __init__(self) -> None:
        self._marks: deque[tuple[float, int]] = deque()

    def note(self, done: int) -> None:
        marks, now = self._marks, running_time()
        if marks and done < marks[-1][1]:  # A new stage of the work has begun.
            marks.clear()
        marks.append((now, done))
        while len(marks) > 2 and now - marks[1][0] > _PACE_SECONDS:
            marks.popleft()

    @property
    def rate(self) -> float | None:
        """Items in a second; None until some have been done."""
        if not self._marks:
            return None
        (began, first), (now, done) = self._marks[0], self._marks[-1]
        return (done - first) / (now - began) if done > first and now > began else None

    def outlook(self, wanted: int) -> str:
        """The rate and the time left, as the end of a line of progress."""
        if (rate := self.rate) is None or wanted <= self._marks[-1][1]:
            return ""
        left = (wanted - self._marks[-1][1]) / rate if wanted < UNCOUNTABLE else 0
        ending = f", about {duration_text(left)} left" if left > 0 else ""
        return f", {rate:,.0f} a second{ending}"


def duration_text(seconds: float) -> str:
    """Such as "40 s", "12 min" or "3.5 h"."""
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            count = seconds / length
            return f"{count:,.{1 if count < 10 else 0}f} {unit}"
    return f"{max(seconds, 1):.0f} s"
