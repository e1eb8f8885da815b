import sys
from typing import TYPE_CHECKING, Any

import click

import nimcore
from nimcore.cli import options, statuses
from nimcore.cli.output import emit, progress_bar
from nimcore.render.records import period_record

if TYPE_CHECKING:
    from nimcore.games import Game

_LOOKED_AT = 1 << 20
# A saltus that this many times its preperiod and period do not prove needs another theorem.
_AMPLE = 64


@click.command("period")
@options.game
@options.upto("Give up at this heap.", default="2^20")
@options.threads
@options.time
@options.store
@options.output_format()
def command(game: str, store: str | None, form: str, **given: Any) -> None:
    """Compute until a period is proved.

    The period and the preperiod are the least ones. The exit status is 3 if none is proved. A
    finite subtraction game also gets the period of its outcomes, which can be shorter. In
    misère play it is the period of the single heaps' outcomes.

    \b
    Example:
      nimcore period kayles
      nimcore period 0.56 --upto 2^22
    """
    from nimcore.games.misere import can_be_solved
    from nimcore.studies.outcomes import stored_outcome_period
    from nimcore.theory.proofs import has_theorem

    rules = nimcore.game(game)
    with progress_bar(rules.spec) as progress:
        found = nimcore.period(rules, store=store, progress=progress, **given)
    if found:
        text = f"{rules}: {found}"
    elif can_be_solved(rules) and not has_theorem(rules):
        reached = nimcore.Store(store).find_quotient(rules)
        text = f"{rules}: no period is proved by heap {reached.upto if reached else 0:,}."
    elif has_theorem(rules):
        text = f"{rules}: {_no_period(rules, given['upto'], store)}"
    else:
        text = f"{rules}: no period is proved, since nimcore has no theorem for this game."
        text += _conjecture_advice(rules, store)
    record = period_record(rules.spec, found)
    if rules.is_finite_subtraction:
        outcomes = stored_outcome_period(rules, store)
        record["outcome_preperiod"] = outcomes.preperiod if outcomes else None
        record["outcome_period"] = outcomes.period if outcomes else None
        text += f"\nOutcomes: {outcomes}" if outcomes else ""
    emit(form, record, text)
    if not found:
        sys.exit(statuses.NOT_KNOWN)


def _conjecture_advice(game: "Game", store: str | None) -> str:
    from nimcore.engine.supply import check_sequence
    from nimcore.values.advice import command

    # A table that is computed whole may be searched for, which is slow.
    upto = 1000 if game.by_heap else 30
    try:
        check_sequence(game)
        game.bounds(upto)
    except nimcore.BadInput:
        return ""
    line = command("conjecture", game, "--upto", upto, store=nimcore.Store(store).path)
    return f" To see what its values seem to do, run: {line}"


def _no_period(game: "Game", upto: str, store: str | None) -> str:
    from nimcore.engine.supply import Supply
    from nimcore.theory.appearances import apparent_period

    known = max(Supply(store).sequences(game), key=len)
    seen = (
        apparent_period(known[: min(len(known), _LOOKED_AT)]) if game.has_saltus_theorem else None
    )
    if seen and seen.saltus and len(known) > _AMPLE * (seen.preperiod + seen.period):
        advice = (
            f"It seems to have period {seen.period} and saltus {seen.saltus}, but nimcore's "
            f"theorems do not prove that.{_conjecture_advice(game, store)}"
        )
    elif known.holds(game.bounds(upto)):
        advice = "A larger --upto may prove one."
    else:
        advice = "Time ran out. Run again to go on."
    return f"no period is proved by heap {known.upto:,}. {advice}"
