"""The genus of each heap."""

from collections.abc import Iterator
from contextlib import suppress

from nimcore.base.jobs import Job, OutOfTime, Progress
from nimcore.base.sizes import Size, size
from nimcore.engine.quotients import QUICK_STEPS, QuotientRun, misere_heap_game, patience
from nimcore.engine.supply import Supply
from nimcore.errors import NotKnown, TooLarge
from nimcore.games import Game, HeapGame, Position
from nimcore.storage.folder import Location
from nimcore.theory.effort import Effort, OutOfReach
from nimcore.theory.genera import Genus, MisereValueLists, MisereValues, is_as_in_nim
from nimcore.theory.search import Search, Shortcut
from nimcore.values.quotients import Quotient

MAX_HEAP = 1 << 20
# Search gets this many steps before a quotient is tried. It is all that small heaps need.
_FIRST_STEPS = 50_000
# Each doubling of the Nim piles doubles the quotient.
_FEWEST_PILES, _MOST_PILES = 3, 511


def genus(
    game: str | Game,
    upto: Size,
    *,
    store: Location = None,
    time: float | str | None = None,
    strict: bool = True,
    progress: Progress | None = None,
) -> list[Genus]:
    """The genus of each of the heaps 0 to `upto`, and whether it is tame.

    It gives up after `time`, by default in under a minute. Then `NotKnown` says how far it got, or
    with `strict=False` the list stops short. The store is only read, for the normal values.
    """
    game, rules = misere_heap_game(game)
    last, supply = size(upto, "last heap"), Supply(store)
    if last > MAX_HEAP:
        raise TooLarge(f"`genus` goes as far as heap {MAX_HEAP:,}. Lower --upto.")
    lists = _misere_values(game, last, Job(progress, time))
    if strict and len(lists) <= last:
        raise NotKnown(short_of(game, len(lists)))
    normal = supply.quick(rules, (len(lists) - 1,))[: len(lists)].tolist()
    return list(map(Genus, normal, lists, _tameness(rules, normal, lists)))


def short_of(game: Game, heap: int) -> str:
    return (
        f"The genus of heap {heap:,} of {game} is not known: no quotient was found for it, and "
        "the search ran out of time or room."
    )


def _misere_values(game: Game, last: int, job: Job) -> list[MisereValues]:
    """Those of the heaps from 0 on, as far as they can be had."""
    kind = MisereValueLists()
    search, found = Search(game, kind), [kind.lists[kind.from_options([])]]

    def watch() -> None:
        job.watch()
        job.report(len(found), last + 1)

    def extend(steps: int, shortcut: Shortcut | None = None) -> None:
        effort = Effort(steps, watch)
        with suppress(OutOfReach, OutOfTime):
            for heap in effort.spending(range(len(found), last + 1), 1):
                found.append(kind.lists[search.value((heap,), effort, shortcut)])

    extend(_FIRST_STEPS)
    if len(found) <= last and not job.is_over:
        extend(patience(job), _by_quotients(game, last, kind, job))
    return found


def _by_quotients(game: Game, last: int, kind: MisereValueLists, job: Job) -> Shortcut:
    """What quotients say of the positions that they cover.

    A quotient tells a misère value only if it has that Nim pile. More piles may make it infinite,
    so they are doubled only until it stops short, and the earlier ones stay in use.
    """
    found: list[tuple[Quotient, list[int | None]]] = []
    piles = max(_FEWEST_PILES, (1 << max(map(max, kind.lists)).bit_length() - 1) - 1)
    while piles <= _MOST_PILES:
        run = QuotientRun(game, job, QUICK_STEPS, piles)
        if not (quotient := run.extend(last)).upto:
            break
        numbers = kind.of_classes(quotient.kind.products, quotient.kind.losing, run.pile_classes())
        found.insert(0, (quotient, numbers))
        if not quotient.covers(last) or None not in map(numbers.__getitem__, quotient.of_heaps):
            break
        piles = 2 * piles + 1

    def shortcut(position: Position) -> int | None:
        for quotient, numbers in found:
            if (own := quotient.class_of(position)) is not None and numbers[own] is not None:
                return numbers[own]
        return None

    return shortcut


def _tameness(rules: HeapGame, normal: list[int], lists: list[MisereValues]) -> Iterator[bool]:
    """By Conway's theorem a sum of tame heaps is tame, so only single heaps need a look."""
    wild: set[int] = set()
    for heap, is_tame in enumerate(map(is_as_in_nim, normal, lists)):
        if not is_tame or (wild and not all(map(wild.isdisjoint, rules.heap_options(heap)))):
            wild.add(heap)
        yield heap not in wild
