"""Setting up the marking kernel, call after call."""

from typing import Any

import numpy as np

from nimcore.kernels.runtime.memory import CACHE_LINE, aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Rota, Team, take_turns
from nimcore.kernels.splitting import costs, mark_kernel
from nimcore.kernels.splitting.costs import NEVER
from nimcore.kernels.splitting.holes import (
    LANES,
    MOST_BLOCK,
    OPTIONS_PAD,
    SCANNED,
    TRIED,
    Marks,
    MarkScratch,
)
from nimcore.kernels.splitting.rules import Rules
from nimcore.kernels.splitting.scans import TILE_BYTES, TOGETHER
from nimcore.kernels.splitting.useful_parts import UsefulParts
from nimcore.theory.sparse_space import Census

# The heaps below this mark their smallest parts, since there are too few values to learn from.
OPENING = 1024
_REMAINDER = 256  # The parts are not chosen afresh for this many heaps or fewer.
_STEPS_PER_CALL = 4 * 10**8  # This keeps a call of the kernel to about a tenth of a second.
# With fewer marked parts than this, blocks are halved. The splits that reach into a block are
# marked singly, and in a long block they would take most of the time.
_FEW_PARTS = 300
_NONE = np.zeros(0, np.int64)


class Marker:
    """Extends the values by `mark_kernel`, and keeps its lists of parts up to date."""

    def __init__(self, splits: Array, team: Team) -> None:
        spread = int(splits[-1] - splits[0]) if len(splits) else 0
        self._spread = spread if spread < MOST_BLOCK // 2 else 0
        self._marks_per_part = 1 if self._spread else len(splits)
        self._team, self._chooser = team, UsefulParts(splits, self._marks_per_part)
        self._parts = self._unmarked = _NONE
        self._mask = (0, 0)
        self._limit = 0  # Each rare heap below this is in one of the two lists above.
        self._began, self._good_until = NEVER, 0
        self._shape: object = None
        self._scratches: list[MarkScratch] = []

    def open(self, values: Array, start: int, stop: int, rules: Rules) -> int:
        """Extend the values within the opening."""
        largest, no_keys = int(values[:start].max(initial=0)), np.zeros(0, values.dtype)
        close = 6 * largest + 32 if start >= OPENING // 4 else OPENING
        lists = _NONE, _NONE, 0, _NONE, no_keys, _NONE
        marks = Marks(close, *lists, _width(largest), NEVER, 0, MOST_BLOCK)
        return self._run(values, start, min(stop, OPENING), rules, marks, 0, 1)[0]

    def advance(
        self, values: Array, start: int, stop: int, rules: Rules, census: Census, quiet: int
    ) -> int:
        """Extend the values that `census` has counted. Stop after `quiet` common heaps in a row."""
        is_stale = start >= self._good_until and stop > self._good_until + _REMAINDER
        if is_stale or self._mask != (rules.mask, rules.by_parity):
            self._choose(values[:start], rules, census)
        marks = self._marks(values, start, rules, census, quiet)
        scans = len(rules.splits) * (len(marks.unmarked) // 4 + (0 if rules.mask else start // 16))
        shareable = self._marks_per_part * len(marks.parts) + scans
        steps = shareable + len(rules.splits) * (len(marks.late) + marks.block) + marks.width // 16
        stop = self._good_until if stop > self._good_until + _REMAINDER else stop
        stop = min(stop, start + max(_STEPS_PER_CALL // (steps + len(rules.singles)), MOST_BLOCK))
        members = self._team.hands(
            costs.marking_threads(shareable), (stop - start) // (4 * MOST_BLOCK)
        )
        reached, work = self._run(values, start, stop, rules, marks, census.last_rare, members)
        self._chooser.record(reached - start, int(work[SCANNED]), int(work[TRIED]) * marks.block)
        return reached

    def _choose(self, values: Array, rules: Rules, census: Census) -> None:
        self._mask, self._limit = (rules.mask, rules.by_parity), len(values) - len(rules.digits)
        rare = census.rare[census.rare < self._limit] if rules.mask else None
        self._parts, self._unmarked = self._chooser.choose(
            values, self._limit, census.largest, rare
        )
        # The useful parts change slowly, and in a light sparse game hardly at all. But a marker
        # that takes over a long table has yet to learn them, so its first choices are brief.
        share = 4 if rules.mask and not len(self._unmarked) else 16
        fewest = 4096 if rules.mask else 1024
        self._began = min(self._began, len(values))
        lasting = max(min(len(values) // share, (len(values) - self._began) // 2), fewest)
        self._good_until = len(values) + lasting if len(rules.splits) else NEVER

    def _marks(self, values: Array, start: int, rules: Rules, census: Census, quiet: int) -> Marks:
        """List the chosen parts, together with the rare heaps that have come since the choice."""
        first, self._limit = self._limit, start - len(rules.digits)
        listed, recent = census.rare.searchsorted((first, self._limit)).tolist()
        fresh, late = census.rare[listed:recent], census.rare[recent:]
        if len(self._unmarked):
            self._unmarked = np.concatenate((self._unmarked, fresh))
        else:
            self._parts = np.concatenate((self._parts, fresh))
        parts = self._parts
        is_short = len(parts) < _FEW_PARTS and self._spread < LANES // 2
        return Marks(
            close=0,
            parts=parts,
            keyed=parts << 8 * values.itemsize | values[parts],
            unbroken=int(np.count_nonzero(parts == np.arange(1, len(parts) + 1))),
            unmarked=self._unmarked,
            unmarked_keys=values[self._unmarked],
            late=late,
            width=_width(census.largest),
            quiet=quiet,
            spread=self._spread,
            block=MOST_BLOCK // 2 if is_short else MOST_BLOCK,
        )

    def _run(
        self,
        values: Array,
        start: int,
        stop: int,
        rules: Rules,
        marks: Marks,
        last_rare: int,
        members: int,
    ) -> tuple[int, Array]:
        """Call the kernel. Return the heap reached, and the sum of all threads' `work` counters."""
        shape = marks.width, values.dtype, len(rules.splits)
        if shape != self._shape:
            self._shape, self._scratches = shape, []
        self._scratches += [_scratch(*shape) for _ in range(len(self._scratches), members)]
        # Each late rare heap costs the serial part a mark, so the call ends once they are many.
        lates = len(marks.late) + len(marks.parts) // 16 + 64
        totals = np.zeros((members, CACHE_LINE), np.int64)

        def work(rota: Rota) -> int:
            scratch = self._scratches[rota.member]._replace(
                late=np.empty(lates, np.int64), work=totals[rota.member]
            )
            return mark_kernel.mark_and_scan(values, stop, rules, marks, last_rare, scratch, rota)

        reached = take_turns(self._team, members, start, work)
        return reached, totals.sum(axis=0)


def _scratch(width: int, dtype: np.dtype[Any], digits: int) -> MarkScratch:
    """Make one thread's scratch space. Each call of the kernel replaces `late` and `work`."""
    cells = aligned_zeros(width + 1 + 6 * MOST_BLOCK, np.int64)
    cells[:] = -1
    candidates, holes, due, seconds, second_due, tried = cells[width + 1 :].reshape(6, MOST_BLOCK)
    tables = aligned_zeros((LANES + MOST_BLOCK // LANES) * width)
    return MarkScratch(
        seen=tables[: LANES * width],
        packed=tables[LANES * width :],
        options=aligned_zeros(width + 1 + OPTIONS_PAD, np.uint32),
        last_given=cells[: width + 1],
        candidates=candidates,
        holes=holes,
        due=due,
        seconds=seconds,
        second_due=second_due,
        tried=tried,
        trying=aligned_zeros(2 * MOST_BLOCK, dtype),
        tile=aligned_zeros(TILE_BYTES // dtype.itemsize, dtype),
        scans=aligned_zeros(2 * (MOST_BLOCK * digits + TOGETHER), np.int64),
        late=_NONE,
        work=_NONE,
    )


def _width(largest: int) -> int:
    return max(1 << largest.bit_length(), 64)
