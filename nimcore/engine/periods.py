"""Seeking a game's period in the store, and saying why none is proved."""

from typing import NamedTuple

from nimcore.base.jobs import Job, Progress
from nimcore.base.machine import thread_count
from nimcore.base.sizes import Size
from nimcore.engine.computing import compute_until_proved, tidy
from nimcore.engine.limits import fits
from nimcore.engine.quotients import patient_quotient
from nimcore.engine.supply import Supply, check_sequence
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.games.misere import can_be_solved
from nimcore.storage.folder import Location
from nimcore.theory.appearances import apparent_period
from nimcore.theory.periods import Period
from nimcore.theory.proofs import find_period, has_theorem
from nimcore.values.advice import command

DEFAULT_PERIOD_UPTO = 1 << 20
# `period` may search for this many seconds before it refuses a bound too large for memory.
_MOMENT = 0.3
# A saltus that no theorem proves is looked for in this many values.
_LOOKED_AT = 1 << 20
# If this many times its preperiod and period do not prove a saltus, it needs another theorem.
_AMPLE = 64


class Finding(NamedTuple):
    """A proved period, or else the `reason` why there is none."""

    period: Period | None
    reason: str = ""


def period(
    game: str | Game,
    upto: Size = DEFAULT_PERIOD_UPTO,
    threads: int | None = None,
    *,
    store: Location = None,
    time: float | str | None = None,
    progress: Progress | None = None,
) -> Period | None:
    """Compute into the store until a period is proved; None if heap `upto` or `time` comes first.

    A stored proof, a hunt's included, is reported whatever `upto` is.
    """
    return seek_period(parse_game(game), upto, threads, store, time, progress).period


def seek_period(
    game: Game,
    upto: Size,
    threads: int | None,
    store: Location,
    time: float | str | None,
    progress: Progress | None,
) -> Finding:
    bounds, threads = game.bounds(upto), thread_count(threads)
    supply, job = Supply(store), Job(progress, time)
    if len(bounds) > 1:
        raise BadInput(
            "A period belongs to single heaps.",
            "Give a heap game and one bound, such as 2^20. For a row of two piles, `conjecture` "
            "tells what it seems to do.",
        )
    if can_be_solved(game) and not has_theorem(game):
        quotient = patient_quotient(game, bounds[0], supply.folder, job)
        return Finding(quotient.outcome_period, f"no period is proved by heap {quotient.upto:,}.")
    if not game.by_heap or not has_theorem(game):
        reason = "no period is proved, since nimcore has no theorem for this game."
        return Finding(None, reason + _conjecture_advice(game, supply))
    found = _stored_or_computed(game, bounds, supply, threads, job, has_deadline=time is not None)
    return Finding(found, "" if found else _shortfall(game, bounds, supply))


def _stored_or_computed(
    game: Game, bounds: tuple[int, ...], supply: Supply, threads: int, job: Job, has_deadline: bool
) -> Period | None:
    known = supply.known(game)
    # An older release may have lacked the theorem by which a stored table proves its period.
    if known is not None and (known.period or known.holds(bounds)):
        is_settled = known.period or known.source.is_replayed or not find_period(game, known.values)
        if is_settled:
            tidy(supply.folder, known)
            return known.period
    if is_endless := not has_deadline and not fits(game, bounds):
        job.seconds = _MOMENT
    found = compute_until_proved(game, bounds[0], supply.folder, threads, job)
    if is_endless and found is None:
        other = ", or use `nimcore hunt`, which keeps few values" if game.splitting_code else ""
        raise TooLarge(
            f"No period of {game} was proved in a moment, and a table that far would not fit in "
            "memory.",
            f"Lower --upto, or give --time{other}.",
        )
    return found


def _shortfall(game: Game, bounds: tuple[int, ...], supply: Supply) -> str:
    known = supply.known(game)
    assert known is not None
    seen = None
    if game.has_saltus_theorem:
        seen = apparent_period(known[: min(len(known), _LOOKED_AT)])
    if seen and seen.saltus and len(known) > _AMPLE * (seen.preperiod + seen.period):
        advice = (
            f"It seems to have period {seen.period} and saltus {seen.saltus}, but nimcore's "
            f"theorems do not prove that.{_conjecture_advice(game, supply)}"
        )
    elif known.holds(bounds):
        advice = "A larger --upto may prove one."
    else:
        advice = "Time ran out. Run again to go on."
    return f"no period is proved by heap {known.upto:,}. {advice}"


def _conjecture_advice(game: Game, supply: Supply) -> str:
    # A table that is computed whole may be filled by search, which is slow.
    upto = 1000 if game.by_heap else 30
    try:
        check_sequence(game)
        game.bounds(upto)
    except BadInput:
        return ""
    line = command("conjecture", game, "--upto", upto, store=supply.folder.path)
    return f" To see what its values seem to do, run: {line}"
