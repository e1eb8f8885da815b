"""Long work: its progress, its deadline, its checkpoints, and the slices that it is done in."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic, perf_counter

from nimcore.base.bars import Bar, hook_for
from nimcore.base.bars import Progress as Progress
from nimcore.base.sizes import seconds

# A kernel cannot be interrupted, so it runs for about this long at a time.
SLICE_SECONDS = 0.1
CHECKPOINT_SECONDS = 5.0
# Checkpoints may take this share of the time, so a slow one is written less often.
CHECKPOINT_SHARE = 0.01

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
        """As the function `tell`, on a line that the job's bar has left."""
        if isinstance(self._progress, Bar):
            self._progress.clear()
        tell(message)

    def stage(self, overall: Callable[[int, int], tuple[int, int]]) -> "Job":
        """A job for one part of this one. `overall` turns its progress into that of the whole."""
        stage = Job(lambda done, wanted: self.report(*overall(done, wanted)), clock=self._clock)
        stage._whole = self
        return stage

    def turn(self, seconds: float, progress: Progress = False) -> "Job":
        """A job that ends with this one, or after `seconds`, and has a progress of its own."""
        turn = Job(progress, clock=self._clock)
        turn.seconds, turn._whole = seconds, self
        return turn

    @contextmanager
    def checkpointing(
        self, save: Callable[[], object], is_urgent: Callable[[], bool] = lambda: False
    ) -> Iterator[None]:
        """Meanwhile, `report` calls `save` every few seconds, and whenever that `is_urgent`."""
        due = monotonic() + CHECKPOINT_SECONDS

        def checkpoint() -> None:
            nonlocal due
            if (began := monotonic()) >= due or is_urgent():
                save()
                due = began + max(CHECKPOINT_SECONDS, (monotonic() - began) / CHECKPOINT_SHARE)

        self._checkpoint = checkpoint
        try:
            yield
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
