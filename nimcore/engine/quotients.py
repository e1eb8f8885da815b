"""Building misère quotients, in memory and into the store."""

import math
from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from nimcore.base.counts import UNCOUNTABLE, byte_text
from nimcore.base.jobs import Job, OutOfTime, Progress
from nimcore.base.sizes import Size, size
from nimcore.engine.limits import check_memory, reporting_memory
from nimcore.errors import BadInput, OutOfMemory, TooLarge
from nimcore.games import Game, HeapGame, Misere, Position
from nimcore.games import game as parse_game
from nimcore.games.custom import RulesAbsent
from nimcore.games.misere import SEARCHED_TOTAL, can_be_solved, quotient_rules
from nimcore.storage.file_kinds import QUOTIENTS
from nimcore.storage.folder import Folder, Location
from nimcore.storage.other_rules import stale_cell
from nimcore.storage.quotient_files import QUOTIENT
from nimcore.storage.work_files import Note
from nimcore.theory.effort import Effort, OutOfReach
from nimcore.theory.proofs import find_level_period, has_theorem
from nimcore.values.quotients import MisereClass, Quotient

if TYPE_CHECKING:
    from nimcore.kernels.quotients.builder import Builder

# A quotient may be infinite, so work on one always has a budget, in steps of 1 to 2 microseconds.
# A user who asks for the work and gives no time gets this many steps.
PATIENT_STEPS = 20_000_000
# Work that has search to fall back on gets this many, which is enough for all of 0.644.
QUICK_STEPS = 600_000
# A quotient that stalls past this many heaps is seldom infinite: it only has many heaps to verify.
_MANY_HEAPS = 256
# With no theorem there is no end to reach, so `quotient` stops here unless it is told otherwise.
UNPROVABLE_UPTO = 1000
# An infinite quotient would take all the memory that there is.
MOST_BYTES = 1 << 31
# A proof is sought at this heap, and then each time the heaps have grown by an eighth.
_FIRST_PROOF = 16

# The last few quotients built for lookups are kept, so that a series of lookups builds once.
_recent: deque[Quotient] = deque(maxlen=4)


def quotient(
    game: str | Game,
    upto: Size | None = None,
    *,
    store: Location = None,
    time: float | str | None = None,
    progress: Progress | None = None,
) -> Quotient:
    """The misère quotient of a heap game, built into the store until its period is proved.

    It stops short at heap `upto`, or after `time` (by default about 30 s of work), and gives the
    quotient of the heaps that it has reached. The next call goes on from there.
    """
    game, _ = misere_heap_game(game)
    if upto is not None:
        last = size(upto, "last heap")
    else:
        last = UNCOUNTABLE if time is not None or can_be_solved(game) else UNPROVABLE_UPTO
    return patient_quotient(game, last, Folder(store), Job(progress, time)).partial(last)


def misere_heap_game(given: str | Game) -> tuple[Game, HeapGame]:
    """A heap game in misère play, whichever way it was named, and its rules."""
    game = parse_game(given)
    game = game if game.is_misere else Misere(game)
    if (rules := quotient_rules(game)) is None:
        raise BadInput(
            f"{game} is no sum of heaps. Give a code, a subtraction game, Grundy's game or your "
            "own HeapRules. Nim is the code 0.[3]."
        )
    return game, rules


def patience(job: Job) -> int:
    """The budget for work that a user waits for. A time limit takes its place."""
    return PATIENT_STEPS if job.seconds == math.inf else UNCOUNTABLE


def patient_quotient(game: Game, upto: int, folder: Folder, job: Job) -> Quotient:
    """Extend the stored quotient for a user who waits for it, and tell why if it stops short."""
    run = QuotientRun(game, job, patience(job))
    found = stored_quotient(run, upto, folder)
    if run.obstacle:
        job.tell(f"The quotient of {game} stops short of heap {found.upto + 1:,}. {run.obstacle}")
    return found


def table_quotient(
    game: Game, bounds: tuple[int, ...], job: Job, folder: Folder | None = None
) -> Quotient | None:
    """The quotient for a table up to `bounds`, as far as it is quickly built; None if none helps.

    With a `folder`, it goes on from the stored quotient, and is kept there.
    """
    if not is_worth_building(game, bounds):
        return None
    found, heap = folder.find(QUOTIENTS, game) if folder else None, max(bounds)

    def extended(steps: int) -> Quotient:
        run = QuotientRun(game, job, steps)
        return stored_quotient(run, heap, folder) if folder else run.extend(heap, found)

    if found is None or not found.is_stalled:
        found = extended(QUICK_STEPS)
    return extended(patience(job)) if found.is_stalled and found.upto >= _MANY_HEAPS else found


def quick_quotient(game: Game, position: Position, stored: Quotient | None) -> Quotient | None:
    """The best that can be had for a position in about a second. Nothing is written."""
    heap = max(position, default=0)
    if stored is not None and stored.covers(heap):
        return stored
    held = [found for found in reversed(list(_recent)) if found.game == game]
    if any(stale_cell(found, game) for found in held):
        held = []
        _recent.clear()
    known = max([stored, *held], key=_extent)
    if known is not None and known.covers(heap):
        return known
    # One heap of a subtraction game has a quicker kernel, whose table may lack only a theorem.
    has_table = game.by_heap and heap == sum(position) and (has_theorem(game) or heap < QUICK_STEPS)
    if is_worth_building(game, position) and not has_table and not (known and known.is_stalled):
        # Going on costs a fresh verification, so a series of growing heaps must seldom do it.
        last = max(heap, 2 * known.upto) if held and known else heap
        with suppress(RulesAbsent):
            _recent.append(known := QuotientRun(game, Job(), QUICK_STEPS).extend(last, known))
    if known and known is not stored and known.is_stalled and known.upto >= _MANY_HEAPS:
        # `compute` has a larger budget, and may get further.
        return replace(known, is_stalled=False)
    return known


