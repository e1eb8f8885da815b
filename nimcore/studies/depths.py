"""The depth of a splitting game: how far the search for a witness has to go.

Every value below a heap's own is one of its options. For a rare value, a witness is a split that
gives it, and the depth is the smaller part of the first one. Other moves have depth 0.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from nimcore.engine.runs import Progress
from nimcore.games.families.octal import Octal
from nimcore.studies.counting import splitting_places
from nimcore.theory.sparse_space import Mask
from nimcore.values.tables import Table

# Unless all heaps are asked for, the search ends after about this many splits, or this heap:
# some seconds of work. Counting them, not the time, keeps the result the same on every machine.
QUICK_SPLITS = 10**10
QUICK_HEAPS = 1 << 24
_BLOCK = 1 << 11
_BLOCKS_AT_ONCE = 16


class Depth(NamedTuple):
    """Among heaps 1 to `upto`, the heap `at` is the first to need the greatest `depth`."""

    depth: int
    at: int
    upto: int


def witness_depth(
    table: Table, upto: int, mask: Mask, whole: bool, threads: int, progress: Progress | None
) -> Depth:
    from nimcore.kernels.depth import deepest

    game, last = table.game, upto
    if period := table.period:  # past the proof, depths repeat with the values and the parity
        needed = game.proof_length(period.preperiod, period.period) or upto
        last = min(upto, needed + 2 * period.period)
    stop = 1 + (last if whole else min(last, QUICK_HEAPS))
    values = table[:stop].view()
    values.flags.writeable = False  # one compiled kernel then serves mapped and fresh values
    digits = np.array(game.digits if isinstance(game, Octal) else (4,), np.uint8)
    unequal, splits = int(not isinstance(game, Octal)), splitting_places(game)
    width = max(1 << int(values.max()).bit_length(), 2)
    odd = np.bitwise_count(np.arange(width) & mask.mask) & 1
    common = np.array([odd ^ (mask.by_parity & (heap + splits[0])) for heap in (0, 1)], np.uint8)

    def search(start: int) -> tuple[int, int, int]:
        seen = np.empty(width, np.uint8)
        return deepest(values, start, min(start + _BLOCK, stop), digits, unequal, common, seen)

    record, record_at, work, done = 0, 1, 0, 1
    with ThreadPoolExecutor(threads) as pool:
        while done < stop and (whole or work < QUICK_SPLITS):
            starts = range(done, stop, _BLOCK)[:_BLOCKS_AT_ONCE]
            for depth, at, tried in pool.map(search, starts):
                work += tried * len(splits)
                if depth > record:
                    record, record_at = depth, at
            done = min(starts[-1] + _BLOCK, stop)
            if progress:
                progress(done, stop)
    return Depth(record, record_at, upto if done > last else done - 1)
