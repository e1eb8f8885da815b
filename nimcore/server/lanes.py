"""Running each request's work so that slow ones hold up only one another.

A lane is a queue with one thread. Work starts on the event loop, where most requests finish. Work
that takes longer starts again in the lane for short work, and then in the lane for long work.
"""

from collections.abc import Callable
from contextlib import suppress
from time import perf_counter, thread_time
from typing import Literal, TypeAlias, TypeVar, get_args

from anyio import CapacityLimiter, to_thread

from nimcore.base.jobs import Job, OutOfTime
from nimcore.errors import TooLarge
from nimcore.server import limits

Result = TypeVar("Result")
# A handler asks for one of these lanes when it knows that its work is long: many values, the
# replay of a hunt, the list of the store, or the status table.
Lane: TypeAlias = Literal["bulk", "replay", "listing", "status"]

_LOOP_SECONDS = 0.003
_SHORT_SECONDS = 0.05


class NeedsLane(Exception):
    """The work must start again in another lane."""

    def __init__(self, lane: Lane) -> None:
        self.lane = lane


class Budget(Job):
    """Time for one attempt at some work, which must call `watch` often and be safe to repeat."""

    def __init__(self, seconds: float, on_loop: bool) -> None:
        # A thread is charged only for its own time, so that load does not change an answer.
        super().__init__(clock=perf_counter if on_loop else thread_time)
        self.seconds, self._on_loop, self._began = seconds, on_loop, self._clock()

    def leave_loop(self) -> None:
        """Move to a thread. Call this before a long step that never calls `watch`."""
        if self._on_loop:
            raise OutOfTime

    def off_the_clock(self, step: Callable[[], Result]) -> Result:
        """Run a step without charging its time, because later requests will reuse its result."""
        self.leave_loop()
        began = self._clock()
        try:
            return step()
        finally:
            self.seconds += self._clock() - began


class Lanes:
    def __init__(self) -> None:
        # Python's threads share one core, so more threads would only slow the event loop.
        self._lanes = {lane: CapacityLimiter(1) for lane in ("short", "long", *get_args(Lane))}

    async def run(self, work: Callable[[Budget], Result], lane: Lane | None = None) -> Result:
        """Run work of unknown length, or in a `lane` long work whose size has been checked."""
        if lane:
            seconds = limits.REPLAY_SECONDS if lane == "replay" else limits.BULK_SECONDS
        else:
            try:
                return work(Budget(_LOOP_SECONDS, on_loop=True))
            except OutOfTime:
                seconds = limits.SECONDS
            with suppress(OutOfTime):
                return await self._in_lane(work, "short", _SHORT_SECONDS)
        try:
            return await self._in_lane(work, lane or "long", seconds)
        except OutOfTime:
            raise TooLarge(
                f"That takes more than {seconds:g} s of work, the server's limit. Ask for fewer "
                "moves or values, or use the `nimcore` command, which has no such limit."
            ) from None

    async def _in_lane(self, work: Callable[[Budget], Result], lane: str, seconds: float) -> Result:
        queue = self._lanes[lane]
        return await to_thread.run_sync(lambda: work(Budget(seconds, on_loop=False)), limiter=queue)
