"""Checking a table against the definition: all of it, or its start and a seeded sample.

A value is checked against the stored values of its options. Where every value passes, all are
right, by induction from the end of play.
"""

import random
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from nimcore.audits.cells import CellChecker
from nimcore.audits.heaps import HeapChecker, has_cuts
from nimcore.engine.runs import SLICE_SECONDS, Progress
from nimcore.games.custom import RulesAbsent
from nimcore.storage.table_files import damaged
from nimcore.values.tables import Table

_SHARE_IN_ORDER = 0.75  # of the time; the rest goes to the sample


class Coverage(NamedTuple):
    """How many values were checked, and in words which."""

    recomputed: int
    summary: str


class _OutOfTime(Exception):
    pass


def check_by_definition(
    table: Table, seconds: float, seed: int, threads: int, progress: Progress | None
) -> Coverage:
    """Raises `DamagedTable` at the first wrong value."""
    deadline, total = 0.0, table.values.size

    def watch() -> None:
        if monotonic() > deadline:
            raise _OutOfTime

    checker = HeapChecker(table) if has_cuts(table) else CellChecker(table, watch)

    def count_passing(cells: range, spread: Callable[..., Any]) -> int:
        step = -(-len(cells) // threads)
        pieces = [cells[at : at + step] for at in range(0, len(cells), step)]
        for wrong in spread(checker.first_wrong, pieces):
            if wrong is not None:
                raise damaged(table.path, _fault(table, wrong))
        return len(cells)

    done = sampled = 0
    with ThreadPoolExecutor(threads, "verify") as pool:
        spread = pool.map if isinstance(checker, HeapChecker) else map
        began, step = monotonic(), 1
        deadline = began + _SHARE_IN_ORDER * seconds
        try:
            with suppress(_OutOfTime):
                while done < checker.reach:
                    started = monotonic()
                    done += count_passing(range(done, min(done + step, checker.reach)), spread)
                    in_time = step * SLICE_SECONDS / max(monotonic() - started, 1e-6)
                    step = max(min(int(in_time), 2 * step), 1)
                    if progress:
                        progress(done, total)
                    watch()
            deadline = monotonic() + (1 - _SHARE_IN_ORDER) * seconds
            with suppress(_OutOfTime):
                for cell in _sample(range(done, checker.reach), seed):
                    sampled += count_passing(range(cell, cell + 1), map)
                    watch()
        except RulesAbsent:
            return Coverage(0, "no value was recomputed, since the game's own rules were not given")
    return Coverage(done + sampled, _summary(table, done, sampled, checker.reach, seed))


def _sample(cells: range, seed: int) -> Iterator[int]:
    """The last cell, and then the others in a seeded order, each once."""
    chance, drawn = random.Random(seed), set[int]()
    cell = cells.stop - 1
    while len(drawn) < len(cells):
        if cell not in drawn:
            drawn.add(cell)
            yield cell
        cell = chance.choice(cells)


def _fault(table: Table, number: int) -> str:
    cell = tuple(map(int, np.unravel_index(number, table.values.shape)))
    place = f"heap {number}" if has_cuts(table) else f"cell {','.join(map(str, cell))}"
    return f"{place} holds {table.values.item(cell)}, which does not follow from its options"


def _summary(table: Table, done: int, sampled: int, reach: int, seed: int) -> str:
    if done + sampled == (total := table.values.size):
        return f"all {total:,} values were recomputed from the definition"
    among = f"the first {reach:,}" if reach < total else "the rest"
    return (
        f"of {total:,} values, the first {done:,} and a sample of {sampled:,} among {among} "
        f"(seed {seed}) were recomputed from the definition; a longer --time checks more"
    )
