"""From specs and patterns to games."""

import re
from itertools import combinations, product

from nimcore.base.text import plain, quoted
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.games.numbersets import NumberSet

# Room for all codes of six digits, or all subsets of 18 moves.
MAX_GAMES = 1 << 18
# All the specs of one pattern together.
MAX_CHARACTERS = 1 << 25


def expand(pattern: str | Game) -> list[Game]:
    """The games of a spec, of a code with ? for any octal digit, or of `subsets:1-10`."""
    if not isinstance(pattern, str):
        return [parse_game(pattern)]
    text = plain(pattern)
    if subsets := re.fullmatch(r"subsets *:([^:]*)(:.*)?", text):
        moves = NumberSet.parse(subsets[1])
        _check_count(pattern, 2 ** min(len(moves), 64) - 1)
        sets = (one for size in range(len(moves)) for one in combinations(moves, size + 1))
        return [parse_game(f"sub:{','.join(map(str, one))}{subsets[2] or ''}") for one in sets]
    if "?" not in text:
        return [parse_game(pattern)]
    if not re.fullmatch(r"[0-9?]?[.,][][0-9a-f?]+(:[a-z: ]*)?", text):
        raise BadInput(f"{quoted(pattern)} is no pattern. Put ? for digits of a code: '0.???'.")
    choices = ["04" if at == 0 else "01234567" for at, mark in enumerate(text) if mark == "?"]
    _check_count(pattern, len(choices[0]) * 8 ** min(len(choices) - 1, 64))
    return [parse_game(text.replace("?", "{}").format(*digits)) for digits in product(*choices)]


def _check_count(pattern: str, count: int) -> None:
    if count > MAX_GAMES:
        raise TooLarge(
            f"{quoted(pattern)} names more than {MAX_GAMES:,} games, the most for one pattern. "
            "Survey it in parts."
        )
    if count * len(pattern) > MAX_CHARACTERS:
        raise TooLarge(
            f"The specs of {quoted(pattern)} have more than {MAX_CHARACTERS:,} characters, "
            "the most for one pattern. Survey it in parts."
        )
