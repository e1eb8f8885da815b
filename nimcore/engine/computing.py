"""Tabulating, in memory and into the store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from nimcore.base.arrays import Values
from nimcore.base.jobs import Job, OutOfTime, Progress, tell
from nimcore.base.machine import thread_count
from nimcore.base.sizes import Size, Sizes
from nimcore.engine.grids import KeptCells, grid_table, is_whole
from nimcore.engine.limits import check_fits, fits, reporting_memory
from nimcore.engine.quotients import patient_quotient, table_quotient
from nimcore.engine.runs import Run, replayer
from nimcore.errors import BadInput, NimcoreError, NotKnown, StoreError, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.games.custom import RulesAbsent
from nimcore.games.misere import can_be_solved
from nimcore.storage.folder import Folder, Location
from nimcore.storage.library import Library
from nimcore.storage.scratch import Scratch
from nimcore.storage.table_files import check_table
from nimcore.theory.periods import Period
from nimcore.theory.proofs import has_theorem
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

DEFAULT_PERIOD_UPTO = 1 << 20
# What `period` may spend before it refuses a bound that memory could not hold.
_MOMENT = 0.3
# A fast run saves sooner, so that Ctrl-C finds little left to write.
CHECKPOINT_BYTES = 1 << 26
# A larger table takes too long to publish after Ctrl-C; its values wait in the scratch file.
_PUBLISHED_ON_INTERRUPT = 1 << 25


def tabulate(
    game: str | Game,
    upto: Sizes,
    threads: int | None = None,
    *,
    use_period: bool = True,
    progress: Progress | None = None,
) -> Values:
    """The values of heaps 0 to `upto`, computed afresh. No table is read or written.

    Several bounds give one axis for each pile. `use_period=False` computes every value even
    after a period is proved.
    """
    game = parse_game(game)
    bounds, threads = game.bounds(upto), thread_count(threads)
    if is_whole(game, bounds):
        check_fits(game, bounds)
        job = Job(progress)
        values = grid_table(game, bounds, job, table_quotient(game, bounds, job)).values
        values.flags.writeable = True  # the caller's own, with no table left to share it
        return values
    run = Run(game, threads)
    run.extend(bounds[0], Job(progress), use_period=use_period)
    return run.values


def compute(
    game: str | Game,
    upto: Sizes,
    threads: int | None = None,
    *,
    store: Location = None,
    time: float | str | None = None,
    progress: Progress | None = None,
) -> Table:
    """Extend the stored table to `upto`, and return all of it.

    A one-axis run stops short after `time` (seconds, or text such as "10m"). Whatever stops
    it, it keeps what it has. A grid raises `NotKnown` if `time` runs out. That of a vector game
    or of a user's rules then goes on at the next call; any other starts again.
    """
    game, folder = parse_game(game), Folder(store)
    bounds, threads = game.bounds(upto), thread_count(threads)
    job = Job(progress, time)
    table = folder.find(game, len(bounds))
    quotient = _quotient_beside(table, game, bounds, folder, job)
    if table is not None and table.holds(bounds):
        _tidy(folder, table)
        return _with_period(table, quotient)
    del table  # Windows cannot replace a file that is mapped
    if is_whole(game, bounds):
        return _with_period(_compute_grid(game, bounds, folder, job, quotient), quotient)
    if time is None:
        check_fits(game, bounds)
    with _stored_run(game, bounds[0], folder, threads, job) as run:
        run.extend(bounds[0], job)
    return folder.load(game, 1)


def _quotient_beside(
    table: Table | None, game: Game, bounds: tuple[int, ...], folder: Folder, job: Job
) -> Quotient | None:
    """Even where the table is there already, lookups need a quotient for their moves."""
    if not (game.is_misere and is_whole(game, bounds)):
        return None
    if table is not None and table.holds(bounds):
        with suppress(StoreError, RulesAbsent):
            return table_quotient(game, bounds, job, folder)
        return None
    check_fits(game, bounds)
    widest = bounds if table is None else tuple(map(max, bounds, table.bounds))
    return table_quotient(game, widest, job, folder)


def _with_period(table: Table, quotient: Quotient | None) -> Table:
    """A table's file holds no period that only a quotient proves."""
    found = quotient.outcome_period if quotient and table.ndim == 1 else None
    if found is None or len(table) < found.preperiod + found.period:
        return table
    return Table(table.game, table.source, found, table.path, sha256=table.sha256)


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
    game, folder = parse_game(game), Folder(store)
    bounds, threads = game.bounds(upto), thread_count(threads)
    job = Job(progress, time)
    if len(bounds) > 1:
        raise BadInput(
            "A period belongs to single heaps. Give a heap game and one bound, such as 2^20. "
            "For a row of two piles, `conjecture` tells what it seems to do."
        )
    if can_be_solved(game) and not has_theorem(game):
        return patient_quotient(game, bounds[0], folder, job).outcome_period
    if not game.by_heap or not has_theorem(game):  # computing could prove nothing
        return None
    known = Library(folder).best(game)
    if known is not None and known.source.noun != "table":
        if known.period or (known.source.noun == "hunt" and known.holds(bounds)):
            return known.period
    elif known is not None and (
        known.period or (known.holds(bounds) and not Run(game, 1, known.values).prove())
    ):
        check_table(known)
        _tidy(folder, known)
        return known.period
    if is_endless := time is None and not fits(game, bounds):
        job.seconds = _MOMENT
    found = compute_until_proved(game, bounds[0], folder, threads, job)
    if is_endless and found is None:
        other = ", or use `nimcore hunt`, which keeps few values" if game.splitting_code else ""
        raise TooLarge(
            f"No period of {game} was proved in a moment, and a table that far would not fit in "
            f"memory. Lower --upto, or give --time{other}."
        )
    return found


