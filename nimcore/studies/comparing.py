"""The first position at which a game parts from another game, or from a file."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.displays import Displayed, unchecked_mark, unchecked_note
from nimcore.base.jobs import Progress, tell
from nimcore.base.sizes import Sizes, sizes
from nimcore.engine.supply import Supply, check_range, check_sequence, last_heap
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Location
from nimcore.studies.lookalikes import is_nearly_right, lookalike
from nimcore.studies.readings import (
    LISTS,
    Bounds,
    Reading,
    grid_readings,
    is_guessed_pairs,
    sequence_readings,
    table_reading,
)
from nimcore.studies.trials import Referee, Trial, probed_bounds
from nimcore.textfiles import File, file_name
from nimcore.textfiles.grid_files import ARRAY_SUFFIXES, array_in, grid_in, says_losing
from nimcore.textfiles.lines import text_pieces
from nimcore.textfiles.listed_values import ABSENT, ListedValues, growing
from nimcore.textfiles.value_files import values_in
from nimcore.values.tables import Table

DEFAULT_UPTO = 1 << 16
MAX_SHIFT = 64
# Fewer values than this agree under some shift by chance.
_LEAST_OVERLAP = 12

# A call gives heaps and their values in ascending pieces, from the start each time.
Pieces: TypeAlias = Callable[[], Iterator[tuple[Values, Values]]]


@dataclass(frozen=True)
class Comparison(Displayed):
    """How `other` agrees with `game` on heaps `first` to `upto`.

    `value` and `other_value` are those at the first difference. If they differ, but the other's
    heap n has the game's value at n + k throughout, `shift` is k. `compared` counts the heaps,
    up to the first difference.

    For a table of several piles or a list of losses, `reading` says how the file was taken, and a
    tuple of piles stands for each heap. The values of a list are outcomes: 1 for a win.
    """

    game: str
    other: str
    equal: bool
    first_difference: int | Bounds | None
    value: int | None
    other_value: int | None
    shift: int | None
    first: int | Bounds
    upto: int | Bounds
    compared: int = 0
    reading: str | None = None
    checked: bool = True

    def record(self) -> dict[str, Any]:
        record = dict(vars(self))
        return record | unchecked_mark(record.pop("checked"))

    def __str__(self) -> str:
        both = f"{self.game} and {self.other}{unchecked_note(self.checked)}"
        ours, theirs = ("no value" if v is None else v for v in (self.value, self.other_value))
        if self.reading or isinstance(self.first, tuple) or isinstance(self.upto, tuple):
            how = f" {self.other} is read as {self.reading}." if self.reading else ""
            if self.equal:
                extent = f"{self.compared:,} positions, up to {_text(self.upto)}"
                return f"{both} agree on {extent}.{how}"
            if self.reading in LISTS:
                ours, theirs = ("a win", "a loss") if self.value else ("a loss", "a win")
            where = _text(self.first_difference)
            return f"{both} first differ at {where}: {ours} against {theirs}.{how}"
        start = f" {self.other} starts at heap {self.first:,}." if self.first else ""
        heaps = "1 heap" if self.compared == 1 else f"{self.compared:,} heaps"
        if self.equal and self.compared <= self.upto - self.first:
            return f"{both} agree on the {heaps} listed, between {self.first:,} and {self.upto:,}."
        if self.equal:
            return f"{both} agree on heaps {self.first:,} to {self.upto:,} ({heaps}).{start}"
        text = (
            f"{both} first differ at heap {self.first_difference:,}: {ours} against {theirs}. "
            f"That is after comparing {heaps}.{start}"
        )
        if self.shift:
            moved = f"n {'+' if self.shift > 0 else '-'} {abs(self.shift)}"
            text += (
                f"\nThey are shifted cousins as far as compared: "
                f"heap n of {self.other} has the value of heap {moved} of {self.game}."
            )
        return text


def _text(position: int | Bounds | None) -> str:
    return ",".join(map(str, position)) if isinstance(position, tuple) else f"heap {position:,}"


class _Values:
    """A game's values, computed only as far as they are asked for."""

    def __init__(self, game: Game, supply: Supply) -> None:
        check_sequence(game)
        self.game, self._supply = game, supply
        self._table: Table | None = None
        self.furthest = 0  # This is the last heap that is wanted, unless a difference comes first.

    def at(self, heaps: Values) -> Values:
        last = int(heaps[-1])
        if self._table is None or not self._table.covers((last,)):
            # Compute far ahead, since each extension writes the stored table anew.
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
    upto: Sizes | None = None,
    threads: int | None = None,
    *,
    store: Location = None,
    progress: Progress | None = None,
) -> Comparison:
    """Compare with another game up to the heap or piles `upto`, or with all of a file.

    Text that names both a game and a file is the game. A file may hold values by heap, a table of
    several piles, or the losing positions. One that plainly lists something else, such as a
    histogram, is refused.
    """
    game, supply = parse_game(game), Supply(store, threads, progress)
    found = _comparison(game, other, upto, supply)
    return replace(found, checked=supply.checked)


