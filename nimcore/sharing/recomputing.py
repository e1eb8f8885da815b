"""Holding an incoming table against the rules of its game, as far as a few seconds allow."""

import random
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import xor

from nimcore.audits.deep import check_by_definition
from nimcore.audits.verifying import DEEP_SECONDS
from nimcore.base.jobs import Job, OutOfTime
from nimcore.base.machine import thread_count
from nimcore.engine.grids import grid_table, is_whole
from nimcore.engine.runs import Run
from nimcore.errors import NimcoreError
from nimcore.sharing.agreement import difference
from nimcore.storage.table_claims import proving_length
from nimcore.storage.table_files import TABLE, read_table
from nimcore.values.tables import Table

# What a check that is not deep may spend on each of its ways.
QUICK_SECONDS = 2.0
# Plain Python checks this many values sooner than Numba loads.
_FEW_VALUES = 256
# The kernels take 150 MB, which the download of a table of more values is promised not to need.
_LARGE_DOWNLOAD = 1 << 25
# What is read of such a download, and the most that the kernels compute beside any table.
_VALUES_READ, _VALUES_COMPUTED = 1 << 20, 1 << 27
# So many heaps from all over such a download are held against so many of their options.
_SPOTS, _SPOT_OPTIONS = 64, 1024


def recompute(table: Table, deep: bool, is_download: bool, job: Job) -> str:
    """Raises `DamagedTable` at a wrong value, and else says how many were recomputed."""
    assert table.path is not None
    rows = proving_length(table, table.period) if table.period else len(table)
    is_frugal = is_download and not deep and table.size > _LARGE_DOWNLOAD
    if is_frugal:
        values = table[: min(rows, max(_VALUES_READ * len(table) // table.size, 1))]
    else:
        values = read_table(table.path).values[:rows]
    first = Table(table.game, values, path=table.path, invalid=table.invalid)
    may_compile = deep or (first.size > _FEW_VALUES and not is_frugal)
    seconds, threads = DEEP_SECONDS if deep else QUICK_SECONDS, thread_count(None)
    count = check_by_definition(first, seconds, 0, threads, job.report, may_compile).recomputed
    if may_compile and count < first.size:
        count = max(count, _compare_with_kernels(first, threads, Job(job.report, seconds)))
    if is_frugal and count < rows:
        _check_spots(table, rows)
    if table.period and count == rows:
        return f"the {count:,} values that prove its period were recomputed"
    share = f"all {count:,}" if count == table.size else f"{count:,} of its {table.size:,}"
    return f"it matches its checksum, and {share} values were recomputed"


def _check_spots(table: Table, count: int) -> None:
    """No option has its heap's value. That takes few reads, and finds a stretch of nonsense."""
    game = table.game
    if game.is_sum and (game.splitting_code or game.lookback):  # others may list moves slowly
        for heap in (count - 1, *random.Random(0).choices(range(count), k=_SPOTS)):
            options = islice(game.followers((heap,)), _SPOT_OPTIONS)
            values = (reduce(xor, map(table.__getitem__, parts), 0) for parts in options)
            if (value := table[heap]) in values:
                raise TABLE.damaged(table.path, f"heap {heap} holds {value}, as an option does")


def _compare_with_kernels(table: Table, threads: int, job: Job) -> int:
    """They get many times as far as the definition does. Returns how many values agree."""
    if (ours := _computed(table, threads, job)) is None:
        return 0
    if fault := difference(table, ours, ours.shape, whose="the rules give"):
        raise TABLE.damaged(table.path, f"it is wrong at {fault}")
    return ours.size


def _computed(table: Table, threads: int, job: Job) -> Table | None:
    """None where the rules are not here, or a grid takes too long."""
    with suppress(NimcoreError, OutOfTime):
        if not is_whole(table.game, table.bounds):
            run = Run(table.game, threads)
            run.extend(min(len(table), _VALUES_COMPUTED) - 1, job)
            return Table(table.game, run.values)
        if table.size <= _VALUES_COMPUTED:
            return grid_table(table.game, table.bounds, job)
    return None
