"""One task of a survey: the games that share a sequence, computed once.

A row depends on its game and the survey's bound alone: not on the store, on the other games of
its class, or on where and how fast it was computed.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nimcore.engine.grids import grid_table
from nimcore.engine.runs import Progress, Run
from nimcore.errors import NimcoreError
from nimcore.games import Game
from nimcore.games.families.octal import Octal
from nimcore.studies.counting import take_census
from nimcore.studies.cousins import representative, standard_form
from nimcore.studies.outcomes import period_of_outcomes
from nimcore.studies.sequences import check_sequence
from nimcore.surveys.rows import Row, sample_heaps
from nimcore.theory.proofs import find_period, has_theorem
from nimcore.values.tables import Table


class GameClass(NamedTuple):
    """Each member's sequence is that of `game`, after as many zeros as its shift."""

    game: Game
    shifts: dict[Game, int]

    def failed(self, error: BaseException) -> list[Row]:
        is_ours = isinstance(error, NimcoreError)
        message = str(error) if is_ours else f"{type(error).__name__}: {error}"
        return [Row(member.spec, error=" ".join(message.split())) for member in self.shifts]


def classes_of(games: Iterable[Game]) -> list[GameClass]:
    shifts: dict[Game, dict[Game, int]] = {}
    for game in games:
        chosen, shift = representative(game)
        shifts.setdefault(chosen, {})[game] = shift
    return [GameClass(*found) for found in shifts.items()]


def survey_class(
    games: GameClass, upto: int, threads: int = 1, progress: Progress | None = None
) -> list[Row]:
    """The members' rows. No file is read or written, and a failure is a row too."""
    try:
        check_sequence(games.game)
        (last,) = games.game.bounds(upto)
        shared = _computed(games.game, last, threads, progress)
        return [_row(_own_table(shared, *member, last)) for member in games.shifts.items()]
    except Exception as error:  # a user's rules may raise anything
        return games.failed(error)


def _computed(game: Game, upto: int, threads: int, progress: Progress | None) -> Table:
    if not game.by_heap:
        return grid_table(game, (upto,), progress)
    run = Run(game, threads)
    run.extend(upto, until_proved=True, progress=progress)
    run.prove()
    return run.table()


def _own_table(shared: Table, game: Game, shift: int, upto: int) -> Table:
    """The member's table, ending with its proof, which its own theorem must give by `upto`."""
    values, period = shared.values, shared.period
    if game != shared.game:
        needed = period and game.proof_length(period.preperiod + shift, period.period)
        count = min(needed or upto + 1, upto + 1)
        values = np.concatenate([np.zeros(shift, values.dtype), shared[:count]])[:count]
        period = find_period(game, values)
    if period and not period.saltus:
        values = values[: game.proof_length(period.preperiod, period.period)]
    return Table(game, values, period, invalid=shared.invalid)


def _row(table: Table) -> Row:
    game, period = table.game, table.period
    census = take_census(table, table.upto)
    mask, outcomes = census.mask, period_of_outcomes(game, table.values, period)
    form = standard_form(game) if isinstance(game, Octal) else None
    sample = table.values[sample_heaps(table.upto)].tolist()
    return Row(
        game.spec,
        period is not None,
        **(vars(period) if period else {}),
        upto=table.upto,
        max=census.max,
        max_at=census.max_at,
        **(mask._asdict() if mask else {}),
        last_rare=census.last_rare,
        standard=form.standard if form else None,
        shift=form.shift if form else None,
        outcome_preperiod=outcomes.preperiod if outcomes else None,
        outcome_period=outcomes.period if outcomes else None,
        has_theorem=has_theorem(game),
        sample=tuple(None if value == table.invalid else value for value in sample),
    )