def _comparison(game: Game, other: File | Game, upto: Sizes | None, supply: Supply) -> Comparison:
    bounds = None if upto is None else sizes(upto, "bound")
    if game.value_kind.cell == "f":
        check_sequence(game)
    referee = Referee(game, supply, bounds)
    by_heap = len(bounds or ()) < 2 and len(game.bounds(1)) == 1
    ours = _Values(game, supply) if by_heap else None
    last = last_heap(bounds) if bounds is not None and by_heap else None
    rival = _game_or_none(other)
    if rival is None:
        assert not isinstance(other, Game)
        return _with_file(game, ours, referee, other, last)
    if rival.value_kind is not game.value_kind:
        raise BadInput(
            f"{game} has {game.value_kind.name} values and "
            f"{rival} has {rival.value_kind.name} values. "
            "Compare two games of one kind."
        )
    if ours is None:
        bounds = game.bounds_of_positions(bounds or probed_bounds(len(game.bounds(1))))
        table = supply.positions(rival, rival.bounds_of_positions(bounds))
        found = _of_trial(game, rival.spec, referee.whole(table_reading(table, len(bounds))))
        return replace(found, reading=None)
    theirs = _Values(rival, supply)
    stop = 1 + (DEFAULT_UPTO if last is None else last)
    ours.furthest = theirs.furthest = stop - 1
    check_range(range(stop))

    def pieces() -> Iterator[tuple[Values, Values]]:
        for part in growing(stop):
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


def _with_file(
    game: Game, ours: _Values | None, referee: Referee, file: File, last: int | None
) -> Comparison:
    """Values by heap are tried first, and then the other readings. `ours` are those by heap."""
    name, readings = file_name(file), list[Reading]()
    failure = BadInput(f"{name} holds no table or list of positions that {game} could have.")
    if name.lower().endswith(ARRAY_SUFFIXES):
        if trial := referee.best(grid_readings(array_in(file)), takes_any=True):
            return _of_trial(game, name, trial)
        raise failure
    text, found, seeming, failures = list(text_pieces(file)), None, None, []
    try:
        listed = values_in(text)
    except BadInput as error:
        failures.append(error)
    else:
        if ours:
            found, is_settled, seeming = _by_heap(ours, name, listed, last)
            if is_settled:
                return found
        if listed.last - listed.first + 1 == len(listed):
            terms = np.concatenate([part.values for part in listed.parts])
            readings += sequence_readings(terms, says_losing(text[0]))
    # A long file that reads as heaps and their values is no grid, and is not read again.
    if not (found and listed.is_placed and text[1:]):
        try:
            readings += grid_readings(grid := grid_in(text))
            if not ours and grid.numbers.shape[-1] > 2:
                failures.clear()  # Wide rows were never meant as heaps and their values.
        except BadInput as error:
            failures.append(error)
    if found:
        # Two equal heaps lose in any sum, so Nim's values would pass for a list of losing pairs.
        readings = [reading for reading in readings if not is_guessed_pairs(reading)]
    if trial := referee.best(readings, takes_any=not ours and not failures):
        return _of_trial(game, name, trial)
    if seeming:
        raise BadInput(f"{name} seems to hold {seeming}. Give each heap and its value.")
    if found:
        return found
    raise failures[0 if ours else -1] if failures else failure


