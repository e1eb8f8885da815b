"""Counting the sums of heaps that lose, without listing them.

A character gives each value a sign, by the parity of some of its bits. Averaged over all the
characters, the product of a sum's signs is 1 if its values cancel, and 0 if not.
"""

from collections.abc import Sequence

import numpy as np

from nimcore.base.arrays import Values


def count_losing_sums(histograms: Sequence[Values], bounds: Sequence[int]) -> int:
    """How many multisets of heaps lose, of those that fit the ascending `bounds`, a heap to each.

    For each different bound, a histogram counts the values of the heaps from the bound before.
    """
    characters = 1 << (max(map(len, histograms)) - 1).bit_length()
    # ways[n]: by character, the signed number of ways to choose n of the heaps passed so far.
    ways = {0: np.ones(characters, object)}
    for bound, histogram in zip(sorted(set(bounds)), histograms, strict=True):
        signed = _signed_multisets(histogram, characters, len(bounds) - min(ways))
        least = sum(other <= bound for other in bounds)
        ways = {
            total: np.sum([ways[n] * signed[total - n] for n in ways if n <= total], axis=0)
            for total in range(least, len(bounds) + 1)
        }
    return int(ways[len(bounds)].sum()) // characters


def _signed_multisets(histogram: Values, characters: int, most: int) -> list[Values]:
    """By Newton's identities: the signs' odd powers add up to `odd`, and their even to `even`."""
    odd = np.zeros(characters, object)
    odd[: len(histogram)] = histogram.tolist()
    even, half = odd.sum(), 1
    while half < characters:  # the Walsh-Hadamard transform
        low, high = odd.reshape(-1, 2, half).swapaxes(0, 1)
        odd, half = np.stack([low + high, low - high], axis=1).ravel(), 2 * half
    found = [np.ones(characters, object), odd]
    for size in range(2, most + 1):
        found.append((odd * found[-1] + (even + size - 2) * found[-2]) // size)
    return found
