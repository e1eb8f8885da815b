"""Reading a family of sets with letters, such as `sub:a,b,a+b:a=1-40:b=1-40`."""

import re

from nimcore.base.sizes import size
from nimcore.base.text import quoted
from nimcore.errors import BadInput, TooLarge
from nimcore.games.numbersets import MAX_MEMBER, NumberSet
from nimcore.kernels.sets import MOST_MEMBERS
from nimcore.surveys.families import Lettered

# The numbers that a letter or a subset may choose from.
MOST_CHOICES = 1 << 20

_TERM = re.compile(r"([+-]?)(?:([0-9][0-9_^]*)(?:\*?([a-z]))?|([a-z]))(?=[+-]|$)")
_EXAMPLE = "sub:a,b,2a+b+1:a=1-40:b=1-40"


def lettered(members: str, settings: list[tuple[str, str]], ending: str) -> Lettered:
    choices: dict[str, tuple[int, ...]] = {}
    for letter, numbers in settings:
        if letter == "e":
            raise BadInput("The letter e is not allowed, since 2e+1 is a number. Pick another.")
        if not re.fullmatch("[a-z]", letter):
            raise BadInput(f"{quoted(letter)} is not one letter. Write a family like {_EXAMPLE}.")
        if letter in choices:
            raise BadInput(f"The letter {letter} is given its numbers twice. Keep one.")
        choices[letter] = numbers_of(numbers, f"choice of {letter}", from_zero=True)
    texts = re.sub(" *([-+*]) *", r"\1", re.sub(r"\\?[{}]", "", members)).replace(",", " ").split()
    sums: set[tuple[int, ...]] = set()
    for text in texts:
        sums.update(_sums(text, choices))
        if len(sums) > MOST_MEMBERS:
            raise TooLarge(f"A set of a family may have {MOST_MEMBERS} members. Give fewer.")
    for at, letter in enumerate(choices):
        if not any(member[at] for member in sums):
            raise BadInput(f"No member has the letter {letter}. Use it, or leave it out.")
    return Lettered(ending, tuple(choices.items()), tuple(sorted(sums)))


def numbers_of(text: str, what: str, from_zero: bool = False) -> tuple[int, ...]:
    zero: tuple[int, ...] = ()
    if from_zero and (start := re.match(r"0 *(?:(-|\.\.)(?! *0$)|,|-0$|$)", text)):
        zero, text = (0,), "1-" * bool(start[1]) + text[start.end() :]
    numbers = NumberSet.parse(text, what) if text or not zero else ()
    if len(numbers) > MOST_CHOICES:
        raise TooLarge(
            f"{quoted(text)} has more than {MOST_CHOICES:,} numbers to choose from. "
            "Survey it in parts."
        )
    return (*zero, *numbers)


def _sums(text: str, choices: dict[str, tuple[int, ...]]) -> list[tuple[int, ...]]:
    """The member that `text` is, or those of a range of plain numbers."""
    if not re.search("[a-df-z]", text):
        return [(*[0] * len(choices), number) for number in numbers_of(text, "move")]
    factors, at = dict.fromkeys([*choices, ""], 0), 0
    while at < len(text):
        if not (term := _TERM.match(text, at)):
            raise BadInput(
                f"The member {quoted(text)} is no sum of letters and numbers, as 12s+1 is."
            )
        letter, at = term[3] or term[4] or "", term.end()
        if letter not in factors:
            raise BadInput(f"The letter {letter} has no numbers. Add them, as in :{letter}=1-10.")
        factors[letter] += size(term[2] or 1, "number") * (-1 if term[1] == "-" else 1)
    if max(map(abs, factors.values())) > MAX_MEMBER:
        raise TooLarge(f"The member {quoted(text)} has a number past {MAX_MEMBER:,}. Lower it.")
    for end in (0, -1):  # its least value, and its largest
        chosen = {
            letter: numbers[end if factors[letter] > 0 else ~end]
            for letter, numbers in choices.items()
            if factors[letter]
        }
        value = factors[""] + sum(factors[letter] * chosen[letter] for letter in chosen)
        if not 1 <= value <= MAX_MEMBER:
            where = "".join(f", {letter}={number}" for letter, number in chosen.items())
            raise BadInput(
                f"The member {quoted(text)} is {value:,}{where.replace(',', ' at', 1)}, and a move "
                f"must be from 1 to {MAX_MEMBER:,}. Change it, or the letters' numbers."
            )
    return [tuple(factors.values())]