def _of_trial(game: Game, name: str, trial: Trial) -> Comparison:
    if trial.first is None:
        raise BadInput(f"{name} lists nothing up to {_text(trial.bounds)}. Raise --upto.")
    cell, value, other_value = trial.difference or (None, None, None)
    first, upto = (piles if piles[1:] else piles[0] for piles in (trial.first, trial.bounds))
    where = None if cell is None else cell if cell[1:] else cell[0]
    difference, compared = (where, value, other_value), trial.matches + (cell is not None)
    words = trial.reading.words
    return Comparison(
        game.spec, name, cell is None, *difference, None, first, upto, compared, words
    )


def _by_heap(
    ours: _Values, name: str, whole: ListedValues, last: int | None
) -> tuple[Comparison, bool, str | None]:
    """The comparison, whether it leaves no doubt, and what else the file seems to hold."""
    tried = []
    for reading in _placings(whole):
        if listing := reading if last is None else reading.upto(last):
            ours.furthest = listing.last
            found = _compared(ours, name, listing.pieces, listing.first, listing.last)
            tried.append((found, listing, len(reading) < len(whole)))
            if found.equal:
                break
    if not tried:
        raise BadInput(f"{name} starts past heap {last}. Raise --upto.")
    # Of a list's readings, the one that agrees for longest is the one that was meant.
    found, listing, is_counted = max(tried, key=lambda one: (one[0].equal, one[0].compared))
    if is_counted:
        tell(f"{name}: its first number is taken as the count of the values.")
    found = _with_shift(ours, listing.pieces, found, len(listing))
    if found.equal or found.shift or is_nearly_right(listing, ours.at):
        return found, True, None
    seemings = (lookalike(ours.game, listing, ours.at) for _, listing, _ in tried)
    return found, False, next(filter(None, seemings), None)


def _placings(listing: ListedValues) -> list[ListedValues]:
    """Each way to give a bare list its heaps: from 0 or 1, and perhaps after a leading count."""
    if listing.is_placed:
        return [listing]
    count = len(listing) - 1
    is_counted = count > 2 and int(listing.parts[0].values[0]) in (count, count - 1)
    return [listing.starting(heap, dropped) for dropped in range(1 + is_counted) for heap in (0, 1)]


def _compared(ours: _Values, name: str, pieces: Pieces, first: int, upto: int) -> Comparison:
    spec, count = ours.game.spec, 0
    for heaps, theirs in pieces():
        values = ours.at(heaps)
        if len(differences := np.flatnonzero(values != theirs)):
            at = int(differences[0])
            value, other_value = (None if v[at] == ABSENT else int(v[at]) for v in (values, theirs))
            difference = int(heaps[at]), value, other_value
            return Comparison(spec, name, False, *difference, None, first, upto, count + at + 1)
        count += len(heaps)
    return Comparison(spec, name, True, None, None, None, None, first, upto, count)


def _with_shift(ours: _Values, pieces: Pieces, found: Comparison, count: int) -> Comparison:
    if found.equal:
        return found
    reach = min(MAX_SHIFT, count - _LEAST_OVERLAP)
    for shift in sorted(range(-reach, reach + 1), key=lambda shift: (abs(shift), -shift)):
        if shift and all(_agrees(ours, heaps + shift, theirs) for heaps, theirs in pieces()):
            return replace(found, shift=shift)
    return found


def _agrees(ours: _Values, heaps: Values, theirs: Values) -> bool:
    """Whether the game has the values `theirs` at `heaps`. Heaps below 0 count as having 0."""
    early = int(np.searchsorted(heaps, 0))
    if theirs[:early].any():
        return False
    # The first few values rule out most shifts before any value past the table is needed.
    ends = (end for end in (early + _LEAST_OVERLAP, len(heaps)) if early < len(heaps))
    return all(np.array_equal(ours.at(heaps[early:end]), theirs[early:end]) for end in ends)
