"""Keeping the planes and the recent values of the guess, from run to run."""

import numpy as np

from nimcore.kernels.runtime.memory import CACHE_LINE, aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.splitting import abreast, costs, guess_kernel
from nimcore.kernels.splitting.chain import BLOCK
from nimcore.kernels.splitting.guess_kernel import STRETCH
from nimcore.kernels.splitting.places import is_zero_barred, plane_count, squeeze
from nimcore.kernels.splitting.programs import build_chain, build_program
from nimcore.kernels.splitting.rules import Rules

_SAMPLE = 1 << 14  # recent heaps that show which planes are cold
# Values drift, so the layout is reviewed after this many bytes of planes, then ever less often.
_FIRST_REVIEW = 1 << 22
_LONGEST_REVIEW = 1 << 26  # heaps
_NO_RESULTS = np.zeros(0, np.uint8)


def guesser_bytes(rules: Rules, rare: Array, largest: int) -> int:
    """About the most memory that a guesser takes, while it is made or after."""
    recent = int(rare.max(initial=0)) * 5 // 4 * np.min_scalar_type(largest).itemsize
    return (
        recent + 48 * (plane_count(largest, rules.mask) + len(rules.splits)) * len(rare) + (1 << 26)
    )


class Guesser:
    """Guesses run after run from heap `start`, given the rare heaps before it.

    It keeps its own copy of the values that the rare heaps reach. No heap from `start` on may
    reach a rare heap, or heap 0, without a split.
    """

    def __init__(
        self, values: Array, start: int, rules: Rules, rare: Array, largest: int, members: int
    ) -> None:
        self._rules, self._largest, self._members = rules, largest, members
        self._rare = rare, values[rare].astype(np.int64)
        height = plane_count(largest, rules.mask)
        # Long enough to hide the cost of a call, short enough for the planes to stay in cache.
        self.longest_run = max((1 << 22) // max(height, 4) // STRETCH, 8) * STRETCH
        self._reach = int(rare.max(initial=0)) + len(rules.digits)
        self._kept = max(self._reach, _SAMPLE) + 2 * STRETCH & -BLOCK
        room = self._kept + max(self.longest_run, self._kept // 4)
        self._recent = aligned_zeros(room + BLOCK, values.dtype)
        self._known = min(self._reach, start - 1)  # how many recent values there are
        self._next = self._kept  # where the next heap goes in `_recent`
        self._parity = start & 1  # of that heap
        self._recent[self._next - self._known : self._next] = values[start - self._known : start]
        barred = is_zero_barred(rules, np.arange(9)).tobytes()
        self._barred = [int.from_bytes(barred[first : first + 8], "little") for first in (0, 1)]
        self._guessed, self._review = 0, _FIRST_REVIEW // height
        self._lay_out(self._best_layout())

    def _best_layout(self) -> costs.Layout:
        sample = self._recent[self._next - min(self._known, _SAMPLE) : self._next]
        return costs.choose_layout(self._rules, *self._rare, self._largest, sample, self._members)

    def _lay_out(self, layout: costs.Layout) -> None:
        rules, self._layout, self.is_shared = self._rules, layout, layout.is_shared
        reach = min(self._reach, layout.horizon + len(rules.digits))
        self._history = self._at = reach + 2 * STRETCH & -BLOCK
        self._room = self._history + max(self.longest_run, self._history // 4)
        # Five lines over whole pages, so that the planes' newest bytes share no cache set.
        stride = (self._room + 4 * STRETCH | 4095) + 1 + 5 * CACHE_LINE
        self._program = program = build_program(rules, *self._rare, layout, stride)
        even = build_chain(rules, *self._rare, layout, stride, self._recent.dtype)
        self._chains = even, even._replace(effects=even.effects[:, [0, 1, 3, 2]].copy())
        self.top = max(int(even.effects[:, 2:].max()), self._largest) + 1
        self._planes = program.planes.reshape(-1, stride)
        self._recall(min(reach, self._known))
        slots = 2 * (program.tiles - 1)
        self._shared = aligned_zeros(guess_kernel.RESULTS + slots, np.int64)
        self._results = _NO_RESULTS
        if self.is_shared:
            self._results = aligned_zeros(self._members * slots * layout.hot * STRETCH)

    def _recall(self, length: int) -> None:
        """Fill the planes for the latest `length` heaps."""
        recent, back = self._recent[self._next - length : self._next], np.arange(-length, 0)
        is_common = self._rules.space.is_common(back + self._parity, recent.astype(np.int64))
        places = squeeze(recent[is_common].astype(np.int64), self._rules.mask)
        self._planes[places >> 3, self._at + back[is_common]] = 1 << (places & 7)
        height, shifts = self._layout.height, self._program.shifts
        for shift in shifts if len(shifts) > 1 else ():
            self._planes[height:, shift : self._at] |= self._planes[:height, : self._at - shift]

    def prepare(self, length: int) -> None:
        """Make room for the next run, of at most `longest_run` heaps, before any thread starts."""
        if self._guessed >= self._review:
            self._review = self._guessed + min(self._guessed // 2, _LONGEST_REVIEW)
            if (layout := self._best_layout()).hot != self._layout.hot:
                self._lay_out(layout)
        if self._at + length > self._room:
            for plane in self._planes:
                plane[: self._history] = plane[self._at - self._history : self._at]
            self._at = self._history
        if self._next + length + BLOCK > len(self._recent):
            self._recent[: self._kept] = self._recent[self._next - self._kept : self._next]
            self._next = self._kept
        self._shared[:] = 0
        self._first = self._at

    def guess(self, values: Array, start: int, stop: int, is_assisted: bool) -> int:
        """Guess the prepared run. Returns where it stopped; if short, there is no next run."""
        results = self._results if is_assisted else _NO_RESULTS
        first, parity = self._next, self._parity
        tables = self._program, self._chains[parity], self._barred[parity], self._shared, results
        self._next = guess_kernel.guess(
            self._recent, first, first + stop - start, self._at, *tables
        )
        length = self._next - first
        values[start : start + length] = self._recent[first : self._next]
        self._at, self._parity = self._at + length, parity + length & 1
        self._guessed, self._known = self._guessed + length, self._known + length
        return start + length

    def assist(self, member: int) -> None:
        if self.is_shared and member < self._program.tiles:
            guess_kernel.assist(self._program, self._first, self._shared, self._results, member)


AnyGuesser = Guesser | abreast.AbreastGuesser


def quickest_guesser(
    values: Array, start: int, rules: Rules, rare: Array, largest: int, members: int
) -> AnyGuesser:
    if costs.is_quicker_abreast(rules, rare, largest):
        return abreast.AbreastGuesser(values, start, rules, rare, largest)
    return Guesser(values, start, rules, rare, largest, members)