def compute_until_proved(
    game: Game, upto: int, folder: Folder, threads: int, job: Job
) -> Period | None:
    with _stored_run(game, upto, folder, threads, job) as run:
        run.extend(upto, job, until_proved=True)
    return run.period


@contextmanager
def _stored_run(game: Game, upto: int, folder: Folder, threads: int, job: Job) -> Iterator[Run]:
    """A run that goes on from the store and is published at its end."""
    path = folder.file(game)
    with folder.writing(path), reporting_memory(game):
        run, scratch, published = _resume(game, folder, threads)
        first = published[0]

        def publish() -> None:
            nonlocal published
            run.prove()
            if run.count and (run.count, run.period) != published:
                run.detach()
                folder.publish(run.table())
                published = run.count, run.period
            scratch.clear()

        try:
            with job.checkpointing(
                lambda: scratch.save(run.costly_values),
                lambda: scratch.unsaved_bytes(run.costly_values) >= CHECKPOINT_BYTES,
            ):
                _borrow_from_hunt(run, upto, folder, job)
                yield run
            publish()
        except BaseException as stop:
            try:
                is_interrupt, kept = isinstance(stop, KeyboardInterrupt), run.costly_values
                is_quick = run.values.nbytes <= _PUBLISHED_ON_INTERRUPT
                if is_interrupt and (is_quick or (run.count, run.period) == published):
                    publish()
                    kept = run.values
                elif is_interrupt and scratch.unsaved_bytes(kept) > 4 * CHECKPOINT_BYTES:
                    kept = kept[:0]  # the type has just widened; the last checkpoint stands
                else:
                    scratch.save(kept)
                if len(kept) > first:
                    tell(f"Kept {game} up to heap {len(kept) - 1:,}. Run again to go on.")
            except (NimcoreError, MemoryError) as failure:
                if isinstance(stop, KeyboardInterrupt):
                    tell(f"The latest values were not kept. {failure}")
            raise


def _borrow_from_hunt(run: Run, upto: int, folder: Folder, job: Job) -> None:
    """A replay is quicker than computing, since the hunt has certified its guesses."""
    with suppress(StoreError):  # a damaged hunt need not hold up a table
        if run.count <= upto and not run.period and (hunt := folder.find_hunt(run.game)):
            # Once the run has the proof too, it repeats the period by itself.
            proof = hunt.period and run.game.proof_length(hunt.period.preperiod, hunt.period.period)
            run.borrow(replace(hunt, replayer=replayer).table(), min(upto, proof or upto), job)


def _resume(
    game: Game, folder: Folder, threads: int
) -> tuple[Run, Scratch, tuple[int, Period | None]]:
    """The run that the store holds, its scratch, and the published length and period."""
    table = folder.find(game)
    if table is None:
        run = Run(game, threads)
    else:
        check_table(table)
        run = Run(game, threads, table.values, table.period)
    published = run.count, run.period
    scratch = Scratch(folder, folder.file(game), run.count)
    if (saved := scratch.recover()) is not None:
        run.append(saved)
    return run, scratch, published


def _tidy(folder: Folder, table: Table) -> None:
    """Clear up after a killed run, where there is nothing to compute."""
    path = folder.file(table.game, table.ndim)
    if any(map(os.path.exists, Scratch(folder, path, len(table)).files())):
        with folder.writing_if_free(path) as is_free:
            if is_free and (latest := folder.find(table.game, table.ndim)) is not None:
                start = 0 if is_whole(latest.game, latest.bounds) else len(latest)
                Scratch(folder, path, start).clear_useless()


def _compute_grid(
    game: Game, bounds: tuple[int, ...], folder: Folder, job: Job, quotient: Quotient | None
) -> Table:
    check_fits(game, bounds)
    with folder.writing(path := folder.file(game, len(bounds))):
        if (table := folder.find(game, len(bounds))) is not None:
            if table.holds(bounds):
                return table
            check_table(table)
            bounds = tuple(map(max, bounds, table.bounds))
        del table  # as in `compute`
        kept = KeptCells(folder, path)
        try:
            table = folder.publish(grid_table(game, bounds, job, quotient, kept))
        except OutOfTime:
            advice = "It is kept only whole. Allow more time, or give smaller bounds."
            if kept.count:
                advice = f"{kept.count:,} positions are kept. Run again to go on."
            raise NotKnown(f"Time ran out before this table of {game} was done. {advice}") from None
        kept.clear()
        return table
