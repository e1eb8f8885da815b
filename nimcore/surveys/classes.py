"""One task of a survey: the games that share a sequence, computed once.

A row depends on its game and the survey's bound alone: not on the store, on the other games of
its class, or on where and how fast it was computed.
"""

from dataclasses import replace
from typing import NamedTuple

from nimcore.base.jobs import Job
from nimcore.engine.grids import grid_table
from nimcore.engine.quotients import QuotientRun
from nimcore.engine.runs import Run
from nimcore.engine.supply import check_sequence
from nimcore.errors import NimcoreError
from nimcore.games import Game
from nimcore.games.misere import can_be_solved, quotient_rules
from nimcore.storage.table_files import proving_length
from nimcore.studies.counting import count_table
from nimcore.studies.game_rows import outcome_figures
from nimcore.studies.outcomes import period_of_outcomes
from nimcore.surveys.rows import Row, sample_heaps
from nimcore.theory.cousins import has_cousins, shifted, standard_form
from nimcore.theory.periods import period_figures
from nimcore.theory.proofs import find_period, has_theorem
from nimcore.values.tables import Table

# A misère quotient may be infinite, so its search gets this many steps for each heap up to the
# survey's bound, or up to 2^16 if that is more. Those take half a second, and solve 0.644.
_STEPS_PER_HEAP, _FEWEST_HEAPS = 6, 1 << 16


class GameClass(NamedTuple):
    """Each member's sequence is that of `game`, after as many zeros as its shift."""

    game: Game
    shifts: dict[Game, int]

    def failed(self, error: BaseException) -> list[Row]:
        is_ours = isinstance(error, NimcoreError)
        message = str(error) if is_ours else f"{type(error).__name__}: {error}"
        return [Row(member.spec, error=" ".join(message.split())) for member in self.shifts]


def is_by_quotient(game: Game) -> bool:
    """Whether the row comes from a misère quotient. Subtraction games have a quicker kernel."""
    return quotient_rules(game) is not None and not game.by_heap


def survey_class(games: GameClass, job: Job, upto: int, threads: int) -> list[Row]:
    """The members' rows. No file is read or written."""
    game = games.game
    check_sequence(game)
    (last,) = game.bounds(upto)
    if is_by_quotient(game):
        return [_quotient_row(game, last, job)]
    if game.by_heap:
        run = Run.after(game, threads)
        run.extend(last, job, until_proved=True)
        job.watch()  # This raises if the run was cancelled, and so stopped short.
        run.prove()
    shared = run.table() if game.by_heap else grid_table(game, (last,), job)
    return [_row(_own_table(shared, *member, last)) for member in games.shifts.items()]


def _quotient_row(game: Game, upto: int, job: Job) -> Row:
    quotient = QuotientRun(game, job, _STEPS_PER_HEAP * max(upto, _FEWEST_HEAPS)).extend(upto)
    job.watch()  # This raises if the run was cancelled, and so stopped short.
    return replace(
        _row(Table(game, quotient.outcomes().values)),
        **period_figures(quotient.period),
        **outcome_figures(quotient.outcome_period),
        has_theorem=can_be_solved(game),
        order=quotient.order,
        losing=quotient.losing,
    )


def _own_table(shared: Table, game: Game, shift: int, upto: int) -> Table:
    """A member's table, made from the shared one, and cut off where its period is proved.

    The period counts only if the member's own theorem proves it by heap `upto`.
    """
    values, period = shared.values, shared.period
    if game != shared.game:
        needed = period and game.proof_length(period.preperiod + shift, period.period)
        values = shifted(shared, range(min(needed or upto + 1, upto + 1)), shift)
        period = find_period(game, values)
    if period and not period.saltus:
        values = values[: proving_length(Table(game, values, kinds=shared.kinds), period)]
    return Table(game, values, period, invalid=shared.invalid)


def _row(table: Table) -> Row:
    game, period = table.game, table.period
    form = standard_form(game) if has_cousins(game) else None
    sample = table.values[sample_heaps(table.upto)].tolist()
    return Row(
        game.spec,
        table.upto,
        **period_figures(period),
        **count_table(table, table.upto).figures(),
        **outcome_figures(period_of_outcomes(game, table.values, period)),
        standard=form.standard if form else None,
        shift=form.shift if form else None,
        has_theorem=has_theorem(game),
        sample=tuple(None if value == table.invalid else value for value in sample),
    )
