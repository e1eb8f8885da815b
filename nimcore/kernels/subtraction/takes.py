"""The members of a subtraction set, listed as far as they are needed."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from nimcore.kernels.runtime.method import Array

_FAR = 1 << 62  # beyond any table


class Takes:
    """`members` ascend, and may never end."""

    def __init__(self, members: Iterator[int]) -> None:
        self._more, self._has_all = members, False
        self._listed: Array = np.zeros(0, np.int64)

    def past(self, stop: int) -> Array:
        """All the members below `stop`, and perhaps more. It is the same array until it grows."""
        while not self._has_all and self._listed[-1:].max(initial=0) < stop:
            batch: list[int] = []
            for take in islice(self._more, max(len(self._listed) // 4, 64)):
                batch.append(min(take, _FAR))
                if take >= 2 * stop:
                    break
            self._listed = np.append(self._listed, np.array(batch, np.int64))
            self._has_all = not batch
        return self._listed
