"""Setting up the marking kernel, call after call."""

import numpy as np

from nimcore.kernels.runtime.memory import aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.runtime.turns import Turn, take_turns
from nimcore.kernels.splitting import mark_kernel
from nimcore.kernels.splitting.mark_kernel import LANES, Marks, Scratch
from nimcore.kernels.splitting.rules import Rules
from nimcore.kernels.splitting.useful_parts import UsefulParts
from nimcore.theory.sparse_space import Census

OPENING = 1024  # heaps that mark every split, which is quicker than studying so few values
NEVER = 1 << 60
_REMAINDER = 256  # so few heaps are not worth a fresh choice of parts
_STEPS_PER_CALL = 10**8  # about a tenth of a second
_STEPS_PER_THREAD = 600  # for one heap; with fewer, a thread mostly waits for its turn


class Marker:
    def __init__(self, splits: Array, team: Team) -> None:
        self._team, self._chooser = team, UsefulParts(splits)
        self._parts = np.zeros(0, np.int64)
        self._mask = (0, 0)
        self._limit = self._good_until = 0
        spread = int(splits[-1] - splits[0]) if len(splits) else 0
        self._spread = spread if (LANES - spread) * len(splits) > LANES else 0
        self._marks_per_part = LANES / (LANES - spread) if self._spread else len(splits)

    def open(self, values: Array, start: int, stop: int, rules: Rules) -> int:
        """Extend the values within the opening."""
        none = self._parts[:0]
        width = _width(int(values[:start].max(initial=0)))
        marks = Marks(OPENING, none, none, 0, none, width, NEVER, 0)
        return self._run(values, start, min(stop, OPENING), rules, marks, 0, 1)[0]

    def advance(
        self, values: Array, start: int, stop: int, rules: Rules, census: Census, quiet: int
    ) -> int:
        """Extend the values that `census` has counted, until `quiet` heaps have none rare."""
        late = census.rare[np.searchsorted(census.rare, self._limit) :]
        is_crowded = len(late) > len(self._parts) // 16 + len(rules.digits) + 16
        is_stale = start >= self._good_until and stop > self._good_until + _REMAINDER
        if is_stale or is_crowded or self._mask != (rules.mask, rules.by_parity):
            self._choose(values[:start], rules, census)
            late = census.rare[np.searchsorted(census.rare, self._limit) :]
        parts, width = self._parts, _width(census.largest)
        unbroken = int(np.count_nonzero(parts == np.arange(1, len(parts) + 1)))
        keys = values[parts].astype(np.int64)
        marks = Marks(LANES, parts, keys, unbroken, late, width, quiet, self._spread)
        shareable = len(rules.splits) * (len(parts) + (0 if rules.mask else start // 16))
        steps = shareable + len(rules.splits) * len(late) + len(rules.singles) + width // 16
        stop = self._good_until if stop > self._good_until + _REMAINDER else stop
        stop = min(stop, start + max(_STEPS_PER_CALL // steps, LANES))
        members = self._team.hands(shareable // _STEPS_PER_THREAD, (stop - start) // (16 * LANES))
        reached, scanned = self._run(values, start, stop, rules, marks, census.last_rare, members)
        self._chooser.record(reached - start, self._marks_per_part, scanned)
        return reached

    def _choose(self, values: Array, rules: Rules, census: Census) -> None:
        self._mask, self._limit = (rules.mask, rules.by_parity), len(values) - len(rules.digits)
        rare = census.rare if rules.mask else None
        self._parts = self._chooser.choose(values, self._limit, census.largest, rare)
        # The useful parts change slowly, and in a sparse game hardly at all.
        lasting = max(len(values) // 4, 4096) if rules.mask else max(len(values) // 16, 1024)
        self._good_until = len(values) + lasting if len(rules.splits) else NEVER

    def _run(
        self,
        values: Array,
        start: int,
        stop: int,
        rules: Rules,
        marks: Marks,
        last_rare: int,
        members: int,
    ) -> tuple[int, int]:
        """How far it got, and the cost of its scans."""
        costs = []

        def work(turn: Turn) -> int:
            late = np.empty(len(marks.late) + len(marks.parts) // 8 + 64, np.int64)
            cells = aligned_zeros(LANES + 1, np.int64)
            seen = aligned_zeros(mark_kernel.seen_size(marks.width))
            scratch = Scratch(seen, cells[:LANES], late, cells[LANES:])
            reached = mark_kernel.mark_and_scan(
                values, stop, rules, marks, last_rare, scratch, turn
            )
            costs.append(int(cells[LANES]))
            return reached

        return take_turns(self._team, members, start, work), sum(costs)


def _width(largest: int) -> int:
    return max(1 << largest.bit_length(), 64)
