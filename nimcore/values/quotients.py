"""A verified misère quotient, and the outcomes that follow from it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.displays import Displayed, unchecked_mark
from nimcore.base.sizes import Size, Sizes, size
from nimcore.errors import NotKnown, TooLarge
from nimcore.games import Game, Position
from nimcore.games.value_kinds import ValueKind
from nimcore.theory.monoids import Presentation
from nimcore.theory.periods import Period, marked
from nimcore.theory.repeats import least_period, least_preperiod
from nimcore.values.quotient_text import quotient_text
from nimcore.values.sources import ArraySource, Source
from nimcore.values.tables import MAX_SLICE, Table


class MisereClass(ValueKind):
    """The classes of one quotient. They combine by its `products`, and 0 is the identity."""

    name, label, adds = "classes", "misère class", True

    def __init__(self, products: Values, losing: Values) -> None:
        self.products, self.losing = products, losing

    def combine(self, parts: Iterable[int]) -> int:
        return reduce(self.products.item, parts, 0)

    def add(self, values: Any, others: Any) -> Any:
        # One flat index is several times as quick as two.
        return self.products.take(np.multiply(values, len(self.products), dtype=np.intp) + others)

    def rests(self, parts: Iterable[int], total: int) -> Iterable[int]:
        # A class has no inverse, so each rest is what comes before times what comes after.
        parts = list(parts)
        before = accumulate(parts, self.products.item, initial=0)
        after = list(accumulate(parts[:0:-1], self.products.item, initial=0))
        return map(self.products.item, before, after[::-1][: len(parts)])

    def is_loss(self, values: Any) -> Any:
        return self.losing.take(values)

    def loses_beside(self, values: Any, rest: int) -> Any:
        return self.losing[self.products[rest, values]]

    def __reduce__(self) -> Any:
        return MisereClass, (self.products, self.losing)


@dataclass(frozen=True, eq=False, repr=False)
class Quotient(Displayed):
    """The misère quotient of the heaps 0 to `upto`, or with a `period` of all heaps.

    A position loses if the product of its heaps' `classes` is a losing class. The period is that
    of the classes, which are numbered in the order of their least positions.
    """

    game: Game
    kind: MisereClass
    of_heaps: Values
    period: Period | None = None
    path: Path | None = None
    sha256: str | None = None
    # The next heap was tried, and passed a limit other than that of time.
    is_stalled: bool = False
    checked: bool = True
    noun: ClassVar[str] = "quotient"

    def marked(self, checked: bool) -> "Quotient":
        return replace(self, checked=checked, period=marked(self.period, checked))

    def table(self, bounds: tuple[int, ...] = (0,)) -> Table:
        """The `outcomes` within `bounds`, as far as the quotient covers them."""
        return self.outcomes(bounds if self.proved else tuple(min(b, self.upto) for b in bounds))

    def at_hand(self) -> dict[int, Table]:
        return {0: self.outcomes()}

    def figures(self) -> dict[str, Any]:
        return {"order": self.order, "losing": self.losing}

    @property
    def bounds(self) -> tuple[int, ...]:
        return (self.upto,)

    @property
    def preperiod(self) -> int | None:
        return self.period.preperiod if self.period else None

    @property
    def upto(self) -> int:
        return len(self.of_heaps) - 1

    @property
    def order(self) -> int:
        return len(self.kind.losing)

    @property
    def losing(self) -> int:
        """How many classes lose."""
        return int(np.count_nonzero(self.kind.losing))

    @property
    def proved(self) -> bool:
        return self.period is not None

    @property
    def nbytes(self) -> int:
        return self.of_heaps.nbytes + self.kind.products.nbytes + self.kind.losing.nbytes

    @cached_property
    def classes(self) -> Table:
        """The class of each heap."""
        return self._table(_ByHeap(self.of_heaps, self.nbytes), self.period, kind=self.kind)

    @cached_property
    def presentation(self) -> Presentation:
        return Presentation(self.kind.products, self.of_heaps.tolist())

    @cached_property
    def outcome_period(self) -> Period | None:
        """The period of the single heaps' outcomes, which divides the period of their classes."""
        if self.period is None:
            return None
        start, multiple = self.period.preperiod, self.period.period
        losses = self.kind.losing[self.classes[: start + 2 * multiple]]
        period = least_period(losses[start:], multiple)
        return marked(Period(least_preperiod(losses, period), period), self.checked)

    def covers(self, heap: int) -> bool:
        return self.proved or heap <= self.upto

    def shortfall(self, may_retry: bool = True) -> str:
        """What to tell a user who asks a stalled quotient about a heap past its end."""
        retry = "`quotient` with a long --time may get further."
        advice = retry if may_retry else "Give a smaller position."
        extent = f"Its quotient is built up to heap {self.upto:,}"
        return f"{extent}, and past that it may be infinite. {advice}"

    def class_of(self, position: Position) -> int | None:
        """The class of `position`, or None if one of its heaps is past the quotient."""
        if self.period is None and max(position, default=0) >= len(self.of_heaps):
            return None
        return self.kind.combine(map(self.classes.value, position))

    def known_outcome(self, position: Position) -> int | None:
        """1 for a win and 0 for a loss, as in a table; None if a heap is past the quotient."""
        found = self.class_of(position)
        return None if found is None else int(not self.kind.losing.item(found))

    def wins(self, position: Sizes) -> bool:
        """Whether the player to move wins. Raises `NotKnown` if a heap is past the quotient."""
        if (outcome := self.known_outcome(self.game.position(position))) is None:
            raise NotKnown(f"This quotient of {self.game} ends at heap {self.upto:,}.")
        return bool(outcome)

    def outcomes(self, bounds: tuple[int, ...] = (0,)) -> Table:
        """1 for a win: of all single heaps, or of the sums within several covered `bounds`."""
        return self._table(_Sums(self, bounds), None) if bounds[1:] else self._singles

    @cached_property
    def _singles(self) -> Table:
        source = _ByHeap((~self.kind.losing[self.of_heaps]).astype(np.uint8), self.nbytes)
        return self._table(source, self.outcome_period, sha256=self.sha256)

    def _table(self, source: Source, period: Period | None, **facts: Any) -> Table:
        return Table(self.game, source, period, self.path, checked=self.checked, **facts)

    def partial(self, upto: Size) -> "Quotient":
        """The quotient of the heaps up to `upto` alone, which tell fewer positions apart."""
        if (upto := size(upto, "last heap")) >= self.upto:
            return self
        of_heaps, products = self.of_heaps[: upto + 1], self.kind.products
        # Least positions come in the order of their largest heap, so these classes are the first.
        count = len(Presentation(products, of_heaps.tolist()).words)
        numbers: dict[bytes, int] = {}
        rows = (self.kind.losing[row[:count]].tobytes() for row in products[:count])
        merged = np.array([numbers.setdefault(row, len(numbers)) for row in rows], products.dtype)
        _, firsts = np.unique(merged, return_index=True)
        kind = MisereClass(merged[products[np.ix_(firsts, firsts)]], self.kind.losing[firsts])
        return Quotient(self.game, kind, merged[of_heaps], checked=self.checked)

    def record(self) -> dict[str, Any]:
        return {
            "game": self.game.spec,
            "upto": self.upto,
            "order": self.order,
            "losing": self.losing,
            "proved": self.proved,
            "preperiod": self.period and self.period.preperiod,
            "period": self.period and self.period.period,
        } | unchecked_mark(self.checked)

    def full_record(self) -> dict[str, Any]:
        """The figures, and the whole quotient by the names of its classes."""
        named, classes = self.presentation, self.of_heaps.tolist()
        names = {kind: named.name(kind) for kind in named.words}
        return self.record() | {
            "generators": {names[kind]: classes.index(kind) for kind in named.generators},
            "relations": named.relations(),
            "losing_classes": self.losing_names(),
            "classes": [names[kind] for kind in classes],
        }

    def losing_names(self) -> list[str]:
        return list(map(self.presentation.name, np.flatnonzero(self.kind.losing).tolist()))

    def __str__(self) -> str:
        return quotient_text(self.full_record(), self.period)

    def __repr__(self) -> str:
        extent = f"up to {self.upto}, {self.period or 'no period proved'}"
        return f"<Quotient of {self.game}, order {self.order}, {extent}>"


