"""A game's values, indexed by heap or by piles."""

from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.sizes import size
from nimcore.errors import BadInput, NotKnown, TooLarge
from nimcore.games import Game
from nimcore.theory.periods import Period
from nimcore.theory.proofs import has_theorem

# The most values that one slice may make by repeating a period.
MAX_REPEATED = 1 << 31
_LARGEST_INDEX = np.iinfo(np.int64).max


class Table:
    """Read-only values. A one-axis table with a proved period also answers past its end.

    Cells that are no position hold `invalid`.
    """

    def __init__(
        self,
        game: Game,
        values: Values,
        period: Period | None = None,
        path: Path | None = None,
        *,
        sha256: str | None = None,
        invalid: int | None = None,
    ) -> None:
        values.flags.writeable = False
        self.game, self.values, self.period, self.path = game, values, period, path
        self.sha256, self.invalid = sha256, invalid
        self._cells = np.asarray(values)  # a memmap's own indexing is ten times slower

    @property
    def bounds(self) -> tuple[int, ...]:
        """The last index along each axis."""
        return tuple(length - 1 for length in self.values.shape)

    @property
    def upto(self) -> Any:
        """The last heap, or with several axes a tuple of the last piles."""
        return self.bounds[0] if self.values.ndim == 1 else self.bounds

    def holds(self, bounds: tuple[int, ...]) -> bool:
        """Whether every cell up to `bounds` is in `values`."""
        if len(bounds) == 1 == self._cells.ndim:
            return bounds[0] < len(self._cells)
        return all(wanted <= last for wanted, last in zip(bounds, self.bounds, strict=True))

    def covers(self, bounds: tuple[int, ...]) -> bool:
        """Whether every cell up to `bounds` is known, if only through the period."""
        return self.period is not None or self.holds(bounds)

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Values:
        return np.array(self._cells, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Table of {self.game} up to {self.upto}, {self.period or 'no period proved'}>"

    def __getitem__(self, index: Any) -> Any:
        if self._cells.ndim > 1:
            return self._cell(index if isinstance(index, tuple) else (index,))
        if isinstance(index, tuple) and len(index) == 1:
            index = index[0]
        if isinstance(index, slice):
            return self._range(_as_range(index, len(self)))
        if isinstance(index, range):
            return self._range(_checked(index))
        if _is_array(index):
            return self._many(_as_indices(index))
        return self.value(size(index, "heap"))

    def value(self, heap: int) -> Any:
        """As `table[heap]`, but quicker, since the caller vouches for an int of 0 or more."""
        if heap < len(self._cells):
            return self._cells.item(heap)
        folded, gain = self._proof(heap).fold(heap)
        return self._cells.item(folded) + gain

    def values_at(self, heaps: range) -> Values:
        """As a slice, but quicker, since the caller vouches for ascending heaps of 0 or more."""
        if heaps.stop <= len(self._cells):
            return self._cells[heaps.start : heaps.stop : heaps.step]
        return self._range(heaps)

    def parts_to_search(self, rest: int, wanted: int) -> tuple[int, bool]:
        """To split `rest` into two heaps worth `wanted`: the last smaller part to try, and
        whether that finds every such split."""
        return rest, True

    def _range(self, heaps: range) -> Values:
        if not heaps:
            return self._cells[:0]
        last = max(heaps[0], heaps[-1])
        if last < len(self):
            return self._cells[heaps.start : heaps.stop if heaps.stop >= 0 else None : heaps.step]
        period = self._proof(last)
        if heaps[MAX_REPEATED:]:
            raise TooLarge(f"A slice may hold {MAX_REPEATED:,} values. Read the range in pieces.")
        if heaps.step == 1 and not period.saltus:
            head = self._cells[heaps.start :]
            start, _ = period.fold(heaps.start + len(head))
            cycle = self._cells[period.preperiod : period.preperiod + period.period]
            if len(heaps) >= period.period:
                rest = len(heaps) - len(head)
                turned = np.roll(cycle, period.preperiod - start)
                return np.concatenate([head, np.tile(turned, -(-rest // len(cycle)))[:rest]])
        if max(last, abs(heaps.step)) > _LARGEST_INDEX:
            return self._many(np.array(list(heaps), object))
        return self._many(heaps.start + heaps.step * np.arange(len(heaps)))

    def _many(self, heaps: Values) -> Values:
        last = int(heaps.max(initial=0))
        if last < len(self):
            return self._cells.take(heaps.astype(np.intp, copy=False))
        period = self._proof(last)
        fits = last * max(period.saltus, 1) < _LARGEST_INDEX // 2
        heaps = heaps.astype(np.int64 if fits else object, copy=False)
        folded, gain = period.fold(np.maximum(heaps, period.preperiod))
        values: Values = self._cells.take(np.minimum(heaps, folded).astype(np.intp, copy=False))
        return values.astype(heaps.dtype) + gain if period.saltus else values

    def _cell(self, index: tuple[Any, ...]) -> Any:
        if len(index) > self._cells.ndim:
            raise BadInput(f"This table has {self._cells.ndim} axes, not {len(index)}.")
        checked: list[Any] = []
        needed = list(self.bounds)
        for axis, part in enumerate(index):
            if isinstance(part, slice):
                piles = _as_range(part, self._cells.shape[axis])
                last = max(piles[0], piles[-1]) if piles else 0
                part = slice(piles.start, piles.stop if piles.stop >= 0 else None, piles.step)
            elif isinstance(part, range):
                last = max(part[0], part[-1]) if _checked(part) else 0
                part = _as_indices(part) if last <= self.bounds[axis] else None
            elif _is_array(part):
                part = _as_indices(part)
                last = int(part.max(initial=0))
            else:
                part = last = size(part, "pile")
            checked.append(part)
            needed[axis] = max(needed[axis], last)
        if not self.holds(tuple(needed)):
            raise not_known(self.game, tuple(needed), self)
        try:
            cells = self._cells[tuple(checked)]
        except IndexError as error:
            raise BadInput("The arrays of piles differ in shape. Give them one length.") from error
        return cells if cells.ndim else cells.item()

    def _proof(self, heap: int) -> Period:
        if self.period is None:
            raise not_known(self.game, (heap,), self)
        return self.period


def not_known(game: Game, bounds: tuple[int, ...], table: Table | None = None) -> NotKnown:
    """The error for cells up to `bounds` that `table` lacks, with the command that gets them."""
    spec, upto = quote(game.spec), game.bounds_text(bounds)
    if table is None:
        cause = f"No table of {game} reaches {upto}."
    else:
        ends = game.bounds_text(table.bounds)
        cause = f"The table of {game} ends at {ends}, short of {upto}."
    advice = f"Extend it with: nimcore compute {spec} --upto {upto}"
    if len(bounds) == 1 and has_theorem(game):
        reach = max(1 << 24, 4 * len(table or ()))
        cause = f"{cause[:-1]}, and no period is proved."
        advice += f" (or look for a period with: nimcore period {spec} --upto {reach})"
    return NotKnown(f"{cause} {advice}")


def _is_array(index: Any) -> bool:
    return isinstance(index, list | range) or getattr(index, "ndim", 0) > 0


def _checked(heaps: range) -> range:
    for end in (*heaps[:1], *heaps[-1:]):
        size(end, "heap")
    return heaps


def _as_range(index: slice, length: int) -> range:
    start, stop = (None if end is None else size(end, "heap") for end in (index.start, index.stop))
    if isinstance(index.step, int | np.integer) and index.step < 0:
        first = length - 1 if start is None else start
        return range(first, -1 if stop is None else stop, int(index.step))
    step = 1 if index.step is None else size(index.step, "step")
    if not step:
        raise BadInput("A slice's step cannot be 0.")
    return range(start or 0, length if stop is None else stop, step)


def _as_indices(index: Any) -> Values:
    """An array of checked heaps: machine integers where they fit, else Python's."""
    # NumPy would turn a list that mixes small and huge integers into floats.
    try:
        heaps = np.array(index, object) if isinstance(index, list) else np.asarray(index)
    except (ValueError, OverflowError, MemoryError) as error:
        raise BadInput(
            "That is no array of heaps. Give integers, in rows of one length."
        ) from error
    if heaps.dtype.kind in "mM":
        raise BadInput("That is an array of times. Give integers.")
    if heaps.dtype.kind not in "iu":
        flat = heaps.ravel().tolist()
        if set(map(type, flat)) != {int} or max(flat) > _LARGEST_INDEX or min(flat) < 0:
            flat = [size(heap, "heap") for heap in flat]
        fits = max(flat, default=0) <= _LARGEST_INDEX
        heaps = np.array(flat, np.int64 if fits else object).reshape(heaps.shape)
    elif heaps.dtype.kind == "i":
        size(int(heaps.min(initial=0)), "heap")
    return heaps
