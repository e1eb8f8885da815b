"""Running a survey, here or on a cluster, from where the last one stopped."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from typing import Any, Literal, overload

from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, Progress, tell
from nimcore.base.sizes import Size, positive
from nimcore.engine.patterns import MANY_SETS, Patterns, Selection
from nimcore.engine.set_families import NamedSets, SetFamily, ending_of, set_of, small_set
from nimcore.engine.supply import last_heap
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.games.custom import live_rules
from nimcore.games.misere import normal_play
from nimcore.storage.folder import Folder, Location
from nimcore.surveys.blocks import Block, Work, block_figures, in_blocks, rows_of, with_set
from nimcore.surveys.classes import GameClass, is_by_quotient, survey_class
from nimcore.surveys.journal import Journal
from nimcore.surveys.records import Checkpoint, Record, Records, block_records, merge, record_of
from nimcore.surveys.rows import Row, Survey, columns_with
from nimcore.textfiles import File
from nimcore.theory.cousins import cousin_classes
from nimcore.theory.proofs import has_theorem

DEFAULT_UPTO = 1 << 16
MAX_UPTO = 1 << 48
# More rows would take a day to write, and hundreds of gigabytes.
MAX_ROWS = 1 << 32
# So many rows of families may be held at once, which takes about a gigabyte.
MAX_HELD = 1 << 20
# This many rows are made and written at a time.
_BATCH = 1 << 11


@overload
def survey(
    games: Patterns = ..., upto: Size = ..., *, records: Literal[False] = ..., **options: Any
) -> Survey: ...
@overload
def survey(
    games: Patterns = ..., upto: Size = ..., *, records: Literal[True], **options: Any
) -> Records: ...
def survey(  # type: ignore[misc]
    games: Patterns = (),
    upto: Size = DEFAULT_UPTO,
    *,
    from_file: File | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    store: Location = None,
    resume: bool = True,
    progress: Progress | None = None,
    distinct: bool = False,
    records: bool = False,
) -> Survey | Records:
    """A row for each game, computed until its period is proved or heap `upto` is reached.

    `games` are specs and patterns: `0.???`, `subsets:1-10`. They run on `jobs` cores, or on a
    Dask `client` or `scheduler`. Finished rows are kept in the store and are not computed again,
    unless `resume` is False. `progress` is told the games done and wanted. `distinct` keeps one
    game of each class that shares a sequence. With `records`, there is only a row for each largest
    move of subtraction sets, with its longest periods.
    """
    surveyor = Surveyor(
        games, upto, from_file, jobs, scheduler, client, store, resume, progress, distinct
    )
    return surveyor.records() if records else surveyor.whole()


def survey_rows(games: Patterns = (), upto: Size = DEFAULT_UPTO, **options: Any) -> Iterator[Row]:
    """The rows of `survey`, with its options, one at a time: a family's are never all in memory."""
    return (row for rows in Surveyor(games, upto, **options).batches() for row in rows)


