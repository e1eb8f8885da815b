"""Misère play: who cannot move wins. It has outcomes only, and they never add by XOR."""

from functools import cached_property

from nimcore.base.sizes import Sizes
from nimcore.errors import BadInput
from nimcore.games.base import Game, Position, Verdict
from nimcore.games.heaps import HeapGame, single_heap_rules
from nimcore.games.outcomes import Variant
from nimcore.games.value_kinds import CHANCE, OUTCOME

_SMALL_HEAPS = 16
# Up to this many counters in all, search is quicker than loading the kernels of a quotient.
SEARCHED_TOTAL = 16


class Misere(Variant):
    """The moves and positions of `normal`, with the ending reversed."""

    option, is_misere = "misere", True

    def __init__(self, normal: Game) -> None:
        if not isinstance(normal, Game) or normal.is_misere:
            raise BadInput("Misere takes the rules of a game in normal play, such as MyRules().")
        super().__init__(normal := normal_play(normal))
        self.value_kind = CHANCE if normal.value_kind is CHANCE else OUTCOME
        self.blocks = normal.blocks
        self.column_modulus = normal.column_modulus if normal.is_tame else 0
        self._is_heaps = isinstance(normal, HeapGame)
        # Where a heap can split, its outcome does not follow from those of single heaps.
        if isinstance(normal, HeapGame):
            self.by_heap = normal.is_subtraction
        else:
            self.by_heap = normal.by_heap and not normal.table_kinds

    def simplest(self, position: Position) -> Position:
        """Heaps with no move can go, and so can any two heaps that each last exactly one move."""
        if self._trivial_heaps is None:
            return self.normal.canonical(position)
        trivial, lasting_one = self._trivial_heaps
        if trivial.isdisjoint(position):
            return tuple(sorted(position))
        heaps = [heap for heap in position if heap not in trivial]
        if sum(map(lasting_one.__contains__, position)) % 2:
            heaps.append(min(lasting_one))
        heaps.sort()
        return tuple(heaps)

    @cached_property
    def _trivial_heaps(self) -> tuple[set[int], set[int]] | None:
        """The small heaps that last at most one move, and the ones that last exactly one."""
        if not self._is_heaps:
            return None
        options = {heap: list(self.normal.followers((heap,))) for heap in range(_SMALL_HEAPS)}
        dead = {heap for heap, found in options.items() if not found}
        ending = {heap for heap, found in options.items() if all(map(dead.issuperset, found))}
        return ending, ending - dead

    def bounds(self, upto: Sizes) -> tuple[int, ...]:
        # Outcomes do not add, so each heap may need an axis.
        return self.normal.bounds_of_positions(upto) if self._is_heaps else self.normal.bounds(upto)

    def indices(self, given: Sizes) -> tuple[int, ...]:
        return self.bounds(given) if self._is_heaps else self.normal.indices(given)

    def cell(self, position: Position) -> tuple[int, ...] | None:
        return (self.canonical(position) or (0,)) if self._is_heaps else self.normal.cell(position)

    def table_bounds(self, position: Position) -> tuple[int, ...] | None:
        return self.cell(position) if self._is_heaps else self.normal.table_bounds(position)

    def by_theorem(self, position: Position, misere: bool = False) -> Verdict | None:
        return self.normal.by_theorem(position, misere=True)

    def proof_length(self, preperiod: int, period: int) -> int | None:
        """With finitely many moves, an outcome follows from as many earlier ones as a value."""
        if not self.by_heap or self.normal.has_saltus_theorem:
            return None
        return self.normal.proof_length(preperiod, period)


def normal_play(game: Game) -> Game:
    """`game` without its option `:misere` or `:outcomes`."""
    return game.normal if isinstance(game, Variant) else game


def quotient_rules(game: Game) -> HeapGame | None:
    """The rules of a game that has a misère quotient: a sum of heaps, in misère play."""
    return single_heap_rules(game) if isinstance(game, Misere) and game._is_heaps else None


def can_be_solved(game: Game) -> bool:
    """Whether the game has a quotient, and a theorem that can prove a period of its classes."""
    rules = quotient_rules(game)
    return rules is not None and rules.proof_length(0, 1) is not None
