"""Every command that a message suggests is made here, so that it works as it is printed."""

import os
from contextvars import ContextVar
from pathlib import Path
from shlex import join
from typing import NamedTuple

from nimcore.base.counts import product, roughly
from nimcore.base.machine import default_store, usable_memory
from nimcore.errors import BadInput, NotKnown
from nimcore.games import Game
from nimcore.games.misere import SEARCHED_TOTAL, can_be_solved, quotient_rules
from nimcore.theory.proofs import has_theorem
from nimcore.theory.search import MAX_POSITIONS

# A command that would run for longer is not suggested.
_MOST_SECONDS = 7 * 24 * 3600
# No kernel settles more heaps in a second.
_BEST_RATE = 1e9
_MOST_FIRST_AXES = 16
# `compute` builds a misère quotient this far in seconds, if it can be built at all.
_QUOTIENT_HEAPS = 10_000
# A table of so few misère sums is asked for whole, since search may fill what no quotient does.
_FEW_SUMS = 1 << 20
# Where heaps split, so many counters lead to about 200,000 positions, which search can hold.
_FEW_COUNTERS = 40

# While a server answers, commands name its store by this alias, since strangers may read them.
store_alias: ContextVar[str | None] = ContextVar("store_alias", default=None)


class Reach(NamedTuple):
    """How far a game's table or hunt goes."""

    noun: str
    bounds: tuple[int, ...]
    cell_bytes: int
    is_replayed: bool = False


class Forecast(NamedTuple):
    """What the engine can tell of the work. A reader that has no engine goes by size alone."""

    obstacle: str | None = None  # Why `compute` would refuse the table.
    # This many heaps were settled a second. Later ones are seldom quicker.
    rate: float = _BEST_RATE
    is_stalled: bool = False  # The misère quotient has been tried, and stops short.


NO_FORECAST = Forecast()


class Remedy(NamedTuple):
    text: str
    has_hope: bool = True  # More computing may give the answer.


class NotCovered(NotKnown):
    """No table reaches some cells. Whoever finds no other way to them passes `remedy` on."""

    has_hope = True  # More computing may give the answer.


def command(verb: str, game: Game | None, *options: object, store: Path | None) -> str:
    """A line for the shell. It names `store`, unless the command would use that one anyway.

    Rules that exist only as a Python object get a call instead, which takes `--name value`
    pairs for its keywords.
    """
    words = list(map(str, options))
    if alias := store_alias.get():
        words += ["--store", alias]
    elif store is not None and store != Path(os.path.abspath(default_store().expanduser())):
        words += ["--store", str(store)]
    if game is None or game.argument is not None:
        return join(["nimcore", verb, *([str(game.argument)] if game else []), *words])
    keywords = [
        f"{name[2:]}={value!r}" for name, value in zip(words[::2], words[1::2], strict=True)
    ]
    return f"nimcore.{verb}({', '.join(['rules', *keywords])}), in Python"


def first_table(game: Game, store: Path | None, axes: int = 1) -> str:
    """How to make a small table, in a moment."""
    if terms := game.summed_terms(1):
        return f"A sum stores nothing of its own. Name one of its terms, such as {terms[0]}."
    last = 1000 if game.by_heap and axes == 1 else 7 if axes <= 4 else 1
    if axes > _MOST_FIRST_AXES:
        return "`compute` makes one."
    upto = game.bounds_text((last,) * axes)
    try:
        game.bounds(upto)
    except BadInput as error:
        return str(error)
    return f"Make one with: {command('compute', game, '--upto', upto, store=store)}"


def not_known(
    game: Game,
    bounds: tuple[int, ...],
    store: Path | None,
    known: Reach | None = None,
    forecast: Forecast = NO_FORECAST,
) -> NotKnown:
    """The error for cells up to `bounds` that the store lacks, with what would get them."""
    upto, remedy = game.bounds_text(bounds), _remedy(game, bounds, store, known, forecast)
    if known is None:
        cause = f"No table of {game} reaches {upto}"
    elif known.is_replayed:
        cause = f"The hunt of {game} ends at heap {known.bounds[0]:,}, short of {bounds[0]:,}"
    else:
        cause = f"The {known.noun} of {game} ends at {game.bounds_text(known.bounds)}"
        cause += f", short of {upto}"
    if len(bounds) == 1 and has_theorem(game):
        cause += ", and no period is proved"
    error = NotCovered(f"{cause}.", remedy.text)
    error.has_hope = remedy.has_hope
    return error


def search_can_fill(game: Game, bounds: tuple[int, ...]) -> bool:
    """Whether `compute` can make this table of misère sums even if their quotient is infinite."""
    rules = quotient_rules(game)
    if rules is None or not rules.has_cuts or product(last + 1 for last in bounds) > MAX_POSITIONS:
        return False
    # If no heap splits, every position that can be reached is a cell of the table.
    return sum(bounds) <= _FEW_COUNTERS or all(cut.parts < 2 for cut in rules.cuts(max(bounds)))


def _quotient_remedy(
    game: Game, bounds: tuple[int, ...], store: Path | None, forecast: Forecast
) -> Remedy:
    heap = max(bounds)
    whole = command("compute", game, "--upto", game.bounds_text(bounds), store=store)
    if search_can_fill(game, bounds):
        return Remedy(f"Compute it with: {whole}")
    if forecast.is_stalled:
        return Remedy("Its quotient stops short, and may be infinite. Give smaller heaps.")
    if can_be_solved(game) and (heap > _QUOTIENT_HEAPS or game.by_heap):
        line = command("quotient", game, store=store)
    elif heap > _QUOTIENT_HEAPS:
        return Remedy("No theorem takes its quotient so far. Give a smaller position.", False)
    elif bounds[1:] and product(bound + 1 for bound in bounds) <= _FEW_SUMS:
        line = whole
    else:
        # A table of sums in a subtraction game is what needs a quotient.
        upto = f"{max(heap, SEARCHED_TOTAL + 1)}{',0' if game.by_heap else ''}"
        line = command("compute", game, "--upto", upto, store=store)
    return Remedy(f"Build its quotient with: {line}")


def _remedy(
    game: Game, bounds: tuple[int, ...], store: Path | None, known: Reach | None, forecast: Forecast
) -> Remedy:
    if quotient_rules(game) and not (game.by_heap and len(bounds) == 1):
        return _quotient_remedy(game, bounds, store, forecast)
    options = "--upto", game.bounds_text(bounds)
    cells, is_sequence = product(bound + 1 for bound in bounds), game.by_heap and not bounds[1:]
    fits = cells * (known.cell_bytes if known else 1) <= usable_memory()
    is_in_time = not is_sequence or cells <= forecast.rate * _MOST_SECONDS
    can_hunt, is_hunted = is_sequence and game.splitting_code, known and known.is_replayed
    if is_in_time and (is_hunted or (can_hunt and not fits)):
        return Remedy(f"Go on with: {command('hunt', game, *options, store=store)}")
    if is_in_time and fits and not forecast.obstacle:
        return Remedy(f"Compute it with: {command('compute', game, *options, store=store)}")
    if not fits:
        why = f"Its table would hold {roughly(cells)} values, more than memory can."
    else:
        why = forecast.obstacle or "Computing so far would take more than a week."
    if is_sequence and has_theorem(game):
        seekers = "`period` and `hunt` look" if can_hunt else "`period` looks"
        return Remedy(f"{why} Only a period can answer: {seekers} for one, and may find none.")
    return Remedy(f"{why} Give a smaller position.", has_hope=False)