class Surveyor:
    """A survey whose arguments are checked. The work starts when a result is asked for."""

    def __init__(
        self,
        games: Patterns,
        upto: Size,
        from_file: File | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        client: Any = None,
        store: Location = None,
        resume: bool = True,
        progress: Progress | None = None,
        distinct: bool = False,
    ) -> None:
        self._upto = last_heap(upto)
        if self._upto > MAX_UPTO:
            raise TooLarge("A survey may go to heap 2^48, which is past any memory. Lower --upto.")
        cores = None if jobs is None else positive(jobs, "number of jobs")
        self._executor, self._job = Executor(cores, scheduler, client), Job(progress)
        self._wanted, self._folder = Selection(games, from_file, distinct), Folder(store)
        self._is_distinct = distinct
        self._journal, self._resumes = Journal(self._folder, self._upto), resume
        self._done, self._count = 0, self._wanted.count

    @property
    def columns(self) -> list[str]:
        families = self._wanted.families
        has_sets = bool(families) or any(map(set_of, self._wanted.games.values()))
        letters = dict.fromkeys(letter for family in families for letter in family.letter_names)
        has_orders = any(map(is_by_quotient, self._wanted.games.values()))
        return columns_with(has_orders, has_sets, letters)

    @property
    def is_short(self) -> bool:
        """Whether there is little to gain from writing rows while they come."""
        return self._count - len(self._wanted.games) <= _BATCH

    def whole(self) -> Survey:
        if self._count - len(self._wanted.games) > MAX_HELD:
            raise TooLarge(
                f"That is more than {MAX_HELD:,} rows, the most to hold at once. Write them as "
                "CSV or JSON, read them from nimcore.survey_rows, or ask only for the --records."
            )
        return Survey(row for rows in self.batches() for row in rows)

    def batches(self) -> Generator[list[Row], None, None]:
        """The rows in order. Those of games that are named one by one are found first."""
        if self._count > MAX_ROWS:
            raise TooLarge(
                "That is more than 2^32 rows. Survey it in parts, or ask only for the --records."
            )
        return self._batches()

    def records(self) -> Records:
        games, families = self._wanted.games, self._wanted.families
        if other := next((game for game in games.values() if not set_of(game)), None):
            raise BadInput(
                f"--records compares finite subtraction sets, and {other} is none. "
                "Give sets such as subsets:1-20."
            )
        endings = {family.ending for family in families}
        endings |= set(map(ending_of, games.values()))
        if len(endings) > 1:
            raise BadInput("--records compares like with like. End every pattern in the same way.")
        alone = {
            spec: game for spec, game in games.items() if not self._wanted.is_in_a_family(game)
        }
        self._count -= len(games) - len(alone)
        rows = self._rows_of_games(alone)
        best: dict[int, Record] = {}
        merge(best, (record_of(rows[spec]) for spec in alone))
        merge(best, self._search(Work(families, self._upto)).values() if families else ())
        return Records(best[largest] for largest in sorted(best))

    def _batches(self) -> Generator[list[Row], None, None]:
        games, order = self._wanted.games, self._wanted.order
        rows, seen = self._rows_of_games(games), set(games)

        def is_wanted(row: Row) -> bool:
            if not self._is_distinct:
                return bool(row.letters) or row.game not in seen
            is_new = row.game not in seen
            seen.add(row.game)
            return is_new

        with closing(self._rows_of_families(self._wanted.families)) as blocks:
            for is_game, parts in groupby(order, games.__contains__):
                if is_game:
                    yield [rows[str(spec)] for spec in parts]
                    continue
                *_, last = map(int, parts)
                for block, found in blocks:
                    yield list(filter(is_wanted, found))
                    if (block.family, block.stop) == (last, self._wanted.families[last].count):
                        break

    def _rows_of_games(self, games: dict[str, Game]) -> dict[str, Row]:
        rows = self._journal.read(games.__contains__) if self._resumes and games else {}
        # A row from a release that lacked the game's theorem or quotient may have a period to gain.
        rows = {
            spec: row
            for spec, row in rows.items()
            if (row.has_theorem or not has_theorem(games[spec]))
            and (row.order or not is_by_quotient(games[spec]))
            # A row holds no values by which to tell that a user's rules are still the same.
            and not live_rules(normal_play(games[spec]))
        }
        if rows:
            tell(
                f"{len(rows):,} of {len(games):,} games are done already, in {self._journal.path}."
            )
        self._done += len(rows)

        def kept() -> str | None:
            count = sum(not row.error for row in rows.values())
            return f"{count:,} of {len(games):,} games" if count else None

        # The journal gets each row as it is finished, so a checkpoint has nothing to save.
        with self._job.keeping(lambda: None, kept):
            sets = [small_set(game) for spec, game in games.items() if spec not in rows]
            if len(listed := list(filter(None, sets))) >= MANY_SETS:
                for _, found in self._rows_of_families([NamedSets("", listed)]):
                    rows.update((row.game, row) for row in found)
            for found in self._by_class(game for spec, game in games.items() if spec not in rows):
                rows.update((row.game, row) for row in found)
                self._advance(len(found))
        return {spec: with_set(row, games[spec]) for spec, row in rows.items()}

    def _by_class(self, games: Iterable[Game]) -> Iterator[list[Row]]:
        if not (classes := [GameClass(*found) for found in cousin_classes(games).items()]):
            return
        executor = self._executor
        self._journal.add([])  # A store that cannot be written must fail before any work.
        self._advance(0)
        threads = 1 if executor.is_cluster else max(executor.threads // len(classes), 1)
        work = partial(survey_class, upto=self._upto, threads=threads)
        with closing(executor.map(work, classes, GameClass.failed)) as results:
            for _, found in results:
                self._journal.add(found)
                yield found

    def _rows_of_families(
        self, families: list[SetFamily]
    ) -> Generator[tuple[Block, list[Row]], None, None]:
        """Only slow rows go in the journal: the others are quicker to compute than to read."""
        known = self._journal.read(lambda spec: spec.startswith("sub:")) if self._resumes else {}
        self._journal.add([])
        work = Work(families, self._upto, frozenset(known))
        with closing(in_blocks(self._executor, block_figures, work, longest=_BATCH)) as results:
            for block, found in results:
                if found.slow:
                    self._journal.add(found.slow.values())
                self._advance(block.stop - block.start)
                yield block, list(rows_of(families[block.family], block, found, known))

    def _search(self, work: Work) -> dict[int, Record]:
        checkpoint = Checkpoint(self._folder, work)
        if self._resumes:
            checkpoint.load()
        (family, start), _ = checkpoint.reached
        if done := sum(earlier.count for earlier in work.families[:family]) + start:
            self._done += done
            tell(f"{self._done:,} of {self._count:,} sets are done already, in {checkpoint.path}.")
        if self._done < self._count:
            checkpoint.save()  # A store that cannot be written must fail before any work.
            results = in_blocks(self._executor, block_records, work, (family, start))

            def kept() -> str:
                return f"the records of {self._done:,} sets"

            with closing(results), self._job.keeping(checkpoint.save, kept):
                for block, found in results:
                    checkpoint.add(block, found)
                    self._advance(block.stop - block.start)
            checkpoint.save()
        return checkpoint.reached[1]

    def _advance(self, count: int) -> None:
        self._done += count
        self._job.report(self._done, self._count)