def is_worth_building(game: Game, heaps: tuple[int, ...]) -> bool:
    if (rules := quotient_rules(game)) is None:
        return False
    # A user's moves may leave more counters than they found, so few may yet be a long search.
    is_small = rules.has_cuts and sum(heaps) <= SEARCHED_TOTAL
    return not is_small and (can_be_solved(game) or max(heaps, default=0) < QUICK_STEPS)


def _extent(found: Quotient | None) -> tuple[bool, int, bool]:
    return (False, -1, False) if found is None else (found.proved, found.upto, found.is_stalled)


def stored_quotient(run: "QuotientRun", upto: int, folder: Folder) -> Quotient:
    """Extend the stored quotient until it covers `upto`. Whatever stops that, it is kept."""
    known = folder.find(QUOTIENTS, run.game)
    if known is not None and known.covers(upto):
        return known
    with folder.writing(path := folder.file(run.game, kind=QUOTIENTS)):
        known = folder.find(QUOTIENTS, run.game)

        def walked_note(stored: Quotient) -> Note:
            """The note of the heaps that verifying had to walk. Without it, all are walked."""
            return Note(folder, path, "walked", str(stored.sha256))

        def publish(found: Quotient | None = None) -> None:
            nonlocal known
            if (found := found or run.reached()) and _extent(found) > _extent(known):
                known = folder.publish(found)
            if known and known.upto >= _MANY_HEAPS and (walked := run.walked(known)):
                walked_note(known).write(walked)

        def kept() -> str | None:
            return f"{run.game} up to heap {known.upto:,}" if known else None

        with run.job.keeping(publish, kept):
            reached = run.extend(upto, known, walked_note(known).read() if known else None)
        publish(reached)
    assert known is not None
    return known


class QuotientRun:
    """A quotient in the making, within a budget of `steps`. `obstacle` says what ended it early.

    With `piles`, the Nim piles up to that size take part too, and are the first heaps.
    """

    def __init__(self, game: Game, job: Job, steps: int, piles: int = 0) -> None:
        self.game, self._rules = misere_heap_game(game)
        self.job, self._steps, self._piles = job, steps, piles
        self.obstacle: str | None = None
        self._builder: Builder | None = None
        self._is_checked = True

    def reached(self) -> Quotient | None:
        """The quotient verified so far. If its period is proved, its heaps end with the proof."""
        if self._builder is None:
            return None
        products, losing, classes = self._builder.quotient
        own = np.concatenate([classes[:1], classes[1 + self._piles :]])
        if period := find_level_period(self._rules, own):
            own = own[: self._rules.proof_length(period.preperiod, period.period)]
        found = Quotient(self.game, MisereClass(products, losing), own, period)
        return found.marked(self._is_checked)

    def pile_classes(self) -> list[int]:
        """The classes of the Nim piles from 0 on."""
        assert self._builder is not None
        return list(self._builder.quotient.classes[: 1 + self._piles].tolist())

    def walked(self, quotient: Quotient) -> list[int] | None:
        """What a later run needs to go on from `quotient` at once, if this one has ended there."""
        if self._builder is None or quotient.proved or self._builder.count != quotient.upto + 1:
            return None
        return self._builder.walked

    def extend(
        self, upto: int, known: Quotient | None = None, walked: list[int] | None = None
    ) -> Quotient:
        """Go on from `known` as far as heap `upto`, a proof, or the end of the budget."""
        if known is not None and known.covers(upto):
            return known
        effort = Effort(self._steps, partial(self._watch, known.upto if known else 0, upto))
        obstacle, is_stalled = None, False
        try:
            with reporting_memory(self.game):
                self._build(upto, known, walked, effort)
        except OutOfTime:
            obstacle = "Time ran out. Run again to go on, or with a longer --time."
        except (TooLarge, OutOfMemory) as limit:
            if self._builder is None:
                raise
            spent = "The budget of work ran out, and a quotient may be infinite. --time lifts it."
            obstacle, is_stalled = spent if effort.is_spent else str(limit), True
        found = max(known, self.reached(), key=_extent)
        assert found is not None
        if found.covers(upto):
            return found
        self.obstacle = obstacle
        return replace(found, is_stalled=is_stalled or found.is_stalled)

    def _build(
        self, upto: int, known: Quotient | None, walked: list[int] | None, effort: Effort
    ) -> None:
        from nimcore.kernels.quotients.builder import Builder

        self._builder = builder = Builder(self._rules, self._piles, effort, self._reserve)
        self._is_checked = known is None or known.checked
        if known and not builder.resume(
            known.kind.products, known.kind.losing, known.of_heaps, walked
        ):
            self._builder = None
            raise QUOTIENT.damaged(known.path, "its classes give a position the wrong outcome")
        next_proof = _FIRST_PROOF + self._piles
        while builder.count <= upto + self._piles:
            builder.add_heap()
            if builder.count >= next_proof:
                if (found := self.reached()) and found.proved:
                    return
                next_proof = builder.count + builder.count // 8

    def _reserve(self, needed: int) -> None:
        if needed > MOST_BYTES:
            raise OutOfReach(f"Its verification passed the limit of {byte_text(MOST_BYTES)}.")
        check_memory(self.game, needed)

    def _watch(self, first: int, upto: int) -> None:
        self.job.watch()
        count = self._builder.count - self._piles if self._builder else 0
        self.job.report(max(count, first + 1), upto + 1)
