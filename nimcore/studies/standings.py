"""How far each game has come, from what a store holds of it or of a cousin. It needs no Numba."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import tell
from nimcore.errors import StoreError
from nimcore.games import Game
from nimcore.storage.library import Library
from nimcore.studies.counting import Counts, count_hunt, count_table
from nimcore.studies.game_rows import GameRow, outcome_figures
from nimcore.theory.cousins import cousin_classes, representative, shifted
from nimcore.theory.periods import Period, marked, period_figures
from nimcore.values.holdings import Holding
from nimcore.values.hunts import Hunt
from nimcore.values.sources import Source, take_in_order
from nimcore.values.tables import PIECE, Table


@dataclass(frozen=True)
class Standing(GameRow):
    """One game. The figures are those of `stats`, and the depth is over heaps 1 to `depth_upto`.

    `source` is table, hunt or quotient, and belongs to the cousin `via` if there is one. A game of
    which nothing is known has no `upto`. Only a hunt has the `seconds` of all its runs, and its
    latest `rate` in heaps a second. In misère play the period is the quotient's, if that is
    solved, and `outcome_period` is that of the single heaps' outcomes.
    """

    outcome_preperiod: int | None = None
    outcome_period: int | None = None
    zeros: int | None = None
    depth: int | None = None
    depth_upto: int | None = None
    source: str | None = None
    via: str | None = None
    seconds: float | None = None
    rate: int | None = None
    checked: bool = True

    columns = (
        *("game", "upto", "proved", "preperiod", "period", "saltus"),
        *("outcome_preperiod", "outcome_period", "max", "max_at", "zeros"),
        *("mask", "by_parity", "rare", "last_rare", "depth", "depth_upto", "source", "via"),
        *("seconds", "rate", "checked", "error"),
    )


class Known(NamedTuple):
    """A game's longest sequence. Heap n of `held` is heap n + `shift` of the game."""

    game: Game
    held: Holding
    shift: int
    period: Period | None
    # In misère play this is the period of the quotient, or else again that of the outcomes.
    misere_period: Period | None = None

    @property
    def upto(self) -> int:
        return self.held.bounds[0] + self.shift

    def at_hand(self) -> Table:
        """The game's values, as far as they take no replay."""
        table = self.held.at_hand()[0]
        period = None if self.held.table().source.is_replayed else self.period
        source = _Shifted(table, self.shift) if self.shift else table.source
        return Table(self.game, source, period, invalid=table.invalid)


class Cousins:
    """The stored games, by the sequence that they share."""

    def __init__(self, stored: Iterable[Game]) -> None:
        self._classes = cousin_classes(stored)

    def of(self, game: Game) -> dict[Game, int]:
        """The game and its stored cousins, each with how many more zeros `game` starts with."""
        chosen, zeros = representative(game)
        others = self._classes.get(chosen, {})
        return {game: 0} | {other: zeros - theirs for other, theirs in others.items()}


def best_known(game: Game, cousins: Cousins, library: Library) -> Known | None:
    """What the store has of the game itself if that is proved, and else of its best cousin."""
    found, fault = [], None
    for cousin, shift in cousins.of(game).items():
        try:
            holdings = library.holdings(cousin, for_sums=True)
        except StoreError as error:
            fault = fault or error
            continue
        if not holdings or (longest := max(holdings, key=attrgetter("upto"))).upto + shift < 0:
            continue
        proof = next((held for held in holdings if held.period), None)
        period = _period(proof.table(), shift) if proof else None
        misere_period = proof.period if proof and game.is_misere else None
        found.append(Known(game, longest, shift, period, misere_period))
        if cousin == game and proof:
            break
    if fault and not found:
        raise fault
    if fault:
        tell(fault)
    return max(found, key=lambda known: (bool(known.period), known.upto), default=None)


def standing(
    game: Game,
    cousins: Cousins,
    library: Library,
    finish: Callable[[Standing, Known], Standing] = lambda row, _: row,
) -> Standing:
    """`finish` may add to the row of a game that is known."""
    try:
        known = best_known(game, cousins, library)
        return Standing(game.spec) if known is None else finish(_figures(known), known)
    except StoreError as error:
        return Standing(game.spec, error=str(error))


def _figures(known: Known) -> Standing:
    game, stored, period = known.game, known.held.table(), known.period
    figures: dict[str, Any] = {}
    facts = known.held.figures()
    if period and known.misere_period:
        figures, period = outcome_figures(period), known.misere_period
    if game.value_kind.cell == "u":
        key = "counts", known.shift  # Cousins with one shift have the same values and splits.
        counts, zeros = stored.memo[key] = stored.memo.get(key) or _count(known)
        if counts.space and not counts.space.mask:
            counts = replace(counts, space=None)
        figures |= counts.figures() | {"zeros": zeros}
    return Standing(
        game.spec,
        known.upto,
        checked=stored.checked and (period is None or period.checked),
        **period_figures(period),
        **figures,
        seconds=facts.get("seconds"),
        rate=facts.get("rate"),
        source=stored.noun,
        via=None if stored.game == game else stored.game.spec,
    )


def _count(known: Known) -> tuple[Counts, int]:
    """The counts of the values, and the number of zeros."""
    hunt, table, shift = known.held, known.at_hand(), known.shift
    if not isinstance(hunt, Hunt) or hunt.front is None:
        counts = count_table(table, known.upto)
        if counts.by_parity is not None:
            return counts, int(counts.by_parity[0].sum())
        pieces = table.pieces(range(1, len(table)))
        return counts, sum(int(np.count_nonzero(values == 0)) for _, values in pieces)
    counts, code = count_hunt(hunt, hunt.upto), known.game.splitting_code
    if hunt.game != known.game and code:
        # Only the first zeros differ, and no heap past the prefix is rare.
        space = hunt.space._replace(split=min(code.splits, default=0))
        rare = space.rare_heaps(table[: min(hunt.last_rare + 2 * abs(shift) + 1, len(table))])
        last_rare = int(rare[-1]) if len(rare) else None
        counts = Counts(hunt.max, max(hunt.max_at + shift, 1), None, space, len(rare), last_rare)
    return counts, int(hunt.histogram[0]) + shift


def _period(proof: Table, shift: int) -> Period | None:
    """The period of a cousin with `shift` more zeros in front, which may belong to the period."""
    assert proof.period is not None
    start, length = max(proof.period.preperiod + shift, 0), proof.period.period
    if not shift:
        return proof.period
    while 0 < start <= shift and proof[max(start - 1 + length - shift, 0)] == 0:
        start -= 1
    return marked(Period(start, length), proof.checked)


class _Shifted(Source):
    """A table's values, with `shift` more zeros in front, or fewer if that is negative."""

    def __init__(self, table: Table, shift: int) -> None:
        self.shape, self.dtype = (table.shape[0] + shift,), table.dtype
        self._table, self._shift = table, shift

    def read(self, start: int, stop: int) -> Values:
        return shifted(self._table, range(start, stop), self._shift)

    def take(self, cells: tuple[Values, ...]) -> Values:
        return take_in_order(self.read, cells[0], self.dtype, PIECE)
