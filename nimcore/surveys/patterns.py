"""From specs and patterns to games, or to families of sets."""

import math
import re
from itertools import product

from nimcore.base.text import plain, quoted
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.kernels.sets import MOST_MEMBERS
from nimcore.surveys.families import SetFamily, Subsets
from nimcore.surveys.letters import lettered, numbers_of

# Room for all codes of six digits, or all subsets of 18 moves.
MAX_GAMES = 1 << 18
# All the specs of one pattern together.
MAX_CHARACTERS = 1 << 25
# A few days of one core.
MAX_SETS = 1 << 40


def expand(pattern: str | Game) -> list[Game]:
    """The games of a spec, of a code with ? for any octal digit, or of a family of sets."""
    if not isinstance(pattern, str):
        return [parse_game(pattern)]
    if families := families_of(pattern):
        _check_count(pattern, sum(family.count for family in families))
        return [game for family in families for game in family.games()]
    text = plain(pattern)
    if "?" not in text:
        return [parse_game(pattern)]
    if not re.fullmatch(r"[0-9?]?[.,][][0-9a-f?]+(:[a-z: ]*)?", text):
        raise BadInput(f"{quoted(pattern)} is no pattern. Put ? for digits of a code: '0.???'.")
    choices = ["04" if at == 0 else "01234567" for at, mark in enumerate(text) if mark == "?"]
    _check_count(pattern, len(choices[0]) * 8 ** min(len(choices) - 1, 64))
    return [parse_game(text.replace("?", "{}").format(*digits)) for digits in product(*choices)]


def families_of(pattern: str | Game) -> list[SetFamily]:
    """The families of `subsets:1-10` or `sub:a,2a+1:a=1-9`. Any other pattern has none."""
    if not isinstance(pattern, str):
        return []
    parts = re.split(":|[,;](?= *[a-z] *=)", f"{plain(pattern)}:")
    head, members, *options = (part.strip() for part in parts)
    pairs = [option.partition("=") for option in options if "=" in option]
    settings = [(name.strip(), numbers.strip()) for name, _, numbers in pairs]
    is_lettered = head in ("sub", "subtraction") and settings and not members.startswith("@")
    if not options or not (is_lettered or head == "subsets"):
        return []
    others = [option for option in options if option and "=" not in option]
    ending = parse_game(":".join(["sub:1", *others])).spec.removeprefix("sub:1")
    if is_lettered:
        found: list[SetFamily] = [lettered(members, settings, ending)]
    else:
        found = [*_subsets(pattern, members, settings, ending)]
    if sum(family.count for family in found) > MAX_SETS:
        raise _too_many_sets(pattern)
    return found


def _subsets(
    pattern: str, members: str, settings: list[tuple[str, str]], ending: str
) -> list[Subsets]:
    if [name for name, _ in settings] not in ([], ["size"]):
        raise BadInput(f"{quoted(pattern)} may have one setting, as in subsets:1-60:size=3.")
    moves = numbers_of(members, "move")
    sizes = numbers_of(settings[0][1], "size") if settings else range(1, len(moves) + 1)
    if sizes[-1] > len(moves):
        raise BadInput(f"{quoted(pattern)} has only {len(moves):,} moves. Give a smaller size.")
    if any(math.comb(len(moves), size) > MAX_SETS for size in sizes if size <= MOST_MEMBERS):
        raise _too_many_sets(pattern)
    if sizes[-1] > MOST_MEMBERS:
        raise TooLarge(f"A set of a family may have {MOST_MEMBERS} members. Give a smaller size.")
    return [Subsets(ending, moves, size) for size in sizes]


def _too_many_sets(pattern: str) -> TooLarge:
    return TooLarge(
        f"{quoted(pattern)} names more than 2^40 sets, the most for one pattern. "
        "Survey it in parts."
    )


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
