"""Games played on a sum of heaps: a move changes one heap, and values add by XOR."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from nimcore.base.sizes import Sizes
from nimcore.errors import BadInput
from nimcore.games.base import Game, Move, Position


class Cut(NamedTuple):
    """Moves that take any amount in `takes` and leave `parts` non-empty heaps."""

    takes: range
    parts: int
    unequal: bool = False


class HeapGame(Game):
    """A family writes `cuts`; its table has one axis."""

    interchangeable = by_heap = True
    # Every move takes a member of one set from one heap.
    is_subtraction = False

    @abstractmethod
    def cuts(self, heap: int) -> Iterator[Cut]:
        """The moves from one heap, in groups, so that a huge heap need not be walked."""

    def heap_options(self, heap: int) -> Iterator[Position]:
        """The heaps, ascending, that each move leaves in the place of `heap`."""
        for cut in self.cuts(heap):
            for take in range(cut.takes.start, min(cut.takes.stop, heap + 1), cut.takes.step):
                yield from partitions(heap - take, cut.parts, cut.unequal)

    def moves(self, position: Position) -> Iterator[Move]:
        for index, heap in enumerate(position):
            for parts in self.heap_options(heap):
                yield self.replace(position, index, parts)

    def followers(self, position: Position) -> Iterator[Position]:
        heaps = tuple(filter(None, position))
        for index, heap in enumerate(heaps):
            if not index or heap != heaps[index - 1]:
                before, after = heaps[:index], heaps[index + 1 :]
                for parts in self.heap_options(heap):
                    yield before + parts + after

    def canonical(self, position: Position) -> Position:
        return tuple(sorted(filter(None, position)))

    def cell(self, position: Position) -> tuple[int, ...] | None:
        heaps = self.canonical(position)
        return None if len(heaps) > 1 else heaps or (0,)

    def replace(self, position: Position, index: int, parts: Position) -> Move:
        """The move that leaves `parts` in the place of heap number `index`."""
        heap, texts = position[index], [str(part) for part in parts]
        left = " + ".join(texts)
        if not parts:
            text = f"take the whole heap of {heap}"
        elif sum(parts) == heap:
            text = f"split the heap of {heap} into {left}"
        else:
            text = f"take {heap - sum(parts)} from the heap of {heap}, leaving {left}"
        if len(position) == 1:
            return Move(",".join(texts) or "0", text, parts)
        after = (*position[:index], *parts, *position[index + 1 :])
        return self.move(tuple(filter(None, after)), text)

    def position(self, given: Sizes) -> Position:
        # A move that empties the last heap leads to no heaps at all.
        return () if isinstance(given, tuple | list) and not given else super().position(given)

    def bounds(self, upto: Sizes) -> tuple[int, ...]:
        bounds = super().bounds(upto)
        if len(bounds) > 1:
            raise BadInput(
                f"The table of {self} has one axis, since its heaps add by XOR. "
                f"Give one bound, such as {min(max(bounds), 10**9)}."
            )
        return bounds


def partitions(total: int, parts: int, unequal: bool = False, least: int = 1) -> Iterator[Position]:
    """Every way to write `total` as `parts` ascending heaps of `least` or more."""
    if parts == 0:
        if total == 0:
            yield ()
    elif parts == 1:
        if total >= least:
            yield (total,)
    elif parts == 2:
        for first in range(least, (total - unequal) // 2 + 1):
            yield first, total - first
    else:
        for first in range(least, total // parts + 1):
            for rest in partitions(total - first, parts - 1, unequal, first + unequal):
                yield (first, *rest)
