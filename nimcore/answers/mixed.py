"""Sums of heaps of several kinds: each heap's value, and the moves that give it another value."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, count
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from nimcore.answers import sums
from nimcore.answers.splits import scan, while_fruitful
from nimcore.base.arrays import Values
from nimcore.errors import NotKnown
from nimcore.games import HeapGame, Position
from nimcore.games.base import Verdict
from nimcore.games.families.kinds import KindsGame, LeftHeap
from nimcore.games.families.sums import Sum
from nimcore.games.mixed import MixedGame
from nimcore.games.value_kinds import GRUNDY
from nimcore.theory.effort import Effort
from nimcore.theory.kinds import KindValues
from nimcore.values.tables import Table, TableFinder

# The tables of some kinds, by their letters. All have the same length and the same period.
KindTables: TypeAlias = dict[str, Table]

# Values that are found by the definition are tried for a period after each so many sizes.
_SIZES_BETWEEN_PROOFS = 16


class ValuedHeap(NamedTuple):
    """A heap's value, and a function from any other value to the heap's options that have it."""

    value: int
    options_worth: Callable[[int], Iterable[Position]]


def valued_heaps(
    game: MixedGame, position: Position, find: TableFinder, effort: Effort
) -> list[ValuedHeap]:
    heaps = list(map(game.kind_and_size, position))
    largest = dict(sorted(heaps))
    if isinstance(game, Sum):
        table_of = cache(lambda kind: find(game.terms[kind], (largest[kind],)))
        return [_heap_of_term(game, table_of, effort, *heap) for heap in heaps]
    rules = cast(KindsGame, game)
    tables = kind_tables(rules, largest, find)
    return [
        ValuedHeap(
            tables[kind][kind].value(counters),
            partial(_options_worth, rules, tables[kind], effort, kind, counters),
        )
        for kind, counters in heaps
    ]


def solve(game: MixedGame, position: Position, find: TableFinder, effort: Effort) -> Verdict:
    """A winning move changes one heap's value by the total of them all."""
    heaps = valued_heaps(game, position, find, effort)
    total = GRUNDY.combine(heap.value for heap in heaps)
    winning = (
        game.replace(position, index, left)
        for index, heap in enumerate(heaps)
        for left in heap.options_worth(heap.value ^ total)
    )
    return Verdict(total, winning)


def _heap_of_term(
    game: Sum, table_of: Callable[[str], Table], effort: Effort, kind: str, counters: int
) -> ValuedHeap:
    term = cast(HeapGame, game.terms[kind])
    known = term.formula((counters,))

    def options_worth(wanted: int) -> Iterator[Position]:
        found: Iterable[Position]
        if known is None:
            found = sums.losing_options(wanted, term, table_of(kind), counters, effort)
        else:
            found = zip(term.sizes_worth(counters, wanted))
        return (game.heaps_left(kind, sizes) for sizes in found)

    value = table_of(kind).value(counters) if known is None and counters else known
    return ValuedHeap(value or 0, options_worth)


def kind_tables(
    game: KindsGame, largest: dict[str, int], find: TableFinder
) -> dict[str, KindTables]:
    """For each kind in `largest`, the tables of all the kinds that it reaches, up to that size.

    The game's own table is taken where it goes far enough. Otherwise only the kinds that matter
    are asked for, since they may have a period where the game's own kind has none.
    """
    if not game.by_heap:
        return dict.fromkeys(largest, by_definition(game))
    own: KindTables = {}
    if game.own in largest:
        own = _by_kind(game.own, find(game, (largest[game.own],)))
    elif not largest.keys().isdisjoint(game.table_kinds):
        with suppress(NotKnown):
            own = _by_kind(game.own, find(game, (0,)))
    return {
        kind: own
        if kind in own and own[kind].covers((counters,))
        else _by_kind(kind, find(game.of_kind(kind), (counters,)))
        for kind, counters in largest.items()
    }


def _by_kind(kind: str, table: Table) -> KindTables:
    """The tables of all the kinds whose values the `table` of `kind` keeps."""
    return table.kind_tables or {kind: table}


def add_size(game: KindsGame, known: dict[int, int], counters: int) -> list[int]:
    """Add the next size of each kind to the `known` values of heaps, and return its column."""
    for heap in (game.heap(kind, counters) for kind in game.order):
        options = [GRUNDY.combine(map(known.__getitem__, o)) for o in game.heap_options(heap)]
        known[heap] = GRUNDY.from_options(options)
    return [known[game.heap(kind, counters)] for kind in game.table_kinds]


@cache
def by_definition(game: KindsGame) -> KindTables:
    """Tabulate all kinds by the plain mex until a period, which comes early in `circular-nim`."""
    rules, known = KindsGame(game.rules, game.own), dict[int, int]()
    for counters in count():
        add_size(rules, known, counters)
        if not counters % _SIZES_BETWEEN_PROOFS:
            sizes = range(counters + 1)
            rows = [[known[rules.heap(kind, size)] for size in sizes] for kind in rules.table_kinds]
            if (values := KindValues(rules, np.array(rows, np.uint8))).common_period:
                break
    return Table(rules, values.rows[0], values.common_period, kinds=values).kind_tables


def _options_worth(
    game: KindsGame, tables: KindTables, effort: Effort, kind: str, counters: int, wanted: int
) -> Iterator[Position]:
    """What the moves from one heap can leave of it that has the value `wanted`."""
    for rule in game.rules_of[kind]:
        effort.spend(2)
        for parts in rule.orders if (spares := rule.spares(counters)) else ():
            for shares in _shares_worth(tables, parts, spares, wanted, effort):
                yield game.heaps_left(parts, shares)


def _shares_worth(
    tables: KindTables,
    parts: tuple[LeftHeap, ...],
    spares: range,
    wanted: int,
    effort: Effort,
    lowest: int = 0,
) -> Iterable[tuple[int, ...]]:
    """The ascending shares, from `lowest` up, that give `parts` the value `wanted` in all.

    Only the smaller shares are searched. Once those are past the preperiod the largest is too, so
    the finds repeat, and a huge heap takes no longer than a small one.
    """
    if not parts:
        return [] if wanted else [()]
    table, spare = tables[parts[0].kind], spares.start

    def values(part: LeftHeap, shares: range) -> Values:
        sizes = range(part.least + shares.start, part.least + shares.stop)
        return tables[part.kind].values_at(sizes)

    def pairs_match(small: range) -> Values:
        large = values(parts[1], range(spare + 1 - small.stop, spare + 1 - small.start))
        is_match: Values = values(parts[0], small) ^ large[::-1] == wanted
        return is_match

    def with_smallest(share: int) -> Iterator[Position]:
        others, rest = wanted ^ table.value(parts[0].least + share), spare - share
        pairs = _shares_worth(tables, parts[1:], range(rest, rest + 1), others, effort, share)
        return ((share, *pair) for pair in pairs)

    if len(parts) == 3:
        return while_fruitful(table, range(spare // 3 + 1), 1, with_smallest)
    if len(parts) == 2:
        found = scan(table, range(lowest, spare // 2 + 1), pairs_match, effort)
        return ((share, spare - share) for share in chain.from_iterable(found))
    found = scan(table, spares, lambda some: values(parts[0], some) == wanted, effort)
    return zip(chain.from_iterable(found))
