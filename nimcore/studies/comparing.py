"""The first heap at which a game parts from another game, or from a file of values."""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import Progress
from nimcore.base.sizes import Size
from nimcore.base.textfiles import File, file_name
from nimcore.engine.supply import Supply, check_range, check_sequence, last_heap
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Location
from nimcore.studies.valuefiles import ABSENT, read_values
from nimcore.values.tables import Table

DEFAULT_UPTO = 1 << 16
MAX_SHIFT = 64
# Fewer values than this agree under some shift by chance.
_LEAST_OVERLAP = 12
_FIRST_PIECE, _LARGEST_PIECE = 1 << 10, 1 << 20

# Heaps and their values, in ascending pieces.
Pieces: TypeAlias = Callable[[], Iterator[tuple[Values, Values]]]


@dataclass(frozen=True)
class Comparison:
    """How `other` agrees with `game` on heaps `first` to `upto`.

    `value` and `other_value` are those at the first difference. If they differ, but the other's
    heap n has the game's value at n + k throughout, `shift` is k.
    """

    game: str
    other: str
    equal: bool
    first_difference: int | None
    value: int | None
    other_value: int | None
    shift: int | None
    first: int
    upto: int

    def record(self) -> dict[str, Any]:
        return dict(vars(self))


class _Values:
    """A game's values, computed only as far as they are asked for."""

    def __init__(self, game: Game, supply: Supply) -> None:
        check_sequence(game)
        self.game, self._supply = game, supply
        self._table: Table | None = None
        self.furthest = 0  # the last heap that will be wanted if all goes well

    def at(self, heaps: Values) -> Values:
        last = int(heaps[-1])
        if self._table is None or not self._table.covers((last,)):
            # Far ahead, since each extension writes the stored table anew.
            reach = max(last, min(4 * len(self._table or ()), self.furthest))
            self._table = self._supply.computed(self.game, (reach,))
        values: Values = self._table[heaps]
        if values.dtype != object:
            values = values.astype(np.int64)
        invalid = self._table.invalid
        return values if invalid is None else np.where(values == invalid, ABSENT, values)


def compare(
    game: str | Game,
    other: File | Game,
    upto: Size | None = None,
    threads: int | None = None,
    *,
    store: Location = None,
    progress: Progress | None = None,
) -> Comparison:
    """Compare with another game on heaps 0 to `upto`, or with all the values in a file.

    Text that names both a game and a file is the game. A list without heaps may start at heap
    0 or at heap 1.
    """
    supply = Supply(store, threads, progress)
    ours = _Values(parse_game(game), supply)
    last = None if upto is None else last_heap(upto)
    rival = _game_or_none(other)
    if rival is None:
        assert not isinstance(other, Game)
        return _with_file(ours, other, last)
    if rival.value_kind is not ours.game.value_kind:
        raise BadInput(
            f"{ours.game} has {ours.game.dataset} values and {rival} has {rival.dataset} values. "
            "Compare two games of one kind."
        )
    theirs = _Values(rival, supply)
    stop = 1 + (DEFAULT_UPTO if last is None else last)
    ours.furthest = theirs.furthest = stop - 1
    check_range(range(stop))

    def pieces() -> Iterator[tuple[Values, Values]]:
        for part in _growing(stop):
            heaps = np.arange(part.start, part.stop)
            yield heaps, theirs.at(heaps)

    return _with_shift(ours, pieces, _compared(ours, rival.spec, pieces, 0, stop - 1), stop)


def _game_or_none(other: File | Game) -> Game | None:
    if isinstance(other, os.PathLike) or (isinstance(other, str) and other == "-"):
        return None
    try:
        return parse_game(other)
    except BadInput as error:
        if not isinstance(other, str):
            raise
        if os.path.exists(os.path.expanduser(other)):
            return None
        raise BadInput(f"{error} No file has that name either.") from None


def _with_file(ours: _Values, file: File, last: int | None) -> Comparison:
    listed, values = read_values(file)
    starts = [range(first, first + len(values)) for first in (0, 1)]
    readings = []
    for heaps in starts if listed is None else [listed]:
        count = len(heaps) if last is None else bisect_right(heaps, last)
        if count:
            pieces = _listed(heaps[:count], values[:count])
            found = _compared(ours, file_name(file), pieces, heaps[0], heaps[count - 1])
            readings.append((found, pieces, count))
            if found.equal:
                return found
    if not readings:
        raise BadInput(f"{file_name(file)} starts past heap {last}. Raise --upto.")
    # Of a list's two readings, the one that agrees for longer is the one that was meant.
    found, pieces, count = max(
        readings, key=lambda reading: (reading[0].first_difference or 0) - reading[0].first
    )
    return _with_shift(ours, pieces, found, count)


def _listed(heaps: Sequence[int], values: Sequence[int]) -> Pieces:
    places, numbers = (
        np.array(column, np.int64 if max(column) < 1 << 62 else object)
        for column in (heaps, values)
    )
    return lambda: ((places[part], numbers[part]) for part in _growing(len(places)))


def _growing(count: int) -> Iterator[slice]:
    """Short slices first, so that an early difference is found without a long table."""
    start = 0
    while start < count:
        stop = min(start + min(max(3 * start, _FIRST_PIECE), _LARGEST_PIECE), count)
        yield slice(start, stop)
        start = stop


def _compared(ours: _Values, name: str, pieces: Pieces, first: int, upto: int) -> Comparison:
    same = Comparison(ours.game.spec, name, True, None, None, None, None, first, upto)
    for heaps, theirs in pieces():
        values = ours.at(heaps)
        if len(differences := np.flatnonzero(values != theirs)):
            at = differences[0]
            value, other_value = (None if v[at] == ABSENT else int(v[at]) for v in (values, theirs))
            return replace(
                same,
                equal=False,
                first_difference=int(heaps[at]),
                value=value,
                other_value=other_value,
            )
    return same


def _with_shift(ours: _Values, pieces: Pieces, found: Comparison, count: int) -> Comparison:
    if found.equal:
        return found
    reach = min(MAX_SHIFT, count - _LEAST_OVERLAP)
    for shift in sorted(range(-reach, reach + 1), key=lambda shift: (abs(shift), -shift)):
        if shift and all(_agrees(ours, heaps + shift, theirs) for heaps, theirs in pieces()):
            return replace(found, shift=shift)
    return found


def _agrees(ours: _Values, heaps: Values, theirs: Values) -> bool:
    """A cousin that starts earlier than heap 0 does so with zeros."""
    early = int(np.searchsorted(heaps, 0))
    if theirs[:early].any():
        return False
    # The head rules out most shifts before any value past the table is needed.
    ends = (end for end in (early + _LEAST_OVERLAP, len(heaps)) if early < len(heaps))
    return all(np.array_equal(ours.at(heaps[early:end]), theirs[early:end]) for end in ends)
