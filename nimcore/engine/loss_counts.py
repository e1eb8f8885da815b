"""How many heaps, or sums of heaps, lose: counted from a period and histograms, with no list."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.sizes import MAX_DIGITS
from nimcore.engine.supply import Supply
from nimcore.errors import TooLarge
from nimcore.games import Game
from nimcore.theory.sparse_space import walsh_hadamard
from nimcore.values.tables import Table

# Heaps are walked one by one no further than this.
MAX_HEAPS = 1 << 32
# A count of sums is limited in its heaps, in its products of long integers, which take some
# seconds at most, and in its values.
MAX_SUMMANDS, MAX_PRODUCTS, MAX_VALUE = 100, 1 << 26, 1 << 22


def count_heaps(table: Table, heaps: range) -> int:
    if table.period and table.period.saltus:  # No heap past the first period is worth 0.
        heaps = heaps[: table.period.preperiod + table.period.period]
    is_loss = table.game.value_kind.is_loss
    return sum(
        times * int(np.count_nonzero(is_loss(values))) for values, times in _laps(table, heaps)
    )


def count_sums(supply: Supply, game: Game, bounds: list[int]) -> int:
    if len(bounds) > MAX_SUMMANDS or sum(len(str(bound)) for bound in bounds) > MAX_DIGITS:
        raise TooLarge(
            f"A count may have {MAX_SUMMANDS} heaps, with {MAX_DIGITS:,} digits in all. "
            "Give fewer or smaller bounds."
        )
    table, histograms = supply.computed(game, (bounds[-1],)), []
    if table.period and table.period.saltus and bounds[-1] > MAX_HEAPS:
        raise TooLarge(
            f"The values of {game} grow for ever, so its sums are counted only as far as heap "
            f"{MAX_HEAPS:,}. Give smaller bounds."
        )
    for before, last in pairwise([-1, *sorted(set(bounds))]):
        histogram = np.zeros(1, object)
        for values, times in _laps(table, range(before + 1, last + 1)):
            largest = int(values.max())
            if largest >= MAX_VALUE or largest * len(bounds) ** 2 * len(set(bounds)) > MAX_PRODUCTS:
                raise TooLarge(
                    f"The values of {game} pass {largest - 1:,}, too high to count sums of "
                    f"{len(bounds)} heaps. Give smaller bounds, or fewer."
                )
            counts = np.bincount(values.astype(np.intp), minlength=len(histogram))
            counts = counts.astype(object) * times
            counts[: len(histogram)] += histogram
            histogram = counts
        histograms.append(histogram)
    return _count_by_characters(histograms, bounds)


def _laps(table: Table, heaps: range) -> Iterator[tuple[Values, int]]:
    """The values of `heaps` in pieces, each with the number of times that it occurs."""
    spans = [(heaps, 1)]
    if (period := table.period) and not period.saltus:
        first = min(max(heaps.start, period.preperiod), heaps.stop)
        laps, rest = divmod(heaps.stop - first, period.period)
        spans = [(range(heaps.start, first + rest), 1), (range(first, first + period.period), laps)]
    for span, times in spans:
        yield from ((values, times) for _, values in table.pieces(span) if times)


def _count_by_characters(histograms: Sequence[Values], bounds: Sequence[int]) -> int:
    """How many multisets of heaps lose, of those that fit the ascending `bounds`, a heap to each.

    For each different bound, a histogram counts the values of the heaps from the bound before.
    A character gives each value a sign, by the parity of some of its bits. Averaged over all the
    characters, the product of a sum's signs is 1 if its values cancel, and 0 if not.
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
    """For each size up to `most` and each character, the sum of the signs of all multisets.

    Newton's identities give it from the sums of the signs' `odd` and `even` powers.
    """
    odd = np.zeros(characters, object)
    odd[: len(histogram)] = histogram.tolist()
    even, odd = odd.sum(), walsh_hadamard(odd)
    found = [np.ones(characters, object), odd]
    for size in range(2, most + 1):
        found.append((odd * found[-1] + (even + size - 2) * found[-2]) // size)
    return found
