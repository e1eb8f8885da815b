"""Checking a misère quotient from the game's rules, by code that its solver does not share.

docs/misere.md says why a quotient that passes is exact.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import Job
from nimcore.errors import DamagedTable
from nimcore.games import HeapGame
from nimcore.games.heaps import partitions
from nimcore.games.misere import quotient_rules
from nimcore.storage.file_sources import TABLE
from nimcore.storage.quotient_files import QUOTIENT
from nimcore.values.quotients import Quotient
from nimcore.values.tables import PIECE, Table


def check_quotient(quotient: Quotient, job: Job | None = None) -> None:
    """Raise `DamagedTable` unless this is the game's quotient, and its period is proved.

    A user's own game raises `RulesAbsent` if only its spec was given.
    """
    rules = quotient_rules(quotient.game)
    assert rules is not None
    checker = _QuotientChecker(quotient, rules, job or Job())
    checker.check_monoid()
    checker.check_period()
    checker.check_outcomes()


def check_table_by(quotient: Quotient, table: Table) -> None:
    """Raise `DamagedTable` unless each outcome is that of a checked quotient, which covers it."""
    for first in range(0, table.size, PIECE):
        numbers = np.arange(first, min(first + PIECE, table.size))
        cells, total = np.unravel_index(numbers, table.shape), np.zeros_like(numbers)
        for heaps in cells:
            if period := quotient.period:
                start = period.preperiod
                heaps = np.where(heaps < start, heaps, start + (heaps - start) % period.period)
            total = quotient.kind.products[total, quotient.of_heaps[heaps]]
        if (wrong := np.flatnonzero(table.source.take(cells) != ~quotient.kind.losing[total])).size:
            cell = ",".join(str(heaps[wrong[0]]) for heaps in cells)
            raise TABLE.damaged(table.path, f"cell {cell} does not follow from its options")


class _QuotientChecker:
    def __init__(self, quotient: Quotient, rules: HeapGame, job: Job) -> None:
        self._quotient, self._rules, self._job = quotient, rules, job
        self._classes, self._products = quotient.of_heaps, quotient.kind.products
        # Whether two classes lose together.
        self._loses = quotient.kind.losing[self._products]

    def check_monoid(self) -> None:
        products, all_classes = self._products, np.arange(len(self._products))
        if (products[0] != all_classes).any() or (products != products.T).any():
            raise self._fault("its products have no identity, or depend on the order")
        if self._loses[0, 0]:
            raise self._fault("it says that the empty position loses")
        reached = [0]
        for kind in self._classes.tolist():
            if kind in reached:
                continue
            # Light's test: a product that is associative at each generator is so everywhere.
            if (products[products[kind]] != products[kind][products]).any():
                raise self._fault("its products are not associative")
            for earlier in reached:
                if (product := products.item(earlier, kind)) not in reached:
                    reached.append(product)
        if reached != all_classes.tolist():
            raise self._fault("its classes are not those of its heaps' sums, in order")
        if len(set(map(bytes, self._loses))) < len(products):
            raise self._fault("two of its classes are alike")

    def check_period(self) -> None:
        if (period := self._quotient.period) is None:
            return
        start, length, classes = period.preperiod, period.period, self._classes.tolist()
        needed = self._rules.proof_length(start, length)
        if (
            needed is None
            or needed > len(classes)
            or classes[start:-length] != classes[start + length :]
        ):
            raise self._fault(f"its classes do not prove its period ({period})")
        turn = classes[start : start + length]
        divisors = (step for step in range(1, length) if length % step == 0)
        if any(turn == turn[step:] + turn[:step] for step in divisors) or (
            start and classes[start - 1] == turn[-1]
        ):
            raise self._fault(f"its period is not the least ({period})")

    def check_outcomes(self) -> None:
        """No move leads from a loss to a loss, and each win with a move has one to a loss."""
        # A part of a position is described by its class, and the classes beside which the whole
        # is said to win though no move in that part does. Only the worst parts matter.
        worst: list[list[int]] = [[] for _ in self._products]
        parts: list[tuple[int, Values]] = []
        for heap, kind in enumerate(self._classes.tolist()):
            self._job.report(heap, len(self._classes))
            options = self._option_classes(heap)
            if not options.any():
                if kind:
                    raise self._fault(f"heap {heap} has no move, but is not of the identity class")
                continue
            wins = self._loses[options].any(axis=0)
            if (wins & self._loses[kind]).any():
                raise self._fault(f"a move in heap {heap} can lead from a loss to a loss")
            unaided = ~(wins | self._loses[kind])
            for part in self._parts_with(kind, unaided, parts):
                if part[1][0]:
                    raise self._fault(f"a sum with heap {heap} is a win with no winning move")
                bits = int.from_bytes(np.packbits(part[1]).tobytes())
                if not any(bits & other == bits for other in worst[part[0]]):
                    worst[part[0]].append(bits)
                    parts.append(part)

    def _parts_with(
        self, kind: int, unaided: Values, parts: list[tuple[int, Values]]
    ) -> Iterator[tuple[int, Values]]:
        """The heap alone, and if that is kept, each of the growing `parts` with the heap added."""
        count = len(parts)
        yield kind, unaided
        for other, others in parts if len(parts) > count else ():
            both = others[self._products[kind]] & unaided[self._products[other]]
            yield self._products.item(kind, other), both

    def _option_classes(self, heap: int) -> Values:
        """For each class, whether a move from `heap` leaves it."""
        classes, found = self._classes, np.zeros(len(self._products), np.bool_)
        rules = self._rules
        listed = self._mark_cuts(heap, found) if rules.has_cuts else rules.heap_options(heap)
        for parts in listed:
            found[reduce(self._products.item, map(classes.item, parts), 0)] = True
        return found

    def _mark_cuts(self, heap: int, found: Values) -> Iterator[tuple[int, ...]]:
        """Mark the options of one or two heaps, which are many, and yield the others."""
        classes = self._classes
        for takes, parts, unequal in self._rules.cuts(heap):
            rests = range(heap - takes.start, max(heap - takes.stop, parts - 1), -takes.step)
            if parts == 1:
                found[classes[np.array(rests, np.intp)]] = True
                continue
            for rest in rests:
                if parts == 2:
                    small = np.arange(1, (rest + 1 if unequal else rest + 2) // 2)
                    found[self._products[classes[small], classes[rest - small]]] = True
                else:
                    yield from partitions(rest, parts, unequal)

    def _fault(self, cause: str) -> DamagedTable:
        return QUOTIENT.damaged(self._quotient.path, cause)
