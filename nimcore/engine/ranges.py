"""A table for printing a range of heaps."""

from nimcore.base.machine import thread_count
from nimcore.engine.computing import compute, period
from nimcore.engine.limits import check_fits
from nimcore.engine.lookups import quick_source
from nimcore.engine.runs import Progress
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.hunts.tables import hunted_table
from nimcore.storage.folder import Folder, Location
from nimcore.values.tables import Table

# Hours of printing; more is surely a slip.
MAX_RANGE = 10**11


def covering_table(
    game: Game, heaps: range, threads: int | None, store: Location, progress: Progress | None
) -> Table:
    """A table that answers for `heaps`, computed into the store no further than its period."""
    if heaps[MAX_RANGE:]:
        advice = "Raise --from or lower --upto." if heaps.start else "Lower --upto."
        raise TooLarge(f"A range may hold {MAX_RANGE:,} heaps. {advice}")
    folder, bounds, threads = Folder(store), game.bounds(heaps[-1]), thread_count(threads)
    if len(bounds) > 1:
        raise BadInput(f"{game} has no values by single heap. Use `lookup`, `losing` or `compute`.")
    if not game.by_heap:
        return compute(game, bounds, threads, store=folder, progress=progress)
    table = folder.find(game)
    if table is not None and table.covers(bounds):
        return table
    if (table := hunted_table(game, folder)) is not None and table.covers(bounds):
        return table
    try:
        check_fits(game, bounds)
    except TooLarge:  # only a period can reach so far
        return quick_source(folder)(game, bounds)
    period(game, heaps[-1], threads, store=folder, progress=progress)
    return folder.load(game, 1)
