"""A sum of different games, such as `kayles + nim:max=3`. Its terms are the kinds a, b, c..."""

import re
from collections.abc import Iterable, Iterator

from nimcore.base.sizes import Sizes
from nimcore.errors import BadInput, TooLarge
from nimcore.games.base import Game, Position, Watch
from nimcore.games.mixed import LETTERS, MixedGame
from nimcore.games.value_kinds import GRUNDY

# A + before a bare number shifts a set, and one before a lone kind belongs to a rule of `kinds:`.
_PLUS = re.compile(r"\s\+\s(?!\s*(?:[0-9][0-9e^_]*|[a-z](?:[0-9]+\.\.)?)\s*(?:[,;:+}]|$))")


class Sum(MixedGame):
    """Each term's own table or formula gives the values of its heaps, so a sum has no table."""

    def __init__(self, terms: list[Game]) -> None:
        if len(terms) > len(LETTERS):
            raise TooLarge(
                f"A sum may have {len(LETTERS)} terms, one for each letter.", "Give fewer."
            )
        for term in terms:
            if term.value_kind is not GRUNDY or not term.by_heap or term.heap_game() is None:
                raise BadInput(
                    f"{term} cannot be a term of a sum. A term is Nim or an ordinary heap game, "
                    "such as kayles. For misère play, put :misere at the end of the whole sum."
                )
        self.kinds = LETTERS[: len(terms)]
        self.terms = dict(zip(self.kinds, terms, strict=True))

    @property
    def spec(self) -> str:
        return " + ".join(term.spec for term in self.terms.values())

    def in_words(self) -> str:
        games = ", ".join(f"{kind} is {term}" for kind, term in self.terms.items())
        return f"Move in one heap, by the rules of its own game: {games}."

    def heap_options(self, heap: int) -> Iterator[Position]:
        kind, counters = self.kind_and_size(heap)
        return (self.heaps_left(kind, left) for left in self.terms[kind].followers((counters,)))

    def heaps_left(self, kind: str, sizes: Iterable[int]) -> Position:
        """The heaps of one term that have these sizes, without any that are empty."""
        return tuple(self.heap(kind, counters) for counters in sizes if counters)

    def allows(self, heap: int, parts: Position, watch: Watch) -> Position | None:
        (kind, counters), left = self.kind_and_size(heap), self._sizes(parts)
        is_legal = self.terms[kind].move_between((counters,), left or (0,), watch)
        return parts if is_legal and parts == self.heaps_left(kind, left) else None

    def describe(self, heap: int, parts: Position) -> str:
        kind, counters = self.kind_and_size(heap)
        term = self.terms[kind]
        return f"in {term}, {term.heap_move(counters, self._sizes(parts)).text}"

    def _sizes(self, heaps: Position) -> Position:
        return tuple(self.kind_and_size(heap)[1] for heap in heaps)

    def bare_kinds(self, count: int) -> str:
        if count not in (0, len(self.terms)):
            raise BadInput(
                f"{self} has {len(self.terms)} terms, so it takes {len(self.terms)} numbers, one "
                "for each. For other positions, name each heap's term by its letter: a5,a8,b3."
            )
        return self.kinds

    def bounds(self, upto: Sizes) -> tuple[int, ...]:
        bounds = super().bounds(upto)
        if len(bounds) != len(self.terms):
            example = ",".join(["15"] * len(self.terms))
            raise BadInput(f"{self} has an axis for each term. Give a bound for each: {example}.")
        return bounds

    def cell(self, position: Position) -> tuple[int, ...] | None:
        heaps = self.canonical(position)
        sizes = dict(map(self.kind_and_size, heaps))
        cell = tuple(sizes.get(kind, 0) for kind in self.kinds)
        return cell if len(sizes) == len(heaps) else None

    def summed_terms(self, axes: int) -> list[Game]:
        return list(self.terms.values())

    def cell_text(self, cell: tuple[int, ...], bounds: tuple[int, ...]) -> str:
        return ",".join(map(str, cell))


def term_texts(spec: str) -> list[str]:
    """The specs of a sum's terms. Any other spec is its own only term."""
    return _PLUS.split(spec)
