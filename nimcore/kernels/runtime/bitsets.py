"""Sets of small numbers as rows of 64-bit words."""

import numpy as np

from nimcore.kernels.runtime.compiling import inlined

ONE = np.uint64(1)


@inlined
def lowest_clear(word: np.uint64) -> int:
    """Return the position of the lowest clear bit. The word must have one."""
    place = 0
    while word >> np.uint64(place) & ONE:
        place += 1
    return place
