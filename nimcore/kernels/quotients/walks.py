"""Verifying a candidate, by walking its positions in order.

A position of class x *needs help* beside a class z if x z is said to win, and no move in the
position leads to a loss there. Needing help beside the identity is a win with no winning move.
A position is dropped, with all that extend it, if an earlier one of its class needs help wherever
it does: whatever makes it fail makes the earlier one fail too.
"""

from collections.abc import Callable

import numpy as np

from nimcore.games import Position
from nimcore.kernels.quotients.candidates import OPERATIONS_PER_STEP, Candidate
from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.method import Array
from nimcore.theory.effort import Effort

# These are the columns of a kept position's row in `PositionWalk._kept`.
_CLASS, _PARENT, _HEAP, _EARLIER_OF_CLASS = range(4)
# The kernel returns after this many operations, about 10 ms, so that the clock can be read.
_OPERATIONS_AT_ONCE = 1 << 23
_ONE = np.uint64(1)


class PositionWalk:
    """The positions kept among those of the heaps added so far. Sets of classes are rows of bits.

    `reserve` is told how many bytes are about to be taken, and may raise.
    """

    def __init__(
        self, candidate: Candidate, effort: Effort, reserve: Callable[[int], None]
    ) -> None:
        self._products, self._effort, self._reserve = candidate.products, effort, reserve
        order = len(self._products)
        effort.spend(10 + 2 * order * order // OPERATIONS_PER_STEP)
        # Each class has a row, with a bit for each class beside which it loses.
        self._losses = np.zeros((order, -(-order // 64)), np.uint64)
        _tabulate_losses(self._products, candidate.losing, self._losses)
        self._seen = np.zeros(order, np.bool_)
        self._latest = np.zeros(order, np.int32)
        self._kept = np.zeros((4 * order, 4), np.int32)
        self._needs = np.empty((4 * order, self._losses.shape[1]), np.uint64)
        # The empty position starts the walk, but it wins with no move, and so drops no other.
        self._needs[0], self._count = ~self._losses[0], 1

    def wins(self, options: Array) -> Array:
        """The classes beside which one of these options' classes loses."""
        wins = np.zeros(self._losses.shape[1], np.uint64)
        _unite(options, self._losses, self._seen, wins)
        self._effort.spend(3 + (3 * len(options) + 2 * len(self._seen)) // OPERATIONS_PER_STEP)
        return wins

    def clash(self, kind: int, wins: Array) -> int | None:
        """The first class beside which a heap of class `kind` loses and yet has a winning move."""
        both = int.from_bytes((self._losses[kind] & wins).astype("<u8").tobytes(), "little")
        return (both & -both).bit_length() - 1 if both else None

    def fitting(self, wins: Array) -> list[int]:
        """The classes that a heap may have: they have no `clash`, and the right outcome alone."""
        self._effort.spend(8 + 4 * self._losses.size // OPERATIONS_PER_STEP)
        is_right_alone = (self._losses[:, 0] ^ wins[0]) & _ONE != 0
        return list(map(int, np.flatnonzero(is_right_alone & ~(self._losses & wins).any(axis=1))))

    def add(self, heap: int, kind: int, wins: Array) -> Position | None:
        """Walk the positions that have `heap` as their largest. If one is a win with no winning
        move, give the first, and leave the walk as it was."""
        needs, count, latest = ~(wins | self._losses[kind]), self._count, self._latest.copy()
        at = 0
        while 0 <= at < count:
            if count == len(self._kept):
                self._grow()
            at, count, done = _extend(
                self._products, self._kept, self._needs, latest, heap, kind, needs, at, count
            )
            self._effort.spend(3 + done // OPERATIONS_PER_STEP)
        if at < 0:
            return self._position(count)
        self._count, self._latest = count, latest
        return None

    @property
    def heaps(self) -> list[int]:
        """The heaps of the kept positions, ascending. They alone would give the same walk."""
        return list(np.unique(self._kept[1 : self._count, _HEAP]).tolist())

    def _position(self, at: int) -> Position:
        heaps = []
        while at:
            heaps.append(self._kept.item(at, _HEAP))
            at = self._kept.item(at, _PARENT)
        return tuple(heaps[::-1])

    def _grow(self) -> None:
        self._reserve(3 * (self._kept.nbytes + self._needs.nbytes))
        self._kept = np.concatenate([self._kept, self._kept])
        self._needs = np.concatenate([self._needs, self._needs])


@kernel
def _tabulate_losses(products: Array, losing: Array, losses: Array) -> None:
    for kind in range(len(products)):
        for word in range(losses.shape[1]):
            bits = np.uint64(0)
            for other in range(64 * word, min(64 * word + 64, len(products))):
                bits |= np.uint64(losing[products[kind, np.uint64(other)]]) << np.uint64(other & 63)
            losses[kind, word] = bits


@kernel
def _unite(options: Array, losses: Array, seen: Array, wins: Array) -> None:
    for option in range(len(options)):
        seen[options[option]] = True
    for kind in range(len(seen)):
        if seen[kind]:
            seen[kind] = False
            for word in range(len(wins)):
                wins[word] |= losses[kind, word]


@kernel
def _extend(
    products: Array,
    kept: Array,
    needs: Array,
    latest: Array,
    heap: int,
    kind: int,
    own_needs: Array,
    at: int,
    count: int,
) -> tuple[int, int, int]:
    """Add `heap` to the kept positions from number `at` on, which grow meanwhile.

    It gives `at` and `count` for the next call, and the work done. After a failure `at` is -1,
    and the position is in row `count`.
    """
    order, words, done = len(products), len(own_needs), 0
    while at < count < len(kept) and done < _OPERATIONS_AT_ONCE:
        before, anywhere = kept[at, _CLASS], np.uint64(0)
        after = products[kind, before]
        for word in range(words):
            bits = np.uint64(0)
            for other in range(64 * word, min(64 * word + 64, order)):
                # Each of the two parts stands beside the other part and the class `other`.
                with_heap = np.uint64(products[kind, np.uint64(other)])
                with_rest = np.uint64(products[before, np.uint64(other)])
                rest = needs[at, with_heap >> np.uint64(6)] >> (with_heap & np.uint64(63))
                own = own_needs[with_rest >> np.uint64(6)] >> (with_rest & np.uint64(63))
                bits |= (rest & own & _ONE) << np.uint64(other & 63)
            needs[count, word] = bits
            anywhere |= bits
        kept[count, _CLASS], kept[count, _PARENT], kept[count, _HEAP] = after, at, heap
        done += 2 * order
        if needs[count, 0] & _ONE:
            return -1, count, done
        earlier, is_dropped = latest[after], not anywhere
        while earlier and not is_dropped:
            word = 0
            while word < words and not needs[count, word] & ~needs[earlier, word]:
                word += 1
            earlier, is_dropped = kept[earlier, _EARLIER_OF_CLASS], word == words
            done += 8
        if not is_dropped:
            kept[count, _EARLIER_OF_CLASS], latest[after] = latest[after], count
            count += 1
        # If the heap alone is dropped, so is every position that has it.
        at = count if is_dropped and not at else at + 1
    return at, count, done
