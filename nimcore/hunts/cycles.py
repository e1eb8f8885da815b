"""From a window that came twice to the least period and preperiod."""

from bisect import bisect_left

import numpy as np

from nimcore.engine.replays import Replay
from nimcore.theory.periods import Period
from nimcore.theory.repeats import prime_factors
from nimcore.values.hunts import Hunt

_CHUNK = 1 << 22


def exact_period(hunt: Hunt, first: int, second: int) -> Period | None:
    """The period, if the windows before heaps `first` and `second` are equal.

    A window decides all later guesses, and (its values being common) the parity of its heaps
    where the mask uses that. So the guesses repeat from `first`. The hunt has certified a whole
    lap of heaps whose witnesses lie past `first`, and these serve in every later lap.
    """
    assert len(hunt.prefix) <= first < second <= hunt.count - max(hunt.reach, hunt.deepest)
    replay = Replay(hunt)
    window, period = replay.window(first), second - first
    if not np.array_equal(window, replay.window(second)):
        return None
    for factor in prime_factors(period):
        if np.array_equal(window, replay.window(first + period // factor)):
            period //= factor
    return Period(_preperiod(hunt, first, period), period)


def _preperiod(hunt: Hunt, repeating: int, period: int) -> int:
    """Once a window recurs after `period`, all later ones do: so bisect, then read one stretch."""
    early, late = Replay(hunt), Replay(hunt)
    heaps = [point.heap for point in hunt.starts() if point.heap < repeating]
    index = bisect_left(
        heaps, True, key=lambda heap: np.array_equal(early.window(heap), late.window(heap + period))
    )
    start, stop = heaps[index - 1] - hunt.window_length if index else 0, [*heaps, repeating][index]
    preperiod = 0
    for first in range(start, stop, _CHUNK):
        last = min(first + _CHUNK, stop)
        differs = early.read(first, last) != late.read(first + period, last + period)
        if differs.any():
            preperiod = last - int(differs[::-1].argmax())
    return preperiod
