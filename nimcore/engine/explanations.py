"""Finding why a position wins or loses, and putting the reason in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from nimcore.answers import DEFAULT_MOVES, Answer, ChanceAnswer
from nimcore.base.displays import Displayed, html_text
from nimcore.base.sizes import Sizes
from nimcore.base.text import in_series
from nimcore.engine.quotients import is_worth_building
from nimcore.engine.supply import Supply, quick_answer
from nimcore.errors import NotKnown
from nimcore.games import Game, Move, Position
from nimcore.games import game as parse_game
from nimcore.games.base import Summand
from nimcore.storage.folder import Location
from nimcore.values.quotient_text import listed
from nimcore.values.quotients import Quotient

MAX_OPTIONS = 40

# More columns than this are not drawn.
_MOST_COLUMNS = 64


@dataclass(frozen=True)
class Explanation(Displayed):
    """An answer, and the reason for it.

    `method` is "columns" or "misere-columns" where the binary columns of the `parts` decide:
    one is balanced if it adds up to a multiple of `modulus`. `after` holds the parts after the
    first winning move. Otherwise `options` holds the first moves, with the answer after each.
    Where a misère `quotient` decides, the values of `parts` and `after` are its classes.
    """

    answer: Answer
    method: Literal["columns", "misere-columns", "quotient", "options"]
    parts: tuple[Summand, ...] = ()
    after: tuple[Summand, ...] | None = None
    modulus: int = 2
    options: tuple[tuple[Move, Answer], ...] = ()
    more_options: bool = False
    blocks: int = 0
    quotient: Quotient | None = None

    def record(self) -> dict[str, Any]:
        reason: dict[str, Any] = {"method": self.method}
        if self.quotient:
            reason |= _classes_record(self.quotient, self.parts)
            after = None if self.after is None else _classes_record(self.quotient, self.after)
            reason["after"] = after
            reason["losing_classes"] = self.quotient.losing_names()
        if self.method in ("quotient", "options"):
            reason["options"] = [
                move.record() | {"outcome": then.outcome, "grundy": then.grundy}
                for move, then in self.options
            ]
            reason["more_options"] = self.more_options
        else:
            reason["parts"] = [part._asdict() for part in self.parts]
            reason["unbalanced"] = [1 << bit for bit in unbalanced(self.parts, self.modulus)]
            reason["after"] = None if self.after is None else [p._asdict() for p in self.after]
        return self.answer.record() | {"explanation": reason}

    def __str__(self) -> str:
        return "\n".join([str(self.answer), "", *self._reason()])

    def _repr_html_(self) -> str:
        return self.answer._repr_html_() + html_text("\n".join(["Why", *self._reason()]))

    def _reason(self) -> Iterator[str]:
        if self.quotient:
            return _classes(self, self.quotient)
        return _options(self) if self.method == "options" else _columns(self)


def column_totals(parts: tuple[Summand, ...]) -> list[int]:
    """How many parts have each bit, from the lowest."""
    bits = max((part.value for part in parts), default=0).bit_length()
    return [sum(part.value >> bit & 1 for part in parts) for bit in range(bits)]


def unbalanced(parts: tuple[Summand, ...], modulus: int) -> list[int]:
    """The bits whose columns are not balanced, highest first."""
    return [bit for bit, total in enumerate(column_totals(parts)) if total % modulus][::-1]


def _columns(explanation: Explanation) -> Iterator[str]:
    parts, after, modulus = explanation.parts, explanation.after, explanation.modulus
    odd = "odd" if modulus == 2 else f"not a multiple of {modulus}"
    yield from _grid(parts, modulus, odd)
    yield ""
    if marked := unbalanced(parts, modulus):
        more = [f"{len(marked) - _MOST_COLUMNS:,} more"] if marked[_MOST_COLUMNS:] else []
        columns = in_series([*map(_power, marked[:_MOST_COLUMNS]), *more])
        subject = f"columns of {columns} are" if marked[1:] else f"column of {columns} is"
        yield f"The {subject} {odd}."
    else:
        yield "Every column is balanced, and any move would unbalance one."
    is_misere = explanation.method == "misere-columns"
    if is_misere:
        yield from _misere_rule(parts, after)
    if after is None:
        return
    move = explanation.options[0][0]
    departs = is_misere and all(part.value <= 1 for part in after)
    yield f"To {'leave an odd number' if departs else 'balance the columns'}, {move.text}:"
    yield ""
    yield from _grid(after, modulus, odd)


def _misere_rule(parts: tuple[Summand, ...], after: tuple[Summand, ...] | None) -> Iterator[str]:
    large, ones = sum(part.value > 1 for part in parts), sum(part.value == 1 for part in parts)
    if large > 1:
        yield "Two or more piles are worth more than 1, so misère play still follows normal play."
        yield "It departs when only one such pile is left."
    elif large:
        yield "Only one pile is worth more than 1, so here misère play departs from normal play:"
        yield "leave an odd number of piles worth 1, where normal play leaves an even number."
    else:
        yield "No pile is worth more than 1, so misère play departs from normal play:"
        yield f"the player to move loses if an odd number of piles are worth 1. Here: {ones}."
        if after is None and not ones:
            yield "There is no move, and in misère play who cannot move wins."


def _grid(parts: tuple[Summand, ...], modulus: int, odd: str) -> Iterator[str]:
    """A row for each part: its value, its bits, and its sub-piles of powers of two."""
    totals = column_totals(parts) or [0]
    if len(totals) > _MOST_COLUMNS:
        yield from (f"  {part.name}: value {part.value}" for part in parts)
        return
    bits = range(len(totals))[::-1]
    rows = [["", "value", *map(_power, bits), "sub-piles"]]
    for name, value in parts:
        powers = " + ".join(str(1 << bit) for bit in bits if value >> bit & 1)
        rows.append([name, str(value), *(str(value >> bit & 1) for bit in bits), powers or "none"])
    rows.append(["total", "", *(str(totals[bit]) for bit in bits), ""])
    if any(total % modulus for total in totals):
        rows.append(["", "", *("^" if totals[bit] % modulus else "" for bit in bits), odd])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells, last in rows:
        middle = map(str.rjust, cells, widths[1:])
        yield "  ".join(["", name.ljust(widths[0]), *middle, f" {last}"]).rstrip()


def _classes_record(quotient: Quotient, parts: tuple[Summand, ...]) -> dict[str, Any]:
    name = quotient.presentation.name
    return {
        "parts": [{"name": part.name, "class": name(part.value)} for part in parts],
        "class": name(quotient.kind.combine(part.value for part in parts)),
    }


def _classes(explanation: Explanation, quotient: Quotient) -> Iterator[str]:
    def product(parts: tuple[Summand, ...]) -> Iterator[str]:
        record = _classes_record(quotient, parts)
        rows = [*(part.values() for part in record["parts"]), ("product", record["class"])]
        width = max(len(name) for name, _ in rows)
        return (f"  {name.ljust(width)}  {kind}" for name, kind in rows)

    scope = "all heaps" if quotient.proved else f"heaps up to {quotient.upto:,}"
    yield f"Each heap has a class in the misère quotient of {scope}, of order {quotient.order:,}:"
    yield from product(explanation.parts)
    yield ""
    yield listed("Losing classes", quotient.losing_names())
    yield f"The product is {'' if explanation.answer.outcome == 'loss' else 'not '}among them."
    if explanation.after is not None:
        yield "The first winning move leaves one that is:"
        yield from product(explanation.after)
    if not explanation.more_options:
        yield ""
        yield from _options(explanation)


def _options(explanation: Explanation) -> Iterator[str]:
    answer, options = explanation.answer, explanation.options
    if not options and not explanation.more_options:
        yield f"There is no move, which in this game is a {answer.outcome} for the player to move."
        return
    yield "What each move leaves the opponent:"
    width = max((len(move.to) for move, _ in options), default=0)
    for move, then in options:
        mark = "*" if then.outcome == "loss" else " "
        yield f"  {mark} {move.to.ljust(width)}  {then.verdict}  ({move.text})"
    if explanation.more_options:
        yield "    and more"
    yield ""
    if isinstance(answer, ChanceAnswer):
        yield "The two numbers decide which of these follows. The mover's chance is 1 minus the"
        yield "opponent's, averaged over both players' picks."
    elif explanation.blocks:
        yield f"The opponent first bans up to {explanation.blocks} moves, so a sure win needs more"
        yield "than that many moves to a loss (*), or in misère play no other move."
    elif answer.outcome == "win":
        yield "A move to a loss (*) wins."
    else:
        yield "Every move leaves the opponent a win."
    if answer.grundy is not None:
        yield f"The value, {answer.grundy}, is the least that no move leaves."


def _power(bit: int) -> str:
    return str(1 << bit) if bit < 10 else f"2^{bit}"


def explain(
    game: str | Game, position: Sizes, moves: int = DEFAULT_MOVES, *, store: Location = None
) -> Explanation:
    """The answer that `lookup` gives, with the reason for it."""
    game, supply = parse_game(game), Supply(store)
    position = game.position(position)
    answer, quotient = quick_answer(game, position, supply, moves), None
    if not game.column_modulus:
        plain = _by_options(game, position, answer, supply)
        # The heaps' misère classes are added, unless the position is small enough to search.
        if is_worth_building(game, position):
            quotient = supply.quotient_for(game, position)
        if quotient is None or not quotient.covers(max(position, default=0)):
            return plain

    def heap_value(rules: Game, heap: int) -> int:
        if quotient:
            return int(quotient.classes.value(heap))
        return quick_answer(rules, (heap,), supply, 0).grundy or 0

    winning = answer.moves or quick_answer(game, position, supply, 1).moves
    parts = tuple(game.summands(position, heap_value))
    after = tuple(game.summands(winning[0].position, heap_value)) if winning else None
    if quotient:
        return replace(plain, method="quotient", quotient=quotient, parts=parts, after=after)
    first = tuple((move, quick_answer(game, move.position, supply, 0)) for move in winning[:1])
    method: Literal["columns", "misere-columns"] = "misere-columns" if game.is_misere else "columns"
    return Explanation(answer, method, parts, after, game.column_modulus, first)


def _by_options(game: Game, position: Position, answer: Answer, supply: Supply) -> Explanation:
    moves = list(islice(game.distinct(game.moves(position)), MAX_OPTIONS + 1))
    options = []
    for move in moves[:MAX_OPTIONS]:
        try:
            options.append((move, quick_answer(game, move.position, supply, 0)))
        except NotKnown:
            break
    return Explanation(
        answer,
        "options",
        options=tuple(options),
        more_options=len(options) < len(moves),
        blocks=game.blocks,
    )
