"""Single heaps by the definition, for a game that has no kernel."""

from collections.abc import Sequence

from nimcore.games import Game
from nimcore.games.heaps import single_heap_rules


def next_value(game: Game, known: Sequence[int]) -> int:
    """The value of the heap that follows the `known` ones."""
    heap, kind, options = len(known), game.value_kind, []
    rules = single_heap_rules(game)
    for parts in rules.heap_options(heap) if rules else game.followers((heap,)):
        if len(parts) > 1:
            options.append(kind.combine([known[part] for part in parts]))
        else:
            options.append(known[parts[0] if parts else 0])
    return kind.from_options(options, game.blocks, game.is_misere)