class _ByHeap(ArraySource):
    noun, is_in_subfolder = "quotient", True

    def __init__(self, values: Values, bytes_of_quotient: int) -> None:
        super().__init__(values)
        self._bytes = bytes_of_quotient

    @property
    def bytes_held(self) -> int:
        return self._bytes


class _Sums(Source):
    noun, is_in_subfolder, dtype = "quotient", True, np.dtype(np.uint8)

    def __init__(self, quotient: Quotient, bounds: tuple[int, ...]) -> None:
        self._kind, self._classes = quotient.kind, quotient.classes
        self.shape = tuple(bound + 1 for bound in bounds)

    def take(self, cells: tuple[Values, ...]) -> Values:
        return self._wins(reduce(self._kind.add, (self._classes[heaps] for heaps in cells)))

    def read(self, start: int, stop: int) -> Values:
        return self.select((slice(start, stop),))

    def select(self, index: tuple[Any, ...]) -> Values:
        if len(index) == len(self.shape) and not any(isinstance(part, slice) for part in index):
            return self.take(index)  # An axis may be too long to number.
        if not all(isinstance(part, int | slice) for part in index):
            return super().select(index)
        index += (slice(None),) * (len(self.shape) - len(index))
        axes = [range(length)[part] for length, part in zip(self.shape, index, strict=True)]
        lengths = (len(axis[: MAX_SLICE + 1]) for axis in axes if isinstance(axis, range))
        if math.prod(lengths) > MAX_SLICE:
            raise TooLarge(f"A slice may hold {MAX_SLICE:,} values.", "Give smaller bounds.")
        total: Any = 0
        for axis in axes:
            classes = self._classes[axis]
            before = np.expand_dims(total, -1) if np.ndim(classes) else total
            total = self._kind.add(before, classes)
        return self._wins(total)

    def _wins(self, classes: Any) -> Values:
        return np.asarray((~self._kind.losing).astype(np.uint8)[classes])
