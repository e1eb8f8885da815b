"""Checking every value of a table by computing it again with the fast kernels."""

import numpy as np

from nimcore.base.jobs import Job, OutOfTime
from nimcore.engine.grids import KeptCells, grid_table, is_whole
from nimcore.engine.limits import check_fits
from nimcore.engine.quotients import table_quotient
from nimcore.engine.runs import Run
from nimcore.storage.envelope import checksum
from nimcore.storage.file_sources import TABLE
from nimcore.storage.folder import Folder
from nimcore.storage.table_files import proving_length
from nimcore.storage.work_files import Note
from nimcore.values.tables import Table

# Chances come from linear programs, whose last digits differ between machines.
_TOLERANCE = 1e-7


def recompute(table: Table, folder: Folder, threads: int, job: Job, is_writer: bool) -> int:
    """Raise `DamagedTable` at the first wrong value, or else give the number that were computed.

    The table must have passed `check_table`, so the values past the proof of a period need no
    computing. Raises `OutOfTime` when the job is over, and the next call goes on from there. The
    cells of a grid are kept for that only if the caller `is_writer` of the stored table.
    """
    if is_whole(table.game, table.bounds):
        check_fits(table.game, table.bounds)
        kept = KeptCells(folder, table.game, table.bounds) if is_writer else None
        quotient = table_quotient(table.game, table.bounds, job)
        ours = grid_table(table.game, table.bounds, job, quotient, kept)
        if kept:
            kept.clear()
        _compare(table, ours, range(len(table)))
        return table.size
    stop = proving_length(table, table.period) if table.period else len(table)
    version = f"{table.sha256}{checksum(table.kinds.rows) if table.kinds else ''}"
    note = Note(folder, folder.place(table), "recomputed", version)
    done = first = min(note.read() or 0, stop)
    run = Run.after(table.game, threads)
    run.borrow(table, done - 1, Job())

    def compare() -> None:
        nonlocal done
        _compare(table, run.table(), range(done, run.count))
        done = run.count

    def save() -> None:
        compare()
        note.write(done)

    def kept_so_far() -> str | None:
        return f"the check of {table.game} up to heap {done - 1:,}" if done > first else None

    with job.keeping(save, kept_so_far):
        run.extend(stop - 1, job)
        if run.count < stop:
            raise OutOfTime
    compare()
    note.remove()
    return stop


def difference(theirs: Table, ours: Table, rows: range, whose: str, shift: int = 0) -> str | None:
    """In words, the first cell at which two tables differ, among `rows` of their first axis.

    Along other axes, all that both have is compared. `shift` is added to the heap that is named.
    """
    rest = tuple(map(min, theirs.shape[1:], ours.shape[1:]))
    pairs = zip(theirs.pieces(rows, rest), ours.pieces(rows, rest), strict=True)
    for (first, given), (_, kept) in pairs:
        differs = ~(abs(given - kept) <= _TOLERANCE) if given.dtype.kind == "f" else given != kept
        if (theirs.invalid, ours.invalid) != (None, None):
            gaps = given == theirs.invalid, kept == ours.invalid
            differs = np.where(gaps[0] | gaps[1], gaps[0] != gaps[1], differs)
        if differs.any():
            cell = np.unravel_index(differs.argmax(), differs.shape)
            place = ",".join(map(str, (shift + first + cell[0], *cell[1:])))
            noun = "piles" if cell[1:] else "heap"
            return f"{noun} {place}: it has {given[cell]}, and {whose} {kept[cell]}"
    return None


def _compare(table: Table, ours: Table, rows: range) -> None:
    if fault := difference(table, ours, rows, "the rules give"):
        raise TABLE.damaged(table.path, f"it is wrong at {fault}")
    for kind, theirs in table.kind_tables.items():
        if fault := difference(theirs, ours.kind_tables[kind], rows, "the rules give"):
            raise TABLE.damaged(table.path, f"its kind {kind} is wrong at {fault}")
