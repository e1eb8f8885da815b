"""One task of a survey of families: a block of sets, which go through the kernels together.

Those sets are called quick. A slow set has too large a move or too long a proof for the kernels,
and is surveyed like any other game. A set's row is the same either way.
"""

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import accumulate, compress, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.executors import Executor
from nimcore.base.jobs import SLICE_SECONDS, Job, OutOfTime, running_time
from nimcore.engine.set_families import SetFamily, members_of, set_of
from nimcore.games import Game
from nimcore.kernels.sets import LARGEST_MOVE, MOST_HEAPS
from nimcore.surveys.classes import GameClass, survey_class
from nimcore.surveys.rows import SAMPLE_SIZE, Row

Result = TypeVar("Result")

# A block on a cluster should take this long, since handing it out takes some milliseconds.
_CLUSTER_SECONDS = 1.0
# A block may be this many times as long as the one before.
_GROWTH = 64
# One call of the kernels gets this many sets, so that its 10 ms outweigh the cost of calling.
_MOST_AT_ONCE = 1 << 16


class Block(NamedTuple):
    """Sets `start` to `stop` - 1 of the family with that index."""

    family: int
    start: int
    stop: int


class Work(NamedTuple):
    """What all the blocks of a survey share. The rows of `done` are not computed again."""

    families: Sequence[SetFamily]
    upto: int
    done: Collection[str] = ()


class Settled(NamedTuple):
    """A block's sets: which are `new` to the survey, and which of those the kernels have done."""

    sets: Values
    new: Values
    is_quick: Values
    periods: Values  # Each quick set has its periods of values and of outcomes, or 0 if unproved.

    @property
    def is_slow(self) -> Values:
        return self.new & ~self.is_quick


class BlockFigures(NamedTuple):
    """The figures of a block's quick sets, as compact arrays, and the rows of its slow sets."""

    settled: Settled
    figures: Values
    samples: Values
    slow: dict[str, Row]


def in_blocks(
    executor: Executor,
    task: Callable[[Work, Block, Job], Result],
    work: Work,
    first: tuple[int, int] = (0, 0),
    longest: int = 1 << 24,
) -> Generator[tuple[Block, Result], None, None]:
    """Each block's result, in order. `first` is the index of a family and of a set to start at.

    A block's length follows from the speed of earlier ones, and is at most `longest`.
    """
    seconds = _CLUSTER_SECONDS if executor.is_cluster else SLICE_SECONDS
    # The speed of one pattern's sets says nothing of another's.
    patterns = list(accumulate((not b.follows(a) for a, b in pairwise(work.families)), initial=0))
    lengths = dict.fromkeys(patterns, 1)

    def blocks() -> Iterator[Block]:
        for family in range(first[0], len(work.families)):
            start, count = first[1] if family == first[0] else 0, work.families[family].count
            while start < count:
                block = Block(family, start, min(start + lengths[patterns[family]], count))
                yield block
                start = block.stop

    with closing(executor.in_order(partial(_timed, task, work), blocks())) as results:
        for block, (result, took) in results:
            count, pattern = block.stop - block.start, patterns[block.family]
            length = max(min(int(count * seconds / max(took, 1e-6)), _GROWTH * count, longest), 1)
            # A short block's time is mostly overhead, so it never makes the next one shorter.
            lengths[pattern] = length if took > seconds else max(length, lengths[pattern])
            yield block, result


def _timed(task: Callable[..., Result], work: Work, block: Block, job: Job) -> tuple[Result, float]:
    began = running_time()
    return task(work, block, job), running_time() - began


def pieces(block: Block, job: Job) -> Iterator[Block]:
    for start in range(block.start, block.stop, _MOST_AT_ONCE):
        job.watch()
        yield Block(block.family, start, min(start + _MOST_AT_ONCE, block.stop))


def settle(work: Work, block: Block) -> Settled:
    from nimcore.kernels.sets.periods import find_periods

    family = work.families[block.family]
    sets = family.sets(block.start, block.stop)
    new = np.ones(len(sets), bool)
    for earlier in work.families[: block.family]:
        if family.may_meet(earlier):
            new &= ~earlier.holds(sets, family.ending)
    is_quick = new & (sets[:, -1] <= LARGEST_MOVE) & (family.ending in ("", ":outcomes"))
    periods = find_periods(chosen(sets, is_quick), _heaps(work), bool(family.ending))
    if work.upto >= MOST_HEAPS and not (is_proved := periods[:, 0] > 0).all():
        is_quick[is_quick], periods = is_proved, periods[is_proved]
    return Settled(sets, new, is_quick, periods)


def chosen(sets: Values, which: Values) -> Values:
    return sets if which.all() else sets[which]


def slow_rows(work: Work, block: Block, settled: Settled, job: Job) -> Iterator[Row]:
    family = work.families[block.family]
    for game in map(family.game, settled.sets[settled.is_slow].tolist()):
        if game.spec not in work.done:
            alone = GameClass(game, {game: 0})
            try:
                (row,) = survey_class(alone, job, work.upto, 1)
            except OutOfTime:
                raise
            except Exception as error:
                (row,) = alone.failed(error)
            yield with_set(row, game)


def with_set(row: Row, game: Game) -> Row:
    """The row with the members of its subtraction set, if the game has one."""
    moves = set_of(game)
    return replace(row, members=members_of(game), largest=moves.largest) if moves else row


def block_figures(work: Work, block: Block, job: Job) -> BlockFigures:
    from nimcore.kernels.sets.figures import find_figures

    settled, is_outcomes = settle(work, block), bool(work.families[block.family].ending)
    quick = chosen(settled.sets, settled.is_quick)
    found = find_figures(quick, settled.periods, _heaps(work), SAMPLE_SIZE, is_outcomes)
    slow = {row.game: row for row in slow_rows(work, block, settled, job)}
    return BlockFigures(settled, *found, slow)


def rows_of(
    family: SetFamily, block: Block, found: BlockFigures, slow: dict[str, Row]
) -> Iterator[Row]:
    """The block's rows. `slow` has the rows of slow sets that an earlier run computed."""
    sets, new, is_quick, periods = found.settled
    numbers = np.column_stack([np.where(periods, periods, -1), found.figures])
    cells = numbers.astype(object)
    cells[numbers < 0] = None
    quick = zip(cells.tolist(), map(bytes, found.samples), strict=True)
    letters = family.letters(block.start, block.stop)
    each = zip(family.specs(sets), sets.tolist(), is_quick.tolist(), letters, strict=True)
    for spec, given, has_figures, choice in compress(each, new.tolist()):
        members = tuple(dict.fromkeys(given))
        if not has_figures:
            row = found.slow.get(spec) or slow[spec]
            yield replace(row, members=members, largest=members[-1], letters=choice)
            continue
        figures, sample = next(quick)
        period, outcome_period, preperiod, outcome_preperiod, upto, *counts = figures
        largest_value, max_at, mask, rare, last_rare = counts
        yield Row(
            spec,
            proved=period is not None,
            preperiod=preperiod,
            period=period,
            saltus=None if period is None else 0,
            upto=upto,
            max=largest_value,
            max_at=max_at,
            mask=mask,
            by_parity=None if mask is None else False,
            rare=rare,
            last_rare=last_rare,
            outcome_preperiod=outcome_preperiod,
            outcome_period=outcome_period,
            has_theorem=True,
            sample=tuple(sample[: upto + 1]),
            members=members,
            largest=members[-1],
            letters=choice,
        )


def _heaps(work: Work) -> int:
    return min(work.upto + 1, MOST_HEAPS)
