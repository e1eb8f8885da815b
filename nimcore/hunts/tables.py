"""A hunt, read like a table."""

from collections import OrderedDict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from nimcore.base.arrays import Values
from nimcore.errors import NotKnown, TooLarge
from nimcore.games import Game
from nimcore.storage.folder import Folder
from nimcore.storage.hunt_claims import is_proved_by_prefix
from nimcore.storage.hunt_files import hunt_path, read_hunt
from nimcore.values.hunts import Hunt
from nimcore.values.tables import MAX_REPEATED, Table

if TYPE_CHECKING:
    from nimcore.engine.replays import Replay

_BLOCK = 1 << 20
_BLOCKS_KEPT = 64


def hunted_table(game: Game, folder: Folder) -> Table | None:
    """The table of the stored hunt, if any. A file that has not changed is not read again."""
    path = hunt_path(folder, game)
    try:
        status = path.stat()
    except OSError:
        return None
    return _opened(path, game, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=2)
def _opened(path: Path, game: Game, stamp: tuple[int, ...]) -> Table:
    return table_of(read_hunt(path, game))


def table_of(hunt: Hunt) -> Table:
    """A table of every heap that the hunt has passed, and with a period of all others."""
    if is_proved_by_prefix(hunt) or not hunt.front:
        return Table(hunt.game, hunt.prefix.view(), hunt.period, hunt.path)
    return HuntedTable(hunt)


class HuntedTable(Table):
    """`values` is only the prefix. Other heaps are replayed, a block at a time."""

    def __init__(self, hunt: Hunt) -> None:
        super().__init__(hunt.game, hunt.prefix.view(), hunt.period, hunt.path)
        self.hunt = hunt
        self._replay: Replay | None = None
        self._blocks: OrderedDict[int, Values] = OrderedDict()
        self._lock = Lock()

    def __repr__(self) -> str:
        return f"<Table of {self.hunt!r}>"

    def covers(self, bounds: tuple[int, ...]) -> bool:
        return self.period is not None or bounds[0] <= self.hunt.upto

    def value(self, heap: int) -> int:
        return int(self._piece(heap, 1)[0])

    def parts_to_search(self, rest: int, wanted: int) -> tuple[int, bool]:
        """Walking a hunt backwards would take hours, and the mask rules most splits out."""
        hunt = self.hunt
        if rest < max(len(hunt.prefix), _BLOCK):
            return rest, True
        # By the parity of `rest`, not of the heap, so the amount taken drops out.
        if ((wanted & hunt.mask).bit_count() + (rest if hunt.by_parity else 0)) % 2:
            return hunt.last_rare, True  # two common heaps make a rare value
        if wanted >> hunt.max.bit_length():
            return 0, True
        return hunt.depth, False  # far enough for every value below the heap's own

    def census(self, upto: int) -> tuple[Values, int]:
        """The histogram of heaps 1 to `upto`, and the first heap with its largest value."""
        hunt, whole = self.hunt, self.hunt.histogram
        self._fold(upto)
        if hunt.period and upto > hunt.upto:
            laps, rest = divmod(upto - hunt.upto, hunt.period.period)
            histogram = self._count(hunt.count, hunt.count + rest)[0].astype(object)
            if laps:
                others = self._count(hunt.count + rest, hunt.count + hunt.period.period)[0]
                histogram = histogram + laps * (histogram + others)
            return whole + histogram, hunt.max_at
        if upto >= max(hunt.max_at, hunt.count // 2):
            return whole - self._count(upto + 1, hunt.count)[0], hunt.max_at
        histogram, max_at = self._count(1, upto + 1)
        return np.trim_zeros(histogram, "b"), max_at

    def _count(self, start: int, stop: int) -> tuple[Values, int]:
        histogram, largest, max_at = np.zeros(self.hunt.max + 1, np.int64), -1, start
        for piece in self._pieces(start, stop):
            histogram += np.bincount(piece, minlength=len(histogram))
            if (top := int(piece.max())) > largest:
                largest, max_at = top, start + int(piece.argmax())
            start += len(piece)
        return histogram, max_at

    def _range(self, heaps: range) -> Values:
        if not heaps:
            return self.values[:0]
        self._fold(max(heaps[0], heaps[-1]))
        if heaps[MAX_REPEATED:]:
            raise TooLarge(f"A slice may hold {MAX_REPEATED:,} values. Read the range in pieces.")
        if heaps.step != 1:
            return self._many(np.array(heaps, object))
        return np.concatenate(list(self._pieces(heaps.start, heaps.stop)))

    def _many(self, heaps: Values) -> Values:
        flat = [self._fold(heap) for heap in heaps.ravel().tolist()]
        values = {heap: self.value(heap) for heap in sorted(set(flat))}
        return np.array([values[heap] for heap in flat], self.values.dtype).reshape(heaps.shape)

    def _fold(self, heap: int) -> int:
        """A heap that the hunt has passed, with the value of `heap`."""
        if heap <= self.hunt.upto:
            return heap
        if self.period is None:
            raise beyond_hunt(self.hunt, heap)
        return int(self.period.fold(heap)[0])

    def _pieces(self, start: int, stop: int) -> Iterator[Values]:
        while start < stop:
            yield (piece := self._piece(start, stop - start))
            start += len(piece)

    def _piece(self, heap: int, most: int) -> Values:
        """At least one value from `heap` on, and at most `most`."""
        heap, most = self._fold(heap), min(most, _BLOCK)
        if heap < len(self.values):
            return self.values[heap : heap + most]
        number, offset = divmod(heap, _BLOCK)
        with self._lock:
            # Moves are sought downwards, and the block before costs little on the way.
            for wanted in () if number in self._blocks else range(max(number - 1, 0), number + 1):
                if wanted not in self._blocks:
                    self._blocks[wanted] = self._replayed(wanted)
            self._blocks.move_to_end(number)
            while len(self._blocks) > _BLOCKS_KEPT:
                self._blocks.popitem(last=False)
            return self._blocks[number][offset : offset + most]

    def _replayed(self, block: int) -> Values:
        from nimcore.engine.replays import Replay

        self._replay = self._replay or Replay(self.hunt)
        return self._replay.read(block * _BLOCK, min((block + 1) * _BLOCK, self.hunt.count))


def beyond_hunt(hunt: Hunt, heap: int) -> NotKnown:
    return NotKnown(
        f"The hunt of {hunt.game} ends at heap {hunt.upto:,}, short of {heap:,}, and no period is "
        f"proved. Go on with: nimcore hunt {hunt.game} --upto {heap}"
    )
