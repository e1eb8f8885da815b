"""A game's values, indexed by heap or by piles."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeAlias, overload

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nimcore.base.arrays import Values
from nimcore.base.displays import Displayed, unchecked_note
from nimcore.base.sizes import size
from nimcore.errors import BadInput, NotKnown, TooLarge
from nimcore.games import Game
from nimcore.games.value_kinds import ValueKind
from nimcore.theory.kinds import KindValues
from nimcore.theory.periods import Period, marked
from nimcore.values.advice import Reach, not_known
from nimcore.values.sources import ArraySource, Source
from nimcore.values.views import cells_frame, corner_html

# One slice may make at most this many values by repeating a period, replaying or fetching.
MAX_SLICE = 1 << 31
# This many values are read at a time. The number is even, so an index has its heap's parity.
PIECE = 1 << 20
_Place: TypeAlias = int | np.integer[Any] | str
_LARGEST_INDEX = np.iinfo(np.int64).max


class Table(NDArrayOperatorsMixin, Displayed):
    """Read-only values. A one-axis table with a proved period also answers past its end.

    In comparisons, arithmetic and NumPy's functions it is the array `values`. Cells that are no
    position hold `invalid`.
    """

    __hash__ = object.__hash__

    def __init__(
        self,
        game: Game,
        values: Values | Source,
        period: Period | None = None,
        path: Path | None = None,
        *,
        sha256: str | None = None,
        invalid: int | None = None,
        kind: ValueKind | None = None,
        checked: bool = True,
        kinds: KindValues | None = None,
    ) -> None:
        self.game, self.period, self.path = game, marked(period, checked), path
        self.sha256, self.invalid, self.checked = sha256, invalid, checked
        self.kind = kind or game.value_kind
        # A game with several kinds of heap has the values of them all here: as far as the table
        # goes, or with a period as far as its proof.
        self.kinds = kinds
        self.source = values if isinstance(values, Source) else ArraySource(values)
        self.shape, self.dtype, self.ndim = values.shape, values.dtype, len(values.shape)
        # What answers have worked out from these values, and may need again.
        self.memo: dict[Any, Any] = {}
        # The last index along each axis.
        self.bounds = tuple(length - 1 for length in self.shape)
        self._whole: Values | None = None

    @property
    def values(self) -> Values:
        """All the cells, in memory. Those of a file are a checked copy, which is made once."""
        if self._whole is None and self.source.is_stored:
            self._whole = self.source.whole()
        return self[:] if self._whole is None else self._whole

    @cached_property
    def kind_tables(self) -> "dict[str, Table]":
        """A table for each of the `kinds`, by its letter. Their period is the common one."""
        if (kinds := self.kinds) is None:
            return {}
        period = self.period and kinds.common_period
        return {
            kind: Table(self.game, kinds.row(kind), period, checked=self.checked)
            for kind in self.game.table_kinds
        }

    @property
    def noun(self) -> str:
        return self.source.noun

    def marked(self, checked: bool) -> Self:
        table = copy(self)
        table.checked, table.period = checked, marked(self.period, checked)
        vars(table).pop("kind_tables", None)  # Those that were cached have the old mark.
        return table

    def table(self, bounds: tuple[int, ...] = (0,)) -> "Table":
        return self

    def at_hand(self) -> dict[int, "Table"]:
        return {0: self}

    def figures(self) -> dict[str, Any]:
        return {}

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def reach(self) -> Reach:
        return Reach(self.noun, self.bounds, self.dtype.itemsize, self.source.is_replayed)

    @property
    def upto(self) -> Any:
        """The last heap, or with several axes a tuple of the last piles."""
        return self.bounds[0] if self.ndim == 1 else self.bounds

    def holds(self, bounds: tuple[int, ...]) -> bool:
        """Whether every cell up to `bounds` is in `values`."""
        return all(wanted <= last for wanted, last in zip(bounds, self.bounds, strict=True))

    def covers(self, bounds: tuple[int, ...]) -> bool:
        """Whether every cell up to `bounds` is known, if only through the period."""
        if self.ndim == 1:
            return self.period is not None or bounds[0] <= self.bounds[0]
        return self.holds(bounds)

    def pieces(self, heaps: range, rest: tuple[int, ...] = ()) -> Iterator[tuple[int, Values]]:
        """Consecutive `heaps` in pieces that fit in memory: each one's first heap and values.

        In a grid they are places along the first axis, and `rest` may cut the other axes short.
        """
        step = max(PIECE // math.prod(rest or self.shape[1:]), 1)
        for first in heaps[::step]:
            yield first, self[slice(first, min(first + step, heaps.stop)), *map(slice, rest)]

    def present(self, values: Values) -> Values:
        """`values`, without those that mark no position."""
        return values if self.invalid is None else values[values != self.invalid]

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(piece for _, piece in self.pieces(range(len(self))))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Values:
        return np.array(self.values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:  # So `table += 1` reaches the read-only array, which refuses it.
            options["out"] = tuple(map(_as_array, options["out"]))
        if "where" in options:
            options["where"] = _as_array(options["where"])
        return getattr(ufunc, method)(*map(_as_array, inputs), **options)

    def __repr__(self) -> str:
        return f"<Table of {self.game} up to {self.upto}, {self.period or 'no period proved'}>"

    def __str__(self) -> str:
        if self.ndim == 1 and self.game.by_heap:
            extent = f"heaps 0 to {self.upto:,}"
        else:
            extent = f"positions up to {self.game.bounds_text(self.bounds)}"
        place = f" are in {self.path}" if self.path else ""
        proof = f"\nProved: {self.period}." if self.period else ""
        return f"{self.game}: {extent}{place}{unchecked_note(self.checked)}{proof}"

    def _repr_html_(self) -> str:
        # A shared notebook must not show the user's paths.
        text = str(self).replace(f" are in {self.path}", "")
        return corner_html(text, self.shape, self.__getitem__, self.invalid)

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each cell: its heap or piles, and its value."""
        return cells_frame(self.values, self.kind.name, self.invalid)

    # One cell of a table of chances is a float, although its type says int.
    @overload
    def __getitem__(self, index: _Place | tuple[_Place, ...]) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, index: object) -> Values: ...
    def __getitem__(self, index: Any) -> Any:
        if type(index) is not int and _is_selection(index):
            try:
                return np.asarray(self.values)[index]
            except IndexError as error:
                raise BadInput(f"That index does not fit the table: {error}.") from error
        if self.ndim > 1:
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
        """The value of `heap`. It skips the checks of indexing, so give an int of 0 or more."""
        if heap < self.shape[0]:
            return self.source.item(heap)
        folded, gain = self._proof(heap).fold(heap)
        return self.source.item(folded) + gain

    def values_at(self, heaps: range) -> Values:
        """The values of `heaps`. It skips the checks of slicing, so give some, and none below 0."""
        if heaps.step == 1 and heaps.stop <= self.shape[0]:
            return self.source.read(heaps.start, heaps.stop)
        return self._range(heaps)

    def _range(self, heaps: range) -> Values:
        if not heaps:
            return np.empty(0, self.dtype)
        last = max(heaps[0], heaps[-1])
        period = None if last < len(self) else self._proof(last)
        if heaps[MAX_SLICE:] and (period or not self.source.is_stored):
            raise TooLarge(f"A slice may hold {MAX_SLICE:,} values. Read the range in pieces.")
        if period is None and heaps.step == 1:
            return self.source.read(heaps.start, heaps.stop)
        if period is None and abs(heaps.step) <= len(self):
            return self.source.select((_as_slice(heaps),))
        if period and heaps.step == 1 and not period.saltus:
            return self._repeated(heaps, period)
        if max(last, abs(heaps.step)) > _LARGEST_INDEX:
            return self._many(np.array(list(heaps), object))
        return self._many(heaps.start + heaps.step * np.arange(len(heaps)))

    def _repeated(self, heaps: range, period: Period) -> Values:
        """Read the preperiod and one turn of the period, and repeat the turn."""
        first = max(heaps.start, period.preperiod)
        count, (start, _) = heaps.stop - first, period.fold(first)
        end, stop = period.preperiod + period.period, start + min(count, period.period)
        spans = (
            (heaps.start, first),
            (start, min(stop, end)),
            (period.preperiod, stop - period.period),
        )
        pieces = [self.source.read(*span) for span in spans if span[0] < span[1]]
        head = pieces[: first > heaps.start]
        turn = np.concatenate(pieces[len(head) :])
        return np.concatenate([*head, np.tile(turn, -(-count // len(turn)))[:count]])

    def _many(self, heaps: Values) -> Values:
        last = int(heaps.max(initial=0))
        if last < len(self):
            return self.source.take((heaps.astype(np.intp, copy=False),))
        period = self._proof(last)
        fits = last * max(period.saltus, 1) < _LARGEST_INDEX // 2
        heaps = heaps.astype(np.int64 if fits else object, copy=False)
        folded, gain = period.fold(np.maximum(heaps, period.preperiod))
        values = self.source.take((np.minimum(heaps, folded).astype(np.intp, copy=False),))
        return values.astype(heaps.dtype) + gain if period.saltus else values

    def _cell(self, index: tuple[Any, ...]) -> Any:
        if len(index) > self.ndim:
            raise BadInput(f"This table has {self.ndim} axes, not {len(index)}.")
        checked: list[Any] = []
        needed = list(self.bounds)
        for axis, part in enumerate(index):
            if isinstance(part, slice):
                piles = _as_range(part, self.shape[axis])
                last = max(piles[0], piles[-1]) if piles else 0
                part = _as_slice(piles)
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
            raise self._not_known(tuple(needed))
        try:
            cells = self.source.select(tuple(checked))
        except IndexError as error:
            raise BadInput("The arrays of piles differ in shape. Give them one length.") from error
        return cells if cells.ndim else cells.item()

    def _proof(self, heap: int) -> Period:
        if self.period is None:
            raise self._not_known((heap,))
        return self.period

    def _not_known(self, bounds: tuple[int, ...]) -> NotKnown:
        store = self.path and self.path.parents[1 if self.source.is_in_subfolder else 0]
        return not_known(self.game, bounds, store, self.reach)


# Gives a table that covers the bounds, or raises NotKnown.
TableFinder: TypeAlias = Callable[[Game, tuple[int, ...]], Table]


def _as_array(operand: Any) -> Any:
    return np.asarray(operand.values) if isinstance(operand, Table) else operand


def _as_slice(heaps: range) -> slice:
    return slice(heaps.start, heaps.stop if heaps.stop >= 0 else None, heaps.step)


def _is_selection(index: Any) -> bool:
    """Whether `index` picks among the stored cells as only NumPy can, as `table > 3` does."""
    parts = index if isinstance(index, tuple) else (index,)
    is_mask = (isinstance(part, np.ndarray) and part.ndim and part.dtype == bool for part in parts)
    return any(is_mask) or any(part is Ellipsis for part in parts)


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
