"""Which kernel extends which one-axis table. Importing this imports Numba."""

from nimcore.engine.ownrules import PlainMethod
from nimcore.errors import BadInput
from nimcore.games import Game, Misere
from nimcore.games.custom import HeapRules
from nimcore.games.families.allbut import AllBut
from nimcore.games.families.blocking import Blocking
from nimcore.games.families.grundy import Grundy
from nimcore.games.families.hexadecimal import Hexadecimal
from nimcore.games.families.nim import Nim
from nimcore.games.families.octal import Octal
from nimcore.games.families.repeating import Repeating
from nimcore.games.families.sequences import InfiniteSubtraction
from nimcore.games.families.subtraction import Subtraction
from nimcore.games.misere import normal_play
from nimcore.kernels import codes, splitting, subtraction
from nimcore.kernels.runtime.method import Method
from nimcore.kernels.subtraction import outcomes

_NO_LIMIT = 1 << 62


def sequence_method(game: Game, threads: int) -> Method:
    """The method that extends a one-axis table."""
    if isinstance(rules := normal_play(game), Blocking):
        runs = rules.takes.runs if rules.takes else [range(1, _NO_LIMIT)]
        return outcomes.Blocking(runs, min(rules.blocks, _NO_LIMIT), game.is_misere)
    match game:
        case Octal():
            return splitting.octal_method(game.digits, threads)
        case Grundy():
            return splitting.octal_method((4,), threads, unequal=True)
        case Hexadecimal() | Repeating():
            return codes.code_method(game.prefix, game.cycle)
        case Subtraction():
            return subtraction.finite_method(game.takes.runs, threads)
        case InfiniteSubtraction():
            return subtraction.infinite_method(game.takes(), threads)
        case AllBut():
            return subtraction.finite_method(game.runs(_NO_LIMIT), threads)
        case Nim():
            limit = min(game.limit or _NO_LIMIT, _NO_LIMIT)
            return subtraction.finite_method([range(1, limit + 1)], threads)
        case HeapRules():
            return PlainMethod(game)
        case Misere() if game.by_heap:
            return outcomes.MisereSubtraction(sequence_method(game.normal, threads))
    raise BadInput(f"The table of {game} does not grow heap by heap. Use `compute` or `lookup`.")
