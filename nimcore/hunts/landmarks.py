"""Noticing that a window has come before.

Each stretch leaves its greatest window as a landmark. However the stretches fall on the second
lap of a cycle, one soon has the same greatest window as a stretch of the first lap. A cycle
shorter than a stretch shows as a tie within it.
"""

import hashlib

import numpy as np

from nimcore.base.arrays import Values
from nimcore.kernels.watching import greatest_window
from nimcore.values.hunts import Hunt, Landmark


class CycleFinder:
    def __init__(self, hunt: Hunt) -> None:
        self.landmarks: tuple[Landmark, ...] = hunt.landmarks
        self.repeat: tuple[int, int] | None = None  # two heaps whose windows seem equal
        self._best, self._best_at = np.zeros(hunt.window_length, hunt.prefix.dtype), 0
        self._seen: dict[int, int] = {}
        for landmark in hunt.landmarks:
            self._match(landmark)

    def watch(self, values: Values, start: int, stop: int, shift: int) -> None:
        """Look at the windows that end in `values[start:stop]`; a heap is its index + `shift`."""
        if self.repeat:
            return
        width = len(self._best)
        first, last = start + 1 - width, stop + 1 - width
        if not self._best_at:
            self._best[:], self._best_at = values[first : start + 1], start + 1 + shift
            first += 1
        found, tied = greatest_window(values, first, last, self._best)
        if found >= 0:
            self._best_at = found + width + shift
        if tied >= 0:
            self.end_stretch()
            self._best_at = tied + width + shift
            self.end_stretch()

    def end_stretch(self) -> None:
        if self._best_at:
            # Of one type, so that a landmark outlives a widening of the values.
            digest = hashlib.sha256(self._best.astype("<u2").data).digest()
            landmark = Landmark(self._best_at, int.from_bytes(digest[:8], "little", signed=True))
            self.landmarks, self._best_at = (*self.landmarks, landmark), 0
            self._match(landmark)

    def dismiss(self) -> None:
        """Forget a repeat whose windows had only their digests in common."""
        assert self.repeat is not None
        self.landmarks = tuple(mark for mark in self.landmarks if mark.heap != self.repeat[0])
        self.repeat = None

    def _match(self, landmark: Landmark) -> None:
        if landmark.digest in self._seen and not self.repeat:
            self.repeat = self._seen[landmark.digest], landmark.heap
        self._seen[landmark.digest] = landmark.heap
